//! Old forms of ARM's and AArch64's intrinsics.

use planish_ir::{CastOp, Context, FloatKind, Intrinsic, Type, Value, VectorType};

use super::plan::{Old, Plan, named};
use super::site::Site;

const BFLOAT: Type = Type::float(FloatKind::BFloat);

const RENAMED: &[(&str, &str)] = &[
    ("aarch64.thread.pointer", "thread.pointer"),
    ("aarch64.rbit", "bitreverse"),
    ("aarch64.neon.rbit", "bitreverse"),
    ("aarch64.neon.frintn", "roundeven"),
    ("aarch64.sve.rev", "vector.reverse"),
    ("arm.thread.pointer", "thread.pointer"),
    ("arm.mve.vrintn", "roundeven"),
    ("arm.neon.vcnt", "ctpop"),
    ("arm.rbit", "bitreverse"),
    ("arm.neon.vqadds", "sadd.sat"),
    ("arm.neon.vqaddu", "uadd.sat"),
    ("arm.neon.vqsubs", "ssub.sat"),
    ("arm.neon.vqsubu", "usub.sat"),
    ("arm.neon.vrinta", "round"),
    ("arm.neon.vrintm", "floor"),
    ("arm.neon.vrintn", "roundeven"),
    ("arm.neon.vrintp", "ceil"),
    ("arm.neon.vrintx", "rint"),
    ("arm.neon.vrintz", "trunc"),
];

/// Integer intrinsics that once took floating-point vectors too.
const FLOAT_FORMS: &[(&str, &str)] =
    &[("aarch64.neon.addp", "aarch64.neon.faddp"), ("aarch64.sve.addqv", "aarch64.sve.faddqv")];

pub(super) fn plan(cx: &Context, old: &Old) -> Option<Plan> {
    let float_form = old.find(FLOAT_FORMS).filter(|_| cx.scalar_type(old.result).is_float());
    if let Some(new) = old.find(RENAMED).or(float_form) {
        return old.rename(cx, named(new)?);
    }
    let words: Vec<&str> = old.name.split('.').collect();
    let takes_bytes = old.params.get(1).is_some_and(|&ty| cx.scalar_type(ty) == Type::I8);
    Some(match *words {
        ["arm", "neon", "vclz", ..] => Plan::convert(Intrinsic::CTLZ, &[old.result]),
        [arch, "neon", "bfdot", ..] if takes_bytes => {
            let pairs = cx.vector_type(BFLOAT, cx.as_vector(old.result)?.len.checked_mul(2)?);
            Plan::convert(named(&format!("{arch}.neon.bfdot"))?, &[old.result, pairs])
        }
        [arch, "neon", operation @ ("bfmmla" | "bfmlalb" | "bfmlalt"), "v4f32", "v16i8"] => {
            Plan::convert(named(&format!("{arch}.neon.{operation}"))?, &[])
        }
        ["aarch64", "neon", "bfcvt"] => Plan::Expand(|site| site.cast(CastOp::FpTrunc, site.args::<1>()?[0], BFLOAT)),
        ["aarch64", "neon", "bfcvtn" | "bfcvtn2"] => Plan::Expand(narrow_to_bfloat),
        ["aarch64", "sve", "bfdot" | "bfmlalb" | "bfmlalt", "lane"] => {
            Plan::convert(named(&format!("{}.v2", old.name))?, &[])
        }
        ["aarch64", "sve", "fcvt" | "fcvtnt", "bf16f32"] => Plan::Expand(with_narrower_predicate),
        ["aarch64", "sve", load @ ("ld2" | "ld3" | "ld4"), ..] if old.result.is_scalable_vector() => {
            let whole = cx.as_vector(old.result)?;
            let len = Some(whole.len / load[2..].parse::<u32>().ok()?).filter(|&len| len > 0)?;
            Plan::adapt(
                named(&format!("aarch64.sve.{load}.sret"))?,
                &[cx.unchecked_vector_type(VectorType { len, ..whole })],
                load_tuple,
            )
        }
        ["aarch64", "sve", "tuple", "get", ..] => {
            Plan::adapt(Intrinsic::VECTOR_EXTRACT, &[old.result, *old.params.first()?], |site| {
                let [tuple, index] = site.args()?;
                let part = site.call_target(&[tuple, offset(site, site.number(index)?, site.result)?])?;
                Some(site.keep_name(part))
            })
        }
        ["aarch64", "sve", "tuple", "set", ..] => {
            Plan::adapt(Intrinsic::VECTOR_INSERT, &[old.result, *old.params.get(2)?], |site| {
                let [tuple, index, part] = site.args()?;
                let tuple = insert_part(site, tuple, part, site.number(index)?)?;
                Some(site.keep_name(tuple))
            })
        }
        ["aarch64", "sve", "tuple", "create2" | "create3" | "create4", ..] => {
            Plan::adapt(Intrinsic::VECTOR_INSERT, &[old.result, *old.params.first()?], |site| {
                let mut parts = (0..).zip(site.args.clone());
                let tuple = parts
                    .try_fold(site.poison(site.result), |tuple, (index, part)| insert_part(site, tuple, part, index))?;
                Some(site.keep_name(tuple))
            })
        }
        ["arm", "mve" | "cde", ..] if has_four_lane_predicate_for_two(cx, old) => Plan::Unsupported,
        _ => return None,
    })
}

