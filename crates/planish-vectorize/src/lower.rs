//! Turning one iteration into a [`Program`]: branches become masks, and phis become selects.
//!
//! No exit is taken in an iteration that a vector loop does, so a branch that could leave counts as a plain jump.

use planish_analysis::{Expr, Facts, Recurrence};
use planish_ir::{BinOp, Block, Const, Flags, Inst, IntPredicate, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Access, Form, Transfer};
use super::carried::{Carried, Combine, Reduction, Role};
use super::program::{Kind, Output, Program, StepId, lane_bits, lanewise_arity};
use super::refusal::{Reason, Refusal};
use super::shape::Scalar;
use super::variants::{self, Param, Variant};

/// The lanes in which something runs; `None` for all. It is never poison.
type Mask = Option<StepId>;

struct Lowering<'a> {
    scalar: &'a Scalar<'a>,
    carried: &'a [Carried],
    accesses: &'a [Access],
    transfers: &'a [Transfer],
    program: Program,
    /// `None` while its inputs are being lowered.
    values: FxHashMap<Value, Option<StepId>>,
    edges: FxHashMap<(Block, Block), Mask>,
    blocks: FxHashMap<Block, Mask>,
}

pub(super) fn lower(
    scalar: &Scalar<'_>,
    carried: &[Carried],
    accesses: &[Access],
    transfers: &[Transfer],
) -> Result<Program, Refusal> {
    let (program, values, edges, blocks) = Default::default();
    let mut lowering = Lowering { scalar, carried, accesses, transfers, program, values, edges, blocks };
    // Arithmetic is done when it is first needed. So is a load, if that is before its turn.
    for (place, access) in accesses.iter().enumerate() {
        let transfer = lowering.transfer_of(access.inst);
        if !access.is_store {
            lowering.value(access.inst.into(), access.inst)?;
        } else if transfers[transfer].members.last().is_some_and(|&(last, _)| last == place) {
            lowering.store(transfer, access.inst)?;
        }
    }
    for Carried { phi, role } in carried {
        let is_counter = matches!(role, Role::Counter(_));
        let result = (!is_counter).then(|| lowering.value(scalar.next_value(*phi), *phi)).transpose()?;
        lowering.program.results.push(result.map(|step| Output { step, extension: None }));
    }
    Ok(lowering.program)
}

impl<'a> Lowering<'a> {
    fn transfer_of(&self, access: Inst) -> usize {
        let has = |transfer: &Transfer| transfer.members.iter().any(|&(place, _)| self.accesses[place].inst == access);
        self.transfers.iter().position(has).expect("each access has a transfer")
    }

