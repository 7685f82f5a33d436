//! Inline cost: how much code inlining a call would add, given what is known of its arguments.
//!
//! The units are those of LLVM's inliner, so that its thresholds mean the same here.

use planish_analysis::{Folder, Object, ObjectKind};
use planish_ir::{Block, BlockMap, Body, Const, Inst, Op, Symbols, Value};
use smallvec::SmallVec;

use planish_target::cost;
use planish_utils::target_for;

pub(super) const INSTRUCTION_COST: i64 = 5;

/// What is known of a value of the callee at one call.
#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    #[default]
    Nothing,
    Constant(Const),
    /// A fixed offset into the caller's stack slot that is passed as this argument.
    InSlot(u32),
}

/// The result of [`inline_cost`].
pub(super) struct InlineCost {
    pub(super) cost: i64,
    pub(super) has_branches: bool,
    pub(super) frame_bytes: u64,
}

/// The cost of inlining `callee` at `call`; `None` once that passes `limit`, or if the callee's frame grows as it runs.
pub(super) fn inline_cost(
    symbols: &Symbols,
    caller: &Body,
    call: Inst,
    callee: &Body,
    limit: i64,
) -> Option<InlineCost> {
    let mut known = vec![Known::Nothing; callee.value_capacity()];
    for (index, value) in caller.operands(call).take(callee.args().len()).enumerate() {
        let is_slot = || caller.ty(value).is_ptr() && Object::of(symbols, caller, value).kind == ObjectKind::Slot;
        known[index] = match value.as_const() {
            Some(constant) => Known::Constant(constant),
            None if is_slot() => Known::InSlot(index as u32),
            None => Known::Nothing,
        };
    }
    // The call itself goes, with the moves that set up its arguments.
    let cost = -INSTRUCTION_COST * cost::call(callee.args().len());
    let mut analyzer = CallAnalyzer {
        symbols,
        callee,
        known,
        sroa_savings: smallvec::smallvec![Some(0); callee.args().len()],
        taken: BlockMap::new(callee),
        estimate: InlineCost { cost, has_branches: false, frame_bytes: 0 },
    };
    let mut is_reached = BlockMap::<bool>::new(callee);
    let mut reached = vec![callee.entry()];
    let mut next = 0;
    while let Some(&block) = reached.get(next) {
        next += 1;
        for inst in callee.insts(block) {
            analyzer.visit(inst)?;
            if analyzer.estimate.cost > limit {
                return None;
            }
        }
        let live = callee.successors(block).filter(|&target| analyzer.taken[block].is_none_or(|taken| taken == target));
        reached.extend(live.filter(|&target| !std::mem::replace(&mut is_reached[target], true)));
    }
    Some(analyzer.estimate)
}

struct CallAnalyzer<'a> {
    symbols: &'a Symbols,
    callee: &'a Body,
    /// By local index.
    known: Vec<Known>,
    /// For each argument, the cost of the accesses that SROA will remove; `None` once its slot cannot be split.
    sroa_savings: SmallVec<[Option<i64>; 8]>,
    /// Where each decided branch goes.
    taken: BlockMap<Option<Block>>,
    estimate: InlineCost,
}

impl CallAnalyzer<'_> {
    fn known(&self, value: Value) -> Known {
        value.local_index().map(|index| self.known[index]).or(value.as_const().map(Known::Constant)).unwrap_or_default()
    }

    fn constant(&self, value: Value) -> Option<Const> {
        if let Known::Constant(constant) = self.known(value) { Some(constant) } else { None }
    }

    fn visit(&mut self, inst: Inst) -> Option<()> {
        let callee = self.callee;
        if let Some(known) = self.simplified(inst) {
            self.known[inst.index()] = known;
            return Some(());
        }
        let op = callee.op(inst);
        let is_marker = planish_utils::is_lifetime_marker(callee, inst);
        let address = op.access().filter(|access| access.is_simple()).and(callee.address(inst));
        let mut is_free = false;
        for operand in callee.operands(inst).filter(|_| !is_marker) {
            let Known::InSlot(arg) = self.known(operand) else { continue };
            match &mut self.sroa_savings[arg as usize] {
                Some(savings) if address == Some(operand) => (*savings, is_free) = (*savings + INSTRUCTION_COST, true),
                savings => self.estimate.cost += savings.take().unwrap_or(0),
            }
        }
        if let Op::Alloca(_) = op {
            if !callee.is_static_slot(inst) {
                return None;
            }
            let bytes = callee.slot_size(inst).unwrap_or(u64::MAX);
            self.estimate.frame_bytes = self.estimate.frame_bytes.saturating_add(bytes);
        }
        self.estimate.has_branches |= matches!(op, Op::CondBr | Op::Switch);
        if !is_free {
            self.estimate.cost +=
                INSTRUCTION_COST * cost::inlining(callee, inst, |value| self.constant(value).is_some());
        }
        Some(())
    }

    /// What `inst` becomes, if it needs no code.
    fn simplified(&mut self, inst: Inst) -> Option<Known> {
        let (callee, op) = (self.callee, self.callee.op(inst));
        let first = self.known(callee.operands(inst).next()?);
        match (op, first) {
            (Op::Phi, _) => {
                let block = callee.block_of(inst);
                let mut inputs =
                    callee.incoming(inst).filter(|&(_, source)| self.taken[source].is_none_or(|taken| taken == block));
                let first = self.known(inputs.next()?.0);
                (first != Known::Nothing && inputs.all(|(input, _)| self.known(input) == first)).then_some(first)
            }
            (Op::CondBr | Op::Switch, Known::Constant(condition)) => {
                self.taken[callee.block_of(inst)] = Some(target_for(callee, inst, condition.into())?);
                Some(Known::Nothing)
            }
            (Op::Select, Known::Constant(condition)) => {
                Some(self.known(callee.operand(inst, if condition.as_bool()? { 1 } else { 2 })))
            }
            (Op::Gep(_), Known::InSlot(_)) => {
                callee.operands(inst).skip(1).all(|index| self.constant(index).is_some()).then_some(first)
            }
            (Op::ICmp(predicate), Known::InSlot(_)) if predicate.is_equality() => {
                let is_null = self.symbols.is_zero(self.constant(callee.operand(inst, 1))?) && callee.ty(inst).is_int();
                is_null.then(|| Known::Constant(Const::bool(!predicate.holds_for(std::cmp::Ordering::Equal))))
            }
            (_, Known::Constant(_)) => {
                let operands: SmallVec<[Const; 4]> =
                    callee.operands(inst).map(|operand| self.constant(operand)).collect::<Option<_>>()?;
                Folder::new(self.symbols, callee.function())
                    .fold(op, callee.flags(inst), callee.ty(inst), &operands)
                    .map(Known::Constant)
            }
            _ => None,
        }
    }
}
