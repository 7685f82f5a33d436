//! Constant expressions, and the flags that they share with instructions.

use planish_ir::{BinOp, CastOp, Const, ExprOp, Flags, Int, Op, Type};

use super::Parser;
use super::fault::{Fault, Result, USE_BITCODE, require};
use crate::lexer::Kind;

impl Parser<'_> {
    /// Any flags, of which the caller checks that they suit its operation.
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let lookup = |word: &[u8]| Flags::KEYWORDS.iter().find(|flag| flag.0.as_bytes() == word).map(|flag| flag.1);
        let mut flags = Flags::empty();
        while self.word() != b"ptr"
            && let Some(flag) = self.eat_keyword(lookup)
        {
            flags |= flag;
        }
        flags
    }

    #[inline]
    pub(super) fn check_flags(&self, flags: Flags, op: Op, ty: Type, offset: usize) -> Result {
        if flags.is_empty() {
            return Ok(());
        }
        match flags.difference(self.cx.allowed_flags(op, ty)).keywords().next() {
            Some(flag) => Err(Fault::new(offset, format_args!("this {} cannot have the flag `{flag}`", op.keyword()))),
            None => Ok(()),
        }
    }

    /// An expression, whose operands settle its type.
    pub(super) fn constant_expr(&mut self) -> Result<Const> {
        let word = self.word();
        let op = match word {
            b"getelementptr" => return self.constant_gep(),
            b"extractelement" => Some(ExprOp::ExtractElement),
            b"insertelement" => Some(ExprOp::InsertElement),
            b"shufflevector" => Some(ExprOp::ShuffleVector),
            b"icmp" | b"fcmp" | b"select" | b"fneg" | b"extractvalue" | b"insertvalue" => None,
            _ => {
                let op = CastOp::from_keyword(word).map(ExprOp::Cast).or(BinOp::from_keyword(word).map(ExprOp::Binary));
                Some(op.ok_or_else(|| self.expected("a value"))?).filter(ExprOp::is_allowed)
            }
        };
        match op {
            Some(ExprOp::Cast(op)) => self.constant_cast(op),
            Some(op) => self.constant_operation(op),
            None => Err(self.fault(format_args!("a constant can no longer use `{}`: {USE_BITCODE}", self.spelling()))),
        }
    }

    /// `(type constant, ...)`
    pub(super) fn constant_operands(&mut self) -> Result<Vec<Const>> {
        self.expect(Kind::LeftParen)?;
        let mut operands = Vec::new();
        while self.has_item(operands.len(), Kind::RightParen)? {
            operands.push(self.typed_constant()?);
        }
        Ok(operands)
    }

    fn constant_cast(&mut self, op: CastOp) -> Result<Const> {
        let offset = self.offset();
        self.advance();
        self.expect(Kind::LeftParen)?;
        let operand = self.typed_constant()?;
        self.expect_word("to")?;
        let ty = self.ty()?;
        self.expect(Kind::RightParen)?;
        self.check_cast(op, self.cx.const_type(operand), ty, offset)?;
        self.pay_for_folding(ty, offset)?;
        Ok(self.cx.unchecked_const_expr(ExprOp::Cast(op), Flags::empty(), ty, &[operand]))
    }

    pub(super) fn check_cast(&self, op: CastOp, from: Type, to: Type, offset: usize) -> Result {
        if self.cx.is_valid_cast(op, from, to) {
            return Ok(());
        }
        Err(Fault::new(offset, format_args!("{op} cannot convert {} to {}", self.show(from), self.show(to))))
    }

    /// Arithmetic, or an operation on vectors.
    fn constant_operation(&mut self, op: ExprOp) -> Result<Const> {
        let (cx, offset) = (self.cx, self.offset());
        self.advance();
        let flags = if matches!(op, ExprOp::Binary(_)) { self.flags() } else { Flags::empty() };
        let operands = self.constant_operands()?;
        let type_of = |index: usize| operands.get(index).map_or(Type::VOID, |&operand| cx.const_type(operand));
        let ty = match op {
            ExprOp::ExtractElement => cx.scalar_type(type_of(0)),
            ExprOp::ShuffleVector => cx.with_scalar_type(type_of(2), cx.scalar_type(type_of(0))),
            _ => type_of(0),
        };
        if let ExprOp::Binary(op) = op {
            self.check_flags(flags, Op::Binary(op), ty, offset)?;
        }
        cx.check_expr(&op, ty, &operands).map_err(|rule| Fault::new(offset, rule))?;
        self.pay_for_folding(ty, offset)?;
        Ok(cx.unchecked_const_expr(op, flags, ty, &operands))
    }

    /// Folding an expression may spell out every bit of every lane of its result. A lane takes more time than memory.
    fn pay_for_folding(&self, ty: Type, offset: usize) -> Result {
        let lanes = self.cx.as_vector(ty).map_or(1, |vector| vector.len.min(1 << 16));
        let width = self.cx.scalar_type(ty).int_width().unwrap_or(64);
        self.tables.budget.spend(u64::from(lanes) * u64::from(width / 8 + 64), offset)
    }

    fn constant_gep(&mut self) -> Result<Const> {
        let (cx, offset) = (self.cx, self.offset());
        self.advance();
        let flags = self.flags();
        let bounds = |parser: &mut Self| Ok((parser.literal()?, parser.expect(Kind::Comma).and(parser.literal())?));
        let bounds = self.eat_word("inrange").then(|| self.parenthesized(bounds)).transpose()?;
        self.expect(Kind::LeftParen)?;
        let source = self.ty()?;
        self.expect(Kind::Comma)?;
        let mut operands = vec![self.typed_constant()?];
        while self.has_item(operands.len(), Kind::RightParen)? {
            if self.word() == b"inrange" {
                return Err(self.fault(format_args!("`inrange` no longer marks an index: {USE_BITCODE}")));
            }
            operands.push(self.typed_constant()?);
        }

        let base = cx.const_type(operands[0]);
        let shape = operands.iter().map(|&operand| cx.const_type(operand)).find(|ty| ty.is_vector());
        let ty = cx.with_scalar_type(shape.unwrap_or(base), cx.scalar_type(base));
        let plain = ExprOp::Gep { source, in_range: None };
        cx.check_expr(&plain, ty, &operands).map_err(|rule| Fault::new(offset, rule))?;
        if operands.len() > 1 {
            self.require_sized(source, offset)?;
        }
        self.check_flags(flags, Op::Gep(source), ty, offset)?;
        let width = cx.scalar_type(cx.index_type(ty)).int_width().unwrap_or(64);
        let in_range = bounds.map(|(start, end)| (start.resized(width), end.resized(width)));
        let is_ordered = |(start, end): &(Int, Int)| start.signed_cmp(end).is_lt();
        require(in_range.as_ref().is_none_or(is_ordered), offset, "the end of `inrange` must be past its start")?;
        Ok(cx.unchecked_const_expr(ExprOp::Gep { source, in_range }, flags, ty, &operands))
    }
}
