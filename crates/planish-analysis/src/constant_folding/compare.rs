//! Comparing constants.

use std::cmp::Ordering;

use planish_ir::{Const, FloatPredicate, IntPredicate, Type};

use super::{ConstAddress, Folder};

impl Folder<'_> {
    /// `icmp predicate a, b`.
    #[doc(alias = "ConstantFoldCompareInstOperands")]
    #[track_caller]
    pub fn icmp(&self, predicate: IntPredicate, a: Const, b: Const) -> Option<Const> {
        self.symbols.assert_owns_all(&[a, b]);
        let cx = self.symbols.cx();
        cx.map_lanes(cx.with_scalar_type(cx.const_type(a), Type::I1), [a, b], |[a, b]| {
            let number = |operand| cx.as_int(operand).or_else(|| self.integer_address(operand));
            if let (Some(a), Some(b)) = (number(a), number(b)) {
                Some(Const::bool(predicate.apply(&a, &b)))
            } else if cx.is_poison(a) || cx.is_poison(b) {
                Some(cx.poison(Type::I1))
            } else if cx.is_undef_or_poison(a) || cx.is_undef_or_poison(b) {
                let is_open = predicate.is_equality() || a == b;
                Some(if is_open { cx.undef(Type::I1) } else { Const::bool(predicate.holds_for(Ordering::Equal)) })
            } else {
                self.compare_symbols(predicate, a, b).map(Const::bool)
            }
        })
    }

    fn compare_symbols(&self, predicate: IntPredicate, a: Const, b: Const) -> Option<bool> {
        let cx = self.symbols.cx();
        if a == b {
            return Some(predicate.holds_for(Ordering::Equal));
        }
        if predicate.is_signed() {
            return None;
        }
        if cx.is_zero(b) {
            return self.is_never_null(a).then(|| predicate.holds_for(Ordering::Greater));
        }
        if cx.is_zero(a) {
            return self.is_never_null(b).then(|| predicate.holds_for(Ordering::Less));
        }
        let (a, b) = (self.address(a)?, self.address(b)?);
        if a.base == b.base {
            // Addresses within one object do not wrap, so they are ordered as their signed offsets are.
            let is_ordered = predicate.is_equality() || a.in_bounds && b.in_bounds;
            return is_ordered.then(|| predicate.holds_for(a.offset.signed_cmp(&b.offset)));
        }
        let is_inside =
            |address: &ConstAddress| Some(address.offset.to_u64()? < self.exclusive_size(address.base.as_global()?)?);
        (predicate.is_equality() && is_inside(&a)? && is_inside(&b)?).then_some(predicate == IntPredicate::Ne)
    }

    /// `fcmp predicate a, b`.
    #[track_caller]
    pub fn fcmp(&self, predicate: FloatPredicate, a: Const, b: Const) -> Option<Const> {
        self.symbols.assert_owns_all(&[a, b]);
        let cx = self.symbols.cx();
        cx.map_lanes(cx.with_scalar_type(cx.const_type(a), Type::I1), [a, b], |[a, b]| {
            if cx.is_poison(a) || cx.is_poison(b) {
                return Some(cx.poison(Type::I1));
            }
            // An `undef` may be a NaN.
            let is_open = cx.is_undef_or_poison(a) || cx.is_undef_or_poison(b);
            let order = if is_open { None } else { cx.as_float(a)?.compare(cx.as_float(b)?)? };
            self.is_default_arithmetic(&[a, b]).then(|| Const::bool(predicate.holds_for(order)))
        })
    }
}
