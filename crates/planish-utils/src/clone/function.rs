//! Cloning a function within its module.

use planish_ir::{
    Attachments, Block, Body, Const, ConstRewriter, Context, Global, GlobalData, Intrinsic, Linkage, Md, MdKind,
    Module, Op, Str, Type, Value, Visibility, print,
};
use rustc_hash::FxHashMap;

use super::body::{Translate, copy_blocks, copy_body};
use super::metadata::OwnMetadata;
use super::signature::Reshape;
use super::tables::address_tables;
use super::{ArgSource, CloneError, CloneMap};

/// A new function, and how it relates to the one that it was made from.
#[derive(Debug)]
pub struct Cloned {
    /// The clone.
    pub function: Global,
    /// From the original's arguments, blocks and instructions to what stands for them in the clone.
    pub map: CloneMap,
    /// The other globals that were copied for the clone's sake, each with its copy.
    pub globals: Vec<(Global, Global)>,
}

/// Adds an internal copy of `function` to the module. If `name` is taken, a number is added to it.
///
/// The clone has its own subprogram, local scopes, variables and labels, its own loop identities and alias scopes,
/// and its own copy of any constant table of block addresses. Its recursive calls still go to the original.
///
/// # Errors
///
/// If it has no body, if other code holds the address of one of its blocks, or if it calls `llvm.localescape`.
#[doc(alias = "CloneFunction")]
#[track_caller]
pub fn clone_function(module: &mut Module, function: Global, name: impl AsRef<[u8]>) -> Result<Cloned, CloneError> {
    specialize_function(module, function, name, &[])
}

/// [`clone_function`], with the arguments at these indices bound to constants and left out of the signature.
///
/// # Errors
///
/// As for [`clone_with_signature`].
#[track_caller]
pub fn specialize_function(
    module: &mut Module,
    function: Global,
    name: impl AsRef<[u8]>,
    bound: &[(usize, Const)],
) -> Result<Cloned, CloneError> {
    module.function(function);
    let old = module.signature(module.global(function).value_type);
    let mut args: Vec<_> = bound.iter().map(|&(index, constant)| (index, ArgSource::Const(constant))).collect();
    let mut params = Vec::new();
    for (index, &ty) in old.params.iter().enumerate().filter(|(index, _)| bound.iter().all(|(at, _)| at != index)) {
        args.push((index, ArgSource::Param(params.len())));
        params.push(ty);
    }
    let signature = module.function_type(old.result, &params, old.variadic);
    clone_with_signature(module, function, name, signature, &args)
}

/// [`clone_function`], with `signature`, which returns what the original does or `void`. `args` says, for the index
/// of each argument of the original, what takes its place.
///
/// A parameter keeps the attributes of the argument that it stands for. Those that no longer hold are dropped.
///
/// # Errors
///
/// As for [`clone_function`]; and if the body depends on its signature, as with a `musttail` call, or an argument
/// such as a `byval` one gets no parameter of its own.
///
/// # Panics
///
/// If an argument is unmapped, mapped twice or mapped to another type. The message names it.
#[track_caller]
pub fn clone_with_signature(
    module: &mut Module,
    function: Global,
    name: impl AsRef<[u8]>,
    signature: Type,
    args: &[(usize, ArgSource)],
) -> Result<Cloned, CloneError> {
    let source = cloneable_body(module, function)?;
    let reshape = Reshape::new(source, signature, args);
    let tables = reshape.check(module, source).and_then(|()| address_tables(module, source));
    let tables = tables.map_err(|reason| CloneError::new(module, function, reason))?;
    let addresses: Vec<Const> = source.blocks().filter_map(|block| source.existing_address(block)).collect();

    let mut data = module.global(function).clone();
    reshape.apply(module, &mut data);
    let clone = add_local_copy(module, function, name.as_ref(), data);
    let copy_table = |table| {
        let data = GlobalData { attachments: Attachments::EMPTY, ..module.global(table).clone() };
        let name = module.str(module.global_name(table)).to_vec();
        (table, add_local_copy(module, table, &name, data))
    };
    let globals: Vec<(Global, Global)> = tables.into_iter().map(copy_table).collect();

    let cx = module.shared_cx();
    let new_addresses = addresses.into_iter().map(|address| (address, cx.new_block_address(clone)));
    let replacements: FxHashMap<Const, Const> =
        new_addresses.chain(globals.iter().map(|&(table, copy)| (table.into(), copy.into()))).collect();
    let mut translate = SameModule {
        cx: &cx,
        constants: (!replacements.is_empty()).then(|| ConstRewriter::new(&cx, &replacements)),
        metadata: OwnMetadata::new(&cx, module.global(function).attachments.get(&cx, MdKind::DBG)),
    };
    for global in globals.iter().map(|&(_, copy)| copy).chain([clone]) {
        let data = module.global_mut(global);
        data.attachments = translate.attachments(data.attachments);
        for constant in data.constants_mut() {
            *constant = translate.constant(*constant);
        }
    }

    let (source, mut target) = (cloneable_body(module, function)?, module.new_body(clone));
    let mut map = CloneMap::new();
    for (arg, origin) in source.args().zip(reshape.sources) {
        let value: Value = match origin {
            ArgSource::Param(index) => target.arg(index).into(),
            ArgSource::Const(constant) => constant.into(),
        };
        map.insert(arg, value);
    }
    copy_body(source, &mut target, &mut map, &mut translate);
    module.set_body(target);
    Ok(Cloned { function: clone, map, globals })
}

