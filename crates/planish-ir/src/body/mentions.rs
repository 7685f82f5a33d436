//! Where a body names globals. Constants have no use lists, so this summary stands in for theirs.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::{Aspect, Body, Inst, Snapshot, Use};
use crate::Global;

#[derive(Clone, Copy)]
struct Mention {
    global: Global,
    user: u32,
    operand: u32,
}

/// The mentions as they were when last asked for.
#[derive(Default)]
pub(super) struct Mentions(Mutex<Option<(Snapshot, Arc<[Mention]>)>>);

impl Body {
    /// Each global that an operand is or contains, with that operand, in the order they print. Debug records do not
    /// count. The body is only read again once its code has changed.
    pub fn mentioned_globals(&self) -> impl Iterator<Item = (Global, Use)> + use<> {
        let mut known = self.mentions.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.take_if(|(snapshot, _)| !snapshot.is_current(self));
        let (_, mentions) = known.get_or_insert_with(|| (self.snapshot(Aspect::Code), self.find_mentions().into()));
        let (mentions, stamp) = (Arc::clone(mentions), self.stamp);
        (0..mentions.len()).map(move |at| {
            let Mention { global, user, operand } = mentions[at];
            (global, Use { user: Inst { index: user, stamp }, index: operand as usize })
        })
    }

    fn find_mentions(&self) -> Vec<Mention> {
        let mut found = Vec::new();
        for user in self.all_insts() {
            for (operand, value) in (0..).zip(self.operands(user)) {
                if let Some(global) = value.as_global() {
                    found.push(Mention { global, user: user.index, operand });
                } else if let Some(constant) = value.as_const().filter(|&constant| self.cx.mentions_global(constant)) {
                    let note = |global| found.push(Mention { global, user: user.index, operand });
                    self.cx.for_each_global_in(constant, &mut FxHashSet::default(), note);
                }
            }
        }
        found
    }
}
