//! Extracts, inserts and shuffles.

use planish_ir::{Const, FieldPath, Flags, Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;

/// How many insertions are searched for the one that an extraction reads.
const MAX_STEPS: usize = 64;

impl Simplifier<'_> {
    pub(super) fn extract_value(&self, mut aggregate: Value, path: FieldPath, ty: Type) -> Option<Value> {
        let cx = self.symbols.cx();
        for _ in 0..MAX_STEPS {
            let Some((insert, Op::InsertValue(inserted))) = self.body.definition(aggregate) else { break };
            let [rest, value] = self.body.first_operands(insert);
            // One path is a prefix of the other.
            if cx.path_indices(inserted).iter().zip(cx.path_indices(path)).all(|(a, b)| a == b) {
                return (inserted == path).then_some(value);
            }
            aggregate = rest;
        }
        self.folder().fold(Op::ExtractValue(path), Flags::empty(), ty, &[aggregate.as_const()?]).map(Value::from)
    }

    pub(super) fn insert_value(&self, aggregate: Value, value: Value, path: FieldPath) -> Option<Value> {
        if self.can_replace(aggregate, value) {
            return Some(aggregate);
        }
        // Putting a field back where it came from.
        let [source] = self.body.operands_of(value, Op::ExtractValue(path), Flags::empty())?;
        let is_same = source == aggregate
            || self.body.ty(source) == self.body.ty(aggregate) && self.can_replace(source, aggregate);
        is_same.then_some(source)
    }

    /// Whether the lane `index` of `vector` is certain not to exist.
    fn is_out_of_range(&self, vector: Value, index: Value) -> bool {
        let len = self.symbols.element_count(self.body.ty(vector));
        let is_past_end =
            |len| self.body.int(index).is_some_and(|index| index.to_u64().is_none_or(|index| index >= len));
        self.body.is_poison(index) || len.is_some_and(|len| self.body.is_undef_or_poison(index) || is_past_end(len))
    }

    pub(super) fn extract_element(&self, ty: Type, mut vector: Value, index: Value) -> Option<Value> {
        let (cx, body) = (self.symbols.cx(), self.body);
        if self.is_out_of_range(vector, index) {
            return Some(self.poison(ty));
        }
        let mut position = body.int(index).and_then(|index| index.to_u64());
        for step in 0..MAX_STEPS {
            match body.definition(vector) {
                Some((insert, Op::InsertElement)) => {
                    let [rest, lane, at] = body.first_operands(insert);
                    if step == 0 && at == index || body.int(at)?.to_u64()? == position? {
                        return Some(lane);
                    }
                    vector = rest;
                }
                Some((shuffle, Op::ShuffleVector)) => {
                    let [a, b, mask] = body.first_operands(shuffle);
                    let mask = mask.as_const()?;
                    let chosen = cx.as_u64(cx.splat_value(mask).or_else(|| cx.const_element(mask, position?))?)?;
                    let len = u64::from(cx.as_vector(body.ty(a))?.len);
                    (vector, position) = if chosen < len { (a, Some(chosen)) } else { (b, Some(chosen - len)) };
                }
                _ => break,
            }
        }
        let vector = vector.as_const()?;
        cx.splat_value(vector).or_else(|| cx.const_element(vector, position?)).map(Value::from)
    }

    pub(super) fn insert_element(&self, vector: Value, lane: Value, index: Value) -> Option<Value> {
        if self.is_out_of_range(vector, index) {
            return Some(self.poison(self.body.ty(vector)));
        }
        let is_there_already = self.body.operands_of(lane, Op::ExtractElement, Flags::empty()) == Some([vector, index])
            || vector.as_const().and_then(|vector| self.symbols.splat_value(vector)).is_some_and(|splat| lane == splat);
        (is_there_already || self.can_replace(vector, lane)).then_some(vector)
    }

    pub(super) fn shuffle(&self, ty: Type, a: Value, b: Value, mask: Const) -> Option<Value> {
        let cx = self.symbols.cx();
        if cx.is_undef_or_poison(mask) {
            return Some(self.poison(ty));
        }
        let len = cx.element_count(ty).filter(|_| self.body.ty(a) == ty)?;
        // A splat mask is no identity unless it has one lane, and may be far too long to walk.
        if len > 1 && cx.splat_value(mask).is_some() {
            return None;
        }
        let copies_from = |start: u64| {
            let keeps = |at, chosen| cx.is_undef_or_poison(chosen) || cx.as_u64(chosen) == Some(start + at);
            (0..len).all(|at| cx.const_element(mask, at).is_some_and(|chosen| keeps(at, chosen)))
        };
        if copies_from(0) { Some(a) } else { copies_from(len).then_some(b) }
    }
}
