//! The `!prof` weights of branches and selects.

pub use planish_analysis::{Weights, branch_weights};
use planish_ir::{Body, Inst, Int, Md, MdKind};

/// Gives `inst` these weights, scaled down to fit 32 bits.
#[doc(alias = "setBranchWeights")]
#[track_caller]
pub fn set_branch_weights(body: &mut Body, inst: Inst, weights: &[u64]) {
    let body = &mut *body.credit_caller();
    attach(body, inst, &["branch_weights"], weights);
}

/// Like [`set_branch_weights`], for weights that the programmer guessed rather than measured.
#[track_caller]
pub fn set_expected_weights(body: &mut Body, inst: Inst, weights: &[u64]) {
    let body = &mut *body.credit_caller();
    attach(body, inst, &["branch_weights", "expected"], weights);
}

/// Swaps the weights, if it has any, of a two-way branch or a `select` whose two ways have been swapped.
#[doc(alias = "swapProfMetadata")]
#[track_caller]
pub fn swap_branch_weights(body: &mut Body, inst: Inst) {
    let body = &mut *body.credit_caller();
    if let Some(&[first, second]) = branch_weights(body, inst).as_deref() {
        set_branch_weights(body, inst, &[second, first]);
    }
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
