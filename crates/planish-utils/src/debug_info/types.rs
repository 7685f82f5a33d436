//! The types of the source.

use std::borrow::Cow;
use std::fmt;

use planish_ir::{Context, Field, Md, NodeKind, dwarf};

use super::{DiFile, MAX_CHAIN, View};

/// A type of the source. It displays by its name, or else much as C would write it: `const char *`, `int[4]`.
#[doc(alias("DIBasicType", "DIDerivedType", "DICompositeType"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DiType<'cx>(View<'cx>);

impl<'cx> DiType<'cx> {
    /// The view of `md`, if it is a type.
    #[track_caller]
    pub fn new(cx: &'cx Context, md: Md) -> Option<Self> {
        use NodeKind::*;
        let kinds = [BasicType, DerivedType, CompositeType, SubroutineType, StringType, SubrangeType, FixedPointType];
        View::new(cx, md, &kinds).map(Self)
    }

    /// The node.
    pub fn md(self) -> Md {
        self.0.node.md()
    }

    /// What kind of type it is, such as `dwarf::DW_TAG_pointer_type`. Ask [`Self::underlying`] to see through typedefs.
    #[doc(alias = "getTag")]
    pub fn tag(self) -> u32 {
        match self.0.node.kind() {
            NodeKind::SubroutineType => dwarf::DW_TAG_subroutine_type,
            NodeKind::SubrangeType => dwarf::DW_TAG_subrange_type,
            _ => self.0.number(Field::Tag),
        }
    }

    /// Its own name. That of a pointer, an array or a qualified type is usually empty; `to_string` describes any type.
    #[doc(alias = "getName")]
    pub fn name(self) -> Cow<'cx, str> {
        self.0.text(Field::Name)
    }

    /// The file that declares it.
    pub fn file(self) -> Option<DiFile<'cx>> {
        self.0.file()
    }

    /// The line that declares it, or zero.
    pub fn line(self) -> u32 {
        self.0.number(Field::Line)
    }

    /// Its size, seen through typedefs and qualifiers; `None` if it is incomplete, empty or of variable length.
    #[doc(alias = "getSizeInBits")]
    pub fn size_in_bits(self) -> Option<u64> {
        // A typedef or a qualifier has the size of its base, but an array does not.
        let base = |ty: &Self| ty.base().filter(|_| ty.0.node.kind() == NodeKind::DerivedType);
        let mut types = std::iter::successors(Some(self), base).take(MAX_CHAIN);
        let sized = types.find(|ty| ty.0.get(Field::Size).is_some() && ty.0.constant(Field::Size) != Some(0))?;
        sized.0.constant(Field::Size)
    }

    /// What it points at, is an array of, qualifies or is another name for; `None` for `void`.
    #[doc(alias = "getBaseType")]
    pub fn base(self) -> Option<Self> {
        Self::new(self.0.cx, self.0.get(Field::BaseType)?)
    }

    /// The type without its outer typedefs and qualifiers.
    pub fn underlying(self) -> Self {
        let base = |ty: &Self| ty.base().filter(|_| ty.tag() == dwarf::DW_TAG_typedef || ty.qualifier().is_some());
        std::iter::successors(Some(self), base).take(MAX_CHAIN).last().unwrap_or(self)
    }

    /// If the underlying type is a number, how it is encoded, such as `dwarf::DW_ATE_unsigned`.
    #[doc(alias("getEncoding", "getSignedness"))]
    pub fn encoding(self) -> Option<u32> {
        Some(self.underlying().0.number(Field::Encoding)).filter(|&encoding| encoding != 0)
    }

    /// If the underlying type is an array, the length of each dimension, outermost first, where that is a constant.
    #[doc(alias = "DISubrange")]
    pub fn array_lengths(self) -> Vec<Option<u64>> {
        let length = |range: View<'_>| u64::try_from(range.cx.as_i64(range.get(Field::Count)?.as_const()?)?).ok();
        self.elements(NodeKind::Subrange).map(length).collect()
    }

    /// If the underlying type is a struct, class or union, its fields and base classes, in order. Static ones are left out.
    #[doc(alias("getElements", "fields"))]
    pub fn members(self) -> Vec<DiMember<'cx>> {
        let is_stored = |member: &View<'_>| {
            matches!(member.number(Field::Tag), dwarf::DW_TAG_member | dwarf::DW_TAG_inheritance)
                && member.number(Field::Flags) & dwarf::DIFlagStaticMember == 0
        };
        self.elements(NodeKind::DerivedType).filter(is_stored).map(DiMember).collect()
    }

    fn elements(self, kind: NodeKind) -> impl Iterator<Item = View<'cx>> {
        let (cx, list) = (self.0.cx, self.underlying().0.get(Field::Elements));
        list.into_iter().flat_map(|list| list.items(cx)).filter_map(move |element| View::new(cx, element, &[kind]))
    }

    fn qualifier(self) -> Option<&'static str> {
        match self.tag() {
            dwarf::DW_TAG_const_type => Some("const"),
            dwarf::DW_TAG_volatile_type => Some("volatile"),
            dwarf::DW_TAG_restrict_type => Some("restrict"),
            dwarf::DW_TAG_atomic_type => Some("_Atomic"),
            dwarf::DW_TAG_immutable_type => Some("immutable"),
            _ => None,
        }
    }

    fn describe(self, depth: usize) -> String {
        if !self.name().is_empty() {
            return self.0.qualified_name();
        }
        let base = || self.base().map_or("void".into(), |base| base.describe(depth + 1));
        let length = |length: Option<u64>| length.map_or("[]".into(), |length| format!("[{length}]"));
        match (self.tag(), self.qualifier()) {
            _ if depth == MAX_CHAIN => "...".into(),
            (_, Some(qualifier)) => match base() {
                pointer if pointer.ends_with('*') => format!("{pointer}{qualifier}"),
                other => format!("{qualifier} {other}"),
            },
            (dwarf::DW_TAG_pointer_type, _) => match base() {
                pointer if pointer.ends_with('*') => format!("{pointer}*"),
                other => format!("{other} *"),
            },
            (dwarf::DW_TAG_reference_type, _) => format!("{} &", base()),
            (dwarf::DW_TAG_rvalue_reference_type, _) => format!("{} &&", base()),
            (dwarf::DW_TAG_array_type, _) => base() + &self.array_lengths().into_iter().map(length).collect::<String>(),
            (dwarf::DW_TAG_subroutine_type, _) => "<function>".into(),
            _ => "<unnamed>".into(),
        }
    }
}

impl fmt::Display for DiType<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.describe(0))
    }
}

/// A field or a base class, from [`DiType::members`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DiMember<'cx>(View<'cx>);

impl<'cx> DiMember<'cx> {
    /// Its name, which is empty for a base class.
    pub fn name(self) -> Cow<'cx, str> {
        self.0.text(Field::Name)
    }

    /// Its type.
    pub fn ty(self) -> Option<DiType<'cx>> {
        DiType(self.0).base()
    }

    /// Where it starts in the object; `None` if that is found at run time, as for a virtual base.
    #[doc(alias = "getOffsetInBits")]
    pub fn offset_in_bits(self) -> Option<u64> {
        if self.0.number(Field::Flags) & dwarf::DIFlagVirtual != 0 {
            return None;
        }
        self.0.get(Field::Offset).map_or(Some(0), |_| self.0.constant(Field::Offset))
    }

    /// Its size, which for a bit field is less than its type's.
    pub fn size_in_bits(self) -> Option<u64> {
        DiType(self.0).size_in_bits()
    }
}
