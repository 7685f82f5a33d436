//! Splitting a module into parts whose code can be generated apart, and then linked.
//!
//! Nothing is copied. The one module is given the shape of each part in turn, for as long as it takes to write it.

mod compile_units;
mod partition;

use std::hash::{Hash, Hasher};

use compile_units::CompileUnits;
use partition::Partition;
use planish_ir::{Body, Global, GlobalData, Linkage, Module, Visibility};
use rustc_hash::{FxHashSet, FxHasher};

/// The least number of instructions in a part. Its code then takes some 30 times as long as the code generator's start.
const PART_SIZE: usize = 25_000;

/// Calls `emit` with each part of `module`, of which there are at most `most`, and leaves `module` with no definitions.
///
/// The parts depend on the module alone. A local symbol that another part needs becomes hidden, under a name that ends
/// in `.llvm.` and a number, which demanglers leave out.
#[doc(alias = "SplitModule")]
pub fn split<E>(module: &mut Module, most: usize, emit: impl FnMut(&Module) -> Result<(), E>) -> Result<(), E> {
    let size: usize = module.bodies().map(Body::inst_count).sum();
    split_into(module, most.min(size / PART_SIZE), emit)
}

fn split_into<E>(module: &mut Module, count: usize, mut emit: impl FnMut(&Module) -> Result<(), E>) -> Result<(), E> {
    if count <= 1 {
        return emit(module);
    }
    let Partition { parts, shared } = Partition::new(module, count);
    export(module, &shared);

    let (mut units, order) = (CompileUnits::new(module), module.globals().to_vec());
    let mut take = |global| take_definition(module, global);
    let definitions: Vec<Vec<_>> =
        parts.iter().map(|part| part.defined.iter().copied().map(&mut take).collect()).collect();
    for (part, definitions) in parts.iter().zip(definitions) {
        let mut bodies = Vec::new();
        for (&global, (data, body)) in part.defined.iter().zip(definitions) {
            *module.global_mut(global) = data;
            bodies.extend(body);
        }
        module.set_bodies(bodies);
        let members: FxHashSet<Global> = part.defined.iter().chain(&part.mentioned).copied().collect();
        module.show_only(order.iter().copied().filter(|global| members.contains(global)).collect());
        units.narrow_to(module, &part.defined);
        emit(module)?;

        module.asm.clear();
        module.show_only(order.clone());
        for &global in &part.defined {
            take_definition(module, global);
        }
    }
    Ok(())
}

/// Leaves a declaration.
fn take_definition(module: &mut Module, global: Global) -> (GlobalData, Option<Body>) {
    let declaration = module.global(global).to_declaration();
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
