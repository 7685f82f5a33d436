//! Passes over loops.
//!
//! Each is a function pass that handles all of a function's loops in a batch. One that changes the CFG plans first,
//! while the dominators and loops are current, and then edits; so it finds them a bounded number of times.

mod closed;
mod delete;
mod expand;
mod form;
mod idiom;
mod indvars;
mod licm;
mod rotate;
mod unroll;
mod unswitch;
mod vectorize;

pub use closed::LoopCloser;
pub use expand::Expander;
pub use form::simplified_loops;
use planish_analysis::{Loop, Loops};
use planish_ir::{AttrKind, Block, Body, Inst, Intrinsic, Op, Symbols};
use planish_pass::Registry;
use smallvec::SmallVec;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("loop-simplify", "Give each loop a preheader, one latch and exits of its own", form::run);
    registry.function_pass("lcssa", "Pass each value that leaves a loop through a phi at the exit", closed::run);
    registry.function_pass_with(
        "loop-rotate",
        "Move each loop's test from its top to its bottom",
        rotate::Rotate::parse,
    );
    registry.function_pass_with("licm", "Move what does not change out of loops", licm::Licm::parse);
    registry.function_pass("loop-deletion", "Erase loops that end and have no effect", delete::run);
    registry.function_pass_with(
        "indvars",
        "Widen loop counters, and use what their bounds imply",
        indvars::IndVars::parse,
    );
    registry.function_pass("loop-idiom", "Turn loops that fill or copy memory into memset and memcpy", idiom::run);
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
    registry.function_pass("loop-unroll-full", "Unroll short loops fully", unroll::Unroll::FULL);
    let unasked = registry.switch("vectorize-loops", "Whether `loop-vectorize` takes loops that do not ask for it");
    let library = registry.option("vector-library", "NAME", "The vector math library to call: `LIBMVEC` or `none`");
    registry.function_pass_with(
        "loop-vectorize",
        "Run several iterations of a loop at once, in vector registers",
        move |params| {
            vectorize::Vectorize::parse(params, unasked.get().copied(), library.get().copied().unwrap_or_default())
        },
    );
}

/// The instructions of `blocks`.
fn insts_of<'a>(body: &'a Body, blocks: &'a [Block]) -> impl Iterator<Item = Inst> + Clone + 'a {
    blocks.iter().flat_map(|&block| body.insts(block))
}

/// The blocks that `of` leaves for, each once.
fn exit_blocks(body: &Body, loops: &Loops, of: Loop) -> SmallVec<[Block; 4]> {
    let mut exits: SmallVec<[Block; 4]> = loops.exit_edges(body, of).map(|(_, exit)| exit).collect();
    exits.sort_unstable();
    exits.dedup();
    exits
}

/// Whether `inst` only informs the optimizer. It claims an effect just to stay where it is.
fn is_annotation(body: &Body, inst: Inst) -> bool {
    matches!(body.intrinsic(inst), Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL))
}

/// Whether it would show if `inst` did not run.
fn has_effect(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    symbols.has_side_effects(body, inst) && !is_annotation(body, inst)
}

/// Roughly how many machine instructions `blocks` become.
fn size_of(body: &Body, blocks: &[Block]) -> u64 {
    use planish_ir::CastOp::{BitCast, IntToPtr, PtrToInt, Trunc};
    let size = |inst| match body.op(inst) {
        Op::Phi | Op::Br | Op::Freeze | Op::ExtractValue(_) | Op::Cast(Trunc | BitCast | PtrToInt | IntToPtr) => 0,
        Op::Gep(_) => usize::from(body.operands(inst).skip(1).filter(|index| index.as_const().is_none()).count() > 1),
        Op::Call(..) if is_annotation(body, inst) || crate::utils::is_lifetime_marker(body, inst) => 0,
        Op::Call(..) if body.intrinsic(inst) == Some(Intrinsic::IS_CONSTANT) => 0,
        Op::Call(..) if body.intrinsic(inst).is_some() => 2,
        Op::Call(..) | Op::Invoke(_) | Op::Switch => body.operands(inst).len(),
        _ => 1,
    };
    insts_of(body, blocks).map(size).sum::<usize>() as u64
}

/// Whether the function of `body` has the attribute `kind`.
fn function_has(body: &Body, symbols: &Symbols, kind: AttrKind) -> bool {
    symbols.own_function(body).attrs.has(symbols, kind)
}

/// Whether the function of `body` should not grow for the sake of speed.
fn is_for_size(body: &Body, symbols: &Symbols) -> bool {
    [AttrKind::OptSize, AttrKind::MinSize].iter().any(|&kind| function_has(body, symbols, kind))
}
