//! Exception handling by funclets, as on Windows and WebAssembly.
//!
//! All the unwind edges that leave a funclet must lead to the same place. So in a funclet that unwinds to another pad
//! of its function, an instruction that seems to unwind to the caller never does, and must not be given a new edge.

use planish_ir::{Block, Body, BundleShape, Bundles, Context, Inst, Op, Str, Value};
use rustc_hash::FxHashSet;

/// The funclet that a call is in, as its `funclet` bundle names it.
#[derive(Clone, Copy)]
pub(super) struct Funclet {
    tag: Str,
    pub(super) pad: Value,
}

impl Funclet {
    pub(super) fn of_call(body: &Body, call: Inst) -> Option<Self> {
        let mut bundle = body.call(call)?.bundle("funclet")?;
        Some(Self { tag: bundle.tag, pad: bundle.operands.next()? })
    }

    /// `bundles`, followed by this funclet's. `None` if the module has no room for another list.
    pub(super) fn appended_to(self, cx: &Context, bundles: Bundles) -> Option<Bundles> {
        cx.bundles(&[cx.bundle_shapes(bundles), &[BundleShape { tag: self.tag, len: 1 }]].concat())
    }
}

/// The pads of a function that unwind to another of its pads.
#[derive(Default)]
pub(super) struct LocalUnwinds(FxHashSet<Inst>);

impl LocalUnwinds {
    pub(super) fn new(body: &Body) -> Self {
        let mut exited = FxHashSet::default();
        for block in body.blocks() {
            let terminator = body.terminator(block);
            let Some(target) = unwind_target(body, terminator).and_then(|target| body.first_non_phi(target)) else {
                continue;
            };
            exited.extend(enclosing_pads(body, terminator).take_while(|&pad| Some(pad) != parent(body, target)));
        }
        Self(exited)
    }

    /// Whether an exception from `inst`, which has no unwind edge of its own, may leave the function.
    pub(super) fn may_reach_caller(&self, body: &Body, inst: Inst) -> bool {
        self.0.is_empty() || !enclosing_pads(body, inst).any(|pad| self.0.contains(&pad))
    }
}

/// Whether `inst` is a `cleanupret` or a `catchswitch` that says `unwind to caller`.
pub(super) fn unwinds_to_caller(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::CleanupRet | Op::CatchSwitch { .. }) && unwind_target(body, inst).is_none()
}

fn unwind_target(body: &Body, terminator: Inst) -> Option<Block> {
    match body.op(terminator) {
        Op::Invoke(_) => body.targets(terminator).nth(1),
        Op::CleanupRet | Op::CatchSwitch { has_unwind: true } => body.targets(terminator).next(),
        _ => None,
    }
}

fn parent(body: &Body, pad: Inst) -> Option<Inst> {
    body.operands(pad).next()?.as_inst()
}

/// The pads that an exception from `inst` leaves on its way out of the function, innermost first.
fn enclosing_pads(body: &Body, inst: Inst) -> impl Iterator<Item = Inst> {
    let innermost = match body.op(inst) {
        Op::CleanupRet => parent(body, inst),
        Op::CatchSwitch { .. } => Some(inst),
        _ => Funclet::of_call(body, inst).and_then(|funclet| funclet.pad.as_inst()),
    };
    // In unreachable code, a pad may be its own ancestor.
    std::iter::successors(innermost, |&pad| parent(body, pad)).take(body.block_count())
}
