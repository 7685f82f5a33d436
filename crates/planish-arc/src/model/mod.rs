//! What the ARC passes know about instructions and pointers.

mod calls;
mod edit;
mod effects;
mod identity;
mod provenance;

pub use calls::{ATTACHED_CALL, ArcCall, IMPRECISE_RELEASE, arc_calls, attached_call, is_imprecise, module_has_arc};
pub use edit::{erase_call, rebuild_call, set_attached_call};
pub use effects::{for_each_used_object, may_autorelease, may_release};
pub use identity::{identity, is_inert, is_null, may_be_counted, strip_casts};
pub use provenance::{Origins, Provenance};
