//! Where each object is counted and used, and where anything may be released: sorted, so that a question about a run
//! of instructions takes logarithmic time however many objects are live.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use planish_analysis::Object as Allocation;
use planish_ir::{Body, Inst, InstMap, Op, Symbols, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::layout::{Layout, Place};
use crate::model::{
    ArcCall, Origins, Provenance, attached_call, copied_from, for_each_used_object, identity, is_imprecise, may_release,
};

/// Something that happens to one object, and that a span of it cannot cross.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Retain,
    /// A retain that is tied to a call, and so stays.
    Acquire,
    Release {
        is_precise: bool,
    },
    Define,
}

/// A class of uses. The first few are fixed, and there is one more for each named origin.
type Class = u32;

const EVERY: Class = 0;
const UNKNOWN: Class = 1;
const LOADED: Class = 2;
const IN_MEMORY: Class = 3;
/// Calls that are handed a stack slot, and may use whatever it holds.
const THROUGH_SLOT: Class = 4;
const FIRST_NAMED: Class = 5;

/// An identity that is both retained and released.
pub(super) struct Object {
    pub(super) value: Value,
    /// Whether one of its counts may be given up other than by a release of this identity.
    pub(super) is_given_away: bool,
    is_stored: bool,
    /// The uses that may rely on it.
    classes: SmallVec<[Class; 4]>,
}

pub(super) struct Index {
    pub(super) objects: Vec<Object>,
    /// Each release of an object, in order.
    pub(super) releases: Vec<(u32, Place)>,
    events: BTreeMap<(u32, Place), Event>,
    /// The instructions that may release anything.
    threats: BTreeSet<Place>,
    /// The autoreleases and the starts of pools, in order.
    pool_calls: Vec<Place>,
    uses: BTreeSet<(Class, Place)>,
    /// The classes that each retain and release is a use in.
    uses_of_call: FxHashMap<Place, SmallVec<[Class; 4]>>,
}

/// The identity of every pointer, found in one sweep so that a long chain of retains costs nothing more.
struct Identities(InstMap<Option<Value>>);

impl Identities {
    fn of(&self, pointer: Value) -> Value {
        pointer.as_inst().and_then(|inst| self.0[inst]).unwrap_or(pointer)
    }
}

/// Whether some identity is both retained and released, and no more than `max_pointers` are either.
pub(super) fn is_worthwhile(body: &Body, max_pointers: usize) -> bool {
    let mut seen = FxHashMap::<Value, [bool; 2]>::default();
    for inst in body.all_insts() {
        if let Some(kind @ (ArcCall::Retain | ArcCall::Release)) = ArcCall::of(body, inst) {
            seen.entry(identity(body, body.operand(inst, 0))).or_default()[usize::from(kind == ArcCall::Release)] =
                true;
        }
    }
    seen.len() <= max_pointers && seen.values().any(|&kinds| kinds == [true; 2])
}

impl Index {
    pub(super) fn new(symbols: &Symbols, body: &Body, layout: &Layout) -> Self {
        let mut identities = Identities(InstMap::new(body));
        let (mut objects, mut numbers) = (Vec::new(), FxHashMap::<Value, u32>::default());
        for &inst in &layout.insts {
            let Some(value) = copied_from(body, inst).map(|source| identities.of(source)) else { continue };
            identities.0[inst] = Some(value);
            if ArcCall::of(body, inst) == Some(ArcCall::Retain) {
                numbers.entry(value).or_insert_with(|| {
                    objects.push(Object { value, is_given_away: false, is_stored: false, classes: SmallVec::new() });
                    objects.len() as u32 - 1
                });
            }
        }
        let mut index = Self {
            objects,
            releases: Vec::new(),
            events: BTreeMap::new(),
            threats: BTreeSet::new(),
            pool_calls: Vec::new(),
            uses: BTreeSet::new(),
            uses_of_call: FxHashMap::default(),
        };
        index.find_events(symbols, body, layout, |pointer| numbers.get(&identities.of(pointer)).copied());
        index.find_uses(symbols, body, layout, &identities);
        index
    }

