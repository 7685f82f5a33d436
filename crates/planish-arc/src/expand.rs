//! `objc-arc-expand`: shows other passes that an ARC call returns its argument. `objc-arc-contract` undoes it.

use planish_ir::Body;
use planish_pass::FunctionCx;

use crate::model::{ArcCall, arc_calls, module_has_arc};

pub(crate) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    if !module_has_arc(cx.symbols) {
        return;
    }
    for (inst, kind) in arc_calls(body) {
        if kind.returns_argument() && !matches!(kind, ArcCall::NoopCast | ArcCall::ClaimResult) {
            let object = body.operand(inst, 0);
            if object != inst {
                body.replace_uses(inst, object);
            }
        }
    }
}
