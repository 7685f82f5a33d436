//! The rules of single instructions that need more than the types of their operands.

use planish_ir::AtomicOrdering::{AcqRel, Acquire, Monotonic, Release, Unordered};
use planish_ir::{Access, Alloca, AtomicOrdering, AttrKind, Inst, Op, SyncScope, TargetProperties, Type, Value, print};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::BodyChecker;
use crate::constants::check_cast_width;
use crate::fault::{Blame, Check, broken};
use crate::globals::is_token_like;

/// The address space of AMDGPU's stack.
const AMDGPU_PRIVATE: u32 = 5;

impl BodyChecker<'_, '_> {
    #[inline]
    pub(super) fn check_operation(&mut self, inst: Inst, op: Op) -> Check {
        let (body, cx) = (self.body, self.cx);
        let operand_type = |index| body.ty(body.operand(inst, index));
        match op {
            Op::Load(access) => self.check_access(op, access, body.ty(inst), &[Release, AcqRel])?,
            Op::Store(access) => self.check_access(op, access, operand_type(0), &[Acquire, AcqRel])?,
            Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                require!(access.ordering.is_some(), "`{}` needs an ordering", op.keyword());
                self.check_access(op, access, operand_type(1), &[Unordered])?;
                if let Op::CmpXchg { failure: failure @ (Unordered | Release | AcqRel), .. } = op {
                    fail!("a `cmpxchg` that fails cannot be `{failure}`");
                }
            }
            Op::Fence(ordering @ (Unordered | Monotonic), _) => fail!("a `fence` cannot be `{ordering}`"),
            Op::Alloca(slot) => self.check_alloca(inst, slot)?,
            Op::Gep(source) => {
                require!(cx.is_sized(source), "the type that a `getelementptr` walks must have a size");
                let is_scalable = source.is_struct() && cx.is_scalable(source);
                require!(!is_scalable, "a `getelementptr` cannot walk a struct of scalable vectors");
            }
            Op::Cast(cast) => check_cast_width(cx, cast, operand_type(0), body.ty(inst))?,
            Op::Phi | Op::Select => {
                require!(!is_token_like(cx, body.ty(inst)), "a `{}` cannot choose between tokens", op.keyword());
            }
            Op::Switch => {
                let mut values = FxHashSet::with_capacity_and_hasher(body.targets(inst).len(), FxBuildHasher);
                for (value, _) in body.cases(inst) {
                    require!(values.insert(value), "a `switch` has two cases for {}", print::constant(cx, value));
                }
            }
            Op::Call(..) | Op::Invoke(_) | Op::CallBr(..) => self.check_call(inst, op)?,
            Op::LandingPad { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. } => {
                self.check_pad(inst, op)?
            }
            Op::Resume | Op::CatchRet | Op::CleanupRet => self.check_pad_exit(inst, op)?,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn check_access(&self, op: Op, access: Access, ty: Type, forbidden: &[AtomicOrdering]) -> Check {
        let cx = self.cx;
        require!(ty.is_ptr() || ty.is_int() || cx.is_sized(ty), "`{}` needs a type that has a size", op.keyword());
        let Some(ordering) = access.ordering else {
            require!(access.scope == SyncScope::SYSTEM, "only an atomic access can have a `syncscope`");
            return Ok(());
        };
        require!(!forbidden.contains(&ordering), "`{}` cannot be `{ordering}`", op.keyword());
        let lane = cx.scalar_type(ty);
        require!(
            lane.is_int() || lane.is_ptr() || lane.is_float(),
            "an atomic access must be of integers, pointers or floating-point numbers"
        );
        let size = cx.size_in_bits(ty).fixed().filter(|&bits| bits >= 8 && bits.is_power_of_two());
        require!(size.is_some(), "the size of an atomic access must be a power of two of whole bytes");
        Ok(())
    }

    fn check_alloca(&self, inst: Inst, slot: Alloca) -> Check {
        let (body, cx) = (self.body, self.cx);
        require!(cx.is_sized(slot.ty), "an `alloca` needs a type that has a size");
        require!(cx.target_types_allow(slot.ty, TargetProperties::LOCAL), "an `alloca` cannot hold this target type");
        require!(
            !self.checker.arch.is_amdgpu() || body.ty(inst) == Type::ptr(AMDGPU_PRIVATE),
            "on AMDGPU, an `alloca` must be in address space {AMDGPU_PRIVATE}"
        );
        if !slot.swifterror {
            return Ok(());
        }
        let is_single = body.as_int(body.operand(inst, 0)).is_some_and(|count| count.is_one());
        require!(slot.ty.is_ptr() && is_single, "a `swifterror` slot must hold one pointer");
        self.check_swifterror_uses(inst.into())
    }

    pub(super) fn check_swifterror_uses(&self, slot: Value) -> Check {
        let body = self.body;
        for operand in body.uses(slot) {
            let allowed = match (body.op(operand.user), body.call(operand.user)) {
                (Op::Load(_), _) => true,
                (Op::Store(_), _) => operand.index == 1,
                (Op::Call(..) | Op::Invoke(_), Some(call)) => {
                    operand.index >= call.args().len()
                        || self.cx.call_arg_has(&call, operand.index, AttrKind::SwiftError)
                }
                _ => false,
            };
            if !allowed {
                let rule = "a `swifterror` slot can only be loaded from, stored to, or passed as `swifterror`";
                return broken(rule).at(operand.user);
            }
        }
        Ok(())
    }
}
