//! A function block: the body's own ids, its debug records, and the sub-blocks around its instructions.

use planish_ir::{
    Attachments, Block, Body, Const, ConstKind, DebugRecord, Loc, LocalNames, Md, Operands, Record, RecordKind, Type,
    Value, ValueKind,
};

use super::constants::ConstantIds;
use super::metadata::BLOCK_WIDTH;
use super::numbering::BodyPlan;
use super::records::Records;
use super::table::Table;
use super::{Encoder, MODULE_WIDTH};
use crate::bitstream::{BlockInfo, Writer};
use crate::codes::{block, function as code, metadata, value_name};

/// The id of a value that has none, or none yet.
const UNNUMBERED: u32 = u32::MAX;

/// The memory that one thread keeps from one body to the next. All of it is empty.
pub(super) struct Room<'a> {
    out: Records<'a>,
    values: Vec<u32>,
    blocks: Vec<u32>,
    attachments: Vec<(u32, Attachments)>,
}

/// Encodes the block of `plan`'s body.
pub(super) fn encode<'a>(
    encoder: Encoder<'a>,
    info: &'a BlockInfo,
    room: &mut Option<Room<'a>>,
    plan: &BodyPlan<'a>,
) -> Box<[u8]> {
    let Room { out, mut values, mut blocks, mut attachments } = room.take().unwrap_or_else(|| {
        let (values, blocks, attachments) = Default::default();
        Room { out: Records::new(Writer::detached(info, block::MODULE, MODULE_WIDTH)), values, blocks, attachments }
    });
    let body = plan.body;
    let first_arg = encoder.ids.constant_ids.end;
    let constants = ConstantIds::new(body.cx(), &plan.constants, first_arg + body.args().len() as u32);
    values.resize(body.value_capacity(), UNNUMBERED);
    blocks.resize(body.block_capacity(), UNNUMBERED);
    let mut writer = FunctionWriter {
        encoder,
        body,
        out,
        values,
        blocks,
        next_value: constants.end,
        constants,
        first_wrapped: encoder.ids.metadata.end(plan.owner),
        wrapped: Table::default(),
        arg_lists: Table::default(),
    };
    body.prefetch();
    (first_arg..).zip(body.args()).for_each(|(id, arg)| writer.values[arg.index()] = id);
    writer.number_body(plan.passes_metadata);

    writer.out.stream.enter_block(block::FUNCTION, 5);
    writer.out.count(body.block_count()).emit(code::DECLARE_BLOCKS);
    encoder.constants(&mut writer.out, &plan.constants, &writer.constants);
    writer.metadata(plan);
    let has_names = writer.code(&mut attachments);
    writer.address_users();
    if has_names {
        writer.names();
    }
    writer.attachments(&attachments);

    let FunctionWriter { mut out, mut values, mut blocks, .. } = writer;
    out.stream.end_block();
    values.clear();
    blocks.clear();
    attachments.clear();
    room.insert(Room { out, values, blocks, attachments }).out.stream.take_blocks()
}

pub(super) struct FunctionWriter<'a> {
    pub(super) encoder: Encoder<'a>,
    pub(super) body: &'a Body,
    pub(super) out: Records<'a>,
    /// The ids of the arguments and instructions, by index.
    values: Vec<u32>,
    blocks: Vec<u32>,
    constants: ConstantIds,
    /// The id that the next result will get. Operands are counted back from it.
    pub(super) next_value: u32,
    /// The metadata id after the body's nodes, where `wrapped` and then `arg_lists` are numbered.
    first_wrapped: u32,
    /// The values that are used as metadata.
    wrapped: Table<Value>,
    /// The debug records whose operands are a list.
    arg_lists: Table<Record>,
}

/// The operands of a debug record that give the variable's value, and the address that an assignment has after them.
fn split_operands(body: &Body, record: Record) -> (Operands<'_>, Option<Value>) {
    let mut operands = body.record_operands(record);
    let is_assign = matches!(body.record(record).kind, RecordKind::Assign { .. });
    let address = if is_assign { operands.next_back() } else { None };
    (operands, address)
}

