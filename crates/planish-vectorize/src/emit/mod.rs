//! Carrying out a plan. The original loop stays, and starts where the vector loops stop:
//!
//! ```text
//! preheader: too few iterations? ------+
//! checks:    does one fail? -----------+
//! setup:     what never changes        |
//! each stage, if it has a pass to do   |
//! all done? --> the loop's exit        |
//! resume: <----------------------------+
//! the original loop
//! ```

mod call;
mod memory;
pub(crate) mod reduce;
mod stage;
pub(crate) mod writer;

use planish_analysis::{LoopHints, Recurrence};
use planish_ir::{BinOp, Block, Body, Const, FloatPredicate, Inst, IntPredicate, Md, MdKind, Op, Symbols, Type, Value};

use super::Plan;
use super::access::Form;
use super::cost_model::Stage;
use super::header_phis::{HeaderPhi, PhiKind, ReductionKind};
use super::vplan::Kind;
use planish_utils::fold_terminator;
use writer::{Junction, Writer};

/// How far the work has come: the number of iterations done, and then the value of each header phi. Those of the
/// counters are brought up to date only at the end.
#[derive(Clone)]
struct Progress {
    done: Value,
    header_phis: Vec<Value>,
}

/// What all the stages share.
struct Setup<'a> {
    plan: &'a Plan,
    /// The scalar of each uniform step, and the start of each counter.
    scalars: Vec<Option<Value>>,
    /// The step of each counter.
    strides: Vec<Option<Value>>,
    /// For each wide access that moves by a fixed step, its first address and that step.
    addresses: Vec<Option<[Value; 2]>>,
    /// What each induction, or the counter whose last value a reduction finds, starts from and moves by.
    counters: Vec<Option<[Value; 2]>>,
    hints: LoopHints,
}

pub(super) fn vector_loops(body: &mut Body, symbols: &Symbols, plan: &Plan) {
    let (candidate, backedge) = (&plan.candidate, body.terminator(plan.candidate.latch));
    let first = |header_phi: &HeaderPhi| {
        body.incoming_from(header_phi.phi, candidate.preheader).expect("the preheader leads here")
    };
    let start =
        Progress { done: symbols.int(Type::I64, 0).into(), header_phis: plan.header_phis.iter().map(first).collect() };
    let hints = vectorized(symbols, candidate.request.hints);
    body.set_attachment(backedge, MdKind::LOOP, hints.0);

    let (out, mut resume) = (&mut Writer::new(body, symbols, candidate.preheader), Junction::default());
    let available = out.expand(&plan.trip_count.available);
    let fewest = out.int(Type::I64, plan.stages.last().expect("a plan has a stage").min_iterations() as i64);
    let is_short = out.inst(Op::ICmp(IntPredicate::Ult), &[available, fewest]);
    out.skip_if(is_short, &mut resume, &start.header_phis, "vector.guards");
    let fails = emit_runtime_checks(out, plan);
    out.skip_if(fails, &mut resume, &start.header_phis, "vector.setup");

    let setup = Setup::write(out, plan, hints);
    let mut progress = start.clone();
    for &stage in &plan.stages {
        progress = run_stage(out, &setup, stage, available, progress);
    }
    for (place, header_phi) in plan.header_phis.iter().enumerate() {
        match &header_phi.kind {
            PhiKind::Induction(_) => progress.header_phis[place] = setup.counter_at(out, place, progress.done),
            PhiKind::Reduction(reduction) if reduction.may_lose_sign_of_zero => {
                let result = progress.header_phis[place];
                let is_zero = out.inst(Op::FCmp(FloatPredicate::Oeq), &[result, symbols.zero(out.ty(result)).into()]);
                // The result may be poison, which the original loop would only have passed on.
                let is_zero = out.inst(Op::Freeze, &[is_zero]);
                out.skip_if(is_zero, &mut resume, &start.header_phis, "vector.sure");
            }
            _ => {}
        }
    }
    let last_test = plan.trip_count.total.as_ref().map(|total| {
        let total = if *total == plan.trip_count.available { available } else { out.expand(total) };
        let is_finished = out.inst(Op::ICmp(IntPredicate::Eq), &[progress.done, total]);
        leave_if(out, plan, is_finished, &progress.header_phis)
    });

    let (values, last) = (out.join(resume, progress.header_phis, "scalar.resume"), out.block());
    for (header_phi, value) in plan.header_phis.iter().zip(values) {
        body.retain_incoming(header_phi.phi, |_, source| source != last);
        body.add_incoming(header_phi.phi, value, last);
    }
    if let Some(block) = last_test {
        fold_terminator(body, symbols, block);
    }
}