    fn reduction_of(&self, inst: Inst) -> Option<&'a Reduction> {
        self.carried.iter().find_map(|carried| match &carried.role {
            Role::Reduction(reduction) if reduction.members.contains(&inst) => Some(reduction),
            _ => None,
        })
    }

    fn op(&mut self, op: Op, ty: Type, inputs: &[StepId], origin: Inst) -> StepId {
        self.program.push(Kind::Op(op, Flags::empty()), ty, inputs, origin)
    }

    fn invariant(&mut self, value: impl Into<Value>, user: Inst) -> StepId {
        let (value, body) = (value.into(), self.scalar.body);
        self.program.push(Kind::Invariant(value), body.ty(value), &[], user)
    }

    fn value(&mut self, value: Value, user: Inst) -> Result<StepId, Refusal> {
        if let Some(&known) = self.values.get(&value) {
            return known.ok_or(Reason::Carried.at(user));
        }
        self.values.insert(value, None);
        let step = match value.as_inst().filter(|_| !self.scalar.is_invariant(value)) {
            Some(inst) => self.inst(inst)?,
            None => self.invariant(value, user),
        };
        self.values.insert(value, Some(step));
        Ok(step)
    }

    fn operands(&mut self, inst: Inst, count: usize) -> Result<SmallVec<[StepId; 3]>, Refusal> {
        self.scalar.body.operands(inst).take(count).map(|operand| self.value(operand, inst)).collect()
    }

    fn inst(&mut self, inst: Inst) -> Result<StepId, Refusal> {
        let body = self.scalar.body;
        let (op, ty, mut flags) = (body.op(inst), body.ty(inst), body.flags(inst));
        let reduction = self.reduction_of(inst);
        if reduction.is_some_and(|reduction| !matches!(reduction.combine, Combine::Extremum(_))) {
            // A partial result may overflow where the running one does not.
            flags.remove(Flags::POISONING);
        }
        match op {
            Op::Phi if body.block_of(inst) == self.scalar.shape.header => self.carried(inst),
            Op::Phi => self.blend(inst, reduction),
            Op::Select if let Some(reduction) = reduction => self.reducing_select(inst, reduction, flags),
            Op::Load(_) => self.load(inst),
            Op::Call(..) => match body.intrinsic(inst).and_then(|called| Some((called, lanewise_arity(called)?))) {
                Some((called, arity)) => {
                    let inputs = self.operands(inst, arity)?;
                    Ok(self.program.push(Kind::Call(called, flags), ty, &inputs, inst))
                }
                None => self.variant_call(inst),
            },
            _ => {
                let mut inputs = self.operands(inst, usize::MAX)?;
                // What is known of a divisor that is no constant may hold only in the lanes that reach it.
                let facts = Facts::new(self.scalar.symbols, body);
                let may_trap = matches!(op, Op::Binary(op) if op.is_division())
                    && body
                        .as_int(body.operand(inst, 1))
                        .is_none_or(|by| by.to_i64() == Some(-1) || !facts.is_speculatable(inst));
                if may_trap && let Some(mask) = self.block_mask(body.block_of(inst))? {
                    let one = self.invariant(self.scalar.symbols.int(ty, 1), inst);
                    inputs[1] = self.op(Op::Select, ty, &[mask, inputs[1], one], inst);
                }
                Ok(self.program.push(Kind::Op(op, flags), ty, &inputs, inst))
            }
        }
    }

    fn variant_call(&mut self, call: Inst) -> Result<StepId, Refusal> {
        let Scalar { symbols, body, shape, .. } = *self.scalar;
        let mut variants = variants::of(symbols, body, call, shape.unit, shape.library);
        let mask = self.mask_of(call)?;
        let is_usable = |variant: &Variant| {
            let is_right = |(&param, arg)| param == Param::Vector || self.scalar.is_invariant(arg);
            variant.params.iter().zip(body.operands(call)).all(is_right)
                && (mask.is_none() || variant.is_masked || variant.is_speculatable(symbols, body, call))
        };
        variants.retain(is_usable);
        let arity = variants.first().ok_or(Reason::Call.at(call))?.params.len();
        let mut inputs = self.operands(call, arity)?;
        if let Some(mask) = mask {
            // An argument may be poison in the lanes that skip the call, and the callee may branch on it.
            for input in &mut inputs {
                *input = self.op(Op::Freeze, self.program[*input].ty, &[*input], call);
            }
            inputs.push(mask);
        }
        Ok(self.program.push(Kind::Variant(variants), body.ty(call), &inputs, call))
    }

    fn carried(&mut self, phi: Inst) -> Result<StepId, Refusal> {
        let place = self.carried.iter().position(|carried| carried.phi == phi).expect("each phi was classified");
        let ty = self.scalar.body.ty(phi);
        Ok(match &self.carried[place].role {
            Role::Counter(Recurrence { start, step }) if let Some(base) = start.base() => {
                let offsets = Kind::Counter(Recurrence { start: start.without_base(), step: step.clone() });
                let inputs = [self.invariant(base, phi), self.program.push(offsets, Type::I64, &[], phi)];
                self.op(Op::Gep(Type::I8), ty, &inputs, phi)
            }
            Role::Counter(counter) => self.program.push(Kind::Counter(counter.clone()), ty, &[], phi),
            Role::Reduction(found) => {
                self.program.push(Kind::Accumulator(place), found.combine.lane_type(ty), &[], phi)
            }
            Role::Channel(_) => self.program.push(Kind::Accumulator(place), ty, &[], phi),
            Role::Previous => {
                let now = self.value(self.scalar.next_value(phi), phi)?;
                self.program.push(Kind::Previous(place), ty, &[now], phi)
            }
        })
    }

    /// One arm of `choice`. Where a reduction is assigned to, a lane records only that, or when.
    fn arm(&mut self, value: Value, choice: Inst, reduction: Option<&Reduction>) -> Result<StepId, Refusal> {
        let assigned = reduction.filter(|reduction| !reduction.members.iter().any(|&member| value == member));
        Ok(match assigned.map(|reduction| &reduction.combine) {
            Some(Combine::Any(_)) => self.invariant(Const::TRUE, choice),
            Some(&Combine::Last(_, stamp)) => {
                let one = Expr::constant(lane_bits(stamp), 1);
                self.program.push(Kind::Counter(Recurrence { start: one.clone(), step: one }), stamp, &[], choice)
            }
            _ => self.value(value, choice)?,
        })
    }

    fn reducing_select(&mut self, select: Inst, reduction: &Reduction, flags: Flags) -> Result<StepId, Refusal> {
        let [condition, if_true, if_false] = self.scalar.body.first_operands(select);
        let mut inputs = [
            self.value(condition, select)?,
            self.arm(if_true, select, Some(reduction))?,
            self.arm(if_false, select, Some(reduction))?,
        ];
        // Poison that a later assignment, or an earlier decisive value, would have hidden stays in its own lane.
        let exposed = match reduction.combine {
            Combine::Any(_) | Combine::Last(..) => Some(0),
            Combine::Binary(BinOp::And) if reduction.members.iter().any(|&member| condition == member) => Some(1),
            Combine::Binary(BinOp::Or) if reduction.members.iter().any(|&member| condition == member) => Some(2),
            _ => None,
        };
        if let Some(place) = exposed {
            inputs[place] = self.op(Op::Freeze, Type::I1, &[inputs[place]], select);
        }
        Ok(self.choice(inputs, Some(reduction), flags, select))
    }

    /// `select inputs`. Where that either adds to a running sum or leaves it, it chooses what to add instead: then only
    /// the addition waits for the last iteration.
    fn choice(&mut self, inputs: [StepId; 3], reduction: Option<&Reduction>, flags: Flags, origin: Inst) -> StepId {
        let ty = self.program[inputs[1]].ty;
        for (changed, kept) in [(1, 2), (2, 1)].into_iter().filter(|_| reduction.is_some()) {
            let step = &self.program[inputs[changed]];
            if let Kind::Op(op @ Op::Binary(binary @ (BinOp::Add | BinOp::Sub | BinOp::Or | BinOp::Xor)), _) = step.kind
                && let Some(running) = step.inputs.iter().position(|&input| input == inputs[kept])
                && (running == 0 || binary != BinOp::Sub)
            {
                let mut arms = inputs;
                arms[changed] = step.inputs[1 - running];
                arms[kept] = self.invariant(self.scalar.symbols.zero(ty), origin);
                let added = self.op(Op::Select, ty, &arms, origin);
                return self.op(op, ty, &[inputs[kept], added], origin);
            }
        }
        self.program.push(Kind::Op(Op::Select, if ty.is_float() { flags } else { Flags::empty() }), ty, &inputs, origin)
    }

    fn blend(&mut self, phi: Inst, reduction: Option<&Reduction>) -> Result<StepId, Refusal> {
        let body = self.scalar.body;
        let mut blended = None;
        for (value, source) in body.incoming(phi).filter(|&(_, source)| self.scalar.contains(source)) {
            let arm = self.arm(value, phi, reduction)?;
            blended = Some(match blended {
                Some(other)
                    if other != arm
                        && let Some(mask) = self.edge_mask(source, body.block_of(phi))? =>
                {
                    self.choice([mask, arm, other], reduction, Flags::empty(), phi)
                }
                _ => arm,
            });
        }
        Ok(blended.expect("a block of the loop is reached from another"))
    }

    fn block_mask(&mut self, block: Block) -> Result<Mask, Refusal> {
        if self.scalar.always_runs(block) {
            return Ok(None);
        }
        if let Some(&known) = self.blocks.get(&block) {
            return Ok(known);
        }
        let (body, mut masks) = (self.scalar.body, SmallVec::<[Mask; 2]>::new());
        // The order of the predecessors is an accident of the edits so far.
        for &source in self.scalar.loops.blocks(body, self.scalar.shape.of) {
            if body.successors(source).any(|target| target == block) {
                masks.push(self.edge_mask(source, block)?);
            }
        }
        let masks: Option<SmallVec<[StepId; 2]>> = masks.into_iter().collect();
        let mask = masks.and_then(|masks| self.any_of(masks, body.terminator(block)));
        self.blocks.insert(block, mask);
        Ok(mask)
    }

    fn any_of(&mut self, conditions: impl IntoIterator<Item = StepId>, origin: Inst) -> Option<StepId> {
        conditions.into_iter().reduce(|a, b| self.op(Op::Binary(BinOp::Or), Type::I1, &[a, b], origin))
    }

    fn edge_mask(&mut self, source: Block, target: Block) -> Result<Mask, Refusal> {
        if let Some(&known) = self.edges.get(&(source, target)) {
            return Ok(known);
        }
        let branch = self.scalar.body.terminator(source);
        let mask = match (self.block_mask(source)?, self.condition(branch, target)?) {
            // The condition may be poison in the lanes that do not reach it.
            (Some(reached), Some(taken)) => {
                let never = self.invariant(Const::FALSE, branch);
                Some(self.op(Op::Select, Type::I1, &[reached, taken, never], branch))
            }
            (reached, taken) => reached.or(taken),
        };
        self.edges.insert((source, target), mask);
        Ok(mask)
    }

    /// When `branch` goes to `target`; `None` for always.
    fn condition(&mut self, branch: Inst, target: Block) -> Result<Option<StepId>, Refusal> {
        let body = self.scalar.body;
        if body.targets(branch).all(|other| other == target || !self.scalar.contains(other)) {
            return Ok(None);
        }
        let tested = self.value(body.operand(branch, 0), branch)?;
        // The first target is that of a true condition, or the default.
        let is_first = body.operand(branch, 1) == target;
        let (holds, is_negated) = if body.op(branch) == Op::CondBr {
            (tested, !is_first)
        } else {
            let mut matches = SmallVec::<[StepId; 4]>::new();
            for (case, _) in body.cases(branch).filter(|&(_, other)| (other == target) != is_first) {
                let case = self.invariant(case, branch);
                matches.push(self.op(Op::ICmp(IntPredicate::Eq), Type::I1, &[tested, case], branch));
            }
            (self.any_of(matches, branch).expect("the switch has two targets"), is_first)
        };
        let negate = |this: &mut Self| {
            let all = this.invariant(Const::TRUE, branch);
            this.op(Op::Binary(BinOp::Xor), Type::I1, &[holds, all], branch)
        };
        Ok(Some(if is_negated { negate(self) } else { holds }))
    }

    fn mask_of(&mut self, access: Inst) -> Result<Mask, Refusal> {
        self.block_mask(self.scalar.body.block_of(access))
    }

    fn load(&mut self, inst: Inst) -> Result<StepId, Refusal> {
        let place = self.transfer_of(inst);
        let Transfer { form, members, ty, .. } = &self.transfers[place];
        let (input, fields) = match *form {
            Form::Fixed(_) => return Ok(self.program.push(Kind::FixedLoad(place), *ty, &[], inst)),
            Form::Indexed { index, .. } => (Some(self.value(index, inst)?), 1),
            Form::Adjacent { is_masked: true, .. } => (self.mask_of(inst)?, 1),
            Form::Adjacent { .. } | Form::Cyclic(..) | Form::Strided(_) => (None, 1),
            Form::Interleaved { fields, .. } => (None, fields),
        };
        let known = self.program.steps.iter().position(|step| matches!(step.kind, Kind::Load(other) if other == place));
        let memory =
            known.unwrap_or_else(|| self.program.push_records(Kind::Load(place), *ty, fields, input.as_slice(), inst));
        if fields == 1 {
            return Ok(memory);
        }
        let &(_, field) = members.iter().find(|member| self.accesses[member.0].inst == inst).expect("it is a member");
        Ok(self.program.push(Kind::Pick(SmallVec::from_elem(field, 1)), *ty, &[memory], inst))
    }

    fn store(&mut self, place: usize, last: Inst) -> Result<(), Refusal> {
        let (transfer, body) = (&self.transfers[place], self.scalar.body);
        let mut members = transfer.members.clone();
        members.sort_by_key(|&(_, field)| field);
        let stores: SmallVec<[Inst; 4]> = members.iter().map(|&(member, _)| self.accesses[member].inst).collect();
        let mut inputs = SmallVec::<[StepId; 4]>::new();
        match transfer.form {
            Form::Fixed(_) => return Ok(()),
            Form::Adjacent { is_masked, .. } => {
                inputs.push(self.value(body.operand(stores[0], 0), last)?);
                for &store in &stores[1..] {
                    let (later, mask) = (self.value(body.operand(store, 0), last)?, self.mask_of(store)?);
                    inputs[0] =
                        mask.map_or(later, |mask| self.op(Op::Select, transfer.ty, &[mask, later, inputs[0]], store));
                }
                if is_masked {
                    let masks =
                        stores.iter().map(|&store| self.mask_of(store)).collect::<Result<Option<Vec<_>>, _>>()?;
                    inputs.extend(masks.and_then(|masks| self.any_of(masks, last)));
                }
            }
            _ => {
                inputs =
                    stores.iter().map(|&store| self.value(body.operand(store, 0), last)).collect::<Result<_, _>>()?
            }
        }
        self.program.push(Kind::Store(place), Type::VOID, &inputs, last);
        Ok(())
    }
}
