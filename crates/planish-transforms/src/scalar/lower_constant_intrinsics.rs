//! `lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their final answers, and removes the
//! code that those rule out, which may hold assembly or calls that only compile with constants.

use planish_analysis::simplify;
use planish_ir::{Body, Const, Inst, Intrinsic, Op, Symbols};
use planish_pass::FunctionCx;

use planish_utils::{ObjectSizeQuery, erase_unreachable_blocks, fold_terminator};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let is_question = |body: &Body, inst: Inst| {
        matches!(body.op(inst), Op::Call(..))
            && matches!(body.intrinsic(inst), Some(Intrinsic::IS_CONSTANT | Intrinsic::OBJECTSIZE))
    };
    let mut pending: Vec<Inst> = body.all_insts().filter(|&inst| is_question(body, inst)).collect();
    if pending.is_empty() {
        return;
    }
    cx.count("questions answered", pending.len());
    erase_unreachable_blocks(body);
    pending.retain(|&inst| body.contains(inst));
    compute_sizes(body, symbols, &pending);
    pending.reverse();
    while let Some(inst) = pending.pop() {
        if !body.contains(inst) {
            continue;
        }
        if body.op(inst).is_terminator() {
            fold_terminator(body, symbols, body.block_of(inst));
            continue;
        }
        let value = if is_question(body, inst) {
            Some(answer(body, symbols, inst).into())
        } else {
            simplify(symbols, body, inst)
        };
        if let Some(value) = value {
            pending.extend(body.users(inst).filter(|&user| !is_question(body, user)));
            body.replace_and_erase(inst, value);
        }
    }
    erase_unreachable_blocks(body);
}

fn answer(body: &Body, symbols: &Symbols, call: Inst) -> Const {
    if body.intrinsic(call) == Some(Intrinsic::IS_CONSTANT) {
        let subject = body.operand(call, 0);
        return Const::bool(subject.as_const().is_some_and(|constant| !symbols.mentions_global(constant)));
    }
    ObjectSizeQuery::of(symbols, body, call).bound(symbols, body)
}

/// Answers those of the `questions` about sizes that can be computed while the program runs.
fn compute_sizes(body: &mut Body, symbols: &Symbols, questions: &[Inst]) {
    for &call in questions {
        if body.intrinsic(call) == Some(Intrinsic::OBJECTSIZE)
            && let Some(size) = ObjectSizeQuery::of(symbols, body, call).compute(symbols, body)
        {
            body.replace_and_erase(call, size);
        }
    }
}
