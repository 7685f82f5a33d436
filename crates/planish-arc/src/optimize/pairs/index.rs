//! Sorted tables of where each object is retained, released and used, and of the instructions that may decrement a
//! count. A query about a range of instructions takes logarithmic time, however many objects are live.

use std::ops::Range;

use planish_analysis::Object as Allocation;
use planish_ir::{Body, Inst, InstMap, Op, Symbols, Value};
use smallvec::{SmallVec, smallvec};

use super::numbering::{Numbering, Place};
use super::place_lists::PlaceLists;
use crate::model::{
    ArcCall, Origins, Provenance, ValueNumbers, attached_call, cast_source, identity, is_imprecise, may_be_counted,
    may_release, used_operands,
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

/// A class of instructions, most of them uses. The first few are fixed, and there is one more for each named origin.
type Class = u32;

const EVERY: Class = 0;
const UNKNOWN: Class = 1;
const LOADED: Class = 2;
const IN_MEMORY: Class = 3;
/// Calls that are handed a stack slot, and may use whatever it holds.
const THROUGH_SLOT: Class = 4;
/// The instructions that may release anything.
const MAY_DECREMENT: Class = 5;
/// The autoreleases and the starts of pools.
const POOL_CALL: Class = 6;
const FIRST_NAMED: Class = 7;

type Classes = SmallVec<[Class; 4]>;

/// An identity that is retained.
pub(super) struct Object {
    pub(super) value: Value,
    /// Whether one of its counts may be given up other than by a release of this identity.
    pub(super) count_escapes: bool,
    is_stored: bool,
    /// The uses that may rely on it.
    classes: Classes,
    /// The classes that its own retains and releases are in.
    own_classes: Classes,
}

pub(super) struct Index {
    pub(super) objects: Vec<Object>,
    /// Each release of an object, in order.
    pub(super) releases: Vec<(u32, Place)>,
    /// By object.
    events: PlaceLists<Event>,
    /// By class.
    members: PlaceLists<()>,
}

/// Whether some identity is both retained and released, and no more than `max_pointers` are either. Of `calls`, some
/// may have been erased or converted since they were listed.
pub(super) fn is_worthwhile(body: &Body, calls: &[(Inst, ArcCall)], max_pointers: usize) -> bool {
    let counting = calls.iter().filter(|&&(call, kind)| match kind {
        ArcCall::Retain | ArcCall::Release => body.contains(call),
        ArcCall::RetainResult => body.contains(call) && ArcCall::of(body, call) == Some(ArcCall::Retain),
        _ => false,
    });
    if counting.clone().all(|&(_, kind)| kind == ArcCall::Release) {
        return false;
    }
    let (mut first_was_release, mut pointers, mut has_both) = (ValueNumbers::new(body), 0, false);
    for &(call, kind) in counting {
        let (object, is_release) = (identity(body, body.operand(call, 0)), u32::from(kind == ArcCall::Release));
        pointers += usize::from(first_was_release.get(object).is_none());
        has_both |= first_was_release.get_or_insert(object, is_release) != is_release;
        if has_both && calls.len() <= max_pointers {
            return true;
        }
    }
    has_both && pointers <= max_pointers
}

/// Collects the entries of an [`Index`].
struct IndexBuilder<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    /// By place.
    insts: Vec<(Inst, Option<ArcCall>)>,
    /// The identity of each copy, found in one pass so that a long chain of retains costs nothing more.
    identities: InstMap<Option<Value>>,
    objects: Vec<Object>,
    numbers: ValueNumbers,
    releases: Vec<(u32, Place)>,
    events: Vec<(u32, Place, Event)>,
    members: Vec<(Class, Place, ())>,
}

