//! Alias analysis: whether two accesses may touch the same bytes, and what an instruction may do to some.
//!
//! Like LLVM's BasicAA, it reasons from offsets ([`decomposed_gep`]), from [`underlying_object`]s and from whether
//! those escape ([`capture_tracking`], [`earliest_escape`]). It then consults [`tbaa`] and [`scoped_noalias`].

mod capture_tracking;
mod decomposed_gep;
mod earliest_escape;
mod evidence;
mod loop_scopes;
mod mod_ref;
mod scoped_noalias;
mod staleness;
mod tbaa;
mod underlying_object;

use std::hash::BuildHasher;
use std::rc::Rc;

pub use capture_tracking::{access_through, follow_pointer_uses, for_each_pointer_use};
use decomposed_gep::DecomposedGep;
use earliest_escape::Escape;
pub use evidence::AliasEvidence;
use hashbrown::HashTable;
pub use loop_scopes::{declared_scopes, without_scopes};
pub use mod_ref::Transfer;
use planish_ir::{Attachments, Block, Body, Context, MdKind, Op, Symbols, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use staleness::Watch;
pub use tbaa::types_may_alias;
pub use underlying_object::{Object, ObjectKind};

use crate::{Analyses, Reachability};

/// The most addresses that room is made for in advance: what a hash table of 256 buckets holds.
const MAX_RESERVED: usize = 224;
/// How many of the latest addresses are searched for one in the same object.
const RECENT_ADDRESSES: usize = 4;

/// Some bytes of memory, from [`Aliasing::region`] or [`Aliasing::accessed`].
#[doc(alias = "MemoryLocation")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    address: u32,
    /// How many bytes.
    pub extent: Extent,
    /// The metadata of the access, of which `!tbaa`, `!alias.scope` and `!noalias` count.
    pub tags: Attachments,
}

/// How far a [`Region`] reaches from its pointer.
#[doc(alias = "LocationSize")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// Exactly this many bytes.
    Bytes(u64),
    /// Any number of bytes, from the pointer on.
    Onward,
    /// Anywhere in the pointer's object.
    Anywhere,
}

impl Region {
    /// The same bytes, without alias metadata.
    pub fn untagged(self) -> Self {
        Self { tags: Attachments::EMPTY, ..self }
    }

    /// The same bytes, without `!tbaa`. Use this to move a store above an earlier access, or an access below a later
    /// store: a store may change the type of its memory, so types show only that a load does not read an earlier store.
    pub fn untyped(self, cx: &Context) -> Self {
        Self { tags: self.tags.without(cx, MdKind::TBAA), ..self }
    }

    /// The number of bytes, if known.
    #[inline]
    pub fn size(self) -> Option<u64> {
        if let Extent::Bytes(size) = self.extent { Some(size) } else { None }
    }
}

struct Address {
    sum: DecomposedGep,
    object: Object,
    /// If the object is unknown, the few that it may be; or else none.
    alternatives: Box<[Object]>,
}

/// Answers alias questions about one function, and caches its results.
///
/// The body may be edited between questions: each answer is for the code as it is then. A question panics if the CFG
/// has changed, or if an edit has given the pointer of one of its [`Region`]s another address.
///
/// A value that two regions share is taken to have one value in both. Across the iterations of a loop that holds
/// only for values from outside the loop; for others, widen the region to [`Extent::Anywhere`]. Likewise for
/// alias scopes, of which [`Self::across_iterations`] keeps those that last.
///
/// ```
/// use planish::analysis::{Aliasing, Analyses};
///
/// let text = "
///     define i32 @f(ptr %p, ptr %q) {
///       %next = getelementptr i32, ptr %p, i64 1
///       store i32 1, ptr %next
///       store i32 2, ptr %q
///       %first = load i32, ptr %p
///       ret i32 %first
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let [_, to_next, to_q, load, _] = body.all_insts().collect::<Vec<_>>()[..] else { unreachable!() };
/// let analyses = Analyses::new(&module); // in a function pass, `cx.analyses`
/// let mut aliasing = Aliasing::new(body, &analyses);
/// let read = aliasing.accessed(body, load).unwrap();
///
/// assert!(!aliasing.effect(body, to_next, read).writes());
/// assert!(aliasing.effect(body, to_q, read).writes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("AliasAnalysis", "AAResults", "BatchAAResults", "BasicAA"))]
pub struct Aliasing<'module> {
    symbols: &'module Symbols,
    evidence: AliasEvidence,
    order: Rc<Reachability>,
    addresses: Vec<Address>,
    /// The number of the first of `addresses`.
    first_address: u32,
    /// `None` if the user answers for its edits.
    watch: Option<Box<Watch>>,
    /// Indices into `addresses`, by the hash of the sum.
    by_sum: HashTable<u32>,
    /// The addresses of arguments and instructions, by local index.
    by_local: Vec<Option<u32>>,
    cached_locals: Vec<usize>,
    escapes: FxHashMap<Value, Escape>,
    calls_setjmp: Option<bool>,
    type_tags: tbaa::TagCache,
    declarations: loop_scopes::Declarations,
}

