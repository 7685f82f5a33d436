//! The conditions that hold at each point: those of the branches and assumptions that dominate it.

use std::cell::OnceCell;

use planish_analysis::{Facts, Patterns};
use planish_ir::{BinOp, Block, Body, DomTree, Flags, Inst, InstMap, IntPredicate, Intrinsic, Op, Use, Value};
use smallvec::SmallVec;

use super::linear::{Linear, limits, width_of};

/// How many `and`s, `or`s and `not`s of a condition are taken apart.
const MAX_DEPTH: u32 = 3;

/// The conditions at one point, as the innermost of a linked list.
pub(super) type Scope = Option<u32>;

#[derive(Clone, Copy)]
enum Claim {
    Compares(IntPredicate, [Value; 2]),
    /// The operation does not overflow, as signed or else as unsigned.
    Fits(BinOp, bool, [Value; 2]),
}

/// What a condition says in linear terms.
#[derive(Default)]
pub(super) struct Constraints {
    /// Each is at most zero.
    pub inequalities: SmallVec<[Linear; 1]>,
    /// This is not zero.
    pub non_zero: Option<Linear>,
}

struct Condition {
    claim: Claim,
    outer: Scope,
    /// Most conditions are never consulted.
    constraints: OnceCell<Constraints>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// Greater than that of any instruction that dominates it. The phis of a block share one.
    rank: u32,
    scope: Scope,
}

pub(super) struct Conditions<'a> {
    body: &'a Body,
    facts: Facts<'a>,
    all: Vec<Condition>,
    places: InstMap<Place>,
}

impl<'a> Conditions<'a> {
    /// Calls `visit` for each reachable instruction, in the preorder of `dom`.
    pub fn new(facts: Facts<'a>, body: &'a Body, dom: &DomTree, mut visit: impl FnMut(Inst, Op)) -> Self {
        let mut conditions = Self { body, facts, all: Vec::new(), places: InstMap::new(body) };
        let mut rank = 0;
        for &block in dom.preorder(body) {
            let mut scope = dom.idom(body, block).and_then(|above| conditions.before(body.terminator(above)));
            if let Some(edge) = body.single_use(block) {
                scope = conditions.with_edge(scope, edge);
            }
            rank += 1;
            for inst in body.insts(block) {
                let op = body.op(inst);
                visit(inst, op);
                rank += u32::from(!op.is_phi());
                conditions.places[inst] = Place { rank, scope };
                if body.intrinsic(inst) == Some(Intrinsic::ASSUME) {
                    scope = conditions.with(scope, body.operand(inst, 0), true);
                }
            }
        }
        conditions
    }

    pub fn before(&self, inst: Inst) -> Scope {
        self.places[inst].scope
    }

    /// Orders values so that each comes after those that it is computed from.
    pub fn rank(&self, value: Value) -> u32 {
        value.as_inst().map_or(0, |inst| self.places[inst].rank)
    }

    /// What holds on the way from `from` to its successor `to`.
    pub fn on_edge(&mut self, from: Block, to: Block) -> Scope {
        let branch = self.body.terminator(from);
        let scope = self.before(branch);
        if self.body.op(branch) != Op::CondBr {
            return scope;
        }
        let [condition, if_true, if_false] = self.body.first_operands(branch);
        if if_true == if_false { scope } else { self.with(scope, condition, if_true == to) }
    }

    fn with_edge(&mut self, scope: Scope, Use { user: branch, index }: Use) -> Scope {
        let operand = |index| self.body.operand(branch, index);
        match self.body.op(branch) {
            Op::CondBr => self.with(scope, operand(0), index == 1),
            Op::Switch if index > 1 => {
                self.push(scope, Claim::Compares(IntPredicate::Eq, [operand(0), operand(index - 1)]))
            }
            _ => scope,
        }
    }

    /// `scope`, with `condition` known to be `holds`.
    pub fn with(&mut self, scope: Scope, condition: Value, holds: bool) -> Scope {
        self.with_parts(scope, condition, holds, MAX_DEPTH)
    }

