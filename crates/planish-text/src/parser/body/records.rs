//! Debug records, and the calls to `llvm.dbg.*` that came before them.

use planish_ir::{Block, ConstKind, DebugRecord, Md, MdKind, Position, RecordKind, Type, Value};
use planish_upgrade::DebugIntrinsic;
use smallvec::SmallVec;

use super::BodyParser;
use crate::lexer::Kind;
use crate::parser::fault::Result;
use crate::parser::metadata::settled;

impl BodyParser<'_> {
    /// `#dbg_kind(...)`, at the end of `block` so far.
    pub(super) fn debug_record(&mut self, block: Block) -> Result {
        let (name, offset) = (self.token().text, self.offset());
        let mut kind = match name {
            b"dbg_value" | b"dbg_assign" => RecordKind::Value,
            b"dbg_declare" => RecordKind::Declare,
            b"dbg_declare_value" => RecordKind::DeclareValue,
            b"dbg_label" => RecordKind::Label,
            _ => return Err(self.expected("a debug record, such as `#dbg_value`")),
        };
        self.loose_ends.first_record.get_or_insert(offset);
        self.advance();
        self.expect(Kind::LeftParen)?;
        self.operands.clear();
        let (arg_list, variable, expression) = match kind {
            RecordKind::Label => (false, settled(self.node()?), None),
            _ => (self.record_operands()?, self.next_node()?, Some(self.next_node()?)),
        };
        if name == b"dbg_assign" {
            let id = self.next_node()?;
            self.expect(Kind::Comma)?;
            let address = self.metadata_value()?;
            self.operands.push(address);
            kind = RecordKind::Assign { id, address_expression: self.next_node()? };
        }
        let loc = self.next_node()?.as_loc();
        self.expect(Kind::RightParen)?;
        let record = DebugRecord { kind, variable, expression, loc, arg_list };
        self.body.insert_record(Position::End(block), record, &self.operands);
        Ok(())
    }

    #[inline]
    fn next_node(&mut self) -> Result<Md> {
        self.expect(Kind::Comma)?;
        self.node().map(settled)
    }

    /// Reads the values that a record describes, as the operands. Returns whether they are a `DIArgList`.
    fn record_operands(&mut self) -> Result<bool> {
        if !self.at(Kind::MetadataName) || self.token().text != b"DIArgList" {
            let value = self.metadata_value()?;
            self.operands.push(value);
            return Ok(false);
        }
        self.advance();
        self.expect(Kind::LeftParen)?;
        while self.parser.has_item(self.operands.len(), Kind::RightParen)? {
            let ty = self.wrapped_type()?;
            self.operand(ty)?;
        }
        Ok(true)
    }

    /// The rest of a call to `intrinsic`, from its name on, as a record at the end of `block` so far.
    pub(super) fn debug_call(&mut self, intrinsic: DebugIntrinsic, block: Block) -> Result {
        let offset = self.offset();
        if !matches!(intrinsic, DebugIntrinsic::Label | DebugIntrinsic::Addr) {
            self.loose_ends.first_debug_call.get_or_insert(offset);
        }
        self.advance();
        self.expect(Kind::LeftParen)?;
        self.expect_word("metadata")?;
        let arg_list = self.record_operands()?;
        let mut rest = SmallVec::<[Value; 6]>::new();
        while self.has_item(1, Kind::RightParen)? {
            let ty = self.ty()?;
            rest.push(if ty == Type::METADATA { self.metadata_value()? } else { self.value(ty)? });
        }
        self.function_attributes()?;
        let mut loc = None;
        while self.eat(Kind::Comma) {
            let attachment = self.attachment()?;
            if MdKind::fixed(self.cx.str(attachment.kind)) == Some(MdKind::DBG) {
                loc = settled(attachment.node).as_loc();
            }
        }

        // `llvm.dbg.value` once took an offset. Only a zero one can be expressed now.
        if intrinsic == DebugIntrinsic::Value
            && rest.len() == 3
            && !rest.remove(0).as_const().is_some_and(|offset| self.cx.is_zero(offset))
        {
            return Ok(());
        }
        // The oldest calls have fewer arguments. Their records are invalid, and go when the debug info is stripped.
        let nothing = self.cx.metadata_operand(self.empty_tuple()).into();
        rest.resize(5, nothing);
        let node = |index: usize| self.as_node(rest[index]);
        let (kind, variable, expression) = match intrinsic {
            DebugIntrinsic::Value => (RecordKind::Value, node(0), Some(node(1))),
            DebugIntrinsic::Declare => (RecordKind::Declare, node(0), Some(node(1))),
            DebugIntrinsic::Addr => (RecordKind::Value, node(0), Some(DebugIntrinsic::dereferenced(self.cx, node(1)))),
            DebugIntrinsic::Assign => {
                (RecordKind::Assign { id: node(2), address_expression: node(4) }, node(0), Some(node(1)))
            }
            DebugIntrinsic::Label => (
                RecordKind::Label,
                self.operands.first().map_or(self.empty_tuple(), |&label| self.as_node(label)),
                None,
            ),
        };
        match kind {
            RecordKind::Assign { .. } => self.operands.push(rest[3]),
            RecordKind::Label => self.operands.clear(),
            _ => {}
        }
        let record = DebugRecord { kind, variable, expression, loc, arg_list };
        self.body.insert_record(Position::End(block), record, &self.operands);
        Ok(())
    }

    /// The node that `argument` wraps; failing that, an empty one, which the verifier reports.
    fn as_node(&self, argument: Value) -> Md {
        match argument.as_const().map(|constant| self.cx.const_kind(constant)) {
            Some(ConstKind::Metadata(node)) if node.is_node_like() => node,
            _ => self.empty_tuple(),
        }
    }
}