impl<'module> Aliasing<'module> {
    /// Starts with an empty cache.
    #[track_caller]
    pub fn new(body: &Body, analyses: &Analyses<'module>) -> Self {
        let watch = Some(Box::new(Watch::new(body)));
        Self { watch, first_address: staleness::first_address(), ..Self::across_edits(body, analyses) }
    }

    /// One that keeps its cache through edits, for the built-in passes.
    ///
    /// It stays right while the CFG is unchanged and edits keep each value's meaning, as replacing a value by an equal
    /// one does. Call [`Self::forget`], which ends every [`Region`], after an edit that lets a pointer escape sooner,
    /// merges objects or drops a flag.
    #[doc(hidden)]
    #[track_caller]
    pub fn across_edits(body: &Body, analyses: &Analyses<'module>) -> Self {
        body.assert_in(analyses.symbols);
        Self {
            symbols: analyses.symbols,
            evidence: analyses.alias_evidence,
            order: analyses.get(body),
            addresses: Vec::new(),
            first_address: 0,
            watch: None,
            by_sum: HashTable::new(),
            by_local: Vec::new(),
            cached_locals: Vec::new(),
            escapes: FxHashMap::default(),
            calls_setjmp: None,
            type_tags: tbaa::TagCache::default(),
            declarations: loop_scopes::Declarations::default(),
        }
    }

    /// Clears the cache, in time proportional to its size.
    pub fn forget(&mut self) {
        for local in self.cached_locals.drain(..) {
            self.by_local[local] = None;
        }
        if self.watch.is_none() {
            self.addresses.clear();
        }
        self.by_sum = HashTable::new();
        self.escapes = FxHashMap::default();
    }

    /// The bytes at `pointer`, with no metadata.
    #[inline]
    #[track_caller]
    pub fn region(&mut self, body: &Body, pointer: Value, extent: Extent) -> Region {
        body.assert_contains(pointer);
        self.catch_up(body);
        // A decomposition with a replaced operand is still correct, but no longer compares equal to fresh ones.
        let known = pointer.local_index().and_then(|local| *self.by_local.get(local)?);
        let address =
            known.filter(|&known| self.is_alive(body, known)).unwrap_or_else(|| self.decompose(body, pointer));
        Region { address, extent, tags: Attachments::EMPTY }
    }

    /// Works out the address of `pointer`, and caches it. Out of line, so that a hit in the cache needs no call.
    #[inline(never)]
    fn decompose(&mut self, body: &Body, pointer: Value) -> u32 {
        let address = self.intern(body, DecomposedGep::of(body, pointer));
        if let Some(local) = pointer.local_index() {
            if local >= self.by_local.len() {
                self.by_local.resize(body.value_capacity(), None);
            }
            self.by_local[local] = Some(address);
            self.cached_locals.push(local);
        }
        if let Some((watch, inst)) = self.watch.as_mut().zip(pointer.as_inst()) {
            watch.note_pointer(address.wrapping_sub(self.first_address) as usize, inst);
        }
        address
    }

    #[inline]
    #[track_caller]
    fn index(&self, address: u32) -> usize {
        let index = address.wrapping_sub(self.first_address) as usize;
        assert!(index < self.addresses.len(), "this region is from another `Aliasing`: ask this one for it");
        index
    }

    #[inline]
    fn is_alive(&self, body: &Body, address: u32) -> bool {
        self.addresses[self.index(address)].sum.parts().all(|part| body.contains(part))
    }

