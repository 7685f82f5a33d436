//! `reassociate`: regroups chains of one associative integer operator, so that what changes least is combined first.
//!
//! A value's rank is the depth of the innermost loop in which it varies. Terms of one rank go in the order in which
//! they are ready. A chain is rebuilt only if that saves an operation, lowers the rank of one, so that `licm` can hoist
//! it, or shortens the critical path. Other chains keep their order and their flags.

use planish_analysis::{Aliasing, Loop, Loops, Patterns};
use planish_ir::{BinOp, Block, Body, Flags, Inst, InstMap, Op, Value, explain, print};
use planish_pass::FunctionCx;
use smallvec::{SmallVec, smallvec};

use planish_analysis::BlockOrder;
use planish_utils::erase_if_dead;

/// The most operations in one chain.
const MAX_LINKS: usize = 32;
/// How many loops outward the search for one that holds a use goes.
const MAX_NESTING: usize = 16;
/// When a value that a loop carries is ready. All else can be computed iterations ahead, by a processor that runs
/// out of order.
const CARRIED: u32 = 1 << 24;
/// How many stores of a block are searched for the loads that they feed.
const MAX_TOTALS: usize = 8;
/// The steps that a chain must gain, if no loop waits for it.
const MIN_GAIN: u32 = 2;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    if !body.all_insts().any(|inst| chain_operator(body, inst).is_some_and(|op| is_link(body, inst, op))) {
        return;
    }
    let order = BlockOrder::new(body);
    let loops = order.has_cycle().then(|| cx.analysis::<Loops>(body));
    let mut ranks = Ranks { loops: loops.as_deref(), varies_in: InstMap::new(body), ready_at: InstMap::new(body) };
    let (mut regrouped, mut aliasing) = (0, None);
    for &block in &order.reverse_postorder {
        let is_in_loop = loops.as_ref().is_some_and(|loops| loops.loop_of(body, block).is_some());
        let (mut walk, totals) = (body.walk(block), if is_in_loop { stored_totals(body, block) } else { smallvec![] });
        while let Some(inst) = walk.next(body) {
            if body.ty(inst).is_void() {
                continue;
            }
            ranks.record(body, inst);
            if !totals.is_empty() && matches!(body.op(inst), Op::Load(_)) && body.ty(inst).is_int() {
                let aliasing = aliasing.get_or_insert_with(|| Aliasing::across_edits(body, &cx.analyses));
                if totals.iter().any(|&store| ranks.is_carried(body, aliasing, store, inst)) {
                    ranks.ready_at[inst] = CARRIED;
                }
            }
            if let Some(chain) = Chain::ending_at(body, inst, &ranks).filter(Chain::is_worth_rebuilding) {
                let value = chain.rebuild(body, &mut ranks);
                explain!(body, inst, "its chain is regrouped, and ends in {}", print::quoted(body, value));
                body.replace_uses(inst, value);
                erase_if_dead(body, cx.symbols, inst);
                regrouped += 1;
            }
        }
    }
    cx.count("chains regrouped", regrouped);
}

struct Ranks<'a> {
    loops: Option<&'a Loops>,
    varies_in: InstMap<Option<Loop>>,
    /// The length of the longest chain of instructions that leads to each one.
    ready_at: InstMap<u32>,
}

