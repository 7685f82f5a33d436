//! Turns numbered definitions, which may refer forward and form cycles, into uniqued metadata.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::{Field, Location, Md, NodeDraft, NodeKind, OdrNodes, PAYLOAD_BITS, dwarf, tag};
use crate::{Context, Str};

/// Metadata, or a promise of it that a [`GraphBuilder`] will keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MdRef(pub(super) Md);

impl MdRef {
    /// The metadata, unless this is a promise. [`GraphBuilder::get`] also follows promises.
    #[inline]
    pub fn resolved(self) -> Option<Md> {
        (self.0.tag() != tag::PENDING).then_some(self.0)
    }

    /// Where a promise is kept in its builder.
    #[inline]
    fn slot(self) -> usize {
        self.0.payload() as usize
    }

    #[inline]
    pub(super) fn word(reference: Option<MdRef>) -> u32 {
        Md::word(reference.map(|reference| reference.0))
    }

    /// The position of the first promise among a node's words, from `start` on.
    #[inline]
    pub(super) fn first_pending(kind: NodeKind, words: &[u32], start: usize) -> Option<usize> {
        (start..words.len()).find(|&at| words[at] >> PAYLOAD_BITS == tag::PENDING && kind.schema().holds_metadata(at))
    }
}

impl<T: Into<Md>> From<T> for MdRef {
    #[inline]
    fn from(md: T) -> MdRef {
        MdRef(md.into())
    }
}

/// A number was defined twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Redefined;

/// This number was used and never defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undefined(pub u32);

/// What stands behind a promise.
#[derive(Clone, Copy)]
enum Slot {
    /// A number that has been used but not yet defined.
    Forward { number: u32 },
    /// The same as something else, which may be a promise again.
    Same(MdRef),
    /// A uniqued node, whose words wait in `words[start..end]`.
    Node { kind: NodeKind, start: u32, end: u32 },
    /// A uniqued location, which waits in `locations[index]`.
    Location { index: u32 },
    /// Being resolved, at this depth of the stack.
    Open { depth: u32 },
}

/// A uniqued node or location whose operands are being resolved.
struct Frame {
    slot: usize,
    waiting: Slot,
    /// The next word to look at.
    next: usize,
    /// Its identity, if a cycle has led back to it.
    reserved: Option<Md>,
}

