//! Which variables can share a place in the frame: those whose lifetimes never overlap.
//!
//! The code generator reorders accesses whose `!tbaa` types differ, and in a frame no lifetime marker tells it not to.
//! So variables share only if they have one struct type, or are large enough to be worth a fence between them.

use planish_ir::{AtomicOrdering, Body, Inst, Intrinsic, Op, Symbols, SyncScope, Type};
use planish_utils::budget::Budget;
use rustc_hash::{FxHashMap, FxHashSet};

/// A smaller variable is not worth a fence.
const MIN_FENCED_SIZE: u64 = 32;

/// Only variables of one class share a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Large,
    SmallStruct(Type),
}

impl Class {
    /// `None` if `slot` shares with nothing.
    pub(super) fn of(body: &Body, slot: Inst) -> Option<Self> {
        let Op::Alloca(alloca) = body.op(slot) else { return None };
        if body.slot_size(slot)? >= MIN_FENCED_SIZE {
            return Some(Self::Large);
        }
        body.cx().struct_layout(alloca.ty).map(|_| Self::SmallStruct(alloca.ty))
    }
}

/// Keeps the accesses to `slot` below those to the variables that had its place before. The fence needs no code.
pub(super) fn insert_fences(body: &mut Body, symbols: &Symbols, slot: Inst) {
    if Class::of(body, slot) != Some(Class::Large) {
        return;
    }
    let fence = Op::Fence(AtomicOrdering::SeqCst, SyncScope(symbols.intern("singlethread")));
    let is_start = |&user: &Inst| body.intrinsic(user) == Some(Intrinsic::LIFETIME_START);
    for start in body.users(slot).filter(is_start).collect::<Vec<Inst>>() {
        body.before(start).inst(fence, &[]);
    }
}

/// Gives each of `slots` the number of its group, counting from 0 in order of first appearance. Each slot must be used
/// only within its lifetime markers.
pub(super) fn color(body: &Body, slots: &[Inst]) -> Vec<usize> {
    let Some(neighbours) = interference(body, slots) else { return (0..slots.len()).collect() };
    let (mut colors, mut count) = (Vec::<usize>::new(), 0);
    let mut palettes = FxHashMap::<Option<Class>, Vec<usize>>::default();
    for (slot, neighbours) in neighbours.iter().enumerate() {
        let taken: FxHashSet<usize> = neighbours.iter().filter(|&&it| it < slot).map(|&it| colors[it]).collect();
        let palette = palettes.entry(Class::of(body, slots[slot])).or_default();
        let free = palette.iter().copied().find(|color| !taken.contains(color));
        colors.push(free.unwrap_or(count));
        if free.is_none() {
            palette.push(count);
            count += 1;
        }
    }
    colors
}

/// For each slot, those that may be alive with it: of two such, one starts while the other is alive. `None` if that is
/// too much work.
fn interference(body: &Body, slots: &[Inst]) -> Option<Vec<Vec<usize>>> {
    let numbers: FxHashMap<Inst, usize> = slots.iter().copied().zip(0..).collect();
    let marked = |inst: Inst, marker| {
        (body.intrinsic(inst) == Some(marker)).then(|| numbers.get(&body.operand(inst, 0).as_inst()?).copied())?
    };
    let (mut neighbours, mut budget) = (vec![Vec::new(); slots.len()], Budget::new(body));
    for (number, &slot) in slots.iter().enumerate() {
        let mut pending: Vec<Inst> =
            body.users(slot).filter(|&user| marked(user, Intrinsic::LIFETIME_START).is_some()).collect();
        let (mut seen, mut work) = (FxHashSet::default(), 0);
        while let Some(inst) = pending.pop() {
            work += 1;
            if marked(inst, Intrinsic::LIFETIME_END) == Some(number) {
                continue;
            }
            if let Some(other) = marked(inst, Intrinsic::LIFETIME_START).filter(|&other| other != number) {
                neighbours[number].push(other);
                neighbours[other].push(number);
            }
            match body.next_inst(inst) {
                Some(next) => pending.push(next),
                None => pending
                    .extend(body.targets(inst).filter(|&it| seen.insert(it)).filter_map(|it| body.first_inst(it))),
            }
        }
        budget.spend(work)?;
    }
    Some(neighbours)
}
