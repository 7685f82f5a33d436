//! Provenance analysis: which objects a pointer may be derived from.
//!
//! This is not alias analysis. Two arguments may be the same object, but ARC keeps each alive separately, so a use of
//! one does not depend on a retain of the other.

use planish_ir::{Body, CastOp, Op, Symbols, Value};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::identity::copied_from;
use super::{ArcCall, may_be_counted};

/// How many values a search for origins looks at, and how many uses a search for a store.
const MAX_VISITED: usize = 64;

/// Where a pointer may have come from, through offsets, casts, phis and selects.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// The arguments and call results among them.
    pub named: SmallVec<[Value; 2]>,
    /// Whether it may have been read from memory.
    pub is_loaded: bool,
    /// Whether it may be anything at all.
    pub is_unknown: bool,
}

impl Origins {
    /// Where `pointer` may have come from. Static and stack storage is left out.
    pub fn of(symbols: &Symbols, body: &Body, pointer: Value) -> Self {
        trace(symbols, body, pointer).unwrap_or(Self { is_unknown: true, ..Self::default() })
    }
}

/// Remembers which origins are stored. It stays right while edits only add, move and erase ARC calls.
#[derive(Default)]
pub struct Provenance {
    /// By [`Value::local_index`].
    stored: Vec<Option<bool>>,
}

impl Provenance {
    /// Whether a load may give a pointer with these origins: it is loaded itself, or this function may store it.
    pub fn is_in_memory(&mut self, body: &Body, origins: &Origins) -> bool {
        if self.stored.len() < body.value_capacity() {
            self.stored.resize(body.value_capacity(), None);
        }
        let is_stored = |&origin: &Value| {
            origin.local_index().is_none_or(|index| *self.stored[index].get_or_insert_with(|| is_stored(body, origin)))
        };
        origins.is_loaded || origins.named.iter().any(is_stored)
    }
}

fn trace(symbols: &Symbols, body: &Body, pointer: Value) -> Option<Origins> {
    let mut origins = Origins::default();
    let mut seen: SmallVec<[Value; 8]> = smallvec![pointer];
    let mut next = 0;
    while let Some(&value) = seen.get(next) {
        next += 1;
        let mut visit = |source| {
            if !seen.contains(&source) {
                seen.push(source);
            }
            seen.len() <= MAX_VISITED
        };
        let is_traced = match body.definition(value) {
            _ if !body.ty(value).is_ptr() => false,
            _ if !may_be_counted(symbols, body, value) => true,
            Some((inst, _)) if let Some(source) = copied_from(body, inst) => visit(source),
            Some((inst, Op::Gep(_) | Op::Freeze | Op::Cast(CastOp::AddrSpaceCast))) => visit(body.operand(inst, 0)),
            Some((inst, Op::Select)) => body.operands(inst).skip(1).all(visit),
            Some((inst, Op::Phi)) => body.incoming(inst).all(|(input, _)| visit(input)),
            Some((inst, Op::Load(_))) if !holds_static_data(symbols, body.operand(inst, 0)) => {
                origins.is_loaded = true;
                true
            }
            None | Some((_, Op::Load(_) | Op::Call(..) | Op::Invoke(_))) => {
                origins.named.push(value);
                true
            }
            Some(_) => false,
        };
        if !is_traced {
            return None;
        }
    }
    Some(origins)
}

/// Whether what is at `address` is fixed before the program starts: a constant, a selector or a class.
fn holds_static_data(symbols: &Symbols, address: Value) -> bool {
    const SECTIONS: [&str; 5] =
        ["__objc_selrefs", "__message_refs", "__objc_classrefs", "__objc_superrefs", "__cstring"];
    address.as_global().map(|global| symbols.global(global)).is_some_and(|global| {
        let mut words = symbols.str(global.section).split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        global.as_variable().is_some_and(|variable| variable.constant)
            || words.any(|word| SECTIONS.iter().any(|section| section.as_bytes() == word))
    })
}

/// Whether this function may write `origin` to memory. A callee that keeps it takes a count of its own.
fn is_stored(body: &Body, origin: Value) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending: SmallVec<[Value; 8]> = smallvec![origin];
    while let Some(pointer) = pending.pop() {
        for operand in body.uses(pointer) {
            let passes_on = match body.op(operand.user) {
                Op::Store(_) if operand.index == 0 => return true,
                Op::Store(_) | Op::Load(_) | Op::ICmp(_) | Op::Ret | Op::Invoke(_) => false,
                Op::Call(..) => ArcCall::of(body, operand.user).is_some_and(ArcCall::returns_argument),
                Op::Phi | Op::Select | Op::Gep(_) | Op::Freeze | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
                    true
                }
                _ => return true,
            };
            if passes_on && body.has_uses(operand.user) && seen.insert(operand.user) {
                pending.push(operand.user.into());
            }
        }
        if seen.len() > MAX_VISITED {
            return true;
        }
    }
    false
}