/// Builds metadata from definitions given in any order. The parser and the bitcode reader use it.
///
/// Whatever refers only to finished metadata is created at once, and so is anything `distinct`.
/// The rest waits for [`finish`](Self::finish), which interns it bottom-up. Like `opt`, the builder
/// makes composite types that have an `identifier` distinct, and merges those that share one.
pub struct GraphBuilder<'c> {
    context: &'c Context,
    /// What each number stands for. Numbers far beyond those seen so far go in `sparse`.
    dense: Vec<Option<MdRef>>,
    sparse: FxHashMap<u32, MdRef>,
    numbers_seen: usize,
    slots: Vec<Slot>,
    /// The slots before this one are resolved.
    finished: usize,
    words: Vec<u32>,
    locations: Vec<Location<MdRef>>,
    /// Words of distinct nodes and locations to fill in, in this order, once all is resolved.
    patches: Vec<(&'c AtomicU32, Option<MdRef>)>,
    identified_types: FxHashMap<Str, Md>,
    /// The nodes that are shared with other files, and the rank of what this builder says of them.
    odr: Option<(&'c OdrNodes, u64)>,
    /// What it says, which waits for `finish`.
    offers: Vec<(Md, NodeDraft)>,
}

impl<'c> GraphBuilder<'c> {
    /// A builder with nothing defined.
    pub fn new(context: &'c Context) -> Self {
        GraphBuilder {
            context,
            dense: Vec::new(),
            sparse: FxHashMap::default(),
            numbers_seen: 0,
            slots: Vec::new(),
            finished: 0,
            words: Vec::new(),
            locations: Vec::new(),
            patches: Vec::new(),
            identified_types: FxHashMap::default(),
            odr: None,
            offers: Vec::new(),
        }
    }

    /// Shares identified types and their members with the other builders that are given `nodes`. Where they disagree,
    /// the one of the lowest `rank` prevails.
    #[doc(hidden)]
    pub fn share(&mut self, nodes: &'c OdrNodes, rank: u64) {
        self.odr = Some((nodes, rank));
    }

    /// What `!number` stands for, whether or not it is defined yet.
    #[inline]
    pub fn reference(&mut self, number: u32) -> MdRef {
        self.lookup(number).unwrap_or_else(|| {
            let promise = self.promise(Slot::Forward { number });
            self.bind(number, promise);
            promise
        })
    }

    /// Gives `number` its meaning.
    #[inline]
    pub fn define(&mut self, number: u32, meaning: MdRef) -> Result<(), Redefined> {
        if let Some(earlier) = self.lookup(number) {
            match earlier.resolved().is_none().then(|| &mut self.slots[earlier.slot()]) {
                Some(slot) if matches!(*slot, Slot::Forward { number: n } if n == number) => {
                    // A number defined as itself stays undefined.
                    if meaning == earlier {
                        return Ok(());
                    }
                    *slot = Slot::Same(meaning);
                }
                _ => return Err(Redefined),
            }
        }
        self.bind(number, meaning);
        Ok(())
    }

    /// The metadata behind a reference, if it exists yet: after `finish`, it always does.
    #[inline]
    pub fn get(&self, reference: MdRef) -> Option<Md> {
        self.follow(reference).resolved()
    }

    /// The metadata numbered `number`, if it exists yet.
    #[doc(hidden)]
    #[inline]
    pub fn numbered(&self, number: u32) -> Option<Md> {
        self.get(self.lookup(number)?)
    }

    /// Adds a node.
    pub fn add_node(&mut self, draft: &NodeDraft) -> MdRef {
        let NodeDraft { kind, distinct, ref words } = *draft;
        if kind == NodeKind::CompositeType
            && let Some(merged) = self.add_identified_type(draft)
        {
            return merged.into();
        }
        if distinct {
            return self.add_distinct(kind, words).into();
        }
        if MdRef::first_pending(kind, words, 0).is_none() {
            let store = &self.context.metadata;
            let md = store.unique_node(kind, words, || store.add_node(kind, false, words));
            if self.is_shared_member(kind, words) {
                self.offers.push((md, draft.clone()));
            }
            return md.into();
        }
        let start = self.words.len() as u32;
        self.words.extend_from_slice(words);
        self.promise(Slot::Node { kind, start, end: self.words.len() as u32 })
    }

    /// Adds a location.
    #[inline]
    pub fn add_location(&mut self, location: Location<MdRef>) -> MdRef {
        let Location { scope, inlined_at, .. } = location;
        if scope.resolved().is_some() && inlined_at.is_none_or(|at| at.resolved().is_some()) {
            let location = location.with_references(scope.0, inlined_at.map(|at| at.0));
            return self.context.location(location).into();
        }
        if location.distinct {
            let md = self.reserve_location(&location);
            let words = &self.context.metadata.locations.get(md.payload()).references;
            self.patches.extend(words.iter().zip([Some(scope), inlined_at]));
            return md.into();
        }
        self.locations.push(location);
        self.promise(Slot::Location { index: self.locations.len() as u32 - 1 })
    }

    /// Resolves everything added so far. More may be added afterwards.
    ///
    /// On an error, which names the lowest undefined number, nothing is resolved.
    pub fn finish(&mut self) -> Result<(), Undefined> {
        let undefined = self.slots[self.finished..].iter().filter_map(|slot| match *slot {
            Slot::Forward { number } => Some(number),
            _ => None,
        });
        if let Some(number) = undefined.min() {
            return Err(Undefined(number));
        }
        let mut stack = Vec::new();
        for slot in self.finished..self.slots.len() {
            self.resolve(slot, &mut stack);
        }
        self.finished = self.slots.len();
        for (word, reference) in std::mem::take(&mut self.patches) {
            word.store(Md::word(reference.and_then(|reference| self.get(reference))), Relaxed);
        }
        (self.words, self.locations) = Default::default();
        self.make_offers();
        Ok(())
    }

    #[inline]
    fn is_shared_member(&self, kind: NodeKind, words: &[u32]) -> bool {
        self.odr.is_some() && self.context.metadata.member_identity(kind, |position| words[position]).is_some()
    }

    fn make_offers(&mut self) {
        let Some((nodes, rank)) = self.odr.filter(|_| !self.offers.is_empty()) else { return };
        let mut offers = std::mem::take(&mut self.offers);
        for (_, NodeDraft { kind, words, .. }) in &mut offers {
            let mut start = 0;
            while let Some(position) = MdRef::first_pending(*kind, words, start) {
                words[position] = Md::word(Md::from_word(words[position]).and_then(|promise| self.get(MdRef(promise))));
                start = position + 1;
            }
        }
        nodes.offer(self.context, rank, &offers);
    }

    #[inline]
    fn lookup(&self, number: u32) -> Option<MdRef> {
        let found = match self.dense.get(number as usize) {
            Some(&Some(found)) => found,
            _ => *self.sparse.get(&number)?,
        };
        Some(self.follow(found))
    }

    #[inline]
    fn bind(&mut self, number: u32, meaning: MdRef) {
        self.numbers_seen += 1;
        let index = number as usize;
        if index >= self.dense.len() && index < 4 * self.numbers_seen + (1 << 16) {
            self.dense.resize(index + 1, None);
        }
        match self.dense.get_mut(index) {
            Some(entry) => *entry = Some(meaning),
            None => _ = self.sparse.insert(number, meaning),
        }
    }

    #[inline]
    fn follow(&self, mut reference: MdRef) -> MdRef {
        while reference.resolved().is_none()
            && let Slot::Same(other) = self.slots[reference.slot()]
        {
            reference = other;
        }
        reference
    }

    fn promise(&mut self, slot: Slot) -> MdRef {
        self.slots.push(slot);
        MdRef(Md::new(tag::PENDING, self.slots.len() as u32 - 1))
    }

    /// Creates a distinct node now, with null in place of each promise until `finish`.
    fn add_distinct(&mut self, kind: NodeKind, words: &[u32]) -> Md {
        let store = &self.context.metadata;
        let node = store.node(store.add_node(kind, true, words));
        let mut start = 0;
        while let Some(position) = MdRef::first_pending(kind, words, start) {
            let word = &node.record.words[position];
            self.patches.push((word, Md::from_word(word.swap(0, Relaxed)).map(MdRef)));
            start = position + 1;
        }
        node.md()
    }

    /// The one node for a composite type's `identifier`: its first definition, or failing that its
    /// first declaration. `None` if the type has no identifier or reuses one under another tag.
    fn add_identified_type(&mut self, draft: &NodeDraft) -> Option<Md> {
        let identifier = self.get(draft.get(Field::Identifier)?)?.as_str()?;
        if let Some((nodes, _)) = self.odr {
            let md = nodes.type_node(self.context, identifier, draft);
            self.offers.push((md, draft.clone()));
            return Some(md);
        }
        let Some(&known) = self.identified_types.get(&identifier) else {
            let md = self.add_distinct(draft.kind, &draft.words);
            self.identified_types.insert(identifier, md);
            return Some(md);
        };
        let node = self.context.metadata.node(known);
        if node.int(Field::Tag) != draft.int(Field::Tag) {
            return None;
        }
        if node.int(Field::Flags) & !draft.int(Field::Flags) & dwarf::DIFlagFwdDecl != 0 {
            for (position, (word, &new)) in node.record.words.iter().zip(&draft.words).enumerate() {
                if draft.kind.schema().holds_metadata(position) {
                    self.patches.push((word, Md::from_word(new).map(MdRef)));
                } else {
                    word.store(new, Relaxed);
                }
            }
        }
        Some(known)
    }

    /// Creates a location whose references are yet to be filled in.
    fn reserve_location(&self, location: &Location<MdRef>) -> Md {
        let placeholder = self.context.md_string("");
        self.context.metadata.add_location(&location.with_references(placeholder, None))
    }

    /// Interns what `root` promises, after everything that it refers to.
    fn resolve(&mut self, root: usize, stack: &mut Vec<Frame>) {
        if matches!(self.slots[root], Slot::Same(_)) {
            return;
        }
        self.open(root, stack);
        while let Some(frame) = stack.last_mut() {
            let Some(operand) = self.next_promise(frame) else {
                let frame = stack.pop().expect("the loop has just seen it");
                self.slots[frame.slot] = Slot::Same(self.intern(&frame).into());
                continue;
            };
            let operand = self.follow(operand);
            let md = match operand.resolved() {
                Some(md) => md,
                None => match self.slots[operand.slot()] {
                    Slot::Open { depth } => self.reserve(&mut stack[depth as usize]),
                    _ => {
                        self.open(operand.slot(), stack);
                        continue;
                    }
                },
            };
            self.keep_promise(stack.last().expect("nothing was popped"), md);
        }
    }

    fn open(&mut self, slot: usize, stack: &mut Vec<Frame>) {
        let open = Slot::Open { depth: stack.len() as u32 };
        let waiting = std::mem::replace(&mut self.slots[slot], open);
        stack.push(Frame { slot, waiting, next: 0, reserved: None });
    }

    /// Moves the frame on to its next operand that is still a promise.
    fn next_promise(&self, frame: &mut Frame) -> Option<MdRef> {
        match frame.waiting {
            Slot::Node { kind, start, end } => {
                let words = &self.words[start as usize..end as usize];
                frame.next = MdRef::first_pending(kind, words, frame.next)?;
                Md::from_word(words[frame.next]).map(MdRef)
            }
            Slot::Location { index } => {
                let Location { scope, inlined_at, .. } = self.locations[index as usize];
                [Some(scope), inlined_at].into_iter().flatten().find(|md| md.resolved().is_none())
            }
            _ => unreachable!("only nodes and locations are opened"),
        }
    }

    /// Puts `md` in place of the promise that `next_promise` found.
    fn keep_promise(&mut self, frame: &Frame, md: Md) {
        match frame.waiting {
            Slot::Node { start, .. } => self.words[start as usize + frame.next] = md.0.get(),
            Slot::Location { index } => match &mut self.locations[index as usize] {
                Location { scope, .. } if scope.resolved().is_none() => *scope = md.into(),
                Location { inlined_at, .. } => *inlined_at = Some(md.into()),
            },
            _ => unreachable!("only nodes and locations are opened"),
        }
    }

    /// Gives an open frame its identity early, because one of its descendants refers to it.
    /// One that refers to itself directly becomes distinct.
    fn reserve(&self, frame: &mut Frame) -> Md {
        let slot = frame.slot;
        let is_self = |md: MdRef| self.follow(md) == MdRef(Md::new(tag::PENDING, slot as u32));
        *frame.reserved.get_or_insert_with(|| match frame.waiting {
            Slot::Node { kind, start, end } => {
                let words = &self.words[start as usize..end as usize];
                let distinct = words.iter().enumerate().any(|(position, &word)| {
                    kind.schema().holds_metadata(position) && Md::from_word(word).map(MdRef).is_some_and(is_self)
                });
                self.context.metadata.add_node(kind, distinct, &vec![0; words.len()])
            }
            Slot::Location { index } => {
                let location = self.locations[index as usize];
                let distinct = is_self(location.scope) || location.inlined_at.is_some_and(is_self);
                self.reserve_location(&Location { distinct, ..location })
            }
            _ => unreachable!("only nodes and locations are opened"),
        })
    }

    /// Creates the metadata of a frame whose operands are all resolved.
    fn intern(&mut self, frame: &Frame) -> Md {
        let store = &self.context.metadata;
        match (frame.waiting, frame.reserved) {
            (Slot::Node { kind, start, end }, reserved) => {
                let words = &self.words[start as usize..end as usize];
                let is_shared = self.is_shared_member(kind, words);
                let Some(md) = reserved else {
                    let md = store.unique_node(kind, words, || store.add_node(kind, false, words));
                    if is_shared {
                        self.offers.push((md, NodeDraft { kind, distinct: false, words: words.into() }));
                    }
                    return md;
                };
                let node = store.node(md);
                for (word, &value) in node.record.words.iter().zip(words) {
                    word.store(value, Relaxed);
                }
                // Whether another file then found a shared member would depend on timing.
                if !node.is_distinct() && !is_shared {
                    store.unique_node(kind, words, || md);
                }
                md
            }
            (Slot::Location { index }, reserved) => {
                let waiting = self.locations[index as usize];
                let location = waiting.with_references(waiting.scope.0, waiting.inlined_at.map(|at| at.0));
                let Some(md) = reserved else { return self.context.location(location).into() };
                let record = store.locations.get(md.payload());
                record.references[0].store(location.scope.0.get(), Relaxed);
                record.references[1].store(Md::word(location.inlined_at), Relaxed);
                if !record.get().distinct {
                    store.unique_location(&location, || md);
                }
                md
            }
            _ => unreachable!("only nodes and locations are opened"),
        }
    }
}
