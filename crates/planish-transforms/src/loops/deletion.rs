//! `loop-deletion`: erases a loop that is certain to end, has no effect and computes nothing that is used.

use planish_analysis::{Induction, Loop, LoopHints, Loops, Reachability};
use planish_ir::{
    AttrKind, Block, Body, DebugRecord, DomTree, Inst, Op, RecordKind, Type, Value, decline, explain, print,
};
use planish_pass::FunctionCx;
use rustc_hash::FxHashSet;

use planish_utils::erase_if_dead;
use planish_utils::loops::{exit_blocks, function_has, has_effect, insts_of, simplified_loops};

struct Plan {
    preheader: Block,
    exit: Block,
    blocks: Vec<Block>,
}

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
    let mut plans = Vec::new();
    let mut pending: Vec<Loop> = loops.children(body, None).collect();
    while let Some(of) = pending.pop() {
        match plan(body, cx, &loops, of) {
            Some(plan) => plans.push(plan),
            None => pending.extend(loops.children(body, Some(of))),
        }
    }
    let mut inputs: Vec<Inst> = Vec::new();
    for Plan { preheader, exit, blocks } in &plans {
        inputs.extend(insts_of(body, blocks).flat_map(|inst| body.operands(inst)).filter_map(Value::as_inst));
        kill_debug_values(body, blocks, *exit);
        body.redirect_edge(*preheader, 0, *exit, |body, phi| body.operand(phi, 0));
        body.erase_blocks(blocks);
    }
    for input in inputs {
        erase_if_dead(body, cx.symbols, input);
    }
    cx.count("loops erased", plans.len());
}

fn plan(body: &Body, cx: &FunctionCx<'_>, loops: &Loops, of: Loop) -> Option<Plan> {
    let (preheader, blocks) = (loops.preheader(body, of)?, loops.blocks(body, of));
    let is_inside = |user: Inst| loops.contains(body, of, body.block_of(user));
    let is_needed = |inst| {
        has_effect(body, cx.symbols, inst) || body.op(inst).is_exception_pad() || !body.users(inst).all(is_inside)
    };
    if let Some(inst) = insts_of(body, blocks).find(|&inst| is_needed(inst)) {
        return decline!(
            body,
            blocks[0],
            "loop not erased: {} has an effect, or is used after it",
            print::quoted(body, inst)
        );
    }
    let [exit] = exit_blocks(body, loops, of)[..] else {
        return decline!(body, blocks[0], "loop not erased: it does not lead to exactly one block");
    };
    let is_same_on_all_edges = |phi| body.incoming(phi).all(|(value, _)| value == body.operand(phi, 0));
    // Unreachable code may jump into the middle of a loop.
    let is_self_contained = blocks[1..].iter().all(|&block| body.users(block).all(is_inside));
    let can_skip = is_self_contained
        && blocks
            .iter()
            .all(|&block| !body.is_address_taken(block) && body.op(body.terminator(block)) != Op::IndirectBr)
        && body.first_non_phi(exit).is_some_and(|first| !body.op(first).is_exception_pad())
        && body.phis(exit).all(is_same_on_all_edges);
    if !can_skip {
        return decline!(body, blocks[0], "loop not erased: no plain jump to its exit can stand for it");
    }
    if !is_finite_nest(body, cx, loops, of) {
        return decline!(body, blocks[0], "loop not erased: it may never end");
    }
    explain!(body, blocks[0], "loop erased: it ends, and has no effect");
    Some(Plan { preheader, exit, blocks: blocks.to_vec() })
}

/// Whether `of`, which has no effect, cannot run for ever.
fn is_finite_nest(body: &Body, cx: &FunctionCx<'_>, loops: &Loops, of: Loop) -> bool {
    if [AttrKind::MustProgress, AttrKind::WillReturn].iter().any(|&kind| function_has(body, cx.symbols, kind)) {
        return true;
    }
    let dom = cx.analysis::<DomTree>(body);
    let is_finite = |of| {
        LoopHints::of(body, loops, of).has(cx.symbols, "llvm.loop.mustprogress")
            || Induction::new(cx.symbols, body, &dom, loops, of).is_some_and(|induction| !induction.exits().is_empty())
    };
    let order = cx.analysis::<Reachability>(body);
    let is_finite_backedge = |source, target| {
        let closed = loops.loop_of(body, target).filter(|&inner| loops.header(body, inner) == target);
        closed.is_some_and(|inner| loops.contains(body, inner, source) && is_finite(inner))
    };
    loops.blocks(body, of).iter().all(|&source| {
        body.successors(source)
            .filter(|&target| loops.contains(body, of, target) && order.is_backward(body, source, target))
            .all(|target| is_finite_backedge(source, target))
    })
}

/// Ends the debug values of the variables that `blocks` assign, which would otherwise show their values from before the
/// loop.
fn kill_debug_values(body: &mut Body, blocks: &[Block], exit: Block) {
    let Some(position) = body.insertion_point(exit).filter(|_| body.may_have_records()) else { return };
    let mut seen = FxHashSet::default();
    let assigned: Vec<(DebugRecord, usize)> = insts_of(body, blocks)
        .flat_map(|inst| body.records_before(inst))
        .map(|record| (body.record(record), body.record_operands(record).len()))
        .filter(|&(data, _)| data.kind == RecordKind::Value && seen.insert(data))
        .collect();
    let poison = Value::from(body.cx().poison(Type::I32));
    for (data, operand_count) in assigned {
        body.insert_record(position, data, &vec![poison; operand_count]);
    }
}
