//! Linear expressions over the numbers that values stand for. Their arithmetic is exact: nothing wraps.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Body, CastOp, Flags, GepStep, GepWalk, Inst, Op, Type, Value};
use smallvec::SmallVec;

/// How many instructions deep a value is taken apart.
const MAX_DEPTH: u32 = 4;
/// The most variables in one expression.
const MAX_TERMS: usize = 6;
/// The widest values that are reasoned about. A sum of small multiples of them fits an `i128`.
const MAX_WIDTH: u32 = 64;

/// An integer or an address, read as a signed or as an unsigned number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Variable {
    pub value: Value,
    pub signed: bool,
}

/// A sum of multiples of variables, and a constant. As a fact or a goal, it says that the sum is at most zero.
#[derive(Clone, Default)]
pub(super) struct Linear {
    /// No variable comes twice, and no coefficient is zero.
    pub terms: SmallVec<[(Variable, i64); 4]>,
    pub constant: i128,
}

/// The bits in a value of type `ty`, if it can be a variable.
pub(super) fn width_of(body: &Body, ty: Type) -> Option<u32> {
    let Some(space) = ty.addr_space() else { return ty.int_width().filter(|&width| width <= MAX_WIDTH) };
    let layout = body.cx().data_layout();
    let width = layout.pointer_width(space);
    (width <= MAX_WIDTH && layout.index_width(space) == width && !layout.is_non_integral(space)).then_some(width)
}

/// The least and the greatest number of `width` bits.
pub(super) fn limits(width: u32, signed: bool) -> [i128; 2] {
    if signed { [-(1 << (width - 1)), (1 << (width - 1)) - 1] } else { [0, (1 << width) - 1] }
}

impl Linear {
    pub fn constant(constant: i128) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    /// `value`, taken apart as far as its instructions promise not to wrap.
    #[doc(alias = "decompose")]
    pub fn of(body: &Body, value: Value, signed: bool) -> Option<Self> {
        let mut sum = Self::default();
        sum.add_value(body, Variable { value, signed }, 1, MAX_DEPTH)?;
        Some(sum)
    }

    /// `left - right`.
    pub fn difference(body: &Body, left: Value, right: Value, signed: bool) -> Option<Self> {
        let mut sum = Self::of(body, left, signed)?;
        sum.add_value(body, Variable { value: right, signed }, -1, MAX_DEPTH)?;
        Some(sum)
    }

    /// The exact result of an `add` or a `sub`, or of a `mul` or `shl` by a constant.
    pub fn of_operation(body: &Body, op: BinOp, operands: [Value; 2], signed: bool) -> Option<Self> {
        let mut sum = Self::default();
        for (value, factor) in summands(body, op, operands, signed)?.into_iter().flatten() {
            sum.add_value(body, Variable { value, signed }, factor, MAX_DEPTH)?;
        }
        Some(sum)
    }

    pub fn coefficient(&self, variable: Variable) -> i64 {
        self.terms.iter().find(|term| term.0 == variable).map_or(0, |term| term.1)
    }

    pub fn plus(mut self, constant: i128) -> Option<Self> {
        self.constant = self.constant.checked_add(constant)?;
        Some(self)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        Self::default().plus_multiple(self, factor)
    }

    /// `self + factor * other`.
    pub fn plus_multiple(mut self, other: &Self, factor: i64) -> Option<Self> {
        for &(variable, coefficient) in &other.terms {
            self.add_term(variable, coefficient.checked_mul(factor)?)?;
        }
        self.plus(other.constant.checked_mul(factor.into())?)
    }

    /// The expression without its term in `variable`.
    pub fn without(&self, variable: Variable) -> Self {
        Self { terms: self.terms.iter().copied().filter(|term| term.0 != variable).collect(), constant: self.constant }
    }

    /// The same inequality over the integers, with coefficients that share no factor.
    pub fn normalized(mut self) -> Self {
        // This spares most goals every division.
        if self.terms.iter().any(|term| term.1.abs() == 1) {
            return self;
        }
        let divisor = self.terms.iter().fold(0, |divisor, term| gcd(divisor, term.1.abs()));
        if divisor > 1 {
            for term in &mut self.terms {
                term.1 /= divisor;
            }
            let divisor = i128::from(divisor);
            self.constant = self.constant.div_euclid(divisor) + i128::from(self.constant % divisor != 0);
        }
        self
    }

    pub fn has_same_terms(&self, other: &Self) -> bool {
        self.terms.len() == other.terms.len() && self.terms.iter().all(|term| other.terms.contains(term))
    }

