//! Sinking a copy to the paths that read it.
//!
//! Rust moves a value into a temporary so that a cleanup can drop it. Once the normal path reads the original
//! instead, only unwinding needs the copy.

use planish_analysis::{Extent, ObjectKind, for_each_pointer_use};
use planish_ir::{Block, Body, Inst, ModRef, Position, explain, print};
use planish_utils::is_lifetime_marker;
use smallvec::SmallVec;

use super::{MemCpyOpt, drop_alias_metadata};

/// A slot with more users is left alone.
const MAX_USERS: usize = 16;
/// How far up the dominator tree a block above all the users is looked for.
const MAX_HEIGHT: usize = 16;

impl MemCpyOpt<'_> {
    pub(super) fn sink_copy(&mut self, body: &mut Body, inst: Inst) -> Option<()> {
        let copy = body.contains(inst).then(|| self.copy(body, inst))??;
        let (slot, home) = (self.aliasing.object(copy.to.region), body.block_of(inst));
        if slot.kind != ObjectKind::Slot || slot.root.as_inst().is_none() {
            return None;
        }
        let (mut users, mut is_captured) = (SmallVec::<[Block; 4]>::new(), false);
        let saw_all = for_each_pointer_use(self.symbols, body, slot.root, |operand, captured| {
            is_captured |= !captured.is_empty();
            if operand.user != inst && !is_lifetime_marker(body, operand.user) {
                users.push(body.block_of(operand.user));
            }
        });
        // In a loop, a pointer that was kept could read the copy anywhere, and a later iteration could read a part.
        let may_last = is_captured || slot.size.is_none() || copy.to.region.size() != slot.size;
        if !saw_all || users.len() > MAX_USERS || may_last && self.order.cycle_start(body, home).is_some() {
            return None;
        }
        let above = std::iter::successors(users.first().copied(), |&block| self.dom.idom(body, block));
        let mut above = above.take(MAX_HEIGHT).take_while(|&block| block != home);
        let target = above.find(|&block| users.iter().all(|&user| self.dom.dominates(body, block, user)))?;
        let first = match body.insertion_point(target)? {
            Position::After(last) => body.next_inst(last)?,
            _ => body.first_inst(target)?,
        };
        if !self.is_conditional(body, home, target) {
            return None;
        }

        let whole = self.aliasing.region(body, slot.root, Extent::Anywhere);
        let touched = self.search_back(body, first, |pass, earlier| {
            earlier == inst || pass.aliasing.effect(body, earlier, whole) != ModRef::None
        });
        if touched != Some(inst) || !self.may_delay_read(body, inst, first, copy.from.region) {
            return None;
        }
        explain!(body, inst, "moved to {}, the only way to what reads it", print::quoted(body, target));
        body.move_inst(inst, Position::Before(first));
        drop_alias_metadata(body, inst);
        Some(())
    }

    /// Whether `target` is on one side of a branch below `home`, rather than a place where paths only meet again.
    fn is_conditional(&self, body: &Body, home: Block, target: Block) -> bool {
        let is_side = |block| body.single_predecessor(block).is_some_and(|above| body.successors(above).len() > 1);
        let is_pad = body.first_non_phi(target).is_some_and(|first| body.op(first).is_exception_pad());
        let is_on_side = std::iter::successors(Some(target), |&block| self.dom.idom(body, block))
            .take(MAX_HEIGHT)
            .take_while(|&block| block != home)
            .any(is_side);
        is_pad || is_on_side
    }
}
