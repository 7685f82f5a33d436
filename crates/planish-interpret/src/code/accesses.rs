//! Decoding the instructions that make addresses and access memory.

use std::sync::Arc;

use planish_ir::{
    Access, BinOp, CastOp, Flags, GepStep, GepWalk, Inst, Int, IntPredicate, Intrinsic, RmwOp, Type, Value,
};

use super::decode::{Decoder, INVALID, as_operand};
use super::{Alloca, Gep, Operand, Reg, Step};
use crate::fault::{Fault, Result};
use crate::lanes::LaneOp;
use crate::value::{Part, Scalar, Shape, Word};

impl Decoder<'_> {
    pub(super) fn gep(&mut self, inst: Inst, source: Type) -> Result<()> {
        let (cx, flags, ty) = (self.symbols.cx(), self.body.flags(inst), self.body.ty(inst));
        let ((result, part), base) = (self.typed(inst)?, self.operand(self.body.operand(inst, 0))?);
        let index_width = cx.data_layout().index_width(part.scalar.ty.addr_space().unwrap_or(0));
        let (mut walk, mut terms) = (GepWalk::new(cx, source), Vec::new());
        for index in self.body.operands(inst).skip(1) {
            match walk.step(index.as_const()).ok_or(INVALID)? {
                _ if index.as_const().is_some_and(|index| cx.is_zero(index)) => {}
                GepStep::Field(offset) => {
                    let reg = self.word(Word::new(self.shapes.bytes(offset)))?;
                    terms.push((Operand { reg, width: index_width, stride: 0 }, 1));
                }
                GepStep::Stride(stride) => {
                    terms.push((self.gep_index(index, flags, index_width)?, self.shapes.bytes(stride)))
                }
            }
        }
        let null_is_valid = self.null_is_valid(ty);
        self.emit(Step::Gep(Box::new(Gep {
            result,
            base,
            lanes: part.lanes,
            flags,
            index_width,
            null_is_valid,
            terms,
        })));
        Ok(())
    }

    fn gep_index(&mut self, index: Value, flags: Flags, index_width: u32) -> Result<Operand> {
        let (reg, part) = self.typed(index)?;
        if part.scalar.width <= index_width {
            return Ok(as_operand((reg, part)));
        }
        let narrow = (self.temporary(part.lanes)?, Part { scalar: Scalar::int(index_width), ..part });
        let signed = if flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        self.lanewise(LaneOp::Cast(CastOp::Trunc), signed | flags & Flags::NUW, narrow, &[(reg, part)]);
        Ok(as_operand(narrow))
    }

    pub(super) fn alloca(&mut self, inst: Inst, alloca: planish_ir::Alloca) -> Result<()> {
        let (body, count) = (self.body, self.body.operand(inst, 0));
        let (result, pointer) = self.typed(inst)?;
        let step = Alloca {
            result,
            count: self.size(count)?,
            size: self.shapes.bytes(self.symbols.alloc_size(alloca.ty)),
            align: alloca.align.bytes(),
            pointer_width: pointer.scalar.width,
            is_static: body.block_of(inst) == body.entry() && count.as_const().is_some() && !alloca.inalloca,
            has_lifetime_markers: body.users(inst).any(|user| body.intrinsic(user) == Some(Intrinsic::LIFETIME_START)),
        };
        self.emit(Step::Alloca(Box::new(step)));
        Ok(())
    }

    pub(super) fn load(&mut self, result: Reg, pointer: Value, shape: &Arc<Shape>, access: Access) -> Result<()> {
        let (pointer, align) = (self.reg(pointer)?, access.align.bytes());
        self.emit(match single_word(shape) {
            Some(scalar) => Step::Load { result, pointer, scalar, align },
            None => Step::LoadWords { result, pointer, shape: Arc::clone(shape), align },
        });
        Ok(())
    }

    pub(super) fn store(&mut self, value: Reg, pointer: Value, shape: &Arc<Shape>, access: Access) -> Result<()> {
        let (pointer, align) = (self.reg(pointer)?, access.align.bytes());
        self.emit(match single_word(shape) {
            Some(scalar) => Step::Store { value, pointer, width: scalar.width, align },
            None => Step::StoreWords { value, pointer, shape: Arc::clone(shape), align },
        });
        Ok(())
    }

    pub(super) fn read_modify_write(&mut self, inst: Inst, op: RmwOp, access: Access) -> Result<()> {
        let [pointer, value] = self.body.first_operands(inst);
        let (old, shape, operand) = (self.typed(inst)?, self.shape(inst)?, self.typed(value)?);
        let new = (self.temporary(shape.words)?, old.1);
        self.load(old.0, pointer, &shape, access)?;
        let lane_op = match op {
            RmwOp::Xchg => return self.store(operand.0, pointer, &shape, access),
            RmwOp::Add => LaneOp::Binary(BinOp::Add),
            RmwOp::Sub => LaneOp::Binary(BinOp::Sub),
            RmwOp::And | RmwOp::Nand => LaneOp::Binary(BinOp::And),
            RmwOp::Or => LaneOp::Binary(BinOp::Or),
            RmwOp::Xor => LaneOp::Binary(BinOp::Xor),
            RmwOp::FAdd => LaneOp::Binary(BinOp::FAdd),
            RmwOp::FSub => LaneOp::Binary(BinOp::FSub),
            RmwOp::Max => LaneOp::Call(Intrinsic::SMAX),
            RmwOp::Min => LaneOp::Call(Intrinsic::SMIN),
            RmwOp::UMax => LaneOp::Call(Intrinsic::UMAX),
            RmwOp::UMin => LaneOp::Call(Intrinsic::UMIN),
            RmwOp::USubSat => LaneOp::Call(Intrinsic::USUB_SAT),
            RmwOp::FMax => LaneOp::Call(Intrinsic::MAXNUM),
            RmwOp::FMin => LaneOp::Call(Intrinsic::MINNUM),
            RmwOp::FMaximum => LaneOp::Call(Intrinsic::MAXIMUM),
            RmwOp::FMinimum => LaneOp::Call(Intrinsic::MINIMUM),
            RmwOp::UIncWrap | RmwOp::UDecWrap | RmwOp::USubCond => return Err(Fault::Unsupported("this `atomicrmw`")),
        };
        self.lanewise(lane_op, Flags::empty(), new, &[old, operand]);
        if op == RmwOp::Nand {
            let ones = self.typed(self.symbols.const_int(Int::all_ones(old.1.scalar.width)))?;
            self.lanewise(LaneOp::Binary(BinOp::Xor), Flags::empty(), new, &[new, ones]);
        }
        self.store(new.0, pointer, &shape, access)
    }

    pub(super) fn compare_exchange(&mut self, inst: Inst, access: Access) -> Result<()> {
        let [pointer, expected, replacement] = self.body.first_operands(inst);
        let (shape, expected, replacement) = (self.shape(expected)?, self.typed(expected)?, self.typed(replacement)?);
        let (old, new) = ((self.reg(inst)?, expected.1), (self.temporary(shape.words)?, expected.1));
        let is_equal = (old.0.after(shape.words), self.shapes.part(Type::I1)?);
        self.load(old.0, pointer, &shape, access)?;
        self.lanewise(LaneOp::ICmp(IntPredicate::Eq), Flags::empty(), is_equal, &[old, expected]);
        self.lanewise(LaneOp::Select, Flags::empty(), new, &[is_equal, replacement, old]);
        self.store(new.0, pointer, &shape, access)
    }
}

/// The scalar that is all of `shape`, if it takes one word.
fn single_word(shape: &Shape) -> Option<Scalar> {
    let &[part] = &shape.parts[..] else { return None };
    (shape.words == 1 && shape.size == part.scalar.bytes()).then_some(part.scalar)
}
