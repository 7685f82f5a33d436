//! The map from originals to their copies.

use planish_ir::{Block, Body, Inst, Value, print};
use rustc_hash::FxHashMap;

/// What stands for each argument, instruction and block in a copy of some code.
///
/// Lookups read an array, and [clearing](Self::clear) takes constant time, so one map can serve many copies.
#[doc(alias("ValueToValueMapTy", "VMap"))]
#[derive(Clone, Debug, Default)]
pub struct CloneMap {
    /// Original and copy, in the order they were added.
    pairs: Vec<(Value, Value)>,
    /// By index, the place in `pairs` of a value and of a block. A place counts only if the pair there agrees.
    places: [Vec<u32>; 2],
}

/// The table of places for `value`, and its index there.
#[inline]
fn key(value: Value) -> Option<(usize, usize)> {
    value.local_index().map(|index| (0, index)).or_else(|| value.as_block().map(|block| (1, block.index())))
}

impl CloneMap {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes room for every value of `body`.
    pub(super) fn reserve(&mut self, body: &Body) {
        for (places, len) in self.places.iter_mut().zip([body.value_capacity(), body.block_capacity()]) {
            places.resize(len.max(places.len()), 0);
        }
    }

    /// Forgets every pair.
    pub fn clear(&mut self) {
        self.pairs.clear();
    }

    /// Makes `copy` stand for `original`, which is not a constant.
    #[track_caller]
    pub fn insert(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        let (original, copy) = (original.into(), copy.into());
        let Some((table, index)) = key(original) else { panic!("a constant is never copied, so it cannot be mapped") };
        if let Some(place) = self.place(original) {
            self.pairs[place].1 = copy;
            return;
        }
        let places = &mut self.places[table];
        places.resize(places.len().max(index + 1), 0);
        places[index] = self.pairs.len() as u32;
        self.pairs.push((original, copy));
    }

    #[inline]
    fn place(&self, original: Value) -> Option<usize> {
        let (table, index) = key(original)?;
        let place = *self.places[table].get(index)? as usize;
        (self.pairs.get(place)?.0 == original).then_some(place)
    }

    /// What stands for `original`, if it was copied or bound.
    #[inline]
    pub fn get(&self, original: impl Into<Value>) -> Option<Value> {
        self.place(original.into()).map(|place| self.pairs[place].1)
    }

    /// What the copy uses in place of `original`: that value itself, if it was neither copied nor bound.
    #[inline]
    pub fn value(&self, original: impl Into<Value>) -> Value {
        let original = original.into();
        self.get(original).unwrap_or(original)
    }

    /// The copy of `original`, which must have been copied.
    #[inline]
    #[track_caller]
    pub fn block(&self, original: Block) -> Block {
        self.get(original).and_then(Value::as_block).expect("this block was not copied: ask `get` if it may not be")
    }

    /// The copy of `original`, which must have been copied.
    #[inline]
    #[track_caller]
    pub fn inst(&self, original: Inst) -> Inst {
        let copy = self.get(original).and_then(Value::as_inst);
        copy.expect("this instruction was not copied: ask `get` if it may not be")
    }

    /// Each original with what stands for it: what was bound beforehand, then the blocks, then their instructions.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Value, Value)> + ExactSizeIterator + Clone + '_ {
        self.pairs.iter().copied()
    }

    /// Each block with its copy, in the order they were copied.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = (Block, Block)> + Clone + '_ {
        self.iter().filter_map(|(original, copy)| original.as_block().zip(copy.as_block()))
    }

    /// For blocks copied within `body`: points edge `index` of `source` at the copy of its target, whose phis take
    /// over the inputs for that edge.
    #[track_caller]
    pub fn enter_copy(&self, body: &mut Body, source: Block, index: usize) {
        let target = body.successors(source).nth(index).expect("this block has no successor with that index");
        assert!(
            self.get(target).is_some_and(|copy| copy != target),
            "edge {index} of {} leads to {}, which was not copied: give an edge that enters the copied blocks",
            print::value(body, source),
            print::value(body, target),
        );
        let (copy, mut inputs) = (self.block(target), FxHashMap::default());
        for phi in body.phis(target) {
            let twin = self.get(phi).and_then(Value::as_inst).filter(|&twin| body.contains(twin));
            inputs.extend(twin.zip(body.incoming_from(phi, source)));
        }
        assert!(
            body.phis(copy).all(|twin| inputs.contains_key(&twin)),
            "a phi of the copy has no original with an input for this edge: use `redirect_edge`, and give it one"
        );
        body.redirect_edge(source, index, copy, |_, twin| inputs[&twin]);
    }
}
