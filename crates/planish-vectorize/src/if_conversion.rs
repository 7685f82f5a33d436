//! If-conversion of one iteration into a [`VPlan`]: branches become masks, and phis become selects.
//!
//! No exit is taken in an iteration that a vector loop does, so a branch that could leave counts as a plain jump.

use planish_analysis::{Expr, Facts, Recurrence};
use planish_ir::{BinOp, Block, Const, Flags, Inst, IntPredicate, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Access, Form, WideAccess};
use super::early_exit;
use super::header_phis::{HeaderPhi, PhiKind, Reduction, ReductionKind};
use super::legality::ScalarLoop;
use super::lookup_table::Lookup;
use super::remarks::{Failure, Reason};
use super::variants::{self, Param, Variant};
use super::vplan::{Kind, Output, StepId, VPlan, lane_bits, lanewise_arity};

/// The lanes in which something runs; `None` for all. It is never poison.
type Mask = Option<StepId>;

struct Lowering<'a> {
    scalar: &'a ScalarLoop<'a>,
    header_phis: &'a [HeaderPhi],
    accesses: &'a [Access],
    wide_accesses: &'a [WideAccess],
    vplan: VPlan,
    /// `None` while its inputs are being lowered.
    values: FxHashMap<Value, Option<StepId>>,
    edges: FxHashMap<(Block, Block), Mask>,
    blocks: FxHashMap<Block, Mask>,
}

pub(super) fn lower(
    scalar: &ScalarLoop<'_>,
    header_phis: &[HeaderPhi],
    accesses: &[Access],
    wide_accesses: &[WideAccess],
) -> Result<VPlan, Failure> {
    let (vplan, values, edges, blocks) = Default::default();
    let mut lowering = Lowering { scalar, header_phis, accesses, wide_accesses, vplan, values, edges, blocks };
    // Arithmetic is lowered on demand. So is a load, if it is needed before its turn.
    for (place, access) in accesses.iter().enumerate() {
        let wide = lowering.wide_access_of(access.inst);
        if !access.is_store {
            lowering.value(access.inst.into(), access.inst)?;
        } else if wide_accesses[wide].members.last().is_some_and(|&(last, _)| last == place) {
            lowering.store(wide, access.inst)?;
        }
    }
    for HeaderPhi { phi, kind } in header_phis {
        let is_counter = matches!(kind, PhiKind::Induction(_));
        let result = (!is_counter).then(|| lowering.value(scalar.next_value(*phi), *phi)).transpose()?;
        lowering.vplan.results.push(result.map(|step| Output { step, extension: None }));
    }
    lowering.early_exits()?;
    Ok(lowering.vplan)
}

impl<'a> Lowering<'a> {
    fn wide_access_of(&self, access: Inst) -> usize {
        let has = |wide: &WideAccess| wide.members.iter().any(|&(place, _)| self.accesses[place].inst == access);
        self.wide_accesses.iter().position(has).expect("each access has a transfer")
    }

