//! An object that the program is certain to dereference later is alive now.

use planish_ir::{Block, Body, Inst, Op, Symbols, Value};
use smallvec::SmallVec;

use crate::classes::{Dispatch, Send};
use crate::model::identity;

/// How many instructions one search looks at.
const MAX_STEPS: usize = 256;

/// Whether every path from `start` soon reads or writes the object with this identity, or sends it a message.
pub(super) fn is_dereferenced_after(symbols: &Symbols, body: &Body, object: Value, start: Inst) -> bool {
    let mut search = Search { symbols, body, object, steps: 0, proved: SmallVec::new() };
    match body.next_inst(start) {
        Some(next) => search.holds_from(next),
        None => search.holds_after(body.block_of(start)),
    }
}

struct Search<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    object: Value,
    /// A loop that may never dereference the object uses these up.
    steps: usize,
    /// The blocks from whose ends every path does.
    proved: SmallVec<[Block; 8]>,
}

impl Search<'_> {
    fn holds_from(&mut self, first: Inst) -> bool {
        let body = self.body;
        for inst in std::iter::successors(Some(first), |&inst| body.next_inst(inst)) {
            self.steps += 1;
            if self.steps > MAX_STEPS || self.object == inst {
                return false;
            }
            if self.dereferenced(inst) == Some(self.object) {
                return true;
            }
        }
        self.holds_after(body.block_of(first))
    }

    fn holds_after(&mut self, block: Block) -> bool {
        let body = self.body;
        if self.proved.contains(&block) {
            return true;
        }
        let holds = body.successors(block).next().is_some()
            && body.successors(block).all(|next| body.insts(next).next().is_some_and(|first| self.holds_from(first)));
        self.proved.extend(holds.then_some(block));
        holds
    }

    fn dereferenced(&self, inst: Inst) -> Option<Value> {
        let body = self.body;
        let pointer = match body.op(inst) {
            Op::Load(_) | Op::Store(_) => {
                let address = body.address(inst)?;
                match body.definition(address) {
                    Some((gep, Op::Gep(_))) => body.operand(gep, 0),
                    _ => address,
                }
            }
            _ => Send::of(self.symbols, body, inst).filter(|send| send.dispatch == Dispatch::Receiver)?.receiver,
        };
        Some(identity(body, pointer))
    }
}
