//! Which variables can share a place in the frame: those whose lifetimes never overlap.

use planish_ir::{Body, Inst, Intrinsic};
use planish_utils::budget::Budget;
use rustc_hash::{FxHashMap, FxHashSet};

/// Gives each of `slots` the number of its group, counting from 0 in order of first appearance. Each slot must be used
/// only within its lifetime markers.
pub(super) fn color(body: &Body, slots: &[Inst]) -> Vec<usize> {
    let Some(neighbours) = interference(body, slots) else { return (0..slots.len()).collect() };
    let mut colors: Vec<usize> = Vec::new();
    for (slot, neighbours) in neighbours.iter().enumerate() {
        let taken: FxHashSet<usize> = neighbours.iter().filter(|&&it| it < slot).map(|&it| colors[it]).collect();
        colors.extend((0..).find(|color| !taken.contains(color)));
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
