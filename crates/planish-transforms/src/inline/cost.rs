//! Inline cost: how much code inlining a call would add, given what is known of its arguments.
//!
//! The units are those of LLVM's inliner, so that its thresholds mean the same here.

use planish_analysis::{Facts, Folder, Object, ObjectKind};
use planish_ir::{AttrKind, AttrList, Block, BlockMap, Body, Const, Inst, Intrinsic, Op, Symbols, Value};
use smallvec::{SmallVec, smallvec};

use crate::coroutines::is_guarded_delete;
use planish_target::cost;
use planish_utils::target_for;

pub(super) const INSTRUCTION_COST: i64 = 5;
/// For each call through a pointer that becomes direct, and so may be inlined in turn.
const DIRECT_CALL_BONUS: i64 = 75;
/// The bonus is more than a call costs, so without a limit a callee could be of any size.
const MAX_DIRECT_CALLS: u32 = 2;
/// A larger `byval` argument is copied by a call, not word by word.
const MAX_COPIED_WORDS: u64 = 8;

/// What is known of a value of the callee at one call.
#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    #[default]
    Nothing,
    Constant(Const),
    /// A fixed offset into the caller's stack slot that is passed as this argument.
    InSlot(u32),
    /// A pointer that is not null.
    NonNull,
}

/// The result of [`inline_cost`].
#[derive(Default)]
pub(super) struct InlineCost {
    pub(super) cost: i64,
    pub(super) has_branches: bool,
    /// Not counting intrinsics, or calls that never return.
    pub(super) has_calls: bool,
    /// Whether it is given a stack slot, and can return without such a call. The second is known only at the end.
    pub(super) may_have_fast_path: bool,
    pub(super) frame_bytes: u64,
    /// How many instructions do not fold, and how many of those compute vectors.
    pub(super) instructions: usize,
    pub(super) vectors: usize,
    /// For each argument in a stack slot, the cost of the accesses that SROA will remove; `None` once it cannot.
    sroa_savings: SmallVec<[Option<i64>; 8]>,
}

impl InlineCost {
    pub(super) fn is_given_slot(&self) -> bool {
        self.sroa_savings.iter().any(Option::is_some)
    }

    /// The arguments in stack slots that the callee only loads and stores.
    pub(super) fn split_args(&self) -> impl Iterator<Item = usize> {
        (0..self.sroa_savings.len()).filter(|&arg| self.sroa_savings[arg] > Some(0))
    }
}

/// The cost of inlining `callee` at `call`; `None` once the part seen `is_hopeless`, or if the callee's frame grows as
/// it runs.
pub(super) fn inline_cost(
    symbols: &Symbols,
    caller: &Body,
    call: Inst,
    callee: &Body,
    is_hopeless: impl Fn(&InlineCost) -> bool,
) -> Option<InlineCost> {
    let mut known = vec![Known::Nothing; callee.value_capacity()];
    for (index, value) in caller.operands(call).take(callee.args().len()).enumerate() {
        let is_slot = || caller.ty(value).is_ptr() && Object::of(symbols, caller, value).kind == ObjectKind::Slot;
        known[index] = match value.as_const() {
            Some(constant) => Known::Constant(constant),
            None if is_slot() => Known::InSlot(index as u32),
            None if caller.ty(value).is_ptr() && is_non_null(symbols, caller, call, index) => Known::NonNull,
            None => Known::Nothing,
        };
    }
    // The call itself goes, with the moves that set up its arguments.
    let cost = -INSTRUCTION_COST * (cost::call(callee.args().len()) + 2 * copied_words(symbols, callee) as i64);
    let sroa_savings =
        known[..callee.args().len()].iter().map(|it| matches!(it, Known::InSlot(_)).then_some(0)).collect();
    let mut estimate = InlineCost { cost, sroa_savings, ..InlineCost::default() };
    let (has_slot_args, taken) = (estimate.is_given_slot(), BlockMap::new(callee));
    estimate.may_have_fast_path = has_slot_args;
    let mut analyzer = CallAnalyzer { symbols, callee, known, has_slot_args, taken, direct_calls: 0, estimate };
    let mut is_reached = BlockMap::<bool>::new(callee);
    let mut reached: SmallVec<[Block; 32]> = smallvec![callee.entry()];
    let mut next = 0;
    while let Some(&block) = reached.get(next) {
        next += 1;
        for inst in callee.insts(block) {
            analyzer.visit(inst)?;
            if is_hopeless(&analyzer.estimate) {
                return None;
            }
        }
        reached.extend(
            analyzer.live_successors(block).filter(|&target| !std::mem::replace(&mut is_reached[target], true)),
        );
    }
    analyzer.estimate.may_have_fast_path = analyzer.estimate.may_have_fast_path && analyzer.has_fast_path();
    Some(analyzer.estimate)
}

fn is_non_null(symbols: &Symbols, caller: &Body, call: Inst, index: usize) -> bool {
    let is_promised = |attrs: AttrList| attrs.param(symbols, index).has(symbols, AttrKind::NonNull);
    caller.call(call).is_some_and(|call| is_promised(call.info.attrs))
        || Facts::new(symbols, caller).is_non_zero(caller.operand(call, index))
}

