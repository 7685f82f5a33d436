//! Old forms of NVPTX's intrinsics.

use planish_ir::{
    Access, Align, AtomicOrdering, BinOp, CastOp, Context, FloatKind, IntPredicate, Intrinsic, MdKind, Op, RmwOp, Type,
    Value,
};

use super::plan::{Old, Plan, named};
use super::site::{Site, Values};

const GLOBAL_POINTER: Type = Type::ptr(1);
const BFLOAT: Type = Type::float(FloatKind::BFloat);

/// Barriers, whose names now spell out their variant.
const BARRIERS: &[(&str, &str)] = &[
    ("nvvm.barrier0", "sync.aligned.all"),
    ("nvvm.barrier.n", "sync.aligned.all"),
    ("nvvm.bar.sync", "sync.aligned.all"),
    ("nvvm.barrier", "sync.aligned.count"),
    ("nvvm.barrier.sync", "sync.all"),
    ("nvvm.barrier.sync.cnt", "sync.count"),
];

const ATOMICS: &[(&str, RmwOp)] = &[
    ("nvvm.atomic.load.add", RmwOp::FAdd),
    ("nvvm.atomic.load.inc", RmwOp::UIncWrap),
    ("nvvm.atomic.load.dec", RmwOp::UDecWrap),
];

pub(super) fn plan(cx: &Context, old: &Old) -> Option<Plan> {
    use Intrinsic as I;
    let words: Vec<&str> = old.name.split('.').skip(1).collect();
    Some(match *words {
        ["brev32" | "brev64"] => old.rename(cx, I::BITREVERSE)?,
        ["popc", "i"] => old.rename(cx, I::CTPOP)?,
        ["clz", "i"] => Plan::convert(I::CTLZ, &[old.result]),
        ["max", "s" | "i" | "ll"] => old.rename(cx, I::SMAX)?,
        ["min", "s" | "i" | "ll"] => old.rename(cx, I::SMIN)?,
        ["max", "us" | "ui" | "ull"] => old.rename(cx, I::UMAX)?,
        ["min", "us" | "ui" | "ull"] => old.rename(cx, I::UMIN)?,
        ["clz" | "popc", "ll"] => Plan::Expand(count_bits),
        ["abs", "i" | "ll"] => Plan::Expand(absolute),
        ["abs", "bf16" | "bf16x2"] => Plan::Expand(absolute_bfloat),
        ["h2f"] => Plan::Expand(|site| {
            let float = site.call(I::CONVERT_FROM_FP16, &[Type::FLOAT], &site.args::<1>()?)?;
            Some(site.named(float, "h2f"))
        }),
        ["fabs", .., "f" | "d"] | ["ex2", "approx", .., "f" | "d" | "f16x2"] => Plan::Expand(|site| {
            let (overloaded, _) = site.old.name.rsplit_once('.')?;
            site.call_like_first(named(overloaded)?, &site.args::<1>()?)
        }),
        ["bitcast", "f2i" | "i2f" | "ll2d" | "d2ll"] | ["ptr", "gen", "to", ..] | ["ptr", _, "to", "gen", ..] => {
            Plan::Expand(|site| site.convert_result(site.args::<1>()?[0]))
        }
        ["rotate", "b32" | "b64"] | ["rotate", "right", "b64"] | ["swap", "lo", "hi", "b64"] => Plan::Expand(rotate),
        ["ldg", "global", "i" | "f" | "p", ..] => Plan::Expand(load_invariant),
        ["atomic", "load", ..] if old.find(ATOMICS).is_some() => Plan::Expand(atomic),
        ["barrier0", "popc" | "and" | "or"] => Plan::Expand(reducing_barrier),
        ["barrier0" | "barrier" | "bar", ..] if barrier(old).is_some() => {
            Plan::Expand(|site| site.call_converting(barrier(site.old)?, &[], &site.args.clone()))
        }
        // These took `bfloat` as integers.
        ["fma" | "fmax" | "fmin" | "neg", .., "bf16" | "bf16x2"] if old.result.is_int() => Plan::Expand(|site| {
            let result = site.call_converting(site.old.intrinsic?, &[], &site.args.clone())?;
            site.convert_result(result)
        }),
        // A cluster's shared memory has gained its own address space, and tensor copies a last argument.
        ["mapa", "shared", "cluster"]
        | ["cp", "async", "bulk", "global", "to", "shared", "cluster"]
        | ["cp", "async", "bulk", "shared", "cta", "to", "cluster"]
        | ["cp", "async", "bulk", "tensor", "g2s", "tile" | "im2col", _] => old.retype(cx)?,
        _ => return None,
    })
}

