//! The cost model, which picks the vectorization factor (`lanes`) and the interleave count (`parts`).
//!
//! A cost is roughly a number of simple instructions.

use std::iter::successors;

use planish_ir::{Op, Type};
use planish_target::{LaneOp, VectorUnit};

use super::access::{Form, WideAccess};
use super::dependence::Dependences;
use super::header_phis::HeaderPhi;
use super::lane_cost::{self, OperandInfo, Operation};
use super::legality::ScalarLoop;
use super::remarks::{Failure, Reason};
use super::trip_count::TripCount;
use super::vplan::{Kind, Step, StepId, VPlan, lane_bits};
use super::{tail_folding, variants};

/// The most registers that one value may fill.
const MAX_REGISTERS: u32 = 4;
/// A vector loop body that costs this much gains nothing from interleaving.
const MAX_INTERLEAVED_COST: u32 = 64;
/// If a vector iteration covers this many scalar ones, the epilogue is vectorized too.
const MIN_FOR_VECTOR_EPILOGUE: u64 = 16;
/// Fewer iterations than this are done sooner by the scalar loop than under a mask.
const MIN_MASKED_ITERATIONS: u64 = 4;
/// Adding up the lanes of one register.
const TOTAL_COST: u32 = 3;
/// A call of a function that has vector variants, or of one of those.
const CALL_COST: u32 = 24;

/// One vector loop: the main one, or the vectorized epilogue.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub(super) lanes: u32,
    /// The interleave count.
    pub(super) parts: u32,
    /// Whether it does all the iterations that are left, with a mask for the lanes beyond them.
    pub(super) is_masked: bool,
}

impl Stage {
    /// How many scalar iterations each vector iteration covers: a power of two.
    pub(super) fn iterations(self) -> u64 {
        (self.lanes * self.parts).into()
    }

    /// The fewest iterations that are worth entering it for.
    pub(super) fn min_iterations(self) -> u64 {
        if self.is_masked { self.iterations().min(MIN_MASKED_ITERATIONS) } else { self.iterations() }
    }
}

/// The vector loops, widest first.
pub(super) fn choose(
    scalar: &ScalarLoop<'_>,
    header_phis: &[HeaderPhi],
    vplan: &VPlan,
    wide_accesses: &[WideAccess],
    TripCount { available, max, .. }: &TripCount,
    dependences: &Dependences,
    interleaves: bool,
) -> Result<Vec<Stage>, Failure> {
    let (request, unit) = (scalar.candidate.request, scalar.candidate.unit);
    let most = available.as_u64().unwrap_or(*max);
    let model = CostModel::new(scalar, vplan, wide_accesses);
    let limit = 1 << u64::from(dependences.max_lanes).min(most).max(1).ilog2();
    let lanes = match request.lanes {
        _ if !vplan.channels.is_empty() => Some(1).filter(|_| most > 1),
        Some(lanes) => Some(lanes.min(limit)).filter(|&lanes| lanes > 1),
        None => (limit > 1).then(|| model.best_lanes(limit)),
    };
    let lanes = lanes.ok_or(Reason::Short)?;
    let original = model.scalar();
    let is_profitable = |lanes: u32| model.vector(lanes) + 1 < (original + 1) * lanes;
    if !request.is_forced && !is_profitable(lanes) {
        return Err(Reason::Unprofitable.into());
    }

    if scalar.is_search() {
        return Ok(vec![Stage { lanes, parts: 1, is_masked: false }]);
    }

    // A value that fills several registers is already that many independent chains of work.
    let chains =
        model.steps.iter().filter(|&&step| ends_chain(&vplan[step])).map(|&step| model.registers_of(step, lanes));
    let wanted = (unit.interleave() / chains.max().unwrap_or(1)).min(MAX_INTERLEAVED_COST / model.vector(lanes).max(1));
    let parts = request.parts.unwrap_or(if interleaves { wanted } else { 1 });
    let parts = 1 << u64::from(parts).min(most / u64::from(lanes)).max(1).ilog2();
    let main = Stage { lanes, parts, is_masked: false };
    let is_ragged = available.as_u64().is_none_or(|count| (count % main.iterations()).count_ones() > 1);
    if interleaves && is_ragged && tail_folding::is_suitable(scalar, header_phis, vplan, wide_accesses, dependences) {
        return Ok(vec![main, Stage { lanes, parts: 1, is_masked: true }]);
    }
    let epilogue = match available.as_u64() {
        Some(count) => model.cheapest_epilogue(count % main.iterations(), lanes),
        None => (main.iterations() >= MIN_FOR_VECTOR_EPILOGUE).then(|| main.iterations().ilog2() / 2),
    };
    let epilogue =
        epilogue.map(|log| lanes.min(1 << log)).filter(|&lanes| interleaves && lanes > 1 && is_profitable(lanes));
    Ok([main].into_iter().chain(epilogue.map(|lanes| Stage { lanes, parts: 1, is_masked: false })).collect())
}

