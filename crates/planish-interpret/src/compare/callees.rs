//! What a callee that is not run may do, going by all that either side says of it.

use std::rc::Rc;

use planish_ir::{
    AllocSize, Attr, AttrKind, AttrList, AttrSet, Body, CaptureParts, Context, Global, GlobalKind, MemoryEffects,
    MemoryKind, ModRef, Op, Symbols, TailKind, Value, print,
};
use planish_target::LibraryFunction;
use rustc_hash::FxHashMap;

use super::{Scope, Sides};
use crate::code::Promises;
use crate::machine::{Callee, ExternalCall};
use crate::value::mix;

/// Functions of the C library that LLVM rewrites calls of, besides those that [`LibraryFunction`] has and those that
/// the machine runs. An `f`, `l` or `ll` may follow a name.
const REWRITTEN: &str = "acosh asinh atanh atof bcopy bzero cabs cospi erf fdim fiprintf fls fmaximum_num fminimum_num \
    frexp ilogb iprintf isascii isdigit logb memccpy memset_pattern16 modf nan nextafter nexttoward perror remainder \
    remquo sincos sinpi siprintf strlcat strlcpy strndup strtod strtol strtoul tgamma toascii vfprintf vprintf \
    vsnprintf vsprintf wcslen __cospi __cxa_atexit __sincospi_stret __sincospif_stret __sinpi __sqrt_finite __strdup __strndup \
    __kmpc_alloc_shared __kmpc_free_shared atexit posix_memalign pvalloc realloc reallocarray valloc vec_calloc \
    vec_free vec_malloc vec_realloc";

/// How the names of C++'s `new` and `delete` start, in the Itanium ABI and in Microsoft's.
const ALLOCATOR_PREFIXES: [&str; 9] =
    ["_Znw", "_Zna", "_Zdl", "_Zda", "??2@", "??3@", "??_U@", "??_V@", "__size_returning_new"];

#[derive(Clone, Debug)]
pub(super) struct Behaviour {
    /// A hash of the callee's name, text or address.
    pub(super) key: u64,
    pub(super) control: Control,
    /// Whether it cannot access its caller's stack, as `tail` says.
    pub(super) is_tail: bool,
    /// Whether passes may know what it means, which we do not.
    pub(super) has_hidden_meaning: bool,
    /// Whether passes may know more of what this call does than its attributes say, such as which bytes it accesses.
    pub(super) is_better_known: bool,
    pub(super) is_ignored: bool,
    pub(super) parameters: Vec<ParameterUse>,
    pub(super) result: Promises,
    /// The argument that it returns.
    pub(super) returned: Option<usize>,
    /// Whether it returns new memory.
    pub(super) allocates: bool,
    pub(super) allocated_size: Option<AllocSize>,
}

/// The function attributes that matter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Control {
    pub(super) effects: MemoryEffects,
    pub(super) never_unwinds: bool,
    pub(super) never_returns: bool,
    pub(super) will_return: bool,
    has_side_effects: bool,
}

#[derive(Clone, Debug)]
pub(super) struct ParameterUse {
    pub(super) access: ModRef,
    /// What the callee may leave others able to do through it.
    pub(super) escape: ModRef,
    pub(super) is_address_captured: bool,
    /// The size of a `byval` copy.
    pub(super) copied: Option<u64>,
    pub(super) initializes: Vec<(i64, i64)>,
    /// What the declarations promise, which an indirect call has not checked.
    pub(super) declared: Promises,
}

impl Control {
    const ANY: Self = Self {
        effects: MemoryEffects::ANY,
        never_unwinds: false,
        never_returns: false,
        will_return: false,
        has_side_effects: false,
    };

    fn of(cx: &Context, set: AttrSet) -> Self {
        Self {
            effects: set.memory(cx)
                & if set.has(cx, AttrKind::Speculatable) { MemoryEffects::READ } else { MemoryEffects::ANY },
            never_unwinds: set.has(cx, AttrKind::NoUnwind),
            never_returns: set.has(cx, AttrKind::NoReturn),
            will_return: set.has(cx, AttrKind::WillReturn),
            has_side_effects: false,
        }
    }

