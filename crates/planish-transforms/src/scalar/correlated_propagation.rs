//! `correlated-propagation`: decides comparisons and overflow checks, and weakens operations, by the ranges that
//! their operands have where they stand.

use planish_analysis::{Facts, IntRange, Patterns, Point, ValueRanges, tracks_initialization};
use planish_ir::{
    BinOp, Block, Body, CastOp, Const, DomTree, Flags, Inst, Int, IntPredicate, Intrinsic as I, Op, Type, Use,
};
use planish_pass::FunctionCx;
use smallvec::SmallVec;

use super::changes::{Change, apply_changes, unchecked_operator};

/// How many uses of one `select` are looked at.
const MAX_USES: usize = 16;
/// Wider phis are left alone.
const MAX_INPUTS: usize = 8;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let dom = cx.analysis::<DomTree>(body);
    let mut finder = Finder {
        may_freeze: !tracks_initialization(cx.symbols, body),
        body,
        dom: &dom,
        facts: Facts::new(cx.symbols, body),
        ranges: ValueRanges::new(cx.symbols, body, &dom),
    };
    let insts = dom.reverse_postorder(body).iter().flat_map(|&block| body.insts(block));
    let changes: Vec<(Inst, Change)> = insts.filter_map(|inst| Some((inst, finder.change(inst)?))).collect();
    cx.count("instructions improved", changes.len());
    apply_changes(body, cx.symbols, &dom, changes);
}

