//! Values that cannot be `poison` or `undef`.

use planish_ir::{
    AttrKind, CastOp, Const, ConstKind, ExprOp, Flags, Inst, Intrinsic as I, MdKind, Op, Value, ValueKind,
};

use super::Facts;
use crate::pattern_match::Patterns;

/// How many instructions and nested constants one query visits.
const BUDGET: u32 = 24;

struct Search {
    allows_undef: bool,
    budget: u32,
}

impl Search {
    fn spend(&mut self) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget > 0
    }
}

impl Facts<'_> {
    /// Whether no part of `value` can be poison. It may still be `undef`.
    #[doc(alias = "isGuaranteedNotToBePoison")]
    #[track_caller]
    pub fn is_never_poison(&self, value: Value) -> bool {
        self.body.assert_contains(value);
        self.is_defined(value, &mut Search { allows_undef: true, budget: BUDGET })
    }

    /// Whether no part of `value` can be `undef` or poison, so that all its uses see the same bits.
    #[doc(alias = "isGuaranteedNotToBeUndefOrPoison")]
    #[track_caller]
    pub fn is_never_undef_or_poison(&self, value: Value) -> bool {
        self.body.assert_contains(value);
        self.is_defined(value, &mut Search { allows_undef: false, budget: BUDGET })
    }

    /// Whether `inst` can give poison or `undef` although none of its operands is either.
    #[doc(alias = "canCreatePoison")]
    #[track_caller]
    pub fn can_create_poison(&self, inst: Inst) -> bool {
        let (cx, body) = (self.symbols.cx(), self.body);
        let is_below = |operand: usize, limit: Option<u64>| {
            body.int(body.operand(inst, operand))
                .and_then(|value| value.to_u64())
                .zip(limit)
                .is_some_and(|(value, limit)| value < limit)
        };
        let lanes = || cx.as_vector(body.ty(body.operand(inst, 0))).map(|vector| vector.len.into());
        if body.flags(inst).intersects(Flags::POISONING) {
            return true;
        }
        match body.op(inst) {
            Op::Binary(op) if op.is_shift() => !is_below(1, cx.scalar_type(body.ty(inst)).int_width().map(u64::from)),
            Op::Cast(op) => matches!(op, CastOp::FpToUi | CastOp::FpToSi | CastOp::AddrSpaceCast),
            Op::ExtractElement => !is_below(1, lanes()),
            Op::InsertElement => !is_below(2, lanes()),
            // The mask is an operand, so its poison lanes are not created here.
            Op::ShuffleVector => !self.is_never_undef_or_poison(body.operand(inst, 2)),
            Op::Binary(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Freeze | Op::Phi => false,
            Op::Gep(_) | Op::ExtractValue(_) | Op::InsertValue(_) => false,
            Op::Call(info, _) if info.attrs.is_empty() && body.attachments(inst).is_empty() => {
                !body.intrinsic_call(inst.into()).is_some_and(|(_, intrinsic)| never_creates_poison(intrinsic))
            }
            _ => true,
        }
    }

    fn is_defined(&self, value: Value, search: &mut Search) -> bool {
        let cx = self.symbols.cx();
        let inst = match value.kind() {
            ValueKind::Const(constant) => return self.is_defined_constant(constant, search),
            ValueKind::Block(_) => return true,
            _ if self.attributes(value).any(|set| set.has_any(cx, AttrKind::IMPLYING_NO_UNDEF)) => return true,
            ValueKind::Arg(_) => return false,
            ValueKind::Inst(inst) => inst,
        };
        match self.body.op(inst) {
            Op::Freeze | Op::Alloca(_) => true,
            Op::Load(_) => self.body.attachment(inst, MdKind::NOUNDEF).is_some(),
            _ if !search.spend() || self.can_create_poison(inst) => false,
            op => self
                .body
                .operands(inst)
                .all(|operand| op.is_phi() && operand == inst || self.is_defined(operand, search)),
        }
    }

    fn is_defined_constant(&self, constant: Const, search: &mut Search) -> bool {
        let never_creates_poison = match self.symbols.const_kind(constant) {
            ConstKind::Poison => false,
            ConstKind::Undef => search.allows_undef,
            ConstKind::Expr(expr) => {
                let can_fail =
                    matches!(expr.op, ExprOp::ExtractElement | ExprOp::InsertElement | ExprOp::ShuffleVector);
                expr.flags.is_empty() && !can_fail && expr.op != ExprOp::Cast(CastOp::AddrSpaceCast)
            }
            _ => true,
        };
        let operands = self.symbols.const_operands(constant);
        never_creates_poison
            && (operands.is_empty() || search.spend())
            && operands.iter().all(|&operand| self.is_defined_constant(operand, search))
    }
}

/// Whether it gives neither poison nor `undef` for well-defined arguments.
fn never_creates_poison(intrinsic: I) -> bool {
    matches!(intrinsic, I::CTPOP | I::BSWAP | I::BITREVERSE | I::FSHL | I::FSHR | I::FABS | I::COPYSIGN)
        || matches!(intrinsic, I::SMAX | I::SMIN | I::UMAX | I::UMIN | I::SCMP | I::UCMP)
        || matches!(intrinsic, I::SADD_SAT | I::UADD_SAT | I::SSUB_SAT | I::USUB_SAT)
        || matches!(intrinsic, I::SADD_WITH_OVERFLOW | I::SSUB_WITH_OVERFLOW | I::SMUL_WITH_OVERFLOW)
        || matches!(intrinsic, I::UADD_WITH_OVERFLOW | I::USUB_WITH_OVERFLOW | I::UMUL_WITH_OVERFLOW)
}
