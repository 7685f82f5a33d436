//! Decomposes a pointer into a base, a constant offset and scaled indices.

use planish_ir::{BinOp, Body, CastOp, ConstKind, ExprOp, Flags, GepStep, GepWalk, Op, Symbols, Type, Value};
use smallvec::SmallVec;

use crate::{Facts, KnownBits};

const MAX_GEPS: usize = 8;
const MAX_INDEX_DEPTH: u32 = 4;

/// `base + offset + Σ terms`, in the wrapping arithmetic of the pointer's index type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct DecomposedGep {
    pub(super) base: Value,
    pub(super) offset: i64,
    pub(super) terms: SmallVec<[Term; 2]>,
    /// Whether the offset and terms also add up without wrapping.
    pub(super) is_exact: bool,
}

/// `scale` times `value`, extended to the index type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub(super) value: Value,
    pub(super) is_unsigned: bool,
    pub(super) scale: i64,
}

fn index_width(body: &Body, pointer: Value) -> Option<u32> {
    Some(body.cx().data_layout().index_width(body.ty(pointer).addr_space()?)).filter(|&width| width <= 64)
}

impl DecomposedGep {
    pub(super) fn of(body: &Body, pointer: Value) -> Self {
        let mut sum = Self { base: pointer, offset: 0, terms: SmallVec::new(), is_exact: true };
        sum.expand_base(body);
        sum
    }

    /// Moves the offsets that make up the base into the sum.
    fn expand_base(&mut self, body: &Body) {
        let mut known_width = None;
        for _ in 0..MAX_GEPS {
            let mut width = || *known_width.get_or_insert_with(|| index_width(body, self.base));
            let expanded = if let Some((gep, Op::Gep(source))) = body.definition(self.base) {
                width().and_then(|width| self.with_gep(body, width, source, body.flags(gep), body.operands(gep)))
            } else if let Some(ConstKind::Expr(expr)) = self.base.as_const().map(|base| body.cx().const_kind(base))
                && let ExprOp::Gep { source, .. } = expr.op
            {
                let operands = expr.operands.iter().map(|&operand| operand.into());
                width().and_then(|width| self.with_gep(body, width, source, expr.flags, operands))
            } else {
                break;
            };
            let Some(expanded) = expanded else { break };
            *self = expanded;
        }
    }

    fn with_gep(
        &self,
        body: &Body,
        width: u32,
        source: Type,
        flags: Flags,
        mut operands: impl Iterator<Item = Value>,
    ) -> Option<Self> {
        let mut sum = Self { base: operands.next()?, terms: SmallVec::new(), ..*self };
        if !self.terms.is_empty() {
            sum.terms.extend_from_slice(&self.terms);
        }
        sum.is_exact &= flags.contains(Flags::INBOUNDS);
        let mut walk = GepWalk::new(body.cx(), source);
        for index in operands {
            match walk.step(index.as_const())? {
                GepStep::Field(offset) => sum.add_constant(i64::try_from(offset.fixed()?).ok()?, 1, width)?,
                GepStep::Stride(size) => {
                    let term = Term { value: index, is_unsigned: false, scale: i64::try_from(size.fixed()?).ok()? };
                    sum.add_term(body, term, width, MAX_INDEX_DEPTH)?;
                }
            }
        }
        Some(sum)
    }

    /// Offsets stay far from wrapping, so that two can be compared as plain numbers.
    fn add_constant(&mut self, value: i64, scale: i64, width: u32) -> Option<()> {
        self.offset = self.offset.checked_add(value.checked_mul(scale)?)?;
        (self.offset.unsigned_abs() < 1 << width.saturating_sub(3)).then_some(())
    }

