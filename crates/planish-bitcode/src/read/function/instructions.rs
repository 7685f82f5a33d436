//! The record of each instruction.

use planish_ir::{Access, Align, Alloca, AtomicOrdering, Block, Flags, Inst, Op, RmwOp, SyncScope, Type, Unchecked};
use smallvec::SmallVec;

use super::{FunctionReader, Made};
use crate::bitstream::decode_signed;
use crate::codes::function as code;
use crate::read::error::{Fault, Result, entry, require};
use crate::read::fields::{Fields, alignment, keyword, narrow};
use crate::read::operators;
use crate::read::types::{has_values, pointer};

/// An instruction whose operands have been read.
pub(super) struct Decoded {
    pub op: Op,
    /// The result's type, where the operands do not settle it.
    pub ty: Option<Type>,
    pub flag_bits: u64,
}

impl Decoded {
    #[inline]
    fn typed(op: Op, ty: Type) -> Self {
        Self { op, ty: Some(ty), flag_bits: 0 }
    }

    #[inline]
    fn with_flags(self, flag_bits: u64) -> Self {
        Self { flag_bits, ..self }
    }
}

impl From<Op> for Decoded {
    #[inline]
    fn from(op: Op) -> Self {
        Self { op, ty: None, flag_bits: 0 }
    }
}

