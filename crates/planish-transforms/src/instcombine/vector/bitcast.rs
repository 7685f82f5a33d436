//! Logic across casts. SIMD intrinsics keep every integer vector in one type, and cast it for each operation.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, Inst, Op, Type, Value};

use super::Combiner;

impl Combiner<'_> {
    /// The vector of integers that the cast `op` made `value` from.
    fn cast_source(&self, value: Value, op: CastOp) -> Option<Value> {
        self.body.as_cast(value, op).filter(|&source| self.lanes(source).is_some() && self.lane_type(source).is_int())
    }

    /// The comparison whose lanes `value` spreads to all their bits, and that spread, which `value` may be a cast of.
    pub(super) fn as_mask(&self, value: Value) -> Option<(Value, Value)> {
        let spread = self.body.as_cast(value, CastOp::BitCast).unwrap_or(value);
        Some((
            self.cast_source(spread, CastOp::SExt).filter(|&condition| self.lane_type(condition) == Type::I1)?,
            spread,
        ))
    }

    /// Does logic on casts from one type before the cast, where it can meet the operations on that type.
    #[doc(alias = "foldCastedBitwiseLogic")]
    pub(super) fn fold_logic_of_casts(&mut self, inst: Inst, op: BinOp) -> Option<Value> {
        let [left, right] = self.body.first_operands(inst);
        let (_, Op::Cast(cast @ (CastOp::BitCast | CastOp::SExt))) = self.body.definition(left)? else { return None };
        let one = self.cast_source(left, cast)?;
        let ty = self.body.ty(one);
        let other = match self.cast_source(right, cast) {
            Some(other) if self.body.ty(other) == ty && (self.has_one_use(left) || self.has_one_use(right)) => other,
            Some(_) => return None,
            None if !self.has_one_use(left) => return None,
            None if self.body.is_all_ones(right) => self.int(ty, -1),
            // A constant that would be no splat was meant for lanes of this width.
            None if cast == CastOp::BitCast && self.int_lanes(right).is_some() => {
                Some(self.make_cast(cast, right, ty)).filter(|&constant| self.body.int(constant).is_some())?
            }
            None => return None,
        };
        let logic = self.make_binary(op, Flags::empty(), one, other);
        Some(self.make_cast(cast, logic, self.body.ty(inst)))
    }

    /// `bitcast (x op bitcast y)`, to the type of `y`.
    #[doc(alias = "foldBitCastBitwiseLogic")]
    pub(super) fn fold_bitcast_of_logic(&mut self, bitcast: Inst) -> Option<Value> {
        let (ty, source) = (self.body.ty(bitcast), self.body.operand(bitcast, 0));
        let (logic, Op::Binary(op @ (BinOp::And | BinOp::Or | BinOp::Xor))) = self.one_use_definition(source)? else {
            return None;
        };
        let is_undone = |operand| {
            self.has_one_use(operand)
                && self.cast_source(operand, CastOp::BitCast).is_some_and(|inner| self.body.ty(inner) == ty)
        };
        if !self.body.ty(source).is_vector() || !self.body.operands(logic).any(is_undone) {
            return None;
        }
        let [left, right] = self.body.first_operands(logic).map(|operand| self.make_cast(CastOp::BitCast, operand, ty));
        Some(self.make_binary(op, Flags::empty(), left, right))
    }

    /// `(mask & a) | (~mask & b)` is a `select`.
    #[doc(alias = "matchSelectFromAndOr")]
    pub(super) fn fold_masked_merge(&mut self, inst: Inst, op: BinOp) -> Option<Value> {
        let halves = self.body.first_operands::<2>(inst);
        if op == BinOp::And || !halves.iter().all(|&half| self.has_one_use(half)) {
            return None;
        }
        let masked = |half| {
            let [a, b] = self.body.as_binary(half, BinOp::And)?;
            Some([(a, b), (b, a)])
        };
        let (firsts, seconds) = (masked(halves[0])?, masked(halves[1])?);
        let pairs = firsts
            .into_iter()
            .flat_map(|first| seconds.into_iter().flat_map(move |second| [(first, second), (second, first)]));
        for ((mask, if_true), (inverse, if_false)) in pairs {
            let Some((condition, spread)) = self.as_mask(mask) else { continue };
            // A lane of the mask that spanned two of the result would spread poison between them.
            if self.lanes(spread)?.is_multiple_of(self.lanes(inst)?) && self.is_inverse_mask(inverse, mask, condition) {
                let ty = self.body.ty(spread);
                let [if_true, if_false] = [if_true, if_false].map(|arm| self.make_cast(CastOp::BitCast, arm, ty));
                let select = self.make(Op::Select, Flags::empty(), ty, &[condition, if_true, if_false]);
                return Some(self.make_cast(CastOp::BitCast, select, self.body.ty(inst)));
            }
        }
        None
    }

    fn is_inverse_mask(&self, inverse: Value, mask: Value, condition: Value) -> bool {
        self.body.as_not(inverse) == Some(mask)
            || self.as_mask(inverse).is_some_and(|(other, _)| self.body.as_not(other) == Some(condition))
    }
}