    fn with_parts(&mut self, scope: Scope, condition: Value, holds: bool, depth: u32) -> Scope {
        let body = self.body;
        let Some((inst, op)) = body.definition(condition) else { return scope };
        match op {
            Op::ICmp(predicate) => {
                let predicate = if holds { predicate } else { predicate.inverse() };
                let operands = body.first_operands(inst);
                let scope = self.push(scope, Claim::Compares(predicate, operands));
                if body.flags(inst).contains(Flags::SAMESIGN) && !predicate.is_equality() {
                    return self.push(scope, Claim::Compares(predicate.with_other_sign(), operands));
                }
                scope
            }
            Op::ExtractValue(_) if !holds => {
                let Some((call, intrinsic)) = body.intrinsic_call(body.operand(inst, 0)) else { return scope };
                match intrinsic.checked_operator().filter(|_| body.ty(body.operand(call, 0)) != body.ty(inst)) {
                    Some((op, signed)) => self.push(scope, Claim::Fits(op, signed, body.first_operands(call))),
                    None => scope,
                }
            }
            _ if depth == 0 => scope,
            _ if let Some(inverse) = body.as_not(condition) => self.with_parts(scope, inverse, !holds, depth - 1),
            _ => {
                let parts = self.facts.conjuncts(condition, holds).into_iter().flatten();
                parts.fold(scope, |scope, part| self.with_parts(scope, part, holds, depth - 1))
            }
        }
    }

    fn push(&mut self, outer: Scope, claim: Claim) -> Scope {
        // Null checks and tests of tags are common, and bound nothing that is an index.
        if let Claim::Compares(predicate, [left, right]) = claim
            && predicate.is_equality()
            && self.body.ty(left).is_ptr()
            && right.as_const().is_some()
        {
            return outer;
        }
        self.all.push(Condition { claim, outer, constraints: OnceCell::new() });
        Some(self.all.len() as u32 - 1)
    }

    /// The conditions of `scope`, innermost first.
    pub fn iter(&self, scope: Scope) -> impl Iterator<Item = u32> {
        std::iter::successors(scope, |&index| self.all[index as usize].outer)
    }

    pub fn constraints(&self, index: u32) -> &Constraints {
        let condition = &self.all[index as usize];
        condition.constraints.get_or_init(|| linearize(self.body, condition.claim).unwrap_or_default())
    }
}

/// The inequality that says `left predicate right`, for a predicate that is no equality.
pub(super) fn inequality(body: &Body, predicate: IntPredicate, [left, right]: [Value; 2]) -> Option<Linear> {
    let is_less = predicate.holds_for(std::cmp::Ordering::Less);
    let is_strict = !predicate.holds_for(std::cmp::Ordering::Equal);
    let (lower, upper) = if is_less { (left, right) } else { (right, left) };
    Linear::difference(body, lower, upper, predicate.is_signed())?.plus(is_strict.into())
}

/// The two inequalities that say that `result` is a number of `width` bits.
pub(super) fn fits(result: Linear, width: u32, signed: bool) -> Option<[Linear; 2]> {
    let [least, greatest] = limits(width, signed);
    Some([result.times(-1)?.plus(least)?, result.plus(-greatest)?])
}

fn linearize(body: &Body, claim: Claim) -> Option<Constraints> {
    let mut constraints = Constraints::default();
    match claim {
        Claim::Compares(IntPredicate::Ne, [left, right]) => {
            // A counter that is only `nsw` can be taken apart only as signed.
            let is_signed = |value: Value| value.as_inst().is_some_and(|inst| body.flags(inst) == Flags::NSW);
            constraints.non_zero = Linear::difference(body, left, right, is_signed(left) || is_signed(right));
        }
        Claim::Compares(IntPredicate::Eq, [left, right]) => {
            let difference = Linear::difference(body, left, right, false)?;
            constraints.inequalities.extend([difference.times(-1)?, difference]);
        }
        Claim::Compares(predicate, operands) => constraints.inequalities.push(inequality(body, predicate, operands)?),
        Claim::Fits(op, signed, operands) => {
            let result = Linear::of_operation(body, op, operands, signed)?;
            constraints.inequalities.extend(fits(result, width_of(body, body.ty(operands[0]))?, signed)?);
        }
    }
    Some(constraints)
}
