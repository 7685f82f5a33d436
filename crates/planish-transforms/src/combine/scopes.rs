//! Declarations of alias scopes that no longer separate any two accesses. Inlining leaves many.

use planish_analysis::declared_scopes;
use planish_ir::{Inst, MdKind};
use rustc_hash::FxHashSet;

use super::Combiner;

impl Combiner<'_> {
    /// A scope matters only while one access is inside it and another claims to avoid it.
    pub(super) fn erase_idle_scopes(&mut self, declarations: &[Inst]) {
        let (cx, body) = (self.symbols.cx(), &*self.body);
        let (mut lists, mut scopes) = (FxHashSet::default(), FxHashSet::default());
        for attachments in body.all_insts().map(|inst| body.attachments(inst)).filter(|all| !all.is_empty()) {
            for (kind, list) in attachments.iter(cx) {
                if (kind == MdKind::ALIAS_SCOPE || kind == MdKind::NOALIAS) && lists.insert((kind, list)) {
                    scopes.extend(list.items(cx).map(|scope| (kind, scope)));
                }
            }
        }
        let matters =
            |scope| scopes.contains(&(MdKind::ALIAS_SCOPE, scope)) && scopes.contains(&(MdKind::NOALIAS, scope));
        for &declaration in declarations {
            if self.body.contains(declaration)
                && let Some(list) = declared_scopes(self.body, declaration)
                && !list.items(cx).any(matters)
            {
                self.body.erase(declaration);
            }
        }
    }
}
