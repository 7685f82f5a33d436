//! `function-attrs`: infers what a function may do, so that its callers can keep what they know across a call.
//!
//! The functions of a call-graph SCC are assumed to have each attribute, which is sound if none of them contradicts it.

use planish_analysis::{Facts, Object, ObjectKind, access_through, for_each_pointer_use};
use planish_ir::{
    Arg, AttrKind, AttrList, AttrSet, Body, Call, CaptureParts, Captures, Const, Global, Inst, Intrinsic,
    MemoryEffects, MemoryKind, ModRef, Op, Symbols, Use, Value, decline, explain, print,
};
use planish_pass::CallGraphCx;
use smallvec::SmallVec;

use planish_analysis::BlockOrder;
use planish_utils::ExceptionCoverage;
use planish_utils::loops::is_annotation;

pub(super) fn run(bodies: &mut [&mut Body], cx: &mut CallGraphCx<'_, '_>) {
    let symbols = cx.symbols;
    let can_infer = |body: &&mut Body| {
        let opaque = [AttrKind::OptNone, AttrKind::Naked, AttrKind::PresplitCoroutine];
        symbols.has_exact_definition(body.function())
            && !symbols.own_function(body).attrs.function(symbols).has_any(symbols, &opaque)
    };
    if let Some(body) = bodies.iter().find(|body| !can_infer(body)) {
        return decline!(
            body,
            "nothing is inferred: the linker may pick another definition, or it must not be optimized"
        );
    }
    let scc = Scc { symbols, members: bodies.iter().map(|body| body.function()).collect() };
    let mut seen = Effects::default();
    for body in bodies.iter() {
        scc.scan(body, &mut seen);
    }
    let memory =
        if seen.memory.get(MemoryKind::Arg) == ModRef::None { seen.memory } else { seen.memory | seen.passed_within };

    for body in bodies {
        let old = symbols.own_function(body).attrs;
        let mut own = old.function(symbols).with_all(symbols, seen.inferred_attrs(symbols, body, memory));
        let memory = memory & own.memory(symbols) | fixed_argument_effects(symbols, body);
        if memory != own.memory(symbols) && memory & own.memory(symbols) == memory {
            own = own.with(symbols, memory);
        }
        let writes_arguments = own.memory(symbols).get(MemoryKind::Arg).writes();
        let param = |arg: Arg| match old.param(symbols, arg.index()) {
            set if !body.ty(arg).is_ptr() => set,
            set if writes_arguments => argument_attrs(symbols, body, arg, set),
            set => argument_attrs(symbols, body, arg, set.without(symbols, AttrKind::Writable)),
        };
        let params: SmallVec<[AttrSet; 8]> = body.args().map(param).collect();
        let mut new = AttrList::new(symbols, own, old.ret(symbols), &params);
        if !old.ret(symbols).has(symbols, AttrKind::NoAlias) && is_malloc_like(symbols, body) {
            new = new.with_ret_attr(symbols, AttrKind::NoAlias);
        }
        if !old.ret(symbols).has(symbols, AttrKind::NonNull) && returns_non_null(symbols, body) {
            new = new.with_ret_attr(symbols, AttrKind::NonNull);
        }
        if new != old {
            explain_gains(body, old, new);
            symbols.own_function_mut(body).attrs = new;
            cx.count("functions annotated", 1);
        }
    }
}

fn explain_gains(body: &Body, old: AttrList, new: AttrList) {
    if !body.is_explaining() {
        return;
    }
    let cx = body.cx();
    if new.function(cx) != old.function(cx) {
        explain!(body, "it is now `{}`", print::attrs(cx, new.function(cx)));
    }
    if new.ret(cx) != old.ret(cx) {
        explain!(body, "its result is now `{}`", print::attrs(cx, new.ret(cx)));
    }
    for arg in body.args().filter(|arg| new.param(cx, arg.index()) != old.param(cx, arg.index())) {
        explain!(body, arg, "is now `{}`", print::attrs(cx, new.param(cx, arg.index())));
    }
}

/// What the functions of an SCC may do.
struct Effects {
    memory: MemoryEffects,
    /// The effects on the pointers that they pass to each other. These count only if they access argument memory.
    passed_within: MemoryEffects,
    may_unwind: bool,
    may_free: bool,
    may_sync: bool,
    may_recurse: bool,
    may_hang: bool,
}

impl Default for Effects {
    fn default() -> Self {
        let none = MemoryEffects::all(ModRef::None);
        Self {
            memory: none,
            passed_within: none,
            may_unwind: false,
            may_free: false,
            may_sync: false,
            may_recurse: false,
            may_hang: false,
        }
    }
}