    /// What both allow.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            effects: self.effects & other.effects,
            never_unwinds: self.never_unwinds || other.never_unwinds,
            never_returns: self.never_returns || other.never_returns,
            will_return: self.will_return || other.will_return,
            has_side_effects: self.has_side_effects || other.has_side_effects,
        }
    }

    /// Whether passes may merge, move or drop the call. Such a call is a function of its arguments and of what it
    /// reads, rather than an event that both sides must have.
    pub(super) fn is_functional(self) -> bool {
        let beyond_arguments = self.effects.with(MemoryKind::Arg, ModRef::None).with(MemoryKind::Errno, ModRef::None);
        let is_removable = !self.effects.get(MemoryKind::Arg).writes() || self.will_return && self.never_unwinds;
        !beyond_arguments.writes() && is_removable && !self.never_returns && !self.has_side_effects
    }
}

impl ParameterUse {
    const ANY: Self = Self {
        access: ModRef::ModRef,
        escape: ModRef::ModRef,
        is_address_captured: true,
        copied: None,
        initializes: Vec::new(),
        declared: Promises::NONE,
    };

    fn restrict(&mut self, cx: &Context, set: AttrSet) {
        let captured = set.captures(cx).other;
        self.is_address_captured &= (captured | set.captures(cx).ret).contains(CaptureParts::ADDRESS);
        self.escape = self.escape
            & match () {
                () if captured.contains(CaptureParts::PROVENANCE) => ModRef::ModRef,
                () if captured.contains(CaptureParts::READ_PROVENANCE) => ModRef::Ref,
                () => ModRef::None,
            };
        for attr in set.attrs(cx) {
            match attr {
                Attr::Flag(AttrKind::ReadNone) => self.access = ModRef::None,
                Attr::Flag(AttrKind::ReadOnly) => self.access = self.access & ModRef::Ref,
                Attr::Flag(AttrKind::WriteOnly) => self.access = self.access & ModRef::Mod,
                Attr::Type(AttrKind::ByVal, ty) => self.copied = Some(cx.store_size(*ty).min),
                Attr::Initializes(ranges) => self.initializes.extend(ranges),
                _ => {}
            }
        }
    }
}

/// Works out the [`Behaviour`] of each call once.
pub(super) struct Callees<'p> {
    sides: Sides<'p>,
    /// What the call sites in the two functions say of each callee. A pass may drop or add such attributes, and both
    /// sides must still agree on which calls are events.
    at_sites: FxHashMap<u64, Control>,
    known: FxHashMap<(*const crate::code::CallSite, Option<Global>), Rc<Behaviour>>,
}

impl<'p> Callees<'p> {
    pub(super) fn new(sides: Sides<'p>, bodies: [&Body; 2]) -> Self {
        let mut at_sites = FxHashMap::default();
        for (body, symbols) in bodies.into_iter().zip(sides.programs.map(|program| program.symbols())) {
            for call in body.all_insts().filter_map(|inst| body.call(inst)) {
                let at_site = Control::of(body.cx(), call.info.attrs.function(body.cx()));
                // In a `cgscc` group, only a direct call shows what its callee has just been found to do.
                let seen = symbols.callee_attrs(&call);
                let is_learnt = call.direct_callee().is_some_and(|callee| seen != symbols.function_attrs(callee));
                let at_site =
                    if is_learnt { at_site.and(Control::of(symbols, seen.function(symbols))) } else { at_site };
                let at_site = Control { never_returns: false, ..at_site };
                if let Some(callee) = call.direct_callee().filter(|_| at_site.effects != MemoryEffects::ANY) {
                    let known = at_sites.entry(name_key(body.cx(), callee)).or_insert(Control::ANY);
                    *known = known.and(at_site);
                }
            }
        }
        Self { sides, at_sites, known: FxHashMap::default() }
    }

