//! Scalar promotion of the memory at an invariant address: one load before the loop, and a store at each exit.

use std::cmp::Ordering;

use planish_analysis::{Facts, ObjectKind, Region};
use planish_ir::{
    Align, Attachments, AttrKind, Block, Body, Inst, MdKind, ModRef, Op, Type, Value, decline, explain, print,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{CodeMotion, CurrentLoop};
use planish_utils::loops::function_has;
use planish_utils::{merged_loc, moves_exactly, preceding};

/// A loop with more accesses than this has no registers to spare.
const MAX_ACCESSES: usize = 256;
/// Each exit costs a store.
const MAX_EXITS: usize = 24;

/// The loads and stores of one address, and how they are replaced.
struct Promotion {
    /// Sorted by block, and in order within each.
    members: SmallVec<[Inst; 4]>,
    address: Value,
    ty: Type,
    align: Align,
    load_tags: Attachments,
    /// The metadata of the stores at the exits; `None` if the stores must stay in the loop.
    store_tags: Option<Attachments>,
}

impl CodeMotion<'_> {
    /// Returns how many addresses were promoted.
    pub(super) fn promote(&mut self, body: &mut Body, site: &CurrentLoop, preheader: Block) -> usize {
        let (readers, writers) =
            (&self.readers[site.summary.first_reader..], &self.writers[site.summary.first_writer..]);
        let is_fixed = |inst: Inst| {
            matches!(body.op(inst), Op::Load(access) | Op::Store(access) if access.is_simple())
                && body.address(inst).is_some_and(|address| self.loops.is_invariant(body, site.of, address))
        };
        let is_inside = |&inst: &Inst| body.contains(inst) && self.loops.contains(body, site.of, body.block_of(inst));
        if readers.len() + writers.len() > MAX_ACCESSES || !writers.iter().copied().filter(is_inside).any(is_fixed) {
            return 0;
        }
        let accesses: Vec<Inst> = writers.iter().chain(readers).copied().filter(is_inside).collect();
        let mut groups: Vec<(Region, SmallVec<[Inst; 4]>)> = Vec::new();
        for inst in accesses.iter().copied().filter(|&inst| is_fixed(inst)) {
            let Some(region) = self.aliasing.accessed(body, inst).map(Region::untagged) else { continue };
            match groups.iter_mut().find(|(other, _)| *other == region) {
                Some((_, members)) => members.push(inst),
                None if is_store(body, inst) => groups.push((region, [inst].into_iter().collect())),
                None => {}
            }
        }
        let promotions: Vec<Promotion> = groups
            .into_iter()
            .filter_map(|(region, members)| self.plan(body, site, region, members, &accesses))
            .collect();
        for promotion in &promotions {
            self.replace(body, site, preheader, promotion);
        }
        if !promotions.is_empty() {
            self.aliasing.forget();
        }
        promotions.len()
    }

    fn plan(
        &mut self,
        body: &Body,
        site: &CurrentLoop,
        mut region: Region,
        mut members: SmallVec<[Inst; 4]>,
        accesses: &[Inst],
    ) -> Option<Promotion> {
        let cx = self.symbols.cx();
        let type_of = |inst| if is_store(body, inst) { body.ty(body.operand(inst, 0)) } else { body.ty(inst) };
        let (ty, address, size) = (type_of(members[0]), body.address(members[0])?, region.size()?);
        if ty.is_aggregate() || ty.is_target() || members.iter().any(|&inst| type_of(inst) != ty) {
            return decline!(body, members[0], "not kept in a register: its accesses are not all of one scalar type");
        }
        let align = members.iter().filter_map(|&inst| body.op(inst).access()).map(|access| access.align).min()?;
        let is_reached = members.iter().any(|&inst| self.must_execute_in[inst] == Some(site.of));
        let facts = Facts::new(self.symbols, body);
        let is_readable = facts.is_dereferenceable(address, size, align);
        if !(is_reached || self.speculates && is_readable && !facts.are_loads_checked()) {
            return decline!(
                body,
                members[0],
                "not kept in a register: its address may not be readable before the loop"
            );
        }

        let shared = body.attachments(members[0]).retain(cx, |kind, node| {
            [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS].contains(&kind)
                && members.iter().all(|&inst| body.attachment(inst, kind) == Some(node))
        });
        let tags = self.aliasing.lasting_tags(body, shared, site.header);
        region.tags = tags;
        let mut others = ModRef::None;
        for &inst in accesses.iter().filter(|inst| !members.contains(inst)) {
            self.alias_budget = self.alias_budget.checked_sub(1)?;
            others = others | self.aliasing.effect(body, inst, region);
            if others.writes() {
                return decline!(
                    body,
                    members[0],
                    "not kept in a register: {} may write there too",
                    print::quoted(body, inst)
                );
            }
        }

        let always_stores = members.iter().filter(|&&inst| is_store(body, inst)).any(|&store| {
            self.must_execute_in[store] == Some(site.of)
                || site.exits.iter().all(|&exit| self.dom.dominates(body, body.block_of(store), exit))
        });
        let sinks_stores = others == ModRef::None
            && (1..=MAX_EXITS).contains(&site.exits.len())
            && site.exits.iter().all(|&exit| self.is_dedicated_exit(body, site, exit))
            && (always_stores
                || self.may_add_store(body, site, region, is_readable) && moves_exactly(self.symbols, body, ty))
            && (!site.summary.may_throw || self.is_invisible_on_unwind(body, site, region))
            && self.may_delay_stores(body, site, region, &members, accesses);
        if !sinks_stores && members.iter().all(|&inst| is_store(body, inst)) {
            return decline!(
                body,
                members[0],
                "not moved to the loop's exits: a reader, an exception or another thread could tell"
            );
        }
        let rest = if sinks_stores { "is stored at its exits" } else { "its stores stay, as they could be seen" };
        explain!(body, members[0], "what it writes is kept in a register in the loop, and {rest}");
        members.sort_by(|&a, &b| {
            body.block_of(a).cmp(&body.block_of(b)).then_with(|| match a == b {
                true => Ordering::Equal,
                false if body.comes_before(a, b) => Ordering::Less,
                false => Ordering::Greater,
            })
        });
        // A load hoisted from an inner loop was listed there too.
        members.dedup();
        // Metadata holds only for accesses that the original loop was sure to execute.
        let tags_if = |happens| if happens { tags } else { Attachments::EMPTY };
        let store_tags = sinks_stores.then(|| tags_if(always_stores));
        Some(Promotion { members, address, ty, align, load_tags: tags_if(is_reached), store_tags })
    }

    fn is_private(&mut self, body: &Body, site: &CurrentLoop, region: Region) -> bool {
        !self.aliasing.is_reachable_by_others(body, region, body.terminator(site.header))
    }

    /// Whether `region` may be written on a path that did not write it: that must not fault, or race.
    fn may_add_store(&mut self, body: &Body, site: &CurrentLoop, region: Region, is_readable: bool) -> bool {
        let (cx, object) = (self.symbols.cx(), self.aliasing.object(region));
        let is_writable = match (object.kind, object.root.as_arg()) {
            (ObjectKind::ExclusiveArg, Some(arg)) => {
                let attrs = self.symbols.own_function(body).attrs.param(cx, arg.index());
                is_readable && attrs.has(cx, AttrKind::Writable)
            }
            (ObjectKind::Slot | ObjectKind::Fresh, _) => true,
            _ => false,
        };
        is_writable && self.is_private(body, site, region) && !self.may_be_released_before(body, site, region)
    }

    /// Whether `region` may have been released to another thread since it was last written, before the loop starts.
    fn may_be_released_before(&mut self, body: &Body, site: &CurrentLoop, region: Region) -> bool {
        let (object, aliasing) = (self.aliasing.object(region), &mut self.aliasing);
        if !aliasing.may_be_published(body, object) {
            return false;
        }
        let Some(preheader) = self.loops.preheader(body, site.of) else { return true };
        let end = body.terminator(preheader);
        for inst in std::iter::once(end).chain(preceding(body, end)) {
            let stored = is_store(body, inst).then(|| aliasing.accessed(body, inst)).flatten();
            let written = stored.or_else(|| Some(aliasing.transfer(body, inst)?.destination));
            if object.root == inst || written.is_some_and(|written| aliasing.offset_within(written, region).is_some()) {
                return false;
            }
            if aliasing.may_release(body, inst, region) {
                break;
            }
            // A `writable` or `byval` argument is the function's own on entry.
            if body.first_inst(body.entry()) == Some(inst) {
                return false;
            }
        }
        true
    }

    /// Whether nothing can read `region` once an exception or a `longjmp` has left the loop.
    fn is_invisible_on_unwind(&mut self, body: &Body, site: &CurrentLoop, region: Region) -> bool {
        let kind = self.aliasing.object(region).kind;
        // A coroutine that leaves the loop by suspending keeps its objects, which another thread may be freeing.
        (kind == ObjectKind::Slot || kind == ObjectKind::Fresh && self.is_private(body, site, region))
            && !function_has(body, self.symbols, AttrKind::PresplitCoroutine)
            && !self.aliasing.calls_setjmp(body)
    }

    /// Whether the stores among `members` may move below the loop's other `accesses`, which have no effect on `region`.
    fn may_delay_stores(
        &mut self,
        body: &Body,
        site: &CurrentLoop,
        region: Region,
        members: &[Inst],
        accesses: &[Inst],
    ) -> bool {
        let (dom, untyped) = (&self.dom, region.untyped(self.symbols));
        let dominates_exits =
            |&member: &Inst| site.exits.iter().all(|&exit| dom.dominates(body, body.block_of(member), exit));
        let before_exits: SmallVec<[Inst; 4]> = members.iter().copied().filter(dominates_exits).collect();
        for &other in accesses.iter().filter(|inst| !members.contains(inst)) {
            if self.aliasing.may_release(body, other, region) {
                return false;
            }
            // A store of another type may be to the same bytes, and must not be the last access to them. A member
            // follows it if that is on every path to an exit, but not on every path to the store.
            let is_followed = || before_exits.iter().any(|&member| !dom.dominates_inst(body, member, other));
            if untyped != region && self.aliasing.effect(body, other, untyped).writes() && !is_followed() {
                return false;
            }
        }
        true
    }

    fn replace(&mut self, body: &mut Body, site: &CurrentLoop, preheader: Block, promotion: &Promotion) {
        let initial = body.before(body.terminator(preheader)).with_loc(None).load(
            promotion.ty,
            promotion.address,
            promotion.align,
        );
        body.set_attachments(initial, promotion.load_tags);
        body.name_after(initial, promotion.address, ".promoted");
        self.ssa.start(body.cx().poison(promotion.ty));
        self.ssa.define(body, preheader, initial);
        let (stores, loads): (SmallVec<[Inst; 4]>, SmallVec<[Inst; 4]>) =
            promotion.members.iter().copied().partition(|&inst| is_store(body, inst));
        for &store in &stores {
            self.ssa.define(body, body.block_of(store), body.operand(store, 0));
        }

        let mut values = FxHashMap::<Value, Value>::default();
        let mut current: Option<(Block, Value)> = None;
        for &inst in &promotion.members {
            let block = body.block_of(inst);
            let value = match current {
                _ if is_store(body, inst) => body.operand(inst, 0),
                Some((known_in, value)) if known_in == block => value,
                _ => self.ssa.value_at_start(body, block),
            };
            values.insert(inst.into(), value);
            current = Some((block, value));
        }
        if let Some(tags) = promotion.store_tags {
            // A sanitizer's report names it.
            let loc = stores.iter().map(|&store| body.loc(store)).reduce(|a, b| merged_loc(body.cx(), a, b)).flatten();
            for &exit in &site.exits {
                let value = self.ssa.value_at_start(body, exit);
                let position = body.insertion_point(exit).expect("the plan checked each exit");
                let store = body.at(position).with_loc(loc).store(value, promotion.address, promotion.align);
                body.set_attachments(store, tags);
            }
            body.erase_all(&stores);
        }
        self.ssa.finish(body);
        for load in loads {
            // What was stored may be another of the loads, already replaced.
            let mut value = values[&load.into()];
            while !body.contains(value) {
                value = values[&value];
            }
            body.replace_and_erase(load, value);
        }
        self.ssa.prune(body);
        if !body.has_uses(initial) {
            body.erase(initial);
        }
    }
}

fn is_store(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Store(_))
}
