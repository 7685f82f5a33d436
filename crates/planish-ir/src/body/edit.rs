//! Creating, changing, moving, replacing and erasing instructions.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::handle::{BLOCK, CONST};
use super::uses::User;
use super::{
    Aspect, Block, Body, Change, Inst, Marks, NONE, Position, Slot, Span, State, Use, Value, declared_scopes, linked,
};
use crate::{Attachments, Const, Flags, Loc, Md, MdKind, Op, Str, Type, print};

/// Creating and moving instructions. [`Body::at`] gives a builder with a method for each kind.
impl Body {
    /// Creates an instruction at `position`, with no name, flags or location. Its [`Op`] lists the operands.
    #[doc(alias = "insertBefore")]
    #[track_caller]
    pub fn insert(&mut self, position: Position, op: Op, ty: Type, operands: &[Value]) -> Inst {
        self.require_well_typed(op, ty, operands);
        self.insert_untyped(position, op, ty, operands)
    }

    #[track_caller]
    pub(super) fn require_well_typed(&self, op: Op, ty: Type, operands: &[Value]) {
        self.check_values(operands);
        self.cx.assert_owns(ty);
        self.cx.assert_owns_op(op);
        if let Err(rule) = self.check_types(op, ty, operands) {
            self.ill_typed(rule, op, ty, operands);
        }
    }

    /// The operands must be this body's.
    #[inline]
    #[track_caller]
    pub(super) fn insert_untyped(&mut self, position: Position, op: Op, ty: Type, operands: &[Value]) -> Inst {
        self.resolve(position);
        let index = self.new_slot(Slot::new(op, ty, State::Placed));
        self.slots[index as usize].operands =
            self.new_operands(User::inst(index), operands.iter().map(|value| value.raw));
        self.place_inst(index, position);
        self.count_placement(op);
        self.log(Change::Created, self.inst_handle(index));
        self.inst_handle(index)
    }

    /// Creates a copy of `inst` at `position`, with its flags, name, location and metadata, and with each
    /// operand passed through `map`. The debug records before `inst` are not copied.
    ///
    /// The copy lacks what [`Self::move_inst`] would drop, and any `!llvm.loop`. A second declaration of an alias scope
    /// ends that scope's claims.
    #[track_caller]
    pub fn insert_copy(&mut self, position: Position, inst: Inst, map: impl FnMut(Value) -> Value) -> Inst {
        self.insert_copy_with_metadata(position, inst, self.metadata_at(inst, position), map)
    }

    /// [`Self::insert_copy`], for a caller that has proved that `attachments` hold for the copy.
    #[track_caller]
    pub fn insert_copy_with_metadata(
        &mut self,
        position: Position,
        inst: Inst,
        attachments: Attachments,
        map: impl FnMut(Value) -> Value,
    ) -> Inst {
        self.cx.assert_owns(attachments);
        let operands: SmallVec<[Value; 8]> = self.operands(inst).map(map).collect();
        let (slot, notes) = (self.slots[inst.index()], self.notes[inst.index()]);
        let copy = self.insert(position, slot.op, slot.ty, &operands);
        self.slots[copy.index()].flags = slot.flags;
        let copied = &mut self.notes[copy.index()];
        (copied.name, copied.loc) = (notes.name, notes.loc);
        match slot.op.is_terminator() {
            true => self.set_attachments(copy, attachments.without(&self.cx, MdKind::LOOP)),
            false => self.set_attachments(copy, attachments),
        }
        if declared_scopes(self, copy).is_some_and(|list| declared_scopes(self, inst) == Some(list)) {
            self.drop_scopes(&self.scopes_declared_by([inst]));
        }
        copy
    }

    /// Moves `inst` to `position`. The debug records before it stay behind.
    ///
    /// An access loses its alias scopes if it may cross the declaration of one, and its access groups if it may cross
    /// a back edge. Moving a declaration ends its scope's claims.
    #[doc(alias = "moveBefore")]
    #[track_caller]
    pub fn move_inst(&mut self, inst: Inst, position: Position) {
        self.resolve(position);
        self.set_attachments(inst, self.metadata_at(inst, position));
        self.drop_scopes(&self.scopes_declared_by([inst]));
        self.move_keeping_metadata(inst, position);
    }

    /// [`Self::move_inst`], for a caller that has proved that all metadata stays true.
    #[track_caller]
    pub fn move_keeping_metadata(&mut self, inst: Inst, position: Position) {
        let op = self.op(inst);
        self.resolve(position);
        if position != Position::Before(inst) && position != Position::After(inst) {
            self.trace_move(inst, || self.block_at(position));
            self.unplace_inst(inst.index);
            self.place_inst(inst.index, position);
            self.mark(inst);
            self.count_placement(op);
            self.log_change(inst);
        }
    }
}

