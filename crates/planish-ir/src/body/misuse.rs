//! The checks on handles, and what a pass author reads when one fails.

use std::fmt::Write;

use super::handle::{ARG, BLOCK, INST, RawValue};
use super::{Block, Body, Change, Inst, Stamp, State, Value, ValueKind};
use crate::owner::{Interned, foreign};
use crate::{CastOp, Const, Context, Global, Op, Type, print};

/// How many users a message lists.
const USERS_SHOWN: usize = 8;

impl Body {
    /// The index of `inst`, which must be alive in this body.
    #[inline(always)]
    #[track_caller]
    pub(super) fn check_inst(&self, inst: Inst) -> usize {
        match self.slots.get(inst.index()) {
            Some(slot) if inst.stamp == self.stamp && slot.state != State::Erased => inst.index(),
            _ => self.bad_inst(inst),
        }
    }

    /// The index of `block`, which must be alive in this body.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check_block(&self, block: Block) -> usize {
        match self.blocks.get(block.index()) {
            Some(data) if block.stamp == self.stamp && data.state != State::Erased => block.index(),
            _ => self.bad_block(block),
        }
    }

    /// The stored form of `value`, which must be a constant or alive in this body.
    #[inline]
    #[track_caller]
    pub(super) fn check_value(&self, value: Value) -> RawValue {
        if !self.contains(value) {
            self.bad_handle(value);
        }
        value.raw
    }

    #[inline]
    #[track_caller]
    pub(super) fn check_values(&self, values: &[Value]) {
        for &value in values {
            match value.as_const() {
                Some(constant) => self.assert_owns_constant(constant),
                None => _ = self.check_value(value),
            }
        }
    }

    /// Whether `value` may be used here: it is a constant, or belongs to this body and has not been erased.
    #[inline]
    pub fn contains(&self, value: impl Into<Value>) -> bool {
        let value = value.into();
        let index = value.raw.index() as usize;
        match value.raw.tag() {
            INST | ARG => value.stamp == self.stamp && self.slots[index].state != State::Erased,
            BLOCK => value.stamp == self.stamp && self.blocks[index].state != State::Erased,
            _ => true,
        }
    }

    /// Panics at the caller's line unless the body [contains](Self::contains) `value`. An analysis calls it on the
    /// handles that it is given, so that a stale one is blamed on the pass.
    #[inline]
    #[track_caller]
    pub fn assert_contains(&self, value: impl Into<Value>) {
        self.check_values(&[value.into()]);
    }

    /// Panics at the caller's line unless the body is in the module of `cx`.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn assert_in(&self, cx: &Context) {
        if !std::ptr::eq(self.cx(), cx) {
            foreign("body");
        }
    }

    #[inline]
    #[track_caller]
    fn assert_owns_constant(&self, constant: Const) {
        if let Err(noun) = self.cx.owns(constant) {
            foreign(constant.as_global().map_or(noun, |_| Global::NOUN));
        }
    }

    // These two keep the conversion out of line, so that the checks stay small enough to inline everywhere.
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn bad_inst(&self, inst: Inst) -> ! {
        self.bad_handle(inst.into())
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn bad_block(&self, block: Block) -> ! {
        self.bad_handle(block.into())
    }

    #[cold]
    #[track_caller]
    fn bad_handle(&self, value: Value) -> ! {
        let noun = match value.kind() {
            ValueKind::Arg(_) => "argument",
            ValueKind::Block(_) => "block",
            _ => "instruction",
        };
        if value.stamp != self.stamp {
            self.foreign_handle(noun, value.stamp);
        }
        let eraser = self.tombstones.iter().rfind(|(erased, _)| *erased == value.raw).map(|(_, line)| line);
        let place = eraser.map_or_else(String::new, |line| format!(" at {line}"));
        panic!(
            "this {noun} of {} was erased{place}. It was:\n  {}\n\
             Drop the handle when you erase it, or ask `contains` before you use it.",
            self.describe_function(),
            self.describe(value),
        );
    }

    #[cold]
    #[track_caller]
    pub(super) fn foreign_handle(&self, noun: &str, stamp: Stamp) -> ! {
        let here = self.describe_function();
        match self.cx.stamp_owner(stamp) {
            Some(owner) if owner == self.function => panic!(
                "this {noun} belongs to another copy of {here}, or was kept from an earlier pass.\n\
                 A handle lasts for one pass: look the value up again."
            ),
            Some(owner) => panic!(
                "this {noun} belongs to {}, but was used in {here}.\n\
                 A function can only use its own values: pass it as an argument, or clone the code that makes it.",
                print::global_name(&self.cx, owner),
            ),
            None => panic!(
                "this {noun} belongs to a function of another module, which may be gone, but was used in {here}.\n\
                 Do not keep handles from one module to the next."
            ),
        }
    }

    /// Stops an erase of `value`, which `users` still use.
    #[cold]
    #[track_caller]
    pub(super) fn still_used(&self, value: Value, users: impl Iterator<Item = Inst>) -> ! {
        let mut users: Vec<Inst> = users.collect();
        users.sort();
        users.dedup();
        let mut list = String::new();
        for &user in users.iter().take(USERS_SHOWN) {
            let _ = writeln!(list, "  {}", self.describe(user.into()));
        }
        if users.len() > USERS_SHOWN {
            let _ = writeln!(list, "  and {} more", users.len() - USERS_SHOWN);
        }
        let remedy = match value.kind() {
            ValueKind::Block(_) => "Redirect these jumps first, or erase their blocks in the same `erase_blocks`.",
            _ => "Use `replace_and_erase`, or erase the users in the same `erase_all`.",
        };
        panic!(
            "cannot erase this from {}:\n  {}\nIt is still used by:\n{list}{remedy}",
            self.describe_function(),
            self.describe(value),
        );
    }

    /// Stops an edit that would leave an instruction with these parts, against `rule`.
    #[cold]
    #[track_caller]
    pub(super) fn ill_typed(&self, rule: &str, op: Op, ty: Type, operands: &[Value]) -> ! {
        let advice = self.advice(op, ty, operands).unwrap_or_default();
        let operands: Vec<String> = operands.iter().map(|&value| print::typed_value(self, value).to_string()).collect();
        panic!(
            "ill-typed `{}` in {}: {rule}.\n  operands: {}\n  result: {}{advice}",
            op.keyword(),
            self.describe_function(),
            operands.join(", "),
            print::ty(&self.cx, ty),
        );
    }

    /// A last line for [`Self::ill_typed`]: what the operands were to fit, or what to call instead.
    fn advice(&self, op: Op, ty: Type, operands: &[Value]) -> Option<String> {
        let first = operands.first().map(|&value| self.ty(value));
        match op {
            Op::Ret => Some(format!("\n  the function returns: {}", print::ty(&self.cx, self.result_type()))),
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) if first?.is_int() && ty.is_int() => {
                Some("\n`zext_or_trunc` and `sext_or_trunc` convert between integers of any two widths.".into())
            }
            _ => Some(format!("\n  expected signature: {}", print::ty(&self.cx, op.call_info()?.signature))),
        }
    }

    /// Stops an edit of `subject`, saying what is wrong with it.
    #[cold]
    #[track_caller]
    pub(super) fn refuse(&self, problem: &str, subject: impl Into<Value>) -> ! {
        panic!("{problem}, in {}:\n  {}", self.describe_function(), self.describe(subject.into()));
    }

    /// Notes who erased `value`, and tells whatever watches it.
    #[inline]
    #[track_caller]
    pub(super) fn leave_tombstone(&mut self, value: Value) {
        if self.tombstones.is_empty() {
            // A pass that erases anything goes on to erase much.
            self.tombstones.reserve(self.inst_count() / 4);
        }
        self.tombstones.push((value.raw, self.editing_line()));
        self.log(Change::Erased, value);
        if let Some(watchers) = self.watchers_mut() {
            watchers.erased(value);
        }
    }

    pub(super) fn describe_function(&self) -> String {
        print::global_name(&self.cx, self.function).to_string()
    }

    /// `value` as it is or, if erased, as it was.
    pub(super) fn describe(&self, value: Value) -> String {
        // The printer reads through checked handles, so it gets a copy in which nothing is erased.
        let past = self.with_erased_revived();
        match value.kind() {
            ValueKind::Inst(inst) => match past.loc(inst) {
                Some(loc) => format!("{}  ; {}", print::inst(&past, inst), print::source_location(&self.cx, loc)),
                None => print::inst(&past, inst).to_string(),
            },
            _ => print::typed_value(&past, value).to_string(),
        }
    }
}