impl Effects {
    /// Each attribute, and whether these effects contradict it.
    fn lost(&self) -> [(&'static str, bool); 6] {
        [
            ("nounwind", self.may_unwind),
            ("nofree", self.may_free),
            ("nosync", self.may_sync),
            ("norecurse", self.may_recurse),
            ("memory(none)", self.memory != MemoryEffects::all(ModRef::None)),
            ("memory(read)", self.memory.writes()),
        ]
    }

    fn inferred_attrs(
        &self,
        symbols: &Symbols,
        body: &Body,
        memory: MemoryEffects,
    ) -> impl Iterator<Item = AttrKind> + use<> {
        // A `mustprogress` function that writes no memory must return.
        let must_finish = symbols.own_function(body).attrs.has(symbols, AttrKind::MustProgress) && !memory.writes();
        let inferred_attrs = [
            (AttrKind::NoUnwind, !self.may_unwind),
            (AttrKind::NoFree, !self.may_free),
            (AttrKind::NoSync, !self.may_sync),
            (AttrKind::NoRecurse, !self.may_recurse),
            (AttrKind::WillReturn, must_finish || !self.may_hang && !BlockOrder::new(body).has_cycle()),
            (AttrKind::NoReturn, body.returns().next().is_none()),
        ];
        inferred_attrs.into_iter().filter_map(|(kind, holds)| holds.then_some(kind))
    }
}

/// A call may clobber the memory of an `inalloca` or `preallocated` argument, whatever the callee does.
fn fixed_argument_effects(symbols: &Symbols, body: &Body) -> MemoryEffects {
    let attrs = symbols.own_function(body).attrs;
    let has_one =
        [AttrKind::InAlloca, AttrKind::Preallocated].iter().any(|&kind| attrs.find_param(symbols, kind).is_some());
    MemoryEffects::only(MemoryKind::Arg, if has_one { ModRef::ModRef } else { ModRef::None })
}

struct Scc<'a> {
    symbols: &'a Symbols,
    members: Vec<Global>,
}

impl Scc<'_> {
    fn scan(&self, body: &Body, seen: &mut Effects) {
        for inst in body.all_insts() {
            let before = body.is_explaining().then(|| seen.lost());
            self.scan_inst(body, inst, seen);
            if let Some(before) = before {
                for ((name, _), _) in seen.lost().into_iter().zip(before).filter(|(now, before)| now != before) {
                    explain!(body, inst, "is the first to rule out `{name}`");
                }
            }
        }
    }

    fn scan_inst(&self, body: &Body, inst: Inst, seen: &mut Effects) {
        let (symbols, op) = (self.symbols, body.op(inst));
        if let Some(call) = body.call(inst) {
            return self.scan_call(body, inst, &call, seen);
        }
        seen.may_unwind = seen.may_unwind || op.is_terminator() && symbols.may_unwind(body, inst);
        if !op.can_access_memory() {
            return;
        }
        let is_plain = op.access().is_some_and(|access| access.is_unordered());
        seen.may_sync |= !is_plain;
        seen.may_hang = seen.may_hang || !symbols.will_finish(body, inst);
        match body.address(inst).filter(|_| is_plain) {
            Some(address) => self.add_access(&mut seen.memory, body, address, symbols.memory_access(body, inst)),
            None => seen.memory = MemoryEffects::all(ModRef::ModRef),
        }
    }

    fn scan_call(&self, body: &Body, inst: Inst, call: &Call<'_>, seen: &mut Effects) {
        let symbols = self.symbols;
        // An attached call may run a `dealloc`, of which we know only that it does not unwind.
        let has = |kind| symbols.call_has(call, kind) && (kind == AttrKind::NoUnwind || !call.has_attached_call());
        let pointers = || call.args().enumerate().filter(|&(_, arg)| symbols.scalar_type(body.ty(arg)).is_ptr());
        seen.may_hang = seen.may_hang || !has(AttrKind::WillReturn);
        if call.bundles().next().is_none() && call.direct_callee().is_some_and(|callee| self.members.contains(&callee))
        {
            seen.may_recurse = true;
            for (index, arg) in pointers() {
                // The copy for a `byval` argument is made here, whatever the callee does.
                if symbols.call_arg_has(call, index, AttrKind::ByVal) {
                    self.add_access(&mut seen.memory, body, arg, ModRef::Ref);
                }
                self.add_access(&mut seen.passed_within, body, arg, ModRef::ModRef);
            }
            return;
        }

        let is_leaf =
            || has(AttrKind::NoCallback) && call.direct_callee().is_some_and(|callee| symbols.is_declaration(callee));
        let is_mem_intrinsic = body.intrinsic(inst).is_some_and(is_mem_intrinsic);
        let is_non_volatile_mem_intrinsic = is_mem_intrinsic && call.args().get(3) == Some(Const::FALSE.into());
        // The search for a handler passes a cleanup, and must find our callers' handlers even if it never resumes.
        seen.may_unwind = seen.may_unwind
            || !has(AttrKind::NoUnwind) && ExceptionCoverage::of(body, inst) != ExceptionCoverage::Everything;
        seen.may_free = seen.may_free || !has(AttrKind::NoFree) && symbols.call_memory(call).writes();
        seen.may_sync = seen.may_sync || !has(AttrKind::NoSync) && !is_non_volatile_mem_intrinsic;
        seen.may_recurse = seen.may_recurse || !has(AttrKind::NoRecurse) && !is_leaf();
        if seen.memory == MemoryEffects::all(ModRef::ModRef) {
            return;
        }

        let is_volatile = is_mem_intrinsic && !is_non_volatile_mem_intrinsic;
        let hidden =
            MemoryEffects::only(MemoryKind::Inaccessible, if is_volatile { ModRef::ModRef } else { ModRef::None });
        // Memory that the callee reaches by itself may be what our arguments point to.
        let memory = symbols.call_memory(call);
        let beyond_args = memory.with(MemoryKind::Arg, memory.get(MemoryKind::Other));
        if !is_annotation(body, inst) {
            seen.memory = seen.memory | beyond_args | hidden;
        }
        for (index, arg) in pointers() {
            self.add_access(&mut seen.memory, body, arg, access_through(symbols, body, Use { user: inst, index }));
        }
    }

    /// Adds to `effects` what callers can see of an `access` at `pointer`.
    fn add_access(&self, effects: &mut MemoryEffects, body: &Body, pointer: Value, access: ModRef) {
        let elsewhere = MemoryEffects::only(MemoryKind::Other, access).with(MemoryKind::Errno, access);
        let anywhere = elsewhere.with(MemoryKind::Arg, access);
        if *effects | anywhere == *effects {
            return;
        }
        *effects = *effects
            | match body.ty(pointer).is_ptr().then(|| Object::of(self.symbols, body, pointer)) {
                Some(object) if object.root.as_arg().is_some() => MemoryEffects::only(MemoryKind::Arg, access),
                Some(object) if object.is_constant || object.kind == ObjectKind::Slot => return,
                Some(object) if object.kind.is_identified() => elsewhere,
                _ => anywhere,
            };
    }
}