/// Changing an instruction in place.
impl Body {
    /// Makes `value`, which must have the type of the operand that it replaces, operand `index` of `inst`.
    /// To change a jump's target and keep phis right, use [`Self::redirect_edge`]. Either way, the jump keeps its
    /// `!llvm.loop` only if it closes the same loop as before, by no new edge.
    #[doc(alias = "setOperand")]
    #[track_caller]
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        let (old, new) = (self.operand(inst, index), value.into());
        if old == new {
            return;
        }
        self.require_same_type(old, new);
        self.log_change(inst);
        let slot = self.slots[inst.index()];
        // These have operands that must be constants of a certain value.
        let constrained = matches!(slot.op, Op::Gep(_) | Op::ShuffleVector | Op::Switch | Op::LandingPad { .. });
        if constrained && old.as_const().is_some() || old.raw.tag() == BLOCK && new.raw.tag() != BLOCK {
            let mut operands: SmallVec<[Value; 8]> = self.operands(inst).collect();
            operands[index] = new;
            self.require_well_typed(slot.op, slot.ty, &operands);
        }
        if let Some((old, new)) = old.as_block().zip(new.as_block()).filter(|_| slot.op.is_terminator()) {
            return self.retarget_edge(inst, index, old, new);
        }
        let before = self.before_change(inst);
        self.retarget_use(slot.operands.start + index as u32, new.raw);
        self.mark(inst);
        self.trace_change(inst, before);
        if new.raw.tag() == BLOCK { self.count_placement(slot.op) } else { self.count_change(slot.op) }
    }

    /// Changes what `inst` does, keeping its operands, type and uses. Flags that `op` cannot carry are dropped.
    #[track_caller]
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        let slot = self.slots[self.check_inst(inst)];
        let same_role = std::mem::discriminant(&op) == std::mem::discriminant(&slot.op)
            || ![op, slot.op].iter().any(|op| op.is_phi() || op.is_terminator());
        if !same_role {
            self.refuse("a phi or terminator cannot change its kind in place: create the new one and replace it", inst);
        }
        let only_markings_differ = matches!((slot.op, op), (Op::Call(old, _), Op::Call(new, _))
            if (old.signature, old.bundles) == (new.signature, new.bundles));
        if only_markings_differ {
            self.cx.assert_owns_op(op);
        } else {
            let operands: SmallVec<[Value; 8]> = self.operands(inst).collect();
            self.require_well_typed(op, slot.ty, &operands);
        }
        let before = self.before_change(inst);
        let flags = slot.flags & self.cx.allowed_flags(op, slot.ty);
        self.slots[inst.index()] = Slot { op, flags, marks: Marks::EDITED, ..slot };
        self.trace_change(inst, before);
        self.count_change(if op.can_access_memory() { op } else { slot.op });
        self.log_change(inst);
    }

    /// Sets the flags of `inst`, which must be able to carry them.
    #[inline]
    #[track_caller]
    pub fn set_flags(&mut self, inst: Inst, mut flags: Flags) {
        let slot = self.slots[self.check_inst(inst)];
        // `inbounds` cannot outlive the `nusw` that it implies.
        if !flags.contains(Flags::NUSW) {
            flags.remove(Flags::INBOUNDS);
        }
        if flags == slot.flags {
            return;
        }
        if !self.cx.allowed_flags(slot.op, slot.ty).contains(flags) {
            let keywords: Vec<&str> = flags.keywords().collect();
            self.refuse(&format!("this instruction cannot be `{}`", keywords.join(" ")), inst);
        }
        let before = self.before_change(inst);
        self.slots[inst.index()] = Slot { flags, marks: Marks::EDITED, ..slot };
        self.trace_change(inst, before);
        self.count_change(slot.op);
    }

    /// Names an argument, block or instruction. If the name is taken, it prints with a number added.
    #[doc(alias = "setName")]
    #[inline]
    #[track_caller]
    pub fn set_name(&mut self, value: impl Into<Value>, name: Str) {
        let value = value.into();
        if self.name(value) == name {
            return;
        }
        self.cx.assert_owns(name);
        let index = value.raw.index() as usize;
        match value.raw.tag() {
            BLOCK => self.blocks[index].name = name,
            tag if tag != CONST && !self.slots[index].ty.is_void() => self.notes[index].name = name,
            _ => self.refuse("a constant, or an instruction with no result, cannot be named", value),
        }
        self.count_edit(Aspect::All);
    }

    /// Names `value` after `source`, with `suffix` added. If `source` has no name, neither has `value`.
    #[doc(alias = "takeName")]
    #[inline]
    #[track_caller]
    pub fn name_after(&mut self, value: impl Into<Value>, source: impl Into<Value>, suffix: &str) {
        let stem = self.name(source);
        if !stem.is_empty() {
            self.set_name(value, self.cx.intern([self.cx.str(stem), suffix.as_bytes()].concat()));
        }
    }

    /// Sets where in the source `inst` came from.
    #[doc(alias = "setDebugLoc")]
    #[inline]
    #[track_caller]
    pub fn set_loc(&mut self, inst: Inst, loc: Option<Loc>) {
        let index = self.check_inst(inst);
        self.cx.assert_owns(loc);
        self.notes[index].loc = loc;
        self.log_change(inst);
        self.count_edit(Aspect::All);
    }

    /// Replaces all the metadata on `inst`, other than its location.
    #[inline]
    #[track_caller]
    pub fn set_attachments(&mut self, inst: Inst, attachments: Attachments) {
        let index = self.check_inst(inst);
        self.cx.assert_owns(attachments);
        if self.notes[index].attachments != attachments {
            let before = self.before_change(inst);
            self.notes[index].attachments = attachments;
            self.mark(inst);
            self.trace_change(inst, before);
            self.count_change(self.slots[index].op);
            if let Some(users) = &mut self.scope_users {
                users.add(&self.cx, inst, attachments);
            }
            self.log_change(inst);
        }
    }

    /// Sets or removes the metadata of one kind on `inst`. That of [`MdKind::DBG`] is its location.
    #[doc(alias = "setMetadata")]
    #[track_caller]
    pub fn set_attachment(&mut self, inst: Inst, kind: MdKind, node: Option<Md>) {
        let old = self.attachments(inst);
        self.cx.assert_owns(kind);
        self.cx.assert_owns(node);
        if kind == MdKind::DBG && node.is_none_or(|node| node.as_loc().is_some()) {
            return self.set_loc(inst, node.and_then(Md::as_loc));
        }
        self.set_attachments(
            inst,
            node.map_or_else(|| old.without(&self.cx, kind), |node| old.with(&self.cx, kind, node)),
        );
    }

    /// Adds to `phi` the input for one more edge from `predecessor`.
    #[doc(alias = "addIncoming")]
    #[track_caller]
    pub fn add_incoming(&mut self, phi: Inst, value: impl Into<Value>, predecessor: Block) {
        let value = value.into();
        self.expect_op(phi, Op::Phi);
        self.require_same_type(phi.into(), value);
        self.check_block(predecessor);
        let before = self.before_change(phi);
        self.push_operand(phi.index, value.raw);
        self.push_operand(phi.index, Value::from(predecessor).raw);
        self.mark(phi);
        self.trace_change(phi, before);
        self.count_edit(Aspect::Code);
    }

    /// Keeps the inputs of `phi` for which `keep` holds, in their order.
    #[doc(alias = "removeIncomingValueIf")]
    #[track_caller]
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        self.expect_op(phi, Op::Phi);
        let span = self.slots[phi.index()].operands;
        let before = self.before_change(phi);
        let mut kept = span.start;
        for at in span.range().step_by(2) {
            let (value, block) = (self.operands[at].value, self.operands[at + 1].value);
            if keep(value.stamped(self.stamp), self.block_handle(block.index())) {
                if kept as usize != at {
                    self.retarget_use(kept, value);
                    self.operands[kept as usize + 1].value = block;
                }
                kept += 2;
            }
        }
        if kept - span.start != span.len {
            self.truncate_operands(phi.index, kept - span.start);
            self.mark(phi);
            self.trace_change(phi, before);
            self.count_edit(Aspect::Code);
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn require_same_type(&self, old: Value, new: Value) {
        let (expected, found) = (self.ty(old), self.ty(new));
        if expected != found {
            let (expected, new) = (print::ty(&self.cx, expected), print::typed_value(self, new));
            self.refuse(&format!("expected a value of type {expected}, not `{new}`, to stand for this"), old);
        }
    }
}

