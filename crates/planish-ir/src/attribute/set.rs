//! The attributes of one function, result or parameter.

use bstr::BStr;
use smallvec::SmallVec;

use super::{AllocKind, AllocSize, Attr, AttrKind, AttrRange, Captures, FpClass, MemoryEffects, VScaleRange};
use crate::owner::{Interned, index_of};
use crate::{Align, Context, Type};

/// An interned set with at most one attribute of each kind or key. Equal sets have equal handles.
#[doc(alias("AttributeSet", "AttrBuilder"))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrSet(u32);

impl Interned for AttrSet {
    const NOUN: &str = "set of attributes";

    #[inline]
    fn id(self) -> Option<u32> {
        (!self.is_empty()).then_some(self.0)
    }
}

#[derive(Default)]
pub(super) struct SetData {
    /// A bit for each kind present. The bits below a kind's count its place in `attrs`.
    kinds: u128,
    attrs: Box<[Attr]>,
}

/// Keywords sort before strings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey<'cx> {
    Kind(AttrKind),
    String(&'cx [u8]),
}

fn sort_key<'cx>(cx: &'cx Context, attr: &Attr) -> SortKey<'cx> {
    match attr {
        Attr::String(key, _) => SortKey::String(cx.str(*key)),
        _ => SortKey::Kind(attr.kind().expect("only string attributes have no kind")),
    }
}

#[track_caller]
fn check(cx: &Context, attr: &Attr) {
    cx.assert_owns_attr(attr);
    if let Some(kind) = attr.kind().filter(|_| !attr.has_its_shape()) {
        panic!("the attribute `{kind}` has the wrong payload: make it with `Attr::{:?}`", kind.shape());
    }
}

/// Making sets.
impl AttrSet {
    /// No attributes.
    pub const EMPTY: Self = Self(0);

    /// The set of `attrs`, in any order. Of two with the same kind or key, the later wins.
    #[track_caller]
    pub fn new(cx: &Context, attrs: impl IntoIterator<Item = impl Into<Attr>>) -> Self {
        let mut attrs: SmallVec<[Attr; 8]> = attrs.into_iter().map(Into::into).collect();
        for attr in &attrs {
            check(cx, attr);
        }
        if !attrs.is_sorted_by(|a, b| sort_key(cx, a) < sort_key(cx, b)) {
            attrs.reverse();
            attrs.sort_by_key(|attr| sort_key(cx, attr));
            attrs.dedup_by_key(|attr| sort_key(cx, attr));
        }
        Self::from_sorted(cx, &attrs)
    }

    fn from_sorted(cx: &Context, attrs: &[Attr]) -> Self {
        if attrs.is_empty() {
            return Self::EMPTY;
        }
        let make = || SetData {
            kinds: attrs.iter().filter_map(Attr::kind).fold(0, |kinds, kind| kinds | kind.bit()),
            attrs: attrs.into(),
        };
        Self(cx.attributes.sets.intern_with(attrs, |known| *known.attrs == *attrs, make))
    }

    /// This set and `attr`, which replaces one of the same kind or key.
    #[must_use]
    #[track_caller]
    pub fn with(self, cx: &Context, attr: impl Into<Attr>) -> Self {
        self.with_all(cx, [attr])
    }

    /// This set and `more`, which replace those of the same kind or key.
    #[doc(hidden)]
    #[must_use]
    #[track_caller]
    pub fn with_all(self, cx: &Context, more: impl IntoIterator<Item = impl Into<Attr>>) -> Self {
        let mut attrs = SmallVec::<[Attr; 16]>::from(self.attrs(cx));
        for attr in more.into_iter().map(Into::into) {
            check(cx, &attr);
            let key = sort_key(cx, &attr);
            match attrs.binary_search_by(|known| sort_key(cx, known).cmp(&key)) {
                Ok(place) => attrs[place] = attr,
                Err(place) => attrs.insert(place, attr),
            }
        }
        if *attrs == *self.attrs(cx) { self } else { Self::from_sorted(cx, &attrs) }
    }

    /// This set and `"key"="value"`.
    #[must_use]
    #[track_caller]
    pub fn with_string(self, cx: &Context, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        self.with(cx, Attr::String(cx.intern(key), cx.intern(value)))
    }

    /// This set, less the attribute of `kind`.
    #[must_use]
    #[track_caller]
    pub fn without(self, cx: &Context, kind: AttrKind) -> Self {
        if self.has(cx, kind) { self.retain(cx, |attr| attr.kind() != Some(kind)) } else { self }
    }

