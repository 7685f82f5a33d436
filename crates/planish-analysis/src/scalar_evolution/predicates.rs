//! Predicates that the analysis may assume, which the pass must then check at run time.

use planish_ir::Inst;

use super::loop_guards::limits;
use super::{Expr, Induction, Recurrence};

/// A predicate about one run of a loop.
#[doc(alias = "SCEVPredicate")]
#[derive(Clone, Debug, PartialEq)]
pub struct Assumption(Predicate);

#[derive(Clone, Debug, PartialEq)]
enum Predicate {
    /// A counter of fewer than 64 bits does not wrap around before the loop ends.
    Lasts(Recurrence, Limit),
    /// A bound is at least this far from the limit, so a counter can get past it.
    Spares(Expr, Limit, u64),
    /// The distance to a bound is a multiple of this power of two, so a counter cannot step over it.
    Divides(Expr, u64),
}

/// One end of an integer type.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Limit {
    signed: bool,
    is_ceiling: bool,
}

impl Limit {
    /// How far it is from `value`, in 64 bits.
    fn distance_from(self, value: &Expr) -> Expr {
        let (floor, ceiling) = limits(value.width(), self.signed);
        let value = value.resize(64, self.signed);
        if self.is_ceiling { value.times(-1).plus(ceiling as i64) } else { value.plus((floor as i64).wrapping_neg()) }
    }
}

impl Assumption {
    /// Two unsigned numbers of 64 bits, given the loop's count of `backedges`. The predicate holds unless the first is less.
    pub fn room_and_need(&self, backedges: &Expr) -> [Expr; 2] {
        match &self.0 {
            Predicate::Lasts(counter, limit) => {
                [limit.distance_from(&counter.start).udiv(counter.step.offset().unsigned_abs()), backedges.clone()]
            }
            Predicate::Spares(bound, limit, needed) => [limit.distance_from(bound), Expr::constant(64, *needed as i64)],
            Predicate::Divides(distance, size) => {
                [Expr::constant(64, 0), distance.sub(&distance.udiv(*size).times(*size as i64)).resize(64, false)]
            }
        }
    }
}

impl Induction<'_> {
    /// A fresh analysis of the same loop that, where it cannot prove that a counter does not wrap, assumes so.
    /// Its answers hold only in a run of the loop for which all its [assumptions](Self::assumptions) do.
    #[doc(alias = "PredicatedScalarEvolution")]
    pub fn assuming_no_wrap(&self) -> Self {
        let mut assuming = Self { assumptions: Some(Default::default()), ..self.fresh() };
        // What was found with no wish for an assumption would be found again.
        if !self.has_wanted_assumption.get() && self.assumed_invariant.is_none() {
            (assuming.guards, assuming.exits) = (self.guards.clone(), self.exits.clone());
        }
        assuming
    }

    /// A fresh analysis of the same loop that takes `insts` to have their first values in every iteration. Its
    /// expressions may mention them, though they are not available in the preheader.
    ///
    /// An exit whose condition is invariant gets a count too: zero, or the greatest number if it is never taken.
    pub fn assuming_invariant(&self, insts: &[Inst]) -> Self {
        Self { assumed_invariant: Some(insts.to_vec()), ..self.fresh() }
    }

    fn fresh(&self) -> Self {
        Self::new(self.symbols, self.body, self.dom, self.loops, self.of).expect("the loop has not changed")
    }

    /// What the answers so far have assumed.
    pub fn assumptions(&self) -> Vec<Assumption> {
        self.assumptions.as_ref().map_or_else(Vec::new, |assumptions| assumptions.borrow().clone())
    }

    /// Takes `moving`, whose step is not zero, to stay in range, if that is allowed.
    pub(super) fn assume_in_range(&self, moving: &Recurrence, signed: bool) -> bool {
        let limit = |stride| Limit { signed, is_ceiling: stride > 0 };
        moving.stride().is_some_and(|stride| self.assume(Predicate::Lasts(moving.clone(), limit(stride))))
    }

    /// Takes `bound` to be `needed` from the end of its type, if that is allowed.
    pub(super) fn assume_room(&self, bound: &Expr, signed: bool, rises: bool, needed: u64) -> bool {
        self.assume(Predicate::Spares(bound.clone(), Limit { signed, is_ceiling: rises }, needed))
    }

    /// Takes `distance` to be a multiple of `size`, if that is allowed.
    pub(super) fn assume_multiple(&self, distance: &Expr, size: u64) -> bool {
        self.assume(Predicate::Divides(distance.clone(), size))
    }

    fn assume(&self, claim: Predicate) -> bool {
        self.has_wanted_assumption.set(true);
        let Some(mut assumptions) = self.assumptions.as_ref().map(|all| all.borrow_mut()) else { return false };
        if !assumptions.iter().any(|known| known.0 == claim) {
            assumptions.push(Assumption(claim));
        }
        true
    }
}
