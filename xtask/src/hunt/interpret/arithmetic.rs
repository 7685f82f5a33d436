//! What each operation makes of one lane.

use crate::hunt::program::*;

/// A result, and the promises that would make it poison.
pub type Outcome = (u128, Promises);

fn when(is_broken: bool, promise: Promises) -> Promises {
    if is_broken { promise } else { Promises::empty() }
}

/// `None` if the result is unspecified whatever is promised.
pub fn binary(op: Binary, width: u32, a: u128, b: u128) -> Option<Outcome> {
    let (sa, sb, all) = (signed(a, width), signed(b, width), mask(width));
    let wrapping = |(bits, carried): (u128, bool), exact: Option<i128>| {
        let nuw = when(carried || bits > all, Promises::NUW);
        (bits, nuw | when(exact != Some(signed(bits, width)), Promises::NSW))
    };
    let (bits, broken) = match op {
        Binary::Add => wrapping(a.overflowing_add(b), sa.checked_add(sb)),
        Binary::Sub => wrapping(a.overflowing_sub(b), sa.checked_sub(sb)),
        Binary::Mul => wrapping(a.overflowing_mul(b), sa.checked_mul(sb)),
        Binary::And => (a & b, Promises::empty()),
        Binary::Or => (a | b, when(a & b != 0, Promises::DISJOINT)),
        Binary::Xor => (a ^ b, Promises::empty()),
        Binary::Shl | Binary::LShr | Binary::AShr if b >= width.into() => return None,
        Binary::Shl => {
            let bits = (a << b) & all;
            (bits, when(bits >> b != a, Promises::NUW) | when(signed(bits, width) >> b != sa, Promises::NSW))
        }
        Binary::LShr => (a >> b, when(a >> b << b != a, Promises::EXACT)),
        Binary::AShr => ((sa >> b) as u128, when(a >> b << b != a, Promises::EXACT)),
        Binary::UDiv => (a.checked_div(b)?, when(!a.is_multiple_of(b), Promises::EXACT)),
        Binary::URem => (a.checked_rem(b)?, Promises::empty()),
        Binary::SDiv | Binary::SRem if sb == -1 && a == 1 << (width - 1) => return None,
        Binary::SDiv => (sa.checked_div(sb)? as u128, when(sa % sb != 0, Promises::EXACT)),
        Binary::SRem => (sa.checked_rem(sb)? as u128, Promises::empty()),
    };
    Some((bits & all, broken))
}

/// `None` for a NaN, whose bits are unspecified.
pub fn float(op: Float, a: u128, b: u128) -> Option<Outcome> {
    let (a, b) = (f64::from_bits(a as u64), f64::from_bits(b as u64));
    let result = match op {
        Float::Add => a + b,
        Float::Sub => a - b,
        Float::Mul => a * b,
        Float::Div => a / b,
    };
    (!result.is_nan()).then(|| (result.to_bits().into(), Promises::empty()))
}

pub fn compare(predicate: Predicate, width: u32, a: u128, b: u128) -> Outcome {
    let (sa, sb) = (signed(a, width), signed(b, width));
    let holds = match predicate {
        Predicate::Eq => a == b,
        Predicate::Ne => a != b,
        Predicate::Ult => a < b,
        Predicate::Ule => a <= b,
        Predicate::Ugt => a > b,
        Predicate::Uge => a >= b,
        Predicate::Slt => sa < sb,
        Predicate::Sle => sa <= sb,
        Predicate::Sgt => sa > sb,
        Predicate::Sge => sa >= sb,
    };
    (holds.into(), when((sa < 0) != (sb < 0), Promises::SAMESIGN))
}

pub fn float_compare(outcomes: u8, a: u128, b: u128) -> Outcome {
    let order = f64::from_bits(a as u64).partial_cmp(&f64::from_bits(b as u64));
    let outcome = order.map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
    ((outcomes & outcome != 0).into(), Promises::empty())
}

pub fn cast(cast: Cast, from: u32, to: u32, a: u128) -> Option<Outcome> {
    let sa = signed(a, from);
    let (bits, broken) = match cast {
        Cast::Trunc => (a, when(a > mask(to), Promises::NUW) | when(signed(a, to) != sa, Promises::NSW)),
        Cast::ZExt | Cast::Bitcast => (a, when(sa < 0, Promises::NNEG)),
        Cast::SExt => (sa as u128, Promises::empty()),
        Cast::SiToFp => ((sa as f64).to_bits().into(), Promises::empty()),
        Cast::FpToSi => {
            let (whole, limit) = (f64::from_bits(a as u64).trunc(), (1u128 << (to - 1)) as f64);
            ((-limit..limit).contains(&whole).then_some(whole as i128 as u128)?, Promises::empty())
        }
    };
    Some((bits & mask(to), broken))
}

pub fn intrinsic(which: Intrinsic, width: u32, [a, b, c]: [u128; 3]) -> Outcome {
    let (sa, sb, spare) = (signed(a, width), signed(b, width), 128 - width);
    let (largest, amount) = ((mask(width) >> 1) as i128, (c % u128::from(width)) as u32);
    let bits = match which {
        Intrinsic::SMin => sa.min(sb) as u128,
        Intrinsic::SMax => sa.max(sb) as u128,
        Intrinsic::UMin => a.min(b),
        Intrinsic::UMax => a.max(b),
        Intrinsic::Abs => sa.unsigned_abs(),
        Intrinsic::CtPop => a.count_ones().into(),
        Intrinsic::CtLz => (a.leading_zeros() - spare).into(),
        Intrinsic::CtTz => a.trailing_zeros().min(width).into(),
        Intrinsic::BSwap => a.swap_bytes() >> spare,
        Intrinsic::BitReverse => a.reverse_bits() >> spare,
        Intrinsic::FShl => a << amount | b.unbounded_shr(width - amount),
        Intrinsic::FShr => a.unbounded_shl(width - amount) | b >> amount,
        Intrinsic::UAddSat => a.saturating_add(b).min(mask(width)),
        Intrinsic::USubSat => a.saturating_sub(b),
        Intrinsic::SAddSat => sa.saturating_add(sb).clamp(!largest, largest) as u128,
        Intrinsic::SSubSat => sa.saturating_sub(sb).clamp(!largest, largest) as u128,
    };
    let is_extreme = if which == Intrinsic::Abs { sa == !largest } else { a == 0 };
    (bits & mask(width), when(is_extreme, Promises::NOT_EXTREME))
}
