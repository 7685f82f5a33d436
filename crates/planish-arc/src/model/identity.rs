//! Which pointers are certain to be the same object, and which have no count.

use planish_ir::{AttrKind, Body, CastOp, Inst, Intrinsic, Op, Symbols, Value, ValueKind};
use rustc_hash::FxHashSet;

use super::ArcCall;

/// How far back a chain of copies is followed. In unreachable code it may be a cycle.
const MAX_COPIES: usize = 64;

/// How many phis a search looks at.
const MAX_PHIS: usize = 64;

#[inline]
pub(crate) fn cast_source(body: &Body, inst: Inst) -> Option<Value> {
    let is_zero = |index: Value| index.as_const().is_some_and(|index| body.cx().is_zero(index));
    let is_cast = match body.op(inst) {
        Op::Cast(CastOp::BitCast) => true,
        Op::Gep(_) => body.operands(inst).skip(1).all(is_zero),
        _ => false,
    };
    is_cast.then(|| body.operand(inst, 0)).filter(|&source| body.ty(source) == body.ty(inst))
}

/// The pointer that `inst` forwards, if it is a no-op cast or an ARC call that returns its argument.
#[inline]
pub(crate) fn copied_from(body: &Body, inst: Inst) -> Option<Value> {
    match ArcCall::of(body, inst) {
        Some(kind) => kind.returns_argument().then(|| body.operand(inst, 0)),
        None => cast_source(body, inst),
    }
}

fn follow(body: &Body, mut pointer: Value, step: impl Fn(&Body, Inst) -> Option<Value>) -> Value {
    for _ in 1..MAX_COPIES {
        let Some(source) = pointer.as_inst().and_then(|inst| step(body, inst)) else { break };
        pointer = source;
    }
    pointer
}

/// `pointer`, without the casts and zero offsets that change nothing.
pub fn strip_casts(body: &Body, pointer: Value) -> Value {
    follow(body, pointer, cast_source)
}

/// The reference-count identity of `pointer`: where it comes from, through casts and the ARC calls that return their
/// argument. Pointers with one identity are equal, have one type, and share a count. Others may be equal too.
pub fn identity(body: &Body, pointer: Value) -> Value {
    follow(body, pointer, copied_from)
}

/// Whether `pointer` is null, or may be taken to be.
pub fn is_null(body: &Body, pointer: Value) -> bool {
    pointer.as_const().is_some_and(|constant| body.cx().is_zero(constant) || body.cx().is_undef_or_poison(constant))
}

/// Whether ARC calls do nothing to `pointer`: it is null, a global marked `"objc_arc_inert"`, or a phi of those.
pub fn is_inert(symbols: &Symbols, body: &Body, pointer: Value) -> bool {
    let is_inert_constant = |value: Value| {
        let variable = value.as_global().and_then(|global| symbols.global(global).as_variable());
        is_null(body, value)
            || variable.is_some_and(|variable| variable.attrs.string(symbols, "objc_arc_inert").is_some())
    };
    let object = identity(body, pointer);
    if !matches!(body.definition(object), Some((_, Op::Phi))) {
        return is_inert_constant(object);
    }
    let mut seen = FxHashSet::default();
    let mut pending = smallvec::SmallVec::<[Value; 8]>::from_slice(&[object]);
    while let Some(value) = pending.pop().map(|value| identity(body, value)) {
        match body.definition(value) {
            Some((phi, Op::Phi)) if seen.len() < MAX_PHIS && body.incoming(phi).len() <= MAX_PHIS * MAX_PHIS => {
                if seen.insert(phi) {
                    pending.extend(body.incoming(phi).map(|(input, _)| input));
                }
            }
            _ if is_inert_constant(value) => {}
            _ => return false,
        }
    }
    true
}

/// Whether `value` may point to an object that can be freed: not to static or stack storage.
#[inline]
pub fn may_be_counted(symbols: &Symbols, body: &Body, value: Value) -> bool {
    const STORAGE: &[AttrKind] =
        &[AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::Nest, AttrKind::StructRet];
    match value.kind() {
        ValueKind::Inst(inst) => {
            body.ty(inst).is_ptr()
                && !matches!(body.op(inst), Op::Alloca(_))
                && body.intrinsic(inst) != Some(Intrinsic::OBJC_AUTORELEASE_POOL_PUSH)
        }
        ValueKind::Arg(arg) => {
            body.ty(arg).is_ptr()
                && !symbols.function_attrs(body.function()).param(symbols, arg.index()).has_any(symbols, STORAGE)
        }
        _ => false,
    }
}

/// Whether the object with this identity outlives the function, whatever is released: it has static or stack
/// storage, or a constant holds it.
pub fn is_immortal(symbols: &Symbols, body: &Body, object: Value) -> bool {
    match body.definition(object) {
        Some((load, Op::Load(_))) => {
            let variable = body.operand(load, 0).as_global().and_then(|global| symbols.global(global).as_variable());
            variable.is_some_and(|variable| variable.constant)
        }
        Some((_, op)) => matches!(op, Op::Alloca(_)),
        None => object.as_const().is_some(),
    }
}

/// If `value` is a phi, the others of its block that always have the same identity.
pub fn equivalent_phis(body: &Body, value: Value) -> impl Iterator<Item = Inst> {
    let phi = value.as_inst().filter(|&inst| body.op(inst).is_phi() && body.incoming(inst).len() <= MAX_PHIS);
    phi.into_iter().flat_map(move |phi| {
        body.phis(body.block_of(phi)).take(MAX_PHIS).filter(move |&other| {
            let agrees = |(input, block)| {
                body.incoming_from(other, block).is_some_and(|theirs| identity(body, theirs) == identity(body, input))
            };
            other != phi && body.incoming(phi).all(agrees)
        })
    })
}
