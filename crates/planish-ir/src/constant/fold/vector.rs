//! Moving lanes in and out of vectors.

use crate::{Const, ConstKind, Context, ExprOp, Flags, Type};

/// How many nested expressions are searched for a lane.
const MAX_DEPTH: u32 = 16;

impl Context {
    pub(super) fn fold_extract_element(&self, vector: Const, index: Const) -> Option<Const> {
        self.find_lane(vector, index, MAX_DEPTH)
    }

    fn find_lane(&self, vector: Const, index: Const, depth: u32) -> Option<Const> {
        let shape = self.as_vector(self.const_type(vector))?;
        if self.is_poison(vector) || self.is_undef_or_poison(index) {
            return Some(self.poison(shape.element));
        }
        if self.is_undef_or_poison(vector) {
            return Some(self.undef(shape.element));
        }
        let position = self.as_int(index)?.to_u64().unwrap_or(u64::MAX);
        if !shape.scalable && position >= shape.len.into() {
            return Some(self.poison(shape.element));
        }
        let Some(expr) = self.as_expr(vector) else { return self.const_element(vector, position) };
        let depth = depth.checked_sub(1)?;
        let lane_of = |operand| match self.as_vector(self.const_type(operand)) {
            Some(shape) => self.find_lane(operand, index, depth).unwrap_or_else(|| {
                self.unfolded_expr(ExprOp::ExtractElement, Flags::empty(), shape.element, &[operand, index])
            }),
            None => operand,
        };
        match (&expr.op, &*expr.operands) {
            (ExprOp::Gep { .. }, [base, indices @ ..]) => {
                // Only the base is searched in depth, so that the work stays linear.
                let lane_of_index = |&operand: &Const| match self.const_type(operand).is_vector() {
                    true => self.find_lane(operand, index, 0),
                    false => Some(operand),
                };
                let operands: Option<Vec<Const>> =
                    [Some(lane_of(*base))].into_iter().chain(indices.iter().map(lane_of_index)).collect();
                Some(self.unchecked_const_expr(expr.op.clone(), expr.flags, shape.element, &operands?))
            }
            (ExprOp::InsertElement, &[rest, lane, at]) => {
                Some(if self.as_u64(at)? == position { lane } else { lane_of(rest) })
            }
            _ => None,
        }
    }

    /// The lane at `position`, as an `extractelement` expression if need be.
    fn lane(&self, vector: Const, position: u64) -> Const {
        let operands = [vector, self.int(Type::I32, position as i64)];
        self.unchecked_const_expr(
            ExprOp::ExtractElement,
            Flags::empty(),
            self.scalar_type(self.const_type(vector)),
            &operands,
        )
    }

    pub(super) fn fold_insert_element(&self, vector: Const, lane: Const, index: Const) -> Option<Const> {
        let ty = self.const_type(vector);
        if self.is_undef_or_poison(index) {
            return Some(self.poison(ty));
        }
        if self.is_zero(vector) && self.is_zero(lane) {
            return Some(vector);
        }
        let position = self.as_int(index)?.to_u64().unwrap_or(u64::MAX);
        if position >= self.element_count(ty)? {
            return Some(self.poison(ty));
        }
        self.build_vector(ty, |at| Some(if at == position { lane } else { self.lane(vector, at) }))
    }

    pub(super) fn fold_shuffle(&self, first: Const, second: Const, mask: Const, ty: Type) -> Option<Const> {
        if self.is_undef_or_poison(mask) {
            return Some(self.poison(ty));
        }
        if self.is_zero(mask) {
            // A scalable splat has no other spelling than this shuffle, so it folds only if its lane is at hand.
            let lane = self.lane(first, 0);
            let is_found = !matches!(self.const_kind(lane), ConstKind::Expr(expr) if expr.op == ExprOp::ExtractElement);
            return (is_found || !ty.is_scalable_vector()).then(|| self.splat(ty, lane));
        }
        let len = self.element_count(self.const_type(first))?;
        self.build_vector(ty, |at| {
            Some(match self.as_u64(self.const_element(mask, at)?) {
                Some(position) if position < len => self.lane(first, position),
                Some(position) if position < 2 * len => self.lane(second, position - len),
                _ => self.undef(self.scalar_type(ty)),
            })
        })
    }
}
