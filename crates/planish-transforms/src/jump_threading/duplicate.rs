//! Copying blocks for some of their predecessors, and merging the values that then have several definitions.

use std::rc::Rc;

use planish_analysis::simplify;
use planish_ir::{
    Block, BlockMap, Body, DomTree, Inst, Op, Position, Record, Symbols, Use, Value, declared_scopes, explain, print,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::plan::Plan;
use planish_utils::bypass::{add_incoming_values, incoming_values};
use planish_utils::{FreshScopes, SsaBuilder, erase_if_dead};

/// A block and its copies, each as the instructions before its terminator. They correspond one to one.
pub(super) struct Copied {
    originals: Vec<Inst>,
    copies: Vec<Vec<Inst>>,
}

/// The block that each copy was made from. What a plan says of a predecessor holds for its copies too.
pub(super) type Origins = BlockMap<Option<Block>>;

/// Changes the edges as `plan` says. Nothing is erased but the block's branch, so later plans stay good.
#[doc(alias = "threadEdge")]
pub(super) fn thread_edges(body: &mut Body, plan: &Plan, origins: &mut Origins) -> Copied {
    let (block, branch) = (plan.block, body.terminator(plan.block));
    for (target, sources) in &plan.routes {
        for &source in sources {
            explain!(
                body,
                branch,
                "from `{}` it always goes to `{}`, so that way skips it",
                print::value(body, source),
                print::value(body, *target)
            );
        }
    }
    if let Some(dominator) = plan.declaring_block {
        let declarations: Vec<Inst> = body.insts(block).filter(|&inst| declared_scopes(body, inst).is_some()).collect();
        for declaration in declarations {
            body.move_keeping_metadata(declaration, Position::Before(body.terminator(dominator)));
        }
    }
    for arm in &plan.rotated_arms {
        body.confine_scopes(arm);
    }
    let originals: Vec<Inst> = if plan.routes.is_empty() {
        body.operand(branch, 0).as_inst().into_iter().collect()
    } else {
        body.insts(block).filter(|&inst| inst != branch).collect()
    };
    let copies = plan
        .routes
        .iter()
        .filter_map(|(target, sources)| copy_for(body, block, &originals, sources, *target, origins))
        .collect();
    if let Some(target) = plan.rest {
        explain!(body, branch, "on every way that is left it goes to `{}`", print::value(body, target));
        let loop_id = body.loop_id(branch);
        let new = body.replace_terminator(block, Op::Br, &[target.into()]);
        body.attach_loop_id(new, loop_id);
    }
    Copied { originals, copies }
}

/// Sends the edges from `sources`, which are sorted, to a copy of `block` that jumps to `target`.
fn copy_for(
    body: &mut Body,
    block: Block,
    originals: &[Inst],
    sources: &[Block],
    target: Block,
    origins: &mut Origins,
) -> Option<Vec<Inst>> {
    let is_source = |source: Block| sources.binary_search(&origins[source].unwrap_or(source)).is_ok();
    let edges: SmallVec<[Use; 4]> = body.uses(block).filter(|edge| is_source(body.block_of(edge.user))).collect();
    let copy = body.insert_block_after(body.block_of(edges.first()?.user));
    body.name_after(copy, block, ".thread");
    let mut value_map = FxHashMap::<Value, Value>::default();
    let mut copies = Vec::with_capacity(originals.len());
    let mut scopes = FreshScopes::for_copy_of(body, &[block]);
    for &inst in originals {
        copy_records(body, inst, copy, &value_map);
        let clone =
            scopes.insert_copy(body, Position::End(copy), inst, |operand| *value_map.get(&operand).unwrap_or(&operand));
        if body.op(inst).is_phi() {
            body.retain_incoming(clone, |_, source| is_source(source));
            body.retain_incoming(inst, |_, source| !is_source(source));
        }
        value_map.insert(inst.into(), clone.into());
        copies.push(clone);
    }
    let branch = body.terminator(block);
    copy_records(body, branch, copy, &value_map);
    let loc = body.loc(branch);
    body.at_end(copy).with_loc(loc).br(target);
    let mut inputs = incoming_values(body, target, block);
    for input in &mut inputs {
        *input = *value_map.get(input).unwrap_or(input);
    }
    add_incoming_values(body, target, copy, &inputs);
    for edge in edges {
        body.set_operand(edge.user, edge.index, copy);
    }
    origins[copy] = Some(block);
    Some(copies)
}

fn copy_records(body: &mut Body, before: Inst, block: Block, value_map: &FxHashMap<Value, Value>) {
    for record in body.records_before(before).collect::<SmallVec<[Record; 4]>>() {
        let operands: SmallVec<[Value; 2]> =
            body.record_operands(record).map(|operand| *value_map.get(&operand).unwrap_or(&operand)).collect();
        body.insert_record(Position::End(block), body.record(record), &operands);
    }
}

/// Gives each later use of a copied instruction the definition that reaches it.
#[doc(alias = "updateSSA")]
pub(super) fn update_ssa(body: &mut Body, dom: Rc<DomTree>, all: &[Copied]) {
    let mut ssa = SsaBuilder::new(dom.clone());
    for copied in all.iter().filter(|copied| !copied.copies.is_empty()) {
        for (index, &original) in copied.originals.iter().enumerate() {
            let home = body.block_of(original);
            let outside: SmallVec<[Use; 8]> =
                body.uses(original).filter(|&operand| body.block_of_use(operand) != home).collect();
            let mut definitions: SmallVec<[Inst; 4]> =
                copied.copies.iter().map(|copy| copy[index]).chain([original]).collect();
            if !outside.is_empty() {
                ssa.start(body.cx().poison(body.ty(original)));
                for &definition in &definitions {
                    ssa.define(body, body.block_of(definition), definition);
                }
                for operand in outside {
                    ssa.rewrite_use(body, operand);
                }
                ssa.finish(body);
                for &phi in ssa.prune(body) {
                    body.set_name(phi, body.name(original));
                    definitions.push(phi);
                }
            }
            update_debug_records(body, &dom, original, &definitions);
        }
    }
}

/// A debug record must not cause a phi, so it takes a definition that dominates it, or none.
fn update_debug_records(body: &mut Body, dom: &DomTree, original: Inst, definitions: &[Inst]) {
    for record in body.debug_users(original).collect::<SmallVec<[Record; 4]>>() {
        let block = body.block_at(body.record_position(record));
        let reaching = definitions.iter().find(|&&definition| dom.dominates(body, body.block_of(definition), block));
        let value: Value = reaching.map_or_else(|| body.cx().poison(body.ty(original)).into(), |&inst| inst.into());
        let operands: SmallVec<[Value; 2]> =
            body.record_operands(record).map(|operand| if operand == original { value } else { operand }).collect();
        body.set_record(record, body.record(record), &operands);
    }
}

impl Copied {
    /// Folds what became constant, and erases what only the skipped branch needed.
    pub(super) fn simplify(&self, body: &mut Body, symbols: &Symbols) {
        for &inst in self.copies.iter().flatten().chain(&self.originals) {
            if body.contains(inst)
                && let Some(value) = simplify(symbols, body, inst)
            {
                body.replace_and_erase(inst, value);
            }
        }
        for &inst in self.copies.iter().flatten().chain(&self.originals) {
            erase_if_dead(body, symbols, inst);
        }
    }
}