impl Ranks<'_> {
    /// The innermost loop around `block` in which `value` varies.
    fn loop_for(&self, body: &Body, value: Value, block: Block) -> Option<Loop> {
        let loops = self.loops?;
        let outward = std::iter::successors(self.varies_in[value.as_inst()?], |&inner| loops.parent(body, inner));
        outward.take(MAX_NESTING).find(|&around| loops.contains(body, around, block))
    }

    fn rank(&self, body: &Body, value: Value, block: Block) -> u32 {
        self.loop_for(body, value, block).zip(self.loops).map_or(0, |(around, loops)| loops.depth(body, around))
    }

    /// When `value` is ready for a use in `block`. What the innermost loop does not change is so from the start.
    fn ready_at(&self, body: &Body, value: Value, block: Block) -> u32 {
        let innermost = self.loops.and_then(|loops| loops.loop_of(body, block));
        value.as_inst().filter(|&inst| self.varies_in[inst] == innermost).map_or(0, |inst| self.ready_at[inst])
    }

    /// Whether `load` seems to read what `store` wrote in the last iteration: at a fixed place, or in the element beside.
    fn is_carried(&self, body: &Body, aliasing: &mut Aliasing<'_>, store: Inst, load: Inst) -> bool {
        let Some((written, read)) = aliasing.accessed(body, store).zip(aliasing.accessed(body, load)) else {
            return false;
        };
        let block = body.block_of(load);
        let is_fixed = || self.loop_for(body, body.operand(load, 0), block) != self.loop_for(body, load.into(), block);
        match aliasing.distance(written, read).map(i64::unsigned_abs) {
            Some(0) => is_fixed(),
            distance => distance.is_some() && distance == read.size() && !is_fixed(),
        }
    }

    fn record_time(&mut self, body: &Body, inst: Inst, own: Option<Loop>) {
        let operands = body.operands(inst).filter_map(Value::as_inst);
        let latest = operands.filter(|&operand| self.varies_in[operand] == own).map(|it| self.ready_at[it]).max();
        let is_in_header =
            || self.loops.zip(own).is_some_and(|(loops, own)| loops.header(body, own) == body.block_of(inst));
        self.ready_at[inst] = match body.op(inst) {
            Op::Phi if is_in_header() => CARRIED * u32::from(!is_counter(body, inst)),
            _ => latest.unwrap_or(0).saturating_add(1),
        };
    }

    fn record(&mut self, body: &Body, inst: Inst) {
        let block = body.block_of(inst);
        let own = self.loops.and_then(|loops| loops.loop_of(body, block));
        self.record_time(body, inst, own);
        let Some((loops, own)) = self.loops.zip(own) else { return };
        let can_be_hoisted = match body.op(inst) {
            Op::Binary(op) => !op.is_division(),
            op => matches!(op, Op::Cast(_) | Op::ICmp(_) | Op::Select | Op::Gep(_)),
        };
        self.varies_in[inst] = if can_be_hoisted {
            let of_operands = body.operands(inst).filter_map(|operand| self.loop_for(body, operand, block));
            of_operands.max_by_key(|&around| loops.depth(body, around))
        } else {
            Some(own)
        };
    }
}

/// The last few stores of `block` whose values are sums or the like, of three terms or more.
fn stored_totals(body: &Body, block: Block) -> SmallVec<[Inst; MAX_TOTALS]> {
    let is_total = |root: Inst| {
        let is_operation =
            |operand: Value| operand.as_inst().is_some_and(|it| chain_operator(body, it) == chain_operator(body, root));
        chain_operator(body, root).is_some() && body.operands(root).any(is_operation)
    };
    let stores = body.insts_reversed(block).filter(|&inst| matches!(body.op(inst), Op::Store(_)));
    stores.filter(|&store| body.operand(store, 0).as_inst().is_some_and(is_total)).take(MAX_TOTALS).collect()
}

/// Whether `phi` goes up or down by a constant.
fn is_counter(body: &Body, phi: Inst) -> bool {
    body.operands(phi).any(|input| match body.definition(input) {
        Some((step, Op::Binary(BinOp::Add) | Op::Gep(_))) => {
            body.operand(step, 0) == phi && body.operands(step).skip(1).all(|by| by.as_const().is_some())
        }
        _ => false,
    })
}

#[derive(Clone, Copy)]
struct Term {
    value: Value,
    rank: u32,
    ready_at: u32,
    is_subtracted: bool,
}

/// A tree of one operator within a block, flattened.
#[doc(alias = "LinearizeExprTree")]
struct Chain {
    root: Inst,
    op: BinOp,
    /// In the order of combining.
    terms: SmallVec<[Term; 8]>,
    /// What is left if there are no terms.
    identity: Value,
    /// `nuw` if it is a sum in which no partial sum wraps, since then none does in any order.
    flags: Flags,
    /// The cost of the tree as it is: for each operation, one more than its rank.
    cost: u32,
    /// When the tree as it is has its result.
    ready_at: u32,
    /// Whether it promises not to wrap as signed, which the loop passes need of an index.
    has_nsw: bool,
}

/// The operator of the chains that `inst` can be part of.
fn chain_operator(body: &Body, inst: Inst) -> Option<BinOp> {
    match body.op(inst) {
        Op::Binary(BinOp::Sub) => Some(BinOp::Add),
        Op::Binary(op) if op.is_commutative() && !op.is_float() => Some(op),
        _ => None,
    }
}

/// Whether `inst` is only a step towards a later instruction of a chain of `op`.
fn is_link(body: &Body, inst: Inst, op: BinOp) -> bool {
    chain_operator(body, inst) == Some(op)
        && body.single_use(inst).is_some_and(|only| {
            chain_operator(body, only.user) == Some(op) && body.block_of(only.user) == body.block_of(inst)
        })
}

