//! Operations on constants that need no data layout and no knowledge of globals.
//!
//! LLVM applies these folds as it builds a constant expression, so they decide what a module prints as.
//! Wrap and `exact` flags play no part: where one is broken, the wrapped result stands for the poison.

mod binary;
mod cast;
#[cfg(test)]
mod tests;
mod vector;

use super::{Const, ConstExpr, ConstKind, ExprOp};
use crate::{Context, Flags, Type};

/// Longer vectors are folded only as splats: a few bytes of input can name one of any length.
const MAX_LANES: u64 = 1 << 16;

/// Computing with constants.
impl Context {
    /// What `op` gives for `operands`, if that is simpler than the expression itself.
    pub(super) fn fold_expr(&self, op: &ExprOp, ty: Type, operands: &[Const]) -> Option<Const> {
        match (op, operands) {
            (&ExprOp::Binary(op), &[lhs, rhs]) => self.fold_binary(op, lhs, rhs),
            (&ExprOp::Cast(op), &[value]) => self.fold_cast(op, value, ty),
            (ExprOp::Gep { in_range, .. }, &[base, ref indices @ ..]) => {
                self.fold_gep(base, indices, in_range.is_some(), ty)
            }
            (ExprOp::ExtractElement, &[vector, index]) => self.fold_extract_element(vector, index),
            (ExprOp::InsertElement, &[vector, lane, index]) => self.fold_insert_element(vector, lane, index),
            (ExprOp::ShuffleVector, &[first, second, mask]) => self.fold_shuffle(first, second, mask, ty),
            _ => None,
        }
    }

    /// The folded result, or else an expression if `op` is allowed in one.
    fn fold_or_build(&self, op: ExprOp, ty: Type, operands: &[Const]) -> Option<Const> {
        if op.is_allowed() {
            Some(self.unchecked_const_expr(op, Flags::empty(), ty, operands))
        } else {
            self.fold_expr(&op, ty, operands)
        }
    }

    fn fold_gep(&self, base: Const, indices: &[Const], has_range: bool, ty: Type) -> Option<Const> {
        let adds_nothing = |&index: &Const| self.is_zero(index) || self.is_undef_or_poison(index);
        match self.const_kind(base) {
            ConstKind::Poison => Some(self.poison(ty)),
            ConstKind::Undef => Some(self.undef(ty)),
            _ if has_range && !indices.is_empty() || !indices.iter().all(adds_nothing) => None,
            _ if self.const_type(base) == ty => Some(base),
            _ => Some(self.splat(ty, base)),
        }
    }

    /// The expression that `constant` is, if it is one.
    #[inline]
    pub fn as_expr(&self, constant: Const) -> Option<&ConstExpr> {
        match self.const_kind(constant) {
            ConstKind::Expr(expr) => Some(expr),
            _ => None,
        }
    }

    /// Applies `scalar` to each lane of `operands`, giving a vector of type `ty`, or to the operands themselves
    /// if `ty` is no vector. An operand that is no vector goes to every lane.
    pub fn map_lanes<const N: usize>(
        &self,
        ty: Type,
        operands: [Const; N],
        mut scalar: impl FnMut([Const; N]) -> Option<Const>,
    ) -> Option<Const> {
        if !ty.is_vector() {
            return scalar(operands);
        }
        let lanes_at = |index| {
            let mut lanes = operands;
            for lane in lanes.iter_mut().filter(|lane| self.const_type(**lane).is_vector()) {
                *lane = self.const_element(*lane, index)?;
            }
            Some(lanes)
        };
        if operands.iter().all(|&operand| self.splat_value(operand).is_some()) {
            return Some(self.splat(ty, scalar(lanes_at(0)?)?));
        }
        self.build_vector(ty, |index| scalar(lanes_at(index)?))
    }

    /// The fixed vector of type `ty` whose lanes `lane` gives.
    fn build_vector(&self, ty: Type, lane: impl FnMut(u64) -> Option<Const>) -> Option<Const> {
        let len = self.element_count(ty).filter(|&len| len <= MAX_LANES)?;
        let lanes: Option<Vec<Const>> = (0..len).map(lane).collect();
        Some(self.aggregate(ty, &lanes?))
    }
}
