//! One vector loop.

use planish_ir::{BinOp, CastOp, Const, Flags, Inst, IntPredicate, Intrinsic, MdKind, Op, Type, Value};
use planish_utils::set_branch_weights;

use super::memory::{self, Place};
use super::writer::Writer;
use super::{Progress, Setup, call, reduce};
use crate::cost_model::Stage;
use crate::header_phis::PhiKind;
use crate::vplan::{Kind, StepId};

struct VectorLoop<'a, 'out> {
    out: &'a mut Writer<'out>,
    setup: &'a Setup<'a>,
    stage: Stage,
    is_backward: bool,
    /// In a masked stage, the lanes that have an iteration to do.
    active: Option<Value>,
    needed: Vec<StepId>,
    /// For each step, its vector in the part being written.
    vectors: Vec<Option<Value>>,
    /// What a step carries to the next part: an induction's next vector, the last vector of a first-order recurrence,
    /// the channels, a total, or a stored vector that is forwarded to a load.
    carried_over: Vec<Option<Value>>,
    /// For a counter, what takes it from one vector to the next.
    increments: Vec<Option<Value>>,
}

/// Does the iterations from `before.done` up to `end`, which must be at least one, and whole passes unless the stage
/// is masked.
pub(super) fn write(out: &mut Writer<'_>, setup: &Setup<'_>, stage: Stage, before: &Progress, end: Value) -> Progress {
    let (plan, none) = (setup.plan, vec![None; setup.plan.vplan.steps.len()]);
    let (vplan, needed) = (&plan.vplan, plan.vplan.needed());
    let mut this = VectorLoop {
        out,
        setup,
        stage,
        is_backward: plan.is_backward(),
        active: None,
        needed,
        vectors: none.clone(),
        carried_over: none.clone(),
        increments: none,
    };
    let firsts = this.prepare(before);

    let (entry, top) = (this.out.block(), this.out.start_block("vector.body"));
    let index = this.out.phi(&[(before.done, entry)]);
    let phis: Vec<(StepId, Inst)> =
        firsts.into_iter().map(|(id, first)| (id, this.out.phi(&[(first, entry)]))).collect();
    let phis_of = |id: StepId| phis.iter().filter(move |&&(own, _)| own == id).map(|&(_, phi)| phi);
    for &(id, phi) in &phis {
        this.carried_over[id] = Some(phi.into());
    }
    let mut in_pass = |[start, step]: [Value; 2]| [this.out.advance(start, step, index.into()), step];
    let addresses: Vec<_> = setup.addresses.iter().map(|address| address.map(&mut in_pass)).collect();

    this.active = stage.is_masked.then(|| this.active_lanes(index.into(), end));

    // For each header phi, what each part makes of it.
    let mut results = vec![Vec::new(); plan.header_phis.len()];
    for part in 0..stage.parts {
        for id in this.needed.clone().into_iter().filter(|&id| vplan[id].varies()) {
            this.vectors[id] = match vplan[id].kind {
                Kind::Accumulator(_) => phis_of(id).nth(part as usize).map(Value::from),
                _ => this.step(id, part, &addresses),
            };
        }
        for (parts, result) in results.iter_mut().zip(&vplan.results) {
            parts.extend(result.map(|result| this.vector(result.step)));
        }
        if let Some(&id) = this.needed.iter().find(|&&id| matches!(vplan[id].kind, Kind::Channels)) {
            this.carried_over[id] = results[vplan.channels[0]].last().copied();
        }
    }

    if let Some(active) = this.active {
        for &id in &this.needed {
            if let Kind::Accumulator(place) = vplan[id].kind {
                results[place][0] = this.out.inst(Op::Select, &[active, results[place][0], this.vector(id)]);
            }
        }
    }

    let exit = this.needed.iter().find(|&&id| matches!(vplan[id].kind, Kind::Exit)).map(|&id| this.vector(id));
    let VectorLoop { out, needed, carried_over, .. } = this;
    out.locate(out.body.terminator(plan.candidate.latch));
    let pass = out.int(Type::I64, stage.iterations() as i64);
    let next = out.typed(Op::Binary(BinOp::Add), Flags::NUW, Type::I64, &[index.into(), pass]);
    let mut goes_on =
        out.inst(Op::ICmp(if stage.is_masked { IntPredicate::Ult } else { IntPredicate::Ne }), &[next, end]);
    if let Some(leaving) = exit {
        let none_leaves = out.inst(Op::ICmp(IntPredicate::Eq), &[leaving, out.int(out.ty(leaving), 0)]);
        goes_on = out.binary(BinOp::And, none_leaves, goes_on);
    }
    let backedge = out.branch_if(goes_on, top, "vector.end");
    out.body.set_attachment(backedge, MdKind::LOOP, setup.hints.0);
    if let Some(profile) = plan.candidate.profile.filter(|_| stage.iterations() == plan.stages[0].iterations()) {
        set_branch_weights(out.body, backedge, &profile.backedge_weights(stage.iterations()));
    }
    out.body.add_incoming(index, next, top);
    for id in needed {
        for (part, phi) in phis_of(id).enumerate() {
            let next = if let Kind::Accumulator(place) = vplan[id].kind {
                Some(results[place][part])
            } else {
                carried_over[id]
            };
            out.body.add_incoming(phi, next.expect("it was handed on"), top);
        }
    }

    let done = exit.map_or(end, |leaving| {
        let passed = out.call(Intrinsic::CTTZ, Flags::empty(), &[out.ty(leaving)], &[leaving, Const::FALSE.into()]);
        out.advance(index.into(), out.int(Type::I64, 1), passed.into())
    });
    Progress { done, header_phis: exit_values(out, setup, stage, before, &results) }
}

