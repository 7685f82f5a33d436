//! Function bodies. Each is read on its own, against the frozen tables of the top level.

mod calls;
mod instructions;
mod locals;
mod memory;
mod records;
mod terminators;

use std::ops::{Deref, DerefMut};

use planish_ir::{Attachments, Block, Body, Flags, Inst, MdKind, Op, Str, Type, Unchecked, Value};
use smallvec::SmallVec;

use self::locals::Locals;
use super::fault::{Fault, Result, require};
use super::metadata::settled;
use super::tables::{Attachment, Name, PendingBody, Tables};
use super::{Parser, TableAccess, use_lists};
use crate::lexer::Kind;

/// A body, and what [`link`](super::link) has yet to do to it.
pub(super) struct ParsedBody {
    pub body: Body,
    pub loose_ends: LooseEnds,
}

/// What depends on the order of the whole file.
#[derive(Default)]
pub(super) struct LooseEnds {
    /// The blocks that have numbers, in rising order, for a `blockaddress` to find.
    pub numbered_blocks: Vec<(u32, Block)>,
    /// Attachments of kinds that LLVM does not fix, which rank by where they first appear.
    pub custom_attachments: Vec<(Inst, Attachment)>,
    pub undeclared_calls: Vec<UndeclaredCall>,
    /// Where the first debug record is.
    pub first_record: Option<usize>,
    /// Where the first call to a debug intrinsic is.
    pub first_debug_call: Option<usize>,
}

/// A call to an intrinsic that has no declaration. Its callee is `poison` for now.
pub(super) struct UndeclaredCall {
    pub call: Inst,
    pub name: Str,
    pub signature: Type,
    pub offset: usize,
}

/// A [`Parser`] that also knows a function's local names.
struct BodyParser<'a> {
    parser: Parser<'a>,
    body: Body,
    locals: Locals<'a>,
    /// The operands of the instruction that is being read.
    operands: Vec<Value>,
    loose_ends: LooseEnds,
}

impl<'a> Deref for BodyParser<'a> {
    type Target = Parser<'a>;

    #[inline]
    fn deref(&self) -> &Parser<'a> {
        &self.parser
    }
}

impl<'a> DerefMut for BodyParser<'a> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Parser<'a> {
        &mut self.parser
    }
}

/// An instruction that has been read, less its operands.
struct Parsed {
    op: Op,
    flags: Flags,
    /// The result's type, where it is written rather than inferred.
    ty: Option<Type>,
}

impl Parsed {
    #[inline]
    fn inferred(op: Op) -> Self {
        Self { op, flags: Flags::empty(), ty: None }
    }

    #[inline]
    fn typed(op: Op, ty: Type) -> Self {
        Self { op, flags: Flags::empty(), ty: Some(ty) }
    }
}

/// A little less than the text that an instruction usually takes, so that a body's arrays seldom grow.
const BYTES_PER_INSTRUCTION: usize = 40;

pub(super) fn parse<'a>(source: &'a [u8], tables: &'a Tables<'a>, pending: &PendingBody<'a>) -> Result<ParsedBody> {
    let mut parser = BodyParser {
        parser: Parser::new(source, pending.span.start, tables.cx, TableAccess::Frozen(tables)),
        body: tables.module.new_body(pending.function),
        locals: Locals::new(pending.numbering, pending.span.len()),
        operands: Vec::new(),
        loose_ends: LooseEnds::default(),
    };
    let insts = pending.span.len() / BYTES_PER_INSTRUCTION;
    Unchecked::new(&mut parser.body).reserve(insts, 2 * insts);
    for (arg, name) in parser.body.args().zip(&pending.arg_names) {
        parser.define_value(name.clone(), arg.into(), pending.span.start)?;
    }
    parser.blocks()?;
    Unchecked::new(&mut parser.body).finish();
    Ok(ParsedBody { body: parser.body, loose_ends: parser.loose_ends })
}