    fn reduction_of(&self, inst: Inst) -> Option<&'a Reduction> {
        self.header_phis.iter().find_map(|header_phi| match &header_phi.kind {
            PhiKind::Reduction(reduction) if reduction.members.contains(&inst) => Some(reduction),
            _ => None,
        })
    }

    fn op(&mut self, op: Op, ty: Type, inputs: &[StepId], origin: Inst) -> StepId {
        self.vplan.push(Kind::Op(op, Flags::empty()), ty, inputs, origin)
    }

    fn invariant(&mut self, value: impl Into<Value>, user: Inst) -> StepId {
        let (value, body) = (value.into(), self.scalar.body);
        self.vplan.push(Kind::Invariant(value), body.ty(value), &[], user)
    }

    fn value(&mut self, value: Value, user: Inst) -> Result<StepId, Failure> {
        if let Some(&known) = self.values.get(&value) {
            return known.ok_or(Reason::UnsupportedPhi.at(user));
        }
        self.values.insert(value, None);
        let step = match value.as_inst().filter(|_| !self.scalar.is_invariant(value)) {
            Some(inst) => self.inst(inst)?,
            None => self.invariant(value, user),
        };
        self.values.insert(value, Some(step));
        Ok(step)
    }

    fn operands(&mut self, inst: Inst, count: usize) -> Result<SmallVec<[StepId; 3]>, Failure> {
        self.scalar.body.operands(inst).take(count).map(|operand| self.value(operand, inst)).collect()
    }

    fn inst(&mut self, inst: Inst) -> Result<StepId, Failure> {
        let body = self.scalar.body;
        let (op, ty, mut flags) = (body.op(inst), body.ty(inst), body.flags(inst));
        let reduction = self.reduction_of(inst);
        if reduction.is_some_and(|reduction| !matches!(reduction.kind, ReductionKind::MinMax(_))) {
            // A partial result may overflow where the running one does not.
            flags.remove(Flags::POISONING);
        }
        match op {
            Op::Phi if body.block_of(inst) == self.scalar.candidate.header => self.header_phi(inst),
            Op::Phi => self.blend(inst, reduction),
            Op::Select if let Some(reduction) = reduction => self.reducing_select(inst, reduction, flags),
            Op::Load(_) => self.load(inst),
            Op::Call(..) => match body.intrinsic(inst).and_then(|called| Some((called, lanewise_arity(called)?))) {
                Some((called, arity)) => {
                    let inputs = self.operands(inst, arity)?;
                    Ok(self.vplan.push(Kind::Call(called, flags), ty, &inputs, inst))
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
                Ok(self.vplan.push(Kind::Op(op, flags), ty, &inputs, inst))
            }
        }
    }

    fn variant_call(&mut self, call: Inst) -> Result<StepId, Failure> {
        let ScalarLoop { symbols, body, candidate, .. } = *self.scalar;
        let mut variants = variants::of(symbols, body, call, candidate.unit, candidate.library);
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
                *input = self.op(Op::Freeze, self.vplan[*input].ty, &[*input], call);
            }
            inputs.push(mask);
        }
        Ok(self.vplan.push(Kind::Variant(variants), body.ty(call), &inputs, call))
    }

    fn header_phi(&mut self, phi: Inst) -> Result<StepId, Failure> {
        let place =
            self.header_phis.iter().position(|header_phi| header_phi.phi == phi).expect("each phi was classified");
        let ty = self.scalar.body.ty(phi);
        Ok(match &self.header_phis[place].kind {
            PhiKind::Induction(Recurrence { start, step }) if let Some(base) = start.base() => {
                let offsets = Kind::Induction(Recurrence { start: start.without_base(), step: step.clone() });
                let inputs = [self.invariant(base, phi), self.vplan.push(offsets, Type::I64, &[], phi)];
                self.op(Op::Gep(Type::I8), ty, &inputs, phi)
            }
            PhiKind::Induction(counter) => self.vplan.push(Kind::Induction(counter.clone()), ty, &[], phi),
            PhiKind::Reduction(found) => self.vplan.push(Kind::Accumulator(place), found.kind.lane_type(ty), &[], phi),
            PhiKind::Channel(_) => self.vplan.push(Kind::Accumulator(place), ty, &[], phi),
            PhiKind::FirstOrderRecurrence => {
                let now = self.value(self.scalar.next_value(phi), phi)?;
                self.vplan.push(Kind::FirstOrderRecurrence(place), ty, &[now], phi)
            }
        })
    }

    /// One arm of the select or phi `choice`. An any-of reduction records only that it was assigned, and a find-last
    /// reduction in which iteration.
    fn arm(&mut self, value: Value, choice: Inst, reduction: Option<&Reduction>) -> Result<StepId, Failure> {
        let assigned = reduction.filter(|reduction| !reduction.members.iter().any(|&member| value == member));
        Ok(match assigned.map(|reduction| &reduction.kind) {
            Some(ReductionKind::AnyOf(_)) => self.invariant(Const::TRUE, choice),
            Some(&ReductionKind::FindLastIv(_, stamp)) => {
                let one = Expr::constant(lane_bits(stamp), 1);
                self.vplan.push(Kind::Induction(Recurrence { start: one.clone(), step: one }), stamp, &[], choice)
            }
            _ => self.value(value, choice)?,
        })
    }

    fn reducing_select(&mut self, select: Inst, reduction: &Reduction, flags: Flags) -> Result<StepId, Failure> {
        let [condition, if_true, if_false] = self.scalar.body.first_operands(select);
        let mut inputs = [
            self.value(condition, select)?,
            self.arm(if_true, select, Some(reduction))?,
            self.arm(if_false, select, Some(reduction))?,
        ];
        // Freeze poison that the scalar loop would have hidden by a later assignment or by short-circuiting, since it
        // would survive in its own lane.
        let exposed = match reduction.kind {
            ReductionKind::AnyOf(_) | ReductionKind::FindLastIv(..) => Some(0),
            ReductionKind::Binary(BinOp::And) if reduction.members.iter().any(|&member| condition == member) => Some(1),
            ReductionKind::Binary(BinOp::Or) if reduction.members.iter().any(|&member| condition == member) => Some(2),
            _ => None,
        };
        if let Some(place) = exposed {
            inputs[place] = self.op(Op::Freeze, Type::I1, &[inputs[place]], select);
        }
        Ok(self.choice(inputs, Some(reduction), flags, select))
    }

    /// `select inputs`. `c ? sum + x : sum` becomes `sum + (c ? x : 0)`, which takes the select off the loop-carried
    /// chain.
    fn choice(&mut self, inputs: [StepId; 3], reduction: Option<&Reduction>, flags: Flags, origin: Inst) -> StepId {
        let ty = self.vplan[inputs[1]].ty;
        for (changed, kept) in [(1, 2), (2, 1)].into_iter().filter(|_| reduction.is_some()) {
            let step = &self.vplan[inputs[changed]];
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
        self.vplan.push(Kind::Op(Op::Select, if ty.is_float() { flags } else { Flags::empty() }), ty, &inputs, origin)
    }

    fn blend(&mut self, phi: Inst, reduction: Option<&Reduction>) -> Result<StepId, Failure> {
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

    fn block_mask(&mut self, block: Block) -> Result<Mask, Failure> {
        if self.scalar.always_runs(block) {
            return Ok(None);
        }
        if let Some(&known) = self.blocks.get(&block) {
            return Ok(known);
        }
        let (body, mut masks) = (self.scalar.body, SmallVec::<[Mask; 2]>::new());
        // Go by the loop's block order, since that of the predecessors depends on earlier edits.
        for &source in self.scalar.loops.blocks(body, self.scalar.candidate.of) {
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

    fn edge_mask(&mut self, source: Block, target: Block) -> Result<Mask, Failure> {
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
    fn condition(&mut self, branch: Inst, target: Block) -> Result<Option<StepId>, Failure> {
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
        if !is_negated {
            return Ok(Some(holds));
        }
        let all = self.invariant(Const::TRUE, branch);
        Ok(Some(self.op(Op::Binary(BinOp::Xor), Type::I1, &[holds, all], branch)))
    }

    fn early_exits(&mut self) -> Result<(), Failure> {
        let (body, mut masks) = (self.scalar.body, SmallVec::<[StepId; 2]>::new());
        for (source, target) in early_exit::uncounted(self.scalar) {
            let branch = body.terminator(source);
            let mut leaves = self.value(body.operand(branch, 0), branch)?;
            if body.operand(branch, 1) != target {
                let all = self.invariant(Const::TRUE, branch);
                leaves = self.op(Op::Binary(BinOp::Xor), Type::I1, &[leaves, all], branch);
            }
            // It may be poison in the lanes after one that leaves.
            masks.push(self.op(Op::Freeze, Type::I1, &[leaves], branch));
        }
        let backedge = body.terminator(self.scalar.candidate.latch);
        if let Some(mask) = self.any_of(masks, backedge) {
            self.vplan.push(Kind::Exit, Type::I1, &[mask], backedge);
        }
        Ok(())
    }

    fn mask_of(&mut self, access: Inst) -> Result<Mask, Failure> {
        self.block_mask(self.scalar.body.block_of(access))
    }

    fn load(&mut self, inst: Inst) -> Result<StepId, Failure> {
        if let Some(lookup) = Lookup::of(self.scalar, inst) {
            return self.lookup(&lookup, inst);
        }
        let place = self.wide_access_of(inst);
        let WideAccess { form, members, ty, is_gathered, .. } = &self.wide_accesses[place];
        let (mut inputs, mut fields) = (SmallVec::<[StepId; 2]>::new(), 1);
        match *form {
            Form::Uniform(_) => return Ok(self.vplan.push(Kind::UniformLoad(place), *ty, &[], inst)),
            Form::Gather { index, .. } => inputs.push(self.value(index, inst)?),
            Form::Interleaved { fields: count, .. } => fields = count,
            Form::Consecutive { .. } | Form::Cyclic(..) | Form::Strided(_) => {}
        }
        if *is_gathered || matches!(form, Form::Consecutive { is_masked: true, .. }) {
            inputs.extend(self.mask_of(inst)?);
        }
        let known = self.vplan.steps.iter().position(|step| matches!(step.kind, Kind::Load(other) if other == place));
        let memory = known.unwrap_or_else(|| self.vplan.push_records(Kind::Load(place), *ty, fields, &inputs, inst));
        if fields == 1 {
            return Ok(memory);
        }
        let &(_, field) = members.iter().find(|member| self.accesses[member.0].inst == inst).expect("it is a member");
        Ok(self.vplan.push(Kind::Pick(SmallVec::from_elem(field, 1)), *ty, &[memory], inst))
    }

    fn lookup(&mut self, lookup: &Lookup, load: Inst) -> Result<StepId, Failure> {
        let (index, mut found) = (self.value(lookup.index, load)?, self.invariant(lookup.default, load));
        for &(at, entry) in &lookup.exceptions {
            let at = self.invariant(self.scalar.symbols.int(self.vplan[index].ty, at), load);
            let inputs =
                [self.op(Op::ICmp(IntPredicate::Eq), Type::I1, &[index, at], load), self.invariant(entry, load), found];
            found = self.op(Op::Select, self.vplan[found].ty, &inputs, load);
        }
        Ok(found)
    }

    fn store(&mut self, place: usize, last: Inst) -> Result<(), Failure> {
        let (wide, body) = (&self.wide_accesses[place], self.scalar.body);
        let mut members = wide.members.clone();
        members.sort_by_key(|&(_, field)| field);
        let stores: SmallVec<[Inst; 4]> = members.iter().map(|&(member, _)| self.accesses[member].inst).collect();
        let mut inputs = SmallVec::<[StepId; 4]>::new();
        match wide.form {
            Form::Uniform(_) => return Ok(()),
            Form::Consecutive { is_masked, .. } => {
                inputs.push(self.value(body.operand(stores[0], 0), last)?);
                for &store in &stores[1..] {
                    let (later, mask) = (self.value(body.operand(store, 0), last)?, self.mask_of(store)?);
                    inputs[0] =
                        mask.map_or(later, |mask| self.op(Op::Select, wide.ty, &[mask, later, inputs[0]], store));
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
        self.vplan.push(Kind::Store(place), Type::VOID, &inputs, last);
        Ok(())
    }
}
