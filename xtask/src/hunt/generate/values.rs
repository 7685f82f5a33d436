//! Constants and expressions.

use super::Generator;
use crate::hunt::program::*;

/// What a parameter or a load can promise about its value.
pub fn facts(ty: Ty) -> Promises {
    match ty.scalar {
        _ if ty.lanes > 1 => Promises::empty(),
        Scalar::Ptr => Promises::NOUNDEF | Promises::NONNULL,
        Scalar::Int(8..) => Promises::NOUNDEF | Promises::RANGE,
        _ => Promises::NOUNDEF,
    }
}

/// What an instruction can promise, given the types of its result and its first operand.
pub fn possible_promises(op: &Op, ty: Ty, first: Option<Ty>) -> Promises {
    match op {
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl) | Op::Cast(Cast::Trunc) => {
            Promises::NUW | Promises::NSW
        }
        Op::Binary(Binary::LShr | Binary::AShr | Binary::UDiv | Binary::SDiv) => Promises::EXACT,
        Op::Binary(Binary::Or) => Promises::DISJOINT,
        Op::Cast(Cast::ZExt) => Promises::NNEG,
        Op::Compare(_) if first != Some(Ty::PTR) => Promises::SAMESIGN,
        Op::Intrinsic(Intrinsic::Abs | Intrinsic::CtLz | Intrinsic::CtTz) => Promises::NOT_EXTREME,
        Op::Offset(_) => Promises::INBOUNDS | Promises::NUW,
        Op::Load(_) => Promises::ALIGNED | Promises::TBAA | facts(ty),
        Op::Store(_) => Promises::ALIGNED | Promises::TBAA,
        Op::Fill => Promises::ALIGNED,
        Op::Copy => Promises::ALIGNED | Promises::DISJOINT,
        _ => Promises::empty(),
    }
}

impl Generator {
    pub(super) fn int_type(&mut self) -> Ty {
        self.ints[self.rng.usize(..self.ints.len())]
    }

    pub(super) fn any_type(&mut self) -> Ty {
        match self.rng.u32(..20) {
            0..3 => Ty::PTR,
            3..6 => Ty::BOOL,
            6 => self.vector,
            7 => Ty::DOUBLE,
            _ => self.int_type(),
        }
    }

    /// A number of the kind that rules look for, or that lies at their edge.
    pub(super) fn bits(&mut self, width: u32) -> u128 {
        let (power, sign) = (1u128 << self.rng.u32(..width), 1u128 << (width - 1));
        let bits = match self.rng.u32(..16) {
            0..5 => self.rng.u128(..4),
            5..8 => self.rng.u128(..20),
            8..10 => !self.rng.u128(..3),
            10 => power,
            11 => power - 1,
            12 => power.wrapping_neg(),
            13 => (sign + self.rng.u128(..3)) - 1,
            _ => self.rng.u128(..),
        };
        bits & mask(width)
    }

    /// The constant with `bits` in every lane.
    pub(super) fn number(&mut self, ty: Ty, bits: u128) -> Id {
        self.node(Op::Constant(vec![bits & mask(ty.width()); ty.lanes]), ty, &[], Promises::empty())
    }

    pub(super) fn constant(&mut self, ty: Ty) -> Id {
        let bits = match ty.scalar {
            Scalar::Ptr => 0,
            Scalar::Double => {
                self.choose(&[0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 1e300, f64::INFINITY]).to_bits().into()
            }
            _ if ty.lanes > 1 && self.chance(40) => {
                let lanes = (0..ty.lanes).map(|_| self.bits(ty.width())).collect();
                return self.node(Op::Constant(lanes), ty, &[], Promises::empty());
            }
            _ => self.bits(ty.width()),
        };
        self.number(ty, bits)
    }

    /// A value of type `ty` that is not a constant, if one can be had.
    pub(super) fn variable(&mut self, ty: Ty) -> Id {
        if let Some(found) = self.pick(|node, note| node.ty == ty && !note.is_private) {
            return found;
        }
        if ty == Ty::BOOL {
            return self.comparison();
        }
        match self.pick(|node, _| node.ty.is_int() && node.ty.lanes == 1) {
            Some(other) => self.convert(other, ty),
            None => self.constant(ty),
        }
    }

    /// Any value of type `ty`.
    pub(super) fn value(&mut self, ty: Ty) -> Id {
        match self.rng.u32(..100) {
            0 => {
                let word = self.choose(&["poison", "undef"]);
                self.node(Op::Unspecified(word), ty, &[], Promises::empty())
            }
            roll if roll < if ty == Ty::PTR { 4 } else { 30 } => self.constant(ty),
            _ => self.variable(ty),
        }
    }

    pub(super) fn poison(&mut self, ty: Ty) -> Id {
        self.node(Op::Unspecified("poison"), ty, &[], Promises::empty())
    }

