//! What a language's runtime needs of the machine beyond checked accesses: its own data, and the stack of calls.

use planish_ir::Type;

use super::Machine;
use crate::code::{Clause, Step};
use crate::fault::{Result, Rule, require};
use crate::memory::{Byte, Fill, ObjectKind, Place};
use crate::value::{Shapes, Word};

/// An external call that can be answered again, as `setjmp` is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JumpTarget {
    /// The number of calls that were in progress.
    pub(crate) depth: u64,
    /// Tells the innermost of them from later calls at that depth.
    pub(crate) started_at: u64,
    pub(crate) pc: u64,
    pub(crate) stack: u64,
}

impl<'p> Machine<'p> {
    /// The number of calls in progress.
    pub(crate) fn depth(&self) -> usize {
        self.frames.len()
    }

    /// The clauses of the landing pad that an exception would meet in the call at `depth`, from 0.
    pub(crate) fn clauses_at(&self, depth: usize) -> &'p [Clause] {
        let Step::Call(site) = &self.frames[depth].linked.code.steps[self.pc_at(depth)] else { return &[] };
        site.handler.iter().flatten().next().map_or(&[], |handler| &handler.clauses)
    }

    /// Forgets an exception that has been destroyed.
    pub(crate) fn forget_exception(&mut self, pointer: Word) {
        self.thrown.remove(&pointer.bits);
    }

    /// The external call that is waiting.
    pub(crate) fn jump_target(&self) -> JumpTarget {
        JumpTarget {
            depth: self.frames.len() as u64,
            started_at: self.frames.last().map_or(0, |frame| frame.started_at),
            pc: self.pc as u64,
            stack: self.save_stack().bits,
        }
    }

    /// Undefined behaviour, unless the function that `target` is in is still running.
    pub(crate) fn check_jump(&self, target: JumpTarget) -> Result<()> {
        let frame = self.frames.get((target.depth as usize).wrapping_sub(1));
        let frame = frame.filter(|frame| frame.started_at == target.started_at);
        let step = frame.and_then(|frame| frame.linked.code.steps.get(target.pc as usize));
        require(matches!(step, Some(Step::Call(_))), Rule::LongJump)
    }

    /// Abandons the calls that were made since `target`, which then waits for an answer again.
    pub(crate) fn jump(&mut self, target: JumpTarget) -> Result<()> {
        self.check_jump(target)?;
        while self.frames.len() as u64 > target.depth {
            self.leave();
        }
        self.restore_stack(Word::new(target.stack));
        self.pc = target.pc as usize;
        Ok(())
    }

    /// Uninitialized memory that lasts until the innermost call ends.
    pub(crate) fn allocate_on_stack(&mut self, size: u64, align: u64) -> Result<Word> {
        let pointer = self.memory.allocate(ObjectKind::Stack, size, align, Fill::Undef, 64)?;
        self.stack_objects.push((pointer.provenance.object, true));
        Ok(pointer)
    }

    /// Stores a value of any type, at any alignment.
    pub(crate) fn store_value(&mut self, pointer: Word, ty: Type, words: &[Word]) -> Result<()> {
        let shape = Shapes::new(self.program.symbols(), 1).of(ty)?;
        let mut bytes = vec![Byte::default(); shape.size as usize];
        self.memory.encoding.encode(&shape, words, &mut bytes);
        self.write_each(pointer, bytes.len() as u64, |index| bytes[index])
    }

    /// Loads a value of any type, at any alignment.
    pub(crate) fn load_value(&mut self, pointer: Word, ty: Type, words: &mut [Word]) -> Result<()> {
        let shape = Shapes::new(self.program.symbols(), 1).of(ty)?;
        let bytes = self.read_range(pointer, shape.size.into())?;
        self.memory.encoding.decode(&shape, &bytes, words);
        Ok(())
    }

    /// The `length` bytes at `pointer`, defined or not.
    pub(crate) fn read_range(&mut self, pointer: Word, length: u64) -> Result<Vec<Byte>> {
        let mut bytes = Vec::new();
        if let Some(place) = self.access_range(pointer, length, false)? {
            self.memory.for_each_run(place, length, false, |_, run| bytes.extend_from_slice(run))?;
        }
        Ok(bytes)
    }

    /// Stores `width` bits in the runtime's own data, which the program may have declared constant.
    pub(crate) fn initialize(&mut self, pointer: Word, width: u32, value: Word) -> Result<()> {
        let bytes = &mut [Byte::default(); 8][..width as usize / 8];
        self.memory.encoding.encode_word(value, width, bytes);
        let object = self.memory.object_of(pointer)?.ok_or(Rule::OutOfBounds)?;
        let offset = self.memory[object].offset_of(pointer.bits, bytes.len() as u64).ok_or(Rule::OutOfBounds)?;
        self.memory.write(Place { object, offset }, bytes)
    }
}
