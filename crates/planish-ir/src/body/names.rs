//! Making local names unique. Edits never pay for that: it happens once, when a body is written out.

use rustc_hash::{FxHashMap, FxHashSet};

use super::handle::{ARG, BLOCK, INST, RawValue};
use super::{Body, State, Value};
use crate::Str;

/// The names that a body's values are written with.
///
/// Of several values that asked for one name, the oldest keeps it and the others get a number added.
#[derive(Default)]
pub struct LocalNames {
    renamed: FxHashMap<Value, Str>,
    any_named: bool,
}

impl LocalNames {
    /// Settles the names in `body`.
    pub fn new(body: &Body) -> Self {
        let values = (0..).zip(body.slots.iter().zip(&body.notes)).map(|(index, (slot, notes))| {
            (RawValue::new(if index < body.arg_count { ARG } else { INST }, index), notes.name, slot.state)
        });
        let blocks =
            (0..).zip(&body.blocks).map(|(index, block)| (RawValue::new(BLOCK, index), block.name, block.state));
        let named = values.chain(blocks).filter(|&(_, name, state)| !name.is_empty() && state != State::Erased);

        let mut taken = FxHashSet::default();
        let clashing: Vec<_> = named.filter(|&(_, name, _)| !taken.insert(name)).collect();
        let mut numbers = 1_u64..;
        let renamed = clashing.into_iter().filter_map(|(value, name, _)| {
            let stem: &[u8] = body.cx.str(name);
            let numbered = |number| body.cx.intern([stem, itoa::Buffer::new().format(number).as_bytes()].concat());
            Some((value.stamped(body.stamp), numbers.by_ref().map(numbered).find(|&name| taken.insert(name))?))
        });
        Self { renamed: renamed.collect(), any_named: !taken.is_empty() }
    }

    /// Whether no value has a name.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.any_named
    }

    /// The unique name of `value`, or the empty string.
    #[inline]
    #[track_caller]
    pub fn get(&self, body: &Body, value: impl Into<Value>) -> Str {
        let value = value.into();
        self.renamed.get(&value).copied().unwrap_or_else(|| body.name(value))
    }
}