struct CostModel<'a> {
    scalar: &'a ScalarLoop<'a>,
    vplan: &'a VPlan,
    wide_accesses: &'a [WideAccess],
    unit: VectorUnit,
    /// The steps that are done in the loop.
    steps: Vec<StepId>,
    /// From [`VPlan::register_widths`].
    bits: Vec<u32>,
}

impl<'a> CostModel<'a> {
    fn new(scalar: &'a ScalarLoop<'a>, vplan: &'a VPlan, wide_accesses: &'a [WideAccess]) -> Self {
        let steps = vplan.needed().into_iter().filter(|&step| vplan[step].varies()).collect();
        Self { scalar, vplan, wide_accesses, unit: scalar.candidate.unit, steps, bits: vplan.register_widths() }
    }

    /// The vectorization factor at which each loaded, stored or accumulated value fits one register, unless a larger
    /// one is clearly cheaper. `limit` is at least 2.
    fn best_lanes(&self, limit: u32) -> u32 {
        let width = |&id: &StepId| match self.vplan[id].kind {
            Kind::Load(_) => self.bits[id],
            Kind::Store(_) => self.bits[id] * self.vplan[self.vplan[id].inputs[0]].fields,
            _ => self.bits[id] * self.vplan[id].fields,
        };
        let values = self.steps.iter().filter(|&&id| self.vplan[id].ty != Type::I1);
        let is_kept = |&&id: &&StepId| ends_chain(&self.vplan[id]) || matches!(self.vplan[id].kind, Kind::Load(_));
        let widest = values.clone().map(width).max().unwrap_or(32).next_power_of_two();
        let widest_kept = values.clone().filter(is_kept).map(width).max().unwrap_or(widest).next_power_of_two();
        let (narrowest, register) = (values.map(width).min().unwrap_or(32), self.unit.register_bits());
        let fused = self.steps.iter().filter_map(|&step| Some(self.vplan.fused_sum(step)?.1)).min();
        let most = (register / narrowest).min(MAX_REGISTERS * register / widest).min(limit);
        let mut best = 1 << (register / fused.unwrap_or(widest_kept)).min(most).max(2).ilog2();
        for lanes in successors(Some(2 * best), |lanes| Some(2 * lanes)).take_while(|&lanes| lanes <= most) {
            if 4 * self.vector(lanes) * best <= 3 * self.vector(best) * lanes {
                best = lanes;
            }
        }
        best
    }

    /// The logarithm of the lanes, at most `most`, with which a vector loop and then the scalar one do `count`
    /// iterations soonest.
    fn cheapest_epilogue(&self, count: u64, most: u32) -> Option<u32> {
        let cost = |&log: &u32| {
            (count >> log) * u64::from(self.vector(1 << log) + 1) + count % (1 << log) * u64::from(self.scalar() + 1)
        };
        (1..=count.checked_ilog2()?.min(most.ilog2())).rev().min_by_key(cost)
    }

