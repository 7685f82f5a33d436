//! Which instruction a keyword starts, and the instructions that compute values.

use planish_ir::{BinOp, CastOp, FieldPath, FloatPredicate, IntPredicate, Op, Type};
use smallvec::SmallVec;

use super::{BodyParser, Parsed};
use crate::lexer::Kind;
use crate::parser::fault::{Result, require};

impl BodyParser<'_> {
    /// Any instruction but a call, from its keyword on. The caller checks the types and the flags.
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<Parsed> {
        let word = self.word();
        let rule: fn(&mut Self) -> Result<Parsed> = match word {
            b"load" => Self::load,
            b"store" => Self::store,
            b"alloca" => Self::alloca,
            b"getelementptr" => Self::gep,
            b"fence" => Self::fence,
            b"cmpxchg" => Self::cmpxchg,
            b"atomicrmw" => Self::atomicrmw,
            b"ret" => Self::ret,
            b"br" => Self::br,
            b"switch" => Self::switch,
            b"indirectbr" => Self::indirectbr,
            b"unreachable" => |_| Ok(Parsed::inferred(Op::Unreachable)),
            b"resume" => |parser| parser.plain(Op::Resume, 1),
            b"landingpad" => Self::landingpad,
            b"catchswitch" => Self::catchswitch,
            b"catchpad" => |parser| parser.pad(Op::CatchPad),
            b"cleanuppad" => |parser| parser.pad(Op::CleanupPad),
            b"catchret" => Self::catchret,
            b"cleanupret" => Self::cleanupret,
            b"icmp" => Self::icmp,
            b"fcmp" => Self::fcmp,
            b"phi" => Self::phi,
            b"select" => |parser| parser.plain(Op::Select, 3),
            b"fneg" => |parser| parser.plain(Op::FNeg, 1),
            b"freeze" => |parser| parser.plain(Op::Freeze, 1),
            b"extractelement" => |parser| parser.plain(Op::ExtractElement, 2),
            b"insertelement" => |parser| parser.plain(Op::InsertElement, 3),
            b"shufflevector" => |parser| parser.plain(Op::ShuffleVector, 3),
            b"extractvalue" => Self::extractvalue,
            b"insertvalue" => Self::insertvalue,
            b"va_arg" => Self::va_arg,
            _ if let Some(op) = self.eat_keyword(CastOp::from_keyword) => return self.cast(op),
            _ if let Some(op) = self.eat_keyword(BinOp::from_keyword) => return self.binary(op),
            _ => return Err(self.expected("an instruction")),
        };
        self.advance();
        rule(self)
    }

    /// Flags, and then `count` operands, each with its type.
    fn plain(&mut self, op: Op, count: usize) -> Result<Parsed> {
        let flags = self.flags();
        self.typed_operand()?;
        (1..count).try_for_each(|_| self.next_typed_operand().map(drop))?;
        Ok(Parsed { op, flags, ty: None })
    }

    /// `type left, right`
    #[inline]
    fn operand_pair(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.expect(Kind::Comma)?;
        self.operand(ty).map(|()| ty)
    }

    fn binary(&mut self, op: BinOp) -> Result<Parsed> {
        Ok(Parsed { op: Op::Binary(op), flags: self.flags(), ty: Some(self.operand_pair()?) })
    }

    fn cast(&mut self, op: CastOp) -> Result<Parsed> {
        let flags = self.flags();
        let (offset, from) = (self.offset(), self.typed_operand()?);
        self.expect_word("to")?;
        let to = self.ty()?;
        self.check_cast(op, from, to, offset)?;
        Ok(Parsed { op: Op::Cast(op), flags, ty: Some(to) })
    }

    fn icmp(&mut self) -> Result<Parsed> {
        let flags = self.flags();
        let predicate = self.keyword("an integer comparison, such as `eq`", IntPredicate::from_keyword)?;
        self.operand_pair()?;
        Ok(Parsed { op: Op::ICmp(predicate), flags, ty: None })
    }

    fn fcmp(&mut self) -> Result<Parsed> {
        let flags = self.flags();
        let predicate = self.keyword("a floating-point comparison, such as `oeq`", FloatPredicate::from_keyword)?;
        self.operand_pair()?;
        Ok(Parsed { op: Op::FCmp(predicate), flags, ty: None })
    }

    fn phi(&mut self) -> Result<Parsed> {
        let flags = self.flags();
        let (offset, ty) = (self.offset(), self.ty()?);
        require(self.has_values(ty) && ty != Type::LABEL, offset, "a phi cannot have this type")?;
        let mut has_input = self.at(Kind::LeftBracket);
        while has_input {
            self.expect(Kind::LeftBracket)?;
            self.operand(ty)?;
            self.expect(Kind::Comma)?;
            self.operand(Type::LABEL)?;
            self.expect(Kind::RightBracket)?;
            has_input = self.eat_operand_comma();
        }
        Ok(Parsed { op: Op::Phi, flags, ty: Some(ty) })
    }

    fn extractvalue(&mut self) -> Result<Parsed> {
        self.typed_operand()?;
        Ok(Parsed::inferred(Op::ExtractValue(self.field_path()?)))
    }

    fn insertvalue(&mut self) -> Result<Parsed> {
        self.typed_operand()?;
        self.next_typed_operand()?;
        Ok(Parsed::inferred(Op::InsertValue(self.field_path()?)))
    }

    fn field_path(&mut self) -> Result<FieldPath> {
        self.expect(Kind::Comma)?;
        let mut indices = SmallVec::<[u32; 4]>::new();
        while indices.is_empty() || self.eat_operand_comma() {
            indices.push(self.u32()?);
        }
        Ok(self.cx.field_path(&indices))
    }

    fn va_arg(&mut self) -> Result<Parsed> {
        self.typed_operand()?;
        self.expect(Kind::Comma)?;
        Ok(Parsed::typed(Op::VaArg, self.ty()?))
    }
}