    fn add_term(&mut self, variable: Variable, factor: i64) -> Option<()> {
        let place = self.terms.iter().position(|term| term.0 == variable);
        // Every coefficient can then be negated.
        let sum = place.map_or(0, |place| self.terms[place].1).checked_add(factor).filter(|&sum| sum != i64::MIN)?;
        if let Some(place) = place {
            self.terms.remove(place);
        }
        if sum != 0 {
            self.terms.push((variable, sum));
        }
        (self.terms.len() <= MAX_TERMS).then_some(())
    }

    fn add_value(&mut self, body: &Body, variable: Variable, factor: i64, depth: u32) -> Option<()> {
        let Variable { value, signed } = variable;
        let width = width_of(body, body.ty(value))?;
        if let Some(number) = number(body, value, signed) {
            self.constant = self.constant.checked_add(number.checked_mul(factor.into())?)?;
            return Some(());
        }
        let Some((inst, op)) = body.definition(value).filter(|_| depth > 0) else {
            // Each use of `undef` may see another number.
            return if body.is_undef_or_poison(value) { None } else { self.add_term(variable, factor) };
        };
        let (flags, no_wrap) = (body.flags(inst), if signed { Flags::NSW } else { Flags::NUW });
        let source = |signed| Some([Some((Variable { value: body.operand(inst, 0), signed }, 1)), None]);
        let source_width = || width_of(body, body.ty(body.operand(inst, 0)));
        let parts = match op {
            Op::Binary(op) if flags.intersects(no_wrap | Flags::DISJOINT) => {
                let op = if op == BinOp::Or { BinOp::Add } else { op };
                let as_variable = |(value, factor)| (Variable { value, signed }, factor);
                summands(body, op, body.first_operands(inst), signed).map(|parts| parts.map(|it| it.map(as_variable)))
            }
            Op::Cast(CastOp::ZExt) => source(signed && flags.contains(Flags::NNEG)),
            Op::Cast(CastOp::SExt) if signed => source(true),
            Op::Cast(CastOp::Trunc) if flags.contains(no_wrap) && source_width().is_some() => source(signed),
            Op::Cast(CastOp::PtrToInt) if source_width() == Some(width) => source(signed),
            Op::Gep(element) if !signed => base_and_index(body, inst, element, width),
            _ => None,
        };
        let Some(parts) = parts else { return self.add_term(variable, factor) };
        for (part, scale) in parts.into_iter().flatten() {
            self.add_value(body, part, factor.checked_mul(scale)?, depth - 1)?;
        }
        Some(())
    }
}

/// The number that the constant `value` is.
pub(super) fn number(body: &Body, value: Value, signed: bool) -> Option<i128> {
    let constant = value.as_const()?;
    match body.as_int(value) {
        Some(int) if signed => int.to_i64().map(i128::from),
        Some(int) => int.to_u64().map(i128::from),
        None => (body.ty(value) == Type::PTR && body.cx().is_zero(constant)).then_some(0),
    }
}

/// Up to two values with their factors.
type Summands<T> = [Option<(T, i64)>; 2];

fn summands(body: &Body, op: BinOp, [a, b]: [Value; 2], signed: bool) -> Option<Summands<Value>> {
    Some(match op {
        BinOp::Add => [Some((a, 1)), Some((b, 1))],
        BinOp::Sub => [Some((a, 1)), Some((b, -1))],
        BinOp::Mul => [Some((a, number(body, b, signed)?.try_into().ok()?)), None],
        BinOp::Shl => [Some((a, power_of_two(body, b)?)), None],
        _ => return None,
    })
}

/// Two to the power of the constant `exponent`.
pub(super) fn power_of_two(body: &Body, exponent: Value) -> Option<i64> {
    number(body, exponent, false).filter(|&exponent| exponent < 63).map(|exponent| 1 << exponent)
}

/// The parts of the address that a `getelementptr` with one index gives, if it does not wrap.
fn base_and_index(body: &Body, gep: Inst, element: Type, width: u32) -> Option<Summands<Variable>> {
    let flags = body.flags(gep);
    let [base, index] = (body.operands(gep).len() == 2).then(|| body.first_operands(gep))?;
    if !flags.intersects(Flags::NUW | Flags::NUSW) || body.ty(index) != Type::int(width) {
        return None;
    }
    let GepStep::Stride(stride) = GepWalk::new(body.cx(), element).step(None)? else { return None };
    let stride = i64::try_from(stride.fixed()?).ok().filter(|&stride| i128::from(stride) <= limits(width, true)[1])?;
    let index = Variable { value: index, signed: !flags.contains(Flags::NUW) };
    Some([Some((Variable { value: base, signed: false }, 1)), Some((index, stride))])
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
