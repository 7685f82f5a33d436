//! The instructions that allocate, address, read and write memory.

use planish_ir::{Access, Align, Alloca, AtomicOrdering, Op, RmwOp, Str, SyncScope, Type};

use super::{BodyParser, Parsed};
use crate::parser::fault::{Fault, Result, require};

impl BodyParser<'_> {
    pub(super) fn alloca(&mut self) -> Result<Parsed> {
        let (inalloca, swifterror) = (self.eat_word("inalloca"), self.eat_word("swifterror"));
        let (offset, ty) = (self.offset(), self.ty()?);
        require(!matches!(ty, Type::TOKEN | Type::X86_AMX), offset, "a value of this type cannot be allocated")?;
        let mut has_more = self.eat_operand_comma();
        if has_more && !matches!(self.word(), b"align" | b"addrspace") {
            self.typed_operand()?;
            has_more = self.eat_operand_comma();
        } else {
            self.operands.push(self.parser.cx.int(Type::I32, 1).into());
        }
        let align = if has_more { self.optional_alignment()? } else { None };
        if align.is_some() {
            has_more = self.eat_operand_comma();
        }
        let mut addr_space = 0;
        if has_more {
            addr_space = self.optional_addr_space()?.ok_or_else(|| self.expected("`align` or `addrspace`"))?;
        }
        let align = align.map_or_else(|| self.require_sized(ty, offset).map(|()| self.cx.pref_align(ty)), Ok)?;
        Ok(Parsed::typed(Op::Alloca(Alloca { ty, align, inalloca, swifterror }), Type::ptr(addr_space)))
    }

    pub(super) fn gep(&mut self) -> Result<Parsed> {
        let flags = self.flags();
        let (offset, source) = (self.offset(), self.ty()?);
        self.next_typed_operand()?;
        while self.eat_operand_comma() {
            self.typed_operand()?;
        }
        if self.operands.len() > 1 {
            self.require_sized(source, offset)?;
        }
        let is_scalable_struct = source.is_struct() && self.cx.is_scalable(source);
        require(!is_scalable_struct, offset, "a getelementptr cannot index a struct of scalable vectors")?;
        Ok(Parsed { op: Op::Gep(source), flags, ty: None })
    }

    pub(super) fn load(&mut self) -> Result<Parsed> {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let (offset, ty) = (self.offset(), self.ty()?);
        self.next_typed_operand()?;
        let access = self.access(ty, atomic, volatile, offset)?;
        let releases = matches!(access.ordering, Some(AtomicOrdering::Release | AtomicOrdering::AcqRel));
        require(!releases, offset, "a load cannot release")?;
        Ok(Parsed::typed(Op::Load(access), ty))
    }

    pub(super) fn store(&mut self) -> Result<Parsed> {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let (offset, ty) = (self.offset(), self.typed_operand()?);
        self.next_typed_operand()?;
        let access = self.access(ty, atomic, volatile, offset)?;
        let acquires = matches!(access.ordering, Some(AtomicOrdering::Acquire | AtomicOrdering::AcqRel));
        require(!acquires, offset, "a store cannot acquire")?;
        Ok(Parsed::typed(Op::Store(access), Type::VOID))
    }

    /// What follows the address of a load or store of `ty`.
    #[inline]
    fn access(&mut self, ty: Type, atomic: bool, volatile: bool, offset: usize) -> Result<Access> {
        let (scope, ordering) =
            if atomic { (self.sync_scope()?, Some(self.ordering()?)) } else { (SyncScope::SYSTEM, None) };
        let align = match self.trailing_alignment()? {
            Some(align) => align,
            None if atomic => return Err(Fault::new(offset, "an atomic load or store needs an alignment")),
            None => self.require_sized(ty, offset).map(|()| self.cx.abi_align(ty))?,
        };
        Ok(Access { align, volatile, ordering, scope })
    }

    /// `, align 8`, if it is there.
    #[inline]
    fn trailing_alignment(&mut self) -> Result<Option<Align>> {
        let mut align = None;
        while self.eat_operand_comma() {
            self.expect_word("align")?;
            align = Some(self.alignment()?);
        }
        Ok(align)
    }

    fn sync_scope(&mut self) -> Result<SyncScope> {
        let name = self.eat_word("syncscope").then(|| self.parenthesized(|parser| parser.interned_string()));
        Ok(SyncScope(name.transpose()?.unwrap_or(Str::EMPTY)))
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        self.keyword("an atomic ordering, such as `seq_cst`", AtomicOrdering::from_keyword)
    }

    /// An ordering that is not among the `banned`.
    fn ordering_except(&mut self, banned: &[AtomicOrdering]) -> Result<AtomicOrdering> {
        let (offset, ordering) = (self.offset(), self.ordering()?);
        require(!banned.contains(&ordering), offset, format_args!("the ordering here cannot be `{ordering}`"))?;
        Ok(ordering)
    }

    pub(super) fn fence(&mut self) -> Result<Parsed> {
        let scope = self.sync_scope()?;
        let ordering = self.ordering_except(&[AtomicOrdering::Unordered, AtomicOrdering::Monotonic])?;
        Ok(Parsed::inferred(Op::Fence(ordering, scope)))
    }

    pub(super) fn cmpxchg(&mut self) -> Result<Parsed> {
        use AtomicOrdering::{AcqRel, Release, Unordered};
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        self.typed_operand()?;
        let ty = self.next_typed_operand()?;
        self.next_typed_operand()?;
        let scope = self.sync_scope()?;
        let ordering = Some(self.ordering_except(&[Unordered])?);
        let failure = self.ordering_except(&[Unordered, Release, AcqRel])?;
        let access = Access { align: self.atomic_alignment(ty)?, volatile, ordering, scope };
        Ok(Parsed::inferred(Op::CmpXchg { access, failure, weak }))
    }

    pub(super) fn atomicrmw(&mut self) -> Result<Parsed> {
        let volatile = self.eat_word("volatile");
        let op = self.keyword("an atomic operation, such as `xchg`", RmwOp::from_keyword)?;
        self.typed_operand()?;
        let ty = self.next_typed_operand()?;
        let scope = self.sync_scope()?;
        let ordering = Some(self.ordering_except(&[AtomicOrdering::Unordered])?);
        let access = Access { align: self.atomic_alignment(ty)?, volatile, ordering, scope };
        Ok(Parsed::inferred(Op::AtomicRmw(op, access)))
    }

    /// The alignment that is written, or else the size of `ty`. The verifier rejects a size that is no alignment.
    fn atomic_alignment(&mut self, ty: Type) -> Result<Align> {
        let written = self.trailing_alignment()?;
        Ok(written.or_else(|| Align::new(self.cx.store_size(ty).min)).unwrap_or(Align::ONE))
    }
}
