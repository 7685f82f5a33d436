//! Copying a whole body into an empty one.

use planish_analysis::declared_scopes;
use planish_ir::{
    Attachments, Block, Body, Const, DebugRecord, Inst, Loc, Md, Op, Position, Record, RecordKind, Str, Type,
    Unchecked, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::CloneMap;

/// What stands in the copy for each thing that a body shares with its module.
pub(super) trait Translate {
    fn string(&mut self, string: Str) -> Str;
    fn ty(&mut self, ty: Type) -> Type;
    fn op(&mut self, op: Op) -> Op;
    /// The addresses of the body's own blocks become new ones, which the copy binds.
    fn constant(&mut self, constant: Const) -> Const;
    /// For debug information and lists of alias scopes.
    fn metadata(&mut self, md: Md) -> Md;
    fn attachments(&mut self, attachments: Attachments) -> Attachments;
}

struct Unchanged;

impl Translate for Unchanged {
    fn string(&mut self, string: Str) -> Str {
        string
    }

    fn ty(&mut self, ty: Type) -> Type {
        ty
    }

    fn op(&mut self, op: Op) -> Op {
        op
    }

    fn constant(&mut self, constant: Const) -> Const {
        constant
    }

    fn metadata(&mut self, md: Md) -> Md {
        md
    }

    fn attachments(&mut self, attachments: Attachments) -> Attachments {
        attachments
    }
}

/// Fills `target`, which is to take the place of `source` under another signature, and so shares its metadata and block
/// addresses. `map` has an entry for each argument of `source`, and gains one for all else.
pub fn copy_body_unchanged(source: &Body, target: &mut Body, map: &mut CloneMap) {
    copy_body(source, target, map, &mut Unchanged);
}

/// Fills `target`. `map` has an entry for each argument of `source`, and gains one for all else.
pub(super) fn copy_body(source: &Body, target: &mut Body, map: &mut CloneMap, translate: &mut impl Translate) {
    map.reserve(source);
    for arg in source.args() {
        if let Some(param) = map.value(arg).as_arg() {
            target.set_name(param, translate.string(source.name(arg)));
        }
    }
    copy_blocks(source, source.blocks(), target, map, translate);
}

/// Appends copies of `blocks` to `target`. `map` has an entry for all that they use from other blocks.
pub(super) fn copy_blocks(
    source: &Body,
    blocks: impl Iterator<Item = Block> + Clone,
    target: &mut Body,
    map: &mut CloneMap,
    translate: &mut impl Translate,
) {
    for block in blocks.clone() {
        let copy = target.append_block();
        target.set_name(copy, translate.string(source.name(block)));
        if let Some(address) = source.existing_address(block) {
            Unchecked::new(target).bind_address(copy, translate.constant(address));
        }
        map.insert(block, copy);
    }
    let mut copier = Copier { source, target, map, translate, awaited: FxHashMap::default() };
    for inst in blocks.flat_map(|block| source.insts(block)) {
        for record in source.records_before(inst) {
            copier.copy_record(record, inst);
        }
        copier.copy_inst(inst);
    }
    Unchecked::new(target).finish();
}

struct Copier<'a, T> {
    source: &'a Body,
    target: &'a mut Body,
    map: &'a mut CloneMap,
    translate: &'a mut T,
    /// Placeholders for the instructions that were used before they were copied.
    awaited: FxHashMap<Value, Value>,
}

impl<T: Translate> Copier<'_, T> {
    fn value(&mut self, value: Value) -> Value {
        if let Some(constant) = value.as_const() {
            return self.translate.constant(constant).into();
        }
        self.map.get(value).unwrap_or_else(|| {
            let placeholder = || Unchecked::new(self.target).placeholder(self.translate.ty(self.source.ty(value)));
            *self.awaited.entry(value).or_insert_with(placeholder)
        })
    }

    fn loc(&mut self, loc: Option<Loc>) -> Option<Loc> {
        self.translate.metadata(loc?.into()).as_loc()
    }

    fn copy_record(&mut self, record: Record, next: Inst) {
        let (source, data) = (self.source, self.source.record(record));
        let mut md = |md| self.translate.metadata(md);
        let kind = match data.kind {
            RecordKind::Assign { id, address_expression } => {
                RecordKind::Assign { id: md(id), address_expression: md(address_expression) }
            }
            kind => kind,
        };
        let (variable, expression) = (md(data.variable), data.expression.map(md));
        let data = DebugRecord { kind, variable, expression, loc: self.loc(data.loc), ..data };
        let operands: SmallVec<[Value; 2]> = source.record_operands(record).map(|value| self.value(value)).collect();
        self.target.insert_record(Position::End(self.map.block(source.block_of(next))), data, &operands);
    }

    fn copy_inst(&mut self, inst: Inst) {
        let source = self.source;
        let (op, ty) = (self.translate.op(source.op(inst)), self.translate.ty(source.ty(inst)));
        let mut operands: SmallVec<[Value; 8]> = match op {
            Op::Ret if self.target.result_type().is_void() => SmallVec::new(),
            _ => source.operands(inst).map(|operand| self.value(operand)).collect(),
        };
        if let Some(scopes) = declared_scopes(source, inst) {
            operands[0] = self.target.cx().metadata_operand(self.translate.metadata(scopes)).into();
        }
        let (block, loc) = (self.map.block(source.block_of(inst)), self.loc(source.loc(inst)));
        let copy = Unchecked::new(self.target).append(block, op, source.flags(inst), ty, &operands);
        self.target.set_name(copy, self.translate.string(source.name(inst)));
        self.target.set_loc(copy, loc);
        self.target.set_attachments(copy, self.translate.attachments(source.attachments(inst)));
        self.map.insert(inst, copy);
        if let Some(placeholder) = self.awaited.remove(&inst.into()) {
            Unchecked::new(self.target).resolve(placeholder, copy.into());
        }
    }
}
