//! `function-specialization`: copies a function for each callback that it is given, as a template would be. The inliner
//! can then inline the callback, even if the function itself is recursive or too large to inline.

use planish_analysis::BlockOrder;
use planish_ir::{Arg, AttrKind, AttrList, Body, Global, Inst, Module, Use, explain, print};
use planish_pass::{ModuleCx, PassError};
use planish_utils::{ArgSource, clone_with_signature};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_FUNCTION_SIZE: usize = 500;
/// A larger callback would not be inlined, and a direct call gains little.
const MAX_CALLBACK_SIZE: usize = 50;
const MAX_COPIES: usize = 4;
/// The module may grow by this many instructions, and by one in [`GROWTH_DIVISOR`] of its own.
const BASE_GROWTH: usize = 1000;
const GROWTH_DIVISOR: usize = 100;
/// How many functions may hand a callback on before one calls it.
const MAX_HANDOFFS: usize = 3;

/// A function, and the callback that each of some of its parameters is bound to.
type Binding = (Global, Vec<(usize, Global)>);

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let params = callback_params(module);
    if params.is_empty() {
        return Ok(());
    }
    let mut room = BASE_GROWTH + module.bodies().map(Body::inst_count).sum::<usize>() / GROWTH_DIVISOR;
    let (mut copies, mut counts) =
        (FxHashMap::<Binding, Option<Global>>::default(), FxHashMap::<Global, usize>::default());
    // A copy joins the list, since its own calls now pass constants.
    let mut callers: Vec<Global> = module.bodies().rev().map(Body::function).collect();
    while let Some(caller) = callers.pop() {
        for (call, binding) in bindings_in(module, caller, &params) {
            let copy = *copies.entry(binding).or_insert_with_key(|binding| {
                let count = counts.entry(binding.0).or_default();
                let left = room.checked_sub(module.body(binding.0)?.inst_count()).filter(|_| *count < MAX_COPIES)?;
                let copy = specialize(module, binding)?;
                (room, *count) = (left, *count + 1);
                callers.push(copy);
                cx.count("functions specialized", 1);
                Some(copy)
            });
            let Some(copy) = copy else { continue };
            module.edit(caller, |body, symbols| {
                explain!(body, call, "now calls {}", print::global_name(symbols, copy));
                body.set_operand(call, body.operands(call).len() - 1, copy);
            });
        }
    }
    Ok(())
}

/// The parameters, by function and index, that are called again and again, or are handed to one that is.
fn callback_params(module: &Module) -> FxHashSet<(Global, usize)> {
    let bodies: Vec<&Body> = module.bodies().filter(|body| body.inst_count() <= MAX_FUNCTION_SIZE).collect();
    let params_where = |is_picked: &(dyn Fn(&Body, Arg) -> bool + Sync)| {
        let picked_in = |&body: &&Body| {
            let args = body.args().filter(|&arg| body.ty(arg).is_ptr() && is_picked(body, arg));
            args.filter(|_| can_copy(module, body)).map(|arg| (body.function(), arg.index())).collect::<Vec<_>>()
        };
        planish_parallel::map(&bodies, picked_in).concat()
    };
    let mut params = FxHashSet::from_iter(params_where(&|body, arg| {
        body.users(arg).any(|user| body.call(user).is_some_and(|call| call.callee == arg)) && repeats(body)
    }));
    let mut known = 0;
    for _ in 0..MAX_HANDOFFS {
        if std::mem::replace(&mut known, params.len()) == params.len() {
            break;
        }
        let handoffs = params_where(&|body, arg| {
            body.uses(arg).any(|Use { user, index }| {
                body.call(user).and_then(|call| call.direct_callee()).is_some_and(|it| params.contains(&(it, index)))
            })
        });
        params.extend(handoffs);
    }
    params
}

/// Whether `body` has a loop, or calls itself.
fn repeats(body: &Body) -> bool {
    BlockOrder::new(body).has_cycle() || body.mentioned_globals().any(|(global, _)| global == body.function())
}

fn can_copy(module: &Module, body: &Body) -> bool {
    use AttrKind::{AlwaysInline, Cold, MinSize, NoDuplicate, NoInline, OptSize, PresplitCoroutine};
    let attrs = module.function_attrs(body.function()).function(module);
    // Assembly may define a label, and whoever forbids inlining counts on the function being called.
    let is_unique =
        |inst| body.call(inst).is_some_and(|it| it.inline_asm().is_some() || module.call_has(&it, NoDuplicate));
    !attrs.has_any(module, &[AlwaysInline, Cold, MinSize, NoDuplicate, NoInline, OptSize, PresplitCoroutine])
        && !module.is_interposable(body.function())
        && !body.all_insts().any(is_unique)
}

/// The calls in `caller` that pass small functions to `params`.
fn bindings_in(module: &Module, caller: Global, params: &FxHashSet<(Global, usize)>) -> Vec<(Inst, Binding)> {
    let is_optimized = !module.function_attrs(caller).has(module, AttrKind::OptNone);
    let Some(body) = module.body(caller).filter(|_| is_optimized) else { return Vec::new() };
    let is_inlinable = |callback: Global| {
        module.body(callback).is_some_and(|body| body.inst_count() <= MAX_CALLBACK_SIZE)
            && !module.function_attrs(callback).has(module, AttrKind::NoInline)
            && !module.is_interposable(callback)
    };
    let mut bindings: Vec<(Inst, Binding)> = Vec::new();
    for (callback, Use { user, index }) in body.mentioned_globals() {
        let Some(call) = body.call(user).filter(|call| call.args().get(index) == Some(callback.into())) else {
            continue;
        };
        let Some(callee) = call.direct_callee().filter(|&callee| params.contains(&(callee, index))) else { continue };
        if module.global(callee).value_type != call.info.signature || !is_inlinable(callback) {
            continue;
        }
        match bindings.last_mut() {
            Some((last, (_, bound))) if *last == user => bound.push((index, callback)),
            _ => bindings.push((user, (callee, vec![(index, callback)]))),
        }
    }
    bindings
}

/// The copy keeps the signature, and `deadargelim` removes what it no longer uses.
fn specialize(module: &mut Module, (function, bound): &Binding) -> Option<Global> {
    let source = |index| match bound.iter().find(|&&(at, _)| at == index) {
        Some(&(_, callback)) => (index, ArgSource::Const(callback.into())),
        None => (index, ArgSource::Param(index)),
    };
    let body = module.body(*function)?;
    let (signature, args): (_, Vec<_>) = (body.signature(), (0..body.args().len()).map(source).collect());
    let name = [module.str(module.global_name(*function)), &b".specialized"[..]].concat();
    let copy = clone_with_signature(module, *function, name, signature, &args).ok()?.function;
    // The calls still pass the callback, and an attribute such as `inreg` decides where the other arguments go.
    let (old, new) = (module.function_attrs(*function), module.function_attrs(copy));
    module.function_mut(copy).attrs = AttrList::new(module, new.function(module), new.ret(module), old.params(module));
    Some(copy)
}
