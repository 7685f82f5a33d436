//! `mergefunc`: keeps one of several functions that have the same code and whose addresses do not matter.
//!
//! A function that is not `dso_local` shares the code but keeps its uses, as another library may preempt it and not its equals.

mod shape;

use std::hash::Hash;

use planish_ir::{AttrKind, Body, Global, GlobalData, GlobalKind, MdKind, Module, ObjectFormat, UnnamedAddr, print};
use planish_pass::{ModuleCx, PassError, debug};
use rustc_hash::FxHashMap;
use shape::Shape;

use super::linkage::used_globals;

/// Merging functions can make their callers equal, and so on. This many levels of callers are followed.
const MAX_ROUNDS: usize = 16;

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let copies = find_copies(module);
    let (mut local, mut exported) = (Vec::new(), Vec::new());
    for &(copy, original) in &copies {
        let [name, kept] = [copy, original].map(|function| print::global_name(module, function));
        debug!(cx, "{name}: merged into {kept}, which has the same code");
        if module.global(copy).linkage.is_local() { local.push(copy) } else { exported.push((copy, original)) }
    }
    let replaced = copies.iter().filter(|&&(copy, _)| module.global(copy).is_dso_local());
    module.replace_globals(replaced.map(|&(copy, original)| (copy, original.into())).collect::<Vec<_>>());
    module.erase_globals(&local);
    for (copy, original) in exported {
        module.erase_body(copy);
        let GlobalData { value_type, visibility, dso_local, dll_storage, unnamed_addr, partition, .. } =
            *module.global(copy);
        let alias = GlobalData::new(GlobalKind::Alias(original.into()), value_type);
        *module.global_mut(copy) = GlobalData { visibility, dso_local, dll_storage, unnamed_addr, partition, ..alias };
    }
    cx.count("functions merged", copies.len());
    Ok(())
}

/// Each function that another can stand in for, with that other, in the module's order.
fn find_copies(module: &Module) -> Vec<(Global, Global)> {
    // Most functions differ from all others in their outline, and their code is never read.
    let suspects = groups(candidates(module), |&body| outline(module, body));
    let shapes = |bodies: Vec<&Body>| groups(planish_parallel::map(bodies, Shape::of), |shape| shape.code.clone());
    let families: Vec<Vec<Shape>> = planish_parallel::map(suspects, shapes).into_iter().flatten().collect();

    let mut originals = FxHashMap::<Global, Global>::default();
    for _ in 0..MAX_ROUNDS {
        let copies_in = |family: &Vec<Shape>| {
            let remaining = family.iter().filter(|shape| !originals.contains_key(&shape.function));
            // One function's calls of itself are like another's.
            let globals = |shape: &&Shape| -> Vec<Option<Global>> {
                let identity = |&global: &Global| match module.global(global).is_dso_local() {
                    true => Some(resolve(&originals, global)).filter(|&original| original != shape.function),
                    false => Some(global),
                };
                shape.globals.iter().map(identity).collect()
            };
            let mut copies = Vec::new();
            for equals in groups(remaining, globals) {
                copies.extend(equals[1..].iter().map(|copy| (copy.function, equals[0].function)));
            }
            copies
        };
        let copies = planish_parallel::map(&families, copies_in).concat();
        if copies.is_empty() {
            break;
        }
        originals.extend(copies);
    }
    let copies = module.functions().filter(|function| originals.contains_key(function));
    copies.map(|copy| (copy, resolve(&originals, copy))).collect()
}

fn resolve(originals: &FxHashMap<Global, Global>, mut global: Global) -> Global {
    while let Some(&original) = originals.get(&global) {
        global = original;
    }
    global
}

/// The functions that may be merged. Those that are reached directly come first, since the first of equals is kept.
fn candidates(module: &Module) -> Vec<&Body> {
    let (pinned, has_aliases) = (used_globals(module), module.target().object_format == ObjectFormat::Elf);
    let may_merge = |body: &&Body| {
        let (function, data) = (body.function(), module.global(body.function()));
        // `local_unnamed_addr` is not enough: even a local function's address can reach a module that compares it.
        data.unnamed_addr == Some(UnnamedAddr::Global)
            && (data.linkage.is_local() || has_aliases)
            && module.has_exact_definition(function)
            && data.comdat.is_none()
            && !pinned.contains(&function)
            && !module.function_attrs(function).has(module, AttrKind::OptNone)
            && !body.blocks().any(|block| body.is_address_taken(block))
    };
    let all: Vec<&Body> = module.bodies().collect();
    let mut bodies: Vec<&Body> =
        planish_parallel::map(all, |body| Some(body).filter(may_merge)).into_iter().flatten().collect();
    bodies.sort_by_cached_key(|body| !module.global(body.function()).is_dso_local());
    bodies
}

/// What equal functions share, apart from their code.
fn outline(module: &Module, body: &Body) -> impl Hash + Eq + use<> {
    let data = module.global(body.function());
    // A call needs a location if its callee has debug information.
    let has_debug_info = data.attachments.get(module, MdKind::DBG).is_some();
    let metadata = (has_debug_info, data.attachments.without(module, MdKind::DBG));
    let placement = (module.global_ptr_type(body.function()), data.section, data.partition, data.align);
    (body.inst_count(), body.block_count(), data.value_type, data.kind.clone(), placement, metadata)
}

/// The sets of two or more `items` that have the same `key`. Both the sets and their members keep their order.
fn groups<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut indices) = (Vec::<Vec<T>>::new(), FxHashMap::default());
    for item in items {
        let index = *indices.entry(key(&item)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[index].push(item);
    }
    groups.retain(|group| group.len() > 1);
    groups
}
