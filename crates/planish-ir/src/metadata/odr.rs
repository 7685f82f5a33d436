//! The one-definition rule for debug information that several files bring into one context, on any threads.
//!
//! An identified type, and each of its members, is one node however many files describe it. Which file makes the node
//! depends on timing, so each file also offers its description, and that of the lowest rank is the one that stays.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Field, Md, NodeDraft, NodeKind, dwarf};
use crate::{Context, Str};

/// The nodes that the files of one link share.
#[derive(Default)]
pub struct OdrNodes {
    /// By identifier and tag.
    types: Mutex<FxHashMap<(Str, u32), Md>>,
    /// Whether each node's present description only declares it, and its rank.
    ranks: Mutex<FxHashMap<Md, (bool, u64)>>,
}

impl OdrNodes {
    /// The node for the type that `draft` describes. Until an offer is made, it has only its tag and `identifier`.
    pub(super) fn type_node(&self, cx: &Context, identifier: Str, draft: &NodeDraft) -> Md {
        let tag = draft.int(Field::Tag);
        *self.types.lock().unwrap_or_else(PoisonError::into_inner).entry((identifier, tag)).or_insert_with(|| {
            let mut shell = NodeDraft::new(NodeKind::CompositeType);
            shell.set_int(Field::Tag, tag).set(Field::Identifier, Some(identifier));
            cx.metadata.add_node(shell.kind, true, &shell.words)
        })
    }

    /// Gives each node its description, unless it has one of no higher rank. A definition beats any declaration.
    pub(super) fn offer(&self, cx: &Context, rank: u64, offers: &[(Md, NodeDraft)]) {
        let mut ranks = self.ranks.lock().unwrap_or_else(PoisonError::into_inner);
        for (md, draft) in offers {
            let rank = (draft.int(Field::Flags) & dwarf::DIFlagFwdDecl != 0, rank);
            let best = ranks.entry(*md).or_insert((true, u64::MAX));
            if rank < *best {
                *best = rank;
                // Other threads read only the fields that identify the node, and all descriptions agree on those.
                for (word, &value) in cx.metadata.node(*md).record.words.iter().zip(&draft.words) {
                    word.store(value, Relaxed);
                }
            }
        }
    }
}