    /// This set, less the string attribute `key`.
    #[must_use]
    #[track_caller]
    pub fn without_string(self, cx: &Context, key: impl AsRef<[u8]>) -> Self {
        self.retain(cx, |attr| sort_key(cx, attr) != SortKey::String(key.as_ref()))
    }

    /// The attributes that `keep` accepts.
    #[must_use]
    #[track_caller]
    pub fn retain(self, cx: &Context, mut keep: impl FnMut(&Attr) -> bool) -> Self {
        let attrs = self.attrs(cx);
        let kept: SmallVec<[&Attr; 16]> = attrs.iter().filter(|attr| keep(attr)).collect();
        if kept.len() == attrs.len() { self } else { Self::new(cx, kept.into_iter().cloned()) }
    }

    /// The attributes of both sets; where they clash, those of `other`.
    #[must_use]
    #[track_caller]
    pub fn union(self, cx: &Context, other: Self) -> Self {
        cx.assert_owns_all(&[self, other]);
        match (self, other) {
            (Self::EMPTY, only) | (only, Self::EMPTY) => only,
            _ => Self::new(cx, self.attrs(cx).iter().chain(other.attrs(cx)).cloned()),
        }
    }

    /// What is true of two calls that become one; `None` if they differ in something that must be kept.
    #[track_caller]
    pub fn intersect(self, cx: &Context, other: Self) -> Option<Self> {
        if self == other {
            return Some(self);
        }
        // On a `byval` parameter, the alignment is part of the calling convention.
        let by_value = self.has(cx, AttrKind::ByVal);
        let droppable = |kind: AttrKind| kind.is_droppable() && !(by_value && kind == AttrKind::Align);
        let (ours, theirs) = (self.attrs(cx), other.attrs(cx));
        let covers = |these: &[Attr], those: &[Attr]| {
            these.iter().all(|attr| attr.kind().is_some_and(droppable) || those.contains(attr))
        };
        let common = ours.iter().filter_map(|attr| match *attr {
            Attr::Int(kind, value) => weaken(kind, value, other.int(cx, kind)?).map(|value| Attr::Int(kind, value)),
            _ => theirs.contains(attr).then(|| attr.clone()),
        });
        (covers(ours, theirs) && covers(theirs, ours)).then(|| Self::new(cx, common))
    }
}

impl Context {
    /// Every set so far, in use or not, in no fixed order: a quick way to rule something out.
    #[doc(hidden)]
    pub fn attr_sets(&self) -> impl Iterator<Item = AttrSet> + use<> {
        [AttrSet::EMPTY].into_iter().chain(self.attributes.sets.ids().skip(1).map(AttrSet))
    }
}

/// The strongest payload that both `a` and `b` imply.
fn weaken(kind: AttrKind, a: u64, b: u64) -> Option<u64> {
    match kind {
        AttrKind::Memory | AttrKind::Captures => Some(a | b),
        AttrKind::NoFpClass => Some(a & b).filter(|&classes| classes != 0),
        _ => Some(a.min(b)),
    }
}

#[cold]
#[track_caller]
fn wrong_reader(kind: AttrKind, wanted: &str) -> ! {
    panic!("the attribute `{kind}` holds no {wanted}: ask `has`, or read it with `get`")
}

/// Reading sets.
impl AttrSet {
    #[inline]
    #[track_caller]
    fn data(self, cx: &Context) -> &SetData {
        if self.is_empty() { &cx.attributes.empty_set } else { cx.attributes.sets.get(self.0) }
    }

    pub(super) fn kinds(self, cx: &Context) -> u128 {
        self.data(cx).kinds
    }

