//! `musttail`: the call must be able to reuse its caller's frame.

use planish_ir::AttrKind::*;
use planish_ir::{AttrKind, AttrSet, Call, CallConv, CastOp, Context, Inst, Op, Value};

use super::BodyChecker;
use crate::fault::Check;

/// The attributes that change how an argument is passed.
const PASSING: [AttrKind; 10] =
    [StructRet, ByVal, InAlloca, InReg, AlignStack, SwiftSelf, SwiftAsync, SwiftError, Preallocated, ByRef];

/// Those among them that the conventions made for tail calls cannot honour.
const NOT_FOR_TAIL_CONVENTIONS: [AttrKind; 5] = [InAlloca, InReg, SwiftError, Preallocated, ByRef];

fn are_passed_alike(cx: &Context, ours: AttrSet, theirs: AttrSet) -> bool {
    let is_in_memory = ours.has_any(cx, &[ByVal, ByRef]);
    PASSING.iter().all(|&kind| ours.get(cx, kind) == theirs.get(cx, kind))
        && (!is_in_memory || ours.align(cx) == theirs.align(cx))
}

impl BodyChecker<'_, '_> {
    pub(super) fn check_musttail(&self, inst: Inst, call: &Call<'_>, is_intrinsic: bool) -> Check {
        let cx = self.cx;
        let (caller, callee) = (cx.signature(self.body.signature()), cx.signature(call.info.signature));
        let (ours, theirs, conv) = (self.function.attrs, call.info.attrs, call.info.conv);
        require!(caller.variadic == callee.variadic, "a `musttail` call must be variadic exactly if its caller is");
        require!(caller.result == callee.result, "a `musttail` call must have its caller's result type");
        require!(self.function.conv == conv, "a `musttail` call must have its caller's calling convention");
        self.check_returns_at_once(inst)?;

        if matches!(conv, CallConv::TAIL | CallConv::SWIFT_TAIL) {
            for kind in NOT_FOR_TAIL_CONVENTIONS {
                let found = ours.find_param(cx, kind).or(theirs.find_param(cx, kind));
                require!(found.is_none(), "with `{conv}`, neither side of a `musttail` call can have `{kind}`");
            }
            require!(!caller.variadic, "with `{conv}`, a `musttail` call cannot be variadic");
            return Ok(());
        }
        require!(is_intrinsic || caller.params == callee.params, "a `musttail` call must have its caller's parameters");
        require!(
            (0..caller.params.len()).all(|index| are_passed_alike(cx, ours.param(cx, index), theirs.param(cx, index))),
            "a `musttail` call must pass its arguments as its caller received them"
        );
        Ok(())
    }

    fn check_returns_at_once(&self, call: Inst) -> Check {
        let body = self.body;
        let casts_result = |&next: &Inst| body.op(next) == Op::Cast(CastOp::BitCast) && body.operand(next, 0) == call;
        let result = body.next_inst(call).filter(casts_result).unwrap_or(call);
        let ret = body.next_inst(result).filter(|&next| body.op(next) == Op::Ret);
        let ret = require_some!(ret, "a `musttail` call must be followed by `ret`");
        let is_undefined = |value: Value| value.as_const().is_some_and(|value| self.cx.is_undef_or_poison(value));
        require!(
            body.operands(ret).all(|value| value == result || is_undefined(value)),
            "the result of a `musttail` call must be returned"
        );
        Ok(())
    }
}
