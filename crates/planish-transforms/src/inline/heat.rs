//! How often a call runs. Without a profile that is a rough guess, for much less than block frequencies cost.

use planish_analysis::{Analyses, BlockFrequencies, ProfileSummary, Reachability, entry_count};
use planish_ir::{Block, BlockMap, Body, DomTree, Op, Symbols};
use planish_utils::branch_weights;

/// An edge taken less than once in this many times is cold.
const COLD_ODDS: u64 = 50;
/// How many blocks above a copied call are searched for a cold edge.
const MAX_DISTANCE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heat {
    /// Only exceptions, unlikely branches or a coming abort lead there; or a profile says so.
    Cold,
    Ordinary,
    InLoop,
    /// By a profile.
    Hot,
}

/// The summary of the profile, if that has counts for `body`.
pub(super) fn profile(body: &Body, symbols: &Symbols) -> Option<ProfileSummary> {
    entry_count(symbols, body.function()).and_then(|_| ProfileSummary::of(symbols))
}

/// The heat of each block; `None` if it is unreachable.
pub(super) fn of_blocks(body: &Body, symbols: &Symbols) -> BlockMap<Option<Heat>> {
    if let Some(summary) = profile(body, symbols) {
        return by_profile(body, symbols, summary);
    }
    if body.block_count() == 1 {
        return BlockMap::filled(body, Some(Heat::Ordinary));
    }
    let analyses = Analyses::new(symbols);
    let (dom, cycles) = (analyses.get::<DomTree>(body), analyses.get::<Reachability>(body));
    let (mut heat, mut is_warm) = (BlockMap::new(body), BlockMap::<bool>::new(body));
    is_warm[body.entry()] = true;
    for &block in dom.reverse_postorder(body) {
        if !is_warm[block] || is_exceptional(body, block) {
            heat[block] = Some(Heat::Cold);
            continue;
        }
        heat[block] = Some(if cycles.cycle_start(body, block).is_some() { Heat::InLoop } else { Heat::Ordinary });
        for target in likely_successors(body, block) {
            is_warm[target] = true;
        }
    }
    heat
}

fn by_profile(body: &Body, symbols: &Symbols, summary: ProfileSummary) -> BlockMap<Option<Heat>> {
    let analyses = Analyses::new(symbols);
    let (frequencies, mut heat) = (analyses.get::<BlockFrequencies>(body), BlockMap::new(body));
    for &block in analyses.get::<DomTree>(body).reverse_postorder(body) {
        heat[block] = frequencies.count(body, block).map(|count| match count {
            _ if summary.is_hot(count) => Heat::Hot,
            _ if summary.is_cold(count) => Heat::Cold,
            _ => Heat::Ordinary,
        });
    }
    heat
}

/// The heat of `block`, which has been copied to a call whose heat is `around`.
pub(super) fn of_copy(body: &Body, mut block: Block, around: Heat) -> Heat {
    for _ in 0..MAX_DISTANCE {
        if is_exceptional(body, block) {
            return Heat::Cold;
        }
        let Some(source) = body.single_predecessor(block) else { break };
        if body.op(body.terminator(source)) == Op::CondBr && likely_successors(body, source).all(|it| it != block) {
            return Heat::Cold;
        }
        block = source;
    }
    around
}

fn likely_successors(body: &Body, block: Block) -> impl Iterator<Item = Block> {
    // A lone edge is never rare.
    let weights = (body.successors(block).len() > 1).then(|| branch_weights(body, body.terminator(block))).flatten();
    let total: u64 = weights.iter().flatten().sum();
    let is_rare =
        move |edge| weights.as_ref().and_then(|all| all.get(edge)).is_some_and(|&it: &u64| it * COLD_ODDS < total);
    body.successors(block).enumerate().filter(move |&(edge, _)| !is_rare(edge)).map(|(_, target)| target)
}

fn is_exceptional(body: &Body, block: Block) -> bool {
    block != body.entry()
        && (matches!(body.op(body.terminator(block)), Op::Unreachable | Op::Resume)
            || body.first_non_phi(block).is_some_and(|first| body.op(first).is_exception_pad()))
}
