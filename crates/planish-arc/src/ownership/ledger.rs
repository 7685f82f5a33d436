//! The counts that a function holds, and where.
//!
//! Going backwards, a release owes a count and the nearest retain of the same object pays it. What a phi owes, its
//! input owes on each edge. The debts that meet at an edge are one count. Paths are never enumerated, and the first
//! sweeps only guess what each block owes: the last one checks every edge, so a bad guess costs only opportunities.

use std::sync::OnceLock;

use planish_ir::{Block, BlockMap, Body, DomTree, Global, Inst, IntPredicate, Op, Symbols, Value};
use planish_transforms::utils::BlockOrder;
use smallvec::SmallVec;

use super::results::is_owned_result;
use crate::model::{ArcCall, attached_call, identity, is_null, may_release};

/// The most counts that are followed at one point. Further releases stay, as threats.
const MAX_HELD: usize = 32;
/// The most sweeps that guess. Each carries a debt around one more level of loops.
const MAX_SWEEPS: usize = 8;
/// The most inputs of a phi that a count may pass through.
const MAX_INPUTS: usize = 256;

/// How much is known of a count. Joining two gives the greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// On every path a plain retain takes it and a release gives it up, so those calls can go together.
    #[default]
    Pair,
    /// The function holds it on every path, but it may come with a result or end in a pool.
    Owned,
    /// On some path it comes from elsewhere, or is given away.
    Unknown,
}

/// One count of one object, which phis may rename.
#[derive(Clone, Default)]
pub(super) struct Count {
    pub(super) kind: Kind,
    pub(super) retains: SmallVec<[Inst; 2]>,
    pub(super) releases: SmallVec<[Inst; 2]>,
}

/// A count at one point.
#[derive(Clone, Copy)]
pub(super) struct Held {
    /// The object's identity there.
    pub(super) object: Value,
    pub(super) count: usize,
}

/// An instruction that may release something, or that calls a function by name.
pub(super) struct Site {
    pub(super) inst: Inst,
    /// The counts held both before and after it, outermost first.
    pub(super) held: Vec<Held>,
    /// The count that it gives up, if it is a release.
    pub(super) releases: Option<usize>,
    pub(super) callee: Option<Global>,
    pub(super) effect: Effect,
}

/// Whether a [`Site`] may release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    None,
    /// Only if the body of this function does.
    OfCallee(Global),
    MayRelease,
}

/// The counts and sites of one function's reachable code.
pub(super) struct Ledger {
    pub(super) function: Global,
    pub(super) counts: Vec<Count>,
    pub(super) sites: Vec<Site>,
    dom: OnceLock<DomTree>,
}

impl Ledger {
    pub(super) fn new(symbols: &Symbols, body: &Body) -> Self {
        let BlockOrder { reverse_postorder: order, is_loop_header, .. } = &BlockOrder::new(body);
        let mut sweep = Sweep { symbols, body, entries: BlockMap::new(body), debts: Vec::new(), sites: Vec::new() };
        let mut exits = BlockMap::<Vec<Held>>::new(body);
        for _ in 0..MAX_SWEEPS {
            sweep.debts.clear();
            sweep.sites.clear();
            let mut is_settled = true;
            for &block in order.iter().rev() {
                exits[block] = sweep.guess_exit(block);
                let entry = sweep.cross(block, exits[block].clone());
                // Only a header's debts are read before this sweep has reached them.
                is_settled &= !is_loop_header[block]
                    || entry.iter().map(|held| held.object).eq(sweep.entries[block].iter().map(|held| held.object));
                sweep.entries[block] = entry;
            }
            if is_settled {
                break;
            }
        }
        for &block in order {
            body.successors(block).for_each(|successor| sweep.join(block, &exits[block], successor));
        }
        for held in std::mem::take(&mut sweep.entries[body.entry()]) {
            sweep.demote(held.count, Kind::Unknown);
        }
        let (counts, sites) = sweep.finish();
        Self { function: body.function(), counts, sites, dom: OnceLock::new() }
    }

