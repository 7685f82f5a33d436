//! Every operation against plain arithmetic: on all ranges of a few bits, and near the limits of the widest.

use planish_ir::{BinOp, CastOp, Flags, Int, IntPredicate, Intrinsic};

use super::IntRange;

type Sample = (IntRange, Vec<Int>);

fn samples(width: u32) -> Vec<Sample> {
    let all = IntRange::full(width);
    let points: Vec<u128> = match width {
        ..=4 => (0..=all.last()).collect(),
        _ => vec![0, 1, 100, all.last() / 2, all.last() / 2 + 1, all.last()],
    };
    let ranges = points.iter().flat_map(|&first| points.iter().map(move |&last| IntRange::new(width, first, last)));
    let members = |range: IntRange| points.iter().filter(move |&&x| range.has(x)).map(|&x| Int::from_u128(width, x));
    ranges.map(|range| (range, members(range).collect())).collect()
}

fn for_each_pair(mut check: impl FnMut(IntRange, IntRange, &[(&Int, &Int)])) {
    for samples in [1, 2, 3, 128].map(samples) {
        for (a, xs) in &samples {
            for (b, ys) in &samples {
                check(*a, *b, &xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))).collect::<Vec<_>>());
            }
        }
    }
}

fn holds(range: IntRange, value: &Int) -> bool {
    range.has(value.to_u128().unwrap())
}

fn overflows(op: BinOp, signed: bool, x: &Int, y: &Int) -> bool {
    match (op, signed) {
        (BinOp::Add, false) => x.uadd_overflows(y),
        (BinOp::Add, true) => x.sadd_overflows(y),
        (BinOp::Sub, false) => x.usub_overflows(y),
        (BinOp::Sub, true) => x.ssub_overflows(y),
        (BinOp::Mul, false) => x.umul_overflows(y),
        (BinOp::Mul, true) => x.smul_overflows(y),
        (BinOp::Shl, _) => {
            let back = if signed { BinOp::AShr } else { BinOp::LShr };
            op.apply(x, y).is_some_and(|shifted| back.apply(&shifted, y).as_ref() != Some(x))
        }
        _ => false,
    }
}

#[test]
fn set_operations_lose_no_value() {
    for_each_pair(|a, b, pairs| {
        let common = a.intersect(b);
        assert_eq!(common.is_some(), pairs.iter().any(|(x, y)| x == y), "{a:?} {b:?}");
        for &(x, y) in pairs {
            assert!(holds(a.union(b), x) && holds(a.union(b), y));
            assert!(x != y || holds(common.unwrap(), x));
            assert_eq!(a.complement().is_some_and(|rest| holds(rest, y)), !holds(a, y));
        }
    });
}

#[test]
fn comparisons_are_exact() {
    use IntPredicate::*;
    for_each_pair(|a, b, pairs| {
        for predicate in [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge] {
            let always = |answer| pairs.iter().all(|(x, y)| predicate.apply(x, y) == answer);
            let expected = [true, false].into_iter().find(|&answer| always(answer));
            assert_eq!(a.compare(predicate, b), expected, "{a:?} {predicate:?} {b:?}");
        }
    });
}

#[test]
fn arithmetic_loses_no_result() {
    use BinOp::*;
    for_each_pair(|a, b, pairs| {
        for op in [Add, Sub, Mul, Shl, UDiv, URem, SDiv, SRem, LShr, AShr, And, Or, Xor] {
            let [plain, nuw, nsw] = [Flags::empty(), Flags::NUW, Flags::NSW].map(|flags| a.binary(op, flags, b));
            let promises = [(false, nuw), (true, nsw)].map(|(sign, all)| (sign, all, a.never_overflows(op, sign, b)));
            for &(x, y) in pairs {
                let Some(result) = op.apply(x, y) else { continue };
                assert!(holds(plain, &result), "{a:?} {op:?} {b:?}");
                for (signed, range, is_safe) in promises {
                    let is_right = if overflows(op, signed, x, y) { !is_safe } else { holds(range, &result) };
                    assert!(is_right, "{a:?} {op:?} {b:?}, signed: {signed}");
                }
            }
        }
    });
}

#[test]
fn intrinsics_lose_no_result() {
    use IntPredicate::*;
    for_each_pair(|a, b, pairs| {
        for &(x, y) in pairs {
            let pick = |predicate: IntPredicate| if predicate.apply(x, y) { x.clone() } else { y.clone() };
            let clamp = |op, signed, limit| if overflows(op, signed, x, y) { limit } else { op.apply(x, y).unwrap() };
            let limit = || if x.is_negative() { Int::signed_min(x.width()) } else { Int::signed_max(x.width()) };
            let results = [
                (Intrinsic::UMIN, pick(Ult)),
                (Intrinsic::UMAX, pick(Ugt)),
                (Intrinsic::SMIN, pick(Slt)),
                (Intrinsic::SMAX, pick(Sgt)),
                (Intrinsic::UADD_SAT, clamp(BinOp::Add, false, Int::all_ones(x.width()))),
                (Intrinsic::USUB_SAT, clamp(BinOp::Sub, false, Int::zero(x.width()))),
                (Intrinsic::SADD_SAT, clamp(BinOp::Add, true, limit())),
                (Intrinsic::SSUB_SAT, clamp(BinOp::Sub, true, limit())),
            ];
            for (intrinsic, result) in results {
                assert!(holds(a.intrinsic(intrinsic, b).unwrap(), &result), "{a:?} {intrinsic} {b:?}");
            }
        }
    });
}

#[test]
fn casts_lose_no_result() {
    for (range, members) in samples(4) {
        for x in members {
            assert!(holds(range.cast(CastOp::ZExt, 128), &x.zext(128)));
            assert!(holds(range.cast(CastOp::SExt, 7), &x.sext(7)));
            assert!(holds(range.cast(CastOp::Trunc, 2), &x.trunc(2)));
        }
    }
}
