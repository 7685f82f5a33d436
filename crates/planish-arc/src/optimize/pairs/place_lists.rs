//! Sorted lists of places, with removal by tombstones.

use std::cell::Cell;
use std::ops::Range;

use super::numbering::Place;

/// A list of places for each of a dense range of groups, all in one array.
pub(super) struct PlaceLists<T> {
    /// Where each group starts in `entries`, then where the last one ends.
    starts: Vec<u32>,
    entries: Vec<Entry<T>>,
}

#[derive(Clone)]
struct Entry<T> {
    place: Place,
    mark: T,
    /// How many entries are known to be removed, from this one on and from this one back. Zero until it is.
    removed_ahead: Cell<u32>,
    removed_behind: Cell<u32>,
}

impl<T: Copy> PlaceLists<T> {
    /// Each group's members must come in order.
    pub(super) fn new(groups: usize, members: &[(u32, Place, T)]) -> Self {
        let entry = |&(_, place, mark): &(u32, Place, T)| Entry {
            place,
            mark,
            removed_ahead: 0.into(),
            removed_behind: 0.into(),
        };
        let mut starts = vec![0; groups + 1];
        for &(group, ..) in members {
            starts[group as usize] += 1;
        }
        for group in 1..=groups {
            starts[group] += starts[group - 1];
        }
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
        let entry = &rest[skip_removed(rest.len(), |offset| &rest[offset].removed_ahead)?];
        (entry.place < places.end).then_some((entry.place, entry.mark))
    }

    /// The last member of `group` among `places`.
    #[inline]
    pub(super) fn last(&self, group: u32, places: Range<Place>) -> Option<(Place, T)> {
        let all = (!places.is_empty()).then(|| self.group(group))?;
        let count = all.partition_point(|entry| entry.place < places.end);
        let back = |offset: usize| &all[count - 1 - offset];
        let entry = back(skip_removed(count, |offset| &back(offset).removed_behind)?);
        (entry.place >= places.start).then_some((entry.place, entry.mark))
    }

    /// Takes `place` out of `group`, if it is there.
    pub(super) fn remove(&mut self, group: u32, place: Place) {
        let all = self.group(group);
        let rest = &all[all.partition_point(|entry| entry.place < place)..];
        for entry in rest.iter().take_while(|entry| entry.place == place) {
            entry.removed_ahead.set(1);
            entry.removed_behind.set(1);
        }
    }
}

/// The offset of the first of `count` entries that is not removed. It compresses the path to that entry, so a
/// long run of tombstones is not crossed twice.
#[inline]
fn skip_removed<'a>(count: usize, removed: impl Fn(usize) -> &'a Cell<u32>) -> Option<usize> {
    let mut found = 0;
    while found < count && removed(found).get() > 0 {
        found += removed(found).get() as usize;
    }
    let mut passed = 0;
    while passed < found {
        passed += removed(passed).replace((found - passed) as u32) as usize;
    }
    (found < count).then_some(found)
}
