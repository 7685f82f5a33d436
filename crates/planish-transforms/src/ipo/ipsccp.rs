//! `ipsccp`: gives a local function the constants that all its callers pass, and callers the constant that a function
//! always returns. It alternates with `sccp` on the functions that gained something, all of them in parallel.

use planish_ir::{
    AttrKind, Body, Const, Global, GlobalUser, GlobalUses, Intrinsic, MemoryEffects, MemoryKind, Module, Symbols,
    Value, explain, print,
};
use planish_pass::{ModuleCx, PassError};

use super::callers::known_call_sites;
use crate::scalar::propagate_constants;

/// Each round carries a constant through one more call. Inlining finds most of the rest.
const MAX_ROUNDS: usize = 3;

/// In this function, this value is this constant.
type Replacement = (Global, Value, Const);

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    for _ in 0..MAX_ROUNDS {
        let uses = module.global_uses();
        let bodies: Vec<&Body> = module.bodies().collect();
        let find_constants = |body: &&Body| {
            let found = [constant_args(module, &uses, body), constant_results(module, &uses, body)];
            found.into_iter().flatten().flatten().collect::<Vec<_>>()
        };
        let replacements: Vec<Replacement> = planish_parallel::map(&bodies, find_constants).concat();
        if replacements.is_empty() {
            break;
        }
        cx.count("arguments and results made constant", replacements.len());
        let mut by_function = vec![Vec::new(); module.global_capacity()];
        for (function, value, constant) in replacements {
            by_function[function.index()].push((value, constant));
        }
        module.edit_all(|body, symbols| {
            let replacements = &by_function[body.function().index()];
            for &(value, constant) in replacements {
                let why = if value.as_arg().is_some() { "every caller passes" } else { "the callee always returns" };
                explain!(body, value, "{why} {}", print::quoted(body, constant));
                body.replace_uses(value, constant);
            }
            if replacements.iter().any(|&(value, constant)| value.as_arg().is_some() && is_address(symbols, constant)) {
                widen_memory_effects(body, symbols);
            }
            if !replacements.is_empty() {
                propagate_constants(body, symbols);
            }
        });
    }
    Ok(())
}

fn is_address(symbols: &Symbols, constant: Const) -> bool {
    symbols.scalar_type(symbols.const_type(constant)).is_ptr()
}

/// Once a pointer argument is a constant, its accesses are no longer to argument memory.
fn widen_memory_effects(body: &mut Body, symbols: &Symbols) {
    let attrs = symbols.own_function(body).attrs;
    let old = attrs.function(symbols).memory(symbols);
    let access = old.get(MemoryKind::Arg);
    let new = old | MemoryEffects::only(MemoryKind::Other, access).with(MemoryKind::Errno, access);
    if new != old {
        symbols.own_function_mut(body).attrs = attrs.with_function_attr(symbols, new);
    }
}

/// The one constant among `values`, if they are all that or `undef`.
fn sole_constant(module: &Module, values: impl Iterator<Item = Value>) -> Option<Const> {
    let mut defined = values
        .map(Value::as_const)
        .filter(|constant| !constant.is_some_and(|constant| module.is_undef_or_poison(constant)));
    let first = defined.next()?.filter(|&first| defined.all(|constant| constant == Some(first)))?;
    // The address of a thread-local differs between threads, and so between the halves of a coroutine.
    let mut is_portable = !module.const_type(first).is_target() && module.const_type(first) != planish_ir::Type::TOKEN;
    module.for_each_global_in(first, &mut Default::default(), |global| {
        is_portable &= module.global(global).thread_local.is_none()
    });
    is_portable.then_some(first)
}

fn constant_args(module: &Module, uses: &GlobalUses, body: &Body) -> Option<Vec<Replacement>> {
    let (function, attrs) = (body.function(), module.own_function(body).attrs);
    let calls = known_call_sites(module, uses, function)?;
    // A call site's own `memory` attribute cannot be widened from within the callee.
    let is_limited = || {
        calls
            .iter()
            .filter_map(|&(caller, call)| module.body(caller)?.call(call))
            .any(|call| call.info.attrs.has(module, AttrKind::Memory))
    };
    let constant = |arg: planish_ir::Arg| {
        if !body.has_uses(arg) || attrs.param(module, arg.index()).has(module, AttrKind::ByVal) {
            return None;
        }
        let passed = calls.iter().filter_map(|&(caller, call)| Some(module.body(caller)?.operand(call, arg.index())));
        let constant = sole_constant(module, passed.filter(|&value| value != arg))?;
        (!is_address(module, constant) || !is_limited()).then_some((function, arg.into(), constant))
    };
    Some(body.args().filter_map(constant).collect())
}

fn constant_results(module: &Module, uses: &GlobalUses, body: &Body) -> Option<Vec<Replacement>> {
    let function = body.function();
    let is_opaque = |function| {
        [AttrKind::Naked, AttrKind::OptNone].iter().any(|&kind| module.function_attrs(function).has(module, kind))
    };
    if body.result_type().is_void() || !module.has_exact_definition(function) || is_opaque(function) {
        return None;
    }
    let constant = sole_constant(module, body.returns().map(|exit| body.operand(exit, 0)))?;
    // A guard that fails returns whatever the runtime makes of the rest of the function.
    if body.all_insts().any(|inst| body.intrinsic(inst) == Some(Intrinsic::EXPERIMENTAL_GUARD)) {
        return None;
    }
    let result = |user: &GlobalUser| {
        let GlobalUser::Operand(caller, operand) = *user else { return None };
        let (calling, inst) = (module.body(caller)?, operand.user);
        let call =
            calling.call(inst).filter(|call| call.callee == function && call.info.signature == body.signature())?;
        let is_free = call.bundles().next().is_none() && !calling.op(inst).is_must_tail();
        (is_free && calling.has_uses(inst) && !is_opaque(caller)).then_some((caller, inst.into(), constant))
    };
    Some(uses.of(function).iter().filter_map(result).collect())
}
