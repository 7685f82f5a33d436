//! Loads of partly poison memory, under [`CompareOptions::keeps_poison_in_bytes`](crate::CompareOptions).
//!
//! By LangRef such a load is all poison. But a load may be doing the work of a `memcpy`, and the IR has no byte type
//! to say so. A target may therefore count on its other bytes, and a source's load that is only stored again must
//! deliver them. Any other load of a source is all poison, which excuses the most.

use planish_ir::Op;

use super::Machine;
use crate::fault::Result;
use crate::memory::{Byte, Place};
use crate::value::{Scalar, State, Word};

impl Machine<'_> {
    /// What a load of `scalar` from `place` gives, if a byte there is poison.
    #[cold]
    pub(super) fn load_with_poison(&mut self, place: Place, scalar: Scalar) -> Result<Word> {
        let bytes = &mut [Byte::default(); 8][..scalar.bytes() as usize];
        self.memory.read(place, bytes)?;
        let is_poison = |byte: &Byte| byte.state.contains(State::POISON);
        let is_source = self.evaluator.is_source();
        if bytes.iter().all(is_poison) || !scalar.width.is_multiple_of(8) || is_source && !self.is_at_copy() {
            return Ok(Word::POISON);
        }
        bytes.iter_mut().filter(|byte| is_poison(byte)).for_each(|byte| *byte = Byte::undef());
        let mut word = self.memory.encoding.decode_word(bytes, scalar.width);
        word.state.set(State::STORES_POISON, is_source);
        Ok(word)
    }

    /// Whether the instruction that is running is a load whose result is only stored.
    fn is_at_copy(&self) -> bool {
        let Some(code) = self.frames.last().map(|frame| frame.linked.code) else { return false };
        let (Some(body), load) = (self.program.body(code.function), code.insts[self.pc]) else { return false };
        matches!(body.op(load), Op::Load(_))
            && body.uses(load).all(|operand| matches!(body.op(operand.user), Op::Store(_)) && operand.index == 0)
    }
}
