//! Types, and the definitions of named ones.

use std::fmt::Display;

use planish_ir::{Context, FloatKind, TargetProperties, Type, VectorType, print};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fault::{Fault, Result, USE_BITCODE, brief, require};
use super::tables::{Binding, Name, undefined};
use super::{MAX_TYPE_DEPTH, Parser};
use crate::lexer::Kind;

pub(super) type Types = SmallVec<[Type; 16]>;

/// An alias is printed in full wherever it is used, and a few lines of them can double in size again and again.
const MAX_ALIAS_PARTS: u32 = 1 << 16;

impl<'a> Parser<'a> {
    /// A type other than `void`.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let offset = self.offset();
        let ty = self.type_or_void()?;
        require(!ty.is_void(), offset, "only a function's result can be void")?;
        Ok(ty)
    }

    pub(super) fn type_or_void(&mut self) -> Result<Type> {
        let ty = match self.kind() {
            Kind::IntType => match self.token().number as u32 {
                width @ 1..=Type::MAX_INT_WIDTH => self.then(Type::int(width)),
                _ => return Err(self.fault("an integer type is 1 to 8388608 bits wide")),
            },
            Kind::Word if self.token().text == b"ptr" => {
                self.advance();
                if !self.at_type_suffix() {
                    return Ok(Type::PTR);
                }
                let ty = Type::ptr(self.optional_addr_space()?.unwrap_or(0));
                require(!self.at(Kind::Star), self.offset(), "`ptr` is a pointer already, and takes no `*`")?;
                ty
            }
            _ => self.rarer_type()?,
        };
        if self.at_type_suffix() { self.type_suffixes(ty) } else { Ok(ty) }
    }

    #[inline]
    fn at_type_suffix(&self) -> bool {
        matches!(self.kind(), Kind::Star | Kind::LeftParen) || self.word() == b"addrspace"
    }

    fn rarer_type(&mut self) -> Result<Type> {
        let ty = match self.kind() {
            Kind::LocalName | Kind::LocalId => self.named_type()?,
            Kind::LeftBracket => return self.nested_aggregate(Self::array_type),
            Kind::LeftAngle if self.lexer.next_byte() != b'{' => return self.nested(Self::vector_type),
            Kind::LeftAngle | Kind::LeftBrace => {
                let (fields, packed) = self.nested_aggregate(Self::struct_body)?;
                return Ok(self.cx.struct_type(&fields, packed));
            }
            _ => match self.word() {
                b"void" => Type::VOID,
                b"label" => Type::LABEL,
                b"metadata" => Type::METADATA,
                b"token" => Type::TOKEN,
                b"half" => Type::float(FloatKind::Half),
                b"bfloat" => Type::float(FloatKind::BFloat),
                b"float" => Type::FLOAT,
                b"double" => Type::DOUBLE,
                b"x86_fp80" => Type::float(FloatKind::X86Fp80),
                b"fp128" => Type::float(FloatKind::Fp128),
                b"ppc_fp128" => Type::float(FloatKind::PpcFp128),
                b"x86_amx" => Type::X86_AMX,
                b"target" => return self.nested(Self::target_type),
                b"x86_mmx" => return Err(self.fault(format_args!("the type x86_mmx is retired: {USE_BITCODE}"))),
                _ => return Err(self.expected("a type")),
            },
        };
        Ok(self.then(ty))
    }

    /// Parameter lists, and the stars of typed pointers, which are read as `ptr`.
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        while self.at_type_suffix() {
            ty = if self.at(Kind::LeftParen) {
                self.nested(|parser| parser.function_type(ty))?
            } else {
                let fits = !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
                require(fits, self.offset(), "nothing can point to this type: write `ptr`")?;
                let addr_space = self.optional_addr_space()?.unwrap_or(0);
                self.expect(Kind::Star)?;
                Type::ptr(addr_space)
            };
        }
        Ok(ty)
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        require(result.can_be_result(), self.offset(), "a function cannot return this type")?;
        self.expect(Kind::LeftParen)?;
        let mut params = Types::new();
        let variadic = self.parameter_list(|parser| parser.parameter_type().map(|ty| params.push(ty)))?;
        Ok(self.cx.function_type(result, &params, variadic))
    }

    /// Parameters up to the closing parenthesis. Returns whether they end in `...`.
    pub(super) fn parameter_list(&mut self, mut parameter: impl FnMut(&mut Self) -> Result) -> Result<bool> {
        let mut count = 0;
        while self.has_item(count, Kind::RightParen)? {
            if self.eat(Kind::Ellipsis) {
                return self.expect(Kind::RightParen).map(|()| true);
            }
            parameter(self)?;
            count += 1;
        }
        Ok(false)
    }

    pub(super) fn parameter_type(&mut self) -> Result<Type> {
        let offset = self.offset();
        let ty = self.ty()?;
        require(self.has_values(ty) && ty != Type::LABEL, offset, "a parameter cannot have this type")?;
        Ok(ty)
    }

    /// Whether `ty` is what LLVM calls first class.
    #[inline]
    pub(super) fn has_values(&self, ty: Type) -> bool {
        let is_opaque = || ty.is_named_struct() && self.cx.as_struct(ty).is_none();
        !ty.is_void() && !ty.is_function() && !is_opaque()
    }

    /// Requires a type that can be in memory.
    #[inline]
    pub(super) fn require_sized(&self, ty: Type, offset: usize) -> Result {
        if self.cx.is_sized(ty) {
            return Ok(());
        }
        Err(Fault::new(offset, format_args!("the type {} has no size", self.show(ty))))
    }

    fn array_type(&mut self) -> Result<Type> {
        self.expect(Kind::LeftBracket)?;
        let len = self.u64()?;
        self.expect_word("x")?;
        let (offset, element) = (self.offset(), self.ty()?);
        require(element.can_be_element(), offset, "an array cannot hold this type")?;
        self.expect(Kind::RightBracket)?;
        Ok(self.cx.array_type(element, len))
    }

    fn vector_type(&mut self) -> Result<Type> {
        self.expect(Kind::LeftAngle)?;
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let (offset, len) = (self.offset(), self.u32()?);
        require(len > 0, offset, "a vector has at least one lane")?;
        self.expect_word("x")?;
        let (offset, element) = (self.offset(), self.ty()?);
        let is_lane = |properties: TargetProperties| properties.contains(TargetProperties::VECTOR_ELEMENT);
        let is_scalar = element.is_int() || element.is_float() || element.is_ptr();
        let fits = is_scalar || self.cx.target_properties(element).is_some_and(is_lane);
        require(fits, offset, "a vector cannot hold this type")?;
        self.expect(Kind::RightAngle)?;
        Ok(self.cx.vector_type_of(VectorType { element, len, scalable }))
    }

    /// The fields of `{ ... }` or `<{ ... }>`, and whether it is the second.
    fn struct_body(&mut self) -> Result<(Vec<Type>, bool)> {
        let packed = self.eat(Kind::LeftAngle);
        self.expect(Kind::LeftBrace)?;
        let mut fields = Vec::new();
        while self.has_item(fields.len(), Kind::RightBrace)? {
            let (offset, field) = (self.offset(), self.ty()?);
            require(field.can_be_field(), offset, "a struct cannot hold this type")?;
            fields.push(field);
        }
        if packed {
            self.expect(Kind::RightAngle)?;
        }
        Ok((fields, packed))
    }

    fn target_type(&mut self) -> Result<Type> {
        let offset = self.offset();
        self.advance();
        self.expect(Kind::LeftParen)?;
        let name = self.string()?;
        let (mut types, mut ints) = (Vec::new(), Vec::new());
        while self.eat(Kind::Comma) {
            if self.at_integer() || !ints.is_empty() {
                ints.push(self.u32()?);
            } else {
                types.push(self.type_or_void()?);
            }
        }
        self.expect(Kind::RightParen)?;
        Context::check_target_type(&name, types.len(), ints.len()).map_err(|rule| Fault::new(offset, rule))?;
        Ok(self.cx.target_type(self.cx.intern(name), &types, &ints))
    }

    /// `addrspace(1)`, if it is there.
    pub(super) fn optional_addr_space(&mut self) -> Result<Option<u32>> {
        self.eat_word("addrspace").then(|| self.parenthesized(Self::addr_space)).transpose()
    }

    fn addr_space(&mut self) -> Result<u32> {
        if !self.at(Kind::String) {
            return Ok(self.unsigned_up_to(Type::MAX_ADDR_SPACE.into())? as u32);
        }
        let (offset, layout) = (self.offset(), self.cx.data_layout());
        match &*self.string()? {
            b"A" => Ok(layout.alloca_addr_space()),
            b"G" => Ok(layout.globals_addr_space()),
            b"P" => Ok(layout.program_addr_space()),
            name => layout.named_addr_space(name).ok_or_else(|| Fault::new(offset, "no address space has this name")),
        }
    }

    /// The type that the current token names.
    fn named_type(&mut self) -> Result<Type> {
        let (name, offset) = (Name::of(self.token()), self.offset());
        if let Some(binding) = self.tables.types.get(&name) {
            if !binding.value.is_named_struct() {
                self.tables.budget.spend(self.tables.alias_extents.printed_bytes(binding.value), offset)?;
            }
            return Ok(binding.value);
        }
        let value = self.cx.named_struct_type(self.cx.intern(name.text()));
        if let Some(tables) = self.tables.open() {
            tables.types.insert(name, Binding { value, awaited: Some(offset) });
        } else if !self.tables.incomplete {
            return Err(undefined(offset, "the type %", name));
        }
        Ok(value)
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result {
        let (name, offset) = (Name::of(self.token()), self.offset());
        if self.tables.types.get(&name).is_some_and(|binding| binding.awaited.is_none()) {
            return Err(self.fault(format_args!("the type %{name} is defined twice")));
        }
        let mut probe = self.lexer.clone();
        (0..3).for_each(|_| probe.advance());
        let is_struct = match probe.token.kind {
            Kind::LeftAngle => probe.next_byte() == b'{',
            kind => kind == Kind::LeftBrace || kind == Kind::Word && probe.token.text == b"opaque",
        };
        let identity = is_struct.then(|| self.named_type()).transpose()?;
        self.advance();
        self.expect(Kind::Equals)?;
        self.expect_word("type")?;

        let value = match identity {
            Some(ty) if self.eat_word("opaque") => ty,
            Some(ty) => {
                let (fields, packed) = self.struct_body()?;
                require(self.cx.set_struct_body(ty, &fields, packed), offset, "this type is defined twice")?;
                self.tables.top_level().struct_definitions.push((ty, offset));
                ty
            }
            None => {
                let ty = self.ty()?;
                let tables = self.tables.top_level();
                require(!tables.types.contains_key(&name), offset, "only a struct can be used before it is defined")?;
                let extent = tables.alias_extents.measure(self.cx, ty, offset)?;
                require(extent.parts <= MAX_ALIAS_PARTS, offset, "this type is too large to be written out in full")?;
                ty
            }
        };
        self.tables.top_level().types.insert(name, Binding { value, awaited: None });
        Ok(())
    }

    /// `ty`, for a message.
    pub(super) fn show(&self, ty: Type) -> impl Display + use<> {
        brief(print::ty(self.cx, ty).to_string())
    }
}

