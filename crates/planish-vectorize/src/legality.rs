//! Legality: a loop's vectorization hints, and whether its blocks and instructions can be vectorized.

use planish_analysis::{Induction, Loop, LoopHints, Loops};
use planish_ir::{Block, Body, CastOp, DomTree, Inst, Loc, Op, Symbols, Type, Value};
use planish_target::VectorUnit;
use smallvec::SmallVec;

use super::library::VectorLibrary;
use super::remarks::{Failure, Reason};
use super::vplan::{is_lane_type, lanewise_arity};
use super::{early_exit, variants};
use planish_utils::loops::{LoopProfile, insts_of, is_annotation};

/// Planning recurses through the instructions, of which each case of a switch is one, and each access is compared with
/// each store.
const MAX_INSTS: usize = 600;
const MAX_ACCESSES: usize = 128;

/// What `#pragma clang loop` and the like have left on a loop.
#[derive(Clone, Copy)]
#[doc(alias = "LoopVectorizeHints")]
pub(super) struct Request {
    pub(super) hints: LoopHints,
    pub(super) loc: Option<Loc>,
    /// Whether it is a vector loop or the remainder of one.
    pub(super) is_done: bool,
    /// Whether it is to be vectorized whatever the cost.
    pub(super) is_forced: bool,
    is_disabled: bool,
    pub(super) lanes: Option<u32>,
    pub(super) parts: Option<u32>,
}

impl Request {
    pub(super) fn of(body: &Body, loops: &Loops, of: Loop) -> Self {
        let (cx, hints) = (body.cx(), LoopHints::of(body, loops, of));
        let count = |name, most| hints.number(cx, name).filter(|count| count.is_power_of_two() && *count <= most);
        let enable = hints.number(cx, "llvm.loop.vectorize.enable");
        let lanes = count("llvm.loop.vectorize.width", 64).map(|lanes| lanes as u32);
        let is_forced = enable == Some(1) || enable.is_none() && lanes.is_some();
        let is_unwanted = !is_forced && hints.has(cx, "llvm.loop.disable_nonforced");
        // A loop that is not to be unrolled is not to be interleaved either.
        let parts = count("llvm.loop.interleave.count", 16).or(hints.has(cx, "llvm.loop.unroll.disable").then_some(1));
        Self {
            hints,
            loc: hints.loc(cx).or_else(|| body.insts(loops.header(body, of)).find_map(|inst| body.loc(inst))),
            is_done: hints.has(cx, "llvm.loop.isvectorized"),
            is_forced,
            is_disabled: enable == Some(0) || lanes == Some(1) || is_unwanted,
            lanes,
            parts: parts.map(|parts| parts as u32),
        }
    }
}

/// A loop that has passed the legality checks that need no dependence analysis.
#[derive(Clone)]
#[doc(alias = "LoopVectorizationLegality")]
pub(super) struct Candidate {
    pub(super) of: Loop,
    pub(super) preheader: Block,
    pub(super) header: Block,
    pub(super) latch: Block,
    pub(super) request: Request,
    pub(super) unit: VectorUnit,
    pub(super) library: VectorLibrary,
    pub(super) profile: Option<LoopProfile>,
}

impl Candidate {
    pub(super) fn of(
        symbols: &Symbols,
        body: &Body,
        dom: &DomTree,
        loops: &Loops,
        of: Loop,
        request: Request,
        (unit, library): (Option<VectorUnit>, VectorLibrary),
    ) -> Result<Self, Failure> {
        if request.is_disabled {
            return Err(Reason::Disabled.into());
        }
        let unit = unit.ok_or(Reason::UnknownTarget)?;
        let (mut insts, mut accesses) = (0, 0);
        for inst in insts_of(body, loops.blocks(body, of)) {
            let has_variant = || {
                matches!(body.op(inst), Op::Call(..)) && !variants::of(symbols, body, inst, unit, library).is_empty()
            };
            match check(body, inst) {
                Err(Reason::Call) if has_variant() => {}
                outcome => outcome.map_err(|reason| reason.at(inst))?,
            }
            insts += if body.op(inst) == Op::Switch { body.targets(inst).count() } else { 1 };
            accesses += usize::from(body.op(inst).access().is_some());
            if insts > MAX_INSTS || accesses > MAX_ACCESSES {
                return Err(Reason::Large.into());
            }
        }
        let induction = Induction::new(symbols, body, dom, loops, of).filter(Induction::only_goes_forward);
        let (preheader, latch) = induction.map(|found| (found.preheader(), found.latch())).ok_or(Reason::Irregular)?;
        Ok(Self { of, preheader, header: loops.header(body, of), latch, request, unit, library, profile: None })
    }
}

