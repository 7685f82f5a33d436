//! Global variables, and the lists that LLVM gives a meaning to.

use planish_ir::{
    ConstKind, Global, GlobalData, GlobalKind, Linkage, Md, NodeKind, Symbols, TargetProperties, Type, Variable,
};

use crate::constants::{STRUCTOR_LISTS, USED_LISTS, strip_casts};
use crate::fault::Check;

pub(super) fn check(cx: &Symbols, global: Global, data: &GlobalData, variable: &Variable) -> Check {
    let ty = data.value_type;
    if let Some(initializer) = variable.initializer {
        require!(cx.const_type(initializer) == ty, "an initializer must have the type of its variable");
        require!(cx.is_sized(ty), "a variable with an initializer must have a size");
        if data.linkage == Linkage::Common {
            require!(cx.is_zero(initializer), "a `common` variable must start as zero");
            require!(!variable.constant, "a `common` variable cannot be constant");
            require!(data.comdat.is_none(), "a `common` variable cannot be in a comdat");
        }
    }
    require!(!cx.is_scalable(ty), "a global variable cannot hold a scalable vector");
    require!(cx.target_types_allow(ty, TargetProperties::GLOBAL), "a global variable cannot hold this target type");

    let name = cx.str(cx.global_name(global));
    let lists_structors = STRUCTOR_LISTS.contains(&&**name);
    if !lists_structors && !USED_LISTS.contains(&&**name) {
        return Ok(());
    }
    require!(variable.initializer.is_none() || data.linkage == Linkage::Appending, "@{name} must be `appending`");
    let Some(array) = cx.as_array(ty) else { return Ok(()) };
    if lists_structors {
        let code = Type::ptr(cx.data_layout().program_addr_space());
        let fields = cx.as_struct(array.element).map(|entry| &*entry.fields);
        require!(
            matches!(fields, Some(&[Type::I32, function, key]) if function == code && key.is_ptr()),
            "each entry of @{name} must be an i32, a function's address and a pointer"
        );
        return Ok(());
    }
    require!(array.element.is_ptr(), "@{name} must be an array of pointers");
    let Some(initializer) = variable.initializer else { return Ok(()) };
    let ConstKind::Aggregate(members) = cx.const_kind(initializer) else { fail!("@{name} must list its members") };
    for &member in members {
        let member = strip_casts(cx, member).as_global();
        let member = member.filter(|&member| !matches!(cx.global(member).kind, GlobalKind::IFunc(_)));
        let member = require_some!(member, "each member of @{name} must be a variable, a function or an alias");
        require!(!cx.global_name(member).is_empty(), "each member of @{name} must have a name");
    }
    Ok(())
}

pub(super) fn check_debug_info(cx: &Symbols, md: Md) -> Check {
    let described = md.as_kind(cx, NodeKind::GlobalVariableExpression);
    require!(described.is_some(), "the !dbg of a variable must be a DIGlobalVariableExpression");
    Ok(())
}
