//! Source locations and debug records, and the intrinsic calls that records replaced in LLVM 19.

use planish_ir::{DebugRecord, Location, Position, RecordKind, Type};
use planish_upgrade::DebugIntrinsic;
use smallvec::SmallVec;

use super::{FunctionReader, Made};
use crate::codes::function as code;
use crate::read::error::{Result, require};
use crate::read::fields::Fields;
use crate::read::metadata::{Metadata, location};

impl FunctionReader<'_> {
    #[inline]
    pub(super) fn debug_loc(&mut self, fields: &mut Fields) -> Result<()> {
        let (line, column) = (fields.next_u32()?, fields.next()?);
        let scope = self.metadata.node(fields.next()?.checked_sub(1).ok_or("a location has no scope")?)?;
        let inlined_at = fields.next()?.checked_sub(1).map(|id| self.metadata.node(id)).transpose()?;
        self.last_loc = Some(self.cx.location(Location { inlined_at, ..location(line, column, scope, fields) }));
        self.locate_last()
    }

    /// Gives the last instruction the last location.
    #[inline]
    pub(super) fn locate_last(&mut self) -> Result<()> {
        match *self.made.last().ok_or("a location belongs to no instruction")? {
            Made::Inst(inst) => self.body.set_loc(inst, self.last_loc),
            Made::Record(record) if self.body.record(record).loc.is_none() && self.last_loc.is_some() => {
                self.operands.extend(self.body.record_operands(record));
                let located = DebugRecord { loc: self.last_loc, ..self.body.record(record) };
                self.body.set_record(record, located, &self.operands);
            }
            Made::Record(_) => require(self.last_loc.is_none(), "an instruction has two locations")?,
        }
        Ok(())
    }

    /// The file has a record after the instruction that it precedes.
    pub(super) fn debug_record(&mut self, code: u32, fields: &mut Fields) -> Result<()> {
        let Some(&Made::Inst(inst)) = self.made.last() else { return Err("a debug record precedes nothing".into()) };
        let loc = self.metadata.node(fields.next()?)?.as_loc().ok_or("a debug record's location is not one")?;
        let variable = self.metadata.node(fields.next()?)?;
        let mut record =
            DebugRecord { kind: RecordKind::Label, variable, expression: None, loc: Some(loc), arg_list: false };
        if code != code::DEBUG_LABEL {
            record.expression = Some(self.metadata.node(fields.next()?)?);
            if code == code::DEBUG_VALUE_SIMPLE {
                let value = self.values.value(self.relative_id(fields)?);
                self.operands.push(value.ok_or("a debug record's value is not defined yet")?);
            } else {
                record.arg_list = self.variable_operands(fields.next()?)?;
            }
            record.kind = match code {
                code::DEBUG_DECLARE => RecordKind::Declare,
                code::DEBUG_DECLARE_VALUE => RecordKind::DeclareValue,
                code::DEBUG_ASSIGN => {
                    let (id, address_expression) = (fields.next()?, fields.next()?);
                    self.assignment(id, fields.next()?, address_expression)?
                }
                _ => RecordKind::Value,
            };
        }
        self.body.insert_record(Position::Before(inst), record, &self.operands);
        Ok(())
    }

    /// Makes a record of a call to `intrinsic`, whose arguments are the remaining `fields`.
    pub(super) fn debug_intrinsic_call(
        &mut self,
        intrinsic: DebugIntrinsic,
        signature: Type,
        fields: &mut Fields,
    ) -> Result<()> {
        const MISMATCH: &str = "a debug intrinsic is called with the wrong arguments";
        let signature = self.cx.signature(signature);
        require(signature.result.is_void() && self.bundles.is_empty(), MISMATCH)?;
        let mut arguments = SmallVec::<[u64; 6]>::new();
        for &param in &signature.params {
            require(param == Type::METADATA, MISMATCH)?;
            arguments.push(self.relative_id(fields)?.into());
        }
        let record = match (intrinsic, arguments.as_slice()) {
            (DebugIntrinsic::Label, &[label]) => {
                let variable = self.metadata.node(label)?;
                DebugRecord { kind: RecordKind::Label, variable, expression: None, loc: None, arg_list: false }
            }
            (_, &[value, variable, expression, ref rest @ ..]) => {
                let arg_list = self.variable_operands(value)?;
                let (variable, mut expression) = (self.metadata.node(variable)?, self.metadata.node(expression)?);
                let kind = match (intrinsic, rest) {
                    (DebugIntrinsic::Value, []) => RecordKind::Value,
                    (DebugIntrinsic::Declare, []) => RecordKind::Declare,
                    (DebugIntrinsic::Addr, []) => {
                        let length = expression.as_expr().map_or(0, |old| old.elements(self.cx).len());
                        self.tables.stream.spend(8 * length as u64)?;
                        expression = DebugIntrinsic::dereferenced(self.cx, expression);
                        RecordKind::Value
                    }
                    (DebugIntrinsic::Assign, &[id, address, expression]) => self.assignment(id, address, expression)?,
                    _ => return Err(MISMATCH.into()),
                };
                DebugRecord { kind, variable, expression: Some(expression), loc: None, arg_list }
            }
            _ => return Err(MISMATCH.into()),
        };
        let record = self.body.insert_record(Position::End(self.current_block()?), record, &self.operands);
        self.made.push(Made::Record(record));
        Ok(())
    }

    /// Adds the values that the metadata `id` computes a variable from. Returns whether they are a `DIArgList`.
    fn variable_operands(&mut self, id: u64) -> Result<bool> {
        let metadata = self.metadata.get(id)?;
        let Metadata::ArgList { start, len } = metadata else {
            return self.metadata_value(metadata).map(|value| self.operands.push(value)).map(|()| false);
        };
        self.tables.stream.spend(16 * u64::from(len))?;
        for index in start..start + len {
            let value = self.metadata_value(self.metadata.list_item(index))?;
            self.operands.push(value);
        }
        Ok(true)
    }

    /// The rest of a `#dbg_assign`, from metadata ids. Adds its address.
    fn assignment(&mut self, id: u64, address: u64, expression: u64) -> Result<RecordKind> {
        let address = self.metadata_value(self.metadata.get(address)?)?;
        self.operands.push(address);
        Ok(RecordKind::Assign { id: self.metadata.node(id)?, address_expression: self.metadata.node(expression)? })
    }
}
