//! Closed forms of sums. A value that adds up products of induction variables is a polynomial in the number of the
//! iteration, which LLVM calls a chain of recurrences.

use std::cell::Cell;

use planish_analysis::{Expr, Induction};
use planish_ir::{BinOp, Block, Body, CastOp, Flags, Inst, Op, Type, Value};
use planish_utils::loops::Expander;

/// That of a sum of cubes.
const MAX_DEGREE: usize = 4;
/// How many values are visited for one sum.
const MAX_VISITS: u32 = 48;
/// The inverse of 3 in wrapping arithmetic.
const ONE_THIRD: i64 = 0xAAAA_AAAA_AAAA_AAAB_u64 as i64;

/// In iteration `k`, the sum of each coefficient times `k` choose its place. In this basis, the sum over all earlier
/// iterations has the same coefficients one place further on.
pub(super) struct Polynomial(Vec<Expr>);

/// Whether a value is sign-extended or zero-extended, and to how many bits.
type Extension = Option<(bool, u32)>;

struct Analysis<'a> {
    body: &'a Body,
    induction: &'a Induction<'a>,
    header: Block,
    visits: Cell<u32>,
}

impl Polynomial {
    pub(super) fn of<'a>(body: &'a Body, induction: &'a Induction<'a>, header: Block, value: Value) -> Option<Self> {
        Analysis { body, induction, header, visits: Cell::new(0) }.polynomial(value, None)
    }

    pub(super) fn degree(&self) -> usize {
        self.0.len() - 1
    }

    fn width(&self) -> u32 {
        self.0[0].width()
    }

    fn map(&self, linear: impl Fn(&Expr) -> Expr) -> Self {
        Self(self.0.iter().map(linear).collect())
    }

    fn add(mut self, other: &Self) -> Self {
        self.0.resize(self.0.len().max(other.0.len()), Expr::constant(self.width(), 0));
        for (own, added) in self.0.iter_mut().zip(&other.0) {
            *own = own.add(added);
        }
        self
    }

    fn sub(self, other: &Self) -> Self {
        self.add(&other.map(|coefficient| coefficient.times(-1)))
    }

    fn mul(&self, other: &Self) -> Option<Self> {
        let degree = Some(self.degree() + other.degree()).filter(|&degree| degree <= MAX_DEGREE)?;
        let mut product = vec![Expr::constant(self.width(), 0); degree + 1];
        for (i, left) in self.0.iter().enumerate() {
            for (j, right) in other.0.iter().enumerate() {
                // Count the pairs of a subset of `i` and one of `j` by the size of their union.
                for (union, coefficient) in product[..=i + j].iter_mut().enumerate().skip(i.max(j)) {
                    let ways = binomial(union, i) * binomial(i, union - j);
                    *coefficient = coefficient.add(&left.mul(right).times(ways));
                }
            }
        }
        Some(Self(product))
    }

    /// Its value in the iteration with the 64-bit number `iteration`, which is at most `max`.
    #[doc(alias = "evaluateAtIteration")]
    pub(super) fn expand_at(&self, body: &mut Body, expander: &mut Expander<'_>, iteration: &Expr, max: u64) -> Value {
        let ty = Type::int(self.width());
        // Dividing by a factorial loses up to three bits, so a product that may wrap needs that many more.
        let is_exact = max.checked_pow(self.degree() as u32).is_some();
        let wide = if is_exact || self.width() + 3 <= 64 { Type::I64 } else { Type::int(128) };
        let number = expander.expand(body, iteration);
        let number = resized(body, expander, number, wide);
        let (mut sum, mut falling) = (expander.expand(body, &self.0[0]), number);
        for (place, coefficient) in self.0.iter().enumerate().skip(1) {
            let mut chosen = falling;
            if place > 1 {
                let (less, twos) =
                    (body.cx().int(wide, 1 - place as i64), body.cx().int(wide, if place == 4 { 3 } else { 1 }));
                let mut builder = expander.builder(body);
                let factor = builder.binary(BinOp::Add, number, less);
                falling = builder.binary(BinOp::Mul, falling, factor).into();
                chosen = builder.binary(BinOp::LShr, falling, twos).into();
            }
            // It may be poison if the loop ends before it matters.
            let coefficient = coefficient.frozen().times(if place > 2 { ONE_THIRD } else { 1 });
            let (coefficient, chosen) = (expander.expand(body, &coefficient), resized(body, expander, chosen, ty));
            let term = expander.builder(body).binary(BinOp::Mul, chosen, coefficient);
            sum = expander.builder(body).binary(BinOp::Add, sum, term).into();
        }
        sum
    }
}

