//! One iteration as a list of steps with no branches. Each step is one vector instruction, or a few, for any number
//! of lanes.

use std::ops::Index;

use planish_analysis::Recurrence;
use planish_ir::{CastOp, Flags, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

/// A step's place in its program.
pub(super) type StepId = usize;

#[derive(Default)]
pub(super) struct Program {
    /// Each comes after its inputs.
    pub(super) steps: Vec<Step>,
    /// For each carried value that is no counter, what the next iteration receives.
    pub(super) results: Vec<Option<Output>>,
}

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub(super) step: StepId,
    /// How its last lane is made as wide as the carried value. A reduction's step is that wide already.
    pub(super) extension: Option<CastOp>,
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) kind: Kind,
    /// The type of one lane.
    pub(super) ty: Type,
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
    /// The transfer that has this place, which always loads from one address.
    FixedLoad(usize),
    /// An integer that moves by a fixed step.
    Counter(Recurrence),
    /// The partial results of the reduction that has this place among the carried values.
    Accumulator(usize),
    /// `[now]`, one iteration late: the carried value that has this place.
    Previous(usize),
    /// The instruction, on each lane.
    Op(Op, Flags),
    /// The intrinsic, on each lane.
    Call(Intrinsic, Flags),
    /// `[]`, `[mask]` or `[index]`: the transfer that has this place. A group of loads gives all its memory.
    Load(usize),
    /// `[memory]`: one of `count` interleaved arrays.
    Field { index: u32, count: u32 },
    /// `[value]`, `[value, mask]` or `[field...]`: the transfer that has this place.
    Store(usize),
}

impl Program {
    pub(super) fn push(&mut self, kind: Kind, ty: Type, inputs: &[StepId], origin: Inst) -> StepId {
        let is_uniform = match kind {
            Kind::Invariant(_) | Kind::FixedLoad(_) => true,
            Kind::Op(..) | Kind::Call(..) => inputs.iter().all(|&input| self[input].is_uniform),
            _ => false,
        };
        self.steps.push(Step { kind, ty, inputs: inputs.into(), origin, is_uniform });
        self.steps.len() - 1
    }

    /// The steps that a store or a result needs, in order.
    pub(super) fn needed(&self) -> Vec<StepId> {
        let mut is_needed: Vec<bool> = self.steps.iter().map(|step| matches!(step.kind, Kind::Store(_))).collect();
        self.results.iter().flatten().for_each(|result| is_needed[result.step] = true);
        for (id, step) in self.steps.iter().enumerate().rev() {
            if is_needed[id] {
                step.inputs.iter().for_each(|&input| is_needed[input] = true);
            }
        }
        (0..self.steps.len()).filter(|&id| is_needed[id]).collect()
    }

    /// The value of `step`, if it is from before the loop.
    pub(super) fn invariant(&self, step: StepId) -> Option<Value> {
        if let Kind::Invariant(value) = self[step].kind { Some(value) } else { None }
    }
}

impl Index<StepId> for Program {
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

/// How many operands of `intrinsic` become vectors, if it works on each lane alone and gives the bits that it gives
/// for a scalar.
pub(super) fn lanewise_arity(intrinsic: Intrinsic) -> Option<usize> {
    use Intrinsic as I;
    Some(match intrinsic {
        I::ABS | I::BITREVERSE | I::BSWAP | I::CTLZ | I::CTPOP | I::CTTZ | I::FPTOSI_SAT | I::FPTOUI_SAT => 1,
        I::CEIL | I::FABS | I::FLOOR | I::NEARBYINT | I::RINT | I::ROUND | I::ROUNDEVEN | I::SQRT | I::TRUNC => 1,
        I::SMAX | I::SMIN | I::UMAX | I::UMIN | I::SADD_SAT | I::SSUB_SAT | I::UADD_SAT | I::USUB_SAT => 2,
        I::COPYSIGN | I::MAXIMUM | I::MAXIMUMNUM | I::MAXNUM | I::MINIMUM | I::MINIMUMNUM | I::MINNUM => 2,
        I::SCMP | I::UCMP => 2,
        I::FMA | I::FMULADD | I::FSHL | I::FSHR => 3,
        _ => return None,
    })
}
