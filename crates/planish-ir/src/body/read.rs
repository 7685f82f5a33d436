//! Reading values and instructions.

use std::mem::discriminant;
use std::slice;
use std::sync::Arc;

use super::handle::{BLOCK, CONST};
use super::{Arg, Block, Body, Inst, Operand, Span, Stamp, Value, ValueKind};
use crate::{Attachments, Const, Context, Flags, Global, Int, Loc, Md, MdKind, Op, Str, Type};

/// A run of operands: an iterator that can also be indexed.
#[derive(Clone)]
pub struct Operands<'body> {
    operands: slice::Iter<'body, Operand>,
    stamp: Stamp,
}

impl Operands<'_> {
    /// The operand at `index` among those not yet visited.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Value> {
        self.operands.as_slice().get(index).map(|operand| operand.value.stamped(self.stamp))
    }

    #[inline]
    pub(super) fn slice(&self, range: std::ops::Range<usize>) -> Self {
        Self { operands: self.operands.as_slice()[range].iter(), stamp: self.stamp }
    }
}

impl Iterator for Operands<'_> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        self.operands.next().map(|operand| operand.value.stamped(self.stamp))
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Value> {
        self.operands.nth(skipped).map(|operand| operand.value.stamped(self.stamp))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.operands.size_hint()
    }
}

impl DoubleEndedIterator for Operands<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Value> {
        self.operands.next_back().map(|operand| operand.value.stamped(self.stamp))
    }
}

impl ExactSizeIterator for Operands<'_> {}

/// The function as a whole.
impl Body {
    /// The module's types, constants, attributes and metadata.
    #[inline]
    pub fn cx(&self) -> &Context {
        &self.cx
    }

    /// [`Self::cx`], to keep while the body is edited.
    pub fn shared_cx(&self) -> Arc<Context> {
        Arc::clone(&self.cx)
    }

    /// The function that this is the body of.
    #[inline]
    pub fn function(&self) -> Global {
        self.function
    }

    /// The function's type.
    #[doc(alias = "getFunctionType")]
    #[inline]
    pub fn signature(&self) -> Type {
        self.signature
    }

    /// The type that the function returns.
    #[doc(alias = "getReturnType")]
    pub fn result_type(&self) -> Type {
        self.cx.signature(self.signature).result
    }

    /// The arguments.
    pub fn args(&self) -> impl ExactSizeIterator<Item = Arg> + Clone + use<> {
        let stamp = self.stamp;
        (0..self.arg_count).map(move |index| Arg { index, stamp })
    }

    /// The argument at `index`.
    #[track_caller]
    pub fn arg(&self, index: usize) -> Arg {
        let count = self.arg_count as usize;
        assert!(index < count, "{} has {count} arguments, and none at index {index}", self.describe_function());
        Arg { index: index as u32, stamp: self.stamp }
    }

    /// The number of instructions.
    #[doc(alias = "getInstructionCount")]
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.inst_count as usize
    }

    /// The number of blocks.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_count as usize
    }

    /// One more than the highest index of an argument or instruction so far.
    #[inline]
    pub fn value_capacity(&self) -> usize {
        self.slots.len()
    }

    /// One more than the highest index of a block so far.
    #[inline]
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }
}

/// Values and instructions.
impl Body {
    /// The type of `value`.
    #[doc(alias = "getType")]
    #[inline]
    #[track_caller]
    pub fn ty(&self, value: impl Into<Value>) -> Type {
        let raw = self.check_value(value.into());
        match raw.tag() {
            CONST => self.cx.const_type(Const::from_bits(raw.index())),
            BLOCK => Type::LABEL,
            _ => self.slots[raw.index() as usize].ty,
        }
    }

    /// The name that `value` asked for, or the empty string. [`LocalNames`](super::LocalNames) makes names unique.
    #[doc(alias = "getName")]
    #[inline]
    #[track_caller]
    pub fn name(&self, value: impl Into<Value>) -> Str {
        let raw = self.check_value(value.into());
        match raw.tag() {
            CONST => Str::EMPTY,
            BLOCK => self.blocks[raw.index() as usize].name,
            _ => self.notes[raw.index() as usize].name,
        }
    }

    /// The value of a scalar integer constant.
    #[inline]
    #[track_caller]
    pub fn as_int(&self, value: Value) -> Option<Int> {
        self.cx.as_int(value.as_const()?)
    }

    /// The instruction that gives `value`, and what it does.
    #[inline(always)]
    #[track_caller]
    pub fn definition(&self, value: Value) -> Option<(Inst, Op)> {
        let inst = value.as_inst()?;
        Some((inst, self.op(inst)))
    }

    /// What `inst` does.
    #[doc(alias = "getOpcode")]
    #[inline(always)]
    #[track_caller]
    pub fn op(&self, inst: Inst) -> Op {
        self.slots[self.check_inst(inst)].op
    }

