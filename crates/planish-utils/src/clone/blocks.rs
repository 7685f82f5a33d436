//! Copying blocks within their function.

use std::rc::Rc;

use planish_analysis::{Loop, Loops};
use planish_ir::{Block, Body, DomTree, Inst, MdKind, Op, Position, Record, RecordKind, Symbols, Use, Value, print};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::CloneMap;
use super::identities::FreshIdentities;
use crate::{FreshScopes, SsaBuilder, can_duplicate};

/// Whether a copy of `blocks` can run in their place under some condition.
///
/// It cannot if they hold an `indirectbr`, a `callbr` or a call that must stay unique, or if they make a token, which
/// no phi can merge.
#[doc(alias = "isSafeToClone")]
#[track_caller]
pub fn can_clone_blocks(body: &Body, symbols: &Symbols, blocks: &[Block]) -> bool {
    blocks.iter().flat_map(|&block| body.insts(block)).all(|inst| can_clone_inst(body, symbols, inst))
}

/// Whether [`can_clone_blocks`] accepts a block with `inst`.
#[track_caller]
pub fn can_clone_inst(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    !matches!(body.op(inst), Op::IndirectBr | Op::CallBr(..)) && can_duplicate(body, symbols, inst)
}

/// Copies the blocks of the loop `of`, and those of the loops inside it, as [`clone_blocks`] does. The copies print
/// after the last of them.
#[doc(alias = "cloneLoopWithPreheader")]
#[track_caller]
pub fn clone_loop(body: &mut Body, loops: &Loops, of: Loop) -> CloneMap {
    let body = &mut *body.credit_caller();
    let blocks = loops.blocks(body, of);
    clone_blocks(body, blocks, blocks[blocks.len() - 1])
}

/// Copies `blocks`, in any order, to print after `after`. [`can_clone_blocks`] says whether that is allowed.
///
/// - Among the copies, jumps, operands and debug records lead to copies; the rest lead where they did.
/// - Nothing jumps to the copy yet, so its phis have only the inputs from other copies. [`CloneMap::enter_copy`] moves
///   an edge to it; or copy a block that leads to the others, such as a preheader, along with them.
/// - The phis of the blocks that it exits to gain inputs for the new edges. Any other use outside `blocks` stays with
///   the original until [`repair_outside_uses`].
/// - The copy has its own loop identities and `DIAssignID`s, and its own alias scopes for those that it declares.
///   Code outside `blocks` leaves those scopes.
#[doc(alias("CloneBasicBlock", "remapInstructionsInBlocks"))]
#[track_caller]
pub fn clone_blocks(body: &mut Body, blocks: &[Block], after: Block) -> CloneMap {
    let body = &mut *body.credit_caller();
    let mut map = CloneMap::new();
    clone_blocks_with(body, blocks, after, &mut map);
    map
}

/// [`clone_blocks`], adding to `map`. A value that is in the map already is not copied: its entry takes its place.
///
/// So, to peel an iteration, bind the header's phis first. For many copies, [clear](CloneMap::clear) one map and use
/// it again, and each takes time only for its own size.
#[track_caller]
pub fn clone_blocks_with(body: &mut Body, blocks: &[Block], after: Block, map: &mut CloneMap) {
    let body = &mut *body.credit_caller();
    check_request(body, blocks, map);
    map.reserve(body);
    let mut last = after;
    for &block in blocks {
        last = body.insert_block_after(last);
        body.set_name(last, body.name(block));
        map.insert(block, last);
    }

    let cx = body.shared_cx();
    let (mut scopes, mut identities) = (FreshScopes::for_copy_of(body, blocks), FreshIdentities::default());
    // The originals that have an operand, or a record before them, for which there may be no copy yet.
    let (mut early, mut records) = (Vec::new(), Vec::new());
    for &block in blocks {
        let (end, mut walk) = (Position::End(map.block(block)), body.walk(block));
        while let Some(inst) = walk.next(body) {
            for record in body.records_before(inst).collect::<SmallVec<[Record; 4]>>() {
                let mut data = body.record(record);
                if let RecordKind::Assign { id, .. } = &mut data.kind {
                    *id = identities.assignment(&cx, *id);
                }
                let operands: SmallVec<[Value; 2]> = body.record_operands(record).collect();
                records.push(body.insert_record(end, data, &operands));
            }
            if map.get(inst).is_some() {
                continue;
            }
            let copy = scopes.insert_copy(body, end, inst, |operand| map.value(operand));
            let awaited = |operand: Inst| map.get(operand).is_none() && map.get(body.block_of(operand)).is_some();
            if body.op(inst).is_phi() || body.operands(inst).filter_map(Value::as_inst).any(awaited) {
                early.push(inst);
            }
            renew_identities(body, &mut identities, map, inst, copy);
            map.insert(inst, copy);
        }
    }

    for inst in early {
        let copy = map.inst(inst);
        for index in 0..body.operands(inst).len() {
            body.set_operand(copy, index, map.value(body.operand(inst, index)));
        }
        if body.op(inst).is_phi() {
            let inside: SmallVec<[bool; 8]> = body.incoming(inst).map(|(_, from)| map.get(from).is_some()).collect();
            let mut inside = inside.into_iter();
            body.retain_incoming(copy, |_, _| inside.next() == Some(true));
        }
    }
    for record in records {
        let operands: SmallVec<[Value; 2]> = body.record_operands(record).map(|operand| map.value(operand)).collect();
        body.set_record(record, body.record(record), &operands);
    }
    feed_exits(body, blocks, map);
}

