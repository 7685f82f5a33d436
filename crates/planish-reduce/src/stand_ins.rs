//! What takes the place of a value that is removed.

use planish_ir::{Block, Body, Context, Global, Inst, Module, Op, TargetProperties, Type, Value};
use planish_utils::is_lifetime_marker;

use crate::signature::Change;

/// Whether both an argument and zero can be of type `ty`.
pub(crate) fn is_replaceable(cx: &Context, ty: Type) -> bool {
    ![Type::VOID, Type::LABEL, Type::METADATA, Type::TOKEN, Type::X86_AMX].contains(&ty)
        && cx.target_types_allow(ty, TargetProperties::ZERO_INIT)
}

/// Zero, or `poison` for the rare type that has none.
pub(crate) fn zero(cx: &Context, ty: Type) -> Value {
    if is_replaceable(cx, ty) || ty == Type::TOKEN { cx.zero(ty).into() } else { cx.poison(ty).into() }
}

/// Ends `block` with a `ret` of zero.
pub(crate) fn return_zero(body: &mut Body, block: Block) {
    let (old, ty) = (body.terminator(block), body.result_type());
    if body.has_uses(old) {
        body.replace_uses(old, zero(body.cx(), body.ty(old)));
    }
    let result = (!ty.is_void()).then(|| zero(body.cx(), ty));
    body.replace_terminator(block, Op::Ret, result.as_slice());
}

/// The new arguments of a function under edit. Until the edit ends, each is a `freeze` at the start of the body.
#[derive(Default)]
pub(crate) struct NewArguments(Vec<Inst>);

impl NewArguments {
    /// Edits the body of `function`, and then adds to its signature the new arguments that are in use.
    pub(crate) fn edit(module: &mut Module, function: Global, edit: impl FnOnce(&mut Body, &mut Self)) {
        let change = module.edit(function, |body, _| {
            let mut arguments = Self::default();
            edit(body, &mut arguments);
            let (promoted, unused): (Vec<Inst>, Vec<Inst>) = arguments.0.iter().partition(|&&inst| body.has_uses(inst));
            body.erase_all(&unused);
            Change { promoted, ..Change::none(body) }
        });
        if !change.promoted.is_empty() {
            change.apply(module, function);
        }
    }

    /// A new argument, if one can be of type `ty`.
    pub(crate) fn add(&mut self, body: &mut Body, ty: Type) -> Value {
        let zero = zero(body.cx(), ty);
        if !is_replaceable(body.cx(), ty) {
            return zero;
        }
        let first = body.first_inst(body.entry()).expect("a block has its terminator");
        let marker = body.before(first).freeze(zero);
        self.0.push(marker);
        marker.into()
    }

    /// Makes the users of `inst` use a new argument.
    pub(crate) fn replace(&mut self, body: &mut Body, inst: Inst) {
        // They may only mark an `alloca`.
        let markers: Vec<Inst> = body.users(inst).filter(|&user| is_lifetime_marker(body, user)).collect();
        body.erase_all(&markers);
        if body.has_uses(inst) {
            let argument = self.add(body, body.ty(inst));
            body.replace_uses(inst, argument);
        }
    }
}