/// How many words a call of `callee` copies for `byval` arguments.
fn copied_words(symbols: &Symbols, callee: &Body) -> u64 {
    let params = symbols.own_function(callee).attrs.params(symbols);
    let copied = params.iter().filter_map(|attrs| attrs.ty(symbols, AttrKind::ByVal));
    let word = u64::from(symbols.data_layout().pointer_width(0));
    copied.map(|ty| symbols.size_in_bits(ty).min.div_ceil(word).min(MAX_COPIED_WORDS)).sum()
}

struct CallAnalyzer<'a> {
    symbols: &'a Symbols,
    callee: &'a Body,
    /// By local index.
    known: Vec<Known>,
    has_slot_args: bool,
    /// Where each decided branch goes.
    taken: BlockMap<Option<Block>>,
    /// How many calls have earned [`DIRECT_CALL_BONUS`].
    direct_calls: u32,
    estimate: InlineCost,
}

impl CallAnalyzer<'_> {
    fn known(&self, value: Value) -> Known {
        value.local_index().map(|index| self.known[index]).or(value.as_const().map(Known::Constant)).unwrap_or_default()
    }

    fn constant(&self, value: Value) -> Option<Const> {
        if let Known::Constant(constant) = self.known(value) { Some(constant) } else { None }
    }

    fn live_successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.callee.successors(block).filter(move |&target| self.taken[block].is_none_or(|taken| taken == target))
    }

    /// Whether `inst` calls something that is no intrinsic, and may return.
    fn is_call(&self, inst: Inst) -> bool {
        self.callee.intrinsic(inst).is_none()
            && self.callee.call(inst).is_some_and(|call| !self.symbols.call_has(&call, AttrKind::NoReturn))
    }

    /// Whether the callee can return without calling anything.
    fn has_fast_path(&self) -> bool {
        let (callee, mut is_reached) = (self.callee, BlockMap::<bool>::new(self.callee));
        let mut pending: SmallVec<[Block; 8]> = smallvec![callee.entry()];
        while let Some(block) = pending.pop() {
            if callee.insts(block).any(|inst| self.is_call(inst)) {
                continue;
            }
            if callee.op(callee.terminator(block)) == Op::Ret {
                return true;
            }
            pending.extend(
                self.live_successors(block).filter(|&target| !std::mem::replace(&mut is_reached[target], true)),
            );
        }
        false
    }

    fn visit(&mut self, inst: Inst) -> Option<()> {
        let callee = self.callee;
        if let Some(known) = self.simplified(inst) {
            self.known[inst.index()] = known;
            return Some(());
        }
        let op = callee.op(inst);
        let is_free = self.has_slot_args && self.visit_slot_operands(inst);
        if let Op::Alloca(_) = op {
            if !callee.is_static_slot(inst) {
                return None;
            }
            let bytes = callee.slot_size(inst).unwrap_or(u64::MAX);
            self.estimate.frame_bytes = self.estimate.frame_bytes.saturating_add(bytes);
        }
        if let Some(call) = callee.call(inst)
            && call.callee.as_const().is_none()
            && self.direct_calls < MAX_DIRECT_CALLS
            && self.constant(call.callee).and_then(Const::as_global).is_some_and(|it| !self.symbols.is_declaration(it))
        {
            self.estimate.cost -= DIRECT_CALL_BONUS;
            self.direct_calls += 1;
        }
        self.estimate.has_calls = self.estimate.has_calls || self.is_call(inst);
        self.estimate.instructions += 1;
        self.estimate.vectors += usize::from(callee.ty(inst).is_vector() || matches!(op, Op::ExtractElement));
        self.estimate.has_branches |= matches!(op, Op::CondBr | Op::Switch);
        if !is_free {
            self.estimate.cost +=
                INSTRUCTION_COST * cost::inlining(callee, inst, |value| self.constant(value).is_some());
        }
        Some(())
    }

    /// Notes what `inst` does to the slots that the callee is given, and says whether SROA will remove it.
    fn visit_slot_operands(&mut self, inst: Inst) -> bool {
        let (callee, mut is_free) = (self.callee, false);
        if self.is_transparent_to_sroa(inst) {
            return false;
        }
        let address = callee.op(inst).access().filter(|access| access.is_simple()).and(callee.address(inst));
        for operand in callee.operands(inst) {
            let Known::InSlot(arg) = self.known(operand) else { continue };
            match &mut self.estimate.sroa_savings[arg as usize] {
                Some(savings) if address == Some(operand) => (*savings, is_free) = (*savings + INSTRUCTION_COST, true),
                savings => self.estimate.cost += savings.take().unwrap_or(0),
            }
        }
        is_free
    }

    /// Whether `inst` leaves a slot that it is given as easy to split as it was.
    fn is_transparent_to_sroa(&self, inst: Inst) -> bool {
        match self.callee.intrinsic(inst) {
            Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END) => true,
            Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET) => {
                self.constant(self.callee.operand(inst, 2)).is_some()
            }
            _ => false,
        }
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
            // What is not constant by now seldom becomes so.
            (Op::Call(..), _) if callee.intrinsic(inst) == Some(Intrinsic::IS_CONSTANT) => {
                Some(Known::Constant(Const::bool(matches!(first, Known::Constant(_)))))
            }
            (Op::Call(..), Known::InSlot(_)) if is_guarded_delete(callee, self.symbols, inst) => Some(Known::Nothing),
            (Op::ICmp(predicate), Known::InSlot(_) | Known::NonNull) if predicate.is_equality() => {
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