impl FunctionReader<'_> {
    #[inline]
    pub(super) fn instruction(&mut self, code: u32, fields: &mut Fields) -> Result<()> {
        let block = self.current_block()?;
        let Decoded { op, ty, flag_bits } = match code {
            code::CALL => match self.call(fields)? {
                Some(call) => call,
                None => return Ok(()),
            },
            code::INVOKE => self.invoke(fields)?,
            code::CALL_BR => self.call_br(fields)?,
            code::LOAD | code::ATOMIC_LOAD => self.load(fields, code == code::ATOMIC_LOAD)?,
            code::STORE | code::ATOMIC_STORE => self.store(fields, code == code::ATOMIC_STORE)?,
            code::ALLOCA => self.alloca(fields)?,
            code::CMP_XCHG => self.cmp_xchg(fields)?.into(),
            code::ATOMIC_RMW => self.atomic_rmw(fields)?.into(),
            code::FENCE => Op::Fence(ordering(fields)?, self.sync_scope(fields)?).into(),
            code::PHI => self.phi(fields, block)?,
            code::RET | code::BR | code::SWITCH | code::INDIRECT_BR | code::UNREACHABLE => {
                self.jump(code, fields)?.into()
            }
            code::RESUME | code::LANDING_PAD..=code::CATCH_SWITCH => self.exception_handling(code, fields)?,
            _ => self.computation(code, fields)?,
        };
        let ty =
            ty.or_else(|| self.body.infer_type(op, &self.operands)).ok_or_else(|| ill_typed(op, "no type fits"))?;
        self.body.check_types(op, ty, &self.operands).map_err(|rule| ill_typed(op, rule))?;
        let flags = operators::flags(self.cx, op, ty, flag_bits)?;
        let inst = Unchecked::new(&mut self.body).append(block, op, flags, ty, &self.operands);
        self.made.push(Made::Inst(inst));
        self.current += usize::from(op.is_terminator());
        if ty.is_void() { Ok(()) } else { self.define(inst.into(), ty) }
    }

    /// Adds an instruction that the file has no record for.
    pub(super) fn append(
        &mut self,
        block: Block,
        (op, flags): (Op, Flags),
        ty: Type,
        operands: &[planish_ir::Value],
    ) -> Result<Inst> {
        self.body.check_types(op, ty, operands).map_err(|rule| ill_typed(op, rule))?;
        Ok(Unchecked::new(&mut self.body).append(block, op, flags, ty, operands))
    }

    #[inline]
    fn computation(&mut self, code: u32, fields: &mut Fields) -> Result<Decoded> {
        let types = &self.tables.types;
        Ok(match code {
            code::GEP => {
                let (flag_bits, source) = (fields.next()?, types.next(fields)?);
                while !fields.is_empty() {
                    self.any_operand(fields)?;
                }
                Decoded::from(Op::Gep(source)).with_flags(flag_bits)
            }
            code::UNARY => {
                self.any_operand(fields)?;
                Decoded::from(operators::unary(fields.next()?)?).with_flags(fields.or_zero())
            }
            code::BINARY => {
                let ty = self.alike_operands(fields)?;
                Decoded::typed(operators::binary(self.cx, fields.next()?, ty)?, ty).with_flags(fields.or_zero())
            }
            code::COMPARE => {
                self.alike_operands(fields)?;
                Decoded::from(operators::comparison(fields.next()?)?).with_flags(fields.or_zero())
            }
            code::CAST => {
                self.any_operand(fields)?;
                let ty = types.next(fields)?;
                Decoded::typed(operators::cast(fields.next()?)?, ty).with_flags(fields.or_zero())
            }
            code::SELECT => {
                self.alike_operands(fields)?;
                self.any_operand(fields)?;
                self.operands.rotate_right(1);
                Decoded::from(Op::Select).with_flags(fields.or_zero())
            }
            code::FREEZE => self.any_operand(fields).map(|_| Op::Freeze)?.into(),
            code::VA_ARG => {
                let list = types.next(fields)?;
                self.operand(fields, list)?;
                Decoded::typed(Op::VaArg, types.next(fields)?)
            }
            code::EXTRACT_ELEMENT => {
                self.any_operand(fields)?;
                self.any_operand(fields)?;
                Op::ExtractElement.into()
            }
            code::INSERT_ELEMENT => {
                let vector = self.typed_operand(fields)?;
                self.operand(fields, self.cx.scalar_type(vector))?;
                self.any_operand(fields)?;
                Op::InsertElement.into()
            }
            code::SHUFFLE => {
                self.alike_operands(fields)?;
                let mask = self.values.constant(self.relative_id(fields)?)?;
                self.tables.stream.spend(self.cx.const_operands(mask).len() as u64)?;
                self.operands.push(mask.into());
                Op::ShuffleVector.into()
            }
            code::EXTRACT_VALUE => {
                self.any_operand(fields)?;
                Op::ExtractValue(self.field_path(fields)?).into()
            }
            code::INSERT_VALUE => {
                self.any_operand(fields)?;
                self.any_operand(fields)?;
                Op::InsertValue(self.field_path(fields)?).into()
            }
            _ => return Err(Fault::unknown("record code", code)),
        })
    }

    /// Adds two operands of one type, and returns it.
    #[inline]
    fn alike_operands(&mut self, fields: &mut Fields) -> Result<Type> {
        let ty = self.typed_operand(fields)?;
        self.operand(fields, ty).map(|()| ty)
    }

    fn field_path(&self, fields: &mut Fields) -> Result<planish_ir::FieldPath> {
        let indices: SmallVec<[u32; 4]> = fields.rest().iter().map(|&index| narrow(index)).collect::<Result<_>>()?;
        Ok(self.cx.field_path(&indices))
    }

    /// An even number of fields ends in flags. Inputs are often defined later, so their ids are signed.
    fn phi(&mut self, fields: &mut Fields, block: Block) -> Result<Decoded> {
        let ty = self.tables.types.next(fields)?;
        require(has_values(ty), "a phi has a type that has no values")?;
        let may_expand = self.values.has_retired();
        while fields.len() >= 2 {
            let id = self.values.next_id().wrapping_sub(decode_signed(fields.next()?) as u32);
            let from = self.block(fields.next()?)?;
            let value =
                if may_expand { self.value_on_edge(id, ty, from, block)? } else { self.value_in(id, ty, from)? };
            self.operands.extend([value, from.into()]);
        }
        Ok(Decoded::typed(Op::Phi, ty).with_flags(fields.or_zero()))
    }

    #[inline]
    fn jump(&mut self, code: u32, fields: &mut Fields) -> Result<Op> {
        Ok(match code {
            code::UNREACHABLE => Op::Unreachable,
            code::RET if fields.is_empty() => Op::Ret,
            code::RET => self.any_operand(fields).map(|_| Op::Ret)?,
            code::BR if fields.len() == 1 => self.block_operand(fields).map(|()| Op::Br)?,
            code::BR => {
                self.block_operand(fields)?;
                self.block_operand(fields)?;
                self.operand(fields, Type::I1)?;
                self.operands.rotate_right(1);
                Op::CondBr
            }
            _ => {
                let ty = self.tables.types.next(fields)?;
                self.operand(fields, ty)?;
                while !fields.is_empty() {
                    if code == code::SWITCH && self.operands.len() > 1 {
                        self.operands.push(self.values.constant(fields.next_u32()?)?.into());
                    }
                    self.block_operand(fields)?;
                }
                if code == code::SWITCH { Op::Switch } else { Op::IndirectBr }
            }
        })
    }

    fn exception_handling(&mut self, code: u32, fields: &mut Fields) -> Result<Decoded> {
        match code {
            code::RESUME => return self.any_operand(fields).map(|_| Op::Resume.into()),
            code::LANDING_PAD => return self.landing_pad(fields),
            _ => self.operand(fields, Type::TOKEN)?,
        }
        Ok(Decoded::from(match code {
            code::CLEANUP_RET if fields.is_empty() => Op::CleanupRet,
            code::CLEANUP_RET => self.block_operand(fields).map(|()| Op::CleanupRet)?,
            code::CATCH_RET => self.block_operand(fields).map(|()| Op::CatchRet)?,
            code::CATCH_SWITCH => {
                (0..fields.next()?).try_for_each(|_| self.block_operand(fields))?;
                let unwind = fields.optional().map(|number| self.block(number)).transpose()?;
                self.operands.splice(1..1, unwind.map(Into::into));
                Op::CatchSwitch { has_unwind: unwind.is_some() }
            }
            _ => {
                (0..fields.next()?).try_for_each(|_| self.typed_operand(fields).map(drop))?;
                if code == code::CATCH_PAD { Op::CatchPad } else { Op::CleanupPad }
            }
        }))
    }

    fn landing_pad(&mut self, fields: &mut Fields) -> Result<Decoded> {
        let (ty, cleanup) = (self.tables.types.next(fields)?, fields.flag()?);
        require(has_values(ty), "a landing pad has a type that has no values")?;
        for _ in 0..fields.next()? {
            let is_filter = fields.flag()?;
            require(self.typed_operand(fields)?.is_array() == is_filter, "only a filter clause is an array")?;
        }
        Ok(Decoded::typed(Op::LandingPad { cleanup }, ty))
    }
}

