//! Horizontal reductions: trees of one associative operation, whose leaves may be joined in any order.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Body, CastOp, Const, Flags, Inst, Intrinsic, Op, Type, Value};
use rustc_hash::FxHashSet;

use crate::emit::reduce::binary_reduction_intrinsic;
use crate::emit::writer::Writer;
use crate::header_phis::reduction_intrinsic;
use crate::lane_cost::Operation;
use crate::vplan::is_lane_type;

const MAX_LEAVES: usize = 128;

#[doc(alias = "HorizontalReduction")]
pub(super) struct Chain {
    pub(super) last: Inst,
    pub(super) operation: Operation,
    /// What all the links allow.
    flags: Flags,
    /// Whether a link is a `select`, which ignores poison in a leaf that does not matter.
    short_circuits: bool,
    /// Each has one use, but for the last.
    pub(super) links: FxHashSet<Inst>,
    pub(super) leaves: Vec<Value>,
}

/// What `inst` joins, and by which operation, if a chain could be made of that.
pub(super) fn link(body: &Body, inst: Inst) -> Option<(Operation, [Value; 2])> {
    let binary = |op| Operation::Op(Op::Binary(op));
    let found = match body.op(inst) {
        Op::Binary(op) if binary_reduction_intrinsic(op).is_some() => (binary(op), body.first_operands(inst)),
        Op::Select => match body.first_operands(inst) {
            [a, b, otherwise] if otherwise == Const::FALSE => (binary(BinOp::And), [a, b]),
            [a, then, b] if then == Const::TRUE => (binary(BinOp::Or), [a, b]),
            _ => return None,
        },
        op @ Op::Call(info, _) if info.bundles == planish_ir::Bundles::NONE && !op.is_must_tail() => {
            let called = body.intrinsic(inst).filter(|&called| reduction_intrinsic(called).is_some())?;
            (Operation::Call(called), body.first_operands(inst))
        }
        _ => return None,
    };
    is_lane_type(body.ty(inst)).then_some(found)
}

/// Whether `inst` is an inner link of a chain of `operation`.
pub(super) fn is_inner_link(body: &Body, inst: Inst, operation: Operation) -> bool {
    body.single_use(inst).is_some_and(|only| {
        body.block_of(only.user) == body.block_of(inst)
            && link(body, only.user).is_some_and(|(next, _)| next == operation)
    })
}

impl Chain {
    pub(super) fn ending_at(body: &Body, last: Inst) -> Option<Self> {
        let (operation, _) = link(body, last)?;
        let (links, leaves) = Default::default();
        let mut chain = Self { last, operation, flags: Flags::FAST, short_circuits: false, links, leaves };
        let mut pending = vec![Value::from(last)];
        while let Some(value) = pending.pop() {
            let is_link = |&inst: &Inst| {
                inst == last || chain.links.len() + 1 < MAX_LEAVES && is_inner_link(body, inst, operation)
            };
            match value.as_inst().filter(is_link).and_then(|inst| Some((inst, link(body, inst)?))) {
                Some((inst, (own, [left, right]))) if own == operation => {
                    chain.links.insert(inst);
                    chain.flags &= body.flags(inst);
                    chain.short_circuits |= body.op(inst) == Op::Select;
                    pending.extend([right, left]);
                }
                _ => chain.leaves.push(value),
            }
        }
        Some(chain)
    }

    /// Whether the leaves may be joined in any order, and a vector reduction of them is worth having.
    pub(super) fn can_reorder(&self, body: &Body) -> bool {
        let ty = body.ty(self.last);
        match self.operation {
            Operation::Call(Intrinsic::MAXNUM | Intrinsic::MINNUM) => self.flags.contains(Flags::NNAN),
            Operation::Op(_) if ty.is_float() => self.flags.contains(Flags::REASSOC | Flags::NSZ),
            Operation::Op(Op::Binary(BinOp::And | BinOp::Or)) if ty == Type::I1 => true,
            Operation::Op(Op::Binary(BinOp::Or)) => !self.assembles_word(body),
            _ => ty != Type::I1,
        }
    }

    /// Whether it packs loaded bytes into a word, which the code generator does with one load.
    #[doc(alias = "isLoadCombineReductionCandidate")]
    fn assembles_word(&self, body: &Body) -> bool {
        let is_piece = |&leaf: &Value| {
            let unshifted = body.with_constant(leaf, BinOp::Shl, Flags::empty()).map(|(value, _)| value);
            unshifted.and_then(|value| body.as_cast(value, CastOp::ZExt)).is_some()
        };
        self.leaves.iter().any(is_piece)
    }

    /// Writes the reduction of the lanes of `vector` and of the leaves in `rest`.
    pub(super) fn join(&self, out: &mut Writer<'_>, vector: Value, rest: &[Value]) -> Value {
        let (ty, vector_type) = (out.body.ty(self.last), out.ty(vector));
        let frozen =
            |out: &mut Writer<'_>, value| if self.short_circuits { out.inst(Op::Freeze, &[value]) } else { value };
        let across = match self.operation {
            Operation::Op(Op::Binary(op)) => binary_reduction_intrinsic(op),
            Operation::Op(_) => None,
            Operation::Call(called) => reduction_intrinsic(called),
        };
        let start = match self.operation {
            // The identity, given that the sign of zero does not matter.
            Operation::Op(Op::Binary(op)) if op.is_float() => {
                Some(out.cast(CastOp::UiToFp, Const::bool(op == BinOp::FMul).into(), ty))
            }
            _ => None,
        };
        let args: Vec<Value> = start.into_iter().chain([frozen(out, vector)]).collect();
        let mut result = out.call(across.expect("a link has a reduction"), self.flags, &[vector_type], &args).into();
        // A running total comes last, so that the next iteration waits for only one operation.
        let is_phi = |leaf: &&Value| matches!(out.body.definition(**leaf), Some((_, Op::Phi)));
        let (phis, others): (Vec<Value>, Vec<Value>) = rest.iter().partition(is_phi);
        for leaf in others.into_iter().chain(phis) {
            let leaf = frozen(out, leaf);
            result = out.apply(self.operation, self.flags, ty, &[result, leaf]);
        }
        result
    }
}
