//! `slp-vectorizer`: does isomorphic scalar operations side by side, in the lanes of vectors.
//!
//! From each of a block's [`seeds`], such as adjacent stores or the leaves of a [`reduction`], it [`build`]s a
//! [`tree`] of bundles, matching their [`operands`] and checking that their [`memory`] accesses can meet. It finds the
//! tree's [`external_uses`], [`narrow`]s its lanes, and [`emit`]s it if the [`cost`] is lower than the scalars'
//! and its [`latency`] is no higher.

mod build;
mod cost;
mod emit;
mod external_uses;
mod latency;
mod memory;
mod narrow;
mod operands;
mod reduction;
mod seeds;
mod tree;

use std::cell::OnceCell;
use std::rc::Rc;

use planish_analysis::{Aliasing, Loops, tracks_initialization};
use planish_ir::{BlockMap, Body, DomTree, Inst, Op, Symbols, Type, Value, decline, explain};
use planish_pass::{FunctionCx, FunctionPass, Registry, Remark};
use planish_target::VectorUnit;
use planish_utils::budget::Budget;
use planish_utils::is_removable;
use planish_utils::loops::optimizes_for_size;
use rustc_hash::FxHashSet;

use crate::vplan::lane_bits;
use build::Scope;
use cost::{Prices, TreeCost, is_literal};
use external_uses::ExternalUses;
use memory::Memory;
use reduction::Chain;
use seeds::{Built, MAX_LANES, Seeds, min_lanes};
use tree::{Bundle, Kind, Tree};

/// How many registers the leaves of a reduction may fill. They are joined lane by lane before any shuffle.
const MAX_REDUCED_REGISTERS: usize = 4;
/// How many times a tree is built, each time with more of its bundles gathered.
const MAX_BUILDS: usize = 3;
/// Once a tree of this many nodes has failed, others stop where they reach its members.
const LARGE_TREE: usize = 24;
/// The budget is charged once this much work has been done.
const WORK_PER_CHARGE: usize = 1024;

pub(crate) fn register(registry: &mut Registry) {
    let is_wanted = registry.switch("vectorize-slp", "Whether `slp-vectorizer` runs, whatever the level");
    registry.function_pass_with(
        "slp-vectorizer",
        "Do similar scalar operations side by side, in vector registers",
        move |params| {
            let is_on_request = params.switch("on-request").unwrap_or(false);
            Ok(Slp { is_on: is_wanted.get().copied().unwrap_or(!is_on_request) })
        },
    );
}

struct Slp {
    is_on: bool,
}

impl FunctionPass for Slp {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        if !self.is_on {
            return;
        }
        // Later blocks come first, so that a tree from stores reaches the phis before those are seeds themselves.
        let seeds = body.blocks().map(|block| (block, Seeds::of(body, block))).filter(|(_, seeds)| !seeds.is_empty());
        let mut seeds: Vec<_> = seeds.collect();
        if seeds.is_empty() {
            return;
        }
        let Some(mut vectorizer) = Vectorizer::new(body, cx) else { return };
        let scalar = body.snapshot(planish_ir::Aspect::Code);
        while let Some((block, seeds)) = seeds.pop() {
            if vectorizer.dom.is_reachable(body, block) {
                vectorizer.vectorize(body, &seeds);
            }
        }
        if !scalar.is_current(body) {
            body.request_cleanup();
        }
    }
}

