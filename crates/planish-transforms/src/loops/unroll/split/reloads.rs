//! Loads from fixed addresses that a loop repeats because its stores might change them: the data pointer and the length
//! of a `std::string`, or of a row in a `Vec<Vec<T>>`. They are invariant until a store gets to one.
//! A loop with an invariant exit that cannot be unswitched is treated alike, though it may have no such load.

use planish_analysis::{Expr, Facts, Induction};
use planish_ir::{Block, Body, Inst, Op, Symbols, Type};
use planish_utils::loops::{insts_of, is_annotation};

use super::{SteadyState, room};

/// The most pairs of a store and such a load.
const MAX_PAIRS: usize = 8;

/// The loads from fixed addresses in the loop of `blocks` that may be done before it, and what is computed from them
/// alone, in order. One that follows an exit may be done only if the first iteration does not leave there.
pub(super) fn find(
    body: &Body,
    symbols: &Symbols,
    blocks: &[Block],
    is_invariant: impl Fn(Inst) -> bool,
    always_runs: impl Fn(Block) -> bool,
) -> Vec<Inst> {
    let (mut found, mut has_stored, mut has_exited) = (Vec::new(), false, false);
    for &block in blocks {
        for inst in body.insts(block) {
            let inputs =
                || body.operands(inst).filter_map(|operand| operand.as_inst()).filter(|&input| !is_invariant(input));
            let is_fixed = match body.op(inst) {
                Op::Store(_) => {
                    has_stored = true;
                    false
                }
                // A store may have changed where an earlier load leads, or whether this one is reached.
                Op::Load(_) if has_stored => !has_exited && inputs().next().is_none(),
                Op::Load(_) => true,
                Op::Phi => false,
                Op::Binary(op) if op.is_division() => false,
                op => {
                    !found.is_empty()
                        && !op.can_access_memory()
                        && !op.is_terminator()
                        && Facts::new(symbols, body).is_speculatable(inst)
                }
            };
            if is_fixed && inputs().all(|input| found.contains(&input)) && always_runs(block) {
                found.push(inst);
            }
        }
        has_exited |= body.successors(block).any(|target| !blocks.contains(&target));
    }
    if has_stored { found } else { Vec::new() }
}

impl SteadyState {
    /// Adds how long `reloads` stay the same, if the loop then walks plain arrays. `induction` takes them for invariant,
    /// and `plain` does not.
    pub(super) fn add_reloads(
        &mut self,
        body: &Body,
        symbols: &Symbols,
        [plain, induction]: [&Induction<'_>; 2],
        blocks: &[Block],
        reloads: &[Inst],
    ) -> Option<()> {
        let (mut stores, mut loads, mut is_needed) = (Vec::new(), Vec::new(), plain.backedge_count().is_none());
        for inst in insts_of(body, blocks).filter(|&inst| !is_annotation(body, inst)) {
            let Some(access) = body.op(inst).access() else {
                if body.op(inst).can_access_memory() && !Facts::new(symbols, body).is_speculatable(inst) {
                    return None;
                }
                continue;
            };
            let pointer = body.address(inst).filter(|&pointer| access.is_simple() && body.ty(pointer) == Type::PTR)?;
            let is_store = matches!(body.op(inst), Op::Store(_));
            let size =
                body.cx().store_size(body.ty(if is_store { body.operand(inst, 0) } else { inst.into() })).fixed()?;
            let address = induction.recurrence(pointer)?;
            if reloads.contains(&inst) {
                loads.push((address.start, size as i64));
                continue;
            }
            let stride = address.stride()?;
            if is_store {
                stores.push((
                    address.start,
                    size as i64,
                    Some(stride).filter(|stride| stride.unsigned_abs() == size && size > 0)?,
                ));
            }
            is_needed |= plain.recurrence(pointer).is_none();
        }
        if !is_needed || stores.len() * loads.len() > MAX_PAIRS || !induction.only_goes_forward() {
            return None;
        }
        induction.backedge_count()?;
        self.limit(induction.exits().last()?.count.clone());
        for (to, stored, stride) in &stores {
            for (from, loaded) in &loads {
                // From the store's near end to the load's far one, going the way that the store does and wrapping around.
                let distance = if *stride > 0 { from.plus(loaded - 1).sub(to) } else { to.plus(stored - 1).sub(from) };
                let touching = Expr::constant(distance.width(), loaded + stored - 1);
                self.limit(room(&touching, &distance, false).udiv(stride.unsigned_abs()));
            }
        }
        Some(())
    }
}
