//! Integer instructions, with the flags that make their results poison.

use planish_ir::{BinOp, CastOp, Flags, Int, IntPredicate};

use crate::{NoValue, Result, poison_if};

/// `a op b`.
#[inline]
pub fn binary(op: BinOp, flags: Flags, a: &Int, b: &Int) -> Result<Int> {
    let Some(result) = op.apply(a, b) else {
        return Err(match op {
            _ if op.is_division() => NoValue::Undefined,
            _ if op.is_shift() => NoValue::Poison,
            _ => NoValue::Unknown,
        });
    };
    if flags.is_empty() {
        return Ok(result);
    }
    let loses_bits = |inverse: BinOp| inverse.apply(&result, b).as_ref() != Some(a);
    let wraps = |signed: bool| match op {
        BinOp::Shl => loses_bits(if signed { BinOp::AShr } else { BinOp::LShr }),
        _ => overflows(op, signed, a, b),
    };
    poison_if(flags.contains(Flags::NSW) && wraps(true))?;
    poison_if(flags.contains(Flags::NUW) && wraps(false))?;
    poison_if(flags.contains(Flags::EXACT) && loses_bits(if op.is_shift() { BinOp::Shl } else { BinOp::Mul }))?;
    poison_if(flags.contains(Flags::DISJOINT) && !a.and(b).is_zero())?;
    Ok(result)
}

/// Whether an `add`, `sub` or `mul` wraps.
#[inline]
pub fn overflows(op: BinOp, signed: bool, a: &Int, b: &Int) -> bool {
    match (op, signed) {
        (BinOp::Add, true) => a.sadd_overflows(b),
        (BinOp::Add, false) => a.uadd_overflows(b),
        (BinOp::Sub, true) => a.ssub_overflows(b),
        (BinOp::Sub, false) => a.usub_overflows(b),
        (BinOp::Mul, true) => a.smul_overflows(b),
        (BinOp::Mul, false) => a.umul_overflows(b),
        _ => false,
    }
}

/// Whether a division has undefined behaviour. An operand of `None` is poison, which may stand for any value.
pub fn division_is_undefined(op: BinOp, dividend: Option<&Int>, divisor: Option<&Int>) -> bool {
    let Some(divisor) = divisor else { return true };
    let is_signed = matches!(op, BinOp::SDiv | BinOp::SRem);
    divisor.is_zero() || is_signed && divisor.is_all_ones() && dividend.is_none_or(Int::is_signed_min)
}

/// `trunc`, `zext` or `sext` to `width` bits.
#[inline]
pub fn cast(op: CastOp, flags: Flags, value: &Int, width: u32) -> Result<Int> {
    poison_if(flags.contains(Flags::NNEG) && value.is_negative())?;
    poison_if(flags.contains(Flags::NUW) && value.active_bits() > width)?;
    poison_if(flags.contains(Flags::NSW) && value.significant_bits() > width)?;
    match op {
        CastOp::Trunc | CastOp::ZExt => Ok(value.zext(width)),
        CastOp::SExt => Ok(value.sext(width)),
        _ => Err(NoValue::Unknown),
    }
}

/// `icmp predicate a, b`.
#[inline]
pub fn compare(predicate: IntPredicate, flags: Flags, a: &Int, b: &Int) -> Result<bool> {
    poison_if(flags.contains(Flags::SAMESIGN) && a.is_negative() != b.is_negative())?;
    Ok(predicate.apply(a, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrap_flags_agree_with_wide_arithmetic() {
        for (a, b) in (0..16).flat_map(|a| (0..16).map(move |b| (Int::new(4, a), Int::new(4, b)))) {
            for op in [BinOp::Add, BinOp::Sub, BinOp::Mul, BinOp::Shl] {
                let Ok(wrapped) = binary(op, Flags::empty(), &a, &b) else { continue };
                for (flag, extend) in [(Flags::NSW, Int::sext as fn(&Int, u32) -> Int), (Flags::NUW, Int::zext)] {
                    let is_exact = op.apply(&extend(&a, 16), &extend(&b, 16)) == Some(extend(&wrapped, 16));
                    assert_eq!(binary(op, flag, &a, &b).is_ok(), is_exact, "{a} {op:?} {flag:?} {b}");
                }
            }
        }
    }

    #[test]
    fn a_bad_divisor_is_undefined_and_a_bad_shift_is_poison() {
        let int = |value| Int::from_i64(8, value);
        let none = Flags::empty();
        assert_eq!(binary(BinOp::UDiv, none, &int(1), &int(0)), Err(NoValue::Undefined));
        assert_eq!(binary(BinOp::SRem, none, &int(-128), &int(-1)), Err(NoValue::Undefined));
        assert_eq!(binary(BinOp::LShr, none, &int(1), &int(8)), Err(NoValue::Poison));
        assert_eq!(binary(BinOp::SDiv, Flags::EXACT, &int(-7), &int(2)), Err(NoValue::Poison));
        assert!(division_is_undefined(BinOp::SDiv, None, Some(&int(-1))));
        assert!(!division_is_undefined(BinOp::UDiv, None, Some(&int(-1))));
    }
}
