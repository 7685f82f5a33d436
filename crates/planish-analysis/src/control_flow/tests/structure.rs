use std::collections::BTreeSet;

use planish_ir::{Block, Body, DomTree};

use super::{Blocks, distinct, on_random_functions, reachable, reached};
use crate::{Cycles, Intervals, Loops};

/// The strongly connected components among `blocks` that have a cycle.
fn components(body: &Body, blocks: &Blocks) -> BTreeSet<Blocks> {
    let ahead = |block| reached(body, body.successors(block), |next| blocks.contains(&next));
    let component = |&block| ahead(block).into_iter().filter(|&other| ahead(other).contains(&block)).collect();
    blocks.iter().map(component).filter(|members: &Blocks| !members.is_empty()).collect()
}

#[test]
fn cycles() {
    on_random_functions(400, |body, analyses, _| {
        let (cycles, live) = (analyses.get::<Cycles>(body), reachable(body));
        let blocks = |cycle| distinct(cycles.blocks(body, cycle).iter().copied());
        let inside = |parent| cycles.children(body, parent).map(blocks).collect::<BTreeSet<_>>();
        assert_eq!(inside(None), components(body, &live));
        for cycle in cycles.all() {
            let (all, header) = (blocks(cycle), cycles.header(body, cycle));
            assert_eq!(inside(Some(cycle)), components(body, &(&all - &Blocks::from([header]))));
            let entries = live.difference(&all).flat_map(|&block| body.successors(block)).filter(|to| all.contains(to));
            assert_eq!(distinct(cycles.entries(body, cycle).iter().copied()), entries.collect());
            assert!(body.blocks().all(|block| cycles.contains(body, cycle, block) == all.contains(&block)));
            assert!(cycles.children(body, Some(cycle)).all(|child| cycles.parent(body, child) == Some(cycle)));
        }
        for block in body.blocks() {
            let around = cycles.all().filter(|&cycle| cycles.contains(body, cycle, block));
            assert_eq!(cycles.cycle_of(body, block), around.max_by_key(|&cycle| cycles.depth(body, cycle)));
        }
    });
}

#[test]
fn loops() {
    on_random_functions(400, |body, analyses, _| {
        let (loops, dom, live) = (analyses.get::<Loops>(body), analyses.get::<DomTree>(body), reachable(body));
        for &header in &live {
            let is_below = |block| dom.dominates(body, header, block);
            let comes_back = |&block: &Block| reached(body, body.successors(block), is_below).contains(&header);
            let expected: Blocks = live.iter().copied().filter(|&block| is_below(block)).filter(comes_back).collect();
            let own = loops.all().filter(|&own| loops.header(body, own) == header);
            assert_eq!(distinct(own.flat_map(|own| loops.blocks(body, own)).copied()), expected);
        }
    });
}

/// Allen and Cocke's construction, on the graph whose nodes are `nodes`. Only a block can have an edge to itself.
fn partition(body: &Body, nodes: &BTreeSet<Blocks>, is_first_order: bool) -> BTreeSet<Blocks> {
    let live = reachable(body);
    let sources = |node: &Blocks| -> Blocks {
        let all = node.iter().flat_map(|&block| body.predecessors(block));
        all.filter(|source| live.contains(source) && (is_first_order || !node.contains(source))).collect()
    };
    let (mut left, mut intervals) = (nodes.clone(), BTreeSet::<Blocks>::new());
    while let Some(mut interval) = (left.iter())
        .find(|node| node.contains(&body.entry()) || intervals.iter().any(|done| !sources(node).is_disjoint(done)))
        .cloned()
    {
        left.remove(&interval);
        while let Some(node) = left.iter().find(|node| sources(node).is_subset(&interval)).cloned() {
            left.remove(&node);
            interval.extend(node);
        }
        intervals.insert(interval);
    }
    intervals
}

#[test]
fn intervals() {
    on_random_functions(400, |body, analyses, _| {
        let mut expected = partition(body, &reachable(body).into_iter().map(|block| [block].into()).collect(), true);
        let mut intervals = analyses.get::<Intervals>(body);
        loop {
            let blocks = |interval| distinct(intervals.blocks(body, interval).iter().copied());
            assert_eq!(intervals.all().map(blocks).collect::<BTreeSet<_>>(), expected);
            for interval in intervals.all() {
                let own = blocks(interval);
                let left_for = own.iter().flat_map(|&block| body.successors(block)).filter(|to| !own.contains(to));
                let headers = intervals.successors(body, interval).map(|next| intervals.header(body, next));
                assert_eq!(distinct(headers), left_for.collect());
                assert!(own.iter().all(|&block| intervals.interval_of(body, block) == Some(interval)));
            }
            expected = partition(body, &expected, false);
            let Some(derived) = intervals.derived(body) else { break };
            intervals = derived.into();
        }
        assert_eq!(intervals.len(), expected.len());
        assert_eq!(intervals.is_reducible(body), expected.len() == 1);
        let cycles = analyses.get::<Cycles>(body);
        assert_eq!(intervals.is_reducible(body), cycles.all().all(|cycle| cycles.is_reducible(body, cycle)));
    });
}
