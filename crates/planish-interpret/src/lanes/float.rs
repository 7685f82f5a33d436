//! Floating-point operations on operands that are not poison: NaN payloads, fast-math flags and denormal modes.

use planish_eval::{NoValue, Number, float, intrinsic};
use planish_ir::{BinOp, CastOp, Flags, Float, FloatKind, FpClass, Int, Intrinsic};
use smallvec::SmallVec;

use super::{Evaluator, LaneOp, Operation};
use crate::value::{Lane, State};

/// The flags that allow a result other than the correctly rounded one.
const REWRITING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

/// What `"denormal-fp-math"` says of an operation's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denormals {
    /// `ieee`, for inputs and results.
    Kept,
    PreserveSign,
    PositiveZero,
    /// Inputs or results may or may not be flushed.
    Dynamic,
}

impl Denormals {
    /// The mode for the attribute's value, which is `output` or `output,input`.
    pub(crate) fn parse(mode: &[u8]) -> Self {
        match mode.rsplit(|&byte| byte == b',').next() {
            _ if matches!(mode, b"" | b"ieee" | b"ieee,ieee") => Self::Kept,
            Some(b"preserve-sign") => Self::PreserveSign,
            Some(b"positive-zero") => Self::PositiveZero,
            _ => Self::Dynamic,
        }
    }

    fn flush(self, number: Float) -> Float {
        match self {
            Self::PreserveSign if number.is_denormal() => Float::zero(number.kind()).with_sign(number.is_negative()),
            Self::PositiveZero if number.is_denormal() => Float::zero(number.kind()),
            _ => number,
        }
    }
}

impl Evaluator {
    pub(super) fn float(&mut self, operation: &Operation, args: &[Lane]) -> Lane {
        let Operation { op, flags, operand, result, denormals } = *operation;
        let only_moves_bits = match op {
            LaneOp::Call(called) => intrinsic::only_moves_bits(called),
            _ => matches!(op, LaneOp::FNeg | LaneOp::FastMath),
        };
        let has_integer_second = matches!(op, LaneOp::Call(Intrinsic::LDEXP | Intrinsic::IS_FPCLASS));
        let (mut cause, mut has_denormal) = (State::empty(), false);
        let mut numbers = SmallVec::<[Number; 3]>::new();
        for (index, arg) in args.iter().enumerate() {
            let Some(kind) = operand.ty.float_kind().filter(|_| index == 0 || !has_integer_second) else {
                cause |= arg.state;
                numbers.push(Number::Int(arg.bits.clone()));
                continue;
            };
            let number = arg.to_float(kind);
            if float::breaks_flags(flags, number) {
                return Lane::poison(result.width);
            }
            cause |= arg.state - State::NAN;
            has_denormal |= denormals != Denormals::Kept && !only_moves_bits && number.is_denormal();
            numbers.push(Number::Float(if only_moves_bits { number } else { denormals.flush(number) }));
        }

        let number = match compute(operation, &numbers) {
            Ok(Number::Float(number)) if float::breaks_flags(flags, number) => return Lane::poison(result.width),
            Ok(number) => Some(number),
            Err(NoValue::Unknown) => None,
            Err(_) => return Lane::poison(result.width),
        };
        let lane = match &number {
            Some(Number::Float(number)) => Lane::from_float(*number),
            Some(Number::Int(bits)) => Lane::known(bits.clone()),
            None => self.guess(Int::zero(result.width)),
        };
        if !self.is_source() {
            return lane;
        }

        // The rest marks what other choices could change.
        let is_arithmetic = !only_moves_bits && result.ty.is_float();
        let may_flush = matches!(number, Some(Number::Float(number)) if number.is_denormal());
        let is_free = number.is_none()
            || !cause.is_empty()
            || has_denormal
            || is_arithmetic && (flags.intersects(REWRITING) || may_flush && denormals != Denormals::Kept)
            || has_several_results(op, &numbers, args);
        let may_give_poison = flags.intersects(Flags::POISONING)
            || matches!(op, LaneOp::Cast(CastOp::FpToSi | CastOp::FpToUi))
            || cause.contains(State::UNDEF);
        match number {
            _ if is_free && may_give_poison => Lane::poison(result.width),
            Some(Number::Float(number)) if !is_free => mark_sign_and_payload(operation, number, &numbers, args),
            _ if is_free => self.choice(lane.bits),
            _ => lane,
        }
    }
}

