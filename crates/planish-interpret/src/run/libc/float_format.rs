//! Floating-point numbers as `printf` shows them, exactly and in any format.

use num_bigint::BigUint;
use planish_ir::{Float, FloatKind};

const DEFAULT_PRECISION: usize = 6;

/// The absolute value of `number` in the `style` of `%f`, `%e`, `%g` or `%a`, without the `0x` of the last.
pub(super) fn format_magnitude(number: Float, style: u8, precision: Option<usize>, is_alternate: bool) -> String {
    if number.is_nan() || number.is_infinite() {
        return if number.is_nan() { "nan" } else { "inf" }.into();
    }
    let (whole, fraction, exponent) = match (style, precision.unwrap_or(DEFAULT_PRECISION)) {
        (b'a', _) => hexadecimal(number, precision),
        (b'f', precision) => Decimal::new(number).fixed(precision),
        (b'e', precision) => Decimal::new(number).scientific(precision),
        (_, precision) => Decimal::new(number).general(precision.max(1)),
    };
    let drops_zeros = style == b'g' && !is_alternate;
    let fraction = if drops_zeros { fraction.trim_end_matches('0') } else { &fraction };
    format!("{whole}{}{fraction}{exponent}", if fraction.is_empty() && !is_alternate { "" } else { "." })
}

/// What stands before the point, after it, and after that.
type Parts = (String, String, String);

/// The significand and the exponent of a finite number, whose magnitude is `significand * 2^exponent`, and the number
/// of bits after the point in the significand.
fn decompose(number: Float) -> (u128, i64, u32) {
    let (fraction_bits, bias) = match number.kind() {
        FloatKind::Double => (52, 1023),
        FloatKind::X86Fp80 => (64, 16383),
        _ => (112, 16383),
    };
    let bits = number.abs().bits();
    let (fraction, biased) = (bits & ((1 << fraction_bits) - 1), (bits >> fraction_bits) as i64);
    match number.kind() {
        // Its leading bit is explicit. glibc shows three more before the point.
        FloatKind::X86Fp80 => (fraction, biased.max(1) - bias - 63, 60),
        _ => {
            let leading = u128::from(biased != 0) << fraction_bits;
            (leading | fraction, biased.max(1) - bias - i64::from(fraction_bits), fraction_bits)
        }
    }
}

fn hexadecimal(number: Float, precision: Option<usize>) -> Parts {
    let (mut significand, exponent, point) = decompose(number);
    let mut exponent = if significand == 0 { 0 } else { exponent + i64::from(point) };
    let all_digits = point as usize / 4;
    if let Some(dropped) = precision.and_then(|precision| all_digits.checked_sub(precision)).filter(|&count| count > 0)
    {
        let unit = 1u128 << (4 * dropped);
        let is_odd = significand & unit != 0;
        significand = (significand + unit / 2 - u128::from(!is_odd)) & !(unit - 1);
    }
    if significand >> point > 0xf {
        significand >>= 4;
        exponent += 4;
    }
    let digits = format!("{:0all_digits$x}", significand & ((1 << point) - 1));
    let digits = digits.trim_end_matches('0');
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(digits.len()));
    (format!("{:x}", significand >> point), format!("{digits}{zeros}"), format!("p{exponent:+}"))
}

/// The number `0.digits * 10^point`.
struct Decimal {
    /// Values from 0 to 9. The first is not 0, unless the number is.
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    fn new(number: Float) -> Self {
        let (significand, exponent, _) = decompose(number);
        if significand == 0 {
            return Self { digits: vec![0], point: 1 };
        }
        let significand = BigUint::from(significand);
        let scaled = match exponent {
            0.. => significand << exponent,
            _ => significand * BigUint::from(5u8).pow(-exponent as u32),
        };
        let digits = scaled.to_radix_be(10);
        Self { point: digits.len() as i64 + exponent.min(0), digits }
    }

    fn digit(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index).copied()).unwrap_or(0)
    }

    fn text(&self, indices: std::ops::Range<i64>) -> String {
        indices.map(|index| char::from(b'0' + self.digit(index))).collect()
    }

    /// Rounds to `kept` digits, with ties to even.
    fn round(&mut self, kept: i64) {
        let (next, length) = (self.digit(kept), kept.max(0) as usize);
        let is_tie = next == 5 && self.digits.iter().skip(length + 1).all(|&digit| digit == 0);
        let rounds_up = if is_tie { self.digit(kept - 1) % 2 == 1 } else { next >= 5 };
        self.digits.truncate(length);
        if !rounds_up {
            return;
        }
        while self.digits.pop_if(|digit| *digit == 9).is_some() {}
        match self.digits.last_mut() {
            Some(digit) => *digit += 1,
            None => *self = Self { digits: vec![1], point: self.point + 1 },
        }
    }

    fn fixed(mut self, precision: usize) -> Parts {
        self.round(self.point + precision as i64);
        let whole = if self.point > 0 { self.text(0..self.point) } else { "0".into() };
        (whole, self.text(self.point..self.point + precision as i64), String::new())
    }

    fn scientific(mut self, precision: usize) -> Parts {
        self.round(1 + precision as i64);
        (self.text(0..1), self.text(1..1 + precision as i64), format!("e{:+03}", self.point - 1))
    }

    fn general(mut self, significant: usize) -> Parts {
        self.round(significant as i64);
        match self.point {
            point if (-3..=significant as i64).contains(&point) => self.fixed((significant as i64 - point) as usize),
            _ => self.scientific(significant - 1),
        }
    }
}
