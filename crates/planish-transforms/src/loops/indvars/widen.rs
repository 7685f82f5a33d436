//! Widening induction variables, so that a narrow one need not be extended in each iteration.

use planish_analysis::{Expr, Recurrence};
use planish_ir::{BinOp, Block, Body, CastOp, Flags, Inst, IntPredicate, Op, Type, Value, decline, explain};

use super::{IvUser, IvUsers};
use planish_utils::loops::Expander;

/// How many values are searched for a second counter.
const MAX_SEARCHED: usize = 32;

pub(super) struct Widening {
    narrow: Inst,
    signed: bool,
    wide: Recurrence,
    /// Whether the wide counter only rises, from zero or more.
    is_natural: bool,
    preheader: Block,
    latch: Block,
    rewrites: Vec<Rewrite>,
}

/// An extension that becomes `factor * counter + offset`, or a comparison of that with an invariant.
struct Rewrite {
    inst: Inst,
    /// The narrow value that this stands for.
    source: Value,
    factor: Expr,
    offset: Expr,
    comparison: Option<(IntPredicate, Expr)>,
}

impl IvUsers<'_> {
    pub(super) fn plan_widenings(&self, decided: &[(Inst, bool)]) -> Vec<Widening> {
        let families = self.users.chunk_by(|a, b| a.counter == b.counter);
        families.filter_map(|family| self.plan_widening(family, decided)).collect()
    }

    fn plan_widening(&self, family: &[IvUser], decided: &[(Inst, bool)]) -> Option<Widening> {
        let (body, narrow) = (self.body, family[0].counter);
        let narrow_width = body.ty(narrow).int_width()?;
        let extension = |&IvUser { inst, .. }: &IvUser| {
            let Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)) = body.op(inst) else { return None };
            let width = body.ty(inst).int_width().filter(|&width| self.symbols.data_layout().is_legal_int(width))?;
            // With two bits to spare, no sum of two narrow values overflows.
            (body.ty(body.operand(inst, 0)) == body.ty(narrow) && width >= narrow_width + 2)
                .then_some((width, op == CastOp::SExt))
        };
        let (width, signed) = family.iter().filter_map(extension).max()?;
        let extend = |signed| Some((signed, self.induction.extended(narrow, signed, width)?));
        let Some((signed, wide)) = extend(signed).or_else(|| extend(!signed)) else {
            return decline!(body, narrow, "not widened: it may wrap around");
        };

        let rewrite = |iv_user: &IvUser| match body.op(iv_user.inst) {
            Op::ICmp(predicate) if decided.iter().all(|&(other, _)| other != iv_user.inst) => {
                self.plan_comparison(iv_user.inst, predicate, narrow, &wide, signed)
            }
            _ if extension(iv_user)?.0 == width => {
                let (factor, offset) = in_terms_of(&self.induction.recurrence(iv_user.inst)?, &wide)?;
                let (inst, source) = (iv_user.inst, body.operand(iv_user.inst, 0));
                Some(Rewrite { inst, source, factor, offset, comparison: None })
            }
            _ => None,
        };
        // Another induction variable's step may be poison harmlessly until the backedge is taken, but a factor is used
        // from the first iteration.
        let adds_no_poison =
            |rewrite: &Rewrite| rewrite.factor.as_u64().is_some() || self.varies_only_with(rewrite.source, narrow);
        let rewrites: Vec<Rewrite> = family.iter().filter_map(rewrite).filter(adds_no_poison).collect();
        let is_natural =
            wide.stride().is_some_and(|step| step > 0) && self.induction.range(&wide.start).is_non_negative();
        let (preheader, latch) = (self.induction.preheader(), self.induction.latch());
        rewrites.iter().any(|rewrite| rewrite.comparison.is_none()).then_some(Widening {
            narrow,
            signed,
            wide,
            is_natural,
            preheader,
            latch,
            rewrites,
        })
    }

    /// Whether `counter` is the only phi of the loop that `value` is computed from.
    fn varies_only_with(&self, value: Value, counter: Inst) -> bool {
        let mut pending = vec![value];
        for _ in 0..MAX_SEARCHED {
            let Some(value) = pending.pop() else { return true };
            match self.body.definition(value) {
                _ if value == counter || self.loops.is_invariant(self.body, self.of, value) => {}
                Some((inst, op)) if !op.is_phi() => pending.extend(self.body.operands(inst)),
                _ => return false,
            }
        }
        false
    }

    fn plan_comparison(
        &self,
        inst: Inst,
        mut predicate: IntPredicate,
        narrow: Inst,
        wide: &Recurrence,
        signed: bool,
    ) -> Option<Rewrite> {
        let [mut source, mut bound] = self.body.first_operands(inst);
        if self.loops.is_invariant(self.body, self.of, source) {
            (source, bound, predicate) = (bound, source, predicate.swapped());
        }
        if self.body.ty(source) != self.body.ty(narrow) {
            return None;
        }
        // Sign extension preserves both the signed and the unsigned order.
        let extend = |value| self.induction.extended(value, signed || predicate.is_signed(), wide.start.width());
        let (factor, offset) = in_terms_of(&extend(source)?, wide)?;
        let comparison = Some((predicate, extend(bound)?.as_invariant()?.clone()));
        Some(Rewrite { inst, source, factor, offset, comparison })
    }
}

