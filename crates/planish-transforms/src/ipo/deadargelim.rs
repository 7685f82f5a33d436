//! `deadargelim`: removes from a local function the arguments that it never uses, and a result that no caller does.

use planish_ir::{
    AttrKind, AttrList, AttrSet, Body, CallInfo, Field, Global, GlobalUses, Inst, Intrinsic, MdKind, Module, Op,
    Symbols, Type, Value, decline, explain,
};
use planish_pass::{ModuleCx, PassError};

use super::callers::known_call_sites;
use planish_utils::erase_if_dead;

/// A function's signature without its dead arguments and result.
struct NewSignature {
    function: Global,
    is_kept: Vec<bool>,
    signature: Type,
    calls: Vec<(Global, Inst)>,
}

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let uses = module.global_uses();
    let changes: Vec<NewSignature> = module.bodies().filter_map(|body| NewSignature::of(module, &uses, body)).collect();
    let mut calls_in = vec![Vec::new(); module.global_capacity()];
    for change in &changes {
        for &(caller, call) in &change.calls {
            calls_in[caller.index()].push((call, change));
        }
        cx.count("arguments removed", change.is_kept.iter().filter(|&&kept| !kept).count());
    }
    module.edit_all(|body, symbols| {
        let dropped: Vec<Value> = calls_in[body.function().index()]
            .iter()
            .flat_map(|&(call, change)| change.rewrite_call(body, symbols, call))
            .collect();
        for value in dropped {
            erase_if_dead(body, symbols, value);
        }
    });
    for change in &changes {
        change.rewrite_function(module);
    }
    Ok(())
}

impl NewSignature {
    fn of(module: &Module, uses: &GlobalUses, body: &Body) -> Option<Self> {
        let (function, old) = (body.function(), module.signature(body.signature()));
        // These name parameters by number, or promise things of the result.
        let has_alloc_attrs =
            |attrs: AttrList| attrs.function(module).has_any(module, &[AttrKind::AllocSize, AttrKind::AllocKind]);
        let has_metadata = module.global(function).attachments.get(module, MdKind::CALLBACK).is_some();
        if old.variadic || has_alloc_attrs(module.function_attrs(function)) || has_metadata {
            return decline!(
                body,
                "its signature stays: it is variadic, or its attributes or metadata number its parameters"
            );
        }
        let calls = known_call_sites(module, uses, function)?;
        let sites = || calls.iter().filter_map(|&(caller, call)| Some((module.body(caller)?, call)));
        if sites().any(|(caller, call)| caller.call(call).is_none_or(|call| has_alloc_attrs(call.info.attrs))) {
            return None;
        }

        let is_kept: Vec<bool> = body.args().map(|arg| body.has_uses(arg)).collect();
        // `llvm.experimental.deoptimize` must have its caller's result type.
        let deoptimizes = |exit| {
            body.prev_inst(exit).is_some_and(|last| body.intrinsic(last) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE))
        };
        let needs_result = sites().any(|(caller, call)| caller.has_uses(call)) || body.returns().any(deoptimizes);
        let result = if needs_result { old.result } else { Type::VOID };
        for arg in body.args().filter(|arg| !is_kept[arg.index()]) {
            explain!(body, arg, "removed, as it is never used");
        }
        if result != old.result {
            explain!(body, "its result is removed, as no caller uses it");
        }
        let params: Vec<Type> = kept(&is_kept, old.params.iter().copied()).collect();
        let signature = module.function_type(result, &params, false);
        (signature != body.signature()).then_some(Self { function, is_kept, signature, calls })
    }

    fn attrs(&self, symbols: &Symbols, old: AttrList) -> AttrList {
        let has_result = !symbols.signature(self.signature).result.is_void();
        let param = |index| {
            if has_result {
                old.param(symbols, index)
            } else {
                old.param(symbols, index).without(symbols, AttrKind::Returned)
            }
        };
        let params: Vec<AttrSet> = kept(&self.is_kept, (0..).map(param)).collect();
        AttrList::new(
            symbols,
            old.function(symbols),
            if has_result { old.ret(symbols) } else { AttrSet::EMPTY },
            &params,
        )
    }

    /// Returns the arguments that are no longer passed.
    fn rewrite_call(&self, body: &mut Body, symbols: &Symbols, call: Inst) -> Vec<Value> {
        let (mut op, old): (Op, Vec<Value>) = (body.op(call), body.operands(call).collect());
        if let Some(info) = op.call_info_mut() {
            *info = CallInfo { signature: self.signature, attrs: self.attrs(symbols, info.attrs), ..*info };
        }
        let (args, rest) = old.split_at(self.is_kept.len());
        let operands: Vec<Value> = kept(&self.is_kept, args.iter().copied()).chain(rest.iter().copied()).collect();
        let new = body.before(call).inst(op, &operands);
        if body.ty(new) == body.ty(call) {
            body.set_flags(new, body.flags(call));
            body.set_name(new, body.name(call));
            body.set_attachments(new, body.attachments(call));
            body.replace_uses(call, new);
        } else {
            body.set_attachment(new, MdKind::PROF, body.attachment(call, MdKind::PROF));
        }
        body.erase(call);
        args.to_vec()
    }

    fn rewrite_function(&self, module: &mut Module) {
        let attrs = self.attrs(module, module.function_attrs(self.function));
        module.function_mut(self.function).attrs = attrs;
        let returned = module.narrow_signature(self.function, &self.is_kept, self.signature);
        module.edit(self.function, |body, symbols| {
            for value in returned {
                erase_if_dead(body, symbols, value);
            }
        });
        forbid_calls_from_debugger(module, self.function);
    }
}

fn kept<T>(is_kept: &[bool], items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    is_kept.iter().zip(items).filter(|(kept, _)| **kept).map(|(_, item)| item)
}

/// The source's prototype no longer says how to call the function.
fn forbid_calls_from_debugger(module: &Module, function: Global) -> Option<()> {
    let subprogram = module.global(function).attachments.get(module, MdKind::DBG)?.as_node(module)?;
    let mut ty = subprogram.get(Field::Type)?.as_node(module)?.to_draft();
    ty.set_int(Field::Cc, planish_ir::dwarf::DW_CC_nocall);
    subprogram.set(Field::Type, Some(module.md_node(&ty)));
    Some(())
}
