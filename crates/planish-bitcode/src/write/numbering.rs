//! The numbers of everything that records refer to, given out in the order of first use.

use std::io;

use planish_ir::{Attachments, AttrList, Body, Const, Context, Global, GlobalKind, Module, Str, SyncScope, Type};
use planish_parallel as parallel;
use rustc_hash::FxHashMap;

use super::attributes::variable_attrs;
use super::body_uses::{BodyUses, Mention, Mentioned};
use super::constants::{ConstantIds, add_operands, named_types};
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
    /// See [`BodyUses::passes_metadata`].
    pub(super) passes_metadata: bool,
}

impl<'m> Numbering<'m> {
    pub(super) fn new(module: &'m Module) -> io::Result<Self> {
        let cx = module.cx();
        let mut walk = Walk::new(cx);
        let in_order: Vec<_> = module.bodies().enumerate().collect();
        let scan = |mentioned: &mut Box<Mentioned>, (index, body)| (body, BodyUses::of(module, body, index, mentioned));
        let (mut constants, scanned) =
            parallel::join(|| walk.module_level(module), || parallel::map_with(in_order, Box::default, scan));
        let mut bodies = Vec::with_capacity(scanned.len());
        for (index, (body, uses)) in scanned.into_iter().enumerate() {
            bodies.push(walk.body(body, Owner::body(index), uses?));
        }
        walk.metadata.constants().for_each(|constant| add_constant(&mut constants, constant));
        let mut constants = walk.complete(constants);

        // A block names a type once for each run of constants that have it.
        let types = scalars_first(walk.types);
        let sort = |block: &mut [Const]| block.sort_by_cached_key(|&constant| types.id(cx.const_type(constant)));
        let (body_count, metadata) = (bodies.len(), walk.metadata);
        let (metadata, _) = parallel::join(
            || metadata.finish(body_count),
            || parallel::join(|| sort(&mut constants), || parallel::map(&mut bodies, |plan| sort(&mut plan.constants))),
        );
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
            metadata,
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

    fn body(&mut self, body: &'m Body, owner: Owner, uses: BodyUses) -> BodyPlan<'m> {
        for mention in uses.mentions {
            match mention {
                Mention::Type(ty) => self.ty(ty),
                Mention::Attrs(list) => self.attrs(list),
                Mention::BundleTag(tag) => _ = self.bundle_tags.add(tag),
                Mention::SyncScope(scope) => _ = self.sync_scopes.add(scope.0),
                Mention::BlockOf(function) => _ = self.address_users.entry(function).or_default().add(body.function()),
            }
        }
        for md in uses.metadata {
            self.metadata.add(owner, md);
        }
        self.addressed_blocks.extend(uses.addressed_blocks);
        BodyPlan { body, owner, constants: uses.constants, passes_metadata: uses.passes_metadata }
    }

    /// Adds the operands of `constants` to them, and notes the types that their records name.
    fn complete(&mut self, mut constants: Table<Const>) -> Vec<Const> {
        let cx = self.cx;
        add_operands(cx, &mut constants);
        constants.items().iter().flat_map(|&constant| named_types(cx, constant)).for_each(|ty| self.ty(ty));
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
