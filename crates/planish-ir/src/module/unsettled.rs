//! What a body has asked of its module, or learnt about it, while the module was frozen.

use rustc_hash::FxHashMap;

use super::{Function, Symbols};
use crate::{AttrList, Body, Global};

/// A body's outbox. The module empties it when it has the body back, taking bodies in its own order.
#[derive(Clone, Default)]
pub(crate) struct Unsettled {
    pub(super) requested: Vec<Global>,
    /// The function's own properties, if a pass has changed them.
    pub(super) own: Option<Box<Function>>,
    /// The attributes that its callees have in their own outboxes.
    pub(crate) callees: FxHashMap<Global, AttrList>,
}

impl Symbols {
    /// The attributes, personality and so on of the function that `body` is the body of, with any changes so far.
    #[inline]
    pub fn own_function<'a>(&'a self, body: &'a Body) -> &'a Function {
        body.unsettled.own.as_deref().unwrap_or_else(|| self.function(body.function()))
    }

    /// [`Self::own_function`], to change. The rest of the module sees the change after the pass has run everywhere;
    /// in a `cgscc(...)` group, callers see the new attributes at once.
    #[track_caller]
    pub fn own_function_mut<'a>(&self, body: &'a mut Body) -> &'a mut Function {
        let function = body.function();
        body.unsettled.own.get_or_insert_with(|| Box::new(self.function(function).clone()))
    }
}

impl Body {
    /// Makes calls from this body treat `callee` as having `attrs`, which it will have once its own body is settled.
    #[track_caller]
    pub fn learn_callee(&mut self, symbols: &Symbols, callee: Global, attrs: AttrList) {
        if attrs != symbols.function_attrs(callee) {
            self.unsettled.callees.insert(callee, attrs);
        }
    }
}
