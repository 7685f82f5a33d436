//! `argpromotion`: where a local function only loads a few scalars through a pointer argument, passes those instead.
//! The callers often have them in registers, and then need no stack slot.

use planish_analysis::{Aliasing, Analyses, Facts};
use planish_ir::{
    Align, Arg, AttrKind, AttrList, AttrSet, Body, CallInfo, Flags, Global, GlobalUses, Inst, Intrinsic, MemoryKind,
    Module, Op, Symbols, Type, Use, Value, print,
};
use planish_pass::{ModuleCx, PassError, debug};
use planish_utils::{ArgSource, clone_with_signature, erase_if_dead, erase_salvaging, moves_exactly};

use super::callers::{forbid_calls_from_debugger, has_numbered_params, known_call_sites, replace_call};

/// The most values that take the place of one pointer.
const MAX_PARTS: usize = 2;
/// Once there are this many parameters, any more would be passed in memory anyway.
const MAX_PARAMS: usize = 6;
/// BPF cannot pass any in memory.
const MAX_BPF_PARAMS: usize = 5;
/// The most instructions that are asked whether they write what an argument points to.
const MAX_WRITES: usize = 64;

/// A scalar that is loaded through an argument.
#[derive(Clone, Copy)]
struct Part {
    offset: u64,
    ty: Type,
    align: Align,
}

struct Promotion {
    function: Global,
    /// For each argument, what is passed in its place.
    parts: Vec<Option<Vec<Part>>>,
    signature: Type,
    calls: Vec<(Global, Inst)>,
}

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let has_candidate = |body: &&Body| {
        module.global(body.function()).linkage.is_local()
            && body.args().any(|arg| loads_through(module, body, arg).is_some())
    };
    let candidates: Vec<&Body> = module.bodies().filter(has_candidate).collect();
    if candidates.is_empty() {
        return Ok(());
    }
    let (uses, evidence) = (module.global_uses(), cx.alias_evidence);
    let plan = |body: &&Body| Promotion::of(module, &uses, body, &Analyses::with_alias_evidence(module, evidence));
    let promotions: Vec<Promotion> = planish_parallel::map(&candidates, plan).into_iter().flatten().collect();
    if promotions.is_empty() {
        return Ok(());
    }

    let mut calls_in = vec![Vec::new(); module.global_capacity()];
    for promotion in &promotions {
        for &(caller, call) in &promotion.calls {
            calls_in[caller.index()].push((call, promotion));
        }
        let count = promotion.parts.iter().flatten().count();
        debug!(cx, "{}: {count} pointer arguments promoted", print::global_name(module, promotion.function));
        cx.count("arguments promoted", count);
    }
    module.edit_all(|body, symbols| {
        for &(call, promotion) in &calls_in[body.function().index()] {
            promotion.rewrite_call(body, symbols, call);
        }
    });
    let old: Vec<Global> = promotions.iter().map(|promotion| promotion.function).collect();
    let new: Vec<Global> = promotions.iter().map(|it| it.rewrite_function(module)).collect::<Result<_, _>>()?;
    module.replace_globals(old.iter().zip(&new).map(|(&old, &new)| (old, new.into())));
    module.erase_globals(&old);
    Ok(())
}

/// The loads through `arg`, each with its offset, if it has no other use but to be passed on to itself.
fn loads_through(symbols: &Symbols, body: &Body, arg: Arg) -> Option<Vec<(Inst, u64)>> {
    if !body.ty(arg).is_ptr() {
        return None;
    }
    let (mut loads, mut pending) = (Vec::new(), vec![Value::from(arg)]);
    while let Some(pointer) = pending.pop() {
        for Use { user, index } in body.uses(pointer) {
            match body.op(user) {
                Op::Gep(_) => pending.push(user.into()),
                Op::Load(access) if access.is_simple() => {
                    let address = Facts::new(symbols, body).base_and_offset(pointer).filter(|it| it.base == arg)?;
                    loads.push((user, address.offset.to_u64().filter(|_| !address.offset.is_negative())?));
                }
                _ if pointer == arg && index == arg.index() && body.call(user)?.callee == body.function() => {}
                _ => return None,
            }
        }
    }
    (!loads.is_empty()).then_some(loads)
}

/// Whether a load means the same in both functions, and the same sanitizers check it.
fn load_alike(module: &Module, one: Global, other: Global) -> bool {
    use AttrKind as A;
    let (one, other) = (module.function_attrs(one), module.function_attrs(other));
    [A::NullPointerIsValid, A::SanitizeAddress, A::SanitizeHwAddress, A::SanitizeMemory, A::SanitizeThread]
        .into_iter()
        .all(|kind| one.has(module, kind) == other.has(module, kind))
}

