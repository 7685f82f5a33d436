//! Exceptions that land in one function and are handled in the other.
//!
//! A landing pad gives a selector, which code compares with `llvm.eh.typeid.for`, and each function numbers its types
//! in its own way. So the new function works in its caller's numbers throughout: it is passed those that it needs, and
//! each of its pads translates its selector.
//!
//! A `resume` is only for exceptions that landed in its own function: the code generator makes it `unreachable` if no
//! cleanup pad leads to it. So the old function calls the unwinder instead, as the code generator would have.

use planish_ir::{
    AttrKind, AttrList, Block, Body, CallInfo, GlobalData, Inst, IntPredicate, Intrinsic, Op, Position, Symbols, Type,
    Use, Value,
};
use rustc_hash::FxHashMap;

use super::Region;
use crate::inline::UNWIND_RESUME;

/// Why the function's exception handling rules out extracting `region`, if it does.
pub(super) fn obstacle(body: &Body, symbols: &Symbols, region: &Region) -> Option<&'static str> {
    let function = symbols.own_function(body);
    let personality = function.personality?;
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
    if pads.is_empty() || resumes(body).next().is_none() {
        return None;
    }
    if function.attrs.has(symbols, AttrKind::AlwaysInline) {
        return Some("it is `alwaysinline`, and its caller's handlers could not be added to the landing pads");
    }
    let arch = symbols.target().arch;
    let uses_long_jumps =
        personality.as_global().is_none_or(|routine| symbols.str(symbols.global_name(routine)).ends_with(b"_sj0"));
    (arch.is_arm() || arch.is_wasm() || uses_long_jumps)
        .then_some("on this target, an exception must be resumed by the function that it landed in")
}

/// The exception pad that `block` starts with.
pub(super) fn pad_of(body: &Body, block: Block) -> Option<Inst> {
    body.first_non_phi(block).filter(|&first| body.op(first).is_exception_pad())
}

fn resumes(body: &Body) -> impl Iterator<Item = Inst> {
    body.blocks().map(|block| body.terminator(block)).filter(|&end| body.op(end) == Op::Resume)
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

    if !pads.is_empty() {
        for resume in resumes(body).collect::<Vec<_>>() {
            lower_resume(body, symbols, resume);
        }
    }
}

fn lower_resume(body: &mut Body, symbols: &Symbols, resume: Inst) {
    let signature = symbols.function_type(Type::VOID, &[Type::PTR], false);
    let attrs = AttrList::EMPTY.with_function_attr(symbols, AttrKind::NoReturn);
    let space = symbols.data_layout().program_addr_space();
    let unwinder = symbols.request_global(body, UNWIND_RESUME, space, GlobalData::function(signature, attrs));
    let landed = body.operand(resume, 0);
    let exception = body.before(resume).extract_value(landed, &[0]);
    body.before(resume).call(CallInfo::new(signature), unwinder, &[exception.into()]);
    body.replace_terminator(body.block_of(resume), Op::Unreachable, &[]);
    // Planish's inliner knows that this call must not get a handler, but LLVM's does not.
    let own = &mut symbols.own_function_mut(body).attrs;
    *own = own.with_function_attr(symbols, AttrKind::NoInline);
}

fn type_id(body: &mut Body, symbols: &Symbols, next: Inst, info: Value) -> Inst {
    let ty = body.ty(info);
    body.before(next).call_intrinsic(symbols, Intrinsic::EH_TYPEID_FOR, &[ty], &[info])
}
