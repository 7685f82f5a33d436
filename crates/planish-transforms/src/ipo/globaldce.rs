//! `globaldce`: erases the globals that no other module can need and that nothing needed refers to.

use planish_ir::{Body, Global, Module, Str};
use planish_pass::{ModuleCx, PassError};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let erased = erase_unneeded(module);
    cx.count("globals erased", erased);
    Ok(())
}

/// Returns how many went.
pub(super) fn erase_unneeded(module: &mut Module) -> usize {
    let mut comdats = FxHashMap::<Str, Vec<Global>>::default();
    for &global in module.globals() {
        module
            .global(global)
            .comdat
            .into_iter()
            .for_each(|comdat| comdats.entry(comdat.name).or_default().push(global));
    }
    let is_root = |&global: &Global| !module.is_declaration(global) && !module.global(global).linkage.is_discardable();
    let mut found: Vec<Global> = module.globals().iter().copied().filter(is_root).collect();
    let mut is_needed = vec![false; module.global_capacity()];
    // In waves, so that the bodies of each are read in parallel and dead ones not at all.
    while !found.is_empty() {
        found.retain(|global| !std::mem::replace(&mut is_needed[global.index()], true));
        let partners: Vec<Global> =
            found.iter().filter_map(|&global| comdats.remove(&module.global(global).comdat?.name)).flatten().collect();
        found = found
            .par_iter()
            .with_min_len(8)
            .flat_map_iter(|&global| referenced_by(module, global, &is_needed))
            .chain(partners)
            .collect();
    }
    let dead: Vec<Global> = module.globals().iter().copied().filter(|global| !is_needed[global.index()]).collect();
    module.erase_globals(&dead);
    dead.len()
}

fn referenced_by(module: &Module, global: Global, is_needed: &[bool]) -> Vec<Global> {
    let in_body = module.body(global).into_iter().flat_map(Body::mentioned_globals);
    let (mut referenced, mut seen) = (Vec::new(), FxHashSet::default());
    let mut note = |other: Global| referenced.extend((!is_needed[other.index()]).then_some(other));
    in_body.for_each(|(other, _)| note(other));
    module.global(global).constants().for_each(|constant| module.for_each_global_in(constant, &mut seen, &mut note));
    referenced
}
