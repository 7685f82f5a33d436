//! Objective-C's reference counting, whose runtime calls have become intrinsics.

use bstr::ByteSlice;
use planish_ir::{CallInfo, Const, Context, Global, GlobalUser, InlineAsm, Intrinsic, Module, Op, Use, Value};

use crate::module_flags::{self, Behavior};

const MARKER: &str = "clang.arc.retainAutoreleasedReturnValueMarker";

pub(crate) fn upgrade_runtime_calls(module: &mut Module) {
    let mut replaced = vec![("clang.arc.use".to_owned(), Intrinsic::OBJC_CLANG_ARC_USE)];
    // Only the old form of the marker shows that calls of the runtime are the compiler's, and not the programmer's.
    if upgrade_marker(module) {
        let is_newer = |intrinsic| matches!(intrinsic, Intrinsic::OBJC_CLAIM_AUTORELEASED_RETURN_VALUE);
        replaced.extend(Intrinsic::all().filter(|&intrinsic| !is_newer(intrinsic)).filter_map(|intrinsic| {
            let name = intrinsic.name().strip_prefix("llvm.objc.").filter(|name| !name.starts_with("clang."))?;
            Some((format!("objc_{}", name.replace('.', "_")), intrinsic))
        }));
    }
    for (name, intrinsic) in replaced {
        if let Some(function) = module.global_named(name).filter(|&old| module.global(old).as_function().is_some()) {
            call_intrinsic_instead(module, function, intrinsic);
        }
    }
}

/// Turns the named metadata that held the marker's assembly into a module flag.
fn upgrade_marker(module: &mut Module) -> bool {
    let text = module.named_nodes(MARKER).first().and_then(|node| node.as_tuple(module)?.operand(0)?.as_str());
    let Some(text) = text.map(|text| module.str(text)) else { return false };
    let text = if text.find_iter("#").count() == 1 { text.replace("#", ";") } else { text.to_vec() };
    let (name, text) = (module.intern(MARKER), module.md_string(text));
    module_flags::set(module, Behavior::Error, MARKER, text);
    module.named_metadata.retain(|named| named.name != name);
    true
}

/// The marker's inline assembly with a comment that the AArch64 assembler accepts, if it lacks one.
pub(crate) fn upgraded_marker_asm(cx: &Context, asm: &InlineAsm) -> Option<Const> {
    let text = cx.str(asm.template);
    let is_old = text.starts_with(b"mov\tfp")
        && text.contains_str("objc_retainAutoreleaseReturnValue")
        && text.contains_str("# marker");
    is_old.then(|| {
        cx.inline_asm(&InlineAsm { template: cx.intern(text.replacen("# marker", "; marker", 1)), ..asm.clone() })
    })
}

/// Redirects the plain calls of `old` that fit `intrinsic`, and erases it if that was all of its uses.
fn call_intrinsic_instead(module: &mut Module, old: Global, intrinsic: Intrinsic) {
    let new = module.add_intrinsic(intrinsic, &[]);
    let Some(signature) = intrinsic.function_type(module, &[]) else { return };
    let mut still_used = false;
    for &user in module.global_uses().of(old) {
        let GlobalUser::Operand(function, Use { user: call, index }) = user else {
            still_used = true;
            continue;
        };
        still_used |= !module.edit(function, |body, _| {
            if !body.contains(call) {
                return false;
            }
            let (Op::Call(_, tail), Some(view)) = (body.op(call), body.call(call)) else { return false };
            let operands: Vec<Value> = view.args().chain([new.into()]).collect();
            let op = Op::Call(CallInfo::new(signature), tail);
            let is_callee = index + 1 == body.operands(call).len() && view.direct_callee() == Some(old);
            if !is_callee || body.check_types(op, body.ty(call), &operands).is_err() {
                return false;
            }
            let replacement = body.before(call).inst(op, &operands);
            body.move_records_before(call, replacement);
            if !body.ty(call).is_void() {
                body.set_name(replacement, body.name(call));
                body.replace_uses(call, replacement);
            }
            body.erase(call);
            true
        });
    }
    if !still_used {
        module.erase_globals(&[old]);
    }
}
