//! The canonical forms of loops, and what the loop passes all ask.

mod expander;
mod lcssa;
mod loop_simplify;

pub use expander::Expander;
pub use lcssa::{LcssaUpdater, form_lcssa};
pub use loop_simplify::{loop_simplify, simplified_loops};
use planish_analysis::{Loop, Loops};
use planish_ir::{AttrKind, Block, Body, Inst, Intrinsic, Symbols};
use planish_target::cost;
use smallvec::SmallVec;

/// The instructions of `blocks`.
pub fn insts_of<'a>(body: &'a Body, blocks: &'a [Block]) -> impl Iterator<Item = Inst> + Clone + 'a {
    blocks.iter().flat_map(|&block| body.insts(block))
}

/// The blocks that `of` leaves for, each once.
pub fn exit_blocks(body: &Body, loops: &Loops, of: Loop) -> SmallVec<[Block; 4]> {
    let mut exits: SmallVec<[Block; 4]> = loops.exit_edges(body, of).map(|(_, exit)| exit).collect();
    exits.sort_unstable();
    exits.dedup();
    exits
}

/// Whether `inst` only informs the optimizer. It claims an effect just to stay where it is.
pub fn is_annotation(body: &Body, inst: Inst) -> bool {
    matches!(body.intrinsic(inst), Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL))
}

/// Whether it would show if `inst` did not run.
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
