//! Upgrades of intrinsics: each declaration gets a [`Plan`], and then the calls of the old ones are rewritten.
//!
//! A replacement is declared at the end of the module. The order of those matters, since we print what `opt` prints.

mod amdgpu;
mod arm;
mod generic;
mod nvvm;
mod other_targets;
mod plan;
mod site;
mod x86;

use plan::{Old, Plan};
use planish_ir::{Body, Global, GlobalData, Inst, Intrinsic, Module, Op, Symbols, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use site::Site;

use crate::{Error, Source};

/// A declaration that is out of date.
struct Retired {
    global: Global,
    old: Old,
    plan: Plan,
}

/// When a new declaration was first needed.
#[derive(Clone, Copy)]
struct Need {
    /// For which retired declaration.
    retired: usize,
    /// In which function and for which of its calls, unless it was needed by the plan itself.
    call: Option<(usize, usize)>,
}

impl Need {
    /// Text is upgraded one declaration at a time, last call first; bitcode one function at a time.
    fn order(self, source: Source) -> [usize; 4] {
        match (self.call, source) {
            (None, Source::Text) => [self.retired, 0, 0, 0],
            (Some((function, call)), Source::Text) => [self.retired, 1, !function, !call],
            (None, Source::Bitcode) => [0, 0, self.retired, 0],
            (Some((function, call)), Source::Bitcode) => [1, function, self.retired, !call],
        }
    }
}

pub(crate) fn upgrade(module: &mut Module, source: Source, undeclared: &[Global]) -> Result<(), Error> {
    let retired = survey(module);
    if retired.is_empty() {
        return Ok(());
    }
    // Replacements often have the names of what they replace.
    for old in &retired {
        module.rename_global(old.global, "");
    }
    let first_new = module.global_capacity();
    let mut needs = Vec::new();
    let mut renames = Vec::new();
    for (index, old) in retired.iter().enumerate() {
        let Some(new) = declare_replacement(module, old) else { continue };
        needs.push((new, Need { retired: index, call: None }));
        if let Plan::Rename(..) = old.plan {
            renames.push((old.global, module.address_as(new, module.global_ptr_type(old.global))));
        }
    }
    let renames_only = renames.len() == retired.len();
    module.replace_globals(renames);
    if !renames_only {
        needs.extend(rewrite_calls(module, &retired)?);
        require_unused(module, &retired)?;
    }
    module.erase_globals(&retired.iter().map(|old| old.global).collect::<Vec<_>>());

    // What replaces an undeclared intrinsic takes its place among the others.
    let slots: FxHashMap<Global, usize> = undeclared.iter().copied().zip(0..).collect();
    let mut order: FxHashMap<Global, _> = slots.iter().map(|(&global, &slot)| (global, (slot, [0; 4], 0))).collect();
    for (tie, (global, need)) in needs.into_iter().enumerate() {
        if global.index() >= first_new || slots.contains_key(&global) {
            let slot = slots.get(&retired[need.retired].global).copied().unwrap_or(usize::MAX);
            let place = (slot, need.order(source), tie);
            order.entry(global).and_modify(|known| *known = place.min(*known)).or_insert(place);
        }
    }
    module.sort_globals_by_key(|global| order.get(&global).copied());
    Ok(())
}

/// Gives current intrinsics their attributes, and returns the rest with their plans.
fn survey(module: &mut Module) -> Vec<Retired> {
    let cx = &module.shared_cx();
    let is_reserved = |&function: &Global| cx.str(cx.global_name(function)).starts_with(Intrinsic::PREFIX);
    let mut retired = Vec::new();
    for global in module.functions().filter(is_reserved).collect::<Vec<_>>() {
        // It is for the verifier to reject a definition.
        let Some(old) = Old::new(module, global).filter(|_| module.is_declaration(global)) else { continue };
        match plan::choose(module, &old) {
            Some(plan) => retired.push(Retired { global, old, plan }),
            None => {
                if let Some(intrinsic) = old.intrinsic.filter(|intrinsic| intrinsic.match_type(cx, old.ty).is_ok()) {
                    module.function_mut(global).attrs = intrinsic.attributes(cx, old.ty);
                }
            }
        }
    }
    retired
}

/// Declares what the plan for `retired` names, whether or not there are calls.
fn declare_replacement(module: &mut Module, retired: &Retired) -> Option<Global> {
    let (intrinsic, overloads) = retired.plan.declaration()?;
    let Some(ty) = intrinsic.function_type(module, overloads) else {
        return declare_ill_typed(module, intrinsic, overloads);
    };
    let name = module.intrinsic_name(intrinsic, overloads, ty);
    let is_usable = |taken| module.global(taken).value_type == ty && module.global(taken).as_function().is_some();
    if let Some(obstacle) = module.global_named(&name).filter(|&taken| !is_usable(taken)) {
        module.name_uniquely(obstacle, [&name, &b".renamed"[..]].concat());
    }
    let is_new = module.global_named(&name).is_none();
    let new = module.add_intrinsic(intrinsic, overloads);
    if is_new && retired.old.intrinsic == Some(intrinsic) {
        module.function_mut(new).conv = module.function(retired.global).conv;
    }
    Some(new)
}

/// LLVM 22 leaves behind an unused `llvm.lifetime.*` that is overloaded on the type of the old size.
fn declare_ill_typed(module: &mut Module, intrinsic: Intrinsic, overloads: &[Type]) -> Option<Global> {
    matches!(intrinsic, Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END).then(|| {
        let name = intrinsic.mangled_name(module, overloads);
        let data =
            GlobalData::function(module.unchecked_function_type(Type::VOID, overloads, false), Default::default());
        let addr_space = module.data_layout().program_addr_space();
        module.global_named(&name).unwrap_or_else(|| module.add_global(name, addr_space, data))
    })
}

/// Returns the declarations that the new code uses.
fn rewrite_calls(module: &mut Module, retired: &[Retired]) -> Result<Vec<(Global, Need)>, Error> {
    // Kinds print in the order they were registered, which must not depend on threads.
    if retired.iter().any(|retired| retired.old.name.starts_with("amdgcn.")) {
        amdgpu::register_metadata_kinds(module);
    }
    let places: FxHashMap<Global, usize> = retired.iter().enumerate().map(|(index, old)| (old.global, index)).collect();
    let results = module.edit_all(|body, symbols| {
        let retired_callee = |inst| {
            let callee = matches!(body.op(inst), Op::Call(..)).then(|| body.operands(inst).next_back())??;
            Some((inst, *places.get(&callee.as_global()?)?))
        };
        let calls: Vec<(Inst, usize)> = body.all_insts().filter_map(retired_callee).collect();
        let mut calls: Vec<(usize, (Inst, usize))> = calls.into_iter().enumerate().rev().collect();
        calls.sort_by_key(|&(_, (_, index))| index);
        let (mut used, mut seen) = (Vec::new(), FxHashSet::default());
        for (number, (call, index)) in calls {
            let declared = rewrite_call(body, symbols, call, &retired[index])?;
            used.extend(declared.into_iter().filter(|&new| seen.insert((new, index))).map(|new| (new, index, number)));
        }
        Ok(used)
    });
    let mut needs = Vec::new();
    for (function, used) in results.into_iter().enumerate() {
        needs.extend(
            used?.into_iter().map(|(new, retired, call)| (new, Need { retired, call: Some((function, call)) })),
        );
    }
    Ok(needs)
}

fn rewrite_call(body: &mut Body, symbols: &Symbols, call: Inst, retired: &Retired) -> Result<site::Declared, Error> {
    let Retired { old, plan, .. } = retired;
    let function = body.function();
    let site = Site::new(body, symbols, call, old);
    site.and_then(|site| plan.apply(site)).ok_or_else(|| {
        let (name, function) = (&old.name, planish_ir::print::global_name(symbols, function));
        Error::new(
            name,
            match plan {
                Plan::Unsupported => format!(
                    "{function} calls @llvm.{name}, a retired intrinsic that cannot be upgraded here; \
                 pass the module through LLVM 22's `opt` first, or rebuild it with a newer compiler"
                ),
                _ => format!(
                    "a call of @llvm.{name} in {function} fits neither the intrinsic's present form nor an older one"
                ),
            },
        )
    })
}

fn require_unused(module: &Module, retired: &[Retired]) -> Result<(), Error> {
    let uses = module.global_uses();
    match retired.iter().find(|old| !uses.of(old.global).is_empty()) {
        Some(Retired { old, .. }) => Err(Error::new(
            &old.name,
            format!(
                "@llvm.{} is an old form of an intrinsic, and can be upgraded only as the callee of a plain call",
                old.name
            ),
        )),
        None => Ok(()),
    }
}