    fn intern(&mut self, body: &Body, sum: DecomposedGep) -> u32 {
        let hash = FxBuildHasher.hash_one(&sum);
        if let Some(&index) = self.by_sum.find(hash, |&index| self.addresses[index as usize].sum == sum) {
            return self.first_address.wrapping_add(index);
        }
        if self.addresses.capacity() == 0 {
            // Enough for most functions, which would otherwise grow these several times.
            let expected = (body.inst_count() / 4).min(MAX_RESERVED);
            self.addresses.reserve(expected);
            self.cached_locals.reserve(expected);
            self.by_sum = HashTable::with_capacity(expected);
        }
        let (object, alternatives) = match self.recent_object(sum.base) {
            Some(object) => (object, Box::default()),
            None => Object::with_alternatives(self.symbols, body, sum.base),
        };
        let index = self.addresses.len() as u32;
        self.addresses.push(Address { sum, object, alternatives });
        self.by_sum.insert_unique(hash, index, |&index| FxBuildHasher.hash_one(&self.addresses[index as usize].sum));
        self.first_address.wrapping_add(index)
    }

    /// The object that starts at `base`, if one of the latest addresses is in it, as with the fields of a struct.
    /// Under a watch, addresses outlive the edits that may change their objects.
    fn recent_object(&self, base: Value) -> Option<Object> {
        let mut recent = self.addresses.iter().rev().take(RECENT_ADDRESSES).map(|address| address.object);
        recent.find(|object| object.root == base && object.kind != ObjectKind::Unknown).filter(|_| self.watch.is_none())
    }

    #[inline]
    #[track_caller]
    fn sum(&self, region: Region) -> &DecomposedGep {
        &self.addresses[self.index(region.address)].sum
    }

    /// The allocation that `region` is in.
    #[inline]
    #[track_caller]
    pub fn object(&self, region: Region) -> Object {
        self.addresses[self.index(region.address)].object
    }

    /// The `size` bytes that start `offset` bytes into `region`.
    #[track_caller]
    pub fn part(&mut self, body: &Body, region: Region, offset: u64, size: u64) -> Option<Region> {
        self.check(body, region);
        let mut sum = self.is_alive(body, region.address).then(|| self.sum(region).clone())?;
        sum.offset += i64::from(u32::try_from(offset).ok()?);
        Some(Region { address: self.intern(body, sum), extent: Extent::Bytes(size), ..region })
    }

    /// Whether the address of `region` is computed from a value that `block` defines.
    #[track_caller]
    pub fn depends_on(&self, body: &Body, region: Region, block: Block) -> bool {
        self.sum(region)
            .parts()
            .filter_map(Value::as_inst)
            .any(|part| !body.contains(part) || body.block_of(part) == block)
    }

    /// `region`, as seen in `block`, in terms of the values at the end of its `predecessor`.
    /// `None` if it depends on something that `block` computes, other than by phis, offsets and extensions.
    #[doc(alias = "PHITransAddr")]
    #[track_caller]
    pub fn in_predecessor(&mut self, body: &Body, region: Region, block: Block, predecessor: Block) -> Option<Region> {
        self.check(body, region);
        let region = if self.order.is_backward(body, predecessor, block) {
            self.across_iterations(body, region, block)
        } else {
            region
        };
        if !self.depends_on(body, region, block) {
            return Some(region);
        }
        if !self.is_alive(body, region.address) {
            return None;
        }
        let sum = self.sum(region).substitute(body, |part| match body.definition(part) {
            Some((inst, _)) if body.block_of(inst) != block => Some(part),
            Some((inst, Op::Phi)) => body.incoming_from(inst, predecessor),
            Some(_) => None,
            None => Some(part),
        })?;
        Some(Region { address: self.intern(body, sum), ..region })
    }

    /// How many bytes after the start of `one` the start of `other` is, if that is a constant.
    #[inline]
    #[track_caller]
    pub fn distance(&self, one: Region, other: Region) -> Option<i64> {
        let (one, other) = (self.sum(one), self.sum(other));
        (one.base == other.base && one.terms == other.terms).then(|| other.offset - one.offset)
    }

