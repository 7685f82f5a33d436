//! Old forms of x86's intrinsics. Their names are `x86.extension.operation.details`.

use planish_ir::{BinOp, CastOp, Context, FloatKind, IntPredicate, Intrinsic, Op, Type, Value};

use super::plan::{Old, Plan, named};
use super::site::{Site, Values};

/// The beginnings of operations that now have other types of the same bits, or a narrower immediate.
const RETYPED: &str = "cvtne2ps2bf16 cvtneps2bf16 dp insertps mpsadbw vpdp vpermil2";

/// The beginnings of the other operations that LLVM has replaced by plain IR.
const RETIRED: &str = "blend broadcast cvt kand kmov knot kor kunpck kxnor kxor movnt pabs padd palignr pblend pbroadcast pcmp \
    pmovsx pmovzx prol pror pshuf psll.dq psrl.dq psub ptest sqrt store vbroadcast vextract vfm vfnm vinsert vpcmov \
    vperm2 vpermil vprot vpshld vpshrd";

pub(super) fn plan(cx: &Context, old: &Old) -> Option<Plan> {
    let words: Vec<&str> = old.name.split('.').skip(1).collect();
    let is_masked = matches!(words.get(1), Some(&("mask" | "maskz" | "mask3")));
    let operation = words.get(if is_masked { 2 } else { 1 }).copied().unwrap_or_default();
    if let Some(intrinsic) = old.intrinsic {
        return match *words {
            ["rdtscp"] if old.params.len() == 1 => Some(Plan::adapt(intrinsic, &[], |site| {
                let results = site.call_target(&[])?;
                site.keep_name(results);
                store_second_result(site, results)
            })),
            ["sse41", "ptestc" | "ptestz" | "ptestnzc"] if old.retype(cx).is_some() => {
                Some(Plan::adapt(intrinsic, &[], test_bits))
            }
            ["avx512", "broadcastmb" | "broadcastmw", _] => Some(Plan::Expand(broadcast_mask)),
            ["avx512", "mask", "cmp", "ps" | "pd", _] if old.result.is_int() => Some(Plan::Unsupported),
            ["xop", "vfrcz", "ss" | "sd"] if old.params.len() == 2 => Some(Plan::adapt(intrinsic, &[], |site| {
                let result = site.call_target(&[site.args[1]])?;
                Some(site.keep_name(result))
            })),
            _ if RETYPED.split_whitespace().any(|start| operation.starts_with(start)) => old.retype(cx),
            _ => None,
        };
    }
    Some(match *words {
        // AVX10 and FP16 came after the retirements, though they reuse the operations' names.
        ["avx10" | "avx512fp16", ..] => return None,
        ["seh", "recoverfp"] => old.rename(cx, Intrinsic::EH_RECOVERFP)?,
        ["sse42", "crc32", "64", "8"] => Plan::Expand(|site| {
            let sum = site.call_converting(named("x86.sse42.crc32.32.8")?, &[], &site.args::<2>()?)?;
            site.cast(CastOp::ZExt, sum, site.result)
        }),
        ["addcarry" | "addcarryx" | "subborrow", "u32" | "u64"] => Plan::Expand(with_carry),
        ["vcvtph2ps", "128" | "256"] => Plan::Expand(widen_halves),
        ["sse" | "sse2", "add" | "sub" | "mul" | "div", "ss" | "sd"] => Plan::Expand(scalar_arithmetic),
        ["sse" | "sse2", "sqrt", "ss" | "sd"] => Plan::Expand(|site| on_first_lanes(site, Intrinsic::SQRT)),
        ["fma", "vfmadd", "ss" | "sd"] => Plan::Expand(|site| on_first_lanes(site, Intrinsic::FMA)),
        ["sse" | "sse2" | "avx", "sqrt", "ps" | "pd", ..] => {
            Plan::Expand(|site| site.call_like_first(Intrinsic::SQRT, &site.args::<1>()?))
        }
        ["fma" | "fma4", "vfmadd", "ps" | "pd", ..] => {
            Plan::Expand(|site| site.call_like_first(Intrinsic::FMA, &site.args::<3>()?))
        }
        ["sse" | "sse2", "cvtsi2ss" | "cvtsi2sd" | "cvtsi642ss" | "cvtsi642sd"] => Plan::Expand(|site| {
            let [vector, integer] = site.args()?;
            let lane = site.cast(CastOp::SiToFp, integer, site.cx.scalar_type(site.result))?;
            site.with_first_lane(vector, lane, Type::I64)
        }),
        ["sse" | "sse2" | "avx", "storeu", ..] => Plan::Expand(|site| {
            let [address, value] = site.args()?;
            site.store_unaligned(value, address)
        }),
        ["xop", ..] if operation.starts_with("vpcom") => Plan::Expand(xop_compare),
        ["sse2" | "sse41" | "sse42" | "avx2", ..]
            if operation.starts_with("pcmpeq") || operation.starts_with("pcmpgt") =>
        {
            Plan::Expand(|site| {
                compare(site, if site.old.name.contains("pcmpeq") { IntPredicate::Eq } else { IntPredicate::Sgt })
            })
        }
        [_, "maskz" | "mask3", ..] => Plan::Unsupported,
        _ if operation == "pmuldq" || old.name.contains(".pmul.dq") || old.name.contains(".pmulu.dq") => {
            Plan::Expand(multiply_even_lanes)
        }
        _ if operation.starts_with("pmovsx") || operation.starts_with("pmovzx") => Plan::Expand(extend_low_lanes),
        _ if lanewise(&old.name).is_some() => Plan::Expand(|site| {
            let intrinsic = lanewise(&site.old.name)?;
            let arity = if intrinsic == Intrinsic::ABS { 1 } else { 2 };
            let args: Values = site.args.get(..arity)?.into();
            let result = site.call_converting(intrinsic, &[site.result], &args)?;
            apply_mask(site, result, arity)
        }),
        _ if is_masked || is_retired(&words) => Plan::Unsupported,
        _ => return None,
    })
}

