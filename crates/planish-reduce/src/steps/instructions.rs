//! Steps that remove instructions, operands and arguments.

use planish_ir::{Arg, BinOp, Body, DomTree, Inst, Module, Op, Type, Use, Value};
use planish_utils::{erase_if_dead, invoke_to_call, poison_uses};
use rustc_hash::FxHashSet;

use super::control_flow::pruning;
use super::{defined_functions, in_each_body};
use crate::selection::Selection;
use crate::signature::Change;
use crate::stand_ins::{NewArguments, is_replaceable, return_zero, zero};

fn is_ordinary(body: &Body, inst: Inst) -> bool {
    !body.op(inst).is_terminator() && !body.op(inst).is_exception_pad()
}

/// The ordinary instructions whose results are in use and can be replaced.
fn used_values(body: &Body) -> impl Iterator<Item = Inst> {
    let is_wanted = |&inst: &Inst| body.has_uses(inst) && is_replaceable(body.cx(), body.ty(inst));
    body.all_insts().filter(|&inst| is_ordinary(body, inst)).filter(is_wanted)
}

/// Removes instructions. A result that is still needed becomes a new argument, which can be whatever it was.
pub(super) fn to_arguments(module: &mut Module, selection: &mut Selection) {
    let is_invoke = |body: &Body, inst| matches!(body.op(inst), Op::Invoke(_));
    let find =
        |body: &Body| body.all_insts().filter(|&inst| is_ordinary(body, inst) || is_invoke(body, inst)).collect();
    in_each_body(module, selection, find, |body, insts, arguments| {
        pruning(body, arguments, |body, arguments| {
            let mut insts = insts.to_vec();
            for inst in &mut insts {
                if is_invoke(body, *inst) {
                    *inst = invoke_to_call(body, *inst);
                }
            }
            let doomed: FxHashSet<Inst> = insts.iter().copied().collect();
            for &inst in &insts {
                if body.contains(inst) && body.users(inst).any(|user| !doomed.contains(&user)) {
                    arguments.replace(body, inst);
                }
            }
            insts.retain(|&inst| body.contains(inst));
            body.erase_all(&insts);
        });
    });
}

/// Replaces instructions with zero, for a test that runs the program, or that needs a constant.
pub(super) fn to_zero(module: &mut Module, selection: &mut Selection) {
    let find = |body: &Body| used_values(body).filter(|&inst| may_be_zero(body, inst.into())).collect();
    in_each_body(module, selection, find, |body, insts, _| {
        for &inst in insts {
            body.replace_and_erase(inst, zero(body.cx(), body.ty(inst)));
        }
    });
}

/// Whether making `value` zero brings no plain undefined behaviour.
fn may_be_zero(body: &Body, value: Value) -> bool {
    body.uses(value).all(|operand| !needs_nonzero(body, operand))
}

fn needs_nonzero(body: &Body, Use { user, index }: Use) -> bool {
    match body.op(user) {
        Op::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem) | Op::Store(_) => index == 1,
        Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Gep(_) | Op::VaArg | Op::IndirectBr => index == 0,
        op => op.call_info().is_some() && index + 1 == body.operands(user).len(),
    }
}

pub(super) fn to_first_input(module: &mut Module, selection: &mut Selection) {
    to_input(module, selection, |inputs| inputs.first().copied());
}

pub(super) fn to_last_input(module: &mut Module, selection: &mut Selection) {
    to_input(module, selection, |inputs| inputs.get(1..)?.last().copied());
}

/// Replaces instructions with one of their inputs. Unlike a new argument, that keeps a chain of values connected.
fn to_input(module: &mut Module, selection: &mut Selection, choose: fn(&[Value]) -> Option<Value>) {
    let find = |body: &Body| {
        let dom = DomTree::new(body);
        used_values(body).filter(|&inst| choose(&inputs(body, &dom, inst)).is_some()).collect()
    };
    in_each_body(module, selection, find, |body, insts, _| {
        let dom = DomTree::new(body);
        for &inst in insts {
            if let Some(input) = choose(&inputs(body, &dom, inst)) {
                body.replace_and_erase(inst, input);
            }
        }
    });
}

/// The values that could stand for `inst`: its operands or, for a load, the last value seen at that address.
fn inputs(body: &Body, dom: &DomTree, inst: Inst) -> Vec<Value> {
    let mut inputs: Vec<Value> = match body.op(inst) {
        Op::Load(_) => last_value_at(body, dom, inst).into_iter().collect(),
        _ => body.call(inst).map_or(body.operands(inst), |call| call.args()).collect(),
    };
    inputs.retain(|&input| input != inst && body.ty(input) == body.ty(inst) && dom.dominates_inst(body, input, inst));
    inputs
}

fn last_value_at(body: &Body, dom: &DomTree, load: Inst) -> Option<Value> {
    let address = body.operand(load, 0);
    let is_earlier_access = |&user: &Inst| {
        matches!(body.op(user), Op::Load(_) | Op::Store(_))
            && body.address(user) == Some(address)
            && user != load
            && dom.dominates_inst(body, user, load)
    };
    let later = |a, b| if dom.dominates_inst(body, a, b) { b } else { a };
    let last = body.users(address).filter(is_earlier_access).reduce(later)?;
    Some(if matches!(body.op(last), Op::Store(_)) { body.operand(last, 0) } else { last.into() })
}