fn barrier(old: &Old) -> Option<Intrinsic> {
    let (_, variant) = BARRIERS.iter().find(|(name, _)| *name == old.name)?;
    named(&format!("nvvm.barrier.cta.{variant}"))
}

fn reducing_barrier(site: &mut Site<'_>) -> Option<Value> {
    let ([vote], zero) = (site.args()?, site.int(Type::I32, 0));
    let vote = site.icmp(IntPredicate::Ne, vote, zero)?;
    let reduction = site.old.name.rsplit('.').next()?;
    let result = site.call(named(&format!("nvvm.barrier.cta.red.{reduction}.aligned.all"))?, &[], &[zero, vote])?;
    site.cast(CastOp::ZExt, result, Type::I32)
}

/// These count in 64 bits, and give 32.
fn count_bits(site: &mut Site<'_>) -> Option<Value> {
    let (intrinsic, name) =
        if site.old.is("nvvm.clz") { (Intrinsic::CTLZ, "ctlz") } else { (Intrinsic::CTPOP, "ctpop") };
    let count = site.call_converting(intrinsic, &[Type::I64], &site.args::<1>()?)?;
    site.named(count, name);
    let count = site.cast(CastOp::Trunc, count, Type::I32)?;
    Some(site.named(count, &format!("{name}.trunc")))
}

fn absolute(site: &mut Site<'_>) -> Option<Value> {
    let [value] = site.args()?;
    let zero = site.int(Some(site.body.ty(value)).filter(|ty| ty.is_int())?, 0);
    let negated = site.binary(BinOp::Sub, zero, value)?;
    let keep = site.icmp(IntPredicate::Sge, value, zero)?;
    let operands = [site.named(keep, "abs.cond"), value, site.named(negated, "neg")];
    let result = site.emit(Op::Select, &operands)?;
    Some(site.named(result, "abs"))
}

fn absolute_bfloat(site: &mut Site<'_>) -> Option<Value> {
    let ty = if site.old.name.ends_with("x2") { site.cx.vector_type(BFLOAT, 2) } else { BFLOAT };
    let result = site.call_converting(named("nvvm.fabs")?, &[ty], &site.args::<1>()?)?;
    site.convert_result(result)
}

fn rotate(site: &mut Site<'_>) -> Option<Value> {
    let shift = if site.old.is("nvvm.rotate.right") { Intrinsic::FSHR } else { Intrinsic::FSHL };
    let args: Values = match *site.args {
        [value, amount] => [value, value, amount][..].into(),
        // Swapping the halves.
        [value] => [value, value, site.int(Type::I64, 32)][..].into(),
        _ => return None,
    };
    site.call_converting(shift, &[site.result], &args)
}

fn load_invariant(site: &mut Site<'_>) -> Option<Value> {
    let [address, align] = site.args()?;
    let address = site.cast(CastOp::AddrSpaceCast, address, GLOBAL_POINTER)?;
    let load = site.emit_typed(Op::Load(Access::simple(Align::new(site.number(align)?)?)), site.result, &[address])?;
    site.body.set_attachment(load.as_inst()?, MdKind::INVARIANT_LOAD, Some(crate::instructions::marker(site.cx)));
    Some(load)
}

fn atomic(site: &mut Site<'_>) -> Option<Value> {
    let (cx, ty) = (site.cx, site.result);
    let align = Align::new(cx.is_sized(ty).then(|| cx.store_size(ty).fixed())??)?;
    let access = Access { ordering: Some(AtomicOrdering::SeqCst), ..Access::simple(align) };
    site.emit(Op::AtomicRmw(site.old.find(ATOMICS)?, access), &site.args::<2>()?)
}