impl Chain {
    fn ending_at(body: &Body, root: Inst, ranks: &Ranks<'_>) -> Option<Self> {
        let op = chain_operator(body, root).filter(|&op| !is_link(body, root, op))?;
        body.operands(root).filter_map(Value::as_inst).find(|&operand| is_link(body, operand, op))?;
        let (cx, ty, block) = (body.cx(), body.ty(root), body.block_of(root));
        let mut constant = op.identity(cx.scalar_type(ty).int_width()?)?;
        let identity = cx.splat(ty, cx.const_int(constant.clone())).into();
        let flags = if op == BinOp::Add { Flags::NUW } else { Flags::empty() };
        let ready_at = ranks.ready_at(body, root.into(), block);
        let mut chain = Chain { root, op, terms: smallvec![], identity, flags, cost: 0, ready_at, has_nsw: false };
        let mut pending: SmallVec<[(Value, bool); 8]> = smallvec![(root.into(), false)];
        let mut links = 0;
        while let Some((value, is_subtracted)) = pending.pop() {
            let rank = ranks.rank(body, value, block);
            if let Some(link) = value.as_inst().filter(|&it| it == root || links < MAX_LINKS && is_link(body, it, op)) {
                let ([a, b], is_sub) = (body.first_operands(link), body.op(link) == Op::Binary(BinOp::Sub));
                pending.extend([(b, is_subtracted != is_sub), (a, is_subtracted)]);
                chain.flags &= if is_sub { Flags::empty() } else { body.flags(link) };
                chain.cost += rank + 1;
                chain.has_nsw |= body.flags(link).contains(Flags::NSW);
                links += 1;
            } else if let Some(number) = body.int(value) {
                constant = if is_subtracted { BinOp::Sub } else { op }.apply(&constant, &number)?;
            } else {
                chain.add(Term { value, rank, ready_at: ranks.ready_at(body, value, block), is_subtracted });
            }
        }
        chain.terms.sort_by_key(|term| (term.rank, term.ready_at));
        if !op.is_identity(&constant) {
            // Last among the terms that change least, where an addressing mode or another constant can absorb it.
            let rank = chain.terms.first().map_or(0, |term| term.rank);
            let place = chain.terms.partition_point(|term| term.rank == rank);
            let value = cx.splat(ty, cx.const_int(constant)).into();
            chain.terms.insert(place, Term { value, rank, ready_at: 0, is_subtracted: false });
        }
        Some(chain)
    }

    /// Adds `term`, unless it cancels or repeats an earlier one.
    fn add(&mut self, term: Term) {
        let is_twin = |other: &Term| {
            other.value == term.value && (self.op != BinOp::Add || other.is_subtracted != term.is_subtracted)
        };
        match (self.op, self.terms.iter().position(is_twin)) {
            (BinOp::Add | BinOp::Xor, Some(twin)) => drop(self.terms.remove(twin)),
            (BinOp::And | BinOp::Or, Some(_)) => {}
            _ => self.terms.push(term),
        }
    }

    fn is_worth_rebuilding(&self) -> bool {
        let negation = self.terms.last().filter(|_| self.terms.iter().all(|term| term.is_subtracted));
        let cost: u32 = self.terms.iter().skip(1).chain(negation).map(|term| term.rank + 1).sum();
        cost < self.cost || cost == self.cost && self.shortens_critical_path()
    }

    fn shortens_critical_path(&self) -> bool {
        let times = self.terms.iter().map(|term| term.ready_at);
        let ready_at = times.reduce(|total, term| total.max(term).saturating_add(1)).unwrap_or(0);
        let gain = self.ready_at.saturating_sub(ready_at);
        // Chains of `and` and `or` are conditions and packed fields, whose order other folds look for.
        let is_arithmetic = matches!(self.op, BinOp::Add | BinOp::Mul | BinOp::Xor);
        is_arithmetic && if self.ready_at >= CARRIED { gain > 0 } else { gain >= MIN_GAIN && !self.has_nsw }
    }

    fn rebuild(&self, body: &mut Body, ranks: &mut Ranks<'_>) -> Value {
        let mut make = |op, a: Value, b: Value| {
            let inst = body.before(self.root).binary(op, a, b);
            body.set_flags(inst, self.flags);
            ranks.record(body, inst);
            Value::from(inst)
        };
        let total = self.terms.iter().copied().reduce(|total, term| match (total.is_subtracted, term.is_subtracted) {
            (false, true) => Term { value: make(BinOp::Sub, total.value, term.value), ..total },
            (true, false) => Term { value: make(BinOp::Sub, term.value, total.value), ..term },
            _ => Term { value: make(self.op, total.value, term.value), ..term },
        });
        match total {
            Some(total) if total.is_subtracted => make(BinOp::Sub, self.identity, total.value),
            Some(total) => total.value,
            None => self.identity,
        }
    }
}
