//! Scoped no-alias analysis, from `!alias.scope` and `!noalias`.

use planish_ir::{Attachments, Context, Md, MdKind};

/// Whether, in some domain, every scope of `inside` is one that `outside` is declared not to alias.
pub(super) fn scopes_exclude(cx: &Context, inside: Attachments, outside: Attachments) -> bool {
    let list = |tags: Attachments, kind| tags.get(cx, kind)?.as_tuple(cx);
    let Some(scopes) = list(inside, MdKind::ALIAS_SCOPE) else { return false };
    let Some(excluded) = list(outside, MdKind::NOALIAS) else { return false };
    let domain = |scope: Option<Md>| scope?.as_tuple(cx)?.operands().nth(1)?;
    let is_excluded = |scope| excluded.operands().any(|listed| listed == scope);
    let covers = |wanted| scopes.operands().filter(|&scope| domain(scope) == Some(wanted)).all(is_excluded);
    scopes.operands().filter(|&scope| is_excluded(scope)).filter_map(domain).any(covers)
}
