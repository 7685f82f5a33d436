//! Constants. Each is read after its type, which says what a bare `0` or `null` means.

use std::sync::PoisonError;

use planish_ir::{Const, Global, TargetProperties, Type};

use super::Parser;
use super::fault::{Fault, Result, require};
use super::tables::{Binding, Name, undefined};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// A type, and a constant of it.
    pub(super) fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Const> {
        let (cx, offset) = (self.cx, self.offset());
        let constant = match self.kind() {
            Kind::Unsigned | Kind::Negative | Kind::HexInt => {
                let width = ty.int_width().ok_or_else(|| self.not_a_value_of(ty))?;
                return Ok(cx.const_int(self.wrapped_int(width)?));
            }
            Kind::DecimalFloat | Kind::HexFloat => return Ok(cx.const_float(self.float(ty)?)),
            Kind::GlobalName | Kind::GlobalId => {
                return Ok(self.global(ty)?.map_or_else(|| cx.poison(ty), Const::from));
            }
            Kind::LeftBracket | Kind::LeftBrace | Kind::LeftAngle => {
                return self.nested_aggregate(|parser| parser.aggregate(ty));
            }
            Kind::LocalName | Kind::LocalId => return Err(self.fault("a constant is needed here, not a local value")),
            _ => self.keyword_constant(ty)?,
        };
        self.require_type(cx.const_type(constant), ty, offset)?;
        Ok(constant)
    }

    #[inline]
    pub(super) fn require_type(&self, found: Type, wanted: Type, offset: usize) -> Result {
        if found == wanted { Ok(()) } else { Err(self.wrong_type(found, wanted, offset)) }
    }

    #[cold]
    fn wrong_type(&self, found: Type, wanted: Type, offset: usize) -> Fault {
        Fault::new(offset, format_args!("this has type {}, but {} is needed", self.show(found), self.show(wanted)))
    }

    #[cold]
    fn not_a_value_of(&self, ty: Type) -> Fault {
        self.fault(format_args!("`{}` cannot start a value of type {}", self.spelling(), self.show(ty)))
    }

    fn keyword_constant(&mut self, ty: Type) -> Result<Const> {
        let cx = self.cx;
        let has_constants = || self.has_values(ty) && ty != Type::LABEL && ty != Type::METADATA;
        let has_zero = || cx.target_properties(ty).is_none_or(|can| can.contains(TargetProperties::ZERO_INIT));
        let constant = match self.word() {
            b"true" => Some(Const::TRUE),
            b"false" => Some(Const::FALSE),
            b"null" => ty.is_ptr().then(|| cx.zero(ty)),
            b"none" => (ty == Type::TOKEN).then(|| cx.zero(ty)),
            b"undef" => has_constants().then(|| cx.undef(ty)),
            b"poison" => has_constants().then(|| cx.poison(ty)),
            b"zeroinitializer" => (has_constants() && has_zero() && ty != Type::X86_AMX).then(|| cx.zero(ty)),
            b"c" => {
                self.advance();
                return Ok(cx.bytes(&self.string()?));
            }
            b"blockaddress" => return self.block_address(ty),
            b"dso_local_equivalent" => return self.dso_local_equivalent(ty),
            b"no_cfi" => {
                self.advance();
                return Ok(self.global(ty)?.map_or_else(|| cx.poison(ty), |global| cx.no_cfi(global)));
            }
            b"splat" => return self.nested(|parser| parser.splat(ty)),
            b"ptrauth" => return self.nested(Self::signed_pointer),
            b"asm" => return Err(self.fault("inline assembly can only be called")),
            _ => return self.nested(Self::constant_expr),
        };
        let constant = constant.ok_or_else(|| self.not_a_value_of(ty))?;
        Ok(self.then(constant))
    }

    /// An array, a struct or a vector, element by element.
    fn aggregate(&mut self, ty: Type) -> Result<Const> {
        let (cx, offset) = (self.cx, self.offset());
        let packed = self.at(Kind::LeftAngle) && self.lexer.next_byte() == b'{';
        let (fits, close) = match self.kind() {
            Kind::LeftBracket => (ty.is_array(), Kind::RightBracket),
            Kind::LeftAngle if !packed => (ty.is_vector() && !ty.is_scalable_vector(), Kind::RightAngle),
            _ => (cx.as_struct(ty).is_some_and(|body| body.packed == packed), Kind::RightBrace),
        };
        if !fits {
            return Err(self.not_a_value_of(ty));
        }
        (0..=u8::from(packed)).for_each(|_| self.advance());

        let mut elements = Vec::new();
        while self.has_item(elements.len(), close)? {
            let (offset, written) = (self.offset(), self.ty()?);
            self.require_type(written, cx.element_type(ty, elements.len() as u64).unwrap_or(written), offset)?;
            elements.push(self.constant(written)?);
        }
        if packed {
            self.expect(Kind::RightAngle)?;
        }
        let (found, wanted) = (elements.len() as u64, cx.element_count(ty).unwrap_or(0));
        require(found == wanted, offset, format_args!("this has {found} elements, but its type has {wanted}"))?;
        // LLVM reads `[]` as poison.
        Ok(if found == 0 && ty.is_array() { cx.poison(ty) } else { cx.aggregate(ty, &elements) })
    }

    fn splat(&mut self, ty: Type) -> Result<Const> {
        let element = self.cx.as_vector(ty).ok_or_else(|| self.not_a_value_of(ty))?.element;
        self.advance();
        let (offset, lane) = self.parenthesized(|parser| Ok((parser.offset(), parser.typed_constant()?)))?;
        self.require_type(self.cx.const_type(lane), element, offset)?;
        Ok(self.cx.splat(ty, lane))
    }

    fn signed_pointer(&mut self) -> Result<Const> {
        let (cx, offset) = (self.cx, self.offset());
        self.advance();
        let written = self.constant_operands()?;
        require((2..=5).contains(&written.len()), offset, "ptrauth takes 2 to 5 operands")?;
        let null = cx.zero(Type::PTR);
        let mut operands = [null, null, cx.zero(Type::I64), null, null];
        operands[..written.len()].copy_from_slice(&written);

        let [pointer, key, discriminator, address, deactivation] = operands;
        let is_pointer = |operand| cx.const_type(operand).is_ptr();
        let is_number = |operand, ty| cx.const_type(operand) == ty && cx.as_int(operand).is_some();
        require(is_pointer(pointer), offset, "ptrauth signs a pointer")?;
        require(is_number(key, Type::I32), offset, "the key of a ptrauth is an i32 number")?;
        require(is_number(discriminator, Type::I64), offset, "the discriminator of a ptrauth is an i64 number")?;
        require(is_pointer(address), offset, "the address discriminator of a ptrauth is a pointer")?;
        require(is_pointer(deactivation), offset, "the deactivation symbol of a ptrauth is a pointer")?;
        Ok(cx.ptr_auth(operands))
    }

    /// The global whose address, of type `ty`, the current token is. `None` only if the tables are incomplete.
    pub(super) fn global(&mut self, ty: Type) -> Result<Option<Global>> {
        if !matches!(self.kind(), Kind::GlobalName | Kind::GlobalId) {
            return Err(self.expected("a global"));
        }
        let addr_space = ty.addr_space().ok_or_else(|| self.not_a_value_of(ty))?;
        let (name, offset) = (Name::of(self.token()), self.offset());
        self.advance();
        if let Some(binding) = self.tables.globals.get(&name) {
            self.require_type(self.cx.global_ptr_type(binding.value), ty, offset)?;
            return Ok(Some(binding.value));
        }
        let Some(tables) = self.tables.open() else {
            return if self.tables.incomplete { Ok(None) } else { Err(undefined(offset, "@", name)) };
        };
        let value = tables.module.reserve_global(addr_space);
        tables.globals.insert(name, Binding { value, awaited: Some(offset) });
        Ok(Some(value))
    }

    fn dso_local_equivalent(&mut self, ty: Type) -> Result<Const> {
        self.advance();
        let offset = self.offset();
        let Some(global) = self.global(ty)? else { return Ok(self.cx.poison(ty)) };
        match self.tables.open() {
            Some(tables) => tables.awaited_functions.push((global, offset)),
            None => self.tables.require_function_like(global, offset)?,
        }
        Ok(self.cx.dso_local_equivalent(global))
    }

    /// `blockaddress(@function, %block)`. It is bound to its block once every body has been read.
    fn block_address(&mut self, ty: Type) -> Result<Const> {
        let (cx, offset) = (self.cx, self.offset());
        self.advance();
        self.expect(Kind::LeftParen)?;
        let function = self.global(ty)?;
        self.expect(Kind::Comma)?;
        let block = match self.local_name()? {
            Name::Text(text) => Name::Text(text.into_owned().into()),
            Name::Number(number) => Name::Number(number),
        };
        self.expect(Kind::RightParen)?;
        let Some(function) = function else { return Ok(cx.poison(ty)) };

        let mut addresses = self.tables.block_addresses.lock().unwrap_or_else(PoisonError::into_inner);
        let (address, first_use) =
            addresses.entry((function, block)).or_insert_with(|| (cx.new_block_address(function), offset));
        *first_use = offset.min(*first_use);
        Ok(*address)
    }

    /// `%name` or `%7`
    #[inline]
    pub(super) fn local_name(&mut self) -> Result<Name<'a>> {
        match self.kind() {
            Kind::LocalName | Kind::LocalId => Ok(self.then(Name::of(self.token()))),
            _ => Err(self.expected("a local name")),
        }
    }
}
