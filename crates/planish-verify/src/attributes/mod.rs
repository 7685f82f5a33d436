//! Attribute lists: what may stand where, and on how many parameters.

mod function;
mod value;

use planish_ir::{
    AllocSize, AttrKind, AttrList, AttrSet, CallConv, CastOp, Context, FunctionType, MemoryKind, Symbols, Type,
};

use crate::checker::Checker;
use crate::fault::Check;

/// At most one parameter or argument has each of these.
const UNIQUE: [AttrKind; 6] = {
    use AttrKind::*;
    [Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError]
};

/// What has an attribute list, as far as that changes the rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Function,
    Intrinsic,
    InlineAsm,
}

impl Checker<'_> {
    /// Checks the attributes of a function or call, but for those of variable arguments.
    pub(crate) fn check_attr_list(&mut self, list: AttrList, signature: Type, holder: Holder) -> Check {
        let cx = self.cx;
        if holder != Holder::Intrinsic {
            require!(list.find_param(cx, AttrKind::ImmArg).is_none(), "`immarg` is only for intrinsics");
            let fixed = cx.signature(signature).params.len();
            require!(
                holder == Holder::InlineAsm || list.find_param(cx, AttrKind::ElementType).is_none_or(|at| at >= fixed),
                "`elementtype` is only for intrinsics and inline assembly"
            );
        }
        if list.is_empty() || self.passed.attr_lists.contains(&(list, signature)) {
            return Ok(());
        }
        let shape = cx.signature(signature);
        for kind in kinds(cx, list.ret(cx)) {
            require!(kind.fits_return(), "`{kind}` cannot stand on a result");
        }
        self.check_value_attrs(list.ret(cx), shape.result)?;
        for (index, (&set, &ty)) in list.params(cx).iter().zip(&shape.params).enumerate() {
            self.check_param_attrs(list, index, ty, shape.result)?;
            require!(index < 2 || !set.has(cx, AttrKind::StructRet), "`sret` is only for the first two parameters");
            let is_last = index + 1 == shape.params.len();
            require!(is_last || !set.has(cx, AttrKind::InAlloca), "`inalloca` is only for the last parameter");
        }
        let of_function = list.function(cx);
        if !self.passed.function_attrs.contains(&of_function) {
            function::check(cx, of_function)?;
            self.passed.function_attrs.insert(of_function);
        }
        check_against_signature(cx, list, shape)?;
        self.passed.attr_lists.insert((list, signature));
        Ok(())
    }

    /// Checks the attributes of the parameter or variable argument at `index`, whose type is `ty`.
    pub(crate) fn check_param_attrs(&mut self, list: AttrList, index: usize, ty: Type, result: Type) -> Check {
        let cx = self.cx;
        let set = list.param(cx, index);
        self.check_value_attrs(set, ty)?;
        if set.has_any(cx, &UNIQUE) {
            for kind in UNIQUE.into_iter().filter(|&kind| set.has(cx, kind)) {
                require!(list.find_param(cx, kind) == Some(index), "only one parameter can be `{kind}`");
            }
            let same_bits = ty.is_vector() && result.is_vector() && cx.is_valid_cast(CastOp::BitCast, ty, result);
            require!(
                ty == result || same_bits || !set.has(cx, AttrKind::Returned),
                "a `returned` parameter must have the result's type"
            );
        }
        Ok(())
    }

    fn check_value_attrs(&mut self, set: AttrSet, ty: Type) -> Check {
        if !set.is_empty() && !self.passed.value_attrs.contains(&(set, ty)) {
            value::check(self.cx, set, ty)?;
            self.passed.value_attrs.insert((set, ty));
        }
        Ok(())
    }
}

/// The function's attributes that speak of its parameters.
fn check_against_signature(cx: &Symbols, list: AttrList, signature: &FunctionType) -> Check {
    let set = list.function(cx);
    require!(
        set.memory(cx).get(MemoryKind::Arg).writes() || list.find_param(cx, AttrKind::Writable).is_none(),
        "a `writable` parameter needs a `memory` attribute that lets arguments be written"
    );
    if let Some(AllocSize { size, count }) = set.alloc_size(cx) {
        let is_int = |index: u32| signature.params.get(index as usize).is_some_and(|ty| ty.is_int());
        require!(is_int(size) && count.is_none_or(is_int), "`allocsize` must name integer parameters");
    }
    function::check_strings_against_signature(cx, set, signature)
}

fn kinds(cx: &Context, set: AttrSet) -> impl Iterator<Item = AttrKind> {
    set.attrs(cx).iter().filter_map(|attr| attr.kind())
}

/// Checks that `set` has no two of `kinds`.
fn check_exclusive(cx: &Context, set: AttrSet, kinds: &[AttrKind]) -> Check {
    let mut present = kinds.iter().filter(|&&kind| set.has(cx, kind));
    if let (Some(first), Some(second)) = (present.next(), present.next()) {
        fail!("`{first}` and `{second}` cannot stand together");
    }
    Ok(())
}

/// Checks what a calling convention demands of a function's signature and attributes.
pub(crate) fn check_convention(cx: &Context, conv: CallConv, signature: &FunctionType, list: AttrList) -> Check {
    use CallConv as C;
    let is_kernel =
        matches!(conv, C::AMDGPU_KERNEL | C::SPIR_KERNEL | C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE);
    let is_shader = matches!(conv, C::AMDGPU_VS | C::AMDGPU_HS | C::AMDGPU_GS | C::AMDGPU_PS | C::AMDGPU_CS);
    require!(!is_kernel || signature.result.is_void(), "a function with `{conv}` must return void");
    if is_kernel || is_shader {
        require!(list.find_param(cx, AttrKind::StructRet).is_none(), "`{conv}` does not allow `sret`");
        for (set, ty) in list.params(cx).iter().zip(&signature.params).filter(|_| conv != C::SPIR_KERNEL) {
            for kind in [AttrKind::ByVal, AttrKind::Preallocated, AttrKind::InAlloca] {
                require!(!set.has(cx, kind), "`{conv}` does not allow `{kind}`");
            }
            let on_stack = ty.addr_space() == Some(cx.data_layout().alloca_addr_space());
            require!(!on_stack || !set.has(cx, AttrKind::ByRef), "`{conv}` does not allow `byref` of the stack");
        }
    }
    let is_fixed = matches!(conv, C::FAST | C::COLD | C::INTEL_OCL_BI | C::PTX_KERNEL | C::PTX_DEVICE);
    require!(
        !signature.variadic || !(is_kernel || is_shader || is_fixed || conv == C::AMDGPU_GFX_WHOLE_WAVE),
        "`{conv}` does not allow variable arguments"
    );
    match conv {
        C::X86_INTR => require!(
            signature.params.is_empty() || list.param(cx, 0).has(cx, AttrKind::ByVal),
            "the first parameter of `{conv}` must be `byval`"
        ),
        C::AMDGPU_GFX_WHOLE_WAVE => require!(
            signature.params.first() == Some(&Type::I1) && !list.param(cx, 0).has(cx, AttrKind::InReg),
            "the first parameter of `{conv}` must be an i1, and not `inreg`"
        ),
        _ => {}
    }
    Ok(())
}
