//! How often each block runs.

use planish_ir::{Aspect, Block, BlockMap, Body, DomTree, Snapshot};

use super::markov::Chain;
use super::{BranchProbabilities, Probability, entry_count};
use crate::{Analyses, Analysis, Cycles};

/// How often a loop with no way out is taken to go round.
const ENDLESS_TRIPS: f64 = 4096.0;

/// How often each block runs, as it follows from the [`BranchProbabilities`]. Every query takes the body, and panics
/// if that has changed since.
///
/// ```
/// use planish::analysis::{Analyses, BlockFrequencies};
///
/// let text = r#"
///     define void @f(i1 %c) {
///     entry:
///       br i1 %c, label %then, label %join, !prof !0
///     then:
///       br label %join
///     join:
///       ret void
///     }
///     !0 = !{!"branch_weights", i32 1, i32 3}"#;
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let frequencies = Analyses::new(&module).get::<BlockFrequencies>(body);
///
/// let per_call: Vec<f64> = body.blocks().map(|block| frequencies.per_call(body, block)).collect();
/// assert_eq!(per_call, [1.0, 0.25, 1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("BlockFrequencyInfo", "BFI"))]
pub struct BlockFrequencies {
    per_call: BlockMap<f64>,
    greatest: f64,
    entry_count: Option<u64>,
    snapshot: Snapshot,
}

impl Analysis for BlockFrequencies {
    const NAME: &'static str = "block-freq";
    const DEPENDS_ON: Aspect = Aspect::Code;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        let (dom, branches) = (analyses.get::<DomTree>(body), analyses.get::<BranchProbabilities>(body));
        let (blocks, mut numbers) = (dom.reverse_postorder(body), BlockMap::<u32>::new(body));
        for (number, &block) in (0..).zip(blocks) {
            numbers[block] = number;
        }

        let endless = endless_headers(body, &analyses.get(body));
        let mut chain = Chain::new(blocks.len());
        for (number, &block) in (0..).zip(blocks) {
            // No edge is quite impossible, so that every loop with an exit ends.
            let weight = |index| branches.of_edge(body, block, index).max(Probability::LEAST).to_f64();
            let total: f64 = (0..body.successors(block).len()).map(weight).sum();
            if total == 0.0 {
                chain.add(number, None, 1.0.into());
            }
            for (index, to) in body.successors(block).enumerate() {
                let chance = weight(index) / total;
                let lost = if endless[block] == Some(to) { chance / ENDLESS_TRIPS } else { 0.0 };
                chain.add(number, Some(numbers[to]), (chance - lost).into());
                chain.add(number, None, lost.into());
            }
        }

        let mut per_call = BlockMap::<f64>::new(body);
        for (&block, visits) in blocks.iter().zip(chain.solve()) {
            per_call[block] = visits.to_f64();
        }
        Self {
            greatest: blocks.iter().map(|&block| per_call[block]).fold(1.0, f64::max),
            per_call,
            entry_count: entry_count(analyses.symbols, body.function()),
            snapshot: body.snapshot(Aspect::Code),
        }
    }
}

/// For each block of an outermost cycle with no way out, the header of that cycle.
fn endless_headers(body: &Body, cycles: &Cycles) -> BlockMap<Option<Block>> {
    let mut headers = BlockMap::new(body);
    for cycle in cycles.children(body, None) {
        let blocks = cycles.blocks(body, cycle);
        if blocks.iter().flat_map(|&block| body.successors(block)).all(|to| cycles.contains(body, cycle, to)) {
            for &block in blocks.iter() {
                headers[block] = Some(cycles.header(body, cycle));
            }
        }
    }
    headers
}

impl BlockFrequencies {
    /// How often `block` runs in an average call: 1 for the entry, and 0 if it is unreachable.
    #[track_caller]
    pub fn per_call(&self, body: &Body, block: Block) -> f64 {
        self.snapshot.check(body, "table of block frequencies");
        self.per_call[block]
    }

    /// The greatest [frequency](Self::per_call) of any block.
    pub fn greatest(&self) -> f64 {
        self.greatest
    }

    /// How often `block` ran in all, if the function has an [entry count](entry_count).
    #[doc(alias = "getBlockProfileCount")]
    #[track_caller]
    pub fn count(&self, body: &Body, block: Block) -> Option<u64> {
        Some((self.entry_count? as f64 * self.per_call(body, block)).round() as u64)
    }
}
