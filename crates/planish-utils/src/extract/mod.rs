//! Moving blocks into a function of their own.
//!
//! [`legality`] finds every obstacle before the first edit. [`isolate`] then gives the region a simple shape, by edits
//! that keep the function's meaning: one edge in, one plain edge to each place that it leaves for, and the right side
//! of the boundary for its stack slots ([`slots`]) and exception selectors ([`exceptions`]). Last, [`outline`] copies
//! it to the new function, and puts a call in its place.

mod exceptions;
mod isolate;
mod legality;
mod outline;
mod slots;

use std::fmt;
use std::panic::Location;

use planish_analysis::Loops;
use planish_ir::{Block, Body, DomTree, Global, Inst, Module, Symbols, Value, print};
use rustc_hash::FxHashSet;

use crate::CloneMap;

/// A function that was made from part of another.
#[derive(Debug)]
#[non_exhaustive]
pub struct Extracted {
    /// The new function.
    pub function: Global,
    /// The call of it, in the original function.
    pub call: Inst,
    /// How many of its first parameters are values that the blocks use. Each of the others is the address of a slot
    /// for a value that they define and later code uses.
    pub input_count: usize,
    /// From the blocks and instructions that were moved, which are now erased, to those in the new function; and from
    /// each input to its parameter.
    pub map: CloneMap,
}

/// Something about the code that rules out extracting it. Nothing has been changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtractError {
    /// The function that the blocks are in, as in `@f`.
    pub function: String,
    /// What stands in the way.
    pub reason: String,
}

impl fmt::Display for ExtractError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "cannot extract from {}: {}", self.function, self.reason)
    }
}

impl std::error::Error for ExtractError {}

/// Whether [`extract_blocks`] accepts `blocks`, or else why not.
///
/// # Errors
///
/// - Reachable code jumps to a block other than the first, or the first is an exception pad.
/// - The code depends on its own frame: `va_start`, `musttail`, `setjmp`, `llvm.frameaddress` and their like, or an
///   `alloca` whose memory may be used after the blocks are left.
/// - A block's address is taken, or it ends in `indirectbr` or `callbr`.
/// - A value that cannot be passed, such as a token, crosses the boundary; or a call is `convergent`.
/// - The function uses funclets or a garbage collector, or is naked or an unsplit coroutine.
/// - The blocks have or lead to a landing pad, the function resumes, and it is `alwaysinline` or is for 32-bit Arm,
///   WebAssembly or `setjmp`-based exceptions.
///
/// # Panics
///
/// If `blocks` is empty, lists a block twice, or has one that is unfinished or of another function.
#[doc(alias = "isEligible")]
#[track_caller]
pub fn can_extract_blocks(body: &Body, symbols: &Symbols, blocks: &[Block]) -> Result<(), ExtractError> {
    legality::check(body, symbols, &Region::new(body, blocks))
        .map_err(|reason| ExtractError { function: print::global_name(symbols, body.function()).to_string(), reason })
}

/// Moves `blocks` of `function` to a new internal function, and calls that in their place. Control must enter only at
/// the first of them. If `name` is taken, a number is added to it.
///
/// - The values that the blocks use become parameters, and those that later code uses come back through stack slots.
///   If there are several exits, the result says which was taken. A `ret` or `resume` is an exit, and stays behind.
/// - An `invoke` may unwind to a landing pad outside `blocks`. If the new function has landing pads and the old one
///   resumes, the old one calls `_Unwind_Resume` instead and becomes `noinline`: inlining could not add its caller's
///   handlers to those pads.
/// - An `alloca` whose lifetime markers confine it to the blocks moves with them. Other fixed slots stay and are
///   passed by address, and lose their markers if the blocks have one.
/// - With debug info, the new function gets a subprogram, with copies of the scopes and variables that it needs.
/// - It has the old function's target and code generation attributes. Add `noinline` to keep it from being inlined back.
///
/// Handles to other blocks stay valid, so disjoint regions can be listed first and then extracted one by one. Adding a
/// function needs the `Module`, and so a module pass.
///
/// # Errors
///
/// As for [`can_extract_blocks`].
#[doc(alias("CodeExtractor", "extractCodeRegion", "outline"))]
#[track_caller]
pub fn extract_blocks(
    module: &mut Module,
    function: Global,
    blocks: &[Block],
    name: impl AsRef<[u8]>,
) -> Result<Extracted, ExtractError> {
    let body = defined_body(module, function);
    can_extract_blocks(body, module, blocks)?;
    let mut region = Region::new(body, blocks);
    let line = Location::caller();
    let boundary =
        module.edit(function, |body, symbols| isolate::isolate(&mut body.credit_line(line), symbols, &mut region));
    Ok(outline::outline(module, function, &region, &boundary, name.as_ref()))
}

