//! Making the function for an isolated region, and the call that replaces it.

use planish_ir::{
    Attachments, Attr, AttrKind, AttrList, AttrSet, Block, Body, CallInfo, DebugRecord, Field, Function, Global,
    GlobalData, GlobalKind, Inst, Linkage, Loc, Location, Md, MdKind, Module, Op, Position, RecordKind, Symbols, Type,
    Value,
};

use super::isolate::Boundary;
use super::{Extracted, Region, exceptions};
use crate::CloneMap;
use crate::clone::copy_blocks_across;
use crate::debug_info::{DiSubprogram, line_zero, subprogram_for_part};
use crate::demote::{make_room_for_result, store_result};

/// The attributes that hold for any part of a function, or say how all its code is to be compiled.
#[rustfmt::skip]
const INHERITED: [AttrKind; 34] = {
    use AttrKind::*;
    [
        Cold, Convergent, DisableSanitizerInstrumentation, FnRetThunkExtern, Hot, MinSize, MustProgress,
        NoImplicitFloat, NoProfile, NoRedZone, NoSanitizeBounds, NoSanitizeCoverage, NoUnwind, NullPointerIsValid,
        OptForFuzzing, OptDebug, OptSize, OptNone, SafeStack, SanitizeAddress, SanitizeHwAddress, SanitizeMemTag,
        SanitizeMemory, SanitizeNumericalStability, SanitizeThread, SanitizeType, ShadowCallStack,
        SpeculativeLoadHardening, StackProtect, StackProtectReq, StackProtectStrong, StrictFp, UwTable, VScaleRange,
    ]
};

/// How the string attributes start that describe a function's own interface, or how it is entered.
const NOT_INHERITED: [&str; 12] = [
    "alloc-",
    "cmse_nonsecure_entry",
    "dontcall-",
    "function-instrument",
    "instrument-function-",
    "interrupt",
    "modular-format",
    "patchable-function",
    "signal",
    "thunk",
    "vector-function-abi-variant",
    "wasm-",
];

#[track_caller]
pub(super) fn outline(
    module: &mut Module,
    from: Global,
    region: &Region,
    boundary: &Boundary,
    name: &[u8],
) -> Extracted {
    let data = declaration(module, from, region, boundary);
    let function = module.add_global(name, module.data_layout().program_addr_space(), data);
    let first_loc = first_loc(super::defined_body(module, from), region);
    let subprograms = DiSubprogram::of(module, from)
        .map(|old| (old.md(), subprogram_for_part(old, module.global_name(function), first_loc)));
    if let Some((_, new)) = subprograms {
        module.global_mut(function).attachments = Attachments::new(module, [(MdKind::DBG, new)]);
    }

    let mut target = module.new_body(function);
    let map = fill(super::defined_body(module, from), region, boundary, &mut target.credit_caller(), subprograms);
    module.set_body(target);
    let loc = first_loc.or_else(|| line_zero(module, from));
    let line = std::panic::Location::caller();
    let call = module.edit(from, |body, symbols| {
        replace_by_call(&mut body.credit_line(line), symbols, region, boundary, function, loc)
    });
    Extracted { function, call, input_count: boundary.inputs.len(), map }
}

fn first_loc(body: &Body, region: &Region) -> Option<Loc> {
    let cx = body.cx();
    // The first block only leads to the code, and has the location of a jump to it.
    let locations = crate::loops::insts_of(body, &region.blocks[1..]).filter_map(|inst| body.loc(inst));
    let first = locations.map(|loc| loc.get(cx)).find(|location| location.line != 0)?;
    Some(cx.location(Location { inlined_at: first.inlined_at, ..Location::new(first.line, first.column, first.scope) }))
}

fn declaration(module: &Module, from: Global, region: &Region, boundary: &Boundary) -> GlobalData {
    let (body, old) = (super::defined_body(module, from), module.function(from));
    let slot = Type::ptr(module.data_layout().alloca_addr_space());
    let params: Vec<Type> =
        boundary.inputs.iter().map(|&input| body.ty(input)).chain(boundary.outputs.iter().map(|_| slot)).collect();
    let result = if boundary.exits.len() > 1 { Type::I32 } else { Type::VOID };

    let mut attrs = old.attrs.function(module).retain(module, |attr| match attr {
        Attr::String(key, _) => !NOT_INHERITED.iter().any(|start| module.str(*key).starts_with(start.as_bytes())),
        _ => attr.kind().is_some_and(|kind| INHERITED.contains(&kind)),
    });
    if attrs.has(module, AttrKind::OptNone) {
        attrs = attrs.with(module, AttrKind::NoInline);
    }
    if boundary.exits.is_empty() {
        attrs = attrs.with(module, AttrKind::NoReturn);
    }
    let mut param_attrs = vec![AttrSet::EMPTY; boundary.inputs.len()];
    param_attrs.resize(params.len(), AttrSet::new(module, [AttrKind::NoAlias]));

    let has_pads = region.blocks.iter().any(|&block| exceptions::pad_of(body, block).is_some());
    let function = Function {
        attrs: AttrList::new(module, attrs, AttrSet::EMPTY, &param_attrs),
        personality: old.personality.filter(|_| has_pads),
        ..Function::default()
    };
    let data = GlobalData::new(GlobalKind::Function(function), module.function_type(result, &params, false));
    GlobalData { linkage: Linkage::Internal, section: module.global(from).section, ..data }
}

