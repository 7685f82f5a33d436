//! `elim-avail-extern`, and the globals that must stay whatever their linkage.

use planish_ir::{Global, GlobalKind, Linkage, Module, print};
use planish_pass::{ModuleCx, PassError, debug};
use rustc_hash::FxHashSet;

/// The globals in `llvm.used` and `llvm.compiler.used`, which have users that no pass can see.
pub(super) fn used_globals(module: &Module) -> FxHashSet<Global> {
    let lists = ["llvm.used", "llvm.compiler.used"].into_iter().filter_map(|name| module.global_named(name));
    let mut pinned = FxHashSet::default();
    for list in lists.flat_map(|list| module.global(list).constants()) {
        module.for_each_global_in(list, &mut FxHashSet::default(), |global| _ = pinned.insert(global));
    }
    pinned
}

/// An `available_externally` definition is there only to be inlined or folded; the real one is elsewhere.
pub(super) fn eliminate_available_externally(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    // An alias cannot point at a declaration.
    let mut aliased = FxHashSet::default();
    for &global in module.globals() {
        if let GlobalKind::Alias(target) | GlobalKind::IFunc(target) = module.global(global).kind {
            module.for_each_global_in(target, &mut FxHashSet::default(), |target| _ = aliased.insert(target));
        }
    }
    let is_dropped =
        |global: &Global| module.global(*global).linkage == Linkage::AvailableExternally && !aliased.contains(global);
    for global in module.globals().iter().copied().filter(is_dropped).collect::<Vec<_>>() {
        let data = module.global_mut(global);
        match &mut data.kind {
            GlobalKind::Function(_) => module.erase_body(global),
            GlobalKind::Variable(variable) => {
                (variable.initializer, data.linkage, data.comdat) = (None, Linkage::External, None)
            }
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => continue,
        }
        debug!(cx, "{}: now only a declaration", print::global_name(module, global));
        cx.count("definitions dropped", 1);
    }
    Ok(())
}
