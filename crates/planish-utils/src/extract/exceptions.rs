//! Exceptions that land in one function and are handled in the other.
//!
//! A landing pad gives a selector, which code compares with `llvm.eh.typeid.for`, and each function numbers its types
//! in its own way. So the new function works in its caller's numbers throughout: it is passed those that it needs, and
//! each of its pads translates its selector.

use planish_ir::{AttrKind, Block, Body, Inst, IntPredicate, Intrinsic, Op, Position, Symbols, Type, Use, Value};
use rustc_hash::FxHashMap;

use super::Region;

/// Why the function's exception handling rules out extracting `region`, if it does.
pub(super) fn obstacle(body: &Body, symbols: &Symbols, region: &Region) -> Option<&'static str> {
    let function = symbols.own_function(body);
    function.personality?;
    let is_funclet = |pad: Inst| !matches!(body.op(pad), Op::LandingPad { .. });
    if body.blocks().filter_map(|block| pad_of(body, block)).any(is_funclet) {
        return Some("it handles exceptions in funclets");
    }
    if pad_of(body, region.entry()).is_some() {
        return Some("the first of the blocks is a landing pad");
    }
    let usual = symbols.struct_type(&[Type::PTR, Type::I32], false);
    let pads: Vec<Inst> =
        region.blocks.iter().chain(&region.exits(body)).filter_map(|&block| pad_of(body, block)).collect();
    if pads.iter().any(|&pad| body.ty(pad) != usual) {
        return Some("a landing pad does not give a pointer and a selector");
    }
    (!pads.is_empty() && resumes(body) && function.attrs.has(symbols, AttrKind::AlwaysInline))
        .then_some("it is `alwaysinline`, and its caller's handlers could not be added to the landing pads")
}

/// The exception pad that `block` starts with.
pub(super) fn pad_of(body: &Body, block: Block) -> Option<Inst> {
    body.first_non_phi(block).filter(|&first| body.op(first).is_exception_pad())
}

fn resumes(body: &Body) -> bool {
    body.blocks().any(|block| body.op(body.terminator(block)) == Op::Resume)
}

/// Prepares the selectors of `region`, which has its own landing pads by now, and is entered only from `caller`.
pub(super) fn isolate(body: &mut Body, symbols: &Symbols, region: &Region, caller: Block) {
    let mut outer_ids = FxHashMap::default();
    let mut outer_id = |body: &mut Body, info: Value| {
        *outer_ids.entry(info).or_insert_with(|| type_id(body, symbols, body.terminator(caller), info))
    };
    let is_query = |&inst: &Inst| body.intrinsic(inst) == Some(Intrinsic::EH_TYPEID_FOR);
    for query in region.insts(body).filter(is_query).collect::<Vec<_>>() {
        let id = outer_id(body, body.operand(query, 0));
        body.replace_and_erase(query, id);
    }

    let pads: Vec<Inst> = region.blocks.iter().filter_map(|&block| pad_of(body, block)).collect();
    for &pad in &pads {
        // The selector of a filter is negative, and that of a cleanup zero, in any function.
        let caught: Vec<Value> = body.operands(pad).filter(|&clause| body.ty(clause).is_ptr()).collect();
        let uses: Vec<Use> = body.uses(pad).collect();
        let Some(next) = body.next_inst(pad).filter(|_| !caught.is_empty() && !uses.is_empty()) else { continue };
        let selector = body.at(Position::After(pad)).extract_value(pad, &[1]);
        let mut translated = selector;
        for info in caught {
            let (outer, inner) = (outer_id(body, info), type_id(body, symbols, next, info));
            let is_caught = body.before(next).icmp(IntPredicate::Eq, selector, inner);
            translated = body.before(next).select(is_caught, outer, translated);
        }
        let exception = body.before(next).insert_value(pad, translated, &[1]);
        for operand in uses {
            body.set_operand(operand.user, operand.index, exception);
        }
    }

    // The inliner turns a `resume` into a jump to the caller's handler, and adds that handler's clauses to every pad
    // that may lead there. It would miss the pads of the new function.
    if !pads.is_empty() && resumes(body) {
        let attrs = &mut symbols.own_function_mut(body).attrs;
        *attrs = attrs.with_function_attr(symbols, AttrKind::NoInline);
    }
}

fn type_id(body: &mut Body, symbols: &Symbols, next: Inst, info: Value) -> Inst {
    let ty = body.ty(info);
    body.before(next).call_intrinsic(symbols, Intrinsic::EH_TYPEID_FOR, &[ty], &[info])
}