/// Ids.
impl FunctionWriter<'_> {
    /// Numbers the blocks and results, and finds the values that need a metadata id too.
    fn number_body(&mut self, passes_metadata: bool) {
        let body = self.body;
        let mut next = self.next_value;
        for (id, block) in (0..).zip(body.blocks()) {
            self.blocks[block.index()] = id;
            for inst in body.insts(block) {
                if !body.ty(inst).is_void() {
                    self.values[inst.index()] = next;
                    next += 1;
                }
                if passes_metadata && let Some(info) = body.op(inst).call_info() {
                    let args = body.cx().signature(info.signature).params.iter().zip(body.operands(inst));
                    args.filter(|&(&ty, _)| ty == Type::METADATA).for_each(|(_, arg)| self.wrap(arg));
                }
                if !body.may_have_records() {
                    continue;
                }
                for record in body.records_before(inst) {
                    if self.direct_operand(record, next).is_none() {
                        body.record_operands(record).for_each(|operand| self.wrap(operand));
                    }
                    if body.record(record).arg_list {
                        self.arg_lists.add(record);
                    }
                }
            }
        }
    }

    fn wrap(&mut self, value: Value) {
        if self.as_metadata(value).is_none() {
            self.wrapped.add(value);
        }
    }

    #[inline]
    fn as_metadata(&self, value: Value) -> Option<Md> {
        match self.body.cx().const_kind(value.as_const()?) {
            ConstKind::Metadata(md) => Some(md),
            _ => None,
        }
    }

    /// The operand of a `#dbg_value` that can name it as an instruction would: one plain value with an id below `next`.
    fn direct_operand(&self, record: Record, next: u32) -> Option<Value> {
        let DebugRecord { kind: RecordKind::Value, arg_list: false, .. } = self.body.record(record) else {
            return None;
        };
        let value = self.body.record_operands(record).next()?;
        (self.as_metadata(value).is_none() && value.as_block().is_none() && self.value_id(value) < next)
            .then_some(value)
    }

    #[inline(always)]
    pub(super) fn value_id(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Inst(inst) => self.values[inst.index()],
            ValueKind::Arg(arg) => self.values[arg.index()],
            ValueKind::Block(block) => self.block_id(block),
            ValueKind::Const(constant) => self.constant_id(constant),
        }
    }

    #[inline(never)]
    fn constant_id(&self, constant: Const) -> u32 {
        match constant.as_global() {
            Some(global) => self.encoder.ids.global_id(global),
            None => self.constants.get(constant).unwrap_or_else(|| self.metadata_id(constant.into())),
        }
    }

    #[inline]
    fn block_id(&self, block: Block) -> u32 {
        self.blocks[block.index()]
    }

    /// The id of a value that is metadata, or is used as such.
    pub(super) fn metadata_id(&self, value: Value) -> u32 {
        match self.as_metadata(value) {
            Some(md) => self.encoder.ids.metadata.id(md),
            None => self.first_wrapped + self.wrapped.id(value),
        }
    }
}

