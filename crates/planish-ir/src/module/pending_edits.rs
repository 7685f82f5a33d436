//! Edits to the module that a function pass makes while the module is frozen.

use rustc_hash::FxHashMap;

use super::{Function, Symbols};
use crate::{AttrList, Body, Global};

/// Held by each body. The module applies them after the pass, in the order of its functions.
#[derive(Clone, Default)]
pub(crate) struct PendingModuleEdits {
    pub(super) requested: Vec<Global>,
    /// The function's own properties, if a pass has changed them.
    pub(super) own: Option<Box<Function>>,
    /// The pending attributes of its callees.
    pub(crate) callees: FxHashMap<Global, AttrList>,
}

impl Symbols {
    /// The attributes, personality and so on of the function that `body` is the body of, with any changes so far.
    #[inline]
    pub fn own_function<'a>(&'a self, body: &'a Body) -> &'a Function {
        body.pending.own.as_deref().unwrap_or_else(|| self.function(body.function()))
    }

    /// [`Self::own_function`], to change. The rest of the module sees the change after the pass has run everywhere;
    /// in a `cgscc(...)` group, callers see the new attributes at once.
    #[track_caller]
    pub fn own_function_mut<'a>(&self, body: &'a mut Body) -> &'a mut Function {
        let function = body.function();
        body.pending.own.get_or_insert_with(|| Box::new(self.function(function).clone()))
    }
}

impl Body {
    /// Makes calls from this body treat `callee` as having `attrs`, which it will have once its own pending edits are applied.
    #[doc(hidden)]
    #[track_caller]
    pub fn learn_callee(&mut self, symbols: &Symbols, callee: Global, attrs: AttrList) {
        if attrs != symbols.function_attrs(callee) {
            self.pending.callees.insert(callee, attrs);
        }
    }
}
