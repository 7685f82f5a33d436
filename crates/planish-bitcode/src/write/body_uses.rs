//! What one body refers to. Finding that out reads every instruction, and so is done on all threads.

use std::hash::{BuildHasher, Hash};
use std::io;

use planish_ir::{
    Attachments, AttrList, Body, Const, ConstKind, Context, Global, Inst, Md, Module, Op, Operands, RecordKind, Str,
    SyncScope, Type, print,
};
use rustc_hash::FxBuildHasher;

use super::constants::{add_operands, named_types};
use super::inexpressible;
use super::table::Table;

/// Something that has one number in the whole module.
#[derive(Clone, Copy)]
pub(super) enum Mention {
    Type(Type),
    Attrs(AttrList),
    BundleTag(Str),
    SyncScope(SyncScope),
    /// The address of a block of this other function.
    BlockOf(Global),
}

/// Each list is in the order of first use. Only `constants` is free of repeats, and `mentions` may leave out what an
/// earlier body has.
#[derive(Default)]
pub(super) struct BodyUses {
    pub(super) mentions: Vec<Mention>,
    pub(super) metadata: Vec<Md>,
    /// With their operands.
    pub(super) constants: Vec<Const>,
    /// Each `blockaddress` of the body's own, with the place of its block.
    pub(super) addressed_blocks: Vec<(Const, u32)>,
    /// Whether any call has a parameter of the type `metadata`.
    pub(super) passes_metadata: bool,
}

/// Recognizes most repeats, for much less than a set costs.
struct Recent<T, const N: usize = 64>([Option<T>; N]);

impl<T: Copy + Eq + Hash, const N: usize> Recent<T, N> {
    fn new() -> Self {
        Self([None; _])
    }

    /// False only if `item` has been here before.
    #[inline(always)]
    fn may_be_new(&mut self, item: T) -> bool {
        self.place(item).replace(item) != Some(item)
    }

    #[inline(always)]
    fn place(&mut self, item: T) -> &mut Option<T> {
        &mut self.0[FxBuildHasher.hash_one(item) as usize % N]
    }
}

/// What one thread has met in the bodies up to the one at `last` in the module's order.
///
/// Only a first mention gives out a number, so those of later bodies can be left out.
pub(super) struct Mentioned {
    last: usize,
    types: Recent<Type, 512>,
    attrs: Recent<AttrList, 512>,
    /// Of calls. None has a parameter of the type `metadata`.
    plain_signatures: Recent<Type, 256>,
}

impl Default for Mentioned {
    fn default() -> Self {
        Self { last: 0, types: Recent::new(), attrs: Recent::new(), plain_signatures: Recent::new() }
    }
}

struct Scan<'a> {
    cx: &'a Context,
    body: &'a Body,
    uses: BodyUses,
    constants: Table<Const>,
    mentioned: &'a mut Mentioned,
    recent_constants: Recent<Const>,
    recent_attachments: Recent<Attachments>,
    recent_metadata: Recent<Md>,
}

impl BodyUses {
    /// Scans `body`, which is at `index` in the module's order.
    pub(super) fn of(module: &Module, body: &Body, index: usize, mentioned: &mut Mentioned) -> io::Result<Self> {
        if index < mentioned.last {
            *mentioned = Mentioned::default();
        }
        mentioned.last = index;
        let scan = Scan {
            cx: body.cx(),
            body,
            uses: Self::default(),
            constants: Table::with_capacity((body.inst_count() / 8).clamp(7, 112)),
            mentioned,
            recent_constants: Recent::new(),
            recent_attachments: Recent::new(),
            recent_metadata: Recent::new(),
        };
        scan.run(module.global(body.function()).attachments)
    }
}

