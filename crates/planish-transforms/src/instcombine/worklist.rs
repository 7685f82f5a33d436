//! The order of visits: one sweep in reverse postorder, then only what a change may have affected.

use std::collections::VecDeque;

use planish_ir::{Block, BlockMap, Body, Inst, InstMap, Op, Peephole, Symbols, Value, explain, print};
use planish_pass::FunctionCx;
use smallvec::{SmallVec, smallvec};

use super::Rules;
use planish_analysis::BlockOrder;
use planish_utils::{erase_salvaging, is_dead};

/// The folds allowed for each instruction of the function. Real code needs fewer than one.
const FOLDS_PER_INST: usize = 16;
const EXTRA_FOLDS: usize = 256;

pub(super) struct Combiner<'a> {
    pub body: &'a mut Body,
    pub symbols: &'a Symbols,
    pub cx: &'a FunctionCx<'a>,
    pub rules: &'a Rules,
    /// New instructions go just before this one.
    pub insert_point: Inst,
    pub has_unreachable_blocks: bool,
    /// The declarations of alias scopes that the sweep has met.
    pub scope_declarations: Vec<Inst>,
    /// The selects that did not fold. They are matched with branches once the conditions of those are canonical.
    pending_selects: Vec<Inst>,
    /// How many times each instruction has moved to a later block.
    pub times_sunk: InstMap<u8>,
    /// Each block's place in reverse postorder, from 1; 0 if it is unreachable.
    order: BlockMap<u32>,
    /// The instructions that have been visited since anything near them changed.
    is_settled: InstMap<bool>,
    /// What the latest folds made. It is visited at once, so that the sweep meets only canonical operands.
    fresh: Vec<Inst>,
    /// These wait for the end of the sweep, so that a phi is not revisited for each of its inputs.
    revisits: VecDeque<Inst>,
    folds_left: usize,
}

impl<'a> Combiner<'a> {
    /// Returns the number of folds, and whether they reached a fixed point within the budget.
    pub fn run(body: &'a mut Body, cx: &'a FunctionCx<'a>, rules: &'a Rules) -> (usize, bool) {
        let blocks = BlockOrder::new(body).reverse_postorder;
        let mut order = BlockMap::new(body);
        for (&block, place) in blocks.iter().zip(1..) {
            order[block] = place;
        }
        let budget = body.inst_count() * FOLDS_PER_INST + EXTRA_FOLDS;
        let mut combiner = Combiner {
            symbols: cx.symbols,
            cx,
            rules,
            insert_point: body.terminator(body.entry()),
            has_unreachable_blocks: blocks.len() != body.block_count(),
            scope_declarations: Vec::new(),
            pending_selects: Vec::new(),
            times_sunk: InstMap::new(body),
            order,
            is_settled: InstMap::new(body),
            fresh: Vec::new(),
            revisits: VecDeque::new(),
            folds_left: budget,
            body,
        };
        for &block in &blocks {
            let mut walk = combiner.body.walk(block);
            while let Some(inst) = walk.next(combiner.body) {
                combiner.settle(inst);
            }
        }
        combiner.revisit_all();
        for select in std::mem::take(&mut combiner.pending_selects) {
            combiner.resolve_select_by_branch(select);
        }
        combiner.revisit_all();
        // Reordering successors makes the dominator tree stale, so it comes last.
        for &block in &blocks {
            combiner.visit_terminator(block);
        }
        combiner.revisit_all();
        let declarations = std::mem::take(&mut combiner.scope_declarations);
        if !declarations.is_empty() {
            combiner.body.erase_idle_scope_declarations(&declarations);
            for declaration in
                declarations.into_iter().filter(|&inst| combiner.body.is_explaining() && !combiner.body.contains(inst))
            {
                explain!(combiner.body, declaration, "erased, as its scope separates no accesses");
            }
        }
        (budget - combiner.folds_left, combiner.folds_left > 0)
    }

    fn revisit_all(&mut self) {
        self.revisits.extend(self.fresh.drain(..));
        while let Some(inst) = self.revisits.pop_front() {
            self.settle(inst);
        }
    }

