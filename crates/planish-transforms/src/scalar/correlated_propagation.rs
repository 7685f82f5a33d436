//! `correlated-propagation`: decides comparisons and overflow checks, and weakens operations, by the ranges that
//! their operands have where they stand.

use planish_analysis::{IntRange, Patterns, Point, ValueRanges};
use planish_ir::{
    BinOp, Body, CastOp, Const, DomTree, Flags, Inst, IntPredicate, Intrinsic as I, Op, Symbols, Type, Value,
};
use planish_pass::FunctionCx;
use smallvec::SmallVec;

use planish_utils::budget::Budget;
use planish_utils::{erase_if_dead, erase_unreachable_blocks, fold_terminator, retain_cases};

/// A change to one instruction. All are found before any is made, so none may refer to another instruction.
enum Change {
    Becomes(Const),
    BecomesOperand(usize),
    Condition(Const),
    Weakens(Op, Flags),
    /// A 64-bit division whose operands fit 32 bits.
    Narrows(BinOp),
    /// A checked or saturating operation that stays in range.
    CannotOverflow(BinOp, Flags),
    KeepsCases(Vec<bool>),
}

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let dom = cx.analysis::<DomTree>(body);
    let mut finder = Finder { body, ranges: ValueRanges::new(cx.symbols, body, &dom) };
    let insts = dom.reverse_postorder(body).iter().flat_map(|&block| body.insts(block));
    let changes: Vec<(Inst, Change)> = insts.filter_map(|inst| Some((inst, finder.change(inst)?))).collect();
    if changes.is_empty() {
        return;
    }
    cx.count("instructions improved", changes.len());
    let mut budget = Budget::new(body);
    for (inst, change) in changes {
        if body.contains(inst) {
            apply(body, cx.symbols, &mut budget, inst, change);
        }
    }
    for block in body.blocks().collect::<Vec<_>>() {
        let is_decided = body.operands(body.terminator(block)).next().is_some_and(|first| first.as_const().is_some());
        if is_decided && budget.spend_on_successors(body, block).is_some() {
            fold_terminator(body, cx.symbols, block);
        }
    }
    if !dom.is_current(body) {
        erase_unreachable_blocks(body);
    }
}

struct Finder<'a> {
    body: &'a Body,
    ranges: ValueRanges<'a>,
}

