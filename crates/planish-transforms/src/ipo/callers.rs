//! Functions whose every caller is known.

use planish_ir::{AttrKind, Global, GlobalUser, GlobalUses, Inst, Module, decline};

/// The calls of `function`, each with the function that it is in, if they are plain and are all that can reach it.
/// Its signature and convention are then ours to change.
pub(super) fn known_call_sites(module: &Module, uses: &GlobalUses, function: Global) -> Option<Vec<(Global, Inst)>> {
    let body = module.body(function).filter(|_| module.global(function).linkage.is_local())?;
    let own = module.function(function);
    let is_special = [AttrKind::Naked, AttrKind::OptNone, AttrKind::PresplitCoroutine]
        .iter()
        .any(|&kind| own.attrs.has(module, kind))
        || [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError]
            .iter()
            .any(|&kind| own.attrs.find_param(module, kind).is_some());
    let as_call = |user: &GlobalUser| {
        let GlobalUser::Operand(caller, operand) = *user else { return None };
        let (caller_body, inst) = (module.body(caller)?, operand.user);
        let call = caller_body
            .call(inst)
            .filter(|call| call.callee == function && operand.index + 1 == caller_body.operands(inst).len())?;
        let is_plain =
            call.info.signature == body.signature() && call.info.conv == own.conv && !call.has_attached_call();
        (is_plain && !caller_body.op(inst).is_must_tail()).then_some((caller, inst))
    };
    let Some(calls) = uses.of(function).iter().map(as_call).collect() else {
        return decline!(body, "not all its callers are known: its address is taken, or a call of it is not plain");
    };
    let ends_in_must_tail = |block| body.insts_reversed(block).take(3).any(|inst| body.op(inst).is_must_tail());
    if is_special || body.blocks().any(ends_in_must_tail) {
        return decline!(body, "an attribute such as `optnone`, or a `musttail` call, fixes its signature");
    }
    Some(calls)
}
