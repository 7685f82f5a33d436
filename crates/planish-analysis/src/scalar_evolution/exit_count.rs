//! Exit counts and backedge-taken counts.

use planish_ir::{Block, IntPredicate, Op, Value};

use super::expr::mask;
use super::loop_guards::{bounds, limits, order};
use super::{Atom, Expr, Extremum, Induction, Recurrence};
use crate::{Patterns, tracks_initialization};

/// A loop with more conditional exits than this has the rest left uncounted.
const MAX_EXITS: usize = 24;
/// A loop with more blocks than this is not searched for inner cycles.
const MAX_BLOCKS: usize = 64;
/// Depth limits for `and` and `or` trees. The first operand gets the large one, as merged bounds checks form long
/// chains there.
const MAX_DEPTH: u32 = 27;
const MAX_SIDE_DEPTH: u32 = 2;

/// The iteration in which an exiting block leaves the loop. The block dominates the latch.
#[doc(alias = "ExitLimit")]
#[derive(Clone, Debug)]
pub struct ExitCount {
    /// The block, which ends in a conditional `br`.
    pub source: Block,
    /// Where it leaves for.
    pub target: Block,
    /// The iteration, counting from zero, that leaves here if it gets here. It is an unsigned integer.
    ///
    /// It may be poison if the loop is left, or the program ends, before the block first runs.
    pub count: Expr,
    /// Whether no earlier iteration leaves here.
    pub is_exact: bool,
    /// A bound on `count`.
    pub max: u64,
}

struct Count {
    count: Expr,
    is_exact: bool,
    max: u64,
}

impl Count {
    fn exactly(count: u64) -> Self {
        Self { count: Expr::constant(32, count as i64), is_exact: true, max: count }
    }
}

