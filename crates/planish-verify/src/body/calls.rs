//! `call`, `invoke` and `callbr`.

use planish_ir::{
    Align, AttrKind, Call, CallConv, CallInfo, CastOp, ConstKind, Flags, Global, Inst, Intrinsic, Op, Symbols,
    TailKind, Type, Value, print,
};
use rustc_hash::FxHashSet;

use super::BodyChecker;
use super::debug::subprogram_of;
use crate::attributes::Holder;
use crate::checker::Checker;
use crate::constants::{has_reserved_name, strip_casts};
use crate::fault::{Blame, Check, broken};
use crate::globals::is_for_intrinsics;
use crate::intrinsics;

/// An argument with one of these must be a particular sort of value.
const CONSTRAINING: [AttrKind; 4] =
    [AttrKind::ImmArg, AttrKind::SwiftError, AttrKind::InAlloca, AttrKind::Preallocated];

/// What holds for every call of one callee with one signature, convention and list of attributes.
#[derive(Clone, Copy)]
pub(crate) struct CallFacts {
    intrinsic: Option<Intrinsic>,
    is_reserved: bool,
    is_variadic: bool,
    is_convergent: bool,
    constrains_arguments: bool,
    /// Whether the callee's debug info could be inlined, and would need a place to be inlined at.
    needs_location: bool,
}

impl Checker<'_> {
    #[inline]
    fn call_facts(&mut self, call: &Call<'_>) -> Check<CallFacts> {
        let key = (call.info, call.direct_callee());
        if let Some(&facts) = self.passed.calls.get(&key) {
            return Ok(facts);
        }
        let facts = self.check_call_shape(call)?;
        self.passed.calls.insert(key, facts);
        Ok(facts)
    }

    /// Must read nothing of `call` but its [`CallInfo`] and its direct callee.
    fn check_call_shape(&mut self, call: &Call<'_>) -> Check<CallFacts> {
        let cx = self.cx;
        let CallInfo { attrs, conv, signature: ty, .. } = call.info;
        let signature = cx.signature(ty);
        let function = call.direct_callee().filter(|&callee| cx.global(callee).as_function().is_some());
        let reserved = function.filter(|&callee| has_reserved_name(cx, callee));
        let intrinsic = reserved.and_then(|callee| cx.intrinsic_of(callee));
        require!(is_callable(conv), "a function with `{conv}` cannot be called directly");

        if let Some(callee) = reserved {
            require!(
                cx.global(callee).value_type == ty,
                "an intrinsic must be called with the type it is declared with"
            );
            intrinsic.map_or(Ok(()), |intrinsic| intrinsics::check_declaration(cx, callee, intrinsic))?;
        } else {
            for ty in cx.contained_types(ty) {
                require!(!is_for_intrinsics(cx, ty), "only an intrinsic can take or return {}", print::ty(cx, ty));
            }
        }
        if intrinsic.is_none() {
            let fits = cx.contained_types(ty).all(|ty| !is_overaligned(cx, ty));
            require!(fits, "a call cannot pass or return a type whose alignment is above 2^32");
        }
        // Without a direct callee it may be assembly, which each call has to settle for itself.
        let other = if call.direct_callee().is_some() { Holder::Function } else { Holder::InlineAsm };
        self.check_attr_list(attrs, ty, if reserved.is_some() { Holder::Intrinsic } else { other })?;

        let declared = function.map(|callee| cx.function(callee).attrs).unwrap_or_default();
        require!(
            !attrs.has(cx, AttrKind::Speculatable) || declared.has(cx, AttrKind::Speculatable),
            "a call can be `speculatable` only if its callee is"
        );
        require!(
            !attrs.has(cx, AttrKind::Preallocated) || intrinsic == Some(Intrinsic::CALL_PREALLOCATED_ARG),
            "only a call of llvm.call.preallocated.arg can be `preallocated` as a whole"
        );
        for (index, set) in attrs.params(cx).iter().enumerate().take(signature.params.len()) {
            require!(
                !set.has(cx, AttrKind::ImmArg) || declared.param(cx, index).has(cx, AttrKind::ImmArg),
                "an argument can be `immarg` only if its parameter is"
            );
        }
        let may_be_inlined = |callee: Global| {
            cx.global(callee).value_type == ty && !cx.is_declaration(callee) && !cx.is_interposable(callee)
        };
        let mut all_params = attrs.params(cx).iter().chain(declared.params(cx));
        Ok(CallFacts {
            intrinsic,
            is_reserved: reserved.is_some(),
            is_variadic: signature.variadic,
            is_convergent: cx.call_has(call, AttrKind::Convergent),
            constrains_arguments: all_params.any(|set| set.has_any(cx, &CONSTRAINING)),
            needs_location: function
                .is_some_and(|callee| subprogram_of(cx, callee).is_some() && may_be_inlined(callee)),
        })
    }
}