    /// The flags of `inst`.
    #[inline]
    #[track_caller]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.slots[self.check_inst(inst)].flags
    }

    /// Where in the source `inst` came from: its `!dbg`.
    #[doc(alias = "getDebugLoc")]
    #[inline]
    #[track_caller]
    pub fn loc(&self, inst: Inst) -> Option<Loc> {
        self.notes[self.check_inst(inst)].loc
    }

    /// The metadata on `inst`, other than its [location](Self::loc).
    #[doc(alias = "getAllMetadata")]
    #[inline]
    #[track_caller]
    pub fn attachments(&self, inst: Inst) -> Attachments {
        self.notes[self.check_inst(inst)].attachments
    }

    /// The metadata of one kind on `inst`. That of [`MdKind::DBG`] is its [location](Self::loc).
    #[doc(alias = "getMetadata")]
    // The kind is nearly always a constant, which decides the test.
    #[inline(always)]
    #[track_caller]
    pub fn attachment(&self, inst: Inst, kind: MdKind) -> Option<Md> {
        if kind == MdKind::DBG { self.loc(inst).map(Md::from) } else { self.attachments(inst).get(&self.cx, kind) }
    }

    #[inline]
    pub(super) fn operands_in(&self, span: Span) -> Operands<'_> {
        Operands { operands: self.operands[span.range()].iter(), stamp: self.stamp }
    }

    /// The operands of `inst`, in the order that its [`Op`] documents.
    #[inline(always)]
    #[track_caller]
    pub fn operands(&self, inst: Inst) -> Operands<'_> {
        self.operands_in(self.slots[self.check_inst(inst)].operands)
    }

    /// The operand of `inst` at `index`.
    #[doc(alias = "getOperand")]
    #[inline]
    #[track_caller]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        match self.operands(inst).get(index) {
            Some(value) => value,
            None => self.no_operand(inst, index),
        }
    }

    /// The first `N` operands of `inst`, as in `let [left, right] = body.first_operands(add)`.
    #[inline]
    #[track_caller]
    pub fn first_operands<const N: usize>(&self, inst: Inst) -> [Value; N] {
        let Some(operands) = self.operands(inst).operands.as_slice().first_chunk::<N>() else {
            self.no_operand(inst, N - 1)
        };
        std::array::from_fn(|index| operands[index].value.stamped(self.stamp))
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn no_operand(&self, inst: Inst, index: usize) -> ! {
        self.refuse(&format!("this instruction has no operand {index}"), inst)
    }

    /// The address that a `load`, `store`, `cmpxchg` or `atomicrmw` accesses.
    #[doc(alias = "getLoadStorePointerOperand")]
    #[inline]
    #[track_caller]
    pub fn address(&self, inst: Inst) -> Option<Value> {
        let op = self.op(inst);
        op.access().and_then(|_| self.operands(inst).get(usize::from(matches!(op, Op::Store(_)))))
    }

    /// The blocks that `inst` may jump to, once for each edge.
    #[inline]
    #[track_caller]
    pub fn targets(&self, inst: Inst) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone + '_ {
        let slot = &self.slots[self.check_inst(inst)];
        self.blocks_among(slot.op, slot.operands)
    }

    /// The blocks that `block` may jump to, once for each edge; none while it lacks a terminator.
    #[inline(always)]
    #[track_caller]
    pub fn successors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone + '_ {
        let last = self.last_inst(block).map(|last| &self.slots[last.index()]);
        let (op, operands) = last.map_or((Op::Unreachable, Span::default()), |slot| (slot.op, slot.operands));
        self.blocks_among(op, operands)
    }

    #[inline(always)]
    fn blocks_among(
        &self,
        op: Op,
        span: Span,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone + '_ {
        let operands = &self.operands[span.range()];
        op.successor_operands(operands.len()).map(move |at| self.block_handle(operands[at].value.index()))
    }

    /// The operands of `inst` from `skipped` on, as pairs of a value and a block.
    #[inline]
    #[track_caller]
    fn pairs(&self, inst: Inst, op: Op, skipped: usize) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone + '_ {
        self.expect_op(inst, op);
        let pairs = self.operands[self.slots[inst.index()].operands.range()][skipped..].chunks_exact(2);
        pairs.map(|pair| (pair[0].value.stamped(self.stamp), self.block_handle(pair[1].value.index())))
    }

    /// `op` has no fields.
    #[inline(always)]
    #[track_caller]
    pub(super) fn expect_op(&self, inst: Inst, op: Op) {
        if discriminant(&self.op(inst)) != discriminant(&op) {
            self.refuse(&format!("expected a {}", op.keyword()), inst);
        }
    }

    /// The inputs of `phi`, each with the block that it arrives from.
    #[inline]
    #[track_caller]
    pub fn incoming(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone + '_ {
        self.pairs(phi, Op::Phi, 0)
    }

    /// The input of `phi` that arrives from `predecessor`.
    #[doc(alias = "getIncomingValueForBlock")]
    #[inline]
    #[track_caller]
    pub fn incoming_from(&self, phi: Inst, predecessor: Block) -> Option<Value> {
        if predecessor.stamp != self.stamp {
            self.foreign_handle("block", predecessor.stamp);
        }
        self.incoming(phi).find(|&(_, block)| block == predecessor).map(|(value, _)| value)
    }

    /// The cases of `switch`, each with its target; the default is not among them.
    #[track_caller]
    pub fn cases(&self, switch: Inst) -> impl Iterator<Item = (Const, Block)> + Clone + '_ {
        self.pairs(switch, Op::Switch, 2).filter_map(|(case, target)| Some((case.as_const()?, target)))
    }

    /// The block where `operand` is needed: for a phi, the predecessor that it arrives from.
    #[inline]
    #[track_caller]
    pub fn block_of_use(&self, operand: super::Use) -> Block {
        match self.op(operand.user).is_phi().then(|| self.operand(operand.user, operand.index | 1).kind()) {
            Some(ValueKind::Block(predecessor)) => predecessor,
            _ => self.block_of(operand.user),
        }
    }
}