/// Returns a value as soon as it is computed, which removes all that only carried it to where it could be seen.
pub(super) fn return_value(module: &mut Module, selection: &mut Selection) {
    for function in defined_functions(module) {
        let body = module.body(function).expect("it is defined");
        // The search starts from the last item, and the earliest value removes most.
        let mut values: Vec<Inst> = used_values(body).filter(|&inst| !returns_at_once(body, inst)).collect();
        values.reverse();
        let Some(&value) = selection.pick(values).first() else { continue };
        let block = body.block_of(value);
        let position = body.insts(block).position(|inst| inst == value).expect("it is in its block");
        let block = Change { result: body.ty(value), ..Change::none(body) }.apply(module, function).block(block);
        NewArguments::edit(module, function, |body, arguments| {
            // A recursive call was made anew with the signature, so the map does not know it.
            let value = body.insts(block).nth(position).expect("the block has kept its length");
            pruning(body, arguments, |body, _| return_after(body, value));
        });
        module.edit(function, |body, symbols| {
            for inst in body.all_insts().collect::<Vec<_>>() {
                erase_if_dead(body, symbols, inst);
            }
        });
    }
}

/// What follows `inst` in its block, other than phis.
fn following(body: &Body, inst: Inst) -> impl Iterator<Item = Inst> {
    std::iter::successors(body.next_inst(inst), |&inst| body.next_inst(inst))
        .filter(|&inst| !body.op(inst).is_phi() && !body.op(inst).is_exception_pad())
}

fn returns_at_once(body: &Body, inst: Inst) -> bool {
    following(body, inst).next().is_none_or(|next| body.op(next) == Op::Ret)
}

fn return_after(body: &mut Body, value: Inst) {
    let block = body.block_of(value);
    return_zero(body, block);
    let exit = body.terminator(block);
    let rest: Vec<Inst> = following(body, value).filter(|&inst| inst != exit).collect();
    rest.iter().for_each(|&inst| poison_uses(body, inst));
    body.erase_all(&rest);
    body.set_operand(exit, 0, value);
}

pub(super) fn unused_arguments(module: &mut Module, selection: &mut Selection) {
    narrow_signatures(module, selection, |body, arg| !body.has_uses(arg), false);
}

/// Replaces arguments with zero, and makes functions return `void`.
pub(super) fn arguments_and_results(module: &mut Module, selection: &mut Selection) {
    let may_go = |body: &Body, arg: Arg| {
        body.has_uses(arg) && is_replaceable(body.cx(), body.ty(arg)) && may_be_zero(body, arg.into())
    };
    narrow_signatures(module, selection, may_go, true);
}

fn narrow_signatures(module: &mut Module, selection: &mut Selection, may_go: fn(&Body, Arg) -> bool, results: bool) {
    for function in defined_functions(module) {
        let body = module.body(function).expect("it is defined");
        let mut change = Change::none(body);
        change.dropped = selection.pick(body.args().filter(|&arg| may_go(body, arg)));
        if results && !change.result.is_void() && selection.takes_next() {
            change.result = Type::VOID;
        }
        if !change.dropped.is_empty() || change.result != body.result_type() {
            change.apply(module, function);
        }
    }
}

/// Makes zero of constant operands. An address that is used as one becomes a new argument, so that its global can go.
pub(super) fn operands(module: &mut Module, selection: &mut Selection) {
    let find = |body: &Body| {
        let operands = |user| (0..body.operands(user).len()).map(move |index| Use { user, index });
        body.all_insts().flat_map(operands).filter(|&operand| is_reducible(body, operand)).collect()
    };
    in_each_body(module, selection, find, |body, operands, arguments| {
        for &operand in operands {
            let ty = body.ty(body.operand(operand.user, operand.index));
            let new = if needs_nonzero(body, operand) { arguments.add(body, ty) } else { zero(body.cx(), ty) };
            body.set_operand(operand.user, operand.index, new);
        }
    });
}

fn is_reducible(body: &Body, operand: Use) -> bool {
    let (cx, Use { user, index }) = (body.cx(), operand);
    let Some(constant) = body.operand(user, index).as_const() else { return false };
    let is_fixed = match body.op(user) {
        Op::Gep(_) | Op::Switch => index > 0,
        Op::ShuffleVector => index == 2,
        Op::Alloca(_) | Op::LandingPad { .. } => true,
        Op::Call(..) if body.intrinsic(user).is_some() => index + 1 == body.operands(user).len(),
        _ => false,
    };
    !is_fixed
        && is_replaceable(cx, cx.const_type(constant))
        && !cx.is_zero(constant)
        && !cx.is_undef_or_poison(constant)
        && (cx.mentions_global(constant) || !needs_nonzero(body, operand))
}