/// The entry points of GPU programs are not.
fn is_callable(conv: CallConv) -> bool {
    use CallConv as C;
    !matches!(conv, C::AMDGPU_CS | C::AMDGPU_ES | C::AMDGPU_GS | C::AMDGPU_HS | C::AMDGPU_LS | C::AMDGPU_PS)
        && !matches!(conv, C::AMDGPU_VS | C::AMDGPU_KERNEL | C::SPIR_KERNEL | C::AMDGPU_GFX_WHOLE_WAVE)
        && !matches!(conv, C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE)
}

/// Whether `ty` holds a vector whose natural alignment is too large to state.
fn is_overaligned(cx: &Symbols, ty: Type) -> bool {
    let is_suspect = |&ty: &Type| ty.is_composite() && cx.is_sized(ty) && cx.abi_align(ty) == Align::MAX;
    let mut pending = Vec::from_iter(Some(ty).filter(is_suspect));
    let mut seen = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        if ty.is_vector() && cx.store_size(ty).min > Align::MAX.bytes() {
            return true;
        }
        pending.extend(cx.contained_types(ty).filter(|inner| is_suspect(inner) && seen.insert(*inner)));
    }
    false
}

impl BodyChecker<'_, '_> {
    pub(super) fn check_call(&mut self, inst: Inst, op: Op) -> Check {
        let (body, cx) = (self.body, self.cx);
        let call = require_some!(body.call(inst), "a call has too few operands");
        let facts = self.checker.call_facts(&call)?;
        require!(call.info.attrs.params(cx).len() <= call.args().len(), "an attribute stands past the last argument");
        if facts.is_variadic {
            self.check_variable_arguments(&call, facts)?;
        }
        if facts.constrains_arguments {
            (0..cx.signature(call.info.signature).params.len())
                .zip(call.args())
                .try_for_each(|(index, value)| self.check_argument(op, &call, index, value))?;
        }
        let asm = match call.callee.as_const().map(|callee| cx.const_kind(callee)) {
            Some(ConstKind::InlineAsm(asm)) => Some(asm),
            _ => None,
        };
        match asm {
            Some(asm) => self.check_inline_asm(op, &call, asm)?,
            None if call.direct_callee().is_none() => {
                self.checker.check_attr_list(call.info.attrs, call.info.signature, Holder::Function)?;
            }
            None => {}
        }
        let has_bundles = call.bundles().next().is_some();
        if has_bundles {
            self.check_bundles(&call)?;
        }
        match op {
            Op::Call(_, Some(TailKind::MustTail)) => {
                require!(asm.is_none(), "inline assembly cannot be a `musttail` call");
                self.check_musttail(inst, &call, facts.is_reserved)?;
            }
            Op::Invoke(_) => {
                let may_unwind = !facts.is_reserved || facts.intrinsic.is_some_and(intrinsics::can_be_invoked);
                require!(may_unwind, "this intrinsic must be called, not invoked");
                self.check_invoke_unwinds_to_pad(inst)?;
            }
            Op::CallBr(..) if asm.is_none() => self.check_callbr_of_intrinsic(inst, &call, facts.intrinsic)?,
            _ => {}
        }
        if let Some(intrinsic) = facts.intrinsic {
            self.check_intrinsic(inst, &call, intrinsic)?;
        }
        if facts.is_convergent || has_bundles {
            self.check_convergence(inst, &call, facts.intrinsic, facts.is_convergent)?;
        }
        if facts.needs_location && self.debug.subprogram.is_some() && body.loc(inst).is_none() {
            self.record_debug(broken("a call that could be inlined must have a location").at(inst));
        }
        Ok(())
    }