    /// Visits `first`, and then the instructions that this creates, in order of creation.
    fn settle(&mut self, first: Inst) {
        let mut next = Some(first);
        while let Some(inst) = next {
            let older = self.fresh.len();
            if self.body.contains(inst) && !self.is_settled[inst] {
                self.visit(inst);
            }
            self.fresh[older..].reverse();
            next = self.fresh.pop();
        }
    }

    fn visit(&mut self, inst: Inst) {
        if is_dead(self.body, self.symbols, inst) {
            explain!(self.body, inst, "erased, as it is unused");
            return self.erase(inst);
        }
        if self.folds_left == 0 {
            return;
        }
        self.insert_point = inst;
        let (first_new, before) = (self.body.value_capacity(), self.body.quote_if_explaining(inst));
        let Some(value) = self.fold(inst) else {
            self.is_settled[inst] = true;
            if self.condition_of(inst).is_some() {
                self.pending_selects.push(inst);
            }
            return self.sink(inst);
        };
        self.folds_left -= 1;
        if value != inst && value.local_index().is_some_and(|index| index >= first_new) && !self.body.ty(inst).is_void()
        {
            self.body.set_name(value, self.body.name(inst));
        }
        match before {
            Some(before) if self.body.contains(value) => {
                explain!(self.body, "{before}: becomes {}", print::quoted(self.body, value))
            }
            Some(before) => explain!(self.body, "{before}: erased"),
            None => {}
        }
        if value != inst {
            self.replace(inst, value);
        } else if self.body.contains(inst) {
            self.body.mark(inst);
            self.revisit_users(inst);
            self.fresh.push(inst);
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.order[block] != 0
    }

    /// Whether an edge between these reachable blocks closes a cycle.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.order[from] >= self.order[to]
    }

    /// Queues the new `inst` to be visited next.
    pub fn push_new(&mut self, inst: Inst) -> Value {
        self.fresh.push(inst);
        inst.into()
    }

    pub fn revisit(&mut self, inst: Inst) {
        self.body.mark_for(inst, Peephole::Combine);
        if std::mem::take(&mut self.is_settled[inst]) {
            self.revisits.push_back(inst);
        }
    }

    fn revisit_users(&mut self, inst: Inst) {
        for user in self.body.users(inst) {
            if std::mem::take(&mut self.is_settled[user]) {
                self.revisits.push_back(user);
            }
        }
    }

    pub fn replace(&mut self, inst: Inst, value: Value) {
        self.revisit_users(inst);
        self.body.replace_uses(inst, value);
        self.erase(inst);
    }

    /// Changes an operand in a way that leaves the result of `inst` as it is.
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: Value) -> Value {
        let old = self.body.operand(inst, index);
        self.body.set_operand(inst, index, value);
        self.release(old);
        inst.into()
    }

    /// Erases or revisits `value`, which has lost a use.
    #[doc(alias = "handleUseCountDecrement")]
    pub fn release(&mut self, value: Value) {
        match value.as_inst() {
            Some(inst) if is_dead(self.body, self.symbols, inst) => self.erase(inst),
            Some(inst) => self.revisit_after_release(inst),
            None => {}
        }
    }

    fn revisit_after_release(&mut self, inst: Inst) {
        if let Some(only) = self.body.single_use(inst) {
            self.revisit(inst);
            self.revisit(only.user);
            // Patterns are seldom deeper than this.
            if let Some(next) = self.body.single_use(only.user) {
                self.revisit(next.user);
            }
        } else if matches!(self.body.op(inst), Op::Alloca(_) | Op::Call(..)) {
            self.revisit(inst);
        }
    }

    /// Erases the unused `inst`, whatever its effects, and what that leaves dead.
    pub fn erase(&mut self, inst: Inst) {
        let mut released: SmallVec<[Inst; 16]> = smallvec![];
        let mut dead = Some(inst);
        while let Some(inst) = dead.take() {
            released.extend(self.body.operands(inst).filter_map(Value::as_inst));
            erase_salvaging(self.body, inst);
            while dead.is_none()
                && let Some(operand) = released.pop()
            {
                match operand {
                    _ if !self.body.contains(operand) => {}
                    _ if is_dead(self.body, self.symbols, operand) => dead = Some(operand),
                    _ => self.revisit_after_release(operand),
                }
            }
        }
    }
}
