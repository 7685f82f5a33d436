//! Decoding calls of the target-independent intrinsics.

use planish_eval::intrinsic::{Reduction, is_lanewise, reduction};
use planish_eval::math::math_function;
use planish_ir::{BinOp, Call, CastOp, Const, ConstKind, Flags, FloatPredicate, Inst, Intrinsic as I, Type, Value};

use super::calls::{type_id, type_info};
use super::decode::{Decoder, INVALID, as_operand};
use super::{Gep, Masked, Operand, Promises, Reg, Step};
use crate::fault::{Fault, Result};
use crate::lanes::LaneOp;
use crate::value::{Part, Scalar, Word};

/// The operation of an intrinsic, or of the constrained form of one, by what follows `llvm.` in its name.
fn approximate(name: &str) -> Option<LaneOp> {
    math_function(name.as_bytes()).map(|(function, _)| LaneOp::Approximate(function))
}

impl Decoder<'_> {
    /// Emits the steps of an intrinsic whose arguments are in `regs`. `false` leaves it as an external call.
    pub(super) fn intrinsic(&mut self, inst: Inst, called: I, call: &Call, regs: &[Reg]) -> Result<bool> {
        let (body, cx) = (self.body, self.symbols.cx());
        let (args, result): (Vec<Value>, _) = (call.args().collect(), self.reg(inst)?);
        let number = |index: usize| body.as_int(args[index]).map(|number| number.low_u64()).ok_or(INVALID);
        let name = &called.name()[I::PREFIX.len()..];
        match called {
            _ if is_lanewise(called) => self.lanewise_call(inst, LaneOp::Call(called), &args, regs)?,
            _ if let Some(op) = approximate(name) => self.lanewise_call(inst, op, &args, regs)?,
            _ if let Some(checked) = called.checked_operator() => self.with_overflow(inst, checked, &args, regs)?,
            _ if let Some(step) = reduction(called) => self.reduce(inst, step, &args, regs)?,
            _ if let Some(name) = name.strip_prefix("experimental.constrained.") => {
                return self.constrained(inst, name, &args, regs);
            }
            I::POWI => {
                let (base, exponent) = (self.typed(args[0])?, self.typed(args[1])?);
                let converted = (self.temporary(base.1.scalar.words())?, Part { lanes: 1, ..base.1 });
                self.lanewise(LaneOp::Cast(CastOp::SiToFp), Flags::empty(), converted, &[exponent]);
                self.lanewise(LaneOp::Approximate(f64::powf), body.flags(inst), (result, base.1), &[base, converted]);
            }
            I::PTRMASK => self.lanewise_call(inst, LaneOp::PtrMask, &args, regs)?,
            I::EXPECT
            | I::EXPECT_WITH_PROBABILITY
            | I::SSA_COPY
            | I::ARITHMETIC_FENCE
            | I::ANNOTATION
            | I::PTR_ANNOTATION
            | I::LAUNDER_INVARIANT_GROUP
            | I::STRIP_INVARIANT_GROUP
            | I::THREADLOCAL_ADDRESS => {
                self.copy(result, args[0])?;
            }
            I::DONOTHING
            | I::SIDEEFFECT
            | I::PREFETCH
            | I::VAR_ANNOTATION
            | I::PSEUDOPROBE
            | I::FAKE_USE
            | I::CODEVIEW_ANNOTATION
            | I::VA_END
            | I::DBG_VALUE
            | I::DBG_DECLARE
            | I::DBG_ASSIGN
            | I::DBG_LABEL => {}
            I::ASSUME => self.assume(call, regs[0])?,
            I::VSCALE => {
                let (width, vscale) = (self.shapes.part(body.ty(inst))?.scalar.width, self.shapes.vscale);
                self.constant(
                    result,
                    if u32::BITS - vscale.leading_zeros() <= width { Word::new(vscale.into()) } else { Word::POISON },
                )?;
            }
            I::EH_TYPEID_FOR => {
                let type_info = type_info(cx, args[0].as_const().ok_or(INVALID)?)?;
                self.constant(result, Word::new(type_id(cx, type_info)))?;
            }
            // The optimizer may give these another answer. This is the one that they have if it does not.
            I::IS_CONSTANT
            | I::OBJECTSIZE
            | I::ALLOW_RUNTIME_CHECK
            | I::ALLOW_UBSAN_CHECK
            | I::EXPERIMENTAL_WIDENABLE_CONDITION => {
                let is_zero = called == I::IS_CONSTANT || called == I::OBJECTSIZE && number(1)? == 1;
                let width = self.shapes.part(body.ty(inst))?.scalar.width;
                self.emit(Step::Choose { result, width: width.min(64), bits: if is_zero { 0 } else { u64::MAX } });
            }
            I::EXPERIMENTAL_GUARD => self.emit(Step::Guard(regs[0])),

            I::MEMCPY
            | I::MEMCPY_INLINE
            | I::MEMCPY_ELEMENT_UNORDERED_ATOMIC
            | I::MEMMOVE
            | I::MEMMOVE_ELEMENT_UNORDERED_ATOMIC => {
                self.note_odd_transfer(call);
                let (length, may_overlap) = (self.size(args[2])?, name.starts_with("memmove"));
                self.emit(Step::Transfer { destination: regs[0], source: regs[1], length, may_overlap });
            }
            I::MEMSET | I::MEMSET_INLINE | I::MEMSET_ELEMENT_UNORDERED_ATOMIC => {
                self.note_odd_transfer(call);
                let length = self.size(args[2])?;
                self.emit(Step::Fill { destination: regs[0], byte: regs[1], length });
            }
            I::LIFETIME_START | I::LIFETIME_END => {
                self.emit(Step::Lifetime { pointer: regs[0], starts: called == I::LIFETIME_START });
            }
            I::INVARIANT_START => {
                self.emit(Step::Invariant { pointer: regs[1], size: number(0)?, starts: true });
                self.constant(result, Word::new(0))?;
            }
            I::INVARIANT_END => self.emit(Step::Invariant { pointer: regs[2], size: number(1)?, starts: false }),
            I::STACKSAVE => self.emit(Step::StackSave(result)),
            I::STACKRESTORE => self.emit(Step::StackRestore(regs[0])),
            I::EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
                for scope in self.annotations.declare_scopes(body, inst) {
                    self.emit(Step::BeginScope(scope));
                }
            }
            I::LOAD_RELATIVE => self.load_relative(inst, &args)?,
            I::MASKED_LOAD | I::MASKED_GATHER => {
                self.copy(result, args[2])?;
                self.masked(call, inst.into(), 0, false)?;
            }
            I::MASKED_STORE | I::MASKED_SCATTER => self.masked(call, args[0], 1, true)?,
            _ => return self.rearrangement(inst, called, &args),
        }
        Ok(true)
    }

    /// A volatile `memcpy` or `memset` may become any volatile accesses, and one whose attributes deny that it writes
    /// may be dropped.
    fn note_odd_transfer(&mut self, call: &Call) {
        let is_volatile = call.args().get(3).is_some_and(|flag| flag == Const::TRUE);
        if is_volatile || !self.symbols.call_memory(call).writes() {
            self.emit(Step::Approximate);
        }
    }

    fn constant(&mut self, result: Reg, word: Word) -> Result<()> {
        let value = self.word(word)?;
        self.emit(Step::Copy { result, value, words: 1 });
        Ok(())
    }

    fn typed_args(&mut self, args: &[Value], regs: &[Reg]) -> Result<Vec<(Reg, Part)>> {
        args.iter().zip(regs).map(|(&arg, &reg)| Ok((reg, self.shapes.part(self.body.ty(arg))?))).collect()
    }

    fn lanewise_call(&mut self, inst: Inst, op: LaneOp, args: &[Value], regs: &[Reg]) -> Result<()> {
        let (result, args) = (self.typed(inst)?, self.typed_args(args, regs)?);
        self.lanewise(op, self.flags(inst), result, &args);
        Ok(())
    }

    fn with_overflow(&mut self, inst: Inst, (op, signed): (BinOp, bool), args: &[Value], regs: &[Reg]) -> Result<()> {
        let (result, args) = (self.reg(inst)?, self.typed_args(args, regs)?);
        let part = args[0].1;
        self.lanewise(LaneOp::Binary(op), Flags::empty(), (result, part), &args);
        let overflow = (result.after(part.words()), Part { scalar: Scalar::int(1), ..part });
        self.lanewise(LaneOp::Overflows(op, signed), Flags::empty(), overflow, &args);
        Ok(())
    }

    /// Combines the start value, if there is one, and then the lanes in order.
    fn reduce(&mut self, inst: Inst, step: Reduction, args: &[Value], regs: &[Reg]) -> Result<()> {
        let (result, args) = (self.typed(inst)?, self.typed_args(args, regs)?);
        let words = result.1.words();
        let mut lanes = args.iter().flat_map(|&(reg, part)| (0..part.lanes).map(move |lane| reg.after(lane * words)));
        self.emit(Step::Copy { result: result.0, value: lanes.next().ok_or(INVALID)?, words });
        let op = match step {
            Reduction::Binary(op) => LaneOp::Binary(op),
            Reduction::Call(called) => LaneOp::Call(called),
        };
        lanes.for_each(|lane| self.lanewise(op, self.body.flags(inst), result, &[result, (lane, result.1)]));
        Ok(())
    }

    /// Always rounds to nearest. Floating-point exceptions are not seen.
    fn constrained(&mut self, inst: Inst, name: &str, args: &[Value], regs: &[Reg]) -> Result<bool> {
        let cx = self.symbols.cx();
        let text = |arg: &Value| match cx.const_kind(arg.as_const()?) {
            ConstKind::Metadata(md) => Some(&**cx.str(md.as_str()?)),
            _ => None,
        };
        let options: Vec<&[u8]> = args.iter().filter_map(text).collect();
        let is_directed =
            |option: &&[u8]| option.starts_with(b"round.") && !matches!(*option, b"round.dynamic" | b"round.tonearest");
        if options.iter().any(is_directed) {
            self.emit(Step::Approximate);
        }
        let plain = || I::from_name(format!("llvm.{name}").as_bytes()).filter(|&plain| is_lanewise(plain));
        let op = match name {
            "fcmp" | "fcmps" => options.first().and_then(|&name| FloatPredicate::from_keyword(name)).map(LaneOp::FCmp),
            _ if let Some(op) = BinOp::from_keyword(name.as_bytes()) => Some(LaneOp::Binary(op)),
            _ if let Some(op) = CastOp::from_keyword(name.as_bytes()).filter(|&op| op != CastOp::Trunc) => {
                Some(LaneOp::Cast(op))
            }
            _ => plain().map(LaneOp::Call).or_else(|| approximate(name)),
        };
        let Some(op) = op else { return Ok(false) };
        self.lanewise_call(inst, op, &args[..args.len() - options.len()], regs).map(|()| true)
    }

    fn assume(&mut self, call: &Call, condition: Reg) -> Result<()> {
        self.emit(Step::Assume(condition));
        for bundle in call.bundles() {
            let operands: Vec<Value> = bundle.operands.collect();
            let number = |index: usize| self.body.as_int(*operands.get(index)?)?.to_u64();
            let defined = Promises { is_defined: true, ..Promises::default() };
            let promises = match (&**self.symbols.str(bundle.tag), number(1)) {
                (b"ignore" | b"cold", _) => continue,
                (b"noundef", _) => defined,
                (b"nonnull", _) => Promises { is_non_null: true, ..defined },
                (b"dereferenceable", Some(dereferenceable)) => Promises { dereferenceable, ..defined },
                (b"align", Some(align)) if align.is_power_of_two() && (operands.len() == 2 || number(2) == Some(0)) => {
                    Promises { align, ..defined }
                }
                _ => {
                    self.emit(Step::Approximate);
                    continue;
                }
            };
            self.promised(*operands.first().ok_or(INVALID)?, promises)?;
        }
        Ok(())
    }

    /// The pointer is the argument at `at`, and the mask the one after it.
    fn masked(&mut self, call: &Call, value: Value, at: usize, is_store: bool) -> Result<()> {
        let cx = self.symbols.cx();
        let arg = |index| call.args().get(index).ok_or(INVALID);
        let ((value, part), pointers, mask) = (self.typed(value)?, self.operand(arg(at)?)?, self.reg(arg(at + 1)?)?);
        if !part.scalar.width.is_multiple_of(8) || part.scalar.width > 64 {
            return Err(Fault::Unsupported("masked accesses to lanes of this width"));
        }
        let align = call.info.attrs.param(cx, at).align(cx).map_or(1, |align| align.bytes());
        self.emit(Step::Masked(Box::new(Masked { value, part, pointers, mask, align, is_store })));
        Ok(())
    }

    fn load_relative(&mut self, inst: Inst, args: &[Value]) -> Result<()> {
        let (result, base, offset) = (self.typed(inst)?, self.operand(args[0])?, self.operand(args[1])?);
        let (entry, index_width) = (self.temporary(1)?, base.width);
        let sum = |result, term: Operand| {
            let (flags, terms) = (Flags::empty(), vec![(term, 1)]);
            Step::Gep(Box::new(Gep { result, base, lanes: 1, flags, index_width, null_is_valid: false, terms }))
        };
        self.emit(sum(entry, offset));
        self.emit(Step::Load { result: entry, pointer: entry, scalar: Scalar::int(32), align: 1 });
        self.emit(sum(result.0, as_operand((entry, self.shapes.part(Type::I32)?))));
        // The result points into another object than the table.
        self.lanewise(LaneOp::Cast(CastOp::IntToPtr), Flags::empty(), result, &[result]);
        Ok(())
    }

    /// The intrinsics that only move or number lanes.
    fn rearrangement(&mut self, inst: Inst, called: I, args: &[Value]) -> Result<bool> {
        if !self.body.ty(inst).is_vector() {
            return Ok(false);
        }
        let (body, vscale, (result, part)) = (self.body, self.shapes.vscale, self.typed(inst)?);
        let position = |index: usize, of: Value| {
            let position = body.as_int(args[index])?.to_u64().and_then(|position| u32::try_from(position).ok())?;
            position.checked_mul(if body.ty(of).is_scalable_vector() { vscale } else { 1 })
        };
        match called {
            I::VECTOR_REVERSE => self.permute(inst, args, |lane| Some(part.lanes - 1 - lane))?,
            I::VECTOR_EXTRACT => self.permute(inst, &args[..1], |lane| position(1, inst.into())?.checked_add(lane))?,
            I::VECTOR_INSERT => {
                let (start, inserted) = (position(2, args[1]).ok_or(INVALID)?, self.typed(args[1])?.1.lanes);
                let source = |lane: u32| lane.checked_sub(start).filter(|&within| within < inserted);
                self.permute(inst, &args[..2], |lane| Some(source(lane).map_or(lane, |within| part.lanes + within)))?;
            }
            I::VECTOR_INTERLEAVE2 => self.permute(inst, args, |lane| Some(lane % 2 * (part.lanes / 2) + lane / 2))?,
            I::STEPVECTOR if part.scalar.width <= 64 => {
                let lanes = (0..part.lanes).map(|lane| self.word(Word::int(part.scalar.width, lane.into())));
                let sources = lanes.collect::<Result<_>>()?;
                self.emit(Step::Permute { result, sources });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
