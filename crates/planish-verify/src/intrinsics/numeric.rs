//! Intrinsics on numbers, with their constrained and vector-predicated forms.

use planish_ir::{CastOp, FloatPredicate, IntPredicate, Intrinsic as I, Type};

use super::Site;
use crate::fault::Check;

/// The classes that `llvm.is.fpclass` can test for.
const ALL_CLASSES: u64 = 0x3ff;

const STATIC_ROUNDINGS: [&[u8]; 5] =
    [b"round.tonearest", b"round.tonearestaway", b"round.downward", b"round.upward", b"round.towardzero"];

/// A cast that takes and gives the same types as `intrinsic`, if that converts its first argument.
fn conversion(intrinsic: I) -> Option<CastOp> {
    Some(match intrinsic {
        I::EXPERIMENTAL_CONSTRAINED_FPTOSI | I::EXPERIMENTAL_CONSTRAINED_FPTOUI => CastOp::FpToSi,
        I::VP_FPTOSI | I::VP_FPTOUI | I::VP_LRINT | I::VP_LLRINT => CastOp::FpToSi,
        I::LRINT | I::LLRINT | I::LROUND | I::LLROUND => CastOp::FpToSi,
        I::EXPERIMENTAL_CONSTRAINED_SITOFP | I::EXPERIMENTAL_CONSTRAINED_UITOFP => CastOp::SiToFp,
        I::VP_SITOFP | I::VP_UITOFP => CastOp::SiToFp,
        I::EXPERIMENTAL_CONSTRAINED_FPTRUNC | I::VP_FPTRUNC => CastOp::FpTrunc,
        I::EXPERIMENTAL_CONSTRAINED_FPEXT | I::VP_FPEXT => CastOp::FpExt,
        I::VP_TRUNC => CastOp::Trunc,
        I::VP_ZEXT | I::VP_SEXT => CastOp::ZExt,
        I::VP_PTRTOINT => CastOp::PtrToInt,
        I::VP_INTTOPTR => CastOp::IntToPtr,
        _ => return None,
    })
}

impl Site<'_, '_, '_> {
    pub(super) fn check_numeric(&self) -> Check {
        let (cx, intrinsic) = (self.cx, self.intrinsic);
        let width = |ty: Type| u64::from(cx.scalar_type(ty).int_width().unwrap_or(0));
        if let Some(op) = conversion(intrinsic) {
            require!(
                cx.is_valid_cast(op, self.arg_type(0), self.result()),
                "{intrinsic} cannot convert between these types"
            );
        }
        match intrinsic {
            I::BSWAP => require!(width(self.result()) % 16 == 0, "{intrinsic} needs an even number of bytes"),
            I::SCMP | I::UCMP => {
                require!(width(self.result()) >= 2, "the result of {intrinsic} needs at least two bits");
                require!(
                    self.lanes(self.result()) == self.lanes(self.arg_type(0)),
                    "{intrinsic} must keep the number of lanes"
                );
            }
            I::SMUL_FIX | I::SMUL_FIX_SAT | I::SDIV_FIX | I::SDIV_FIX_SAT => {
                require!(
                    self.immediate(2)? < width(self.result()),
                    "the scale of {intrinsic} must be less than its width"
                );
            }
            I::UMUL_FIX | I::UMUL_FIX_SAT | I::UDIV_FIX | I::UDIV_FIX_SAT => {
                require!(
                    self.immediate(2)? <= width(self.result()),
                    "the scale of {intrinsic} cannot exceed its width"
                );
            }
            I::IS_FPCLASS | I::VP_IS_FPCLASS => self.check_limits(&[ALL_CLASSES])?,
            I::FPTRUNC_ROUND => require!(
                self.text(1).is_some_and(|mode| STATIC_ROUNDINGS.contains(&mode)),
                "{intrinsic} must name a rounding mode that is not dynamic"
            ),
            I::VP_ICMP => require!(
                self.text(2).and_then(IntPredicate::from_keyword).is_some(),
                "{intrinsic} must name a predicate of `icmp`"
            ),
            I::VP_FCMP => self.check_float_predicate()?,
            _ if intrinsic.name().starts_with("llvm.experimental.constrained.") => self.check_constrained()?,
            _ => {}
        }
        Ok(())
    }

    fn check_float_predicate(&self) -> Check {
        let predicate = self.text(2).and_then(FloatPredicate::from_keyword);
        let compares = !matches!(predicate, None | Some(FloatPredicate::False | FloatPredicate::True));
        require!(compares, "{} must name a predicate of `fcmp`", self.intrinsic);
        Ok(())
    }

    /// The last argument says what becomes of exceptions. Any metadata before it is a predicate or a rounding mode.
    fn check_constrained(&self) -> Check {
        let intrinsic = self.intrinsic;
        let params = &self.cx.signature(self.call.info.signature).params;
        let last = params.len() - 1;
        require!(
            matches!(self.text(last), Some(b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict")),
            "{intrinsic} must name a behavior for exceptions"
        );
        match intrinsic {
            I::EXPERIMENTAL_CONSTRAINED_FCMP | I::EXPERIMENTAL_CONSTRAINED_FCMPS => {
                return self.check_float_predicate();
            }
            I::EXPERIMENTAL_CONSTRAINED_LRINT
            | I::EXPERIMENTAL_CONSTRAINED_LLRINT
            | I::EXPERIMENTAL_CONSTRAINED_LROUND
            | I::EXPERIMENTAL_CONSTRAINED_LLROUND => {
                require!(!params[0].is_vector() && !self.result().is_vector(), "{intrinsic} does not work on vectors");
            }
            _ => {}
        }
        let is_mode = |mode: &[u8]| mode == b"round.dynamic" || STATIC_ROUNDINGS.contains(&mode);
        require!(
            params[last - 1] != Type::METADATA || self.text(last - 1).is_some_and(is_mode),
            "{intrinsic} must name a rounding mode"
        );
        Ok(())
    }
}
