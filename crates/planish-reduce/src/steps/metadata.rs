//! Steps that remove metadata and debug information.

use planish_ir::{Attachments, Context, Field, Md, MdKind, Module, NodeDraft, NodeKind, strip_debug_info};

use super::defined_functions;
use crate::selection::Selection;

const COMPILE_UNITS: &str = "llvm.dbg.cu";

fn has_debug_info(module: &Module) -> bool {
    !module.named_nodes(COMPILE_UNITS).is_empty()
}

/// Removes all debug information, as one item.
pub(super) fn debug_info(module: &mut Module, selection: &mut Selection) {
    if has_debug_info(module) && selection.takes_next() {
        strip_debug_info(module);
    }
}

/// Thins the debug information of a test that needs some: its signatures, lists, records and locations.
pub(super) fn debug_details(module: &mut Module, selection: &mut Selection) {
    const LISTS: [Field; 5] = [Field::Enums, Field::RetainedTypes, Field::Globals, Field::Imports, Field::Macros];
    let cx = &*module.shared_cx();
    let units = module.named_nodes(COMPILE_UNITS).iter().filter_map(|unit| unit.as_kind(cx, NodeKind::CompileUnit));
    let subprograms = module.bodies().filter_map(|body| {
        module.global(body.function()).attachments.get(cx, MdKind::DBG)?.as_kind(cx, NodeKind::Subprogram)
    });
    let no_types = cx.md_tuple(std::iter::empty::<Md>());
    let plain_type = cx.md_node(NodeDraft::new(NodeKind::SubroutineType).set(Field::Types, Some(no_types)));
    for subprogram in selection.pick(subprograms.clone().filter(|node| node.get(Field::Type) != Some(plain_type))) {
        subprogram.set(Field::Type, Some(plain_type));
    }
    let subprograms = subprograms.map(|subprogram| (subprogram, Field::RetainedNodes));
    let lists = units.flat_map(|unit| LISTS.map(|field| (unit, field))).chain(subprograms);
    for (node, field) in selection.pick(lists.filter(|(node, field)| node.is_distinct() && node.get(*field).is_some()))
    {
        node.set(field, None);
    }

    for function in defined_functions(module) {
        module.edit(function, |body, _| {
            for record in selection.pick(body.all_records()) {
                body.erase_record(record);
            }
            for inst in selection.pick(body.all_insts().filter(|&inst| body.loc(inst).is_some())) {
                body.set_loc(inst, None);
            }
        });
    }
}

/// Removes the metadata on globals and instructions, other than a function's subprogram.
pub(super) fn attachments(module: &mut Module, selection: &mut Selection) {
    let cx = &*module.shared_cx();
    for global in module.globals().to_vec() {
        let is_defined = module.body(global).is_some();
        let attachments = &mut module.global_mut(global).attachments;
        *attachments = attachments.retain(cx, |kind, _| kind == MdKind::DBG && is_defined || !selection.takes_next());
    }
    for function in defined_functions(module) {
        module.edit(function, |body, _| {
            for inst in body.all_insts().collect::<Vec<_>>() {
                let kept: Attachments = body.attachments(inst).retain(cx, |_, _| !selection.takes_next());
                if kept != body.attachments(inst) {
                    body.set_attachments(inst, kept);
                }
            }
        });
    }
}

/// Removes the entries of named metadata, other than those that debug information needs.
pub(super) fn named(module: &mut Module, selection: &mut Selection) {
    let (cx, has_debug_info) = (&*module.shared_cx(), has_debug_info(module));
    module.named_metadata.retain_mut(|named| {
        if named.nodes.is_empty() {
            return !selection.takes_next();
        }
        if cx.str(named.name) != COMPILE_UNITS {
            named.nodes.retain(|&node| has_debug_info && is_debug_version(cx, node) || !selection.takes_next());
        }
        !named.nodes.is_empty()
    });
}

fn is_debug_version(cx: &Context, flag: Md) -> bool {
    let key = flag.as_tuple(cx).and_then(|flag| flag.operand(1)?.as_str());
    key.is_some_and(|key| cx.str(key) == "Debug Info Version")
}
