//! The ways to make a module smaller.
//!
//! A step offers its items to a [`Selection`] in a fixed order, removes those that are picked, and changes nothing if
//! none is. It may leave invalid IR, since such a candidate is dropped, but it must not panic. No step undoes the work
//! of the others, so the search ends.

mod control_flow;
mod details;
mod globals;
mod instructions;
mod metadata;

pub(crate) use globals::isolate;
use planish_ir::{Body, Global, Module};

use crate::selection::Selection;
use crate::stand_ins::NewArguments;

type Edit = fn(&mut Module, &mut Selection);

pub(crate) struct Step {
    pub(crate) edit: Edit,
    pub(crate) split: Split,
}

/// How many of a step's items to try at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Split {
    /// All, then halves, then quarters, and so on.
    Halving,
    /// One: the items are alternatives.
    Singly,
}

const fn halving(edit: Edit) -> Step {
    Step { edit, split: Split::Halving }
}

/// The steps that remove most for a test come first, so that the others have few items and a small module.
pub(crate) const ALL: &[Step] = &[
    halving(globals::functions_with_their_globals),
    halving(globals::unused),
    halving(kinds_of_detail),
    halving(instructions::to_arguments),
    halving(control_flow::bypass_empty_blocks),
    halving(control_flow::bypass_blocks),
    halving(control_flow::take_first_edge),
    halving(control_flow::take_last_edge),
    halving(control_flow::switch_cases),
    halving(control_flow::return_early),
    halving(control_flow::merge_blocks),
    halving(instructions::unused_arguments),
    halving(globals::definitions),
    halving(globals::unused),
    Step { edit: instructions::return_value, split: Split::Singly },
    halving(instructions::to_first_input),
    halving(instructions::to_last_input),
    halving(instructions::to_zero),
    halving(instructions::arguments_and_results),
    halving(instructions::operands),
    halving(globals::aliases),
    halving(globals::initializers),
    halving(details::attributes),
    halving(details::flags),
    halving(details::properties),
    halving(metadata::attachments),
    halving(metadata::named),
    halving(metadata::debug_details),
];

/// Most tests need few kinds of detail, or none, and then one candidate removes them all.
fn kinds_of_detail(module: &mut Module, selection: &mut Selection) {
    const KINDS: [Edit; 7] = [
        metadata::debug_info,
        details::names,
        metadata::named,
        details::properties,
        metadata::attachments,
        details::attributes,
        details::flags,
    ];
    let is_present = |edit: &Edit| {
        let mut counter = Selection::none();
        edit(module, &mut counter);
        counter.offered() > 0
    };
    for edit in selection.pick(KINDS.into_iter().filter(is_present)) {
        edit(module, &mut Selection::all());
    }
}

fn defined_functions(module: &Module) -> Vec<Global> {
    module.bodies().map(Body::function).collect()
}

/// A step whose items are found, and removed, within one body.
fn in_each_body<T>(
    module: &mut Module,
    selection: &mut Selection,
    find: impl Fn(&Body) -> Vec<T>,
    remove: impl Fn(&mut Body, &[T], &mut NewArguments),
) {
    for function in defined_functions(module) {
        let picked = selection.pick(module.body(function).into_iter().flat_map(&find));
        if !picked.is_empty() {
            NewArguments::edit(module, function, |body, arguments| remove(body, &picked, arguments));
        }
    }
}
