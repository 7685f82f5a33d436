//! Moving `freeze` off masks and splats, which `sroa` freezes when it merges their lanes.

use planish_ir::{CastOp, Flags, Inst, Op, Value};

use super::Combiner;

impl Combiner<'_> {
    pub(super) fn push_vector_freeze(&mut self, freeze: Inst) -> Option<Value> {
        let vector = self.body.operand(freeze, 0);
        let (inner, op) = self.one_use_definition(vector)?;
        match op {
            Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt | CastOp::BitCast)) => {
                let source = self.body.operand(inner, 0);
                self.lanes(source)?;
                let frozen = self.make_freeze(source);
                Some(self.make_cast(cast, frozen, self.body.ty(freeze)))
            }
            Op::ShuffleVector => {
                let ([one, _], _, mask) = self.as_shuffle(vector)?;
                let (_, scalar, lane) = self.as_insert(one)?;
                if !mask.iter().all(|&from| from == Some(lane)) {
                    return None;
                }
                let frozen = self.make_freeze(scalar);
                let one = self.make_insert(self.poison_like(one), frozen, lane);
                Some(self.make_shuffle(&[one], &mask))
            }
            Op::InsertElement => self.has_no_poison_lane(vector).then_some(vector),
            _ => None,
        }
    }

    fn make_freeze(&mut self, value: Value) -> Value {
        self.make(Op::Freeze, Flags::empty(), self.body.ty(value), &[value])
    }

    /// Whether insertions leave no lane of `vector` poison or `undef`, though what they start from may have some.
    fn has_no_poison_lane(&self, mut vector: Value) -> bool {
        let Some(lanes) = self.lanes(vector) else { return false };
        let is_defined = |scalar| self.facts().is_never_undef_or_poison(scalar);
        let mut inserted = 0_u64;
        for _ in 0..lanes {
            let Some((rest, _, lane)) = self.as_insert(vector).filter(|&(_, scalar, _)| is_defined(scalar)) else {
                break;
            };
            (vector, inserted) = (rest, inserted | 1 << lane);
        }
        let constant = |lane: u32| self.symbols.const_element(vector.as_const()?, lane.into());
        (0..lanes)
            .all(|lane| inserted >> lane & 1 != 0 || constant(lane).is_some_and(|constant| is_defined(constant.into())))
    }
}
