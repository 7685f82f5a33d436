//! The one walk over the module that numbers everything which records refer to.

use std::io;

use planish_ir::{
    Attachments, AttrList, Body, Const, ConstKind, Context, ExprOp, Global, GlobalKind, Inst, Md, Module, Op, Operands,
    RecordKind, Str, SyncScope, Type, print,
};
use rustc_hash::FxHashMap;

use super::attributes::variable_attrs;
use super::constants::{ConstantIds, add_operands};
use super::inexpressible;
use super::metadata_ids::{MetadataIds, MetadataWalk, Owner};
use super::table::Table;
use super::types::{add_type, scalars_first};

/// The ids that the whole module shares.
pub(super) struct Numbering<'m> {
    pub(super) types: Table<Type>,
    /// The attribute lists that are not empty.
    pub(super) attr_lists: Table<AttrList>,
    pub(super) bundle_tags: Table<Str>,
    pub(super) sync_scopes: Table<Str>,
    /// Value ids, by [`Global::index`].
    globals: Vec<u32>,
    /// The contents of the module's constants block, whose values follow the globals.
    pub(super) constants: Vec<Const>,
    pub(super) constant_ids: ConstantIds,
    pub(super) metadata: MetadataIds,
    /// For each `blockaddress`, the place of its block in its function.
    pub(super) addressed_blocks: FxHashMap<Const, u32>,
    /// For a function, the other functions whose code holds the address of one of its blocks.
    pub(super) address_users: FxHashMap<Global, Table<Global>>,
    pub(super) bodies: Vec<BodyPlan<'m>>,
}

/// What the walk found out about one body.
pub(super) struct BodyPlan<'m> {
    pub(super) body: &'m Body,
    pub(super) owner: Owner,
    /// The contents of its constants block.
    pub(super) constants: Vec<Const>,
}

impl<'m> Numbering<'m> {
    pub(super) fn new(module: &'m Module) -> io::Result<Self> {
        let cx = module.cx();
        let mut walk = Walk::new(cx);
        let mut constants = walk.module_level(module);
        let mut bodies = Vec::new();
        for (index, body) in module.bodies().enumerate() {
            bodies.push(walk.body(module, body, Owner::body(index))?);
        }
        walk.metadata.constants().for_each(|constant| add_constant(&mut constants, constant));
        let mut constants = walk.complete(constants);

        // A block names a type once for each run of constants that have it.
        let types = scalars_first(walk.types);
        for constants in bodies.iter_mut().map(|plan| &mut plan.constants).chain([&mut constants]) {
            constants.sort_by_cached_key(|&constant| types.id(cx.const_type(constant)));
        }
        let mut globals = vec![u32::MAX; cx.global_capacity()];
        (0..).zip(module.globals()).for_each(|(id, global)| globals[global.index()] = id);
        Ok(Self {
            types,
            attr_lists: walk.attr_lists,
            bundle_tags: walk.bundle_tags,
            sync_scopes: walk.sync_scopes,
            globals,
            constant_ids: ConstantIds::new(cx, &constants, module.globals().len() as u32),
            constants,
            metadata: walk.metadata.finish(bodies.len()),
            addressed_blocks: walk.addressed_blocks,
            address_users: walk.address_users,
            bodies,
        })
    }

    #[inline]
    pub(super) fn global_id(&self, global: Global) -> u32 {
        self.globals[global.index()]
    }
}

#[inline]
fn add_constant(constants: &mut Table<Const>, constant: Const) {
    if constant.as_global().is_none() {
        constants.add(constant);
    }
}

struct Walk<'m> {
    cx: &'m Context,
    types: Table<Type>,
    attr_lists: Table<AttrList>,
    bundle_tags: Table<Str>,
    sync_scopes: Table<Str>,
    metadata: MetadataWalk<'m>,
    addressed_blocks: FxHashMap<Const, u32>,
    address_users: FxHashMap<Global, Table<Global>>,
}

impl<'m> Walk<'m> {
    fn new(cx: &'m Context) -> Self {
        Self {
            cx,
            // The walk does not ask blocks and metadata for their types.
            types: Table::from_iter([Type::LABEL, Type::METADATA]),
            attr_lists: Table::default(),
            bundle_tags: Table::default(),
            // The format fixes the ids of these two.
            sync_scopes: Table::from_iter([cx.intern("singlethread"), SyncScope::SYSTEM.0]),
            metadata: MetadataWalk::new(cx),
            addressed_blocks: FxHashMap::default(),
            address_users: FxHashMap::default(),
        }
    }

