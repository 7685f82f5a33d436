//! What is worth another look: the instructions near an edit, and the functions that have gained new code.
//!
//! Most instructions are the same from one run of a peephole pass to the next, and so is most of an inlined body. An
//! edit marks its instruction, and a pass that takes the mark hands a weaker one on to the users. A missing mark can
//! only cost a fold.

use super::{Body, Inst, linked};

/// A search for local rewrites, each of which keeps its own marks.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Peephole {
    /// For an existing value that equals the instruction.
    Simplify = 0,
    /// For cheaper instructions, which also depends on how often the operands are used.
    Combine = 4,
}

/// An edit matters to its instruction, that one's users and theirs. Patterns are seldom deeper.
const REACH: u8 = 3;

/// For each [`Peephole`], how many levels of users an edit has yet to reach, counting the instruction itself.
#[derive(Clone, Copy)]
pub(super) struct Marks(u8);

impl Marks {
    pub(super) const EDITED: Self = Self(REACH << Peephole::Simplify as u8 | REACH << Peephole::Combine as u8);

    #[inline]
    fn reach(self, peephole: Peephole) -> u8 {
        self.0 >> peephole as u8 & 0xF
    }

    #[inline]
    fn set_reach(&mut self, peephole: Peephole, reach: u8) {
        self.0 = self.0 & !(0xF << peephole as u8) | reach << peephole as u8;
    }

    #[inline]
    pub(super) fn note_lost_use(&mut self) {
        self.set_reach(Peephole::Combine, REACH);
    }
}

impl Body {
    /// Whether `inst` is new or near an edit since this was last asked for `peephole`. Ask before its users.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn take_mark(&mut self, inst: Inst, peephole: Peephole) -> bool {
        let index = self.check_inst(inst);
        let reach = self.slots[index].marks.reach(peephole);
        if reach == 0 {
            return false;
        }
        self.slots[index].marks.set_reach(peephole, 0);
        let mut next = linked(self.places[index].first_use).filter(|_| reach > 1);
        while let Some(at) = next {
            let operand = self.operands[at as usize];
            let marks = &mut self.slots[operand.user.index() as usize].marks;
            marks.set_reach(peephole, marks.reach(peephole).max(reach - 1));
            next = linked(operand.next);
        }
        true
    }

    /// Has every [`Peephole`] look at `inst` again, and at its users.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn mark(&mut self, inst: Inst) {
        let index = self.check_inst(inst);
        self.slots[index].marks = Marks::EDITED;
    }

    /// Has `peephole` look at `inst` again, but not at its users.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn mark_for(&mut self, inst: Inst, peephole: Peephole) {
        let index = self.check_inst(inst);
        let marks = &mut self.slots[index].marks;
        marks.set_reach(peephole, marks.reach(peephole).max(1));
    }

    /// Has the passes of the pipeline's next `cleanup(...)` group run on this function.
    #[doc(hidden)]
    pub fn request_cleanup(&mut self) {
        self.needs_cleanup = true;
    }

    /// Whether a cleanup has been requested since this was last asked.
    #[doc(hidden)]
    pub fn take_cleanup_request(&mut self) -> bool {
        std::mem::take(&mut self.needs_cleanup)
    }
}