/// What takes the scalars at the root of a tree.
enum Root<'a> {
    /// These are in the order of their addresses, and are all done in place of `last`.
    Stores { stores: &'a [Inst], last: Inst },
    /// Insertions that fill a vector, or the vectors in an aggregate.
    Inserts(&'a Built),
    /// A chain, whose leaves are the scalars and `rest`.
    Reduction { chain: &'a Chain, rest: &'a [Value] },
    /// Scalar code, for which the lanes are extracted.
    Scalars,
}

impl Root<'_> {
    /// The instruction before which the vector is used.
    fn position(&self) -> Option<Inst> {
        match self {
            Self::Stores { last, .. } => Some(*last),
            Self::Inserts(built) => Some(built.last),
            Self::Reduction { chain, .. } => Some(chain.last),
            Self::Scalars => None,
        }
    }

    /// Whether `inst` goes once there is a vector.
    fn absorbs(&self, inst: Inst) -> bool {
        match self {
            Self::Stores { stores, .. } => stores.contains(&inst),
            Self::Inserts(built) => built.inserts.contains(&inst),
            Self::Reduction { chain, .. } => chain.links.contains(&inst),
            Self::Scalars => false,
        }
    }

    /// The scalars that it needs beside the vector.
    fn other_operands(&self) -> &[Value] {
        if let Self::Reduction { rest, .. } = self { rest } else { &[] }
    }

    /// What it costs with the vector of `tree`, whose lanes have `bits` bits, less what it cost with scalars.
    fn cost(&self, prices: Prices<'_>, tree: &Tree, bits: u32) -> Option<i64> {
        let node = &tree[tree.root];
        let (vector, scalar) = match self {
            Self::Stores { .. } => {
                // A constant is no operand of a vector store, as it is of most other instructions.
                let is_zero = |&scalar: &Value| scalar == prices.symbols.zero(node.ty);
                let is_table = node.scalars.iter().all(|&scalar| is_literal(prices.symbols, scalar));
                let load = u32::from(is_table && !node.scalars.iter().all(is_zero));
                (load + prices.access(node.ty, node.lanes), node.lanes)
            }
            Self::Inserts(built) => {
                let vectors = built.fields.len().max(1) as u32;
                (vectors - 1, vectors * prices.insertions(node.ty, node.lanes / vectors))
            }
            Self::Reduction { chain, .. } => (
                prices.reduction(chain.operation, node.ty, bits, node.lanes)?,
                (node.lanes - 1) * prices.scalar(chain.last),
            ),
            // Moving lanes in and out adds latency, so the gain must be clear.
            Self::Scalars => (1, 0),
        };
        Some(i64::from(vector) - i64::from(scalar))
    }
}

struct Plan {
    /// The instruction that messages name.
    subject: Inst,
    tree: Tree,
    uses: ExternalUses,
    cost: i64,
}

/// The calls of each block, but for those that are mere values, and so may be erased along with a tree's scalars.
fn lasting_calls(body: &Body, symbols: &Symbols) -> BlockMap<Vec<Inst>> {
    let mut calls = BlockMap::<Vec<Inst>>::new(body);
    for inst in body.all_insts() {
        if body.op(inst).call_info().is_some() && body.intrinsic(inst).is_none() && !is_removable(body, symbols, inst) {
            calls[body.block_of(inst)].push(inst);
        }
    }
    calls
}

struct Vectorizer<'a, 'module> {
    cx: &'a mut FunctionCx<'module>,
    unit: VectorUnit,
    dom: Rc<DomTree>,
    /// Found when the first tree is priced.
    calls: OnceCell<BlockMap<Vec<Inst>>>,
    memory: Memory<'module>,
    hopeless: FxHashSet<(Inst, usize)>,
    /// `None` once it is spent.
    budget: Option<Budget>,
}

impl<'a, 'module> Vectorizer<'a, 'module> {
    fn new(body: &Body, cx: &'a mut FunctionCx<'module>) -> Option<Self> {
        let symbols = cx.symbols;
        let Some(unit) = VectorUnit::of(symbols, body.function()) else {
            return decline!(body, "not vectorized: the target has no vector unit that is known");
        };
        if symbols.store_size(Type::PTR).min != 8 {
            return decline!(body, "not vectorized: its pointers are not 64 bits wide");
        }
        if tracks_initialization(symbols, body) {
            return decline!(body, "not vectorized: that could hide uninitialized values from the sanitizer");
        }
        let dom = cx.analysis(body);
        let memory = Memory::new(symbols, Aliasing::across_edits(body, &cx.analyses));
        Some(Self {
            cx,
            unit,
            dom,
            calls: OnceCell::new(),
            memory,
            hopeless: FxHashSet::default(),
            budget: Some(Budget::new(body)),
        })
    }

    fn vectorize(&mut self, body: &mut Body, seeds: &Seeds) {
        for chain in seeds::store_chains(body, &mut self.memory, &seeds.stores) {
            self.store_chain(body, &chain);
        }
        for &end in seeds.ends.iter().rev() {
            if body.contains(end) && body.has_uses(end) {
                self.end(body, end);
            }
        }
        let phis: Vec<Value> = seeds.phis.iter().filter(|&&phi| body.contains(phi)).map(|&phi| phi.into()).collect();
        self.list(body, &phis);
    }

    /// How many lanes of type `ty` fill a register.
    fn lanes_in_register(&self, ty: Type) -> usize {
        ((self.unit.register_bits() / lane_bits(ty).max(8)) as usize).min(MAX_LANES)
    }