    fn check_variable_arguments(&mut self, call: &Call<'_>, facts: CallFacts) -> Check {
        let (cx, attrs) = (self.cx, call.info.attrs);
        let signature = cx.signature(call.info.signature);
        let is_statepoint = facts.intrinsic == Some(Intrinsic::EXPERIMENTAL_GC_STATEPOINT);
        for (index, (value, set)) in call.args().zip(attrs.params(cx)).enumerate().skip(signature.params.len()) {
            self.checker.check_param_attrs(attrs, index, self.body.ty(value), signature.result)?;
            require!(is_statepoint || !set.has(cx, AttrKind::StructRet), "a variable argument cannot be `sret`");
            let is_last = index + 1 == call.args().len();
            require!(is_last || !set.has(cx, AttrKind::InAlloca), "`inalloca` is only for the last argument");
        }
        Ok(())
    }

    fn check_argument(&self, op: Op, call: &Call<'_>, index: usize, value: Value) -> Check {
        let (body, cx) = (self.body, self.cx);
        let sets = [call.info.attrs, cx.callee_attrs(call)].map(|attrs| attrs.param(cx, index));
        if !sets.iter().any(|set| set.has_any(cx, &CONSTRAINING)) {
            return Ok(());
        }
        let has = |kind| sets.iter().any(|set| set.has(cx, kind));
        if has(AttrKind::ImmArg) {
            let number = value.as_const().map(|constant| cx.const_kind(constant));
            require!(
                matches!(number, Some(ConstKind::Int(_) | ConstKind::Float(_))),
                "an `immarg` argument must be a constant number"
            );
            if let Some((ConstKind::Int(number), range)) = number.zip(sets.iter().find_map(|set| set.range(cx))) {
                let contains = || number.sub(&range.lower).unsigned_cmp(&range.upper.sub(&range.lower)).is_lt();
                require!(
                    number.width() == range.lower.width() && contains(),
                    "an `immarg` argument is outside its `range`"
                );
            }
        }
        let slot = || match body.definition(self.strip_in_bounds_offsets(value)) {
            Some((_, Op::Alloca(slot))) => Some(slot),
            _ => None,
        };
        if has(AttrKind::InAlloca) {
            require!(slot().is_none_or(|slot| slot.inalloca), "an `inalloca` argument needs an `inalloca` slot");
        }
        if has(AttrKind::SwiftError) {
            let is_forwarded = |index| self.function.attrs.param(cx, index).has(cx, AttrKind::SwiftError);
            require!(
                slot().is_some_and(|slot| slot.swifterror)
                    || value.as_arg().is_some_and(|arg| is_forwarded(arg.index())),
                "a `swifterror` argument must be a `swifterror` slot or parameter"
            );
        }
        if has(AttrKind::Preallocated) {
            require!(
                call.bundle("preallocated").is_some() != matches!(op, Op::Call(_, Some(TailKind::MustTail))),
                "a `preallocated` argument needs either a \"preallocated\" bundle or `musttail`"
            );
        }
        Ok(())
    }

    /// `pointer` without casts and all-zero `getelementptr`s.
    pub(crate) fn strip_casts(&self, pointer: Value) -> Value {
        let is_zero = |index: Value| index.as_const().is_some_and(|index| self.cx.is_zero(index));
        let stripped = self.strip(pointer, |gep| self.body.operands(gep).skip(1).all(is_zero));
        stripped.as_const().map_or(stripped, |constant| strip_casts(self.cx, constant).into())
    }

    fn strip_in_bounds_offsets(&self, pointer: Value) -> Value {
        self.strip(pointer, |gep| self.body.flags(gep).contains(Flags::INBOUNDS))
    }

    fn strip(&self, mut pointer: Value, skips_gep: impl Fn(Inst) -> bool) -> Value {
        // Unreachable code can form a cycle.
        for _ in 0..self.body.inst_count() {
            pointer = match self.body.definition(pointer) {
                Some((cast, Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast))) => self.body.operand(cast, 0),
                Some((gep, Op::Gep(_))) if skips_gep(gep) => self.body.operand(gep, 0),
                _ => break,
            };
        }
        pointer
    }
}
