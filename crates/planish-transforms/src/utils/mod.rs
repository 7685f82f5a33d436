//! Edits that several passes need, built on the public editor.

mod bits;
mod dead;
mod digest;
mod duplicate;
mod handlers;
mod handover;
mod motion;
mod object_size;
mod order;
mod promote;
mod replacement;
mod salvage;
mod scopes;
mod ssa;
mod terminators;
mod variables;
mod weights;

pub(crate) use bits::{Bits, has_plain_bits, int_of_bytes, moves_exactly};
pub use dead::{erase_if_dead, erase_salvaging, is_dead, is_removable};
pub(crate) use digest::Digest;
pub use duplicate::{replace_duplicate, weaken_to_cover};
pub(crate) use handlers::Catching;
pub(crate) use handover::{accepts_handover, starts_with_handover};
pub use motion::{can_duplicate, drop_loc, drop_promises, merge_annotations, merged_loc, speculate};
pub(crate) use object_size::SizeQuestion;
pub use order::{BlockOrder, erase_unreachable_blocks};
pub use promote::{Promoter, drop_hint, is_hint, is_lifetime_marker, promotable_type};
pub(crate) use replacement::{PILE, has_pile_of_uses};
pub use salvage::salvage_debug_users;
pub use terminators::{
    fold_terminator, invoke_to_call, jump_to, make_unreachable, poison_uses, replace_branch, retain_cases, target_for,
};

pub use crate::clone::{
    ArgSource, CloneError, CloneMap, Cloned, can_clone_blocks, clone_blocks, clone_blocks_with, clone_function,
    clone_function_into, clone_functions_into, clone_loop, clone_with_signature, repair_outside_uses, scratch_copy,
    specialize_function,
};
pub use crate::inline::{can_inline, inline_call};
pub use scopes::{FreshScopes, declare_scopes, with_more_scopes};
pub use ssa::{SsaBuilder, prune_phis};
pub use variables::{SlotVariable, variable_size};
pub use weights::{
    Weights, branch_weights, is_predictable, set_branch_weights, set_expected_weights, swap_branch_weights,
};
