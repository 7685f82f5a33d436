//! Recognizes the calls that return a retained (+1) object.

use planish_ir::{Body, ConstKind, Global, Inst, Op, Symbols, Value};

use crate::model::{ArcCall, attached_call};

/// The method families that return a retained object.
const FAMILIES: [&str; 5] = ["alloc", "copy", "init", "mutableCopy", "new"];

/// Whether the result of `inst`, which the function goes on to release, is its own from the start.
pub(super) fn is_owned_result(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    if let Some(kind) = ArcCall::of(body, inst) {
        return matches!(kind, ArcCall::LoadWeakRetained | ArcCall::RetainBlock);
    }
    if let Some(kind) = attached_call(body, inst) {
        return kind == ArcCall::RetainResult;
    }
    let Some(call) = body.call(inst) else { return false };
    let Some(callee) = call.callee.as_global() else { return false };
    match &**symbols.str(symbols.global_name(callee)) {
        b"objc_alloc" | b"objc_allocWithZone" | b"objc_alloc_init" | b"objc_opt_new" => true,
        b"objc_msgSend" | b"objc_msgSendSuper2" => {
            call.args().get(1).and_then(|selector| selector_name(symbols, body, selector)).is_some_and(is_in_family)
        }
        _ => false,
    }
}

/// The name that a selector reference starts out pointing to. The runtime only swaps it for an equal one.
fn selector_name<'a>(symbols: &'a Symbols, body: &Body, selector: Value) -> Option<&'a [u8]> {
    let initializer = |global: Global| symbols.global(global).as_variable()?.initializer;
    let (load, Op::Load(_)) = body.definition(selector)? else { return None };
    let name = Value::from(initializer(body.operand(load, 0).as_global()?)?).as_global()?;
    if let ConstKind::Bytes(bytes) = symbols.const_kind(initializer(name)?) { Some(bytes) } else { None }
}

fn is_in_family(selector: &[u8]) -> bool {
    let name = &selector[selector.iter().take_while(|&&byte| byte == b'_').count()..];
    let mut endings = FAMILIES.iter().filter_map(|family| name.strip_prefix(family.as_bytes()));
    endings.any(|rest| !rest.first().is_some_and(u8::is_ascii_lowercase))
}
