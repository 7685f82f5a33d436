//! Gathering tests of one integer against several constants into a `switch`.

use planish_analysis::Patterns;
use planish_ir::{Block, Const, IntPredicate, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::speculate::two_targets;
use super::{Applied, SimplifyCfg};
use planish_utils::bypass::{add_incoming_values, incoming_values};
use planish_utils::{branch_weights, set_branch_weights};

/// Fewer tests than this are better left as branches.
const MIN_CASES: usize = 3;
/// How many instructions one condition may consist of.
const MAX_CONDITION_SIZE: usize = 128;

/// A terminator that picks its successor by comparing `value` with constants.
#[doc(alias = "ValueEqualityComparison")]
struct EqualityComparison {
    block: Block,
    value: Value,
    /// Each constant, with the number of its edge.
    cases: SmallVec<[(Const, usize); 2]>,
    default_edge: usize,
    default: Block,
    /// How many instructions of the block serve only the terminator, itself included.
    size: usize,
}

impl SimplifyCfg<'_, '_> {
    /// Replaces the terminator of `block`, and the blocks that go on testing the same value, with one `switch`.
    #[doc(alias("simplifyBranchOnICmpChain", "foldValueComparisonIntoPredecessors"))]
    pub(super) fn form_switch(&mut self, block: Block) -> Applied {
        if self.is_lone_comparison(block) {
            return None;
        }
        let mut chain: SmallVec<[EqualityComparison; 2]> = smallvec![self.equality_comparison(block)?];
        while let Some(next) = chain.last().and_then(|last| self.next_in_chain(last)).filter(|next| next.block != block)
            && self.spend_on_successors(next.block).is_some()
        {
            chain.push(next);
        }
        let is_switch = self.body.op(self.body.terminator(block)) == Op::Switch;
        if is_switch && chain.len() == 1 || chain.iter().map(|link| link.cases.len()).sum::<usize>() < MIN_CASES {
            return None;
        }
        self.spend_on_successors(block)?;

        let has_weights =
            chain.iter().any(|link| branch_weights(self.body, self.body.terminator(link.block)).is_some());
        let (mut operands, mut probabilities) = (vec![chain[0].value, chain[0].default.into()], vec![1.0]);
        let mut seen = FxHashSet::default();
        for link in &chain {
            let edge_probabilities = self.edge_probabilities(link, probabilities[0]);
            let targets = self.edge_targets(link, link.block != block);
            for &(case, edge) in link.cases.iter().filter(|(case, _)| seen.insert(*case)) {
                operands.extend([Value::from(case), targets[edge].into()]);
                probabilities.push(edge_probabilities[edge]);
            }
            (operands[1], probabilities[0]) =
                (targets[link.default_edge].into(), edge_probabilities[link.default_edge]);
        }
        self.replace_terminator(block, Op::Switch, &operands, |body, switch| {
            if has_weights {
                let weights: Vec<u64> =
                    probabilities.iter().map(|probability| (probability * f64::from(1 << 30)).ceil() as u64).collect();
                set_branch_weights(body, switch, &weights);
            }
        });
        Some(())
    }

    /// Whether `block` branches on one comparison that can start no chain of tests against constants, as most do.
    fn is_lone_comparison(&self, block: Block) -> bool {
        let (body, branch) = (&*self.body, self.body.terminator(block));
        body.op(branch) == Op::CondBr
            && body.as_icmp(body.operand(branch, 0)).is_some_and(|(predicate, left, right)| {
                !predicate.is_equality()
                    || right.as_const().is_none()
                    || left.as_const().is_none() && body.single_use(left).is_some()
            })
    }

    /// Adds a case for the comparison that is all that the default does, which is how `a == 1 || a == 2 || a == 3` ends
    /// if it gives a value.
    #[doc(alias = "tryToSimplifyUncondBranchWithICmpInIt")]
    pub(super) fn absorb_default_compare(&mut self, block: Block) -> Applied {
        let (body, switch) = (&*self.body, self.body.terminator(block));
        let default = body.targets(switch).next().filter(|&default| self.has_single_entry(default))?;
        let (compare, jump) = (body.first_inst(default)?, body.terminator(default));
        let (predicate, value, case) = body.as_icmp(compare.into())?;
        let is_alone =
            body.next_inst(compare) == Some(jump) && body.op(jump) == Op::Br && body.single_use(compare).is_some();
        let is_new = body.as_int(case).is_some() && body.cases(switch).all(|(known, _)| case != known);
        if !is_alone || !predicate.is_equality() || value != body.operand(switch, 0) || !is_new {
            return None;
        }
        let (join, loc) = (body.targets(jump).next()?, body.loc(jump));
        let mut inputs = incoming_values(body, join, default);
        *inputs.iter_mut().find(|input| **input == compare)? = Const::bool(predicate == IntPredicate::Eq).into();
        if self.is_loop_header[join] {
            return None;
        }
        self.spend_on_successors(block)?;
        let arrival = self.body.insert_block_after(default);
        self.body.at_end(arrival).with_loc(loc).br(join);
        add_incoming_values(self.body, join, arrival, &inputs);
        self.body.replace_and_erase(compare, Const::bool(predicate == IntPredicate::Ne));
        let operands: Vec<Value> = self.body.operands(switch).chain([case, arrival.into()]).collect();
        let weights = branch_weights(self.body, switch).map(|mut weights| {
            weights[0] = weights[0].div_ceil(2);
            weights.push(weights[0]);
            weights
        });
        self.replace_terminator(block, Op::Switch, &operands, |body, switch| {
            if let Some(weights) = weights {
                set_branch_weights(body, switch, &weights);
            }
        });
        Some(())
    }

    /// The probability of each case or default on each edge of `link`, which is entered with `probability`.
    fn edge_probabilities(&self, link: &EqualityComparison, probability: f64) -> Vec<f64> {
        let branch = self.body.terminator(link.block);
        let edges = self.body.targets(branch).len();
        let weights = branch_weights(self.body, branch).unwrap_or_else(|| smallvec![1; edges]);
        let total = weights.iter().sum::<u64>().max(1) as f64;
        // All the cases of a `br` share one edge.
        let sharers = |edge| if edges == 2 && edge != link.default_edge { link.cases.len() as f64 } else { 1.0 };
        weights.iter().enumerate().map(|(edge, &weight)| probability * weight as f64 / total / sharers(edge)).collect()
    }

    /// Where each edge of `link` leads. If its block `will_be_erased`, edges to phis are split to keep their inputs.
    fn edge_targets(&mut self, link: &EqualityComparison, will_be_erased: bool) -> Vec<Block> {
        let mut targets: Vec<Block> = self.body.successors(link.block).collect();
        let mut split_blocks = FxHashMap::default();
        for (edge, target) in targets.iter_mut().enumerate() {
            if will_be_erased && self.body.phis(*target).next().is_some() {
                *target = *split_blocks.entry(*target).or_insert_with(|| self.body.split_edge(link.block, edge));
            }
        }
        targets
    }

    /// The default of `link`, if it does nothing but test the same value.
    fn next_in_chain(&self, link: &EqualityComparison) -> Option<EqualityComparison> {
        if !self.has_single_entry(link.default) {
            return None;
        }
        let next = self.equality_comparison(link.default)?;
        (next.value == link.value && self.body.insts(next.block).nth(next.size).is_none()).then_some(next)
    }

    fn equality_comparison(&self, block: Block) -> Option<EqualityComparison> {
        let (body, branch) = (&*self.body, self.body.terminator(block));
        if body.op(branch) != Op::Switch {
            let targets = two_targets(body, branch)?;
            let mut default_edges = match body.definition(body.operand(branch, 0))?.1 {
                Op::ICmp(IntPredicate::Ne) => 0..1,
                Op::ICmp(IntPredicate::Eq) => 1..2,
                Op::Select | Op::Binary(_) => 0..2,
                _ => return None,
            };
            return default_edges.find_map(|edge| self.gather_constant_compares(block, edge, targets[edge]));
        }
        let cases = body.cases(branch).zip(1..).map(|((case, _), edge)| (case, edge)).collect();
        let (value, default) = (body.operand(branch, 0), body.targets(branch).next()?);
        Some(EqualityComparison { block, value, cases, default_edge: 0, default, size: 1 })
    }

    /// Reads the condition of `block` as "none of these constants" on `default_edge`.
    #[doc(alias = "ConstantComparesGatherer")]
    fn gather_constant_compares(
        &self,
        block: Block,
        default_edge: usize,
        default: Block,
    ) -> Option<EqualityComparison> {
        let (body, holds) = (&*self.body, default_edge == 0);
        let wanted = if holds { IntPredicate::Ne } else { IntPredicate::Eq };
        let mut pending: SmallVec<[Value; 4]> = smallvec![body.operand(body.terminator(block), 0)];
        let (mut value, mut cases, mut size) = (None, SmallVec::new(), 1);
        for _ in 0..MAX_CONDITION_SIZE {
            let Some(part) = pending.pop() else {
                return Some(EqualityComparison { block, value: value?, cases, default_edge, default, size });
            };
            body.single_use(part)?;
            size += usize::from(body.block_of(part.as_inst()?) == block);
            match body.as_icmp(part) {
                Some((predicate, left, right)) if predicate == wanted && *value.get_or_insert(left) == left => {
                    body.as_int(right)?;
                    cases.push((right.as_const()?, 1 - default_edge));
                }
                _ => pending.extend(self.facts().conjuncts(part, holds)?.into_iter().rev()),
            }
        }
        None
    }
}
