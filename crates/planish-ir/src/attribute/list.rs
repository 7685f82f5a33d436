//! The attributes of a whole function or call.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::{Attr, AttrKind, AttrSet, MemoryEffects};
use crate::Context;
use crate::intern::Interner;
use crate::owner::{Interned, Tag, index_of};

/// Interned attribute sets for a function or call, its result and its parameters.
/// Equal lists have equal handles.
///
/// ```
/// use planish::prelude::*;
///
/// let mut module = planish::parse("declare void @f(ptr) cold", "in.ll")?;
/// let f = module.global_named("f").unwrap();
/// // A list never changes: each edit gives another.
/// let attrs = module.function_attrs(f).with_param_attr(&module, 0, AttrKind::NonNull);
/// module.function_mut(f).attrs = attrs;
///
/// assert!(attrs.has(&module, AttrKind::Cold));
/// assert_eq!(print::attrs(&module, attrs.param(&module, 0)).to_string(), "nonnull");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "AttributeList")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrList(u32);

impl Interned for AttrList {
    const NOUN: &str = "list of attributes";

    #[inline]
    fn id(self) -> Option<u32> {
        (!self.is_empty()).then_some(self.0)
    }
}

// The order of the stored sets, from which trailing empty ones are cut.
const FUNCTION: usize = 0;
const RETURN: usize = 1;
const FIRST_PARAM: usize = 2;

pub(super) struct ListData {
    /// Two facts about the function's set, which passes ask of every call again and again.
    function_kinds: u128,
    memory: MemoryEffects,
    sets: Box<[AttrSet]>,
}

impl ListData {
    /// A table that keeps index 0 for the empty list.
    pub(super) fn table(tag: Tag) -> Interner<Self> {
        let lists = Interner::new(tag, AttrList::NOUN);
        lists.push(Self { function_kinds: 0, memory: MemoryEffects::ANY, sets: Box::default() });
        lists
    }
}

type Sets = SmallVec<[AttrSet; 16]>;

/// Making lists.
impl AttrList {
    /// No attributes anywhere.
    pub const EMPTY: Self = Self(0);

    /// The list of these sets. Parameters past the end of `params` have no attributes.
    #[inline]
    #[track_caller]
    pub fn new(cx: &Context, function: AttrSet, ret: AttrSet, params: &[AttrSet]) -> Self {
        let mut sets = Sets::from_slice(&[function, ret]);
        sets.extend_from_slice(params);
        Self::from_sets(cx, &sets)
    }

    #[inline]
    #[track_caller]
    fn from_sets(cx: &Context, sets: &[AttrSet]) -> Self {
        cx.assert_owns_all(sets);
        let Some(last) = sets.iter().rposition(|set| !set.is_empty()) else { return Self::EMPTY };
        let (sets, function) = (&sets[..=last], sets[FUNCTION]);
        let make = || {
            for kind in function.attrs(cx).iter().filter_map(Attr::kind) {
                cx.attributes.on_functions[kind as usize].store(true, Relaxed);
            }
            ListData { function_kinds: function.kinds(cx), memory: function.memory(cx), sets: sets.into() }
        };
        Self(cx.attributes.lists.intern_with(sets, |known| *known.sets == *sets, make))
    }

    #[track_caller]
    fn with_set(self, cx: &Context, slot: usize, set: AttrSet) -> Self {
        if self.set(cx, slot) == set {
            return self;
        }
        let mut sets = Sets::from_slice(self.sets(cx));
        sets.resize(sets.len().max(slot + 1), AttrSet::EMPTY);
        sets[slot] = set;
        Self::from_sets(cx, &sets)
    }

    /// This list, with `set` as the function's attributes.
    #[must_use]
    #[track_caller]
    pub fn with_function(self, cx: &Context, set: AttrSet) -> Self {
        self.with_set(cx, FUNCTION, set)
    }

    /// This list, with `set` as the result's attributes.
    #[must_use]
    #[track_caller]
    pub fn with_ret(self, cx: &Context, set: AttrSet) -> Self {
        self.with_set(cx, RETURN, set)
    }

    /// This list, with `set` as the attributes of parameter `index`.
    #[must_use]
    #[track_caller]
    pub fn with_param(self, cx: &Context, index: usize, set: AttrSet) -> Self {
        self.with_set(cx, FIRST_PARAM + index, set)
    }

