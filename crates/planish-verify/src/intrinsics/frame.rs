//! Intrinsics that reach into a function's frame or its control flow.

use planish_ir::{AttrKind, Call, ConstKind, Inst, Intrinsic as I, Op, Type, Value};

use super::Site;
use crate::body::BodyChecker;
use crate::fault::{Blame, Check};
use crate::links::Link;

impl BodyChecker<'_, '_> {
    pub(super) fn check_escape(&mut self, inst: Inst, call: &Call<'_>) -> Check {
        let body = self.body;
        require!(body.block_of(inst) == body.entry(), "llvm.localescape is only for the entry block");
        require!(!std::mem::replace(&mut self.escapes_locals, true), "a function can call llvm.localescape only once");
        for value in call.args() {
            let is_static = match body.definition(self.strip_casts(value)) {
                Some((slot, Op::Alloca(alloca))) => {
                    body.block_of(slot) == body.entry()
                        && body.as_int(body.operand(slot, 0)).is_some()
                        && !alloca.inalloca
                }
                _ => body.ty(value).is_ptr() && value.as_const().is_some_and(|value| self.cx.is_zero(value)),
            };
            require!(is_static, "llvm.localescape takes only allocas of a fixed size in the entry block");
        }
        self.checker.link(Link::Escape(call.args().len() as u64));
        Ok(())
    }

    pub(super) fn check_recover(&mut self, inst: Inst) -> Check {
        let (body, cx) = (self.body, self.cx);
        let [function, _, slot] = body.first_operands(inst);
        let function = self.strip_casts(function).as_global();
        let function =
            function.filter(|&global| cx.global(global).as_function().is_some() && !cx.is_declaration(global));
        let function = require_some!(function, "llvm.localrecover must name a function that this module defines");
        self.checker.link(Link::Recover(function, body.as_int(slot).map_or(u64::MAX, |slot| slot.low_u64())));
        Ok(())
    }
}

impl Site<'_, '_, '_> {
    /// The type of the `alloca` that `pointer` is, behind any casts.
    pub(super) fn allocated_type(&self, pointer: Value) -> Option<Type> {
        match self.checker.body.definition(self.checker.strip_casts(pointer))? {
            (_, Op::Alloca(slot)) => Some(slot.ty),
            _ => None,
        }
    }

    pub(super) fn check_frame(&self) -> Check {
        let (body, cx, intrinsic) = (self.checker.body, self.cx, self.intrinsic);
        let global_at = |index| self.checker.strip_casts(self.arg(index)).as_global().map(|global| cx.global(global));
        match intrinsic {
            I::STACKPROTECTOR => {
                require!(self.allocated_type(self.arg(1)).is_some(), "the slot of {intrinsic} must be an `alloca`");
            }
            I::INIT_TRAMPOLINE => require!(
                global_at(1).is_some_and(|target| target.as_function().is_some()),
                "the second argument of {intrinsic} must be a function"
            ),
            I::GET_DYNAMIC_AREA_OFFSET => require!(
                self.result() == cx.int_ptr_type(Type::ptr(cx.data_layout().alloca_addr_space())),
                "{intrinsic} must give an integer as wide as a pointer into the stack"
            ),
            I::EH_EXCEPTIONCODE | I::EH_EXCEPTIONPOINTER => require!(
                matches!(body.definition(self.arg(0)), Some((_, Op::CatchPad))),
                "{intrinsic} must name a `catchpad`"
            ),
            I::CORO_ID => {
                let is_null = self.checker.strip_casts(self.arg(3)).as_const().is_some_and(|info| cx.is_zero(info));
                let table = global_at(3).and_then(|info| info.as_variable()).filter(|info| info.constant);
                let table = table.and_then(|table| table.initializer).map(|table| cx.const_kind(table));
                let is_table = matches!(table, Some(ConstKind::Aggregate(_)));
                require!(is_null || is_table, "the last argument of {intrinsic} must be null, or a constant table");
            }
            I::CALLBR_LANDINGPAD => self.check_callbr_landing()?,
            I::CALL_PREALLOCATED_SETUP => self.check_preallocation()?,
            I::CALL_PREALLOCATED_ARG | I::CALL_PREALLOCATED_TEARDOWN => {
                let is_set_up = self.checker.is_result_of(self.arg(0), I::CALL_PREALLOCATED_SETUP);
                require!(is_set_up, "{intrinsic} must name a call of llvm.call.preallocated.setup");
                let has_type = intrinsic != I::CALL_PREALLOCATED_ARG || cx.call_has(self.call, AttrKind::Preallocated);
                require!(has_type, "a call of {intrinsic} must be `preallocated`");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_callbr_landing(&self) -> Check {
        let (body, intrinsic) = (self.checker.body, self.intrinsic);
        let Some((jump, Op::CallBr(..))) = body.definition(self.arg(0)) else {
            fail!("{intrinsic} must name a `callbr`")
        };
        let block = body.block_of(self.inst);
        require!(
            body.predecessors(block).all(|source| source == body.block_of(jump))
                && body.targets(jump).skip(1).any(|target| target == block),
            "{intrinsic} must be in an indirect target of its `callbr`, which nothing else jumps to"
        );
        require!(body.first_inst(block) == Some(self.inst), "{intrinsic} must come first in its block");
        Ok(())
    }

    fn check_preallocation(&self) -> Check {
        let count = self.immediate(0)?;
        let mut calls = 0;
        self.checker
            .body
            .users(self.inst)
            .try_for_each(|user| self.check_preallocation_user(user, count, &mut calls).at(user))
    }

    fn check_preallocation_user(&self, user: Inst, count: u64, calls: &mut u32) -> Check {
        let (body, cx) = (self.checker.body, self.cx);
        let call = require_some!(body.call(user), "only calls can use the token of a preallocation");
        match body.intrinsic(user) {
            Some(I::CALL_PREALLOCATED_TEARDOWN) => {}
            Some(I::CALL_PREALLOCATED_ARG) => {
                let index = call.args().get(1).and_then(|index| body.as_int(index)?.to_u64());
                require!(
                    index.is_some_and(|index| index < count),
                    "a preallocated argument needs a constant index in range"
                );
            }
            _ => {
                *calls += 1;
                require!(*calls == 1, "only one call can use a preallocation");
                let preallocated =
                    (0..call.args().len()).filter(|&at| cx.call_arg_has(&call, at, AttrKind::Preallocated));
                let fits = count > 0 && preallocated.count() as u64 == count;
                require!(fits, "a call must have as many `preallocated` arguments as were set up, and at least one");
                let token = call.bundle("preallocated").and_then(|bundle| bundle.operands.get(0));
                require!(
                    token == Some(self.inst.into()),
                    "a call must name its preallocation in a \"preallocated\" bundle"
                );
            }
        }
        Ok(())
    }
}
