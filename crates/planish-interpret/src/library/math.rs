//! `<math.h>`

use planish_eval::math::math_function;
use planish_ir::{BinOp, Flags, Intrinsic};
use smallvec::SmallVec;

use super::Args;
use crate::fault::Result;
use crate::lanes::{LaneOp, Operation};
use crate::machine::Machine;
use crate::value::{Lane, Scalar};

/// The operation of the function for `double` called `name`, and its number of arguments.
fn operation(name: &[u8]) -> Option<(LaneOp, usize)> {
    let (intrinsic, arity) = match name {
        b"fmod" => return Some((LaneOp::Binary(BinOp::FRem), 2)),
        b"fabs" => (Intrinsic::FABS, 1),
        b"sqrt" => (Intrinsic::SQRT, 1),
        b"floor" => (Intrinsic::FLOOR, 1),
        b"ceil" => (Intrinsic::CEIL, 1),
        b"trunc" => (Intrinsic::TRUNC, 1),
        b"round" => (Intrinsic::ROUND, 1),
        b"roundeven" | b"rint" | b"nearbyint" => (Intrinsic::ROUNDEVEN, 1),
        b"copysign" => (Intrinsic::COPYSIGN, 2),
        b"fmin" => (Intrinsic::MINNUM, 2),
        b"fmax" => (Intrinsic::MAXNUM, 2),
        b"ldexp" | b"scalbn" => (Intrinsic::LDEXP, 2),
        b"fma" => (Intrinsic::FMA, 3),
        _ => return math_function(name).map(|(function, arity)| (LaneOp::Approximate(function), arity)),
    };
    Some((LaneOp::Call(intrinsic), arity))
}

impl Machine<'_> {
    pub(super) fn call_math(&mut self, name: &[u8], args: &Args) -> Result<Option<Lane>> {
        let Some(kind) = args.result.float_kind() else { return Ok(None) };
        let unsuffixed = || operation(name.strip_suffix(b"f").or_else(|| name.strip_suffix(b"l"))?);
        let Some((op, arity)) = operation(name).or_else(unsuffixed) else { return Ok(None) };
        let scalar = Scalar { ty: args.result, width: kind.bits() };
        let mut lanes = SmallVec::<[Lane; 3]>::new();
        for (index, arg) in args.call.args.iter().enumerate() {
            let is_exponent = index == 1 && matches!(op, LaneOp::Call(Intrinsic::LDEXP));
            let width = if is_exponent { arg.ty.int_width() } else { (arg.ty == scalar.ty).then_some(scalar.width) };
            let Some(width) = width.filter(|_| args.call.args.len() == arity) else { return Ok(None) };
            lanes.push(Lane::read(&arg.words, width));
        }
        if lanes.is_empty() {
            return Ok(None);
        }
        let flags = args.call.body.flags(args.call.inst) & Flags::FAST;
        self.evaluator.apply(&Operation::new(op, flags, scalar, scalar), &lanes).map(Some)
    }
}
