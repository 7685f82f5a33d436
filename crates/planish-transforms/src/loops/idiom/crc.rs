//! A cyclic redundancy check that is computed a bit at a time. Its eight steps for a byte become one lookup in a table.
//!
//! The step is recognized by what it computes, however it is spelled: each bit of the next value must be an exclusive or
//! of the right bits of the last.

use std::cell::Cell;

use planish_analysis::{Induction, Patterns};
use planish_ir::{BinOp, Block, Body, CastOp, Const, Flags, GlobalData, Inst, IntPredicate, Op, Type, Value};

use super::emitter::Emitter;

/// Those of a loop over the bits of a byte.
pub(super) const BACKEDGES: u64 = 7;
/// How many values are visited for one step.
const MAX_VISITS: u32 = 64;

#[doc(alias = "HashRecognize")]
pub(super) struct Crc {
    /// The value after a step.
    pub(super) result: Inst,
    /// Whether the bits move down.
    is_reflected: bool,
    polynomial: u64,
    /// The bits that a step may leave set.
    mask: u64,
    /// The first values of the check and of any data that is shifted in, each with the lowest place of the byte that
    /// decides the eight steps.
    inputs: Vec<(Value, u32)>,
}

/// The exclusive or of a constant, of some bits of the check, and of some of the data, which have the upper half.
#[derive(Clone, Copy, Default, PartialEq)]
struct Bit {
    constant: bool,
    inputs: u128,
}

impl Bit {
    const ONE: Self = Self { constant: true, inputs: 0 };

    fn input(place: u32) -> Self {
        Self { constant: false, inputs: 1 << place }
    }

    fn xor(self, other: Self) -> Self {
        Self { constant: self.constant != other.constant, inputs: self.inputs ^ other.inputs }
    }

    /// `None` unless one of the two is a constant.
    fn and(self, other: Self) -> Option<Self> {
        let (known, rest) = if self.inputs == 0 { (self, other) } else { (other, self) };
        (known.inputs == 0).then(|| if known.constant { rest } else { Self::default() })
    }
}

/// Finds the bits of values in one iteration, lowest first.
struct Evaluator<'a> {
    body: &'a Body,
    header: Block,
    check: Inst,
    data: Cell<Option<Inst>>,
    visits: Cell<u32>,
}

impl Crc {
    pub(super) fn of(body: &Body, induction: &Induction<'_>, header: Block) -> Option<Self> {
        let is_computed_first = |&result: &Inst| {
            matches!(body.op(result), Op::Select | Op::Binary(BinOp::Xor | BinOp::And) | Op::Cast(CastOp::Trunc))
                && body.block_of(result) == header
        };
        body.phis(header).find_map(|check| {
            let result = body.incoming_from(check, induction.latch())?.as_inst().filter(is_computed_first)?;
            induction.backedge_count()?.as_u64().filter(|&count| count == BACKEDGES)?;
            Self::of_phi(
                &Evaluator { body, header, check, data: Cell::new(None), visits: Cell::new(0) },
                induction,
                result,
            )
        })
    }

    fn of_phi(evaluator: &Evaluator<'_>, induction: &Induction<'_>, result: Inst) -> Option<Self> {
        let body = evaluator.body;
        let bits = evaluator.bits(result.into()).filter(|bits| matches!(bits.len(), 8 | 16 | 32 | 64))?;
        let width = bits.iter().rposition(|&bit| bit != Bit::default())? as u32 + 1;
        [true, false].into_iter().find_map(|is_reflected| {
            // Bits that move up may be cut off by a mask.
            let width = if is_reflected { bits.len() as u32 } else { width };
            // What is left of each bit without its neighbour must be nothing, or the one bit that is fed back.
            let neighbour = |place: u32, first: u32, width: u32| {
                let from =
                    if is_reflected { Some(place + 1).filter(|&from| from < width) } else { place.checked_sub(1) };
                from.map_or(Bit::default(), |from| Bit::input(first + from))
            };
            let rests = (0..width).zip(&bits).map(|(place, bit)| bit.xor(neighbour(place, 0, bits.len() as u32)));
            let feedback = rests.clone().find(|&rest| rest != Bit::default()).filter(|rest| !rest.constant)?;
            let mut polynomial = 0;
            for (place, rest) in rests.enumerate().filter(|&(_, rest)| rest != Bit::default()) {
                polynomial |= (rest == feedback).then_some(1 << place)?;
            }

            let byte_of = |phi: Inst, places: u64, width: u32| {
                let lowest =
                    places.is_power_of_two().then(|| places.ilog2())?.checked_sub(if is_reflected { 0 } else { 7 })?;
                (lowest + 8 <= width).then_some((body.incoming_from(phi, induction.preheader())?, lowest))
            };
            let mut inputs = vec![byte_of(evaluator.check, feedback.inputs as u64, width)?];
            if let Some(data) = evaluator.data.get() {
                let shifted = evaluator.bits(body.incoming_from(data, induction.latch())?)?;
                let length = shifted.len() as u32;
                (0..length).map(|place| neighbour(place, 64, length)).eq(shifted).then_some(())?;
                inputs.push(byte_of(data, (feedback.inputs >> 64) as u64, length)?);
            }
            Some(Self { result, is_reflected, polynomial, mask: u64::MAX >> (64 - width), inputs })
        })
    }

    /// What eight steps add to the shifted check, if the byte that decides them is `byte`.
    fn entry(&self, byte: u64) -> u64 {
        let (lowest, mut added) = (self.inputs[0].1, 0);
        for step in 0..8 {
            let (own, tested) = if self.is_reflected { (step, lowest) } else { (7 - step, lowest + 7) };
            let is_set = (byte >> own ^ added >> tested) & 1 == 1;
            added = if self.is_reflected { added >> 1 } else { added << 1 } ^ if is_set { self.polynomial } else { 0 };
        }
        added & self.mask
    }