/// [`extract_blocks`] for the loop that `header` heads, with the loops inside it.
///
/// It finds the function's loops anew. For thousands of loops in one function, collect `loops.blocks(body, of)` for
/// each and call [`extract_blocks`].
///
/// # Errors
///
/// As for [`can_extract_blocks`].
///
/// # Panics
///
/// If `header` is not the header of a loop.
#[doc(alias = "LoopExtractor")]
#[track_caller]
pub fn extract_loop(
    module: &mut Module,
    function: Global,
    header: Block,
    name: impl AsRef<[u8]>,
) -> Result<Extracted, ExtractError> {
    let body = defined_body(module, function);
    let loops = Loops::new(body, &DomTree::new(body));
    let Some(of) = loops.loop_of(body, header).filter(|&of| loops.header(body, of) == header) else {
        panic!("{} is not the header of a loop: give `loops.header(body, of)`", print::value(body, header))
    };
    let blocks = loops.blocks(body, of).to_vec();
    extract_blocks(module, function, &blocks, name)
}

#[track_caller]
fn defined_body(module: &Module, function: Global) -> &Body {
    module.function(function);
    let Some(body) = module.body(function) else {
        panic!("{} has no body to extract from", print::global_name(module, function))
    };
    body
}

/// The blocks to extract.
struct Region {
    /// The entry is first.
    blocks: Vec<Block>,
    members: FxHashSet<Block>,
}

impl Region {
    #[track_caller]
    fn new(body: &Body, blocks: &[Block]) -> Self {
        assert!(!blocks.is_empty(), "there are no blocks to extract: give at least the one that control enters at");
        let mut members = FxHashSet::default();
        for &block in blocks {
            body.terminator(block);
            assert!(members.insert(block), "{} is listed twice: give each block once", print::value(body, block));
        }
        Self { blocks: blocks.to_vec(), members }
    }

    fn entry(&self) -> Block {
        self.blocks[0]
    }

    fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    fn holds(&self, body: &Body, inst: Inst) -> bool {
        self.contains(body.block_of(inst))
    }

    /// Whether `value` is an argument, or an instruction of another block.
    fn is_input(&self, body: &Body, value: Value) -> bool {
        value.as_arg().is_some() || value.as_inst().is_some_and(|inst| !self.holds(body, inst))
    }

    /// Whether `inst` is needed after the region is left, if only by a phi when it is entered again.
    fn is_output(&self, body: &Body, inst: Inst) -> bool {
        body.uses(inst).any(|operand| !self.holds(body, operand.user) || !self.contains(body.block_of_use(operand)))
    }

    fn insts<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = Inst> + Clone + 'a {
        crate::loops::insts_of(body, &self.blocks)
    }

    /// The other blocks that it jumps to, each once.
    fn exits(&self, body: &Body) -> Vec<Block> {
        let targets = self.blocks.iter().flat_map(|&block| body.successors(block));
        crate::budget::unique_blocks(targets.filter(|&target| !self.contains(target))).into_vec()
    }

    fn insert(&mut self, place: usize, block: Block) {
        self.blocks.insert(place, block);
        self.members.insert(block);
    }
}
