//! `heap-to-stack`: makes a stack slot of a small allocation that only this function can free, so that it costs no
//! calls and `sroa` can split it.

use planish_analysis::{access_through, for_each_pointer_use};
use planish_ir::{Align, AllocKind, AttrKind, Body, CaptureParts, Const, Inst, Intrinsic, Symbols, Type, Use, explain};
use planish_pass::FunctionCx;
use planish_utils::budget::Budget;

use super::{
    Survival, alloc_kind, allocator_family, frees_arg, move_to_stack, requested_align, size_factors,
    suits_stack_objects,
};

/// How many bytes a function's frame may gain.
const MAX_GROWTH: u64 = 512;
/// The same, if the function may be recursive: the object may be on the heap to spare the stack.
const MAX_RECURSIVE_GROWTH: u64 = 64;
/// What `malloc` and `operator new` give at most. A greater alignment would also make the function realign its stack.
const MAX_ALIGN: u64 = 16;

/// An allocation of a small, constant size.
struct Candidate<'a> {
    call: Inst,
    family: &'a [u8],
    size: u64,
    align: Align,
    is_zeroed: bool,
}

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let candidates: Vec<Candidate<'_>> =
        body.all_insts().filter_map(|inst| Candidate::of(body, symbols, inst)).collect();
    let (mut budget, mut room) = (Budget::new(body), None);
    for candidate in candidates {
        let Some(frees) = candidate.frees(body, symbols, &mut budget) else {
            explain!(body, candidate.call, "stays on the heap: it may escape, or be freed elsewhere");
            continue;
        };
        let room =
            room.get_or_insert_with(|| if may_recurse(body, symbols) { MAX_RECURSIVE_GROWTH } else { MAX_GROWTH });
        if candidate.size > *room
            || budget.spend(body.inst_count()).is_none()
            || !suits_stack_objects(body, symbols, candidate.call)
        {
            explain!(body, candidate.call, "stays on the heap: this function's frame cannot take it");
            continue;
        }
        explain!(body, candidate.call, "moved to the stack");
        *room -= candidate.size;
        candidate.replace(body, symbols, &frees);
        cx.count("allocations moved to the stack", 1);
    }
}

/// Whether a function of this module may call `body` back. Recursion through other modules is seldom deep.
fn may_recurse(body: &Body, symbols: &Symbols) -> bool {
    body.all_insts().filter_map(|inst| body.call(inst)).any(|call| {
        !symbols.call_has(&call, AttrKind::NoRecurse)
            && !call.direct_callee().is_some_and(|callee| symbols.is_declaration(callee))
    })
}

/// The alignment that an access or a call takes its operand to have.
fn assumed_align(body: &Body, symbols: &Symbols, Use { user, index }: Use) -> Option<Align> {
    let Some(call) = body.call(user) else { return body.op(user).access().map(|access| access.align) };
    let lists = [call.info.attrs, symbols.callee_attrs(&call)];
    lists.into_iter().filter_map(|attrs| attrs.param(symbols, index).align(symbols)).max()
}

impl<'a> Candidate<'a> {
    fn of(body: &Body, symbols: &'a Symbols, inst: Inst) -> Option<Self> {
        let call = body.call(inst).filter(|_| body.ty(inst).is_ptr())?;
        let family = allocator_family(symbols, &call, AllocKind::ALLOC)?;
        let (kind, factors) = (alloc_kind(symbols, &call), size_factors(symbols, &call));
        let is_described = family == b"new" || kind.intersects(AllocKind::UNINITIALIZED | AllocKind::ZEROED);
        if !is_described || factors.is_empty() || call.bundles().next().is_some() {
            return None;
        }
        let constant = |value| body.as_int(value)?.to_u64();
        let size = factors.iter().try_fold(1_u64, |size, &factor| size.checked_mul(constant(factor)?))?;
        let promised = [call.info.attrs, symbols.callee_attrs(&call)].map(|attrs| attrs.ret(symbols).align(symbols));
        let align = match requested_align(symbols, &call) {
            // C's `aligned_alloc` may refuse its arguments.
            Some(align) if family != b"malloc" => Align::new(constant(align)?)?,
            None if !kind.contains(AllocKind::ALIGNED) && call.args().len() == factors.len() => Align::new(MAX_ALIGN)?,
            _ => return None,
        };
        let align = promised.into_iter().flatten().fold(align, Align::max);
        let is_small = (1..=MAX_GROWTH).contains(&size) && align.bytes() <= MAX_ALIGN;
        is_small.then_some(Self { call: inst, family, size, align, is_zeroed: kind.contains(AllocKind::ZEROED) })
    }

    /// The calls that free the object, if no other can, and no pointer to it outlives the function or an iteration.
    fn frees(&self, body: &Body, symbols: &Symbols, budget: &mut Budget) -> Option<Vec<Inst>> {
        let (mut frees, mut is_private) = (Vec::new(), true);
        let saw_all = for_each_pointer_use(symbols, body, self.call.into(), |operand, captured| {
            let Use { user, index } = operand;
            let call = body.call(user);
            if call.as_ref().is_some_and(|call| frees_arg(symbols, call, index, self.family)) {
                is_private &= body.operand(user, index) == self.call && !body.has_uses(user);
                is_private &= !body.op(user).is_terminator();
                frees.push(user);
            } else {
                let may_free = call.is_some_and(|call| !symbols.call_has(&call, AttrKind::NoFree))
                    && access_through(symbols, body, operand).writes();
                is_private &= !may_free && !captured.intersects(CaptureParts::PROVENANCE);
            }
            is_private &= !body.op(user).is_must_tail();
            // With `-fnew-alignment`, only the uses say that `operator new` gives more.
            is_private &= assumed_align(body, symbols, operand).is_none_or(|align| align.bytes() <= MAX_ALIGN);
        });
        if !saw_all || !is_private {
            return None;
        }
        (!Survival::of(body, symbols, self.call, &frees, budget)?.into_next_iteration).then_some(frees)
    }

    fn replace(&self, body: &mut Body, symbols: &Symbols, frees: &[Inst]) {
        let (slot, start) = move_to_stack(body, symbols, self.call, (self.size, self.align), frees);
        body.erase_all(frees);
        if self.is_zeroed {
            let (zero, size) = (symbols.zero(Type::I8), symbols.int(Type::I64, self.size as i64));
            let (args, overloads) =
                ([slot.into(), zero.into(), size.into(), Const::FALSE.into()], [body.ty(slot), Type::I64]);
            let next = body.next_inst(start).expect("a marker ends no block");
            body.before(next).call_intrinsic(symbols, Intrinsic::MEMSET, &overloads, &args);
        }
    }
}
