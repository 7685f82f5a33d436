//! What `!tbaa` promises: that no byte is accessed as two types that cannot alias.
//!
//! C lets a store change the type of allocated memory, yet LLVM may reorder accesses of unlike types all the same. So
//! the source of a comparison must keep to one type for each byte, while elsewhere a load must fit the latest store.

use planish_analysis::types_may_alias;
use planish_ir::{Context, Int, Md};
use rustc_hash::FxHashMap;

use super::Byte;
use crate::value::Mode;

/// Numbers the sets of tags that bytes have been accessed with. 0 is the empty set.
pub(crate) struct Types {
    sets: Vec<Vec<Md>>,
    numbers: FxHashMap<Vec<Md>, u16>,
    /// The set after an access with a tag, a write or not; `None` if the access is not allowed.
    transitions: FxHashMap<(u16, Md, bool), Option<u16>>,
}

impl Types {
    pub(crate) fn new() -> Self {
        Self { sets: vec![Vec::new()], numbers: FxHashMap::default(), transitions: FxHashMap::default() }
    }

    /// Whether `tag` is in the newer format, where a type starts with its parent rather than its name.
    pub(crate) fn has_sizes(cx: &Context, tag: Md) -> bool {
        tag.items(cx).next().and_then(|base| base.items(cx).next()).is_some_and(|first| first.as_str().is_none())
    }

    /// Whether no byte has had a type.
    #[inline]
    pub(crate) fn is_unused(&self) -> bool {
        self.sets.len() == 1
    }

    /// Records an access to `bytes`, and tells whether their types allow it.
    #[inline]
    pub(crate) fn access(&mut self, cx: &Context, mode: Mode, bytes: &mut [Byte], tag: Md, is_write: bool) -> bool {
        let mut last = None;
        for byte in bytes {
            let next = match last {
                Some((set, next)) if set == byte.types => next,
                _ => match self.transition(cx, mode, byte.types, tag, is_write) {
                    Some(next) => next,
                    None => return false,
                },
            };
            last = Some((byte.types, next));
            byte.types = next;
        }
        true
    }

    #[inline]
    fn transition(&mut self, cx: &Context, mode: Mode, set: u16, tag: Md, is_write: bool) -> Option<u16> {
        if let Some(&next) = self.transitions.get(&(set, tag, is_write)) {
            return next;
        }
        let tags = &self.sets[usize::from(set)];
        let next = match mode {
            Mode::Program | Mode::Target if is_write => Some(self.number(vec![tag])),
            _ if !tags.iter().all(|&earlier| earlier == tag || may_alias(cx, mode, earlier, tag)) => None,
            Mode::Source if !tags.contains(&tag) => Some(self.number([tags, &[tag][..]].concat())),
            _ => Some(set),
        };
        self.transitions.insert((set, tag, is_write), next);
        next
    }

    /// Once the numbers are used up, new sets count as empty.
    fn number(&mut self, tags: Vec<Md>) -> u16 {
        *self.numbers.entry(tags).or_insert_with_key(|tags| {
            let Ok(number) = u16::try_from(self.sets.len()) else { return 0 };
            self.sets.push(tags.clone());
            number
        })
    }
}

fn may_alias(cx: &Context, mode: Mode, one: Md, other: Md) -> bool {
    // C lets a program access the common initial members of two structs through either, if a union has both. Clang's
    // tags do not say so, so a whole program is held only to the types of its scalars.
    let of_scalar = |tag: Md| match tag.items(cx).nth(1) {
        Some(scalar) if mode == Mode::Program => cx.md_tuple([scalar, scalar, cx.const_int(Int::zero(64)).into()]),
        _ => tag,
    };
    let (one, other) = (of_scalar(one), of_scalar(other));
    // Planish takes nothing from the format with sizes, but LLVM does.
    let is_excused = mode != Mode::Source || !Types::has_sizes(cx, one) && !Types::has_sizes(cx, other);
    is_excused && types_may_alias(cx, one, other)
}