fn is_mem_intrinsic(intrinsic: Intrinsic) -> bool {
    use Intrinsic as I;
    matches!(intrinsic, I::MEMCPY | I::MEMMOVE | I::MEMSET | I::MEMCPY_INLINE | I::MEMSET_INLINE)
}

/// `set`, with what the function's code shows about its pointer argument `arg`.
fn argument_attrs(symbols: &Symbols, body: &Body, arg: Arg, mut set: AttrSet) -> AttrSet {
    let has_access = set.has_any(symbols, &[AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::WriteOnly]);
    if has_access && set.has(symbols, AttrKind::Captures) {
        return set;
    }
    let (mut captured, mut access) = (CaptureParts::empty(), ModRef::None);
    let saw_all = for_each_pointer_use(symbols, body, arg.into(), |operand, parts| {
        // Passing it to the same parameter in a recursive call adds nothing.
        let is_own_call = |call: Call<'_>| call.callee == body.function() && call.info.signature == body.signature();
        if operand.index != arg.index()
            || !body.call(operand.user).is_some_and(is_own_call)
            || set.has(symbols, AttrKind::ByVal)
        {
            (captured, access) = (captured | parts, access | access_through(symbols, body, operand));
        }
    });
    if !saw_all
        || captured.intersects(CaptureParts::PROVENANCE)
        || set.has_any(symbols, &[AttrKind::InAlloca, AttrKind::Preallocated])
    {
        return set;
    }
    if !set.has(symbols, AttrKind::Captures) {
        set = set.with(symbols, Captures { other: captured, ret: captured });
    }
    match access {
        _ if has_access => set,
        ModRef::None => set.without(symbols, AttrKind::Writable).with(symbols, AttrKind::ReadNone),
        ModRef::Ref => set.without(symbols, AttrKind::Writable).with(symbols, AttrKind::ReadOnly),
        ModRef::Mod => set.with(symbols, AttrKind::WriteOnly),
        ModRef::ModRef => set,
    }
}

fn returns_non_null(symbols: &Symbols, body: &Body) -> bool {
    let is_non_null = |exit| Facts::new(symbols, body).is_non_zero(body.operand(exit, 0));
    body.result_type().is_ptr() && body.returns().next().is_some() && body.returns().all(is_non_null)
}

/// Whether the function wraps an allocator: it returns null, or a new object that it keeps no pointer to.
fn is_malloc_like(symbols: &Symbols, body: &Body) -> bool {
    let is_fresh = |value: Value| {
        let object = Object::of(symbols, body, value);
        let mut is_kept = false;
        let visit = |operand: Use, parts: CaptureParts| {
            is_kept |= parts.intersects(CaptureParts::PROVENANCE) && body.op(operand.user) != Op::Ret;
        };
        object.kind == ObjectKind::Fresh && for_each_pointer_use(symbols, body, object.root, visit) && !is_kept
    };
    let is_allowed =
        |value: Value| value.as_const().map_or_else(|| is_fresh(value), |constant| symbols.is_zero(constant));
    let is_allowed_choice = |value: Value| match body.definition(value) {
        Some((phi, Op::Phi)) => body.incoming(phi).all(|(input, _)| is_allowed(input)),
        _ => is_allowed(value),
    };
    body.result_type().is_ptr() && body.returns().all(|exit| is_allowed_choice(body.operand(exit, 0)))
}
