//! Call-slot optimization: `f(&temporary); memcpy(to, &temporary)` becomes `f(to)`.

use planish_analysis::{Extent, ObjectKind};
use planish_ir::{AttrKind, Body, CaptureParts, Inst, ModRef, Op, Position, Use, decline, explain, print};
use smallvec::SmallVec;

use super::{MemCpyOpt, MemTransfer, drop_alias_metadata, preceding, raise_align, slot_align, starts_lifetime};
use planish_utils::is_lifetime_marker;

impl MemCpyOpt<'_> {
    #[doc(alias = "performCallSlotOptzn")]
    pub(super) fn optimize_call_slot(&mut self, body: &mut Body, copy: &MemTransfer) -> Option<()> {
        let MemTransfer { to, from, .. } = copy;
        let temporary = self.aliasing.object(from.region);
        let align = slot_align(body, from.pointer)?;
        let copies_whole_alloca = temporary.kind == ObjectKind::Slot && temporary.size? == from.region.size()?;
        if !copies_whole_alloca || body.ty(to.pointer) != body.ty(from.pointer) || to.pointer == from.pointer {
            return None;
        }
        let (call, arguments) = self.sole_producer(body, copy)?;
        if self.order.cycle_start(body, body.block_of(call)).is_some() {
            // Otherwise the temporary could carry a value from one call to the next.
            self.last_clobber(body, call, from.region).filter(|&writer| starts_lifetime(body, writer, from.pointer))?;
        }

        // The copy must follow whenever the call returns, and the early write must show nowhere else.
        let between: SmallVec<[Inst; 16]> = preceding(body, copy.inst).take_while(|&inst| inst != call).collect();
        let first = between.last().copied().unwrap_or(copy.inst);
        let is_straight = |&inst: &Inst| {
            body.op(inst) == Op::Br || !body.op(inst).is_terminator() && self.symbols.always_continues(body, inst)
        };
        if preceding(body, first).next() != Some(call) || !between.iter().all(is_straight) {
            return None;
        }
        let destination = self.aliasing.object(to.region);
        let starts_destination = |inst: Inst| destination.root != inst && starts_lifetime(body, inst, destination.root);
        let (late_starts, others): (SmallVec<[Inst; 16]>, SmallVec<[Inst; 16]>) =
            between.iter().copied().partition(|&inst| starts_destination(inst));
        // Starting a lifetime sooner discards all of the object, not just the part that is copied to.
        let changed = if late_starts.is_empty() {
            to.region
        } else {
            self.aliasing.region(body, destination.root, Extent::Anywhere)
        };
        let is_untouched =
            others.iter().chain([&call]).all(|&inst| self.aliasing.effect(body, inst, changed) == ModRef::None);
        if !is_untouched || !self.may_write_early(body, copy, call) {
            return decline!(
                body,
                copy.inst,
                "{} cannot write to the destination: something could see that early",
                print::quoted(body, call)
            );
        }

        // The address must exist by then, and be as aligned as the callee expects.
        let late_offset = to.pointer.as_inst().filter(|&inst| !self.dom.dominates_inst(body, inst, call));
        let can_move = |inst| {
            matches!(body.op(inst), Op::Gep(_))
                && body.operands(inst).all(|operand| self.dom.dominates_inst(body, operand, call))
        };
        if !late_offset.is_none_or(can_move) || to.align < align && slot_align(body, to.pointer).is_none() {
            return None;
        }

        explain!(body, copy.inst, "erased: {} now writes to the destination", print::quoted(body, call));
        raise_align(body, to.pointer, align);
        for inst in late_offset.into_iter().chain(late_starts) {
            body.move_inst(inst, Position::Before(call));
        }
        for argument in arguments {
            body.set_operand(call, argument.index, to.pointer);
        }
        drop_alias_metadata(body, call);
        body.erase(copy.inst);
        Some(())
    }

    /// The one call that is passed the source of `copy` and does not capture it, if nothing else uses that alloca.
    fn sole_producer(&self, body: &Body, copy: &MemTransfer) -> Option<(Inst, SmallVec<[Use; 2]>)> {
        let is_other = |operand: &Use| operand.user != copy.inst && !is_lifetime_marker(body, operand.user);
        let arguments: SmallVec<[Use; 2]> = body.uses(copy.from.pointer).filter(is_other).take(3).collect();
        let call = arguments.first()?.user;
        let mut is_captured = false;
        let saw_all =
            planish_analysis::for_each_pointer_use(self.symbols, body, copy.from.pointer, |operand, captured| {
                is_captured |= is_other(&operand) && (operand.user != call || captured != CaptureParts::empty());
            });
        let is_plain_call = matches!(body.op(call), Op::Call(_, None) | Op::Invoke(_));
        let is_whole = arguments.len() < 3 && arguments.iter().all(|argument| argument.user == call);
        (saw_all && !is_captured && is_plain_call && is_whole).then_some((call, arguments))
    }

    /// Whether the destination of `copy` may be left half written if `call` does not return.
    fn may_write_early(&mut self, body: &Body, copy: &MemTransfer, call: Inst) -> bool {
        let symbols = self.symbols;
        let (object, region) = (self.aliasing.object(copy.to.region), copy.to.region);
        let is_invoke = body.op(call).is_terminator();
        if !is_invoke && symbols.always_continues(body, call) {
            return true;
        }
        let start = self.aliasing.region(body, object.root, Extent::Onward);
        let end = self
            .aliasing
            .distance(start, region)
            .and_then(|offset| u64::try_from(offset).ok()?.checked_add(region.size()?));
        let room = match (object.kind, object.root.as_arg()) {
            (ObjectKind::Slot, None) if !is_invoke => object.size,
            // A handler may read the slot, so it must have had no value yet.
            (ObjectKind::Slot, None) => {
                let writer = self.last_clobber(body, copy.inst, region);
                object.size.filter(|_| writer.is_some_and(|writer| starts_lifetime(body, writer, object.root)))
            }
            (ObjectKind::ExclusiveArg, Some(arg)) if !is_invoke => {
                let attrs = symbols.function_attrs(body.function()).param(symbols, arg.index());
                let is_scratch = attrs.has(symbols, AttrKind::Writable) && attrs.has(symbols, AttrKind::DeadOnUnwind);
                let declared = attrs.ty(symbols, AttrKind::StructRet).and_then(|ty| symbols.store_size(ty).fixed());
                attrs.int(symbols, AttrKind::Dereferenceable).max(declared).filter(|_| is_scratch)
            }
            _ => None,
        };
        end.zip(room).is_some_and(|(end, room)| end <= room)
    }
}
