//! Spans: retains and releases of one object that alternate on every path, with the code between them.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::index::{Event, Index};
use super::numbering::{Numbering, Place};

/// The steps that a walk may take even when the function's budget is spent.
const FREE_STEPS: usize = 16;

/// One end of a [`Segment`].
#[derive(Clone, Copy)]
pub(super) enum End {
    Event(Place, Event),
    /// The segment reaches the edge of its block, which has this number.
    Block(u32),
    /// The segment is a region, and this block lies beyond it.
    Beyond(u32),
}

/// Code in which the object has no event: part of a block, or a whole region of blocks.
#[derive(Clone)]
pub(super) struct Segment {
    pub(super) places: Range<Place>,
    pub(super) head: End,
    pub(super) tail: End,
}

impl Segment {
    /// Whether its instructions may run in any order, any number of times.
    pub(super) fn is_region(&self) -> bool {
        matches!(self.head, End::Beyond(_))
    }

    /// A dense, unique key. Up to three segments start where a block ends: the empty one after an `invoke` that
    /// gives the object, a region, and the first of the next block.
    fn key(&self) -> usize {
        let start = match self.head {
            End::Event(..) => 0,
            End::Beyond(_) => 1,
            End::Block(_) => 2,
        };
        3 * self.places.start as usize + start
    }
}

pub(super) struct Span {
    pub(super) segments: Vec<Segment>,
    /// Each edge, as indices into `segments`.
    pub(super) edges: Vec<(usize, usize)>,
    pub(super) retains: Vec<Place>,
    pub(super) releases: Vec<Place>,
    /// By [`Segment::key`], the index in `segments`. It is never cleared, so an entry counts only if that segment
    /// agrees.
    numbers: Vec<u32>,
    /// Room for the neighbours of one segment.
    neighbours: Vec<Segment>,
}

impl Span {
    /// An empty span, with room for those of a typical function.
    pub(super) fn new(numbering: &Numbering) -> Self {
        const TYPICAL_SEGMENTS: usize = 16;
        Self {
            segments: Vec::with_capacity(TYPICAL_SEGMENTS),
            edges: Vec::new(),
            retains: Vec::new(),
            releases: Vec::new(),
            numbers: vec![0; 3 * (numbering.insts.len() + 1)],
            neighbours: Vec::new(),
        }
    }

    /// Empties it, for the next span of the same function.
    fn clear(&mut self) {
        self.segments.clear();
        self.edges.clear();
        self.retains.clear();
        self.releases.clear();
    }

    /// The index of `segment`, which is added if it is new.
    fn add(&mut self, segment: Segment) -> usize {
        let number = &mut self.numbers[segment.key()];
        if self.segments.get(*number as usize).is_none_or(|known| known.key() != segment.key()) {
            *number = self.segments.len() as u32;
            self.segments.push(segment);
        }
        *number as usize
    }
}

/// Why a release is in no span.
#[derive(Clone, Copy)]
pub(super) enum Unpaired {
    /// A path leaves or joins at this place without its retain or release.
    At(Place),
    TooFar,
}

/// Walks the code between one object's events.
pub(super) struct Walker<'a> {
    pub(super) numbering: &'a Numbering,
    pub(super) index: &'a Index,
    pub(super) object: u32,
    /// The steps left for the whole function.
    pub(super) budget: &'a Cell<usize>,
}

