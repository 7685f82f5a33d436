//! Reads the initializers that metadata is made of.

use planish_ir::{Const, ConstKind, Global, Symbols};

/// A constant, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Data<'a> {
    symbols: &'a Symbols,
    constant: Const,
}

impl<'a> Data<'a> {
    pub(super) fn new(symbols: &'a Symbols, constant: impl Into<Const>) -> Self {
        Self { symbols, constant: constant.into() }
    }

    pub(super) fn is_null(self) -> bool {
        self.symbols.is_zero(self.constant)
    }

    pub(super) fn number(self) -> Option<u64> {
        self.symbols.as_u64(self.constant)
    }

    /// The global that this points to, signed or not.
    pub(super) fn global(self) -> Option<Global> {
        match self.symbols.const_kind(self.constant) {
            ConstKind::PtrAuth([pointer, ..]) => pointer.as_global(),
            _ => self.constant.as_global(),
        }
    }

    pub(super) fn function(self) -> Option<Global> {
        self.global().filter(|&global| self.symbols.global(global).as_function().is_some())
    }

    /// The initializer of the variable that this points to.
    pub(super) fn pointee(self) -> Option<Self> {
        Some(Self::new(self.symbols, self.symbols.global(self.global()?).as_variable()?.initializer?))
    }

    pub(super) fn field(self, index: u64) -> Option<Self> {
        self.symbols.element_count(self.symbols.const_type(self.constant)).filter(|&count| index < count)?;
        Some(Self::new(self.symbols, self.symbols.const_element(self.constant, index)?))
    }

    pub(super) fn elements(self) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| self.field(index))
    }

    /// The entries of the list that this points to, which are its field `index`. A null list is empty.
    pub(super) fn entries(self, index: u64) -> Option<Vec<Self>> {
        if self.is_null() { Some(Vec::new()) } else { Some(self.pointee()?.field(index)?.elements().collect()) }
    }

    /// The C string that this points to, without its terminator.
    pub(super) fn bytes(self) -> Option<&'a [u8]> {
        match self.symbols.const_kind(self.pointee()?.constant) {
            ConstKind::Bytes(bytes) => bytes.strip_suffix(b"\0"),
            ConstKind::Zero => Some(b""),
            _ => None,
        }
    }

    pub(super) fn text(self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// The string that field `index` points to.
    pub(super) fn string(self, index: u64) -> Option<String> {
        Some(String::from_utf8_lossy(self.field(index)?.bytes()?).into_owned())
    }
}

/// Whether `global` is in the section `name`, which Mach-O spells `__DATA,__name,attributes`.
pub(super) fn is_in_section(symbols: &Symbols, global: Global, name: &str) -> bool {
    let mut parts = symbols.str(symbols.global(global).section).split(|&byte| byte == b',');
    parts.any(|part| part.strip_prefix(b"__").unwrap_or(part) == name.as_bytes())
}

/// The variables in the section `name`.
pub(super) fn section<'a>(symbols: &'a Symbols, name: &'a str) -> impl Iterator<Item = Global> + 'a {
    symbols.variables().filter(move |&variable| is_in_section(symbols, variable, name))
}

/// The name of `global`, or nothing if that is not UTF-8.
pub(super) fn name_of(symbols: &Symbols, global: Global) -> &str {
    str::from_utf8(symbols.str(symbols.global_name(global))).unwrap_or_default()
}

/// Whether an optimizer has made `global` from the results of a switch.
pub(crate) fn is_switch_table(symbols: &Symbols, global: Global) -> bool {
    ["switch.table.", "reltable."].iter().any(|prefix| name_of(symbols, global).starts_with(prefix))
}

/// The variables that are defined outside and whose names start with `prefix`, each with the rest of its name.
pub(super) fn declarations<'a>(symbols: &'a Symbols, prefix: &'a str) -> impl Iterator<Item = (Global, &'a str)> {
    let declared = symbols.variables().filter(|&variable| symbols.is_declaration(variable));
    declared.filter_map(move |variable| Some((variable, name_of(symbols, variable).strip_prefix(prefix)?)))
}

/// The text of a constant C string or `NSString`.
pub(super) fn string_literal(symbols: &Symbols, constant: Const) -> Option<String> {
    if let ConstKind::Expr(_) = symbols.const_kind(constant) {
        let &[bits] = symbols.const_operands(constant) else { return None };
        return tiny_string(symbols.as_u64(bits)?);
    }
    let data = Data::new(symbols, constant);
    let variable = symbols.global(data.global()?).as_variable()?;
    let is_object = ["cfstring", "objc_constant_string"]
        .iter()
        .any(|name| data.global().is_some_and(|global| is_in_section(symbols, global, name)));
    let text = match is_object {
        true => data.pointee()?.elements().skip(1).find_map(Data::text),
        false => data.text().filter(|_| variable.constant),
    };
    text.filter(|text| !text.is_empty()).map(String::from)
}

/// GNUstep packs up to eight ASCII characters into a pointer, from the top, above their number and the tag 4.
fn tiny_string(bits: u64) -> Option<String> {
    let length = bits >> 3 & 0xf;
    let character = |index: u64| char::from((bits >> (57 - 7 * index) & 0x7f) as u8);
    (bits & 7 == 4 && length <= 8).then(|| (0..length).map(character).collect())
}