/// Finds every mistake before the first edit.
#[track_caller]
fn check_request(body: &Body, blocks: &[Block], map: &CloneMap) {
    for (original, bound) in map.iter() {
        assert!(original.as_block().is_none(), "this map holds an earlier copy: `clear` it, then bind only values");
        assert!(
            body.ty(original) == body.ty(bound) && !body.ty(original).is_void(),
            "`{}` cannot be bound to `{}`: give it a value of its type",
            print::typed_value(body, original),
            print::typed_value(body, bound),
        );
    }
    let mut seen = FxHashSet::default();
    for &block in blocks {
        body.terminator(block);
        assert!(seen.insert(block), "{} is listed twice: give each block once", print::value(body, block));
        // A phi can still name a block that has been erased.
        for phi in body.insts(block).filter(|&inst| body.op(inst).is_phi()) {
            for (_, source) in body.incoming(phi) {
                body.ty(source);
            }
        }
    }
}

/// Gives the phis beyond `blocks` an input from the copy for each one that they have from an original.
#[track_caller]
fn feed_exits(body: &mut Body, blocks: &[Block], map: &CloneMap) {
    let targets = blocks.iter().flat_map(|&block| body.successors(block));
    let mut exits: SmallVec<[Block; 4]> = targets.filter(|&target| map.get(target).is_none()).collect();
    exits.sort_unstable();
    exits.dedup();
    for phi in exits.iter().flat_map(|&exit| body.phis(exit)).collect::<SmallVec<[Inst; 8]>>() {
        let copied = |(value, source)| Some((map.value(value), map.get(source)?.as_block()?));
        for (value, source) in body.incoming(phi).filter_map(copied).collect::<SmallVec<[_; 4]>>() {
            body.add_incoming(phi, value, source);
        }
    }
}

/// Gives `copy` a `DIAssignID` of its own, and a loop identity if it closes a loop whose header is copied too.
#[track_caller]
fn renew_identities(body: &mut Body, identities: &mut FreshIdentities, map: &CloneMap, original: Inst, copy: Inst) {
    if body.attachments(original).is_empty() {
        return;
    }
    if let Some(id) = body.loop_id(original).filter(|id| map.get(id.header).is_some()) {
        body.set_attachment(copy, MdKind::LOOP, Some(identities.of_loop(body.cx(), id.node, Some)));
    }
    if let Some(id) = body.attachment(original, MdKind::DI_ASSIGN_ID) {
        body.set_attachment(copy, MdKind::DI_ASSIGN_ID, Some(identities.assignment(body.cx(), id)));
    }
}

/// Gives each use of a copied value outside its blocks the definition that reaches it, adding phis where several do.
///
/// `copies` are of the same blocks, and `dom` is of the CFG with every edge to them in place. A debug record never
/// causes a phi: it takes one that the code needs, or else loses its value.
#[track_caller]
pub fn repair_outside_uses(body: &mut Body, dom: &Rc<DomTree>, copies: &[&CloneMap]) {
    let body = &mut *body.credit_caller();
    let Some(first) = copies.first() else { return };
    let regions = copies.iter().flat_map(|map| map.blocks());
    let inside: FxHashSet<Block> = regions.flat_map(|(original, copy)| [original, copy]).collect();
    let mut ssa = SsaBuilder::new(dom.clone());
    for original in first.iter().filter_map(|(original, _)| original.as_inst()) {
        if !body.contains(original) || !inside.contains(&body.block_of(original)) {
            continue;
        }
        let home = body.block_of(original);
        let twins: SmallVec<[(Block, Value); 4]> =
            copies.iter().map(|map| (map.block(home), map.value(original))).collect();
        repair_value(body, &mut ssa, original, &twins, |block| inside.contains(&block));
    }
}

/// [`repair_outside_uses`] for one value, which `twins` stand for at the ends of their blocks.
#[track_caller]
pub fn repair_value(
    body: &mut Body,
    ssa: &mut SsaBuilder,
    original: Inst,
    twins: &[(Block, Value)],
    is_inside: impl Fn(Block) -> bool,
) {
    let uses: SmallVec<[Use; 8]> =
        body.uses(original).filter(|&operand| !is_inside(body.block_of_use(operand))).collect();
    let place = |record| (record, body.block_at(body.record_position(record)));
    let records: SmallVec<[(Record, Block); 4]> =
        body.debug_users(original).map(place).filter(|&(_, block)| !is_inside(block)).collect();
    if uses.is_empty() && records.is_empty() {
        return;
    }
    let poison = Value::from(body.cx().poison(body.ty(original)));
    ssa.start(poison);
    ssa.define(body, body.block_of(original), original);
    for &(block, twin) in twins {
        ssa.define(body, block, twin);
    }
    for operand in uses {
        ssa.rewrite_use(body, operand);
    }
    ssa.finish(body);
    for (record, block) in records {
        let value = ssa.existing_value_at_end(body, block).unwrap_or(poison);
        let operands: SmallVec<[Value; 2]> =
            body.record_operands(record).map(|old| if old == original { value } else { old }).collect();
        body.set_record(record, body.record(record), &operands);
    }
    for &phi in ssa.prune(body) {
        body.set_name(phi, body.name(original));
    }
}
