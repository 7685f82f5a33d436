//! The canonical forms of loops, and queries that the loop passes share.

mod expander;
mod lcssa;
mod loop_simplify;
mod profile;

pub use expander::Expander;
pub use lcssa::{LcssaUpdater, form_lcssa};
pub use loop_simplify::{loop_simplify, simplified_loops};
use planish_analysis::{Loop, Loops};
use planish_ir::{AttrKind, Block, Body, Inst, Intrinsic, Symbols};
use planish_target::cost;
pub use profile::LoopProfile;
use smallvec::SmallVec;

use crate::budget::unique_blocks;

/// The instructions of `blocks`.
pub fn insts_of<'a>(body: &'a Body, blocks: &'a [Block]) -> impl Iterator<Item = Inst> + Clone + 'a {
    blocks.iter().flat_map(|&block| body.insts(block))
}

/// The unique exit blocks of `of`.
pub fn exit_blocks(body: &Body, loops: &Loops, of: Loop) -> SmallVec<[Block; 4]> {
    unique_blocks(loops.exit_edges(body, of).map(|(_, exit)| exit))
}

/// Whether `inst` only informs the optimizer. It claims an effect just to stay where it is.
pub fn is_annotation(body: &Body, inst: Inst) -> bool {
    matches!(body.intrinsic(inst), Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL))
}

/// Whether `inst` has a side effect that the program can observe.
pub fn has_effect(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    symbols.has_side_effects(body, inst) && !is_annotation(body, inst)
}

/// Roughly how many machine instructions `blocks` become.
pub fn code_size(body: &Body, blocks: &[Block]) -> u64 {
    insts_of(body, blocks).map(|inst| cost::duplication(body, inst)).sum()
}

/// Whether the function of `body` has the attribute `kind`.
pub fn function_has(body: &Body, symbols: &Symbols, kind: AttrKind) -> bool {
    symbols.own_function(body).attrs.has(symbols, kind)
}

/// Whether the function of `body` should not grow for the sake of speed.
pub fn optimizes_for_size(body: &Body, symbols: &Symbols) -> bool {
    [AttrKind::OptSize, AttrKind::MinSize].iter().any(|&kind| function_has(body, symbols, kind))
}
