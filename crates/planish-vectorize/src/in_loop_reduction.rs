//! Sums of flags and of bytes, as in counting the newlines of a text. Each vector is added up inside the loop, which
//! targets do in a few instructions, so its lanes need not be widened to those of the sum.

use planish_ir::{BinOp, CastOp, Op, Type};
use planish_target::VectorUnit;

use super::header_phis::{HeaderPhi, PhiKind};
use super::legality::ScalarLoop;
use super::vplan::{Kind, StepId, VPlan, lane_bits};

/// The program, with a [`Kind::Total`] for each such sum.
pub(super) fn totalled(scalar: &ScalarLoop<'_>, header_phis: &[HeaderPhi], mut vplan: VPlan) -> VPlan {
    for place in (0..header_phis.len()).filter(|&place| matches!(header_phis[place].kind, PhiKind::Reduction(_))) {
        let Some(sum) = vplan.results[place].map(|result| result.step) else { continue };
        if let Some(term) = narrow_term(scalar, &vplan, sum, place) {
            let ty = vplan[term].ty;
            let step = &mut vplan.steps[sum];
            (step.kind, step.ty, step.inputs) = (Kind::Total(place), ty, [term].into_iter().collect());
        }
    }
    vplan
}

/// The flag or byte that `sum` adds to the header phi at `place`, if that is all it does.
fn narrow_term(scalar: &ScalarLoop<'_>, vplan: &VPlan, sum: StepId, place: usize) -> Option<StepId> {
    let (Kind::Op(Op::Binary(BinOp::Add), _), inputs) = (&vplan[sum].kind, &vplan[sum].inputs) else { return None };
    let running =
        inputs.iter().position(|&input| matches!(vplan[input].kind, Kind::Accumulator(own) if own == place))?;
    let is = |step: StepId, number| {
        vplan.invariant(step).and_then(|value| scalar.body.as_int(value)?.to_u64()) == Some(number)
    };
    let mut term = inputs[1 - running];
    while let (Kind::Op(Op::Cast(CastOp::ZExt), _), &[source]) = (&vplan[term].kind, &vplan[term].inputs[..]) {
        term = source;
    }
    if let (Kind::Op(Op::Select, _), &[flag, one, zero]) = (&vplan[term].kind, &vplan[term].inputs[..])
        && is(one, 1)
        && is(zero, 0)
    {
        term = flag;
    }
    let least_ratio = if vplan[term].ty == Type::I1 && counts_mask_bits(scalar.candidate.unit) { 2 } else { 4 };
    let is_narrow = [Type::I1, Type::I8].contains(&vplan[term].ty) && vplan[term].varies();
    (is_narrow && least_ratio * vplan.register_widths()[term] <= lane_bits(vplan[sum].ty)).then_some(term)
}

/// Whether `unit` can move a mask to an integer and count its bits, each in one instruction.
pub(super) fn counts_mask_bits(unit: VectorUnit) -> bool {
    matches!(unit, VectorUnit::Avx2 | VectorUnit::Avx512(_))
}
