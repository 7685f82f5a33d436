//! Passes that give a function a more regular shape, for analyses that want fewer cases to handle.

mod break_crit_edges;
mod instnamer;
mod lower_switch;
mod mergereturn;
mod reg2mem;

use planish_pass::Registry;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass(
        "break-crit-edges",
        "Put a block on each edge from a branch to a join",
        break_crit_edges::run,
    );
    registry.function_pass("instnamer", "Name every value that has no name", instnamer::run);
    registry.function_pass("lower-switch", "Turn each switch into a balanced tree of branches", lower_switch::run);
    registry.function_pass("mergereturn", "Leave one return and one unreachable", mergereturn::run);
    registry.function_pass("reg2mem", "Move phis and values that outlive their block to stack slots", reg2mem::run);
}