impl IndexBuilder<'_> {
    fn identity(&self, pointer: Value) -> Value {
        pointer.as_inst().and_then(|inst| self.identities[inst]).unwrap_or(pointer)
    }

    fn object(&self, pointer: Value) -> Option<u32> {
        self.numbers.get(self.identity(pointer))
    }

    fn find_objects(&mut self, numbering: &Numbering) {
        let body = self.body;
        for &inst in &numbering.insts {
            let kind = ArcCall::of(body, inst);
            self.insts.push((inst, kind));
            let source = match kind {
                Some(kind) => kind.returns_argument().then(|| body.operand(inst, 0)),
                None => cast_source(body, inst),
            };
            let Some(value) = source.map(|source| self.identity(source)) else { continue };
            self.identities[inst] = Some(value);
            let next = self.objects.len() as u32;
            if kind == Some(ArcCall::Retain) && self.numbers.get_or_insert(value, next) == next {
                let (classes, own_classes) = Default::default();
                self.objects.push(Object { value, count_escapes: false, is_stored: false, classes, own_classes });
            }
        }
    }

    fn find_events(&mut self) {
        let body = self.body;
        for place in 0..self.insts.len() as Place {
            let (inst, kind) = self.insts[place as usize];
            if self.may_decrement(inst, kind) {
                self.members.push((MAY_DECREMENT, place, ()));
            }
            if kind.is_some_and(|kind| kind.is_autorelease() || kind == ArcCall::PoolPush) {
                self.members.push((POOL_CALL, place, ()));
            }
            if let Some(kind @ (ArcCall::Retain | ArcCall::RetainResult | ArcCall::Release)) = kind {
                let Some(object) = self.object(body.operand(inst, 0)) else { continue };
                let event = match kind {
                    ArcCall::Retain => Event::Retain,
                    ArcCall::RetainResult => Event::Acquire,
                    _ => Event::Release { is_precise: !is_imprecise(body, inst) },
                };
                self.events.push((object, place, event));
                if kind == ArcCall::Release {
                    self.releases.push((object, place));
                }
                continue;
            }
            if let Some(object) = self.numbers.get(inst.into()) {
                let is_retained = attached_call(body, inst) == Some(ArcCall::RetainResult);
                self.events.push((object, place, if is_retained { Event::Acquire } else { Event::Define }));
            }
            self.mark_escapes(inst, kind);
        }
    }

    fn may_decrement(&self, inst: Inst, kind: Option<ArcCall>) -> bool {
        match kind {
            // A retain must not sink past `clang.arc.use`, which marks where some other owner's count ends.
            Some(ArcCall::KeepAlive) => true,
            Some(kind) => kind != ArcCall::PoolPush && kind.may_release(),
            None => self.body.op(inst).can_access_memory() && may_release(self.symbols, self.body, inst),
        }
    }

    /// Marks the objects whose count `inst` may pass to memory, to another pointer or to a pool.
    fn mark_escapes(&mut self, inst: Inst, kind: Option<ArcCall>) {
        let escaping_operands = match self.body.op(inst) {
            Op::Store(_) => 1,
            Op::Phi | Op::Select | Op::InsertValue(_) | Op::Cast(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => {
                usize::MAX
            }
            _ => usize::from(kind.is_some_and(ArcCall::is_autorelease)),
        };
        for operand in self.body.operands(inst).take(escaping_operands) {
            let Some(object) = self.object(operand) else { continue };
            let object = &mut self.objects[object as usize];
            object.count_escapes = true;
            object.is_stored |= kind.is_none();
        }
    }

    /// Returns how many classes there are.
    fn find_uses(&mut self) -> Class {
        let (symbols, body) = (self.symbols, self.body);
        let mut classifier = Classifier {
            symbols,
            body,
            provenance: Provenance::default(),
            is_wanted: [false; FIRST_NAMED as usize],
            named: ValueNumbers::new(body),
            count: FIRST_NAMED,
            known: Vec::with_capacity(self.insts.len()),
            numbers: ValueNumbers::new(body),
        };
        for object in &mut self.objects {
            classifier.choose_for(object);
        }
        for (place, &(inst, _)) in (0..).zip(&self.insts) {
            for operand in used_operands(symbols, body, inst).filter(|operand| operand.local_index().is_some()) {
                let pointer = operand.as_inst().and_then(|inst| self.identities[inst]).unwrap_or(operand);
                for &class in classifier.of_use(pointer) {
                    self.members.push((class, place, ()));
                }
            }
            if classifier.is_wanted[THROUGH_SLOT as usize] && is_handed_slot(symbols, body, inst) {
                self.members.push((THROUGH_SLOT, place, ()));
            }
        }
        for object in &mut self.objects {
            object.own_classes = Classes::from_slice(classifier.of_use(object.value));
        }
        classifier.count
    }
}

/// Sorts uses into classes by provenance, keeping only the classes that some object depends on.
struct Classifier<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    provenance: Provenance,
    /// By fixed class.
    is_wanted: [bool; FIRST_NAMED as usize],
    /// The class of each named origin that has one.
    named: ValueNumbers,
    count: Class,
    /// The answers of [`Self::of_use`] so far, and the index of each pointer's.
    known: Vec<Classes>,
    numbers: ValueNumbers,
}

