//! `mergereturn`: gives a function at most one `ret` and one `unreachable`, apart from returns that cannot move.

use planish_ir::{Block, Body, CastOp, Inst, Intrinsic, Op, explain, print};
use planish_pass::FunctionCx;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let ending_in = |body: &Body, op| -> Vec<Block> {
        let is_merged = |last| body.op(last) == op && !must_follow_call(body, last);
        body.blocks().filter(|&block| is_merged(body.terminator(block))).collect()
    };
    let unreachables = ending_in(body, Op::Unreachable);
    if unreachables.len() > 1 {
        let merged = new_block(body, "UnifiedUnreachableBlock");
        body.at_end(merged).unreachable();
        redirect(body, &unreachables, merged);
        cx.count("unreachables merged", unreachables.len());
    }
    let returns = ending_in(body, Op::Ret);
    if returns.len() > 1 {
        let (merged, ty) = (new_block(body, "UnifiedReturnBlock"), body.result_type());
        let result = |&block| Some((body.operands(body.terminator(block)).next()?, block));
        let results: Vec<_> = returns.iter().filter_map(result).collect();
        let phi = (!ty.is_void()).then(|| body.at_end(merged).phi(ty, &results));
        if let Some(phi) = phi {
            body.set_name(phi, body.cx().intern("UnifiedRetVal"));
        }
        body.at_end(merged).ret(phi.map(Into::into));
        redirect(body, &returns, merged);
        cx.count("returns merged", returns.len());
    }
}

fn new_block(body: &mut Body, name: &str) -> Block {
    let block = body.append_block();
    body.set_name(block, body.cx().intern(name));
    block
}

fn redirect(body: &mut Body, blocks: &[Block], target: Block) {
    for &block in blocks {
        explain!(body, body.terminator(block), "replaced by a jump to `{}`", print::value(body, target));
        body.replace_terminator(block, Op::Br, &[target.into()]);
    }
}

/// Whether `last` is the return that a `musttail` call or a deoptimization must have after it.
fn must_follow_call(body: &Body, last: Inst) -> bool {
    let mut earlier = std::iter::successors(body.prev_inst(last), |&inst| body.prev_inst(inst));
    earlier.find(|&inst| body.op(inst) != Op::Cast(CastOp::BitCast)).is_some_and(|call| {
        body.op(call).is_must_tail() || body.intrinsic(call) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE)
    })
}
