//! Edits that passes share: SSA repair, cloning, inlining one call, the forms of loops, and budgets.

mod alias_scopes;
mod branch_weights;
pub mod budget;
pub mod bypass;
mod clone;
mod coercion;
mod critical_edges;
mod dead;
pub mod debug_info;
mod debug_variables;
mod demote;
mod duplicate;
mod exception_coverage;
mod extract;
pub mod fixed_point;
pub mod inline;
pub mod instrumentation;
pub mod loops;
mod many_uses;
mod memory;
mod motion;
mod object_size;
mod phi_updates;
mod promote_allocas;
mod resize;
mod return_value_handoff;
mod salvage_debug_info;
mod split;
mod ssa_updater;
mod terminators;

pub use coercion::{ValueCoercer, has_plain_bits, int_of_bytes, moves_exactly};
pub use critical_edges::split_critical_edges;
pub use dead::{erase_if_dead, erase_salvaging, erase_unreachable_blocks, is_dead, is_removable};
pub use demote::{Demoted, demote_all_to_stack, demote_phi_to_stack, demote_to_stack};
pub use duplicate::{replace_duplicate, weaken_to_cover};
pub use exception_coverage::ExceptionCoverage;
pub use extract::{ExtractError, Extracted, can_extract_blocks, extract_blocks, extract_loop};
pub use many_uses::{MANY_USES, has_many_uses};
pub use memory::{inbounds_ptr_add, preceding};
pub use motion::{can_duplicate, drop_loc, drop_promises, merge_annotations, merged_loc, speculate};
pub use object_size::ObjectSizeQuery;
pub use phi_updates::PhiUpdates;
pub use promote_allocas::{Promoter, drop_hint, is_hint, is_lifetime_marker, promotable_type};
pub use resize::ResizeInt;
pub use return_value_handoff::{accepts_return_value_handoff, starts_with_return_value_handoff};
pub use salvage_debug_info::salvage_debug_users;
pub use split::{insert_if_then, insert_if_then_else};
pub use terminators::{
    fold_terminator, invoke_to_call, jump_to, make_unreachable, poison_uses, replace_branch, retain_cases, target_for,
};

pub use alias_scopes::{FreshScopes, declare_scopes, with_more_scopes};
pub use branch_weights::{
    Weights, branch_weights, is_predictable, set_branch_weights, set_expected_weights, swap_branch_weights,
};
pub use clone::{
    ArgSource, CloneError, CloneMap, Cloned, can_clone_blocks, can_clone_inst, clone_blocks, clone_blocks_with,
    clone_function, clone_function_into, clone_functions_into, clone_loop, clone_with_signature, copy_body_unchanged,
    repair_outside_uses, repair_value, scratch_copy, specialize_function,
};
pub use debug_variables::{SlotVariable, variable_size};
pub use inline::{can_inline, inline_call};
pub use ssa_updater::{SsaBuilder, prune_phis};

planish_source::bundle!();
