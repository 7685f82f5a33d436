use super::*;

/// Values that sit on every boundary of a 128-bit integer, and some that do not.
fn samples() -> impl Iterator<Item = i128> + Clone {
    let near = |value: i128| [value, value.wrapping_add(1), value.wrapping_sub(1), value.wrapping_neg()];
    [0, 2, 1 << 6, 1 << 7, 1 << 63, 1 << 64, 0x1234_5678_9abc_def0_1357_9bdf, i128::MIN].into_iter().flat_map(near)
}

macro_rules! agrees_with_native {
    ($name:ident, $signed:ty, $unsigned:ty) => {
        #[test]
        fn $name() {
            let width = <$signed>::BITS;
            let int = |value: $signed| Int::from_u128(width, value as u128);
            for a in samples().map(|value| value as $signed) {
                let (x, ua) = (int(a), a as $unsigned);
                assert_eq!(Int::parse_decimal(width, a.to_string().as_bytes()), Some(x.clone()));
                assert_eq!(Int::parse_hex(width, format!("{x:X}").as_bytes()), Some(x.clone()));
                assert_eq!((x.to_string(), x.to_unsigned_string()), (a.to_string(), ua.to_string()));
                assert_eq!(x.to_i64().map(i128::from), Some(i128::from(a)).filter(|a| i64::try_from(*a).is_ok()));
                assert_eq!(x.to_le_bytes(), a.to_le_bytes());
                assert_eq!([x.reverse_bits(), x.swap_bytes()], [a.reverse_bits(), a.swap_bytes()].map(int));
                assert_eq!([x.shl(3), x.lshr(3), x.ashr(3)], [a << 3, (ua >> 3) as $signed, a >> 3].map(int));
                assert_eq!([x.leading_zeros(), x.trailing_ones()], [a.leading_zeros(), a.trailing_ones()]);
                assert_eq!(x.sext(200).to_string(), a.to_string());
                assert_eq!((x.is_signed_min(), x.is_signed_max()), (a == <$signed>::MIN, a == <$signed>::MAX));
                for b in samples().map(|value| value as $signed) {
                    let (y, ub) = (int(b), b as $unsigned);
                    let signed = [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b)];
                    let unsigned = [ua.overflowing_add(ub), ua.overflowing_sub(ub), ua.overflowing_mul(ub)];
                    assert_eq!([x.add(&y), x.sub(&y), x.mul(&y)], signed.map(|r| int(r.0)));
                    assert_eq!([x.sadd_overflows(&y), x.ssub_overflows(&y), x.smul_overflows(&y)], signed.map(|r| r.1));
                    assert_eq!(
                        [x.uadd_overflows(&y), x.usub_overflows(&y), x.umul_overflows(&y)],
                        unsigned.map(|r| r.1)
                    );
                    assert_eq!(x.sdiv(&y), (b != 0).then(|| int(a.wrapping_div(b))));
                    assert_eq!(x.srem(&y), (b != 0).then(|| int(a.wrapping_rem(b))));
                    assert_eq!(x.udiv(&y), ua.checked_div(ub).map(|r| int(r as $signed)));
                    assert_eq!((x.signed_cmp(&y), x.unsigned_cmp(&y)), (a.cmp(&b), ua.cmp(&ub)));
                }
            }
        }
    };
}

agrees_with_native!(bytes_agree_with_native_integers, i8, u8);
agrees_with_native!(words_agree_with_native_integers, i64, u64);
agrees_with_native!(wide_integers_agree_with_native_integers, i128, u128);

#[test]
fn doubles_agree_with_native_ones() {
    let values = [0.0, -0.0, 0.1, -2.5, 3.0, 1e300, 5e-324, 16_777_217.0, f64::INFINITY];
    for a in values {
        let x = Float::from_f64(a);
        assert_eq!(x.convert(FloatKind::Float), Some(Float::from_f32(a as f32)));
        assert_eq!(x.round_to_integral(Rounding::NearestEven), Some(Float::from_f64(a.round_ties_even())));
        assert_eq!(x.round_to_integral(Rounding::Up), Some(Float::from_f64(a.ceil())));
        for b in values {
            let y = Float::from_f64(b);
            assert_eq!(x.compare(y), Some(a.partial_cmp(&b)));
            for (ours, native) in [(x.checked_add(y), a + b), (x.checked_div(y), a / b), (x.checked_rem(y), a % b)] {
                assert!(if native.is_nan() { ours.unwrap().is_nan() } else { ours == Some(Float::from_f64(native)) });
            }
        }
    }
}

#[test]
fn every_format_has_its_special_values() {
    use FloatKind::{BFloat, Double, Fp128, Half, PpcFp128, X86Fp80};
    for kind in [Half, BFloat, FloatKind::Float, Double, X86Fp80, Fp128, PpcFp128] {
        assert_eq!(Float::from_int(kind, &Int::one(8), true), Some(Float::one(kind)));
        assert_eq!(Float::from_f64(f64::INFINITY).convert(kind), Some(Float::infinity(kind)));
        assert!(Float::nan(kind).is_nan() && !Float::nan(kind).is_signaling() && !Float::infinity(kind).is_nan());
    }
}

#[test]
fn exact_conversion_keeps_signaling_nans() {
    let signaling = Float::from_bits(FloatKind::Float, 0x7f80_0001);
    let widened = signaling.convert_exactly(FloatKind::Double).unwrap();
    assert_eq!(widened.bits(), 0x7ff0_0000_2000_0000);
    assert_eq!(widened.convert_exactly(FloatKind::Float), Some(signaling));
    assert_eq!(Float::from_f64(0.1).convert_exactly(FloatKind::Float), None);
    assert_eq!(Float::from_bits(FloatKind::Double, 0x7ff0_0000_0000_0001).convert_exactly(FloatKind::Float), None);
}

#[test]
fn conversion_to_integers_checks_the_range() {
    let to_int = |value, width, signed| Float::from_f64(value).to_int(width, signed).unwrap();
    assert_eq!(to_int(-0.9, 8, false), Some(Int::zero(8)));
    assert_eq!(to_int(255.9, 8, false), Some(Int::all_ones(8)));
    assert_eq!(to_int(-1.0, 1, true), Some(Int::one(1)));
    assert_eq!(to_int(2f64.powi(200), 256, true), Some(Int::one(256).shl(200)));
    assert_eq!([to_int(256.0, 8, false), to_int(-129.0, 8, true), to_int(f64::NAN, 8, true)], [None, None, None]);
}