    /// Any scalar, or a vector of which some lanes are poison.
    pub(super) fn partly_poison(&mut self, ty: Ty) -> Id {
        if ty.lanes == 1 {
            return self.value(ty);
        }
        let (mut vector, left_out) = (self.poison(ty), self.rng.usize(..ty.lanes));
        for lane in (0..ty.lanes).filter(|&lane| lane != left_out) {
            if self.chance(85) {
                let element = self.value(ty.with_lanes(1));
                vector = self.emit(Op::Insert(lane), ty, &[vector, element]);
            }
        }
        vector
    }

    /// Makes something of type `to` from a number or a vector.
    pub(super) fn convert(&mut self, value: Id, to: Ty) -> Id {
        let from = self.ty(value);
        let (op, ty, operands) = match (from.scalar, to.scalar) {
            _ if from == to => return value,
            (Scalar::Double, _) => (Op::Cast(self.choose(&[Cast::FpToSi, Cast::Bitcast])), Ty::I64, vec![value]),
            _ if from.lanes > 1 && to.lanes == 1 => match self.rng.u32(..3) {
                0 => (Op::Extract(self.rng.usize(..from.lanes)), from.with_lanes(1), vec![value]),
                1 if from.size() <= 16 => {
                    (Op::Cast(Cast::Bitcast), Ty::int(from.width() * from.lanes as u32), vec![value])
                }
                _ => (Op::Reduce(self.choose(&Binary::ALL[2..6])), from.with_lanes(1), vec![value]),
            },
            (Scalar::Int(..=64), Scalar::Double) => (Op::Cast(Cast::SiToFp), to, vec![value]),
            _ if from.width() > to.width() => {
                (Op::Cast(Cast::Trunc), Ty::int(to.width()).with_lanes(from.lanes), vec![value])
            }
            _ if from.width() < to.width() => {
                (Op::Cast(self.choose(&[Cast::ZExt, Cast::SExt])), to.with_lanes(from.lanes), vec![value])
            }
            _ => (Op::Insert(self.rng.usize(..to.lanes)), to, vec![self.constant(to), value]),
        };
        let converted = self.emit(op, ty, &operands);
        self.convert(converted, to)
    }