fn compute(operation: &Operation, numbers: &[Number]) -> planish_eval::Result<Number> {
    let Operation { op, flags, result, .. } = *operation;
    match (op, numbers) {
        // Which half has the sign depends on the byte order.
        (_, [Number::Float(a), ..]) if a.kind() == FloatKind::PpcFp128 => Err(NoValue::Unknown),
        (LaneOp::Binary(op), &[Number::Float(a), Number::Float(b)]) => float::binary(op, a, b).map(Number::Float),
        (LaneOp::FCmp(predicate), &[Number::Float(a), Number::Float(b)]) => {
            float::compare(predicate, a, b).map(|holds| Number::Int(Int::from_bool(holds)))
        }
        (LaneOp::Cast(op), [value]) => float::cast(op, flags, value, result.ty),
        (LaneOp::FNeg, &[Number::Float(a)]) => Ok(Number::Float(a.negated())),
        (LaneOp::FastMath, [value]) => Ok(value.clone()),
        (LaneOp::Call(Intrinsic::FMULADD), &[Number::Float(a), Number::Float(b), Number::Float(c)]) => {
            float::binary(BinOp::FAdd, float::binary(BinOp::FMul, a, b)?, c).map(Number::Float)
        }
        (LaneOp::Call(Intrinsic::SQRT), &[Number::Float(a)]) if a.is_nan() || a.is_negative() && !a.is_zero() => {
            Ok(Number::Float(Float::nan(a.kind())))
        }
        (LaneOp::Call(called), _) => intrinsic::lane(called, result.ty, numbers),
        (LaneOp::Approximate(function), [Number::Float(a), rest @ ..]) => {
            let host = |number: Float| float::to_host(number.convert(FloatKind::Double)?);
            let second = if let [Number::Float(b)] = rest { host(*b) } else { Some(0.0) };
            let value = host(*a).zip(second).and_then(|(x, y)| Float::from_f64(function(x, y)).convert(a.kind()));
            value.map(Number::Float).ok_or(NoValue::Unknown)
        }
        _ => Err(NoValue::Unknown),
    }
}

/// Whether the operation leaves a choice of results, even for these very operands.
fn has_several_results(op: LaneOp, numbers: &[Number], args: &[Lane]) -> bool {
    match (op, numbers) {
        (LaneOp::Approximate(_), _) => true,
        (LaneOp::Call(Intrinsic::FMULADD), &[Number::Float(a), Number::Float(b), Number::Float(c)]) => {
            let unfused = float::binary(BinOp::FMul, a, b).and_then(|product| float::binary(BinOp::FAdd, product, c));
            a.checked_mul_add(b, c) != unfused.ok()
        }
        (LaneOp::Call(Intrinsic::IS_FPCLASS), [_, Number::Int(classes)]) => {
            let nans = FpClass::from_bits_truncate(classes.low_u64() as u16) & (FpClass::SNAN | FpClass::QNAN);
            args[0].state.contains(State::NAN) && nans.bits().count_ones() == 1
        }
        _ => false,
    }
}

/// `result`, with the bits unknown that a NaN or an insignificant zero leaves open.
fn mark_sign_and_payload(operation: &Operation, result: Float, numbers: &[Number], args: &[Lane]) -> Lane {
    let lane = Lane::from_float(result);
    let is_zero = |index: usize| matches!(numbers.get(index), Some(Number::Float(number)) if number.is_zero());
    let has_free_nan = |index: usize| args[index].state.contains(State::NAN);
    let is_free_nan = match operation.op {
        LaneOp::FNeg | LaneOp::FastMath | LaneOp::Call(Intrinsic::FABS | Intrinsic::COPYSIGN) => has_free_nan(0),
        _ => result.is_nan(),
    };
    if is_free_nan {
        let exponent = Lane::from_float(Float::infinity(result.kind())).bits;
        return Lane { unknown: exponent.not(), state: State::NAN, ..lane };
    }
    let ignores_zero_sign = operation.flags.contains(Flags::NSZ);
    let has_free_sign = match operation.op {
        _ if ignores_zero_sign && result.is_zero() => true,
        LaneOp::Call(Intrinsic::COPYSIGN) => has_free_nan(1) || ignores_zero_sign && is_zero(1),
        LaneOp::Binary(BinOp::FDiv) => ignores_zero_sign && is_zero(1),
        LaneOp::Call(Intrinsic::MINNUM | Intrinsic::MAXNUM) => is_zero(0) && is_zero(1) && numbers[0] != numbers[1],
        _ => false,
    };
    if !has_free_sign {
        return lane;
    }
    let unknown = lane.bits.xor(&Lane::from_float(result.negated()).bits);
    Lane { unknown, state: State::CHOICE, ..lane }
}
