//! Speculation: running a few instructions unconditionally, so that a branch becomes a `select`.

use planish_analysis::{Patterns, Simplifier};
use planish_ir::{BinOp, Block, Body, Const, Flags, Inst, Intrinsic as I, MdKind, Op, Position, Value, decline};
use smallvec::SmallVec;

use super::{Applied, SimplifyCfg};
use planish_target::cost;
use planish_utils::bypass::{add_incoming_values, has_loop_hints, incoming_values};
use planish_utils::{branch_weights, is_predictable, set_branch_weights, speculate};

/// How many instructions of one block are speculated, however cheap.
const MAX_INSTRUCTIONS: usize = 10;
/// What the arms of a branch may cost, and how many selects may replace it, when its two paths become one block.
const LIMITS_WHEN_MERGING: (u32, usize) = (4, 3);
/// The same when other paths meet them too.
const LIMITS_OTHERWISE: (u32, usize) = (1, 2);

impl SimplifyCfg<'_, '_> {
    /// If-converts a triangle or a diamond with cheap arms: the phis where they meet become selects.
    #[doc(alias("foldTwoEntryPHINode", "speculativelyExecuteBB"))]
    pub(super) fn fold_two_entry_phis(&mut self, block: Block) -> Applied {
        let body = &*self.body;
        let branch = body.terminator(block);
        let targets = two_targets(body, branch)?;
        let onward = targets.map(|arm| {
            let jump = body.terminator(arm);
            (body.op(jump) == Op::Br && self.has_single_entry(arm)).then(|| body.operand(jump, 0).as_block())?
        });
        let join = match onward {
            [Some(one), Some(other)] if one == other => one,
            [Some(join), _] if join == targets[1] => join,
            [_, Some(join)] if join == targets[0] => join,
            _ => return None,
        };
        let arms: SmallVec<[Block; 2]> = targets.into_iter().filter(|&target| target != join).collect();
        let (max_cost, max_selects) =
            if body.uses(join).nth(2).is_none() { LIMITS_WHEN_MERGING } else { LIMITS_OTHERWISE };
        let store = if let [arm] = arms[..] { self.speculatable_store(block, arm) } else { None };
        let except = store.map(|store| store.inst);
        // An explanation gives the whole cost.
        let limit = if body.is_explaining() { u32::MAX } else { max_cost };
        let Some(cost) = arms.iter().map(|&arm| self.speculation_cost(arm, except, limit)).sum::<Option<u32>>() else {
            return decline!(body, branch, "not turned into selects: an arm is long, or cannot run unconditionally");
        };
        let is_allowed = self.options.fold_conditions && (self.options.speculate_blocks || cost == 0);
        if !is_allowed || arms.contains(&block) {
            return None;
        }
        if cost > max_cost {
            return decline!(
                body,
                branch,
                "not turned into selects: its arms cost {cost}, and the limit is {max_cost}"
            );
        }
        if is_predictable(body, branch) {
            return decline!(body, branch, "not turned into selects: its weights say that it is predictable");
        }
        self.spend_on_successors(arms[0])?;
        let sources = targets.map(|target| if target == join { block } else { target });
        let [if_true, if_false] = sources.map(|source| incoming_values(self.body, join, source));
        if if_true.iter().zip(&if_false).filter(|(one, other)| one != other).count() > max_selects {
            return decline!(self.body, branch, "not turned into selects: it would take more than {max_selects}");
        }

        for &arm in &arms {
            self.speculate_block(arm, branch);
        }
        if let Some(store) = store {
            self.store_unconditionally(store, branch, targets[0] != join);
        }
        let phis: SmallVec<[Inst; 4]> = self.body.phis(join).collect();
        for (phi, (one, other)) in phis.into_iter().zip(if_true.into_iter().zip(if_false)) {
            let chosen = self.select_for(branch, Some(phi), [one, other]);
            self.body.retain_incoming(phi, |_, source| source != block);
            self.body.add_incoming(phi, chosen, block);
        }
        self.jump(block, join);
        Some(())
    }

    /// The choice that `branch` makes between two values, which stands for `phi` if there is one.
    pub(super) fn select_for(&mut self, branch: Inst, phi: Option<Inst>, [if_true, if_false]: [Value; 2]) -> Value {
        let body = &mut *self.body;
        let operands = [body.operand(branch, 0), if_true, if_false];
        if let Some(value) =
            Simplifier::new(self.symbols, body).op(Op::Select, Flags::empty(), body.ty(if_true), &operands)
        {
            return value;
        }
        let select = body.before(branch).inst(Op::Select, &operands);
        if let Some(phi) = phi {
            body.set_flags(select, body.flags(phi));
            body.set_name(select, body.name(phi));
        }
        for kind in [MdKind::PROF, MdKind::UNPREDICTABLE] {
            body.set_attachment(select, kind, body.attachment(branch, kind));
        }
        select.into()
    }

    /// Turns two branches in a row that share a target into one, on both conditions.
    #[doc(alias = "foldBranchToCommonDest")]
    pub(super) fn fold_branch_to_common_dest(&mut self, block: Block) -> Applied {
        let targets = two_targets(self.body, self.body.terminator(block)).filter(|_| self.options.fold_conditions)?;
        (0..2).find_map(|side| self.merge_conditions(block, targets[side], side, targets[1 - side]))
    }