fn is_retired(words: &[&str]) -> bool {
    let operation = words.get(1..).unwrap_or_default().join(".");
    RETIRED.split_whitespace().any(|start| operation.starts_with(start))
}

/// The generic intrinsic that does the same to each lane.
fn lanewise(name: &str) -> Option<Intrinsic> {
    use Intrinsic as I;
    let operations = [
        (".pabs.", I::ABS),
        (".pmaxs", I::SMAX),
        (".pmaxu", I::UMAX),
        (".pmins", I::SMIN),
        (".pminu", I::UMIN),
        (".padds.", I::SADD_SAT),
        (".paddus.", I::UADD_SAT),
        (".psubs.", I::SSUB_SAT),
        (".psubus.", I::USUB_SAT),
    ];
    operations.into_iter().find(|(operation, _)| name.contains(operation)).map(|(_, intrinsic)| intrinsic)
}

/// AVX-512's masked forms have two more arguments: the lanes to keep, and a bit for each lane to replace.
fn apply_mask(site: &mut Site<'_>, result: Value, arity: usize) -> Option<Value> {
    let (kept, mask) = match *site.args.get(arity..)? {
        [] => return Some(result),
        [kept, mask] => (kept, mask),
        _ => return None,
    };
    if site.body.as_int(mask).is_some_and(|mask| mask.is_all_ones()) {
        return Some(result);
    }
    let (lanes, bits) = (site.lanes(result)?, site.body.ty(mask).int_width()?);
    let mut mask = site.cast(CastOp::BitCast, mask, site.cx.vector_type(Type::I1, bits))?;
    if lanes < bits {
        mask = site.slice(mask, mask, 0..lanes)?;
        site.named(mask, "extract");
    }
    site.emit(Op::Select, &[mask, result, kept])
}

/// The operands were once vectors of `float`.
fn test_bits(site: &mut Site<'_>) -> Option<Value> {
    let [left, right] = site.args()?.map(|arg| {
        let bits = site.cast(CastOp::BitCast, arg, site.cx.vector_type(Type::I64, 2))?;
        Some(if bits == arg { arg } else { site.named(bits, "cast") })
    });
    let result = site.call_target(&[left?, right?])?;
    Some(site.keep_name(result))
}

/// Puts the mask's bits in every lane.
fn broadcast_mask(site: &mut Site<'_>) -> Option<Value> {
    let ([mask], cx, ty) = (site.args()?, site.cx, site.result);
    let lane = site.cast(CastOp::ZExt, mask, cx.scalar_type(ty))?;
    if let Some(constant) = lane.as_const().filter(|_| ty.is_vector()) {
        return Some(cx.splat(ty, constant).into());
    }
    let first = site.with_first_lane(site.poison(ty), lane, Type::I64)?;
    let operands =
        [site.named(first, ".splatinsert"), site.poison(ty), site.int(cx.with_scalar_type(ty, Type::I32), 0)];
    let all = site.emit(Op::ShuffleVector, &operands)?;
    Some(site.named(all, ".splat"))
}

/// The second result once went through the last argument.
fn store_second_result(site: &mut Site<'_>, results: Value) -> Option<Value> {
    let second = site.extract_value(results, 1)?;
    site.store_unaligned(second, *site.args.last()?)?;
    site.extract_value(results, 0)
}

