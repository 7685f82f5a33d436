//! What an instruction may do to reference counts, judged by the instruction alone.

use planish_ir::{Body, Call, CastOp, Inst, Intrinsic, MemoryKind, Op, Symbols, Value};

use super::{ArcCall, may_be_counted};

/// Whether `call` may run the runtime or code that calls it. That writes to memory that the caller does not name.
fn may_run_other_code(symbols: &Symbols, body: &Body, call: &Call<'_>, intrinsic: Option<Intrinsic>) -> bool {
    use Intrinsic as I;
    let is_harmless = matches!(
        intrinsic,
        Some(I::ASSUME | I::EXPERIMENTAL_NOALIAS_SCOPE_DECL | I::PREFETCH | I::SIDEEFFECT | I::PSEUDOPROBE)
            | Some(I::STACKSAVE | I::STACKRESTORE | I::VA_START | I::VA_COPY | I::VA_END)
            | Some(I::LIFETIME_START | I::LIFETIME_END | I::INVARIANT_START | I::INVARIANT_END)
            | Some(I::MEMCPY | I::MEMMOVE | I::MEMSET | I::OBJC_SYNC_ENTER | I::OBJC_SYNC_EXIT)
    );
    if is_harmless {
        return false;
    }
    let memory = symbols.call_memory(call);
    let only_writes_arguments =
        !memory.get(MemoryKind::Other).writes() && !memory.get(MemoryKind::Inaccessible).writes();
    let may_write_object = || memory.overall().writes() && call.args().any(|arg| may_be_counted(symbols, body, arg));
    !only_writes_arguments || may_write_object()
}

/// Whether `op` may tell another thread to go ahead and release something. A load tells nobody anything.
fn synchronizes(op: Op) -> bool {
    match op {
        Op::Fence(..) => true,
        Op::Load(_) => false,
        _ => op.access().is_some_and(|access| access.ordering.is_some() && !access.is_unordered()),
    }
}

/// Whether `inst` may decrement any reference count. It is not asked for one object, since a `dealloc` may release
/// any other.
pub fn may_release(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    let (op, intrinsic) = (body.op(inst), body.intrinsic(inst));
    match intrinsic.and_then(ArcCall::from_intrinsic).filter(|_| matches!(op, Op::Call(..))) {
        Some(kind) => kind.may_release(),
        None => match body.call(inst) {
            Some(call) => may_run_other_code(symbols, body, &call, intrinsic),
            None => synchronizes(op),
        },
    }
}

/// Whether `inst` may put an object in the innermost pool. Any release may: its `dealloc` can autorelease.
pub fn may_autorelease(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    use ArcCall::*;
    match ArcCall::of(body, inst) {
        // A pool drains whatever the `dealloc`s that it runs add to it.
        Some(Retain | RetainResult | NoopCast | KeepAlive | KeepResult | PoolPush | PoolPop) => false,
        Some(_) => true,
        None => may_release(symbols, body, inst),
    }
}

/// Calls `visit` with each operand of `inst` that may point into an object which `inst` needs alive.
///
/// Comparing a pointer with a constant needs no object. Nor does storing it: whoever loads it later relies on a
/// count of its own.
pub fn for_each_used_object(symbols: &Symbols, body: &Body, inst: Inst, visit: impl FnMut(Value)) {
    used_operands(symbols, body, inst).filter(|&operand| may_be_counted(symbols, body, operand)).for_each(visit);
}

/// The operands that [`for_each_used_object`] visits if they may be counted.
#[inline]
pub(crate) fn used_operands(symbols: &Symbols, body: &Body, inst: Inst) -> impl Iterator<Item = Value> {
    let operands = body.operands(inst);
    let range = match body.op(inst) {
        Op::ICmp(_) if !operands.clone().all(|operand| may_be_counted(symbols, body, operand)) => 0..0,
        // These only make another pointer, whose provenance leads back to this one.
        Op::Phi | Op::Select | Op::Gep(_) | Op::Cast(CastOp::BitCast) if body.ty(inst).is_ptr() => 0..0,
        Op::Store(_) => 1..2,
        Op::Call(..) | Op::Invoke(_) | Op::CallBr(..) => 0..operands.len() - 1,
        _ => 0..operands.len(),
    };
    range.map_while(move |index| operands.get(index))
}
