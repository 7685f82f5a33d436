//! Proving a linear inequality, by Fourier-Motzkin elimination that is driven by the goal.
//!
//! Each step removes the variable that is defined last. It takes a bound from a dominating condition, from the
//! variable's instruction or from its range, or goes by cases: over the arms of a `select`, or over the edges into a
//! phi. The goal is assumed on the way round a loop, which makes that an induction.
//!
//! A goal need only hold if none of its variables is poison. Each step keeps that true of the variables it brings in.

use planish_analysis::{Facts, IntRange, Patterns};
use planish_ir::{BinOp, Block, Body, CastOp, DomTree, Flags, Inst, Intrinsic as I, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::conditions::{Conditions, Scope, fits};
use super::linear::{Linear, Variable, limits, number, power_of_two, width_of};

/// How many conditions are consulted, innermost first.
const MAX_CONDITIONS: usize = 24;
/// How many steps one chain of reasoning takes.
const MAX_DEPTH: usize = 24;
/// How many phis are looked through, one behind another, and how many inputs each may have.
const MAX_HYPOTHESES: usize = 4;
const MAX_INPUTS: usize = 6;

/// How hard a question is worked at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    Quick,
    /// It also goes by induction, and between the signed and the unsigned.
    Thorough,
    /// A branch depends on the answer, so `undef` cannot matter. The arm of a `select` then obeys its condition.
    Check,
}

/// A step that a chain of reasoning takes at most once between two phis, as a second could only undo the first.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Condition(u32),
    OtherSign(Value),
    Counter(Inst),
}

/// The variable to remove from a goal.
#[derive(Clone, Copy)]
struct Pivot<'a> {
    goal: &'a Linear,
    variable: Variable,
    coefficient: i64,
    scope: Scope,
}

impl Pivot<'_> {
    /// Whether the goal needs an upper bound of the variable, rather than a lower one.
    fn needs_upper_bound(self) -> bool {
        self.coefficient > 0
    }
}

pub(super) struct Prover<'a> {
    body: &'a Body,
    dom: &'a DomTree,
    facts: Facts<'a>,
    pub conditions: Conditions<'a>,
    ranges: FxHashMap<Variable, [i128; 2]>,
    taken: Vec<Step>,
    /// The goals that are being proved of phis.
    hypotheses: Vec<Linear>,
    depth: usize,
    /// What is left for the present question.
    pub steps: usize,
    pub effort: Effort,
}

impl<'a> Prover<'a> {
    pub fn new(facts: Facts<'a>, body: &'a Body, dom: &'a DomTree, conditions: Conditions<'a>) -> Self {
        Self {
            body,
            dom,
            facts,
            conditions,
            ranges: FxHashMap::default(),
            taken: Vec::new(),
            hypotheses: Vec::new(),
            depth: 0,
            steps: 0,
            effort: Effort::Quick,
        }
    }

    /// `Some` if `goal` is at most zero wherever the conditions of `scope` hold.
    pub fn prove(&mut self, goal: Linear, scope: Scope) -> Option<()> {
        self.steps = self.steps.checked_sub(1)?;
        let goal = goal.normalized();
        let [least, greatest] = self.bounds(&goal)?;
        // A hypothesis says nothing if a variable is poison, so it must bring none in.
        let is_assumed = |known: &Linear| known.has_same_terms(&goal) && goal.constant <= known.constant;
        if greatest <= 0 || self.hypotheses.iter().any(is_assumed) {
            return Some(());
        }
        if least > 0 || self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let proof = self.eliminate(&goal, scope);
        self.depth -= 1;
        proof
    }

    /// `Some` if the exact result of `op` is a number of its operands' type.
    pub fn prove_no_overflow(&mut self, op: BinOp, operands: [Value; 2], signed: bool, scope: Scope) -> Option<()> {
        let result = Linear::of_operation(self.body, op, operands, signed)?;
        let width = width_of(self.body, self.body.ty(operands[0]))?;
        fits(result, width, signed)?.into_iter().try_for_each(|goal| self.prove(goal, scope))
    }

