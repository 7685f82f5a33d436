//! The loop that runs steps, and the steps on registers.

use planish_eval::{NoValue, integer};
use planish_ir::{Flags, Int};
use smallvec::SmallVec;

use super::{Machine, Stop};
use crate::code::{Code, EdgeId, Index, Lanewise, Reg, Step, Switch};
use crate::fault::{Fault, Result, Rule, require};
use crate::lanes::{Bits, LaneOp, Operation};
use crate::memory::{Byte, ObjectKind};
use crate::value::{Lane, Mode, Scalar, State, Word, low_bits, mix};

/// What follows a step.
pub(super) enum Flow {
    Next,
    Edge(EdgeId),
    /// The frames have changed, or there is something to report.
    Leave,
}

impl<'p> Machine<'p> {
    /// Runs until the function of the latest [`Self::call`] ends, or until something external is called.
    pub fn run(&mut self) -> Result<Stop<'p>> {
        loop {
            if let Some(stop) = self.pending.take() {
                return Ok(stop);
            }
            let linked = self.frames.last().ok_or(Fault::Unsupported("running with no call in progress"))?.linked;
            loop {
                self.spend(1)?;
                if let Some(trace) = &mut self.trace {
                    trace.visit(linked.first_site + self.pc);
                }
                match self.step(linked.code, &linked.code.steps[self.pc])? {
                    Flow::Next => self.pc += 1,
                    Flow::Edge(edge) => self.follow(linked.code, edge),
                    Flow::Leave => break,
                }
            }
        }
    }

    #[inline]
    pub(super) fn follow(&mut self, code: &Code, edge: EdgeId) {
        let edge = &code.edges[edge as usize];
        self.pc = edge.target as usize;
        match code.moves[edge.moves.start as usize..edge.moves.end as usize] {
            [] => {}
            [(destination, source)] => self.set(destination, self.get(source)),
            // Phis read their inputs all at once.
            ref moves => {
                let mut inputs = std::mem::take(&mut self.scratch);
                inputs.extend(moves.iter().map(|&(_, source)| self.get(source)));
                moves.iter().zip(inputs.drain(..)).for_each(|(&(destination, _), word)| self.set(destination, word));
                self.scratch = inputs;
            }
        }
        if let (Some((parallel_loop, is_first)), Some((_, log))) = (edge.iterates, self.scope_logs.last_mut()) {
            log.begin_iteration(parallel_loop, is_first, self.memory.tick());
        }
    }

    #[inline(always)]
    fn step(&mut self, code: &'p Code, step: &'p Step) -> Result<Flow> {
        match *step {
            Step::Binary { op, flags, width, result, a, b } => {
                let (a, b) = (self.get(a), self.get(b));
                let word = if a.is_known() && b.is_known() {
                    let value = integer::binary(op, flags, &narrow(a, width), &narrow(b, width));
                    require(value != Err(NoValue::Undefined), Rule::Division)?;
                    Word::computed(value, a.input.max(b.input))
                } else {
                    self.on_words(LaneOp::Binary(op), flags, width, &[(a, width), (b, width)])?
                };
                self.set(result, word);
            }
            Step::ICmp { predicate, flags, width, result, a, b } => {
                let (a, b) = (self.get(a), self.get(b));
                let word = if a.is_known() && b.is_known() {
                    self.trace.iter_mut().for_each(|trace| trace.compare(a, b, width));
                    let holds = integer::compare(predicate, flags, &narrow(a, width), &narrow(b, width));
                    Word::computed(holds.map(Int::from_bool), a.input.max(b.input))
                } else {
                    self.on_words(LaneOp::ICmp(predicate), flags, 1, &[(a, width), (b, width)])?
                };
                self.set(result, word);
            }
            Step::Resize { op, flags, from, to, result, value } => {
                let value = self.get(value);
                let word = match value.is_known() {
                    true => Word::computed(integer::cast(op, flags, &narrow(value, from), to.min(64)), value.input),
                    false => self.on_words(LaneOp::Cast(op), flags, to, &[(value, from)])?,
                };
                self.set(result, word);
            }
            Step::Select { width, result, condition, a, b } => {
                let (condition, a, b) = (self.get(condition), self.get(a), self.get(b));
                let word = match condition.bits {
                    _ if !condition.is_known() => {
                        self.on_words(LaneOp::Select, Flags::empty(), width, &[(condition, 1), (a, width), (b, width)])?
                    }
                    0 => b,
                    _ => a,
                };
                self.set(result, word);
            }
            Step::Copy { result, value, words: 1 } => self.set(result, self.get(value)),
            Step::Gep(ref gep) => self.gep(gep)?,
            Step::NoUndef { value, words } => check_defined(&self.words(value)[..words as usize])?,
            Step::Load { result, pointer, scalar, align } => {
                let word = self.load_word(self.get(pointer), scalar, align, code.notes(self.pc))?;
                self.set(result, word);
            }
            Step::Store { value, pointer, width, align } => {
                self.store_word(self.get(value), self.get(pointer), width, align, code.notes(self.pc))?;
            }
            Step::ResetSlot { slot, width, is_live } => {
                self.set(slot, if is_live { uninitialized(width) } else { Word::POISON });
                self.set(slot.after(1), Word::new(is_live.into()));
            }
            Step::StoreSlot { slot, value } => {
                require(self.get(slot.after(1)).bits != 0, Rule::OutsideLifetime)?;
                self.set(slot, self.get(value));
            }
            Step::Jump(edge) => return Ok(Flow::Edge(edge)),
            Step::Branch { condition, if_true, if_false } => {
                let is_true = self.evaluator.decide(self.get(condition))? != 0;
                return Ok(Flow::Edge(if is_true { if_true } else { if_false }));
            }
            _ => return self.rarer_step(code, step),
        }
        Ok(Flow::Next)
    }

    #[inline(never)]
    fn rarer_step(&mut self, code: &'p Code, step: &'p Step) -> Result<Flow> {
        let notes = code.notes(self.pc);
        match *step {
            Step::Lanewise(ref lanewise) => self.lanewise(lanewise)?,
            Step::Copy { result, value, words } => self.gather(result, (0..words).map(|word| value.after(word)))?,
            Step::Permute { result, ref sources } => self.gather(result, sources.iter().copied())?,
            Step::Regroup(ref cast) => {
                self.spend((cast.from.bits() / 16).into())?;
                let bits = Bits::pack(
                    cast.from,
                    &self.words(cast.value)[..cast.from.words() as usize],
                    self.memory.encoding.is_big_endian,
                );
                bits.unpack(cast.to, self.words_mut(cast.result));
            }
            Step::Index(ref index) => self.index(index)?,
            Step::Promise { value, ref promised } => self.promise(value, &promised.0, &promised.1)?,
            Step::Assume(condition) => {
                let condition = self.get(condition);
                require(condition.is_defined() && self.evaluator.decide(condition)? != 0, Rule::Assumption)?;
            }
            Step::Guard(condition) if self.evaluator.decide(self.get(condition))? == 0 => {
                return Err(Fault::Unsupported("deoptimization"));
            }
            Step::Guard(_) => {}
            Step::Choose { result, width, bits } => {
                self.set(result, self.evaluator.choice(Int::new(width, bits)).to_word())
            }
            Step::Approximate => self.evaluator.is_approximate = true,

            Step::Alloca(ref alloca) => self.alloca(alloca)?,
            Step::LoadWords { result, pointer, ref shape, align } => {
                self.load_words(result, self.get(pointer), shape, align, notes)?
            }
            Step::StoreWords { value, pointer, ref shape, align } => {
                self.store_words(value, self.get(pointer), shape, align, notes)?
            }
            Step::Masked(ref masked) => self.masked(masked, notes)?,
            Step::Transfer { destination, source, length, may_overlap } => {
                let length = self.evaluator.decide(self.get(length))?;
                self.copy(self.get(destination), self.get(source), length, may_overlap)?;
            }
            Step::Fill { destination, byte, length } => {
                let length = self.evaluator.decide(self.get(length))?;
                self.fill(self.get(destination), self.get(byte), length)?;
            }
            Step::Lifetime { pointer, starts } => self.lifetime(self.get(pointer), starts),
            Step::Invariant { pointer, size, starts } => self.invariant(self.get(pointer), size, starts)?,
            Step::StackSave(result) => self.set(result, self.save_stack()),
            Step::StackRestore(saved) => self.restore_stack(self.get(saved)),
            Step::BeginScope(scope) => {
                let (now, pc) = (self.memory.tick(), self.pc);
                // A copied declaration is a pass's fault, so only a comparison holds the code to it.
                let may_continue =
                    self.mode() != Mode::Program && code.dominated_declarations.binary_search(&pc).is_ok();
                self.scope_logs
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, log)| log.begin_scope(scope, pc, may_continue, now));
            }

            Step::Switch(ref switch) => return self.switch(switch).map(Flow::Edge),
            Step::IndirectBranch { address, ref targets } => {
                let address = self.get(address);
                require(address.is_defined(), Rule::BranchOnPoison)?;
                let label = self.memory.object_at(address.bits)?.map(|object| self.memory[object].kind);
                let target = targets.iter().find(|&&(block, _)| label == Some(ObjectKind::Label(block)));
                return Ok(Flow::Edge(target.ok_or(Rule::IndirectBranch)?.1));
            }
            Step::Call(ref site) => return self.call_from(code, site).map(|()| Flow::Leave),
            Step::Return(value) => return self.return_from(code, value).map(|()| Flow::Leave),
            Step::Resume(exception) => return self.resume(self.get(exception)).map(|()| Flow::Leave),
            Step::Fail(fault) => return Err(fault),
            _ => unreachable!("`step` runs the common steps"),
        }
        Ok(Flow::Next)
    }

    /// The general way to do an operation on single words, each given with its width.
    #[cold]
    fn on_words(&mut self, op: LaneOp, flags: Flags, width: u32, args: &[(Word, u32)]) -> Result<Word> {
        let lanes: SmallVec<[Lane; 3]> = args.iter().map(|&(word, width)| Lane::from_word(word, width)).collect();
        let operation = Operation::new(op, flags, Scalar::int(args[0].1), Scalar::int(width));
        Ok(self.apply(&operation, &lanes)?.to_word())
    }

    fn apply(&mut self, operation: &Operation, args: &[Lane]) -> Result<Lane> {
        if let LaneOp::ICmp(predicate) = operation.op {
            let (a, b) = (args[0].to_word(), args[1].to_word());
            self.trace.iter_mut().for_each(|trace| trace.compare(a, b, operation.operand.width));
            if (a.state | b.state) == State::ADDRESS
                && let Some(holds) = self.compare_addresses(predicate, a, b)
            {
                return Ok(Lane::from_bool(holds));
            }
        }
        self.evaluator.apply(operation, args)
    }

    fn lanewise(&mut self, step: &Lanewise) -> Result<()> {
        let words = step.operation.result.words();
        self.spend(u64::from(2 * step.lanes * words.max(step.operation.operand.words()).pow(2)))?;
        for index in 0..step.lanes {
            let args: SmallVec<[Lane; 3]> =
                step.operands.iter().map(|it| self.lane(it.lane(index), it.width)).collect();
            self.apply(&step.operation, &args)?.write(self.words_mut(step.result.after(index * words)));
        }
        Ok(())
    }

    fn gather(&mut self, result: Reg, sources: impl ExactSizeIterator<Item = Reg>) -> Result<()> {
        self.spend(sources.len() as u64 / 4)?;
        sources.enumerate().for_each(|(word, source)| self.set(result.after(word as u32), self.get(source)));
        Ok(())
    }

    fn index(&mut self, step: &Index) -> Result<()> {
        let Index { result, vector, part, index, inserted } = *step;
        let (words, index) = (part.scalar.words(), self.lane(index.reg, index.width));
        let is_usable = index.is_known() || !self.evaluator.is_source() && !index.is_poison();
        let lane = index.bits.to_u64().filter(|&lane| is_usable && lane < part.lanes.into()).map(|lane| lane as u32);
        match (lane, inserted) {
            (Some(lane), None) => self.gather(result, (0..words).map(|word| vector.after(lane * words + word))),
            (Some(lane), Some(value)) => {
                let source = |at: u32| if at / words == lane { value.after(at % words) } else { vector.after(at) };
                self.gather(result, (0..part.words()).map(source))
            }
            (None, _) => {
                self.words_mut(result)[..if inserted.is_some() { part.words() } else { words } as usize]
                    .fill(Word::POISON);
                Ok(())
            }
        }
    }

    fn switch(&mut self, switch: &Switch) -> Result<EdgeId> {
        let value = self.lane(switch.value.reg, switch.value.width);
        self.evaluator.decide(value.to_word())?;
        if let Some(trace) = self.trace.as_mut().filter(|_| !switch.cases.is_empty()) {
            let (case, _) = &switch.cases[mix(self.evaluator.garbage, self.fuel) as usize % switch.cases.len()];
            trace.compare(value.to_word(), Word::new(case.low_u64()), value.width());
        }
        let found = switch.cases.binary_search_by(|(case, _)| case.unsigned_cmp(&value.bits));
        Ok(found.map_or(switch.default, |index| switch.cases[index].1))
    }
}

/// What a load of `width` bits gives from memory that was never written.
#[inline]
fn uninitialized(width: u32) -> Word {
    let bits = u64::from_le_bytes([Byte::undef().bits; 8]) & low_bits(width);
    Word { unknown: low_bits(width), state: State::UNDEF, ..Word::new(bits) }
}

/// The `min` lets the compiler see that the integer is never a wide one.
#[inline(always)]
fn narrow(word: Word, width: u32) -> Int {
    Int::new(width.min(64), word.bits)
}

#[inline]
pub(super) fn check_defined(words: &[Word]) -> Result<()> {
    for word in words {
        require(!word.is_poison(), Rule::PoisonInNoUndef)?;
        require(word.is_defined(), Rule::UndefInNoUndef)?;
    }
    Ok(())
}