fn binomial(n: usize, k: usize) -> i64 {
    (0..k).fold(1, |ways, taken| ways * (n - taken) / (taken + 1)) as i64
}

/// The unsigned `value` as a `ty`.
fn resized(body: &mut Body, expander: &Expander<'_>, value: Value, ty: Type) -> Value {
    let op = if body.ty(value).int_width() < ty.int_width() { CastOp::ZExt } else { CastOp::Trunc };
    if body.ty(value) == ty { value } else { expander.builder(body).cast(op, value, ty).into() }
}

impl Analysis<'_> {
    fn visit(&self) -> Option<()> {
        (self.visits.replace(self.visits.get() + 1) < MAX_VISITS).then_some(())
    }

    fn polynomial(&self, value: Value, extension: Extension) -> Option<Polynomial> {
        self.visit()?;
        let body = self.body;
        let width = body.ty(value).int_width().filter(|&width| width <= Expr::MAX_WIDTH)?;
        let affine = match extension {
            Some((signed, width)) => self.induction.extended(value, signed, width),
            None => self.induction.recurrence(value),
        };
        if let Some(affine) = affine {
            let step = Some(affine.step).filter(|step| !step.is_zero());
            return Some(Polynomial([affine.start].into_iter().chain(step).collect()));
        }
        let (inst, op) = body.definition(value)?;
        let (flags, operand) = (body.flags(inst), |index| self.polynomial(body.operand(inst, index), extension));
        match (op, extension) {
            (Op::Binary(BinOp::Or), _) if flags.contains(Flags::DISJOINT) => Some(operand(0)?.add(&operand(1)?)),
            (_, Some((signed, _))) if !flags.contains(if signed { Flags::NSW } else { Flags::NUW }) => None,
            (Op::Binary(BinOp::Add), _) => Some(operand(0)?.add(&operand(1)?)),
            (Op::Binary(BinOp::Sub), _) => Some(operand(0)?.sub(&operand(1)?)),
            (Op::Binary(BinOp::Mul), _) => operand(0)?.mul(&operand(1)?),
            (Op::Binary(BinOp::Shl), _) => {
                let amount = body.as_int(body.operand(inst, 1))?.to_u64().filter(|&amount| amount < width.into())?;
                Some(operand(0)?.map(|coefficient| coefficient.times(1 << amount)))
            }
            (Op::Cast(CastOp::Trunc), None) => Some(operand(0)?.map(|coefficient| coefficient.resize(width, false))),
            (Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)), None) => {
                let read = |signed| self.polynomial(body.operand(inst, 0), Some((signed, width)));
                read(cast == CastOp::SExt).or_else(|| flags.contains(Flags::NNEG).then(|| read(true))?)
            }
            (Op::Phi, None) if body.block_of(inst) == self.header => {
                let added = self.added_to(inst, body.incoming_from(inst, self.induction.latch())?)?;
                let first = self.induction.recurrence(body.incoming_from(inst, self.induction.preheader())?)?.start;
                (added.degree() < MAX_DEGREE).then(|| Polynomial([first].into_iter().chain(added.0).collect()))
            }
            _ => None,
        }
    }

    /// `value - phi`, if `value` is a sum that has `phi` as one term.
    fn added_to(&self, phi: Inst, value: Value) -> Option<Polynomial> {
        self.visit()?;
        if value == phi {
            return Some(Polynomial(vec![Expr::constant(self.body.ty(phi).int_width()?, 0)]));
        }
        let (inst, Op::Binary(op @ (BinOp::Add | BinOp::Sub))) = self.body.definition(value)? else { return None };
        let [left, right] = self.body.first_operands(inst);
        match (op, self.added_to(phi, left)) {
            (BinOp::Add, Some(rest)) => Some(rest.add(&self.polynomial(right, None)?)),
            (BinOp::Add, None) => Some(self.added_to(phi, right)?.add(&self.polynomial(left, None)?)),
            (_, rest) => Some(rest?.sub(&self.polynomial(right, None)?)),
        }
    }
}