fn with_carry(site: &mut Site<'_>) -> Option<Value> {
    let [carry, left, right, _] = site.args()?;
    let intrinsic = named(&site.old.name.replace("addcarryx", "addcarry").replace(".u", "."))?;
    let results = site.call(intrinsic, &[], &[carry, left, right])?;
    store_second_result(site, results)
}

fn scalar_arithmetic(site: &mut Site<'_>) -> Option<Value> {
    let [left, right] = site.args()?;
    let op = BinOp::from_keyword(format!("f{}", site.old.name.split('.').nth(2)?).as_bytes())?;
    let (first, second) = (site.first_lane(left, Type::I32)?, site.first_lane(right, Type::I32)?);
    let result = site.binary(op, first, second)?;
    site.with_first_lane(left, result, Type::I32)
}

/// Applies `intrinsic` to the first lane of each argument, and takes the other lanes from the first argument.
fn on_first_lanes(site: &mut Site<'_>, intrinsic: Intrinsic) -> Option<Value> {
    let lanes: Values =
        site.args.clone().into_iter().map(|arg| site.first_lane(arg, Type::I64)).collect::<Option<_>>()?;
    let result = site.call_like_first(intrinsic, &lanes)?;
    site.with_first_lane(site.args[0], result, Type::I64)
}

fn widen_halves(site: &mut Site<'_>) -> Option<Value> {
    let ([mut bits], ty) = (site.args()?, site.result);
    let lanes = site.cx.as_vector(ty)?.len;
    if site.lanes(bits)? != lanes {
        bits = site.slice(bits, bits, 0..lanes)?;
    }
    let halves = site.cast(CastOp::BitCast, bits, site.cx.vector_type(Type::float(FloatKind::Half), lanes))?;
    let floats = site.cast(CastOp::FpExt, halves, ty)?;
    Some(site.named(floats, "cvtph2ps"))
}

fn extend_low_lanes(site: &mut Site<'_>) -> Option<Value> {
    let (source, ty) = (*site.args.first()?, site.result);
    let low = site.slice(source, site.poison(site.body.ty(source)), 0..site.cx.as_vector(ty)?.len)?;
    let extended = site.cast(if site.old.name.contains("pmovsx") { CastOp::SExt } else { CastOp::ZExt }, low, ty)?;
    apply_mask(site, extended, 1)
}

/// Multiplies the low halves of 64-bit lanes.
fn multiply_even_lanes(site: &mut Site<'_>) -> Option<Value> {
    let (&[left, right], ty) = (site.args.first_chunk()?, site.result);
    if site.cx.scalar_type(ty) != Type::I64 {
        return None;
    }
    let wide = [site.cast(CastOp::BitCast, left, ty)?, site.cast(CastOp::BitCast, right, ty)?];
    let [left, right] = wide.map(|value| {
        if site.old.name.contains("pmulu") {
            return site.binary(BinOp::And, value, site.int(ty, u32::MAX.into()));
        }
        let high = site.binary(BinOp::Shl, value, site.int(ty, 32))?;
        site.binary(BinOp::AShr, high, site.int(ty, 32))
    });
    let product = site.binary(BinOp::Mul, left?, right?)?;
    apply_mask(site, product, 2)
}

/// All ones in each lane where the first two arguments satisfy `predicate`.
fn compare(site: &mut Site<'_>, predicate: IntPredicate) -> Option<Value> {
    let &[left, right] = site.args.first_chunk()?;
    let holds = site.icmp(predicate, left, right)?;
    site.cast(CastOp::SExt, holds, site.result)
}

/// `vpcom`, then the condition unless it is an argument, then `u` if unsigned, then the lane's size.
fn xop_compare(site: &mut Site<'_>) -> Option<Value> {
    use IntPredicate::*;
    const CONDITIONS: [&str; 8] = ["lt", "le", "gt", "ge", "eq", "ne", "false", "true"];
    let details = site.old.name.strip_prefix("x86.xop.vpcom")?;
    let condition = match site.args.get(2) {
        Some(&immediate) => site.number(immediate)? as usize % CONDITIONS.len(),
        None => CONDITIONS.iter().position(|condition| details.starts_with(condition))?,
    };
    let is_unsigned = ["ub", "uw", "ud", "uq"].iter().any(|size| details.ends_with(size));
    let predicates = if is_unsigned { [Ult, Ule, Ugt, Uge, Eq, Ne] } else { [Slt, Sle, Sgt, Sge, Eq, Ne] };
    match predicates.get(condition) {
        Some(&predicate) => compare(site, predicate),
        None => {
            let ty = Some(site.result).filter(|&ty| site.cx.scalar_type(ty).is_int())?;
            Some(site.int(ty, if CONDITIONS[condition] == "true" { -1 } else { 0 }))
        }
    }
}