    pub(super) fn dom(&self, body: &Body) -> &DomTree {
        self.dom.get_or_init(|| DomTree::new(body))
    }
}

/// The part of a count that lies in one block. Parts are joined by union-find.
struct Debt {
    parent: usize,
    kind: Kind,
    retain: Option<Inst>,
    release: Option<Inst>,
}

/// Until [`Sweep::finish`], each [`Held::count`] is the number of a [`Debt`].
struct Sweep<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    /// What each block owes after its phis.
    entries: BlockMap<Vec<Held>>,
    debts: Vec<Debt>,
    sites: Vec<Site>,
}

impl<'a> Sweep<'a> {
    fn owe(&mut self, object: Value, kind: Kind, release: Option<Inst>) -> Held {
        let count = self.debts.len();
        self.debts.push(Debt { parent: count, kind, retain: None, release });
        Held { object, count }
    }

    fn demote(&mut self, debt: usize, kind: Kind) {
        self.debts[debt].kind = self.debts[debt].kind.max(kind);
    }

    fn root(&mut self, mut debt: usize) -> usize {
        while self.debts[debt].parent != debt {
            self.debts[debt].parent = self.debts[self.debts[debt].parent].parent;
            debt = self.debts[debt].parent;
        }
        debt
    }

    /// What `object`, as `to` knows it, is called at the end of `from`.
    fn before_edge(&self, object: Value, from: Block, to: Block) -> Option<Value> {
        let body = self.body;
        match body.definition(object) {
            Some((phi, Op::Phi)) if body.block_of(phi) == to => {
                let input = (body.incoming(phi).len() <= MAX_INPUTS).then(|| body.incoming_from(phi, from))??;
                Some(identity(body, input))
            }
            _ => Some(object),
        }
    }

