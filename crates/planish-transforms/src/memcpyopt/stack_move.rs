//! Stack-move optimization: merging two allocas where all of one is copied to the other, which was not yet in use.

use planish_analysis::{Extent, ObjectKind, for_each_pointer_use};
use planish_ir::{Body, CaptureParts, Inst, ModRef, Position, Value, decline, explain};
use smallvec::SmallVec;

use super::{MemCpyOpt, MemTransfer, drop_alias_metadata, raise_align, slot_align};
use planish_utils::is_lifetime_marker;

type Users = SmallVec<[Inst; 16]>;

impl MemCpyOpt<'_> {
    #[doc(alias = "performStackMoveOptzn")]
    pub(super) fn optimize_stack_move(&mut self, body: &mut Body, copy: &MemTransfer) -> Option<()> {
        let MemTransfer { to, from, .. } = copy;
        let (source, destination) = (from.pointer.as_inst()?, to.pointer.as_inst()?);
        let align = slot_align(body, to.pointer).filter(|_| slot_align(body, from.pointer).is_some())?;
        let is_whole = |region| {
            let object = self.aliasing.object(region);
            object.kind == ObjectKind::Slot && object.size.is_some() && object.size == region.size()
        };
        if !is_whole(to.region)
            || !is_whole(from.region)
            || source == destination
            || body.ty(source) != body.ty(destination)
        {
            return None;
        }
        let (source_users, shows_source) = self.uncaptured_users(body, from.pointer)?;
        let (destination_users, shows_destination) = self.uncaptured_users(body, to.pointer)?;
        if shows_source && shows_destination {
            return decline!(body, copy.inst, "its slots are not merged: their addresses may be compared");
        }
        let accesses = |users: &Users| -> Users {
            users.iter().copied().filter(|&user| user != copy.inst && !is_lifetime_marker(body, user)).collect()
        };

        // The destination is used only after the copy, and from then on the two are never told apart.
        let (source_accesses, destination_accesses) = (accesses(&source_users), accesses(&destination_users));
        if !destination_accesses.iter().all(|&user| self.dom.dominates_inst(body, copy.inst, user)) {
            return None;
        }
        let overlapping: Users = source_accesses
            .iter()
            .copied()
            .filter(|&user| self.may_run_between(body, copy.inst, user, &destination_accesses))
            .collect();
        let (of_source, of_destination) =
            (self.effect_of(body, &overlapping, from.pointer), self.effect_of(body, &destination_accesses, to.pointer));
        let is_copied_again = self.order.cycle_start(body, body.block_of(copy.inst)).is_some();
        let keeps_source = !overlapping.is_empty()
            || is_copied_again && !self.restarts_lifetime_before(body, copy.inst, &source_users);
        if of_source.writes() || keeps_source && of_destination.writes() {
            return decline!(body, copy.inst, "its slots are not merged: one is written while both are in use");
        }
        explain!(body, copy.inst, "erased: its two slots become one");

        for user in source_users.into_iter().chain(destination_users) {
            if !body.contains(user) {
                continue;
            }
            if user == copy.inst || is_lifetime_marker(body, user) {
                body.erase(user);
            } else {
                drop_alias_metadata(body, user);
            }
        }
        if body.comes_before(destination, source) {
            body.move_inst(source, Position::Before(destination));
        }
        raise_align(body, from.pointer, align);
        body.replace_and_erase(destination, source);
        Some(())
    }

    /// The instructions that access `slot`, if no others can, and whether they may look at its address.
    fn uncaptured_users(&self, body: &Body, slot: Value) -> Option<(Users, bool)> {
        let (mut users, mut parts) = (Users::new(), CaptureParts::empty());
        let saw_all = for_each_pointer_use(self.symbols, body, slot, |operand, captured| {
            parts |= captured;
            users.push(operand.user);
        });
        (saw_all && CaptureParts::ADDRESS.contains(parts)).then_some((users, !parts.is_empty()))
    }

    fn effect_of(&mut self, body: &Body, users: &[Inst], slot: Value) -> ModRef {
        let region = self.aliasing.region(body, slot, Extent::Anywhere);
        users.iter().fold(ModRef::None, |effect, &user| effect | self.aliasing.effect(body, user, region))
    }

    /// Whether `inst` may run after `copy` while the destination, which `later` access, is still in use.
    fn may_run_between(&self, body: &Body, copy: Inst, inst: Inst, later: &[Inst]) -> bool {
        let place = |inst| self.order.place(body, body.block_of(inst));
        if self.order.cycle_start(body, body.block_of(copy)).is_none() {
            return place(inst) > place(copy) || place(inst) == place(copy) && body.comes_before(copy, inst);
        }
        // In a loop, what dominates the copy runs again, but cannot reach what the copy dominates except through it.
        later.contains(&inst) || !self.dom.dominates_inst(body, inst, copy)
    }

    /// Whether the source starts a new lifetime between any two runs of `copy`, before anything else accesses it.
    fn restarts_lifetime_before(&self, body: &Body, copy: Inst, source_users: &[Inst]) -> bool {
        let source = body.operand(copy, 1);
        let mut earlier = super::preceding(body, copy);
        let start = earlier.find(|&inst| is_lifetime_marker(body, inst) && super::starts_lifetime(body, inst, source));
        start.is_some_and(|start| {
            source_users
                .iter()
                .all(|&user| is_lifetime_marker(body, user) || self.dom.dominates_inst(body, start, user))
        })
    }
}
