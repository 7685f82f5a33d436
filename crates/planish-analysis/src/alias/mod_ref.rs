//! Mod/ref analysis: whether an instruction may read or write a memory location.

use planish_ir::{Access, AttrKind, Body, Call, Inst, Intrinsic, MemoryKind, ModRef, Op, TailKind, Use, Value};

use super::{AliasEvidence, Aliasing, Extent, ObjectKind, Region, access_through};

/// A `memset`, `memcpy` or `memmove` that is not volatile.
#[doc(alias = "MemTransferInst")]
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The bytes written.
    pub destination: Region,
    /// The bytes read; `None` for `memset`.
    pub source: Option<Region>,
}

impl Aliasing<'_> {
    /// The bytes that a `load`, `store`, `cmpxchg` or `atomicrmw` accesses.
    #[inline]
    #[track_caller]
    pub fn accessed(&mut self, body: &Body, inst: Inst) -> Option<Region> {
        self.catch_up(body);
        let ty = match body.op(inst) {
            Op::Load(_) => body.ty(inst),
            Op::Store(_) => body.ty(body.operand(inst, 0)),
            Op::CmpXchg { .. } | Op::AtomicRmw(..) => body.ty(body.operand(inst, 1)),
            _ => return None,
        };
        let extent = self.symbols.store_size(ty).fixed().map_or(Extent::Onward, Extent::Bytes);
        Some(Region { tags: body.attachments(inst), ..self.region(body, body.address(inst)?, extent) })
    }

    /// What `inst` writes and reads, if it is a [`Transfer`].
    #[track_caller]
    pub fn transfer(&mut self, body: &Body, inst: Inst) -> Option<Transfer> {
        self.catch_up(body);
        let intrinsic @ (Intrinsic::MEMSET | Intrinsic::MEMCPY | Intrinsic::MEMMOVE) = body.intrinsic(inst)? else {
            return None;
        };
        let [destination, source, length, volatile] = body.first_operands(inst);
        if volatile != planish_ir::Const::FALSE || body.operands(inst).len() != 5 {
            return None;
        }
        let extent = body.as_int(length).and_then(|length| length.to_u64()).map_or(Extent::Onward, Extent::Bytes);
        let mut region = |pointer| Region { tags: body.attachments(inst), ..self.region(body, pointer, extent) };
        Some(Transfer {
            destination: region(destination),
            source: (intrinsic != Intrinsic::MEMSET).then(|| region(source)),
        })
    }

    /// Whether `inst` may read or write `region`. An atomic that orders other accesses, or a call that may run one,
    /// counts as both, unless no other thread can reach the region. Starting or ending a lifetime counts as writing.
    #[doc(alias = "getModRefInfo")]
    #[track_caller]
    pub fn effect(&mut self, body: &Body, inst: Inst, region: Region) -> ModRef {
        self.check(body, region);
        let op = body.op(inst);
        if !op.can_access_memory() {
            return ModRef::None;
        }
        let effect = match body.call(inst) {
            Some(call) => self.call_effect(body, inst, &call, region),
            None if let Some(accessed) = self.accessed(body, inst) => match op {
                _ if is_ordered_atomic(op) && self.is_reachable_by_others(body, region, inst) => ModRef::ModRef,
                _ if !self.may_overlap(body, accessed, region) => ModRef::None,
                Op::Load(_) => ModRef::Ref,
                Op::Store(_) => ModRef::Mod,
                _ => ModRef::ModRef,
            },
            None => ModRef::ModRef,
        };
        if self.object(region).is_constant { effect & ModRef::Ref } else { effect }
    }

    /// Whether `inst` is a fence or an ordered atomic, or a call that may run one.
    pub(super) fn may_synchronize(&mut self, body: &Body, inst: Inst) -> bool {
        let (symbols, op) = (self.symbols, body.op(inst));
        let Some(call) = body.call(inst) else { return matches!(op, Op::Fence(..)) || is_ordered_atomic(op) };
        // An allocator orders only the reuse of its blocks.
        !symbols.call_has(&call, AttrKind::NoSync)
            && !symbols.call_has(&call, AttrKind::AllocKind)
            && symbols.call_memory(&call).with(MemoryKind::Errno, ModRef::None).writes()
            && self.transfer(body, inst).is_none()
    }

    fn when_overlapping(&mut self, body: &Body, one: Region, other: Region, effect: ModRef) -> ModRef {
        if self.may_overlap(body, one, other) { effect } else { ModRef::None }
    }

    fn call_effect(&mut self, body: &Body, inst: Inst, call: &Call<'_>, region: Region) -> ModRef {
        let intrinsic = body.intrinsic(inst);
        if let Some(Transfer { destination, source }) = intrinsic.and_then(|_| self.transfer(body, inst)) {
            let read = source.map_or(ModRef::None, |source| self.when_overlapping(body, source, region, ModRef::Ref));
            return read | self.when_overlapping(body, destination, region, ModRef::Mod);
        }
        if let Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END) = intrinsic {
            let slot = self.region(body, body.operand(inst, 0), Extent::Anywhere);
            return self.when_overlapping(body, slot, region, ModRef::Mod);
        }
        if intrinsic.is_some_and(only_touches_reference_counts) && self.may_use(AliasEvidence::OBJC_RUNTIME) {
            return ModRef::None;
        }
        let symbols = self.symbols;
        // The effects of `setjmp` include everything that happens before its second return.
        if symbols.call_has(call, AttrKind::ReturnsTwice) {
            return ModRef::ModRef;
        }
        if self.tags_exclude(body.attachments(inst), region.tags) {
            return ModRef::None;
        }

        let memory = symbols.call_memory(call);
        let object = self.object(region);
        let is_alloca = object.kind == ObjectKind::Slot && object.root.as_inst().is_some();
        let is_out_of_reach = is_alloca && matches!(body.op(inst), Op::Call(_, Some(TailKind::Tail)));
        let mut effect =
            memory.get(MemoryKind::Other) | if is_alloca { ModRef::None } else { memory.get(MemoryKind::Errno) };
        // A call that only touches a lock still lets other threads read and write what the lock guards.
        if effect != ModRef::ModRef && self.may_synchronize(body, inst) {
            effect = ModRef::ModRef;
        }
        if effect != ModRef::None && (is_out_of_reach || !self.is_reachable_by_others(body, region, inst)) {
            effect = ModRef::None;
        }
        for (index, arg) in call.args().enumerate() {
            if effect == ModRef::ModRef {
                break;
            }
            if symbols.scalar_type(body.ty(arg)).is_ptr() {
                let through_arg = access_through(symbols, body, Use { user: inst, index });
                if effect | through_arg != effect && self.may_point_into(body, arg, region) {
                    effect = effect | through_arg;
                }
            }
        }
        effect
    }

    fn may_point_into(&mut self, body: &Body, pointer: Value, region: Region) -> bool {
        let pointed = body.ty(pointer).is_ptr().then(|| self.region(body, pointer, Extent::Anywhere));
        pointed.is_none_or(|pointed| self.may_overlap(body, pointed, region))
    }
}

fn is_ordered_atomic(op: Op) -> bool {
    op.access().is_some_and(|access| !Access { volatile: false, ..access }.is_unordered())
}

/// Whether it is an Objective-C runtime call that runs no `dealloc` and copies no block. The counts and pools that it
/// changes are the runtime's own.
fn only_touches_reference_counts(intrinsic: Intrinsic) -> bool {
    matches!(
        intrinsic,
        Intrinsic::OBJC_RETAIN
            | Intrinsic::OBJC_RETAIN_AUTORELEASED_RETURN_VALUE
            | Intrinsic::OBJC_AUTORELEASE
            | Intrinsic::OBJC_AUTORELEASE_RETURN_VALUE
            | Intrinsic::OBJC_RETAIN_AUTORELEASE
            | Intrinsic::OBJC_RETAIN_AUTORELEASE_RETURN_VALUE
            | Intrinsic::OBJC_AUTORELEASE_POOL_PUSH
    )
}
