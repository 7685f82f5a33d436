//! Making the linked module of what has been chosen.

use planish_bitcode::{BodyCache, ReadFunction};
use planish_ir::{Body, Const, Global, Module, NamedMetadata, Unchecked};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flags::{self, Flags};
use super::names::name_globals;
use super::preserved::forbid_absent_functions;
use super::program::{Origin, Program, Unit};
use super::selection::{Chosen, Selection};
use super::{LinkError, Result, assembly};

pub(super) fn assemble(mut program: Program, mut selection: Selection, warn: &dyn Fn(&str)) -> Result<Module> {
    let chosen = selection.take_in_order();
    let mut replacements = FxHashMap::default();
    let globals = place_in_address_spaces(&program, &chosen, &mut replacements);
    name_globals(&mut program, &globals, &chosen, &selection.assembly)?;

    let mut has_globals_in_metadata = program.units.iter().any(|unit| unit.file.has_globals_in_metadata());
    let mut functions = Vec::new();
    for (&global, (named, mut chosen)) in globals.iter().zip(chosen) {
        selection.lists.complete(&program.module, named, &mut chosen.data);
        if chosen.is_defined && chosen.data.as_function().is_some() {
            let mut read = take_function(&mut program, global, &chosen)?;
            if let Some(copies) = selection.callees.get(&chosen.origin) {
                redirect_calls(&mut read.body, copies);
            }
            chosen.data.attachments = read.attachments;
            functions.push((chosen.origin, read));
        }
        program.module.define_global(global, chosen.data);
    }
    // A type that is shared by the one-definition rule may have come from a body that is not kept.
    let unused =
        program.units.iter().flat_map(|unit| unit.contents.iter().flatten()).filter_map(|it| it.function.as_ref());
    has_globals_in_metadata |=
        unused.chain(functions.iter().map(|(_, read)| read)).any(|read| read.has_globals_in_metadata);
    bind_block_addresses(&mut program, &mut functions, &mut replacements)?;

    let is_for_lto = program.is_for_lto();
    let Program { mut module, units, .. } = program;
    module.set_bodies(functions.into_iter().map(|(_, read)| read.body));
    module.replace_constants(&replacements);
    if has_globals_in_metadata {
        forget_absent_globals(&module);
    }
    module.source_filename = module.intern("llvm-link");
    module.asm = assembly::join(&module, &units, is_for_lto);
    forbid_absent_functions(&mut module, &units);
    module.named_metadata = named_metadata(&module, &units, is_for_lto, warn)?;
    planish_parallel::map(units, drop);

    // This also gives intrinsics their attributes, and corrects the names that spell a merged or renamed struct.
    planish_upgrade::upgrade_bitcode(&mut module)
        .map_err(|error| LinkError::Invalid("the inputs".into(), error.to_string()))?;
    Ok(module)
}

/// The global to define for each of `chosen`: the one in its own address space, which the others are cast from.
fn place_in_address_spaces(
    program: &Program,
    chosen: &[(Global, Chosen)],
    replacements: &mut FxHashMap<Const, Const>,
) -> Vec<Global> {
    let own = |&(global, Chosen { origin, is_copy, .. }): &(Global, Chosen)| match is_copy {
        true => global,
        false => program.unit(origin).globals[origin.index as usize],
    };
    let globals: Vec<Global> = chosen.iter().map(own).collect();
    if !program.variants.is_empty() {
        let defined: FxHashMap<Global, Global> = chosen.iter().map(|entry| (entry.0, own(entry))).collect();
        for (&variant, &named) in &program.variants {
            let Some(&defined) = defined.get(&named) else { continue };
            for other in [variant, named].into_iter().filter(|&other| other != defined) {
                replacements
                    .insert(other.into(), program.module.address_as(defined, program.module.global_ptr_type(other)));
            }
        }
    }
    globals
}

/// Makes the direct calls of `body` go to the `copies` of their callees.
fn redirect_calls(body: &mut Body, copies: &FxHashMap<Global, Global>) {
    for inst in body.calls_in_any_order().collect::<Vec<_>>() {
        if let Some(&copy) = body.call(inst).and_then(|call| copies.get(&call.direct_callee()?)) {
            body.set_operand(inst, body.operands(inst).len() - 1, copy);
        }
    }
}

/// The body of `chosen`, as that of `global`.
fn take_function(program: &mut Program, global: Global, chosen: &Chosen) -> Result<ReadFunction> {
    let (unit, index) = (&mut program.units[chosen.origin.unit as usize], chosen.origin.index as usize);
    let loaded = unit.contents[index].as_mut().filter(|_| !chosen.is_copy).and_then(|it| it.function.take());
    let read = || unit.file.read_body(&program.module, &unit.symbols[index], global, &mut BodyCache::default());
    loaded.map_or_else(read, Ok).map_err(LinkError::reading(unit.name()))
}

/// An input's `blockaddress` names a block of that input's definition. If this is not kept, the address is of nothing.
fn bind_block_addresses(
    program: &mut Program,
    functions: &mut [(Origin, ReadFunction)],
    replacements: &mut FxHashMap<Const, Const>,
) -> Result<()> {
    for (origin, read) in functions {
        let unit = &mut program.units[origin.unit as usize];
        let (named, function) = (unit.globals[origin.index as usize], read.body.function());
        for (block, address) in unit.file.take_block_addresses(named, read).map_err(LinkError::reading(unit.name()))? {
            match function == named {
                true => Unchecked::new(&mut read.body).bind_address(block, address),
                false => _ = replacements.insert(address, read.body.block_address(block)),
            }
        }
    }
    let unbound = program.units.iter_mut().flat_map(|unit| unit.file.take_unbound_addresses());
    replacements.extend(program.module.dead_addresses(unbound));
    Ok(())
}

/// Leaves null where metadata mentions a global that is not kept.
fn forget_absent_globals(module: &Module) {
    module.map_metadata_constants(|constant| {
        let mut is_present = true;
        module.for_each_global_in(constant, &mut FxHashSet::default(), |global| is_present &= module.contains(global));
        is_present.then_some(constant)
    });
}

/// The lists of each name, joined without repeats.
fn named_metadata(
    module: &Module,
    units: &[Unit],
    is_for_lto: bool,
    warn: &dyn Fn(&str),
) -> Result<Vec<NamedMetadata>> {
    let (mut lists, mut places, mut seen) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
    let (mut flags, flags_name) = (Flags::new(module, is_for_lto, warn), module.intern(flags::LIST));
    for unit in units {
        for &NamedMetadata { name, ref nodes } in &unit.named_metadata {
            let place = *places.entry(name).or_insert_with(|| {
                lists.push(NamedMetadata { name, nodes: Vec::new() });
                lists.len() - 1
            });
            match name == flags_name {
                true => flags.add(unit.name(), nodes)?,
                false => lists[place].nodes.extend(nodes.iter().filter(|&&node| seen.insert((name, node)))),
            }
        }
    }
    if let Some(&place) = places.get(&flags_name) {
        lists[place].nodes = flags.finish()?;
    }
    Ok(lists)
}
