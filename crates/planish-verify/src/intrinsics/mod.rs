//! Calls of intrinsics: their signatures, and each one's own rules.

mod assume;
mod collector;
mod frame;
mod numeric;
mod target;
mod vector;

use planish_ir::{
    AttrKind, Call, CallConv, ConstKind, Global, Inst, Intrinsic, Intrinsic as I, Md, MdKind, Op, Symbols, Type, Value,
};

use crate::body::BodyChecker;
use crate::fault::Check;

/// Checks that `function` has the type and the name of an instance of `intrinsic`.
pub(crate) fn check_declaration(cx: &Symbols, function: Global, intrinsic: Intrinsic) -> Check {
    let ty = cx.global(function).value_type;
    let overloads = match intrinsic.match_type(cx, ty) {
        Ok(overloads) => overloads,
        Err(mismatch) => fail!("{intrinsic} is declared wrongly: {mismatch}"),
    };
    let (name, expected) = (cx.str(cx.global_name(function)), intrinsic.mangled_name(cx, &overloads));
    let fits = if intrinsic.mangles_uniquely(cx, &overloads) { name == expected } else { name.starts_with(&expected) };
    require!(fits, "with these types, the intrinsic must be called @{expected}");
    Ok(())
}

pub(crate) fn can_be_invoked(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, I::DONOTHING | I::FAKE_USE | I::CORO_RESUME | I::CORO_DESTROY)
        || matches!(intrinsic, I::CORO_AWAIT_SUSPEND_VOID | I::CORO_AWAIT_SUSPEND_BOOL | I::CORO_AWAIT_SUSPEND_HANDLE)
        || matches!(intrinsic, I::SEH_TRY_BEGIN | I::SEH_TRY_END | I::SEH_SCOPE_BEGIN | I::SEH_SCOPE_END)
        || matches!(intrinsic, I::EXPERIMENTAL_PATCHPOINT | I::EXPERIMENTAL_PATCHPOINT_VOID)
        || intrinsic == I::EXPERIMENTAL_GC_STATEPOINT
        || matches!(intrinsic.name(), "llvm.wasm.throw" | "llvm.wasm.rethrow")
}

/// Whether `intrinsic` stands for a function of the Objective-C runtime, and so needs all that a real call does.
pub(crate) fn may_become_call(intrinsic: Intrinsic) -> bool {
    let is_marker = |name: &str| name.starts_with("arc.annotation.") || name.starts_with("clang.");
    intrinsic.name().strip_prefix("llvm.objc.").is_some_and(|name| !is_marker(name))
}

/// One call of an intrinsic whose signature is right, so that its fixed arguments are all there.
struct Site<'s, 'a, 'm> {
    checker: &'s BodyChecker<'a, 'm>,
    cx: &'m Symbols,
    inst: Inst,
    call: &'s Call<'s>,
    intrinsic: Intrinsic,
}

impl BodyChecker<'_, '_> {
    pub(crate) fn check_intrinsic(&mut self, inst: Inst, call: &Call<'_>, intrinsic: Intrinsic) -> Check {
        let is_constant_tile = |value: Value| value.as_const().is_some() && self.body.ty(value) == Type::X86_AMX;
        require!(!call.args().any(is_constant_tile), "an argument of type x86_amx cannot be a constant");
        Site { checker: self, cx: self.cx, inst, call, intrinsic }.check()?;
        match intrinsic {
            I::LOCALESCAPE => self.check_escape(inst, call),
            I::LOCALRECOVER => self.check_recover(inst),
            I::EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
                let list = as_metadata(self.cx, self.body.operand(inst, 0));
                let list = list.filter(|list| list.as_tuple(self.cx).is_some_and(|list| list.len() == 1));
                let list = require_some!(list, "{intrinsic} must name a list of one scope");
                self.checker.check_annotation(MdKind::ALIAS_SCOPE, list, Type::VOID)
            }
            _ => Ok(()),
        }
    }
}

fn as_metadata(cx: &Symbols, value: Value) -> Option<Md> {
    if let ConstKind::Metadata(md) = cx.const_kind(value.as_const()?) { Some(md) } else { None }
}