impl Finder<'_> {
    fn operand(&mut self, inst: Inst, index: usize) -> Option<IntRange> {
        self.ranges.range(self.body.operand(inst, index), Point::Before(inst))
    }

    fn compare(&mut self, inst: Inst, predicate: IntPredicate) -> Option<bool> {
        let [left, right] = self.body.first_operands(inst);
        self.ranges.compare(predicate, left, right, Point::Before(inst))
    }

    fn change(&mut self, inst: Inst) -> Option<Change> {
        let body = self.body;
        match body.op(inst) {
            Op::ICmp(predicate) => Some(Change::Becomes(Const::bool(self.compare(inst, predicate)?))),
            Op::Select => {
                Some(Change::BecomesOperand(if self.operand(inst, 0)?.as_constant()?.is_one() { 1 } else { 2 }))
            }
            // As in `if (n != 0) n = 0`.
            Op::Phi if body.ty(inst).is_int() && body.incoming(inst).take(2).any(|(input, _)| body.is_zero(input)) => {
                let only = self.ranges.range(inst.into(), Point::Before(inst))?.as_constant()?;
                Some(Change::Becomes(body.cx().const_int(only)))
            }
            Op::CondBr => Some(Change::Condition(Const::bool(self.operand(inst, 0)?.as_constant()?.is_one()))),
            Op::Switch => {
                let range = self.operand(inst, 0).filter(|range| !range.is_full())?;
                if let Some(only) = range.as_constant() {
                    return Some(Change::Condition(body.cx().const_int(only)));
                }
                let is_possible =
                    |case| body.cx().as_int(case).and_then(|case| case.to_u128()).is_none_or(|case| range.has(case));
                let is_kept: Vec<bool> = body.cases(inst).map(|(case, _)| is_possible(case)).collect();
                is_kept.contains(&false).then_some(Change::KeepsCases(is_kept))
            }
            Op::Cast(CastOp::SExt) => {
                self.operand(inst, 0)?.is_non_negative().then_some(Change::Weakens(Op::Cast(CastOp::ZExt), Flags::NNEG))
            }
            Op::Binary(op) if body.ty(inst).is_int() => self.arithmetic(inst, op),
            Op::Call(..) => self.intrinsic(inst, body.intrinsic(inst)?),
            _ => None,
        }
    }

    fn arithmetic(&mut self, inst: Inst, op: BinOp) -> Option<Change> {
        let flags = self.body.flags(inst);
        if matches!(op, BinOp::Or | BinOp::Xor | BinOp::LShr) || flags.contains(Flags::NUW | Flags::NSW) {
            return None;
        }
        let (left, right) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
        let can_narrow =
            left.width() == 64 && right.span() > 0 && left.unsigned_max().max(right.unsigned_max()) <= u32::MAX.into();
        match op {
            BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl => {
                let proven = self.no_wrap_flags(inst, op)?;
                (!flags.contains(proven)).then_some(Change::Weakens(Op::Binary(op), flags | proven))
            }
            BinOp::And => {
                let mask = right.as_constant()?.to_u128()?;
                (mask & mask.wrapping_add(1) == 0 && left.unsigned_max() <= mask).then_some(Change::BecomesOperand(0))
            }
            BinOp::AShr if left.is_non_negative() => Some(Change::Weakens(Op::Binary(BinOp::LShr), flags)),
            BinOp::SDiv | BinOp::SRem if left.is_non_negative() && right.is_non_negative() => {
                let op = if op == BinOp::SDiv { BinOp::UDiv } else { BinOp::URem };
                Some(if can_narrow { Change::Narrows(op) } else { Change::Weakens(Op::Binary(op), flags) })
            }
            BinOp::URem if self.compare(inst, IntPredicate::Ult) == Some(true) => Some(Change::BecomesOperand(0)),
            BinOp::UDiv | BinOp::URem if can_narrow => Some(Change::Narrows(op)),
            _ => None,
        }
    }

    /// The flags that `op` could carry on the first two operands of `inst`.
    fn no_wrap_flags(&mut self, inst: Inst, op: BinOp) -> Option<Flags> {
        let (left, right) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
        let is_ordered = op == BinOp::Sub && self.compare(inst, IntPredicate::Uge) == Some(true);
        let mut flags = Flags::empty();
        flags.set(Flags::NUW, is_ordered || left.never_overflows(op, false, right));
        flags.set(Flags::NSW, left.never_overflows(op, true, right));
        Some(flags)
    }

    fn intrinsic(&mut self, inst: Inst, intrinsic: I) -> Option<Change> {
        let mut picks_first_if = |predicate: IntPredicate| match self.compare(inst, predicate) {
            Some(holds) => Some(Change::BecomesOperand(usize::from(!holds))),
            None => self.compare(inst, predicate.swapped()).map(|holds| Change::BecomesOperand(usize::from(holds))),
        };
        let (op, signed) = match intrinsic {
            I::UMIN => return picks_first_if(IntPredicate::Ule),
            I::UMAX => return picks_first_if(IntPredicate::Uge),
            I::SMIN => return picks_first_if(IntPredicate::Sle),
            I::SMAX => return picks_first_if(IntPredicate::Sge),
            I::ABS => return self.operand(inst, 0)?.is_non_negative().then_some(Change::BecomesOperand(0)),
            I::UADD_SAT => (BinOp::Add, false),
            I::SADD_SAT => (BinOp::Add, true),
            I::USUB_SAT => (BinOp::Sub, false),
            I::SSUB_SAT => (BinOp::Sub, true),
            _ => intrinsic.checked_operator()?,
        };
        let (proven, needed) = (self.no_wrap_flags(inst, op)?, if signed { Flags::NSW } else { Flags::NUW });
        proven.contains(needed).then_some(Change::CannotOverflow(op, proven))
    }
}

fn apply(body: &mut Body, symbols: &Symbols, budget: &mut Budget, inst: Inst, change: Change) {
    let replacement: Value = match change {
        Change::Becomes(constant) => constant.into(),
        Change::BecomesOperand(index) => body.operand(inst, index),
        Change::Condition(constant) => {
            let old = body.operand(inst, 0);
            body.set_operand(inst, 0, constant);
            erase_if_dead(body, symbols, old);
            return;
        }
        Change::Weakens(op, flags) => {
            body.set_op(inst, op);
            return body.set_flags(inst, flags);
        }
        Change::KeepsCases(is_kept) => {
            if budget.spend_on_successors(body, body.block_of(inst)).is_some() {
                retain_cases(body, body.block_of(inst), &is_kept);
            }
            return;
        }
        Change::Narrows(op) => {
            let operands = body.first_operands::<2>(inst);
            let mut build = body.before(inst);
            let [left, right] = operands.map(|operand| build.cast(CastOp::Trunc, operand, Type::I32));
            let narrow = build.binary(op, left, right);
            build.cast(CastOp::ZExt, narrow, Type::I64).into()
        }
        Change::CannotOverflow(op, flags) => {
            let [left, right] = body.first_operands(inst);
            let plain = body.before(inst).binary(op, left, right);
            body.set_flags(plain, flags);
            if body.ty(inst).is_struct() { replace_overflow_intrinsic(body, inst, plain) } else { plain.into() }
        }
    };
    body.replace_uses(inst, replacement);
    erase_if_dead(body, symbols, inst);
    erase_if_dead(body, symbols, replacement);
}

/// Replaces the `*.with.overflow` call `checked` by `plain` and `false` in its `extractvalue`s, and returns that pair.
fn replace_overflow_intrinsic(body: &mut Body, checked: Inst, plain: Inst) -> Value {
    for user in body.users(checked).collect::<SmallVec<[Inst; 2]>>() {
        if let Op::ExtractValue(path) = body.op(user) {
            let part: Value = if body.cx().path_indices(path) == [0] { plain.into() } else { Const::FALSE.into() };
            body.replace_and_erase(user, part);
        }
    }
    let zeros = body.cx().zero(body.ty(checked));
    body.before(checked).insert_value(zeros, plain, &[0]).into()
}
