//! The earliest point at which a local object escapes to other code or another thread.

use planish_ir::{Body, CaptureParts, Inst, Op, Symbols, Value};

use super::{AliasEvidence, Aliasing, Object, ObjectKind, Region, for_each_pointer_use};
use crate::Reachability;

/// The earliest point by which a local object may have escaped.
#[derive(Clone, Copy)]
pub(super) struct Escape {
    /// In reverse postorder; [`NEVER`] if it does not escape.
    place: u32,
    /// The instruction in that block, unless it may have escaped before the block starts.
    inst: Option<Inst>,
    /// Whether the function returns a pointer to it, which `place` does not count.
    is_returned: bool,
}

const NEVER: u32 = u32::MAX;

impl Escape {
    const AT_ENTRY: Self = Self { place: 0, inst: None, is_returned: true };

    fn of(symbols: &Symbols, body: &Body, order: &Reachability, root: Value) -> Self {
        let mut first = Self { place: NEVER, inst: None, is_returned: false };
        let saw_all = for_each_pointer_use(symbols, body, root, |operand, captured| {
            let (user, block) = (operand.user, body.block_of(operand.user));
            if !captured.intersects(CaptureParts::PROVENANCE) {
                return;
            }
            if body.op(user) == Op::Ret {
                first.is_returned = true;
                return;
            }
            let (place, inst) = match order.cycle_start(body, block) {
                Some(place) => (place, None),
                None => (order.place(body, block), Some(user)),
            };
            let is_sooner_in_block =
                |known: Inst| inst.is_none() || body.block_of(known) == block && body.comes_before(user, known);
            if place < first.place || place == first.place && first.inst.is_some_and(is_sooner_in_block) {
                (first.place, first.inst) = (place, inst);
            }
        });
        if saw_all { first } else { Self::AT_ENTRY }
    }
}

impl Aliasing<'_> {
    fn escape(&mut self, body: &Body, object: Object) -> Escape {
        if !object.kind.is_local() || !body.contains(object.root) || !self.may_use(AliasEvidence::ADDRESSES) {
            return Escape::AT_ENTRY;
        }
        *self.escapes.entry(object.root).or_insert_with(|| Escape::of(self.symbols, body, &self.order, object.root))
    }

    /// Whether the function calls one like `setjmp`. If so, any call that may not return can lead back to that point,
    /// where even memory that never escaped may be read.
    pub fn calls_setjmp(&mut self, body: &Body) -> bool {
        *self.calls_setjmp.get_or_insert_with(|| self.symbols.has_call_that_returns_twice(body))
    }

    /// Whether, when `inst` runs, code that was not handed a pointer into `region` may be able to reach it.
    #[track_caller]
    pub fn is_reachable_by_others(&mut self, body: &Body, region: Region, inst: Inst) -> bool {
        self.check(body, region);
        self.may_have_escaped(body, self.object(region), Some(inst))
    }

    /// Whether `object` may escape before or during `inst`; with no `inst`, at all. Returning it does not count.
    #[doc(alias = "PointerMayBeCapturedBefore")]
    #[track_caller]
    pub fn may_have_escaped(&mut self, body: &Body, object: Object, inst: Option<Inst>) -> bool {
        self.catch_up(body);
        let escape = self.escape(body, object);
        if escape.place == NEVER {
            return false;
        }
        let Some(inst) = inst.filter(|&inst| body.contains(inst)) else { return true };
        let place = self.order.place(body, body.block_of(inst));
        let precedes = |first: Inst| {
            body.contains(first) && body.block_of(first) == body.block_of(inst) && body.comes_before(inst, first)
        };
        place > escape.place || place == escape.place && !escape.inst.is_some_and(precedes) || self.calls_setjmp(body)
    }

    /// Whether `inst` may release earlier accesses of `region` to another thread, so that none may be moved below it.
    ///
    /// That holds even before the object escapes, when `inst` has no [effect](Self::effect) on it: the other thread
    /// may get the pointer later, by a relaxed atomic.
    #[track_caller]
    pub fn may_release(&mut self, body: &Body, inst: Inst, region: Region) -> bool {
        self.check(body, region);
        let object = self.object(region);
        !object.is_constant && self.may_synchronize(body, inst) && self.may_be_published(body, object)
    }

    /// Whether another thread may ever get a pointer to `object`, be it after the function returns.
    #[track_caller]
    pub fn may_be_published(&mut self, body: &Body, object: Object) -> bool {
        self.catch_up(body);
        let escape = self.escape(body, object);
        object.kind == ObjectKind::ExclusiveArg || escape.is_returned || escape.place != NEVER
    }
}