/// Replacing and erasing.
impl Body {
    /// Makes every instruction and debug record that uses `old`, an argument or instruction, use `new`.
    #[doc(alias("replaceAllUsesWith", "RAUW"))]
    #[track_caller]
    pub fn replace_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.retarget_uses_if(old, new, |_, _| true);
        if old == new {
            return;
        }
        if self.first_debug_use(old.raw) != NONE {
            self.retarget_chain(self.first_debug_use(old.raw), new.raw);
            self.count_edit(Aspect::All);
        }
        self.log(Change::Replaced(new), old);
        if let Some(watchers) = self.watchers_mut() {
            watchers.replaced(old, new);
        }
    }

    /// Makes the uses of `old` that `choose` picks use `new`, and returns how many. Debug records are left alone.
    #[doc(alias = "replaceUsesWithIf")]
    #[track_caller]
    pub fn replace_uses_if(
        &mut self,
        old: impl Into<Value>,
        new: impl Into<Value>,
        choose: impl FnMut(&Self, Use) -> bool,
    ) -> usize {
        let (old, new) = (old.into(), new.into());
        let replaced = self.retarget_uses_if(old, new, choose);
        if replaced > 0 {
            self.log(Change::PartlyReplaced(new), old);
        }
        replaced
    }

    #[inline]
    #[track_caller]
    fn retarget_uses_if(&mut self, old: Value, new: Value, mut choose: impl FnMut(&Self, Use) -> bool) -> usize {
        self.require_same_type(old, new);
        if old.local_index().is_none() {
            let remedy = match old.as_block() {
                Some(_) => "for a block, redirect its edges",
                None => "for a global, use `Module::replace_globals`, or `set_operand` on each of its `uses`",
            };
            self.refuse(&format!("only an argument or instruction can be replaced; {remedy}"), old);
        }
        let (mut next, mut replaced) = (if old == new { NONE } else { self.first_use(old.raw) }, 0);
        while let Some(at) = linked(next) {
            next = self.operands[at as usize].next;
            let user = self.inst_handle(self.operands[at as usize].user.index());
            let Slot { op, operands, .. } = self.slots[user.index()];
            if choose(self, Use { user, index: (at - operands.start) as usize }) {
                self.retarget_use(at, new.raw);
                self.mark(user);
                self.count_change(op);
                replaced += 1;
            }
        }
        replaced
    }

    /// Replaces `inst` with `new` everywhere, and erases it.
    #[doc(alias = "ReplaceInstWithValue")]
    #[track_caller]
    pub fn replace_and_erase(&mut self, inst: Inst, new: impl Into<Value>) {
        self.require_unpinned([inst]);
        self.replace_uses(inst, new);
        self.erase(inst);
    }

    /// Erases `inst`, which no other instruction may use. Debug records that mention it are left with `poison`.
    ///
    /// Erasing a terminator leaves its targets' phis as they are; [`Self::replace_terminator`] mends them.
    /// Erasing the declaration of an alias scope takes the scope off every access.
    #[doc(alias = "eraseFromParent")]
    #[track_caller]
    pub fn erase(&mut self, inst: Inst) {
        if self.users(inst).any(|user| user != inst) {
            self.still_used(inst.into(), self.users(inst).filter(|&user| user != inst));
        }
        self.require_unpinned([inst]);
        self.drop_scopes(&self.scopes_declared_by([inst]));
        self.discard(inst.index);
    }

    /// Erases instructions that may use each other, such as a cycle of dead phis, but that nothing else uses.
    #[track_caller]
    pub fn erase_all(&mut self, insts: &[Inst]) {
        let doomed: FxHashSet<Inst> = insts.iter().copied().collect();
        for &inst in insts {
            let survivors = self.users(inst).filter(|user| !doomed.contains(user));
            if survivors.clone().next().is_some() {
                self.still_used(inst.into(), survivors);
            }
        }
        self.require_unpinned(insts.iter().copied());
        let scopes = self.scopes_declared_by(insts.iter().copied());
        for &inst in insts {
            if self.contains(inst) {
                self.discard(inst.index);
            }
        }
        self.drop_scopes(&scopes);
    }

    /// Erases instruction `index`, whatever uses it.
    #[inline]
    #[track_caller]
    pub(super) fn discard(&mut self, index: u32) {
        let (slot, value) = (self.slots[index as usize], Value::from(self.inst_handle(index)));
        self.unlink_uses(slot.operands);
        if let Some(first) = linked(self.first_debug_use(value.raw)) {
            self.retarget_chain(first, Value::from(self.cx.poison(slot.ty)).raw);
        }
        self.unplace_inst(index);
        self.slots[index as usize].state = State::Erased;
        self.leave_tombstone(value);
        self.count_placement(slot.op);
    }

    /// Passes every constant operand, of instructions and debug records, through `map`, which keeps types.
    #[track_caller]
    pub(crate) fn map_constants(&mut self, mut map: impl FnMut(Const) -> Const) {
        let mut map_span = |span: Span| {
            let mut changed = false;
            for operand in self.operands[span.range()].iter_mut().filter(|operand| operand.value.tag() == CONST) {
                let new = Value::from(map(Const::from_bits(operand.value.index()))).raw;
                changed |= std::mem::replace(&mut operand.value, new) != new;
            }
            changed
        };
        let mut changed = false;
        for slot in self.slots.iter_mut().filter(|slot| slot.state == State::Placed) {
            if map_span(slot.operands) {
                (slot.marks, changed) = (Marks::EDITED, true);
            }
        }
        for span in self.records.iter().filter_map(|record| record.live_operands()) {
            changed |= map_span(span);
        }
        if changed {
            self.count_edit(Aspect::Memory);
        }
    }
}