    fn store_chain(&mut self, body: &mut Body, chain: &[Inst]) {
        let most = self.lanes_in_register(body.ty(body.operand(chain[0], 0)));
        for_each_slice(chain.len(), 2, most, 1, |slice| {
            let stores = &chain[slice];
            let scalars: Bundle = stores.iter().map(|&store| body.operand(store, 0)).collect();
            if !self.can_afford_more(body) || seeds::splits_word(body, &scalars) {
                return false;
            }
            let Some(last) = self.memory.schedule_stores(body, stores) else {
                return decline!(
                    body,
                    stores[0],
                    "not joined with {} more: what lies between needs them in order",
                    stores.len() - 1
                );
            };
            self.try_tree(body, &scalars, &Root::Stores { stores, last }).is_some()
        });
    }

    fn end(&mut self, body: &mut Body, end: Inst) {
        match body.op(end) {
            _ if let Some(built) = Built::ending_at(body, end) => self.built(body, &built),
            Op::InsertElement => {}
            Op::InsertValue(_) => self.list(body, &seeds::built_fields(body, end)),
            _ => match Chain::ending_at(body, end) {
                Some(chain) if chain.can_reorder(body) && chain.leaves.len() >= 4 => self.reduce(body, chain),
                Some(chain) if body.ty(end).is_float() => self.list(body, &chain.leaves),
                Some(_) => {}
                None => self.list(body, &body.first_operands::<2>(end)),
            },
        }
    }

    /// The vectors of an aggregate are seeds too, and are left to that if they gain more apart.
    fn built(&mut self, body: &mut Body, built: &Built) {
        let root = Root::Inserts(built);
        let Some(plan) = self.plan(body, &built.scalars, &root) else { return };
        let parts = built.fields.iter().filter_map(|&field| Built::ending_at(body, body.operand(field, 1).as_inst()?));
        let apart: i64 =
            parts.filter_map(|part| Some(self.plan(body, &part.scalars, &Root::Inserts(&part))?.cost)).sum();
        if plan.cost < apart {
            self.apply(body, &plan, &root);
        }
    }

    /// Vectorizes as many of the leaves of `chain` as pays, a vector at a time.
    fn reduce(&mut self, body: &mut Body, chain: Chain) {
        let (most, mut chain) = (MAX_REDUCED_REGISTERS * self.lanes_in_register(body.ty(chain.last)), Some(chain));
        while let Some(current) = chain.take() {
            let mut result = None;
            for group in seeds::isomorphic_groups(body, &mut self.memory, &current.leaves) {
                for_each_slice(group.len(), 4, most.min(MAX_LANES), 4, |slice| {
                    if result.is_none() {
                        let (scalars, mut rest) = (&group[slice], current.leaves.clone());
                        for scalar in scalars {
                            rest.remove(rest.iter().position(|leaf| leaf == scalar).expect("it is a leaf"));
                        }
                        result = self.try_tree(body, scalars, &Root::Reduction { chain: &current, rest: &rest });
                    }
                    result.is_some()
                });
            }
            let last = result.flatten().and_then(Value::as_inst).filter(|&last| body.contains(last));
            chain = last.and_then(|last| Chain::ending_at(body, last)).filter(|chain| chain.can_reorder(body));
        }
    }

    /// Vectorizes those of `scalars` that pay for being extracted again.
    fn list(&mut self, body: &mut Body, scalars: &[Value]) {
        for group in seeds::isomorphic_groups(body, &mut self.memory, scalars) {
            // An earlier tree may have taken some.
            let is_there = |body: &Body, scalars: &[Value]| scalars.iter().all(|&scalar| body.contains(scalar));
            let Some(ty) = group.iter().find(|&&scalar| body.contains(scalar)).map(|&scalar| body.ty(scalar)) else {
                continue;
            };
            for_each_slice(group.len(), min_lanes(ty), self.lanes_in_register(ty), 1, |slice| {
                is_there(body, &group[slice.clone()]) && self.try_tree(body, &group[slice], &Root::Scalars).is_some()
            });
        }
    }

    fn can_afford_more(&mut self, body: &Body) -> bool {
        if self.memory.work >= WORK_PER_CHARGE {
            let work = std::mem::take(&mut self.memory.work);
            if self.budget.as_mut().is_some_and(|budget| budget.spend(work).is_none()) {
                explain!(body, "the budget is spent");
                self.budget = None;
            }
        }
        self.budget.is_some()
    }

