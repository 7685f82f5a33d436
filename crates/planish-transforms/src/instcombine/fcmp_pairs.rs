//! The `and` and the `or` of two `fcmp`s of one value.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use planish_analysis::Patterns;
use planish_ir::{Flags, FloatPredicate, Intrinsic, Op, Value};

use super::Combiner;

/// How a value compares with another; `None` if one is a NaN.
type Order = Option<Ordering>;

/// The six places of a value beside two constants, as its order with the lesser and with the greater.
const PLACES: [[Order; 2]; 6] = [
    [Some(Less), Some(Less)],
    [Some(Equal), Some(Less)],
    [Some(Greater), Some(Less)],
    [Some(Greater), Some(Equal)],
    [Some(Greater), Some(Greater)],
    [None, None],
];

/// The order of the absolute value with `c`, at each of those places beside `-c` and `c`.
const MAGNITUDES: [Order; 6] = [Some(Greater), Some(Equal), Some(Less), Some(Equal), Some(Greater), None];

/// The predicate that gives `results` for `orders`, if there is one.
fn predicate_for(orders: [Order; 6], results: [bool; 6]) -> Option<FloatPredicate> {
    FloatPredicate::ALL.iter().copied().find(|predicate| orders.map(|order| predicate.holds_for(order)) == results)
}

impl Combiner<'_> {
    #[doc(alias = "foldLogicOfFCmps")]
    pub(super) fn fold_and_or_of_fcmps(&mut self, is_and: bool, compares: [Value; 2]) -> Option<Value> {
        let body = &*self.body;
        let [Some((first, Op::FCmp(p))), Some((second, Op::FCmp(q)))] = compares.map(|it| body.definition(it)) else {
            return None;
        };
        let ([x, a], [y, b]) = (body.first_operands(first), body.first_operands(second));
        let (q, y, b) = if (x, a) == (b, y) { (q.swapped(), b, y) } else { (q, y, b) };
        if x != y {
            return None;
        }
        // With the flags of both, it is poison only if the first is.
        let (flags, ty) = (body.flags(first) & body.flags(second), body.ty(first));
        let join = |with_a, with_b| match is_and {
            true => p.holds_for(with_a) && q.holds_for(with_b),
            false => p.holds_for(with_a) || q.holds_for(with_b),
        };
        if a == b {
            let predicate = predicate_for(MAGNITUDES, MAGNITUDES.map(|order| join(order, order)))?;
            return Some(self.make(Op::FCmp(predicate), flags, ty, &[x, a]));
        }

        let (c, d) = body.float(a).zip(body.float(b)).filter(|_| self.simplifier().follows_ieee(body.ty(x)))?;
        let (bounds, results) = match c.compare(d)?? {
            Less => ([a, b], PLACES.map(|[low, high]| join(low, high))),
            Greater => ([b, a], PLACES.map(|[low, high]| join(high, low))),
            Equal => return None,
        };
        // An infinite bound under `ninf` would be poison where it was not asked.
        let flags = flags - Flags::NINF;
        for (side, bound) in bounds.into_iter().enumerate() {
            if let Some(predicate) = predicate_for(PLACES.map(|place| place[side]), results) {
                return Some(self.make(Op::FCmp(predicate), flags, ty, &[x, bound]));
            }
        }
        let is_symmetric = c == d.negated() && compares.into_iter().all(|compare| self.has_one_use(compare));
        let predicate = predicate_for(MAGNITUDES, results).filter(|_| is_symmetric)?;
        let magnitude = self.make_intrinsic(Intrinsic::FABS, &[self.body.ty(x)], &[x]);
        Some(self.make(Op::FCmp(predicate), flags, ty, &[magnitude, bounds[1]]))
    }
}