/// The value of each header phi after the vector loop. `results` has, for each, its vector in every part.
fn exit_values(
    out: &mut Writer<'_>,
    setup: &Setup<'_>,
    stage: Stage,
    before: &Progress,
    results: &[Vec<Value>],
) -> Vec<Value> {
    let (plan, vplan) = (setup.plan, &setup.plan.vplan);
    let after = |(place, parts): (usize, &Vec<Value>)| match (&plan.header_phis[place].kind, before.header_phis[place])
    {
        (PhiKind::Induction(_), first) => first,
        _ if vplan.results[place].is_some_and(|it| matches!(vplan[it.step].kind, Kind::Total(_))) => {
            parts[parts.len() - 1]
        }
        (PhiKind::Reduction(reduction), before) => reduce::finish(out, setup, place, reduction, before, results),
        (PhiKind::Channel(_), _) => {
            let field = vplan.channels.iter().position(|&channel| channel == place).expect("it is one of them");
            out.extract(parts[parts.len() - 1], field as u32)
        }
        (PhiKind::FirstOrderRecurrence, before) => {
            let last = out.extract(parts[parts.len() - 1], stage.lanes - 1);
            let extension = vplan.results[place].and_then(|result| result.extension);
            extension.map_or(last, |op| out.cast(op, last, out.ty(before)))
        }
    };
    results.iter().enumerate().map(after).collect()
}

/// Which of a vector's iterations each lane holds.
fn iterations(lanes: u32, is_backward: bool) -> impl Iterator<Item = u32> {
    (0..lanes).map(move |lane| if is_backward { lanes - 1 - lane } else { lane })
}

impl VectorLoop<'_, '_> {
    /// Writes what comes before the loop, and returns the first value of each phi with the step that it is for.
    fn prepare(&mut self, before: &Progress) -> Vec<(StepId, Value)> {
        let (plan, Stage { lanes, parts, .. }, out) = (self.setup.plan, self.stage, &mut *self.out);
        let (vplan, mut firsts) = (&plan.vplan, Vec::new());
        let varying = || self.needed.iter().copied().filter(|&id| vplan[id].varies());
        let inputs = varying().flat_map(|id| vplan[id].inputs.iter().copied());
        for id in inputs.chain(vplan.results.iter().flatten().map(|result| result.step)) {
            if vplan[id].is_uniform && self.vectors[id].is_none() {
                self.vectors[id] = Some(out.splat(self.setup.scalar(id), lanes));
            }
        }
        for &id in self.needed.iter().filter(|&&id| !vplan[id].is_uniform) {
            let ty = vplan[id].ty;
            match vplan[id].kind {
                Kind::Induction(_) => {
                    let step = self.setup.strides[id].expect("a counter has one");
                    let first = out.advance(self.setup.scalar(id), step, before.done);
                    let increment = out.binary(BinOp::Mul, step, out.int(ty, lanes.into()));
                    let [first, step, increment] = [first, step, increment].map(|value| out.splat(value, lanes));
                    let offsets = out.binary(BinOp::Mul, step, out.numbers(ty, iterations(lanes, self.is_backward)));
                    firsts.push((id, out.binary(BinOp::Add, first, offsets)));
                    self.increments[id] = Some(increment);
                }
                Kind::Accumulator(place) if let PhiKind::Reduction(reduction) = &plan.header_phis[place].kind => {
                    let identity = out.splat(reduce::identity(out, &reduction.kind, before.header_phis[place]), lanes);
                    firsts.extend((0..parts).map(|_| (id, identity)));
                }
                Kind::Total(place) => firsts.push((id, before.header_phis[place])),
                Kind::FirstOrderRecurrence(place) => {
                    let last = out.cast(CastOp::Trunc, before.header_phis[place], ty);
                    firsts.push((id, out.insert(out.poison(out.vector_type(ty, lanes)), lanes - 1, last)));
                }
                Kind::Channels => {
                    let fields: Vec<Value> = vplan.channels.iter().map(|&place| before.header_phis[place]).collect();
                    firsts.push((id, out.record(&fields)));
                }
                Kind::Pattern => {
                    let fields: Vec<Value> = vplan[id].inputs.iter().map(|&field| self.setup.scalar(field)).collect();
                    let (record, count) = (out.record(&fields), vplan[id].fields);
                    self.vectors[id] = Some(out.shuffle(record, None, (0..count * lanes).map(|at| at % count)));
                }
                Kind::Load(load)
                    if plan
                        .forwarded_loads
                        .iter()
                        .any(|forwarded| forwarded.load == load && forwarded.delay == lanes.into()) =>
                {
                    let address =
                        self.setup.addresses[load].map(|[start, step]| [out.advance(start, step, before.done), step]);
                    let place = Place { address, first: 0, lanes, is_backward: self.is_backward, active: None };
                    firsts.push((id, memory::load_vector(out, &plan.wide_accesses[load], &place, &[])));
                }
                _ => {}
            }
        }
        firsts
    }