/// Does as many of the `available` iterations as `stage` can.
fn run_stage(out: &mut Writer<'_>, setup: &Setup<'_>, stage: Stage, available: Value, before: Progress) -> Progress {
    // Each stage's pass divides the last one's, so `before.done` is a whole number of them.
    let end = match stage.is_masked {
        true => available,
        false => out.binary(BinOp::And, available, out.int(Type::I64, -(stage.iterations() as i64))),
    };
    let mut next = Junction::default();
    if setup.plan.stages.len() > 1 {
        let is_idle = out.inst(Op::ICmp(IntPredicate::Eq), &[end, before.done]);
        out.skip_if(is_idle, &mut next, &before.header_phis, "vector.start");
    }
    let after = stage::write(out, setup, stage, &before, end);
    // Only a search stops before `end`, and it has one stage.
    Progress { done: after.done, header_phis: out.join(next, after.header_phis, "vector.next") }
}

/// The hints for the loops that one with `hints` becomes.
fn vectorized(symbols: &Symbols, hints: LoopHints) -> LoopHints {
    let cx = symbols.cx();
    let done = cx.md_tuple([cx.md_string("llvm.loop.isvectorized"), Md::from(cx.int(Type::I32, 1))]);
    hints.followup(cx, "llvm.loop.vectorize.followup_all").unwrap_or(hints).replacing(cx, "llvm.loop.vectorize.", done)
}

fn emit_runtime_checks(out: &mut Writer<'_>, plan: &Plan) -> Value {
    let mut any_fails = Const::FALSE.into();
    for check in &plan.checks {
        let sides = [&check.left, &check.right].map(|side| out.expand(side));
        let fails = out.inst(Op::ICmp(IntPredicate::Ult), &sides);
        // The address of an access that never runs may be poison.
        let fails = out.inst(Op::Freeze, &[fails]);
        any_fails = out.inst(Op::Binary(BinOp::Or), &[any_fails, fails]);
    }
    any_fails
}

/// Branches to the loop's exit if `is_finished`, passing the header phis' final values as the live-outs. Returns the
/// block of that branch.
fn leave_if(out: &mut Writer<'_>, plan: &Plan, is_finished: Value, final_values: &[Value]) -> Block {
    let (source, header, latch) = (out.block(), plan.candidate.header, plan.candidate.latch);
    let exit = out.body.successors(latch).find(|&target| target != header).expect("the latch can leave");
    out.branch_if(is_finished, exit, "vector.unfinished");
    for phi in out.body.phis(exit).collect::<Vec<Inst>>() {
        let leaving = out.body.incoming_from(phi, latch).expect("the latch leads here");
        let place = plan
            .header_phis
            .iter()
            .position(|header_phi| out.body.incoming_from(header_phi.phi, latch) == Some(leaving));
        out.body.add_incoming(phi, place.map_or(leaving, |place| final_values[place]), source);
    }
    source
}

impl<'a> Setup<'a> {
    fn write(out: &mut Writer<'_>, plan: &'a Plan, hints: LoopHints) -> Self {
        let mut expand = |moving: &Recurrence| [&moving.start, &moving.step].map(|part| out.expand(part));
        let addresses = plan.wide_accesses.iter().map(|wide| wide.form.address().map(&mut expand)).collect();
        let counter = |header_phi: &'a HeaderPhi| match &header_phi.kind {
            PhiKind::Induction(counter) => Some(counter),
            PhiKind::Reduction(reduction) if let ReductionKind::FindLastIv(counter, _) = &reduction.kind => {
                Some(counter)
            }
            _ => None,
        };
        let counters = plan.header_phis.iter().map(|header_phi| counter(header_phi).map(&mut expand)).collect();
        let none = vec![None; plan.vplan.steps.len()];
        let mut setup = Self { plan, scalars: none.clone(), strides: none, addresses, counters, hints };

        for id in plan.vplan.needed() {
            let step = &plan.vplan[id];
            out.locate(step.origin);
            setup.scalars[id] = match step.kind {
                Kind::Induction(ref counter) => {
                    setup.strides[id] = Some(out.expand(&counter.step));
                    Some(out.expand(&counter.start))
                }
                _ if !step.is_uniform => None,
                Kind::Invariant(value) => Some(value),
                Kind::UniformLoad(place) if let Form::Uniform(address) = &plan.wide_accesses[place].form => {
                    let address = out.expand(address);
                    Some(memory::load(out, &plan.wide_accesses[place], step.ty, address))
                }
                _ => {
                    let inputs: Vec<Value> = step.inputs.iter().map(|&input| setup.scalar(input)).collect();
                    Some(out.compute(step, step.ty, &inputs))
                }
            };
        }
        setup
    }

    fn scalar(&self, step: usize) -> Value {
        self.scalars[step].expect("it is uniform, or a counter")
    }

    /// The value, after `iterations`, of the counter that goes with the header phi at `place`.
    fn counter_at(&self, out: &mut Writer<'_>, place: usize, iterations: Value) -> Value {
        let [start, step] = self.counters[place].expect("it has a counter");
        out.advance(start, step, iterations)
    }
}
