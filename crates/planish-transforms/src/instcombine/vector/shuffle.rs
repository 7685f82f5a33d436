//! `shufflevector`: its canonical form, and moving it to where it meets others.

use planish_analysis::Patterns;
use planish_ir::{Inst, Value};
use smallvec::SmallVec;

use super::{Combiner, Mask, picked};

/// Any shuffle of this many lanes takes a code generator an instruction or two.
const MAX_CHEAP_LANES: usize = 4;

impl Combiner<'_> {
    pub(super) fn visit_shuffle(&mut self, inst: Inst) -> Option<Value> {
        let (sources, width, mask) = self.as_shuffle(inst.into())?;
        // A single source comes first, and is listed once.
        let (used, direct) = self.shuffle_of(mask.iter().map(|from| Some(picked(sources, width, (*from)?))))?;
        if used.len() == 1 && (direct != mask || !self.body.is_poison(sources[1])) {
            return Some(self.make_shuffle(&used, &direct));
        }
        let mut demanded = [0_u64; 2];
        for &from in mask.iter().flatten() {
            demanded[usize::from(from >= width)] |= 1 << (from % width);
        }
        self.merge_shuffles(sources, width, &mask)
            .or_else(|| (0..2).find_map(|index| self.simplify_demanded_lanes(inst, index, demanded[index])))
    }

    /// A shuffle of shuffles, as one. An arbitrary mask may take more instructions than the two that made it.
    #[doc(alias = "foldShuffleOfShuffles")]
    fn merge_shuffles(&mut self, sources: [Value; 2], width: u32, mask: &[Option<u32>]) -> Option<Value> {
        let inner = sources.map(|source| self.as_shuffle(source));
        if inner.iter().all(Option::is_none) {
            return None;
        }
        let trace = |from: &Option<u32>| {
            let (source, lane) = picked(sources, width, (*from)?);
            let Some((sources, width, mask)) = &inner[usize::from((*from)? >= width)] else {
                return Some((source, lane));
            };
            Some(picked(*sources, *width, mask[lane as usize]?))
        };
        let (merged_sources, merged) = self.shuffle_of(mask.iter().map(trace))?;
        let is_splat = merged.iter().flatten().min() == merged.iter().flatten().max();
        let is_slice = |mask: &[Option<u32>]| {
            let mut offsets = (0..).zip(mask).filter_map(|(lane, from)| Some((*from)?.wrapping_sub(lane)));
            offsets.clone().next().is_none_or(|first| {
                (first as usize).is_multiple_of(mask.len()) && offsets.all(|offset| offset == first)
            })
        };
        let are_exclusive =
            sources.iter().zip(&inner).all(|(&source, inner)| inner.is_none() || self.has_one_use(source));
        let is_cheap = merged.len().max(self.lanes(merged_sources[0])? as usize) <= MAX_CHEAP_LANES
            || is_splat
            || inner.iter().flatten().all(|(_, _, mask)| is_slice(mask));
        (is_slice(&merged) || are_exclusive && is_cheap).then(|| self.make_shuffle(&merged_sources, &merged))
    }

    /// Does an operation on two vectors that are permuted alike, or on one and a splat, before the permutation.
    #[doc(alias = "foldVectorBinop")]
    pub(super) fn sink_shuffles(&mut self, inst: Inst) -> Option<Value> {
        let (mut common, mut operands) = (None::<Mask>, SmallVec::<[Value; 2]>::new());
        for operand in self.body.operands(inst) {
            if operand.as_const().is_some_and(|constant| self.symbols.splat_value(constant).is_some()) {
                operands.push(operand);
                continue;
            }
            let ([source, other], _, mask) = self.as_shuffle(operand)?;
            let is_permutation = self.body.is_poison(other) && self.body.ty(source) == self.body.ty(inst);
            if !is_permutation || !self.has_one_use(operand) || *common.get_or_insert_with(|| mask.clone()) != mask {
                return None;
            }
            operands.push(source);
        }
        let (mask, op, flags) = (common?, self.body.op(inst), self.body.flags(inst));
        // Of two splats, only the scalars need be combined.
        let scalar = |&operand: &Value| match self.as_insert(operand) {
            Some((_, scalar, 0)) => Some(scalar),
            _ => self.symbols.splat_value(operand.as_const()?).map(Value::from),
        };
        let scalars = operands.iter().map(scalar).collect::<Option<SmallVec<[Value; 2]>>>();
        let result = match scalars.filter(|_| mask.iter().flatten().all(|&from| from == 0)) {
            Some(scalars) => {
                let scalar = self.make(op, flags, self.lane_type(inst), &scalars);
                self.make_insert(self.poison_like(inst.into()), scalar, 0)
            }
            // Other lanes than before would be computed, and a denormal among them is slow.
            None if self.lane_type(inst).is_float()
                && !(0..mask.len() as u32).all(|lane| mask.contains(&Some(lane))) =>
            {
                return None;
            }
            None => self.make(op, flags, self.body.ty(inst), &operands),
        };
        Some(self.make_shuffle(&[result], &mask))
    }

    /// A `select` by constants.
    #[doc(alias = "canonicalizeSelectToShuffle")]
    pub(super) fn fold_select_to_shuffle(&mut self, select: Inst) -> Option<Value> {
        let [condition, if_true, if_false] = self.body.first_operands(select);
        let choices = self.int_lanes(condition)?;
        let lanes = choices.len() as u32;
        let mask: Mask =
            (0..).zip(choices).map(|(lane, choice)| Some(if choice != 0 { lane } else { lanes + lane })).collect();
        Some(self.make_shuffle(&[if_true, if_false], &mask))
    }
}
