//! Equality propagation: the values that dominating branches and assumptions show to be constants.

use std::ops::Range;

use planish_ir::{BinOp, Block, Body, CastOp, Const, Inst, IntPredicate, Intrinsic, Op, Value, explain, print};

const MAX_DEPTH: u32 = 4;

pub(super) struct Equalities {
    /// By local index: the constant, and the preorder number at which it stops holding.
    /// Empty until something is learnt.
    known: Vec<Option<(Const, u32)>>,
    /// The number of values at the start. Nothing is learnt of newer ones.
    value_count: usize,
    /// The preorder numbers of the current block's dominator subtree.
    scope: Range<u32>,
    /// The preorder number from which nothing in `known` holds.
    horizon: u32,
}

impl Equalities {
    pub(super) fn new(body: &Body) -> Self {
        Self { known: Vec::new(), value_count: body.value_capacity(), scope: 0..0, horizon: 0 }
    }

    /// Moves to `block`, the next in preorder, and learns from the edge into it.
    pub(super) fn enter(&mut self, body: &Body, block: Block, subtree: Range<usize>) {
        self.scope = subtree.start as u32..subtree.end as u32;
        let Some(edge) = body.single_use(block) else { return };
        match body.op(edge.user) {
            Op::CondBr => self.learn(body, body.operand(edge.user, 0), Const::bool(edge.index == 1), MAX_DEPTH),
            Op::Switch if edge.index > 1 => {
                if let Some(case) = body.operand(edge.user, edge.index - 1).as_const() {
                    self.learn(body, body.operand(edge.user, 0), case, 0);
                }
            }
            _ => {}
        }
    }

    pub(super) fn learn_from_assume(&mut self, body: &Body, inst: Inst) {
        if body.intrinsic(inst) == Some(Intrinsic::ASSUME) {
            self.learn(body, body.operand(inst, 0), Const::TRUE, MAX_DEPTH);
        }
    }

    #[doc(alias = "propagateEquality")]
    fn learn(&mut self, body: &Body, value: Value, constant: Const, depth: u32) {
        if self.get(value).is_some() {
            return;
        }
        self.known.resize(self.value_count, None);
        let Some(entry) = value.local_index().and_then(|index| self.known.get_mut(index)) else { return };
        *entry = Some((constant, self.scope.end));
        self.horizon = self.horizon.max(self.scope.end);

        let Some(((inst, op), holds)) = body.definition(value).zip(constant.as_bool()).filter(|_| depth > 0) else {
            return;
        };
        let operand = |index| body.operand(inst, index);
        let both = match (op, holds) {
            (Op::Binary(BinOp::And), true) | (Op::Binary(BinOp::Or), false) => [operand(0), operand(1)],
            (Op::Select, true) if operand(2) == Const::FALSE => [operand(0), operand(1)],
            (Op::Select, false) if operand(1) == Const::TRUE => [operand(0), operand(2)],
            (Op::Binary(BinOp::Xor), _) if operand(1) == Const::TRUE => {
                return self.learn(body, operand(0), Const::bool(!holds), depth - 1);
            }
            (Op::ICmp(IntPredicate::Eq), true) | (Op::ICmp(IntPredicate::Ne), false) => {
                let is_plain = |&equal: &Const| match body.ty(equal).addr_space() {
                    Some(space) => space == 0 && body.cx().is_zero(equal),
                    None => body.cx().as_int(equal).is_some(),
                };
                if let Some(equal) = operand(1).as_const().filter(is_plain) {
                    self.learn(body, operand(0), equal, depth - 1);
                }
                return;
            }
            _ => return,
        };
        for part in both {
            self.learn(body, part, constant, depth - 1);
        }
    }

    #[inline]
    fn get(&self, value: Value) -> Option<Const> {
        let (constant, end) = (*self.known.get(value.local_index()?)?)?;
        (self.scope.start < end).then_some(constant)
    }

    /// Replaces the operands of `inst` that are known here.
    #[inline]
    pub(super) fn apply(&self, body: &mut Body, inst: Inst) {
        if self.scope.start >= self.horizon || body.op(inst).is_phi() {
            return;
        }
        if body.operands(inst).any(|operand| self.get(operand).is_some()) {
            self.replace_operands(body, inst);
        }
    }

    fn replace_operands(&self, body: &mut Body, inst: Inst) {
        let ignores_provenance = matches!(body.op(inst), Op::ICmp(_) | Op::Cast(CastOp::PtrToAddr));
        for index in 0..body.operands(inst).len() {
            let operand = body.operand(inst, index);
            if let Some(constant) = self.get(operand).filter(|_| ignores_provenance || !has_provenance(body, operand)) {
                explain!(
                    body,
                    inst,
                    "a branch or an assumption shows that `{}` is {} here",
                    print::value(body, operand),
                    print::quoted(body, constant)
                );
                body.set_operand(inst, index, constant);
            }
        }
    }
}

/// Whether `value` has provenance that an equal constant lacks. Even from null, an offset may bring a pointer back
/// into its object; and a `ptrtoint` must stay in use for an `inttoptr` to find that object.
fn has_provenance(body: &Body, value: Value) -> bool {
    body.ty(value).is_ptr() || matches!(body.definition(value), Some((_, Op::Cast(CastOp::PtrToInt))))
}