/// Instructions that touch memory.
impl FunctionReader<'_> {
    #[inline]
    fn alloca(&mut self, fields: &mut Fields) -> Result<Decoded> {
        let (ty, count_type) = (self.tables.types.next(fields)?, self.tables.types.next(fields)?);
        self.absolute_operand(fields.next_u32()?, count_type)?;
        // Three flags split the alignment, whose field was widened after them.
        let packed = fields.next()?;
        let [inalloca, explicit_type, swifterror] = [5, 6, 7].map(|bit| packed >> bit & 1 != 0);
        require(explicit_type, "an alloca does not say what it allocates")?;
        let align = self.alignment_or(packed & 0x1f | packed >> 8 << 5, ty, |ty| Some(self.cx.pref_align(ty)))?;
        let addr_space = fields.optional().unwrap_or_else(|| self.cx.data_layout().alloca_addr_space().into());
        Ok(Decoded::typed(Op::Alloca(Alloca { ty, align, inalloca, swifterror }), pointer(addr_space)?))
    }

    #[inline]
    fn load(&mut self, fields: &mut Fields, is_atomic: bool) -> Result<Decoded> {
        self.any_operand(fields)?;
        let ty = self.tables.types.next(fields)?;
        Ok(Decoded::typed(Op::Load(self.access(fields, ty, is_atomic)?), ty))
    }

    #[inline]
    fn store(&mut self, fields: &mut Fields, is_atomic: bool) -> Result<Decoded> {
        self.any_operand(fields)?;
        let ty = self.typed_operand(fields)?;
        self.operands.swap(0, 1);
        Ok(Decoded::typed(Op::Store(self.access(fields, ty, is_atomic)?), Type::VOID))
    }

    #[inline]
    fn access(&self, fields: &mut Fields, ty: Type, is_atomic: bool) -> Result<Access> {
        let align = self.alignment_or(fields.next()?, ty, |ty| Some(self.cx.abi_align(ty)))?;
        let access = Access { volatile: fields.flag()?, ..Access::simple(align) };
        if is_atomic { self.atomic(access, fields) } else { Ok(access) }
    }

    fn atomic(&self, access: Access, fields: &mut Fields) -> Result<Access> {
        Ok(Access { ordering: Some(ordering(fields)?), scope: self.sync_scope(fields)?, ..access })
    }

    fn cmp_xchg(&mut self, fields: &mut Fields) -> Result<Op> {
        self.any_operand(fields)?;
        let ty = self.alike_operands(fields)?;
        let access = self.atomic(Access { volatile: fields.flag()?, ..Access::simple(Align::ONE) }, fields)?;
        let (failure, weak) = (ordering(fields)?, fields.flag()?);
        Ok(Op::CmpXchg { access: Access { align: self.atomic_alignment(fields, ty)?, ..access }, failure, weak })
    }

    fn atomic_rmw(&mut self, fields: &mut Fields) -> Result<Op> {
        self.any_operand(fields)?;
        let ty = self.typed_operand(fields)?;
        let op = keyword(fields.next()?, RmwOp::from_code, "atomicrmw operation")?;
        let access = self.atomic(Access { volatile: fields.flag()?, ..Access::simple(Align::ONE) }, fields)?;
        Ok(Op::AtomicRmw(op, Access { align: self.atomic_alignment(fields, ty)?, ..access }))
    }

    fn atomic_alignment(&self, fields: &mut Fields, ty: Type) -> Result<Align> {
        self.alignment_or(fields.or_zero(), ty, |ty| Align::new(self.cx.store_size(ty).fixed()?))
    }

    /// LLVM always states alignments, but other producers leave them to the data layout.
    #[inline]
    fn alignment_or(&self, field: u64, ty: Type, default: impl FnOnce(Type) -> Option<Align>) -> Result<Align> {
        let align = alignment(field)?.or_else(|| if self.cx.is_sized(ty) { default(ty) } else { None });
        align.ok_or_else(|| "an access states no alignment, and its type implies none".into())
    }

    fn sync_scope(&self, fields: &mut Fields) -> Result<SyncScope> {
        entry(&self.tables.sync_scopes, fields.next()?, "synchronization scope")
    }
}

fn ordering(fields: &mut Fields) -> Result<AtomicOrdering> {
    keyword(fields.next()?, AtomicOrdering::from_code, "atomic ordering")
}

#[cold]
fn ill_typed(op: Op, rule: &str) -> Fault {
    Fault::damaged(format!("this `{}` is ill-typed: {rule}", op.keyword()))
}