/// Before LLVM 14, MVE predicated 64-bit lanes with `<4 x i1>`.
fn has_four_lane_predicate_for_two(cx: &Context, old: &Old) -> bool {
    let is_wide = old.is("arm.mve.vctp64") || old.name.contains(".v2i64");
    is_wide && cx.contained_types(old.ty).any(|ty| ty == cx.vector_type(Type::I1, 4))
}

/// `bfcvtn` fills the low half and clears the high; `bfcvtn2` keeps the low half and fills the high.
fn narrow_to_bfloat(site: &mut Site<'_>) -> Option<Value> {
    let half = site.cx.vector_type(BFLOAT, 4);
    let (low, high) = match *site.args {
        [floats] => (site.cast(CastOp::FpTrunc, floats, half)?, site.cx.zero(half).into()),
        [kept, floats] => {
            (site.slice(kept, site.poison(site.result), 0..4)?, site.cast(CastOp::FpTrunc, floats, half)?)
        }
        _ => return None,
    };
    site.slice(low, high, 0..8)
}

/// The predicate now has a lane for each `float`, rather than each `bfloat`.
fn with_narrower_predicate(site: &mut Site<'_>) -> Option<Value> {
    let [inactive, predicate, floats] = site.args()?;
    let narrow = site.cx.with_scalar_type(site.body.ty(floats), Type::I1);
    let bits = site.call_like_first(named("aarch64.sve.convert.to.svbool")?, &[predicate])?;
    let predicate = site.call(named("aarch64.sve.convert.from.svbool")?, &[narrow], &[bits])?;
    let result = site.call(named(&format!("{}.v2", site.old.name))?, &[], &[inactive, predicate, floats])?;
    Some(site.keep_name(result))
}

/// The first lane of the part at `index`, in a tuple that is one long vector.
fn offset(site: &Site<'_>, index: u64, part: Type) -> Option<Value> {
    Some(site.int(Type::I64, index.checked_mul(site.cx.as_vector(part)?.len.into())? as i64))
}

fn insert_part(site: &mut Site<'_>, tuple: Value, part: Value, index: u64) -> Option<Value> {
    let ty = site.body.ty(part);
    site.call(Intrinsic::VECTOR_INSERT, &[site.result, ty], &[tuple, part, offset(site, index, ty)?])
}

fn load_tuple(site: &mut Site<'_>) -> Option<Value> {
    let parts = site.call_target(&site.args.clone())?;
    let tuple =
        (0..site.cx.element_count(site.body.ty(parts))?).try_fold(site.poison(site.result), |tuple, index| {
            let part = site.extract_value(parts, index as u32)?;
            insert_part(site, tuple, part, index)
        })?;
    Some(site.keep_name(tuple))
}
