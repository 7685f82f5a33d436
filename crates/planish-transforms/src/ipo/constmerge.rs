//! `constmerge`: keeps one of several local constants that hold the same and whose addresses do not matter.

use planish_ir::{Global, MdKind, Module, UnnamedAddr, print};
use planish_pass::{ModuleCx, PassError, debug};
use rustc_hash::FxHashMap;

use super::linkage::used_globals;

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let pinned = used_globals(module);
    let content = |global: Global| {
        let data = module.global(global);
        let variable = data
            .as_variable()
            .filter(|variable| variable.constant && variable.sanitize.is_empty() && variable.attrs.is_empty())?;
        let is_plain = data.section.is_empty()
            && data.partition.is_empty()
            && data.comdat.is_none()
            && data.thread_local.is_none();
        let is_private =
            data.linkage.is_local() && data.unnamed_addr == Some(UnnamedAddr::Global) && !pinned.contains(&global);
        if !is_plain || !is_private || !data.attachments.iter(module).all(|(kind, _)| kind == MdKind::DBG) {
            return None;
        }
        Some((module.definitive_initializer(global)?, module.global_ptr_type(global), variable.code_model))
    };
    let mut first_with = FxHashMap::default();
    let original = |(&global, content): (&Global, Option<_>)| {
        Some((global, *first_with.entry(content?).or_insert(global))).filter(|(copy, original)| copy != original)
    };
    let contents = planish_parallel::map(module.globals(), |&global| content(global));
    let copies: Vec<(Global, Global)> = module.globals().iter().zip(contents).filter_map(original).collect();

    let shared = module.shared_cx();
    for &(copy, original) in &copies {
        debug!(
            cx,
            "{}: merged into {}, which holds the same",
            print::global_name(module, copy),
            print::global_name(module, original)
        );
        let copy = module.global(copy).clone();
        let data = module.global_mut(original);
        if data.align != copy.align {
            let natural = shared.pref_align(data.value_type);
            data.align = Some(data.align.unwrap_or(natural).max(copy.align.unwrap_or(natural)));
        }
        data.attachments = copy
            .attachments
            .iter(&shared)
            .fold(data.attachments, |all, (kind, node)| all.with_another(&shared, kind, node));
    }
    module.replace_globals(copies.iter().map(|&(copy, original)| (copy, original.into())));
    module.erase_globals(&copies.iter().map(|&(copy, _)| copy).collect::<Vec<_>>());
    cx.count("constants merged", copies.len());
    Ok(())
}
