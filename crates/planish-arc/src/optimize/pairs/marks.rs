//! Sorted lists of places, which only ever lose members.

use std::cell::Cell;
use std::ops::Range;

use super::layout::Place;

/// A list of places for each of a dense range of groups, all in one array.
pub(super) struct Marks<T> {
    /// Where each group starts in `entries`, then where the last one ends.
    starts: Vec<u32>,
    entries: Vec<Entry<T>>,
}

#[derive(Clone)]
struct Entry<T> {
    place: Place,
    mark: T,
    /// How many entries are known to be removed, from this one on and from this one back. Zero until it is.
    gone_ahead: Cell<u32>,
    gone_behind: Cell<u32>,
}

impl<T: Copy> Marks<T> {
    /// Each group's members must come in order.
    pub(super) fn new(groups: usize, members: &[(u32, Place, T)]) -> Self {
        let entry =
            |&(_, place, mark): &(u32, Place, T)| Entry { place, mark, gone_ahead: 0.into(), gone_behind: 0.into() };
        let mut starts = vec![0; groups + 1];
        members.iter().for_each(|&(group, ..)| starts[group as usize] += 1);
        (1..=groups).for_each(|group| starts[group] += starts[group - 1]);
        // Each start is now its group's end, and comes down as the group is filled from the back.
        let mut entries: Vec<_> = members.iter().map(entry).collect();
        for member in members.iter().rev() {
            let start = &mut starts[member.0 as usize];
            *start -= 1;
            entries[*start as usize] = entry(member);
        }
        Self { starts, entries }
    }

    #[inline]
    fn group(&self, group: u32) -> &[Entry<T>] {
        &self.entries[self.starts[group as usize] as usize..self.starts[group as usize + 1] as usize]
    }

    /// The first member of `group` among `places`.
    #[inline]
    pub(super) fn first(&self, group: u32, places: Range<Place>) -> Option<(Place, T)> {
        let all = (!places.is_empty()).then(|| self.group(group))?;
        let rest = &all[all.partition_point(|entry| entry.place < places.start)..];
        let entry = &rest[skip_gone(rest.len(), |offset| &rest[offset].gone_ahead)?];
        (entry.place < places.end).then_some((entry.place, entry.mark))
    }

    /// The last member of `group` among `places`.
    #[inline]
    pub(super) fn last(&self, group: u32, places: Range<Place>) -> Option<(Place, T)> {
        let all = (!places.is_empty()).then(|| self.group(group))?;
        let count = all.partition_point(|entry| entry.place < places.end);
        let back = |offset: usize| &all[count - 1 - offset];
        let entry = back(skip_gone(count, |offset| &back(offset).gone_behind)?);
        (entry.place >= places.start).then_some((entry.place, entry.mark))
    }

    /// Takes `place` out of `group`, if it is there.
    pub(super) fn remove(&mut self, group: u32, place: Place) {
        let all = self.group(group);
        let rest = &all[all.partition_point(|entry| entry.place < place)..];
        for entry in rest.iter().take_while(|entry| entry.place == place) {
            entry.gone_ahead.set(1);
            entry.gone_behind.set(1);
        }
    }
}

/// The offset of the first of `count` entries that is not removed. Those on the way learn how far off it is, so a
/// long run is not crossed twice.
#[inline]
fn skip_gone<'a>(count: usize, gone: impl Fn(usize) -> &'a Cell<u32>) -> Option<usize> {
    let mut found = 0;
    while found < count && gone(found).get() > 0 {
        found += gone(found).get() as usize;
    }
    let mut passed = 0;
    while passed < found {
        passed += gone(passed).replace((found - passed) as u32) as usize;
    }
    (found < count).then_some(found)
}
