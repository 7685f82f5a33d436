//! Carrying out a plan. The original loop stays, and starts where the vector loops stop:
//!
//! ```text
//! preheader: too few iterations? ------+
//! guards:    does one fail? -----------+
//! setup:     what never changes        |
//! each stage, if it has a pass to do   |
//! all done? --> the loop's exit        |
//! resume: <----------------------------+
//! the original loop
//! ```

mod call;
mod memory;
mod reduce;
mod stage;
mod writer;

use planish_analysis::{LoopHints, Recurrence};
use planish_ir::{BinOp, Block, Body, Const, FloatPredicate, Inst, IntPredicate, Md, MdKind, Op, Symbols, Type, Value};

use super::Plan;
use super::access::Form;
use super::carried::{Carried, Combine, Role};
use super::cost::Stage;
use super::program::Kind;
use planish_utils::fold_terminator;
use writer::{Junction, Writer};

/// How far the work has come: the number of iterations done, and then the value of each carried phi. Those of the
/// counters are brought up to date only at the end.
#[derive(Clone)]
struct Progress {
    done: Value,
    carried: Vec<Value>,
}

/// What all the stages share.
struct Setup<'a> {
    plan: &'a Plan,
    /// The scalar of each uniform step, and the start of each counter.
    scalars: Vec<Option<Value>>,
    /// The step of each counter.
    strides: Vec<Option<Value>>,
    /// For each transfer that moves by a fixed step, its first address and that step.
    addresses: Vec<Option<[Value; 2]>>,
    /// What each carried counter, or the counter whose last value a reduction finds, starts from and moves by.
    counters: Vec<Option<[Value; 2]>>,
    hints: LoopHints,
}

pub(super) fn vector_loops(body: &mut Body, symbols: &Symbols, plan: &Plan) {
    let (shape, backedge) = (&plan.shape, body.terminator(plan.shape.latch));
    let first = |carried: &Carried| body.incoming_from(carried.phi, shape.preheader).expect("the preheader leads here");
    let start = Progress { done: symbols.int(Type::I64, 0).into(), carried: plan.carried.iter().map(first).collect() };
    let hints = vectorized(symbols, shape.request.hints);
    body.set_attachment(backedge, MdKind::LOOP, hints.0);

    let (out, mut resume) = (&mut Writer::new(body, symbols, shape.preheader), Junction::default());
    let available = out.expand(&plan.available);
    let fewest = out.int(Type::I64, plan.stages.last().expect("a plan has a stage").iterations() as i64);
    let is_short = out.inst(Op::ICmp(IntPredicate::Ult), &[available, fewest]);
    out.skip_if(is_short, &mut resume, &start.carried, "vector.guards");
    let fails = any_guard_fails(out, plan);
    out.skip_if(fails, &mut resume, &start.carried, "vector.setup");

    let setup = Setup::write(out, plan, hints);
    let mut progress =
        plan.stages.iter().fold(start.clone(), |before, &stage| run_stage(out, &setup, stage, available, before));
    for (place, carried) in plan.carried.iter().enumerate() {
        match &carried.role {
            Role::Counter(_) => progress.carried[place] = setup.counter_at(out, place, progress.done),
            Role::Reduction(reduction) if reduction.is_unsure_of_zero => {
                let result = progress.carried[place];
                let is_zero = out.inst(Op::FCmp(FloatPredicate::Oeq), &[result, symbols.zero(out.ty(result)).into()]);
                // The result may be poison, which the original loop would only have passed on.
                let is_zero = out.inst(Op::Freeze, &[is_zero]);
                out.skip_if(is_zero, &mut resume, &start.carried, "vector.sure");
            }
            _ => {}
        }
    }
    let last_test = plan.may_finish.then(|| {
        let is_finished = out.inst(Op::ICmp(IntPredicate::Eq), &[progress.done, available]);
        leave_if(out, plan, is_finished, &progress.carried)
    });

    let (values, last) = (out.join(resume, progress.carried, "scalar.resume"), out.block());
    for (carried, value) in plan.carried.iter().zip(values) {
        body.retain_incoming(carried.phi, |_, source| source != last);
        body.add_incoming(carried.phi, value, last);
    }
    last_test.into_iter().for_each(|block| _ = fold_terminator(body, symbols, block));
}

