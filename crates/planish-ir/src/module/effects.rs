//! What running an instruction may do besides giving its result. For a call, that needs the callee's attributes.

use super::Symbols;
use crate::{AttrKind, AttrList, Body, Bundles, Call, Inst, Intrinsic, MemoryEffects, ModRef, Op};

/// The effects of instructions.
impl Symbols {
    /// The attributes of the function that `call` calls directly and with the right type; otherwise none.
    #[inline]
    pub fn callee_attrs(&self, call: &Call<'_>) -> AttrList {
        let callee = call.direct_callee().map(|callee| self.global(callee));
        let function =
            callee.filter(|callee| callee.value_type == call.info.signature).and_then(|callee| callee.as_function());
        function.map_or(AttrList::EMPTY, |function| call.learnt_attrs().unwrap_or(function.attrs))
    }

    /// Whether the call site or its callee has the function attribute `kind`. `llvm.eh.sjlj.setjmp` counts as
    /// `returns_twice`, which its declaration does not say.
    #[doc(alias = "hasFnAttr")]
    #[inline]
    pub fn call_has(&self, call: &Call<'_>, kind: AttrKind) -> bool {
        let intrinsic = || self.intrinsic_of(call.direct_callee()?);
        let is_stated = || call.info.attrs.has(self, kind) || self.callee_attrs(call).has(self, kind);
        self.may_have_function_attr(kind) && is_stated()
            || kind == AttrKind::ReturnsTwice && intrinsic() == Some(Intrinsic::EH_SJLJ_SETJMP)
    }

    /// Whether the call site or its callee has `kind` on the argument at `index`.
    #[doc(alias = "paramHasAttr")]
    pub fn call_arg_has(&self, call: &Call<'_>, index: usize, kind: AttrKind) -> bool {
        [call.info.attrs, self.callee_attrs(call)].iter().any(|attrs| attrs.param(self, index).has(self, kind))
    }

    /// Whether the call site or its callee has `kind` on the result.
    #[doc(alias = "hasRetAttr")]
    pub fn call_result_has(&self, call: &Call<'_>, kind: AttrKind) -> bool {
        [call.info.attrs, self.callee_attrs(call)].iter().any(|attrs| attrs.ret(self).has(self, kind))
    }

    /// The memory that `call` may access.
    #[doc(alias = "getMemoryEffects")]
    #[inline]
    pub fn call_memory(&self, call: &Call<'_>) -> MemoryEffects {
        if call.info.bundles != Bundles::NONE {
            return self.memory_with_bundles(call);
        }
        call.info.attrs.memory(self) & self.callee_attrs(call).memory(self)
    }

    #[cold]
    fn memory_with_bundles(&self, call: &Call<'_>) -> MemoryEffects {
        if call.has_attached_call() {
            return MemoryEffects::ANY;
        }
        // Any other bundle can add to what the callee does, but the call site's own attributes allow for that.
        let is_assume =
            || call.direct_callee().is_some_and(|callee| self.str(self.global_name(callee)) == "llvm.assume");
        let of_bundles = call.bundles().filter(|_| !is_assume()).map(|bundle| match &**self.str(bundle.tag) {
            b"ptrauth" | b"kcfi" | b"convergencectrl" | b"deactivation-symbol" => MemoryEffects::all(ModRef::None),
            b"deopt" | b"funclet" => MemoryEffects::all(ModRef::Ref),
            _ => MemoryEffects::all(ModRef::ModRef),
        });
        let of_callee = of_bundles.fold(self.callee_attrs(call).memory(self), |all, one| all | one);
        call.info.attrs.memory(self) & of_callee
    }

    /// Whether `body` calls a function like `setjmp`, whose second return is an edge that the CFG does not show.
    #[doc(alias = "callsFunctionThatReturnsTwice")]
    pub fn has_call_that_returns_twice(&self, body: &Body) -> bool {
        let mut calls = body.calls_in_any_order().filter_map(|inst| body.call(inst));
        (self.may_have_function_attr(AttrKind::ReturnsTwice) || self.may_declare(Intrinsic::EH_SJLJ_SETJMP))
            && calls.any(|call| self.call_has(&call, AttrKind::ReturnsTwice))
    }

    /// Whether `inst` may read or write memory. An ordered or volatile access counts as both.
    #[doc(alias("mayReadFromMemory", "mayWriteToMemory"))]
    #[inline]
    #[track_caller]
    pub fn memory_access(&self, body: &Body, inst: Inst) -> ModRef {
        match body.op(inst) {
            op if !op.can_access_memory() => ModRef::None,
            Op::Load(access) if access.is_unordered() => ModRef::Ref,
            Op::Store(access) if access.is_unordered() => ModRef::Mod,
            _ => body.call(inst).map_or(ModRef::ModRef, |call| self.call_memory(&call).overall()),
        }
    }

    /// Whether an exception may leave `inst`, for one of its own successors or for the caller.
    #[doc(alias = "mayThrow")]
    #[inline]
    #[track_caller]
    pub fn may_unwind(&self, body: &Body, inst: Inst) -> bool {
        match body.call(inst) {
            Some(call) => !self.call_has(&call, AttrKind::NoUnwind),
            None => matches!(body.op(inst), Op::Resume | Op::CleanupRet | Op::CatchSwitch { .. }),
        }
    }

    /// Whether `inst` is certain to finish, by returning or unwinding.
    #[doc(alias = "willReturn")]
    #[inline]
    #[track_caller]
    pub fn will_finish(&self, body: &Body, inst: Inst) -> bool {
        match body.call(inst) {
            Some(call) => self.call_has(&call, AttrKind::WillReturn) && !call.has_attached_call(),
            // A volatile access may be to a device that stops the program.
            None => body.op(inst).access().is_none_or(|access| !access.volatile),
        }
    }

    /// Whether, once `inst` starts, the instruction after it or a successor is certain to.
    #[doc(alias = "isGuaranteedToTransferExecutionToSuccessor")]
    #[inline]
    #[track_caller]
    pub fn always_continues(&self, body: &Body, inst: Inst) -> bool {
        !matches!(body.op(inst), Op::Ret | Op::Unreachable | Op::CatchPad)
            && !self.may_unwind(body, inst)
            && self.will_finish(body, inst)
    }

    /// Whether `inst` may write memory, unwind or never finish. Undefined behaviour does not count.
    #[doc(alias = "mayHaveSideEffects")]
    #[inline]
    #[track_caller]
    pub fn has_side_effects(&self, body: &Body, inst: Inst) -> bool {
        self.memory_access(body, inst).writes()
            || self.may_unwind(body, inst)
            || !self.will_finish(body, inst)
            || body.call(inst).and_then(|call| call.inline_asm()).is_some_and(|asm| asm.side_effects)
    }
}
