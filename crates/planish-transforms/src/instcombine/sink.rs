//! Moving an instruction into the one block that needs it, so that other paths skip it.

use planish_ir::{Block, Inst, Op, Position, RecordKind, Value, explain, print};
use smallvec::SmallVec;

use super::Combiner;
use planish_utils::{salvage_debug_users, starts_with_return_value_handoff};

/// The most uses of a value that is moved, and the most instructions that a load moves past.
const MAX_USES: usize = 8;
const MAX_DISTANCE: usize = 16;
/// A long chain of values would otherwise follow its last one down a long chain of blocks, one block at a time.
const MAX_MOVES: u8 = 4;

/// Whether an instruction of this kind may ever be moved.
fn is_movable(op: Op) -> bool {
    matches!(op, Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg | Op::Select | Op::Gep(_))
        || matches!(op, Op::Load(_) | Op::Call(..) | Op::ExtractValue(_) | Op::InsertValue(_))
}

impl Combiner<'_> {
    #[doc(alias = "tryToSinkInstruction")]
    pub(super) fn sink(&mut self, inst: Inst) {
        if !is_movable(self.body.op(inst)) {
            return;
        }
        let Some(position) = self.sole_user_block(inst).and_then(|block| self.sink_position(inst, block)) else {
            return;
        };
        if self.times_sunk[inst] == MAX_MOVES {
            return;
        }
        self.times_sunk[inst] += 1;
        explain!(
            self.body,
            inst,
            "sunk to `{}`, which has all its uses",
            print::value(self.body, self.body.block_at(position))
        );
        self.body.move_inst(inst, position);
        self.sink_debug_records(inst);
        // The branch into its new block may decide it.
        if matches!(self.body.op(inst), Op::Select | Op::ICmp(_) | Op::Cast(_)) {
            self.revisit(inst);
        }
        for operand in self.body.operands(inst).filter_map(Value::as_inst).collect::<SmallVec<[Inst; 4]>>() {
            self.revisit(operand);
        }
    }

    /// The block with all the uses of `inst`, if that is not its own.
    fn sole_user_block(&self, inst: Inst) -> Option<Block> {
        let mut blocks = self.body.uses(inst).map(|operand| self.body.block_of_use(operand));
        let block = blocks.next().filter(|&block| block != self.body.block_of(inst))?;
        (blocks.by_ref().take(MAX_USES).all(|other| other == block) && blocks.next().is_none()).then_some(block)
    }

    /// Where the movable `inst` would go in `block`, if sinking it there is safe and profitable.
    fn sink_position(&self, inst: Inst, block: Block) -> Option<Position> {
        // A successor with no other predecessor runs no more often than this block, nor does an exit block.
        let is_next = self.body.single_predecessor(block) == Some(self.body.block_of(inst));
        let can_move = match self.body.op(inst) {
            Op::Load(access) => is_next && access.is_simple() && self.has_no_later_write(inst),
            // A coroutine may reach the other block on another thread.
            Op::Call(..) if self.body.intrinsic(inst) == Some(planish_ir::Intrinsic::THREADLOCAL_ADDRESS) => false,
            Op::Call(..) => self.body.intrinsic(inst).is_some() && self.facts().is_speculatable(inst),
            _ => true,
        };
        let is_rarer = is_next || self.body.successors(block).len() == 0 && self.is_reachable(block);
        if can_move && is_rarer && !starts_with_return_value_handoff(self.body, block) {
            self.first_insertion_point(block)
        } else {
            None
        }
    }

    /// Whether nothing after `load` in its block can write.
    fn has_no_later_write(&self, load: Inst) -> bool {
        let mut rest = std::iter::successors(self.body.next_inst(load), |&inst| self.body.next_inst(inst));
        rest.by_ref().take(MAX_DISTANCE).all(|inst| !self.symbols.memory_access(self.body, inst).writes())
            && rest.next().is_none()
    }

    /// Salvages the debug records that now come before `inst`. Where that fails, repeats the record after `inst`,
    /// unless its variable has been given another value since.
    fn sink_debug_records(&mut self, inst: Inst) {
        if !self.body.may_have_records() {
            return;
        }
        salvage_debug_users(self.body, inst);
        let block = self.body.block_of(inst);
        let Some(source) = self.body.single_predecessor(block).filter(|_| self.body.debug_users(inst).next().is_some())
        else {
            return;
        };
        let body = &*self.body;
        let records_at = |inst| body.records_before(inst).collect::<SmallVec<[_; 8]>>().into_iter().rev();
        let (mut seen, mut copies) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 2]>::new());
        for record in body.insts_reversed(source).take(MAX_DISTANCE + 1).flat_map(records_at).take(4 * MAX_DISTANCE) {
            let data = body.record(record);
            let variable = (data.variable, data.loc.and_then(|loc| loc.inlined_at(self.symbols)));
            let is_ours = data.kind == RecordKind::Value && body.record_operands(record).eq([Value::from(inst)]);
            if is_ours && !seen.contains(&variable) {
                copies.push(data);
            }
            seen.push(variable);
        }
        for data in copies {
            self.body.insert_record(Position::After(inst), data, &[inst.into()]);
        }
    }
}
