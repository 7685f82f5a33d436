//! What a call may cost: its threshold, and the bonuses for what inlining it would make possible.

use std::fmt;

use planish_analysis::{Facts, for_each_pointer_use};
use planish_ir::{Body, Inst, Intrinsic, Op, Symbols, Use};

use super::cost::InlineCost;
use super::heat::Heat;

/// Inlining the only call of a local function removes the function.
const LAST_CALL_BONUS: i64 = 15_000;
/// With its functions inlined, a short-lived coroutine becomes a plain loop.
const FRAME_BONUS: i64 = 225;
/// A loop that is left with no call can keep its values in registers, and be vectorized.
const LOOP_BONUS: i64 = 100;
/// The callee works on a local, such as a container, and makes calls only on some paths, as when that grows. Its own
/// call is much of the time of the others.
const FAST_PATH_BONUS: i64 = 50;
/// One call that is given a stack slot, even a cold one such as a destructor's, keeps all of it in memory.
const SLOT_BONUS: i64 = 75;
/// The same, if the slot is given the address of a global such as a vtable: much of the callee will fold.
const TABLE_SLOT_BONUS: i64 = 150;

pub(super) struct Threshold {
    pub(super) base: i64,
    pub(super) heat: Heat,
    /// Whether the code may grow in order to run faster.
    pub(super) is_for_speed: bool,
    pub(super) is_last_call: bool,
    pub(super) is_on_elided_frame: bool,
}

impl Threshold {
    /// What any callee may cost.
    pub(super) fn least(&self) -> i64 {
        self.base
            + if self.is_last_call { LAST_CALL_BONUS } else { 0 }
            + if self.is_on_elided_frame && self.is_for_speed { FRAME_BONUS } else { 0 }
    }

    /// What this callee may cost, apart from any [`slot_bonus`].
    pub(super) fn for_callee(&self, callee: &InlineCost) -> i64 {
        self.with_vector_share(callee, 100 * callee.vectors / callee.instructions.max(1))
    }

    /// The most that a callee may cost, given the part `seen`. One with no vectors so far is taken to have few.
    pub(super) fn at_best(&self, seen: &InlineCost) -> i64 {
        let slot_bonus = if self.is_for_speed && seen.is_given_slot() { TABLE_SLOT_BONUS } else { 0 };
        self.with_vector_share(seen, if seen.vectors > 0 { 100 } else { 0 }) + slot_bonus
    }

    fn with_vector_share(&self, callee: &InlineCost, percent: usize) -> i64 {
        let is_warm = self.is_for_speed && self.heat != Heat::Cold;
        let vector_bonus = match percent {
            51.. if is_warm => self.base * 3 / 2,
            11.. if is_warm => self.base * 3 / 4,
            _ => 0,
        };
        // A callee without branches merges into the caller's block.
        let straight_bonus = if callee.has_branches { 0 } else { self.base / 2 + 1 };
        let loop_bonus = match self.heat {
            Heat::InLoop if is_warm && !callee.has_calls => LOOP_BONUS,
            Heat::InLoop if is_warm && callee.may_have_fast_path => FAST_PATH_BONUS,
            _ => 0,
        };
        (self.least() + vector_bonus + straight_bonus + loop_bonus).max(1)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cold = if self.heat == Heat::Cold { " for a cold call" } else { "" };
        let last = if self.is_last_call { " and the bonus of a local function's only call" } else { "" };
        write!(out, "a threshold of {}{cold}{last}", self.base)
    }
}

/// The bonus if argument `index` of `call` is in a slot that SROA could split, but for calls of the same function.
pub(super) fn slot_bonus(caller: &Body, symbols: &Symbols, call: Inst, index: usize) -> i64 {
    let address = Facts::new(symbols, caller).base_and_offset(caller.operand(call, index));
    let Some(slot) = address.and_then(|it| it.base.as_inst()).filter(|&base| caller.is_static_slot(base)) else {
        return 0;
    };
    let (callee, mut is_pinned, mut bonus) = (caller.call(call).map(|call| call.callee), false, 0);
    let saw_all = for_each_pointer_use(symbols, caller, slot.into(), |Use { user, .. }, captured| {
        use Intrinsic as I;
        is_pinned |= match (caller.call(user), caller.intrinsic(user)) {
            (_, Some(I::LIFETIME_START | I::LIFETIME_END | I::MEMCPY | I::MEMMOVE | I::MEMSET)) => false,
            (Some(other), _) => Some(other.callee) != callee,
            (None, _) => !captured.is_empty(),
        };
        bonus = bonus.max(match caller.op(user) {
            Op::Store(_) if caller.operand(user, 0).as_const().is_some_and(|it| symbols.mentions_global(it)) => {
                TABLE_SLOT_BONUS
            }
            Op::Store(_) | Op::Load(_) => SLOT_BONUS,
            _ => 0,
        });
    });
    if saw_all && !is_pinned { bonus } else { 0 }
}
