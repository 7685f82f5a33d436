//! `extractelement` and `insertelement`.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, Inst, Op, Value};
use planish_utils::has_plain_bits;
use smallvec::SmallVec;

use super::{Combiner, Mask, picked};

/// How many operations are made scalar for the sake of one extraction.
const MAX_DEPTH: u32 = 3;

impl Combiner<'_> {
    pub(super) fn visit_extract_element(&mut self, inst: Inst) -> Option<Value> {
        let (vector, lane) = self.as_extract(inst.into())?;

        let (source, op) = self.body.definition(vector)?;
        let folded = match op {
            Op::ShuffleVector => {
                let (sources, width, mask) = self.as_shuffle(vector)?;
                let Some(from) = mask[lane as usize] else { return Some(self.poison_like(inst.into())) };
                let (vector, lane) = picked(sources, width, from);
                Some(self.make_extract(vector, lane))
            }
            Op::Load(access) if access.is_simple() && self.has_one_use(source) => {
                let ty = Some(self.body.ty(inst))
                    .filter(|&ty| has_plain_bits(self.symbols, ty) && !self.facts().are_loads_checked())?;
                let offset = self.symbols.store_size(ty).min * u64::from(lane);
                Some(self.before(source, |this| this.load_part(source, access, offset, ty)))
            }
            Op::Cast(CastOp::BitCast) if self.body.ty(self.body.operand(source, 0)).is_int() => {
                self.extract_from_integer(source, lane)
            }
            _ if self.is_cheap_to_scalarize(vector, lane, MAX_DEPTH) => {
                let operands: SmallVec<[Value; 2]> = self.body.operands(source).collect();
                let scalars: SmallVec<[Value; 2]> =
                    operands.iter().map(|&operand| self.make_extract(operand, lane)).collect();
                Some(self.make(op, self.body.flags(source), self.body.ty(inst), &scalars))
            }
            _ => None,
        };
        folded.or_else(|| self.simplify_demanded_lanes(inst, 0, 1 << lane))
    }

    /// Whether `vector` is an operation that, done on `lane` alone, needs at most one extraction.
    #[doc(alias = "cheapToScalarize")]
    fn is_cheap_to_scalarize(&self, vector: Value, lane: u32, depth: u32) -> bool {
        let Some((inst, op)) = self.one_use_definition(vector).filter(|_| depth > 0) else { return false };
        let is_free = |operand: Value| {
            operand.as_const().is_some()
                || self.as_insert(operand).is_some_and(|(_, _, own)| own == lane)
                || self.is_cheap_to_scalarize(operand, lane, depth - 1)
        };
        match op {
            Op::Cast(CastOp::BitCast) if self.lanes(self.body.operand(inst, 0)) != self.lanes(inst) => false,
            // A lane that is not extracted might have trapped, but then so much the better.
            Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) => self.body.operands(inst).any(is_free),
            _ => false,
        }
    }

    /// A lane of an integer that fits a register, as a shift.
    fn extract_from_integer(&mut self, bitcast: Inst, lane: u32) -> Option<Value> {
        let (whole, ty, lanes) = (self.body.operand(bitcast, 0), self.lane_type(bitcast), self.lanes(bitcast)?);
        let (layout, width) = (self.symbols.data_layout(), self.width(whole)?);
        let only_extracts =
            self.body.users(bitcast).take(2 * lanes as usize).all(|user| self.body.op(user) == Op::ExtractElement);
        if !layout.is_legal_int(width) || !ty.is_int() || !only_extracts {
            return None;
        }
        let below = if layout.is_big_endian() { lanes - 1 - lane } else { lane };
        let amount = self.int(self.body.ty(whole), (below * width / lanes).into());
        let shifted = self.make_binary(BinOp::LShr, Flags::empty(), whole, amount);
        Some(self.resize(shifted, CastOp::ZExt, ty))
    }

    /// `trunc (lshr (bitcast vector), n)` takes a lane.
    #[doc(alias = "foldVecTruncToExtElt")]
    pub(super) fn fold_trunc_to_extract(&mut self, trunc: Inst) -> Option<Value> {
        let shifted = self.body.operand(trunc, 0);
        let (whole, amount) = match self.body.with_constant(shifted, BinOp::LShr, Flags::empty()) {
            Some((whole, amount)) => (whole, amount.to_u64()?),
            None => (shifted, 0),
        };
        let vector = self.body.as_cast(whole, CastOp::BitCast)?;
        let (ty, total) = (self.body.ty(trunc), self.body.ty(whole).int_width()?);
        let bits = ty.int_width().filter(|&bits| bits >= 8 && bits.is_power_of_two() && total.is_multiple_of(bits))?;
        let (lanes, below) = (total / bits, u32::try_from(amount / u64::from(bits)).ok()?);
        // A mask is no vector of bytes in a register.
        if self.lanes(vector)? > total / 8 || !amount.is_multiple_of(bits.into()) || below >= lanes {
            return None;
        }
        let regrouped = self.make_cast(CastOp::BitCast, vector, self.symbols.vector_type(ty, lanes));
        Some(self.make_extract(
            regrouped,
            if self.symbols.data_layout().is_big_endian() { lanes - 1 - below } else { below },
        ))
    }

    /// A chain of insertions is folded as a whole, at its end.
    pub(super) fn visit_insert_element(&mut self, inst: Inst) -> Option<Value> {
        let (_, _, lane) = self.as_insert(inst.into())?;

        if self.body.single_use(inst).is_some_and(|only| self.as_insert(only.user.into()).is_some()) {
            return None;
        }
        let lanes = self.lanes(inst)?;
        let others = (u64::MAX >> (64 - lanes)) & !(1 << lane);
        self.simplify_demanded_lanes(inst, 0, others).or_else(|| self.fold_inserts_to_shuffle(inst, lanes))
    }

    /// Insertions of one scalar, or of lanes of other vectors.
    #[doc(alias("collectShuffleElements", "foldInsSequenceIntoSplat"))]
    fn fold_inserts_to_shuffle(&mut self, last: Inst, lanes: u32) -> Option<Value> {
        let (mut base, mut scalars) =
            (Value::from(last), SmallVec::<[Option<Value>; 16]>::from_elem(None, lanes as usize));
        let first = self.body.operand(last, 1);
        let are_extracts = self.as_extract(first).is_some();
        for _ in 0..lanes {
            let is_alike = |scalar| if are_extracts { self.as_extract(scalar).is_some() } else { scalar == first };
            let next = self
                .as_insert(base)
                .filter(|&(_, scalar, _)| is_alike(scalar) && (base == last || self.has_one_use(base)));
            let Some((rest, scalar, lane)) = next else { break };
            scalars[lane as usize].get_or_insert(scalar);
            base = rest;
        }
        if are_extracts {
            let pick = |(lane, scalar): (u32, Option<Value>)| {
                scalar.map_or(Some((base, lane)), |scalar| self.as_extract(scalar))
            };
            let (sources, mask) = self.shuffle_of((0..).zip(scalars).map(pick))?;
            return Some(self.make_shuffle(&sources, &mask));
        }
        if !self.body.is_poison(base) || scalars.iter().flatten().count() < 2 {
            return None;
        }
        let (one, mask): (_, Mask) =
            (self.make_insert(base, first, 0), scalars.iter().map(|scalar| scalar.map(|_| 0)).collect());
        Some(self.make_shuffle(&[one], &mask))
    }
}
