//! The plan of a vector loop's body: one iteration as a branch-free list of steps, which LLVM calls recipes. Each step
//! is one vector instruction, or a few, for any vectorization factor.

use std::ops::Index;

use planish_analysis::Recurrence;
use planish_ir::{BinOp, CastOp, Flags, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::variants::Variant;

/// A step's place in its program.
pub(super) type StepId = usize;

#[derive(Default)]
pub(super) struct VPlan {
    /// Each comes after its inputs.
    pub(super) steps: Vec<Step>,
    /// For each header phi that is not an induction, what the next iteration receives.
    pub(super) results: Vec<Option<Output>>,
    /// The places of the header phis that are the fields of [`Kind::Channels`].
    pub(super) channels: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub(super) step: StepId,
    /// How its last lane is made as wide as the header phi. A reduction's step is that wide already.
    pub(super) extension: Option<CastOp>,
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) kind: Kind,
    /// The type of one element.
    pub(super) ty: Type,
    /// How many elements each lane has. A lane with several is a record.
    pub(super) fields: u32,
    pub(super) inputs: SmallVec<[StepId; 3]>,
    /// The instruction that it comes from.
    pub(super) origin: Inst,
    /// Whether it is the same in every iteration, and so is computed once, as a scalar.
    pub(super) is_uniform: bool,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// A value from before the loop.
    Invariant(Value),
    /// The wide access that has this place, which always loads from one address.
    UniformLoad(usize),
    /// An integer that moves by a fixed step.
    Induction(Recurrence),
    /// The partial results of the reduction that has this place among the header phis.
    Accumulator(usize),
    /// `[term]`: the sum that has this place among the header phis, as a scalar, after all the lanes are added to it.
    /// Its type is that of the term.
    Total(usize),
    /// `[now]`, one iteration late: the header phi that has this place.
    FirstOrderRecurrence(usize),
    /// The instruction, on each lane.
    Op(Op, Flags),
    /// The intrinsic, on each lane.
    Call(Intrinsic, Flags),
    /// `[argument...]` or `[argument..., mask]`: a call of whichever of these suits the number of lanes.
    Variant(Vec<Variant>),
    /// `[]`, `[mask]`, `[index]` or `[index, mask]`: the wide access that has this place. A group of loads gives all its memory.
    Load(usize),
    /// `[records]`: these fields of each.
    Pick(SmallVec<[u32; 8]>),
    /// `[field...]`: one record of uniform values, in every lane.
    Pattern,
    /// The running values of all the channels, as one record.
    Channels,
    /// `[value]`, `[value, mask]`, `[records]` or `[field...]`: the wide access that has this place.
    Store(usize),
    /// `[mask]`: the vector loop stops at the first of these lanes.
    Exit,
}

impl Step {
    /// Whether it is done in the loop.
    pub(super) fn varies(&self) -> bool {
        !self.is_uniform && !matches!(self.kind, Kind::Pattern)
    }
}

impl VPlan {
    pub(super) fn push(&mut self, kind: Kind, ty: Type, inputs: &[StepId], origin: Inst) -> StepId {
        self.push_records(kind, ty, 1, inputs, origin)
    }

    pub(super) fn push_records(
        &mut self,
        kind: Kind,
        ty: Type,
        fields: u32,
        inputs: &[StepId],
        origin: Inst,
    ) -> StepId {
        let is_uniform = match kind {
            Kind::Invariant(_) | Kind::UniformLoad(_) => true,
            Kind::Op(..) | Kind::Call(..) => inputs.iter().all(|&input| self[input].is_uniform),
            _ => false,
        };
        self.steps.push(Step { kind, ty, fields, inputs: inputs.into(), origin, is_uniform });
        self.steps.len() - 1
    }

    /// A copy. `replace` sees each step with its inputs in the copy so far, and may add others to stand for it.
    pub(super) fn rebuilt(&self, mut replace: impl FnMut(&mut Self, &Step) -> Option<StepId>) -> Self {
        let (mut new, mut made) = (Self { channels: self.channels.clone(), ..Self::default() }, Vec::new());
        for step in &self.steps {
            let step = Step { inputs: step.inputs.iter().map(|&input| made[input]).collect(), ..step.clone() };
            made.push(replace(&mut new, &step).unwrap_or_else(|| {
                new.steps.push(step);
                new.steps.len() - 1
            }));
        }
        let moved = |result: Output| Output { step: made[result.step], ..result };
        Self { results: self.results.iter().map(|result| result.map(moved)).collect(), ..new }
    }

