//! Splitting a module into parts whose code can be generated apart, and then linked.
//!
//! Nothing is copied. The one module is given the shape of each part in turn, for as long as it takes to write it.

mod compile_units;
mod partition;

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use compile_units::CompileUnits;
use partition::Partition;
use planish_ir::{Body, Global, GlobalData, Linkage, Module, Visibility};
use rustc_hash::{FxHashMap, FxHasher};

/// The usual number of instructions in a part. Its code then takes some 30 times as long as the code generator's start.
const PART_SIZE: usize = 25_000;
/// No part is made smaller than this, even to occupy a core.
const SMALL_PART_SIZE: usize = 5_000;

/// Calls `emit` with each part of `module`, and leaves `module` with no definitions. Their number is within
/// `counts`, unless the module is too small.
///
/// The parts depend on the module alone. A local symbol that another part needs becomes hidden, under a name that ends
/// in `.llvm.` and a number, which demanglers leave out. Each of `pinned` is in the same part as all that refers
/// to it.
#[doc(alias = "SplitModule")]
pub fn split<E>(
    module: &mut Module,
    counts: RangeInclusive<usize>,
    pinned: &[Global],
    emit: impl FnMut(&Module) -> Result<(), E>,
) -> Result<(), E> {
    let size: usize = module.bodies().map(Body::inst_count).sum();
    let count = (size / PART_SIZE).max((size / SMALL_PART_SIZE).min(*counts.start()));
    // Cores come in pairs, and with an odd number of parts the last would run alone.
    let count = if count > 1 && *counts.start() > 1 { count.next_multiple_of(2) } else { count };
    split_into(module, count.min(*counts.end()), pinned, emit)
}

fn split_into<E>(
    module: &mut Module,
    count: usize,
    pinned: &[Global],
    mut emit: impl FnMut(&Module) -> Result<(), E>,
) -> Result<(), E> {
    if count <= 1 {
        return emit(module);
    }
    let Partition { parts, shared } = Partition::new(module, count, pinned);
    export(module, &shared);

    let mut units = CompileUnits::new(module);
    let position: FxHashMap<Global, usize> = module.globals().iter().copied().zip(0..).collect();
    let (mut asm, is_for_library) = (std::mem::take(&mut module.asm), is_for_shared_library(module));
    let mut take = |global| take_definition(module, global, is_for_library);
    let definitions: Vec<Vec<_>> =
        parts.iter().map(|part| part.defined.iter().copied().map(&mut take).collect()).collect();
    let mut queue: Vec<_> = parts.iter().zip(definitions).enumerate().collect();
    // A large part that came last would keep the other cores waiting.
    queue.sort_by_key(|(_, (part, _))| Reverse(part.cost));
    for (index, (part, definitions)) in queue {
        let mut members: Vec<Global> = part.defined.iter().chain(&part.mentioned).copied().collect();
        members.sort_unstable_by_key(|global| position[global]);
        members.dedup();
        module.show_only(members);
        let mut bodies = Vec::new();
        for (&global, (data, body)) in part.defined.iter().zip(definitions) {
            *module.global_mut(global) = data;
            bodies.extend(body);
        }
        module.set_bodies(bodies);
        module.asm = if index == 0 { std::mem::take(&mut asm) } else { Vec::new() };
        units.narrow_to(module, &part.defined);
        emit(module)?;

        for &global in &part.defined {
            take_definition(module, global, is_for_library);
        }
    }
    let mut order: Vec<Global> = position.keys().copied().collect();
    order.sort_unstable_by_key(|global| position[global]);
    module.show_only(order);
    Ok(())
}

/// Whether its code may go into a shared library.
fn is_for_shared_library(module: &Module) -> bool {
    let is_set = |key| module.module_flag(key).and_then(|level| module.as_u64(level.as_const()?)).unwrap_or(0) > 0;
    is_set("PIC Level") && !is_set("PIE Level")
}

/// Leaves a declaration.
fn take_definition(module: &mut Module, global: Global, is_for_library: bool) -> (GlobalData, Option<Body>) {
    let mut declaration = module.global(global).to_declaration();
    // Only the object that defines an exported symbol has a local alias, by which to reach it directly.
    declaration.dso_local &= !is_for_library || declaration.visibility != Visibility::Default;
    let body = module.take_body(global);
    (std::mem::replace(module.global_mut(global), declaration), body)
}

/// Gives each of `shared` a symbol by which the other parts can name it, and no other module does.
fn export(module: &mut Module, shared: &[Global]) {
    let mut hasher = FxHasher::default();
    module.str(module.source_filename).hash(&mut hasher);
    for &global in module.globals() {
        module.str(module.global_name(global)).hash(&mut hasher);
    }
    let suffix = format!(".llvm.{}", hasher.finish());
    for (index, &global) in shared.iter().enumerate() {
        let name = module.str(module.global_name(global));
        let name = if name.is_empty() { format!("anon.{index}").into_bytes() } else { name.to_vec() };
        let data = module.global_mut(global);
        if data.linkage.is_local() {
            (data.linkage, data.visibility) = (Linkage::External, Visibility::Hidden);
            module.rename_global(global, [&name, suffix.as_bytes()].concat());
        } else if data.linkage == Linkage::LinkOnceOdr || data.linkage == Linkage::LinkOnce {
            // Its own part may no longer use it.
            data.linkage = if data.linkage == Linkage::LinkOnce { Linkage::Weak } else { Linkage::WeakOdr };
        }
    }
}

#[cfg(test)]
mod tests;
