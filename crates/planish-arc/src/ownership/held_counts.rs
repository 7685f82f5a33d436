//! A backward dataflow analysis of the reference counts that a function holds at each call.
//!
//! Each release or autorelease is unmatched until the nearest earlier retain of the same object. Unmatched releases of
//! a phi propagate to its inputs. Each block has its own fragment of a count, and fragments that meet at an edge are
//! merged. The iteration need not converge: every edge is checked at the end, so a wrong guess only keeps some calls.

use std::sync::OnceLock;

use planish_analysis::BlockOrder;
use planish_ir::{Block, BlockMap, Body, DomTree, Global, Inst, Op, Symbols, Value};
use smallvec::SmallVec;
use union_find::{QuickUnionUf, Union, UnionFind, UnionResult};

use super::results::is_owned_result;
use crate::model::{ArcCall, attached_call, identity, is_null, may_release, null_edges};

/// The most counts that are followed at one point. Further releases stay, and count as decrements.
const MAX_HELD: usize = 32;
/// The most iterations. Each propagates unmatched releases around one more level of loops.
const MAX_ITERATIONS: usize = 8;
/// The most inputs of a phi that a count may pass through.
const MAX_INPUTS: usize = 256;

/// The lattice of what is known about a count. The join is the maximum.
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
    /// The calls whose results come with it.
    pub(super) results: SmallVec<[Inst; 2]>,
    /// Whether it ends in a pool on some path.
    pub(super) is_autoreleased: bool,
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
pub(super) struct HeldCounts {
    pub(super) function: Global,
    pub(super) counts: Vec<Count>,
    pub(super) sites: Vec<Site>,
    dom: OnceLock<DomTree>,
}

impl HeldCounts {
    pub(super) fn new(symbols: &Symbols, body: &Body) -> Self {
        let BlockOrder { reverse_postorder: order, is_loop_header, .. } = &BlockOrder::new(body);
        let mut dataflow =
            Dataflow { symbols, body, entries: BlockMap::new(body), fragments: Vec::new(), sites: Vec::new() };
        let mut exits = BlockMap::<Vec<Held>>::new(body);
        for _ in 0..MAX_ITERATIONS {
            dataflow.fragments.clear();
            dataflow.sites.clear();
            let mut has_converged = true;
            for &block in order.iter().rev() {
                exits[block] = dataflow.meet_successors(block);
                let entry = dataflow.transfer(block, exits[block].clone());
                // Only a loop header's state is read before this iteration has computed it.
                has_converged &= !is_loop_header[block]
                    || entry.iter().map(|held| held.object).eq(dataflow.entries[block].iter().map(|held| held.object));
                dataflow.entries[block] = entry;
            }
            if has_converged {
                break;
            }
        }
        let mut sets = QuickUnionUf::new(dataflow.fragments.len());
        for &block in order {
            for successor in body.successors(block) {
                dataflow.join(&mut sets, block, &exits[block], successor);
            }
        }
        for held in std::mem::take(&mut dataflow.entries[body.entry()]) {
            dataflow.demote(held.count, Kind::Unknown);
        }
        let (counts, sites) = dataflow.finish(sets);
        Self { function: body.function(), counts, sites, dom: OnceLock::new() }
    }

    pub(super) fn dom(&self, body: &Body) -> &DomTree {
        self.dom.get_or_init(|| DomTree::new(body))
    }
}

/// The part of a count that lies in one block.
struct Fragment {
    kind: Kind,
    retain: Option<Inst>,
    release: Option<Inst>,
    result: Option<Inst>,
    is_autoreleased: bool,
}

/// A set of fragments. A union keeps the root of the successor's fragment, whose number orders the counts.
#[derive(Default)]
struct FragmentSet;

impl Union for FragmentSet {
    fn union(_: Self, successor: Self) -> UnionResult<Self> {
        UnionResult::Right(successor)
    }
}

/// Until [`Dataflow::finish`], each [`Held::count`] is the number of a [`Fragment`].
struct Dataflow<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    /// The unmatched releases of each block, just after its phis.
    entries: BlockMap<Vec<Held>>,
    fragments: Vec<Fragment>,
    sites: Vec<Site>,
}

impl<'a> Dataflow<'a> {
    fn add_fragment(&mut self, object: Value, kind: Kind, release: Option<Inst>) -> Held {
        let count = self.fragments.len();
        self.fragments.push(Fragment {
            kind,
            retain: None,
            release,
            result: None,
            is_autoreleased: kind == Kind::Owned,
        });
        Held { object, count }
    }

    fn demote(&mut self, fragment: usize, kind: Kind) {
        self.fragments[fragment].kind = self.fragments[fragment].kind.max(kind);
    }

    /// Translates `object` through the phis of `to`, to its value at the end of `from`.
    fn phi_translate(&self, object: Value, from: Block, to: Block) -> Option<Value> {
        let body = self.body;
        match body.definition(object) {
            Some((phi, Op::Phi)) if body.block_of(phi) == to => {
                if body.incoming(phi).len() > MAX_INPUTS {
                    return None;
                }
                Some(identity(body, body.incoming_from(phi, from)?))
            }
            _ => Some(object),
        }
    }

