//! `instsimplify`: replaces instructions by constants or by values that already exist, and erases what is unused.

use std::collections::VecDeque;

use planish_analysis::Simplifier;
use planish_ir::{Body, DomTree, Inst, InstMap, Symbols, explain, print};
use planish_pass::FunctionCx;

use planish_utils::{erase_if_dead, is_removable};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let tree = cx.analysis::<DomTree>(body);
    let mut pass = Pass {
        symbols: cx.symbols,
        tree: &tree,
        is_settled: InstMap::new(body),
        revisits: VecDeque::new(),
        simplified: 0,
    };
    // In this order only a phi can come before one of its operands, so few instructions need a second visit.
    for &block in tree.reverse_postorder(body) {
        let mut walk = body.walk(block);
        while let Some(inst) = walk.next(body) {
            pass.visit(body, inst);
        }
    }
    while let Some(inst) = pass.revisits.pop_front() {
        if body.contains(inst) {
            pass.visit(body, inst);
        }
    }
    cx.count("instructions simplified", pass.simplified);
}

struct Pass<'a> {
    symbols: &'a Symbols,
    tree: &'a DomTree,
    /// The instructions that have been visited since their operands last changed.
    is_settled: InstMap<bool>,
    revisits: VecDeque<Inst>,
    simplified: usize,
}

impl Pass<'_> {
    fn visit(&mut self, body: &mut Body, inst: Inst) {
        if body.has_uses(inst) {
            let dominates = |value: Inst, block| {
                body.first_inst(block).is_some_and(|first| self.tree.dominates_inst(body, value, first))
            };
            let Some(value) = Simplifier::new(self.symbols, body).with_dominance(&dominates).inst(inst) else {
                self.is_settled[inst] = true;
                return;
            };
            for user in body.users(inst) {
                if std::mem::take(&mut self.is_settled[user]) {
                    self.revisits.push_back(user);
                }
            }
            explain!(body, inst, "simplifies to {}", print::quoted(body, value));
            body.replace_uses(inst, value);
            self.simplified += 1;
        } else if body.is_explaining() && is_removable(body, self.symbols, inst) {
            explain!(body, inst, "erased, as it is unused");
        }
        erase_if_dead(body, self.symbols, inst);
    }
}