/// How big a type is.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Its levels, through named structs too.
    depth: u32,
    /// The types that its spelling holds, where a named struct is one.
    parts: u32,
}

/// The types measured so far; `None` for one that is being measured.
#[derive(Default)]
pub(super) struct Extents(FxHashMap<Type, Option<Extent>>);

impl Extents {
    /// About how long the spelling of a measured type is.
    fn printed_bytes(&self, ty: Type) -> u64 {
        self.0.get(&ty).copied().flatten().map_or(0, |extent| 4 * u64::from(extent.parts))
    }

    /// Measures `root`, defined at `offset`, which must neither contain itself nor exceed [`MAX_TYPE_DEPTH`].
    pub(super) fn measure(&mut self, cx: &Context, root: Type, offset: usize) -> Result<Extent> {
        // A target type only mentions its parameters, so a struct may come back to itself through one.
        let members = |ty: Type| {
            cx.contained_types(ty)
                .filter(move |member| member.is_composite() && !(ty.is_target() && member.is_named_struct()))
        };
        let mut extent = Extent { depth: 0, parts: 0 };
        self.0.insert(root, None);
        let mut path = vec![(root, members(root))];
        while let Some((ty, unvisited)) = path.last_mut() {
            if let Some(member) = unvisited.find(|member| !matches!(self.0.get(member), Some(Some(_)))) {
                require(self.0.insert(member, None).is_none(), offset, "this type holds a struct that holds itself")?;
                path.push((member, members(member)));
                continue;
            }
            let scalars = cx.contained_types(*ty).filter(|member| !member.is_composite() && !ty.is_named_struct());
            extent = Extent { depth: 1, parts: 1 + scalars.count() as u32 };
            for member in members(*ty).filter_map(|member| self.0[&member]) {
                extent.depth = extent.depth.max(member.depth + 1);
                extent.parts = extent.parts.saturating_add(if ty.is_named_struct() { 0 } else { member.parts });
            }
            let fits = extent.depth <= MAX_TYPE_DEPTH;
            require(fits, offset, format_args!("this type is more than {MAX_TYPE_DEPTH} levels deep"))?;
            self.0.insert(*ty, Some(extent));
            path.pop();
        }
        Ok(extent)
    }
}
