//! The caller's side of the handover, by which a returned object stays out of the autorelease pool.

use planish_ir::{
    AttrKind, Body, CallInfo, InlineAsm, Inst, Intrinsic, Md, Position, Str, Symbols, TailKind, Type, Value,
};

use crate::model::{ArcCall, Emitter, attached_call, identity, instruction_before, set_attached_call, set_tail};

/// The module flag that holds the instruction by which a callee recognizes a willing caller.
const MARKER: &str = "clang.arc.retainAutoreleasedReturnValueMarker";

/// Keeps calls with an attached call from becoming jumps, and uses the entry point that needs no marker if there is one.
pub(super) fn finish_attached_calls(body: &mut Body, symbols: &Symbols, calls: &[Inst], use_claim: Option<bool>) {
    let use_claim = !calls.is_empty()
        && use_claim.unwrap_or_else(|| str::from_utf8(symbols.str(symbols.triple)).is_ok_and(has_claim));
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
fn has_claim(triple: &str) -> bool {
    const FIRST_VERSIONS: [(&str, u32); 7] =
        [("macos", 13), ("macosx", 13), ("darwin", 21), ("ios", 16), ("tvos", 16), ("watchos", 9), ("bridgeos", 7)];
    let mut parts = triple.split('-');
    let (Some(arch), Some(system)) = (parts.next(), parts.nth(1)) else { return false };
    let (name, version) = system.split_at(system.find(|letter: char| letter.is_ascii_digit()).unwrap_or(system.len()));
    let major = version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0);
    (arch.starts_with("arm64") || arch.starts_with("aarch64"))
        && FIRST_VERSIONS.iter().any(|&(known, first)| known == name && major >= first)
}

/// If `taker` directly follows the call that gives its object, lets it accept a handover. Returns whether that took
/// another entry point.
pub(super) fn take_result(body: &mut Body, emitter: &Emitter, taker: Inst, kind: ArcCall) -> bool {
    let (symbols, object) = (emitter.symbols, identity(body, body.operand(taker, 0)));
    let Some((giver, call)) = instruction_before(body, taker).and_then(|giver| Some((giver, body.call(giver)?))) else {
        return false;
    };
    let is_returned = |(index, arg): (usize, Value)| {
        symbols.call_arg_has(&call, index, AttrKind::Returned) && identity(body, arg) == object
    };
    let gives_object = object == giver || kind != ArcCall::Retain && call.args().enumerate().any(is_returned);
    if !gives_object || body.intrinsic(giver).is_some() || call.has_attached_call() {
        return false;
    }
    if kind == ArcCall::Retain {
        emitter.convert(body, taker, ArcCall::RetainResult);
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
        emitter.call_any(body, Position::Before(taker), CallInfo::new(signature), asm.into(), &[]);
    }
    kind == ArcCall::Retain
}