    /// Tells whether there is no such object to count on this edge: it is null, or the result of a call that unwinds.
    fn absence(&self, from: Block, to: Block) -> impl Fn(Value) -> bool + use<'a> {
        let (body, exit) = (self.body, self.body.terminator(from));
        let is_only_edge = |index| body.successors(from).enumerate().all(|(at, block)| (block == to) == (at == index));
        let absent = match body.op(exit) {
            Op::Invoke(_) => is_only_edge(1).then_some(exit.into()),
            Op::CondBr => match body.definition(body.operand(exit, 0)) {
                Some((test, Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)))) => {
                    let is_null_here = body.operand(test, 1).as_const().is_some_and(|other| body.cx().is_zero(other))
                        && is_only_edge(usize::from(predicate == IntPredicate::Ne));
                    is_null_here.then(|| identity(body, body.operand(test, 0)))
                }
                _ => None,
            },
            _ => None,
        };
        move |object| absent == Some(object) || is_null(body, object)
    }

    /// As much of each object as any successor owes.
    fn guess_exit(&mut self, block: Block) -> Vec<Held> {
        let mut objects = SmallVec::<[Value; 16]>::new();
        for successor in self.body.successors(block).filter(|&successor| !self.entries[successor].is_empty()) {
            let (mut unclaimed, is_absent) =
                (SmallVec::<[Value; 16]>::from_slice(&objects), self.absence(block, successor));
            let owed =
                self.entries[successor].iter().filter_map(|held| self.before_edge(held.object, block, successor));
            for object in owed.filter(|&object| !is_absent(object)) {
                match unclaimed.iter().position(|&known| known == object) {
                    Some(index) => _ = unclaimed.swap_remove(index),
                    None if objects.len() < MAX_HELD => objects.push(object),
                    None => {}
                }
            }
        }
        objects.into_iter().map(|object| self.owe(object, Kind::Pair, None)).collect()
    }

    /// Takes what is owed at the end of `block` to its start.
    fn cross(&mut self, block: Block, mut held: Vec<Held>) -> Vec<Held> {
        let (symbols, body) = (self.symbols, self.body);
        for inst in body.insts_reversed(block).take_while(|&inst| !body.op(inst).is_phi()) {
            // A result comes with one count at most.
            let mut is_first = true;
            for ended in held.extract_if(.., |held| held.object == inst) {
                let is_owned = std::mem::take(&mut is_first) && is_owned_result(symbols, body, inst);
                self.demote(ended.count, if is_owned { Kind::Owned } else { Kind::Unknown });
            }
            let call = ArcCall::of(body, inst).filter(|kind| kind.takes_object());
            let Some((kind, object)) = call.map(|kind| (kind, identity(body, body.operand(inst, 0)))) else {
                if body.op(inst).can_access_memory() {
                    self.note_site(inst, &held, None);
                }
                continue;
            };
            let has_room = held.len() < MAX_HELD;
            match kind {
                _ if is_null(body, object) => {}
                ArcCall::Release if has_room => {
                    let debt = self.owe(object, Kind::Pair, Some(inst));
                    self.note_site(inst, &held, Some(debt.count));
                    held.push(debt);
                }
                _ if kind.is_autorelease() && has_room => held.push(self.owe(object, Kind::Owned, None)),
                _ if kind.is_retain() => {
                    if let Some(index) = held.iter().rposition(|held| held.object == object) {
                        let debt = held.remove(index).count;
                        self.debts[debt].retain = Some(inst);
                        // The retain of a result may take over the callee's count, and so have the last one.
                        self.demote(debt, if kind == ArcCall::Retain { Kind::Pair } else { Kind::Owned });
                    }
                }
                _ => self.note_site(inst, &held, None),
            }
        }
        held
    }

    fn note_site(&mut self, inst: Inst, held: &[Held], releases: Option<usize>) {
        let body = self.body;
        let call = body.call(inst).filter(|_| body.intrinsic(inst).is_none());
        let callee = call.as_ref().and_then(|call| call.direct_callee());
        let may_claim = call.is_some_and(|call| call.has_attached_call())
            && attached_call(body, inst) != Some(ArcCall::RetainResult);
        let effect = match callee {
            _ if !may_release(self.symbols, body, inst) => Effect::None,
            Some(callee) if !may_claim => Effect::OfCallee(callee),
            _ => Effect::MayRelease,
        };
        if effect != Effect::None || callee.is_some() {
            self.sites.push(Site { inst, held: held.to_vec(), releases, callee, effect });
        }
    }

    /// Matches the debts on the two sides of an edge, outermost first.
    fn join(&mut self, from: Block, exit: &[Held], to: Block) {
        if exit.is_empty() && self.entries[to].is_empty() {
            return;
        }
        let is_absent = self.absence(from, to);
        let mut unmatched: SmallVec<[Held; 16]> = exit.iter().copied().filter(|held| !is_absent(held.object)).collect();
        for index in 0..self.entries[to].len() {
            let owed = self.entries[to][index];
            let object = self.before_edge(owed.object, from, to);
            match unmatched.iter().position(|held| Some(held.object) == object) {
                Some(index) => {
                    let (one, other) = (self.root(unmatched.remove(index).count), self.root(owed.count));
                    self.debts[one].parent = other;
                }
                None if object.is_some_and(&is_absent) => {}
                None => self.demote(owed.count, Kind::Unknown),
            }
        }
        unmatched.into_iter().for_each(|held| self.demote(held.count, Kind::Unknown));
    }

    /// Gathers each count at the number of its root.
    fn finish(mut self) -> (Vec<Count>, Vec<Site>) {
        let roots: Vec<usize> = (0..self.debts.len()).map(|debt| self.root(debt)).collect();
        let mut counts = vec![Count::default(); roots.len()];
        for (debt, &root) in self.debts.iter().zip(&roots) {
            let count = &mut counts[root];
            count.kind = count.kind.max(debt.kind);
            debt.retain.into_iter().for_each(|retain| count.retains.push(retain));
            debt.release.into_iter().for_each(|release| count.releases.push(release));
        }
        for site in &mut self.sites {
            site.held.iter_mut().for_each(|held| held.count = roots[held.count]);
            site.releases = site.releases.map(|debt| roots[debt]);
        }
        (counts, self.sites)
    }
}