    pub(super) fn expand(&self, out: &mut Emitter<'_, '_>) -> Value {
        let (symbols, ty) = (out.symbols, out.body.ty(self.result));
        // An index must not be poison, though the loop would only have passed that on.
        let firsts: Vec<Value> = self.inputs.iter().map(|&(first, _)| out.expand(&out.expr(first).frozen())).collect();
        let mut index = out.int(Type::I8, 0);
        for (&first, &(_, lowest)) in firsts.iter().zip(&self.inputs) {
            let byte = out.binary(BinOp::LShr, first, out.int(out.body.ty(first), lowest.into()));
            let byte = out.resized(byte, Type::I8);
            index = out.binary(BinOp::Xor, index, byte);
        }
        let index = out.resized(index, Type::I32);

        let entries: Vec<Const> = (0..256).map(|byte| symbols.int(ty, self.entry(byte) as i64)).collect();
        let (table_type, align) = (symbols.array_type(ty, 256), symbols.abi_align(ty));
        let data = GlobalData::private_constant(table_type, symbols.aggregate(table_type, &entries));
        let space = symbols.data_layout().globals_addr_space();
        let table = symbols.request_global(out.body, "crc.table", space, GlobalData { align: Some(align), ..data });
        let mut builder = out.expander.builder(out.body);
        let address = builder.gep(Flags::INBOUNDS | Flags::NUSW | Flags::NUW, ty, table, &[index]);
        let entry = builder.load(ty, address, align).into();
        if ty == Type::I8 {
            return entry;
        }
        let shifted = out.binary(if self.is_reflected { BinOp::LShr } else { BinOp::Shl }, firsts[0], out.int(ty, 8));
        let shifted = out.binary(BinOp::And, shifted, out.int(ty, self.mask as i64));
        out.binary(BinOp::Xor, shifted, entry)
    }
}

impl Evaluator<'_> {
    fn bits(&self, value: Value) -> Option<Vec<Bit>> {
        let (body, zero) = (self.body, Bit::default());
        let width = body.ty(value).int_width().filter(|&width| width <= 64)?;
        if let Some(constant) = body.as_int(value) {
            return Some(
                (0..width).map(|place| Bit { constant: constant.low_u64() >> place & 1 == 1, inputs: 0 }).collect(),
            );
        }
        let (inst, op) = body.definition(value).filter(|_| self.visits.replace(self.visits.get() + 1) < MAX_VISITS)?;
        let operand = |index| self.bits(body.operand(inst, index));
        let resized = |mut bits: Vec<Bit>, fill| {
            bits.resize(width as usize, fill);
            Some(bits)
        };
        // The only bit of `bits` that is not known to be clear, with its place.
        let sole = |bits: Vec<Bit>| {
            let mut set = bits.into_iter().enumerate().filter(|&(_, bit)| bit != zero);
            set.next().filter(|_| set.next().is_none())
        };
        let amount =
            || body.as_int(body.operand(inst, 1))?.to_u64().filter(|&by| by < width.into()).map(|by| by as usize);
        match op {
            Op::Phi if inst == self.check => Some((0..width).map(Bit::input).collect()),
            Op::Phi
                if body.block_of(inst) == self.header
                    && self.data.replace(Some(inst)).is_none_or(|data| data == inst) =>
            {
                Some((64..64 + width).map(Bit::input).collect())
            }
            Op::Cast(CastOp::Trunc | CastOp::ZExt) => resized(operand(0)?, zero),
            Op::Cast(CastOp::SExt) => operand(0).and_then(|bits| resized(bits.clone(), *bits.last()?)),
            Op::Binary(BinOp::Xor) => Some(operand(0)?.into_iter().zip(operand(1)?).map(|(a, b)| a.xor(b)).collect()),
            Op::Binary(BinOp::And) => operand(0)?.into_iter().zip(operand(1)?).map(|(a, b)| a.and(b)).collect(),
            Op::Binary(BinOp::Shl) => resized([vec![zero; amount()?], operand(0)?].concat(), zero),
            Op::Binary(BinOp::LShr) => resized(operand(0)?.split_off(amount()?), zero),
            Op::Binary(BinOp::AShr) => operand(0).and_then(|bits| resized(bits[amount()?..].to_vec(), *bits.last()?)),
            Op::Binary(BinOp::Sub) if body.is_zero(body.operand(inst, 0)) => {
                sole(operand(1)?).and_then(|(place, bit)| resized(vec![zero; place], bit))
            }
            Op::Binary(BinOp::Mul) => {
                let (_, bit) = sole(operand(0)?).filter(|&(place, _)| place == 0)?;
                operand(1)?.into_iter().map(|factor| factor.and(bit)).collect()
            }
            Op::ICmp(predicate) => {
                let bound = body.operand(inst, 1);
                Some(vec![match predicate {
                    IntPredicate::Ne if body.is_zero(bound) => sole(operand(0)?)?.1,
                    IntPredicate::Eq if body.is_zero(bound) => sole(operand(0)?)?.1.xor(Bit::ONE),
                    IntPredicate::Slt if body.is_zero(bound) => *operand(0)?.last()?,
                    IntPredicate::Sgt if body.is_all_ones(bound) => operand(0)?.last()?.xor(Bit::ONE),
                    _ => return None,
                }])
            }
            Op::Select => {
                let (condition, arms) = (operand(0)?[0], operand(1)?.into_iter().zip(operand(2)?));
                arms.map(|(if_true, if_false)| Some(if_false.xor(condition.and(if_true.xor(if_false))?))).collect()
            }
            _ => None,
        }
    }
}
