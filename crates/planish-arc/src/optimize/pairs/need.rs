//! Where in a span its count is needed: after something that may release the object, and before a use of it.

use super::index::Event;
use super::layout::Place;
use super::span::{End, Span, Walker};

/// What holds in one piece of a span.
#[derive(Clone, Copy, Default)]
pub(super) struct Need {
    pub(super) first_threat: Option<Place>,
    pub(super) last_use: Option<Place>,
    /// A threat on some path from a retain to the start of the piece.
    pub(super) threat_before: Option<Place>,
    /// A use, or a precise release, on some path from its end.
    pub(super) use_after: Option<Place>,
    is_stretch: bool,
}

impl Need {
    pub(super) fn at_start(&self) -> bool {
        self.threat_before.is_some() && self.last_use.or(self.use_after).is_some()
    }

    pub(super) fn at_end(&self) -> bool {
        self.threat_before.or(self.first_threat).is_some() && self.use_after.is_some()
    }

    /// A threat and a later use, if the count is needed anywhere in the piece. A call that is both is no hazard: the
    /// callee retains what it wants to keep.
    pub(super) fn hazard(&self) -> Option<(Place, Place)> {
        let within = self.first_threat.zip(self.last_use).filter(|(threat, used)| threat < used || self.is_stretch);
        within.or(self.first_threat.zip(self.use_after)).or(self.threat_before.zip(self.last_use.or(self.use_after)))
    }
}

pub(super) fn needs(walker: &Walker, span: &Span) -> Vec<Need> {
    let local = span.pieces.iter().map(|piece| Need {
        first_threat: walker.index.first_threat(piece.places.clone()),
        last_use: walker.index.last_use(walker.object, piece.places.clone()),
        threat_before: None,
        use_after: if let End::Event(place, Event::Release { is_precise: true }) = piece.tail {
            Some(place)
        } else {
            None
        },
        is_stretch: piece.is_stretch(),
    });
    let mut needs: Vec<Need> = local.collect();
    if span.edges.is_empty() {
        return needs;
    }
    let threats = spread(span.edges.clone(), needs.len(), |piece| needs[piece].first_threat);
    let backward = span.edges.iter().map(|&(from, to)| (to, from)).collect();
    let uses = spread(backward, needs.len(), |piece| needs[piece].last_use.or(needs[piece].use_after));
    for (need, (threat, used)) in needs.iter_mut().zip(threats.into_iter().zip(uses)) {
        (need.threat_before, need.use_after) = (threat, need.use_after.or(used));
    }
    needs
}

/// For each of the `pieces`, the source in one from which one or more `edges` lead to it.
pub(super) fn spread(
    mut edges: Vec<(usize, usize)>,
    pieces: usize,
    source_in: impl Fn(usize) -> Option<Place>,
) -> Vec<Option<Place>> {
    edges.sort_unstable();
    let (mut reached, mut pending) = (vec![None; pieces], Vec::with_capacity(pieces));
    pending.extend((0..pieces).filter_map(|piece| Some((piece, source_in(piece)?))));
    while let Some((piece, source)) = pending.pop() {
        let first = edges.partition_point(|&(from, _)| from < piece);
        for &(_, to) in edges[first..].iter().take_while(|&&(from, _)| from == piece) {
            if reached[to].is_none() {
                reached[to] = Some(source);
                pending.extend(source_in(to).is_none().then_some((to, source)));
            }
        }
    }
    reached
}