impl Scan<'_> {
    fn run(mut self, own: Attachments) -> io::Result<BodyUses> {
        let (cx, body) = (self.cx, self.body);
        body.prefetch();
        self.attachments(own);
        let mut last_loc = None;
        for (index, block) in (0..).zip(body.blocks()) {
            self.uses.addressed_blocks.extend(body.existing_address(block).map(|address| (address, index)));
            for inst in body.insts(block) {
                let (ty, op, operands) = (body.ty(inst), body.op(inst), body.operands(inst));
                let (attachments, loc) = (body.attachments(inst), body.loc(inst));
                self.ty(ty);
                self.operation(op);
                self.operands(operands);
                self.attachments(attachments);
                // An instruction's location has a record of its own, and needs no id.
                if let Some(loc) = loc.filter(|&loc| last_loc.replace(loc) != Some(loc)) {
                    Md::from(loc).for_each_reference(cx, |md| self.metadata(md));
                }
                if body.may_have_records() {
                    self.debug_records(inst)?;
                }
            }
        }
        let mut constants = std::mem::take(&mut self.constants);
        add_operands(cx, &mut constants);
        for &constant in constants.items() {
            named_types(cx, constant).for_each(|ty| self.ty(ty));
            if let ConstKind::BlockAddress(function) = cx.const_kind(constant)
                && function != body.function()
            {
                self.uses.mentions.push(Mention::BlockOf(function));
            }
        }
        Ok(BodyUses { constants: constants.into_items(), ..self.uses })
    }

    #[inline(always)]
    fn operation(&mut self, op: Op) {
        match op {
            Op::Alloca(alloca) => self.ty(alloca.ty),
            Op::Gep(source) => self.ty(source),
            Op::Call(info, _) | Op::Invoke(info) | Op::CallBr(info, _) => {
                self.signature(info.signature);
                if self.mentioned.attrs.may_be_new(info.attrs) {
                    self.uses.mentions.push(Mention::Attrs(info.attrs));
                }
                for shape in self.cx.bundle_shapes(info.bundles) {
                    self.uses.mentions.push(Mention::BundleTag(shape.tag));
                }
            }
            Op::Fence(_, scope) => self.uses.mentions.push(Mention::SyncScope(scope)),
            op => {
                if let Some(access) = op.access().filter(|access| access.scope != SyncScope::SYSTEM) {
                    self.uses.mentions.push(Mention::SyncScope(access.scope));
                }
            }
        }
    }

    #[inline(always)]
    fn signature(&mut self, signature: Type) {
        if self.mentioned.plain_signatures.place(signature) == &Some(signature) {
            return;
        }
        self.ty(signature);
        if self.cx.signature(signature).params.contains(&Type::METADATA) {
            self.uses.passes_metadata = true;
        } else {
            *self.mentioned.plain_signatures.place(signature) = Some(signature);
        }
    }

    #[inline(always)]
    fn operands(&mut self, operands: Operands) {
        for operand in operands {
            if let Some(constant) = operand.as_const()
                && constant.as_global().is_none()
                && self.recent_constants.may_be_new(constant)
            {
                self.constant(constant);
            }
        }
    }

    #[inline(never)]
    fn constant(&mut self, constant: Const) {
        match self.cx.const_kind(constant) {
            ConstKind::Metadata(md) => self.metadata(md),
            _ => _ = self.constants.add(constant),
        }
    }

    fn debug_records(&mut self, inst: Inst) -> io::Result<()> {
        let body = self.body;
        for handle in body.records_before(inst) {
            let record = body.record(handle);
            let Some(loc) = record.loc else {
                let function = print::global_name(self.cx, body.function());
                return Err(inexpressible(format_args!("a debug record in {function} has no location")));
            };
            for md in [loc.into(), record.variable].into_iter().chain(record.expression) {
                self.metadata(md);
            }
            if let RecordKind::Assign { id, address_expression } = record.kind {
                self.metadata(id);
                self.metadata(address_expression);
            }
            self.operands(body.record_operands(handle));
        }
        Ok(())
    }

    #[inline(always)]
    fn ty(&mut self, ty: Type) {
        if self.mentioned.types.may_be_new(ty) {
            self.uses.mentions.push(Mention::Type(ty));
        }
    }

    #[inline(always)]
    fn attachments(&mut self, attachments: Attachments) {
        if !attachments.is_empty() && self.recent_attachments.may_be_new(attachments) {
            attachments.iter(self.cx).for_each(|(_, md)| self.metadata(md));
        }
    }

    #[inline]
    fn metadata(&mut self, md: Md) {
        if self.recent_metadata.may_be_new(md) {
            self.uses.metadata.push(md);
        }
    }
}
