//! `div-rem-pairs`: puts a quotient and the remainder of the same division in one block, where the code generator
//! gets both for the price of one.

use planish_ir::{BinOp, Body, DomTree, Inst, Op, Position, explain, print};
use planish_pass::FunctionCx;
use planish_utils::speculate;

/// How many uses of a divisor are searched.
const MAX_USES: usize = 32;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let pairs: Vec<[Inst; 2]> = body.all_insts().filter_map(|inst| Some([quotient_for(body, inst)?, inst])).collect();
    if pairs.is_empty() {
        return;
    }
    let dom = cx.analysis::<DomTree>(body);
    for [quotient, remainder] in pairs {
        let is_above = |&[first, second]: &[Inst; 2]| {
            let [above, below] = [first, second].map(|inst| body.block_of(inst));
            above != below && dom.is_reachable(body, below) && dom.dominates(body, above, below)
        };
        // Each is undefined exactly when the other is.
        if let Some([first, second]) = [[quotient, remainder], [remainder, quotient]].into_iter().find(is_above) {
            explain!(body, second, "moved next to {}", print::quoted(body, first));
            speculate(body, second, Position::After(first));
            cx.count("divisions paired", 1);
        }
    }
}

/// A division that goes with `remainder`, if that is one by a variable.
fn quotient_for(body: &Body, remainder: Inst) -> Option<Inst> {
    let division = match body.op(remainder) {
        Op::Binary(BinOp::URem) => Op::Binary(BinOp::UDiv),
        Op::Binary(BinOp::SRem) => Op::Binary(BinOp::SDiv),
        _ => return None,
    };
    let operands @ [_, divisor] = body.first_operands(remainder);
    let mut users = divisor.as_const().is_none().then(|| body.users(divisor))?.take(MAX_USES);
    users.find(|&user| body.op(user) == division && body.first_operands(user) == operands)
}