impl Induction<'_> {
    /// The exits that could be counted, in the order that an iteration reaches them.
    #[doc(alias = "getExitCount")]
    pub fn exits(&self) -> &[ExitCount] {
        self.exits.get_or_init(|| {
            self.is_counting.set(true);
            let (mut exits, is_complete) = self.count_exits();
            // One exit's count may show that another's counter does not wrap.
            if !is_complete && !exits.is_empty() {
                self.early_exits.get_or_init(|| exits);
                exits = self.count_exits().0;
            }
            self.is_counting.set(false);
            exits
        })
    }

    /// The counts that a proof may use.
    pub(super) fn known_exits(&self) -> &[ExitCount] {
        if self.is_counting.get() { self.early_exits.get().map_or(&[], Vec::as_slice) } else { self.exits() }
    }

    /// A bound on how many times the loop goes back to its header, which is one less than its number of iterations.
    #[doc(alias = "getConstantMaxBackedgeTakenCount")]
    pub fn max_backedge_count(&self) -> Option<u64> {
        self.exits().iter().map(|exit| exit.max).min()
    }

    /// How many times the loop goes back to its header, if every exit has an exact count.
    ///
    /// A call that throws or never returns can still end it sooner. If one may do so before the first exit's block,
    /// freeze this before branching on it.
    #[doc(alias = "getBackedgeTakenCount")]
    pub fn backedge_count(&self) -> Option<Expr> {
        let exits = self.exits();
        let is_counted = |(source, _)| exits.iter().any(|exit| exit.source == source && exit.is_exact);
        if !self.loops.exit_edges(self.body, self.of).all(is_counted) {
            return None;
        }
        exits.iter().map(|exit| exit.count.clone()).reduce(|first, second| self.sequential_umin(&first, &second))
    }

    /// The lesser of two counts, where `second` may be poison if `first` is zero.
    fn sequential_umin(&self, first: &Expr, second: &Expr) -> Expr {
        let width = first.width().max(second.width());
        let [first, second] = [first, second].map(|count| self.extend_invariant(count, false, width));
        if self.holds(IntPredicate::Ule, &first, &second) {
            first
        } else if second.as_u64().is_some() && self.holds(IntPredicate::Ule, &second, &first) {
            second
        } else {
            first.extremum(Extremum::UMIN, &second.frozen())
        }
    }

    /// Also returns whether every exit that dominates the latch has a count.
    fn count_exits(&self) -> (Vec<ExitCount>, bool) {
        let (body, mut exits, mut is_complete) = (self.body, Vec::new(), true);
        // Do not cache failures: those queries may succeed once the counts are known.
        let known = self.evolutions.take();
        let is_regular = |&(source, _): &(Block, Block)| {
            body.op(body.terminator(source)) == Op::CondBr
                && self.loops.loop_of(body, source) == Some(self.of)
                && self.dom.dominates(body, source, self.latch)
        };
        for (source, target) in self.loops.exit_edges(body, self.of).filter(is_regular).take(MAX_EXITS) {
            let [condition, if_true] = body.first_operands(body.terminator(source));
            let stays = if_true != target;
            match self
                .count_from_condition(condition, stays, 0)
                .or_else(|| self.count_by_brute_force(condition, stays).map(Count::exactly))
                // Whatever takes the place of the loop's own tests freezes the count.
                .filter(|found| found.count.as_u64().is_some() || !tracks_initialization(self.symbols, body))
            {
                Some(Count { count, is_exact, max }) => exits.push(ExitCount { source, target, count, is_exact, max }),
                None => is_complete = false,
            }
        }
        self.evolutions.replace(known);
        (exits, is_complete)
    }

    /// The first iteration in which `condition` is not `stays`.
    fn count_from_condition(&self, condition: Value, stays: bool, depth: u32) -> Option<Count> {
        if self.assumed_invariant.is_some() && condition.as_const().is_none() && self.is_invariant(condition) {
            let goes_on = Expr::atom(1, Atom::Value(condition)).plus((!stays).into());
            return Some(Count { count: goes_on.resize(64, true), is_exact: true, max: u64::MAX });
        }
        if let Some((predicate, left, right)) = self.body.as_icmp(condition) {
            return self.count_from_icmp(if stays { predicate } else { predicate.inverse() }, left, right, depth == 0);
        }
        if condition.as_const().and_then(|constant| constant.as_bool()) == Some(!stays) {
            return Some(Count::exactly(0));
        }
        let parts = self.facts().conjuncts(condition, stays).filter(|_| depth < MAX_DEPTH)?;
        let depths = [depth + 1, (depth + 1).max(MAX_DEPTH - MAX_SIDE_DEPTH)];
        match [0, 1].map(|side| self.count_from_condition(parts[side], stays, depths[side])) {
            [Some(a), Some(b)] => Some(Count {
                count: self.sequential_umin(&a.count, &b.count),
                is_exact: a.is_exact && b.is_exact,
                max: a.max.min(b.max),
            }),
            [Some(only), None] | [None, Some(only)] => Some(Count { is_exact: false, ..only }),
            [None, None] => None,
        }
    }

    /// `controls_exit` says that the comparison alone decides the branch.
    fn count_from_icmp(
        &self,
        predicate: IntPredicate,
        left: Value,
        right: Value,
        controls_exit: bool,
    ) -> Option<Count> {
        let (moving, bound) = (self.recurrence(left)?, self.recurrence(right)?);
        if moving.step.is_zero() && !bound.step.is_zero() {
            return self.count_from_icmp(predicate.swapped(), right, left, controls_exit);
        }
        let must_end_here = |signed| {
            controls_exit
                && bound.step.is_zero()
                && self.has_no_wrap_flag(left, &moving, signed)
                && self.has_single_exit()
        };
        let (count, max) = match predicate {
            IntPredicate::Eq => return None,
            IntPredicate::Ne => (
                self.how_far_to_zero(&moving.zip(&bound, Expr::sub), || must_end_here(false) || must_end_here(true))?,
                u64::MAX,
            ),
            _ if !bound.step.is_zero() => {
                (self.how_far_to_meet(predicate, [left, right], [&moving, &bound])?, u64::MAX)
            }
            _ => self.how_many_less_thans(predicate, left, &moving, bound.as_invariant()?, || {
                must_end_here(predicate.is_signed())
            })?,
        };
        Some(Count { max: max.min(self.range(&count).unsigned_max() as u64), count, is_exact: true })
    }

    /// Whether the loop has one exit and no abnormal ones. If it missed that exit, its counter would wrap to poison.
    fn has_single_exit(&self) -> bool {
        self.loops.exit_edges(self.body, self.of).count() == 1 && self.only_goes_forward()
    }

    /// Whether each iteration is certain to reach an exit or the next one: nothing in it cycles, throws or stops.
    pub fn only_goes_forward(&self) -> bool {
        let (body, blocks) = (self.body, self.loops.blocks(self.body, self.of));
        let is_forward = |(index, &block): (usize, &Block)| {
            body.successors(block).all(|target| target == self.header || !blocks[..=index].contains(&target))
        };
        blocks.len() <= MAX_BLOCKS
            && blocks.iter().enumerate().all(is_forward)
            && blocks.iter().flat_map(|&block| body.insts(block)).all(|inst| self.symbols.always_continues(body, inst))
    }

    /// The first iteration in which `gap` is zero. `must_hit` says that it cannot step over zero.
    fn how_far_to_zero(&self, gap: &Recurrence, must_hit: impl Fn() -> bool) -> Option<Expr> {
        let stride = gap.stride().filter(|&stride| stride != 0)?;
        let (distance, size) = (gap.start.times(-stride.signum()), stride.unsigned_abs());
        if size == 1 || must_hit() {
            return Some(distance.udiv(size));
        }
        // Solve `size * count = distance` in wrapping arithmetic. Each of Newton's steps doubles the bits that are right.
        let twos = size.trailing_zeros();
        let odd = size >> twos;
        let inverse = (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        (self.trailing_zeros(&distance) >= twos || self.assume_multiple(&distance, 1 << twos))
            .then(|| distance.times(inverse as i64).udiv(1 << twos))
    }

    fn trailing_zeros(&self, value: &Expr) -> u32 {
        let of_term = |(atom, factor): (&Atom, i64)| {
            let known = match atom {
                Atom::Value(value) => self.facts().known_bits(*value).map_or(0, |bits| bits.trailing_zeros()),
                _ => 0,
            };
            known + factor.trailing_zeros()
        };
        value.terms().map(of_term).fold(value.offset().trailing_zeros(), u32::min)
    }

    /// The first iteration in which the strict ordering of two `values` fails, if they move towards each other.
    fn how_far_to_meet(
        &self,
        predicate: IntPredicate,
        mut values: [Value; 2],
        mut moving: [&Recurrence; 2],
    ) -> Option<Expr> {
        let signed = predicate.is_signed();
        if predicate != order(signed, true) {
            if predicate.swapped() != order(signed, true) {
                return None;
            }
            values.reverse();
            moving.reverse();
        }
        let (rise, fall) = (moving[0].stride().filter(|&by| by > 0)?, moving[1].stride().filter(|&by| by < 0)?);
        // A step of one cannot take either past where the other was.
        let is_safe =
            |side: usize, by: i64| by.unsigned_abs() == 1 || self.has_no_wrap_flag(values[side], moving[side], signed);
        if !is_safe(0, rise) || !is_safe(1, fall) {
            return None;
        }
        let (low, high) = (moving[0].start.address(), moving[1].start.address());
        let end = match [(&low, &high), (&high, &low)].into_iter().find(|(a, b)| self.holds(order(signed, false), a, b))
        {
            Some((_, greater)) => greater.clone(),
            None => high.extremum(Extremum { signed, greatest: true }, &low),
        };
        let distance = end.sub(&low);
        let first = distance.extremum(Extremum::UMIN, &Expr::constant(low.width(), 1));
        Some(distance.sub(&first).udiv(rise.abs_diff(fall)).add(&first))
    }

    /// The first iteration in which the ordering `value predicate bound` fails, and a bound on that.
    fn how_many_less_thans(
        &self,
        predicate: IntPredicate,
        value: Value,
        moving: &Recurrence,
        bound: &Expr,
        must_end: impl Fn() -> bool,
    ) -> Option<(Expr, u64)> {
        let (signed, width) = (predicate.is_signed(), bound.width());
        let rises = predicate.holds_for(std::cmp::Ordering::Less);
        let stride = moving.stride().filter(|&stride| stride != 0 && (stride > 0) == rises)?;
        let (direction, size) = (stride.signum(), stride.unsigned_abs());
        let (floor, ceiling) = limits(width, signed);
        // How far the values of an expression are from the end of the type that the counter heads for: least and most.
        let room = |value: &Expr| {
            let (low, high) = bounds(self.range(value), signed);
            if rises { (ceiling - high, ceiling - low) } else { (low - floor, high - floor) }
        };
        let precedes = |a: &Expr, b: &Expr, strict| {
            self.holds(if rises { order(signed, strict) } else { order(signed, strict).swapped() }, a, b)
        };

        let (start, mut end, mut spare) = (moving.start.address(), bound.address(), room(bound).0);
        let is_inclusive = predicate.holds_for(std::cmp::Ordering::Equal);
        let needed = size - u64::from(!is_inclusive);
        if spare < needed.into() && self.assume_room(bound, signed, rises, needed) {
            spare = needed.into();
        }
        if is_inclusive {
            if spare <= 0 && !must_end() {
                return None;
            }
            (end, spare) = (end.plus(direction), (spare - 1).max(0));
        }
        let cannot_overshoot = spare >= i128::from(size - 1);
        if !cannot_overshoot && !self.has_no_wrap_flag(value, moving, signed) {
            return None;
        }
        let max = ((room(&start).1 - spare).max(0) as u128).div_ceil(size.into()).min(mask(width).into()) as u64;

        // A rotated loop tests the next value, and its guard has tested the one before.
        let before = start.plus(stride.wrapping_neg());
        let is_guarded = if is_inclusive { precedes(&before, bound, false) } else { precedes(&before, &end, true) };
        if is_guarded && (cannot_overshoot || self.is_no_wrap_increment(value, stride, signed)) {
            return Some((end.sub(&before).times(direction).plus(-1).udiv(size), max));
        }
        if !precedes(&start, &end, false) {
            end = end.extremum(Extremum { signed, greatest: rises }, &start);
        }
        let distance = end.sub(&start).times(direction);
        if cannot_overshoot && room(&start).1 - spare + i128::from(size - 1) <= mask(width).into() {
            return Some((distance.plus((size - 1) as i64).udiv(size), max));
        }
        let first = distance.extremum(Extremum::UMIN, &Expr::constant(width, 1));
        Some((distance.sub(&first).udiv(size).add(&first), max))
    }

    /// Whether `value` is the next value of a phi, made by one step that is poison if it wraps.
    fn is_no_wrap_increment(&self, value: Value, stride: i64, signed: bool) -> bool {
        self.body.phis(self.header).any(|phi| {
            self.body.incoming_from(phi, self.latch) == Some(value)
                && self.recurrence(phi).is_some_and(|moving| {
                    moving.stride() == Some(stride) && self.has_no_wrap_flag(phi.into(), &moving, signed)
                })
        })
    }
}
