//! Load PRE: making a partially redundant load fully redundant, by a copy on the one edge where it is not available.

use planish_analysis::{Facts, Region};
use planish_ir::{AttrKind, Block, Body, Inst, MdKind, Op, Position, Value, explain, print};
use smallvec::SmallVec;

use super::load_elimination::LoadElimination;
use super::memory_dependence::AvailableValue;

/// How many instructions deep an address is recomputed on an edge.
const MAX_ADDRESS_DEPTH: u32 = 4;

impl LoadElimination<'_> {
    /// Finds the value on each edge into `block`. If just one edge has none, inserts a copy of `load` there.
    #[doc(alias = "PerformLoadPRE")]
    pub(super) fn perform_load_pre(&mut self, body: &mut Body, load: Inst, block: Block, region: Region) -> Option<()> {
        let top = self.memdep.open_join(block, region)?;
        let mut unavailable = None;
        for predecessor in body.predecessors(block) {
            let joins = self.memdep.joins.len();
            match self.memdep.input(body, top, predecessor) {
                Some(source) => self.memdep.joins[top].inputs.push((source, predecessor)),
                None if unavailable.is_none() && self.can_copy_to_edge(body, load, predecessor, block) => {
                    unavailable = Some(predecessor);
                    self.memdep.joins.truncate(joins);
                }
                None => return None,
            }
        }
        let Some(predecessor) = unavailable else { return Some(()) };
        if self.is_sliding_window(body, load, top) {
            return None;
        }
        if body.op(body.terminator(predecessor)) == Op::CondBr {
            explain!(body, load, "is tried again once the edge from `{}` is split", print::value(body, predecessor));
            self.blocked_by_critical_edge.push((load, predecessor, block));
            return None;
        }
        explain!(
            body,
            load,
            "copied to `{}`, the one way in on which its value is not known",
            print::value(body, predecessor)
        );
        let address = self.phi_translate(body, body.operand(load, 0), predecessor, block);
        let moved = body.insert_copy(Position::Before(body.terminator(predecessor)), load, |_| address);
        let kept = |kind, _| ![MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::ACCESS_GROUP].contains(&kind);
        body.set_attachments(moved, body.attachments(moved).retain(body.cx(), kept));
        self.memdep.joins[top].inputs.push((AvailableValue::Value(moved.into()), predecessor));
        Some(())
    }

    /// Whether `load` may run on the edge from `predecessor` to `block`, once that is split if it is critical.
    fn can_copy_to_edge(&self, body: &Body, load: Inst, predecessor: Block, block: Block) -> bool {
        let has_room = match body.op(body.terminator(predecessor)) {
            Op::Br => true,
            // Splitting the edge that closes a loop would cost a jump on every iteration.
            Op::CondBr => !self.memdep.dom.dominates(body, block, predecessor),
            _ => false,
        };
        let symbols = self.memdep.symbols;
        has_room
            && self.can_phi_translate(body, body.operand(load, 0), block, MAX_ADDRESS_DEPTH)
            && self.is_anticipated_at(body, block, load)
            // The edge may be one on which a coroutine has suspended, and must leave its frame alone.
            && !symbols.function_attrs(body.function()).has(symbols, AttrKind::PresplitCoroutine)
    }

    /// Whether PRE would only carry a number over from the last iteration, as in the sliding window of a filter.
    /// That saves little, and once vectorized, reloading is quicker than shuffling.
    fn is_sliding_window(&self, body: &Body, load: Inst, join: usize) -> bool {
        let join = &self.memdep.joins[join];
        let [(AvailableValue::Load(other), latch)] = join.inputs[..] else { return false };
        !body.ty(load).is_ptr() && other != load && self.memdep.dom.dominates(body, join.block, latch)
    }

    /// Whether `load` runs whenever `block` starts.
    fn is_anticipated_at(&self, body: &Body, block: Block, load: Inst) -> bool {
        let symbols = self.memdep.symbols;
        let following = |&inst: &Inst| match body.op(inst) {
            Op::Br => body.first_inst(body.targets(inst).next()?),
            op if op.is_exception_pad() || !symbols.always_continues(body, inst) => None,
            _ => body.next_inst(inst),
        };
        // The search came this way, so the walk is no longer than its budget.
        let is_only_way =
            |&inst: &Inst| body.block_of(inst) == block || body.single_predecessor(body.block_of(inst)).is_some();
        std::iter::successors(body.first_inst(block), following).take_while(is_only_way).any(|inst| inst == load)
            && !Facts::new(symbols, body).are_loads_checked()
    }

    /// The instruction that gives `value`, if it runs in `block` or later.
    fn defined_from(&self, body: &Body, value: Value, block: Block) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.memdep.dom.dominates(body, block, body.block_of(inst)))
    }

    fn can_phi_translate(&self, body: &Body, value: Value, block: Block, depth: u32) -> bool {
        self.defined_from(body, value, block).is_none_or(|inst| match body.op(inst) {
            Op::Phi => body.block_of(inst) == block,
            Op::Binary(op) if op.is_division() => false,
            Op::Gep(_) | Op::Cast(_) | Op::Binary(_) => {
                depth > 0 && body.operands(inst).all(|operand| self.can_phi_translate(body, operand, block, depth - 1))
            }
            _ => false,
        })
    }

    /// What `value` will be after the jump from `predecessor` to `block`, computed before that jump.
    #[doc(alias = "PHITransAddr")]
    fn phi_translate(&self, body: &mut Body, value: Value, predecessor: Block, block: Block) -> Value {
        let Some(inst) = self.defined_from(body, value, block) else { return value };
        if body.op(inst).is_phi() {
            return body.incoming_from(inst, predecessor).unwrap_or(value);
        }
        let old: SmallVec<[Value; 4]> = body.operands(inst).collect();
        let new: SmallVec<[Value; 4]> =
            old.iter().map(|&operand| self.phi_translate(body, operand, predecessor, block)).collect();
        let mut operands = new.into_iter();
        body.insert_copy(Position::Before(body.terminator(predecessor)), inst, |old| operands.next().unwrap_or(old))
            .into()
    }
}
