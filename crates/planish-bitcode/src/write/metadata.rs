//! The records of metadata blocks.

use planish_ir::{Attachments, Loc, Md, MdData};

use super::Encoder;
use super::metadata_ids::Owner;
use super::records::Records;
use crate::bitstream::Operand::{Array, Fixed, Vbr};
use crate::bitstream::{Abbrev, BlockInfo, Writer};
use crate::codes::{block, metadata as code};
use crate::metadata_layout::{EXPRESSION_HEADER, encode_node};

/// The width of abbreviation ids in a metadata block.
pub(super) const BLOCK_WIDTH: u32 = 4;

impl Encoder<'_> {
    #[inline]
    pub(super) fn md_id(self, md: Md) -> u64 {
        self.ids.metadata.id(md).into()
    }

    #[inline]
    pub(super) fn md_id_plus_one(self, md: Option<Md>) -> u64 {
        md.map_or(0, |md| self.md_id(md) + 1)
    }

    /// Appends a kind and an id for each attachment.
    #[inline]
    pub(super) fn attachments(self, out: &mut Records, attachments: Attachments) {
        for (kind, md) in attachments.iter(self.module) {
            out.push(kind.number()).push(self.md_id(md));
        }
    }

    pub(super) fn metadata_kinds(self, out: &mut Records) {
        out.stream.enter_block(block::METADATA_KINDS, 3);
        let ascii = out.stream.define_abbrev(Abbrev::new(code::KIND, &[Vbr(6), Array, Fixed(7)]));
        for kind in self.module.md_kinds() {
            out.push(kind.number()).text(kind.name(self.module)).emit_as(&[ascii], code::KIND);
        }
        out.stream.end_block();
    }

    pub(super) fn module_metadata(self, out: &mut Records) {
        let module = self.module;
        if self.ids.metadata.block(Owner::MODULE).is_empty() && module.named_metadata.is_empty() {
            return;
        }
        out.stream.enter_block(block::METADATA, BLOCK_WIDTH);
        self.metadata_definitions(out, Owner::MODULE);
        for named in &module.named_metadata {
            out.text(module.str(named.name)).emit(code::NAME);
            out.extend(named.nodes.iter().map(|&md| self.md_id(md))).emit(code::NAMED_LIST);
        }
        for &global in module.globals() {
            let attachments = module.global(global).attachments;
            if !attachments.is_empty() && module.body(global).is_none() {
                out.push(self.ids.global_id(global));
                self.attachments(out, attachments);
                out.emit(code::GLOBAL_ATTACHMENT);
            }
        }
        out.stream.end_block();
    }

    /// The records that define the metadata of `owner`.
    pub(super) fn metadata_definitions(self, out: &mut Records, owner: Owner) {
        let (cx, abbrevs) = (self.module.cx(), self.abbrevs);
        let all = self.ids.metadata.block(owner);
        let (strings, others) = all.split_at(all.partition_point(|md| md.as_str().is_some()));
        self.metadata_strings(out, strings);
        for &md in others {
            match (md.data(), md.as_node(cx)) {
                (_, Some(node)) => {
                    let code = encode_node(cx, node, &mut out.fields, |md| self.md_id(md) + 1);
                    out.emit_as(abbrevs.for_node(node.kind()), code);
                }
                (MdData::Loc(loc), _) => self.location(out, loc),
                (MdData::Expr(expr), _) => {
                    out.push(EXPRESSION_HEADER).extend(expr.elements(cx).iter().copied()).emit(code::EXPRESSION);
                }
                (MdData::Const(constant), _) => {
                    out.push(self.type_id(cx.const_type(constant)));
                    out.push(self.constant_id(&self.ids.constant_ids, constant));
                    out.emit_as(&[abbrevs.metadata_value], code::VALUE);
                }
                (MdData::String(_) | MdData::Node(_), _) => unreachable!("strings and nodes are written above"),
            }
        }
    }

    /// One record, whose blob is a little stream of lengths and then the characters.
    fn metadata_strings(self, out: &mut Records, strings: &[Md]) {
        if strings.is_empty() {
            return;
        }
        let texts = strings.iter().filter_map(|md| md.as_str()).map(|string| self.module.str(string));
        let no_abbrevs = BlockInfo::new();
        let mut lengths = Writer::new(&no_abbrevs);
        texts.clone().for_each(|text| lengths.vbr(text.len() as u64, 6));
        let mut blob = lengths.finish();
        let fields = [strings.len() as u64, blob.len() as u64];
        blob.reserve_exact(texts.clone().map(|text| text.len()).sum());
        texts.for_each(|text| blob.extend_from_slice(text));
        out.stream.record_with_blob(self.abbrevs.metadata_strings, code::STRINGS, &fields, &blob);
    }

    fn location(self, out: &mut Records, loc: Loc) {
        let place = loc.get(self.module);
        out.extend([place.distinct.into(), place.line.into(), place.column.into(), self.md_id(place.scope)]);
        out.push(self.md_id_plus_one(place.inlined_at)).push(place.implicit);
        if place.atom_group != 0 || place.atom_rank != 0 {
            out.push(place.atom_group).push(place.atom_rank);
        }
        out.emit_as(&[self.abbrevs.location], code::LOCATION);
    }
}
