//! The names of a function's arguments, instructions and blocks, and operands that use them.

use planish_ir::{Block, Type, Unchecked, Value};
use rustc_hash::FxHashMap;

use super::BodyParser;
use crate::lexer::Kind;
use crate::parser::fault::{Fault, Result};
use crate::parser::tables::{Name, Numbering, undefined};

#[derive(Clone, Copy)]
struct Local {
    value: Value,
    ty: Type,
    /// If not, `value` is a placeholder or a block with no place.
    is_defined: bool,
}

/// What each local name stands for.
pub(super) struct Locals<'a> {
    pub numbering: Numbering,
    /// By number, up to `dense_limit`, which keeps its size in proportion to the text.
    dense: Vec<Option<Local>>,
    dense_limit: usize,
    others: FxHashMap<Name<'a>, Local>,
    /// The names that were used before their definitions, in order, and where.
    forward_uses: Vec<(Name<'a>, usize)>,
}

impl<'a> Locals<'a> {
    pub(super) fn new(numbering: Numbering, text_len: usize) -> Self {
        let dense_limit = text_len / 8;
        Self { numbering, dense: Vec::new(), dense_limit, others: FxHashMap::default(), forward_uses: Vec::new() }
    }

    #[inline]
    fn get(&self, name: &Name<'a>) -> Option<Local> {
        match *name {
            Name::Number(number) if (number as usize) < self.dense_limit => *self.dense.get(number as usize)?,
            _ => self.others.get(name).copied(),
        }
    }

    /// Returns what `name` stood for until now.
    #[inline]
    fn set(&mut self, name: Name<'a>, local: Local) -> Option<Local> {
        match name {
            Name::Number(number) if (number as usize) < self.dense_limit => {
                let index = number as usize;
                if index >= self.dense.len() {
                    self.dense.resize((index + 1).next_power_of_two().max(32), None);
                }
                self.dense[index].replace(local)
            }
            _ => self.others.insert(name, local),
        }
    }

    pub(super) fn require_all_defined(&mut self) -> Result {
        let forward_uses = std::mem::take(&mut self.forward_uses);
        let missing = forward_uses.iter().find(|(name, _)| self.get(name).is_some_and(|local| !local.is_defined));
        missing.map_or(Ok(()), |(name, offset)| Err(undefined(*offset, "%", name)))
    }
}

impl<'a> BodyParser<'a> {
    /// A type, and a value of it.
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// A local or a constant.
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if !matches!(self.kind(), Kind::LocalName | Kind::LocalId) {
            return Ok(self.constant(ty)?.into());
        }
        let (name, offset) = (Name::of(self.token()), self.offset());
        self.advance();
        match self.locals.get(&name) {
            Some(local) => self.require_type(local.ty, ty, offset).map(|()| local.value),
            None => self.use_forward(name, ty, offset),
        }
    }

    fn use_forward(&mut self, name: Name<'a>, ty: Type, offset: usize) -> Result<Value> {
        let value = match ty {
            Type::LABEL => Unchecked::new(&mut self.body).reserve_block().into(),
            _ if self.has_values(ty) => Unchecked::new(&mut self.body).placeholder(ty),
            _ => return Err(Fault::new(offset, format_args!("no value has the type {}", self.show(ty)))),
        };
        self.locals.set(name.clone(), Local { value, ty, is_defined: false });
        self.locals.forward_uses.push((name, offset));
        Ok(value)
    }

    /// Reads a value of type `ty`, as the next operand.
    #[inline]
    pub(super) fn operand(&mut self, ty: Type) -> Result {
        let value = self.value(ty)?;
        self.operands.push(value);
        Ok(())
    }

    /// Reads a type and a value, as the next operand. Returns the type.
    #[inline]
    pub(super) fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand(ty).map(|()| ty)
    }

    /// [`Self::typed_operand`], after a comma.
    #[inline]
    pub(super) fn next_typed_operand(&mut self) -> Result<Type> {
        self.expect(Kind::Comma)?;
        self.typed_operand()
    }

    /// Reads `label %block`, as the next operand.
    #[inline]
    pub(super) fn label_operand(&mut self) -> Result {
        self.expect_word("label")?;
        self.operand(Type::LABEL)
    }

    /// Makes `name` stand for an argument or an instruction.
    #[inline]
    pub(super) fn define_value(&mut self, name: Name<'a>, value: Value, offset: usize) -> Result {
        let ty = self.body.ty(value);
        if let Name::Text(text) = &name {
            self.body.set_name(value, self.parser.cx.intern(text));
        }
        if let Some(earlier) = self.locals.set(name.clone(), Local { value, ty, is_defined: true }) {
            self.check_awaited(&name, earlier, ty, offset)?;
            Unchecked::new(&mut self.body).resolve(earlier.value, value);
        }
        Ok(())
    }

    /// Starts the block that is written with this label.
    pub(super) fn define_block(&mut self, label: Option<Name<'a>>, offset: usize) -> Result<Block> {
        let name = self.locals.numbering.assign(label, offset)?;
        let earlier = self.locals.get(&name);
        if let Some(earlier) = earlier {
            self.check_awaited(&name, earlier, Type::LABEL, offset)?;
        }
        let awaited = earlier.and_then(|earlier| earlier.value.as_block());
        let block = awaited.unwrap_or_else(|| Unchecked::new(&mut self.body).reserve_block());
        Unchecked::new(&mut self.body).place_block(block);
        match &name {
            Name::Text(text) => self.body.set_name(block, self.parser.cx.intern(text)),
            Name::Number(number) => self.loose_ends.numbered_blocks.push((*number, block)),
        }
        self.locals.set(name, Local { value: block.into(), ty: Type::LABEL, is_defined: true });
        Ok(block)
    }

    /// Requires that what `name` stood for `earlier` was a forward use, with the type that it now gets.
    fn check_awaited(&self, name: &Name<'a>, earlier: Local, ty: Type, offset: usize) -> Result {
        if earlier.is_defined {
            Err(Fault::new(offset, format_args!("%{name} is defined twice")))
        } else if earlier.ty != ty {
            let (defined, used) = (self.show(ty), self.show(earlier.ty));
            Err(Fault::new(offset, format_args!("%{name} has type {defined}, but was used as {used}")))
        } else {
            Ok(())
        }
    }
}