    /// Visits all but the bodies, and returns the constants that the globals hold.
    fn module_level(&mut self, module: &Module) -> Table<Const> {
        let mut constants = Table::default();
        for &global in module.globals() {
            let data = module.global(global);
            self.ty(data.value_type);
            self.ty(module.global_ptr_type(global));
            match &data.kind {
                GlobalKind::Function(function) => self.attrs(function.attrs),
                GlobalKind::Variable(variable) => self.attrs(variable_attrs(self.cx, variable.attrs)),
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
            }
            data.constants().for_each(|constant| add_constant(&mut constants, constant));
            if module.body(global).is_none() {
                self.attachments(Owner::MODULE, data.attachments);
            }
        }
        for &md in module.named_metadata.iter().flat_map(|named| &named.nodes) {
            self.metadata.add(Owner::MODULE, md);
        }
        constants
    }

    fn body(&mut self, module: &Module, body: &'m Body, owner: Owner) -> io::Result<BodyPlan<'m>> {
        let function = body.function();
        self.attachments(owner, module.global(function).attachments);
        let mut constants = Table::default();
        let mut last_loc = None;
        for (index, block) in (0..).zip(body.blocks()) {
            self.addressed_blocks.extend(body.existing_address(block).map(|address| (address, index)));
            for inst in body.insts(block) {
                self.instruction(body, inst);
                self.operands(owner, body.operands(inst), &mut constants);
                self.attachments(owner, body.attachments(inst));
                // An instruction's location has a record of its own, and needs no id.
                if let Some(loc) = body.loc(inst).filter(|&loc| last_loc.replace(loc) != Some(loc)) {
                    Md::from(loc).for_each_reference(self.cx, |md| self.metadata.add(owner, md));
                }
                self.debug_records(owner, body, inst, &mut constants)?;
            }
        }
        let constants = self.complete(constants);
        for &constant in &constants {
            if let ConstKind::BlockAddress(target) = self.cx.const_kind(constant)
                && target != function
            {
                self.address_users.entry(target).or_default().add(function);
            }
        }
        Ok(BodyPlan { body, owner, constants })
    }

    #[inline]
    fn instruction(&mut self, body: &Body, inst: Inst) {
        self.ty(body.ty(inst));
        match body.op(inst) {
            Op::Alloca(alloca) => self.ty(alloca.ty),
            Op::Gep(source) => self.ty(source),
            Op::Call(info, _) | Op::Invoke(info) | Op::CallBr(info, _) => {
                self.ty(info.signature);
                self.attrs(info.attrs);
                for shape in self.cx.bundle_shapes(info.bundles) {
                    self.bundle_tags.add(shape.tag);
                }
            }
            Op::Fence(_, scope) => _ = self.sync_scopes.add(scope.0),
            op => {
                if let Some(access) = op.access().filter(|access| access.scope != SyncScope::SYSTEM) {
                    self.sync_scopes.add(access.scope.0);
                }
            }
        }
    }

    #[inline]
    fn operands(&mut self, owner: Owner, operands: Operands, constants: &mut Table<Const>) {
        for constant in operands.filter_map(|operand| operand.as_const()) {
            if constant.as_global().is_some() || constants.contains(constant) {
                continue;
            }
            match self.cx.const_kind(constant) {
                ConstKind::Metadata(md) => self.metadata.add(owner, md),
                _ => _ = constants.add(constant),
            }
        }
    }

    #[inline]
    fn debug_records(&mut self, owner: Owner, body: &Body, inst: Inst, constants: &mut Table<Const>) -> io::Result<()> {
        for handle in body.records_before(inst) {
            let record = body.record(handle);
            let Some(loc) = record.loc else {
                let function = print::global_name(self.cx, body.function());
                return Err(inexpressible(format_args!("a debug record in {function} has no location")));
            };
            for md in [loc.into(), record.variable].into_iter().chain(record.expression) {
                self.metadata.add(owner, md);
            }
            if let RecordKind::Assign { id, address_expression } = record.kind {
                self.metadata.add(owner, id);
                self.metadata.add(owner, address_expression);
            }
            self.operands(owner, body.record_operands(handle), constants);
        }
        Ok(())
    }

    /// Adds the operands of `constants` to them, and notes the types that their records name.
    fn complete(&mut self, mut constants: Table<Const>) -> Vec<Const> {
        add_operands(self.cx, &mut constants);
        for &constant in constants.items() {
            self.ty(self.cx.const_type(constant));
            match self.cx.const_kind(constant) {
                ConstKind::InlineAsm(asm) => self.ty(asm.signature),
                ConstKind::Expr(expr) => {
                    if let ExprOp::Gep { source, .. } = expr.op {
                        self.ty(source);
                    }
                }
                _ => {}
            }
        }
        constants.into_items()
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        add_type(self.cx, &mut self.types, ty);
    }

    #[inline]
    fn attrs(&mut self, list: AttrList) {
        let cx = self.cx;
        if !list.is_empty() && self.attr_lists.add(list) {
            list.sets(cx).iter().flat_map(|set| set.types(cx)).for_each(|ty| self.ty(ty));
        }
    }

    #[inline]
    fn attachments(&mut self, owner: Owner, attachments: Attachments) {
        attachments.iter(self.cx).for_each(|(_, md)| self.metadata.add(owner, md));
    }
}
