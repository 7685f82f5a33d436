//! What a branch shows about a null pointer.

use planish_ir::{Block, Body, Inst, IntPredicate, Op, Value};

/// An edge that is taken only if `pointer` is null, or only if it is not.
#[derive(Clone, Copy)]
pub(crate) struct NullEdge {
    pub(crate) pointer: Value,
    pub(crate) edge: (Block, Block),
    pub(crate) is_null: bool,
}

/// The two edges of `branch`, if it forks on a comparison with null.
pub(crate) fn null_edges(body: &Body, branch: Inst) -> Option<impl Iterator<Item = NullEdge>> {
    if body.op(branch) != Op::CondBr || body.operand(branch, 1) == body.operand(branch, 2) {
        return None;
    }
    let (test, is_null_if_true) = match body.definition(body.operand(branch, 0))? {
        (test, Op::ICmp(IntPredicate::Eq)) => (test, true),
        (test, Op::ICmp(IntPredicate::Ne)) => (test, false),
        _ => return None,
    };
    body.operand(test, 1).as_const().filter(|&other| body.cx().is_zero(other))?;
    let (pointer, from) = (body.operand(test, 0), body.block_of(branch));
    let outcomes = body.targets(branch).zip([is_null_if_true, !is_null_if_true]);
    Some(outcomes.map(move |(to, is_null)| NullEdge { pointer, edge: (from, to), is_null }))
}
