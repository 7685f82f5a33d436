//! Edges that give a phi a value which its block cannot survive, such as a null that it reads through.
//!
//! Rust's `unwrap_unchecked` leaves these, in every loop over the characters of a string for one.

use planish_analysis::{Patterns, Simplifier};
use planish_ir::{Block, Flags, Inst, Intrinsic, Op, Value};
use planish_utils::bypass::phi_translate;

use super::{Applied, SimplifyCfg};

/// How many instructions of the block, phis included, are looked at.
const MAX_DISTANCE: usize = 16;

impl SimplifyCfg<'_, '_> {
    /// Drops an edge out of `block` that is certain to lead to undefined behaviour.
    #[doc(alias = "removeUndefIntroducingPredecessor")]
    pub(super) fn remove_undefined_edge(&mut self, block: Block) -> Applied {
        let body = &*self.body;
        let undefined = body.successors(block).find(|&next| next != block && self.is_undefined_edge(block, next))?;
        let other = body.successors(block).find(|&next| next != undefined);
        self.spend_on_successors(block)?;
        match other {
            Some(other) => self.jump(block, other),
            None => self.replace_terminator(block, Op::Unreachable, &[], |_, _| {}),
        }
        Some(())
    }

    #[doc(alias = "passingValueIsAlwaysUndefined")]
    fn is_undefined_edge(&self, from: Block, to: Block) -> bool {
        let body = &*self.body;
        if !body
            .first_inst(to)
            .is_some_and(|first| body.op(first).is_phi() && body.incoming(first).len() <= MAX_DISTANCE)
        {
            return false;
        }
        let has_constant = |phi| body.incoming_from(phi, from).is_some_and(|input| input.as_const().is_some());
        if !body.phis(to).take(MAX_DISTANCE).any(has_constant) {
            return false;
        }
        for inst in body.insts(to).take(MAX_DISTANCE) {
            let is_undefined = match body.op(inst) {
                Op::Load(access) | Op::Store(access) if !access.volatile => {
                    body.address(inst).is_some_and(|address| self.is_null_on_edge(address, from, to))
                }
                Op::Call(..) if body.intrinsic(inst) == Some(Intrinsic::ASSUME) => {
                    self.is_false_on_edge(body.operand(inst, 0), from, to)
                }
                op if op.can_access_memory() && !self.symbols.always_continues(body, inst) => return false,
                _ => false,
            };
            if is_undefined {
                return true;
            }
        }
        false
    }

    /// The instruction of `block` that gives `value`.
    fn defined_in(&self, value: Value, block: Block) -> Option<(Inst, Op)> {
        self.body.definition(value).filter(|&(inst, _)| self.body.block_of(inst) == block)
    }

    fn is_null_on_edge(&self, address: Value, from: Block, to: Block) -> bool {
        let body = &*self.body;
        let base = match self.defined_in(address, to) {
            Some((gep, Op::Gep(_))) if body.flags(gep).contains(Flags::INBOUNDS) => body.operand(gep, 0),
            _ => address,
        };
        matches!(self.defined_in(base, to), Some((_, Op::Phi)))
            && phi_translate(body, base, to, from).as_const().is_some_and(|input| self.symbols.is_zero(input))
            && !self.facts().null_is_valid(body.ty(base))
    }

    fn is_false_on_edge(&self, condition: Value, from: Block, to: Block) -> bool {
        let body = &*self.body;
        // Only constants are put in, as any other input may be a value of an earlier iteration.
        let on_edge = |value| Some(phi_translate(body, value, to, from)).filter(|input| input.as_const().is_some());
        let value = match self.defined_in(condition, to) {
            Some((_, Op::Phi)) => on_edge(condition),
            Some((test, Op::ICmp(_) | Op::Cast(_) | Op::Binary(_))) => {
                Simplifier::new(self.symbols, body).inst_with(test, |operand| on_edge(operand).unwrap_or(operand))
            }
            _ => None,
        };
        value.is_some_and(|value| body.is_zero(value))
    }
}
