//! `deadargelim`: removes from a local function the arguments that it never uses, and a result that no caller does.

use planish_ir::{
    AttrKind, AttrList, AttrSet, Body, CallInfo, Global, GlobalUses, Inst, Intrinsic, Module, Symbols, Type, Value,
    decline, explain,
};
use planish_pass::{ModuleCx, PassError};

use super::callers::{forbid_calls_from_debugger, has_numbered_params, known_call_sites, replace_call};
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
    let bodies: Vec<&Body> = module.bodies().collect();
    let changes = planish_parallel::map(bodies, |body| NewSignature::of(module, &uses, body));
    let changes: Vec<NewSignature> = changes.into_iter().flatten().collect();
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
        let calls = known_call_sites(module, uses, function)?;
        if old.variadic || has_numbered_params(module, function, &calls) {
            return decline!(
                body,
                "its signature stays: it is variadic, or its attributes or metadata number its parameters"
            );
        }
        let sites = || calls.iter().filter_map(|&(caller, call)| Some((module.body(caller)?, call)));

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
        let old = body.call(call).expect("it is a call");
        let (info, args): (_, Vec<Value>) = (old.info, old.args().collect());
        let info = CallInfo { signature: self.signature, attrs: self.attrs(symbols, info.attrs), ..info };
        replace_call(body, call, info, &kept(&self.is_kept, args.iter().copied()).collect::<Vec<Value>>());
        args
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