    fn add_term(&mut self, body: &Body, term: Term, width: u32, depth: u32) -> Option<()> {
        let own_width = body.ty(term.value).int_width().filter(|&own| own <= width)?;
        let number = |value: Value| match term.is_unsigned {
            true => i64::try_from(body.cx().as_u64(value.as_const()?)?).ok(),
            false => body.cx().as_i64(value.as_const()?),
        };
        if let Some(value) = number(term.value) {
            return self.add_constant(value, term.scale, width);
        }
        let Some((inst, op @ (Op::Cast(_) | Op::Binary(_)))) = body.definition(term.value).filter(|_| depth > 0) else {
            return self.push(term);
        };
        let (flags, mut inner) = (body.flags(inst), Term { value: body.operand(inst, 0), ..term });
        let never_wraps = flags.intersects(if term.is_unsigned { Flags::NUW } else { Flags::NSW } | Flags::DISJOINT);
        // At full width, wrapping does no harm: the sum wraps alike.
        let constant = body.operands(inst).get(1).and_then(number).filter(|_| never_wraps || own_width == width);
        match (op, constant) {
            (Op::Cast(CastOp::ZExt), _) => inner.is_unsigned = !flags.contains(Flags::NNEG),
            (Op::Cast(CastOp::SExt), _) if !term.is_unsigned => {}
            (Op::Binary(BinOp::Add), Some(addend)) => self.add_constant(addend, term.scale, width)?,
            (Op::Binary(BinOp::Or), Some(addend)) if never_wraps => self.add_constant(addend, term.scale, width)?,
            (Op::Binary(BinOp::Mul), Some(factor)) => inner.scale = term.scale.checked_mul(factor)?,
            (Op::Binary(BinOp::Shl), Some(amount @ 0..32)) => inner.scale = term.scale.checked_mul(1 << amount)?,
            _ => return self.push(term),
        }
        self.is_exact &= never_wraps || matches!(op, Op::Cast(_));
        self.add_term(body, inner, width, depth - 1)
    }

    fn push(&mut self, term: Term) -> Option<()> {
        match self.terms.iter_mut().find(|known| (known.value, known.is_unsigned) == (term.value, term.is_unsigned)) {
            Some(known) => known.scale = known.scale.checked_add(term.scale)?,
            None => self.terms.push(term),
        }
        self.terms.retain(|term| term.scale != 0);
        Some(())
    }

    /// The values that it is computed from.
    pub(super) fn parts(&self) -> impl Iterator<Item = Value> + '_ {
        std::iter::once(self.base).chain(self.terms.iter().map(|term| term.value))
    }

    /// The sum with each of its parts replaced.
    pub(super) fn substitute(&self, body: &Body, mut replace: impl FnMut(Value) -> Option<Value>) -> Option<Self> {
        let mut sum = Self { base: replace(self.base)?, terms: SmallVec::new(), ..*self };
        for &term in &self.terms {
            sum.add_term(
                body,
                Term { value: replace(term.value)?, ..term },
                index_width(body, self.base)?,
                MAX_INDEX_DEPTH,
            )?;
        }
        sum.expand_base(body);
        Some(sum)
    }

    /// `other - self`, for sums with one base.
    pub(super) fn distance_to(&self, other: &Self) -> Option<Self> {
        let is_exact = self.is_exact && other.is_exact;
        let mut distance = Self { offset: other.offset - self.offset, is_exact, ..other.clone() };
        self.terms.iter().try_for_each(|&term| distance.push(Term { scale: term.scale.checked_neg()?, ..term }))?;
        Some(distance)
    }

    /// Whether a distance that has terms is never strictly between `-below` and `above`.
    pub(super) fn avoids(&self, below: u64, above: u64) -> bool {
        let all_unsigned =
            |sign: i64| self.is_exact && self.terms.iter().all(|term| term.is_unsigned && term.scale.signum() == sign);
        let offset = i128::from(self.offset);
        if all_unsigned(1) && offset >= above.into() || all_unsigned(-1) && -offset >= below.into() {
            return true;
        }
        // The terms add a multiple of some period. If they may wrap, only its power of two is certain.
        let period = self.terms.iter().fold(0, |period, term| gcd(period, term.scale.unsigned_abs()));
        let period = if self.is_exact { period } else { 1 << period.trailing_zeros().min(15) };
        let phase = offset.rem_euclid(period.into());
        phase >= above.into() && i128::from(period) - phase >= below.into()
    }

    /// The same, for a distance with one term whose sign is known, as of a field and an array that follows it.
    pub(super) fn is_beyond(&self, symbols: &Symbols, body: &Body, below: u64, above: u64) -> bool {
        let [Term { value, scale, .. }] = self.terms[..] else { return false };
        let offset = i128::from(self.offset);
        let moves_away = if scale > 0 { offset >= above.into() } else { -offset >= below.into() };
        self.is_exact
            && moves_away
            && body.contains(value)
            && Facts::new(symbols, body).known_bits(value).is_some_and(KnownBits::is_non_negative)
    }
}

fn gcd(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { gcd(other, one % other) }
}
