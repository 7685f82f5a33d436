//! Which accesses are adjacent, and where a bundle of them can be done at once.

use planish_analysis::{Aliasing, Region};
use planish_ir::{Body, Inst, MdKind, ModRef, Op, Symbols, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many of the latest bases in one object an address is compared with.
const MAX_BASES: usize = 16;
/// How many instructions may lie between the first and the last access of a bundle.
const MAX_DISTANCE: usize = 1024;
/// The work of one alias query, in operands visited.
const QUERY_WORK: usize = 4;

/// An address. Those with the same base are a known distance apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    pub(super) base: u32,
    pub(super) offset: i64,
}

pub(super) struct Memory<'a> {
    symbols: &'a Symbols,
    aliasing: Aliasing<'a>,
    addresses: FxHashMap<Inst, Address>,
    /// For each underlying object, its bases and the first access from each.
    bases: FxHashMap<Value, SmallVec<[(u32, Region); 2]>>,
    /// Done since the budget was last charged.
    pub(super) work: usize,
}

/// Whether `inst` is a load or a store that may be merged with others.
pub(super) fn is_plain_access(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Load(access) | Op::Store(access) if access.is_simple())
        && body.attachment(inst, MdKind::NONTEMPORAL).is_none()
}

/// The first and the last of `insts`, which are in one block.
pub(super) fn span(body: &Body, insts: &[Inst]) -> (Inst, Inst) {
    let (mut first, mut last) = (insts[0], insts[0]);
    for &inst in insts {
        if body.comes_before(inst, first) {
            first = inst;
        } else if body.comes_before(last, inst) {
            last = inst;
        }
    }
    (first, last)
}

/// The instructions from `first` to `last`, with both.
pub(super) fn between(body: &Body, (first, last): (Inst, Inst)) -> impl Iterator<Item = Inst> {
    std::iter::successors(Some(first), move |&inst| body.next_inst(inst).filter(|_| inst != last))
}

impl<'a> Memory<'a> {
    pub(super) fn new(symbols: &'a Symbols, aliasing: Aliasing<'a>) -> Self {
        Self { symbols, aliasing, addresses: FxHashMap::default(), bases: FxHashMap::default(), work: 0 }
    }

    fn region(&mut self, body: &Body, access: Inst) -> Region {
        self.aliasing.accessed(body, access).expect("it is a load or a store")
    }

    pub(super) fn address(&mut self, body: &Body, access: Inst) -> Address {
        if let Some(&known) = self.addresses.get(&access) {
            return known;
        }
        let region = self.region(body, access);
        let bases = self.bases.entry(self.aliasing.object(region).root).or_default();
        let from =
            |&(base, start): &(u32, Region)| Some(Address { base, offset: self.aliasing.distance(start, region)? });
        let address = bases.iter().rev().take(MAX_BASES).find_map(from).unwrap_or_else(|| {
            let base = self.addresses.len() as u32;
            bases.push((base, region));
            Address { base, offset: 0 }
        });
        self.addresses.insert(access, address);
        address
    }

    /// The instruction before which all of `stores` can be done: the last of them.
    pub(super) fn schedule_stores(&mut self, body: &Body, stores: &[Inst]) -> Option<Inst> {
        let (first, last) = span(body, stores);
        let mut sinking = SmallVec::<[Region; 8]>::new();
        for (distance, inst) in between(body, (first, last)).enumerate() {
            self.work += 1;
            if distance > MAX_DISTANCE {
                return None;
            }
            if !body.op(inst).can_access_memory() {
                continue;
            }
            if stores.contains(&inst) {
                sinking.push(self.region(body, inst));
            } else if !self.symbols.always_continues(body, inst)
                || sinking.iter().any(|&region| self.effect_on_sinking(body, inst, region) != ModRef::None)
            {
                return None;
            }
        }
        Some(last)
    }

    /// The instruction before which all of `loads` can be done, once `stores` have sunk to `last_store`.
    /// The first load is tried first, so that the lanes are there for any scalar code that wants them.
    pub(super) fn schedule_loads(
        &mut self,
        body: &Body,
        loads: &[Inst],
        stores: &[Inst],
        last_store: Option<Inst>,
    ) -> Option<Inst> {
        let (first, last) = span(body, loads);
        let (mut can_hoist, mut can_sink) = (true, true);
        for (distance, inst) in between(body, (first, last)).enumerate() {
            self.work += 1;
            if distance > MAX_DISTANCE || !(can_hoist || can_sink) {
                return None;
            }
            let writers = match body.op(inst) {
                Op::Load(access) if access.is_simple() => continue,
                op if !op.can_access_memory() => continue,
                _ if Some(inst) == last_store => stores,
                _ if stores.contains(&inst) => continue,
                _ => std::slice::from_ref(&inst),
            };
            can_hoist &= self.symbols.always_continues(body, inst);
            for &load in loads {
                let region = self.region(body, load);
                self.work += QUERY_WORK * writers.len();
                if body.comes_before(load, inst) {
                    can_sink = can_sink
                        && !writers.iter().any(|&writer| self.effect_on_sinking(body, writer, region).writes());
                } else {
                    can_hoist =
                        can_hoist && !writers.iter().any(|&writer| self.aliasing.effect(body, writer, region).writes());
                }
            }
        }
        can_hoist.then_some(first).or(can_sink.then_some(last))
    }

    /// What `inst` may do to `region`, as far as it keeps an access of that from moving below it.
    fn effect_on_sinking(&mut self, body: &Body, inst: Inst, region: Region) -> ModRef {
        self.work += QUERY_WORK;
        if self.aliasing.may_release(body, inst, region) {
            return ModRef::ModRef;
        }
        let is_load = matches!(body.op(inst), Op::Load(_));
        self.aliasing.effect(body, inst, if is_load { region } else { region.untyped(self.symbols) })
    }
}
