//! `globaldce`: erases the globals that no other module can need and that nothing needed refers to.

use planish_ir::{Body, Global, Module, Str, print};
use planish_pass::{ModuleCx, PassError, debug};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    erase_dead_globals(module, cx);
    Ok(())
}

pub(super) fn erase_dead_globals(module: &mut Module, cx: &mut ModuleCx) {
    let mut comdats = FxHashMap::<Str, Vec<Global>>::default();
    for &global in module.globals() {
        if let Some(comdat) = module.global(global).comdat {
            comdats.entry(comdat.name).or_default().push(global);
        }
    }
    let is_root = |&global: &Global| !module.is_declaration(global) && !module.global(global).linkage.is_discardable();
    let mut found: Vec<Global> = module.globals().iter().copied().filter(is_root).collect();
    let mut is_live = vec![false; module.global_capacity()];
    // In waves, so that the bodies of each are read in parallel and dead ones not at all.
    while !found.is_empty() {
        found.retain(|global| !std::mem::replace(&mut is_live[global.index()], true));
        let partners: Vec<Global> =
            found.iter().filter_map(|&global| comdats.remove(&module.global(global).comdat?.name)).flatten().collect();
        found = planish_parallel::map(&found, |&global| referenced_by(module, global, &is_live)).concat();
        found.extend(partners);
    }
    let dead: Vec<Global> = module.globals().iter().copied().filter(|global| !is_live[global.index()]).collect();
    for &global in &dead {
        debug!(cx, "{}: erased, as nothing needs it", print::global_name(module, global));
    }
    module.erase_globals(&dead);
    cx.count("globals erased", dead.len());
}

fn referenced_by(module: &Module, global: Global, is_live: &[bool]) -> Vec<Global> {
    let in_body = module.body(global).into_iter().flat_map(Body::mentioned_globals);
    let (mut referenced, mut seen) = (Vec::new(), FxHashSet::default());
    let mut note = |other: Global| {
        if !is_live[other.index()] {
            referenced.push(other);
        }
    };
    for (other, _) in in_body {
        note(other);
    }
    for constant in module.global(global).constants() {
        module.for_each_global_in(constant, &mut seen, &mut note);
    }
    referenced
}
