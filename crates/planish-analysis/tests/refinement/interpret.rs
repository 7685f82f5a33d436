//! The meaning of integer instructions, written from the language reference with none of the folder's code.

use planish_ir::{BinOp, Body, CastOp, Flags, Inst, IntPredicate, Intrinsic, Op, Value};

/// An integer's bits, or `None` for poison.
pub type Outcome = Option<u64>;

pub struct UndefinedBehaviour;

/// One integer, read both ways.
#[derive(Clone, Copy)]
struct Number {
    unsigned: i64,
    signed: i64,
}

#[derive(Clone, Copy)]
struct Width(u32);

impl Width {
    fn wrap(self, value: i64) -> Number {
        let spare = 64 - self.0;
        Number { unsigned: value & ((1 << self.0) - 1), signed: value << spare >> spare }
    }

    /// The wrapped result, unless `flags` promise that one of the exact results fits and it does not.
    fn checked(self, flags: Flags, unsigned: i64, signed: i64) -> Option<i64> {
        let wraps = flags.contains(Flags::NUW) && self.wrap(unsigned).unsigned != unsigned
            || flags.contains(Flags::NSW) && self.wrap(signed).signed != signed;
        (!wraps).then_some(unsigned)
    }
}

#[derive(Clone)]
pub struct Run<'a> {
    pub body: &'a Body,
    values: Vec<Outcome>,
}

impl<'a> Run<'a> {
    pub fn new(body: &'a Body, inputs: &[Outcome]) -> Run<'a> {
        Run { body, values: inputs.to_vec() }
    }

    pub fn value(&self, value: Value) -> Outcome {
        match value.local_index() {
            Some(index) => self.values[index],
            None => self.body.cx().as_u64(value.as_const()?),
        }
    }

    pub fn set(&mut self, inst: Inst, outcome: Outcome) {
        self.values.resize(self.values.len().max(inst.index() + 1), None);
        self.values[inst.index()] = outcome;
    }

    /// Runs `inst`, whose operands must have run.
    pub fn step(&mut self, inst: Inst) -> Result<(), UndefinedBehaviour> {
        let width_of = |value: Value| self.body.ty(value).int_width().map(Width);
        let mut operands = self.body.operands(inst).map(|value| Some(width_of(value)?.wrap(self.value(value)? as i64)));
        let [a, b, c] = std::array::from_fn(|_| operands.next().flatten());
        let (width, flags) = (width_of(inst.into()).unwrap(), self.body.flags(inst));
        let result = match self.body.op(inst) {
            Op::Binary(op) if op.is_division() => divide(op, flags, width, a, b)?,
            Op::Binary(op) => a.zip(b).and_then(|(a, b)| binary(op, flags, width, a, b)),
            Op::ICmp(predicate) => a.zip(b).and_then(|(a, b)| compare(predicate, flags, a, b)),
            Op::Select => a.and_then(|condition| if condition.unsigned == 1 { b } else { c }).map(|arm| arm.unsigned),
            Op::Cast(CastOp::SExt) => a.map(|a| a.signed),
            Op::Cast(_) => a
                .filter(|a| a.signed >= 0 || !flags.contains(Flags::NNEG))
                .and_then(|a| width.checked(flags, a.unsigned, a.signed)),
            _ => a.zip(b).map(|(a, b)| call(self.body.intrinsic(inst).unwrap(), width, a, b)),
        };
        self.set(inst, result.map(|result| width.wrap(result).unsigned as u64));
        Ok(())
    }
}

fn divide(
    op: BinOp,
    flags: Flags,
    width: Width,
    a: Option<Number>,
    b: Option<Number>,
) -> Result<Option<i64>, UndefinedBehaviour> {
    let is_signed = matches!(op, BinOp::SDiv | BinOp::SRem);
    let b = b.filter(|b| b.unsigned != 0).ok_or(UndefinedBehaviour)?;
    if is_signed && b.signed == -1 && a.is_none_or(|a| a.signed == -1 << (width.0 - 1)) {
        return Err(UndefinedBehaviour);
    }
    Ok(a.and_then(|a| {
        let (a, b) = if is_signed { (a.signed, b.signed) } else { (a.unsigned, b.unsigned) };
        match op {
            BinOp::URem | BinOp::SRem => Some(a % b),
            _ => (a % b == 0 || !flags.contains(Flags::EXACT)).then_some(a / b),
        }
    }))
}

fn binary(op: BinOp, flags: Flags, width: Width, a: Number, b: Number) -> Option<i64> {
    let (x, y) = (a.unsigned, b.unsigned);
    match op {
        BinOp::Add => width.checked(flags, x + y, a.signed + b.signed),
        BinOp::Sub => width.checked(flags, x - y, a.signed - b.signed),
        BinOp::Mul => width.checked(flags, x * y, a.signed * b.signed),
        BinOp::And => Some(x & y),
        BinOp::Or => (x & y == 0 || !flags.contains(Flags::DISJOINT)).then_some(x | y),
        BinOp::Xor => Some(x ^ y),
        _ if y >= width.0.into() || flags.contains(Flags::EXACT) && x >> y << y != x => None,
        BinOp::Shl => width.checked(flags, x << y, a.signed << y),
        BinOp::LShr => Some(x >> y),
        _ => Some(a.signed >> y),
    }
}

fn compare(predicate: IntPredicate, flags: Flags, a: Number, b: Number) -> Option<i64> {
    let order = if predicate.is_signed() { a.signed.cmp(&b.signed) } else { a.unsigned.cmp(&b.unsigned) };
    ((a.signed < 0) == (b.signed < 0) || !flags.contains(Flags::SAMESIGN)).then_some(predicate.holds_for(order).into())
}

fn call(intrinsic: Intrinsic, width: Width, a: Number, b: Number) -> i64 {
    let half = 1 << (width.0 - 1);
    match intrinsic {
        Intrinsic::SMAX => a.signed.max(b.signed),
        Intrinsic::SMIN => a.signed.min(b.signed),
        Intrinsic::UMAX => a.unsigned.max(b.unsigned),
        Intrinsic::UMIN => a.unsigned.min(b.unsigned),
        Intrinsic::UADD_SAT => (a.unsigned + b.unsigned).min(2 * half - 1),
        Intrinsic::USUB_SAT => (a.unsigned - b.unsigned).max(0),
        Intrinsic::SADD_SAT => (a.signed + b.signed).clamp(-half, half - 1),
        Intrinsic::SSUB_SAT => (a.signed - b.signed).clamp(-half, half - 1),
        Intrinsic::SCMP => (a.signed - b.signed).signum(),
        Intrinsic::UCMP => (a.unsigned - b.unsigned).signum(),
        other => panic!("{other} is not generated"),
    }
}
