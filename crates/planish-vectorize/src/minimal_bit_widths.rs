//! Minimal bit widths: narrowing integer arithmetic so that more lanes fit a register. C widens every byte to `int`.
//!
//! A step may keep just its low bits if no more are wanted, or if its range shows that extending them gives the rest.

use planish_analysis::{Facts, Folder, IntRange, Recurrence};
use planish_ir::{BinOp, CastOp, Flags, Int, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::header_phis::{HeaderPhi, PhiKind};
use super::legality::ScalarLoop;
use super::vplan::{Kind, Output, Step, StepId, VPlan, lane_bits};

pub(super) fn narrowed(scalar: &ScalarLoop<'_>, header_phis: &[HeaderPhi], vplan: &VPlan) -> VPlan {
    let mut narrowing = Narrowing { scalar, old: vplan, ranges: Vec::new(), new: VPlan::default(), made: Vec::new() };
    for step in &vplan.steps {
        let range = step.ty.int_width().map(|width| narrowing.range_of(step).unwrap_or(IntRange::full(width)));
        narrowing.ranges.push(range);
    }
    for (id, width) in narrowing.choose_widths().into_iter().enumerate() {
        narrowing.rebuild(id, width);
    }
    let result = |(result, header_phi): (&Option<Output>, &HeaderPhi)| {
        let (old, made) = result.map(|result| (result.step, narrowing.made[result.step]))?;
        Some(match header_phi.kind {
            PhiKind::FirstOrderRecurrence if narrowing.new[made.step].ty != vplan[old].ty => {
                Output { step: made.step, extension: Some(made.extension) }
            }
            _ => Output { step: narrowing.input(old, None), extension: None },
        })
    };
    let results = vplan.results.iter().zip(header_phis).map(result).collect();
    VPlan { results, ..narrowing.new }
}

struct Narrowing<'a> {
    scalar: &'a ScalarLoop<'a>,
    old: &'a VPlan,
    /// `None` for a step that gives no integer.
    ranges: Vec<Option<IntRange>>,
    new: VPlan,
    /// For each old step so far.
    made: Vec<Made>,
}

/// The new step that stands for an old one.
#[derive(Clone, Copy)]
struct Made {
    step: StepId,
    /// How to get more bits from it, if any user wants more.
    extension: CastOp,
}

