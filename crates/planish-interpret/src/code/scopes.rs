//! Alias scopes that are declared twice on one path.
//!
//! Whoever copies a `llvm.experimental.noalias.scope.decl` below itself must give the copy new scopes, since alias
//! analysis cannot tell which declaration an access follows. So such a copy continues the scope, and does not end it.

use planish_ir::{Body, DomTree};
use rustc_hash::FxHashMap;

use super::{Code, Step};

/// The places of the steps that declare a scope of which another declaration dominates them, in order.
pub(super) fn dominated_declarations(body: &Body, code: &Code) -> Vec<usize> {
    let mut by_scope = FxHashMap::<u32, Vec<usize>>::default();
    for (pc, step) in code.steps.iter().enumerate() {
        if let Step::BeginScope(scope) = step {
            by_scope.entry(*scope).or_default().push(pc);
        }
    }
    by_scope.retain(|_, declarations| declarations.len() > 1);
    if by_scope.is_empty() {
        return Vec::new();
    }
    let (dom, mut dominated) = (DomTree::new(body), Vec::new());
    for declarations in by_scope.values() {
        let dominates = |above: usize, below: usize| dom.dominates_inst(body, code.insts[above], code.insts[below]);
        dominated.extend(declarations.iter().filter(|&&pc| declarations.iter().any(|&other| dominates(other, pc))));
    }
    dominated.sort_unstable();
    dominated
}