/// Copies `region` to `target`, and returns the map of [`Extracted`].
fn fill(
    source: &Body,
    region: &Region,
    boundary: &Boundary,
    target: &mut Body,
    subprograms: Option<(Md, Md)>,
) -> CloneMap {
    let (cx, mut map) = (source.cx(), CloneMap::new());
    // A debug record never causes a parameter.
    let records = region.insts(source).flat_map(|inst| source.records_before(inst));
    for value in records.flat_map(|record| source.record_operands(record)) {
        if region.is_input(source, value) {
            map.insert(value, cx.poison(source.ty(value)));
        }
    }
    for (&input, param) in boundary.inputs.iter().zip(target.args()) {
        target.set_name(param, source.name(input));
        map.insert(input, param);
    }
    for (code, &(_, exit)) in (0..).zip(&boundary.exits) {
        let (end, result) = (target.append_block(), target.result_type());
        target.at_end(end).ret((!result.is_void()).then(|| cx.int(result, code).into()));
        map.insert(exit, end);
    }
    copy_blocks_across(source, &region.blocks, target, &mut map, subprograms);
    for &(_, exit) in &boundary.exits {
        target.merge_into_predecessor(map.block(exit));
    }
    for (&output, slot) in boundary.outputs.iter().zip(target.args().skip(boundary.inputs.len())) {
        let value = map.inst(output);
        target.name_after(slot, value, ".out");
        make_room_for_result(target, value);
        store_result(target, value, slot.into(), cx.pref_align(source.ty(output)));
    }
    mend_records(target);

    let mut moved = CloneMap::new();
    for (original, copy) in map.iter().filter(|&(_, copy)| copy.as_const().is_none() && target.contains(copy)) {
        moved.insert(original, copy);
    }
    moved
}

/// Makes the old function's parameters plain variables, and drops the declarations whose address was left behind.
fn mend_records(body: &mut Body) {
    let cx = body.shared_cx();
    for record in body.all_records().collect::<Vec<_>>() {
        let (data, operands) = (body.record(record), body.record_operands(record).collect::<Vec<Value>>());
        let is_lost = |address: &Value| address.as_const().is_some_and(|address| cx.is_poison(address));
        if data.kind == RecordKind::Declare && operands.iter().any(is_lost) {
            body.erase_record(record);
            continue;
        }
        let is_own = data.kind != RecordKind::Label && data.loc.is_some_and(|loc| loc.inlined_at(&cx).is_none());
        if let Some(parameter) = data.variable.as_node(&cx).filter(|node| is_own && node.int(Field::Arg) != 0) {
            let mut draft = parameter.to_draft();
            draft.set_int(Field::Arg, 0).distinct = false;
            body.set_record(record, DebugRecord { variable: cx.md_node(&draft), ..data }, &operands);
        }
    }
}

fn replace_by_call(
    body: &mut Body,
    symbols: &Symbols,
    region: &Region,
    boundary: &Boundary,
    function: Global,
    loc: Option<Loc>,
) -> Inst {
    let Boundary { caller, ref exits, ref inputs, ref outputs } = *boundary;
    let (jump, space) = (body.terminator(caller), symbols.data_layout().alloca_addr_space());
    body.set_loc(jump, loc);
    let mut args = inputs.clone();
    for &output in outputs {
        let ty = body.ty(output);
        let slot = body.at(Position::Start(body.entry())).alloca(ty, symbols.pref_align(ty), space);
        body.name_after(slot, output, ".out");
        args.push(slot.into());
    }
    let mut info = CallInfo::new(symbols.global(function).value_type);
    if symbols.function_attrs(function).has(symbols, AttrKind::StrictFp) {
        info.attrs = info.attrs.with_function_attr(symbols, AttrKind::StrictFp);
    }
    let call = body.before(jump).call(info, function, &args);
    // A value is used only on the exits that it dominates, so a load of a slot that was not stored to is never used.
    for (&output, &slot) in outputs.iter().zip(&args[inputs.len()..]) {
        let ty = body.ty(output);
        let reload = body.before(jump).load(ty, slot, symbols.pref_align(ty));
        body.set_name(reload, body.name(output));
        body.replace_uses(output, reload);
    }

    let targets: Vec<Block> = exits.iter().map(|&(_, target)| target).collect();
    match targets[..] {
        [] => body.replace_terminator(caller, Op::Unreachable, &[]),
        [only] => body.replace_terminator(caller, Op::Br, &[only.into()]),
        [first, ref others @ ..] => {
            let mut operands = vec![call.into(), first.into()];
            for (code, &target) in (1..).zip(others) {
                operands.extend([Value::from(symbols.int(Type::I32, code)), target.into()]);
            }
            body.replace_terminator(caller, Op::Switch, &operands)
        }
    };
    for &(stub, target) in exits {
        body.rename_incoming(target, stub, caller);
    }
    body.erase_blocks(&region.blocks);
    call
}