impl Site<'_, '_, '_> {
    fn arg(&self, index: usize) -> Value {
        self.checker.body.operand(self.inst, index)
    }

    fn arg_type(&self, index: usize) -> Type {
        self.checker.body.ty(self.arg(index))
    }

    fn result(&self) -> Type {
        self.checker.body.ty(self.inst)
    }

    /// The argument at `index`, which must be a constant, read as unsigned.
    fn immediate(&self, index: usize) -> Check<u64> {
        let value = self.call.args().get(index).and_then(|value| self.checker.body.as_int(value)?.to_u64());
        Ok(require_some!(value, "argument {} of {} must be a constant integer", index + 1, self.intrinsic))
    }

    /// Checks that the arguments from the second on are constants, each at most its limit.
    fn check_limits(&self, limits: &[u64]) -> Check {
        for (index, &limit) in (1..).zip(limits) {
            require!(
                self.immediate(index)? <= limit,
                "argument {} of {} must be 0 to {limit}",
                index + 1,
                self.intrinsic
            );
        }
        Ok(())
    }

    /// The metadata string that is passed at `index`.
    fn text(&self, index: usize) -> Option<&[u8]> {
        Some(self.cx.str(as_metadata(self.cx, self.call.args().get(index)?)?.as_str()?))
    }

    fn check_element_type(&self, index: usize) -> Check<Type> {
        let ty = self.call.info.attrs.param(self.cx, index).ty(self.cx, AttrKind::ElementType);
        Ok(require_some!(ty, "argument {} of {} needs `elementtype`", index + 1, self.intrinsic))
    }

    fn check(&self) -> Check {
        let (body, cx, intrinsic) = (self.checker.body, self.cx, self.intrinsic);
        match intrinsic {
            I::MEMCPY | I::MEMMOVE | I::MEMSET => {}
            I::LIFETIME_START | I::LIFETIME_END => require!(
                matches!(body.definition(self.arg(0)), Some((_, Op::Alloca(_))))
                    || self.arg(0).as_const().is_some_and(|slot| cx.is_poison(slot)),
                "{intrinsic} must name an `alloca`, or poison"
            ),
            I::VA_START => require!(cx.signature(body.signature()).variadic, "{intrinsic} needs a variadic function"),
            I::INVARIANT_START => require!(
                body.as_int(self.arg(0)).is_some_and(|size| !size.is_negative() || size.is_all_ones()),
                "the size of {intrinsic} cannot be below -1"
            ),
            I::EXPERIMENTAL_PATCHPOINT => require!(
                self.call.info.conv != CallConv::ANY_REG || !self.result().is_aggregate(),
                "with `anyregcc`, {intrinsic} cannot return an aggregate"
            ),
            I::ASSUME => self.check_assumptions()?,
            I::MEMCPY_ELEMENT_UNORDERED_ATOMIC | I::MEMMOVE_ELEMENT_UNORDERED_ATOMIC => {
                self.check_atomic_elements(2)?
            }
            I::MEMSET_ELEMENT_UNORDERED_ATOMIC => self.check_atomic_elements(1)?,
            I::EXPERIMENTAL_MEMSET_PATTERN => require!(cx.is_sized(self.arg_type(1)), "a pattern must have a size"),
            I::PREFETCH => self.check_limits(&[1, 3, 1])?,
            I::PRESERVE_ARRAY_ACCESS_INDEX | I::PRESERVE_STRUCT_ACCESS_INDEX => _ = self.check_element_type(0)?,
            I::RELOC_NONE => require!(self.text(0).is_some(), "{intrinsic} takes a metadata string"),
            I::THREADLOCAL_ADDRESS => require!(
                self.arg(0).as_global().is_some_and(|global| cx.global(global).thread_local.is_some()),
                "{intrinsic} must name a thread-local global"
            ),
            I::THREAD_POINTER => require!(
                self.result() == Type::ptr(cx.data_layout().globals_addr_space()),
                "{intrinsic} must return a pointer in the address space of globals"
            ),
            I::PTRMASK => require!(
                cx.scalar_type(self.arg_type(0)).is_ptr() && self.arg_type(1) == cx.index_type(self.arg_type(0)),
                "{intrinsic} takes pointers, and masks of their index type"
            ),
            I::EXPERIMENTAL_GUARD | I::EXPERIMENTAL_DEOPTIMIZE => self.check_deoptimization()?,
            _ if intrinsic.target().is_some() => self.check_target()?,
            _ if may_become_call(intrinsic) => require!(
                self.call.bundle("funclet").is_some() || !self.checker.is_in_funclet(body.block_of(self.inst)),
                "in a funclet, {intrinsic} needs a \"funclet\" bundle"
            ),
            _ => {
                self.check_numeric()?;
                self.check_vector()?;
                self.check_frame()?;
                self.check_collector()?;
            }
        }
        Ok(())
    }

    /// The first `pointers` arguments are accessed.
    fn check_atomic_elements(&self, pointers: usize) -> Check {
        let size = self.immediate(3)?;
        require!(size.is_power_of_two(), "the size of an atomic element must be a power of two");
        for index in 0..pointers {
            let align = self.call.info.attrs.param(self.cx, index).align(self.cx);
            require!(align.is_some_and(|align| align.bytes() >= size), "atomic elements must be aligned to their size");
        }
        Ok(())
    }

    fn check_deoptimization(&self) -> Check {
        let (body, intrinsic) = (self.checker.body, self.intrinsic);
        require!(self.call.bundle("deopt").is_some(), "{intrinsic} needs a \"deopt\" bundle");
        if intrinsic == I::EXPERIMENTAL_DEOPTIMIZE {
            require!(self.result() == body.result_type(), "{intrinsic} must have its caller's result type");
            let returns_it = |next| body.op(next) == Op::Ret && body.operands(next).all(|value| value == self.inst);
            require!(
                body.next_inst(self.inst).is_some_and(returns_it),
                "the result of {intrinsic} must be returned at once"
            );
        }
        Ok(())
    }
}
