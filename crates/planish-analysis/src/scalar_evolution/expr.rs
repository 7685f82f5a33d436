//! Symbolic values that do not change in a loop, as sums of multiples of atoms.

use std::ops::Deref;
use std::rc::Rc;

use planish_ir::{BinOp, CastOp, Int, Value};
use smallvec::SmallVec;

/// An integer of at most [`Self::MAX_WIDTH`] bits, or a pointer. Its arithmetic wraps.
///
/// It is a constant, plus a multiple of each of its atoms, plus, for a pointer, its base.
#[doc(alias = "SCEV")]
#[derive(Clone, Debug)]
pub struct Expr {
    width: u32,
    base: Option<Value>,
    constant: u64,
    terms: Terms,
}

/// Atoms and their factors, shared between the expressions that differ only in their other parts. Each atom is here
/// once, in the order that it was added. No factor is zero.
#[derive(Clone, Debug, Default)]
struct Terms(Option<Rc<[(Atom, u64)]>>);

impl Deref for Terms {
    type Target = [(Atom, u64)];

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.0.as_deref().unwrap_or_default()
    }
}

/// A part of an [`Expr`] that is no sum. It has the width of that expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    /// An integer, or the address of a pointer.
    Value(Value),
    /// `trunc`, `zext` or `sext`.
    Cast(CastOp, Rc<Expr>),
    /// A `mul`, or a `udiv` by a constant that is not zero.
    Binary(BinOp, Rc<[Expr; 2]>),
    /// The lesser or the greater of two.
    Extremum(Extremum, Rc<[Expr; 2]>),
    /// Any value in place of poison.
    Frozen(Rc<Expr>),
}

/// `smin`, `smax`, `umin` or `umax`.
#[doc(alias = "SCEVMinMaxExpr")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extremum {
    /// Whether the operands compare as signed.
    pub signed: bool,
    /// Whether the greater one is chosen.
    pub greatest: bool,
}

impl Extremum {
    /// `umin`
    pub const UMIN: Self = Self { signed: false, greatest: false };
}

/// The low `width` bits.
pub(super) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The number that the low `width` of `bits` stand for.
pub(super) fn number(bits: u64, width: u32, signed: bool) -> i128 {
    let spare = 64 - width;
    if signed { ((bits << spare) as i64 >> spare).into() } else { (bits & mask(width)).into() }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.constant == other.constant && self.has_same_terms(other)
    }
}

/// Reading an expression.
impl Expr {
    /// Wider integers have no expressions.
    pub const MAX_WIDTH: u32 = 64;

    /// The number of bits; for a pointer, in its offsets.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// For a pointer, the one that the rest is added to, in bytes.
    pub fn base(&self) -> Option<Value> {
        self.base
    }

    /// The constant part, read as signed.
    pub fn offset(&self) -> i64 {
        number(self.constant, self.width, true) as i64
    }

    /// Each atom with its factor, read as signed.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = (&Atom, i64)> + Clone {
        self.terms.iter().map(|(atom, factor)| (atom, number(*factor, self.width, true) as i64))
    }

    /// The value, read as unsigned, if it is a constant.
    pub fn as_u64(&self) -> Option<u64> {
        (self.terms.is_empty() && self.base.is_none()).then_some(self.constant)
    }

    /// The value, read as signed, if it is a constant.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_u64().map(|_| self.offset())
    }

    /// Whether it is the constant zero.
    pub fn is_zero(&self) -> bool {
        self.as_u64() == Some(0)
    }

    /// The atom that is the whole expression.
    pub fn as_atom(&self) -> Option<&Atom> {
        match (&self.terms[..], self.constant, self.base) {
            ([(atom, 1)], 0, None) => Some(atom),
            _ => None,
        }
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        self.has_same_terms(other).then(|| number(self.constant.wrapping_sub(other.constant), self.width, true) as i64)
    }

    /// `atom - self`, if that is a constant, for an atom of `width` bits.
    pub(super) fn distance_to_atom(&self, width: u32, atom: &Atom) -> Option<i64> {
        let is_same = self.width == width && self.base.is_none() && matches!(&*self.terms, [(own, 1)] if own == atom);
        is_same.then(|| number(self.constant.wrapping_neg(), width, true) as i64)
    }

    fn has_same_terms(&self, other: &Self) -> bool {
        (self.width, self.base, self.terms.len()) == (other.width, other.base, other.terms.len())
            && self.terms.iter().all(|term| other.terms.contains(term))
    }

    /// Roughly how many simple instructions it takes to compute.
    pub fn cost(&self) -> u32 {
        let of_atom = |atom: &Atom| match atom {
            Atom::Value(_) => 0,
            Atom::Cast(_, source) | Atom::Frozen(source) => source.cost(),
            Atom::Binary(BinOp::UDiv, pair) if !pair[1].constant.is_power_of_two() => 4 + pair[0].cost(),
            Atom::Binary(_, pair) | Atom::Extremum(_, pair) => 1 + pair[0].cost() + pair[1].cost(),
        };
        let parts = self.terms.len() as u32 + u32::from(self.constant != 0) + u32::from(self.base.is_some());
        let of_terms = self.terms().map(|(atom, factor)| of_atom(atom) + u32::from(factor.unsigned_abs() != 1));
        parts.saturating_sub(1) + of_terms.sum::<u32>()
    }

    /// The value, given those of the integers and addresses in it.
    pub fn evaluate(&self, of_value: &impl Fn(Value) -> u64) -> u64 {
        let width = self.width;
        let of_atom = |atom: &Atom| match atom {
            Atom::Value(value) => of_value(*value),
            Atom::Cast(op, source) => number(source.evaluate(of_value), source.width, *op == CastOp::SExt) as u64,
            Atom::Binary(BinOp::UDiv, pair) => pair[0].evaluate(of_value) / pair[1].constant,
            Atom::Binary(_, pair) => pair[0].evaluate(of_value).wrapping_mul(pair[1].evaluate(of_value)),
            Atom::Extremum(kind, pair) => {
                let [a, b] = [&pair[0], &pair[1]].map(|side| number(side.evaluate(of_value), width, kind.signed));
                (if kind.greatest { a.max(b) } else { a.min(b) }) as u64
            }
            Atom::Frozen(source) => source.evaluate(of_value),
        };
        let start = self.constant.wrapping_add(self.base.map_or(0, of_value));
        let terms = self.terms.iter().map(|(atom, factor)| of_atom(atom).wrapping_mul(*factor));
        terms.fold(start, u64::wrapping_add) & mask(width)
    }
}

