//! The layouts of the records that make up most of a file.
//!
//! A record that does not fit its layout, say because it refers forward, is simply written without one.

use std::slice;

use planish_ir::NodeKind;

use super::numbering::Numbering;
use crate::bitstream::Operand::{self, Array, Blob, Char6, Fixed, Literal, Vbr};
use crate::bitstream::{Abbrev, AbbrevId, BlockInfo};
use crate::codes::{block, constant, function, metadata, value_name};

/// The abbreviations of the blocks that occur once for each body.
pub(super) struct Abbrevs {
    pub(super) set_type: AbbrevId,
    pub(super) null: AbbrevId,
    pub(super) integer: AbbrevId,
    pub(super) aggregate: AbbrevId,
    pub(super) strings: [AbbrevId; 3],

    pub(super) metadata_strings: AbbrevId,
    pub(super) metadata_value: AbbrevId,
    pub(super) location: AbbrevId,
    lexical_block: AbbrevId,
    local_variable: AbbrevId,
    pub(super) attachment: AbbrevId,
    pub(super) names: [AbbrevId; 2],

    pub(super) load: AbbrevId,
    pub(super) store: AbbrevId,
    pub(super) alloca: AbbrevId,
    pub(super) gep: AbbrevId,
    pub(super) cast: [AbbrevId; 2],
    pub(super) binary: [AbbrevId; 2],
    pub(super) compare: AbbrevId,
    pub(super) call: AbbrevId,
    pub(super) br: AbbrevId,
    pub(super) cond_br: AbbrevId,
    pub(super) ret: [AbbrevId; 2],
    pub(super) debug_loc: [AbbrevId; 2],
    pub(super) debug_loc_again: AbbrevId,
    pub(super) debug_value: AbbrevId,
    pub(super) debug_record: AbbrevId,
}

/// A field just wide enough for numbers up to `limit`.
fn up_to(limit: usize) -> Operand {
    Fixed(limit.max(1).ilog2() as u8 + 1)
}

impl Abbrevs {
    pub(super) fn new(info: &mut BlockInfo, ids: &Numbering) -> Self {
        let (any_type, md) = (up_to(ids.types.items().len()), up_to(ids.metadata.limit()));
        let (value, target, scalar_type) = (Vbr(6), Vbr(7), Vbr(5));
        let (line, column, align, flag) = (Vbr(9), Vbr(6), Vbr(4), Fixed(1));
        let mut add = |block, code, operands: &[Operand]| info.add(block, Abbrev::with_code(code, operands));
        let only = |code: u32| Literal(code.into());
        let (constants, nodes, body) = (block::CONSTANTS, block::METADATA, block::FUNCTION);
        Self {
            set_type: add(constants, only(constant::SET_TYPE), &[scalar_type]),
            null: add(constants, only(constant::NULL), &[]),
            integer: add(constants, only(constant::INTEGER), &[Vbr(8)]),
            aggregate: add(constants, only(constant::AGGREGATE), &[Array, up_to(ids.constant_ids.end as usize)]),
            strings: [Char6, Fixed(7), Fixed(8)].map(|char| add(constants, Fixed(4), &[Array, char])),

            metadata_strings: add(nodes, only(metadata::STRINGS), &[Vbr(6), Vbr(6), Blob]),
            metadata_value: add(nodes, only(metadata::VALUE), &[scalar_type, Vbr(8)]),
            location: add(nodes, only(metadata::LOCATION), &[flag, line, column, md, Vbr(6), flag]),
            lexical_block: add(nodes, only(metadata::LEXICAL_BLOCK), &[flag, md, md, line, column]),
            local_variable: add(
                nodes,
                only(metadata::LOCAL_VARIABLE),
                &[Fixed(2), md, md, md, line, md, Vbr(4), Vbr(4), Vbr(3), Vbr(2)],
            ),
            attachment: add(block::METADATA_ATTACHMENTS, only(metadata::ATTACHMENT), &[Vbr(9), Vbr(6), md]),
            names: [Char6, Fixed(8)]
                .map(|char| add(block::VALUE_NAMES, up_to(value_name::BLOCK as usize), &[Vbr(8), Array, char])),

            load: add(body, only(function::LOAD), &[value, scalar_type, align, flag]),
            store: add(body, only(function::STORE), &[value, value, align, flag]),
            alloca: add(body, only(function::ALLOCA), &[scalar_type, scalar_type, Vbr(8), Fixed(7)]),
            gep: add(body, only(function::GEP), &[Fixed(3), scalar_type, Array, value]),
            cast: [
                add(body, only(function::CAST), &[value, scalar_type, Fixed(4)]),
                add(body, only(function::CAST), &[value, scalar_type, Fixed(4), Vbr(3)]),
            ],
            binary: [
                add(body, only(function::BINARY), &[value, value, Fixed(4)]),
                add(body, only(function::BINARY), &[value, value, Fixed(4), Vbr(3)]),
            ],
            compare: add(body, only(function::COMPARE), &[value, value, Fixed(6)]),
            call: add(body, only(function::CALL), &[Vbr(6), Fixed(16), any_type, Array, value]),
            br: add(body, only(function::BR), &[target]),
            cond_br: add(body, only(function::BR), &[target, target, Vbr(4)]),
            ret: [add(body, only(function::RET), &[]), add(body, only(function::RET), &[value])],
            debug_loc: [Literal(0), md]
                .map(|inlined_at| add(body, only(function::DEBUG_LOC), &[line, column, md, inlined_at, Literal(0)])),
            debug_loc_again: add(body, only(function::DEBUG_LOC_AGAIN), &[]),
            debug_value: add(body, only(function::DEBUG_VALUE_SIMPLE), &[md, md, md, value]),
            debug_record: add(body, Fixed(7), &[Array, md]),
        }
    }

    /// The abbreviations for a kind of node. Only the kinds that bodies are full of have any.
    #[inline]
    pub(super) fn for_node(&self, kind: NodeKind) -> &[AbbrevId] {
        match kind {
            NodeKind::LexicalBlock => slice::from_ref(&self.lexical_block),
            NodeKind::LocalVariable => slice::from_ref(&self.local_variable),
            _ => &[],
        }
    }
}
