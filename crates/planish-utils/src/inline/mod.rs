//! Inlining one call. [`can_inline`] says whether that is legal, and [`inline_call`] does it.

mod arc;
mod attributes;
mod copy;
mod funclets;
mod legality;
mod locations;
mod noalias;
mod splice;
mod strict_fp;

pub use attributes::may_accept_more;
pub(crate) use legality::{UNWIND_RESUME, calls_unwind_resume, is_tied_to_frame, switches_frames};
pub use legality::{can_inline, forced_decision};
pub use splice::inline_call;