struct Finder<'a> {
    may_freeze: bool,
    body: &'a Body,
    dom: &'a DomTree,
    facts: Facts<'a>,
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
            Op::ICmp(predicate) => match self.compare(inst, predicate) {
                Some(holds) => Some(Change::Becomes(Const::bool(holds))),
                None => self.range_test(inst, predicate),
            },
            Op::Select => self.select(inst),
            Op::Phi if body.ty(inst).is_int() => self.phi(inst),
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
            // Few processors convert unsigned integers in one instruction.
            op @ Op::Cast(CastOp::UiToFp) if body.flags(inst).is_empty() => {
                self.operand(inst, 0)?.is_non_negative().then_some(Change::Weakens(op, Flags::NNEG))
            }
            Op::Binary(op) if body.ty(inst).is_int() => self.arithmetic(inst, op),
            Op::Call(..) => self.intrinsic(inst, body.intrinsic(inst)?),
            _ => None,
        }
    }

    /// `x - low < size` tests both ends of a range, and `x` may be known to be within one of them.
    fn range_test(&mut self, inst: Inst, predicate: IntPredicate) -> Option<Change> {
        let (body, [sum, size]) = (self.body, self.body.first_operands(inst));
        if predicate != IntPredicate::Ult {
            return None;
        }
        let (size, (value, offset)) = (body.as_int(size)?, body.with_constant(sum, BinOp::Add, Flags::empty())?);
        let tested = IntRange::satisfying(predicate, &size)?.shifted(offset.to_u128()?.wrapping_neg());
        let known = self.ranges.range(value, Point::Before(inst)).filter(|_| tested.first() <= tested.last())?;
        let (predicate, bound) = match () {
            _ if known.unsigned_min() >= tested.first() => (IntPredicate::Ule, tested.last()),
            _ if known.unsigned_max() <= tested.last() => (IntPredicate::Uge, tested.first()),
            _ => return None,
        };
        let index = body.operands(sum.as_inst()?).position(|addend| addend == value)?;
        Some(Change::ComparesAddend(index, predicate, body.cx().const_int(Int::from_u128(known.width(), bound))))
    }

    /// A phi that has one constant value, as after `if (n != 0) n = 0`, or whose constants are what its one other
    /// input is along their edges.
    #[doc(alias = "simplifyCommonValuePhi")]
    fn phi(&mut self, phi: Inst) -> Option<Change> {
        let (body, block) = (self.body, self.body.block_of(phi));
        if body.incoming(phi).len() > MAX_INPUTS {
            return None;
        }
        let (constant, from) = body.incoming(phi).find_map(|(input, from)| Some((body.as_int(input)?, from)))?;
        let (index, (other, other_from)) = body.incoming(phi).enumerate().find(|(_, it)| it.0.as_const().is_none())?;
        let mut value_on = |input, from| {
            let range = self.dom.is_reachable(body, from).then(|| self.ranges.range(input, Point::Edge(from, block)));
            range??.as_constant()
        };
        if value_on(other, other_from).as_ref() == Some(&constant) {
            let is_constant = body.incoming(phi).all(|(input, from)| value_on(input, from).as_ref() == Some(&constant));
            return is_constant.then(|| Change::Becomes(body.cx().const_int(constant)));
        }
        let is_above =
            other.as_inst().is_none_or(|it| body.block_of(it) != block && self.dom.dominates_inst(body, it, phi));
        let is_other = is_above
            && value_on(other, from)? == constant
            && self.facts.is_never_undef_or_poison(other)
            && body.incoming(phi).all(|(input, from)| {
                input == other || body.as_int(input).is_some_and(|it| value_on(other, from) == Some(it))
            });
        is_other.then_some(Change::BecomesOperand(2 * index))
    }

    /// The arm that `select` chooses, everywhere or else at some of its uses.
    #[doc(alias = "processSelect")]
    fn select(&mut self, select: Inst) -> Option<Change> {
        let (body, condition) = (self.body, self.body.operand(select, 0));
        let mut arm_at = |point| Some(if self.ranges.range(condition, point)?.as_constant()?.is_one() { 1 } else { 2 });
        if let Some(arm) = arm_at(Point::Before(select)) {
            return Some(Change::BecomesOperand(arm));
        }
        if body.ty(condition) != Type::I1 || body.single_use(condition).is_some() {
            return None;
        }
        let decided = body.uses(select).take(MAX_USES).filter_map(|operand @ Use { user, .. }| {
            // Two edges from one block must keep one input.
            if body.op(user).is_phi() && has_parallel_edges(body, body.block_of_use(operand)) {
                return None;
            }
            let block = Some(body.block_of_use(operand)).filter(|&block| self.dom.is_reachable(body, block))?;
            let point =
                if body.op(user).is_phi() { Point::Edge(block, body.block_of(user)) } else { Point::Before(user) };
            Some((operand, arm_at(point)?))
        });
        Some(decided.collect::<SmallVec<_>>()).filter(|uses| !uses.is_empty()).map(Change::UsesTakeOperands)
    }

    fn arithmetic(&mut self, inst: Inst, op: BinOp) -> Option<Change> {
        let flags = self.body.flags(inst);
        if matches!(op, BinOp::Or | BinOp::Xor | BinOp::LShr) || flags.contains(Flags::NUW | Flags::NSW) {
            return None;
        }
        let (left, right) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
        // A power of two is left to become a shift or a mask.
        let is_slow = || !right.as_constant().is_some_and(|divisor| divisor.is_power_of_two());
        let can_narrow =
            || left.width() == 64 && left.unsigned_max().max(right.unsigned_max()) <= u32::MAX.into() && is_slow();
        let body = self.body;
        let vanishing_quotient = || match op {
            BinOp::SDiv | BinOp::UDiv => Change::Becomes(body.cx().zero(body.ty(inst))),
            _ => Change::BecomesOperand(0),
        };
        match op {
            BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl => {
                let proven = self.no_wrap_flags(inst, op, left, right);
                (!flags.contains(proven)).then_some(Change::Weakens(Op::Binary(op), flags | proven))
            }
            BinOp::And => {
                let mask = right.as_constant()?.to_u128()?;
                (mask & mask.wrapping_add(1) == 0 && left.unsigned_max() <= mask).then_some(Change::BecomesOperand(0))
            }
            BinOp::AShr if left.is_non_negative() => Some(Change::Weakens(Op::Binary(BinOp::LShr), flags)),
            BinOp::SDiv | BinOp::SRem if left.is_non_negative() && right.is_non_negative() => {
                let op = if op == BinOp::SDiv { BinOp::UDiv } else { BinOp::URem };
                Some(if can_narrow() { Change::Narrows(op) } else { Change::Weakens(Op::Binary(op), flags) })
            }
            BinOp::SDiv | BinOp::SRem if left.magnitudes()[1] < right.magnitudes()[0] => Some(vanishing_quotient()),
            BinOp::UDiv | BinOp::URem if self.compare(inst, IntPredicate::Ult) == Some(true) => {
                Some(vanishing_quotient())
            }
            BinOp::URem if is_slow() && left.unsigned_max() / 2 < right.unsigned_min() => {
                self.may_freeze.then_some(Change::SubtractsOnce)
            }
            BinOp::UDiv | BinOp::URem if can_narrow() => Some(Change::Narrows(op)),
            _ => None,
        }
    }

    /// The flags that `op` could carry on the first two operands of `inst`, which have these ranges.
    fn no_wrap_flags(&mut self, inst: Inst, op: BinOp, left: IntRange, right: IntRange) -> Flags {
        let is_ordered = op == BinOp::Sub && self.compare(inst, IntPredicate::Uge) == Some(true);
        let mut flags = Flags::empty();
        flags.set(Flags::NUW, is_ordered || left.never_overflows(op, false, right));
        flags.set(Flags::NSW, left.never_overflows(op, true, right));
        flags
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
            _ => unchecked_operator(intrinsic)?,
        };
        let (left, right) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
        let (proven, needed) =
            (self.no_wrap_flags(inst, op, left, right), if signed { Flags::NSW } else { Flags::NUW });
        proven.contains(needed).then_some(Change::CannotOverflow(op, proven))
    }
}

/// Whether `block` may have two edges to one successor.
fn has_parallel_edges(body: &Body, block: Block) -> bool {
    let mut successors = body.successors(block);
    successors.len() > 2 || successors.next() == successors.next()
}
