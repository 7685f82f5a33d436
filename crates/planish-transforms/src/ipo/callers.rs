//! Functions whose every caller is known, and changing their signatures.

use planish_ir::{
    AttrKind, AttrList, Body, CallInfo, Field, Global, GlobalUser, GlobalUses, Inst, MdKind, Module, Value, decline,
};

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
    if is_special || body.returns().map(|exit| body.block_of(exit)).any(ends_in_must_tail) {
        return decline!(body, "an attribute such as `optnone`, or a `musttail` call, fixes its signature");
    }
    Some(calls)
}

/// Whether an attribute or metadata of `function`, or of one of its `calls`, names parameters by number or describes
/// the result.
pub(super) fn has_numbered_params(module: &Module, function: Global, calls: &[(Global, Inst)]) -> bool {
    let has_alloc_attrs =
        |attrs: AttrList| attrs.function(module).has_any(module, &[AttrKind::AllocSize, AttrKind::AllocKind]);
    let mut sites = calls.iter().filter_map(|&(caller, call)| module.body(caller)?.call(call));
    has_alloc_attrs(module.function_attrs(function))
        || module.global(function).attachments.get(module, MdKind::CALLBACK).is_some()
        || sites.any(|call| has_alloc_attrs(call.info.attrs))
}

/// Replaces `call` by one of the same callee with `info` and `args`. If the result changes type, it must be unused.
pub(super) fn replace_call(body: &mut Body, call: Inst, info: CallInfo, args: &[Value]) -> Inst {
    let (mut op, old_args) = (body.op(call), body.call(call).map_or(0, |call| call.args().len()));
    if let Some(old) = op.call_info_mut() {
        *old = info;
    }
    let operands: Vec<Value> = args.iter().copied().chain(body.operands(call).skip(old_args)).collect();
    let new = body.before(call).inst(op, &operands);
    if body.ty(new) == body.ty(call) {
        body.set_flags(new, body.flags(call));
        body.set_name(new, body.name(call));
        body.set_attachments(new, body.attachments(call));
        body.replace_uses(call, new);
    } else {
        body.set_attachment(new, MdKind::PROF, body.attachment(call, MdKind::PROF));
    }
    body.erase(call);
    new
}

/// The source's prototype no longer says how to call the function.
pub(super) fn forbid_calls_from_debugger(module: &Module, function: Global) -> Option<()> {
    let subprogram = module.global(function).attachments.get(module, MdKind::DBG)?.as_node(module)?;
    let mut ty = subprogram.get(Field::Type)?.as_node(module)?.to_draft();
    ty.set_int(Field::Cc, planish_ir::dwarf::DW_CC_nocall);
    subprogram.set(Field::Type, Some(module.md_node(&ty)));
    Some(())
}