    /// Vectorizes the tree of `scalars` if that pays, and then gives what [`emit::emit`] does.
    fn try_tree(&mut self, body: &mut Body, scalars: &[Value], root: &Root<'_>) -> Option<Option<Value>> {
        let plan = self.plan(body, scalars, root)?;
        Some(self.apply(body, &plan, root))
    }

    fn apply(&mut self, body: &mut Body, plan: &Plan, root: &Root<'_>) -> Option<Value> {
        let Plan { subject, tree, uses, cost } = plan;
        explain!(
            body,
            *subject,
            "vectorized {} lanes in {} nodes, at a cost of {cost}",
            tree[tree.root].lanes,
            tree.nodes.len()
        );
        let message = format_args!("SLP vectorized with cost {cost} and with tree size {}", tree.nodes.len());
        self.cx.remark(Remark::Passed, body, body.loc(*subject), message);
        self.cx.count("trees vectorized", 1);
        emit::emit(body, self.cx.symbols, tree, uses, root)
    }

    /// The cheapest tree for `scalars`, if it pays.
    fn plan(&mut self, body: &Body, scalars: &[Value], root: &Root<'_>) -> Option<Plan> {
        let subject = root.position().or(scalars[0].as_inst())?;
        let (symbols, mut gathered) = (self.cx.symbols, FxHashSet::default());
        let stores = if let &Root::Stores { stores, last } = root { (stores, Some(last)) } else { (&[][..], None) };
        let mut best = None::<Plan>;
        for _ in 0..MAX_BUILDS {
            if !self.can_afford_more(body) {
                break;
            }
            let scope = Scope { symbols, body, dom: &self.dom, stores, gathered: &gathered, hopeless: &self.hopeless };
            let mut tree = build::build(scope, &mut self.memory, scalars);
            if matches!(tree[tree.root].kind, Kind::Gather) && stores.1.is_none()
                || tree.owners.is_empty() && root.position().is_none()
            {
                break;
            }
            let uses = ExternalUses::of(body, &tree, root);
            let repeated = uses.repeated_freezes(&tree);
            if !repeated.is_empty() {
                gathered.extend(repeated);
                continue;
            }
            narrow::narrow(symbols, body, &mut tree, &uses);
            let loops = (!optimizes_for_size(body, symbols)).then(|| self.cx.analysis::<Loops>(body));
            let calls = self.calls.get_or_init(|| lasting_calls(body, symbols));
            let prices = Prices { symbols, body, unit: self.unit, loops: loops.as_deref(), calls };
            let mut model = TreeCost::new(prices, &tree, &uses);
            let own = root.cost(prices, &tree, model.bits(tree.root))? * prices.weight(body.block_of(subject));
            let cost = own + model.total(root, subject);
            let hope = cost - model.excess;
            let is_slower = hope < 0 && loops.is_some() && latency::is_latency_bound(prices, &model, &tree);
            let better_gathered = model.better_gathered;
            if (hope >= 0 || is_slower) && tree.nodes.len() >= LARGE_TREE {
                self.hopeless.extend(tree.owners.iter().map(|(&inst, &(node, _))| (inst, tree[node].lanes as usize)));
            }
            if is_slower {
                explain!(body, subject, "not vectorized in {} lanes: their chain would take longer", scalars.len());
                break;
            }
            if best.as_ref().is_none_or(|best| cost < best.cost) {
                best = Some(Plan { subject, tree, uses, cost });
            }
            if hope >= 0 || better_gathered.is_empty() {
                break;
            }
            gathered.extend(better_gathered);
        }
        match best? {
            Plan { cost: cost @ 0.., .. } => {
                decline!(body, subject, "not vectorized in {} lanes: that would cost {cost} more", scalars.len())
            }
            plan => Some(plan),
        }
    }
}

/// Offers `take` the slices of `len` items that it has not yet taken, from the longest power of two up to `most`, down
/// to `least`. After a refusal, the next slice starts `step` items on.
fn for_each_slice(
    len: usize,
    least: usize,
    most: usize,
    step: usize,
    mut take: impl FnMut(std::ops::Range<usize>) -> bool,
) {
    let mut is_taken = vec![false; len];
    let mut lanes = 1 << most.min(len).max(1).ilog2();
    while lanes >= least {
        let mut start = 0;
        while start + lanes <= len {
            let slice = start..start + lanes;
            if !is_taken[slice.clone()].contains(&true) && take(slice.clone()) {
                is_taken[slice].fill(true);
                start += lanes;
            } else {
                start += step;
            }
        }
        lanes /= 2;
    }
}