impl BodyParser<'_> {
    fn blocks(&mut self) -> Result {
        self.expect(Kind::LeftBrace)?;
        let is_done = |parser: &Self| parser.at(Kind::RightBrace) || parser.word() == b"uselistorder";
        require(!is_done(self), self.offset(), "a function's body needs at least one block")?;
        while !is_done(self) {
            self.basic_block()?;
        }
        while !self.at(Kind::RightBrace) {
            self.use_list_order()?;
        }
        self.locals.require_all_defined()
    }

    fn basic_block(&mut self) -> Result {
        let offset = self.offset();
        let is_labelled = matches!(self.kind(), Kind::Label | Kind::QuotedLabel | Kind::LabelId);
        let label = is_labelled.then(|| Name::of(self.token()));
        if is_labelled {
            self.advance();
        }
        let block = self.define_block(label, offset)?;
        loop {
            while self.at(Kind::RecordName) {
                self.debug_record(block)?;
            }
            if self.statement(block)? {
                return Ok(());
            }
        }
    }

    /// An instruction, with its name and attachments. Returns whether it ends the block.
    fn statement(&mut self, block: Block) -> Result<bool> {
        let name_offset = self.offset();
        let mut name = None;
        if matches!(self.kind(), Kind::LocalName | Kind::LocalId) {
            name = Some(self.local_name()?);
            self.expect(Kind::Equals)?;
        }
        let offset = self.offset();
        self.operands.clear();
        let mut undeclared = None;
        let parsed = match self.word() {
            b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" => {
                match self.call(block, name.is_some(), &mut undeclared)? {
                    Some(call) => call,
                    None => return Ok(false),
                }
            }
            _ => self.instruction()?,
        };

        let Parsed { op, flags, ty } = parsed;
        let ty = ty.or_else(|| self.body.infer_type(op, &self.operands)).unwrap_or(Type::VOID);
        self.body.check_types(op, ty, &self.operands).map_err(|rule| Fault::new(offset, rule))?;
        self.check_flags(flags, op, ty, offset)?;
        let inst = Unchecked::new(&mut self.body).append(block, op, flags, ty, &self.operands);
        if let Some(((name, offset), info)) = undeclared.zip(op.call_info()) {
            self.loose_ends.undeclared_calls.push(UndeclaredCall {
                call: inst,
                name,
                signature: info.signature,
                offset,
            });
        }
        if ty.is_void() {
            require(name.is_none(), name_offset, "an instruction with no result cannot be named")?;
        } else {
            let name = self.locals.numbering.assign(name, name_offset)?;
            self.define_value(name, inst.into(), name_offset)?;
        }
        self.attachments(inst)?;
        Ok(op.is_terminator())
    }

    /// `, !kind !node`, any number of times. The last of each kind counts.
    #[inline]
    fn attachments(&mut self, inst: Inst) -> Result {
        let mut entries = SmallVec::<[_; 4]>::new();
        while self.eat(Kind::Comma) {
            let (name, offset) = (self.token().text, self.offset());
            self.expect(Kind::MetadataName)?;
            let node = self.node()?;
            match (MdKind::fixed(name), settled(node)) {
                (Some(MdKind::DBG), node) if let Some(loc) = node.as_loc() => self.body.set_loc(inst, Some(loc)),
                (Some(kind), node) => {
                    entries.retain(|(known, _)| *known != kind);
                    entries.push((kind, node));
                }
                (None, _) => {
                    let attachment = Attachment::new(self.cx, name, node, offset);
                    self.loose_ends.custom_attachments.push((inst, attachment));
                }
            }
        }
        if !entries.is_empty() {
            self.body.set_attachments(inst, Attachments::new(self.parser.cx, entries));
        }
        Ok(())
    }

    /// `uselistorder type value, { indices }`
    fn use_list_order(&mut self) -> Result {
        let offset = self.offset();
        self.expect_word("uselistorder")?;
        let value = self.typed_value()?;
        let len = self.permutation()?;
        self.locals.require_all_defined()?;
        if value.as_const().is_some() { Ok(()) } else { use_lists::check_local(&self.body, value, len, offset) }
    }
}
