//! Loop guards: facts about invariants on entry, from their definitions and from dominating branches.

use planish_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::expr::mask;
use super::{Atom, Expr, Extremum, Induction};
use crate::{IntRange, Object, Patterns, predicate_implies};

/// How many dominators are searched for branches, and how many comparisons are kept.
const MAX_DOMINATORS: usize = 24;
const MAX_GUARDS: usize = 10;
/// How many minima and maxima deep a proof goes.
const MAX_DEPTH: u32 = 3;

/// A comparison that holds whenever the loop is entered.
#[derive(Clone)]
pub(super) struct Guard {
    predicate: IntPredicate,
    left: Expr,
    right: Expr,
    /// The range that it implies for `left`.
    allowed: Option<IntRange>,
}

/// The least and the greatest of `range`.
pub(super) fn bounds(range: IntRange, signed: bool) -> (i128, i128) {
    match signed {
        true => (range.signed_min(), range.signed_max()),
        false => (range.unsigned_min() as i128, range.unsigned_max() as i128),
    }
}

/// The least and the greatest number of `width` bits.
pub(super) fn limits(width: u32, signed: bool) -> (i128, i128) {
    bounds(IntRange::full(width), signed)
}

/// "Less than" if `strict`, or else "at most".
pub(super) fn order(signed: bool, strict: bool) -> IntPredicate {
    use IntPredicate::{Sle, Slt, Ule, Ult};
    [[Ule, Ult], [Sle, Slt]][usize::from(signed)][usize::from(strict)]
}

impl Extremum {
    /// The intrinsic that computes it.
    pub fn intrinsic(self) -> Intrinsic {
        let all = [[Intrinsic::UMIN, Intrinsic::UMAX], [Intrinsic::SMIN, Intrinsic::SMAX]];
        all[usize::from(self.signed)][usize::from(self.greatest)]
    }
}

