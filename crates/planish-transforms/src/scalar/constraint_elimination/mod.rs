//! `constraint-elimination`: decides comparisons and overflow checks by linear relations between values.
//!
//! `correlated-propagation` knows a range for each value; this pass knows that `i < n` and `n <= len` give `i < len`.
//! Rather than keep a system of all that is known, it sets out to [prove](prover) one goal at a time. Most of its
//! effort goes to checks: conditions whose failure leads to a panic, a throw or a trap.

mod conditions;
mod linear;
mod prover;

use planish_analysis::{Facts, Patterns};
use planish_ir::{
    BinOp, Block, Body, Const, DomTree, Flags, Inst, IntPredicate, Intrinsic as I, Op, Type, Value, decline,
};
use planish_pass::FunctionCx;

use super::changes::{Change, apply_changes, unchecked_operator};
use conditions::{Conditions, Scope, inequality};
use linear::Linear;
use prover::{Effort, Prover};

/// The steps that may go to one question.
const QUICK_STEPS: usize = 8;
const THOROUGH_STEPS: usize = 192;
/// The steps for a whole function.
const STEPS_PER_INST: usize = 8;
const EXTRA_STEPS: usize = 1024;
/// How many `and`s, `or`s and `not`s may lie between a condition and its branch, if it is to count as a check.
const MAX_CONNECTIVES: u32 = 3;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    if body.block_count() == 1 && !body.all_insts().any(|inst| body.intrinsic(inst) == Some(I::ASSUME)) {
        return;
    }
    let (dom, facts) = (cx.analysis::<DomTree>(body), Facts::new(cx.symbols, body));
    let steps = EXTRA_STEPS + STEPS_PER_INST * body.inst_count();
    let mut candidates = Vec::new();
    let conditions = Conditions::new(facts, body, &dom, |inst, op| {
        if matches!(op, Op::ICmp(_) | Op::Binary(BinOp::URem)) || body.intrinsic(inst).is_some() {
            candidates.push(inst);
        }
    });
    let mut finder = Finder { body, facts, prover: Prover::new(facts, body, &dom, conditions), steps };
    let changes: Vec<(Inst, Change)> =
        candidates.into_iter().filter_map(|inst| Some((inst, finder.change(inst)?))).collect();
    cx.count("steps taken", steps - finder.steps);
    cx.count("instructions improved", changes.len());
    drop(finder);
    apply_changes(body, cx.symbols, &dom, changes);
}

struct Finder<'a> {
    body: &'a Body,
    facts: Facts<'a>,
    prover: Prover<'a>,
    steps: usize,
}

impl<'a> Finder<'a> {
    fn change(&mut self, inst: Inst) -> Option<Change> {
        let body = self.body;
        match body.op(inst) {
            Op::ICmp(predicate) if body.ty(inst) == Type::I1 => {
                Some(Change::Becomes(Const::bool(self.decide(inst, predicate)?)))
            }
            Op::Binary(BinOp::URem) if body.ty(inst).is_int() => self.reduce_remainder(inst),
            Op::Call(..) => self.simplify_intrinsic(inst, body.intrinsic(inst)?),
            _ => None,
        }
    }

