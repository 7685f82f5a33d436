//! Edits of ARC calls.

use planish_ir::{Body, BundleShape, Inst, Op, Position, Value};

use super::{ATTACHED_CALL, ArcCall};

/// Erases an ARC call whose result, if used, is its first argument.
pub fn erase_call(body: &mut Body, call: Inst) {
    if body.ty(call).is_ptr() && ArcCall::of(body, call) != Some(ArcCall::PoolPush) {
        // In unreachable code a call may be its own argument.
        let object = Some(body.operand(call, 0)).filter(|&object| object != call);
        body.replace_uses(call, object.unwrap_or_else(|| body.cx().poison(body.ty(call)).into()));
    }
    body.erase(call);
}

/// Replaces `old` with an instruction that has its name, location and metadata.
pub fn rebuild_call(body: &mut Body, old: Inst, op: Op, operands: &[Value]) -> Inst {
    let new = body.insert(Position::Before(old), op, body.ty(old), operands);
    body.set_flags(new, body.flags(old));
    body.set_name(new, body.name(old));
    body.set_loc(new, body.loc(old));
    body.set_attachments(new, body.attachments(old));
    body.replace_and_erase(old, new);
    new
}

/// Replaces a `call` or `invoke` with one whose [`ATTACHED_CALL`] bundle names `function`, or that has no such
/// bundle and no `clang.arc.noop.use`. `None`, with nothing changed, if the module can take no more shapes of bundle.
pub fn set_attached_call(body: &mut Body, inst: Inst, function: Option<Value>) -> Option<Inst> {
    let cx = body.shared_cx();
    let call = body.call(inst)?;
    let tag = cx.intern(ATTACHED_CALL);
    let mut operands: Vec<Value> = call.args().collect();
    let mut shapes = Vec::new();
    let mut rest = operands.len();
    for bundle in call.bundles() {
        rest += bundle.operands.len();
        if bundle.tag != tag {
            shapes.push(BundleShape { tag: bundle.tag, len: bundle.operands.len() as u32 });
            operands.extend(bundle.operands);
        }
    }
    shapes.extend(function.map(|_| BundleShape { tag, len: 1 }));
    operands.extend(function.into_iter().chain(body.operands(inst).skip(rest)));
    let mut op = body.op(inst);
    op.call_info_mut()?.bundles = cx.bundles(&shapes)?;
    if function.is_none() {
        let is_marker =
            |&user: &Inst| ArcCall::of(body, user) == Some(ArcCall::KeepResult) && body.operands(user).len() == 2;
        let markers: Vec<Inst> = body.users(inst).filter(is_marker).collect();
        body.erase_all(&markers);
    }
    Some(rebuild_call(body, inst, op, &operands))
}
