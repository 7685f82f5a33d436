//! `lowertypetests`: removes the type tests of `-fwhole-program-vtables`, which no code generator can compile.
//!
//! Those are only ever assumed. One whose result decides anything is a check of control-flow integrity, and is refused.

use planish_ir::{
    Body, Const, Flags, Global, Inst, Intrinsic, MdKind, Module, Op, Symbols, Type, Value, explain, print,
};
use planish_pass::{ModuleCx, ModulePass, PassError, debug};
use planish_utils::erase_if_dead;
use rustc_hash::FxHashSet;

const TYPE_INTRINSICS: [Intrinsic; 4] = [
    Intrinsic::TYPE_TEST,
    Intrinsic::PUBLIC_TYPE_TEST,
    Intrinsic::TYPE_CHECKED_LOAD,
    Intrinsic::TYPE_CHECKED_LOAD_RELATIVE,
];

const NO_CFI: &str = "Planish does not implement control-flow integrity; let clang link code that has `-fsanitize=cfi`";

pub(super) fn declared_type_intrinsics(symbols: &Symbols) -> Vec<Global> {
    TYPE_INTRINSICS.iter().filter_map(|intrinsic| symbols.global_named(intrinsic.name())).collect()
}

/// The type tests and checked loads in `body`, in order.
pub(super) fn type_intrinsic_calls(symbols: &Symbols, body: &Body) -> impl Iterator<Item = Inst> {
    let is_one = |global| symbols.intrinsic_of(global).is_some_and(|called| TYPE_INTRINSICS.contains(&called));
    body.mentioned_globals().filter(move |&(global, _)| is_one(global)).map(|(_, operand)| operand.user)
}

pub(super) struct LowerTypeTests;

impl ModulePass for LowerTypeTests {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        // Such a module checks the calls that other libraries make of its functions, even if it has no test itself.
        if module.module_flag("Cross-DSO CFI").and_then(|flag| flag.as_const()).is_some_and(|it| !module.is_zero(it)) {
            return Err(format!("the module has the flag \"Cross-DSO CFI\". {NO_CFI}").into());
        }
        let declarations = declared_type_intrinsics(module);
        if declarations.is_empty() {
            return Ok(());
        }
        cx.exempt_from_check("a type test cannot be run");
        let lowered = module.edit_all(|body, symbols| lower_all(body, symbols).ok_or(body.function()));
        let count = lowered.into_iter().sum::<Result<usize, Global>>().map_err(|function| {
            format!("{} acts on the result of a type test. {NO_CFI}", print::global_name(module, function))
        })?;
        debug!(cx, "removed the type tests, and the promise that they show every virtual call");
        module.erase_globals(&declarations);
        forget_call_visibility(module);
        cx.count("type tests removed", count);
        Ok(())
    }

    fn is_required(&self) -> bool {
        true
    }
}

/// Returns how many there were, or `None`, with nothing changed, if one of them is a check.
fn lower_all(body: &mut Body, symbols: &Symbols) -> Option<usize> {
    let calls: Vec<Inst> = type_intrinsic_calls(symbols, body).collect();
    let mut conditions = Vec::new();
    for assume in dependent_assumes(body, &calls)? {
        conditions.push(body.operand(assume, 0));
        body.set_operand(assume, 0, Const::TRUE);
        erase_if_dead(body, symbols, assume);
    }
    for &call in &calls {
        explain!(body, call, "lowered, as nothing depends on its test");
        let lowered = if body.ty(call) == Type::I1 { Const::TRUE.into() } else { unchecked_load(body, symbols, call) };
        conditions.extend([lowered, body.operand(call, 0)]);
        body.replace_and_erase(call, lowered);
    }
    for value in conditions {
        erase_if_dead(body, symbols, value);
    }
    Some(calls.len())
}

/// The assumptions that depend on whether `tests` hold, or `None` if anything else does.
fn dependent_assumes(body: &Body, tests: &[Inst]) -> Option<Vec<Inst>> {
    let (mut pending, mut seen, mut assumes) = (tests.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(inst) = pending.pop() {
        for user in body.users(inst).filter(|&user| seen.insert(user)) {
            match body.op(user) {
                // The pointer of a checked load.
                Op::ExtractValue(_) if body.ty(user).is_ptr() => {}
                // An optimizer may have merged the conditions of several assumptions.
                Op::ExtractValue(_) | Op::Phi | Op::Select | Op::Binary(_) | Op::Freeze => pending.push(user),
                _ if body.intrinsic(user) == Some(Intrinsic::ASSUME) => assumes.push(user),
                _ => return None,
            }
        }
    }
    Some(assumes)
}

/// What the checked load `call` gives if its test holds.
fn unchecked_load(body: &mut Body, symbols: &Symbols, call: Inst) -> Value {
    let [vtable, offset] = body.first_operands(call);
    let (pair, pointer) = (body.ty(call), body.ty(vtable));
    let is_relative = body.intrinsic(call) == Some(Intrinsic::TYPE_CHECKED_LOAD_RELATIVE);
    let mut builder = body.before(call);
    let function = if is_relative {
        builder.call_intrinsic(symbols, Intrinsic::LOAD_RELATIVE, &[Type::I32], &[vtable, offset])
    } else {
        let slot = builder.gep(Flags::empty(), Type::I8, vtable, &[offset]);
        builder.load(pointer, slot, symbols.abi_align(pointer))
    };
    builder.insert_value(symbols.aggregate(pair, &[symbols.poison(pointer), Const::TRUE]), function, &[0]).into()
}

/// With these, LLVM would take each virtual function that no checked load reads to be dead.
fn forget_call_visibility(module: &mut Module) {
    let cx = module.shared_cx();
    for variable in module.variables().collect::<Vec<_>>() {
        let attachments = module.global(variable).attachments;
        if attachments.get(&cx, MdKind::VCALL_VISIBILITY).is_some() {
            module.global_mut(variable).attachments = attachments.without(&cx, MdKind::VCALL_VISIBILITY);
        }
    }
    const FLAG: &str = "Virtual Function Elim";
    if module.module_flag(FLAG).is_some() {
        let key = Some(cx.intern(FLAG));
        module
            .named_nodes_mut("llvm.module.flags")
            .retain(|flag| flag.items(&cx).nth(1).and_then(|it| it.as_str()) != key);
    }
}
