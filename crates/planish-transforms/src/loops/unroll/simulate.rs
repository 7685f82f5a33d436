//! Estimating what is left of a fully unrolled loop, by running it on constants. That sees loads from constant
//! tables, and branches that only the counter decides.

use planish_analysis::{Folder, Induction};
use planish_ir::{Block, Body, Const, Op, Symbols, Value};
use planish_target::cost;
use planish_utils::target_for;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The size of the `iterations` of the loop of `blocks`, without what becomes constant or unreachable; `None` if that is
/// over `limit`.
#[doc(alias = "analyzeLoopUnrollCost")]
pub(super) fn unrolled_size(
    body: &Body,
    symbols: &Symbols,
    induction: &Induction<'_>,
    blocks: &[Block],
    iterations: u64,
    limit: u64,
) -> Option<u64> {
    let (folder, header) = (Folder::new(symbols, body.function()), blocks[0]);
    let (mut known, mut edges) = (FxHashMap::<Value, Const>::default(), SmallVec::<[(Block, Block); 8]>::new());
    let mut size = 0;
    for iteration in 0..iterations {
        let source = if iteration == 0 { induction.preheader() } else { induction.latch() };
        let carry = |phi| Some((Value::from(phi), constant(&known, body.incoming_from(phi, source)?)?));
        let carried: SmallVec<[_; 4]> = body.phis(header).filter_map(carry).collect();
        known.clear();
        known.extend(carried);
        edges.clear();
        for &block in blocks {
            if block != header && edges.iter().all(|edge| edge.1 != block) {
                continue;
            }
            for inst in body.insts(block) {
                let folded = match body.op(inst) {
                    Op::Phi if block == header => None,
                    Op::Phi => {
                        let mut live = body.incoming(inst).filter(|&(_, source)| edges.contains(&(source, block)));
                        live.next().filter(|_| live.next().is_none()).and_then(|(value, _)| constant(&known, value))
                    }
                    op if op.is_terminator() => {
                        let condition =
                            matches!(op, Op::CondBr | Op::Switch).then(|| constant(&known, body.operand(inst, 0)));
                        if let Some(target) = condition.flatten().and_then(|it| target_for(body, inst, it.into())) {
                            edges.push((block, target));
                            continue;
                        }
                        edges.extend(body.successors(block).map(|target| (block, target)));
                        None
                    }
                    Op::Select if known.contains_key(&body.operand(inst, 0)) => {
                        let is_first = known[&body.operand(inst, 0)] == Const::TRUE;
                        let chosen = constant(&known, body.operand(inst, if is_first { 1 } else { 2 }));
                        known.extend(chosen.map(|chosen| (inst.into(), chosen)));
                        continue;
                    }
                    op => {
                        let operands: Option<SmallVec<[Const; 3]>> =
                            body.operands(inst).map(|it| constant(&known, it)).collect();
                        operands.and_then(|operands| folder.fold(op, body.flags(inst), body.ty(inst), &operands))
                    }
                };
                match folded {
                    Some(folded) => known.extend([(inst.into(), folded)]),
                    None => size += cost::duplication(body, inst),
                }
            }
        }
        if size > limit {
            return None;
        }
    }
    Some(size)
}

fn constant(known: &FxHashMap<Value, Const>, value: Value) -> Option<Const> {
    value.as_const().or_else(|| known.get(&value).copied())
}
