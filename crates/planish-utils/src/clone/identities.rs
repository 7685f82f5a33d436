//! Metadata that names one piece of code, and so cannot be shared with a copy of it.

use planish_ir::{Context, Md, NodeDraft, NodeKind};
use rustc_hash::FxHashMap;

/// Gives one copy of some code its own loop identities and `DIAssignID`s.
#[derive(Default)]
pub(crate) struct FreshIdentities(FxHashMap<Md, Md>);

impl FreshIdentities {
    pub(crate) fn assignment(&mut self, cx: &Context, id: Md) -> Md {
        *self.0.entry(id).or_insert_with(|| {
            let mut draft = NodeDraft::new(NodeKind::AssignId);
            draft.distinct = true;
            cx.md_node(&draft)
        })
    }

    /// The loop's properties and locations pass through `keep`.
    pub(crate) fn of_loop(&mut self, cx: &Context, identity: Md, keep: impl FnMut(Md) -> Option<Md>) -> Md {
        *self.0.entry(identity).or_insert_with(|| {
            let properties = identity.as_tuple(cx).into_iter().flat_map(|tuple| tuple.operands().skip(1)).flatten();
            cx.md_self_tuple(properties.filter_map(keep))
        })
    }
}
