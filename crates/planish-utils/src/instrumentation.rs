//! What instrumentation does to a module besides adding code: the lists that the linker reads, and attributes.

use planish_ir::{
    AttrList, AttrSet, Body, Const, Context, Global, GlobalData, GlobalKind, Linkage, Md, Module, Symbols, Type,
    Variable,
};
use rustc_hash::FxHashSet;

/// The attributes that a new function needs in order to run among the module's others.
///
/// An Arm object whose flag promises branch targets traps on an indirect call, such as that of a constructor, to a
/// function that lacks one.
pub fn required_attrs(symbols: &Symbols) -> AttrList {
    const KEY: &str = "branch-target-enforcement";
    if symbols.module_flag(KEY).and_then(Md::as_const).is_none_or(|value| symbols.is_zero(value)) {
        return AttrList::EMPTY;
    }
    AttrList::EMPTY.with_function(symbols, AttrSet::EMPTY.with_string(symbols, KEY, ""))
}

/// Adds `function` to `list`, which is `llvm.global_ctors` or `llvm.global_dtors`.
#[track_caller]
pub fn append_structor(module: &mut Module, list: &str, function: Global, priority: u16) {
    let mut entries = entries_of(module, list);
    let usual = module.struct_type(&[Type::I32, module.global_ptr_type(function), Type::PTR], false);
    let entry_type = entries.first().map_or(usual, |&entry| module.const_type(entry));
    let no_key = module.zero(module.element_type(entry_type, 2).unwrap_or(Type::PTR));
    entries.push(module.aggregate(entry_type, &[module.int(Type::I32, priority.into()), function.into(), no_key]));
    set_entries(module, list, entry_type, &entries);
}

/// Adds to `list`, which is `llvm.used` or `llvm.compiler.used`, those of `globals` that it lacks.
#[track_caller]
pub fn append_used(module: &mut Module, list: &str, globals: &[Global]) {
    let mut entries = entries_of(module, list);
    let entry_type = entries.first().map_or(Type::PTR, |&entry| module.const_type(entry));
    let mut seen: FxHashSet<Const> = entries.iter().copied().collect();
    let addresses = globals.iter().map(|&global| module.address_as(global, entry_type));
    entries.extend(addresses.filter(|&address| seen.insert(address)));
    if !entries.is_empty() {
        let list = set_entries(module, list, entry_type, &entries);
        module.global_mut(list).section = module.intern("llvm.metadata");
    }
}

fn entries_of(module: &Module, list: &str) -> Vec<Const> {
    let array = module.global_named(list).and_then(|list| module.global(list).as_variable()?.initializer);
    (0..).map_while(|index| module.const_element(array?, index)).collect()
}

#[track_caller]
fn set_entries(module: &mut Module, name: &str, entry_type: Type, entries: &[Const]) -> Global {
    let ty = module.array_type(entry_type, entries.len() as u64);
    let variable = Variable { initializer: Some(module.aggregate(ty, entries)), ..Variable::default() };
    let data = GlobalData { linkage: Linkage::Appending, ..GlobalData::new(GlobalKind::Variable(variable), ty) };
    let Some(list) = module.global_named(name) else {
        return module.add_global(name, module.data_layout().globals_addr_space(), data);
    };
    *module.global_mut(list) = data;
    list
}

/// Passes the attributes of each call in `body` through `weaken`, which is also told any direct callee.
pub fn weaken_calls(body: &mut Body, weaken: impl Fn(&Context, Option<Global>, AttrList) -> AttrList) {
    for call in body.all_insts().filter(|&inst| body.op(inst).call_info().is_some()).collect::<Vec<_>>() {
        let (mut op, callee) = (body.op(call), body.call(call).and_then(|call| call.direct_callee()));
        if let Some(info) = op.call_info_mut() {
            info.attrs = weaken(body.cx(), callee, info.attrs);
        }
        if op != body.op(call) {
            body.set_op(call, op);
        }
    }
}