    fn registers_of(&self, step: StepId, lanes: u32) -> u32 {
        self.registers(self.bits[step], lanes * self.vplan[step].fields)
    }

    fn registers(&self, bits: u32, lanes: u32) -> u32 {
        lane_cost::registers(self.unit, bits, lanes)
    }

    /// The cost of a scalar iteration, without its inductions.
    fn scalar(&self) -> u32 {
        let of_step = |&step: &StepId| {
            let step = &self.vplan[step];
            // A conditional step is assumed to run half the time. Comparisons and selects account for the branches.
            let is_conditional = !self.scalar.always_runs(self.scalar.body.block_of(step.origin));
            let count = if let Kind::Load(_) = step.kind { 1 } else { step.fields };
            self.scalar_cost(step) * count * if is_conditional { 1 } else { 2 }
        };
        self.steps.iter().map(of_step).sum::<u32>().div_ceil(2)
    }

    /// `step` as scalar code.
    fn scalar_cost(&self, step: &Step) -> u32 {
        match step.kind {
            Kind::Load(wide) | Kind::Store(wide) => self.wide_accesses[wide].members.len() as u32,
            // The latency of a loop-carried floating-point operation.
            Kind::Accumulator(_) => 3 * u32::from(step.ty.is_float()),
            Kind::Invariant(_) | Kind::UniformLoad(_) | Kind::Pattern | Kind::Channels => 0,
            Kind::Induction(_) | Kind::FirstOrderRecurrence(_) | Kind::Pick(_) => 0,
            Kind::Variant(_) => CALL_COST,
            Kind::Total(_) | Kind::Exit => 1,
            // The selects that stand for a load from a table.
            Kind::Op(..) if matches!(self.scalar.body.op(step.origin), Op::Load(_)) => 0,
            _ if is_free(step) || is_resize(step) => 0,
            _ => lane_cost::scalar(self.unit, self.operation(step)),
        }
    }

    /// One vector of `lanes` iterations.
    fn vector(&self, lanes: u32) -> u32 {
        self.steps.iter().map(|&step| self.vector_cost(step, lanes)).sum()
    }

    fn vector_cost(&self, id: StepId, lanes: u32) -> u32 {
        let (step, bits) = (&self.vplan[id], self.bits[id]);
        if let Kind::Load(wide) | Kind::Store(wide) = step.kind {
            return self.memory_cost(&self.wide_accesses[wide], step.inputs.len(), lanes);
        }
        let lanes = lanes * step.fields;
        let varying = || step.inputs.iter().filter(|&&input| self.vplan[input].varies());
        let widest = varying().map(|&input| self.bits[input]).fold(bits, u32::max);
        let price = |op, bits| Some(self.unit.cost(op, bits)? * self.registers(bits, lanes));
        let resizing = varying().filter(|&&input| self.bits[input] != bits && !is_free(step)).map(|&input| {
            let cost = lane_cost::resize(self.unit, self.bits[input], bits, lanes);
            match self.vplan[input].ty {
                // A mask register needs only to be split or joined.
                Type::I1 if self.unit.has_mask_registers() => self.registers(self.bits[input].max(bits), lanes) - 1,
                // Code generators take a mask through every width on the way.
                Type::I1 => 2 * cost,
                _ => cost,
            }
        });
        let in_registers = match step.kind {
            Kind::Accumulator(_) | Kind::Channels => return 0,
            Kind::Variant(ref variants) => return CALL_COST * lanes.div_ceil(variants::best(variants, lanes).lanes),
            Kind::Total(_) => return TOTAL_COST + 2 * self.registers(bits, lanes),
            Kind::Exit => return 1 + self.registers(bits, lanes),
            Kind::Induction(_) => price(LaneOp::Simple, bits),
            Kind::FirstOrderRecurrence(_) => price(LaneOp::Permute, bits),
            Kind::Pick(_) if step.fields > 1 => price(LaneOp::Reverse, bits),
            Kind::Pick(_) => return self.interleaving(self.vplan[step.inputs[0]].fields, bits, lanes),
            _ if is_free(step) || is_resize(step) => Some(0),
            _ => self.operation(step).and_then(|(op, count)| {
                let own = if operation_of(step).is_some_and(Operation::is_priced_by_source) {
                    self.bits[step.inputs[0]]
                } else {
                    bits
                };
                Some(count * self.unit.cost(op, own)? * self.registers(widest, lanes))
            }),
        };
        let scalarized = || lanes * (self.scalar_cost(step) + varying().count() as u32 + 1);
        in_registers.map_or_else(scalarized, |cost| cost + resizing.sum::<u32>())
    }

