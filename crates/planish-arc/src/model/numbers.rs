//! A dense map from values to numbers.

use planish_ir::{Body, Value};
use rustc_hash::FxHashMap;

const NONE: u32 = u32::MAX;

/// A map from the values that a body had when it was made. Only constants, which are seldom keys, are hashed.
pub(crate) struct ValueNumbers {
    locals: Vec<u32>,
    constants: FxHashMap<Value, u32>,
}

impl ValueNumbers {
    pub(crate) fn new(body: &Body) -> Self {
        Self { locals: vec![NONE; body.value_capacity()], constants: FxHashMap::default() }
    }

    #[inline]
    pub(crate) fn get(&self, value: Value) -> Option<u32> {
        match value.local_index() {
            Some(index) => Some(self.locals[index]).filter(|&number| number != NONE),
            None => self.constants.get(&value).copied(),
        }
    }

    /// The number of `value`, which is `next` if it had none.
    #[inline]
    pub(crate) fn get_or_insert(&mut self, value: Value, next: u32) -> u32 {
        let number = match value.local_index() {
            Some(index) => &mut self.locals[index],
            None => self.constants.entry(value).or_insert(NONE),
        };
        if *number == NONE {
            *number = next;
        }
        *number
    }

    /// Gives `value` this number, whatever it had.
    pub(crate) fn set(&mut self, value: Value, number: u32) {
        match value.local_index() {
            Some(index) => self.locals[index] = number,
            None => _ = self.constants.insert(value, number),
        }
    }
}