    /// The steps that a store, an exit or a result needs, in order.
    pub(super) fn needed(&self) -> Vec<StepId> {
        let stores = (0..self.steps.len()).filter(|&step| matches!(self[step].kind, Kind::Store(_) | Kind::Exit));
        self.needed_by(stores.chain(self.results.iter().flatten().map(|result| result.step)))
    }

    /// The steps that `goals` need, with themselves, in order.
    pub(super) fn needed_by(&self, goals: impl IntoIterator<Item = StepId>) -> Vec<StepId> {
        let mut is_needed = vec![false; self.steps.len()];
        for goal in goals {
            is_needed[goal] = true;
        }
        for (id, step) in self.steps.iter().enumerate().rev() {
            if is_needed[id] {
                for &input in &step.inputs {
                    is_needed[input] = true;
                }
            }
        }
        (0..self.steps.len()).filter(|&id| is_needed[id]).collect()
    }

    /// If `sum` adds up products or absolute differences of narrow integers, the steps that make those, and the lane
    /// width of the target's fused instruction. The code generator matches the pattern only as C spells it, in 32 bits.
    pub(super) fn fused_sum(&self, sum: StepId) -> Option<([StepId; 2], u32)> {
        let is = |step: StepId, op| matches!(self[step].kind, Kind::Op(Op::Binary(own), _) if own == op);
        let is_from = |step: StepId, most| {
            self[step].inputs.iter().all(|&input| {
                matches!(self[input].kind, Kind::Op(Op::Cast(CastOp::ZExt | CastOp::SExt), _))
                    && lane_bits(self[self[input].inputs[0]].ty) <= most
            })
        };
        if self[sum].ty != Type::I32 || !is(sum, BinOp::Add) {
            return None;
        }
        let running = self[sum].inputs.iter().position(|&input| matches!(self[input].kind, Kind::Accumulator(_)))?;
        let term = self[sum].inputs[1 - running];
        match self[term].kind {
            Kind::Call(Intrinsic::ABS, _) => {
                Some(([self[term].inputs[0], term], 8)).filter(|&([gap, _], _)| is(gap, BinOp::Sub) && is_from(gap, 8))
            }
            _ => (is(term, BinOp::Mul) && is_from(term, 16)).then_some(([term; 2], 16)),
        }
    }

    /// The width of each step's lanes in a register. A mask's is that of what was compared.
    pub(super) fn register_widths(&self) -> Vec<u32> {
        let mut widths = Vec::<u32>::new();
        for step in &self.steps {
            let inputs = step.inputs.iter().filter(|&&input| self[input].varies()).map(|&input| widths[input]);
            widths.push(match step.kind {
                Kind::Store(_) => lane_bits(self[step.inputs[0]].ty),
                _ if step.ty == Type::I1 => inputs.max().unwrap_or(8),
                _ => lane_bits(step.ty),
            });
        }
        widths
    }

    /// The value of `step`, if it is from before the loop.
    pub(super) fn invariant(&self, step: StepId) -> Option<Value> {
        if let Kind::Invariant(value) = self[step].kind { Some(value) } else { None }
    }
}

impl Index<StepId> for VPlan {
    type Output = Step;

    fn index(&self, step: StepId) -> &Step {
        &self.steps[step]
    }
}

pub(super) fn is_lane_type(ty: Type) -> bool {
    [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::FLOAT, Type::DOUBLE, Type::PTR].contains(&ty)
}

/// The width of a lane of type `ty`.
pub(super) fn lane_bits(ty: Type) -> u32 {
    ty.int_width().unwrap_or(if ty == Type::FLOAT { 32 } else { 64 })
}

/// How many operands of `intrinsic` become vectors, if it has a vector form that gives the bits of the scalar one.
pub(super) fn lanewise_arity(intrinsic: Intrinsic) -> Option<usize> {
    // Code generators expand these two into much more than one instruction.
    let is_expanded = matches!(intrinsic, Intrinsic::LDEXP | Intrinsic::IS_FPCLASS);
    planish_eval::intrinsic::lanewise_arity(intrinsic).filter(|_| !is_expanded)
}
