//! The debug locations of inlined code, and the other metadata that is tied to one copy of it.

use planish_ir::{Attachments, Context, Loc, Location, Md, MdKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::clone::FreshIdentities;

/// The most inlined frames that a location keeps, since every level of inlining copies them all. Deeper code counts
/// as part of the call that leads to it, and its variables are lost.
const MAX_FRAMES: u32 = 128;

/// Rewrites the callee's locations to say that they were inlined at one call.
pub(super) struct InlinedAt<'cx> {
    cx: &'cx Context,
    /// The call's location, made distinct from that of any other call on the same line.
    site: Option<Loc>,
    /// What each location becomes, and how many frames below the call's it is.
    locations: FxHashMap<Loc, (Loc, u32)>,
    identities: FreshIdentities,
}

impl<'cx> InlinedAt<'cx> {
    pub(super) fn new(cx: &'cx Context, call: Option<Loc>) -> Self {
        let site =
            call.map(|call| cx.location(Location { distinct: true, atom_group: 0, atom_rank: 0, ..call.get(cx) }));
        Self { cx, site, locations: FxHashMap::default(), identities: FreshIdentities::default() }
    }

    /// `None` if the call has no location, and so the caller cannot hold the callee's debug information.
    pub(super) fn location(&mut self, loc: Loc) -> Option<Loc> {
        Some(self.relocate(loc)?.0)
    }

    /// Like [`Self::location`], but also `None` if `loc` is too deep to keep its frame.
    pub(super) fn in_own_frame(&mut self, loc: Loc) -> Option<Loc> {
        self.relocate(loc).filter(|&(_, depth)| depth <= MAX_FRAMES).map(|(loc, _)| loc)
    }

    fn relocate(&mut self, loc: Loc) -> Option<(Loc, u32)> {
        let cx = self.cx;
        let chain = std::iter::successors(Some(loc), |inner| inner.inlined_at(cx));
        let new_links: SmallVec<[Loc; 8]> = chain.take_while(|link| !self.locations.contains_key(link)).collect();
        let known = new_links.last().map_or(Some(loc), |last| last.inlined_at(cx));
        let (mut outer, mut depth) =
            known.map_or(Some((self.site?, 0)), |known| self.locations.get(&known).copied())?;
        for link in new_links.into_iter().rev() {
            depth += 1;
            if depth <= MAX_FRAMES {
                outer = cx.location(Location { inlined_at: Some(outer.into()), ..link.get(cx) });
            }
            self.locations.insert(link, (outer, depth));
        }
        Some((outer, depth))
    }

    pub(super) fn assignment(&mut self, id: Md) -> Md {
        self.identities.assignment(self.cx, id)
    }

    fn loop_identity(&mut self, identity: Md) -> Md {
        let (cx, mut identities) = (self.cx, std::mem::take(&mut self.identities));
        let relocate = |property: Md| property.as_loc().map_or(Some(property), |loc| self.location(loc).map(Md::from));
        let copy = identities.of_loop(cx, identity, relocate);
        self.identities = identities;
        copy
    }

    pub(super) fn attachments(&mut self, mut attachments: Attachments) -> Attachments {
        let cx = self.cx;
        if let Some(identity) = attachments.get(cx, MdKind::LOOP) {
            attachments = attachments.with(cx, MdKind::LOOP, self.loop_identity(identity));
        }
        match attachments.get(cx, MdKind::DI_ASSIGN_ID) {
            Some(id) if self.site.is_some() => attachments.with(cx, MdKind::DI_ASSIGN_ID, self.assignment(id)),
            Some(_) => attachments.without(cx, MdKind::DI_ASSIGN_ID),
            None => attachments,
        }
    }
}
