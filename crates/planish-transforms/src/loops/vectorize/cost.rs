//! How many lanes make an iteration cheapest, and how many vectors of them each pass of the loop should do.
//!
//! A cost is roughly a number of simple instructions.

use planish_analysis::{Expr, LaneOp, VectorUnit};
use planish_ir::{BinOp, CastOp, Intrinsic, Op, Type};

use super::access::{Form, Transfer};
use super::program::{Kind, Program, Step, StepId, lane_bits};
use super::refusal::{Reason, Refusal};
use super::shape::Scalar;

/// The most registers that one value may fill.
const MAX_REGISTERS: u32 = 4;
/// A pass of the loop that costs this much gains nothing from more work.
const BUSY_COST: u32 = 64;
/// With this many iterations in a pass, what is left over is worth a narrower vector loop.
const MIN_FOR_TAIL: u64 = 16;

/// One vector loop.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub(super) lanes: u32,
    /// How many vectors it does in each pass, one after another.
    pub(super) parts: u32,
}

impl Stage {
    /// How many of the original iterations each pass does: a power of two.
    pub(super) fn iterations(self) -> u64 {
        (self.lanes * self.parts).into()
    }
}

/// The vector loops for `available` iterations, widest first.
pub(super) fn choose(
    scalar: &Scalar<'_>,
    program: &Program,
    transfers: &[Transfer],
    available: &Expr,
    max_lanes: u32,
    interleaves: bool,
) -> Result<Vec<Stage>, Refusal> {
    let (request, unit) = (scalar.shape.request, scalar.shape.unit);
    let most = available.as_u64().unwrap_or(scalar.max_iterations());
    let prices = Prices::new(scalar, program, transfers);
    let (narrowest, widest) = prices.extreme_widths();
    let filling = (unit.register_bits() / narrowest).min(MAX_REGISTERS * unit.register_bits() / widest);
    let candidates = (1..=max_lanes.min(filling).ilog2()).map(|log| 1 << log).filter(|&lanes| u64::from(lanes) <= most);
    let lanes = match request.lanes {
        Some(lanes) => Some(lanes.min(max_lanes)).filter(|&lanes| u64::from(lanes) <= most),
        None => candidates.min_by_key(|&lanes| prices.vector(lanes) * (filling / lanes)),
    };
    let lanes = lanes.ok_or(Reason::Short)?;
    let original = prices.scalar();
    let pays = |lanes: u32| 8 * (prices.vector(lanes) + 1) <= 7 * (original + 1) * lanes;
    if !request.is_forced && !pays(lanes) {
        return Err(Reason::Unprofitable.into());
    }

    // A value that fills several registers is already that many independent chains of work.
    let wanted = (unit.interleave() / prices.registers(widest, lanes)).min(BUSY_COST / prices.vector(lanes).max(1));
    let parts = request.parts.unwrap_or(if interleaves { wanted } else { 1 });
    let parts = 1 << u64::from(parts).min(most / u64::from(lanes)).max(1).ilog2();
    let main = Stage { lanes, parts };
    let tail = match available.as_u64() {
        Some(count) => (count % main.iterations()).checked_ilog2(),
        None => (main.iterations() >= MIN_FOR_TAIL).then(|| main.iterations().ilog2() / 2),
    };
    let tail = tail.map(|log| lanes.min(1 << log)).filter(|&lanes| interleaves && lanes > 1 && pays(lanes));
    Ok([main].into_iter().chain(tail.map(|lanes| Stage { lanes, parts: 1 })).collect())
}

struct Prices<'a> {
    scalar: &'a Scalar<'a>,
    program: &'a Program,
    transfers: &'a [Transfer],
    unit: VectorUnit,
    /// The steps that are done in the loop.
    steps: Vec<StepId>,
    /// The width of each step's lanes in a register. A mask's is that of what was compared.
    bits: Vec<u32>,
}

impl<'a> Prices<'a> {
    fn new(scalar: &'a Scalar<'a>, program: &'a Program, transfers: &'a [Transfer]) -> Self {
        let mut bits = Vec::<u32>::new();
        for step in &program.steps {
            let inputs = step.inputs.iter().filter(|&&input| !program[input].is_uniform).map(|&input| bits[input]);
            bits.push(match step.kind {
                Kind::Store(transfer) => lane_bits(transfers[transfer].ty),
                _ if step.ty == Type::I1 => inputs.max().unwrap_or(8),
                _ => lane_bits(step.ty),
            });
        }
        let steps = program.needed().into_iter().filter(|&step| !program[step].is_uniform).collect();
        Self { scalar, program, transfers, unit: scalar.shape.unit, steps, bits }
    }

