//! Following a pointer through a function, to see where it gets out.

use planish_ir::{AttrKind, Body, CaptureParts, CastOp, Inst, Op, Symbols, Use, Value};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

/// A pointer with more uses than this, counting those of pointers derived from it, is taken to escape.
const MAX_USES: usize = 512;

/// Calls `visit` with each use of `pointer`, or of a pointer derived from it by an offset, cast, `phi` or `select`,
/// other than those derivations, and with what the use gives away. A `ret` gives away everything.
///
/// Returns false if there were too many uses to visit them all.
#[must_use]
pub fn for_each_pointer_use(
    symbols: &Symbols,
    body: &Body,
    pointer: Value,
    mut visit: impl FnMut(Use, CaptureParts),
) -> bool {
    let mut pending: SmallVec<[Value; 16]> = smallvec![pointer];
    let mut merges = FxHashSet::<Inst>::default();
    let mut budget = 0..MAX_USES;
    while let Some(next) = pending.pop() {
        for operand in body.uses(next) {
            if budget.next().is_none() {
                return false;
            }
            match body.op(operand.user) {
                Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) if body.ty(operand.user).is_ptr() => {
                    pending.push(operand.user.into());
                }
                Op::Phi | Op::Select => pending.extend(merges.insert(operand.user).then_some(operand.user.into())),
                _ => visit(operand, captured_by(symbols, body, operand)),
            }
        }
    }
    true
}

fn captured_by(symbols: &Symbols, body: &Body, Use { user, index }: Use) -> CaptureParts {
    let op = body.op(user);
    if let Some(access) = op.access() {
        let is_address = index == usize::from(matches!(op, Op::Store(_)));
        return if is_address && !access.volatile { CaptureParts::empty() } else { CaptureParts::all() };
    }
    match body.call(user) {
        Some(call) if index < call.args().len() => {
            let sets = [call.info.attrs, symbols.callee_attrs(&call)].map(|attrs| attrs.param(symbols, index));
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
