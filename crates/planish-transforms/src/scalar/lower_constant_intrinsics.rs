//! `lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their final answers, and removes the
//! code that those rule out, which may hold assembly or calls that only compile with constants.

use planish_analysis::simplify;
use planish_ir::{Body, Const, Inst, Intrinsic, Op, Symbols, explain, print};
use planish_pass::FunctionCx;

use planish_utils::{ObjectSizeQuery, erase_unreachable_blocks, fold_terminator};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let is_constant_intrinsic = |body: &Body, inst: Inst| {
        matches!(body.op(inst), Op::Call(..))
            && matches!(body.intrinsic(inst), Some(Intrinsic::IS_CONSTANT | Intrinsic::OBJECTSIZE))
    };
    let mut pending: Vec<Inst> = body.all_insts().filter(|&inst| is_constant_intrinsic(body, inst)).collect();
    if pending.is_empty() {
        return;
    }
    cx.count("questions answered", pending.len());
    erase_unreachable_blocks(body);
    pending.retain(|&inst| body.contains(inst));
    expand_dynamic_sizes(body, symbols, &pending);
    pending.reverse();
    while let Some(inst) = pending.pop() {
        if !body.contains(inst) {
            continue;
        }
        if body.op(inst).is_terminator() {
            fold_terminator(body, symbols, body.block_of(inst));
            continue;
        }
        let value = if is_constant_intrinsic(body, inst) {
            Some(lower(body, symbols, inst).into())
        } else {
            simplify(symbols, body, inst)
        };
        if let Some(value) = value {
            pending.extend(body.users(inst).filter(|&user| !is_constant_intrinsic(body, user)));
            explain!(body, inst, "replaced by {}", print::quoted(body, value));
            body.replace_and_erase(inst, value);
        }
    }
    erase_unreachable_blocks(body);
}

fn lower(body: &Body, symbols: &Symbols, call: Inst) -> Const {
    if body.intrinsic(call) == Some(Intrinsic::IS_CONSTANT) {
        let subject = body.operand(call, 0);
        return Const::bool(subject.as_const().is_some_and(|constant| !symbols.mentions_global(constant)));
    }
    ObjectSizeQuery::of(symbols, body, call).bound(symbols, body)
}

/// Expands those `llvm.objectsize` among `calls` whose result can be computed at run time.
fn expand_dynamic_sizes(body: &mut Body, symbols: &Symbols, calls: &[Inst]) {
    for &call in calls {
        if body.intrinsic(call) == Some(Intrinsic::OBJECTSIZE)
            && let Some(size) = ObjectSizeQuery::of(symbols, body, call).compute(symbols, body)
        {
            explain!(body, call, "replaced by {}", print::quoted(body, size));
            body.replace_and_erase(call, size);
        }
    }
}
