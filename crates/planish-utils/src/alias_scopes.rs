//! Alias scopes in cloned code. A scope describes one execution, so each copy needs its own.

use planish_ir::{
    Attachments, Block, Body, Context, Inst, Intrinsic, Loc, Md, MdKind, Position, Symbols, Value, declared_scopes,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Gives one copy of some code its own alias scopes and domains.
#[doc(alias = "cloneAndAdaptNoAliasScopes")]
#[derive(Default)]
pub struct FreshScopes {
    /// For lists, scopes and domains alike.
    copies: FxHashMap<Md, Md>,
    /// If set, only these scopes are copied, and they stay in their domains.
    only: Option<FxHashSet<Md>>,
}

impl FreshScopes {
    /// Copies only these scopes: those that the copied code itself declares. The default copies all.
    pub fn only(scopes: Vec<Md>) -> Self {
        Self { copies: FxHashMap::default(), only: Some(scopes.into_iter().collect()) }
    }

    /// The scopes for one copy of `blocks` within their function. What follows the blocks could then be in the
    /// original's scopes or in the copy's, so it leaves them.
    #[track_caller]
    pub fn for_copy_of(body: &mut Body, blocks: &[Block]) -> Self {
        Self::only(body.confine_scopes(blocks))
    }

    /// Copies `inst` as part of a copy of its whole block, with the copy's scopes. See [`Body::insert_copy`].
    #[track_caller]
    pub fn insert_copy(
        &mut self,
        body: &mut Body,
        position: Position,
        inst: Inst,
        map: impl FnMut(Value) -> Value,
    ) -> Inst {
        if self.only.as_ref().is_some_and(|only| only.is_empty()) {
            return body.insert_copy_with_metadata(position, inst, body.attachments(inst), map);
        }
        if let Some(list) = declared_scopes(body, inst) {
            let (old, new) = (body.operand(inst, 0), body.cx().metadata_operand(self.list(body.cx(), list)));
            return body.insert_copy(position, inst, |operand| if operand == old { new.into() } else { operand });
        }
        let attachments = self.attachments(body.cx(), body.attachments(inst));
        body.insert_copy_with_metadata(position, inst, attachments, map)
    }

    /// Whether nothing has been copied yet.
    pub fn is_unused(&self) -> bool {
        self.copies.is_empty()
    }

    /// What stands for `scope` in the copy, if the code copied so far mentions it.
    pub fn copy_of(&self, scope: Md) -> Option<Md> {
        self.copies.get(&scope).copied()
    }

    /// The list of scopes that stands for `list` in the copy.
    pub fn list(&mut self, cx: &Context, list: Md) -> Md {
        self.copy(cx, list, |this, scopes| {
            cx.md_tuple(scopes.into_iter().map(|scope| scope.map(|scope| this.scope(cx, scope))))
        })
    }

    /// `attachments`, with the copy's scopes.
    pub fn attachments(&mut self, cx: &Context, attachments: Attachments) -> Attachments {
        [MdKind::ALIAS_SCOPE, MdKind::NOALIAS].into_iter().fold(attachments, |all, kind| match all.get(cx, kind) {
            Some(list) => all.with(cx, kind, self.list(cx, list)),
            None => all,
        })
    }

    /// A scope is its identity, its domain and perhaps a name; a domain is its identity and perhaps a name.
    pub(crate) fn scope(&mut self, cx: &Context, scope: Md) -> Md {
        if self.only.as_ref().is_some_and(|only| !only.contains(&scope)) {
            return scope;
        }
        let keeps_domain = self.only.is_some();
        self.copy(cx, scope, |this, parts| {
            let domain = parts.get(1).copied().flatten();
            let fresh = |domain| this.copy(cx, domain, |_, _| cx.md_self_tuple([None::<Md>; 0]));
            cx.md_self_tuple([if keeps_domain { domain } else { domain.map(fresh) }])
        })
    }

    fn copy(&mut self, cx: &Context, node: Md, make: impl FnOnce(&mut Self, Vec<Option<Md>>) -> Md) -> Md {
        if let Some(&copy) = self.copies.get(&node) {
            return copy;
        }
        let copy = node.as_tuple(cx).map_or(node, |tuple| make(self, tuple.operands().collect()));
        self.copies.insert(node, copy);
        copy
    }
}

/// Makes each of `scopes` begin anew at `position`.
#[track_caller]
pub fn declare_scopes(
    body: &mut Body,
    symbols: &Symbols,
    mut position: Position,
    loc: Option<Loc>,
    scopes: impl IntoIterator<Item = Md>,
) {
    let body = &mut *body.credit_caller();
    for scope in scopes {
        let list = symbols.metadata_operand(symbols.md_tuple([scope]));
        let mut builder = body.at(position).with_loc(loc);
        let call = builder.call_intrinsic(symbols, Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL, &[], &[list.into()]);
        position = Position::After(call);
    }
}

/// `attachments`, with the scopes of `list` added to those of `kind`: `!alias.scope` or `!noalias`.
pub fn with_more_scopes(cx: &Context, attachments: Attachments, kind: MdKind, list: Md) -> Attachments {
    let joined = attachments.get(cx, kind).map_or(list, |old| cx.md_tuple(old.items(cx).chain(list.items(cx))));
    attachments.with(cx, kind, joined)
}
