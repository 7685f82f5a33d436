//! How often a random walk visits each node of a graph, whatever the shape of its loops.
//!
//! Nodes are taken out one by one, each replaced by edges that skip it, and then put back in reverse to get their
//! counts. This is Gaussian elimination with no subtraction, so nothing cancels however tight a loop is. Taking the
//! node with the fewest paths through it first keeps a control-flow graph sparse.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scaled_number::ScaledNumber;

/// Elimination may add this many edges for each that the graph had, and [`SPARE_WORK`] more.
const WORK_PER_EDGE: usize = 8;
const SPARE_WORK: usize = 1 << 14;
/// How often the nodes that are then left are swept.
const SWEEPS: usize = 48;

#[derive(Clone, Default)]
struct Node {
    /// Never the node itself: the probability of a self-edge is one minus the others.
    targets: FxHashMap<u32, ScaledNumber>,
    sources: FxHashSet<u32>,
    /// The chance that the walk ends here.
    end: ScaledNumber,
    is_out: bool,
}

impl Node {
    fn paths(&self) -> usize {
        self.sources.len() * self.targets.len()
    }

    fn chance_of_leaving(&self) -> ScaledNumber {
        self.targets.values().copied().sum::<ScaledNumber>() + self.end
    }
}

/// A walk that starts at node 0 and never comes back to it. It must be able to reach every node, and from each, to end.
pub(super) struct Chain {
    nodes: Vec<Node>,
    edge_count: usize,
}

/// A node's visits are the sum of some other nodes' visits, each times a factor.
type Equation = (u32, Vec<(u32, ScaledNumber)>);

impl Chain {
    pub fn new(node_count: usize) -> Self {
        Self { nodes: vec![Node::default(); node_count], edge_count: 0 }
    }

    /// Adds to the chance that the walk goes from `from` to `to`, or with `None`, that it ends.
    pub fn add(&mut self, from: u32, to: Option<u32>, chance: ScaledNumber) {
        let total = match to {
            Some(to) if to == from => return,
            Some(to) => {
                self.edge_count += 1;
                self.nodes[to as usize].sources.insert(from);
                self.nodes[from as usize].targets.entry(to).or_default()
            }
            None => &mut self.nodes[from as usize].end,
        };
        *total = *total + chance;
    }

    fn equation(&self, node: u32) -> Equation {
        let leaving = self.nodes[node as usize].chance_of_leaving();
        let term = |&source: &u32| (source, self.nodes[source as usize].targets[&node] / leaving);
        (node, self.nodes[node as usize].sources.iter().map(term).collect())
    }

    /// Eliminates `node`, and returns its equation and its old edges.
    fn eliminate(&mut self, node: u32) -> (Equation, Node) {
        let equation = self.equation(node);
        let old = std::mem::replace(&mut self.nodes[node as usize], Node { is_out: true, ..Node::default() });
        for &(source, visits) in &equation.1 {
            self.nodes[source as usize].targets.remove(&node);
            self.add(source, None, visits * old.end);
            for (&target, &chance) in &old.targets {
                self.add(source, Some(target), visits * chance);
            }
        }
        for &target in old.targets.keys() {
            self.nodes[target as usize].sources.remove(&node);
        }
        (equation, old)
    }

    /// The expected number of visits to each node.
    pub fn solve(mut self) -> Vec<ScaledNumber> {
        let limit = self.edge_count * (WORK_PER_EDGE + 1) + SPARE_WORK;
        let mut equations = Vec::with_capacity(self.nodes.len());
        let entry = |nodes: &[Node], node: u32| Reverse((nodes[node as usize].paths(), node));
        let mut queue: BinaryHeap<_> = (1..self.nodes.len() as u32).map(|node| entry(&self.nodes, node)).collect();
        while let Some(Reverse((paths, node))) = queue.pop() {
            if self.nodes[node as usize].is_out || self.nodes[node as usize].paths() != paths {
                continue;
            }
            if self.edge_count + paths > limit {
                break;
            }
            let (equation, old) = self.eliminate(node);
            let neighbours = old.sources.iter().chain(old.targets.keys()).filter(|&&neighbour| neighbour != 0);
            queue.extend(neighbours.map(|&neighbour| entry(&self.nodes, neighbour)));
            equations.push(equation);
        }

        let mut visits = vec![ScaledNumber::default(); self.nodes.len()];
        visits[0] = 1.0.into();
        self.sweep(&mut visits);
        for equation in equations.iter().rev() {
            apply(equation, &mut visits);
        }
        visits
    }

