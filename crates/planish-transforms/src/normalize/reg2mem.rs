//! `reg2mem`: the reverse of `mem2reg`. Afterwards there are no phis, and no value but the entry's stack slots is
//! used outside its own block, except where the IR allows no load or store.

use planish_ir::Body;
use planish_pass::FunctionCx;
use planish_utils::demote_all_to_stack;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let demoted = demote_all_to_stack(body);
    cx.count("phis demoted", demoted.phis);
    cx.count("values demoted", demoted.values);
}
