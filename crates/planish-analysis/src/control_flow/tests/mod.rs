//! Each analysis against its definition, on seeded random graphs.

mod dominance;
mod gates;
mod structure;

use std::collections::BTreeSet;

use fastrand::Rng;
use planish_ir::{AttrList, Block, Body, GlobalData, Module, Type};

use crate::Analyses;

type Blocks = BTreeSet<Block>;

/// Runs `check` on many random functions: from nearly acyclic to tangled, with dead code and endless loops.
fn on_random_functions(count: u64, mut check: impl FnMut(&mut Body, &Analyses<'_>, &mut Rng)) {
    let mut module = Module::new();
    let signature = module.function_type(Type::VOID, &[Type::int(32)], false);
    let function = module.add_global("f", 0, GlobalData::function(signature, AttrList::EMPTY));
    for seed in 0..count {
        let (mut random, mut body) = (Rng::with_seed(seed), module.new_body(function));
        let blocks: Vec<Block> = (0..random.usize(2..14)).map(|_| body.append_block()).collect();
        let backward = random.u32(..6);
        for (at, &block) in blocks.iter().enumerate() {
            let edges = [0, 1, 1, 2, 2, 2, 2, 3][random.usize(usize::from(at == 0)..8)];
            let target = |_| match random.u32(..10) < backward {
                true => Some(blocks[random.usize(1..blocks.len())]),
                false => blocks.get(at + random.usize(1..4)).copied(),
            };
            end_block(&mut body, block, &(0..edges).filter_map(target).collect::<Vec<_>>());
        }
        check(&mut body, &Analyses::new(&module), &mut random);
    }
}

fn end_block(body: &mut Body, block: Block, targets: &[Block]) {
    if let Some(old) = body.last_inst(block) {
        body.erase(old);
    }
    let (cx, value) = (body.shared_cx(), body.arg(0));
    let cases: Vec<_> = (0..).zip(targets.iter().skip(1)).map(|(at, &to)| (cx.int(Type::int(32), at), to)).collect();
    match targets.first() {
        Some(&default) => body.at_end(block).switch(value, default, &cases),
        None => body.at_end(block).ret(None),
    };
}

/// The blocks on paths from `starts` that have only `allowed` blocks.
fn reached(body: &Body, starts: impl IntoIterator<Item = Block>, allowed: impl Fn(Block) -> bool) -> Blocks {
    let (mut found, mut pending) = (Blocks::new(), Vec::from_iter(starts));
    while let Some(block) = pending.pop() {
        if allowed(block) && found.insert(block) {
            pending.extend(body.successors(block));
        }
    }
    found
}

fn reachable(body: &Body) -> Blocks {
    reached(body, [body.entry()], |_| true)
}

fn pairs(body: &Body) -> impl Iterator<Item = (Block, Block)> {
    body.blocks().flat_map(|left| body.blocks().map(move |right| (left, right)))
}

/// `items` as a set, which they must already be.
fn distinct(items: impl IntoIterator<Item = Block>) -> Blocks {
    let mut set = Blocks::new();
    for item in items {
        assert!(set.insert(item));
    }
    set
}
