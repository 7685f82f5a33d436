//! Joins the bodies to the module. What depends on the order of the whole file is decided here, on one thread.

use std::cmp::Reverse;
use std::sync::PoisonError;

use planish_ir::{Attachments, AttrList, Block, Global, GlobalData, Intrinsic, Module, NamedMetadata, Str, Unchecked};
use rustc_hash::FxHashMap;

use super::body::ParsedBody;
use super::fault::{Fault, Faults, Result, brief, require};
use super::tables::{Name, Tables, undefined};
use super::use_lists;
use crate::lexer::{Kind, Token, find_token};

pub(super) fn link(source: &[u8], mut tables: Tables<'_>, mut bodies: Vec<ParsedBody>) -> Result<Module> {
    let mut faults = Faults::default();
    faults.note(require_one_debug_format(&bodies));
    link_blocks(&mut tables, &mut bodies, &mut faults);
    attach_metadata(&mut tables, &mut bodies);
    name_metadata(&mut tables);
    let Tables { mut module, use_list_orders, .. } = tables;
    let declared = module.globals().len();
    let unknown_intrinsics = declare_intrinsics(&mut module, &mut bodies);
    let undeclared = module.globals()[declared..].to_vec();
    module.set_bodies(bodies.into_iter().map(|parsed| parsed.body));

    let mut uses = None;
    for order in use_list_orders.iter().filter(|order| order.block.is_none()) {
        let uses = uses.get_or_insert_with(|| module.global_uses());
        faults.note(use_lists::check_global(&module, uses, order.global, order.len, order.offset));
    }
    faults.first()?;

    planish_upgrade::upgrade(&mut module, &undeclared).map_err(|error| {
        let is_culprit =
            |token: &Token<'_>| token.kind == Kind::GlobalName && token.text == error.intrinsic().as_bytes();
        Fault::new(find_token(source, is_culprit), error)
    })?;
    let mut faults = Faults::default();
    for (global, name, offset) in unknown_intrinsics {
        let remains = module.contains(global) && module.global_name(global) == name;
        faults.note(require(!remains, offset, format_args!("@{} is not an intrinsic", brief(module.str(name)))));
    }
    faults.first().map(|()| module)
}

fn require_one_debug_format(bodies: &[ParsedBody]) -> Result {
    let record = bodies.iter().find_map(|parsed| parsed.loose_ends.first_record);
    let call = bodies.iter().find_map(|parsed| parsed.loose_ends.first_debug_call);
    match record.zip(call) {
        Some((record, call)) => {
            Err(Fault::new(record.max(call), "a module cannot mix debug records with calls to `llvm.dbg.*`"))
        }
        None => Ok(()),
    }
}

/// Finds blocks by name from outside their functions.
struct BlockFinder {
    body_indices: FxHashMap<Global, usize>,
    /// The named blocks of each body that has been asked about.
    named: FxHashMap<usize, FxHashMap<Str, Block>>,
}

impl BlockFinder {
    /// The index of `function`'s body, and the block that is called `name` there.
    fn find(&mut self, bodies: &[ParsedBody], function: Global, name: &Name, offset: usize) -> Result<(usize, Block)> {
        let index = self.body_indices.get(&function).copied();
        let index = index.ok_or_else(|| Fault::new(offset, "only a function that is defined here has blocks"))?;
        let ParsedBody { body, loose_ends } = &bodies[index];
        let block = match name {
            Name::Text(text) => {
                let by_name = || body.blocks().map(|block| (body.name(block), block)).collect();
                self.named.entry(index).or_insert_with(by_name).get(&body.cx().intern(text)).copied()
            }
            Name::Number(number) => {
                let blocks = &loose_ends.numbered_blocks;
                blocks.binary_search_by_key(number, |entry| entry.0).ok().map(|found| blocks[found].1)
            }
        };
        let block = block.filter(|_| *name != Name::Text(b"".into()));
        Ok((index, block.ok_or_else(|| undefined(offset, "the block %", name))?))
    }
}

