//! Value numbering: a hash table of the instructions seen so far, keyed by what they compute.

use std::hash::{BuildHasher, Hash};

use hashbrown::{HashTable, hash_table};
use planish_ir::{AttrKind, Body, DomTree, Inst, Op, Symbols, Type, Value};
use rustc_hash::FxBuildHasher;

pub(super) struct ValueTable {
    /// By local index, the first instruction that had the value as its newest operand. Equal instructions have the
    /// same newest operand and most values are used once, so most instructions need no hashing.
    by_operand: Vec<Option<Inst>>,
    others: HashTable<Entry>,
}

struct Entry {
    hash: u64,
    inst: Inst,
    generation: u32,
}

impl ValueTable {
    pub(super) fn new(body: &Body) -> Self {
        Self { by_operand: vec![None; body.value_capacity()], others: HashTable::with_capacity(body.inst_count() / 4) }
    }

    /// An instruction that dominates `inst` and computes the same in the same `generation` of memory.
    /// If there is none, `inst` is remembered. Blocks must come in the dominator tree's preorder.
    pub(super) fn find_or_add(
        &mut self,
        body: &Body,
        symbols: &Symbols,
        dom: &DomTree,
        inst: Inst,
        generation: u32,
    ) -> Option<Inst> {
        if !can_value_number(body, symbols, inst) {
            return None;
        }
        let earlier = self.entry(body, inst, generation)?;
        if dom.dominates(body, body.block_of(*earlier), body.block_of(inst)) {
            return Some(*earlier);
        }
        // The walk has left that instruction's subtree for good.
        *earlier = inst;
        None
    }

    /// The entry of the instruction that is congruent to `inst`. If there is none, `inst` gets one.
    fn entry(&mut self, body: &Body, inst: Inst, generation: u32) -> Option<&mut Inst> {
        let is_congruent = |earlier: Inst| body.contains(earlier) && are_congruent(body, earlier, inst);
        // A phi's operands may still be replaced.
        if generation == 0
            && !body.op(inst).is_phi()
            && let Some(newest) = body.operands(inst).filter_map(Value::local_index).max()
            && let Some(first) = self.by_operand.get_mut(newest)
        {
            let Some(earlier) = first else {
                *first = Some(inst);
                return None;
            };
            if is_congruent(*earlier) {
                return Some(earlier);
            }
        }
        let hash = hash(body, inst).wrapping_add(generation.into());
        let is_equal = |entry: &Entry| entry.hash == hash && entry.generation == generation && is_congruent(entry.inst);
        match self.others.entry(hash, is_equal, |entry| entry.hash) {
            hash_table::Entry::Occupied(entry) => Some(&mut entry.into_mut().inst),
            hash_table::Entry::Vacant(entry) => {
                entry.insert(Entry { hash, inst, generation });
                None
            }
        }
    }
}

/// Whether `inst`, which writes nothing, gives the same again for the same operands and memory.
fn can_value_number(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Alloca(_) | Op::Load(_) => false,
        op if op.is_terminator() || op.is_exception_pad() => false,
        _ => body.call(inst).is_none_or(|call| {
            // A coroutine can resume on another thread, where even a call that reads nothing may answer otherwise.
            let may_change_thread = symbols.function_attrs(body.function()).has(symbols, AttrKind::PresplitCoroutine);
            let is_pinned =
                [AttrKind::Convergent, AttrKind::NoMerge, AttrKind::StrictFp].map(|kind| symbols.call_has(&call, kind));
            let is_last = body.op(inst).is_must_tail();
            let is_unique = body.ty(inst) == Type::TOKEN || symbols.call_result_has(&call, AttrKind::NoAlias);
            !(may_change_thread || is_pinned.contains(&true) || is_last || is_unique)
        }),
    }
}

/// The operation that gives the same with its two operands swapped.
fn swapped(op: Op) -> Option<Op> {
    match op {
        Op::Binary(binary) => binary.is_commutative().then_some(op),
        Op::ICmp(predicate) => Some(Op::ICmp(predicate.swapped())),
        Op::FCmp(predicate) => Some(Op::FCmp(predicate.swapped())),
        _ => None,
    }
}

/// `op` without a call's `tail` marker, which makes no difference to the result.
fn without_tail_kind(op: Op) -> Op {
    if let Op::Call(info, _) = op { Op::Call(info, None) } else { op }
}

fn hash(body: &Body, inst: Inst) -> u64 {
    let op = without_tail_kind(body.op(inst));
    if let Some(mirror) = swapped(op) {
        let [left, right] = body.first_operands(inst);
        return hash_unordered((op, left), (mirror, right));
    }
    let start = FxBuildHasher.hash_one((op, body.ty(inst), op.is_phi().then(|| body.block_of(inst))));
    body.operands(inst).fold(start, |hash, operand| FxBuildHasher.hash_one((hash, operand)))
}

/// The same for either order. This hasher is linear, so a sum of hashes would depend only on the sum of two
/// handles, which is one number for all of `a[i] * a[n - i]`.
fn hash_unordered<T: Hash>(one: T, other: T) -> u64 {
    let (one, other) = (FxBuildHasher.hash_one(one), FxBuildHasher.hash_one(other));
    FxBuildHasher.hash_one((one.min(other), one.max(other)))
}

fn are_congruent(body: &Body, one: Inst, other: Inst) -> bool {
    let (op, other_op) = (without_tail_kind(body.op(one)), without_tail_kind(body.op(other)));
    let as_written = op == other_op && body.operands(one).eq(body.operands(other));
    let mirrored = || swapped(op) == Some(other_op) && body.operands(one).eq(body.operands(other).rev());
    (as_written || mirrored())
        && body.ty(one) == body.ty(other)
        && (!op.is_phi() || body.block_of(one) == body.block_of(other))
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;

    use super::*;

    #[test]
    fn pairs_with_one_sum_spread_over_the_table() {
        let pairs = (0..1000_u32).map(|low| (low, 5000 - low));
        assert!(pairs.clone().all(|(low, high)| hash_unordered(low, high) == hash_unordered(high, low)));
        let buckets: FxHashSet<u64> = pairs.map(|(low, high)| hash_unordered(low, high) % 4096).collect();
        assert!(buckets.len() > 500, "1,000 pairs share {} buckets", buckets.len());
    }
}
