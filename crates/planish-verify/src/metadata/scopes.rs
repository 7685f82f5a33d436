//! Local scopes, and the subprograms that they lie in.

use planish_ir::{Context, Field, Location, Md, Node, NodeKind, dwarf};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fault::Check;

/// The subprogram of each scope met so far, so that a chain of scopes is followed once.
#[derive(Default)]
pub(crate) struct Scopes(FxHashMap<Md, Option<Md>>);

impl Scopes {
    /// The subprogram that `scope` is or lies in; `None` if its parents are not local scopes, or form a cycle.
    #[inline]
    pub(crate) fn subprogram(&mut self, cx: &Context, scope: Md) -> Option<Md> {
        self.0.get(&scope).copied().unwrap_or_else(|| self.follow(cx, scope))
    }

    fn follow(&mut self, cx: &Context, mut scope: Md) -> Option<Md> {
        let mut chain: SmallVec<[Md; 16]> = SmallVec::new();
        let subprogram = loop {
            if let Some(&known) = self.0.get(&scope) {
                break known;
            }
            // Until the answer is known, so that a cycle ends here.
            self.0.insert(scope, None);
            chain.push(scope);
            let Some(node) = scope.as_node(cx) else { break None };
            match (node.kind(), node.get(Field::Scope)) {
                (NodeKind::Subprogram, _) => break Some(scope),
                (NodeKind::LexicalBlock | NodeKind::LexicalBlockFile, Some(parent)) => scope = parent,
                _ => break None,
            }
        };
        self.0.extend(chain.into_iter().map(|scope| (scope, subprogram)));
        subprogram
    }
}

pub(super) fn is_definition(subprogram: Node<'_>) -> bool {
    subprogram.int(Field::SpFlags) & dwarf::DISPFlagDefinition != 0
}

/// Whether `scope` can hold code: it is a lexical block, or the definition of a subprogram.
pub(super) fn holds_code(scope: Node<'_>) -> bool {
    matches!(scope.kind(), NodeKind::LexicalBlock | NodeKind::LexicalBlockFile) || is_definition(scope)
}

pub(crate) fn check_location(cx: &Context, location: &Location) -> Check {
    require!(
        location.scope.as_node(cx).is_some_and(holds_code),
        "the scope of a location must be a lexical block or the definition of a subprogram"
    );
    require!(location.inlined_at.is_none_or(|call| call.as_loc().is_some()), "`inlinedAt` must be a location");
    Ok(())
}