/// The factor and the offset that make `counter` into `value`.
fn in_terms_of(value: &Recurrence, counter: &Recurrence) -> Option<(Expr, Expr)> {
    let constant = |factor| Expr::constant(value.step.width(), factor);
    let factor = match (value.stride(), counter.stride()) {
        _ if value.step == counter.step => constant(1),
        (_, Some(unit @ (1 | -1))) => value.step.times(unit),
        (Some(step), Some(unit)) if step.checked_rem(unit) == Some(0) => constant(step / unit),
        _ => return None,
    };
    let offset = value.start.sub(&factor.mul(&counter.start));
    Some((factor, offset))
}

impl Widening {
    /// Adds to `maybe_dead` what may now be dead.
    pub(super) fn apply(&self, body: &mut Body, expander: &mut Expander<'_>, maybe_dead: &mut Vec<Inst>) {
        let (header, ty) = (body.block_of(self.narrow), Type::int(self.wide.start.width()));
        explain!(body, self.narrow, "widened to {} bits", self.wide.start.width());
        let [start, step] = [&self.wide.start, &self.wide.step].map(|part| expander.expand(body, part));
        let counter = body.before(self.narrow).phi(ty, &[(start, self.preheader)]);
        let narrow_next = body.incoming_from(self.narrow, self.latch).expect("the latch leads here");
        let increment = narrow_next.as_inst().filter(|&inst| !body.op(inst).is_phi());
        let next = body.before(increment.unwrap_or(body.terminator(self.latch))).binary(BinOp::Add, counter, step);
        body.set_flags(next, if self.is_natural { Flags::NSW | Flags::NUW } else { Flags::NSW });
        body.add_incoming(counter, next, self.latch);
        body.name_after(counter, self.narrow, ".wide");
        body.name_after(next, narrow_next, ".wide");

        for Rewrite { inst, source, factor, offset, comparison } in &self.rewrites {
            let (mut value, is_scaled) = (counter, factor.as_u64() != Some(1));
            if is_scaled {
                let factor = expander.expand(body, factor);
                value = body.before(*inst).binary(BinOp::Mul, value, factor);
            }
            if !is_scaled && *offset == self.wide.step && increment.is_some_and(|increment| *source == increment) {
                value = next;
            } else if !offset.is_zero() {
                let offset = expander.expand(body, offset);
                value = body.before(*inst).binary(BinOp::Add, value, offset);
                body.set_flags(value, if is_scaled { Flags::empty() } else { Flags::NSW });
            }
            if let Some((predicate, bound)) = comparison {
                let bound = expander.expand(body, bound);
                value = body.before(*inst).icmp(*predicate, value, bound);
            }
            body.replace_uses(*inst, value);
            maybe_dead.push(value);
        }

        let (top, narrow_type) =
            (body.insertion_point(header).expect("a preheader leads to no pad"), body.ty(self.narrow));
        let truncated = body.at(top).cast(CastOp::Trunc, counter, narrow_type);
        body.set_flags(truncated, if self.signed { Flags::NSW } else { Flags::NUW });
        body.set_name(truncated, body.name(self.narrow));
        body.replace_and_erase(self.narrow, truncated);
        maybe_dead.push(truncated);
    }
}
