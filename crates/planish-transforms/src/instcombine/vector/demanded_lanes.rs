//! Skipping the insertions and shuffles that only set lanes which nothing reads.

use planish_analysis::Patterns;
use planish_ir::{CastOp, Inst, Op, Value};
use smallvec::SmallVec;

use super::{Combiner, picked};

/// How many operations, other than insertions, are looked through.
const MAX_DEPTH: u32 = 4;
/// How many insertions are.
const MAX_INSERTS: usize = 64;

impl Combiner<'_> {
    /// Simplifies the operand of `inst` at `index`, of which it reads only the lanes in the set `demanded`.
    pub(super) fn simplify_demanded_lanes(&mut self, inst: Inst, index: usize, demanded: u64) -> Option<Value> {
        let simpler = self.with_lanes(self.body.operand(inst, index), demanded, MAX_DEPTH)?;
        Some(self.set_operand(inst, index, simpler))
    }

    /// A simpler vector that agrees with `vector` in the `demanded` lanes.
    #[doc(alias = "SimplifyDemandedVectorElts")]
    fn with_lanes(&mut self, vector: Value, demanded: u64, depth: u32) -> Option<Value> {
        if demanded == 0 {
            return (!self.body.is_poison(vector)).then(|| self.poison_like(vector));
        }
        let ((inst, op), lanes) = (self.body.definition(vector)?, self.lanes(vector)?);
        match op {
            Op::InsertElement => self.inserts_with_lanes(vector, demanded, depth),
            Op::ShuffleVector => {
                // It is not needed if it leaves the demanded lanes of one operand where they are.
                let (sources, width, mask) = self.as_shuffle(vector).filter(|&(_, width, _)| width == lanes)?;
                let wanted = (0..).zip(mask).filter(|&(lane, _)| demanded >> lane & 1 != 0);
                let mut picks = wanted.filter_map(|(lane, from)| Some((lane, picked(sources, width, from?))));
                let source = picks.clone().next()?.1.0;
                picks.all(|(lane, pick)| pick == (source, lane)).then_some(source)
            }
            _ if depth == 0 || demanded.count_ones() == lanes || !self.has_one_use(inst) => None,
            Op::Binary(op) if op.is_division() => None,
            Op::Cast(CastOp::BitCast) if self.lanes(self.body.operand(inst, 0)) != Some(lanes) => None,
            Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) => {
                let old: SmallVec<[Value; 2]> = self.body.operands(inst).collect();
                let simplify = |&operand: &Value| self.with_lanes(operand, demanded, depth - 1).unwrap_or(operand);
                let new: SmallVec<[Value; 2]> = old.iter().map(simplify).collect();
                // Where it was, since its user may be in a loop.
                (new != old)
                    .then(|| self.before(inst, |this| this.make(op, this.body.flags(inst), this.body.ty(inst), &new)))
            }
            _ => None,
        }
    }

    fn inserts_with_lanes(&mut self, last: Value, mut demanded: u64, depth: u32) -> Option<Value> {
        let (mut base, mut needed, mut has_skipped) = (last, SmallVec::<[(Value, u32); 8]>::new(), false);
        let mut is_exclusive = true;
        for _ in 0..MAX_INSERTS {
            let Some((rest, scalar, lane)) = self.as_insert(base) else { break };
            is_exclusive &= self.has_one_use(base);
            if demanded >> lane & 1 == 0 {
                has_skipped = true;
            } else if is_exclusive {
                needed.push((scalar, lane));
            } else {
                break;
            }
            (base, demanded) = (rest, demanded & !(1 << lane));
        }
        let may_go_on = demanded == 0 || base != last && is_exclusive && depth > 0;
        let simpler = may_go_on.then(|| self.with_lanes(base, demanded, depth.saturating_sub(1))).flatten();
        let base = simpler.or(has_skipped.then_some(base))?;
        let rebuild = |this: &mut Self| {
            needed.iter().rfold(base, |vector, &(scalar, lane)| this.make_insert(vector, scalar, lane))
        };
        Some(self.before(last.as_inst()?, rebuild))
    }
}