    /// The lanes of the pass that starts at `index` whose iterations come before `end`.
    fn active_lanes(&mut self, index: Value, end: Value) -> Value {
        let (out, lanes) = (&mut *self.out, self.stage.lanes);
        let left = out.binary(BinOp::Sub, end, index);
        let count = out.call(Intrinsic::UMIN, Flags::empty(), &[Type::I64], &[left, out.int(Type::I64, lanes.into())]);
        let count = out.cast(CastOp::Trunc, count.into(), Type::I8);
        let counts = out.splat(count, lanes);
        out.inst(Op::ICmp(IntPredicate::Ult), &[out.numbers(Type::I8, iterations(lanes, self.is_backward)), counts])
    }

    fn vector(&self, step: StepId) -> Value {
        self.vectors[step].expect("a step comes after its inputs")
    }

    fn step(&mut self, id: StepId, part: u32, addresses: &[Option<[Value; 2]>]) -> Option<Value> {
        let (plan, lanes) = (self.setup.plan, self.stage.lanes);
        let step = &plan.vplan[id];
        // A `getelementptr` takes scalars beside vectors, and must for the field of a struct.
        let input = |&input: &StepId| match step.kind {
            Kind::Op(Op::Gep(_), _) if plan.vplan[input].is_uniform => self.setup.scalar(input),
            _ => self.vector(input),
        };
        let inputs: Vec<Value> = step.inputs.iter().map(input).collect();
        let place = |wide: usize| Place {
            address: addresses[wide],
            first: part * lanes,
            lanes,
            is_backward: self.is_backward,
            active: self.active,
        };
        let out = &mut *self.out;
        out.locate(step.origin);
        match step.kind {
            Kind::Induction(_) => {
                let next = out.binary(BinOp::Add, self.carried_over[id]?, self.increments[id]?);
                self.carried_over[id].replace(next)
            }
            Kind::FirstOrderRecurrence(_) => {
                let earlier = self.carried_over[id].replace(inputs[0])?;
                Some(out.shuffle(earlier, Some(inputs[0]), lanes - 1..2 * lanes - 1))
            }
            Kind::Channels => self.carried_over[id],
            Kind::Exit => Some(out.cast(CastOp::BitCast, inputs[0], Type::int(lanes))),
            Kind::Total(_) => {
                let zero = out.symbols.zero(out.ty(inputs[0])).into();
                let terms = self.active.map_or(inputs[0], |active| out.inst(Op::Select, &[active, inputs[0], zero]));
                self.carried_over[id] =
                    Some(reduce::add_lanes(out, plan.candidate.unit, self.carried_over[id]?, terms));
                self.carried_over[id]
            }
            Kind::Variant(ref variants) => Some(call::write(out, step.origin, variants, &inputs, lanes)),
            Kind::Load(which) => self.carried_over[id]
                .or_else(|| Some(memory::load_vector(out, &plan.wide_accesses[which], &place(which), &inputs))),
            Kind::Pick(ref fields) => {
                let count = plan.vplan[step.inputs[0]].fields;
                let picks = (0..lanes).flat_map(|lane| fields.iter().map(move |field| lane * count + field));
                Some(out.shuffle(inputs[0], None, picks))
            }
            Kind::Store(which) => {
                memory::store_vector(out, &plan.wide_accesses[which], &place(which), &inputs);
                // A loop with a forwarded load has no other store.
                for &load in &self.needed {
                    if matches!(plan.vplan[load].kind, Kind::Load(_)) && self.carried_over[load].is_some() {
                        self.carried_over[load] = Some(inputs[0]);
                    }
                }
                None
            }
            _ => Some(out.compute(step, out.vector_type(step.ty, lanes * step.fields), &inputs)),
        }
    }
}
