//! Edits that several passes need.
//!
//! | To | Use |
//! |---|---|
//! | run new code under a condition | [`insert_if_then`], [`insert_if_then_else`] |
//! | make room on edges | [`split_critical_edges`] |
//! | change an integer's width | [`ResizeInt`] |
//! | count in memory | [`Increment`], [`element_address`] |
//! | leave SSA form, or come back to it | [`demote_all_to_stack`], [`demote_to_stack`], [`demote_phi_to_stack`]; [`SsaBuilder`], [`Promoter`] |
//! | move code to a new function | [`extract_blocks`], [`extract_loop`] |
//! | inline one call | [`inline_direct_call`] |
//! | compute a trip count or an induction variable's value | [`loop_simplify`], [`Expander`] |
//! | copy code | [`clone_function`], [`clone_blocks`], [`scratch_copy`] |
//!
//! Trapping before a division by zero:
//!
//! ```
//! use planish::prelude::*;
//!
//! let mut module = planish::parse("define i8 @f(i8 %a, i8 %b) {\n %q = udiv i8 %a, %b\n ret i8 %q\n}", "")?;
//! module.edit_all(|body, symbols| {
//!     let division = body.all_insts().next().unwrap();
//!     let divisor = body.operand(division, 1);
//!     let is_zero = body.before(division).icmp(IntPredicate::Eq, divisor, symbols.int(Type::I8, 0));
//!     let end = insert_if_then(body, division, is_zero);
//!     body.before(end).call_intrinsic(symbols, Intrinsic::TRAP, &[], &[]);
//!     planish::utils::make_unreachable(body, end);
//!     assert_eq!(body.block_count(), 3);
//! });
//! # planish::verify_module(&module).unwrap();
//! # Ok::<(), planish::Error>(())
//! ```
//!
//! Computing a loop's trip count before it starts:
//!
//! ```
//! use planish::analysis::Induction;
//! use planish::prelude::*;
//! use planish::utils::{Expander, loop_simplify};
//!
//! let text = "define void @f(i32 %from, i32 %to) {
//!     entry:
//!       br label %loop
//!     loop:
//!       %i = phi i32 [ %from, %entry ], [ %next, %loop ]
//!       %next = add i32 %i, 1
//!       %more = icmp ne i32 %next, %to
//!       br i1 %more, label %loop, label %exit
//!     exit:
//!       ret void
//!     }";
//! planish::parse(text, "")?.edit_all(|body, symbols| {
//!     let analyses = Analyses::new(symbols); // in a function pass, `cx.analyses`
//!     loop_simplify(body, &analyses);
//!     let (dom, loops) = (analyses.get::<DomTree>(body), analyses.get::<Loops>(body));
//!     let induction = Induction::new(symbols, body, &dom, &loops, loops.all().next().unwrap()).unwrap();
//!     let (count, end) = (induction.backedge_count().unwrap().plus(1), body.terminator(induction.preheader()));
//!
//!     let trips = Expander::new(symbols, end).expand(body, &count);
//!     assert!(print::inst(body, trips.as_inst().unwrap()).to_string().ends_with("sub i32 %to, %from"));
//! });
//! # Ok::<(), planish::Error>(())
//! ```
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
pub use planish_utils::loops::{Expander, loop_simplify};
pub use planish_utils::{
    ArgSource, CloneError, CloneMap, Cloned, Demoted, ExtractError, Extracted, FreshScopes, Promoter, ResizeInt,
    SlotVariable, SsaBuilder, Weights, branch_weights, can_clone_blocks, can_duplicate, can_extract_blocks, can_inline,
    clone_blocks, clone_blocks_with, clone_function, clone_function_into, clone_functions_into, clone_loop,
    clone_with_signature, declare_scopes, demote_all_to_stack, demote_phi_to_stack, demote_to_stack, drop_hint,
    drop_loc, drop_promises, erase_if_dead, erase_salvaging, erase_unreachable_blocks, extract_blocks, extract_loop,
    fold_terminator, inline_call, insert_if_then, insert_if_then_else, invoke_to_call, is_dead, is_hint,
    is_lifetime_marker, is_predictable, is_removable, jump_to, make_unreachable, merge_annotations, merged_loc,
    poison_uses, promotable_type, prune_phis, repair_outside_uses, replace_branch, replace_duplicate, retain_cases,
    salvage_debug_users, scratch_copy, set_branch_weights, set_expected_weights, specialize_function, speculate,
    split_critical_edges, swap_branch_weights, target_for, variable_size, weaken_to_cover, with_more_scopes,
};

pub use crate::kit::{Increment, element_address, inline_direct_call};