    pub(super) fn binary(&mut self, op: Binary, left: Id, right: Id) -> Id {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    pub(super) fn with_number(&mut self, op: Binary, left: Id, bits: u128) -> Id {
        let right = self.number(self.ty(left), bits);
        self.binary(op, left, right)
    }

    /// An unknown number that is at most `limit`.
    pub(super) fn small(&mut self, ty: Ty, limit: u128) -> Id {
        let value = self.variable(ty);
        self.with_number(Binary::And, value, limit)
    }

    /// Applies some operator to `left`.
    pub(super) fn combine(&mut self, left: Id) -> Id {
        let ty = self.ty(left);
        let op = if self.chance(40) { self.choose(&Binary::ALL[..6]) } else { self.choose(Binary::ALL) };
        let right = match op {
            Binary::Shl | Binary::LShr | Binary::AShr if self.chance(90) => match self.rng.u32(..4) {
                0 => self.small(ty, (1 << ty.width().ilog2()) - 1),
                1 => self.number(ty, (ty.width() - 1).into()),
                _ => {
                    let amount = self.bits(8) % u128::from(ty.width());
                    self.number(ty, amount)
                }
            },
            _ => self.value(ty),
        };
        if self.chance(15) { self.binary(op, right, left) } else { self.binary(op, left, right) }
    }

    pub(super) fn compare(&mut self, predicate: Predicate, left: Id, right: Id) -> Id {
        self.emit(Op::Compare(predicate), Ty::BOOL.with_lanes(self.ty(left).lanes), &[left, right])
    }

    fn compare_as(&mut self, ty: Ty) -> Id {
        let predicate = self.choose(if ty == Ty::PTR { &Predicate::ALL[..4] } else { Predicate::ALL });
        let (left, right) = (self.variable(ty), if self.chance(40) { self.constant(ty) } else { self.value(ty) });
        self.compare(predicate, left, right)
    }

    fn comparison(&mut self) -> Id {
        let ty = if self.chance(8) { Ty::PTR } else { self.int_type() };
        self.compare_as(ty)
    }

    /// Something to branch on: often one tested before, or two joined.
    pub(super) fn condition(&mut self) -> Id {
        match self.rng.u32(..10) {
            0..3 => self.variable(Ty::BOOL),
            3..5 => {
                let (first, second) = (self.condition(), self.comparison());
                let (yes, no) = (self.number(Ty::BOOL, 1), self.number(Ty::BOOL, 0));
                match self.rng.usize(..5) {
                    0 => self.emit(Op::Select, Ty::BOOL, &[first, second, no]),
                    1 => self.emit(Op::Select, Ty::BOOL, &[first, yes, second]),
                    which => self.binary([Binary::And, Binary::Or, Binary::Xor][which - 2], first, second),
                }
            }
            _ => self.comparison(),
        }
    }

    pub(super) fn expression(&mut self) {
        let ty = if self.chance(8) { Ty::BOOL } else { self.int_type() };
        for _ in 0..self.rng.u32(1..4) {
            self.operation(ty);
        }
    }

    fn operation(&mut self, ty: Ty) -> Id {
        let first = self.variable(ty);
        match self.rng.u32(..24) {
            0..3 => {
                let test = if ty.lanes > 1 && self.chance(70) { self.compare_as(ty) } else { self.condition() };
                let other = self.value(ty);
                let operands = if self.rng.bool() { [test, first, other] } else { [test, other, first] };
                self.emit(Op::Select, ty, &operands)
            }
            3..5 => {
                let test = self.compare_as(ty);
                self.convert(test, ty)
            }
            5..8 => {
                let width = if ty.lanes > 1 { self.choose(&[8, 16, 32]) } else { self.choose(&[8, 16, 32, 64, 1, 6]) };
                let mut other = self.convert(first, Ty::int(width).with_lanes(ty.lanes));
                if self.chance(50) {
                    other = self.combine(other);
                }
                self.convert(other, ty)
            }
            8..10 if ty.width() > 1 => {
                let which = self.choose(Intrinsic::ALL);
                let which =
                    if which == Intrinsic::BSwap && !ty.width().is_multiple_of(16) { Intrinsic::Abs } else { which };
                let more = match which {
                    Intrinsic::Abs | Intrinsic::CtPop | Intrinsic::CtLz | Intrinsic::CtTz => 0,
                    Intrinsic::BSwap | Intrinsic::BitReverse => 0,
                    Intrinsic::FShl | Intrinsic::FShr => 2,
                    _ => 1,
                };
                let operands: Vec<_> = [first].into_iter().chain((0..more).map(|_| self.value(ty))).collect();
                self.emit(Op::Intrinsic(which), ty, &operands)
            }
            10 if ty.lanes == 1 && ty.width() > 1 => {
                let (op, is_signed, field) = (self.choose(&Binary::ALL[..3]), self.rng.bool(), self.rng.u8(..2));
                let second = self.value(ty);
                self.emit(
                    Op::Checked { op, is_signed, field },
                    if field == 0 { ty } else { Ty::BOOL },
                    &[first, second],
                )
            }
            11 if self.chance(50) => self.emit(Op::Freeze, ty, &[first]),
            _ => self.combine(first),
        }
    }

    pub(super) fn vector_expression(&mut self) {
        let ty = self.vector;
        let (first, second) = (self.variable(ty), self.value(ty));
        match self.rng.u32(..5) {
            0 => {
                let lanes = (0..ty.lanes).map(|_| self.rng.usize(..2 * ty.lanes)).collect();
                self.emit(Op::Shuffle(lanes), ty, &[first, second])
            }
            1 => {
                let (lane, element) = (self.rng.usize(..ty.lanes), self.value(ty.with_lanes(1)));
                self.emit(Op::Insert(lane), ty, &[second, element])
            }
            2 => self.partly_poison(ty),
            _ => self.operation(ty),
        };
    }

    pub(super) fn float_expression(&mut self) {
        let operands = [self.variable(Ty::DOUBLE), self.value(Ty::DOUBLE)];
        let (op, outcomes) = (self.choose(Float::ALL), self.rng.u8(..16));
        match self.chance(70) {
            true => self.emit(Op::Float(op), Ty::DOUBLE, &operands),
            false => self.emit(Op::FloatCompare(outcomes), Ty::BOOL, &operands),
        };
    }

    /// Computes or loads something again, with other promises.
    pub(super) fn repeat(&mut self) {
        let can_repeat =
            |op: &Op| matches!(op, Op::Binary(_) | Op::Compare(_) | Op::Cast(_) | Op::Load(_) | Op::Select);
        if let Some(earlier) = self.pick(|node, _| can_repeat(&node.op)) {
            let Node { op, ty, operands, .. } = self.program.nodes[earlier].clone();
            self.emit(op, ty, &operands);
        }
    }

    pub(super) fn assume(&mut self) {
        let test = self.condition();
        self.emit(Op::Assume, Ty::VOID, &[test]);
    }

    pub(super) fn observe(&mut self, value: Id) {
        let start = self.scope.len();
        let number =
            if self.ty(value) == Ty::PTR { self.emit(Op::Load(Tag::Long), Ty::int(8), &[value]) } else { value };
        let number = self.convert(number, Ty::I64);
        self.emit(Op::Observe, Ty::VOID, &[number]);
        self.scope.truncate(start);
    }

    pub(super) fn observe_something(&mut self) {
        if let Some(value) = self.pick(|node, _| node.ty != Ty::PTR) {
            self.observe(value);
        }
    }

    /// Outputs some of the values that nothing uses, from place `start` in the scope on.
    pub(super) fn observe_unused(&mut self, start: usize, percent: u32) {
        for place in start..self.scope.len() {
            if !self.notes[self.scope[place]].is_used && self.chance(percent) {
                self.observe(self.scope[place]);
            }
        }
    }
}