impl Classifier<'_> {
    /// Finds the classes of use that may rely on `object`.
    fn choose_for(&mut self, object: &mut Object) {
        let origins = Origins::of(self.symbols, self.body, object.value);
        let is_in_memory = self.provenance.is_in_memory(self.body, &origins);
        object.classes = smallvec![if origins.is_unknown { EVERY } else { UNKNOWN }];
        if is_in_memory {
            object.classes.push(if origins.is_loaded { IN_MEMORY } else { LOADED });
        }
        if object.is_stored && (is_in_memory || origins.is_unknown) {
            object.classes.push(THROUGH_SLOT);
        }
        for &class in &object.classes {
            self.is_wanted[class as usize] = true;
        }
        for &origin in &origins.named {
            let class = self.named.get_or_insert(origin, self.count);
            self.count = self.count.max(class + 1);
            object.classes.push(class);
        }
    }

    /// The classes that a use of `pointer` is in, once [`Self::choose_for`] has seen every object.
    #[inline]
    fn of_use(&mut self, pointer: Value) -> &[Class] {
        let number = self.numbers.get_or_insert(pointer, self.known.len() as u32) as usize;
        if number == self.known.len() {
            let is_counted = may_be_counted(self.symbols, self.body, pointer);
            let classes = if is_counted { self.classify(pointer) } else { Classes::new() };
            self.known.push(classes);
        }
        &self.known[number]
    }

    fn classify(&mut self, pointer: Value) -> Classes {
        let origins = Origins::of(self.symbols, self.body, pointer);
        let is_in_memory = self.is_wanted[IN_MEMORY as usize] && self.provenance.is_in_memory(self.body, &origins);
        let mut classes = Classes::new();
        for (class, holds) in
            [(EVERY, true), (UNKNOWN, origins.is_unknown), (LOADED, origins.is_loaded), (IN_MEMORY, is_in_memory)]
        {
            if holds && self.is_wanted[class as usize] {
                classes.push(class);
            }
        }
        for class in origins.named.iter().filter_map(|&origin| self.named.get(origin)) {
            classes.push(class);
        }
        classes
    }
}

impl Index {
    pub(super) fn new(symbols: &Symbols, body: &Body, numbering: &Numbering) -> Self {
        let size = numbering.insts.len();
        let mut builder = IndexBuilder {
            symbols,
            body,
            insts: Vec::with_capacity(size),
            identities: InstMap::new(body),
            objects: Vec::new(),
            numbers: ValueNumbers::new(body),
            releases: Vec::with_capacity(size / 4),
            events: Vec::with_capacity(size / 2),
            members: Vec::with_capacity(2 * size),
        };
        builder.find_objects(numbering);
        builder.find_events();
        let classes = builder.find_uses();
        let IndexBuilder { objects, releases, events, members, .. } = builder;
        Self {
            events: PlaceLists::new(objects.len(), &events),
            members: PlaceLists::new(classes as usize, &members),
            objects,
            releases,
        }
    }

    /// Removes a retain or release of `object`.
    pub(super) fn remove(&mut self, object: u32, place: Place) {
        self.events.remove(object, place);
        self.members.remove(MAY_DECREMENT, place);
        for &class in &self.objects[object as usize].own_classes {
            self.members.remove(class, place);
        }
    }

    #[inline]
    pub(super) fn first_event(&self, object: u32, places: Range<Place>) -> Option<(Place, Event)> {
        self.events.first(object, places)
    }

    #[inline]
    pub(super) fn last_event(&self, object: u32, places: Range<Place>) -> Option<(Place, Event)> {
        self.events.last(object, places)
    }

    pub(super) fn first_decrement(&self, places: Range<Place>) -> Option<Place> {
        Some(self.members.first(MAY_DECREMENT, places)?.0)
    }

    pub(super) fn last_decrement(&self, places: Range<Place>) -> Option<Place> {
        Some(self.members.last(MAY_DECREMENT, places)?.0)
    }

    pub(super) fn first_pool_call(&self, places: Range<Place>) -> Option<Place> {
        Some(self.members.first(POOL_CALL, places)?.0)
    }

    pub(super) fn last_use(&self, object: u32, places: Range<Place>) -> Option<Place> {
        let later = |found: Option<Place>, &class: &Class| {
            let rest = found.map_or(places.start, |place| place + 1)..places.end;
            self.members.last(class, rest).map(|(place, ())| place).or(found)
        };
        self.objects[object as usize].classes.iter().fold(None, later)
    }
}

fn is_handed_slot(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    let is_slot = |arg: Value| {
        body.ty(arg).is_ptr()
            && matches!(body.definition(Allocation::of(symbols, body, arg).root), Some((_, Op::Alloca(_))))
    };
    let runs_code = body.intrinsic(inst).is_none() || ArcCall::of(body, inst) == Some(ArcCall::RetainBlock);
    runs_code && body.call(inst).is_some_and(|call| call.args().any(is_slot))
}
