//! `early-cse` and `gvn`: reusing what has already been computed or loaded.
//!
//! Both are one walk down the dominator tree that simplifies each instruction, using what the branches above it
//! have established ([`equalities`]), and then looks for an equal one ([`value_numbering`]). They differ in how far
//! they search for the value of a load ([`memory_dependence`], [`load_elimination`]), and only `gvn` does [`load_pre`].

mod dead_edges;
mod equalities;
mod load_elimination;
mod load_pre;
mod memory_dependence;
mod value_numbering;

use equalities::Equalities;
use load_elimination::LoadElimination;
use memory_dependence::SearchScope;
use planish_analysis::Simplifier;
use planish_ir::{BlockMap, Body, DomTree, Inst, Op, Peephole, Symbols, Value, explain, print};
use planish_pass::{FunctionCx, FunctionPass, Registry};
use value_numbering::ValueTable;

use planish_utils::{erase_if_dead, is_removable, replace_duplicate};

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass_with(
        "early-cse",
        "Reuse equal instructions and nearby loads; <memssa> looks further",
        |params| {
            let uses_memssa = params.switch("memssa") == Some(true);
            Ok(Gvn(if uses_memssa { SearchScope::Dominators } else { SearchScope::SinglePredecessors }))
        },
    );
    registry.function_pass(
        "gvn",
        "Reuse equal instructions, and loaded values across branches",
        Gvn(SearchScope::AllPaths),
    );
}

/// Replaces each of the simple `loads` whose value is stored or loaded just before it.
pub(crate) fn forward_to(body: &mut Body, cx: &FunctionCx<'_>, loads: &[Inst]) {
    let mut elimination = LoadElimination::new(body, &cx.analyses, SearchScope::SinglePredecessors);
    for &load in loads {
        if body.contains(load) {
            elimination.visit_load(body, load);
        }
    }
}

struct Gvn(SearchScope);

impl FunctionPass for Gvn {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let (symbols, dom) = (cx.symbols, cx.analysis::<DomTree>(body));
        let mut walk = Walk {
            symbols,
            dom: &dom,
            equalities: Equalities::new(body),
            values: ValueTable::new(body),
            loads: LoadElimination::new(body, &cx.analyses, self.0),
            generation: 0,
            last_generation: 0,
            simplified: 0,
            reused: 0,
        };
        let mut generation_at_end = BlockMap::new(body);
        for (place, &block) in dom.preorder(body).iter().enumerate() {
            if !walk.loads.memdep.dead_edges.enter(body, &dom, block) {
                continue;
            }
            walk.equalities.enter(body, block, place..place + dom.subtree(body, block).len());
            match body.single_predecessor(block) {
                Some(predecessor) => walk.generation = generation_at_end[predecessor],
                None => walk.start_generation(),
            }
            let mut insts = body.walk(block);
            while let Some(inst) = insts.next(body) {
                walk.visit(body, inst);
            }
            generation_at_end[block] = walk.generation;
            walk.loads.memdep.dead_edges.leave(body, block);
        }
        let accesses = walk.loads.finish(body, &cx.analyses);
        cx.count("instructions simplified", walk.simplified);
        cx.count("instructions reused", walk.reused);
        cx.count("loads and stores removed", accesses);
    }
}

struct Walk<'a> {
    symbols: &'a Symbols,
    dom: &'a DomTree,
    equalities: Equalities,
    values: ValueTable,
    loads: LoadElimination<'a>,
    /// Two points with one generation, of which one dominates the other, have no write between them.
    generation: u32,
    last_generation: u32,
    simplified: usize,
    reused: usize,
}

impl Walk<'_> {
    fn start_generation(&mut self) {
        self.last_generation += 1;
        self.generation = self.last_generation;
    }

    fn simplify(&self, body: &mut Body, inst: Inst) -> Option<Value> {
        let is_marked = body.take_mark(inst, Peephole::Simplify);
        let body = &*body;
        let dominates = |value: Inst, block| {
            body.first_inst(block).is_some_and(|first| self.dom.dominates_inst(body, value, first))
        };
        Simplifier::new(self.symbols, body).with_dominance(&dominates).revisit(inst, is_marked)
    }

    fn visit(&mut self, body: &mut Body, inst: Inst) {
        self.equalities.apply(body, inst);
        let has_uses = body.has_uses(inst);
        if has_uses && let Some(value) = self.simplify(body, inst) {
            explain!(body, inst, "simplifies to {}", print::quoted(body, value));
            body.replace_uses(inst, value);
            self.simplified += erase_if_dead(body, self.symbols, inst);
            return;
        }
        if !has_uses && is_removable(body, self.symbols, inst) {
            explain!(body, inst, "erased, as it is unused");
            erase_if_dead(body, self.symbols, inst);
            return;
        }

        let access = self.symbols.memory_access(body, inst);
        match body.op(inst) {
            Op::Load(access) if access.is_simple() => self.loads.visit_load(body, inst),
            Op::Store(access) if access.is_simple() => {
                self.start_generation();
                self.loads.visit_store(body, inst);
            }
            _ if access.writes() => {
                self.start_generation();
                self.equalities.learn_from_assume(body, inst);
            }
            _ if has_uses => {
                let generation = if access.reads() { self.generation } else { 0 };
                if let Some(earlier) = self.values.find_or_add(body, self.symbols, self.dom, inst, generation) {
                    explain!(body, inst, "replaced by the equal {}", print::quoted(body, earlier));
                    let flags = body.flags(earlier);
                    replace_duplicate(body, inst, earlier);
                    if body.flags(earlier) != flags {
                        self.loads.forget_addresses();
                    }
                    self.reused += 1;
                }
            }
            _ => {}
        }
    }
}
