//! `objc-arc-expand`: shows other passes that an ARC call returns its argument. `objc-arc-contract` undoes it.

use planish_ir::{Body, explain};
use planish_pass::{FunctionCx, Registry, Setting};

use crate::model::{ArcCall, arc_calls, module_has_arc};

pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>) {
    let (enabled, summary) = (enabled.clone(), "Use the arguments of ARC calls rather than their results");
    registry.function_pass("objc-arc-expand", summary, move |body: &mut Body, cx: &mut FunctionCx<'_>| {
        if enabled.or(true) && module_has_arc(cx.symbols) {
            cx.exempt_from_check(crate::UNCHECKABLE);
            expand(body);
        }
    });
}

fn expand(body: &mut Body) {
    for (inst, kind) in arc_calls(body) {
        if kind.returns_argument() && !matches!(kind, ArcCall::NoopCast | ArcCall::ClaimResult) {
            let object = body.operand(inst, 0);
            if object != inst {
                explain!(body, inst, "its users now use its argument");
                body.replace_uses(inst, object);
            }
        }
    }
}
