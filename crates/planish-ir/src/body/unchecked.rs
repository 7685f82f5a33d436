//! Building a body from a file, which may be ill-typed and may use a value before it defines it.

use super::handle::CONST;
use super::{Block, Body, Inst, Position, State, Value};
use crate::{Attachments, Const, Flags, Loc, Op, Type};

/// The edits that only a parser, a reader or the inliner needs.
///
/// Handles are still checked, but types are not: a loader calls [`Body::check_types`] itself, so that a broken
/// rule is an error in the input and not a panic. Jump targets and a phi's sources must be blocks.
pub struct Unchecked<'body>(&'body mut Body);

impl<'body> Unchecked<'body> {
    /// Allows one unchecked edit of `body`.
    #[inline]
    pub fn new(body: &'body mut Body) -> Self {
        Self(body)
    }

    /// Makes room for about this much more. A body with no instruction yet gets no more than that.
    pub fn reserve(self, insts: usize, operands: usize) {
        fn reserve<T>(items: &mut Vec<T>, more: usize, is_exact: bool) {
            if is_exact { items.reserve_exact(more) } else { items.reserve(more) }
        }
        let is_exact = self.0.inst_count == 0;
        reserve(&mut self.0.slots, insts, is_exact);
        reserve(&mut self.0.places, insts, is_exact);
        reserve(&mut self.0.notes, insts, is_exact);
        reserve(&mut self.0.operands, operands, is_exact);
    }

    /// Makes room for `count` more blocks.
    pub fn reserve_blocks(self, count: usize) {
        self.0.blocks.reserve_exact(count);
    }

    /// Adds an instruction at the end of `block`. Records put at that end so far now come before it.
    #[inline]
    #[track_caller]
    pub fn append(self, block: Block, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        self.0.check_values(operands);
        let inst = self.0.insert_untyped(Position::End(block), op, ty, operands);
        self.0.slots[inst.index()].flags = flags;
        inst
    }

    /// Copies `inst` of `source` to `position`, with `operands` of the types that it has there. The copy keeps what
    /// the peephole passes know of the original, unless an argument or an instruction has become something else.
    #[inline]
    #[track_caller]
    pub fn copy(
        self,
        position: Position,
        source: &Body,
        inst: Inst,
        op: Op,
        operands: &[Value],
        (loc, attachments): (Option<Loc>, Attachments),
    ) -> Inst {
        self.0.check_values(operands);
        let slot = source.slots[source.check_inst(inst)];
        let copy = self.0.insert_untyped(position, op, slot.ty, operands);
        self.0.set_attachments(copy, attachments);
        let is_alike = |(old, new): (Value, &Value)| old.as_arg().is_none() && old.raw.tag() == new.raw.tag();
        let copied = &mut self.0.slots[copy.index()];
        let keeps_flags = slot.flags.is_empty() || op == slot.op;
        copied.flags = if keeps_flags { slot.flags } else { slot.flags & self.0.cx.allowed_flags(op, slot.ty) };
        if source.operands(inst).zip(operands).all(is_alike) {
            copied.marks = slot.marks;
        }
        let notes = &mut self.0.notes[copy.index()];
        (notes.name, notes.loc) = (source.notes[inst.index()].name, loc);
        copy
    }

    /// A block that can be jumped to, but has no place until [`Self::place_block`].
    pub fn reserve_block(self) -> Block {
        let index = self.0.new_block_slot();
        self.0.block_handle(index)
    }

    /// Makes a reserved block the last.
    #[track_caller]
    pub fn place_block(self, block: Block) {
        assert!(self.0.blocks[self.0.check_block(block)].state == State::Reserved, "this block has a place already");
        self.0.link_block(block.index, self.0.last_block);
    }

    /// Makes `address`, from [`Context::new_block_address`](crate::Context::new_block_address), name `block`.
    #[track_caller]
    pub fn bind_address(self, block: Block, address: Const) {
        assert!(!self.0.is_address_taken(block), "a block has only one address");
        self.0.bind_address(block, address);
    }

    /// Stands for a value that comes later in the file, until [`Self::resolve`]. Only its type may be read.
    pub fn placeholder(self, ty: Type) -> Value {
        let index = self.0.new_value_slot(ty, State::Reserved);
        self.0.inst_handle(index).into()
    }

    /// Replaces a placeholder by the value that it stood for, which must have its type.
    #[track_caller]
    pub fn resolve(self, placeholder: Value, value: Value) {
        let slot = placeholder.local_index().filter(|&index| self.0.slots[index].state == State::Reserved);
        let Some(index) = slot else { panic!("this value is not a placeholder") };
        self.0.replace_uses(placeholder, value);
        self.0.slots[index].state = State::Erased;
    }

    /// Says that [`Body::check_types`] has passed every instruction, so that the verifier need not ask it again.
    pub fn note_well_typed(self) {
        self.0.well_typed = Some(self.0.snapshot(super::Aspect::Code));
    }

    /// Returns the spare room to the allocator, once the body is complete.
    pub fn finish(self) {
        // Allocators shrink in place, and so keep the room, unless most of it is spare.
        fn trim<T: Copy>(items: &mut Vec<T>) {
            if items.capacity() > items.len() + items.len() / 8 + 1 {
                *items = items.to_vec();
            }
        }
        trim(&mut self.0.slots);
        trim(&mut self.0.places);
        trim(&mut self.0.notes);
        trim(&mut self.0.blocks);
        trim(&mut self.0.operands);
        trim(&mut self.0.records);
    }
}

impl Body {
    /// The constant operands of instructions and debug records, with repeats, in a body that has only been added to.
    #[doc(hidden)]
    pub fn loaded_constants(&self) -> impl Iterator<Item = Const> {
        let constants = self.operands.iter().filter(|operand| operand.value.tag() == CONST);
        constants.map(|operand| Const::from_bits(operand.value.index()))
    }

    /// Whether the code is still that of [`Unchecked::note_well_typed`].
    #[doc(hidden)]
    pub fn is_known_well_typed(&self) -> bool {
        self.well_typed.is_some_and(|checked| checked.is_current(self))
    }
}