    /// This list, with `attr` added to the function.
    #[doc(alias = "addFnAttribute")]
    #[must_use]
    #[track_caller]
    pub fn with_function_attr(self, cx: &Context, attr: impl Into<Attr>) -> Self {
        self.with_function(cx, self.function(cx).with(cx, attr))
    }

    /// This list, with `attr` added to the result.
    #[doc(alias = "addRetAttribute")]
    #[must_use]
    #[track_caller]
    pub fn with_ret_attr(self, cx: &Context, attr: impl Into<Attr>) -> Self {
        self.with_ret(cx, self.ret(cx).with(cx, attr))
    }

    /// This list, with `attr` added to parameter `index`.
    #[doc(alias = "addParamAttribute")]
    #[must_use]
    #[track_caller]
    pub fn with_param_attr(self, cx: &Context, index: usize, attr: impl Into<Attr>) -> Self {
        self.with_param(cx, index, self.param(cx, index).with(cx, attr))
    }

    /// This list, with `kind` taken from the function.
    #[doc(alias = "removeFnAttribute")]
    #[must_use]
    #[track_caller]
    pub fn without_function_attr(self, cx: &Context, kind: AttrKind) -> Self {
        self.with_function(cx, self.function(cx).without(cx, kind))
    }

    /// This list, with `kind` taken from parameter `index`.
    #[doc(alias = "removeParamAttribute")]
    #[must_use]
    #[track_caller]
    pub fn without_param_attr(self, cx: &Context, index: usize, kind: AttrKind) -> Self {
        self.with_param(cx, index, self.param(cx, index).without(cx, kind))
    }

    /// What is true of two calls that become one; `None` if they differ in something that must be kept.
    #[track_caller]
    pub fn intersect(self, cx: &Context, other: Self) -> Option<Self> {
        if self == other {
            return Some(self);
        }
        let slots = 0..self.sets(cx).len().max(other.sets(cx).len());
        let sets: Option<Sets> = slots.map(|slot| self.set(cx, slot).intersect(cx, other.set(cx, slot))).collect();
        Some(Self::from_sets(cx, &sets?))
    }
}

/// Reading lists.
impl AttrList {
    /// Whether there are no attributes anywhere.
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

    /// The sets of the function, the result and each parameter, up to the last that is not empty.
    #[inline]
    #[track_caller]
    pub fn sets(self, cx: &Context) -> &[AttrSet] {
        if self.is_empty() { &[] } else { &cx.attributes.lists.get(self.0).sets }
    }

    #[inline]
    #[track_caller]
    fn set(self, cx: &Context, slot: usize) -> AttrSet {
        self.sets(cx).get(slot).copied().unwrap_or_default()
    }

    /// The attributes of the function or call as a whole.
    #[doc(alias = "getFnAttrs")]
    #[inline]
    #[track_caller]
    pub fn function(self, cx: &Context) -> AttrSet {
        self.set(cx, FUNCTION)
    }

    /// The attributes of the result.
    #[doc(alias = "getRetAttrs")]
    #[inline]
    #[track_caller]
    pub fn ret(self, cx: &Context) -> AttrSet {
        self.set(cx, RETURN)
    }

    /// The attributes of parameter `index`.
    #[doc(alias = "getParamAttrs")]
    #[inline]
    #[track_caller]
    pub fn param(self, cx: &Context, index: usize) -> AttrSet {
        self.set(cx, FIRST_PARAM + index)
    }

    /// The sets of the parameters, up to the last that is not empty.
    #[inline]
    #[track_caller]
    pub fn params(self, cx: &Context) -> &[AttrSet] {
        self.sets(cx).get(FIRST_PARAM..).unwrap_or_default()
    }

    /// Whether the function or call as a whole has an attribute of `kind`.
    #[doc(alias = "hasFnAttr")]
    #[inline]
    #[track_caller]
    pub fn has(self, cx: &Context, kind: AttrKind) -> bool {
        !self.is_empty() && cx.attributes.lists.get(self.0).function_kinds & kind.bit() != 0
    }

    /// The memory that the function or call may access.
    #[inline]
    #[track_caller]
    pub(crate) fn memory(self, cx: &Context) -> MemoryEffects {
        if self.is_empty() { MemoryEffects::ANY } else { cx.attributes.lists.get(self.0).memory }
    }

    /// The index of the first parameter with an attribute of `kind`.
    #[doc(alias = "hasAttrSomewhere")]
    #[track_caller]
    pub fn find_param(self, cx: &Context, kind: AttrKind) -> Option<usize> {
        self.params(cx).iter().position(|set| set.has(cx, kind))
    }
}
