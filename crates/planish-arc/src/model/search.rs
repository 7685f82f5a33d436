//! Backward searches for the instruction that an ARC call depends on.

use planish_ir::{Body, Inst, Op};
use rustc_hash::FxHashSet;

use super::{ArcCall, copied_from};

/// How many instructions and edges one search looks at.
const MAX_STEPS: usize = 256;

/// The nearest instruction before `start` that satisfies `stops`, if it is the same on every path and the two are
/// control equivalent: every path from it reaches `start` before reaching it again.
pub fn sole_before(body: &Body, start: Inst, mut stops: impl FnMut(Inst) -> bool) -> Option<Inst> {
    let (mut found, mut steps) = (None, 0..MAX_STEPS);
    // The blocks whose ends, and whose beginnings, lie between the two.
    let (mut ends, mut beginnings) = (FxHashSet::default(), FxHashSet::default());
    let mut pending = vec![(body.block_of(start), body.prev_inst(start))];
    'paths: while let Some((block, last)) = pending.pop() {
        for inst in std::iter::successors(last, |&inst| body.prev_inst(inst)) {
            if steps.next().is_none() || inst == start {
                return None;
            }
            if stops(inst) {
                if found.replace(inst).is_some() {
                    return None;
                }
                continue 'paths;
            }
        }
        if block == body.entry() {
            return None;
        }
        beginnings.insert(block);
        for predecessor in body.predecessors(block) {
            steps.next()?;
            if ends.insert(predecessor) {
                pending.push((predecessor, body.last_inst(predecessor)));
            }
        }
    }
    found.filter(|_| ends.iter().all(|&block| body.successors(block).all(|next| beginnings.contains(&next))))
}

/// What runs just before `inst`, leaving out what takes no code. At the start of a block, that is an `invoke` that
/// returns there.
pub fn instruction_before(body: &Body, inst: Inst) -> Option<Inst> {
    let is_free = |&earlier: &Inst| match ArcCall::of(body, earlier) {
        Some(kind) => kind == ArcCall::KeepResult,
        None => body.op(earlier).is_phi() || copied_from(body, earlier).is_some(),
    };
    let mut earlier = std::iter::successors(body.prev_inst(inst), |&earlier| body.prev_inst(earlier));
    earlier.find(|earlier| !is_free(earlier)).or_else(|| {
        let invoke = body.terminator(body.single_predecessor(body.block_of(inst))?);
        matches!(body.op(invoke), Op::Invoke(_)).then_some(invoke)
    })
}
