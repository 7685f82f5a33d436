//! `<math.h>`

use planish_ir::{BinOp, Flags, Intrinsic};
use smallvec::SmallVec;

use super::Args;
use crate::fault::Result;
use crate::lanes::{LaneOp, Operation};
use crate::machine::Machine;
use crate::value::{Lane, Scalar};

/// A function of one or two numbers, as the host computes it.
type HostFunction = fn(f64, f64) -> f64;

/// The function called `name` whose last bits are up to the C library, and its number of arguments.
pub(crate) fn math_function(name: &[u8]) -> Option<(HostFunction, usize)> {
    let unary: HostFunction = match name {
        b"pow" => return Some((f64::powf, 2)),
        b"atan2" => return Some((f64::atan2, 2)),
        b"hypot" => return Some((f64::hypot, 2)),
        b"sin" => |x, _| x.sin(),
        b"cos" => |x, _| x.cos(),
        b"tan" => |x, _| x.tan(),
        b"asin" => |x, _| x.asin(),
        b"acos" => |x, _| x.acos(),
        b"atan" => |x, _| x.atan(),
        b"sinh" => |x, _| x.sinh(),
        b"cosh" => |x, _| x.cosh(),
        b"tanh" => |x, _| x.tanh(),
        b"exp" => |x, _| x.exp(),
        b"exp2" => |x, _| x.exp2(),
        b"exp10" => |x, _| 10f64.powf(x),
        b"expm1" => |x, _| x.exp_m1(),
        b"log" => |x, _| x.ln(),
        b"log2" => |x, _| x.log2(),
        b"log10" => |x, _| x.log10(),
        b"log1p" => |x, _| x.ln_1p(),
        b"cbrt" => |x, _| x.cbrt(),
        _ => return None,
    };
    Some((unary, 1))
}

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
