//! Replacing a heap allocation by a stack slot, and finding how long its object lives.

use planish_analysis::Facts;
use planish_ir::{Align, AttrKind, Block, Body, Inst, Intrinsic, Op, Position, Symbols, TailKind, Type};
use planish_utils::budget::Budget;
use planish_utils::{invoke_to_call, target_for};
use rustc_hash::FxHashSet;

/// Where the object of an allocation may still be alive.
#[derive(Default)]
pub(crate) struct Survival {
    /// When the allocation runs again.
    pub(crate) into_next_iteration: bool,
    /// When the function returns, unwinds or is abandoned.
    pub(crate) past_exit: bool,
}

impl Survival {
    /// Follows each path from `allocation` as far as one of `releases`. `None` if the budget runs out.
    pub(crate) fn of(
        body: &Body,
        symbols: &Symbols,
        allocation: Inst,
        releases: &[Inst],
        budget: &mut Budget,
    ) -> Option<Self> {
        let releases: FxHashSet<Inst> = releases.iter().copied().collect();
        let (mut survival, mut seen, mut work) = (Self::default(), FxHashSet::<Block>::default(), 0);
        let first = body.next_inst(allocation).or_else(|| body.first_inst(body.targets(allocation).next()?));
        let mut pending = Vec::from_iter(first);
        while let Some(inst) = pending.pop() {
            work += 1;
            survival.into_next_iteration |= inst == allocation;
            if inst == allocation || releases.contains(&inst) {
                continue;
            }
            let op = body.op(inst);
            survival.past_exit |= op == Op::Ret
                || !matches!(op, Op::Invoke(_))
                    && (symbols.may_unwind(body, inst) || may_abandon_stack(body, symbols, inst));
            if let Some(next) = body.next_inst(inst) {
                pending.push(next);
                continue;
            }
            let taken = matches!(op, Op::CondBr | Op::Switch).then(|| target_for(body, inst, body.operand(inst, 0)));
            let live = body.targets(inst).filter(|&target| taken.flatten().is_none_or(|taken| taken == target));
            pending.extend(live.filter(|&target| seen.insert(target)).filter_map(|target| body.first_inst(target)));
        }
        budget.spend(work).map(|()| survival)
    }
}

/// Whether `inst` is a call that never returns, and after which the program may go on, as after `longjmp` or
/// `pthread_exit`.
fn may_abandon_stack(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    let Some(call) = body.call(inst).filter(|call| symbols.call_has(call, AttrKind::NoReturn)) else { return false };
    let Some(callee) = call.direct_callee() else { return true };
    // With `_ZSt` and `_ZNSt` come `std::terminate` and the failed checks of the C++ library.
    let ends_program = matches!(
        &**symbols.str(symbols.global_name(callee)),
        b"abort"
            | b"exit"
            | b"__assert_fail"
            | b"__clang_call_terminate"
            | b"llvm.trap"
            | b"llvm.ubsantrap"
            | [b'_', b'Z', b'S', b't', ..]
            | [b'_', b'Z', b'N', b'S', b't', ..]
    );
    !ends_program
}

/// Whether a slot of `body` can stand for the result of `allocation`.
pub(crate) fn suits_stack_objects(body: &Body, symbols: &Symbols, allocation: Inst) -> bool {
    let attrs = symbols.own_function(body).attrs.function(symbols);
    // A sanitizer is to see the heap's misuse, and `longjmp` leaves only the heap's contents defined.
    body.ty(allocation) == Type::ptr(symbols.data_layout().alloca_addr_space())
        && !body.op(allocation).is_must_tail()
        && !attrs.has_any(symbols, &[AttrKind::PresplitCoroutine, AttrKind::SanitizeMemory])
        && !Facts::new(symbols, body).are_loads_checked()
        && !symbols.has_call_that_returns_twice(body)
}

/// Replaces `allocation` by a new slot, whose lifetime starts there and ends after each call among `releases`. Those
/// stay. Returns the slot and the start of its lifetime.
pub(crate) fn move_to_stack(
    body: &mut Body,
    symbols: &Symbols,
    allocation: Inst,
    (size, align): (u64, Align),
    releases: &[Inst],
) -> (Inst, Inst) {
    let call = if body.op(allocation).is_terminator() { invoke_to_call(body, allocation) } else { allocation };
    let (pointer, space) = (body.ty(call), symbols.data_layout().alloca_addr_space());
    let slot = body.at(Position::Start(body.entry())).alloca(symbols.array_type(Type::I8, size), align, space);
    body.set_name(slot, body.name(call));
    let start = body.before(call).call_intrinsic(symbols, Intrinsic::LIFETIME_START, &[pointer], &[slot.into()]);
    body.replace_and_erase(call, slot);
    for &release in releases {
        if let Some(next) = body.next_inst(release) {
            body.before(next).call_intrinsic(symbols, Intrinsic::LIFETIME_END, &[pointer], &[slot.into()]);
        }
    }
    // A `tail` call promises to leave the caller's stack alone.
    for inst in body.all_insts().collect::<Vec<Inst>>() {
        if let Op::Call(info, Some(TailKind::Tail)) = body.op(inst) {
            body.set_op(inst, Op::Call(info, None));
        }
    }
    (slot, start)
}
