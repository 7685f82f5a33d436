//! Loops that do nothing but scan the [bits](super::bits) of a word or the bytes of a string, or compute a
//! [CRC](super::crc). Their results are computed before them, and they are left for `loop-deletion`.

use planish_analysis::{Expr, Induction, Loop, LoopHints, Loops, Patterns, Recurrence};
use planish_ir::{
    AttrKind, Body, Const, DomTree, Inst, IntPredicate, Op, Symbols, Type, Use, Value, decline, explain, print,
};
use planish_target::LibraryFunction;
use planish_utils::loops::{Expander, function_has, has_effect, insts_of, optimizes_for_size};

use super::bits::{BitScan, Derived};
use super::crc::{self, Crc};
use super::emitter::Emitter;

/// A loop with more instructions than this does more than count.
const MAX_INSTS: usize = 24;

pub(super) struct Scan {
    /// The jump into the loop.
    entry: Inst,
    /// The loop's only exit, and the condition that takes it.
    branch: Inst,
    leaves: bool,
    kind: Kind,
    live_outs: Vec<(LiveOut, Type, Vec<Use>)>,
}

enum Kind {
    Bits(Box<BitScan>),
    Crc(Crc),
    /// `load` looks for a zero byte, from `start` on.
    String {
        load: Inst,
        start: Expr,
    },
}

enum LiveOut {
    Counter(Recurrence),
    Bits(Derived),
    Terminator,
    Crc,
}

impl Scan {
    /// `may_call` says whether a call of the C library may be added.
    #[doc(alias("recognizePopcount", "recognizeAndInsertFFS", "recognizeAndInsertStrLen"))]
    pub(super) fn of(
        body: &Body,
        symbols: &Symbols,
        dom: &DomTree,
        loops: &Loops,
        of: Loop,
        may_call: bool,
    ) -> Option<Self> {
        let (blocks, mut edges) = (loops.blocks(body, of), loops.exit_edges(body, of));
        let (source, target) = edges.next().filter(|_| edges.next().is_none())?;
        let (header, branch) = (blocks[0], body.terminator(source));
        if body.op(branch) != Op::CondBr
            || insts_of(body, blocks).nth(MAX_INSTS).is_some()
            || insts_of(body, blocks).any(|inst| has_effect(body, symbols, inst))
        {
            return None;
        }
        let induction = Induction::new(symbols, body, dom, loops, of)?;
        if !dom.dominates(body, source, induction.latch()) || !induction.only_goes_forward() {
            return None;
        }
        let (condition, leaves) = (body.operand(branch, 0), body.operand(branch, 1) == target);
        let must_end = function_has(body, symbols, AttrKind::MustProgress)
            || LoopHints::of(body, loops, of).has(symbols, "llvm.loop.mustprogress");
        let kind = match BitScan::of(body, &induction, header, (condition, leaves), must_end) {
            Some(scan) if scan.counts_population() && optimizes_for_size(body, symbols) => return None,
            Some(scan) => Kind::Bits(Box::new(scan)),
            None => match string_scan(body, symbols, &induction, condition, leaves).filter(|_| may_call) {
                Some(kind) => kind,
                None if optimizes_for_size(body, symbols) => return None,
                None => Kind::Crc(Crc::of(body, &induction, header)?),
            },
        };

        let mut live_outs = Vec::new();
        for inst in insts_of(body, blocks) {
            let is_outside = |operand: &Use| !loops.contains(body, of, body.block_of(operand.user));
            let uses: Vec<Use> = body.uses(inst).filter(is_outside).collect();
            if uses.is_empty() {
                continue;
            }
            let live_out = induction.recurrence(inst).map(LiveOut::Counter).or_else(|| match &kind {
                Kind::Bits(scan) => scan.derive(body, &induction, header, inst).map(LiveOut::Bits),
                Kind::Crc(crc) => (crc.result == inst).then_some(LiveOut::Crc),
                Kind::String { load, .. } => (*load == inst).then_some(LiveOut::Terminator),
            });
            let Some(live_out) = live_out else {
                return decline!(body, header, "loop left alone: it also computes {}", print::quoted(body, inst));
            };
            live_outs.push((live_out, body.ty(inst), uses));
        }
        Some(Self { entry: body.terminator(induction.preheader()), branch, leaves, kind, live_outs })
    }

    /// Returns `None` if nothing could be done.
    pub(super) fn replace(self, body: &mut Body, symbols: &Symbols) -> Option<()> {
        let out = &mut Emitter { body, symbols, expander: Expander::new(symbols, self.entry) };
        let count = match &self.kind {
            Kind::Bits(scan) => scan.expand_count(out),
            Kind::Crc(_) => symbols.int(Type::I32, crc::BACKEDGES as i64).into(),
            Kind::String { load, start } => {
                let (callee, info) = LibraryFunction::declare(symbols, out.body, "strlen")?;
                let (text, loc) = (out.expand(start), out.body.loc(*load));
                out.expander.builder(out.body).with_loc(loc).call(info, callee, &[text]).into()
            }
        };
        explain!(out.body, self.branch, "the loop's results are now computed before it");
        for (live_out, ty, uses) in self.live_outs {
            let value = match (live_out, &self.kind) {
                // The step may be poison if the backedge is never taken.
                (LiveOut::Counter(Recurrence { start, step }), _) => {
                    out.expand(&Recurrence { start, step: step.frozen() }.at(&out.expr(count)))
                }
                (LiveOut::Bits(derived), Kind::Bits(scan)) => scan.expand(out, derived, ty, count),
                (LiveOut::Crc, Kind::Crc(crc)) => crc.expand(out),
                _ => symbols.zero(ty).into(),
            };
            for operand in uses {
                out.body.set_operand(operand.user, operand.index, value);
            }
        }
        body.set_operand(self.branch, 0, Const::bool(self.leaves));
        Some(())
    }
}

fn string_scan(
    body: &Body,
    symbols: &Symbols,
    induction: &Induction<'_>,
    condition: Value,
    leaves: bool,
) -> Option<Kind> {
    let (predicate, byte, zero) = body.as_icmp(condition)?;
    let (load, Op::Load(access)) = body.definition(byte)? else { return None };
    let (address, is_at_zero) =
        (body.operand(load, 0), predicate == if leaves { IntPredicate::Eq } else { IntPredicate::Ne });
    if !is_at_zero
        || !body.is_zero(zero)
        || !access.is_simple()
        || body.ty(byte) != Type::I8
        || body.ty(address) != Type::PTR
    {
        return None;
    }
    let start = induction.recurrence(address).filter(|address| address.stride() == Some(1))?.start;
    LibraryFunction::available_in(symbols, body, "strlen").map(|_| Kind::String { load, start })
}
