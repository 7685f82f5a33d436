//! Making switches smaller, down to a branch.

use planish_analysis::IntRange;
use planish_ir::{BinOp, Block, Body, Const, Inst, Int, IntPredicate, MdKind, Op, Value};
use smallvec::SmallVec;

use super::unreachable::is_unreachable_block;
use super::{Applied, SimplifyCfg};
use planish_utils::budget::unique_blocks;
use planish_utils::{branch_weights, retain_cases, set_branch_weights, target_for};

impl SimplifyCfg<'_, '_> {
    /// Drops the cases that cannot happen or that the default covers, and a default that cannot happen.
    #[doc(alias = "eliminateDeadSwitchCases")]
    pub(super) fn eliminate_dead_cases(&mut self, block: Block) -> Applied {
        let (body, switch) = (&*self.body, self.body.terminator(block));
        let (value, default) = (body.operand(switch, 0), body.targets(switch).next()?);
        let (range, bits) = (self.facts().range(value), self.facts().known_bits(value));
        let is_possible = |case: Const| {
            body.cx().as_int(case).and_then(|case| case.to_u128()).is_none_or(|case| {
                range.is_none_or(|range| range.has(case))
                    && bits.is_none_or(|bits| case & bits.zeros() == 0 && !case & bits.ones() == 0)
            })
        };
        let keeps = |&(case, target): &(Const, Block)| {
            target != default && !is_unreachable_block(body, target) && is_possible(case)
        };
        if !body.cases(switch).all(|case| keeps(&case)) {
            let is_kept: Vec<bool> = body.cases(switch).map(|case| keeps(&case)).collect();
            self.spend_on_successors(block)?;
            let former = unique_blocks(self.body.successors(block));
            retain_cases(self.body, block, &is_kept);
            for successor in former {
                self.lost_edge(successor);
            }
            return Some(());
        }

        let last_case = (body.targets(switch).len() as u128).checked_sub(2)?;
        let open_bits = bits.map(|bits| (bits.possible_ones() & !bits.ones()).count_ones());
        let is_exhaustive = range.is_some_and(|range| range.span() == last_case)
            || open_bits.and_then(|count| 1u128.checked_shl(count)) == Some(last_case + 1);
        if !is_exhaustive || is_unreachable_block(body, default) {
            return None;
        }
        self.spend_on_successors(block)?;
        let end = self.new_unreachable_block(block);
        self.body.redirect_edge(block, 0, end, |_, phi| phi.into());
        if let Some(mut weights) = branch_weights(self.body, switch) {
            weights[0] = 0;
            set_branch_weights(self.body, switch, &weights);
        }
        self.lost_edge(default);
        Some(())
    }

    /// Turns a switch that can only go two ways into a conditional branch, where one test tells them apart.
    #[doc(alias("turnSwitchRangeIntoICmp", "simplifySwitchOnSelect"))]
    pub(super) fn switch_to_branch(&mut self, block: Block) -> Applied {
        let (body, switch) = (&*self.body, self.body.terminator(block));
        let value = body.operand(switch, 0);
        if let Some((select, Op::Select)) = body.definition(value)
            && let [condition, one, other] = body.first_operands(select)
            && let Some((if_true, if_false)) = target_for(body, switch, one).zip(target_for(body, switch, other))
        {
            self.spend_on_successors(block)?;
            self.branch_instead(block, condition, if_true, if_false);
            return Some(());
        }

        let default = body.targets(switch).next().filter(|&default| !is_unreachable_block(body, default));
        let targets = || body.cases(switch).map(|(_, target)| target);
        let first = targets().next()?;
        let Some(second) = default.or_else(|| targets().find(|&target| target != first)) else {
            self.spend_on_successors(block)?;
            self.jump(block, first);
            return Some(());
        };
        if !targets().all(|target| target == first || target == second) {
            return None;
        }
        let choices = [Some((first, second)), default.is_none().then_some((second, first))];
        let (run, inside, outside) = choices
            .into_iter()
            .flatten()
            .filter_map(|(inside, outside)| Some((contiguous_cases(body, switch, inside)?, inside, outside)))
            .min_by_key(|(run, ..)| run.span())
            .filter(|(run, ..)| !run.is_full() && (run.span() == 0 || self.options.range_to_compare))?;
        self.spend_on_successors(block)?;

        let constant = |bits: u128| self.symbols.const_int(Int::from_u128(run.width(), bits));
        let mut build = self.body.before(switch);
        let condition = match (run.first(), run.span()) {
            (only, 0) => build.icmp(IntPredicate::Eq, value, constant(only)),
            (0, span) => build.icmp(IntPredicate::Ult, value, constant(span + 1)),
            (first, span) => {
                let offset = build.binary(BinOp::Add, value, constant(first.wrapping_neg()));
                build.icmp(IntPredicate::Ult, offset, constant(span + 1))
            }
        };
        self.branch_instead(block, condition.into(), inside, outside);
        Some(())
    }

    fn branch_instead(&mut self, block: Block, condition: Value, if_true: Block, if_false: Block) {
        let (body, switch) = (&*self.body, self.body.terminator(block));
        let weights = branch_weights(body, switch).map(|weights| {
            let edges = || body.targets(switch).zip(&weights);
            [if_true, if_false].map(|target| edges().filter(|(to, _)| *to == target).map(|(_, weight)| weight).sum())
        });
        let unpredictable = body.attachment(switch, MdKind::UNPREDICTABLE);
        self.replace_terminator(block, Op::CondBr, &[condition, if_true.into(), if_false.into()], |body, branch| {
            body.set_attachment(branch, MdKind::UNPREDICTABLE, unpredictable);
            if let Some(weights) = weights {
                set_branch_weights(body, branch, &weights);
            }
        });
    }
}

/// The cases of `switch` that lead to `target`, if they are consecutive.
fn contiguous_cases(body: &Body, switch: Inst, target: Block) -> Option<IntRange> {
    let cases = body.cases(switch).filter(|&(_, to)| to == target);
    let values: SmallVec<[IntRange; 8]> =
        cases.map(|(case, _)| IntRange::exactly(&body.cx().as_int(case)?)).collect::<Option<_>>()?;
    let hull = values.iter().copied().reduce(IntRange::union)?;
    (hull.span() == values.len() as u128 - 1).then_some(hull)
}
