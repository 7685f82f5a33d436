//! Runs static constructors at compile time, and makes what they compute the initializers of their variables.
//!
//! Another module's constructor may run before ours, and may call any function that we export. So a constructor is
//! evaluated only if no other code can write the variables that it touches.

use planish_ir::{Body, Const, Global, GlobalUser, GlobalUses, Inst, Module, Op, Type, print};
use planish_pass::{ModuleCx, debug};
use rustc_hash::FxHashSet;

use super::evaluator::{Evaluator, Touched};
use super::is_only_read_by;
use super::memory::Fuel;

/// For a whole module: enough to fill a few tables, and too little to make an object file much larger.
const FUEL: u64 = 100_000;

/// A variable with its new initializer, and whether it is constant from then on.
type Outcome = (Global, Const, bool);

/// Returns whether anything changed.
pub(super) fn evaluate(module: &mut Module, cx: &mut ModuleCx, uses: &GlobalUses) -> bool {
    let Some((list, entries)) = constructors(module) else { return false };
    let mut run = Run { uses, fuel: Fuel(FUEL), done: FxHashSet::default(), is_in_order: true };
    let mut in_order: Vec<&(u64, Global, Const)> = entries.iter().collect();
    in_order.sort_by_key(|&&(priority, ..)| priority);
    let mut erased_calls = Vec::new();
    for &(_, constructor, _) in in_order {
        if !run.is_private(module, constructor) {
            run.is_in_order = false;
            continue;
        }
        let Some(calls) = module.body(constructor).and_then(|body| run.initializer_calls(module, body)) else {
            run.try_function(module, cx, constructor);
            continue;
        };
        let count = calls.len();
        let evaluated: Vec<_> = calls.into_iter().filter(|&(_, callee)| run.try_function(module, cx, callee)).collect();
        if evaluated.len() == count {
            run.done.insert(constructor);
        }
        erased_calls.extend(evaluated.into_iter().map(|(call, _)| (constructor, call)));
    }

    for (constructor, call) in erased_calls {
        module.edit(constructor, |body, _| body.erase(call));
    }
    let left: Vec<Const> = entries.iter().filter(|entry| !run.done.contains(&entry.1)).map(|entry| entry.2).collect();
    if left.len() < entries.len() {
        let ty = module.array_type(module.const_type(entries[0].2), left.len() as u64);
        let initializer = module.aggregate(ty, &left);
        module.global_mut(list).value_type = ty;
        set_initializer(module, (list, initializer, false));
    }
    !run.done.is_empty()
}

/// An entry of `llvm.global_ctors`: its priority, its function and the whole constant.
type Entry = (u64, Global, Const);

/// `llvm.global_ctors`, and its entries.
fn constructors(module: &Module) -> Option<(Global, Vec<Entry>)> {
    let list = module.global_named("llvm.global_ctors")?;
    let (data, entry) = (module.global(list), |entry| {
        Some((module.as_u64(module.const_element(entry, 0)?)?, module.const_element(entry, 1)?.as_global()?, entry))
    });
    let entries = module.const_operands(data.as_variable()?.initializer?).iter().copied().map(entry);
    Some((list, entries.collect::<Option<_>>()?))
}

fn set_initializer(module: &mut Module, (global, initializer, is_constant): Outcome) {
    if let Some(variable) = module.global_mut(global).as_variable_mut() {
        (variable.initializer, variable.constant) = (Some(initializer), is_constant);
    }
}

struct Run<'a> {
    uses: &'a GlobalUses,
    fuel: Fuel,
    /// The functions that have been evaluated, and will never run.
    done: FxHashSet<Global>,
    /// Whether all earlier constructors are among them. If not, one may expect a variable to be still zero, and only
    /// C++'s `const` objects, which it may not look at yet, are initialized ahead of it.
    is_in_order: bool,
}

impl Run<'_> {
    /// Whether only one mention can lead to `function`.
    fn is_private(&self, module: &Module, function: Global) -> bool {
        module.global(function).linkage.is_local()
            && self.uses.of(function).len() == 1
            && module.body(function).is_some()
    }

    /// The calls in `body`, if it does nothing but call an initializer for each variable, as clang's constructors do.
    fn initializer_calls(&self, module: &Module, body: &Body) -> Option<Vec<(Inst, Global)>> {
        let initializer = |inst| {
            let call = body.call(inst).filter(|call| call.args().len() == 0 && body.ty(inst) == Type::VOID)?;
            call.direct_callee().filter(|&callee| self.is_private(module, callee)).map(|callee| (inst, callee))
        };
        let is_straight = body.op(body.terminator(body.entry())) == Op::Ret;
        let calls = body.insts(body.entry()).filter(|&inst| body.op(inst) != Op::Ret).map(initializer);
        calls.collect::<Option<_>>().filter(|_| is_straight)
    }

    fn try_function(&mut self, module: &mut Module, cx: &mut ModuleCx, function: Global) -> bool {
        let outcomes = self.outcomes(module, function);
        let verdict = outcomes.as_ref().map_or_else(|reason| *reason, |_| "evaluated");
        debug!(cx, "{}: {verdict}", print::global_name(module, function));
        let Ok(outcomes) = outcomes else {
            self.is_in_order = false;
            return false;
        };
        for outcome in outcomes {
            set_initializer(module, outcome);
        }
        cx.count("constructors evaluated", 1);
        self.done.insert(function)
    }

    fn outcomes(&mut self, module: &Module, function: Global) -> Result<Vec<Outcome>, &'static str> {
        let mut evaluator = Evaluator::new(module, function, &mut self.fuel);
        evaluator.call(function, &[]).ok_or("not evaluated: it has an unknown effect, or takes too long")?;
        let (memory, touched) = (evaluator.memory, evaluator.touched);
        let mut outcomes = Vec::new();
        for Touched { variable, contents, is_sealed } in touched {
            let is_unshared = is_sealed || self.is_in_order && self.is_owned_by(module, variable, function);
            if !is_unshared {
                return Err("not evaluated: an earlier constructor may use its variables");
            }
            let initializer =
                memory.constant(&contents, &mut self.fuel).ok_or("not evaluated: its result is not constant")?;
            outcomes.push((variable, initializer, is_sealed));
        }
        Ok(outcomes)
    }

    /// Whether only `constructor`, and those that are done, can write `variable`, or read it if it may be a flag.
    fn is_owned_by(&self, module: &Module, variable: Global, constructor: Global) -> bool {
        let sole_caller = |&function: &Global| match self.uses.of(function) {
            &[GlobalUser::Operand(caller, operand)] if self.is_private(module, function) => {
                module.body(caller)?.call(operand.user).filter(|call| call.callee == function).map(|_| caller)
            }
            _ => None,
        };
        let is_constructor = |function| {
            let mut callers = std::iter::successors(Some(function), sole_caller).take(MAX_HELPER_DEPTH);
            callers.any(|caller| caller == constructor || self.done.contains(&caller))
        };
        // A scalar may tell code that runs earlier that the constructor has not. C++ lets us initialize one early.
        let may_be_flag = !module.global(variable).value_type.is_aggregate()
            && !module.str(module.global_name(constructor)).starts_with(b"__cxx_global_var_init");
        let is_harmless = |user: &GlobalUser| {
            matches!(*user, GlobalUser::Operand(function, _) if is_constructor(function))
                || !may_be_flag && is_only_read_by(module, variable, user)
        };
        module.global(variable).linkage.is_local() && self.uses.of(variable).iter().all(is_harmless)
    }
}

/// How far below a constructor its own helpers are recognized.
const MAX_HELPER_DEPTH: usize = 8;
