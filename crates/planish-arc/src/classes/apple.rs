//! Reads the metadata of Apple's non-fragile ABI.

use planish_ir::Symbols;

use super::constants::{Data, declarations, section};
use super::{Class, Classes, Ivar, Method, Ownership, Side};

/// The fields of `class_t`.
mod class {
    pub const METACLASS: u64 = 0;
    pub const DATA: u64 = 4;
}

/// The fields of `class_ro_t`.
mod data {
    pub const INSTANCE_START: u64 = 1;
    pub const STRONG_LAYOUT: u64 = 3;
    pub const NAME: u64 = 4;
    pub const METHODS: u64 = 5;
    pub const IVARS: u64 = 7;
    pub const WEAK_LAYOUT: u64 = 8;
    pub const PROPERTIES: u64 = 9;
}

/// The fields of `category_t`.
mod category {
    pub const NAME: u64 = 0;
    pub const CLASS: u64 = 1;
    pub const METHODS: u64 = 2;
    pub const CLASS_METHODS: u64 = 3;
    pub const PROPERTIES: u64 = 5;
}

/// Every list has the size and the number of its entries before them.
const ENTRIES: u64 = 2;

pub(super) fn read(symbols: &Symbols, classes: &mut Classes) {
    for (prefix, side) in [("OBJC_CLASS_$_", Side::Instance), ("OBJC_METACLASS_$_", Side::Class)] {
        for (object, name) in declarations(symbols, prefix) {
            let id = classes.declare(name);
            classes.objects.insert(object, (id, side));
        }
    }
    type Reader = fn(&Symbols, &mut Classes, Data) -> Option<()>;
    let steps: [(&str, Reader); 3] = [
        ("objc_classlist", define_class),
        ("objc_classlist", |_, classes, pointer| classes.link_class(pointer)),
        ("objc_catlist", add_category),
    ];
    for (name, reader) in steps {
        for list in section(symbols, name) {
            let entries = Data::new(symbols, list).pointee().map(Data::elements);
            if entries.and_then(|mut all| all.try_for_each(|entry| reader(symbols, classes, entry))).is_none() {
                classes.unreadable = Some(list);
            }
        }
    }
    for reference in section(symbols, "objc_classrefs").chain(section(symbols, "objc_superrefs")) {
        let object = Data::new(symbols, reference).pointee().and_then(Data::global);
        classes.references.extend(object.and_then(|object| Some((reference, *classes.objects.get(&object)?))));
    }
}

fn define_class(symbols: &Symbols, classes: &mut Classes, pointer: Data) -> Option<()> {
    let metaclass = pointer.pointee()?.field(class::METACLASS)?;
    let [own, meta] = [pointer, metaclass].map(|object| object.pointee()?.field(class::DATA)?.pointee());
    let (own, meta) = (own?, meta?);
    let id = classes.define(&own.string(data::NAME)?, pointer.global()?, metaclass.global()?)?;
    let class = classes.class_mut(id);
    class.subclassing_symbol = metaclass.global();
    add_methods(class, own.field(data::METHODS)?, Side::Instance, None)?;
    add_methods(class, meta.field(data::METHODS)?, Side::Class, None)?;
    class.add_properties(own.field(data::PROPERTIES)?.entries(ENTRIES)?)?;
    add_ivars(class, own, u64::from(symbols.data_layout().pointer_width(0) / 8).max(1))
}

fn add_category(_: &Symbols, classes: &mut Classes, pointer: Data) -> Option<()> {
    let fields = pointer.pointee()?;
    let (name, id) = (fields.string(category::NAME)?, classes.class_at(fields.field(category::CLASS)?)?);
    let class = classes.class_mut(id);
    add_methods(class, fields.field(category::METHODS)?, Side::Instance, Some(&name))?;
    add_methods(class, fields.field(category::CLASS_METHODS)?, Side::Class, Some(&name))?;
    class.add_properties(fields.field(category::PROPERTIES)?.entries(ENTRIES)?)
}

/// Each entry is a name, its types and a function.
fn add_methods(class: &mut Class, list: Data, side: Side, category: Option<&str>) -> Option<()> {
    for entry in list.entries(ENTRIES)? {
        let (selector, function) = (entry.string(0)?, entry.field(2)?.function()?);
        let (signature, category) = (entry.string(1).unwrap_or_default(), category.map(String::from));
        class.methods.push(Method { selector, types: None, signature, side, function, category });
    }
    Some(())
}

/// Each entry is an offset variable, a name, a type, an alignment and a size.
fn add_ivars(class: &mut Class, own: Data, word_size: u64) -> Option<()> {
    let first_word = own.field(data::INSTANCE_START)?.number()?.div_ceil(word_size);
    let layout = |field| Some(own.field(field)?.bytes().unwrap_or_default());
    let (strong, weak) = (layout(data::STRONG_LAYOUT)?, layout(data::WEAK_LAYOUT)?);
    for entry in own.field(data::IVARS)?.entries(ENTRIES)? {
        let (variable, encoding) = (entry.field(0)?, entry.string(2)?);
        let offset = variable.pointee().and_then(Data::number);
        let word = offset.and_then(|offset| (offset / word_size).checked_sub(first_word));
        let ownership = match word {
            _ if !encoding.starts_with('@') => Ownership::None,
            Some(word) if layout_has(strong, word) => Ownership::Strong,
            Some(word) if layout_has(weak, word) => Ownership::Weak,
            _ => Ownership::Unretained,
        };
        let (name, size) = (entry.string(1)?, entry.field(4)?.number()?);
        class.ivars.push(Ivar { name, encoding, offset_variable: variable.global()?, offset, size, ownership });
    }
    Some(())
}

/// Each byte of a layout skips as many words as its high half says, and then includes as many as its low half does.
fn layout_has(layout: &[u8], word: u64) -> bool {
    let mut end = 0;
    layout.iter().any(|&byte| {
        let start = end + u64::from(byte >> 4);
        end = start + u64::from(byte & 0xf);
        (start..end).contains(&word)
    })
}
