//! Allocas and heap allocations that need not exist: nothing reads them, or they only hold a copy of a constant.

use planish_analysis::Patterns;
use planish_ir::{AllocKind, Call, Const, Inst, IntPredicate, Intrinsic, Op, Use, Value};
use smallvec::{SmallVec, smallvec};

use super::Combiner;
use crate::allocations::{allocator_family, frees_arg};
use planish_utils::{is_lifetime_marker, poison_uses};

/// An object with more uses is left alone.
const MAX_USES: usize = 512;

type Users = SmallVec<[Inst; 16]>;

impl Combiner<'_> {
    pub(super) fn visit_alloca(&mut self, slot: Inst) -> Option<Value> {
        self.erase_dead_alloc_site(slot).or_else(|| self.replace_constant_copy(slot))
    }

    /// The users of `object` and of the GEPs into it, provided that `accepts` every use other than a GEP.
    fn users_within(&self, object: Inst, mut accepts: impl FnMut(Use) -> bool) -> Option<Users> {
        let (mut users, mut pointers): (Users, Users) = (smallvec![], smallvec![object]);
        while let Some(pointer) = pointers.pop() {
            for operand in self.body.uses(pointer) {
                match self.body.op(operand.user) {
                    _ if users.len() == MAX_USES => return None,
                    Op::Gep(_) => pointers.push(operand.user),
                    _ if accepts(operand) => {}
                    _ => return None,
                }
                users.push(operand.user);
            }
        }
        Some(users)
    }

    /// Whether `inst` is a `memcpy`, `memmove` or `memset` that is not volatile.
    fn is_non_volatile_mem_intrinsic(&self, inst: Inst) -> bool {
        matches!(self.body.intrinsic(inst), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET))
            && self.body.is_zero(self.body.operand(inst, 3))
    }

    /// The family of allocators that `call` belongs to, if it has the role `kind` there.
    pub(super) fn allocator_family(&self, call: &Call<'_>, kind: AllocKind) -> Option<&[u8]> {
        allocator_family(self.symbols, call, kind)
    }

    /// Erases an alloca or a heap allocation that is only written, freed and compared with null.
    #[doc(alias("visitAllocSite", "isAllocSiteRemovable"))]
    pub(super) fn erase_dead_alloc_site(&mut self, object: Inst) -> Option<Value> {
        let body = &*self.body;
        let allocation = body.call(object);
        let family = match &allocation {
            Some(call) => Some(self.allocator_family(call, AllocKind::ALLOC)?),
            None => None,
        };
        let users = self.users_within(object, |Use { user, index }| match body.op(user) {
            Op::Store(access) => index == 1 && !access.volatile,
            Op::ICmp(IntPredicate::Eq | IntPredicate::Ne) => {
                self.is_null(body.operand(user, 1))
                    && body.operand(user, 0) == object
                    && !self.facts().null_is_valid(body.ty(object))
            }
            Op::Call(..) => {
                let frees = |call: Call<'_>| family.is_some_and(|family| frees_arg(self.symbols, &call, index, family));
                is_lifetime_marker(body, user)
                    || index == 0 && self.is_non_volatile_mem_intrinsic(user)
                    || !body.has_uses(user) && body.call(user).is_some_and(frees)
            }
            _ => false,
        })?;
        if allocation.zip(family).is_some_and(|(call, family)| self.allocation_may_fail(&call, family)) {
            return None;
        }
        for user in users.into_iter().rev().chain([object]) {
            if !self.body.contains(user) {
                continue;
            }
            if let Op::ICmp(predicate) = self.body.op(user) {
                self.replace(user, Const::bool(predicate == IntPredicate::Ne).into());
            } else {
                poison_uses(self.body, user);
                self.erase(user);
            }
        }
        Some(object.into())
    }

    /// Erases the copies from an alloca that is never written: what their destinations hold refines `undef`.
    fn erase_copies_from_uninitialized(&mut self, slot: Inst, users: &[Inst]) -> Option<Value> {
        let copies: Users = users.iter().copied().filter(|&user| self.is_non_volatile_mem_intrinsic(user)).collect();
        for &copy in &copies {
            self.erase(copy);
        }
        (!copies.is_empty()).then(|| slot.into())
    }

    /// The constant global that is copied into `slot`, if nothing else writes there or looks at its address.
    #[doc(alias = "isOnlyCopiedFromConstantMemory")]
    fn replace_constant_copy(&mut self, slot: Inst) -> Option<Value> {
        let body = &*self.body;
        let Op::Alloca(alloca) = body.op(slot) else { return None };
        let mut copy = None;
        let users = self.users_within(slot, |Use { user, index }| match body.op(user) {
            Op::Load(access) => access.is_simple(),
            Op::Call(..) if self.is_non_volatile_mem_intrinsic(user) => {
                index == 1 || index == 0 && copy.replace(user).is_none()
            }
            _ => is_lifetime_marker(body, user),
        })?;
        let Some(copy) = copy else { return self.erase_copies_from_uninitialized(slot, &users) };
        let [destination, source] = body.first_operands(copy);
        let is_constant = self.symbols.global(source.as_global()?).as_variable()?.constant;
        let size = body.slot_size(slot)?;
        let can_replace = is_constant
            && destination == slot
            && body.ty(source) == body.ty(slot)
            && self.facts().is_dereferenceable(source, size, alloca.align);
        if !can_replace {
            return None;
        }
        // `Self::erase` would also erase the alloca once it is dead, and the caller has yet to replace it.
        for user in users {
            if user == copy || is_lifetime_marker(self.body, user) {
                self.body.erase(user);
            } else {
                self.revisit(user);
            }
        }
        Some(source)
    }
}
