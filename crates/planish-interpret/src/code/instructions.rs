//! Decoding an instruction: arithmetic, vectors, aggregates and terminators.

use planish_ir::{AttrKind, Block, CastOp, Inst, Op, Type, Value};

use super::decode::{Decoder, FUNCLETS, INVALID};
use super::{Index, Promises, Reg, Regroup, Step, Switch};
use crate::fault::{Fault, Result, Rule};
use crate::lanes::LaneOp;
use crate::value::Word;

impl Decoder<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) -> Result<()> {
        let body = self.body;
        let operand = |index| body.operand(inst, index);
        let target = |index| body.targets(inst).nth(index).ok_or(INVALID);
        let lane_op = match body.op(inst) {
            Op::Binary(op) => LaneOp::Binary(op),
            Op::FNeg => LaneOp::FNeg,
            Op::ICmp(predicate) => LaneOp::ICmp(predicate),
            Op::FCmp(predicate) => LaneOp::FCmp(predicate),
            Op::Cast(CastOp::BitCast) => return self.bitcast(inst),
            Op::Cast(op) => LaneOp::Cast(op),
            Op::Select => {
                let condition = self.typed(operand(0))?;
                self.for_each_part(LaneOp::Select, inst, &[condition], &[operand(1), operand(2)])?;
                return self.fast_math(inst);
            }
            Op::Freeze => return self.for_each_part(LaneOp::Freeze, inst, &[], &[operand(0)]),
            Op::Phi => return self.fast_math(inst),
            Op::Gep(source) => return self.gep(inst, source),
            Op::Alloca(alloca) => return self.alloca(inst, alloca),
            Op::Load(access) => {
                let (result, shape) = (self.reg(inst)?, self.shape(inst)?);
                self.load(result, operand(0), &shape, access)?;
                self.promise(result, &shape, self.load_promises());
                return Ok(());
            }
            Op::Store(access) => {
                let (value, shape) = (self.reg(operand(0))?, self.shape(operand(0))?);
                return self.store(value, operand(1), &shape, access);
            }
            Op::AtomicRmw(op, access) => return self.read_modify_write(inst, op, access),
            Op::CmpXchg { access, .. } => return self.compare_exchange(inst, access),
            // There is one thread. A landing pad's result is set on the way to it.
            Op::Fence(..) | Op::LandingPad { .. } => return Ok(()),
            Op::ExtractElement | Op::InsertElement => return self.vector_element(inst),
            Op::ShuffleVector => return self.shuffle(inst),
            Op::ExtractValue(path) => {
                let (result, words) = (self.reg(inst)?, self.shape(inst)?.words);
                let offset = self.words_before(body.ty(operand(0)), body.cx().path_indices(path))?;
                let value = self.reg(operand(0))?.after(offset);
                self.emit(Step::Copy { result, value, words });
                return Ok(());
            }
            Op::InsertValue(path) => {
                let (result, offset) =
                    (self.reg(inst)?, self.words_before(body.ty(inst), body.cx().path_indices(path))?);
                self.copy(result, operand(0))?;
                return self.copy(result.after(offset), operand(1));
            }
            Op::Call(..) if self.calls_unwind_resume(inst) => {
                let step = self.resume(operand(0))?;
                self.emit(step);
                return Ok(());
            }
            Op::Call(..) | Op::Invoke(_) => return self.call(inst),
            op => {
                let step = match op {
                    Op::Br => Step::Jump(self.edge(target(0)?)?),
                    Op::CondBr => Step::Branch {
                        condition: self.reg(operand(0))?,
                        if_true: self.edge(target(0)?)?,
                        if_false: self.edge(target(1)?)?,
                    },
                    Op::Switch => self.switch(inst, target(0)?)?,
                    Op::IndirectBr => self.indirect_branch(inst)?,
                    Op::Ret => self.ret(inst)?,
                    Op::Resume => self.resume(operand(0))?,
                    Op::Unreachable => Step::Fail(Rule::Unreachable.into()),
                    Op::CallBr(..) => Step::Fail(Fault::Unsupported("`callbr`")),
                    Op::VaArg => Step::Fail(Fault::Unsupported("`va_arg`")),
                    _ => Step::Fail(FUNCLETS),
                };
                self.emit(step);
                return Ok(());
            }
        };
        let args: Vec<_> = body.operands(inst).map(|operand| self.typed(operand)).collect::<Result<_>>()?;
        let result = self.typed(inst)?;
        self.lanewise(lane_op, self.flags(inst), result, &args);
        Ok(())
    }

    fn ret(&mut self, inst: Inst) -> Result<Step> {
        if self.attrs.has(self.symbols, AttrKind::NoReturn) {
            return Err(Rule::NoReturn.into());
        }
        let Some(value) = self.body.operands(inst).next() else { return Ok(Step::Return(Reg(0))) };
        let promises = Promises::of_attrs(self.symbols, &[self.attrs.ret(self.symbols)]);
        self.promised(value, promises).map(Step::Return)
    }

    /// Whether `inst` is the call that the code generator makes of a `resume`.
    fn calls_unwind_resume(&self, inst: Inst) -> bool {
        let callee = self.body.call(inst).filter(|call| call.args().len() == 1).and_then(|call| call.direct_callee());
        callee.is_some_and(|callee| self.symbols.str(self.symbols.global_name(callee)) == "_Unwind_Resume")
    }

    fn resume(&mut self, exception: Value) -> Result<Step> {
        if !self.shape(exception)?.parts.first().is_some_and(|part| part.scalar.ty.is_ptr()) {
            // A value of this type cannot say which exception it is.
            return self.word(Word::POISON).map(Step::Resume);
        }
        self.reg(exception).map(Step::Resume)
    }

    fn switch(&mut self, inst: Inst, default: Block) -> Result<Step> {
        let mut cases = Vec::new();
        for (case, target) in self.body.cases(inst) {
            cases.push((self.symbols.as_int(case).ok_or(INVALID)?, self.edge(target)?));
        }
        cases.sort_by(|(a, _), (b, _)| a.unsigned_cmp(b));
        let (value, default) = (self.operand(self.body.operand(inst, 0))?, self.edge(default)?);
        Ok(Step::Switch(Box::new(Switch { value, cases, default })))
    }

    fn indirect_branch(&mut self, inst: Inst) -> Result<Step> {
        let mut targets = Vec::new();
        for block in self.body.targets(inst) {
            if let Some(address) = self.body.existing_address(block) {
                targets.push((address, self.edge(block)?));
            }
        }
        Ok(Step::IndirectBranch { address: self.reg(self.body.operand(inst, 0))?, targets: targets.into() })
    }

    fn bitcast(&mut self, inst: Inst) -> Result<()> {
        let operand = self.body.operand(inst, 0);
        let ((result, to), (value, from)) = (self.typed(inst)?, self.typed(operand)?);
        if from.lanes == to.lanes {
            return self.copy(result, operand);
        }
        self.emit(Step::Regroup(Box::new(Regroup { result, value, from, to })));
        Ok(())
    }

    fn words_before(&mut self, mut ty: Type, path: &[u32]) -> Result<u32> {
        let (cx, mut words) = (self.symbols.cx(), 0);
        let element = |ty, index: u32| cx.element_type(ty, index.into()).ok_or(INVALID);
        for &index in path {
            if ty.is_array() {
                words += index * self.shapes.of(element(ty, 0)?)?.words;
            } else {
                for earlier in 0..index {
                    words += self.shapes.of(element(ty, earlier)?)?.words;
                }
            }
            ty = element(ty, index)?;
        }
        Ok(words)
    }

    fn vector_element(&mut self, inst: Inst) -> Result<()> {
        let operands: Vec<Value> = self.body.operands(inst).collect();
        let (result, (vector, part)) = (self.reg(inst)?, self.typed(operands[0])?);
        let inserted = (operands.len() == 3).then(|| self.reg(operands[1])).transpose()?;
        let index = self.operand(operands[operands.len() - 1])?;
        self.emit(Step::Index(Box::new(Index { result, vector, part, index, inserted })));
        Ok(())
    }

    fn shuffle(&mut self, inst: Inst) -> Result<()> {
        let cx = self.symbols.cx();
        let [a, b, mask] = self.body.first_operands(inst);
        let mask = mask.as_const().ok_or(INVALID)?;
        let chosen = |lane: u32| cx.as_u64(cx.splat_value(mask).or_else(|| cx.const_element(mask, lane.into()))?);
        self.permute(inst, &[a, b], |lane| chosen(lane).map(|index| index as u32))
    }

    /// Gives `inst` the lanes that `source` picks from those of `vectors`, end to end. One it does not pick is poison.
    pub(super) fn permute(&mut self, inst: Inst, vectors: &[Value], source: impl Fn(u32) -> Option<u32>) -> Result<()> {
        let (result, part) = self.typed(inst)?;
        let (words, poison) = (part.scalar.words(), self.word(Word::POISON)?);
        let mut lanes = Vec::new();
        for &vector in vectors {
            let (reg, part) = self.typed(vector)?;
            lanes.extend((0..part.lanes).map(|lane| reg.after(lane * words)));
        }
        let word = |index: u32| {
            let lane = source(index / words).and_then(|lane| lanes.get(lane as usize));
            lane.map_or(poison, |lane| lane.after(index % words))
        };
        self.emit(Step::Permute { result, sources: (0..part.words()).map(word).collect() });
        Ok(())
    }
}
