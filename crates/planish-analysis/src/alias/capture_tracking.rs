//! Capture tracking: follows the uses of a pointer to find those that capture it.

use planish_ir::{
    AttrKind, AttrSet, Body, Call, CaptureParts, CastOp, Inst, MemoryKind, ModRef, Op, Symbols, Use, Value,
};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

/// A pointer with more uses than this, counting those of pointers derived from it, is taken to escape.
const MAX_USES: usize = 512;

/// Calls `visit` with each use of `pointer`, or of a pointer derived from it by an offset, cast, `phi` or `select`,
/// other than those derivations, and with what the use captures. A `ret` captures everything.
///
/// Returns false if there were too many uses to visit them all.
#[must_use]
#[track_caller]
pub fn for_each_pointer_use(
    symbols: &Symbols,
    body: &Body,
    pointer: Value,
    visit: impl FnMut(Use, CaptureParts),
) -> bool {
    follow(symbols, body, body.uses(pointer).take(MAX_USES + 1).collect(), visit)
}

/// Like [`for_each_pointer_use`], starting from one use: that of a global, say, which has no list of them.
#[doc(alias("PointerMayBeCaptured", "CaptureTracker"))]
#[must_use]
#[track_caller]
pub fn follow_pointer_uses(symbols: &Symbols, body: &Body, first: Use, visit: impl FnMut(Use, CaptureParts)) -> bool {
    body.assert_contains(first.user);
    follow(symbols, body, smallvec![first], visit)
}

fn follow(
    symbols: &Symbols,
    body: &Body,
    mut pending: SmallVec<[Use; 16]>,
    mut visit: impl FnMut(Use, CaptureParts),
) -> bool {
    let mut merges = FxHashSet::<Inst>::default();
    let mut found = pending.len();
    while let Some(operand) = pending.pop().filter(|_| found <= MAX_USES) {
        match body.op(operand.user) {
            Op::Phi | Op::Select if !merges.insert(operand.user) => {}
            Op::Phi | Op::Select | Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)
                if body.ty(operand.user).is_ptr() =>
            {
                pending.extend(body.uses(operand.user).take(MAX_USES + 1).inspect(|_| found += 1));
            }
            _ => visit(operand, captured_by(symbols, body, operand)),
        }
    }
    found <= MAX_USES
}

/// What the user of `operand`, a pointer, may itself do to the memory there. It does not cover captures.
#[track_caller]
pub fn access_through(symbols: &Symbols, body: &Body, Use { user, index }: Use) -> ModRef {
    let Some(call) = body.call(user).filter(|call| index < call.args().len()) else {
        return symbols.memory_access(body, user);
    };
    let sets = param_attrs(symbols, &call, index);
    let has = |kind| sets.iter().any(|set| set.has(symbols, kind));
    match symbols.call_memory(&call).get(MemoryKind::Arg) {
        // The caller makes the copy, whatever the callee does.
        _ if has(AttrKind::ByVal) => ModRef::Ref,
        _ if has(AttrKind::ReadNone) => ModRef::None,
        any if has(AttrKind::ReadOnly) => any & ModRef::Ref,
        any if has(AttrKind::WriteOnly) => any & ModRef::Mod,
        any => any,
    }
}

/// The attributes of the argument at `index`: the call site's, and the callee's.
fn param_attrs(symbols: &Symbols, call: &Call<'_>, index: usize) -> [AttrSet; 2] {
    [call.info.attrs, symbols.callee_attrs(call)].map(|attrs| attrs.param(symbols, index))
}

fn captured_by(symbols: &Symbols, body: &Body, Use { user, index }: Use) -> CaptureParts {
    let op = body.op(user);
    if let Some(access) = op.access() {
        let is_address = index == usize::from(matches!(op, Op::Store(_)));
        return if is_address && !access.volatile { CaptureParts::empty() } else { CaptureParts::all() };
    }
    match body.call(user) {
        Some(call) if index < call.args().len() => {
            let sets = param_attrs(symbols, &call, index);
            if sets.iter().any(|set| set.has(symbols, AttrKind::ByVal)) {
                return CaptureParts::empty();
            }
            let [at_site, on_callee] =
                sets.map(|set| set.captures(symbols)).map(|captures| captures.other | captures.ret);
            at_site & on_callee
        }
        None if matches!(op, Op::ICmp(_) | Op::Cast(CastOp::PtrToAddr)) => CaptureParts::ADDRESS,
        _ => CaptureParts::all(),
    }
}
