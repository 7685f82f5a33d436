//! Vectors: moving lanes, the casts between vector types, and target intrinsics that plain IR can express.

mod bitcast;
mod demanded_lanes;
mod element;
mod freeze;
mod shuffle;
mod x86;

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Const, Flags, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;

/// Longer vectors are left alone, so that a set of lanes fits a word.
const MAX_LANES: u64 = 64;

/// For each lane, a place among the lanes of a shuffle's operands; `None` for poison.
type Mask = SmallVec<[Option<u32>; 16]>;

impl Combiner<'_> {
    #[inline]
    pub(super) fn fold_vector(&mut self, inst: Inst, op: Op) -> Option<Value> {
        match op {
            Op::ExtractElement => self.visit_extract_element(inst),
            Op::Cast(CastOp::Trunc) => self.fold_trunc_to_extract(inst),
            Op::Call(..) => self.fold_x86_intrinsic(inst),
            _ if !self.body.ty(inst).is_vector() => None,
            Op::InsertElement => self.visit_insert_element(inst),
            Op::ShuffleVector => self.visit_shuffle(inst),
            Op::Freeze => self.push_vector_freeze(inst),
            Op::Select => self.fold_select_to_shuffle(inst),
            Op::Cast(CastOp::BitCast) => self.fold_bitcast_of_logic(inst),
            Op::Binary(op @ (BinOp::And | BinOp::Or | BinOp::Xor)) => self
                .fold_logic_of_casts(inst, op)
                .or_else(|| self.fold_masked_merge(inst, op))
                .or_else(|| self.sink_shuffles(inst)),
            Op::Binary(op) if !op.is_division() => self.sink_shuffles(inst),
            _ => None,
        }
    }

    /// The length of `value`, if it is a vector that is short enough.
    fn lanes(&self, value: impl Into<Value>) -> Option<u32> {
        let ty = self.body.ty(value);
        self.symbols.element_count(ty).filter(|&len| ty.is_vector() && len <= MAX_LANES).map(|len| len as u32)
    }

    /// The lane of `vector` that the constant `index` names.
    fn lane_of(&self, vector: Value, index: Value) -> Option<u32> {
        let lanes = self.lanes(vector)?;
        self.body.int(index)?.to_u64().filter(|&lane| lane < lanes.into()).map(|lane| lane as u32)
    }

    /// The vector, the scalar and the lane of an `insertelement`.
    fn as_insert(&self, value: Value) -> Option<(Value, Value, u32)> {
        let [vector, scalar, index] = self.body.operands_of(value, Op::InsertElement, Flags::empty())?;
        Some((vector, scalar, self.lane_of(vector, index)?))
    }

    fn as_extract(&self, value: Value) -> Option<(Value, u32)> {
        let [vector, index] = self.body.operands_of(value, Op::ExtractElement, Flags::empty())?;
        Some((vector, self.lane_of(vector, index)?))
    }

    /// The operands of a `shufflevector`, the length of each, and the mask.
    fn as_shuffle(&self, value: Value) -> Option<([Value; 2], u32, Mask)> {
        let [first, second, mask] = self.body.operands_of(value, Op::ShuffleVector, Flags::empty())?;
        let (cx, mask) = (self.symbols.cx(), mask.as_const()?);
        let pick = |lane: u32| Some(cx.as_u64(cx.const_element(mask, lane.into())?).map(|from| from as u32));
        Some(([first, second], self.lanes(first)?, (0..self.lanes(value)?).map(pick).collect::<Option<_>>()?))
    }

    /// The lanes of a constant vector of integers, none of which is `undef` or poison.
    fn int_lanes(&self, vector: Value) -> Option<SmallVec<[u64; 16]>> {
        let (cx, constant) = (self.symbols.cx(), vector.as_const()?);
        (0..self.lanes(vector)?).map(|lane| cx.as_u64(cx.const_element(constant, lane.into())?)).collect()
    }

    fn poison_like(&self, value: Value) -> Value {
        self.symbols.poison(self.body.ty(value)).into()
    }

    fn lane_type(&self, value: impl Into<Value>) -> Type {
        self.symbols.scalar_type(self.body.ty(value))
    }

    fn make_extract(&mut self, vector: Value, lane: u32) -> Value {
        self.make(
            Op::ExtractElement,
            Flags::empty(),
            self.lane_type(vector),
            &[vector, self.int(Type::I64, lane.into())],
        )
    }

    fn make_insert(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        self.make(
            Op::InsertElement,
            Flags::empty(),
            self.body.ty(vector),
            &[vector, scalar, self.int(Type::I64, lane.into())],
        )
    }

    /// A shuffle of one or two `sources`.
    fn make_shuffle(&mut self, sources: &[Value], mask: &[Option<u32>]) -> Value {
        let (cx, len) = (self.symbols.cx(), mask.len() as u32);
        let pick =
            |from: &Option<u32>| from.map_or_else(|| cx.poison(Type::I32), |from| cx.int(Type::I32, from.into()));
        let mask =
            cx.aggregate(cx.vector_type(Type::I32, len), &mask.iter().map(pick).collect::<SmallVec<[Const; 16]>>());
        let second = sources.get(1).copied().unwrap_or_else(|| self.poison_like(sources[0]));
        let ty = cx.vector_type(self.lane_type(second), len);
        self.make(Op::ShuffleVector, Flags::empty(), ty, &[sources[0], second, mask.into()])
    }

    /// One shuffle that gives `picks`, each a vector and a lane of it, if those are of at most two vectors of one type.
    fn shuffle_of(
        &self,
        picks: impl IntoIterator<Item = Option<(Value, u32)>>,
    ) -> Option<(SmallVec<[Value; 2]>, Mask)> {
        let (mut sources, mut mask) = (SmallVec::<[Value; 2]>::new(), Mask::new());
        for pick in picks {
            let Some((vector, lane)) = pick.filter(|&(vector, _)| !self.body.is_poison(vector)) else {
                mask.push(None);
                continue;
            };
            let place = sources.iter().position(|&known| known == vector).unwrap_or(sources.len());
            if place == 2 || sources.first().is_some_and(|&first| self.body.ty(first) != self.body.ty(vector)) {
                return None;
            }
            if place == sources.len() {
                sources.push(vector);
            }
            mask.push(Some(place as u32 * self.lanes(vector)? + lane));
        }
        (!sources.is_empty()).then_some((sources, mask))
    }
}

/// The operand of a shuffle that `from` points into, and the lane of it.
fn picked(sources: [Value; 2], width: u32, from: u32) -> (Value, u32) {
    (sources[usize::from(from >= width)], from % width)
}
