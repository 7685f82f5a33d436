//! Finds where a span's retain is needed: between a possible decrement and a later use.

use super::index::Event;
use super::numbering::Place;
use super::span::{End, Span, Walker};

/// The dataflow facts of one segment of a span.
#[derive(Clone, Copy, Default)]
pub(super) struct Need {
    pub(super) first_decrement: Option<Place>,
    pub(super) last_use: Option<Place>,
    /// A decrement on some path from a retain to the start of the segment.
    pub(super) decrement_before: Option<Place>,
    /// A use, or a precise release, on some path from its end.
    pub(super) use_after: Option<Place>,
    is_region: bool,
}

impl Need {
    pub(super) fn at_start(&self) -> bool {
        self.decrement_before.is_some() && self.last_use.or(self.use_after).is_some()
    }

    pub(super) fn at_end(&self) -> bool {
        self.decrement_before.or(self.first_decrement).is_some() && self.use_after.is_some()
    }

    /// A decrement and a later use, if the count is needed anywhere in the segment. A call that is both is no hazard:
    /// the callee retains what it wants to keep.
    pub(super) fn hazard(&self) -> Option<(Place, Place)> {
        let within =
            self.first_decrement.zip(self.last_use).filter(|(decrement, used)| decrement < used || self.is_region);
        within
            .or(self.first_decrement.zip(self.use_after))
            .or(self.decrement_before.zip(self.last_use.or(self.use_after)))
    }
}

pub(super) fn needs(walker: &Walker, span: &Span) -> Vec<Need> {
    let local = span.segments.iter().map(|segment| Need {
        first_decrement: walker.index.first_decrement(segment.places.clone()),
        last_use: walker.index.last_use(walker.object, segment.places.clone()),
        decrement_before: None,
        use_after: if let End::Event(place, Event::Release { is_precise: true }) = segment.tail {
            Some(place)
        } else {
            None
        },
        is_region: segment.is_region(),
    });
    let mut needs: Vec<Need> = local.collect();
    if span.edges.is_empty() {
        return needs;
    }
    let decrements = propagate(span.edges.clone(), needs.len(), |segment| needs[segment].first_decrement);
    let backward = span.edges.iter().map(|&(from, to)| (to, from)).collect();
    let uses = propagate(backward, needs.len(), |segment| needs[segment].last_use.or(needs[segment].use_after));
    for (need, (decrement, used)) in needs.iter_mut().zip(decrements.into_iter().zip(uses)) {
        (need.decrement_before, need.use_after) = (decrement, need.use_after.or(used));
    }
    needs
}

/// Propagates sources along `edges`. For each of the `segments`, returns a source that reaches it by at least one edge.
pub(super) fn propagate(
    mut edges: Vec<(usize, usize)>,
    segments: usize,
    source_in: impl Fn(usize) -> Option<Place>,
) -> Vec<Option<Place>> {
    edges.sort_unstable();
    let (mut reached, mut pending) = (vec![None; segments], Vec::with_capacity(segments));
    pending.extend((0..segments).filter_map(|segment| Some((segment, source_in(segment)?))));
    while let Some((segment, source)) = pending.pop() {
        let first = edges.partition_point(|&(from, _)| from < segment);
        for &(_, to) in edges[first..].iter().take_while(|&&(from, _)| from == segment) {
            if reached[to].is_none() {
                reached[to] = Some(source);
                if source_in(to).is_none() {
                    pending.push((to, source));
                }
            }
        }
    }
    reached
}