    fn extreme_widths(&self) -> (u32, u32) {
        let widths =
            || self.steps.iter().filter(|&&step| self.program[step].ty != Type::I1).map(|&step| self.bits[step]);
        (widths().min().unwrap_or(32), widths().max().unwrap_or(32))
    }

    fn registers(&self, bits: u32, lanes: u32) -> u32 {
        (bits * lanes).div_ceil(self.unit.register_bits())
    }

    /// One iteration of the original loop, without its counting.
    fn scalar(&self) -> u32 {
        let of_step = |&step: &StepId| {
            let step = &self.program[step];
            // The branches are paid for by the comparisons and choices that stand for them.
            let is_conditional = !self.scalar.always_runs(self.scalar.body.block_of(step.origin));
            self.one_lane(step) * if is_conditional { 1 } else { 2 }
        };
        self.steps.iter().map(of_step).sum::<u32>().div_ceil(2)
    }

    /// `step` as scalar code.
    fn one_lane(&self, step: &Step) -> u32 {
        match step.kind {
            Kind::Load(transfer) | Kind::Store(transfer) => self.transfers[transfer].members.len() as u32,
            // Each iteration waits for the last one's result.
            Kind::Accumulator(_) => 3 * u32::from(step.ty.is_float()),
            Kind::Invariant(_) | Kind::FixedLoad(_) | Kind::Counter(_) | Kind::Previous(_) | Kind::Field { .. } => 0,
            _ if is_free(step) || is_resize(step) => 0,
            _ => match self.operation(step) {
                Some((LaneOp::DivideByConstant | LaneOp::FloatDivide, count)) => 4 * count,
                Some((LaneOp::Round | LaneOp::CountBits, count)) if self.unit == VectorUnit::Sse2 => 12 * count,
                Some((LaneOp::Saturate, count)) => 3 * count,
                Some((LaneOp::Extremum, count)) => 2 * count,
                Some((_, count)) => count,
                None => 12,
            },
        }
    }

    /// One vector of `lanes` iterations.
    fn vector(&self, lanes: u32) -> u32 {
        self.steps.iter().map(|&step| self.all_lanes(step, lanes)).sum()
    }

    fn all_lanes(&self, id: StepId, lanes: u32) -> u32 {
        let (step, bits) = (&self.program[id], self.bits[id]);
        let varying = || step.inputs.iter().filter(|&&input| !self.program[input].is_uniform);
        let widest = varying().map(|&input| self.bits[input]).fold(bits, u32::max);
        let price = |op, bits| Some(self.unit.cost(op, bits)? * self.registers(bits, lanes));
        let resizing = varying()
            .filter(|&&input| self.bits[input] != bits)
            .map(|&input| self.resize(self.bits[input], bits, lanes));
        let in_registers = match step.kind {
            Kind::Invariant(_) | Kind::FixedLoad(_) | Kind::Accumulator(_) => return 0,
            Kind::Counter(_) => price(LaneOp::Simple, bits),
            Kind::Previous(_) => price(LaneOp::Permute, bits),
            Kind::Field { count, .. } => price(interleaving(count), bits),
            Kind::Load(transfer) | Kind::Store(transfer) => return self.transfer(&self.transfers[transfer], lanes),
            _ if is_free(step) || is_resize(step) => Some(0),
            _ => self.operation(step).and_then(|(op, count)| {
                // Doubles convert to and from 32-bit integers at the price of those.
                let is_integer_source = matches!(step.kind, Kind::Op(Op::Cast(CastOp::SiToFp | CastOp::UiToFp), _));
                let own = match op {
                    LaneOp::ConvertSigned | LaneOp::ConvertUnsigned if is_integer_source => self.bits[step.inputs[0]],
                    _ => bits,
                };
                Some(count * self.unit.cost(op, own)? * self.registers(widest, lanes))
            }),
        };
        let one_at_a_time = || lanes * (self.one_lane(step) + varying().count() as u32 + 1);
        in_registers.map_or_else(one_at_a_time, |cost| cost + resizing.sum::<u32>())
    }

    /// Changing the width of the lanes.
    fn resize(&self, from: u32, to: u32, lanes: u32) -> u32 {
        let (narrow, wide) = (from.min(to), from.max(to));
        if self.unit == VectorUnit::Avx2 && to > from {
            return self.registers(wide, lanes);
        }
        // Each round halves or doubles it.
        (narrow.ilog2()..wide.ilog2()).map(|log| self.registers(2 << log, lanes)).sum()
    }

