//! One vector loop.

use planish_ir::{BinOp, CastOp, Flags, Inst, IntPredicate, MdKind, Op, Type, Value};

use super::memory::{self, Place};
use super::writer::Writer;
use super::{Progress, Setup, call, reduce};
use crate::carried::Role;
use crate::cost::Stage;
use crate::program::{Kind, StepId};

struct VectorLoop<'a, 'out> {
    out: &'a mut Writer<'out>,
    setup: &'a Setup<'a>,
    stage: Stage,
    is_backward: bool,
    needed: Vec<StepId>,
    /// For each step, its vector in the part being written.
    vectors: Vec<Option<Value>>,
    /// What a step hands to the next part: a counter's next vector, the last vector of a value that is used one iteration
    /// late, the channels, or what was stored for a load to read.
    handed: Vec<Option<Value>>,
    /// For a counter, what takes it from one vector to the next.
    increments: Vec<Option<Value>>,
}

/// Does the iterations from `before.done` up to `end`, which must be a whole number of passes, and at least one.
/// Returns the carried values.
pub(super) fn write(
    out: &mut Writer<'_>,
    setup: &Setup<'_>,
    stage: Stage,
    before: &Progress,
    end: Value,
) -> Vec<Value> {
    let (plan, none) = (setup.plan, vec![None; setup.plan.program.steps.len()]);
    let (program, needed) = (&plan.program, plan.program.needed());
    let mut this = VectorLoop {
        out,
        setup,
        stage,
        is_backward: plan.is_backward(),
        needed,
        vectors: none.clone(),
        handed: none.clone(),
        increments: none,
    };
    let firsts = this.prepare(before);

    let (entry, top) = (this.out.block(), this.out.start_block("vector.body"));
    let index = this.out.phi(&[(before.done, entry)]);
    let phis: Vec<(StepId, Inst)> =
        firsts.into_iter().map(|(id, first)| (id, this.out.phi(&[(first, entry)]))).collect();
    let phis_of = |id: StepId| phis.iter().filter(move |&&(own, _)| own == id).map(|&(_, phi)| phi);
    phis.iter().for_each(|&(id, phi)| this.handed[id] = Some(phi.into()));
    let mut in_pass = |[start, step]: [Value; 2]| [this.out.advance(start, step, index.into()), step];
    let addresses: Vec<_> = setup.addresses.iter().map(|address| address.map(&mut in_pass)).collect();

    // For each carried value, what each part makes of it.
    let mut results = vec![Vec::new(); plan.carried.len()];
    for part in 0..stage.parts {
        for id in this.needed.clone().into_iter().filter(|&id| program[id].varies()) {
            this.vectors[id] = match program[id].kind {
                Kind::Accumulator(_) => phis_of(id).nth(part as usize).map(Value::from),
                _ => this.step(id, part, &addresses),
            };
        }
        for (parts, result) in results.iter_mut().zip(&program.results) {
            parts.extend(result.map(|result| this.vector(result.step)));
        }
        if let Some(&id) = this.needed.iter().find(|&&id| matches!(program[id].kind, Kind::Channels)) {
            this.handed[id] = results[program.channels[0]].last().copied();
        }
    }

    let VectorLoop { out, needed, handed, .. } = this;
    out.locate(out.body.terminator(plan.shape.latch));
    let pass = out.int(Type::I64, stage.iterations() as i64);
    let next = out.typed(Op::Binary(BinOp::Add), Flags::NUW, Type::I64, &[index.into(), pass]);
    let goes_on = out.inst(Op::ICmp(IntPredicate::Ne), &[next, end]);
    let backedge = out.branch_if(goes_on, top, "vector.end");
    out.body.set_attachment(backedge, MdKind::LOOP, setup.hints.0);
    out.body.add_incoming(index, next, top);
    for id in needed {
        for (part, phi) in phis_of(id).enumerate() {
            let next =
                if let Kind::Accumulator(place) = program[id].kind { Some(results[place][part]) } else { handed[id] };
            out.body.add_incoming(phi, next.expect("it was handed on"), top);
        }
    }

    let after = |(place, parts): (usize, &Vec<Value>)| match (&plan.carried[place].role, before.carried[place]) {
        (Role::Counter(_), first) => first,
        (Role::Reduction(reduction), before) => reduce::finish(out, setup, place, reduction, before, &results),
        (Role::Channel(_), _) => {
            let field = program.channels.iter().position(|&channel| channel == place).expect("it is one of them");
            out.extract(parts[parts.len() - 1], field as u32)
        }
        (Role::Previous, before) => {
            let last = out.extract(parts[parts.len() - 1], stage.lanes - 1);
            let extension = program.results[place].and_then(|result| result.extension);
            extension.map_or(last, |op| out.cast(op, last, out.ty(before)))
        }
    };
    results.iter().enumerate().map(after).collect()
}