    /// Estimates the visits to the nodes that were too densely linked to take out. Without cycles among them, and
    /// numbered in reverse postorder, one sweep is exact.
    fn sweep(&self, visits: &mut [ScaledNumber]) {
        let left = (1..self.nodes.len() as u32).filter(|&node| !self.nodes[node as usize].is_out);
        let equations: Vec<Equation> = left.map(|node| self.equation(node)).collect();
        let entering: ScaledNumber = self.nodes[0].targets.values().copied().sum();
        for _ in 0..SWEEPS {
            for equation in equations.iter() {
                apply(equation, visits);
            }
            // Scale so that outflow equals inflow, which speeds up convergence on hot loops.
            let nodes = || equations.iter().map(|&(node, _)| node as usize);
            let ending: ScaledNumber = nodes().map(|node| visits[node] * self.nodes[node].end).sum();
            for node in nodes() {
                visits[node] = visits[node] * entering / ending;
            }
        }
    }
}

fn apply((node, terms): &Equation, visits: &mut [ScaledNumber]) {
    visits[*node as usize] = terms.iter().map(|&(source, factor)| visits[source as usize] * factor).sum();
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worst relative gap between a node's visits and what flows into it, on a random graph.
    fn worst_imbalance(seed: u64, count: u32, degree: usize) -> f64 {
        let (mut random, mut chain, mut edges) = (fastrand::Rng::with_seed(seed), Chain::new(count as usize), vec![]);
        for from in 0..count {
            let mut targets = vec![Some(from + 1).filter(|&next| next < count)];
            targets.extend((0..random.usize(0..=degree)).map(|_| Some(random.u32(1..count))));
            let weights: Vec<f64> = targets.iter().map(|_| random.u32(1..20).into()).collect();
            for (&to, weight) in targets.iter().zip(&weights) {
                let chance = weight / weights.iter().sum::<f64>();
                chain.add(from, to, chance.into());
                edges.extend(to.map(|to| (from as usize, to as usize, chance)));
            }
        }
        let visits: Vec<f64> = chain.solve().into_iter().map(ScaledNumber::to_f64).collect();
        let mut inflow = vec![0.0; visits.len()];
        inflow[0] = 1.0;
        for &(from, to, chance) in &edges {
            inflow[to] += visits[from] * chance;
        }
        visits.iter().zip(inflow).map(|(visits, inflow)| (inflow / visits - 1.0).abs()).fold(0.0, f64::max)
    }

    #[test]
    fn random_graphs_balance() {
        for seed in 0..200 {
            assert!(worst_imbalance(seed, 2 + seed as u32 % 40, 3) < 1e-9, "seed {seed}");
        }
    }

    #[test]
    fn graphs_too_dense_to_eliminate_nearly_balance() {
        assert!(worst_imbalance(1, 1500, 8) < 0.01);
    }

    #[test]
    fn the_walk_leaves_a_nest_too_deep_for_a_float_once() {
        let depth = 2000;
        let mut chain = Chain::new(depth as usize + 2);
        chain.add(0, Some(1), 1.0.into());
        for level in 1..=depth {
            chain.add(level, Some((level + 1).min(depth)), 0.96875.into());
            chain.add(level, Some(if level == 1 { depth + 1 } else { level - 1 }), 0.03125.into());
        }
        chain.add(depth + 1, None, 1.0.into());
        let visits = chain.solve();
        assert_eq!([visits[1].to_f64(), visits[depth as usize + 1].to_f64()], [32.0, 1.0]);
    }
}