/// Does as many of the `available` iterations as `stage` can.
fn run_stage(out: &mut Writer<'_>, setup: &Setup<'_>, stage: Stage, available: Value, before: Progress) -> Progress {
    // Each stage's pass divides the last one's, so `before.done` is a whole number of them.
    let end = out.binary(BinOp::And, available, out.int(Type::I64, -(stage.iterations() as i64)));
    let mut next = Junction::default();
    if setup.plan.stages.len() > 1 {
        let is_idle = out.inst(Op::ICmp(IntPredicate::Eq), &[end, before.done]);
        out.skip_if(is_idle, &mut next, &before.carried, "vector.start");
    }
    let after = stage::write(out, setup, stage, &before, end);
    Progress { done: end, carried: out.join(next, after, "vector.next") }
}

/// The hints for the loops that one with `hints` becomes.
fn vectorized(symbols: &Symbols, hints: LoopHints) -> LoopHints {
    let cx = symbols.cx();
    let done = cx.md_tuple([cx.md_string("llvm.loop.isvectorized"), Md::from(cx.int(Type::I32, 1))]);
    hints.followup(cx, "llvm.loop.vectorize.followup_all").unwrap_or(hints).replacing(cx, "llvm.loop.vectorize.", done)
}

fn any_guard_fails(out: &mut Writer<'_>, plan: &Plan) -> Value {
    plan.guards.iter().fold(Const::FALSE.into(), |earlier, guard| {
        let sides = [&guard.left, &guard.right].map(|side| out.expand(side));
        let fails = out.inst(Op::ICmp(IntPredicate::Ult), &sides);
        // The address of an access that never runs may be poison.
        let fails = out.inst(Op::Freeze, &[fails]);
        out.inst(Op::Binary(BinOp::Or), &[earlier, fails])
    })
}

/// Goes to the loop's exit if `is_finished`, with what it would have handed to another iteration.
/// Returns the block that tests that.
fn leave_if(out: &mut Writer<'_>, plan: &Plan, is_finished: Value, handed_on: &[Value]) -> Block {
    let (source, header, latch) = (out.block(), plan.shape.header, plan.shape.latch);
    let exit = out.body.successors(latch).find(|&target| target != header).expect("the latch can leave");
    out.branch_if(is_finished, exit, "vector.unfinished");
    for phi in out.body.phis(exit).collect::<Vec<Inst>>() {
        let leaving = out.body.incoming_from(phi, latch).expect("the latch leads here");
        let place = plan.carried.iter().position(|carried| out.body.incoming_from(carried.phi, latch) == Some(leaving));
        out.body.add_incoming(phi, place.map_or(leaving, |place| handed_on[place]), source);
    }
    source
}

impl<'a> Setup<'a> {
    fn write(out: &mut Writer<'_>, plan: &'a Plan, hints: LoopHints) -> Self {
        let mut expand = |moving: &Recurrence| [&moving.start, &moving.step].map(|part| out.expand(part));
        let addresses = plan.transfers.iter().map(|transfer| transfer.form.address().map(&mut expand)).collect();
        let counter = |carried: &'a Carried| match &carried.role {
            Role::Counter(counter) => Some(counter),
            Role::Reduction(reduction) if let Combine::Last(counter, _) = &reduction.combine => Some(counter),
            _ => None,
        };
        let counters = plan.carried.iter().map(|carried| counter(carried).map(&mut expand)).collect();
        let none = vec![None; plan.program.steps.len()];
        let mut setup = Self { plan, scalars: none.clone(), strides: none, addresses, counters, hints };

        for id in plan.program.needed() {
            let step = &plan.program[id];
            out.locate(step.origin);
            setup.scalars[id] = match step.kind {
                Kind::Counter(ref counter) => {
                    setup.strides[id] = Some(out.expand(&counter.step));
                    Some(out.expand(&counter.start))
                }
                _ if !step.is_uniform => None,
                Kind::Invariant(value) => Some(value),
                Kind::FixedLoad(place) if let Form::Fixed(address) = &plan.transfers[place].form => {
                    let address = out.expand(address);
                    Some(memory::load(out, &plan.transfers[place], step.ty, address))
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

    /// The value, after `iterations`, of the counter that goes with the carried value at `place`.
    fn counter_at(&self, out: &mut Writer<'_>, place: usize, iterations: Value) -> Value {
        let [start, step] = self.counters[place].expect("it has a counter");
        out.advance(start, step, iterations)
    }
}
