//! The two trees, and the frontiers of each.

use std::fmt::{self, Write};

use planish_analysis::{ControlDependence, Frontiers, PostDomTree};
use planish_ir::{Block, BlockMap, Body, DomTree};
use planish_pass::FunctionCx;

use super::{Labels, indent};

pub(super) fn tree(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    // LLVM lists children in the order that a depth-first search of the CFG finds them.
    let dom = cx.analysis::<DomTree>(body);
    let (mut children, mut is_found) = (BlockMap::<Vec<Block>>::new(body), BlockMap::<bool>::new(body));
    let mut pending = vec![body.entry()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_found[block], true) {
            if let Some(idom) = dom.idom(body, block) {
                children[idom].push(block);
            }
            pending.extend(body.successors(block).rev());
        }
    }
    let children = |block: Option<Block>| block.map_or(&[][..], |block| &children[block]);
    write_tree(out, labels, "Dominator", Some(body.entry()), children, &[body.entry()])
}

pub(super) fn post_tree(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    let post = cx.analysis::<PostDomTree>(body);
    write_tree(out, labels, "PostDominator", None, |block| post.children(body, block), post.roots(body))
}

/// The remarks on DFS numbers say nothing of our trees. They are there for the scripts that expect them.
fn write_tree<'a>(
    out: &mut String,
    labels: &Labels<'_>,
    kind: &str,
    top: Option<Block>,
    children: impl Fn(Option<Block>) -> &'a [Block],
    roots: &[Block],
) -> fmt::Result {
    writeln!(out, "{kind}Tree for function: {}\n{:=<29}{:-<32}", labels.function(), "", "")?;
    writeln!(out, "Inorder {kind} Tree: DFSNumbers invalid: 0 slow queries.")?;
    let mut pending = vec![(top, 1)];
    while let Some((node, level)) = pending.pop() {
        write!(out, "{}[{level}] ", indent(2 * level))?;
        match node {
            Some(block) => write!(out, "{}", labels.of(block))?,
            None => out.push_str(" <<exit node>>"),
        }
        writeln!(out, " {{{0},{0}}} [{1}]", u32::MAX, level - 1)?;
        pending.extend(children(node).iter().rev().map(|&child| (Some(child), level + 1)));
    }
    out.push_str("Roots: ");
    roots.iter().try_for_each(|&root| write!(out, "{} ", labels.of(root)))?;
    writeln!(out)
}

fn places(body: &Body) -> BlockMap<usize> {
    let mut places = BlockMap::new(body);
    body.blocks().enumerate().for_each(|(place, block)| places[block] = place);
    places
}

pub(super) fn frontiers(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    let (dom, frontiers, places) = (cx.analysis::<DomTree>(body), cx.analysis::<Frontiers>(body), places(body));
    writeln!(out, "DominanceFrontier for function: {}", labels.function())?;
    for block in body.blocks().filter(|&block| dom.is_reachable(body, block)) {
        let mut frontier = frontiers.of(body, block);
        frontier.sort_by_key(|&member| places[member]);
        write!(out, "  DomFrontier for BB {} is:\t", labels.of(block))?;
        frontier.into_iter().try_for_each(|member| write!(out, " {}", labels.of(member)))?;
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn control(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    let (dependence, places) = (cx.analysis::<ControlDependence>(body), places(body));
    writeln!(out, "Control dependence for function: {}", labels.function())?;
    for block in body.blocks() {
        let mut edges = dependence.controllers(body, block);
        edges.sort_by_key(|edge| (places[edge.from], places[edge.to]));
        edges.dedup_by_key(|edge| (edge.from, edge.to));
        write!(out, "  {}:", labels.of(block))?;
        edges.into_iter().try_for_each(|edge| write!(out, " {}->{}", labels.of(edge.from), labels.of(edge.to)))?;
        writeln!(out)?;
    }
    Ok(())
}
