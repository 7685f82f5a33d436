//! The names of the linked module's globals.

use planish_ir::{Global, Linkage, Str};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assembly::local_labels;
use super::preserved::{may_be_called_later, object_name};
use super::program::{Origin, Program};
use super::selection::{Chosen, Selection};
use super::{LinkError, Result};

/// What the assembly of a link for LTO may name. Its text cannot follow a symbol that is renamed.
#[derive(Default)]
pub(super) struct NamedInAssembly {
    /// The local symbols whose names are words of their input's assembly.
    pub mentioned: FxHashSet<Origin>,
    /// Those of them that are operands there.
    pub pinned: FxHashSet<Origin>,
    /// The operands that are not local symbols of their input, each with the first such input.
    pub others: FxHashMap<Str, u32>,
}

/// Names first the symbols that others can see, then the local ones that assembly names, then the rest.
pub(super) fn name_globals(
    program: &mut Program,
    globals: &[Global],
    chosen: &[(Global, Chosen)],
    assembly: &NamedInAssembly,
) -> Result<()> {
    let (cx, is_for_lto) = (program.module.shared_cx(), program.is_for_lto());
    // Intrinsics have had their names from the start, whether or not they are kept.
    for &global in program.units.iter().flat_map(|unit| &unit.globals) {
        if !cx.global_name(global).is_empty() {
            program.module.name_uniquely(global, "");
        }
    }
    let mut turns: [Vec<(Global, Str)>; 4] = Default::default();
    let mut owners = FxHashMap::default();
    for (&global, (named, Chosen { origin, data, is_copy, .. })) in globals.iter().zip(chosen) {
        let symbol = program.symbol(*origin);
        let (name, renamed) = (symbol.name, || cx.intern([cx.str(symbol.name), &b".1"[..]].concat()));
        let is_shared = !data.linkage.is_local() && program.by_name.get(&name).is_none_or(|owner| owner == named);
        // Under its own name, it would catch the uses that the code generator adds, or another input's assembly.
        let would_capture = || {
            let is_static = is_for_lto && symbol.data.linkage == Linkage::Internal;
            is_static && (assembly.others.contains_key(&name) || may_be_called_later(&program.module, cx.str(name)))
        };
        match (is_copy, data.linkage) {
            (true, Linkage::Private) => {}
            (true, _) => turns[3].push((global, renamed())),
            (false, _) if is_shared => turns[0].push((global, name)),
            (false, _) if assembly.pinned.contains(origin) => turns[1].push((global, name)),
            _ if would_capture() => turns[3].push((global, renamed())),
            _ if assembly.mentioned.contains(origin) => turns[2].push((global, name)),
            _ => turns[3].push((global, name)),
        }
        let is_pinned = !is_copy && assembly.pinned.contains(origin);
        if is_pinned || is_shared && !is_copy && !assembly.pinned.is_empty() && program.by_name.contains_key(&name) {
            let in_assembly = assembly.others.get(&name).copied().filter(|_| is_pinned);
            if let Some(other) = owners.insert(name, origin.unit).or(in_assembly) {
                return Err(clash(program, *origin, other));
            }
        }
    }
    for (global, name) in turns.into_iter().flatten() {
        program.module.name_uniquely(global, cx.str(name));
    }
    Ok(())
}

/// Fails if a label that is local to one input's assembly would catch another input's uses of a symbol that is kept.
/// `inline_asm` has each text that is kept, with its input.
pub(super) fn check_labels(program: &Program, selection: &Selection, inline_asm: &FxHashSet<(u32, Str)>) -> Result<()> {
    let module = &program.module;
    let mut texts = vec![Vec::<&[u8]>::new(); program.units.len()];
    for &(unit, text) in inline_asm {
        texts[unit as usize].push(module.str(text));
    }
    let mut owners = FxHashMap::default();
    for ((index, unit), inline) in (0..).zip(&program.units).zip(&texts) {
        for label in local_labels(module, unit, inline) {
            owners.entry(label).or_insert(index);
        }
    }
    if owners.is_empty() {
        return Ok(());
    }
    for origin in program.origins().filter(|&origin| selection.get(program.global(origin)).is_some()) {
        let symbol = program.symbol(origin);
        let owner = owners.get(&object_name(module, module.str(symbol.name))[..]);
        if let Some(&owner) = owner.filter(|&&owner| owner != origin.unit && !symbol.data.linkage.is_local()) {
            return Err(clash(program, origin, owner));
        }
    }
    Ok(())
}

fn clash(program: &Program, symbol: Origin, other_unit: u32) -> LinkError {
    let problem = format!(
        "each has its own {}, and assembly names a local one. Rename one, or compile one of the files with -fno-lto",
        program.name(symbol)
    );
    let other = Origin { unit: other_unit, ..symbol };
    program.conflict(symbol.min(other), symbol.max(other), problem)
}