    /// `inner` is successor `inner_side` of `block`, and `shared` is the other.
    fn merge_conditions(&mut self, block: Block, inner: Block, inner_side: usize, shared: Block) -> Applied {
        let body = &*self.body;
        let (first, second) = (body.terminator(block), body.terminator(inner));
        let targets = two_targets(body, second)?;
        let shared_side = targets.iter().position(|&target| target == shared)?;
        if inner == block || !self.has_single_entry(inner) {
            return None;
        }
        self.speculation_cost(inner, None, self.options.bonus_instructions.saturating_add(1))?;
        let onward = targets[1 - shared_side];
        let weights = [first, second].map(|branch| branch_weights(body, branch));
        let usually_skips =
            is_predictable(body, first) && weights[0].as_ref().is_some_and(|w| w[inner_side] < w[1 - inner_side]);
        let closes_two_loops = self.is_loop_header[shared] && self.is_loop_header[onward];
        if usually_skips || closes_two_loops && (has_loop_hints(body, first) || has_loop_hints(body, second)) {
            return None;
        }
        self.spend_on_successors(inner)?;
        if incoming_values(self.body, shared, block) != incoming_values(self.body, shared, inner) {
            return None;
        }

        self.speculate_block(inner, first);
        let mut early = self.body.operand(first, 0);
        if inner_side == shared_side {
            early = negate(self.body, early, first);
        }
        // A select, as the second condition may be poison where the first decides.
        let (late, decided) = (self.body.operand(second, 0), Value::from(Const::bool(shared_side == 0)));
        let operands = if shared_side == 0 { [early, decided, late] } else { [early, late, decided] };
        let condition = self.body.before(first).inst(Op::Select, &operands);
        let inputs = incoming_values(self.body, onward, inner);
        self.replace_terminator(
            block,
            Op::CondBr,
            &[condition.into(), targets[0].into(), targets[1].into()],
            |body, branch| {
                add_incoming_values(body, onward, block, &inputs);
                if weights.iter().any(Option::is_some) {
                    // Halved, so that the products and their sum fit.
                    let [outer, inner] =
                        weights.map(|pair| pair.map_or([1, 1], |pair| [pair[0].div_ceil(2), pair[1].div_ceil(2)]));
                    let mut joined = inner.map(|weight| weight * outer[inner_side]);
                    joined[shared_side] += outer[1 - inner_side] * (inner[0] + inner[1]);
                    set_branch_weights(body, branch, &joined);
                }
            },
        );
        Some(())
    }

    /// The cost of speculating `block`, if it is short, costs at most `limit`, and is safe but for `except`.
    fn speculation_cost(&self, block: Block, except: Option<Inst>, limit: u32) -> Option<u32> {
        let (body, end) = (&*self.body, self.body.terminator(block));
        // A pointer defined here may be dereferenceable only by attributes or metadata that speculation drops.
        let reads_through_local_pointer = |inst: Inst| {
            let base = body.address(inst).and_then(|address| self.facts().base_and_offset(address)?.base.as_inst());
            base.is_some_and(|base| body.block_of(base) == block)
        };
        let (mut total, mut speculated) = (0, SmallVec::<[Inst; MAX_INSTRUCTIONS]>::new());
        for (index, inst) in body.insts(block).take_while(|&inst| inst != end).enumerate() {
            if index >= MAX_INSTRUCTIONS {
                return None;
            }
            if except != Some(inst) && body.intrinsic(inst) != Some(I::ASSUME) {
                total = Some(total + cost::speculation(body, inst)?).filter(|&total| total <= limit)?;
                speculated.push(inst);
            }
        }
        let is_safe = |&inst: &Inst| self.facts().is_speculatable(inst) && !reads_through_local_pointer(inst);
        speculated.iter().all(is_safe).then_some(total)
    }

    /// Moves all but the terminator of `block` ahead of `branch`, and erases its assumptions, which may not hold there.
    fn speculate_block(&mut self, block: Block, branch: Inst) {
        let mut walk = self.body.walk(block);
        while let Some(inst) = walk.next(self.body).filter(|&inst| !self.body.op(inst).is_terminator()) {
            if self.body.intrinsic(inst) == Some(I::ASSUME) {
                self.body.erase(inst);
            } else {
                speculate(self.body, inst, Position::Before(branch));
            }
        }
    }
}

/// The targets of `branch`, if it is a conditional `br` and they differ.
pub(super) fn two_targets(body: &Body, branch: Inst) -> Option<[Block; 2]> {
    let [_, if_true, if_false] = (body.op(branch) == Op::CondBr).then(|| body.first_operands(branch))?;
    (if_true != if_false).then_some([if_true.as_block()?, if_false.as_block()?])
}

/// The opposite of `condition`, for `branch`, which is about to go.
fn negate(body: &mut Body, condition: Value, branch: Inst) -> Value {
    let inverse = match body.definition(condition).filter(|_| body.single_use(condition).is_some()) {
        Some((test, Op::ICmp(predicate))) => (test, Op::ICmp(predicate.inverse())),
        Some((test, Op::FCmp(predicate))) => (test, Op::FCmp(predicate.inverse())),
        _ => {
            let known = body.as_not(condition);
            return known.unwrap_or_else(|| body.before(branch).binary(BinOp::Xor, condition, Const::TRUE).into());
        }
    };
    // A copy, as a debug record may describe the original.
    let copy = body.insert_copy(Position::After(inverse.0), inverse.0, |operand| operand);
    body.set_op(copy, inverse.1);
    copy.into()
}