impl Walker<'_> {
    /// The segment of `block` that contains `places`, which hold no event.
    fn around(&self, block: u32, places: Range<Place>) -> Segment {
        let whole = self.numbering.places(block);
        let before = self.index.last_event(self.object, whole.start..places.start);
        let after = self.index.first_event(self.object, places.end..whole.end);
        let end =
            |event: Option<(Place, Event)>| event.map_or(End::Block(block), |(place, event)| End::Event(place, event));
        Segment {
            places: before.map_or(whole.start, |(place, _)| place + 1)..after.map_or(whole.end, |(place, _)| place),
            head: end(before),
            tail: end(after),
        }
    }

    fn ending_at(&self, place: Place) -> Segment {
        self.around(self.numbering.block_at(place), place..place)
    }

    fn starting_after(&self, place: Place) -> Segment {
        self.around(self.numbering.block_at(place), place + 1..place + 1)
    }

    fn first_of(&self, block: u32) -> Segment {
        let start = self.numbering.places(block).start;
        self.around(block, start..start)
    }

    fn last_of(&self, block: u32) -> Segment {
        let end = self.numbering.places(block).end;
        self.around(block, end..end)
    }

    fn region(&self, from: u32, to: u32) -> Segment {
        let places = self.numbering.places(from).end..self.numbering.places(to).start;
        Segment { places, head: End::Beyond(from), tail: End::Beyond(to) }
    }

    /// Returns `blocks`, or exhausts the budget if there are more of them than it allows.
    fn within_budget<'a>(&self, blocks: &'a [u32]) -> Result<&'a [u32], Unpaired> {
        if blocks.len() > self.budget.get().max(FREE_STEPS) {
            self.budget.set(0);
            return Err(Unpaired::TooFar);
        }
        Ok(blocks)
    }

    /// Adds the segments that lead to `segment`: none if it starts at an event, or starts the function.
    #[inline]
    fn before(&self, segment: &Segment, found: &mut Vec<Segment>) -> Result<(), Unpaired> {
        let obstacle = || self.index.last_event(self.object, 0..segment.places.start).map(|(place, _)| place);
        match segment.head {
            End::Event(..) => {}
            End::Beyond(block) => found.push(self.last_of(block)),
            End::Block(block) => match self.numbering.skip_back(block, obstacle) {
                Some(start) => found.push(self.region(start, block)),
                None => {
                    let predecessors = self.within_budget(&self.numbering.predecessors[block as usize])?;
                    found.extend(predecessors.iter().map(|&block| self.last_of(block)));
                }
            },
        }
        Ok(())
    }

    /// The mirror image of [`Self::before`].
    #[inline]
    fn after(&self, segment: &Segment, found: &mut Vec<Segment>) -> Result<(), Unpaired> {
        let obstacle = || self.index.first_event(self.object, segment.places.end..Place::MAX).map(|(place, _)| place);
        match segment.tail {
            End::Event(..) => {}
            End::Beyond(block) => found.push(self.first_of(block)),
            End::Block(block) => match self.numbering.skip_forward(block, obstacle) {
                Some(end) => found.push(self.region(block, end)),
                None => {
                    let successors = self.within_budget(&self.numbering.successors[block as usize])?;
                    found.extend(successors.iter().map(|&block| self.first_of(block)));
                }
            },
        }
        Ok(())
    }

    /// Charges `steps` to the budget, and returns whether a walk that has seen `seen` segments may go on.
    fn can_afford(&self, steps: usize, seen: usize) -> bool {
        self.budget.set(self.budget.get().saturating_sub(steps));
        self.budget.get() > 0 || seen + steps <= FREE_STEPS
    }

    /// Fills `span` with the span that `release` ends: all that can be reached from it, forwards and backwards,
    /// without crossing an event. Every way in must be a retain and every way out a release, so the two balance on
    /// each path, and no path is ever counted. On failure, `span` has the calls that fail for the same reason.
    pub(super) fn grow(&self, release: Place, span: &mut Span) -> Result<(), Unpaired> {
        span.clear();
        span.add(self.ending_at(release));
        let mut next = 0;
        while let Some(segment) = span.segments.get(next).cloned() {
            span.neighbours.clear();
            self.before(&segment, &mut span.neighbours)?;
            let before = span.neighbours.len();
            self.after(&segment, &mut span.neighbours)?;
            let all = span.neighbours.len();
            let can_go_on = self.can_afford(all, span.segments.len());
            match segment.tail {
                End::Event(place, Event::Release { .. }) => span.releases.push(place),
                End::Event(place, _) => return Err(Unpaired::At(place)),
                _ if all == before => return Err(Unpaired::At(segment.places.end - 1)),
                _ => {}
            }
            match segment.head {
                End::Event(place, Event::Retain) => span.retains.push(place),
                End::Event(place, _) => return Err(Unpaired::At(place)),
                _ if before == 0 => return Err(Unpaired::At(segment.places.start)),
                _ => {}
            }
            if !can_go_on {
                return Err(Unpaired::TooFar);
            }
            for neighbour in 0..all {
                let number = span.add(span.neighbours[neighbour].clone());
                if neighbour >= before {
                    span.edges.push((next, number));
                }
            }
            next += 1;
        }
        Ok(())
    }

    /// Whether the function has another count of the object throughout `span`: it takes one just before, and the
    /// object is still alive afterwards.
    pub(super) fn is_nested(&self, span: &Span) -> bool {
        let count_escapes = self.index.objects[self.object as usize].count_escapes;
        let is_retained = |segment: &Segment| match segment.head {
            _ if self.index.first_decrement(segment.places.clone()).is_some() => Some(false),
            End::Event(_, event) => Some(matches!(event, Event::Retain | Event::Acquire)),
            _ => None,
        };
        let is_alive = |segment: &Segment| match segment.tail {
            End::Event(_, event) => {
                Some(matches!(event, Event::Release { .. }) || event == Event::Retain && !count_escapes)
            }
            _ => None,
        };
        self.on_all_paths(span.retains.iter().map(|&place| self.ending_at(place)), Self::before, is_retained)
            && self.on_all_paths(span.releases.iter().map(|&place| self.starting_after(place)), Self::after, is_alive)
    }

    /// Whether the first result of `verdict` on every path from `starts` is true.
    fn on_all_paths(
        &self,
        starts: impl Iterator<Item = Segment>,
        step: fn(&Self, &Segment, &mut Vec<Segment>) -> Result<(), Unpaired>,
        verdict: impl Fn(&Segment) -> Option<bool>,
    ) -> bool {
        let (mut pending, mut seen, mut is_proved) = (starts.collect::<Vec<_>>(), FxHashSet::default(), false);
        let mut next = Vec::new();
        while let Some(segment) = pending.pop() {
            match verdict(&segment) {
                Some(true) => is_proved = true,
                Some(false) => return false,
                None => {
                    let is_dead_end = step(self, &segment, &mut next).is_err() || next.is_empty();
                    if is_dead_end || !self.can_afford(next.len(), seen.len()) {
                        return false;
                    }
                    pending.extend(next.drain(..).filter(|segment| seen.insert(segment.key())));
                }
            }
        }
        is_proved
    }
}
