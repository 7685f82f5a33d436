//! Integer and floating-point literals.

use planish_ir::{Align, Float, FloatKind, Int, Type};

use super::Parser;
use super::fault::{Fault, Result, require};
use crate::lexer::{Kind, SHORT_NUMBER_DIGITS, hex_digit};

/// An integer as it is written: in the fewest bits that hold it.
pub(super) struct Literal {
    pub value: Int,
    /// Whether the top bit is a sign.
    pub signed: bool,
}

impl Literal {
    /// The value, extended or cut to `width` bits.
    pub(super) fn resized(&self, width: u32) -> Int {
        match self.value.width() {
            own if own == width => self.value.clone(),
            own if own > width => self.value.trunc(width),
            _ if self.signed => self.value.sext(width),
            _ => self.value.zext(width),
        }
    }

    pub(super) fn is_negative(&self) -> bool {
        self.signed && self.value.is_negative()
    }
}

/// More digits than this may not fit the widest integer type.
const MAX_DIGITS: usize = Int::MAX_WIDTH as usize / 4;

impl Parser<'_> {
    #[inline]
    pub(super) fn at_integer(&self) -> bool {
        matches!(self.kind(), Kind::Unsigned | Kind::Negative | Kind::HexInt)
    }

    /// The current token's value, if it is the commonest kind of integer.
    #[inline]
    pub(super) fn short_number(&self) -> Option<u64> {
        let token = self.token();
        (token.kind == Kind::Unsigned && token.text.len() <= SHORT_NUMBER_DIGITS).then_some(token.number)
    }

    /// An integer of any size.
    pub(super) fn literal(&mut self) -> Result<Literal> {
        let (kind, text) = (self.kind(), self.token().text);
        let room = 4 * text.len().min(MAX_DIGITS) as u32;
        let value = match kind {
            _ if text.len() > MAX_DIGITS => None,
            Kind::Unsigned | Kind::Negative => Int::parse_decimal(room, text),
            Kind::HexInt => Int::parse_hex(room, &text[3..]),
            _ => None,
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        let width = if kind == Kind::Negative { value.significant_bits() } else { value.active_bits().max(1) };
        let value = Literal { value, signed: false }.resized(width);
        Ok(self.then(Literal { value, signed: matches!(text[0], b'-' | b's') }))
    }

    /// An integer, wrapped to `width` bits.
    #[inline]
    pub(super) fn wrapped_int(&mut self, width: u32) -> Result<Int> {
        if let Some(number) = self.short_number() {
            return Ok(self.then(Int::new(width, number)));
        }
        self.tables.budget.spend(u64::from(width / 8), self.offset())?;
        Ok(self.literal()?.resized(width))
    }

    #[inline]
    pub(super) fn unsigned_up_to(&mut self, max: u64) -> Result<u64> {
        match self.short_number() {
            Some(number) if number <= max => Ok(self.then(number)),
            _ => self.long_unsigned(max),
        }
    }

    fn long_unsigned(&mut self, max: u64) -> Result<u64> {
        let offset = self.offset();
        let literal = self.literal()?;
        require(!literal.signed, offset, "this number cannot be negative")?;
        let number = literal.value.to_u64().filter(|&number| number <= max);
        number.ok_or_else(|| Fault::new(offset, format_args!("this number can be at most {max}")))
    }

    #[inline]
    pub(super) fn u32(&mut self) -> Result<u32> {
        self.unsigned_up_to(u32::MAX.into()).map(|number| number as u32)
    }

    #[inline]
    pub(super) fn u64(&mut self) -> Result<u64> {
        self.unsigned_up_to(u64::MAX)
    }

    pub(super) fn signed_between(&mut self, min: i64, max: i64) -> Result<i64> {
        let offset = self.offset();
        let literal = self.literal()?;
        let number = if literal.signed {
            literal.value.to_i64()
        } else {
            literal.value.to_u64().and_then(|number| number.try_into().ok())
        };
        let number = number.filter(|number| (min..=max).contains(number));
        number.ok_or_else(|| Fault::new(offset, format_args!("this number must be from {min} to {max}")))
    }

    #[inline]
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let offset = self.offset();
        Align::new(self.u64()?).ok_or_else(|| Fault::new(offset, "an alignment is a power of two, up to 2^32"))
    }

    /// `align 8`, if it is there.
    #[inline]
    pub(super) fn optional_alignment(&mut self) -> Result<Option<Align>> {
        self.eat_word("align").then(|| self.alignment()).transpose()
    }

    /// A floating-point literal that `ty` can hold exactly. A decimal one is first rounded to a `double`.
    pub(super) fn float(&mut self, ty: Type) -> Result<Float> {
        use FloatKind::{BFloat, Double, Half};
        let text = self.token().text;
        let written = if self.at(Kind::HexFloat) { hex_float(text) } else { decimal_float(text) };
        let written = written.ok_or_else(|| self.fault("this number has too many digits"))?;
        let value = match (written.kind(), ty.float_kind()) {
            (from, Some(to)) if from == to => Some(written),
            (Double, Some(to @ (Half | BFloat | FloatKind::Float))) => written.convert_exactly(to),
            _ => None,
        };
        let value = value.ok_or_else(|| self.fault(format_args!("this is not a value of type {}", self.show(ty))))?;
        Ok(self.then(value))
    }
}

fn decimal_float(text: &[u8]) -> Option<Float> {
    str::from_utf8(text).ok()?.parse().ok().map(Float::from_f64)
}

fn hex_float(text: &[u8]) -> Option<Float> {
    let word = |digits: &[u8]| {
        let push = |sum: u64, &digit| Some(sum.checked_mul(16)? + u64::from(hex_digit(digit)?));
        digits.iter().try_fold(0, push).map(u128::from)
    };
    // The 128-bit formats are written with the low word first.
    let low_then_high = |digits: &[u8]| {
        let (low, high) = digits.split_at_checked(16).unwrap_or((&[], digits));
        Some(word(high)? << 64 | word(low)?)
    };
    let (kind, bits) = match text {
        [b'H', digits @ ..] => (FloatKind::Half, word(digits)?),
        [b'R', digits @ ..] => (FloatKind::BFloat, word(digits)?),
        [b'K', digits @ ..] => {
            let (high, low) = digits.split_at(digits.len().min(4));
            (FloatKind::X86Fp80, word(high)? << 64 | word(low)?)
        }
        [b'L', digits @ ..] => (FloatKind::Fp128, low_then_high(digits)?),
        [b'M', digits @ ..] => (FloatKind::PpcFp128, low_then_high(digits)?),
        digits => (FloatKind::Double, word(digits)?),
    };
    Some(Float::from_bits(kind, bits))
}
