//! Branches, and the instructions of exception handling.

use planish_ir::{Op, Type};
use rustc_hash::FxHashSet;

use super::{BodyParser, Parsed};
use crate::lexer::Kind;
use crate::parser::fault::{Result, require};

impl BodyParser<'_> {
    pub(super) fn ret(&mut self) -> Result<Parsed> {
        let (offset, ty) = (self.offset(), self.type_or_void()?);
        self.require_type(ty, self.body.result_type(), offset)?;
        if !ty.is_void() {
            self.operand(ty)?;
        }
        Ok(Parsed::inferred(Op::Ret))
    }

    pub(super) fn br(&mut self) -> Result<Parsed> {
        if self.word() == b"label" {
            return self.label_operand().map(|()| Parsed::inferred(Op::Br));
        }
        self.typed_operand()?;
        self.next_label_operand()?;
        self.next_label_operand()?;
        Ok(Parsed::inferred(Op::CondBr))
    }

    #[inline]
    fn next_label_operand(&mut self) -> Result {
        self.expect(Kind::Comma)?;
        self.label_operand()
    }

    pub(super) fn switch(&mut self) -> Result<Parsed> {
        self.typed_operand()?;
        self.next_label_operand()?;
        self.expect(Kind::LeftBracket)?;
        let mut cases = FxHashSet::default();
        while !self.eat(Kind::RightBracket) {
            let (offset, case) = (self.offset(), self.typed_constant()?);
            require(cases.insert(case), offset, "the switch has this case already")?;
            self.operands.push(case.into());
            self.next_label_operand()?;
        }
        Ok(Parsed::inferred(Op::Switch))
    }

    pub(super) fn indirectbr(&mut self) -> Result<Parsed> {
        self.typed_operand()?;
        self.expect(Kind::Comma)?;
        self.label_list()?;
        Ok(Parsed::inferred(Op::IndirectBr))
    }

    /// Reads `[label %a, ...]`, as the next operands. Returns how many there are.
    pub(super) fn label_list(&mut self) -> Result<usize> {
        self.expect(Kind::LeftBracket)?;
        let mut count = 0;
        while self.has_item(count, Kind::RightBracket)? {
            self.label_operand()?;
            count += 1;
        }
        Ok(count)
    }

    pub(super) fn landingpad(&mut self) -> Result<Parsed> {
        let ty = self.ty()?;
        let cleanup = self.eat_word("cleanup");
        while let word @ (b"catch" | b"filter") = self.word() {
            self.advance();
            let (offset, clause) = (self.offset(), self.typed_operand()?);
            require(clause.is_array() == (word == b"filter"), offset, "a filter takes an array, and a catch does not")?;
        }
        Ok(Parsed::typed(Op::LandingPad { cleanup }, ty))
    }

    /// Reads `within %pad` or `within none`, as the first operand.
    fn parent_pad(&mut self, may_be_none: bool) -> Result {
        self.expect_word("within")?;
        match self.kind() {
            Kind::LocalName | Kind::LocalId => self.operand(Type::TOKEN),
            _ if may_be_none && self.word() == b"none" => self.operand(Type::TOKEN),
            _ => Err(self.expected("the enclosing pad")),
        }
    }

    /// Reads `unwind to caller`, or `unwind label %block` as the next operand. Returns whether there is a block.
    fn unwind_target(&mut self) -> Result<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            self.expect_word("caller").map(|()| false)
        } else {
            self.label_operand().map(|()| true)
        }
    }

    pub(super) fn catchswitch(&mut self) -> Result<Parsed> {
        self.parent_pad(true)?;
        let offset = self.offset();
        require(self.label_list()? > 0, offset, "a catchswitch needs a handler")?;
        let has_unwind = self.unwind_target()?;
        // The unwind target is written last, but comes before the handlers.
        self.operands[1..].rotate_right(has_unwind.into());
        Ok(Parsed::inferred(Op::CatchSwitch { has_unwind }))
    }

    /// A `catchpad` or a `cleanuppad`.
    pub(super) fn pad(&mut self, op: Op) -> Result<Parsed> {
        self.parent_pad(op == Op::CleanupPad)?;
        self.expect(Kind::LeftBracket)?;
        self.argument_list(Kind::RightBracket)?;
        Ok(Parsed::inferred(op))
    }

    pub(super) fn catchret(&mut self) -> Result<Parsed> {
        self.expect_word("from")?;
        self.operand(Type::TOKEN)?;
        self.expect_word("to")?;
        self.label_operand()?;
        Ok(Parsed::inferred(Op::CatchRet))
    }

    pub(super) fn cleanupret(&mut self) -> Result<Parsed> {
        self.expect_word("from")?;
        self.operand(Type::TOKEN)?;
        self.unwind_target()?;
        Ok(Parsed::inferred(Op::CleanupRet))
    }
}
