use planish_ir::{Block, Body, DomTree};

use super::{Blocks, distinct, end_block, on_random_functions, pairs, reachable, reached};
use crate::{CommonDominators, ControlDependence, Edge, FrontierFinder, Frontiers, PostDomTree, UpdatableDomTree};

fn frontier(body: &Body, dom: &DomTree, block: Block) -> Blocks {
    let dominated = reachable(body).into_iter().filter(|&below| dom.dominates(body, block, below));
    let targets = dominated.flat_map(|below| body.successors(below));
    targets.filter(|&target| target == block || !dom.dominates(body, block, target)).collect()
}

#[test]
fn frontiers_and_common_dominators() {
    on_random_functions(400, |body, analyses, random| {
        let (dom, live) = (analyses.get::<DomTree>(body), reachable(body));
        for block in body.blocks() {
            assert_eq!(distinct(analyses.get::<Frontiers>(body).of(body, block)), frontier(body, &dom, block));
        }
        for (left, right) in pairs(body) {
            let common =
                live.iter().copied().filter(|&top| [left, right].iter().all(|&at| dom.dominates(body, top, at)));
            let nearest = common.max_by_key(|&top| dom.depth(body, top));
            let expected = nearest.filter(|_| live.contains(&left) && live.contains(&right));
            assert_eq!(analyses.get::<CommonDominators>(body).nearest(body, left, right), expected);
        }
        let starts: Vec<Block> = live.iter().copied().filter(|_| random.u32(..4) == 0).collect();
        let mut closure = Blocks::new();
        for _ in body.blocks() {
            closure = starts.iter().chain(&closure).flat_map(|&block| frontier(body, &dom, block)).collect();
        }
        let (mut finder, min_depth) = (FrontierFinder::new(body, &dom), random.u32(..5));
        assert_eq!(distinct(finder.iterated(body, &dom, starts.clone())), closure);
        closure.retain(|&block| dom.depth(body, block) >= min_depth);
        assert_eq!(distinct(finder.iterated_below(body, &dom, starts, min_depth)), closure);
    });
}

#[test]
fn post_dominators_and_control_dependence() {
    on_random_functions(400, |body, analyses, _| {
        let (post, control) = (analyses.get::<PostDomTree>(body), analyses.get::<ControlDependence>(body));
        let roots = distinct(post.roots(body).iter().copied());
        for block in body.blocks() {
            let ends = reached(body, [block], |_| true).intersection(&roots).count();
            assert!(ends > 0 && (ends == 1 || !roots.contains(&block)));
        }
        let covers = |above, below| reached(body, [below], |block| block != above).is_disjoint(&roots);
        for (above, below) in pairs(body) {
            assert_eq!(post.post_dominates(body, above, below), covers(above, below));
            assert_eq!(post.children(body, Some(above)).contains(&below), post.ipdom(body, below) == Some(above));
            let common =
                body.blocks().filter(|&top| [above, below].iter().all(|&at| post.post_dominates(body, top, at)));
            assert_eq!(post.nearest_common(body, above, below), common.max_by_key(|&top| post.depth(body, top)));
        }
        for (block, from) in pairs(body) {
            for edge in Edge::leaving(body, from) {
                let depends = covers(block, edge.to) && (block == from || !covers(block, from));
                let listed = control.controllers(body, block).iter().filter(|&&other| other == edge).count();
                assert_eq!(listed, usize::from(depends));
                assert_eq!(control.depends_on(body, block, edge), depends);
                assert_eq!(control.dependents(body, edge).any(|other| other == block), depends);
            }
        }
    });
}

#[test]
fn an_updated_tree_equals_a_rebuilt_one() {
    on_random_functions(300, |body, _, random| {
        let mut tree = UpdatableDomTree::new(body, &DomTree::new(body));
        for _ in 0..25 {
            if random.u32(..10) == 0 {
                let block = body.append_block();
                end_block(body, block, &[]);
            }
            // Several edits come before any is reported.
            let (blocks, mut changes) = (Vec::from_iter(body.blocks()), Vec::new());
            for _ in 0..random.usize(1..4) {
                let from = blocks[random.usize(..blocks.len())];
                let mut targets: Vec<Block> = body.successors(from).collect();
                if random.usize(..4) < targets.len() {
                    changes.push((from, targets.swap_remove(random.usize(..targets.len())), false));
                } else {
                    targets.push(blocks[random.usize(1..blocks.len())]);
                    changes.push((from, targets[targets.len() - 1], true));
                }
                end_block(body, from, &targets);
            }
            for (from, to, is_new) in changes {
                if is_new { tree.insert_edge(body, from, to) } else { tree.delete_edge(body, from, to) }
            }
            let dom = std::rc::Rc::new(DomTree::new(body));
            let common = CommonDominators::new(body, dom.clone());
            for &block in &blocks {
                let other = blocks[random.usize(..blocks.len())];
                assert_eq!(tree.idom(body, block), dom.idom(body, block));
                assert_eq!(tree.is_reachable(body, block), dom.is_reachable(body, block));
                assert_eq!(tree.depth(body, block), dom.depth(body, block));
                assert_eq!(distinct(tree.children(body, block)), distinct(dom.children(body, block)));
                assert_eq!(tree.dominates(body, block, other), dom.dominates(body, block, other));
                assert_eq!(tree.nearest_common(body, block, other), common.nearest(body, block, other));
            }
        }
    });
}

#[test]
#[should_panic(expected = "this updatable dominator tree is out of date")]
fn an_unreported_edit_is_refused() {
    on_random_functions(1, |body, _, _| {
        let tree = UpdatableDomTree::new(body, &DomTree::new(body));
        end_block(body, body.entry(), &[]);
        tree.idom(body, body.entry());
    });
}

#[test]
#[should_panic(expected = "this post-dominator tree is out of date")]
fn a_stale_tree_is_refused() {
    on_random_functions(1, |body, _, _| {
        let post = PostDomTree::new(body);
        end_block(body, body.entry(), &[]);
        post.ipdom(body, body.entry());
    });
}
