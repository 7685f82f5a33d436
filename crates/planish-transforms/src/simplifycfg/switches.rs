//! Making switches smaller, down to a branch.

use planish_analysis::IntRange;
use planish_ir::{BinOp, Block, Body, Const, Inst, Int, IntPredicate, Intrinsic, MdKind, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::merge_blocks::forwarding_target;
use super::switch_to_lookup::MIN_DENSITY;
use super::unreachable::is_unreachable_block;
use super::{Applied, SimplifyCfg};
use planish_utils::budget::{phi_input_count, unique_blocks};
use planish_utils::{branch_weights, retain_cases, set_branch_weights, target_for};

/// The code generator makes no table for fewer cases.
const MIN_PACKED_CASES: usize = 4;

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

    /// Gives a phi the value that is switched on, where several cases give it their own constants. Those then merge.
    #[doc(alias = "forwardSwitchConditionToPHI")]
    pub(super) fn forward_condition_to_phi(&mut self, block: Block) -> Applied {
        // A lookup is better, and needs the constants.
        self.options.switch_to_lookup.then(|| self.spend_on_successors(block))??;
        let (body, switch) = (&*self.body, self.body.terminator(block));
        let arrival = |(case, target): (Const, Block)| {
            let join = forwarding_target(body, target).filter(|_| self.has_single_entry(target))?;
            Some((Value::from(case), target, join))
        };
        let arrivals: Vec<_> = body.cases(switch).filter_map(arrival).collect();
        let join = arrivals.first()?.2;
        self.budget.spend(phi_input_count(body, join))?;
        let cases: FxHashMap<Block, Value> = arrivals.into_iter().map(|(case, target, _)| (target, case)).collect();
        let (phi, inputs) = body.phis(join).find_map(|phi| {
            let inputs = body.incoming(phi).enumerate().filter(|(_, (input, from))| cases.get(from) == Some(input));
            Some((phi, inputs.map(|(index, _)| index).collect::<Vec<_>>())).filter(|(_, inputs)| inputs.len() > 1)
        })?;
        for index in inputs {
            self.body.set_operand(phi, 2 * index, self.body.operand(switch, 0));
        }
        Some(())
    }

    /// Makes sparse cases dense, for a jump table or a lookup, if they have a stride or are all powers of two.
    #[doc(alias("reduceSwitchRange", "simplifySwitchOfPowersOfTwo"))]
    pub(super) fn pack_cases(&mut self, block: Block) -> Applied {
        let (body, symbols, switch) = (&*self.body, self.symbols, self.body.terminator(block));
        let (value, count) = (body.operand(switch, 0), body.targets(switch).len() - 1);
        let ty = body.ty(value);
        let width = ty.int_width().filter(|&width| width <= 64 && symbols.data_layout().is_legal_int(width))?;
        if !self.options.switch_to_lookup || count < MIN_PACKED_CASES {
            return None;
        }
        let cases: Vec<i64> = body.cases(switch).map(|(case, _)| symbols.as_i64(case)).collect::<Option<_>>()?;
        let (least, greatest) = (*cases.iter().min()?, *cases.iter().max()?);
        let (span, is_dense) = (greatest.abs_diff(least), |span: u64| span < (count * 100 / MIN_DENSITY) as u64);
        let shift = cases.iter().fold(0, |bits, case| bits | case.abs_diff(least)).trailing_zeros();
        let are_powers = is_unreachable_block(body, body.targets(switch).next()?)
            && cases.iter().all(|&case| case > 0 && case.count_ones() == 1)
            && is_dense((greatest.ilog2() - least.ilog2()).into());
        if is_dense(span) || !is_dense(span >> shift) && !are_powers {
            return None;
        }
        let mut build = self.body.before(switch);
        let packed = if are_powers {
            build.call_intrinsic(symbols, Intrinsic::CTTZ, &[ty], &[value, Const::FALSE.into()])
        } else {
            // A rotation takes the values between the cases far away.
            let offset = build.binary(BinOp::Sub, value, symbols.int(ty, least)).into();
            build.call_intrinsic(
                symbols,
                Intrinsic::FSHL,
                &[ty],
                &[offset, offset, symbols.int(ty, (width - shift).into()).into()],
            )
        };
        let mut operands: Vec<Value> = self.body.operands(switch).collect();
        operands[0] = packed.into();
        for (operand, case) in operands[2..].iter_mut().step_by(2).zip(cases) {
            let number = if are_powers { case.ilog2().into() } else { case.abs_diff(least) >> shift };
            *operand = symbols.const_int(Int::new(width, number)).into();
        }
        let attachments = self.body.attachments(switch);
        let new = self.body.replace_terminator(block, Op::Switch, &operands);
        self.body.set_attachments(new, attachments);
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
