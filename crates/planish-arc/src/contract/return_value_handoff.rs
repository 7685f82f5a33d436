//! The caller's side of the return-value handoff, which keeps a returned object out of the autorelease pool.

use planish_ir::{
    AttrKind, Body, CallInfo, InlineAsm, Inst, Intrinsic, Md, Os, Position, Str, Symbols, TailKind, Triple, Type,
    Value, explain,
};

use crate::model::{ArcCall, Emitter, attached_call, identity, instruction_before, set_attached_call, set_tail};

/// The module flag that holds the instruction by which the runtime recognizes a caller that accepts the handoff.
const MARKER: &str = "clang.arc.retainAutoreleasedReturnValueMarker";

/// Keeps calls with an attached call from becoming jumps, and uses the entry point that needs no marker if there is
/// one.
pub(super) fn finish_attached_calls(body: &mut Body, symbols: &Symbols, calls: &[Inst], use_claim: Option<bool>) {
    let use_claim = !calls.is_empty() && use_claim.unwrap_or_else(|| has_claim(symbols.target()));
    for &call in calls {
        set_tail(body, call, Some(TailKind::NoTail));
        // The attached call comes first in the block that an `invoke` returns to, so no other edge may lead there.
        if body.targets(call).next().is_some_and(|normal| body.single_predecessor(normal).is_none()) {
            body.split_edge(body.block_of(call), 0);
        }
        if use_claim && attached_call(body, call) == Some(ArcCall::RetainResult) {
            let claim = symbols.declare_intrinsic(body, Intrinsic::OBJC_CLAIM_AUTORELEASED_RETURN_VALUE, &[]);
            set_attached_call(body, call, Some(claim.into()));
        }
    }
}

/// Whether the runtime of `triple` has `objc_claimAutoreleasedReturnValue`.
fn has_claim(triple: Triple) -> bool {
    let first_version = match triple.os {
        Os::MacOsX => 13,
        Os::Darwin => 21,
        Os::Ios | Os::TvOs => 16,
        Os::WatchOs => 9,
        Os::BridgeOs => 7,
        _ => return false,
    };
    triple.arch.is_aarch64() && triple.os_version().0 >= first_version
}

/// If `consumer` directly follows the call that gives its object, lets it accept a handoff. Returns whether that took
/// another entry point.
pub(super) fn accept_handoff(body: &mut Body, emitter: &Emitter, consumer: Inst, kind: ArcCall) -> bool {
    let (symbols, object) = (emitter.symbols, identity(body, body.operand(consumer, 0)));
    let Some((producer, call)) =
        instruction_before(body, consumer).and_then(|producer| Some((producer, body.call(producer)?)))
    else {
        return false;
    };
    let is_returned = |(index, arg): (usize, Value)| {
        symbols.call_arg_has(&call, index, AttrKind::Returned) && identity(body, arg) == object
    };
    let gives_object = object == producer || kind != ArcCall::Retain && call.args().enumerate().any(is_returned);
    if !gives_object || body.intrinsic(producer).is_some() || call.has_attached_call() {
        return false;
    }
    if kind == ArcCall::Retain {
        emitter.convert(body, consumer, ArcCall::RetainResult);
    }
    if let Some(text) = symbols.module_flag(MARKER).and_then(Md::as_str) {
        let signature = symbols.function_type(Type::VOID, &[], false);
        let asm = symbols.inline_asm(&InlineAsm {
            signature,
            template: text,
            constraints: Str::EMPTY,
            side_effects: true,
            align_stack: false,
            intel_dialect: false,
            may_unwind: false,
        });
        explain!(body, consumer, "gets the marker by which the runtime hands the object over");
        emitter.call_any(body, Position::Before(consumer), CallInfo::new(signature), asm.into(), &[]);
    }
    kind == ArcCall::Retain
}