    /// Where in `outer` all of `inner` is certain to lie.
    #[inline]
    #[track_caller]
    pub fn offset_within(&self, outer: Region, inner: Region) -> Option<u64> {
        let offset = u64::try_from(self.distance(outer, inner)?).ok()?;
        (offset.checked_add(inner.size()?)? <= outer.size()?).then_some(offset)
    }

    /// Whether the two regions may share a byte.
    #[doc(alias("alias", "isNoAlias"))]
    #[track_caller]
    pub fn may_overlap(&mut self, body: &Body, one: Region, other: Region) -> bool {
        self.check(body, one);
        self.check(body, other);
        if one.size() == Some(0) || other.size() == Some(0) {
            return false;
        }
        // A certain overlap overrides the metadata.
        self.overlap_by_address(body, one, other).unwrap_or_else(|| !self.tags_exclude(one.tags, other.tags))
    }

    #[inline]
    fn may_use(&self, evidence: AliasEvidence) -> bool {
        self.evidence.contains(evidence)
    }

    /// Whether the two regions share a byte, if their addresses decide it.
    #[inline]
    fn overlap_by_address(&mut self, body: &Body, one: Region, other: Region) -> Option<bool> {
        if !self.may_use(AliasEvidence::ADDRESSES) {
            return None;
        }
        let (first, second) = (self.sum(one), self.sum(other));
        if first.base == second.base && one.extent != Extent::Anywhere && other.extent != Extent::Anywhere {
            let (above, below) = (one.size().unwrap_or(u64::MAX), other.size().unwrap_or(u64::MAX));
            let overlaps_at = |gap: i64| gap.unsigned_abs() < if gap < 0 { below } else { above };
            if first.terms.is_empty() && second.terms.is_empty() {
                return Some(overlaps_at(second.offset - first.offset));
            }
            match first.distance_to(second) {
                Some(gap) if gap.terms.is_empty() => return Some(overlaps_at(gap.offset)),
                Some(gap) if gap.avoids(below, above) || gap.is_beyond(self.symbols, body, below, above) => {
                    return Some(false);
                }
                _ => {}
            }
        }
        let (this, that) = (self.object(one), self.object(other));
        let are_apart = |aliasing: &mut Self, this: Object, that: Object| {
            this.root != that.root
                && (aliasing.excludes(body, this, that, other) || aliasing.excludes(body, that, this, one))
        };
        let apart = are_apart(self, this, that)
            || self.all_alternatives(one, |aliasing, this| are_apart(aliasing, this, that))
            || self.all_alternatives(other, |aliasing, that| are_apart(aliasing, this, that));
        apart.then_some(false)
    }

    /// Whether `region` is in one of a few objects, and each passes `test`.
    #[inline]
    fn all_alternatives(&mut self, region: Region, mut test: impl FnMut(&mut Self, Object) -> bool) -> bool {
        let address = self.index(region.address);
        let count = self.addresses[address].alternatives.len();
        count > 0 && (0..count).all(|index| test(self, self.addresses[address].alternatives[index]))
    }

    /// Whether `region`, which is in `other`, cannot be in `object`.
    fn excludes(&mut self, body: &Body, object: Object, other: Object, region: Region) -> bool {
        if object.size.zip(region.size()).is_some_and(|(room, size)| size > room) {
            return true;
        }
        match other.kind {
            ObjectKind::Arg => object.kind.is_local(),
            ObjectKind::Recovered => !self.may_have_escaped(body, object, other.root.as_inst()),
            kind => kind.is_identified() && object.kind.is_identified(),
        }
    }

    fn tags_exclude(&mut self, one: Attachments, other: Attachments) -> bool {
        if one.is_empty() || other.is_empty() {
            return false;
        }
        let cx = self.symbols.cx();
        if self.may_use(AliasEvidence::TYPES)
            && let Some(ours) = one.get(cx, MdKind::TBAA)
            && let Some(theirs) = other.get(cx, MdKind::TBAA)
            && ours != theirs
            && !self.type_tags.may_alias(cx, ours, theirs)
        {
            return true;
        }
        self.may_use(AliasEvidence::SCOPES)
            && (scoped_noalias::scopes_exclude(cx, one, other) || scoped_noalias::scopes_exclude(cx, other, one))
    }
}