/// Making expressions. The operands of each operation have one width.
impl Expr {
    /// The low `width` bits of `value`.
    pub fn constant(width: u32, value: i64) -> Self {
        Self { width, base: None, constant: value as u64 & mask(width), terms: Terms::default() }
    }

    pub(super) fn of_int(value: &Int) -> Self {
        Self::constant(value.width(), value.low_u64() as i64)
    }

    /// Just `atom`.
    pub fn atom(width: u32, atom: Atom) -> Self {
        Self { width, base: None, constant: 0, terms: Terms(Some(Rc::new([(atom, 1)]))) }
    }

    /// Just the pointer `base`, whose offsets have `width` bits.
    pub fn pointer(width: u32, base: Value) -> Self {
        Self { base: Some(base), ..Self::constant(width, 0) }
    }

    /// For a pointer, its address as an integer. An integer is unchanged.
    #[must_use]
    pub fn address(&self) -> Self {
        let Some(base) = self.base else { return self.clone() };
        Self::atom(self.width, Atom::Value(base)).add(&self.without_base())
    }

    /// For a pointer, its offset from its base.
    #[must_use]
    pub fn without_base(&self) -> Self {
        Self { base: None, ..self.clone() }
    }

    /// `self + amount`
    #[must_use]
    pub fn plus(&self, amount: i64) -> Self {
        Self { constant: self.constant.wrapping_add(amount as u64) & mask(self.width), ..self.clone() }
    }

    /// `self + other`. The sum keeps the base of `self`; if `other` is a pointer, its address is added.
    #[must_use]
    #[track_caller]
    pub fn add(&self, other: &Self) -> Self {
        self.add_multiple(other, 1)
    }

    /// `self - other`. The difference of two pointers is an integer.
    #[must_use]
    #[track_caller]
    pub fn sub(&self, other: &Self) -> Self {
        if other.base.is_some() { self.address().add_multiple(other, -1) } else { self.add_multiple(other, -1) }
    }

    /// `self * factor`, as an integer.
    #[must_use]
    pub fn times(&self, factor: i64) -> Self {
        Self::constant(self.width, 0).add_multiple(self, factor)
    }

    #[track_caller]
    fn add_multiple(&self, other: &Self, multiple: i64) -> Self {
        assert!(self.width == other.width, "these expressions differ in width: `resize` one of them");
        let sum = self.plus(other.offset().wrapping_mul(multiple));
        if other.as_u64().is_some() {
            return sum;
        }
        if self.terms.is_empty() && other.base.is_none() && multiple == 1 {
            return Self { terms: other.terms.clone(), ..sum };
        }
        let address = other.base.map(|base| (Atom::Value(base), 1));
        let mut terms = SmallVec::<[(&Atom, u64); 8]>::new();
        terms.extend(self.terms.iter().map(|(atom, factor)| (atom, *factor)));
        for (atom, factor) in other.terms.iter().chain(&address) {
            let added = factor.wrapping_mul(multiple as u64);
            match terms.iter_mut().find(|(known, _)| *known == atom) {
                Some((_, factor)) => *factor = factor.wrapping_add(added) & mask(self.width),
                None => terms.push((atom, added & mask(self.width))),
            }
        }
        terms.retain(|(_, factor)| *factor != 0);
        let owned = terms.iter().map(|&(atom, factor)| (atom.clone(), factor));
        Self { terms: Terms((!terms.is_empty()).then(|| owned.collect())), ..sum }
    }

