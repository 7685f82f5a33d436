//! Steps that remove attributes, flags, names and other properties.

use planish_ir::{
    Access, AttrList, AttrSet, Body, CallConv, Context, Flags, Global, GlobalKind, Module, Op, Str, Value,
};

use super::defined_functions;
use crate::selection::Selection;

/// Lets `edit` change what each instruction does.
fn edit_ops(module: &mut Module, mut edit: impl FnMut(&mut Op)) {
    for function in defined_functions(module) {
        module.edit(function, |body, _| {
            for inst in body.all_insts().collect::<Vec<_>>() {
                let mut op = body.op(inst);
                edit(&mut op);
                if op != body.op(inst) {
                    body.set_op(inst, op);
                }
            }
        });
    }
}

pub(super) fn attributes(module: &mut Module, selection: &mut Selection) {
    let cx = &*module.shared_cx();
    // An intrinsic gets its attributes back when it is read.
    for global in module.globals().to_vec().into_iter().filter(|&global| cx.intrinsic_of(global).is_none()) {
        match &mut module.global_mut(global).kind {
            GlobalKind::Function(function) => function.attrs = thin_list(cx, function.attrs, selection),
            GlobalKind::Variable(variable) => variable.attrs = variable.attrs.retain(cx, |_| !selection.takes_next()),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
        }
    }
    edit_ops(module, |op| {
        if let Some(call) = op.call_info_mut() {
            call.attrs = thin_list(cx, call.attrs, selection);
        }
    });
}

fn thin_list(cx: &Context, list: AttrList, selection: &mut Selection) -> AttrList {
    // An indirect operand of inline assembly, and some of intrinsics, are invalid without their `elementtype`.
    let is_required = |attr: &planish_ir::Attr| attr.kind() == Some(planish_ir::AttrKind::ElementType);
    let mut thin = |set: AttrSet| set.retain(cx, |attr| is_required(attr) || !selection.takes_next());
    let (function, ret) = (thin(list.function(cx)), thin(list.ret(cx)));
    let params: Vec<AttrSet> = list.params(cx).iter().map(|&set| thin(set)).collect();
    AttrList::new(cx, function, ret, &params)
}

/// Removes `nsw` and its like, `volatile`, atomic orderings and `tail`.
pub(super) fn flags(module: &mut Module, selection: &mut Selection) {
    for function in defined_functions(module) {
        module.edit(function, |body, _| {
            for inst in body.all_insts().collect::<Vec<_>>() {
                let old = body.flags(inst);
                let dropped = Flags::from_iter(selection.pick(old.iter()));
                if !dropped.is_empty() {
                    body.set_flags(inst, old - dropped);
                }
            }
        });
    }
    edit_ops(module, |op| match op {
        Op::Load(access) | Op::Store(access) if !access.is_simple() && selection.takes_next() => {
            *access = Access::simple(access.align);
        }
        Op::Call(_, tail) => selection.reset(tail),
        _ => {}
    });
}

/// Removes the names of local values, and of the source file. Globals keep theirs, since tests look for them.
pub(super) fn names(module: &mut Module, selection: &mut Selection) {
    selection.reset(&mut module.source_filename);
    for function in defined_functions(module) {
        module.edit(function, |body, _| {
            let values = body.args().map(Value::from).chain(body.blocks().map(Value::from));
            let values = values.chain(body.all_insts().map(Value::from));
            for value in selection.pick(values.filter(|&value| !body.name(value).is_empty())) {
                body.set_name(value, Str::EMPTY);
            }
        });
    }
}

/// Removes linkage, sections, calling conventions and the like. The triple and the data layout stay.
pub(super) fn properties(module: &mut Module, selection: &mut Selection) {
    selection.reset(&mut module.asm);
    for global in module.globals().to_vec() {
        let has_pads = module.body(global).is_some_and(handles_exceptions);
        let is_special = module.str(module.global_name(global)).starts_with(b"llvm.");
        let data = module.global_mut(global);
        if !is_special {
            // What the linkage implies is written out with it, so it cannot go alone.
            let is_implied = data.is_implicitly_dso_local();
            selection.reset(&mut data.linkage);
            selection.reset(&mut data.visibility);
            if is_implied {
                data.dso_local &= data.is_implicitly_dso_local();
            } else {
                selection.reset(&mut data.dso_local);
            }
        }
        selection.reset(&mut data.dll_storage);
        selection.reset(&mut data.unnamed_addr);
        selection.reset(&mut data.section);
        selection.reset(&mut data.partition);
        selection.reset(&mut data.align);
        selection.reset(&mut data.comdat);
        let Some(function) = data.as_function_mut() else { continue };
        selection.reset(&mut function.gc);
        selection.reset(&mut function.prefix);
        selection.reset(&mut function.prologue);
        if !has_pads {
            selection.reset(&mut function.personality);
        }
        if function.conv != CallConv::C && selection.takes_next() {
            use_c_convention(module, global);
        }
    }
}

fn handles_exceptions(body: &Body) -> bool {
    body.all_insts().any(|inst| body.op(inst).is_exception_pad() || body.op(inst) == Op::Resume)
}

/// A call with another convention than its callee's is undefined, so the calls change too.
fn use_c_convention(module: &mut Module, function: Global) {
    module.function_mut(function).conv = CallConv::C;
    module.edit_all(|body, _| {
        for (_, operand) in body.mentioned_globals().filter(|&(global, _)| global == function) {
            let (inst, mut op) = (operand.user, body.op(operand.user));
            if let Some(call) = op.call_info_mut().filter(|_| operand.index + 1 == body.operands(inst).len()) {
                call.conv = CallConv::C;
                body.set_op(inst, op);
            }
        }
    });
}
