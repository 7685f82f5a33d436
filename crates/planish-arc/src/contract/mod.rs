//! `objc-arc-contract`: prepares ARC calls for the code generator. Nothing should optimize them afterwards.

mod fuse;
mod return_value_handoff;
mod reuse;

use planish_ir::{Align, AttrKind, Body, Bundles, Inst, Op, Symbols, TailKind, explain};
use planish_pass::{FunctionCx, Registry, Setting};

use crate::model::{ArcCall, Emitter, is_null, module_has_arc, set_tail};

pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>) {
    let help = "Call objc_claimAutoreleasedReturnValue, whether or not the target is known to have it";
    let (enabled, use_claim) = (enabled.clone(), registry.switch("arc-contract-use-objc-claim-rv", help));
    let summary = "Fuse ARC calls and mark returned objects, for the code generator";
    registry.function_pass("objc-arc-contract", summary, move |body: &mut Body, cx: &mut FunctionCx<'_>| {
        if enabled.or(true) && module_has_arc(cx.symbols) {
            cx.exempt_from_check(crate::UNCHECKABLE);
            contract(body, cx, use_claim.get().copied());
        }
    });
}

/// The ARC calls of `body`, and the calls that give an object to an attached call.
fn find_calls(body: &Body) -> (Vec<(Inst, ArcCall)>, Vec<Inst>) {
    let (mut calls, mut with_attached) = (Vec::with_capacity(body.inst_count() / 2), Vec::new());
    let has_bundles = |inst| body.op(inst).call_info().is_some_and(|info| info.bundles != Bundles::NONE);
    for block in body.blocks() {
        for inst in body.insts(block) {
            if let Some(kind) = ArcCall::of(body, inst) {
                calls.push((inst, kind));
            } else if has_bundles(inst)
                && body.ty(inst).is_ptr()
                && body.call(inst).is_some_and(|call| call.has_attached_call())
            {
                with_attached.push(inst);
            }
        }
    }
    (calls, with_attached)
}

fn contract(body: &mut Body, cx: &mut FunctionCx<'_>, use_claim: Option<bool>) {
    let (symbols, emitter) = (cx.symbols, Emitter::new(cx.symbols));
    let (calls, with_attached) = find_calls(body);
    if calls.is_empty() && with_attached.is_empty() {
        return;
    }
    return_value_handoff::finish_attached_calls(body, symbols, &with_attached, use_claim);
    let (mut peepholes, mut stores) = (0, Vec::new());
    for &(call, kind) in &calls {
        match kind {
            _ if !body.contains(call) => {}
            ArcCall::Autorelease | ArcCall::AutoreleaseResult => {
                peepholes += usize::from(fuse::retain_autorelease(body, &emitter, call, kind).is_some());
            }
            ArcCall::Retain | ArcCall::RetainResult | ArcCall::ClaimResult => {
                peepholes += usize::from(return_value_handoff::accept_handoff(body, &emitter, call, kind));
            }
            ArcCall::Release => stores.extend(fuse::store_strong(body, &emitter, call)),
            // The runtime keeps no record of a weak reference to nothing.
            ArcCall::InitWeak if is_null(body, body.operand(call, 1)) => {
                let (slot, null) = (body.operand(call, 0), symbols.zero(body.ty(call)));
                let align: Align = symbols.abi_align(body.ty(call));
                explain!(body, call, "becomes a store of null");
                body.before(call).store(null, slot, align);
                body.replace_and_erase(call, null);
                peepholes += 1;
            }
            _ => {}
        }
    }
    // The markers are erased last, since they keep `storeStrong` from releasing an object too soon.
    for &(call, kind) in &calls {
        if matches!(kind, ArcCall::KeepAlive | ArcCall::KeepResult) && body.contains(call) {
            explain!(body, call, "erased: only the optimizer needs it");
            body.erase(call);
        }
    }
    if !stores.is_empty() && can_make_tail_calls(body, symbols) {
        for &store in &stores {
            set_tail(body, store, Some(TailKind::Tail));
        }
    }
    reuse::use_results(body, cx, &calls);
    cx.count("peepholes", peepholes);
    cx.count("storeStrong calls formed", stores.len());
}

/// Whether no call can refer to the function's stack frame.
fn can_make_tail_calls(body: &Body, symbols: &Symbols) -> bool {
    let needs_frame = |inst| {
        matches!(body.op(inst), Op::Alloca(_))
            || body.call(inst).is_some_and(|call| symbols.call_has(&call, AttrKind::ReturnsTwice))
    };
    symbols.function_attrs(body.function()).find_param(symbols, AttrKind::ByVal).is_none()
        && !body.all_insts().any(needs_frame)
}
