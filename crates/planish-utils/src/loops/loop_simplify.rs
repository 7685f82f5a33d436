//! `loop-simplify`: a preheader, a single latch, and exit blocks that only the loop jumps to.
//!
//! An edge of an `indirectbr`, or to a funclet, cannot be moved, so a loop may still lack any of these.

use std::rc::Rc;

use planish_analysis::{Analyses, Loop, LoopHints, Loops};
use planish_ir::{Aspect, Block, BlockMap, Body, MdKind, Op, Type, decline, explain, print};

use crate::fixed_point::FixedPoint;
use crate::split::{Sources, gather};

/// Work on a loop takes time for the loops inside it too, so a deeper nest is left alone.
const MAX_NESTING: u32 = 48;

/// Puts every loop of `body` in simplified form.
#[doc(alias = "simplifyLoop")]
#[track_caller]
pub fn loop_simplify(body: &mut Body, analyses: &Analyses<'_>) {
    let body = &mut *body.credit_caller();
    body.assert_in(analyses.symbols);
    if let Some(loops) = find_loops(body, analyses) {
        simplify(body, &loops, true);
    }
}

/// The loops of `body`, after putting them in the form that `loop-simplify` gives, except that a landing pad stays
/// shared. `None` if there are none, or they are nested too deeply to optimize.
pub fn simplified_loops(body: &mut Body, analyses: &Analyses<'_>) -> Option<Rc<Loops>> {
    let loops = find_loops(body, analyses)?;
    if SimplifyLoops::is_reached(body, analyses) {
        return Some(loops);
    }
    if loops.all().any(|of| loops.depth(body, of) > MAX_NESTING) {
        return decline!(body, "its loops are left alone: they are nested more than {MAX_NESTING} deep");
    }
    simplify(body, &loops, false);
    SimplifyLoops::record(body, analyses);
    Some(analyses.get(body))
}

/// What [`simplified_loops`] does.
struct SimplifyLoops;

impl FixedPoint for SimplifyLoops {
    const DEPENDS_ON: Aspect = Aspect::Cfg;
}

/// A search for loops that found no backward edge. Each of the loop passes would repeat it.
struct Acyclic;

impl FixedPoint for Acyclic {
    const DEPENDS_ON: Aspect = Aspect::Cfg;
}

/// The loops of `body`, if it has any.
pub(super) fn find_loops(body: &Body, analyses: &Analyses<'_>) -> Option<Rc<Loops>> {
    // In any order of the blocks, a cycle has an edge that goes back.
    let has_backward_edge = || {
        let mut seen = BlockMap::<bool>::new(body);
        body.blocks().any(|block| {
            seen[block] = true;
            body.successors(block).any(|target| seen[target])
        })
    };
    if body.block_count() == 1 || Acyclic::is_reached(body, analyses) {
        return None;
    }
    let loops = analyses.cached::<Loops>(body).or_else(|| has_backward_edge().then(|| analyses.get(body)));
    if loops.is_none() {
        Acyclic::record(body, analyses);
    }
    loops.filter(|loops| !loops.is_empty())
}

/// What to do with the edges into one block.
struct Plan {
    target: Block,
    /// The edges that leave each loop, if the target is not that loop's alone.
    exits: Vec<Sources>,
    /// For a header: its latches, sorted, and its hints.
    header: Option<(Sources, LoopHints)>,
}

fn simplify(body: &mut Body, loops: &Loops, splits_pads: bool) {
    let mut targets: Vec<Block> = loops.all().map(|of| loops.header(body, of)).collect();
    for &source in loops.children(body, None).flat_map(|outermost| loops.blocks(body, outermost)) {
        let own = loops.loop_of(body, source);
        targets.extend(body.successors(source).filter(|&target| loops.loop_of(body, target) != own));
    }
    targets.sort_unstable();
    targets.dedup();
    let plans: Vec<Plan> = targets.into_iter().filter_map(|target| plan(body, loops, target, splits_pads)).collect();
    for Plan { target, exits, header } in plans {
        let gathered = insert_before(body, target, &exits, ".loopexit");
        let Some((mut latches, hints)) = header else { continue };
        let leaves_inner_loop = |sources: &Sources| latches.binary_search(&sources[0]).is_ok();
        let added: Sources =
            exits.iter().zip(gathered).filter(|(sources, _)| leaves_inner_loop(sources)).map(|(_, new)| new).collect();
        latches.extend(added);
        latches.sort_unstable();
        let (latches, entries): (Sources, Sources) =
            body.predecessors(target).partition(|source| latches.binary_search(source).is_ok());
        if !matches!(entries[..], [only] if body.op(body.terminator(only)) == Op::Br) && can_move(body, &entries) {
            insert_before(body, target, &[entries], ".preheader");
        }
        if latches.len() > 1 && can_move(body, &latches) {
            let neighbour = latches[0];
            let latch = insert_before(body, target, &[latches], ".backedge")[0];
            body.set_attachment(body.terminator(latch), MdKind::LOOP, hints.0);
            body.move_block_after(latch, neighbour);
        }
    }
}

fn plan(body: &Body, loops: &Loops, target: Block, splits_pads: bool) -> Option<Plan> {
    let own = loops.loop_of(body, target).filter(|&of| loops.header(body, of) == target);
    let left = |source| loops.loop_of(body, source).filter(|&of| !loops.contains(body, of, target));
    let mut ways_in = body.predecessors(target).map(left);
    let first = ways_in.next()?;
    let is_shared_exit = ways_in.any(|other| other != first);
    if !is_shared_exit && own.is_none_or(|of| loops.preheader(body, of).and(loops.latch(body, of)).is_some()) {
        return None;
    }
    let first = body.first_non_phi(target)?;
    let is_pad = body.op(first).is_exception_pad();
    let can_copy_pad = matches!(body.op(first), Op::LandingPad { .. }) && body.ty(first) != Type::TOKEN;
    if is_pad && !(splits_pads && can_copy_pad && own.is_none()) {
        return None;
    }
    let mut edges: Vec<(Option<Loop>, Block)> = body.predecessors(target).map(|from| (left(from), from)).collect();
    edges.sort_unstable();
    // Every way into a landing pad needs a copy of it, once one does.
    let groups = edges.chunk_by(|a, b| a.0 == b.0).filter(|group| is_pad || group[0].0.is_some());
    let exits = groups.map(|group| group.iter().map(|&(_, source)| source).collect::<Sources>());
    let header = own.map(|of| {
        let mut latches: Sources = loops.latches(body, of).collect();
        latches.sort_unstable();
        (latches, LoopHints::of(body, loops, of))
    });
    Some(Plan { target, exits: exits.filter(|sources| can_move(body, sources)).collect(), header })
}

fn can_move(body: &Body, sources: &[Block]) -> bool {
    sources.iter().all(|&source| body.op(body.terminator(source)) != Op::IndirectBr)
}

fn insert_before(body: &mut Body, target: Block, groups: &[Sources], suffix: &str) -> Sources {
    let blocks = gather(body, target, groups, suffix);
    for &block in &blocks {
        explain!(body, target, "gets `{}` before it, as a loop's {}", print::value(body, block), &suffix[1..]);
    }
    blocks
}
