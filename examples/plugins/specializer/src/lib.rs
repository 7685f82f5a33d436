//! Gives each call with constant integer arguments a copy of its callee that has them built in. It shows a module
//! pass, a parameter, cloning and remarks.
//!
//! ```text
//! planish -load libspecializer.so -passes='specialize<max-size=100>,sccp,globaldce' -pass-remarks=. -S in.ll
//! ```

use std::collections::HashMap;

use planish::ir::TailKind;
use planish::prelude::*;

planish::export_plugin!(register);

fn register(registry: &mut Registry) {
    registry.module_pass_with("specialize", "Clone functions for their constant arguments", |params| {
        Ok(Specializer { max_size: params.value("max-size")?.unwrap_or(200) })
    });
}

struct Specializer {
    /// The most instructions that a function may have and still be cloned.
    max_size: usize,
}

/// A callee, and the constants that a call gives it, by index.
type Variant = (Global, Vec<(usize, Const)>);

impl ModulePass for Specializer {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let mut sites = Vec::new();
        for body in module.bodies().filter(|body| !is_optnone(module, body.function())) {
            sites.extend(
                body.all_insts().filter_map(|call| Some((body.function(), call, self.variant(module, body, call)?))),
            );
        }

        // The map is only looked up, never walked, so its order cannot reach the output.
        let mut clones = HashMap::new();
        for (caller, call, variant) in sites {
            let (callee, bound) = &variant;
            let name = module.str(module.global_name(*callee)).to_string();
            let clone = clones.entry(variant.clone()).or_insert_with(|| {
                specialize_function(module, *callee, format!("{name}.specialized"), bound).map(|clone| clone.function)
            });
            module.edit(caller, |body, symbols| match clone {
                Ok(clone) => {
                    cx.remark(Remark::Passed, body, body.loc(call), format_args!("specialized {name}"));
                    cx.count("calls specialized", 1);
                    redirect(body, symbols, call, *clone, bound);
                }
                Err(why) => cx.remark(Remark::Missed, body, body.loc(call), why),
            });
        }
        Ok(())
    }
}

impl Specializer {
    fn variant(&self, module: &Module, body: &Body, inst: Inst) -> Option<Variant> {
        let call = body.call(inst)?;
        let callee = call.direct_callee()?;
        let is_plain = matches!(body.op(inst), Op::Call(_, tail) if tail != Some(TailKind::MustTail))
            && call.bundles().next().is_none()
            && call.info.signature == module.global(callee).value_type
            && !module.signature(call.info.signature).variadic;
        let is_worthy = module.body(callee)?.inst_count() <= self.max_size && !is_optnone(module, callee);
        // The linker may choose another definition of a weak function.
        if !is_plain || !is_worthy || module.is_interposable(callee) {
            return None;
        }
        let integer = |arg: Value| arg.as_const().filter(|&constant| module.as_int(constant).is_some());
        let bound: Vec<_> = call.args().enumerate().filter_map(|(index, arg)| Some((index, integer(arg)?))).collect();
        (!bound.is_empty()).then_some((callee, bound))
    }
}

fn is_optnone(module: &Module, function: Global) -> bool {
    module.function_attrs(function).has(module, AttrKind::OptNone)
}

/// Replaces `call` by a call of `clone`, without the arguments that are `bound`.
fn redirect(body: &mut Body, symbols: &Symbols, call: Inst, clone: Global, bound: &[(usize, Const)]) {
    let args = body.call(call).expect("it is a call").args().enumerate();
    let kept: Vec<Value> =
        args.filter(|(index, _)| bound.iter().all(|(at, _)| at != index)).map(|(_, arg)| arg).collect();
    let new = body.before(call).call_function(symbols, clone, &kept);
    if body.ty(call).is_void() {
        body.erase(call);
    } else {
        body.set_name(new, body.name(call));
        body.replace_and_erase(call, new);
    }
}
