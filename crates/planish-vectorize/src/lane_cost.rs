//! What one operation costs as scalar code and on vectors, for both vectorizers.
//!
//! A cost is roughly a number of simple instructions.

use planish_analysis::Facts;
use planish_ir::{BinOp, Body, CastOp, Context, Inst, Intrinsic, Op, Symbols, Type, Value};
use planish_target::{LaneOp, VectorUnit};

/// What is done to each lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Op(Op),
    Call(Intrinsic),
}

/// What the lanes of an operand have in common.
#[doc(alias = "OperandValueInfo")]
#[derive(Clone, Copy, Default)]
pub(crate) struct OperandInfo {
    pub(crate) is_uniform: bool,
    /// A value that stands for all of them, if they are known beforehand.
    pub(crate) invariant: Option<Value>,
}

/// Whether `inst` is a 64-bit product of two 32-bit unsigned numbers, which vector units do in one instruction.
pub(crate) fn is_widening_product(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    let fits_half =
        |factor| Facts::new(symbols, body).known_bits(factor).is_some_and(|it| it.possible_ones() >> 32 == 0);
    body.op(inst) == Op::Binary(BinOp::Mul) && body.ty(inst) == Type::I64 && body.operands(inst).all(fits_half)
}

impl Operation {
    pub(crate) fn is_free(self) -> bool {
        matches!(self, Self::Op(Op::Freeze | Op::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr)))
    }

    pub(crate) fn is_resize(self) -> bool {
        matches!(self, Self::Op(Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt)))
    }

    /// Whether it converts from integers. Doubles convert to and from 32-bit integers at the price of those.
    pub(crate) fn is_priced_by_source(self) -> bool {
        matches!(self, Self::Op(Op::Cast(CastOp::SiToFp | CastOp::UiToFp)))
    }

    /// What it does to a lane of type `ty`, and how many times; `None` if no target has that for vectors.
    pub(crate) fn lane_op(
        self,
        cx: &Context,
        unit: VectorUnit,
        ty: Type,
        operand: impl Fn(usize) -> OperandInfo,
    ) -> Option<(LaneOp, u32)> {
        use Intrinsic as I;
        let constant = || cx.as_int(operand(1).invariant?.as_const()?);
        let is_zero = |place| operand(place).invariant.is_some_and(|value| value == cx.zero(ty));
        let is_power_of_two = || constant().and_then(|value| value.to_u64()).is_some_and(u64::is_power_of_two);
        let shift = |amount| if operand(amount).is_uniform { LaneOp::Shift } else { LaneOp::VariableShift };
        Some(match self {
            Self::Op(Op::Binary(op)) => match op {
                BinOp::Mul => (LaneOp::Multiply, 1),
                BinOp::AShr if ty == Type::I64 && matches!(unit, VectorUnit::Sse2 | VectorUnit::Avx2) => (shift(1), 3),
                BinOp::Shl | BinOp::LShr | BinOp::AShr => (shift(1), 1),
                BinOp::SDiv | BinOp::SRem if is_power_of_two() => (LaneOp::Shift, 4),
                _ if op.is_division() => constant().map(|_| (LaneOp::DivideByConstant, 1))?,
                BinOp::FDiv => (LaneOp::FloatDivide, 1),
                BinOp::FRem => return None,
                _ => (LaneOp::Simple, 1),
            },
            Self::Op(Op::Cast(CastOp::SiToFp | CastOp::FpToSi)) => (LaneOp::ConvertSigned, 1),
            Self::Op(Op::Cast(CastOp::UiToFp | CastOp::FpToUi)) => (LaneOp::ConvertUnsigned, 1),
            Self::Op(Op::ICmp(_)) => (LaneOp::Compare, 1),
            Self::Op(Op::Select) if ty != Type::I1 && !is_zero(1) && !is_zero(2) => (LaneOp::Select, 1),
            Self::Call(called) => match called {
                I::ABS | I::SMAX | I::SMIN | I::UMAX | I::UMIN => (LaneOp::Extremum, 1),
                I::SADD_SAT | I::SSUB_SAT | I::UADD_SAT | I::USUB_SAT => (LaneOp::Saturate, 1),
                I::BITREVERSE | I::CTLZ | I::CTPOP | I::CTTZ => (LaneOp::CountBits, 1),
                I::BSWAP => (LaneOp::Permute, 1),
                I::SQRT => (LaneOp::FloatDivide, 1),
                I::CEIL | I::FLOOR | I::FMA | I::NEARBYINT | I::RINT | I::ROUNDEVEN | I::TRUNC => (LaneOp::Round, 1),
                I::ROUND => (LaneOp::Round, 3),
                I::FSHL | I::FSHR => (shift(2), 3),
                I::SCMP | I::UCMP => (LaneOp::Compare, 3),
                // Only NEON has these, and x86's code generator does them a lane at a time.
                I::FPTOSI_SAT | I::FPTOUI_SAT if unit != VectorUnit::Neon => return None,
                I::FABS | I::FPTOSI_SAT | I::FPTOUI_SAT => (LaneOp::Simple, 1),
                I::FMULADD => (LaneOp::Simple, 2),
                _ => (LaneOp::Simple, 3),
            },
            Self::Op(_) => (LaneOp::Simple, 1),
        })
    }
}

/// The cost of one lane of [`Operation::lane_op`], as scalar code.
pub(crate) fn scalar(unit: VectorUnit, lane_op: Option<(LaneOp, u32)>) -> u32 {
    match lane_op {
        Some((LaneOp::DivideByConstant | LaneOp::FloatDivide, count)) => 4 * count,
        Some((LaneOp::Round | LaneOp::CountBits, count)) if unit == VectorUnit::Sse2 => 12 * count,
        Some((LaneOp::Saturate, count)) => 3 * count,
        Some((LaneOp::Extremum, count)) => 2 * count,
        Some((_, count)) => count,
        None => 12,
    }
}

/// How many registers `lanes` lanes of `bits` bits fill.
pub(crate) fn registers(unit: VectorUnit, bits: u32, lanes: u32) -> u32 {
    (bits * lanes).div_ceil(unit.register_bits())
}

/// The cost of changing the width of the lanes.
pub(crate) fn resize(unit: VectorUnit, from: u32, to: u32, lanes: u32) -> u32 {
    let (narrow, wide) = (from.min(to), from.max(to));
    if unit.has_mask_registers() || unit == VectorUnit::Avx2 && to > from {
        // One instruction for each wide register, and each but the first needs its part moved.
        return 2 * registers(unit, wide, lanes) - 1;
    }
    // Each round halves or doubles it.
    (narrow.ilog2()..wide.ilog2()).map(|log| registers(unit, 2 << log, lanes)).sum()
}
