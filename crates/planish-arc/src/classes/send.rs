//! Recognizes message sends, in each form that clang gives them.

use planish_ir::{AttrKind, Body, Inst, Op, Symbols, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::constants::name_of;
use super::selector_name;

/// How far before a send the stores that prepare it are looked for.
const MAX_DISTANCE: usize = 32;

/// Where the search for the method starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    /// At the receiver's class.
    Receiver,
    /// At this class, for `super`.
    At(Value),
    /// At the superclass of this class, for `super`.
    Above(Value),
    /// It is a send to `super`, whose receiver and class were not found.
    UnknownSuper,
}

/// A call that sends a message.
pub struct Send<'a> {
    /// The object that gets it.
    pub receiver: Value,
    /// Which argument stands for the receiver. The selector follows it, and then the message's own arguments.
    pub receiver_index: usize,
    /// The selector.
    pub selector: Value,
    /// The selector's name, if it is a constant.
    pub name: Option<&'a str>,
    /// Where the search for the method starts.
    pub dispatch: Dispatch,
    /// The instructions that look up the function to call, in order. There are none if the runtime itself calls it.
    pub lookup: SmallVec<[Inst; 4]>,
}

impl<'a> Send<'a> {
    /// The send that `inst` is, if it is one.
    pub fn of(symbols: &'a Symbols, body: &Body, inst: Inst) -> Option<Self> {
        let call = body.call(inst)?;
        let receiver_index = usize::from(call.info.attrs.param(symbols, 0).has(symbols, AttrKind::StructRet));
        let (receiver, selector) = (call.args().get(receiver_index)?, call.args().get(receiver_index + 1)?);
        if body.ty(receiver) != Type::ptr(0) {
            return None;
        }
        let (name, dispatch) = (selector_name(symbols, body, selector), Dispatch::Receiver);
        let send = Self { receiver, receiver_index, selector, name, dispatch, lookup: SmallVec::new() };
        let Some(callee) = call.direct_callee() else { return send.through_lookup(symbols, body, call.callee) };
        match name_of(symbols, callee).strip_prefix("objc_msgSend")? {
            "" | "_stret" | "_fpret" | "_fp2ret" => Some(send),
            "Super" | "Super_stret" => Some(send.with_super(body, inst, receiver, Dispatch::At)),
            "Super2" | "Super2_stret" => Some(send.with_super(body, inst, receiver, Dispatch::Above)),
            // A stub that the linker writes, which loads the selector itself.
            stub => Some(Self { name: Some(stub.strip_prefix('$')?), ..send }),
        }
    }

    /// The message's own argument `index`.
    pub fn argument(&self, body: &Body, inst: Inst, index: usize) -> Option<Value> {
        body.call(inst)?.args().get(self.receiver_index + 2 + index)
    }

    /// Takes the receiver and the class from the `objc_super` at `pair`, as it is at `user`.
    fn with_super(self, body: &Body, user: Inst, pair: Value, dispatch: fn(Value) -> Dispatch) -> Self {
        match (stored_word(body, user, pair, 0), stored_word(body, user, pair, 1)) {
            (Some(receiver), Some(class)) => Self { receiver, dispatch: dispatch(class), ..self },
            _ => Self { dispatch: Dispatch::UnknownSuper, ..self },
        }
    }

    /// The send, if `callee` is what the runtime has just found for this receiver and selector.
    fn through_lookup(self, symbols: &Symbols, body: &Body, callee: Value) -> Option<Self> {
        let looks_up = |value: Value, names: &[&str]| {
            let call = body.call(value.as_inst()?)?;
            let is_match = names.contains(&name_of(symbols, call.direct_callee()?));
            (is_match && call.args().get(1) == Some(self.selector)).then(|| call.args().next())?
        };
        let first = callee.as_inst()?;
        if looks_up(callee, &["objc_msg_lookup", "objc_msg_lookup_stret"]) == Some(self.receiver) {
            return Some(Self { lookup: smallvec![first], ..self });
        }
        if let Some(pair) = looks_up(callee, &["objc_msg_lookup_super", "objc_msg_lookup_super_stret"]) {
            let passed = self.receiver;
            let send = Self { lookup: smallvec![first], ..self }.with_super(body, first, pair, Dispatch::At);
            return Some(send).filter(|send| send.receiver == passed);
        }
        // This form returns a slot, which holds the function, and may replace the receiver.
        let (_, Op::Load(_)) = body.definition(callee)? else { return None };
        let (field, Op::Gep(_)) = body.definition(body.operand(first, 0))? else { return None };
        let slot = body.operand(field, 0);
        let (place, lookup) = (looks_up(slot, &["objc_msg_lookup_sender"])?, slot.as_inst()?);
        let (reload, Op::Load(_)) = body.definition(self.receiver)? else { return None };
        let receiver = stored_word(body, lookup, place, 0).filter(|_| body.operand(reload, 0) == place)?;
        Some(Self { receiver, lookup: smallvec![lookup, field, first, reload], ..self })
    }
}

/// The pointer that was stored in word `index` of the stack slot `slot`, just before `user`.
fn stored_word(body: &Body, user: Inst, slot: Value, index: u64) -> Option<Value> {
    let (_, Op::Alloca(_)) = body.definition(slot)? else { return None };
    let word_size = u64::from(body.cx().data_layout().pointer_width(0) / 8);
    for inst in std::iter::successors(body.prev_inst(user), |&inst| body.prev_inst(inst)).take(MAX_DISTANCE) {
        match body.op(inst) {
            Op::Store(_) => {
                let (value, (base, offset)) = (body.operand(inst, 0), base_and_offset(body, body.operand(inst, 1))?);
                if base == slot && offset == index * word_size {
                    return Some(value).filter(|&value| body.ty(value) == Type::ptr(0));
                }
            }
            _ if body.call(inst).is_some() && body.intrinsic(inst).is_none() => return None,
            _ => {}
        }
    }
    None
}

fn base_and_offset(body: &Body, address: Value) -> Option<(Value, u64)> {
    let Some((gep, Op::Gep(source))) = body.definition(address) else { return Some((address, 0)) };
    let offset = body.cx().gep_offset(source, body.operands(gep).skip(1).map(Value::as_const), 64)?;
    Some((body.operand(gep, 0), offset.to_u64()?))
}