    /// A test for the objects that do not exist on this edge: null, or the result of an `invoke` that unwinds.
    fn absent_on_edge(&self, from: Block, to: Block) -> impl Fn(Value) -> bool + use<'a> {
        let (body, exit) = (self.body, self.body.terminator(from));
        let absent = match body.op(exit) {
            Op::Invoke(_) => body.successors(from).map(|block| block == to).eq([false, true]).then_some(exit.into()),
            _ => null_edges(body, exit)
                .and_then(|mut tests| tests.find(|test| test.is_null && test.edge == (from, to)))
                .map(|test| identity(body, test.pointer)),
        };
        move |object| absent == Some(object) || is_null(body, object)
    }

    /// The meet: for each object, as many unmatched releases as any successor has.
    fn meet_successors(&mut self, block: Block) -> Vec<Held> {
        let mut objects = SmallVec::<[Value; 16]>::new();
        for successor in self.body.successors(block).filter(|&successor| !self.entries[successor].is_empty()) {
            let (mut unclaimed, is_absent) =
                (SmallVec::<[Value; 16]>::from_slice(&objects), self.absent_on_edge(block, successor));
            let unmatched_release =
                self.entries[successor].iter().filter_map(|held| self.phi_translate(held.object, block, successor));
            for object in unmatched_release.filter(|&object| !is_absent(object)) {
                match unclaimed.iter().position(|&known| known == object) {
                    Some(index) => _ = unclaimed.swap_remove(index),
                    None if objects.len() < MAX_HELD => objects.push(object),
                    None => {}
                }
            }
        }
        objects.into_iter().map(|object| self.add_fragment(object, Kind::Pair, None)).collect()
    }

    /// The transfer function: takes the unmatched releases at the end of `block` to its start.
    fn transfer(&mut self, block: Block, mut held: Vec<Held>) -> Vec<Held> {
        let (symbols, body) = (self.symbols, self.body);
        for inst in body.insts_reversed(block).take_while(|&inst| !body.op(inst).is_phi()) {
            // A result comes with one count at most.
            let mut is_first = true;
            for ended in held.extract_if(.., |held| held.object == inst) {
                let is_owned = std::mem::take(&mut is_first) && is_owned_result(symbols, body, inst);
                self.fragments[ended.count].result = Some(inst);
                self.demote(ended.count, if is_owned { Kind::Owned } else { Kind::Unknown });
            }
            let call = ArcCall::of(body, inst).filter(|kind| kind.takes_object());
            let Some((kind, object)) = call.map(|kind| (kind, identity(body, body.operand(inst, 0)))) else {
                if body.op(inst).can_access_memory() {
                    self.record_site(inst, &held, None);
                }
                continue;
            };
            if !is_null(body, object) {
                self.transfer_arc_call(inst, kind, object, &mut held);
            }
        }
        held
    }

    fn transfer_arc_call(&mut self, inst: Inst, kind: ArcCall, object: Value, held: &mut Vec<Held>) {
        let has_room = held.len() < MAX_HELD;
        if kind == ArcCall::Release && has_room {
            let fragment = self.add_fragment(object, Kind::Pair, Some(inst));
            self.record_site(inst, held, Some(fragment.count));
            held.push(fragment);
        } else if kind.is_autorelease() && has_room {
            held.push(self.add_fragment(object, Kind::Owned, None));
        } else if !kind.is_retain() {
            self.record_site(inst, held, None);
        } else if let Some(index) = held.iter().rposition(|held| held.object == object) {
            let fragment = held.remove(index).count;
            self.fragments[fragment].retain = Some(inst);
            // The retain of a result may take over the callee's count, and so have the last one.
            self.demote(fragment, if kind == ArcCall::Retain { Kind::Pair } else { Kind::Owned });
        }
    }

    fn record_site(&mut self, inst: Inst, held: &[Held], releases: Option<usize>) {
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

    /// Merges the fragments on the two sides of an edge, outermost first. Those left over become unknown.
    fn join(&mut self, sets: &mut QuickUnionUf<FragmentSet>, from: Block, exit: &[Held], to: Block) {
        if exit.is_empty() && self.entries[to].is_empty() {
            return;
        }
        let is_absent = self.absent_on_edge(from, to);
        let mut unmatched: SmallVec<[Held; 16]> = exit.iter().copied().filter(|held| !is_absent(held.object)).collect();
        for index in 0..self.entries[to].len() {
            let unmatched_release = self.entries[to][index];
            let object = self.phi_translate(unmatched_release.object, from, to);
            match unmatched.iter().position(|held| Some(held.object) == object) {
                Some(index) => _ = sets.union(unmatched.remove(index).count, unmatched_release.count),
                None if object.is_some_and(&is_absent) => {}
                None => self.demote(unmatched_release.count, Kind::Unknown),
            }
        }
        for held in unmatched {
            self.demote(held.count, Kind::Unknown);
        }
    }

    /// Gathers each count at the number of its root.
    fn finish(mut self, mut sets: QuickUnionUf<FragmentSet>) -> (Vec<Count>, Vec<Site>) {
        let roots: Vec<usize> = (0..self.fragments.len()).map(|fragment| sets.find(fragment)).collect();
        let mut counts = vec![Count::default(); roots.len()];
        for (fragment, &root) in self.fragments.iter().zip(&roots) {
            let count = &mut counts[root];
            count.kind = count.kind.max(fragment.kind);
            count.retains.extend(fragment.retain);
            count.releases.extend(fragment.release);
            count.results.extend(fragment.result);
            count.is_autoreleased |= fragment.is_autoreleased;
        }
        for site in &mut self.sites {
            for held in &mut site.held {
                held.count = roots[held.count];
            }
            site.releases = site.releases.map(|fragment| roots[fragment]);
        }
        (counts, self.sites)
    }
}
