//! Metadata: definitions, references, tuples, locations and expressions.

mod specialized;

use planish_ir::metadata::MdRef;
use planish_ir::{Location, Md, NodeDraft, NodeKind, Type, dwarf};
use smallvec::SmallVec;

use super::Parser;
use super::fault::{Fault, Result, require};
use super::tables::{Attachment, undefined};
use crate::lexer::{Kind, unescape};

impl Parser<'_> {
    /// `!0 = ...`
    pub(super) fn metadata_definition(&mut self) -> Result {
        let (number, offset) = (self.token().number as u32, self.offset());
        self.advance();
        self.expect(Kind::Equals)?;
        let distinct = self.eat_word("distinct");
        let node = self.written_node(distinct)?;
        let defined = self.tables.top_level().metadata.define(number, node);
        defined.map_err(|_| Fault::new(offset, format_args!("!{number} is defined twice")))
    }

    /// `!name = !{...}`. A second definition adds to the first.
    pub(super) fn named_metadata(&mut self) -> Result {
        let name = self.cx.intern(unescape(self.token().text));
        self.advance();
        self.expect(Kind::Equals)?;
        self.expect(Kind::Bang)?;
        self.expect(Kind::LeftBrace)?;
        let mut nodes = Vec::new();
        self.list(Kind::RightBrace, |parser| {
            let is_expression = parser.at(Kind::MetadataName) && parser.token().text == b"DIExpression";
            if !is_expression && !parser.at(Kind::MetadataId) {
                return Err(parser.expected("a numbered node, such as `!0`"));
            }
            parser.node().map(|node| nodes.push(node))
        })?;
        self.tables.top_level().named_metadata.push((name, nodes));
        Ok(())
    }

    /// `!kind !node`
    #[inline]
    pub(super) fn attachment(&mut self) -> Result<Attachment> {
        let (kind, offset) = (self.token().text, self.offset());
        self.expect(Kind::MetadataName)?;
        Ok(Attachment::new(self.cx, kind, self.node()?, offset))
    }

    /// A node, by its number or written in place.
    #[inline]
    pub(super) fn node(&mut self) -> Result<MdRef> {
        if !self.at(Kind::MetadataId) {
            return self.nested(|parser| parser.written_node(false));
        }
        let number = self.token().number as u32;
        let node = match self.tables.open() {
            Some(tables) => tables.metadata.reference(number),
            None => self.tables.metadata.numbered(number).map_or_else(|| self.missing_node(number), Ok)?.into(),
        };
        Ok(self.then(node))
    }

    #[cold]
    fn missing_node(&self, number: u32) -> Result<Md> {
        if self.tables.incomplete { Ok(self.empty_tuple()) } else { Err(undefined(self.offset(), "!", number)) }
    }

    pub(super) fn empty_tuple(&self) -> Md {
        self.cx.md_node(&NodeDraft::new(NodeKind::Tuple))
    }

    /// A node, a string or a constant.
    #[inline]
    pub(super) fn metadata(&mut self) -> Result<MdRef> {
        match self.kind() {
            Kind::Bang if self.lexer.next_byte() == b'"' => {
                self.advance();
                Ok(self.interned_string()?.into())
            }
            Kind::MetadataId | Kind::MetadataName | Kind::Bang => self.node(),
            _ => {
                let ty = self.wrapped_type()?;
                Ok(self.constant(ty)?.into())
            }
        }
    }

    /// The type of a value that is used as metadata.
    pub(super) fn wrapped_type(&mut self) -> Result<Type> {
        let (offset, ty) = (self.offset(), self.ty()?);
        require(ty != Type::METADATA, offset, "`metadata` is not written inside metadata")?;
        Ok(ty)
    }

    #[inline]
    fn metadata_or_null(&mut self) -> Result<Option<MdRef>> {
        if self.eat_word("null") { Ok(None) } else { self.metadata().map(Some) }
    }

    /// `!{...}` or `!DIKind(...)`
    fn written_node(&mut self, distinct: bool) -> Result<MdRef> {
        let (name, offset) = (self.token().text, self.offset());
        if self.eat(Kind::Bang) {
            return self.tuple(distinct);
        }
        if !self.eat(Kind::MetadataName) {
            return Err(self.expected("a metadata node"));
        }
        match name {
            b"DILocation" => self.location(distinct, offset),
            b"DIExpression" => self.expression(),
            b"DIArgList" => Err(Fault::new(offset, "a DIArgList can only be the first operand of a debug record")),
            _ => match NodeKind::from_name(name) {
                Some(kind) => self.specialized_node(kind, distinct, offset),
                None => Err(Fault::new(offset, "there is no such kind of metadata node")),
            },
        }
    }

    fn tuple(&mut self, distinct: bool) -> Result<MdRef> {
        let mut draft = NodeDraft::new(NodeKind::Tuple);
        draft.distinct = distinct;
        self.node_operands(&mut draft)?;
        Ok(self.add_node(&draft))
    }

    /// `{ operand, ... }`
    fn node_operands(&mut self, draft: &mut NodeDraft) -> Result {
        self.expect(Kind::LeftBrace)?;
        self.list(Kind::RightBrace, |parser| parser.metadata_or_null().map(|operand| _ = draft.push(operand)))
    }

    fn add_node(&mut self, draft: &NodeDraft) -> MdRef {
        match self.tables.open() {
            Some(tables) => tables.metadata.add_node(draft),
            None => self.cx.md_node(draft).into(),
        }
    }

    /// Takes `name:` and marks the field as `seen`, given its bit there; `None` if the node has no such field.
    #[inline]
    fn field_label(&mut self, position: Option<usize>, seen: &mut u64) -> Result<usize> {
        match position.filter(|_| self.at(Kind::Label)) {
            Some(position) if *seen & 1 << position == 0 => {
                *seen |= 1 << position;
                Ok(self.then(position))
            }
            Some(_) => Err(self.fault("this field is given twice")),
            None => Err(self.expected("a field of this kind of node")),
        }
    }

    fn boolean(&mut self) -> Result<bool> {
        self.keyword("`true` or `false`", |word| matches!(word, b"true" | b"false").then(|| word == b"true"))
    }

    fn location(&mut self, distinct: bool, offset: usize) -> Result<MdRef> {
        const FIELDS: [&[u8]; 7] =
            [b"line", b"column", b"scope", b"inlinedAt", b"isImplicitCode", b"atomGroup", b"atomRank"];
        let (mut line, mut column, mut scope, mut inlined_at) = (0, 0, None, None);
        let (mut implicit, mut atom_group, mut atom_rank) = (false, 0, 0);
        let mut seen = 0;
        self.expect(Kind::LeftParen)?;
        self.list(Kind::RightParen, |parser| {
            match parser.field_label(FIELDS.iter().position(|&name| name == parser.token().text), &mut seen)? {
                0 => line = parser.u32()?,
                1 => column = parser.unsigned_up_to(u16::MAX.into())? as u16,
                2 => scope = parser.metadata_or_null()?,
                3 => inlined_at = parser.metadata_or_null()?,
                4 => implicit = parser.boolean()?,
                5 => atom_group = parser.u64()?,
                _ => atom_rank = parser.unsigned_up_to(u8::MAX.into())? as u8,
            }
            Ok(())
        })?;
        let scope = scope.ok_or_else(|| Fault::new(offset, "a DILocation needs a `scope`"))?;
        if let Some(tables) = self.tables.open() {
            let location = Location { line, column, scope, inlined_at, implicit, distinct, atom_group, atom_rank };
            return Ok(tables.metadata.add_location(location));
        }
        let (scope, inlined_at) = (settled(scope), inlined_at.map(settled));
        Ok(self
            .cx
            .location(Location { line, column, scope, inlined_at, implicit, distinct, atom_group, atom_rank })
            .into())
    }

    fn expression(&mut self) -> Result<MdRef> {
        let named = |word: &[u8]| dwarf::OPERATORS.value(word).or_else(|| dwarf::ENCODINGS.value(word));
        let mut elements = SmallVec::<[u64; 8]>::new();
        self.expect(Kind::LeftParen)?;
        self.list(Kind::RightParen, |parser| {
            let element =
                if parser.at_integer() { parser.u64()? } else { parser.keyword("a DWARF operator", named)?.into() };
            elements.push(element);
            Ok(())
        })?;
        Ok(self.cx.expression(&elements).into())
    }
}

/// Metadata that was read in a body.
#[inline]
pub(super) fn settled(reference: MdRef) -> Md {
    reference.resolved().expect("only the top level refers forward")
}
