//! The probability of each edge.

use std::fmt;
use std::ops::Range;

use planish_ir::{Aspect, Block, BlockMap, Body, Snapshot};
use rustc_hash::FxHashMap;

use super::estimated_weights::EstimatedWeights;
use super::{branch_weights, compare_heuristics};
use crate::{Analyses, Analysis};

/// A probability, in steps of 2⁻³¹. It displays as LLVM's do: `0x40000000 / 0x80000000 = 50.00%`.
#[doc(alias = "BranchProbability")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probability(u32);

impl Probability {
    /// Certainty.
    pub const ONE: Self = Self(1 << 31);
    /// The least probability above zero.
    pub const LEAST: Self = Self(1);

    /// The probability nearest to `part / whole`.
    #[track_caller]
    pub fn ratio(part: u64, whole: u64) -> Self {
        assert!(part <= whole && whole > 0, "{part} out of {whole} is not a probability");
        Self((((u128::from(part) << 31) + u128::from(whole / 2)) / u128::from(whole)) as u32)
    }

    /// The probability as a number from 0 to 1.
    pub fn to_f64(self) -> f64 {
        f64::from(self.0) / f64::from(Self::ONE.0)
    }

    /// Whether it is above four in five.
    pub fn is_hot(self) -> bool {
        self > Self::ratio(4, 5)
    }
}

impl fmt::Display for Probability {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = (self.to_f64() * 10_000.0).round_ties_even() / 100.0;
        write!(out, "{:#010x} / {:#010x} = {percent:.2}%", self.0, Self::ONE.0)
    }
}

/// How likely each edge is to be taken, once its block has run. Every query takes the body, and panics if that has
/// changed since.
///
/// ```
/// use planish::analysis::{Analyses, BranchProbabilities, Probability};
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
/// let probabilities = Analyses::new(&module).get::<BranchProbabilities>(body);
///
/// assert_eq!(probabilities.of_edge(body, body.entry(), 0), Probability::ratio(1, 4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("BranchProbabilityInfo", "BPI"))]
pub struct BranchProbabilities {
    /// Each block's part of `edges`; empty if nothing tells its edges apart.
    spans: BlockMap<Range<usize>>,
    edges: Vec<Probability>,
    snapshot: Snapshot,
}

impl Analysis for BranchProbabilities {
    const NAME: &'static str = "branch-prob";
    const DEPENDS_ON: Aspect = Aspect::Code;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        let estimates = EstimatedWeights::new(body, analyses);
        let (mut spans, mut edges) = (BlockMap::<Range<usize>>::new(body), Vec::new());
        for block in body.blocks().filter(|&block| body.successors(block).len() > 1 && estimates.is_reachable(block)) {
            let start = edges.len();
            if let Some(weights) = branch_weights(body, body.terminator(block)) {
                let is_dead: Vec<bool> = body.successors(block).map(|to| estimates.is_dead_end(block, to)).collect();
                edges.extend(stated(&weights, &is_dead));
            } else if let Some(weights) =
                estimates.weights(block).or_else(|| compare_heuristics::weights(body, analyses.symbols, block))
            {
                edges.extend(shares(&weights));
            }
            spans[block] = start..edges.len();
        }
        Self { spans, edges, snapshot: body.snapshot(Aspect::Code) }
    }
}

/// Each weight's share of their sum. With no weight at all, the shares are equal.
fn shares(weights: &[u64]) -> impl Iterator<Item = Probability> {
    let total: u64 = weights.iter().sum();
    let equal = Probability::ratio(1, weights.len() as u64);
    weights.iter().map(move |&weight| if total == 0 { equal } else { Probability::ratio(weight, total) })
}

/// The probabilities from `!prof` weights. An edge that `is_dead` gets the minimum, whatever its weight.
fn stated(weights: &[u64], is_dead: &[bool]) -> Vec<Probability> {
    if !is_dead.contains(&false) {
        return shares(&vec![1; weights.len()]).collect();
    }
    let mut edges: Vec<Probability> = shares(weights).collect();
    if is_dead.contains(&true) {
        let (dead, live): (Vec<usize>, Vec<usize>) = (0..edges.len()).partition(|&edge| is_dead[edge]);
        for &edge in &dead {
            edges[edge] = edges[edge].min(Probability::LEAST);
        }
        let sum = |some: &[usize]| some.iter().map(|&edge| u64::from(edges[edge].0)).sum::<u64>();
        let (room, held) = (u64::from(Probability::ONE.0) - sum(&dead), sum(&live));
        for &edge in &live {
            let share = (u64::from(edges[edge].0) * room + held / 2).checked_div(held);
            edges[edge] = Probability(share.unwrap_or(room / live.len() as u64) as u32);
        }
    }
    edges
}

impl BranchProbabilities {
    #[track_caller]
    fn known(&self, body: &Body, block: Block) -> &[Probability] {
        self.snapshot.check(body, "table of branch probabilities");
        &self.edges[self.spans[block].clone()]
    }

    /// The probability that `block` leaves by its edge number `index`.
    #[doc(alias = "getEdgeProbability")]
    #[track_caller]
    pub fn of_edge(&self, body: &Body, block: Block, index: usize) -> Probability {
        let count = body.successors(block).len();
        assert!(index < count, "this block has {count} edges, so there is no edge number {index}");
        self.known(body, block).get(index).copied().unwrap_or_else(|| Probability::ratio(1, count as u64))
    }

    /// The target of each edge of `block`, with the probability of going there by any edge.
    #[track_caller]
    pub fn of_targets(&self, body: &Body, block: Block) -> Vec<(Block, Probability)> {
        let (known, targets) = (self.known(body, block), body.successors(block));
        let whole = if known.is_empty() { targets.len() as u64 } else { Probability::ONE.0.into() };
        let mut parts = FxHashMap::<Block, u64>::default();
        for (index, target) in targets.clone().enumerate() {
            *parts.entry(target).or_default() += known.get(index).map_or(1, |edge| edge.0.into());
        }
        targets.map(|target| (target, Probability::ratio(parts[&target].min(whole), whole))).collect()
    }
}
