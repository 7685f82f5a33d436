//! Edits that several passes need: cloning, SSA repair, and mending branches and debug information.
//!
//! Specializing a function for a constant argument:
//!
//! ```
//! use planish::prelude::*;
//!
//! let mut module = planish::parse("define i32 @scale(i32 %x, i32 %by) {\n %y = mul i32 %x, %by\n ret i32 %y\n}", "")?;
//! let (scale, ten) = (module.global_named("scale").unwrap(), module.int(Type::I32, 10));
//! let cloned = specialize_function(&mut module, scale, "tenfold", &[(1, ten)])?;
//!
//! let text = print::global(&module, cloned.function).to_string();
//! assert!(text.contains("define internal i32 @tenfold(i32 %x) {\n  %y = mul i32 %x, 10"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Trying an edit on a scratch copy, and keeping track of a value through it:
//!
//! ```
//! use planish::prelude::*;
//!
//! let module = planish::parse("define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n ret i32 %y\n}", "")?;
//! let body = module.bodies().next().unwrap();
//! let (mut scratch, map) = scratch_copy(body);
//! let y = map.inst(body.first_inst(body.entry()).unwrap());
//!
//! let (weak, tracking) = (scratch.weak_handle(y), scratch.tracking_handle(y));
//! scratch.replace_and_erase(y, scratch.arg(0));
//! assert_eq!((weak.get(), tracking.get()), (None, Some(scratch.arg(0).into())));
//! assert_eq!((body.inst_count(), scratch.inst_count()), (2, 1));
//! # Ok::<(), planish::Error>(())
//! ```

pub use planish_analysis::BlockOrder;
pub use planish_utils::{
    ArgSource, CloneError, CloneMap, Cloned, FreshScopes, Promoter, SlotVariable, SsaBuilder, Weights, branch_weights,
    can_clone_blocks, can_duplicate, can_inline, clone_blocks, clone_blocks_with, clone_function, clone_function_into,
    clone_functions_into, clone_loop, clone_with_signature, declare_scopes, drop_hint, drop_loc, drop_promises,
    erase_if_dead, erase_salvaging, erase_unreachable_blocks, fold_terminator, inline_call, invoke_to_call, is_dead,
    is_hint, is_lifetime_marker, is_predictable, is_removable, jump_to, make_unreachable, merge_annotations,
    merged_loc, poison_uses, promotable_type, prune_phis, repair_outside_uses, replace_branch, replace_duplicate,
    retain_cases, salvage_debug_users, scratch_copy, set_branch_weights, set_expected_weights, specialize_function,
    speculate, swap_branch_weights, target_for, variable_size, weaken_to_cover, with_more_scopes,
};
