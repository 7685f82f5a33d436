//! Steps that remove functions, variables and aliases.

use planish_ir::{Body, Const, ConstKind, Global, GlobalData, GlobalKind, Linkage, Module, Variable};
use rustc_hash::FxHashSet;

use super::defined_functions;
use crate::selection::Selection;

/// Removes bodies, along with the globals that only they needed.
pub(super) fn functions_with_their_globals(module: &mut Module, selection: &mut Selection) {
    let picked = selection.pick(defined_functions(module));
    if picked.is_empty() {
        return;
    }
    let was_needed = reachable(module, defined_functions(module));
    declare(module, &picked);
    let is_root = |&global: &Global| !was_needed.contains(&global) || module.body(global).is_some();
    let roots = module.globals().iter().copied().filter(is_root).collect();
    keep_reachable(module, roots);
}

/// Removes all but `focus` and the globals that it needs. Other functions lose their bodies, unless it `keeps_callees`.
pub(crate) fn isolate(module: &mut Module, focus: Global, keeps_callees: bool) {
    keep_reachable(module, vec![focus]);
    if !keeps_callees {
        let mut others = defined_functions(module);
        others.retain(|&function| function != focus);
        declare(module, &others);
        keep_reachable(module, vec![focus]);
    }
}

/// Removes globals that no function needs. Whatever mentions them goes too.
pub(super) fn unused(module: &mut Module, selection: &mut Selection) {
    let needed = reachable(module, defined_functions(module));
    let picked = selection.pick(module.globals().iter().copied().filter(|global| !needed.contains(global)));
    if picked.is_empty() {
        return;
    }
    let doomed: FxHashSet<Global> = picked.iter().copied().collect();
    let mentions_doomed = |&global: &Global| mentions(module, global).iter().any(|other| doomed.contains(other));
    let holders: Vec<Global> = module.globals().iter().copied().filter(mentions_doomed).collect();
    declare(module, &holders);
    module.erase_globals(&picked);
}

/// Makes definitions into declarations.
pub(super) fn definitions(module: &mut Module, selection: &mut Selection) {
    let picked = selection.pick(module.globals().iter().copied().filter(|&global| !module.is_declaration(global)));
    if !picked.is_empty() {
        declare(module, &picked);
    }
}

/// Makes the users of aliases use what they stand for.
pub(super) fn aliases(module: &mut Module, selection: &mut Selection) {
    let uses = module.global_uses();
    let with_aliasee = |&global: &Global| match module.global(global).kind {
        GlobalKind::Alias(aliasee) if !uses.of(global).is_empty() => Some((global, aliasee)),
        _ => None,
    };
    let picked = selection.pick(module.globals().iter().filter_map(with_aliasee));
    module.replace_globals(picked);
}

/// Makes zero of initializers, or of the elements of one that is an aggregate.
pub(super) fn initializers(module: &mut Module, selection: &mut Selection) {
    let cx = &*module.shared_cx();
    let mut clear = |value: Const| {
        if !cx.is_zero(value) && !cx.is_undef_or_poison(value) && selection.takes_next() {
            return crate::stand_ins::zero(cx, cx.const_type(value)).as_const().expect("zero is a constant");
        }
        value
    };
    for global in module.variables().collect::<Vec<_>>() {
        let variable = module.global_mut(global).as_variable_mut();
        let Some(initializer) = variable.and_then(|variable| variable.initializer.as_mut()) else { continue };
        *initializer = match cx.const_kind(*initializer) {
            ConstKind::Aggregate(elements) => {
                let elements: Vec<Const> = elements.iter().map(|&element| clear(element)).collect();
                cx.aggregate(cx.const_type(*initializer), &elements)
            }
            _ => clear(*initializer),
        };
    }
}

/// Makes `globals` declarations, and also the aliases and ifuncs that then have no definition to stand for.
fn declare(module: &mut Module, globals: &[Global]) {
    for &global in globals {
        declare_one(module, global);
    }
    loop {
        let is_dangling = |&global: &Global| {
            matches!(module.global(global).kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_))
                && mentions(module, global).iter().any(|&target| module.is_declaration(target))
        };
        let dangling: Vec<Global> = module.globals().iter().copied().filter(is_dangling).collect();
        if dangling.is_empty() {
            return;
        }
        dangling.into_iter().for_each(|global| declare_one(module, global));
    }
}

fn declare_one(module: &mut Module, global: Global) {
    if module.global(global).as_function().is_some() {
        return module.erase_body(global);
    }
    let data = module.global_mut(global);
    match &mut data.kind {
        GlobalKind::Variable(variable) => variable.initializer = None,
        _ if data.value_type.is_function() => *data = GlobalData::function(data.value_type, Default::default()),
        _ => data.kind = GlobalKind::Variable(Variable::default()),
    }
    (data.linkage, data.comdat) = (Linkage::External, None);
}

/// The globals that the body and the constants of `global` name.
fn mentions(module: &Module, global: Global) -> Vec<Global> {
    let in_body = module.body(global).into_iter().flat_map(Body::mentioned_globals);
    let (mut found, mut seen): (Vec<Global>, _) = (in_body.map(|(other, _)| other).collect(), FxHashSet::default());
    for constant in module.global(global).constants() {
        module.for_each_global_in(constant, &mut seen, |other| found.push(other));
    }
    found
}

fn reachable(module: &Module, mut pending: Vec<Global>) -> FxHashSet<Global> {
    let mut reached = FxHashSet::default();
    while let Some(global) = pending.pop() {
        if reached.insert(global) {
            pending.extend(mentions(module, global));
        }
    }
    reached
}

fn keep_reachable(module: &mut Module, roots: Vec<Global>) {
    let reached = reachable(module, roots);
    let doomed: Vec<Global> = module.globals().iter().copied().filter(|global| !reached.contains(global)).collect();
    module.erase_globals(&doomed);
}
