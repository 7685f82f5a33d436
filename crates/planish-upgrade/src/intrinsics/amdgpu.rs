//! Old forms of AMDGPU's intrinsics.

use planish_ir::{
    Access, Align, AtomicOrdering, CastOp, Context, FloatKind, Intrinsic, MdKind, Op, RmwOp, SyncScope, Type, Value,
};

use super::plan::{Old, Plan};
use super::site::Site;
use crate::instructions::marker;

const ATOMICS: &[(&str, RmwOp)] = &[
    ("amdgcn.atomic.inc", RmwOp::UIncWrap),
    ("amdgcn.atomic.dec", RmwOp::UDecWrap),
    ("amdgcn.atomic.cond.sub", RmwOp::USubCond),
    ("amdgcn.atomic.csub", RmwOp::USubSat),
    ("amdgcn.ds.fadd", RmwOp::FAdd),
    ("amdgcn.ds.fmin", RmwOp::FMin),
    ("amdgcn.ds.fmax", RmwOp::FMax),
    ("amdgcn.flat.atomic.fadd", RmwOp::FAdd),
    ("amdgcn.flat.atomic.fmin", RmwOp::FMin),
    ("amdgcn.flat.atomic.fmax", RmwOp::FMax),
    ("amdgcn.global.atomic.fadd", RmwOp::FAdd),
    ("amdgcn.global.atomic.fmin", RmwOp::FMin),
    ("amdgcn.global.atomic.fmax", RmwOp::FMax),
];

const FLAT: u32 = 0;
const LOCAL: u32 = 3;
const PRIVATE: i64 = 5;

const COARSE_GRAINED: &str = "amdgpu.no.fine.grained.memory";
const IGNORE_DENORMAL_MODE: &str = "amdgpu.ignore.denormal.mode";

pub(super) fn register_metadata_kinds(cx: &Context) {
    cx.md_kind(COARSE_GRAINED);
    cx.md_kind(IGNORE_DENORMAL_MODE);
}

pub(super) fn plan(cx: &Context, old: &Old) -> Option<Plan> {
    if old.intrinsic.is_some() {
        return None;
    }
    match old.find(&[("amdgcn.alignbit", Intrinsic::FSHR), ("amdgcn.ldexp", Intrinsic::LDEXP)]) {
        Some(intrinsic) => old.rename(cx, intrinsic),
        None => old.find(ATOMICS).map(|_| Plan::Expand(atomic)),
    }
}

/// The arguments are the address and the value, and then for some the ordering, scope and volatility.
fn atomic(site: &mut Site<'_>) -> Option<Value> {
    use AtomicOrdering::{AcqRel, Acquire, Monotonic, Release, SeqCst};
    let cx = site.cx;
    let (op, &[address, value]) = (site.old.find(ATOMICS)?, site.args.first_chunk()?);
    // A call with no address or the wrong result never meant anything, and LLVM deletes it.
    if !site.body.ty(address).is_ptr() || site.body.ty(value) != site.result {
        return (!site.body.has_uses(site.call) && !site.result.is_void()).then(|| site.poison(site.result));
    }
    let ordering = match site.args.get(2).and_then(|&ordering| site.number(ordering)) {
        Some(2) => Monotonic,
        Some(4) => Acquire,
        Some(5) => Release,
        Some(6) => AcqRel,
        _ => SeqCst,
    };
    let volatile = site.args.get(4).is_some_and(|&volatile| site.number(volatile) != Some(0));
    // These predate `bfloat`.
    let mut ty = site.body.ty(value);
    if ty.is_vector() && cx.scalar_type(ty) == Type::I16 {
        ty = cx.with_scalar_type(ty, Type::float(FloatKind::BFloat));
    }
    let value = site.cast(CastOp::BitCast, value, ty)?;
    let align = Align::new(cx.is_sized(ty).then(|| cx.store_size(ty).fixed())??)?;
    let access = Access { align, volatile, ordering: Some(ordering), scope: SyncScope(cx.intern("agent")) };
    let result = site.emit(Op::AtomicRmw(op, access), &[address, value])?;

    let (inst, space) = (result.as_inst()?, site.body.ty(address).addr_space()?);
    if space != LOCAL {
        site.body.set_attachment(inst, cx.md_kind(COARSE_GRAINED), Some(marker(cx)));
        if op == RmwOp::FAdd && ty == Type::FLOAT {
            site.body.set_attachment(inst, cx.md_kind(IGNORE_DENORMAL_MODE), Some(marker(cx)));
        }
    }
    if space == FLAT {
        let private = cx.md_tuple([PRIVATE, PRIVATE + 1].map(|bound| Some(cx.int(Type::I32, bound).into())));
        site.body.set_attachment(inst, MdKind::NOALIAS_ADDRSPACE, Some(private));
    }
    site.convert_result(result)
}
