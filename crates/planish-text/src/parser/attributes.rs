//! Attributes, attribute groups and calling conventions.

use planish_ir::{
    AllocKind, AllocSize, Attr, AttrKind, AttrRange, AttrSet, AttrShape, CallConv, CaptureParts, Captures, FpClass,
    MemoryEffects, MemoryKind, ModRef, Str, UwTable, VScaleRange,
};
use smallvec::SmallVec;

use super::Parser;
use super::fault::{Fault, Result, USE_BITCODE, require};
use crate::lexer::Kind;

/// The numbers of the attribute groups that a function, variable or call names.
pub(super) type Groups = SmallVec<[u32; 2]>;

/// Where attributes are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Parameter,
    Result,
    Function,
    Group,
}

/// What a function attribute from before `memory(...)` allows.
fn retired_memory_attribute(word: &[u8]) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, ModRef::ModRef);
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::READ,
        b"writeonly" => MemoryEffects::WRITE,
        b"argmemonly" => only(MemoryKind::Arg),
        b"inaccessiblememonly" => only(MemoryKind::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(MemoryKind::Arg) | only(MemoryKind::Inaccessible),
        _ => return None,
    })
}

impl Parser<'_> {
    #[inline]
    pub(super) fn parameter_attributes(&mut self) -> Result<AttrSet> {
        self.value_attributes(Place::Parameter)
    }

    #[inline]
    pub(super) fn result_attributes(&mut self) -> Result<AttrSet> {
        self.value_attributes(Place::Result)
    }

    #[inline]
    fn value_attributes(&mut self, place: Place) -> Result<AttrSet> {
        match self.kind() {
            Kind::Word | Kind::String => self.attributes(place, &mut Groups::new()),
            _ => Ok(AttrSet::EMPTY),
        }
    }

    /// The attributes of a function, variable or call that are written out, and the groups that it names.
    pub(super) fn function_attributes(&mut self) -> Result<(AttrSet, Groups)> {
        let mut groups = Groups::new();
        Ok((self.attributes(Place::Function, &mut groups)?, groups))
    }

    /// `attributes #0 = { ... }`. A second definition adds to the first.
    pub(super) fn attribute_group(&mut self) -> Result {
        let offset = self.offset();
        self.advance();
        let number = self.token().number as u32;
        self.expect(Kind::GroupId)?;
        self.expect(Kind::Equals)?;
        self.expect(Kind::LeftBrace)?;
        let attrs = self.attributes(Place::Group, &mut Groups::new())?;
        if !self.eat(Kind::RightBrace) {
            return Err(self.expected("an attribute or `}`"));
        }
        let group = self.tables.top_level().groups.entry(number).or_default();
        *group = group.union(self.cx, attrs);
        require(!group.is_empty(), offset, "an attribute group cannot be empty")
    }

    fn attributes(&mut self, place: Place, groups: &mut Groups) -> Result<AttrSet> {
        let of_function = matches!(place, Place::Function | Place::Group);
        let mut attrs = SmallVec::<[Attr; 4]>::new();
        let mut memory = MemoryEffects::ANY;
        loop {
            match self.kind() {
                Kind::GroupId if place == Place::Function => groups.push(self.then(self.token().number as u32)),
                Kind::String => {
                    let key = self.interned_string()?;
                    let value = if self.eat(Kind::Equals) { self.interned_string()? } else { Str::EMPTY };
                    attrs.push(Attr::String(key, value));
                }
                Kind::Word if of_function && let Some(effects) = self.eat_keyword(retired_memory_attribute) => {
                    memory = memory & effects;
                }
                Kind::Word if let Some(kind) = AttrKind::from_keyword(self.word()) => {
                    attrs.extend(self.attribute(kind, place)?);
                }
                Kind::Word if !of_function && self.eat_word("nocapture") => attrs.push(Captures::NONE.into()),
                _ => break,
            }
        }
        if memory != MemoryEffects::ANY {
            attrs.push(memory.into());
        }
        Ok(if attrs.is_empty() { AttrSet::EMPTY } else { AttrSet::new(self.cx, attrs) })
    }

    /// An attribute of `kind`; `None` if its payload says nothing.
    fn attribute(&mut self, kind: AttrKind, place: Place) -> Result<Option<Attr>> {
        let (fits, holder) = match place {
            Place::Parameter => (kind.fits_param(), "a parameter"),
            Place::Result => (kind.fits_return(), "a result"),
            Place::Function | Place::Group => (kind.fits_function() || kind == AttrKind::Align, "a function"),
        };
        if !fits {
            return Err(self.fault(format_args!("{holder} cannot have the attribute `{kind}`")));
        }
        self.advance();
        let has_parentheses = self.at(Kind::LeftParen);
        Ok(Some(match (kind.shape(), kind) {
            (AttrShape::Flag, _) => Attr::Flag(kind),
            (AttrShape::Type, _) if has_parentheses => Attr::Type(kind, self.parenthesized(Self::ty)?),
            (AttrShape::Type, _) => return Err(self.fault(format_args!("`{kind}` needs a type: {USE_BITCODE}"))),
            (_, AttrKind::Align | AttrKind::AlignStack) if place == Place::Group => {
                self.expect(Kind::Equals)?;
                Attr::Int(kind, self.alignment()?.bytes())
            }
            (_, AttrKind::Align) if !has_parentheses => self.alignment()?.into(),
            (_, AttrKind::UwTable) if !has_parentheses => UwTable::Async.into(),
            _ => return self.parenthesized(|parser| parser.payload(kind)),
        }))
    }

    /// What stands between the parentheses of an attribute.
    fn payload(&mut self, kind: AttrKind) -> Result<Option<Attr>> {
        let offset = self.offset();
        Ok(Some(match kind {
            AttrKind::Align | AttrKind::AlignStack => Attr::Int(kind, self.alignment()?.bytes()),
            AttrKind::AllocKind => {
                let text = self.string()?;
                let kinds: Option<AllocKind> = text.split(|&byte| byte == b',').map(AllocKind::from_keyword).collect();
                kinds.ok_or_else(|| Fault::new(offset, "this is not a list of allocation kinds"))?.into()
            }
            AttrKind::AllocSize => {
                let (size, count) = self.one_or_two_numbers()?;
                require(count != Some(size), offset, "allocsize takes two different parameters")?;
                AllocSize { size, count }.into()
            }
            AttrKind::Captures => self.captures()?.into(),
            AttrKind::Initializes => Attr::Initializes(self.byte_ranges()?),
            AttrKind::Memory => self.memory_effects()?.into(),
            AttrKind::NoFpClass => self.float_classes()?.into(),
            AttrKind::Range => self.range()?.into(),
            AttrKind::UwTable => self.keyword("`sync` or `async`", UwTable::from_keyword)?.into(),
            AttrKind::VScaleRange => {
                let (min, max) = self.one_or_two_numbers()?;
                let range = VScaleRange { min, max: max.or(Some(min)).filter(|&max| max != 0) };
                return Ok((range.bits() != 0).then(|| range.into()));
            }
            _ => {
                let bytes = self.u64()?;
                require(bytes != 0, offset, format_args!("`{kind}` takes at least one byte"))?;
                Attr::Int(kind, bytes)
            }
        }))
    }

    fn one_or_two_numbers(&mut self) -> Result<(u32, Option<u32>)> {
        Ok((self.u32()?, self.eat(Kind::Comma).then(|| self.u32()).transpose()?))
    }

    /// Takes `word:` or `word :` if `lookup` knows the word.
    fn eat_key<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Result<Option<T>> {
        if self.at(Kind::Label) {
            return Ok(lookup(self.token().text).map(|key| self.then(key)));
        }
        self.eat_keyword(lookup).map(|key| self.expect(Kind::Colon).map(|()| key)).transpose()
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let (mut effects, mut seen_kind) = (MemoryEffects::NONE, false);
        loop {
            let offset = self.offset();
            let kind = self.eat_key(|word| MemoryKind::from_keyword(word).filter(|&kind| kind != MemoryKind::Other))?;
            let access = self.keyword("`none`, `read`, `write` or `readwrite`", ModRef::from_keyword)?;
            require(kind.is_some() || !seen_kind, offset, "the access to all other memory must come first")?;
            effects = kind.map_or(MemoryEffects::all(access), |kind| effects.with(kind, access));
            seen_kind |= kind.is_some();
            if !self.eat(Kind::Comma) {
                return Ok(effects);
            }
        }
    }

    fn captures(&mut self) -> Result<Captures> {
        // The parts captured otherwise, and then those captured through the result.
        let mut lists: [Option<CaptureParts>; 2] = [None; 2];
        let mut current = 0;
        loop {
            let offset = self.offset();
            if self.eat_key(|word| (word == b"ret").then_some(()))?.is_some() {
                require(current == 0, offset, "`ret:` is given twice")?;
                current = 1;
            }
            let part = self.keyword("a part of a pointer, or `none`", CaptureParts::from_keyword)?;
            let combines = lists[current].is_none_or(|parts| !parts.is_empty() && !part.is_empty());
            require(combines, offset, "`none` cannot be listed with other parts")?;
            lists[current] = Some(lists[current].unwrap_or(part) | part);
            if !self.eat(Kind::Comma) {
                let other = lists[0].unwrap_or(CaptureParts::empty());
                return Ok(Captures { other, ret: lists[1].unwrap_or(other) });
            }
        }
    }

    fn float_classes(&mut self) -> Result<FpClass> {
        let offset = self.offset();
        if self.at_integer() {
            let mask = self.unsigned_up_to(FpClass::all().bits().into())?;
            require(mask != 0, offset, "nofpclass takes at least one class")?;
            return Ok(FpClass::from_bits_truncate(mask as u16));
        }
        let mut classes = FpClass::empty();
        while classes.is_empty() || !self.at(Kind::RightParen) {
            classes |= self.keyword("a class of floating-point numbers", FpClass::from_keyword)?;
        }
        Ok(classes)
    }

    fn range(&mut self) -> Result<AttrRange> {
        let offset = self.offset();
        let width = self.ty()?.int_width().ok_or_else(|| Fault::new(offset, "a range is of integers"))?;
        let bound = |parser: &mut Self| {
            let (offset, literal) = (parser.offset(), parser.literal()?);
            require(literal.value.width() <= width, offset, format_args!("this does not fit {width} bits"))?;
            Ok(literal.resized(width))
        };
        let lower = bound(self)?;
        self.expect(Kind::Comma)?;
        let upper = bound(self)?;
        require(lower != upper || lower.is_zero(), offset, "the empty range is written `0, 0`")?;
        Ok(AttrRange { lower, upper })
    }

    fn byte_ranges(&mut self) -> Result<Box<[(i64, i64)]>> {
        let bound = |parser: &mut Self| parser.signed_between(i64::MIN, i64::MAX);
        let mut ranges: Vec<(i64, i64)> = Vec::new();
        while ranges.is_empty() || self.eat(Kind::Comma) {
            let offset = self.offset();
            let (start, end) =
                self.parenthesized(|parser| Ok((bound(parser)?, parser.expect(Kind::Comma).and(bound(parser))?)))?;
            let rises = start < end && ranges.last().is_none_or(|last| last.1 < start);
            require(rises, offset, "the ranges must rise, and neither be empty nor touch")?;
            ranges.push((start, end));
        }
        Ok(ranges.into())
    }

    /// A calling convention; C's, if none is written.
    #[inline]
    pub(super) fn calling_convention(&mut self) -> Result<CallConv> {
        let offset = self.offset();
        let convention = if self.eat_word("cc") {
            CallConv::from_code(self.u64()?)
        } else if self.eat_word("riscv_vls_cc") {
            CallConv::riscv_vls(self.parenthesized(Self::u64)?)
        } else {
            Some(self.eat_keyword(CallConv::from_keyword).unwrap_or(CallConv::C))
        };
        convention.ok_or_else(|| Fault::new(offset, "there is no such calling convention"))
    }
}