    fn find_events(&mut self, symbols: &Symbols, body: &Body, layout: &Layout, number: impl Fn(Value) -> Option<u32>) {
        let (mut events, mut threats) = (Vec::new(), Vec::new());
        for (place, &inst) in (0..).zip(&layout.insts) {
            let (kind, op) = (ArcCall::of(body, inst), body.op(inst));
            // A retain must not sink past `clang.arc.use`, which marks where some other owner's count ends.
            if kind == Some(ArcCall::KeepAlive) || kind != Some(ArcCall::PoolPush) && may_release(symbols, body, inst) {
                threats.push(place);
            }
            if kind.is_some_and(|kind| kind.is_autorelease() || kind == ArcCall::PoolPush) {
                self.pool_calls.push(place);
            }
            let event = match kind {
                Some(ArcCall::Retain) => Some(Event::Retain),
                Some(ArcCall::RetainResult) => Some(Event::Acquire),
                Some(ArcCall::Release) => Some(Event::Release { is_precise: !is_imprecise(body, inst) }),
                _ => None,
            };
            if let Some(event) = event {
                if let Some(object) = number(body.operand(inst, 0)) {
                    events.push(((object, place), event));
                    self.releases.extend((kind == Some(ArcCall::Release)).then_some((object, place)));
                }
                continue;
            }
            if body.ty(inst).is_ptr()
                && let Some(object) = number(inst.into())
                && self.objects[object as usize].value == inst
            {
                let is_retained = attached_call(body, inst) == Some(ArcCall::RetainResult);
                events.push(((object, place), if is_retained { Event::Acquire } else { Event::Define }));
            }
            let given = match op {
                Op::Store(_) => 1,
                Op::Phi | Op::Select | Op::InsertValue(_) | Op::Cast(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => {
                    usize::MAX
                }
                _ => usize::from(kind.is_some_and(ArcCall::is_autorelease)),
            };
            for object in body.operands(inst).take(given).filter_map(&number) {
                let object = &mut self.objects[object as usize];
                object.is_given_away = true;
                object.is_stored |= kind.is_none();
            }
        }
        (self.events, self.threats) = (events.into_iter().collect(), threats.into_iter().collect());
    }

    fn find_uses(&mut self, symbols: &Symbols, body: &Body, layout: &Layout, identities: &Identities) {
        let mut provenance = Provenance::default();
        let mut named = FxHashMap::<Value, Class>::default();
        let mut is_wanted = [false; FIRST_NAMED as usize];
        for object in &mut self.objects {
            let origins = provenance.origins(symbols, body, object.value);
            object.classes = smallvec![if origins.is_unknown { EVERY } else { UNKNOWN }];
            object.classes.extend(origins.is_loaded.then_some(IN_MEMORY));
            object.classes.extend((origins.is_in_memory && !origins.is_loaded).then_some(LOADED));
            object
                .classes
                .extend((object.is_stored && (origins.is_in_memory || origins.is_unknown)).then_some(THROUGH_SLOT));
            object.classes.iter().for_each(|&class| is_wanted[class as usize] = true);
            for &origin in &origins.named {
                let next = FIRST_NAMED + named.len() as Class;
                object.classes.push(*named.entry(origin).or_insert(next));
            }
        }
        let mut uses = Vec::new();
        for (place, &inst) in (0..).zip(&layout.insts) {
            let mut classes = SmallVec::<[Class; 4]>::new();
            for_each_used_object(symbols, body, inst, |pointer| {
                let origins = provenance.origins(symbols, body, identities.of(pointer));
                classes.extend(fixed_classes(origins).filter(|&class| is_wanted[class as usize]));
                classes.extend(origins.named.iter().filter_map(|origin| named.get(origin).copied()));
            });
            if is_wanted[THROUGH_SLOT as usize] && is_handed_slot(symbols, body, inst) {
                classes.push(THROUGH_SLOT);
            }
            uses.extend(classes.iter().map(|&class| (class, place)));
            if matches!(ArcCall::of(body, inst), Some(ArcCall::Retain | ArcCall::Release)) {
                self.uses_of_call.insert(place, classes);
            }
        }
        self.uses = uses.into_iter().collect();
    }

    /// Takes away a retain or release of `object`.
    pub(super) fn remove(&mut self, object: u32, place: Place) {
        self.events.remove(&(object, place));
        self.threats.remove(&place);
        for class in self.uses_of_call.remove(&place).into_iter().flatten() {
            self.uses.remove(&(class, place));
        }
    }

    pub(super) fn events(&self, object: u32, places: Range<Place>) -> impl DoubleEndedIterator<Item = (Place, Event)> {
        self.events.range((object, places.start)..(object, places.end)).map(|(&(_, place), &event)| (place, event))
    }

    pub(super) fn threats(&self, places: Range<Place>) -> impl DoubleEndedIterator<Item = Place> {
        self.threats.range(places).copied()
    }

    pub(super) fn first_pool_call(&self, places: Range<Place>) -> Option<Place> {
        let first = self.pool_calls.partition_point(|&place| place < places.start);
        self.pool_calls.get(first).copied().filter(|place| places.contains(place))
    }

    pub(super) fn last_use(&self, object: u32, places: Range<Place>) -> Option<Place> {
        let last = |&class: &Class| self.uses.range((class, places.start)..(class, places.end)).next_back();
        self.objects[object as usize].classes.iter().filter_map(last).map(|&(_, place)| place).max()
    }
}

fn fixed_classes(origins: &Origins) -> impl Iterator<Item = Class> {
    let all =
        [(EVERY, true), (UNKNOWN, origins.is_unknown), (LOADED, origins.is_loaded), (IN_MEMORY, origins.is_in_memory)];
    all.into_iter().filter_map(|(class, holds)| holds.then_some(class))
}

fn is_handed_slot(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    let is_slot = |arg: Value| {
        body.ty(arg).is_ptr()
            && matches!(body.definition(Allocation::of(symbols, body, arg).root), Some((_, Op::Alloca(_))))
    };
    let runs_code = body.intrinsic(inst).is_none() || ArcCall::of(body, inst) == Some(ArcCall::RetainBlock);
    runs_code && body.call(inst).is_some_and(|call| call.args().any(is_slot))
}
