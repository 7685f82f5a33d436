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

pub(crate) type Edit = fn(&mut Module, &mut Selection);

pub(crate) enum Step {
    /// Its items are tried all at once, then in halves, then in quarters, and so on.
    Halving(Edit),
    /// Its items are alternatives.
    Singly(Edit),
    /// The caller's [`simplify`](crate::Options::simplify).
    Simplify,
}

/// The steps that remove most for a test come first, so that the others have few items and a small module.
pub(crate) const ALL: &[Step] = &[
    Step::Halving(globals::functions_with_their_globals),
    Step::Halving(globals::unused),
    Step::Halving(kinds_of_detail),
    Step::Simplify,
    Step::Halving(instructions::to_arguments),
    Step::Halving(control_flow::bypass_empty_blocks),
    Step::Halving(control_flow::bypass_blocks),
    Step::Halving(control_flow::take_first_edge),
    Step::Halving(control_flow::take_last_edge),
    Step::Halving(control_flow::switch_cases),
    Step::Halving(control_flow::return_early),
    Step::Halving(control_flow::merge_blocks),
    Step::Halving(control_flow::share_exits),
    Step::Halving(instructions::unused_arguments),
    Step::Halving(globals::definitions),
    Step::Halving(globals::unused),
    Step::Singly(instructions::return_value),
    Step::Halving(instructions::to_first_input),
    Step::Halving(instructions::to_last_input),
    Step::Halving(instructions::to_zero),
    Step::Halving(instructions::arguments_and_results),
    Step::Halving(instructions::operands),
    Step::Halving(globals::aliases),
    Step::Halving(globals::initializers),
    Step::Halving(details::attributes),
    Step::Halving(details::flags),
    Step::Halving(details::properties),
    Step::Halving(metadata::attachments),
    Step::Halving(metadata::named),
    Step::Halving(metadata::debug_details),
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