/// Appends copies of `blocks`, whose addresses are not taken, to another function of the same module. `map` has an entry
/// for all that they use from other blocks. What was scoped in the first of `subprograms` is scoped in the second.
pub(crate) fn copy_blocks_across(
    source: &Body,
    blocks: &[Block],
    target: &mut Body,
    map: &mut CloneMap,
    subprograms: Option<(Md, Md)>,
) {
    let cx = source.cx();
    let mut metadata = OwnMetadata::new(cx, subprograms.map(|(old, _)| old));
    if let Some((old, new)) = subprograms {
        metadata.substitute(old, new);
    }
    copy_blocks(source, blocks.iter().copied(), target, map, &mut SameModule { cx, constants: None, metadata });
}

/// A copy of `body` that is in no module, with the map to its handles: something to edit, print, analyse and drop.
///
/// It reads the module's types, constants and globals, and the module never learns of it, nor of the globals that
/// it asks for. To keep the edits after all, assign it to the original.
pub fn scratch_copy(body: &Body) -> (Body, CloneMap) {
    fn values(body: &Body) -> impl Iterator<Item = Value> {
        body.args().map(Value::from).chain(body.blocks().map(Value::from)).chain(body.all_insts().map(Value::from))
    }
    let (copy, mut map) = (body.duplicate(), CloneMap::new());
    map.reserve(body);
    for (original, twin) in values(body).zip(values(&copy)) {
        map.insert(original, twin);
    }
    (copy, map)
}

#[track_caller]
pub(super) fn cloneable_body(module: &Module, function: Global) -> Result<&Body, CloneError> {
    module.function(function);
    let body = module.body(function).ok_or_else(|| CloneError::new(module, function, "it has no body"))?;
    match body.all_insts().find(|&inst| body.intrinsic(inst) == Some(Intrinsic::LOCALESCAPE)) {
        Some(escape) => {
            let reason = format!("other functions find its frame by its name, after `{}`", print::inst(body, escape));
            Err(CloneError::new(module, function, reason))
        }
        None => Ok(body),
    }
}

/// Hides a definition from other modules, so that it competes with no other.
pub(super) fn make_local(data: &mut GlobalData) {
    data.linkage = if data.linkage.is_local() { data.linkage } else { Linkage::Internal };
    (data.visibility, data.dll_storage, data.comdat) = (Visibility::Default, None, None);
}

fn add_local_copy(module: &mut Module, original: Global, name: &[u8], mut data: GlobalData) -> Global {
    make_local(&mut data);
    module.add_global(name, module.global_ptr_type(original).addr_space().unwrap_or_default(), data)
}

struct SameModule<'a> {
    cx: &'a Context,
    /// `None` unless the function takes the addresses of its blocks.
    constants: Option<ConstRewriter<'a>>,
    metadata: OwnMetadata<'a>,
}

/// The attachments that can name something of one function. A distinct node in any other, such as a type's identity,
/// means the same everywhere.
const OWN_KINDS: [MdKind; 7] = [
    MdKind::DBG,
    MdKind::LOOP,
    MdKind::DI_ASSIGN_ID,
    MdKind::ALIAS_SCOPE,
    MdKind::NOALIAS,
    MdKind::ACCESS_GROUP,
    MdKind::MEM_PARALLEL_LOOP_ACCESS,
];

impl Translate for SameModule<'_> {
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
        self.constants.as_mut().map_or(constant, |rewriter| rewriter.rewrite(constant))
    }

    fn metadata(&mut self, md: Md) -> Md {
        self.metadata.copy(md)
    }

    fn attachments(&mut self, attachments: Attachments) -> Attachments {
        let cx = self.cx;
        if !attachments.iter(cx).any(|(kind, _)| OWN_KINDS.contains(&kind)) {
            return attachments;
        }
        let copy = |(kind, md)| (kind, if OWN_KINDS.contains(&kind) { self.metadata(md) } else { md });
        Attachments::new(cx, attachments.iter(cx).map(copy))
    }
}
