//! Which loops finish with a masked vector loop, in place of a narrower one and the scalar epilogue.

use planish_ir::Op;

use super::access::{Form, WideAccess};
use super::dependence::Dependences;
use super::header_phis::{HeaderPhi, PhiKind};
use super::legality::ScalarLoop;
use super::vplan::{Kind, Step, VPlan};

/// Whether the last iterations can be done under a mask, and gain by it. The lanes beyond them hold poison.
#[doc(alias = "canFoldTailByMasking")]
pub(super) fn is_suitable(
    scalar: &ScalarLoop<'_>,
    header_phis: &[HeaderPhi],
    vplan: &VPlan,
    wide_accesses: &[WideAccess],
    dependences: &Dependences,
) -> bool {
    let can_mask = |step: &Step| match step.kind {
        _ if step.is_uniform => true,
        Kind::Load(wide) | Kind::Store(wide) => matches!(wide_accesses[wide].form, Form::Consecutive { .. }),
        Kind::Op(Op::Binary(op), _) if op.is_division() => {
            let divisor = vplan.invariant(step.inputs[1]).and_then(|divisor| scalar.body.as_int(divisor));
            divisor.and_then(|divisor| divisor.to_i64()).is_some_and(|divisor| divisor > 0)
        }
        Kind::Op(..) | Kind::Call(..) | Kind::Induction(_) | Kind::Accumulator(_) | Kind::Total(_) => true,
        _ => false,
    };
    scalar.candidate.unit.has_mask_registers()
        && header_phis.iter().all(|header_phi| matches!(header_phi.kind, PhiKind::Induction(_) | PhiKind::Reduction(_)))
        && dependences.forwarded_loads.is_empty()
        && vplan.needed().into_iter().all(|step| can_mask(&vplan[step]))
        && !updates_in_place(wide_accesses)
}

/// Whether the loop loads from an array that it stores to. It is then likely to run again on the same elements, and a
/// load cannot be forwarded from a masked store: it waits until that reaches the cache.
fn updates_in_place(wide_accesses: &[WideAccess]) -> bool {
    let bases = |is_store| {
        let accesses = wide_accesses.iter().filter(move |wide| wide.is_store == is_store);
        accesses.filter_map(|wide| wide.form.address()?.start.base())
    };
    bases(true).any(|stored| bases(false).any(|loaded| loaded == stored))
}