impl Induction<'_> {
    /// Each guard is here both ways round.
    fn guards(&self) -> &[Guard] {
        if self.guards.get().is_none() && !self.is_reading_guards.replace(true) {
            // Expressions built during the search lack the guards, so they must not stay in the cache.
            let known = self.evolutions.take();
            self.guards.get_or_init(|| self.find_guards());
            self.evolutions.replace(known);
        }
        self.guards.get().map_or(&[], Vec::as_slice)
    }

    fn find_guards(&self) -> Vec<Guard> {
        let (body, mut guards) = (self.body, Vec::with_capacity(MAX_GUARDS));
        let dominators = std::iter::successors(Some(self.preheader), |&block| self.dom.idom(body, block));
        for block in dominators.take(MAX_DOMINATORS) {
            let Some(source) = self.dom.idom(body, block) else { break };
            let branch = body.terminator(source);
            if body.op(branch) != Op::CondBr || body.single_use(block).is_none() {
                continue;
            }
            let mut pending: SmallVec<[Value; 4]> = smallvec![body.operand(branch, 0)];
            let holds = body.operand(branch, 1) == block;
            for _ in 0..MAX_GUARDS {
                let Some(condition) = pending.pop() else { break };
                pending.extend(self.facts().conjuncts(condition, holds).into_iter().flatten());
                if let Some((predicate, left, right)) = body.as_icmp(condition) {
                    self.add_guard(&mut guards, if holds { predicate } else { predicate.inverse() }, left, right);
                }
                if guards.len() >= 2 * MAX_GUARDS {
                    return guards;
                }
            }
        }
        guards
    }

    fn add_guard(&self, guards: &mut Vec<Guard>, predicate: IntPredicate, left: Value, right: Value) {
        let Some((left, right)) = self.recurrence(left).zip(self.recurrence(right)) else { return };
        let (left, right) = (left.start.address(), right.start.address());
        for (predicate, left, right) in [(predicate, &left, &right), (predicate.swapped(), &right, &left)] {
            if left.as_u64().is_none() {
                let allowed = IntRange::allowed_by(predicate, self.range(right));
                guards.push(Guard { predicate, left: left.clone(), right: right.clone(), allowed });
            }
        }
    }

    /// A range that `value` is in when the loop is entered.
    pub fn range(&self, value: &Expr) -> IntRange {
        let width = value.width();
        let exactly = |bits: u64| IntRange::new(width, bits.into(), bits.into());
        if let Some(bits) = value.as_u64() {
            return exactly(bits);
        }
        let value = &value.address();
        let of_atom = |atom| self.guarded(self.range_of_atom(atom, width), |left| left.distance_to_atom(width, atom));
        // In one bit, a factor of 1 reads as -1.
        if let Some(atom) = value.as_atom().filter(|_| width > 1) {
            return of_atom(atom);
        }
        let sum = value.terms().fold(exactly(value.offset() as u64), |sum, (atom, factor)| {
            let part = of_atom(atom);
            let size = factor.unsigned_abs() & mask(width);
            let part = if size == 1 { part } else { part.binary(BinOp::Mul, Flags::empty(), exactly(size)) };
            sum.binary(if factor < 0 { BinOp::Sub } else { BinOp::Add }, Flags::empty(), part)
        });
        if value.terms().len() == 1 && value.terms().all(|(_, factor)| factor == 1) {
            sum
        } else {
            self.guarded(sum, |left| value.distance_from(left))
        }
    }

    /// Narrows the `range` of a value, given its constant distance, if any, from the left side of each guard.
    fn guarded(&self, mut range: IntRange, distance_from: impl Fn(&Expr) -> Option<i64>) -> IntRange {
        for guard in self.guards() {
            if let Some(shift) = distance_from(&guard.left)
                && let Some(allowed) = guard.allowed
            {
                range = range.intersect(allowed.shifted(shift as u128)).unwrap_or(range);
            }
        }
        range
    }

    fn range_of_atom(&self, atom: &Atom, width: u32) -> IntRange {
        let full = IntRange::full(width);
        match atom {
            Atom::Value(value) if self.body.ty(*value).is_int() => {
                let narrowed = |range: IntRange, other: Option<IntRange>| {
                    other.and_then(|other| range.intersect(other)).unwrap_or(range)
                };
                let defined = *self.defined_ranges.borrow_mut().entry(*value).or_insert_with(|| {
                    let of_bits = self.facts().known_bits(*value).map_or(full, |bits| bits.range(false));
                    narrowed(of_bits, self.facts().range(*value))
                });
                narrowed(defined, self.range_of_bounded(*value))
            }
            // No object wraps around, nor does the address just past it.
            Atom::Value(pointer) => {
                let size = Object::at(self.symbols, self.body, *pointer).size.filter(|&size| size <= mask(width));
                size.map_or(full, |size| IntRange::new(width, 0, (mask(width) - size).into()))
            }
            Atom::Frozen(_) => full,
            Atom::Cast(op, source) => self.range(source).cast(*op, width),
            Atom::Binary(op, pair) => self.range(&pair[0]).binary(*op, Flags::empty(), self.range(&pair[1])),
            Atom::Extremum(kind, pair) => {
                self.range(&pair[0]).intrinsic(kind.intrinsic(), self.range(&pair[1])).unwrap_or(full)
            }
        }
    }

    /// The range of the minimum or maximum of a constant and a value that the guards may speak of.
    fn range_of_bounded(&self, value: Value) -> Option<IntRange> {
        let (call, called) = self.body.intrinsic_call(value)?;
        if !matches!(called, Intrinsic::UMIN | Intrinsic::UMAX | Intrinsic::SMIN | Intrinsic::SMAX) {
            return None;
        }
        let [source, bound] = self.body.first_operands(call);
        let bound = IntRange::exactly(&self.body.as_int(bound)?)?;
        if self.is_inside_extremum.replace(true) {
            return None;
        }
        let source = self.recurrence(source);
        self.is_inside_extremum.set(false);
        let source = source?.start;
        self.guarded(IntRange::full(bound.width()), |left| source.distance_from(left)).intrinsic(called, bound)
    }

    /// Whether `left predicate right` is certain when the loop is entered.
    #[doc(alias = "isLoopEntryGuardedByCond")]
    pub fn holds(&self, predicate: IntPredicate, left: &Expr, right: &Expr) -> bool {
        use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (left, right) = (&left.address(), &right.address());
        match predicate {
            Eq | Ne => match left.distance_from(right) {
                Some(distance) => (distance == 0) == (predicate == Eq),
                None => self.is_known_directly(predicate, left, right),
            },
            Ult | Ule | Slt | Sle => {
                self.is_below(left, right, predicate.is_signed(), matches!(predicate, Ult | Slt), 0)
            }
            Ugt | Uge | Sgt | Sge => self.holds(predicate.swapped(), right, left),
        }
    }

    /// Whether a single guard or the ranges prove it.
    fn is_known_directly(&self, predicate: IntPredicate, left: &Expr, right: &Expr) -> bool {
        let says = |guard: &Guard| {
            guard.left == *left && guard.right == *right && predicate_implies(guard.predicate, predicate) == Some(true)
        };
        self.range(left).compare(predicate, self.range(right)) == Some(true) || self.guards().iter().any(says)
    }

    /// Whether `low < high` on entry to the loop, or `low <= high` unless `strict`.
    fn is_below(&self, low: &Expr, high: &Expr, signed: bool, strict: bool, depth: u32) -> bool {
        if let Some(gap) = high.distance_from(low) {
            let (floor, _) = limits(high.width(), signed);
            let has_room = || bounds(self.range(high), signed).0 - i128::from(gap) >= floor;
            if gap == 0 || gap > 0 && has_room() {
                return gap > 0 || !strict;
            }
        }
        if self.is_known_directly(order(signed, strict), low, high) {
            return true;
        }
        if depth == MAX_DEPTH || low.as_u64().and(high.as_u64()).is_some() {
            return false;
        }
        let below = |low: &Expr, high: &Expr, strict| self.is_below(low, high, signed, strict, depth + 1);
        if !strict && depth == 0 && (below(&low.plus(-1), high, true) || below(low, &high.plus(1), true)) {
            return true;
        }
        // `x - 1 < y` if `x <= y` and the subtraction does not wrap.
        let above_low = low.plus(1);
        if strict && low.offset() == -1 && below(low, &above_low, true) && below(&above_low, high, false) {
            return true;
        }
        if let (Some(Atom::Cast(op, low)), Some(Atom::Cast(other, high))) = (low.as_atom(), high.as_atom())
            && low.width() == high.width()
            && ![op, other].contains(&&CastOp::Trunc)
        {
            return self.is_extension_below((*op, low), (*other, high), signed, strict, depth + 1);
        }
        let sides = |value, greatest| self.extremum_of(value, Extremum { signed, greatest });
        sides(low, false).is_some_and(|sides| sides.iter().any(|side| below(side, high, strict)))
            || sides(high, true).is_some_and(|sides| sides.iter().any(|side| below(low, side, strict)))
    }

    /// [`Self::is_below`] for two extensions from one width, by comparing their sources.
    fn is_extension_below(
        &self,
        low: (CastOp, &Expr),
        high: (CastOp, &Expr),
        signed: bool,
        strict: bool,
        depth: u32,
    ) -> bool {
        let keeps_value = |(op, source): (CastOp, &Expr), signed| {
            (op == CastOp::SExt) == signed || self.range(source).is_non_negative()
        };
        let sources_below = |signed| {
            keeps_value(low, signed) && keeps_value(high, signed) && self.is_below(low.1, high.1, signed, strict, depth)
        };
        sources_below(false) || sources_below(true) && (signed || self.range(low.1).is_non_negative())
    }

    /// The operands of `value`, if it is a minimum or maximum of this `kind`.
    fn extremum_of(&self, value: &Expr, kind: Extremum) -> Option<[Expr; 2]> {
        match value.as_atom()? {
            Atom::Extremum(found, pair) if *found == kind => Some((**pair).clone()),
            Atom::Value(value) => {
                let (call, _) = self.body.intrinsic_call(*value).filter(|&(_, called)| called == kind.intrinsic())?;
                let [a, b] = self.body.first_operands(call).map(|side| self.recurrence(side));
                Some([a?.start, b?.start])
            }
            _ => None,
        }
    }
}