    /// The string attributes, in the order of their keys.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn strings(self, cx: &Context) -> &[Attr] {
        let SetData { kinds, attrs } = self.data(cx);
        &attrs[kinds.count_ones() as usize..]
    }

    /// Whether there are no attributes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// A key for dense side tables. It says nothing about order.
    #[doc(hidden)]
    #[inline]
    pub fn index(self) -> usize {
        index_of(self.0)
    }

    /// The attributes in the order in which they print: keywords by kind, then strings by key.
    #[inline]
    #[track_caller]
    pub fn attrs(self, cx: &Context) -> &[Attr] {
        &self.data(cx).attrs
    }

    /// Whether there is an attribute of `kind`.
    #[inline]
    #[track_caller]
    pub fn has(self, cx: &Context, kind: AttrKind) -> bool {
        !self.is_empty() && self.data(cx).kinds & kind.bit() != 0
    }

    /// Whether there is an attribute of any of `kinds`.
    #[inline]
    #[track_caller]
    pub fn has_any(self, cx: &Context, kinds: &[AttrKind]) -> bool {
        !self.is_empty() && self.data(cx).kinds & kinds.iter().fold(0, |mask, kind| mask | kind.bit()) != 0
    }

    /// The attribute of `kind`.
    #[inline]
    #[track_caller]
    pub fn get(self, cx: &Context, kind: AttrKind) -> Option<&Attr> {
        let SetData { kinds, attrs } = self.data(cx);
        (kinds & kind.bit() != 0).then(|| &attrs[(kinds & (kind.bit() - 1)).count_ones() as usize])
    }

    /// The integer of the attribute of `kind`, such as the bytes of `dereferenceable`.
    #[inline]
    #[track_caller]
    pub fn int(self, cx: &Context, kind: AttrKind) -> Option<u64> {
        if let Attr::Int(_, value) = self.get(cx, kind)? { Some(*value) } else { wrong_reader(kind, "integer") }
    }

    /// The type of the attribute of `kind`, such as `byval`.
    #[inline]
    #[track_caller]
    pub fn ty(self, cx: &Context, kind: AttrKind) -> Option<Type> {
        if let Attr::Type(_, ty) = self.get(cx, kind)? { Some(*ty) } else { wrong_reader(kind, "type") }
    }

    /// The value of the string attribute `key`; empty if it has none.
    #[track_caller]
    pub fn string(self, cx: &Context, key: impl AsRef<[u8]>) -> Option<&BStr> {
        let strings = self.strings(cx);
        let place = strings.binary_search_by(|attr| sort_key(cx, attr).cmp(&SortKey::String(key.as_ref()))).ok()?;
        if let Attr::String(_, value) = strings[place] { Some(cx.str(value)) } else { None }
    }

    /// The payload of `align`.
    #[track_caller]
    pub fn align(self, cx: &Context) -> Option<Align> {
        self.int(cx, AttrKind::Align).and_then(Align::new)
    }

    /// The payload of `memory`; without one, any effect.
    #[inline]
    #[track_caller]
    pub fn memory(self, cx: &Context) -> MemoryEffects {
        self.int(cx, AttrKind::Memory).map_or(MemoryEffects::ANY, MemoryEffects::from_bits)
    }

    /// The payload of `captures`; without one, everything.
    #[inline]
    #[track_caller]
    pub fn captures(self, cx: &Context) -> Captures {
        self.int(cx, AttrKind::Captures).map_or(Captures::ALL, Captures::from_bits)
    }

    /// The classes that `nofpclass` rules out.
    #[track_caller]
    pub fn no_fp_class(self, cx: &Context) -> FpClass {
        FpClass::from_bits_truncate(self.int(cx, AttrKind::NoFpClass).unwrap_or(0) as u16)
    }

    /// The payload of `allockind`; without one, empty.
    #[track_caller]
    pub fn alloc_kind(self, cx: &Context) -> AllocKind {
        AllocKind::from_bits_truncate(self.int(cx, AttrKind::AllocKind).unwrap_or(0) as u8)
    }

    /// The payload of `allocsize`.
    #[track_caller]
    pub fn alloc_size(self, cx: &Context) -> Option<AllocSize> {
        self.int(cx, AttrKind::AllocSize).map(AllocSize::from_bits)
    }

    /// The payload of `vscale_range`.
    #[track_caller]
    pub fn vscale_range(self, cx: &Context) -> Option<VScaleRange> {
        self.int(cx, AttrKind::VScaleRange).map(VScaleRange::from_bits)
    }

    /// The payload of `range`.
    #[track_caller]
    pub fn range(self, cx: &Context) -> Option<&AttrRange> {
        if let Attr::Range(range) = self.get(cx, AttrKind::Range)? { Some(range) } else { None }
    }

    /// The types that the attributes name.
    #[track_caller]
    pub fn types(self, cx: &Context) -> impl Iterator<Item = Type> {
        self.attrs(cx).iter().filter_map(|attr| if let Attr::Type(_, ty) = attr { Some(*ty) } else { None })
    }
}
