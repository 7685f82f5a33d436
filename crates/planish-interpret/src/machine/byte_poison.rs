//! Loads of partly poison memory, under [`CompareOptions::keeps_poison_in_bytes`](crate::CompareOptions).
//!
//! By LangRef such a load is all poison. But a load may be doing the work of a `memcpy`, and the IR has no byte type
//! to say so. A target may therefore count on its other bytes, and a source's load that is only stored again must
//! deliver them. Any other load of a source is all poison, which excuses the most.

use planish_ir::Op;

use super::Machine;
use crate::code::Reg;
use crate::memory::Byte;
use crate::value::{Scalar, Shape, State, Word};

impl Machine<'_> {
    /// What a load of `scalar` from `bytes` gives, if one of them is poison.
    #[cold]
    pub(super) fn load_with_poison(&self, bytes: &mut [Byte], scalar: Scalar) -> Word {
        let is_poison = |byte: &Byte| byte.state.contains(State::POISON);
        let is_source = self.evaluator.is_source();
        if bytes.iter().all(is_poison) || !scalar.width.is_multiple_of(8) || is_source && !self.is_at_copy() {
            return Word::POISON;
        }
        bytes.iter_mut().filter(|byte| is_poison(byte)).for_each(|byte| *byte = Byte::undef());
        let mut word = self.memory.encoding.decode_word(bytes, scalar.width);
        word.state.set(State::STORES_POISON, is_source);
        word
    }

    /// The same for each lane of the vector that was loaded into `result`, since it may join such loads.
    pub(super) fn load_lanes_with_poison(&mut self, result: Reg, shape: &Shape, bytes: &mut [Byte]) {
        let [part] = shape.parts[..] else { return };
        if part.scalar.words() != 1 || !part.scalar.width.is_multiple_of(8) {
            return;
        }
        let lanes = bytes[part.offset as usize..].chunks_mut(part.scalar.bytes() as usize).take(part.lanes as usize);
        for (lane, bytes) in lanes.enumerate() {
            if self.words_mut(result)[lane].is_poison() {
                self.words_mut(result)[lane] = self.load_with_poison(bytes, part.scalar);
            }
        }
    }

    /// Whether the instruction that is running is a load whose result is only stored.
    fn is_at_copy(&self) -> bool {
        let Some(code) = self.frames.last().map(|frame| frame.linked.code) else { return false };
        let (Some(body), load) = (self.program.body(code.function), code.insts[self.pc]) else { return false };
        matches!(body.op(load), Op::Load(_))
            && body.uses(load).all(|operand| matches!(body.op(operand.user), Op::Store(_)) && operand.index == 0)
    }
}
