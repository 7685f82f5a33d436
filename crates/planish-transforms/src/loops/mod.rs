//! Passes over loops.
//!
//! Each is a function pass that handles all of a function's loops in a batch. One that changes the CFG plans first,
//! while the dominators and loops are current, and then edits; so it finds them a bounded number of times.

mod deletion;
mod idiom;
mod indvars;
mod licm;
mod rotate;
mod unroll;
mod unswitch;

use planish_ir::Body;
use planish_pass::{FunctionCx, Registry};
use planish_utils::loops::{form_lcssa, loop_simplify};

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass(
        "loop-simplify",
        "Give each loop a preheader, one latch and exits of its own",
        |body: &mut Body, cx: &mut FunctionCx<'_>| loop_simplify(body, &cx.analyses),
    );
    registry.function_pass(
        "lcssa",
        "Pass each value that leaves a loop through a phi at the exit",
        |body: &mut Body, cx: &mut FunctionCx<'_>| form_lcssa(body, &cx.analyses),
    );
    registry.function_pass_with(
        "loop-rotate",
        "Move each loop's test from its top to its bottom",
        rotate::Rotate::parse,
    );
    registry.function_pass_with("licm", "Move what does not change out of loops", licm::Licm::parse);
    registry.function_pass("loop-deletion", "Erase loops that end and have no effect", deletion::run);
    registry.function_pass_with(
        "indvars",
        "Widen loop counters, and use what their bounds imply",
        indvars::IndVars::parse,
    );
    registry.function_pass(
        "loop-idiom",
        "Replace loops that fill or copy memory, or count bits or characters",
        idiom::run,
    );
    registry.function_pass_with(
        "simple-loop-unswitch",
        "Test invariant conditions before their loops",
        unswitch::Unswitch::parse,
    );
    registry.function_pass_with(
        "loop-unroll",
        "Unroll short loops fully, and small ones in part",
        unroll::Unroll::parse,
    );
    registry.function_pass_with("loop-unroll-full", "Unroll short loops fully", unroll::Unroll::parse_full);
    registry.function_pass(
        "loop-bound-split",
        "Give all but a loop's last iterations to a simpler copy",
        unroll::split::run,
    );
}