fn check(body: &Body, inst: Inst) -> Result<(), Reason> {
    let is_element = |ty| is_lane_type(ty) && ty != Type::I1;
    let has_lanes =
        |count| is_lane_type(body.ty(inst)) && body.operands(inst).take(count).all(|x| is_lane_type(body.ty(x)));
    let is_known = match body.op(inst) {
        Op::Br | Op::CondBr => true,
        Op::Switch => is_lane_type(body.ty(body.operand(inst, 0))),
        op if op.is_terminator() && op.call_info().is_none() => return Err(Reason::Irregular),
        op if op.access().is_some_and(|access| !access.is_simple()) => return Err(Reason::Ordered),
        Op::Load(_) => is_element(body.ty(inst)) && has_lanes(1),
        Op::Store(_) => is_element(body.ty(body.operand(inst, 0))) && body.ty(body.operand(inst, 1)) == Type::PTR,
        Op::Call(..) if is_annotation(body, inst) => true,
        Op::Call(info, _) if let Some(arity) = body.intrinsic(inst).and_then(lanewise_arity) => {
            has_lanes(arity) && body.cx().bundle_shapes(info.bundles).is_empty()
        }
        op if op.call_info().is_some() => return Err(Reason::Call),
        Op::Cast(CastOp::AddrSpaceCast | CastOp::PtrToAddr) => false,
        Op::Phi => has_lanes(0),
        Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Freeze | Op::Gep(_) => {
            has_lanes(usize::MAX)
        }
        _ => false,
    };
    if is_known { Ok(()) } else { Err(Reason::Instruction) }
}

/// The original loop, with what is known about it.
pub(super) struct ScalarLoop<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) body: &'a Body,
    pub(super) dom: &'a DomTree,
    pub(super) loops: &'a Loops,
    pub(super) candidate: &'a Candidate,
    pub(super) induction: Induction<'a>,
}

impl<'a> ScalarLoop<'a> {
    /// In an order in which they can run.
    pub(super) fn insts(&self) -> impl Iterator<Item = Inst> + Clone + use<'a> {
        insts_of(self.body, self.loops.blocks(self.body, self.candidate.of))
    }

    pub(super) fn is_invariant(&self, value: Value) -> bool {
        self.loops.is_invariant(self.body, self.candidate.of, value)
    }

    pub(super) fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.body, self.candidate.of, block)
    }

    /// Whether `block` runs in every iteration that does not leave the loop.
    pub(super) fn always_runs(&self, block: Block) -> bool {
        self.dom.dominates(self.body, block, self.candidate.latch)
    }

    /// Whether an iteration can get from `from` to `to` without running a block for which `is_avoided` holds.
    fn has_path(&self, from: Block, to: Block, is_avoided: impl Fn(Block) -> bool) -> bool {
        let mut reached = SmallVec::<[Block; 8]>::from_elem(from, 1);
        for &block in self.loops.blocks(self.body, self.candidate.of) {
            if reached.contains(&block) && !is_avoided(block) {
                if block == to {
                    return true;
                }
                reached.extend(self.body.successors(block));
            }
        }
        false
    }

    /// Whether an iteration that has run `earlier` can go on to `later`, which does not stand above it.
    pub(super) fn may_follow(&self, earlier: Inst, later: Inst) -> bool {
        self.has_path(self.body.block_of(earlier), self.body.block_of(later), |_| false)
    }

    /// Whether every iteration that does not leave the loop runs one of `insts`.
    pub(super) fn always_runs_one(&self, insts: impl Iterator<Item = Inst> + Clone) -> bool {
        !self.has_path(self.candidate.header, self.candidate.latch, |block| {
            insts.clone().any(|inst| self.body.block_of(inst) == block)
        })
    }

    /// What the header's `phi` is in the next iteration.
    pub(super) fn next_value(&self, phi: Inst) -> Value {
        self.body.incoming_from(phi, self.candidate.latch).expect("the latch leads to the header")
    }

    /// Whether it has an [exit that cannot be counted](super::early_exit).
    pub(super) fn is_search(&self) -> bool {
        early_exit::uncounted(self).next().is_some()
    }

    pub(super) fn max_iterations(&self) -> u64 {
        self.induction.max_backedge_count().map_or(u64::MAX, |count| count.saturating_add(1))
    }
}
