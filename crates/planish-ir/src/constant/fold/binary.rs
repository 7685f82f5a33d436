//! Binary operators and comparisons.

use crate::{BinOp, Const, Context, ExprOp, Float, Int, IntPredicate};

impl BinOp {
    /// The wrapped result for two integers; `None` if it is poison or undefined whatever the flags,
    /// and for a floating-point operator.
    pub fn apply(self, a: &Int, b: &Int) -> Option<Int> {
        let amount = || b.to_u64().filter(|&amount| amount < a.width().into()).map(|amount| amount as u32);
        match self {
            BinOp::Add => Some(a.add(b)),
            BinOp::Sub => Some(a.sub(b)),
            BinOp::Mul => Some(a.mul(b)),
            BinOp::SDiv | BinOp::SRem if a.sdiv_overflows(b) => None,
            BinOp::UDiv => a.udiv(b),
            BinOp::SDiv => a.sdiv(b),
            BinOp::URem => a.urem(b),
            BinOp::SRem => a.srem(b),
            BinOp::Shl => Some(a.shl(amount()?)),
            BinOp::LShr => Some(a.lshr(amount()?)),
            BinOp::AShr => Some(a.ashr(amount()?)),
            BinOp::And => Some(a.and(b)),
            BinOp::Or => Some(a.or(b)),
            BinOp::Xor => Some(a.xor(b)),
            BinOp::FAdd | BinOp::FSub | BinOp::FMul | BinOp::FDiv | BinOp::FRem => None,
        }
    }

    /// The `rhs` of `width` bits for which `x op rhs` is `x`, if there is one.
    #[doc(alias = "getBinOpIdentity")]
    pub fn identity(self, width: u32) -> Option<Int> {
        [0, 1, -1].into_iter().map(|value| Int::from_i64(width, value)).find(|rhs| self.is_identity(rhs))
    }

    /// Whether `x op rhs` is `x` for every integer `x`.
    pub fn is_identity(self, rhs: &Int) -> bool {
        match self {
            BinOp::Add | BinOp::Sub | BinOp::Or | BinOp::Xor | BinOp::Shl | BinOp::LShr | BinOp::AShr => rhs.is_zero(),
            BinOp::Mul | BinOp::UDiv | BinOp::SDiv => rhs.is_one(),
            BinOp::And => rhs.is_all_ones(),
            _ => false,
        }
    }
}

impl IntPredicate {
    /// Whether it holds for two integers.
    #[inline]
    pub fn apply(self, a: &Int, b: &Int) -> bool {
        self.holds_for(if self.is_signed() { a.signed_cmp(b) } else { a.unsigned_cmp(b) })
    }
}

/// Computing with constants.
impl Context {
    /// `lhs op rhs`, as an expression if it does not fold and `op` is allowed in one.
    ///
    /// Floating-point operators use the default environment, with IEEE denormals.
    #[doc(alias = "ConstantFoldBinaryInstruction")]
    #[track_caller]
    pub fn const_binary(&self, op: BinOp, lhs: Const, rhs: Const) -> Option<Const> {
        self.assert_owns_all(&[lhs, rhs]);
        self.fold_or_build(ExprOp::Binary(op), self.const_type(lhs), &[lhs, rhs])
    }

    pub(super) fn fold_binary(&self, op: BinOp, lhs: Const, rhs: Const) -> Option<Const> {
        let ty = self.const_type(lhs);
        if let (Some(a), Some(b)) = (self.as_int(lhs), self.as_int(rhs)) {
            return Some(op.apply(&a, &b).map_or_else(|| self.poison(ty), |result| self.const_int(result)));
        }
        let is_identity = |operand| self.as_splat_int(operand).is_some_and(|value| op.is_identity(&value));
        if is_identity(rhs) {
            return Some(lhs);
        }
        if op.is_commutative() && is_identity(lhs) {
            return Some(rhs);
        }
        if self.is_poison(lhs) || self.is_poison(rhs) {
            return Some(self.poison(ty));
        }
        if ty.is_vector() {
            return self.map_lanes(ty, [lhs, rhs], |[a, b]| self.const_binary(op, a, b));
        }
        if self.is_undef_or_poison(lhs) || self.is_undef_or_poison(rhs) {
            return Some(self.fold_binary_with_undef(op, lhs, rhs));
        }
        if op.is_float() {
            return self.fold_float_binary(op, self.as_float(lhs)?, self.as_float(rhs)?);
        }
        self.fold_symbolic_binary(op, lhs, rhs)
    }

    /// The value of a scalar integer, or of every lane of a vector.
    #[inline]
    #[track_caller]
    pub fn as_splat_int(&self, constant: Const) -> Option<Int> {
        self.as_int(self.splat_value(constant)?)
    }

    fn fold_float_binary(&self, op: BinOp, a: Float, b: Float) -> Option<Const> {
        let result = match op {
            BinOp::FAdd => a.checked_add(b),
            BinOp::FSub => a.checked_sub(b),
            BinOp::FMul => a.checked_mul(b),
            BinOp::FDiv => a.checked_div(b),
            _ => a.checked_rem(b),
        };
        Some(self.const_float(result?))
    }

    /// The result is `undef` only if it can be any value; otherwise it is the one for a convenient choice of operand.
    fn fold_binary_with_undef(&self, op: BinOp, lhs: Const, rhs: Const) -> Const {
        let ty = self.const_type(lhs);
        let undef = self.undef(ty);
        let other = if lhs == undef { rhs } else { lhs };
        if let Some(kind) = ty.float_kind() {
            let is_negation = op == BinOp::FSub && self.as_float(lhs) == Some(Float::zero(kind).negated());
            return if other == undef || is_negation { undef } else { self.const_float(Float::nan(kind)) };
        }
        match op {
            BinOp::Add | BinOp::Sub => undef,
            BinOp::Xor if other != undef => undef,
            BinOp::And | BinOp::Or | BinOp::Mul if other == undef => undef,
            BinOp::Mul if self.as_int(other).is_some_and(|factor| factor.bit(0)) => undef,
            BinOp::Or => self.int(ty, -1),
            _ if (op.is_division() || op.is_shift()) && rhs == undef => self.poison(ty),
            _ if op.is_division() && self.is_zero(rhs) => self.poison(ty),
            _ => self.zero(ty),
        }
    }

    /// Folds integers of which at least one is an expression.
    fn fold_symbolic_binary(&self, op: BinOp, lhs: Const, rhs: Const) -> Option<Const> {
        let ty = self.const_type(lhs);
        if op.is_commutative() && self.as_int(lhs).is_some() {
            return self.const_binary(op, rhs, lhs);
        }
        if let Some(b) = self.as_int(rhs) {
            match op {
                BinOp::And | BinOp::Mul if b.is_zero() => return Some(rhs),
                BinOp::Or if b.is_all_ones() => return Some(rhs),
                BinOp::URem | BinOp::SRem if b.is_one() => return Some(self.zero(ty)),
                _ if op.is_division() && b.is_zero() => return Some(self.poison(ty)),
                _ => {}
            }
            if let Some(inner) = self.as_expr(lhs)
                && inner.op == ExprOp::Binary(op)
                && op.is_commutative()
                && let Some(a) = self.as_int(inner.operands[1])
            {
                return self.const_binary(op, inner.operands[0], self.const_int(op.apply(&a, &b)?));
            }
        }
        let is_boolean_sum = ty.int_width() == Some(1) && matches!(op, BinOp::Add | BinOp::Sub);
        is_boolean_sum.then(|| self.const_binary(BinOp::Xor, lhs, rhs))?
    }
}