    /// The cost of deinterleaving one of `fields` members of a group, or of interleaving it.
    fn interleaving(&self, fields: u32, bits: u32, lanes: u32) -> u32 {
        let op = if fields == 2 { LaneOp::InterleaveTwo } else { LaneOp::InterleaveMore };
        self.unit.cost(op, bits).unwrap_or(lanes) * self.registers(bits, lanes) * if fields > 4 { 3 } else { 1 }
    }

    fn memory_cost(&self, wide: &WideAccess, inputs: usize, lanes: u32) -> u32 {
        let bits = lane_bits(wide.ty);
        let price = |op| self.unit.cost(op, bits).map_or(6 * lanes, |cost| cost * self.registers(bits, lanes));
        match wide.form {
            Form::Consecutive { is_masked, .. } => {
                let reversal = if wide.is_reversed() { price(LaneOp::Reverse) } else { 0 };
                reversal + price(if is_masked { LaneOp::Masked } else { LaneOp::Simple })
            }
            Form::Interleaved { fields, .. } => {
                let joining = if inputs > 1 { fields * self.interleaving(fields, bits, lanes) } else { 0 };
                joining + self.registers(bits, fields * lanes)
            }
            Form::Cyclic(..) => 1 + price(LaneOp::Simple),
            Form::Strided(_) | Form::Gather { .. } if wide.is_gathered => {
                self.unit.cost(LaneOp::Gather, bits).expect("the unit gathers these") * lanes
            }
            Form::Strided(_) => 2 * lanes,
            Form::Gather { .. } => 4 * lanes,
            Form::Uniform(_) => 0,
        }
    }

    /// What `step` does to a lane, and how many times; `None` if no target has that for vectors.
    fn operation(&self, step: &Step) -> Option<(LaneOp, u32)> {
        // The fields of a pattern are mostly alike.
        let input = |place: usize| match &self.vplan[step.inputs[place]] {
            Step { kind: Kind::Pattern, inputs, .. } => inputs[0],
            _ => step.inputs[place],
        };
        let operand = |place| OperandInfo {
            is_uniform: self.vplan[input(place)].is_uniform,
            invariant: self.vplan.invariant(input(place)),
        };
        let Some(operation) = operation_of(step) else { return Some((LaneOp::Simple, 1)) };
        let ScalarLoop { symbols, body, .. } = *self.scalar;
        match operation.lane_op(symbols, self.unit, step.ty, operand)? {
            (LaneOp::Multiply, count) if lane_cost::is_widening_product(symbols, body, step.origin) => {
                Some((LaneOp::WideningMultiply, count))
            }
            other => Some(other),
        }
    }
}

/// Whether `step` is where a chain of work ends, or starts anew.
fn ends_chain(step: &Step) -> bool {
    matches!(step.kind, Kind::Store(_) | Kind::Accumulator(_) | Kind::Channels)
}

fn operation_of(step: &Step) -> Option<Operation> {
    match step.kind {
        Kind::Op(op, _) => Some(Operation::Op(op)),
        Kind::Call(called, _) => Some(Operation::Call(called)),
        _ => None,
    }
}

fn is_free(step: &Step) -> bool {
    operation_of(step).is_some_and(Operation::is_free)
}

fn is_resize(step: &Step) -> bool {
    operation_of(step).is_some_and(Operation::is_resize)
}
