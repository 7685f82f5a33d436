//! The ways in which a record names a value.
//!
//! A value is counted backwards from the id that the next result gets, in 32 bits, so a later one wraps around.

use planish_ir::{Block, Type, Unchecked, Value};

use super::FunctionReader;
use crate::read::error::{Fault, Result, require};
use crate::read::fields::Fields;
use crate::read::metadata::Metadata;
use crate::read::types::has_values;

impl FunctionReader<'_> {
    #[inline]
    pub(super) fn relative_id(&self, fields: &mut Fields) -> Result<u32> {
        Ok(self.values.next_id().wrapping_sub(fields.next()? as u32))
    }

    /// Adds an operand whose type the record gives only if it is defined later.
    #[inline(always)]
    pub(super) fn any_operand(&mut self, fields: &mut Fields) -> Result<Value> {
        let id = self.relative_id(fields)?;
        let value = match self.values.value(id) {
            Some(value) => value,
            None => self.missing_value(id, fields)?,
        };
        self.operands.push(value);
        Ok(value)
    }

    #[cold]
    fn missing_value(&mut self, id: u32, fields: &mut Fields) -> Result<Value> {
        if id < self.values.next_id() {
            return self.expand(id, self.current_block()?);
        }
        self.placeholder(id, self.tables.types.next(fields)?)
    }

    /// [`Self::any_operand`], which returns its type.
    #[inline]
    pub(super) fn typed_operand(&mut self, fields: &mut Fields) -> Result<Type> {
        self.any_operand(fields).map(|value| self.body.ty(value))
    }

    /// Adds an operand that should have the type `ty`.
    #[inline]
    pub(super) fn operand(&mut self, fields: &mut Fields, ty: Type) -> Result<()> {
        let id = self.relative_id(fields)?;
        self.absolute_operand(id, ty)
    }

    #[inline]
    pub(super) fn absolute_operand(&mut self, id: u32, ty: Type) -> Result<()> {
        let value = match self.values.value(id) {
            Some(value) => value,
            None => self.value_in(id, ty, self.current_block()?)?,
        };
        self.operands.push(value);
        Ok(())
    }

    #[inline]
    pub(super) fn block_operand(&mut self, fields: &mut Fields) -> Result<()> {
        self.operands.push(self.block(fields.next()?)?.into());
        Ok(())
    }

    /// The value `id`. If it has to be computed, that is done at the end of `block`.
    pub(super) fn value_in(&mut self, id: u32, ty: Type, block: Block) -> Result<Value> {
        match self.values.value(id) {
            Some(value) => Ok(value),
            None if id < self.values.next_id() => self.expand(id, block),
            None => self.placeholder(id, ty),
        }
    }

    /// The operand that passes `metadata` to a call or a debug record.
    #[inline]
    pub(super) fn metadata_value(&mut self, metadata: Metadata) -> Result<Value> {
        match metadata {
            Metadata::Shared(reference) => {
                Ok(self.cx.metadata_operand(reference.resolved().expect("its block has been read")).into())
            }
            Metadata::Local { id, ty } => match self.values.value(id) {
                Some(value) => Ok(value),
                None => self.placeholder(id, ty),
            },
            Metadata::ArgList { .. } => Err(Fault::refused("a `DIArgList` is used outside a debug record's value")),
        }
    }

    fn placeholder(&mut self, id: u32, ty: Type) -> Result<Value> {
        require(has_values(ty), "an operand has a type that has no values")?;
        let placeholder =
            *self.placeholders.entry(id).or_insert_with(|| Unchecked::new(&mut self.body).placeholder(ty));
        require(self.body.ty(placeholder) == ty, "a value is used with two different types")?;
        Ok(placeholder)
    }

    /// Gives `result` the next id.
    #[inline]
    pub(super) fn define(&mut self, result: Value, ty: Type) -> Result<()> {
        if !self.placeholders.is_empty()
            && let Some(placeholder) = self.placeholders.remove(&self.values.next_id())
        {
            require(self.body.ty(placeholder) == ty, "a value was used with another type than it is defined with")?;
            Unchecked::new(&mut self.body).resolve(placeholder, result);
        }
        self.values.push(result);
        Ok(())
    }
}