    pub(super) fn behaviour(&mut self, side: usize, call: &ExternalCall) -> Rc<Behaviour> {
        let function = if let Callee::Function(function) = call.callee { Some(function) } else { None };
        let key = (std::ptr::from_ref(call.site), function);
        if let Some(known) = self.known.get(&key) {
            return Rc::clone(known);
        }
        let behaviour = Rc::new(self.work_out(side, call, function));
        self.known.insert(key, Rc::clone(&behaviour));
        behaviour
    }

    /// Whether a pass may have rewritten `call` by what the body of its callee says. That body is one that is not run
    /// even in [`Scope::Module`], as a variadic function's is not.
    fn may_have_been_read(&self, side: usize, call: &ExternalCall, callee: Global) -> bool {
        if self.sides.scope == Scope::Function || !self.sides.programs[side].symbols().has_exact_definition(callee) {
            return false;
        }
        let [before, after] = [0, 1].map(|of| {
            let symbols = self.sides.programs[of].symbols();
            self.sides.pair(side, callee)[of].map(|it| print::ty(symbols, symbols.global(it).value_type).to_string())
        });
        let is_dead = |arg: Value| arg.as_const().is_some_and(|it| call.body.cx().is_undef_or_poison(it));
        before != after || call.body.has_uses(call.inst) || call.body.operands(call.inst).any(is_dead)
    }

    fn work_out(&self, side: usize, call: &ExternalCall, function: Option<Global>) -> Behaviour {
        let symbols = self.sides.programs[side].symbols();
        let site = call.body.call(call.inst).expect("an external call is made by a call");
        let asm = site.inline_asm();
        let is_allocator = symbols.call_has(&site, AttrKind::AllocKind);
        let has_hidden_meaning =
            is_allocator || function.is_some_and(|it| has_hidden_meaning(symbols, it, call.args.len()));
        // It is undefined for a call to leave out `byval`, and passes believe the callee.
        let lacks_byval = (0..call.args.len())
            .any(|index| symbols.call_arg_has(&site, index, AttrKind::ByVal) && call.args[index].byval.is_none());
        let mut behaviour = Behaviour {
            key: match (function, asm) {
                (Some(function), _) => name_key(symbols, function),
                (_, Some(asm)) => mix(text_key(symbols.str(asm.template)), text_key(symbols.str(asm.constraints))),
                _ => 0,
            },
            control: Control { has_side_effects: asm.is_some_and(|asm| asm.side_effects), ..Control::ANY },
            is_tail: matches!(call.body.op(call.inst), Op::Call(_, Some(TailKind::Tail | TailKind::MustTail))),
            has_hidden_meaning,
            is_better_known: lacks_byval
                || function.is_some_and(|it| self.may_have_been_read(side, call, it))
                || has_hidden_meaning
                    && (call.args.iter().any(|arg| arg.ty.is_ptr()) || call.body.ty(call.inst).is_ptr())
                    && !function.is_some_and(|it| is_stream_function(symbols, it)),
            is_ignored: function.is_some_and(|it| self.sides.options.ignores(symbols.str(symbols.global_name(it)))),
            parameters: vec![ParameterUse::ANY; call.args.len()],
            result: call.site.result_promises.clone(),
            returned: None,
            allocates: false,
            allocated_size: None,
        };
        behaviour.control.never_unwinds = asm.is_some_and(|asm| !asm.may_unwind);
        behaviour.control = behaviour.control.and(self.at_sites.get(&behaviour.key).copied().unwrap_or(Control::ANY));
        behaviour.restrict(symbols, site.info.attrs, false);
        behaviour.restrict(symbols, symbols.callee_attrs(&site), true);
        let declarations = function.map_or([None; 2], |function| self.sides.pair(side, function));
        for (program, declared) in self.sides.programs.into_iter().zip(declarations) {
            let symbols = program.symbols();
            let signature = declared.and_then(|declared| symbols.as_function(symbols.global(declared).value_type));
            let Some((declared, signature)) = declared.zip(signature) else { continue };
            let attrs = symbols.function_attrs(declared);
            let is_alike = |(declared, arg): (&planish_ir::Type, &crate::Argument)| {
                *declared == arg.ty || declared.is_composite() && arg.ty.is_composite()
            };
            let count_fits = signature.params.len() == call.args.len() || signature.variadic;
            if count_fits && signature.params.iter().zip(&call.args).all(is_alike) {
                behaviour.restrict(symbols, attrs, true);
            } else {
                behaviour.control = behaviour.control.and(Control::of(symbols, attrs.function(symbols)));
            }
        }
        behaviour
    }
}

