//! Intrinsics for garbage collectors: roots, barriers and statepoints.

use planish_ir::{AttrKind, Call, Inst, Intrinsic as I, MemoryKind, Op, Type, Value};

use super::Site;
use crate::fault::{Blame, Check, broken};

// The fixed arguments of a statepoint. Those of the wrapped call follow, and then two zeros.
const PATCH_BYTES: usize = 1;
const CALLEE: usize = 2;
const ARG_COUNT: usize = 3;
const FLAGS: usize = 4;
const FIRST_ARG: usize = 5;

/// The collectors whose pointers are exactly those of address space 1.
const MOVING_COLLECTORS: [&[u8]; 2] = [b"statepoint-example", b"coreclr"];

impl Site<'_, '_, '_> {
    pub(super) fn check_collector(&self) -> Check {
        match self.intrinsic {
            I::GCREAD | I::GCWRITE => {}
            I::GCROOT => self.check_root()?,
            I::EXPERIMENTAL_GC_STATEPOINT => self.check_statepoint()?,
            I::EXPERIMENTAL_GC_RESULT => self.check_statepoint_result()?,
            I::EXPERIMENTAL_GC_RELOCATE => return self.check_relocation(),
            _ => return Ok(()),
        }
        require!(!self.checker.function.gc.is_empty(), "{} needs a function with a `gc`", self.intrinsic);
        Ok(())
    }

    fn check_root(&self) -> Check {
        let held = require_some!(self.allocated_type(self.arg(0)), "a root must be an `alloca`");
        let note = require_some!(self.arg(1).as_const(), "the second argument of llvm.gcroot must be a constant");
        require!(
            held.is_ptr() || !self.cx.is_zero(note),
            "a root that is not a pointer needs a second argument that is not null"
        );
        Ok(())
    }

    fn check_statepoint(&self) -> Check {
        let (body, cx) = (self.checker.body, self.cx);
        let memory = cx.call_memory(self.call);
        require!(memory.writes() && !memory.is_only(MemoryKind::Arg), "a statepoint must be free to write all memory");
        require!(
            self.immediate(PATCH_BYTES)? as i32 >= 0,
            "a statepoint cannot have a negative number of bytes to patch"
        );
        require!(self.immediate(FLAGS)? <= 3, "a statepoint has unknown flags");
        let wrapped = cx.as_function(self.check_element_type(CALLEE)?);
        let wrapped = require_some!(wrapped, "the `elementtype` of a statepoint's callee must be a function type");
        let count = self.immediate(ARG_COUNT)? as usize;
        require!(
            count == wrapped.params.len() || wrapped.variadic && count > wrapped.params.len(),
            "a statepoint must pass as many arguments as its callee takes"
        );
        require!(!wrapped.variadic || wrapped.result.is_void(), "the variadic callee of a statepoint must return void");
        let end = FIRST_ARG.saturating_add(count);
        require!(
            self.call.args().len() - 2 == end && self.immediate(end)? == 0 && self.immediate(end + 1)? == 0,
            "a statepoint must end with two zeros: any other state belongs in bundles"
        );
        for (index, &ty) in (FIRST_ARG..).zip(&wrapped.params) {
            require!(self.arg_type(index) == ty, "an argument of a statepoint does not have its parameter's type");
            let is_sret = self.call.info.attrs.param(cx, index).has(cx, AttrKind::StructRet);
            require!(!wrapped.variadic || !is_sret, "the variadic callee of a statepoint cannot take `sret`");
        }
        for operand in body.uses(self.inst) {
            let projects =
                matches!(body.intrinsic(operand.user), Some(I::EXPERIMENTAL_GC_RESULT | I::EXPERIMENTAL_GC_RELOCATE));
            if !projects || operand.index != 0 {
                return broken("only gc.result and gc.relocate can use the token of a statepoint").at(operand.user);
            }
        }
        Ok(())
    }

    /// The statepoint that gives `token`; `None` if the token is undefined, as it is in dead code.
    fn statepoint(&self, token: Value) -> Check<Option<Call<'_>>> {
        if token.as_const().is_some_and(|token| self.cx.is_undef_or_poison(token)) {
            return Ok(None);
        }
        let is_statepoint = self.checker.is_result_of(token, I::EXPERIMENTAL_GC_STATEPOINT);
        require!(is_statepoint, "{} must name a statepoint", self.intrinsic);
        Ok(token.as_inst().and_then(|inst| self.checker.body.call(inst)))
    }

    fn check_statepoint_result(&self) -> Check {
        let cx = self.cx;
        let Some(statepoint) = self.statepoint(self.arg(0))? else { return Ok(()) };
        let wrapped = statepoint.info.attrs.param(cx, CALLEE).ty(cx, AttrKind::ElementType);
        let result = wrapped.and_then(|wrapped| cx.as_function(wrapped)).map(|wrapped| wrapped.result);
        require!(result == Some(self.result()), "gc.result must have the result type of its statepoint's callee");
        Ok(())
    }

    /// On the path of an exception, the landing pad stands for the statepoint that was invoked.
    fn invoke_before(&self, pad: Inst) -> Check<Value> {
        let body = self.checker.body;
        let source = body.single_predecessor(body.block_of(pad));
        Ok(body.terminator(require_some!(source, "each statepoint needs a landing pad of its own")).into())
    }

    fn check_relocation(&self) -> Check {
        let (body, cx) = (self.checker.body, self.cx);
        let pointer = cx.scalar_type(self.result());
        require!(pointer.is_ptr(), "gc.relocate must give pointers");
        let token = match body.definition(self.arg(0)) {
            Some((pad, Op::LandingPad { .. })) => self.invoke_before(pad)?,
            _ => self.arg(0),
        };
        let Some(statepoint) = self.statepoint(token)? else { return Ok(()) };
        let live = statepoint.bundle("gc-live").map_or(statepoint.args(), |bundle| bundle.operands);
        let live_type = |index| {
            let value = live.get(self.immediate(index)? as usize);
            Check::Ok(
                body.ty(require_some!(value, "gc.relocate must name values in its statepoint's \"gc-live\" bundle")),
            )
        };
        let (base, derived) = (live_type(1)?, live_type(2)?);
        require!(cx.scalar_type(base).is_ptr(), "gc.relocate must name pointers");
        let alike = cx.scalar_type(derived) == pointer && derived.is_vector() == self.result().is_vector();
        require!(alike, "gc.relocate must give the sort of pointer that it relocates");
        let collector = cx.str(self.checker.function.gc);
        require!(!collector.is_empty(), "gc.relocate needs a function with a `gc`");
        require!(
            !MOVING_COLLECTORS.contains(&&**collector) || pointer == Type::ptr(1) && cx.scalar_type(base) == pointer,
            "the collector \"{collector}\" relocates only pointers of address space 1"
        );
        Ok(())
    }
}
