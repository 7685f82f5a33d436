//! What the ARC passes know about instructions and pointers.

mod calls;
mod edit;
mod effects;
mod family;
mod identity;
mod null_tests;
mod numbers;
mod provenance;
mod search;

pub(crate) use calls::KEEPS_AUTORELEASES;
pub use calls::{ATTACHED_CALL, ArcCall, IMPRECISE_RELEASE, arc_calls, attached_call, is_imprecise, module_has_arc};
pub use edit::{Emitter, erase_call, rebuild_call, set_attached_call, set_tail};
pub(crate) use edit::{add_attribute, is_optimizable, make_precise};
pub(crate) use effects::used_operands;
pub use effects::{for_each_used_object, may_autorelease, may_release};
pub(crate) use family::{FAMILY, Family};
pub(crate) use identity::{cast_source, copied_from};
pub use identity::{equivalent_phis, identity, is_immortal, is_inert, is_null, may_be_counted, strip_casts};
pub(crate) use null_tests::{NullEdge, null_edges};
pub(crate) use numbers::ValueNumbers;
pub use provenance::{Origins, Provenance};
pub use search::{instruction_before, sole_before};
