//! What a function's declaration says, with or without a body.

use planish_ir::{
    AttrKind, Function, Global, GlobalData, Intrinsic, Linkage, Md, MdKind, NodeKind, Symbols, TargetProperties, Type,
    UnnamedAddr, print,
};

use crate::attributes::{Holder, check_convention};
use crate::checker::Checker;
use crate::constants::has_reserved_name;
use crate::fault::{Blame, Check};
use crate::metadata::{check_entry_count, sole_constant};

impl Checker<'_> {
    pub(super) fn check_function(&mut self, global: Global, data: &GlobalData, function: &Function) -> Check {
        let cx = self.cx;
        let (signature, attrs) = (cx.signature(data.value_type), function.attrs);
        let is_intrinsic = has_reserved_name(cx, global);
        require!(data.linkage != Linkage::Common, "a function cannot be `common`");
        if cx.is_declaration(global) {
            require!(function.personality.is_none(), "a declaration cannot have a personality");
        } else {
            require!(!is_intrinsic, "a function whose name starts with `llvm.` cannot be defined");
        }
        require!(!signature.result.is_function(), "a function cannot return a function");
        for &ty in &signature.params {
            require!(!ty.is_void() && !ty.is_function(), "a parameter cannot have the type {}", print::ty(cx, ty));
        }
        if !is_intrinsic {
            for ty in cx.contained_types(data.value_type) {
                require!(!is_for_intrinsics(cx, ty), "only an intrinsic can take or return {}", print::ty(cx, ty));
            }
        }

        require!(attrs.params(cx).len() <= signature.params.len(), "an attribute stands past the last parameter");
        self.check_attr_list(attrs, data.value_type, if is_intrinsic { Holder::Intrinsic } else { Holder::Function })?;
        let has_sret = attrs.find_param(cx, AttrKind::StructRet).is_some();
        require!(!has_sret || signature.result.is_void(), "a function with an `sret` parameter must return void");
        require!(!attrs.has(cx, AttrKind::Builtin), "`builtin` is only for calls");
        require!(attrs.find_param(cx, AttrKind::ElementType).is_none(), "`elementtype` is only for calls");
        require!(
            attrs.function(cx).string(cx, "aarch64_zt0_undef").is_none(),
            "\"aarch64_zt0_undef\" is only for calls"
        );
        require!(
            !attrs.has(cx, AttrKind::JumpTable) || data.unnamed_addr == Some(UnnamedAddr::Global),
            "`jumptable` needs `unnamed_addr`"
        );
        if cx.intrinsic_of(global) == Some(Intrinsic::EXPERIMENTAL_GC_GET_POINTER_BASE) {
            require!(*signature.params == [signature.result], "this intrinsic must return the type that it takes");
        }
        check_convention(cx, function.conv, signature, attrs)
    }
}

/// Whether values of `ty` cannot be passed to, or returned by, an ordinary function.
pub(crate) fn is_for_intrinsics(cx: &Symbols, ty: Type) -> bool {
    ty == Type::METADATA || ty == Type::X86_AMX || is_token_like(cx, ty)
}

/// Whether the origin of a value of `ty` must stay in plain sight.
#[inline]
pub(crate) fn is_token_like(cx: &Symbols, ty: Type) -> bool {
    let like_token = |properties: TargetProperties| properties.contains(TargetProperties::TOKEN_LIKE);
    ty == Type::TOKEN || ty.is_target() && cx.target_properties(ty).is_some_and(like_token)
}

pub(super) fn check_attachment(cx: &Symbols, function: Global, kind: MdKind, md: Md) -> Check {
    let is_declaration = cx.is_declaration(function);
    let is_alone = || cx.global(function).attachments.get_all(cx, kind).nth(1).is_none();
    match kind {
        MdKind::DBG => check_subprogram(cx, md, is_declaration, is_alone()).in_debug_info()?,
        MdKind::PROF => {
            require!(!is_declaration, "a declaration cannot have !prof");
            require!(is_alone(), "a function can have only one !prof");
            check_entry_count(cx, md)?;
        }
        MdKind::KCFI_TYPE if !is_declaration => {
            require!(is_alone(), "a function can have only one !kcfi_type");
            let hash = sole_constant(cx, md).and_then(|hash| cx.as_int(hash));
            require!(hash.is_some_and(|hash| hash.width() == 32), "!kcfi_type must hold one i32");
        }
        _ => {}
    }
    Ok(())
}

fn check_subprogram(cx: &Symbols, md: Md, is_declaration: bool, is_alone: bool) -> Check {
    if is_declaration {
        require!(md.as_node(cx).is_none_or(|node| !node.is_distinct()), "the !dbg of a declaration cannot be distinct");
        return Ok(());
    }
    require!(is_alone, "a function can have only one !dbg");
    let subprogram = require_some!(md.as_kind(cx, NodeKind::Subprogram), "a function's !dbg must be a DISubprogram");
    require!(subprogram.is_distinct(), "the !dbg of a definition must be distinct");
    Ok(())
}