impl Promotion {
    fn of(module: &Module, uses: &GlobalUses, body: &Body, analyses: &Analyses<'_>) -> Option<Self> {
        let (function, old) = (body.function(), module.signature(body.signature()));
        let calls = known_call_sites(module, uses, function)?;
        // A clone could not take the place of one with labels, or one that names a comdat.
        let is_movable = module.global(function).comdat.is_none()
            && !body.blocks().any(|block| body.is_address_taken(block))
            && !body.all_insts().any(|inst| body.intrinsic(inst) == Some(Intrinsic::LOCALESCAPE));
        let attrs = module.function_attrs(function);
        if old.variadic
            || !is_movable
            || has_numbered_params(module, function, &calls)
            || attrs.has(module, AttrKind::MinSize)
            || !calls.iter().all(|&(caller, _)| load_alike(module, caller, function))
        {
            return None;
        }
        let max_params = if module.has_arch(&["bpf"]) { MAX_BPF_PARAMS } else { MAX_PARAMS };
        let candidate = Candidate { module, body, analyses, calls: &calls };
        let (mut params, mut parts) = (Vec::new(), Vec::new());
        for arg in body.args() {
            let others = params.len() + body.args().len() - arg.index() - 1;
            let promoted = candidate.parts(arg).filter(|parts| parts.len() == 1 || others + parts.len() <= max_params);
            match &promoted {
                Some(parts) => params.extend(parts.iter().map(|part| part.ty)),
                None => params.push(body.ty(arg)),
            }
            parts.push(promoted);
        }
        // `sret` is allowed only on the first two parameters.
        let moves_sret = attrs.find_param(module, AttrKind::StructRet) == Some(1) && parts[0].is_some();
        let signature = module.function_type(old.result, &params, false);
        (!moves_sret && parts.iter().any(Option::is_some)).then_some(Self { function, parts, signature, calls })
    }

    fn attrs(&self, symbols: &Symbols, old: AttrList) -> AttrList {
        let mut params = Vec::new();
        for (index, parts) in self.parts.iter().enumerate() {
            match parts {
                Some(parts) => params.extend(parts.iter().map(|_| AttrSet::EMPTY)),
                None => params.push(old.param(symbols, index)),
            }
        }
        let mut function = old.function(symbols);
        if function.has(symbols, AttrKind::Memory) {
            // What was reached through a loaded pointer is now argument memory.
            let memory = function.memory(symbols);
            function = function.with(symbols, memory.with(MemoryKind::Arg, memory.overall()));
        }
        AttrList::new(symbols, function, old.ret(symbols), &params)
    }

    fn rewrite_call(&self, body: &mut Body, symbols: &Symbols, call: Inst) {
        let (info, mut args) = (body.call(call).expect("it is a call").info, Vec::new());
        for (index, parts) in self.parts.iter().enumerate() {
            let (arg, builder) = (body.operand(call, index), &mut body.before(call));
            let Some(parts) = parts else {
                args.push(arg);
                continue;
            };
            for part in parts {
                let offset = symbols.int(symbols.index_type(builder.body().ty(arg)), part.offset as i64);
                let address = if part.offset == 0 {
                    arg
                } else {
                    builder.gep(Flags::empty(), Type::I8, arg, &[offset.into()]).into()
                };
                args.push(builder.load(part.ty, address, part.align).into());
            }
        }
        let info = CallInfo { signature: self.signature, attrs: self.attrs(symbols, info.attrs), ..info };
        replace_call(body, call, info, &args);
    }

    /// Makes the function that takes the place, and the name, of the old one.
    fn rewrite_function(&self, module: &mut Module) -> Result<Global, PassError> {
        let body = module.body(self.function).expect("it was planned from its body");
        let (mut sources, mut replacements, mut next) = (Vec::new(), Vec::new(), 0);
        for (arg, parts) in body.args().zip(&self.parts) {
            let Some(parts) = parts else {
                sources.push((arg.index(), ArgSource::Param(next)));
                next += 1;
                continue;
            };
            sources.push((arg.index(), ArgSource::Const(module.poison(body.ty(arg)))));
            for (load, offset) in loads_through(module, body, arg).unwrap_or_default() {
                replacements.extend(parts.iter().position(|part| part.offset == offset).map(|at| (load, next + at)));
            }
            next += parts.len();
        }
        let (name, attrs) =
            (module.str(module.global_name(self.function)).to_vec(), module.function_attrs(self.function));
        module.rename_global(self.function, "");
        module.function_mut(self.function).attrs = AttrList::EMPTY;
        let clone = clone_with_signature(module, self.function, name, self.signature, &sources)?;
        module.function_mut(clone.function).attrs = self.attrs(module, attrs);
        module.edit(clone.function, |body, symbols| {
            for (load, param) in replacements {
                let (load, param) = (clone.map.inst(load), body.arg(param));
                let address = body.operand(load, 0);
                body.set_name(param, body.name(load));
                body.replace_uses(load, param);
                erase_salvaging(body, load);
                erase_if_dead(body, symbols, address);
            }
        });
        forbid_calls_from_debugger(module, clone.function);
        Ok(clone.function)
    }
}

struct Candidate<'a> {
    module: &'a Module,
    body: &'a Body,
    analyses: &'a Analyses<'a>,
    calls: &'a [(Global, Inst)],
}