    fn transfer(&self, transfer: &Transfer, lanes: u32) -> u32 {
        let bits = lane_bits(transfer.ty);
        let price = |op| self.unit.cost(op, bits).map_or(4 * lanes, |cost| cost * self.registers(bits, lanes));
        match transfer.form {
            Form::Adjacent { is_masked, .. } => {
                let reversal = if transfer.is_reversed() { price(LaneOp::Permute) } else { 0 };
                reversal + price(if is_masked { LaneOp::Masked } else { LaneOp::Simple })
            }
            Form::Interleaved { fields, .. } => {
                fields * (price(LaneOp::Simple) + if transfer.is_store { price(interleaving(fields)) } else { 0 })
            }
            Form::Strided(_) => 2 * lanes,
            Form::Indexed { .. } => 3 * lanes,
            Form::Fixed(_) => 0,
        }
    }

    /// What `step` does to a lane, and how many times; `None` if no target has that for vectors.
    fn operation(&self, step: &Step) -> Option<(LaneOp, u32)> {
        use Intrinsic as I;
        let right = || &self.program[step.inputs[1]];
        let constant = || self.program.invariant(step.inputs[1]).and_then(|value| self.scalar.body.as_int(value));
        let is_power_of_two = || constant().and_then(|value| value.to_u64()).is_some_and(u64::is_power_of_two);
        let shift = |amount: &Step| if amount.is_uniform { LaneOp::Shift } else { LaneOp::VariableShift };
        Some(match step.kind {
            Kind::Op(Op::Binary(op), _) => match op {
                BinOp::Mul => (LaneOp::Multiply, 1),
                BinOp::AShr if step.ty == Type::I64 && self.unit != VectorUnit::Neon => (shift(right()), 3),
                BinOp::Shl | BinOp::LShr | BinOp::AShr => (shift(right()), 1),
                BinOp::SDiv | BinOp::SRem if is_power_of_two() => (LaneOp::Shift, 4),
                _ if op.is_division() => constant().map(|_| (LaneOp::DivideByConstant, 1))?,
                BinOp::FDiv => (LaneOp::FloatDivide, 1),
                BinOp::FRem => return None,
                _ => (LaneOp::Simple, 1),
            },
            Kind::Op(Op::Cast(CastOp::SiToFp | CastOp::FpToSi), _) => (LaneOp::ConvertSigned, 1),
            Kind::Op(Op::Cast(CastOp::UiToFp | CastOp::FpToUi), _) => (LaneOp::ConvertUnsigned, 1),
            Kind::Op(Op::ICmp(_), _) => (LaneOp::Compare, 1),
            Kind::Op(Op::Select, _) if step.ty != Type::I1 => (LaneOp::Select, 1),
            Kind::Call(called, _) => match called {
                I::ABS | I::SMAX | I::SMIN | I::UMAX | I::UMIN => (LaneOp::Extremum, 1),
                I::SADD_SAT | I::SSUB_SAT | I::UADD_SAT | I::USUB_SAT => (LaneOp::Saturate, 1),
                I::BITREVERSE | I::CTLZ | I::CTPOP | I::CTTZ => (LaneOp::CountBits, 1),
                I::BSWAP => (LaneOp::Permute, 1),
                I::SQRT => (LaneOp::FloatDivide, 1),
                I::CEIL | I::FLOOR | I::FMA | I::NEARBYINT | I::RINT | I::ROUNDEVEN | I::TRUNC => (LaneOp::Round, 1),
                I::ROUND => (LaneOp::Round, 3),
                I::FSHL | I::FSHR => (shift(&self.program[step.inputs[2]]), 3),
                I::SCMP | I::UCMP => (LaneOp::Compare, 3),
                // Only NEON has these, and x86's code generator does them a lane at a time.
                I::FPTOSI_SAT | I::FPTOUI_SAT if self.unit != VectorUnit::Neon => return None,
                I::FABS | I::FPTOSI_SAT | I::FPTOUI_SAT => (LaneOp::Simple, 1),
                I::FMULADD => (LaneOp::Simple, 2),
                _ => (LaneOp::Simple, 3),
            },
            _ => (LaneOp::Simple, 1),
        })
    }
}

fn interleaving(fields: u32) -> LaneOp {
    if fields == 2 { LaneOp::InterleaveTwo } else { LaneOp::InterleaveMore }
}

fn is_free(step: &Step) -> bool {
    matches!(step.kind, Kind::Op(Op::Freeze | Op::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr), _))
}

fn is_resize(step: &Step) -> bool {
    matches!(step.kind, Kind::Op(Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt), _))
}
