//! `globalopt`: simplifies the local globals whose every use is known, and calls through aliases.

mod constructors;
mod evaluator;
mod memory;
mod split;

use planish_analysis::{Object, access_through, follow_pointer_uses, simplify};
use planish_ir::{
    AttrKind, CallConv, CaptureParts, Global, GlobalKind, GlobalUser, GlobalUses, Inst, Intrinsic, ModRef, Module, Op,
    UnnamedAddr, explain, print,
};
use planish_pass::{ModuleCx, ModulePass, PassError, debug};

use super::callers::known_call_sites;
use super::globaldce::erase_dead_globals;

/// A change to make in one function.
enum Edit {
    Erase(Inst),
    FoldLoad(Inst),
    CallDirectly(Inst, Global),
    UseFastConvention(Inst),
}

pub(super) struct GlobalOpt {
    /// Whether to run only if a variable that becomes constant may still decide an `llvm.is.constant`.
    pub(super) is_for_is_constant: bool,
}

impl ModulePass for GlobalOpt {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let is_candidate = |global| {
            let data = module.global(global);
            data.linkage.is_local() && data.as_variable().is_some_and(|variable| !variable.constant)
        };
        if !self.is_for_is_constant || module.variables().any(is_candidate) && uses_is_constant(module) {
            simplify_globals(module, cx);
        }
        Ok(())
    }
}

fn uses_is_constant(module: &Module) -> bool {
    module.functions().any(|function| module.intrinsic_of(function) == Some(Intrinsic::IS_CONSTANT))
}

fn simplify_globals(module: &mut Module, cx: &mut ModuleCx) {
    erase_dead_globals(module, cx);
    let is_observed = uses_is_constant(module);
    let mut uses = module.global_uses();
    for step in [constructors::evaluate, split::split_aggregates] {
        if step(module, cx, &uses) {
            cx.exempt_from_check("it has changed which variables there are, or what they start with");
            erase_dead_globals(module, cx);
            uses = module.global_uses();
        }
    }
    let mut edits: Vec<Vec<Edit>> = std::iter::repeat_with(Vec::new).take(module.global_capacity()).collect();
    let survey = |&global: &Global| {
        let status = is_own_variable(module, global).then(|| global_status(module, uses.of(global), global));
        (global, status, calls_to_make_fast(module, &uses, global))
    };
    for (global, status, fast_calls) in planish_parallel::map(module.globals(), survey) {
        let mut edit = |function: Global, edit| edits[function.index()].push(edit);
        let changed = match module.global(global).kind {
            GlobalKind::Variable(_) => {
                status.and_then(|status| simplify_variable(module, cx, global, status, is_observed, &mut edit))
                    == Some(true)
            }
            GlobalKind::Function(_) => {
                fast_calls.map(|calls| use_fast_convention(module, cx, global, calls, &mut edit)).is_some()
            }
            GlobalKind::Alias(target) => {
                target.as_global().is_some_and(|target| bypass_alias(module, &uses, global, target, &mut edit))
            }
            GlobalKind::IFunc(_) => false,
        };
        cx.count("globals simplified", usize::from(changed));
    }
    module.edit_all(|body, symbols| {
        for edit in &edits[body.function().index()] {
            match *edit {
                Edit::Erase(store) if body.contains(store) => {
                    explain!(body, store, "erased: it changes nothing, or the variable is never read");
                    body.erase(store);
                }
                Edit::FoldLoad(load) if body.contains(load) => {
                    if let Some(value) = simplify(symbols, body, load) {
                        explain!(body, load, "replaced by {}", print::quoted(body, value));
                        body.replace_and_erase(load, value);
                    }
                }
                Edit::Erase(_) | Edit::FoldLoad(_) => {}
                Edit::CallDirectly(call, target) => {
                    explain!(body, call, "now calls {}, not its alias", print::global_name(symbols, target));
                    body.set_operand(call, body.operands(call).len() - 1, target);
                }
                Edit::UseFastConvention(call) => {
                    let mut op = body.op(call);
                    if let Some(info) = op.call_info_mut() {
                        info.conv = CallConv::FAST;
                    }
                    body.set_op(call, op);
                }
            }
        }
    });
}

/// What the module does with a variable whose address stays within what we can follow.
#[derive(Default)]
struct GlobalStatus {
    is_read: bool,
    is_compared: bool,
    /// Whether anything but `stores` writes it.
    has_other_writes: bool,
    /// The plain stores that can only be to this variable.
    stores: Vec<(Global, Inst)>,
    loads: Vec<(Global, Inst)>,
    /// Whether a call takes its address, other than to copy or fill it.
    is_passed: bool,
}

fn global_status(module: &Module, users: &[GlobalUser], variable: Global) -> Option<GlobalStatus> {
    let mut status = GlobalStatus::default();
    for user in users {
        let GlobalUser::Operand(function, operand) = *user else { return None };
        let body = module.body(function)?;
        let is_into_variable =
            |pointer| body.ty(pointer).is_ptr() && Object::of(module, body, pointer).root == variable;
        if !is_into_variable(body.operand(operand.user, operand.index)) {
            return None;
        }
        let mut escapes = false;
        let saw_all = follow_pointer_uses(module, body, operand, |operand, captured| {
            let (inst, access) = (operand.user, access_through(module, body, operand));
            escapes |= captured.intersects(CaptureParts::PROVENANCE);
            status.is_compared |= !captured.is_empty();
            status.is_read |= access.reads();
            let is_block_operation =
                matches!(body.intrinsic(inst), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET));
            status.is_passed |= body.call(inst).is_some() && !is_block_operation;
            match body.op(inst) {
                Op::Load(plain) if plain.is_simple() => status.loads.push((function, inst)),
                Op::Store(plain) if plain.is_simple() && is_into_variable(body.operand(inst, 1)) => {
                    status.stores.push((function, inst))
                }
                _ => status.has_other_writes |= access & ModRef::Mod != ModRef::None,
            }
        });
        if !saw_all || escapes {
            return None;
        }
    }
    Some(status)
}