    /// Runs one search, with the steps that it deserves.
    fn ask(&mut self, effort: Effort, prove: impl FnOnce(&mut Prover<'a>) -> Option<()>) -> bool {
        let allowance = self.steps.min(if effort == Effort::Quick { QUICK_STEPS } else { THOROUGH_STEPS });
        (self.prover.steps, self.prover.effort) = (allowance, effort);
        let is_proved = allowance > 0 && prove(&mut self.prover).is_some();
        self.steps -= allowance - self.prover.steps;
        is_proved
    }

    fn holds(&mut self, predicate: IntPredicate, operands: [Value; 2], scope: Scope, effort: Effort) -> bool {
        use IntPredicate::{Eq, Ne, Uge, Ugt, Ule, Ult};
        let body = self.body;
        let mut holds =
            |predicate| self.ask(effort, |prover| prover.prove(inequality(body, predicate, operands)?, scope));
        match predicate {
            Eq => holds(Ule) && holds(Uge),
            Ne => holds(Ult) || holds(Ugt),
            _ => holds(predicate),
        }
    }

    fn decide(&mut self, compare: Inst, predicate: IntPredicate) -> Option<bool> {
        let body = self.body;
        let operands @ [left, right] = body.first_operands(compare);
        let user = body.single_use(compare).map(|only| only.user);
        let is_null_check = body.ty(left).is_ptr() && right.as_const().is_some();
        if is_null_check || user.is_some_and(|user| body.intrinsic(user) == Some(I::ASSUME)) {
            return None;
        }
        let scope = self.scope_at_use(compare);
        let with_result = |holds: bool| if holds { predicate } else { predicate.inverse() };
        // A tag is checked against a constant; a length or a divisor against zero.
        let is_tag = predicate.is_equality() && right.as_const().is_some() && !body.is_zero(right);
        if let Some(expected) = self.passing_value(compare.into(), MAX_CONNECTIVES).filter(|_| !is_tag) {
            if !self.holds(with_result(expected), operands, scope, Effort::Check) {
                return decline!(
                    body,
                    compare,
                    "the check stays: the conditions on the way here do not prove that it passes"
                );
            }
            return Some(expected);
        }
        // Ranges have already decided what they can of one value beside a constant.
        let is_sum = matches!(body.definition(left), Some((_, Op::Binary(BinOp::Add | BinOp::Sub))));
        if scope.is_none() || right.as_const().is_some() && !is_sum {
            return None;
        }
        let mut results = [true, false].into_iter().filter(|&holds| with_result(holds) != IntPredicate::Eq);
        results.find(|&holds| self.holds(with_result(holds), operands, scope, Effort::Quick))
    }

    /// What holds whenever the result of `compare` matters. In `a && b`, that of `b` does so only if `a` is true.
    fn scope_at_use(&mut self, compare: Inst) -> Scope {
        let conditions = &mut self.prover.conditions;
        let only = self.body.single_use(compare).filter(|only| !self.body.op(only.user).is_phi());
        let Some(only) = only else { return conditions.before(compare) };
        let scope = conditions.before(only.user);
        for holds in [true, false] {
            if let Some([first, second]) = self.facts.conjuncts(only.user.into(), holds)
                && second == compare
            {
                return conditions.with(scope, first, holds);
            }
        }
        scope
    }

    /// The value of `condition` that avoids a dead end, if it is a check.
    fn passing_value(&self, condition: Value, depth: u32) -> Option<bool> {
        let body = self.body;
        body.users(condition).take(2).find_map(|user| {
            if body.op(user) == Op::CondBr {
                let mut fails = body.targets(user).map(|target| is_dead_end(body, target));
                let (if_true, if_false) = (fails.next()?, fails.next()?);
                return (if_true != if_false).then_some(if_false);
            }
            let is_negation = body.as_not(user.into()).is_some();
            let is_connective = [true, false].into_iter().any(|it| self.facts.conjuncts(user.into(), it).is_some());
            let depth = depth.checked_sub(1).filter(|_| is_negation || is_connective)?;
            Some(self.passing_value(user.into(), depth)? != is_negation)
        })
    }

    /// An index that wraps round, as in `(i + 1) % n`, needs no division.
    fn reduce_remainder(&mut self, urem: Inst) -> Option<Change> {
        let (body, scope) = (self.body, self.prover.conditions.before(urem));
        let operands @ [dividend, divisor] = body.first_operands(urem);
        let is_below_double = |prover: &mut Prover<'_>| {
            let divisor = Linear::of(body, divisor, false)?;
            prover.prove(Linear::of(body, dividend, false)?.plus_multiple(&divisor, -2)?.plus(1)?, scope)
        };
        if !self.ask(Effort::Thorough, is_below_double) {
            return None;
        }
        let is_below = self.holds(IntPredicate::Ult, operands, scope, Effort::Thorough);
        Some(if is_below { Change::BecomesOperand(0) } else { Change::SubtractsOnce })
    }

    fn simplify_intrinsic(&mut self, call: Inst, intrinsic: I) -> Option<Change> {
        let (body, scope) = (self.body, self.prover.conditions.before(call));
        let picks_first = match intrinsic {
            I::UMIN => IntPredicate::Ule,
            I::UMAX => IntPredicate::Uge,
            I::SMIN => IntPredicate::Sle,
            I::SMAX => IntPredicate::Sge,
            _ => {
                let (op, signed) = unchecked_operator(intrinsic)?;
                let operands = body.first_operands(call);
                let fits = self.ask(if body.ty(call).is_struct() { Effort::Thorough } else { Effort::Quick }, |it| {
                    it.prove_no_overflow(op, operands, signed, scope)
                });
                return fits.then_some(Change::CannotOverflow(op, if signed { Flags::NSW } else { Flags::NUW }));
            }
        };
        let mut picks = [picks_first, picks_first.swapped()].into_iter();
        picks
            .position(|picks| self.holds(picks, body.first_operands(call), scope, Effort::Quick))
            .map(Change::BecomesOperand)
    }
}

/// Whether `block` ends the function other than by returning, as one that reports a failed check does.
fn is_dead_end(body: &Body, block: Block) -> bool {
    let stops = |block| body.op(body.terminator(block)) == Op::Unreachable;
    let goes_straight_on = matches!(body.op(body.terminator(block)), Op::Br | Op::Invoke(_));
    stops(block) || goes_straight_on && body.successors(block).next().is_some_and(stops)
}