impl Behaviour {
    fn restrict(&mut self, cx: &Context, attrs: AttrList, is_declaration: bool) {
        self.control = self.control.and(Control::of(cx, attrs.function(cx)));
        for (index, (parameter, &set)) in self.parameters.iter_mut().zip(attrs.params(cx)).enumerate() {
            parameter.restrict(cx, set);
            if is_declaration {
                parameter.declared.add_attrs(cx, set);
            }
            self.returned = self.returned.or(set.has(cx, AttrKind::Returned).then_some(index));
        }
        self.result.add_attrs(cx, attrs.ret(cx));
        self.allocates |= attrs.ret(cx).has(cx, AttrKind::NoAlias);
        self.allocated_size = self.allocated_size.or(attrs.function(cx).alloc_size(cx));
    }

    /// This behaviour, without what `other` rules out for the same call on the other side.
    pub(super) fn within(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.control = self.control.and(Control { never_returns: false, ..other.control });
        both.is_tail |= other.is_tail;
        for (own, other) in both.parameters.iter_mut().zip(&other.parameters) {
            (own.access, own.escape) = (own.access & other.access, own.escape & other.escape);
        }
        both
    }
}

fn name_key(cx: &Context, global: Global) -> u64 {
    text_key(cx.str(cx.global_name(global)))
}

fn text_key(text: &[u8]) -> u64 {
    text.iter().fold(1, |hash, &byte| mix(hash, byte.into()))
}

fn has_hidden_meaning(symbols: &Symbols, function: Global, arg_count: usize) -> bool {
    let name = &**symbols.str(symbols.global_name(function));
    let is_listed = |listed: &str| {
        name.strip_prefix(listed.as_bytes()).is_some_and(|rest| matches!(rest, b"" | b"f" | b"l" | b"ll"))
    };
    // No pass replaces these, nor a `printf` with several values to format.
    let is_left_alone = match name {
        b"llvm.trap" | b"llvm.debugtrap" | b"llvm.ubsantrap" => true,
        b"getc" | b"fgetc" | b"getc_unlocked" | b"feof" | b"ferror" | b"fflush" | b"fread" | b"strcoll" => true,
        b"printf" => arg_count > 2,
        b"fprintf" | b"sprintf" => arg_count > 3,
        b"snprintf" => arg_count > 4,
        _ => false,
    };
    let has_small_printf = symbols.has_arch(&["xcore", "tce", "wasm"]);
    if is_left_alone && !has_small_printf {
        return false;
    }
    let is_runtime = name.starts_with(b"llvm.") || name.starts_with(b"objc_");
    let is_library = || {
        LibraryFunction::named(symbols, name).is_some()
            || name.starts_with(b"__") && name.ends_with(b"_chk")
            || name.ends_with(b"_unlocked")
            || ALLOCATOR_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
            || REWRITTEN.split_whitespace().any(is_listed)
    };
    let is_resolved_later = matches!(symbols.global(function).kind, GlobalKind::IFunc(_));
    is_runtime || is_resolved_later || !symbols.global(function).linkage.is_local() && is_library()
}

/// Whether it is of `<stdio.h>`. Passes replace calls of those, but leave the memory around them alone.
fn is_stream_function(symbols: &Symbols, function: Global) -> bool {
    let name = &**symbols.str(symbols.global_name(function));
    let has = |part: &str| name.windows(part.len()).any(|window| window == part.as_bytes());
    ["printf", "put", "getc", "fwrite", "fread", "fflush", "feof", "error"].into_iter().any(has)
}
