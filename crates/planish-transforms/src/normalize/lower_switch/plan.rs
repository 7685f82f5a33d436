//! The decision tree for one switch: a binary search over ranges of cases.

use std::cmp::Ordering;

use planish_ir::{Block, Body, Inst, Int};
use rustc_hash::FxHashMap;

use crate::simplifycfg::is_unreachable_block;
use planish_utils::branch_weights;

/// The values from `low` to `high`, as signed numbers.
#[derive(Clone, PartialEq)]
pub(super) struct Span {
    pub low: Int,
    pub high: Int,
}

/// Consecutive cases with one target.
struct Cluster {
    values: Span,
    target: Block,
    cases: usize,
    weight: u64,
    /// Whether the values between it and the next cluster cannot occur.
    is_followed_by_gap: bool,
}

/// Where one side of a test leads.
#[derive(Clone, Copy)]
pub(super) enum Next {
    Test(usize),
    Case(Block),
    Default,
}

pub(super) enum Comparison {
    /// Is the value less than this?
    Below(Int),
    /// Is the value, which is known to be within `bounds`, among `values`?
    Among { values: Span, bounds: Span },
}

pub(super) struct Test {
    pub comparison: Comparison,
    /// For yes and for no.
    pub next: [Next; 2],
    pub weights: [u64; 2],
}

pub(super) struct Plan {
    /// Each comes after those that it leads to.
    pub tests: Vec<Test>,
    pub start: Next,
    pub default: Block,
    pub has_weights: bool,
}

fn after(value: &Int) -> Int {
    value.add(&Int::one(value.width()))
}

impl Plan {
    /// Plans `switch`, whose value is within `known`.
    pub fn new(body: &Body, switch: Inst, known: Span) -> Self {
        let default = body.targets(switch).next().expect("a switch has a default");
        let weights = branch_weights(body, switch);
        let weight = |edge: usize| weights.as_ref().map_or(0, |weights| weights[edge]);
        let (mut clusters, mut default_weight) = (Vec::new(), weight(0));
        for (edge, (case, target)) in (1..).zip(body.cases(switch)) {
            let case = body.cx().as_int(case).expect("a case is an integer");
            let values = Span { low: case.clone(), high: case };
            if target == default {
                default_weight += weight(edge);
            } else {
                clusters.push(Cluster { values, target, cases: 1, weight: weight(edge), is_followed_by_gap: false });
            }
        }
        clusters.sort_by(|one, other| one.values.low.signed_cmp(&other.values.low));
        clusters.dedup_by(|next, run| {
            let is_joined = next.target == run.target && next.values.low == after(&run.values.high);
            if is_joined {
                (run.values.high, run.cases) = (next.values.high.clone(), run.cases + 1);
                run.weight += next.weight;
            }
            is_joined
        });

        let mut plan = Self { tests: Vec::new(), start: Next::Default, default, has_weights: weights.is_some() };
        let Some((first, last)) = clusters.first().zip(clusters.last()) else { return plan };
        let mut bounds = Span { low: first.values.low.clone(), high: last.values.high.clone() };

        let mut can_miss = false;
        if !is_unreachable_block(body, default) {
            can_miss = clusters.windows(2).any(|pair| pair[1].values.low != after(&pair[0].values.high));
            if known.low.signed_cmp(&bounds.low) == Ordering::Less {
                (bounds.low, can_miss) = (known.low, true);
            }
            if known.high.signed_cmp(&bounds.high) == Ordering::Greater {
                (bounds.high, can_miss) = (known.high, true);
            }
        }
        if !can_miss {
            (plan.default, default_weight) = take_most_popular(&mut clusters);
        }
        if !clusters.is_empty() {
            plan.start = plan.search(&clusters, bounds);
            plan.distribute_default_weight(default_weight);
        }
        plan
    }

    /// Adds the tests that tell `clusters` apart. Each level of recursion halves them.
    fn search(&mut self, clusters: &[Cluster], bounds: Span) -> Next {
        let weight = |clusters: &[Cluster]| clusters.iter().map(|cluster| cluster.weight).sum();
        let test = match clusters {
            [only] if only.values == bounds => return Next::Case(only.target),
            [only] => Test {
                comparison: Comparison::Among { values: only.values.clone(), bounds },
                next: [Next::Case(only.target), Next::Default],
                weights: [only.weight, 0],
            },
            _ => {
                let (below, above) = clusters.split_at(clusters.len() / 2);
                let (last, pivot) = (&below[below.len() - 1], above[0].values.low.clone());
                let high = if last.is_followed_by_gap {
                    last.values.high.clone()
                } else {
                    pivot.sub(&Int::one(pivot.width()))
                };
                let yes = self.search(below, Span { low: bounds.low, high });
                let no = self.search(above, Span { low: pivot.clone(), high: bounds.high });
                Test { comparison: Comparison::Below(pivot), next: [yes, no], weights: [weight(below), weight(above)] }
            }
        };
        self.tests.push(test);
        Next::Test(self.tests.len() - 1)
    }

    /// Shares the default's weight evenly among the edges that lead to it: no profile says which were taken.
    fn distribute_default_weight(&mut self, mut weight: u64) {
        let mut edges = self.tests.iter().filter(|test| matches!(test.next[1], Next::Default)).count() as u64;
        for at in 0..self.tests.len() {
            for side in 0..2 {
                self.tests[at].weights[side] = match self.tests[at].next[side] {
                    Next::Case(_) => continue,
                    Next::Test(below) => self.tests[below].weights.iter().sum(),
                    Next::Default => {
                        let share = weight / edges;
                        (weight, edges) = (weight - share, edges - 1);
                        share
                    }
                };
            }
        }
    }
}

/// When no value can miss every case, the target with the most cases can be the default and need no tests.
/// Removes its clusters, and returns it with their weight.
fn take_most_popular(clusters: &mut Vec<Cluster>) -> (Block, u64) {
    let (mut counts, mut best) = (FxHashMap::<Block, usize>::default(), (clusters[0].target, 0));
    for cluster in &*clusters {
        let count = counts.entry(cluster.target).or_default();
        *count += cluster.cases;
        if *count > best.1 {
            best = (cluster.target, *count);
        }
    }
    let (popular, _) = best;
    for at in 1..clusters.len() {
        clusters[at - 1].is_followed_by_gap = clusters[at].target != popular;
    }
    (popular, clusters.extract_if(.., |cluster| cluster.target == popular).map(|cluster| cluster.weight).sum())
}