    /// `self * other`
    #[must_use]
    pub fn mul(&self, other: &Self) -> Self {
        match (self.as_i64(), other.as_i64()) {
            (_, Some(factor)) => self.times(factor),
            (Some(factor), _) => other.times(factor),
            _ => Self::atom(self.width, Atom::Binary(BinOp::Mul, Rc::new([self.address(), other.address()]))),
        }
    }

    /// `self / divisor` as unsigned, for a `divisor` that fits the width and is not zero.
    #[must_use]
    pub fn udiv(&self, divisor: u64) -> Self {
        let constant = |value: u64| Self::constant(self.width, value as i64);
        match self.as_u64() {
            Some(dividend) => constant(dividend / divisor),
            None if divisor == 1 => self.address(),
            None => Self::atom(self.width, Atom::Binary(BinOp::UDiv, Rc::new([self.address(), constant(divisor)]))),
        }
    }

    /// The lesser or greater of `self` and `other`, as an integer.
    #[must_use]
    pub fn extremum(&self, kind: Extremum, other: &Self) -> Self {
        match self.as_u64().zip(other.as_u64()) {
            Some((a, b)) => {
                let is_greater = number(a, self.width, kind.signed) > number(b, self.width, kind.signed);
                if is_greater == kind.greatest { self.clone() } else { other.clone() }
            }
            None if self == other => self.address(),
            None => Self::atom(self.width, Atom::Extremum(kind, Rc::new([self.address(), other.address()]))),
        }
    }

    /// The integer `self`, with some value in place of poison.
    #[must_use]
    pub fn frozen(&self) -> Self {
        if self.as_u64().is_some() { self.clone() } else { Self::atom(self.width, Atom::Frozen(Rc::new(self.clone()))) }
    }

    /// The integer `self`, truncated or extended to `width` bits.
    #[must_use]
    pub fn resize(&self, width: u32, signed: bool) -> Self {
        let cast = |op, source: Self| Self::atom(width, Atom::Cast(op, Rc::new(source)));
        match (self.as_u64(), self.as_atom()) {
            _ if width == self.width => self.address(),
            (Some(bits), _) => Self::constant(width, number(bits, self.width, signed) as i64),
            (_, Some(Atom::Cast(op @ (CastOp::ZExt | CastOp::SExt), source)))
                if width < self.width || signed || *op == CastOp::ZExt =>
            {
                source.resize(width, *op == CastOp::SExt)
            }
            _ if width > self.width => cast(if signed { CastOp::SExt } else { CastOp::ZExt }, self.address()),
            (_, Some(_)) => cast(CastOp::Trunc, self.clone()),
            _ => self.address().terms().fold(Self::constant(width, self.offset()), |sum, (atom, factor)| {
                sum.add_multiple(&Self::atom(self.width, atom.clone()).resize(width, signed), factor)
            }),
        }
    }
}

/// A value that changes by the same amount in each iteration of a loop: `start + step * k` in iteration `k`.
#[doc(alias("SCEVAddRecExpr", "AddRec"))]
#[derive(Clone, Debug, PartialEq)]
pub struct Recurrence {
    /// The value in the first iteration.
    pub start: Expr,
    /// The change in each iteration: for a pointer, in bytes. It is zero for an invariant.
    pub step: Expr,
}

impl Recurrence {
    /// The recurrence that is always `value`.
    pub fn invariant(value: Expr) -> Self {
        Self { step: Expr::constant(value.width, 0), start: value }
    }

    /// The value, if it never changes.
    pub fn as_invariant(&self) -> Option<&Expr> {
        self.step.is_zero().then_some(&self.start)
    }

    /// The step, if it is a constant.
    pub fn stride(&self) -> Option<i64> {
        self.step.as_i64()
    }

    /// The value in the iteration with the unsigned number `iteration`, of any width.
    #[doc(alias = "evaluateAtIteration")]
    pub fn at(&self, iteration: &Expr) -> Expr {
        self.start.add(&self.step.mul(&iteration.resize(self.start.width, false)))
    }

    pub(super) fn map(&self, linear: impl Fn(&Expr) -> Expr) -> Self {
        Self { start: linear(&self.start), step: linear(&self.step) }
    }

    pub(super) fn zip(&self, other: &Self, linear: impl Fn(&Expr, &Expr) -> Expr) -> Self {
        Self { start: linear(&self.start, &other.start), step: linear(&self.step, &other.step) }
    }
}
