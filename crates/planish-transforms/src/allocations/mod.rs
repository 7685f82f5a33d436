//! Heap allocations: which calls make and free them, and `heap-to-stack`.

mod heap_to_stack;
mod stack_slot;

use planish_ir::{AllocKind, AttrKind, Body, Call, Symbols, Value};
use planish_pass::{FunctionCx, Registry};
use smallvec::SmallVec;
pub(crate) use stack_slot::{Survival, move_to_stack, suits_stack_objects};

pub(crate) fn register(registry: &mut Registry) {
    let is_enabled =
        registry.switch("enable-heap-to-stack", "Run `heap-to-stack`; `=false` leaves every leak on the heap");
    registry.function_pass(
        "heap-to-stack",
        "Make stack slots of small allocations that do not escape",
        move |body: &mut Body, cx: &mut FunctionCx<'_>| {
            if is_enabled.get() != Some(&false) {
                heap_to_stack::run(body, cx);
            }
        },
    );
}

/// The role of C++'s global `operator new` or `operator delete`, if `call` is of one with the default alignment.
pub(crate) fn operator_role(symbols: &Symbols, call: &Call<'_>) -> Option<AllocKind> {
    match &**symbols.str(symbols.global_name(call.direct_callee()?)) {
        b"_Znwm" | b"_Znam" => Some(AllocKind::ALLOC),
        b"_ZdlPv" | b"_ZdlPvm" | b"_ZdaPv" | b"_ZdaPvm" => Some(AllocKind::FREE),
        _ => None,
    }
}

/// The family of allocators that `call` belongs to, if it has the role `kind` there.
pub(crate) fn allocator_family<'a>(symbols: &'a Symbols, call: &Call<'_>, kind: AllocKind) -> Option<&'a [u8]> {
    let cx = symbols.cx();
    // A C++ program may replace these, but cannot count on the calls that `new` and `delete` expressions make.
    let is_marked_builtin = call.info.attrs.has(cx, AttrKind::Builtin);
    if is_marked_builtin && let Some(role) = operator_role(symbols, call) {
        return (role == kind).then_some(b"new");
    }
    let sets = [call.info.attrs, symbols.callee_attrs(call)].map(|attrs| attrs.function(cx));
    let set = sets.into_iter().find(|set| set.has(cx, AttrKind::AllocKind))?;
    if !set.alloc_kind(cx).contains(kind) || symbols.call_has(call, AttrKind::NoBuiltin) && !is_marked_builtin {
        return None;
    }
    Some(set.string(cx, "alloc-family")?)
}

/// Whether `call` frees its argument `index`, which an allocator of `family` gave.
pub(crate) fn frees_arg(symbols: &Symbols, call: &Call<'_>, index: usize, family: &[u8]) -> bool {
    allocator_family(symbols, call, AllocKind::FREE) == Some(family)
        && (family == b"new" || symbols.call_arg_has(call, index, AttrKind::AllocPtr))
}

/// The arguments of `call` whose product is the size that it allocates, if its attributes say.
pub(crate) fn size_factors(symbols: &Symbols, call: &Call<'_>) -> SmallVec<[Value; 2]> {
    let sets = [call.info.attrs, symbols.callee_attrs(call)].map(|attrs| attrs.function(symbols));
    let shape = sets.iter().find_map(|set| set.alloc_size(symbols));
    let places = shape.into_iter().flat_map(|shape| [Some(shape.size), shape.count]).flatten();
    places.filter_map(|place| call.args().get(place as usize)).collect()
}

/// The argument of `call` that gives the alignment of what it allocates.
pub(crate) fn requested_align(symbols: &Symbols, call: &Call<'_>) -> Option<Value> {
    call.args().get((0..call.args().len()).find(|&place| symbols.call_arg_has(call, place, AttrKind::AllocAlign))?)
}

/// What the attributes of `call` and of its callee say that it does.
pub(crate) fn alloc_kind(symbols: &Symbols, call: &Call<'_>) -> AllocKind {
    call.info.attrs.function(symbols).alloc_kind(symbols)
        | symbols.callee_attrs(call).function(symbols).alloc_kind(symbols)
}