/// Binds each `blockaddress` to its block, and checks the directives that name blocks.
fn link_blocks(tables: &mut Tables<'_>, bodies: &mut [ParsedBody], faults: &mut Faults) {
    let body_indices = bodies.iter().enumerate().map(|(index, parsed)| (parsed.body.function(), index)).collect();
    let mut finder = BlockFinder { body_indices, named: FxHashMap::default() };
    let addresses = tables.block_addresses.get_mut().unwrap_or_else(PoisonError::into_inner);
    for ((function, name), (address, offset)) in addresses.drain() {
        if let Some((index, block)) = faults.note(finder.find(bodies, function, &name, offset)) {
            Unchecked::new(&mut bodies[index].body).bind_address(block, address);
        }
    }
    for order in &tables.use_list_orders {
        if let Some(name) = &order.block
            && let Some((index, block)) = faults.note(finder.find(bodies, order.global, name, order.offset))
        {
            faults.note(use_lists::check_local(&bodies[index].body, block.into(), order.len, order.offset));
        }
    }
}

/// Registers the custom kinds of attachment in the order of the file, and attaches what waited for them.
fn attach_metadata(tables: &mut Tables<'_>, bodies: &mut [ParsedBody]) {
    let cx = tables.cx;
    let on_globals = tables.trimmings.iter().flat_map(|(_, trimmings)| &trimmings.attachments);
    let on_insts = bodies.iter().flat_map(|parsed| &parsed.loose_ends.custom_attachments).map(|entry| &entry.1);
    let mut kinds: Vec<_> = on_globals.chain(on_insts).map(|attachment| (attachment.offset, attachment.kind)).collect();
    kinds.sort_by_key(|&(offset, _)| offset);
    kinds.into_iter().for_each(|(_, kind)| _ = cx.md_kind(cx.str(kind)));

    for (global, trimmings) in &tables.trimmings {
        let entries = trimmings.attachments.iter();
        let entries =
            entries.filter_map(|entry| Some((cx.md_kind(cx.str(entry.kind)), tables.metadata.get(entry.node)?)));
        tables.module.global_mut(*global).attachments = Attachments::new(cx, entries);
    }
    for ParsedBody { body, loose_ends } in bodies {
        for (inst, attachment) in &loose_ends.custom_attachments {
            body.set_attachment(*inst, cx.md_kind(cx.str(attachment.kind)), attachment.node.resolved());
        }
    }
}

fn name_metadata(tables: &mut Tables<'_>) {
    let lists = &mut tables.module.named_metadata;
    let mut positions = FxHashMap::default();
    for &(name, ref nodes) in &tables.named_metadata {
        let position = *positions.entry(name).or_insert_with(|| {
            lists.push(NamedMetadata { name, nodes: Vec::new() });
            lists.len() - 1
        });
        lists[position].nodes.extend(nodes.iter().filter_map(|&node| tables.metadata.get(node)));
    }
}

/// Declares the intrinsics that were called without a declaration, in the order that `opt` does.
///
/// Returns those that LLVM 22 does not know, with their names and where they are called: they must be retired ones.
fn declare_intrinsics(module: &mut Module, bodies: &mut [ParsedBody]) -> Vec<(Global, Str, usize)> {
    let cx = module.shared_cx();
    let mut calls = Vec::new();
    for (index, parsed) in bodies.iter_mut().enumerate() {
        calls.extend(parsed.loose_ends.undeclared_calls.drain(..).map(|call| (index, call)));
    }
    calls.sort_by_key(|(_, call)| (cx.str(call.name), Reverse(call.offset)));

    let (mut declared, mut unknown) = (FxHashMap::default(), Vec::new());
    for (index, call) in calls {
        let declaration = *declared.entry((call.name, call.signature)).or_insert_with(|| {
            let intrinsic = Intrinsic::from_name(cx.str(call.name));
            if let Some(intrinsic) = intrinsic
                && let Ok(overloads) = intrinsic.match_type(&cx, call.signature)
            {
                return module.add_intrinsic(intrinsic, &overloads);
            }
            let addr_space = cx.data_layout().program_addr_space();
            let global = module.add_global("", addr_space, GlobalData::function(call.signature, AttrList::EMPTY));
            module.name_uniquely(global, cx.str(call.name));
            unknown.extend(intrinsic.is_none().then_some((global, cx.global_name(global), call.offset)));
            global
        });
        let body = &mut bodies[index].body;
        let callee = body.operands(call.call).len() - 1;
        body.set_operand(call.call, callee, cx.address_as(declaration, body.ty(body.operand(call.call, callee))));
    }
    unknown
}