impl VectorLoop<'_, '_> {
    /// Writes what comes before the loop, and returns the first value of each phi with the step that it is for.
    fn prepare(&mut self, before: &Progress) -> Vec<(StepId, Value)> {
        let (plan, Stage { lanes, parts }, out) = (self.setup.plan, self.stage, &mut *self.out);
        let (program, mut firsts) = (&plan.program, Vec::new());
        let varying = || self.needed.iter().copied().filter(|&id| program[id].varies());
        let inputs = varying().flat_map(|id| program[id].inputs.iter().copied());
        for id in inputs.chain(program.results.iter().flatten().map(|result| result.step)) {
            if program[id].is_uniform && self.vectors[id].is_none() {
                self.vectors[id] = Some(out.splat(self.setup.scalar(id), lanes));
            }
        }
        for &id in self.needed.iter().filter(|&&id| !program[id].is_uniform) {
            let ty = program[id].ty;
            match program[id].kind {
                Kind::Counter(_) => {
                    let step = self.setup.strides[id].expect("a counter has one");
                    let first = out.advance(self.setup.scalar(id), step, before.done);
                    let increment = out.binary(BinOp::Mul, step, out.int(ty, lanes.into()));
                    let [first, step, increment] = [first, step, increment].map(|value| out.splat(value, lanes));
                    let iterations = (0..lanes).map(|lane| if self.is_backward { lanes - 1 - lane } else { lane });
                    let offsets = out.binary(BinOp::Mul, step, out.numbers(ty, iterations));
                    firsts.push((id, out.binary(BinOp::Add, first, offsets)));
                    self.increments[id] = Some(increment);
                }
                Kind::Accumulator(place) if let Role::Reduction(reduction) = &plan.carried[place].role => {
                    let neutral = out.splat(reduce::neutral(out, &reduction.combine, before.carried[place]), lanes);
                    firsts.extend((0..parts).map(|_| (id, neutral)));
                }
                Kind::Previous(place) => {
                    let last = out.cast(CastOp::Trunc, before.carried[place], ty);
                    firsts.push((id, out.insert(out.poison(out.vector_type(ty, lanes)), lanes - 1, last)));
                }
                Kind::Channels => {
                    let fields: Vec<Value> = program.channels.iter().map(|&place| before.carried[place]).collect();
                    firsts.push((id, out.record(&fields)));
                }
                Kind::Pattern => {
                    let fields: Vec<Value> = program[id].inputs.iter().map(|&field| self.setup.scalar(field)).collect();
                    let (record, count) = (out.record(&fields), program[id].fields);
                    self.vectors[id] = Some(out.shuffle(record, None, (0..count * lanes).map(|at| at % count)));
                }
                Kind::Load(load)
                    if plan.relays.iter().any(|relay| relay.load == load && relay.delay == lanes.into()) =>
                {
                    let address =
                        self.setup.addresses[load].map(|[start, step]| [out.advance(start, step, before.done), step]);
                    let place = Place { address, first: 0, lanes, is_backward: self.is_backward };
                    firsts.push((id, memory::load_vector(out, &plan.transfers[load], &place, None)));
                }
                _ => {}
            }
        }
        firsts
    }

    fn vector(&self, step: StepId) -> Value {
        self.vectors[step].expect("a step comes after its inputs")
    }

    fn step(&mut self, id: StepId, part: u32, addresses: &[Option<[Value; 2]>]) -> Option<Value> {
        let (plan, lanes) = (self.setup.plan, self.stage.lanes);
        let step = &plan.program[id];
        // A `getelementptr` takes scalars beside vectors, and must for the field of a struct.
        let input = |&input: &StepId| match step.kind {
            Kind::Op(Op::Gep(_), _) if plan.program[input].is_uniform => self.setup.scalar(input),
            _ => self.vector(input),
        };
        let inputs: Vec<Value> = step.inputs.iter().map(input).collect();
        let place = |transfer: usize| Place {
            address: addresses[transfer],
            first: part * lanes,
            lanes,
            is_backward: self.is_backward,
        };
        let out = &mut *self.out;
        out.locate(step.origin);
        match step.kind {
            Kind::Counter(_) => {
                let next = out.binary(BinOp::Add, self.handed[id]?, self.increments[id]?);
                self.handed[id].replace(next)
            }
            Kind::Previous(_) => {
                let earlier = self.handed[id].replace(inputs[0])?;
                Some(out.shuffle(earlier, Some(inputs[0]), lanes - 1..2 * lanes - 1))
            }
            Kind::Channels => self.handed[id],
            Kind::Variant(ref variants) => Some(call::write(out, step.origin, variants, &inputs, lanes)),
            Kind::Load(which) => self.handed[id].or_else(|| {
                Some(memory::load_vector(out, &plan.transfers[which], &place(which), inputs.first().copied()))
            }),
            Kind::Pick(ref fields) => {
                let count = plan.program[step.inputs[0]].fields;
                let picks = (0..lanes).flat_map(|lane| fields.iter().map(move |field| lane * count + field));
                Some(out.shuffle(inputs[0], None, picks))
            }
            Kind::Store(which) => {
                memory::store_vector(out, &plan.transfers[which], &place(which), &inputs);
                // A loop with a relay has no other store.
                let loads = self.needed.iter().filter(|&&load| matches!(plan.program[load].kind, Kind::Load(_)));
                loads.for_each(|&load| self.handed[load] = self.handed[load].and(Some(inputs[0])));
                None
            }
            _ => Some(out.compute(step, out.vector_type(step.ty, lanes * step.fields), &inputs)),
        }
    }
}
