//! Combining the loads of a word's bytes into one, where the source assembles the word as a decoder does.

use planish_ir::{BinOp, CastOp, Flags, Intrinsic, Op, Type};
use smallvec::SmallVec;

use super::legality::ScalarLoop;
use super::vplan::{Kind, StepId, VPlan, lane_bits};

/// For each byte of an integer, from the lowest, the field of the record that it is.
type Places = SmallVec<[Option<u32>; 8]>;

/// The program, with each `or` of all the bytes of a record made a cast of that record.
pub(super) fn combine_byte_loads(scalar: &ScalarLoop<'_>, old: VPlan) -> VPlan {
    let is_big_endian = scalar.symbols.data_layout().is_big_endian();
    old.rebuilt(|new, step| {
        if !matches!(step.kind, Kind::Op(Op::Binary(BinOp::Or), _)) {
            return None;
        }
        let (mut places, mut record) = (Places::from_elem(None, lane_bits(step.ty) as usize / 8), None);
        step.inputs.iter().try_for_each(|&input| locate(scalar, new, input, 0, &mut places, &mut record))?;
        let (record, count) = (record?, places.len() as u32);
        let rises = places.iter().copied().eq((0..count).map(Some));
        let falls = || places.iter().copied().eq((0..count).rev().map(Some));
        if new[record].fields != count || !(rises || falls()) {
            return None;
        }
        let word = new.push(Kind::Op(Op::Cast(CastOp::BitCast), Flags::empty()), step.ty, &[record], step.origin);
        let swap = Kind::Call(Intrinsic::BSWAP, Flags::empty());
        Some(if rises == is_big_endian { new.push(swap, step.ty, &[word], step.origin) } else { word })
    })
}

/// Notes where the bytes of `step` go if it is shifted up by `shift` bytes. `None` unless all come from one `record`.
fn locate(
    scalar: &ScalarLoop<'_>,
    vplan: &VPlan,
    step: StepId,
    shift: usize,
    places: &mut Places,
    record: &mut Option<StepId>,
) -> Option<()> {
    let (own, len) = (&vplan[step], places.len());
    // A narrower shift or `or` might lose bytes that a wider one keeps.
    let is_whole = lane_bits(own.ty) as usize == 8 * len;
    match own.kind {
        Kind::Op(Op::Binary(BinOp::Or), _) if is_whole => {
            own.inputs.iter().try_for_each(|&input| locate(scalar, vplan, input, shift, places, record))
        }
        Kind::Op(Op::Binary(BinOp::Shl), _) if is_whole => {
            let bits = scalar
                .body
                .as_int(vplan.invariant(own.inputs[1])?)?
                .to_u64()
                .filter(|bits| bits % 8 == 0 && *bits < 64)?;
            locate(scalar, vplan, own.inputs[0], shift + bits as usize / 8, places, record)
        }
        Kind::Op(Op::Cast(CastOp::ZExt), _) => locate(scalar, vplan, own.inputs[0], shift, places, record),
        Kind::Pick(ref fields) if own.ty == Type::I8 && *record.get_or_insert(own.inputs[0]) == own.inputs[0] => {
            let is_taken = places.get_mut(shift)?.replace(fields[0]).is_some();
            if is_taken { None } else { Some(()) }
        }
        _ => None,
    }
}