/// Records.
impl FunctionWriter<'_> {
    fn metadata(&mut self, plan: &BodyPlan) {
        let (encoder, body) = (self.encoder, self.body);
        if encoder.ids.metadata.block(plan.owner).is_empty()
            && self.wrapped.items().is_empty()
            && self.arg_lists.items().is_empty()
        {
            return;
        }
        self.out.stream.enter_block(block::METADATA, BLOCK_WIDTH);
        encoder.metadata_definitions(&mut self.out, plan.owner);
        for &value in self.wrapped.items() {
            let id = self.value_id(value);
            self.out.push(encoder.type_id(body.ty(value))).push(id);
            self.out.emit_as(&[encoder.abbrevs.metadata_value], metadata::VALUE);
        }
        for &record in self.arg_lists.items() {
            for operand in split_operands(body, record).0 {
                let id = self.metadata_id(operand);
                self.out.push(id);
            }
            self.out.emit(metadata::ARG_LIST);
        }
        self.out.stream.end_block();
    }

    /// The instructions. Each is followed by its location, and by the debug records that stand before it.
    ///
    /// Notes what is written later: adds to `attached` each list that is not empty, with the number of its
    /// instruction, and returns whether anything has a name.
    fn code(&mut self, attached: &mut Vec<(u32, Attachments)>) -> bool {
        let body = self.body;
        let (mut last_loc, mut number) = (None, 0);
        let mut has_names = body.args().any(|arg| !body.name(arg).is_empty());
        for block in body.blocks() {
            has_names |= !body.name(block).is_empty();
            for inst in body.insts(block) {
                let (name, attachments, loc) = (body.name(inst), body.attachments(inst), body.loc(inst));
                has_names |= !name.is_empty();
                if !attachments.is_empty() {
                    attached.push((number, attachments));
                }
                number += 1;
                self.instruction(inst);
                self.next_value += u32::from(self.values[inst.index()] != UNNUMBERED);
                match loc {
                    Some(loc) if last_loc.replace(loc) != Some(loc) => self.debug_loc(loc),
                    Some(_) => self.out.emit_as(&[self.encoder.abbrevs.debug_loc_again], code::DEBUG_LOC_AGAIN),
                    None => {}
                }
                if body.may_have_records() {
                    body.records_before(inst).for_each(|record| self.debug_record(record));
                }
            }
        }
        has_names
    }

    fn debug_loc(&mut self, loc: Loc) {
        let (encoder, place) = (self.encoder, loc.get(self.body.cx()));
        let [scope, inlined_at] = [Some(place.scope), place.inlined_at].map(|md| encoder.md_id_plus_one(md));
        self.out.extend([place.line.into(), place.column.into(), scope, inlined_at, place.implicit.into()]);
        if place.atom_group != 0 || place.atom_rank != 0 {
            self.out.push(place.atom_group).push(place.atom_rank);
        }
        let abbrev = encoder.abbrevs.debug_loc[usize::from(place.inlined_at.is_some())];
        self.out.emit_as(&[abbrev], code::DEBUG_LOC);
    }

    fn debug_record(&mut self, handle: Record) {
        let (encoder, record) = (self.encoder, self.body.record(handle));
        let described = [record.loc.map(Md::from), Some(record.variable), record.expression];
        self.out.extend(described.into_iter().flatten().map(|md| encoder.md_id(md)));
        if let Some(value) = self.direct_operand(handle, self.next_value) {
            self.value(value);
            return self.out.emit_as(&[encoder.abbrevs.debug_value], code::DEBUG_VALUE_SIMPLE);
        }
        let (mut operands, address) = split_operands(self.body, handle);
        let location = if record.arg_list {
            Some(self.first_wrapped + self.wrapped.items().len() as u32 + self.arg_lists.id(handle))
        } else {
            operands.next().map(|operand| self.metadata_id(operand))
        };
        self.out.extend(location);
        let code = match record.kind {
            RecordKind::Value => code::DEBUG_VALUE,
            RecordKind::Declare => code::DEBUG_DECLARE,
            RecordKind::DeclareValue => code::DEBUG_DECLARE_VALUE,
            RecordKind::Label => code::DEBUG_LABEL,
            RecordKind::Assign { id, address_expression } => {
                let address = address.map(|address| self.metadata_id(address));
                self.out.push(encoder.md_id(id)).push(encoder.md_id(address_expression)).extend(address);
                code::DEBUG_ASSIGN
            }
        };
        self.out.emit_as(&[encoder.abbrevs.debug_record], code);
    }

    /// A linker that loads bodies one by one must load these too before it takes this body's blocks away.
    fn address_users(&mut self) {
        let ids = self.encoder.ids;
        if let Some(users) = ids.address_users.get(&self.body.function()) {
            self.out.extend(users.items().iter().map(|&user| ids.global_id(user))).emit(code::BLOCK_ADDRESS_USERS);
        }
    }

    fn names(&mut self) {
        let (body, names) = (self.body, LocalNames::new(self.body));
        self.out.stream.enter_block(block::VALUE_NAMES, 3);
        let values = body.args().map(Value::from).chain(body.all_insts().map(Value::from));
        for value in values.chain(body.blocks().map(Value::from)) {
            let (name, id) = (names.get(body, value), self.value_id(value));
            if !name.is_empty() && id != UNNUMBERED {
                let code = if value.as_block().is_some() { value_name::BLOCK } else { value_name::VALUE };
                self.out.push(id).text(body.cx().str(name)).emit_as(&self.encoder.abbrevs.names, code);
            }
        }
        self.out.stream.end_block();
    }

    fn attachments(&mut self, of_insts: &[(u32, Attachments)]) {
        let (encoder, out) = (self.encoder, &mut self.out);
        let own = encoder.module.global(self.body.function()).attachments;
        if own.is_empty() && of_insts.is_empty() {
            return;
        }
        out.stream.enter_block(block::METADATA_ATTACHMENTS, 3);
        let emit = |out: &mut Records, attachments| {
            encoder.attachments(out, attachments);
            out.emit_as(&[encoder.abbrevs.attachment], metadata::ATTACHMENT);
        };
        if !own.is_empty() {
            emit(out, own);
        }
        for &(number, attachments) in of_insts {
            emit(out.push(number), attachments);
        }
        out.stream.end_block();
    }
}