/// The narrowest lane with room for `bits`.
fn lane_for(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

/// How many low bits determine every value in `range`, if they are extended as `signed`.
fn bits_of(range: IntRange, signed: bool) -> u32 {
    let magnitude = if signed { range.signed_max().max(!range.signed_min()) as u128 } else { range.unsigned_max() };
    (u128::BITS - magnitude.leading_zeros() + u32::from(signed)).min(range.width())
}

impl Narrowing<'_> {
    fn range_of(&self, step: &Step) -> Option<IntRange> {
        let input = |place: usize| self.ranges[step.inputs[place]];
        let width = lane_bits(step.ty);
        match step.kind {
            Kind::Invariant(value) => self.range_of_invariant(value),
            Kind::Induction(ref counter) => {
                let (stride, last) = (counter.stride()?, self.scalar.max_iterations() - 1);
                let travel = stride.unsigned_abs().checked_mul(last).filter(|travel| travel >> (width - 1) == 0)?;
                let (op, start) = (if stride < 0 { BinOp::Sub } else { BinOp::Add }, &counter.start);
                Some(self.scalar.induction.range(start).binary(
                    op,
                    Flags::empty(),
                    IntRange::new(width, 0, travel.into()),
                ))
            }
            Kind::FirstOrderRecurrence(_) => {
                let first = self.scalar.body.incoming_from(step.origin, self.scalar.candidate.preheader)?;
                Some(input(0)?.union(self.range_of_invariant(first)?))
            }
            Kind::Op(Op::Binary(BinOp::Add), _) if let Some(range) = self.range_of_blend(step) => Some(range),
            Kind::Op(Op::Binary(op), flags) => Some(input(0)?.binary(op, flags, input(1)?)),
            Kind::Op(Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)), _) => {
                Some(input(0)?.cast(op, width))
            }
            Kind::Op(Op::Select, _) => Some(input(1)?.union(input(2)?)),
            Kind::Call(Intrinsic::ABS, _) => {
                let source = input(0)?;
                Some(IntRange::new(
                    width,
                    0,
                    source.signed_min().unsigned_abs().max(source.signed_max().unsigned_abs()),
                ))
            }
            Kind::Call(called, _) if step.inputs.len() == 2 => input(0)?.intrinsic(called, input(1)?),
            _ => None,
        }
    }

    /// `x * weight + y * (whole - weight)` is at most `whole` times the greater of `x` and `y`.
    #[doc(alias = "computeKnownBitsFromLerpPattern")]
    fn range_of_blend(&self, sum: &Step) -> Option<IntRange> {
        let operands = |step: StepId, op| match (&self.old[step].kind, &self.old[step].inputs[..]) {
            (&Kind::Op(Op::Binary(own), _), &[left, right]) if own == op => Some([left, right]),
            _ => None,
        };
        let unextended = |step: StepId| match self.old[step].kind {
            Kind::Op(Op::Cast(CastOp::ZExt), _) => self.old[step].inputs[0],
            _ => step,
        };
        let most = |step: StepId| Some(self.ranges[step]?.unsigned_max());
        let whole_of = |weight: StepId, rest: StepId| {
            let (subtracted, inverted) =
                (operands(unextended(rest), BinOp::Sub), operands(unextended(rest), BinOp::Xor));
            let [whole, part] = subtracted.or(inverted.map(|[part, mask]| [mask, part]))?;
            let whole = u128::from(self.constant(whole)?.to_u64()?);
            let is_difference = most(part)? <= whole && (subtracted.is_some() || (whole + 1).is_power_of_two());
            (is_difference && unextended(part) == unextended(weight)).then_some(whole)
        };
        let ([a, b], [c, d]) = (operands(sum.inputs[0], BinOp::Mul)?, operands(sum.inputs[1], BinOp::Mul)?);
        [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]].into_iter().find_map(|[x, one, y, other]| {
            let whole = whole_of(one, other).or_else(|| whole_of(other, one))?;
            let (bound, width) = (whole.checked_mul(most(x)?.max(most(y)?))?, lane_bits(sum.ty));
            (bound >> width == 0).then(|| IntRange::new(width, 0, bound))
        })
    }

    fn range_of_invariant(&self, value: Value) -> Option<IntRange> {
        let ScalarLoop { symbols, body, .. } = *self.scalar;
        let facts = Facts::new(symbols, body);
        let of_bits = facts.known_bits(value)?.range(false);
        Some(facts.range(value).and_then(|range| range.intersect(of_bits)).unwrap_or(of_bits))
    }

    fn constant(&self, step: StepId) -> Option<Int> {
        self.scalar.body.as_int(self.old.invariant(step)?)
    }

    /// For each step, the widest of the loads and running values that it comes from, as far as it keeps their bits.
    fn source_widths(&self) -> Vec<u32> {
        let mut widths = Vec::<u32>::new();
        for step in &self.old.steps {
            let widest = step.inputs.iter().map(|&input| widths[input]).max().unwrap_or(0);
            widths.push(match step.kind {
                _ if step.is_uniform => 0,
                Kind::Induction(_) => 0,
                _ if step.ty == Type::I1 => widest,
                Kind::Op(Op::Cast(CastOp::BitCast), _) => lane_bits(step.ty),
                Kind::Op(..) | Kind::Call(..) | Kind::FirstOrderRecurrence(_) if step.ty.is_int() => {
                    widest.min(lane_bits(step.ty))
                }
                _ => lane_bits(step.ty),
            });
        }
        widths
    }

    /// The width that each step works in, which is what it needs of its integer inputs; `None` to leave it as it is.
    fn choose_widths(&self) -> Vec<Option<u32>> {
        let steps = &self.old.steps;
        let (mut wanted, mut widths) = (vec![0; steps.len()], vec![None; steps.len()]);
        for result in self.old.results.iter().flatten() {
            wanted[result.step] = u32::MAX;
        }
        let sources = self.source_widths();
        let fused: Vec<StepId> = (0..steps.len()).filter_map(|id| Some(self.old.fused_sum(id)?.0)).flatten().collect();
        for (id, step) in steps.iter().enumerate().rev() {
            // To go below the width of what was loaded would only add conversions.
            let floor = match step.kind {
                Kind::Induction(_) => wanted[id].min(32).min(lane_bits(step.ty)),
                Kind::Op(Op::ICmp(_), _) => sources[id].min(lane_bits(steps[step.inputs[0]].ty)),
                _ if step.ty.is_float() => 0,
                _ => sources[id],
            };
            let needed = self.width_of(id, step, wanted[id]).filter(|_| !fused.contains(&id));
            widths[id] = needed.map(|needed| lane_for(needed.max(floor)));
            for &input in &step.inputs {
                wanted[input] = wanted[input].max(widths[id].unwrap_or(u32::MAX));
            }
        }
        widths
    }

    fn width_of(&self, id: StepId, step: &Step, wanted: u32) -> Option<u32> {
        let is_wide = |id: &StepId| self.old[*id].ty.int_width().is_some_and(|width| width > 1);
        let exact = |signed| step.inputs.iter().filter_map(|&input| Some(bits_of(self.ranges[input]?, signed))).max();
        let low = || {
            self.ranges[id].filter(|_| is_wide(&id)).map(|own| wanted.min(bits_of(own, false)).min(bits_of(own, true)))
        };
        let right = || self.constant(step.inputs[1])?.to_u64();
        // The amount of a shift must stay less than the width.
        let amount = || right().filter(|&amount| amount < lane_bits(step.ty).into()).map(|amount| amount as u32);
        match step.kind {
            Kind::Induction(_) | Kind::FirstOrderRecurrence(_) | Kind::Op(Op::Select, _) => low(),
            Kind::Op(Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt), _) => low(),
            _ if !step.inputs.iter().all(is_wide) => None,
            Kind::Op(Op::Binary(op), _) => match op {
                BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor => low(),
                BinOp::Shl => Some(low()?.max(amount()? + 1)),
                BinOp::LShr | BinOp::AShr => {
                    let (amount, exact) = (amount()?, bits_of(self.ranges[step.inputs[0]]?, op == BinOp::AShr));
                    // The bits that are shifted in do not matter if none of them is wanted.
                    Some(exact.min(wanted.saturating_add(amount)).max(amount + 1))
                }
                BinOp::UDiv | BinOp::URem => right().filter(|&divisor| divisor > 0).and(exact(false)),
                BinOp::SDiv | BinOp::SRem => {
                    self.constant(step.inputs[1])?.to_i64().filter(|&by| by > 0).and(exact(true))
                }
                _ => None,
            },
            Kind::Op(Op::ICmp(predicate), _) if predicate.is_equality() => exact(false).min(exact(true)),
            Kind::Op(Op::ICmp(predicate), _) => exact(predicate.is_signed()),
            // Targets convert from no fewer bits than this.
            Kind::Op(Op::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), _) => {
                let is_signed = op == CastOp::SiToFp || self.ranges[step.inputs[0]]?.is_non_negative();
                let is_from_wide = lane_bits(self.old[step.inputs[0]].ty) >= 32;
                exact(true).filter(|&bits| is_signed && is_from_wide && bits <= 32).map(|_| 32)
            }
            Kind::Call(Intrinsic::UMIN | Intrinsic::UMAX | Intrinsic::USUB_SAT, _) => exact(false),
            Kind::Call(Intrinsic::SMIN | Intrinsic::SMAX | Intrinsic::ABS, _) => exact(true),
            _ => None,
        }
    }

    fn rebuild(&mut self, id: StepId, width: Option<u32>) {
        let old = self.old;
        let step = &old[id];
        let fits_unsigned = width.zip(self.ranges[id]).is_none_or(|(width, own)| bits_of(own, false) <= width);
        let is_signed = match step.kind {
            Kind::Op(Op::Binary(BinOp::LShr | BinOp::UDiv | BinOp::URem), _) => false,
            Kind::Op(Op::Binary(BinOp::AShr | BinOp::SDiv | BinOp::SRem), _) => true,
            Kind::Call(called, _) => matches!(called, Intrinsic::SMIN | Intrinsic::SMAX),
            _ => !fits_unsigned,
        };
        let made = match (&step.kind, width) {
            (&Kind::Op(Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)), _), Some(width)) => {
                let source = self.input(step.inputs[0], Some(width));
                self.resized(source, op, width)
            }
            _ => {
                let inputs: SmallVec<[StepId; 3]> = step.inputs.iter().map(|&input| self.input(input, width)).collect();
                let (kind, ty) = width.map_or_else(|| (step.kind.clone(), step.ty), |width| at_width(step, width));
                self.new.push_records(kind, ty, step.fields, &inputs, step.origin)
            }
        };
        self.made.push(Made { step: made, extension: if is_signed { CastOp::SExt } else { CastOp::ZExt } });
    }

    /// The new step with the low `width` bits of the step `old`, or all that it has.
    fn input(&mut self, old: StepId, width: Option<u32>) -> StepId {
        let Made { step, extension } = self.made[old];
        match self.old[old].ty.int_width() {
            Some(own) => self.resized(step, extension, own.min(width.unwrap_or(own))),
            None => step,
        }
    }

    /// The new step `source`, truncated to `width` or extended by `extension`.
    fn resized(&mut self, source: StepId, extension: CastOp, width: u32) -> StepId {
        let Step { ref kind, ty, ref inputs, origin, .. } = self.new[source];
        let op = if width < lane_bits(ty) { CastOp::Trunc } else { extension };
        let folder = Folder::new(self.scalar.symbols, self.scalar.body.function());
        match *kind {
            _ if width == lane_bits(ty) => source,
            Kind::Invariant(value)
                if let Some(folded) = value.as_const().and_then(|own| folder.cast(op, own, Type::int(width))) =>
            {
                self.new.push(Kind::Invariant(folded.into()), Type::int(width), &[], origin)
            }
            Kind::Op(Op::Cast(first @ (CastOp::ZExt | CastOp::SExt)), _)
                if (first, op) != (CastOp::SExt, CastOp::ZExt) =>
            {
                self.resized(inputs[0], first, width)
            }
            Kind::Op(Op::Cast(CastOp::Trunc), _) if op == CastOp::Trunc => self.resized(inputs[0], op, width),
            _ => self.new.push(Kind::Op(Op::Cast(op), Flags::empty()), Type::int(width), &[source], origin),
        }
    }
}

/// What `step` does, and the type that it gives, when its integer inputs have `width` bits.
fn at_width(step: &Step, width: u32) -> (Kind, Type) {
    let narrow = Type::int(width);
    match step.kind {
        Kind::Op(Op::Cast(_), _) => (Kind::Op(Op::Cast(CastOp::SiToFp), Flags::empty()), step.ty),
        Kind::Op(op @ Op::ICmp(_), _) => (Kind::Op(op, Flags::empty()), step.ty),
        Kind::Op(op, _) if narrow != step.ty => (Kind::Op(op, Flags::empty()), narrow),
        Kind::Induction(Recurrence { ref start, ref step }) => {
            (Kind::Induction(Recurrence { start: start.resize(width, false), step: step.resize(width, false) }), narrow)
        }
        ref other => (other.clone(), narrow),
    }
}
