//! `memcpyopt`: removes the copies that a front end makes by way of temporaries.
//!
//! A copy's bytes can be taken from where they came from ([`forward`]), made in their final place to begin with
//! ([`call_slot`]), or left where they are, with two stack slots becoming one ([`stack_move`]). A copy that only
//! some paths need is made on those ([`sink`]).

mod call_slot;
mod clobber;
mod forward;
mod sink;
mod stack_move;

use planish_analysis::{Aliasing, Reachability, Region, Transfer};
use planish_ir::{Align, Body, DomTree, Inst, Intrinsic, Op, Symbols, Value, decline, explain};
use planish_pass::FunctionCx;

use planish_pass::Registry;
use planish_utils::preceding;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("memcpyopt", "Remove copies by way of temporaries", run);
}

fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let is_copy = |&inst: &Inst| matches!(body.intrinsic(inst), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE));
    if !body.all_insts().any(|inst| is_copy(&inst)) {
        return;
    }
    if symbols.has_call_that_returns_twice(body) {
        return decline!(body, "left alone: it has a call that returns twice");
    }
    let (dom, order) = (cx.analysis::<DomTree>(body), cx.analysis::<Reachability>(body));
    let mut pass =
        MemCpyOpt { symbols, dom: &dom, order: &order, aliasing: Aliasing::across_edits(body, &cx.analyses) };
    let (mut forwarded, mut removed, mut remaining) = (0, 0, Vec::new());
    for &block in dom.reverse_postorder(body) {
        let mut walk = body.walk(block);
        while let Some(inst) = walk.next(body) {
            if body.op(inst).call_info().is_none() {
                continue;
            }
            let Some(copy) = pass.copy(body, inst) else {
                forwarded += pass.forward_arguments(body, inst);
                continue;
            };
            // Each of these changes which object an address is in, or where it escapes.
            if pass.optimize_call_slot(body, &copy).or_else(|| pass.optimize_stack_move(body, &copy)).is_some() {
                pass.aliasing.forget();
                removed += 1;
            } else if pass.forward_source(body, &copy).is_some() {
                forwarded += 1;
            } else {
                explain!(body, inst, "stays: its source is no temporary that can be bypassed or merged");
                pass.memmove_to_memcpy(body, &copy);
                remaining.push(inst);
            }
        }
    }
    // Last, as bypassing a copy takes its users away.
    let sunk = remaining.into_iter().rev().filter(|&inst| pass.sink_copy(body, inst).is_some()).count();
    cx.count("copies sunk", sunk);
    cx.count("copies removed", removed);
    cx.count("copies bypassed", forwarded);
}

struct MemCpyOpt<'a> {
    symbols: &'a Symbols,
    dom: &'a DomTree,
    order: &'a Reachability,
    aliasing: Aliasing<'a>,
}

/// A `memcpy` or `memmove`.
struct MemTransfer {
    inst: Inst,
    to: Side,
    from: Side,
}

struct Side {
    pointer: Value,
    align: Align,
    /// Without alias metadata, which holds only for the copy where it is now.
    region: Region,
}

impl MemCpyOpt<'_> {
    fn copy(&mut self, body: &Body, inst: Inst) -> Option<MemTransfer> {
        let Transfer { destination, source } = self.aliasing.transfer(body, inst)?;
        let attrs = body.op(inst).call_info()?.attrs;
        let side = |index, region: Region| Side {
            pointer: body.operand(inst, index),
            align: attrs.param(self.symbols, index).align(self.symbols).unwrap_or(Align::ONE),
            region: region.untagged(),
        };
        Some(MemTransfer { inst, to: side(0, destination), from: side(1, source?) })
    }

    /// Turns a `memmove` whose sides cannot overlap into a `memcpy`.
    #[doc(alias = "processMemMove")]
    fn memmove_to_memcpy(&mut self, body: &mut Body, copy: &MemTransfer) {
        if body.intrinsic(copy.inst) == Some(Intrinsic::MEMMOVE)
            && !self.aliasing.may_overlap(body, copy.to.region, copy.from.region)
            // A `memcpy` that is written with `memmove` must not call itself.
            && self.symbols.global_named("memcpy").is_none_or(|memcpy| self.symbols.is_declaration(memcpy))
        {
            explain!(body, copy.inst, "becomes a `memcpy`, as its sides cannot overlap");
            let overloads = body.first_operands::<3>(copy.inst).map(|operand| body.ty(operand));
            let memcpy = self.symbols.declare_intrinsic(body, Intrinsic::MEMCPY, &overloads);
            body.set_operand(copy.inst, 4, memcpy);
        }
    }
}

/// Whether `inst` allocates `root` or starts its lifetime, which leaves its contents undefined.
fn starts_lifetime(body: &Body, inst: Inst, root: Value) -> bool {
    match body.op(inst) {
        Op::Alloca(_) => root == inst,
        _ => body.intrinsic(inst) == Some(Intrinsic::LIFETIME_START) && body.operand(inst, 0) == root,
    }
}

/// The alignment of `slot`, if it is an `alloca`.
fn slot_align(body: &Body, slot: Value) -> Option<Align> {
    if let (_, Op::Alloca(alloca)) = body.definition(slot)? { Some(alloca.align) } else { None }
}

/// Gives the `alloca` `slot` at least `align`.
fn raise_align(body: &mut Body, slot: Value, align: Align) {
    if let Some((slot, Op::Alloca(alloca))) = body.definition(slot).filter(|_| slot_align(body, slot) < Some(align)) {
        body.set_op(slot, Op::Alloca(planish_ir::Alloca { align, ..alloca }));
    }
}

/// Drops what metadata says of the memory that `inst` accesses, which is about to become other memory.
fn drop_alias_metadata(body: &mut Body, inst: Inst) {
    use planish_ir::MdKind;
    let stale = [
        MdKind::TBAA,
        MdKind::TBAA_STRUCT,
        MdKind::ALIAS_SCOPE,
        MdKind::NOALIAS,
        MdKind::INVARIANT_LOAD,
        MdKind::INVARIANT_GROUP,
        MdKind::ACCESS_GROUP,
        MdKind::MEM_PARALLEL_LOOP_ACCESS,
    ];
    body.set_attachments(inst, body.attachments(inst).retain(body.cx(), |kind, _| !stale.contains(&kind)));
}
