//! The `!prof` weights of branches and selects.

use planish_ir::{Body, Inst, Int, Md, MdKind, Op};
use smallvec::SmallVec;

/// One weight for each successor of a terminator, in order, or for each arm of a `select`.
pub type Weights = SmallVec<[u64; 2]>;

/// The weights of `inst`, if it has the right number. Each fits 32 bits.
#[inline]
#[track_caller]
pub fn branch_weights(body: &Body, inst: Inst) -> Option<Weights> {
    let cx = body.cx();
    let mut operands = body.attachment(inst, MdKind::PROF)?.as_tuple(cx)?.operands().flatten();
    operands.next()?.as_str().filter(|&kind| cx.str(kind) == "branch_weights")?;
    let weights: Weights =
        operands.filter_map(|weight| Some(cx.as_u64(weight.as_const()?)?.min(u32::MAX.into()))).collect();
    let expected = if body.op(inst) == Op::Select { 2 } else { body.targets(inst).len() };
    (weights.len() == expected).then_some(weights)
}

/// Gives `inst` these weights, scaled down to fit 32 bits.
#[track_caller]
pub fn set_branch_weights(body: &mut Body, inst: Inst, weights: &[u64]) {
    attach(body, inst, &["branch_weights"], weights);
}

/// Like [`set_branch_weights`], for weights that the programmer guessed rather than measured.
#[track_caller]
pub fn set_expected_weights(body: &mut Body, inst: Inst, weights: &[u64]) {
    attach(body, inst, &["branch_weights", "expected"], weights);
}

#[track_caller]
fn attach(body: &mut Body, inst: Inst, tags: &[&str], weights: &[u64]) {
    let cx = body.cx();
    let excess = 32u32.saturating_sub(weights.iter().max().map_or(64, |greatest| greatest.leading_zeros()));
    let numbers = weights.iter().map(|weight| Md::from(cx.const_int(Int::new(32, weight >> excess))));
    let node = cx.md_tuple(tags.iter().map(|tag| cx.md_string(tag)).chain(numbers));
    body.set_attachment(inst, MdKind::PROF, Some(node));
}

/// Whether the weights of the two-way `branch` say that it goes one way over 99 times in 100.
#[track_caller]
pub fn is_predictable(body: &Body, branch: Inst) -> bool {
    body.attachment(branch, MdKind::UNPREDICTABLE).is_none()
        && matches!(branch_weights(body, branch).as_deref(), Some(&[a, b]) if a.max(b) > 99 * a.min(b))
}