/// Whether `user` can neither write `variable` nor let other code do so.
fn is_only_read_by(module: &Module, variable: Global, user: &GlobalUser) -> bool {
    global_status(module, std::slice::from_ref(user), variable)
        .is_some_and(|it| it.stores.is_empty() && !it.has_other_writes)
}

/// Whether only this module can reach the variable `global`. In a section of its own, it can be found by the section's bounds.
fn is_own_variable(module: &Module, global: Global) -> bool {
    let data = module.global(global);
    data.as_variable().is_some() && data.linkage.is_local() && data.section.is_empty()
}

/// Returns whether `global` became constant, or `None` if not all its uses are known, and so it has no `status`.
/// `is_observed` says whether the program can tell, by `llvm.is.constant`, which variables became constant.
fn simplify_variable(
    module: &mut Module,
    cx: &mut ModuleCx,
    global: Global,
    status: Option<GlobalStatus>,
    is_observed: bool,
    edit: &mut impl FnMut(Global, Edit),
) -> Option<bool> {
    let (data, initial) = (module.global(global), module.definitive_initializer(global)?);
    let Some(status) = status else {
        if !data.as_variable()?.constant {
            debug!(
                cx,
                "{}: left alone: its address escapes, or is part of a constant",
                print::global_name(module, global)
            );
        }
        return None;
    };
    let stored =
        |&(function, store): &(Global, Inst)| module.body(function).map(|body| body.first_operands::<2>(store));
    let keeps_initial =
        status.stores.iter().filter_map(stored).all(|[value, address]| value == initial && address == global);
    // A pointer that is only stored still tells a leak checker that its object is in use.
    let holds_no_pointer = status
        .stores
        .iter()
        .all(|site| module.body(site.0).is_some_and(|body| !body.ty(body.operand(site.1, 0)).is_ptr()));
    // Linux counts on `__builtin_constant_p` to be false, as with clang and GCC, for a buffer that a call takes.
    let is_constant = !status.has_other_writes && keeps_initial && !(is_observed && status.is_passed);
    let was_constant = data.as_variable()?.constant;
    debug!(
        cx,
        "{}: {}{}",
        print::global_name(module, global),
        match (was_constant, is_constant) {
            (true, _) => "constant already",
            (false, true) => "made constant, as it always keeps its initial value",
            (false, false) => "not made constant, as something may write another value to it",
        },
        if status.is_compared { "" } else { "; its address does not matter" }
    );
    if is_constant || !status.is_read && holds_no_pointer {
        for &(function, store) in &status.stores {
            edit(function, Edit::Erase(store));
        }
    }
    if is_constant && !was_constant {
        for &(function, load) in &status.loads {
            edit(function, Edit::FoldLoad(load));
        }
    }
    let data = module.global_mut(global);
    data.unnamed_addr = if status.is_compared { data.unnamed_addr } else { Some(UnnamedAddr::Global) };
    data.as_variable_mut()?.constant |= is_constant;
    Some(is_constant && !was_constant)
}

/// The calls of `global`, if it is a function that can be made `fastcc`.
fn calls_to_make_fast(module: &Module, uses: &GlobalUses, global: Global) -> Option<Vec<(Global, Inst)>> {
    let own = module.global(global).as_function()?;
    let is_ordinary = own.conv == CallConv::C && !module.signature(module.global(global).value_type).variadic;
    if !is_ordinary || own.attrs.find_param(module, AttrKind::Nest).is_some() {
        return None;
    }
    known_call_sites(module, uses, global)
}

fn use_fast_convention(
    module: &mut Module,
    cx: &mut ModuleCx,
    function: Global,
    calls: Vec<(Global, Inst)>,
    edit: &mut impl FnMut(Global, Edit),
) {
    for (caller, call) in calls {
        edit(caller, Edit::UseFastConvention(call));
    }
    debug!(cx, "{}: made `fastcc`, as all its calls are known", print::global_name(module, function));
    module.function_mut(function).conv = CallConv::FAST;
    module.global_mut(function).unnamed_addr = Some(UnnamedAddr::Global);
}

/// C++ constructors and destructors are often aliases of one another, which would hide them from the inliner.
fn bypass_alias(
    module: &Module,
    uses: &GlobalUses,
    alias: Global,
    target: Global,
    edit: &mut impl FnMut(Global, Edit),
) -> bool {
    let is_final = |global| module.global(global).is_dso_local() && !module.is_interposable(global);
    let is_droppable = module.global(target).comdat.is_some() && module.global(target).linkage.is_local();
    if !is_final(alias) || !is_final(target) || is_droppable || module.body(target).is_none() {
        return false;
    }
    for user in uses.of(alias) {
        if let GlobalUser::Operand(caller, operand) = *user
            && let Some(body) = module.body(caller)
            && body.call(operand.user).is_some_and(|call| call.callee == alias)
        {
            edit(caller, Edit::CallDirectly(operand.user, target));
        }
    }
    true
}
