//! What branches and assumptions say about values, indexed by value.

use std::ops::Range;

use planish_ir::{BinOp, Block, Body, CastOp, DomTree, Flags, Inst, IntPredicate, Intrinsic, Op, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::IntRange;
use crate::{Facts, Patterns};

/// How many `and`s, `or`s and `not`s of a condition are taken apart.
const MAX_DEPTH: u32 = 4;
/// How many guards of one value are consulted, innermost first.
const MAX_GUARDS: usize = 16;

/// Something known about a value.
#[derive(Clone, Copy)]
pub(super) enum Constraint {
    Within(IntRange),
    Compares(IntPredicate, Value),
}

struct Guard {
    claim: Constraint,
    /// The blocks where it holds, as places in the dominator tree's preorder.
    scope: Range<u32>,
    /// In the first of those, it holds only after this.
    after: Option<Inst>,
    /// The latest earlier guard of the same value whose scope includes this one.
    outer: Option<u32>,
}

pub(super) struct Guards {
    all: Vec<Guard>,
    /// The numbers of each value's guards, in preorder.
    by_value: FxHashMap<Value, SmallVec<[u32; 4]>>,
}

/// Whether `value` may have guards. No query names a value whose only use is the condition.
pub(super) fn can_be_guarded(body: &Body, value: Value) -> bool {
    value.as_const().is_none() && body.single_use(value).is_none()
}

impl Guards {
    pub(super) fn new(facts: Facts<'_>, body: &Body, dom: &DomTree) -> Self {
        let mut guards = Self {
            all: Vec::with_capacity(body.block_count()),
            by_value: FxHashMap::with_capacity_and_hasher(body.block_count() / 2, FxBuildHasher),
        };
        let has_assumes = body.cx().may_declare(Intrinsic::ASSUME);
        for &block in dom.preorder(body) {
            let mut add = |value: Value, claim, after| {
                if can_be_guarded(body, value) {
                    let scope = dom.by_index(body).subtree(block.index() as u32);
                    guards.add(value, Guard { claim, scope: scope.start as u32..scope.end as u32, after, outer: None });
                }
            };
            if let Some(edge) = body.single_use(block) {
                edge_constraints(facts, body, edge.user, edge.index, &mut |value, claim| add(value, claim, None));
            }
            if !has_assumes {
                continue;
            }
            for assume in body.insts(block).filter(|&inst| body.intrinsic(inst) == Some(Intrinsic::ASSUME)) {
                let mut add_after = |value, claim| add(value, claim, Some(assume));
                condition_constraints(facts, body, body.operand(assume, 0), true, MAX_DEPTH, &mut add_after);
            }
        }
        guards
    }

    fn add(&mut self, value: Value, guard: Guard) {
        let list = self.by_value.entry(value).or_default();
        let mut enclosing = std::iter::successors(list.last().copied(), |&number| self.all[number as usize].outer);
        let outer = enclosing.find(|&number| self.all[number as usize].scope.contains(&guard.scope.start));
        list.push(self.all.len() as u32);
        self.all.push(Guard { outer, ..guard });
    }

    /// Calls `visit` with what holds for `value` just before `inst`.
    pub(super) fn visit(
        &self,
        body: &Body,
        dom: &DomTree,
        value: Value,
        inst: Inst,
        mut visit: impl FnMut(Constraint),
    ) {
        let Some(list) = self.by_value.get(&value) else { return };
        let block: Block = body.block_of(inst);
        let place = dom.by_index(body).subtree(block.index() as u32).start as u32;
        let numbered = |number: u32| &self.all[number as usize];
        let earlier = &list[..list.partition_point(|&number| numbered(number).scope.start <= place)];
        let last = earlier.last().copied().map(numbered);
        for guard in std::iter::successors(last, |guard| guard.outer.map(numbered)).take(MAX_GUARDS) {
            let has_begun = |assume| guard.scope.start != place || body.comes_before(assume, inst);
            if guard.scope.contains(&place) && guard.after.is_none_or(has_begun) {
                visit(guard.claim);
            }
        }
    }
}

/// What holds once `branch` goes to the block that is its operand `index`.
pub(super) fn edge_constraints(
    facts: Facts<'_>,
    body: &Body,
    branch: Inst,
    index: usize,
    claim: &mut dyn FnMut(Value, Constraint),
) {
    match body.op(branch) {
        Op::CondBr => condition_constraints(facts, body, body.operand(branch, 0), index == 1, MAX_DEPTH, claim),
        Op::Switch => {
            let exactly = |case: Value| IntRange::exactly(&body.as_int(case)?);
            let range = if index > 1 {
                exactly(body.operand(branch, index - 1))
            } else {
                let others =
                    body.cases(branch).take(MAX_GUARDS).filter_map(|(case, _)| exactly(case.into())?.complement());
                others.reduce(|rest, other| rest.intersect(other).unwrap_or(rest))
            };
            if let Some(range) = range {
                claim(body.operand(branch, 0), Constraint::Within(range));
            }
        }
        _ => {}
    }
}

fn condition_constraints(
    facts: Facts<'_>,
    body: &Body,
    condition: Value,
    holds: bool,
    depth: u32,
    claim: &mut dyn FnMut(Value, Constraint),
) {
    let truth = |width| Constraint::Within(IntRange::new(width, holds.into(), holds.into()));
    claim(condition, truth(1));
    if let Some((predicate, left, right)) = body.as_icmp(condition) {
        let predicate = if holds { predicate } else { predicate.inverse() };
        claim(left, Constraint::Compares(predicate, right));
        claim(right, Constraint::Compares(predicate.swapped(), left));
        if let Some((base, offset)) = body.with_constant(left, BinOp::Add, Flags::empty())
            && let Some(range) = body.as_int(right).and_then(|bound| IntRange::satisfying(predicate, &bound))
            && let Some(offset) = offset.to_u128()
        {
            claim(base, Constraint::Within(range.shifted(offset.wrapping_neg())));
        }
        let allowed = || IntRange::satisfying(predicate, &body.as_int(right)?);
        select_constraints(facts, body, left, allowed, depth, claim);
    } else if let Some([source]) = body.operands_of(condition, Op::Cast(CastOp::Trunc), Flags::NUW) {
        let width = body.ty(source).int_width().filter(|&width| width <= IntRange::MAX_WIDTH);
        if let Some(width) = width {
            claim(source, truth(width));
            let allowed = || Some(IntRange::new(width, holds.into(), holds.into()));
            select_constraints(facts, body, source, allowed, depth, claim);
        }
    } else if let Some(depth) = depth.checked_sub(1) {
        if let Some(inverse) = body.as_not(condition) {
            condition_constraints(facts, body, inverse, !holds, depth, claim);
        }
        for part in facts.conjuncts(condition, holds).into_iter().flatten() {
            condition_constraints(facts, body, part, holds, depth, claim);
        }
    }
}

/// If `value` is a `select`, and one arm is a constant that is not `allowed`, it has chosen the other.
fn select_constraints(
    facts: Facts<'_>,
    body: &Body,
    value: Value,
    allowed: impl FnOnce() -> Option<IntRange>,
    depth: u32,
    claim: &mut dyn FnMut(Value, Constraint),
) -> Option<()> {
    let [condition, if_true, if_false] = body.operands_of(value, Op::Select, Flags::empty())?;
    let (allowed, depth) = (allowed()?, depth.checked_sub(1)?);
    let is_excluded = |arm| body.as_int(arm).and_then(|it| it.to_u128()).is_some_and(|it| !allowed.has(it));
    let holds = is_excluded(if_false);
    if holds || is_excluded(if_true) {
        claim(if holds { if_true } else { if_false }, Constraint::Within(allowed));
        condition_constraints(facts, body, condition, holds, depth, claim);
    }
    Some(())
}