    fn eliminate(&mut self, goal: &Linear, scope: Scope) -> Option<()> {
        let last = goal.terms.iter().map(|term| self.conditions.rank(term.0.value)).max()?;
        // Several, if they are arguments or the phis of one block.
        let pivots: SmallVec<[Pivot<'_>; 2]> = (goal.terms.iter())
            .filter(|term| self.conditions.rank(term.0.value) == last)
            .map(|&(variable, coefficient)| Pivot { goal, variable, coefficient, scope })
            .collect();
        let (first, mut all) = (pivots[0], pivots.iter());
        (all.clone().find_map(|&pivot| self.by_conditions(pivot)))
            .or_else(|| self.by_definition(first))
            .or_else(|| self.by_range(first))
            .or_else(|| all.find_map(|&pivot| self.by_other_sign(pivot)))
    }

    fn by_conditions(&mut self, pivot: Pivot<'_>) -> Option<()> {
        // Each is a fact, or with `true` an expression that is not zero, and so at most -1 if it is at most 0.
        let mut bounds = SmallVec::<[(u32, Linear, bool); 2]>::new();
        for index in self.conditions.iter(pivot.scope).take(MAX_CONDITIONS) {
            let constraints = self.conditions.constraints(index);
            let direction = |fact: &Linear| fact.coefficient(pivot.variable).signum() * pivot.coefficient.signum();
            let facts = constraints.inequalities.iter().filter(|fact| direction(fact) > 0);
            bounds.extend(facts.map(|fact| (index, fact.clone(), false)));
            let non_zero = constraints.non_zero.iter().filter(|sum| direction(sum) != 0);
            bounds.extend(non_zero.filter_map(|sum| Some((index, sum.times(direction(sum))?, true))));
        }
        bounds.into_iter().find_map(|(index, bound, is_non_zero)| {
            self.once(Step::Condition(index), |this| {
                let fact = bound.without(pivot.variable).plus(is_non_zero.into())?;
                let (rest, scale) = (pivot.goal.without(pivot.variable), bound.coefficient(pivot.variable));
                this.prove(scaled_sum(rest, scale.abs(), &fact, -pivot.coefficient.abs())?, pivot.scope)?;
                if is_non_zero { this.prove(bound, pivot.scope) } else { Some(()) }
            })
        })
    }

    fn once(&mut self, step: Step, prove: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        if self.taken.contains(&step) {
            return None;
        }
        self.taken.push(step);
        let proof = prove(self);
        self.taken.pop();
        proof
    }

    /// Proves the goal with `bound / divisor` in the place of the pivot.
    fn with_fraction(&mut self, pivot: Pivot<'_>, bound: &Linear, divisor: i64) -> Option<()> {
        self.prove(scaled_sum(pivot.goal.without(pivot.variable), divisor, bound, pivot.coefficient)?, pivot.scope)
    }

    /// Proves the goal with `value + offset` in the place of the pivot.
    fn with_value(&mut self, pivot: Pivot<'_>, value: Value, offset: i128) -> Option<()> {
        self.with_fraction(pivot, &Linear::of(self.body, value, pivot.variable.signed)?.plus(offset)?, 1)
    }

    fn by_range(&mut self, pivot: Pivot<'_>) -> Option<()> {
        let limit = self.range(pivot.variable)?[usize::from(pivot.needs_upper_bound())];
        (pivot.goal.terms.len() > 1).then(|| self.with_fraction(pivot, &Linear::constant(limit), 1))?
    }

    /// Read as unsigned, a value is never less than read as signed, and it is the same if the sign bit is clear.
    fn by_other_sign(&mut self, pivot: Pivot<'_>) -> Option<()> {
        let Variable { value, signed } = pivot.variable;
        let width = self.body.ty(value).int_width().filter(|_| self.effort != Effort::Quick)?;
        let other = Linear::of(self.body, value, !signed)?;
        self.once(Step::OtherSign(value), |this| {
            this.with_fraction(pivot, &other, 1)?;
            if signed == pivot.needs_upper_bound() {
                return Some(());
            }
            let is_clear = if signed { other.plus(-limits(width, true)[1]) } else { other.times(-1) };
            this.prove(is_clear?, pivot.scope)
        })
    }

    fn by_definition(&mut self, pivot: Pivot<'_>) -> Option<()> {
        let (body, signed) = (self.body, pivot.variable.signed);
        let (inst, op) = body.definition(pivot.variable.value)?;
        match op {
            Op::Binary(op) => self.by_operation(pivot, op, body.flags(inst), body.first_operands(inst)),
            Op::Cast(CastOp::Trunc) if !signed && pivot.needs_upper_bound() => {
                self.with_value(pivot, body.operand(inst, 0), 0)
            }
            Op::ExtractValue(path) if body.cx().path_indices(path) == [0] => {
                let (call, intrinsic) = body.intrinsic_call(body.operand(inst, 0))?;
                self.by_operation(pivot, intrinsic.checked_operator()?.0, Flags::empty(), body.first_operands(call))
            }
            Op::Call(..) => self.by_intrinsic(pivot, inst),
            Op::Select if self.effort == Effort::Check => {
                [(1, true), (2, false)].into_iter().try_for_each(|(arm, holds)| {
                    let scope = self.conditions.with(pivot.scope, body.operand(inst, 0), holds);
                    self.with_value(Pivot { scope, ..pivot }, body.operand(inst, arm), 0)
                })
            }
            Op::Phi if self.effort != Effort::Quick => {
                self.by_induction(pivot.goal, inst).or_else(|| self.by_counter(pivot, inst))
            }
            _ => None,
        }
    }

    fn by_operation(&mut self, pivot: Pivot<'_>, op: BinOp, flags: Flags, operands @ [a, b]: [Value; 2]) -> Option<()> {
        let (body, signed, is_upper) = (self.body, pivot.variable.signed, pivot.needs_upper_bound());
        let constant = || i64::try_from(number(body, b, signed)?).ok().filter(|&constant| constant > 0);
        let divisor = match op {
            BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl => return self.by_exact_result(pivot, op, operands),
            BinOp::URem if !signed && is_upper => {
                return self.with_value(pivot, b, -1).or_else(|| self.with_value(pivot, a, 0));
            }
            BinOp::And | BinOp::Or if !signed && is_upper == (op == BinOp::And) => {
                return operands.into_iter().find_map(|operand| self.with_value(pivot, operand, 0));
            }
            BinOp::LShr if !signed => power_of_two(body, b),
            BinOp::UDiv if !signed => constant(),
            BinOp::AShr if signed => Some(power_of_two(body, b)?),
            BinOp::SDiv if signed => Some(constant()?),
            _ => return None,
        };
        let Some(divisor) = divisor else { return is_upper.then(|| self.with_value(pivot, a, 0))? };
        let dividend = Linear::of(body, a, signed)?;
        let slack = if is_upper || flags.contains(Flags::EXACT) { 0 } else { divisor - 1 };
        self.with_fraction(pivot, &dividend.clone().plus((-slack).into())?, divisor)?;
        // `sdiv` rounds a negative quotient up.
        if op == BinOp::SDiv && is_upper { self.prove(dividend.times(-1)?, pivot.scope) } else { Some(()) }
    }

    /// A result is at most its exact value unless it wraps below its type, and at least that unless it wraps above.
    fn by_exact_result(&mut self, pivot: Pivot<'_>, op: BinOp, operands @ [a, b]: [Value; 2]) -> Option<()> {
        let (body, signed) = (self.body, pivot.variable.signed);
        let exact = match number(body, b, true) {
            // It is meant as a subtraction, even if unsigned.
            Some(addend) if op == BinOp::Add => Linear::of(body, a, signed)?.plus(addend)?,
            _ => Linear::of_operation(body, op, operands, signed)?,
        };
        self.with_fraction(pivot, &exact, 1)?;
        let [above_least, below_greatest] = fits(exact, width_of(body, body.ty(a))?, signed)?;
        self.prove(if pivot.needs_upper_bound() { above_least } else { below_greatest }, pivot.scope)
    }

    fn by_intrinsic(&mut self, pivot: Pivot<'_>, call: Inst) -> Option<()> {
        let (body, signed, is_upper) = (self.body, pivot.variable.signed, pivot.needs_upper_bound());
        let is_minimum = match (body.intrinsic(call)?, signed) {
            (I::UMIN, false) | (I::SMIN, true) => true,
            (I::UMAX, false) | (I::SMAX, true) => false,
            // The maximum of the difference and zero.
            (I::USUB_SAT, false) => {
                let difference = Linear::of_operation(body, BinOp::Sub, body.first_operands(call), false)?;
                self.with_fraction(pivot, &difference, 1)?;
                return if is_upper { self.with_fraction(pivot, &Linear::constant(0), 1) } else { Some(()) };
            }
            _ => return None,
        };
        let mut operands = body.first_operands::<2>(call).into_iter();
        if is_minimum == is_upper {
            operands.find_map(|operand| self.with_value(pivot, operand, 0))
        } else {
            operands.try_for_each(|operand| self.with_value(pivot, operand, 0))
        }
    }

    /// Proves `goal` on each edge into the block of `phi`. Its other variables are phis of that block too, or are
    /// defined before it.
    fn by_induction(&mut self, goal: &Linear, phi: Inst) -> Option<()> {
        let (body, block) = (self.body, self.body.block_of(phi));
        if self.hypotheses.len() == MAX_HYPOTHESES
            || self.hypotheses.iter().any(|known| known.has_same_terms(goal))
            || body.incoming(phi).len() > MAX_INPUTS
        {
            return None;
        }
        // The ways into a loop come first: most goals fail there, and quickly.
        let mut sources: SmallVec<[Block; MAX_INPUTS]> = body.incoming(phi).map(|(_, from)| from).collect();
        sources.retain(|from| self.dom.is_reachable(body, *from));
        sources.sort_by_key(|&from| self.dom.dominates(body, block, from));
        self.hypotheses.push(goal.clone());
        let taken = std::mem::take(&mut self.taken);
        let proof = sources.into_iter().try_for_each(|from| {
            let scope = self.conditions.on_edge(from, block);
            self.prove(phi_translate(body, goal, block, from)?, scope)
        });
        self.taken = taken;
        self.hypotheses.pop();
        proof
    }

    /// Bounds `phi` by the counter of its loop, as the index that a filter writes at is by the one that it reads at.
    fn by_counter(&mut self, pivot: Pivot<'_>, phi: Inst) -> Option<()> {
        let (body, signed) = (self.body, pivot.variable.signed);
        // The loop branches on each next value, so none is poison.
        let is_tested = |(input, from): (Value, Block)| {
            let branch = body.terminator(from);
            let test = (body.op(branch) == Op::CondBr).then(|| body.as_icmp(body.operand(branch, 0))).flatten();
            body.as_int(input).is_some() || test.is_some_and(|(_, left, right)| left == input || right == input)
        };
        let mut others =
            body.phis(body.block_of(phi)).take(MAX_INPUTS).filter(|&it| it != phi && body.ty(it) == body.ty(phi));
        let counter = others.find(|&other| body.incoming(other).len() == 2 && body.incoming(other).all(is_tested))?;
        self.once(Step::Counter(counter), |this| {
            this.with_value(pivot, counter.into(), 0)?;
            let order = Linear::difference(body, phi.into(), counter.into(), signed)?;
            this.prove(order.times(pivot.coefficient.signum())?, pivot.scope)
        })
    }

    /// The least and the greatest that `sum` can be, going by each variable alone.
    fn bounds(&mut self, sum: &Linear) -> Option<[i128; 2]> {
        let mut bounds = [sum.constant; 2];
        for &(variable, coefficient) in &sum.terms {
            let mut range = self.range(variable)?;
            if coefficient < 0 {
                range.reverse();
            }
            for (bound, limit) in bounds.iter_mut().zip(range) {
                *bound = bound.checked_add(limit.checked_mul(coefficient.into())?)?;
            }
        }
        Some(bounds)
    }

    fn range(&mut self, variable @ Variable { value, signed }: Variable) -> Option<[i128; 2]> {
        if let Some(&known) = self.ranges.get(&variable) {
            return Some(known);
        }
        let all = limits(width_of(self.body, self.body.ty(value))?, signed);
        let ends = |range: IntRange| match signed {
            true => [range.signed_min(), range.signed_max()],
            false => [range.unsigned_min() as i128, range.unsigned_max() as i128],
        };
        let range = self.facts.range(value).map_or(all, ends);
        self.ranges.insert(variable, range);
        Some(range)
    }
}

/// An inequality that implies `rest + factor * bound / scale <= 0` for an integer that lies within that bound.
/// An integer that is below 1 is at most 0, which leaves some slack once it is scaled.
fn scaled_sum(rest: Linear, scale: i64, bound: &Linear, factor: i64) -> Option<Linear> {
    let scaled = if scale == 1 { rest } else { rest.times(scale)? };
    scaled.plus_multiple(bound, factor)?.plus(i128::from(1 - scale))
}

/// `sum` in terms of the values at the end of `from`, as it will be once `block` is entered from there.
fn phi_translate(body: &Body, sum: &Linear, block: Block, from: Block) -> Option<Linear> {
    let mut translated = Linear::constant(sum.constant);
    for &(Variable { value, signed }, coefficient) in &sum.terms {
        let input = planish_utils::bypass::phi_translate(body, value, block, from);
        translated = translated.plus_multiple(&Linear::of(body, input, signed)?, coefficient)?;
    }
    Some(translated)
}
