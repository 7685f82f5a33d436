//! Using exit counts to rewrite exit values, and to predicate exits on loop-invariant conditions.

use std::cmp::Ordering;

use planish_analysis::{ExitCount, Expr, tracks_initialization};
use planish_ir::{Block, Body, Inst, IntPredicate, Op, Use, explain, print};
use planish_pass::FunctionCx;

use super::IvUsers;
use super::sums::Polynomial;
use planish_utils::loops::{Expander, has_effect, insts_of, optimizes_for_size};

/// The most that an exit value may cost to compute, if that may make the loop dead.
const MAX_COST: u32 = 12;
/// The exits of a loop with fewer iterations than this are not predicated.
const SHORT_LOOP: u64 = 8;

#[derive(Default)]
pub(super) struct ExitPlan {
    exit_values: Vec<ExitValue>,
    /// The comparisons that become equalities.
    equalities: Vec<(Inst, IntPredicate)>,
    /// The exits that are taken at once or never, each with its count; and the count of the whole loop.
    predicated: Option<(Vec<ExitCount>, Expr)>,
}

/// What one value is when the loop is left by one exit.
struct ExitValue {
    value: Formula,
    uses: Vec<Use>,
    /// The block to compute it in, unless a phi needs it on the edge itself.
    place: Option<Block>,
}

enum Formula {
    Affine(Expr),
    /// A sum, in the iteration with this number, which has this bound.
    Sum(Polynomial, Expr, u64),
}

impl IvUsers<'_> {
    pub(super) fn plan_exits(&self) -> ExitPlan {
        let (body, blocks) = (self.body, self.loops.blocks(self.body, self.of));
        let has_no_effects = !insts_of(body, blocks).any(|inst| has_effect(body, self.symbols, inst));
        let mut plan = ExitPlan::default();
        if tracks_initialization(self.symbols, body) {
            return plan;
        }
        for inst in self.users.iter().map(|iv_user| iv_user.inst) {
            if self.outside_uses(inst).next().is_none() {
                continue;
            }
            let Some(mut recurrence) = self.induction.recurrence(inst) else { continue };
            // The step may be poison if the backedge is never taken.
            recurrence.step = recurrence.step.frozen();
            for exit in self.induction.exits().iter().filter(|exit| exit.is_exact) {
                let value =
                    recurrence.at(&self.induction.extend_invariant(&exit.count, false, recurrence.start.width()));
                if value.cost() <= if has_no_effects { MAX_COST } else { 0 } {
                    plan.exit_values.extend(self.exit_value(inst, exit, Formula::Affine(value)));
                }
            }
        }
        plan.equalities = self.induction.exits().iter().filter_map(|exit| self.plan_equality(exit)).collect();
        if has_no_effects {
            self.plan_sums(&mut plan.exit_values);
            plan.predicated = self.plan_predication(&plan.exit_values);
        }
        plan
    }

    /// `None` if nothing uses `inst` beyond `exit`.
    fn exit_value(&self, inst: Inst, exit: &ExitCount, value: Formula) -> Option<ExitValue> {
        let uses: Vec<Use> = self.outside_uses(inst).filter(|&operand| self.is_beyond(exit, operand)).collect();
        let is_on_edge = uses.iter().any(|&operand| self.body.block_of_use(operand) == exit.source);
        (!uses.is_empty()).then(|| ExitValue { value, uses, place: (!is_on_edge).then_some(exit.target) })
    }

    /// Finds the closed forms of the sums that the loop computes.
    fn plan_sums(&self, exit_values: &mut Vec<ExitValue>) {
        let (body, header) = (self.body, self.loops.header(self.body, self.of));
        let max_degree = if optimizes_for_size(body, self.symbols) { 2 } else { usize::MAX };
        for phi in body.phis(header).filter(|&phi| self.induction.recurrence(phi).is_none()) {
            let next = body.incoming_from(phi, self.induction.latch()).and_then(|next| next.as_inst());
            let is_sum =
                |&next: &Inst| matches!(body.op(next), Op::Binary(_)) && self.induction.recurrence(next).is_none();
            let Some(next) = next.filter(is_sum) else { continue };
            for inst in [phi, next].into_iter().filter(|&inst| self.outside_uses(inst).next().is_some()) {
                for exit in self.induction.exits().iter().filter(|exit| exit.is_exact && exit.count.cost() <= MAX_COST)
                {
                    let sum = Polynomial::of(body, &self.induction, header, inst.into());
                    let Some(sum) = sum.filter(|sum| sum.degree() <= max_degree) else { break };
                    let count = self.induction.extend_invariant(&exit.count, false, 64);
                    exit_values.extend(self.exit_value(inst, exit, Formula::Sum(sum, count, exit.max)));
                }
            }
        }
    }

    /// `j < i + 2`, from `i - 1`, has a constant count only thanks to the test before the loop, which the loop around
    /// it may soon decide. `j != i + 2` needs no such test.
    fn plan_equality(&self, exit: &ExitCount) -> Option<(Inst, IntPredicate)> {
        exit.count.as_u64().filter(|_| exit.is_exact)?;
        let [condition, if_true] = self.body.first_operands(self.body.terminator(exit.source));
        let (compare, Op::ICmp(predicate)) = self.body.definition(condition)? else { return None };
        let [left, right] = self.body.first_operands(compare).map(|side| self.induction.recurrence(side));
        let (left, right, leaves) = (left?, right?, if_true == exit.target);
        let is_suitable = !predicate.is_equality()
            && predicate.holds_for(Ordering::Equal) == leaves
            && right.start.as_u64().is_none()
            && left.at(&exit.count) == right.at(&exit.count)
            && self.body.single_use(compare).is_some();
        is_suitable.then_some((compare, if leaves { IntPredicate::Eq } else { IntPredicate::Ne }))
    }

    fn outside_uses(&self, inst: Inst) -> impl Iterator<Item = Use> {
        self.body
            .uses(inst)
            .filter(|operand| !self.loops.contains(self.body, self.of, self.body.block_of(operand.user)))
    }

    /// Whether `operand`, outside the loop, is reached only by `exit`.
    fn is_beyond(&self, exit: &ExitCount, operand: Use) -> bool {
        let (body, place) = (self.body, self.body.block_of_use(operand));
        place == exit.source && body.block_of(operand.user) == exit.target
            || body.single_use(exit.target).is_some() && self.dom.dominates(body, exit.target, place)
    }

    /// Exit predication. In a loop without effects, an exit with no live-outs (typically a bounds check) may as well be
    /// taken in the first iteration if it is ever taken, which makes its condition invariant.
    fn plan_predication(&self, exit_values: &[ExitValue]) -> Option<(Vec<ExitCount>, Expr)> {
        let (body, blocks) = (self.body, self.loops.blocks(self.body, self.of));
        self.loops.exit_edges(body, self.of).nth(1).filter(|_| self.induction.only_goes_forward())?;
        let (last, early) = self.induction.exits().split_last()?;
        // Such a loop is unrolled, and its plain checks can then be counted for the loop around it.
        if last.count.as_u64().is_some_and(|count| count < SHORT_LOOP) {
            return None;
        }
        let is_variant = |exit: &ExitCount| {
            let condition = body.operand(body.terminator(exit.source), 0);
            !self.loops.is_invariant(body, self.of, condition)
        };
        if !early.iter().any(is_variant) {
            return None;
        }
        let total = self.induction.backedge_count()?;
        let is_provided = |operand: Use| {
            self.is_beyond(last, operand) || exit_values.iter().any(|value| value.uses.contains(&operand))
        };
        let needs_nothing = insts_of(body, blocks).flat_map(|inst| self.outside_uses(inst)).all(is_provided);
        let resized = |exit: &ExitCount| {
            let count = self.induction.extend_invariant(&exit.count, false, total.width());
            ExitCount { count, ..exit.clone() }
        };
        (needs_nothing && total.cost() <= MAX_COST).then(|| (early.iter().map(resized).collect(), total.clone()))
    }
}

