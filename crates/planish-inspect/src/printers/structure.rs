//! Loops, cycles and intervals.

use std::fmt::{self, Write};

use planish_analysis::{Cycles, Intervals, Loop, Loops};
use planish_ir::{Block, BlockMap, Body, DomTree, Md, MdKind, ModRef, Symbols};
use planish_pass::{FunctionCx, FunctionPass};
use rustc_hash::FxHashSet;

use super::{Labels, indent, joined};

pub(super) fn loops(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    let (loops, mut places) = (cx.analysis::<Loops>(body), BlockMap::<u32>::new(body));
    (0..).zip(cx.analysis::<DomTree>(body).reverse_postorder(body)).for_each(|(place, &block)| places[block] = place);
    writeln!(out, "Loop info for function '{}':", labels.function())?;
    // As in LLVM, the outermost loops come last to first, and those within one first to last.
    let mut pending: Vec<Loop> = loops.children(body, None).collect();
    while let Some(current) = pending.pop() {
        let (depth, header) = (loops.depth(body, current), loops.header(body, current));
        let describe = |block: Block| {
            let roles = [
                (block == header, "<header>"),
                (body.successors(block).any(|to| to == header), "<latch>"),
                (body.successors(block).any(|to| !loops.contains(body, current, to)), "<exiting>"),
            ];
            format!("{}{}", labels.of(block), String::from_iter(roles.iter().filter(|role| role.0).map(|role| role.1)))
        };
        let mut blocks = loops.blocks(body, current).to_vec();
        blocks.sort_by_key(|&block| places[block]);
        let parallel = if is_annotated_parallel(body, cx.symbols, &loops, current) { "Parallel " } else { "" };
        let blocks = joined(blocks.into_iter().map(describe), ",");
        writeln!(out, "{}{parallel}Loop at depth {depth} containing: {blocks}", indent(4 * (depth - 1)))?;
        pending.extend(loops.children(body, Some(current)).collect::<Vec<_>>().into_iter().rev());
    }
    Ok(())
}

/// Whether the loop's metadata says, of every access in it, that it carries no dependence between iterations.
fn is_annotated_parallel(body: &Body, symbols: &Symbols, loops: &Loops, of: Loop) -> bool {
    let cx = body.cx();
    let mut ids = loops.latches(body, of).map(|latch| body.attachment(body.terminator(latch), MdKind::LOOP));
    let Some(id) = ids.next().flatten().filter(|&id| id.items(cx).next() == Some(id)) else { return false };
    let is_named = |name: Md| name.as_str().is_some_and(|name| cx.str(name) == "llvm.loop.parallel_accesses");
    let option = id.items(cx).skip(1).find(|&option| option.items(cx).next().is_some_and(is_named));
    let groups: FxHashSet<Md> = option.into_iter().flat_map(|option| option.items(cx).skip(1)).collect();
    let is_covered = |inst| {
        let own_groups = body.attachment(inst, MdKind::ACCESS_GROUP).into_iter();
        let mut own_loops = body.attachment(inst, MdKind::MEM_PARALLEL_LOOP_ACCESS).into_iter();
        symbols.memory_access(body, inst) == ModRef::None
            || own_groups.flat_map(|list| list.items(cx).chain([list])).any(|group| groups.contains(&group))
            || own_loops.any(|list| list.items(cx).any(|named| named == id))
    };
    ids.all(|other| other == Some(id)) && loops.blocks(body, of).iter().all(|&block| body.insts(block).all(is_covered))
}

pub(super) fn cycles(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    let (cycles, mut last_entered) = (cx.analysis::<Cycles>(body), BlockMap::new(body));
    writeln!(out, "CycleInfo for function: {}", labels.function())?;
    for cycle in cycles.all() {
        let (depth, entries) = (cycles.depth(body, cycle), cycles.entries(body, cycle));
        entries.iter().for_each(|&entry| last_entered[entry] = Some(cycle));
        let entries = joined(entries.iter().map(|&entry| labels.bare(entry)), " ");
        write!(out, "{}depth={depth}: entries({entries})", indent(4 * depth))?;
        for &block in cycles.blocks(body, cycle).iter().filter(|&&block| last_entered[block] != Some(cycle)) {
            write!(out, " {}", labels.bare(block))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// `verify<cycles>`. No input should fail it, so a failure is a panic.
pub(super) struct VerifyCycles;

impl FunctionPass for VerifyCycles {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let (body, cycles, dom) = (&*body, cx.analysis::<Cycles>(body), cx.analysis::<DomTree>(body));
        let (mut entered, mut is_passed) = (FxHashSet::default(), BlockMap::<bool>::new(body));
        for &block in dom.reverse_postorder(body) {
            let own = cycles.cycle_of(body, block);
            for source in body.predecessors(block).filter(|&source| dom.is_reachable(body, source)) {
                let mut around = own;
                while let Some(cycle) = around.filter(|&cycle| !cycles.contains(body, cycle, source)) {
                    entered.insert((cycle, block));
                    around = cycles.parent(body, cycle);
                }
                assert!(is_passed[source] || around.is_some(), "no cycle holds an edge that closes one");
            }
            is_passed[block] = true;
            if let Some(own) = own {
                let is_inside = |other| cycles.contains(body, own, other);
                let is_linked = body.successors(block).any(is_inside) && body.predecessors(block).any(is_inside);
                assert!(is_inside(block) && is_linked, "a block is not on a path round its cycle");
            }
        }
        for cycle in cycles.all() {
            assert!(cycles.cycle_of(body, cycles.header(body, cycle)) == Some(cycle), "a header is in an inner cycle");
            let is_entered = cycles.entries(body, cycle).iter().all(|&entry| entered.remove(&(cycle, entry)));
            assert!(is_entered, "a cycle lists an entry that no edge enters by");
        }
        assert!(entered.is_empty(), "an edge enters a cycle by a block that is not among its entries");
    }

    fn is_required(&self) -> bool {
        true
    }
}

pub(super) fn intervals(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    writeln!(out, "Intervals for function: {}", labels.function())?;
    let mut intervals = cx.analysis::<Intervals>(body);
    loop {
        writeln!(out, "  Order {}:", intervals.order())?;
        for interval in intervals.all() {
            let members = intervals.members(body, interval).iter().map(|&member| labels.of(member));
            write!(out, "    [{}]", joined(members, " "))?;
            let next = intervals.successors(body, interval).map(|next| labels.of(intervals.header(body, next)));
            let arrow = if next.len() == 0 { "" } else { " -> " };
            writeln!(out, "{arrow}{}", joined(next, " "))?;
        }
        let Some(derived) = intervals.derived(body) else { break };
        intervals = derived.into();
    }
    match intervals.is_reducible(body) {
        true => writeln!(out, "  Reducible: the limit graph is one node"),
        false => writeln!(out, "  Irreducible: the limit graph has {} nodes", intervals.len()),
    }
}
