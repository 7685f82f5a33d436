//! The operand bundles that LLVM gives a meaning to.

use planish_ir::{AttrKind, Call, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::BodyChecker;
use crate::fault::Check;

/// A call has at most one of each.
const UNIQUE_TAGS: &[&str] = &[
    "cfguardtarget",
    "clang.arc.attachedcall",
    "convergencectrl",
    "deopt",
    "funclet",
    "gc-live",
    "gc-transition",
    "kcfi",
    "preallocated",
    "ptrauth",
];

/// The functions that may be attached to a call, to take over the object that it returns.
const ATTACHED: [(Intrinsic, &str); 3] = [
    (Intrinsic::OBJC_RETAIN_AUTORELEASED_RETURN_VALUE, "objc_retainAutoreleasedReturnValue"),
    (Intrinsic::OBJC_CLAIM_AUTORELEASED_RETURN_VALUE, "objc_claimAutoreleasedReturnValue"),
    (Intrinsic::OBJC_UNSAFE_CLAIM_AUTORELEASED_RETURN_VALUE, "objc_unsafeClaimAutoreleasedReturnValue"),
];

impl BodyChecker<'_, '_> {
    pub(super) fn check_bundles(&self, call: &Call<'_>) -> Check {
        let (body, cx) = (self.body, self.cx);
        let mut seen = [false; UNIQUE_TAGS.len()];
        for bundle in call.bundles() {
            let Some(index) = UNIQUE_TAGS.iter().position(|&tag| cx.str(bundle.tag) == tag) else { continue };
            let tag = UNIQUE_TAGS[index];
            require!(!std::mem::replace(&mut seen[index], true), "a call can have only one \"{tag}\" bundle");
            if matches!(tag, "deopt" | "gc-live" | "gc-transition") {
                continue;
            }
            let is_i32 = |value| body.as_int(value).is_some_and(|value| value.width() == 32);
            match (tag, &*bundle.operands.collect::<SmallVec<[Value; 2]>>()) {
                ("ptrauth", &[key, discriminator]) => {
                    let fits = is_i32(key) && body.ty(discriminator) == Type::I64;
                    require!(fits, "a \"ptrauth\" bundle must hold a constant i32 and an i64");
                    let callee = call.direct_callee().filter(|&callee| cx.global(callee).as_function().is_some());
                    require!(callee.is_none(), "a direct call cannot have a \"ptrauth\" bundle");
                }
                ("ptrauth", _) => fail!("a \"ptrauth\" bundle must have two operands"),
                ("kcfi", &[hash]) => require!(is_i32(hash), "a \"kcfi\" bundle must hold a constant i32"),
                ("funclet", &[pad]) => require!(
                    matches!(body.definition(pad), Some((_, Op::CatchPad | Op::CleanupPad))),
                    "a \"funclet\" bundle must name a `catchpad` or a `cleanuppad`"
                ),
                ("preallocated", &[token]) => require!(
                    self.is_result_of(token, Intrinsic::CALL_PREALLOCATED_SETUP),
                    "a \"preallocated\" bundle must name a call of llvm.call.preallocated.setup"
                ),
                ("clang.arc.attachedcall", &[function]) => self.check_attached_call(call, function)?,
                (_, [_]) => {}
                _ => fail!("a \"{tag}\" bundle must have one operand"),
            }
        }
        Ok(())
    }

    pub(crate) fn is_result_of(&self, value: Value, intrinsic: Intrinsic) -> bool {
        value.as_inst().is_some_and(|inst| self.body.intrinsic(inst) == Some(intrinsic))
    }

    fn check_attached_call(&self, call: &Call<'_>, attached: Value) -> Check {
        let cx = self.cx;
        let result = cx.signature(call.info.signature).result;
        require!(
            result.is_ptr() || result.is_void() && cx.call_has(call, AttrKind::NoReturn),
            "a call with a \"clang.arc.attachedcall\" bundle must return a pointer, or be void and `noreturn`"
        );
        let function = attached.as_global().filter(|&global| cx.global(global).as_function().is_some());
        let is_known = function.is_some_and(|function| {
            let (intrinsic, name) = (cx.intrinsic_of(function), cx.str(cx.global_name(function)));
            ATTACHED.iter().any(|known| intrinsic == Some(known.0) || name == known.1)
        });
        require!(is_known, "a \"clang.arc.attachedcall\" bundle must name a function that retains or claims a result");
        Ok(())
    }
}