impl ExitPlan {
    pub(super) fn is_empty(&self) -> bool {
        self.exit_values.is_empty() && self.equalities.is_empty() && self.predicated.is_none()
    }

    /// `in_preheader` emits before the loop. Adds to `maybe_dead` what may now be dead.
    pub(super) fn apply<'module>(
        self,
        body: &mut Body,
        cx: &mut FunctionCx<'module>,
        in_preheader: &mut Expander<'module>,
        maybe_dead: &mut Vec<Inst>,
    ) {
        for (compare, predicate) in self.equalities {
            explain!(body, compare, "becomes a test for equality");
            body.set_op(compare, Op::ICmp(predicate));
        }
        cx.count("final values computed", self.exit_values.len());
        for ExitValue { value, uses, place } in self.exit_values {
            let mut in_exit =
                place.and_then(|block| body.first_non_phi(block)).map(|first| Expander::new(cx.symbols, first));
            let expander = in_exit.as_mut().unwrap_or(in_preheader);
            let value = match value {
                Formula::Affine(value) => expander.expand(body, &value),
                Formula::Sum(sum, iteration, max) => sum.expand_at(body, expander, &iteration, max),
            };
            for operand in uses {
                explain!(body, operand.user, "gets the loop's final value from {}", print::quoted(body, value));
                body.set_operand(operand.user, operand.index, value);
            }
        }
        let Some((exits, total)) = self.predicated else { return };
        cx.count("exits predicted", exits.len());
        let total = in_preheader.expand(body, &total);
        for exit in exits {
            let branch = body.terminator(exit.source);
            explain!(body, branch, "whether it ever leaves the loop is now computed before the loop");
            let count = in_preheader.expand(body, &exit.count);
            let predicate = if body.operand(branch, 1) == exit.target { IntPredicate::Eq } else { IntPredicate::Ne };
            let condition = in_preheader.builder(body).icmp(predicate, count, total);
            maybe_dead.extend(body.operand(branch, 0).as_inst());
            body.set_operand(branch, 0, condition);
        }
    }
}