impl Candidate<'_> {
    /// What callers can load in place of passing `arg`, in order.
    fn parts(&self, arg: Arg) -> Option<Vec<Part>> {
        let Self { module, body, .. } = *self;
        let loads = loads_through(module, body, arg)?;
        let special = [AttrKind::StructRet, AttrKind::Nest, AttrKind::SwiftSelf, AttrKind::SwiftAsync, AttrKind::InReg];
        if module.function_attrs(body.function()).param(module, arg.index()).has_any(module, &special) {
            return None;
        }
        let mut parts: Vec<Part> = Vec::new();
        for &(load, offset) in &loads {
            let ty = Some(body.ty(load)).filter(|&ty| self.is_passed_alike(ty))?;
            match parts.iter().find(|part| part.offset == offset) {
                Some(part) if part.ty == ty => {}
                None if parts.len() < MAX_PARTS => parts.push(Part { offset, ty, align: Align::ONE }),
                _ => return None,
            }
        }
        parts.sort_by_key(|part| part.offset);
        let certain: Vec<Inst> = self.certain_prefix().collect();
        for part in &mut parts {
            let mut own = loads.iter().filter(|&&(_, offset)| offset == part.offset).map(|&(load, _)| load);
            let align_of = |load: Inst| body.op(load).access().map(|access| access.align);
            part.align = match own.clone().find(|load| certain.contains(load)) {
                Some(load) => align_of(load)?,
                None => self.readable_align(arg, *part, align_of(own.next()?)?)?,
            };
        }
        self.is_unchanged(arg, &loads, &certain).then_some(parts)
    }

    /// Target features decide which registers hold other types.
    fn is_passed_alike(&self, ty: Type) -> bool {
        let module = self.module;
        let features = |function| {
            let attrs = module.function_attrs(function).function(module);
            ["target-cpu", "target-features", "use-soft-float"].map(|key| attrs.string(module, key))
        };
        let agree = || self.calls.iter().all(|&(caller, _)| features(caller) == features(self.body.function()));
        // On x87, loading a signalling NaN may change it.
        ty.is_ptr()
            || ty.is_int() && module.size_in_bits(ty).min <= 64
            || [Type::FLOAT, Type::DOUBLE].contains(&ty) && moves_exactly(module, self.body, ty) && agree()
    }

    /// The first instructions, which every call runs before anything is written.
    fn certain_prefix(&self) -> impl Iterator<Item = Inst> {
        let Self { module, body, .. } = *self;
        let is_quiet =
            move |&inst: &Inst| module.always_continues(body, inst) && !module.memory_access(body, inst).writes();
        body.insts(body.entry()).take(MAX_WRITES).take_while(is_quiet)
    }

    /// The alignment with which every caller can load `part`, even if the function would not have.
    fn readable_align(&self, arg: Arg, part: Part, wanted: Align) -> Option<Align> {
        let Self { module, body, .. } = *self;
        let end = part.offset.checked_add(module.store_size(part.ty).fixed()?)?;
        let holds = |body: &Body, pointer: Value, align| {
            let facts = Facts::new(module, body);
            !facts.are_loads_checked() && facts.is_dereferenceable(pointer, end, align)
        };
        let in_callers = |align| {
            let in_caller = |&(caller, call): &(Global, Inst)| {
                module.body(caller).is_some_and(|caller| holds(caller, caller.operand(call, arg.index()), align))
            };
            self.calls.iter().all(in_caller)
        };
        let base =
            [wanted, Align::ONE].into_iter().find(|&align| holds(body, arg.into(), align) || in_callers(align))?;
        Some(base.at_offset(part.offset))
    }

    /// Whether `loads` read what was there when the call began.
    fn is_unchanged(&self, arg: Arg, loads: &[(Inst, u64)], certain: &[Inst]) -> bool {
        let Self { module, body, .. } = *self;
        let attrs = module.function_attrs(body.function()).param(module, arg.index());
        let is_passed_on = body.users(arg).any(|user| body.call(user).is_some());
        if attrs.has_any(module, &[AttrKind::NoAlias, AttrKind::ByVal])
            || !is_passed_on && loads.iter().all(|(load, _)| certain.contains(load))
        {
            return true;
        }
        let writes = body.all_insts().filter(|&inst| module.memory_access(body, inst).writes());
        let writes: Vec<Inst> = writes.take(MAX_WRITES + 1).collect();
        let mut aliasing = Aliasing::across_edits(body, self.analyses);
        let is_kept = |&(load, _): &(Inst, u64)| {
            let Some(region) = aliasing.accessed(body, load) else { return false };
            // Scopes hold only within one run of an inlined call, and types only up to the next store.
            writes.iter().all(|&write| !aliasing.effect(body, write, region.untagged()).writes())
        };
        writes.len() <= MAX_WRITES && loads.len() <= MAX_WRITES && loads.iter().all(is_kept)
    }
}
