//! Phis: removing dead and duplicate ones, and moving operations across them in whichever direction leaves fewer.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Inst, Intrinsic, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::Combiner;
use planish_utils::bypass::phi_translate;
use planish_utils::merged_loc;

/// Wider phis are left alone.
const MAX_INPUTS: usize = 64;
/// The longest cycle of values, each used only by the next, that is recognized as dead.
const MAX_CYCLE: usize = 8;
/// How many earlier phis are searched for an identical one.
const MAX_NEIGHBOURS: usize = 8;
/// How many selects, comparisons and constants a three-way comparison may consist of.
const MAX_CHOICES: usize = 16;

type Inputs = SmallVec<[Value; 8]>;

impl Combiner<'_> {
    pub(super) fn visit_phi(&mut self, phi: Inst) -> Option<Value> {
        let ty = self.body.ty(phi);
        if self.has_unreachable_blocks && self.poison_unreachable_inputs(phi) {
            return Some(phi.into());
        }
        if self.is_dead_phi_cycle(phi) {
            return Some(self.symbols.poison(ty).into());
        }
        self.identical_phi(phi).or_else(|| self.resolve_select_inputs(phi)).or_else(|| self.fold_phi_of_same_op(phi))
    }

    /// Makes the inputs from unreachable blocks poison, so that no fold looks into code where a value may be its own
    /// operand. Returns whether any changed.
    fn poison_unreachable_inputs(&mut self, phi: Inst) -> bool {
        let poison = Value::from(self.symbols.poison(self.body.ty(phi)));
        let inputs = self.body.incoming(phi).enumerate();
        let stale = inputs.filter(|&(_, (value, from))| value != poison && !self.is_reachable(from));
        let stale: SmallVec<[usize; 4]> = stale.map(|(index, _)| index).collect();
        for &index in &stale {
            self.body.set_operand(phi, 2 * index, poison);
        }
        !stale.is_empty()
    }

    /// An earlier phi with the same inputs.
    fn identical_phi(&self, phi: Inst) -> Option<Value> {
        let body = &*self.body;
        let earlier = std::iter::successors(body.prev_inst(phi), |&inst| body.prev_inst(inst));
        let has_same_inputs = |other: Inst| {
            let mut pairs = body.incoming(phi).zip(body.incoming(other));
            pairs.all(|((ours, from), (theirs, their_from))| match from == their_from {
                true => ours == theirs,
                false => body.incoming(phi).len() <= MAX_INPUTS && body.incoming_from(other, from) == Some(ours),
            })
        };
        let is_identical = |&other: &Inst| {
            body.ty(other) == body.ty(phi) && has_same_inputs(other) && body.flags(other) == body.flags(phi)
        };
        earlier.take(MAX_NEIGHBOURS).find(is_identical).map(Value::from)
    }

    /// An input that is a `select` on the condition of the branch that it arrives by is one of its arms.
    fn resolve_select_inputs(&mut self, phi: Inst) -> Option<Value> {
        let body = &*self.body;
        let (index, arm) = body.incoming(phi).take(MAX_INPUTS).enumerate().find_map(|(index, (input, from))| {
            let (select, Op::Select) = body.definition(input)? else { return None };
            let branch = body.terminator(from);
            if body.op(branch) != Op::CondBr {
                return None;
            }
            let [condition, if_true, if_false] = body.first_operands(branch);
            let arm = if if_true == body.block_of(phi) { 1 } else { 2 };
            (condition == body.operand(select, 0) && if_true != if_false).then(|| (index, body.operand(select, arm)))
        })?;
        Some(self.set_operand(phi, 2 * index, arm))
    }

    fn is_dead_phi_cycle(&self, phi: Inst) -> bool {
        let next = |&inst: &Inst| {
            let user = self.body.single_use(inst)?.user;
            let is_harmless = match self.body.op(user) {
                Op::Binary(op) => !op.is_division(),
                op => matches!(op, Op::Phi | Op::Gep(_) | Op::Cast(_)),
            };
            is_harmless.then_some(user)
        };
        std::iter::successors(next(&phi), next).take(MAX_CYCLE).any(|user| user == phi)
    }

    /// `phi(f(x, y), f(x, z))` is `f(x, phi(y, z))`.
    #[doc(alias = "foldPHIArgOpIntoPHI")]
    fn fold_phi_of_same_op(&mut self, phi: Inst) -> Option<Value> {
        let (first, op) = self.body.definition(self.body.operands(phi).next()?)?;
        let is_suitable = matches!(op, Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg)
            || matches!(op, Op::Gep(_) | Op::ExtractValue(_) | Op::InsertValue(_));
        if !is_suitable || self.body.incoming(phi).len() > MAX_INPUTS {
            return None;
        }
        let has_same_op = |(input, _)| self.body.definition(input).is_some_and(|(_, other)| other == op);
        if !self.body.incoming(phi).all(has_same_op) {
            return None;
        }
        let types_of = |inst| self.body.operands(inst).map(|operand| self.body.ty(operand));
        let is_like_first =
            |&inst: &Inst| self.body.users(inst).all(|user| user == phi) && types_of(inst).eq(types_of(first));
        let inputs = self.body.incoming(phi).map(|(input, _)| input.as_inst().filter(is_like_first));
        let inputs: SmallVec<[Inst; 8]> = inputs.collect::<Option<_>>()?;

        let column = |index| inputs.iter().map(|&input| self.body.operand(input, index)).collect::<Inputs>();
        let columns: SmallVec<[Inputs; 2]> = (0..self.body.operands(first).len()).map(column).collect();
        let varies = |column: &Inputs| column.iter().any(|&value| value != column[0]);
        if !matches!(op, Op::InsertValue(_)) {
            // A second phi would cost a register.
            let mut varying = columns.iter().filter(|column| varies(column));
            if varying.next().is_some_and(|column| self.is_costly_as_phi(phi, op, column)) || varying.next().is_some() {
                return None;
            }
        }
        let position = self.first_insertion_point(self.body.block_of(phi))?;
        let mut operands: SmallVec<[Value; 3]> = smallvec![];
        for column in &columns {
            operands.push(if varies(column) { self.make_phi(phi, self.body.ty(column[0]), column) } else { column[0] });
        }
        let merged = self.body.insert(position, op, self.body.ty(phi), &operands);
        let flags = inputs.iter().fold(self.body.flags(first), |flags, &input| flags & self.body.flags(input));
        let loc = inputs.iter().fold(self.body.loc(first), |loc, &it| merged_loc(self.symbols, loc, self.body.loc(it)));
        self.body.set_flags(merged, flags);
        self.body.set_loc(merged, loc);
        Some(self.push_new(merged))
    }

    /// Whether a phi of `operands`, each an operand of an `op` that feeds `phi`, would be worse than `phi` is.
    fn is_costly_as_phi(&self, phi: Inst, op: Op, operands: &[Value]) -> bool {
        // A constant or a stack address needs no register until it passes through a phi.
        let is_free = |&value: &Value| {
            value.as_const().is_some() || matches!(self.body.definition(value), Some((_, Op::Alloca(_))))
        };
        operands.iter().any(is_free)
            || matches!(op, Op::ICmp(_)) && operands.iter().any(|&value| self.is_one_use_three_way_compare(value))
            || matches!(op, Op::Cast(_)) && !self.should_change_type(self.body.ty(phi), self.body.ty(operands[0]))
    }

    /// Whether `value` has one use and is a three-way comparison, or chooses among those and constants, as a
    /// lexicographic order does. Comparing it with a constant then costs nothing.
    pub(super) fn is_one_use_three_way_compare(&self, value: Value) -> bool {
        let mut pending: SmallVec<[Value; 4]> = smallvec![value];
        let mut has_comparison = false;
        for _ in 0..MAX_CHOICES {
            let Some(value) = pending.pop() else { return has_comparison };
            match self.one_use_definition(value) {
                Some((select, Op::Select)) => pending.extend(self.body.operands(select).skip(1)),
                Some((call, _)) if matches!(self.body.intrinsic(call), Some(Intrinsic::UCMP | Intrinsic::SCMP)) => {
                    has_comparison = true;
                }
                _ if self.body.int(value).is_some() => {}
                _ => return false,
            }
        }
        false
    }

    /// A `select` on a phi of constants in its block is a phi of its arms.
    pub(super) fn fold_select_of_phi_condition(&mut self, select: Inst) -> Option<Value> {
        let (body, block) = (&*self.body, self.body.block_of(select));
        let [condition, if_true, if_false] = body.first_operands(select);
        let (phi, Op::Phi) = body.definition(condition)? else { return None };
        let is_known_on_entry =
            |arm: Value| body.definition(arm).is_none_or(|(inst, op)| op.is_phi() || body.block_of(inst) != block);
        if body.block_of(phi) != block || body.incoming(phi).len() > MAX_INPUTS {
            return None;
        }
        let arms = body.incoming(phi).map(|(holds, from)| {
            let arm = if holds.as_const()?.as_bool()? { if_true } else { if_false };
            is_known_on_entry(arm).then(|| phi_translate(body, arm, block, from))
        });
        let arms: Inputs = arms.collect::<Option<_>>()?;
        Some(self.make_phi(phi, self.body.ty(select), &arms))
    }

    /// Applies `inst` to each input of `phi`, its one variable operand, if that folds for all but at most one.
    #[doc(alias = "foldOpIntoPhi")]
    pub(super) fn fold_into_phi(&mut self, inst: Inst, phi: Inst) -> Option<Value> {
        let (op, flags, ty) = (self.body.op(inst), self.body.flags(inst), self.body.ty(inst));
        let is_extraction = |inst| matches!(self.body.op(inst), Op::ExtractValue(_));
        let takes_apart = is_extraction(inst) && self.body.users(phi).take(MAX_INPUTS).all(is_extraction);
        let is_suitable = (takes_apart || self.has_one_use(phi))
            && self.body.incoming(phi).len() <= MAX_INPUTS
            && (!matches!(op, Op::Cast(_)) || self.should_change_type(self.body.ty(phi), ty));
        if !is_suitable {
            return None;
        }

        let block = self.body.block_of(phi);
        let (mut values, mut remaining, mut copies) = (Inputs::new(), None, SmallVec::<[_; 2]>::new());
        for (input, from) in self.body.incoming(phi) {
            let operands = self.operands_with(inst, phi.into(), input);
            let is_worth_trying = input.as_const().is_some() || takes_apart || matches!(op, Op::ICmp(_));
            let folded = is_worth_trying.then(|| self.simplifier().op(op, flags, ty, &operands)).flatten();
            let three_way =
                input.as_inst().filter(|_| matches!(op, Op::ICmp(_)) && self.is_one_use_three_way_compare(input));
            if let (None, Some(call)) = (folded, three_way) {
                // This copy costs nothing, as it will merge with the three-way comparison.
                copies.push((values.len(), self.body.next_inst(call)?, operands));
            } else if folded.is_none() {
                // The copy must run no more often than the original, and be harmless if that was not reached.
                let exit = self.body.terminator(from);
                let can_copy = self.body.op(exit) == Op::Br
                    && self.body.block_of(inst) == block
                    && !self.is_back_edge(from, block)
                    && !matches!(op, Op::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem));
                if !can_copy || remaining.is_some() {
                    return None;
                }
                remaining = Some((values.len(), exit, operands));
            }
            values.push(folded.unwrap_or(input));
        }
        for (index, exit, operands) in copies.into_iter().chain(remaining) {
            values[index] = self.before(exit, |this| this.make(op, flags, ty, &operands));
        }
        Some(self.make_phi(phi, ty, &values))
    }
}
