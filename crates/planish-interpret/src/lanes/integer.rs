//! Integer operations on operands that are not poison, but may have unknown bits.

use planish_eval::{integer, intrinsic};
use planish_ir::{BinOp, CastOp, Flags, Int, IntPredicate, Intrinsic};
use smallvec::SmallVec;

use super::Evaluator;
use crate::fault::{Result, Rule, require};
use crate::value::{Lane, State};

impl Evaluator {
    pub(super) fn check_division(&self, op: BinOp, dividend: &Lane, divisor: &Lane) -> Result<()> {
        let may_be = |lane: &Lane, value: Int| lane.bits.xor(&value).and(&lane.unknown.not()).is_zero();
        let worst = |lane: &Lane, suspects: &[Int]| match suspects.iter().find(|&bad| may_be(lane, bad.clone())) {
            _ if lane.is_poison() => None,
            bad => Some(bad.unwrap_or(&lane.bits).clone()),
        };
        let width = divisor.width();
        let dividend = worst(dividend, &[Int::signed_min(width)]);
        let divisor = worst(divisor, &[Int::zero(width), Int::all_ones(width)]);
        require(!integer::division_is_undefined(op, dividend.as_ref(), divisor.as_ref()), Rule::Division)
    }

    pub(super) fn binary(&mut self, op: BinOp, flags: Flags, a: &Lane, b: &Lane) -> Lane {
        let width = a.width();
        let Ok(bits) = integer::binary(op, flags, &a.bits, &b.bits) else { return Lane::poison(width) };
        if a.is_known() && b.is_known() {
            return Lane::known(bits);
        }
        if let Some(result) = address_arithmetic(op, a, b, &bits) {
            return result;
        }
        if self.is_source() && may_give_poison(op, flags, a, b) && self.assumes_poison(a.state | b.state) {
            return Lane::poison(width);
        }
        let either = a.unknown.or(&b.unknown);
        let (unknown, is_exact) = match op {
            BinOp::And => (either.and(&a.max()).and(&b.max()), true),
            BinOp::Or => (either.and(&a.min().or(&b.min()).not()), true),
            BinOp::Xor => (either, true),
            _ if op.is_shift() && b.is_known() => {
                let copies_unknown_sign = op == BinOp::AShr && a.unknown.is_negative();
                (op.apply(&a.unknown, &b.bits).unwrap_or(either), !copies_unknown_sign)
            }
            BinOp::Add | BinOp::Sub | BinOp::Mul => {
                let is_exact = op != BinOp::Mul && (a.unknown.is_all_ones() || b.unknown.is_all_ones());
                (Int::all_ones(width).shl(either.trailing_zeros()), is_exact)
            }
            _ => (Int::all_ones(width), false),
        };
        self.partly_known(bits, unknown, a.state | b.state, is_exact)
    }

    /// Whether to give poison where some choice would. A defined value with unknown bits is most often the hash of
    /// an address, about to index a table, so then the run goes on with the choice that it has made.
    fn assumes_poison(&mut self, cause: State) -> bool {
        let is_undef = cause.contains(State::UNDEF);
        self.is_approximate |= !is_undef;
        is_undef
    }

    pub(super) fn mask_pointer(&mut self, pointer: &Lane, mask: &Lane) -> Lane {
        let width = pointer.width();
        let mask = Lane { bits: mask.bits.not().zext(width).not(), unknown: mask.unknown.zext(width), ..mask.clone() };
        if mask.is_known() && pointer.unknown.and(&mask.bits.not()).is_zero() {
            return Lane { bits: pointer.bits.and(&mask.bits), ..pointer.clone() };
        }
        Lane { provenance: pointer.provenance, ..self.binary(BinOp::And, Flags::empty(), pointer, &mask) }
    }

    pub(super) fn overflows(&self, op: BinOp, signed: bool, a: &Lane, b: &Lane) -> Lane {
        let bit = Int::from_bool(integer::overflows(op, signed, &a.bits, &b.bits));
        self.partly_known(bit, Int::from_bool(!a.is_known() || !b.is_known()), a.state | b.state, false)
    }

    /// `trunc`, `zext` or `sext`.
    pub(super) fn resize(&mut self, op: CastOp, flags: Flags, value: &Lane, width: u32) -> Lane {
        let cast = |bits: &Int, flags| integer::cast(op, flags, bits, width);
        let Ok(bits) = cast(&value.bits, flags) else { return Lane::poison(width) };
        if value.is_known() {
            return Lane::known(bits);
        }
        let may_change_sign = flags.contains(Flags::NSW) && value.unknown.active_bits() >= width;
        if self.is_source()
            && (may_change_sign || cast(&value.max(), flags).is_err())
            && self.assumes_poison(value.state)
        {
            return Lane::poison(width);
        }
        let unknown = cast(&value.unknown, Flags::empty()).unwrap_or(Int::all_ones(width));
        let result = self.partly_known(bits, unknown, value.state, op != CastOp::SExt || !value.unknown.is_negative());
        let stays_nonzero = value.state.contains(State::NONZERO) && op != CastOp::Trunc;
        Lane { state: if stays_nonzero { State::NONZERO } else { result.state }, ..result }
    }

    pub(super) fn compare(&self, predicate: IntPredicate, flags: Flags, a: &Lane, b: &Lane) -> Lane {
        let Ok(holds) = integer::compare(predicate, flags, &a.bits, &b.bits) else { return Lane::poison(1) };
        if a.is_known() && b.is_known() {
            return Lane::from_bool(holds);
        }
        let either = a.unknown.or(&b.unknown);
        if self.is_source() && flags.contains(Flags::SAMESIGN) && either.is_negative() {
            return Lane::poison(1);
        }
        let is_decided = if predicate.is_equality() {
            let is_unlike = |one: &Lane, other: &Lane| one.state.contains(State::NONZERO) && other.max().is_zero();
            !a.bits.xor(&b.bits).and(&either.not()).is_zero() || is_unlike(a, b) || is_unlike(b, a)
        } else {
            let ((a_min, a_max), (b_min, b_max)) = (bounds(a, predicate.is_signed()), bounds(b, predicate.is_signed()));
            predicate.apply(&a_min, &b_max) == predicate.apply(&a_max, &b_min)
        };
        self.partly_known(Int::from_bool(holds), Int::from_bool(!is_decided), a.state | b.state, true)
    }

    pub(super) fn integer_call(&mut self, called: Intrinsic, width: u32, args: &[Lane]) -> Lane {
        let call = |field: fn(&Lane) -> &Int| {
            intrinsic::integer_lane(called, width, &args.iter().map(field).collect::<SmallVec<[_; 3]>>())
        };
        let bits = match call(|arg| &arg.bits) {
            Ok(bits) => bits,
            Err(planish_eval::NoValue::Unknown) => return self.guess(Int::zero(width)),
            Err(_) => return Lane::poison(width),
        };
        let cause = args.iter().fold(State::empty(), |state, arg| state | arg.state);
        if cause.is_empty() {
            return Lane::known(bits);
        }
        let may_give_poison = match called {
            Intrinsic::BSWAP | Intrinsic::BITREVERSE => {
                return self.partly_known(bits, call(|arg| &arg.unknown).unwrap_or(Int::all_ones(width)), cause, true);
            }
            Intrinsic::ABS | Intrinsic::CTLZ | Intrinsic::CTTZ => args[1].bits.is_one(),
            _ => intrinsic::lanewise_arity(called).is_none(),
        };
        if may_give_poison && self.is_source() {
            return Lane::poison(width);
        }
        self.partly_known(bits, Int::all_ones(width), cause, false)
    }
}

/// An offset from an unknown address, or the distance between two addresses in one object.
fn address_arithmetic(op: BinOp, a: &Lane, b: &Lane, bits: &Int) -> Option<Lane> {
    let moved = |address: &Lane| Some(Lane { bits: bits.clone(), ..address.clone() });
    match (op, a.state == State::ADDRESS, b.state == State::ADDRESS) {
        (BinOp::Sub, true, true) if a.provenance.object == b.provenance.object => Some(Lane::known(bits.clone())),
        (BinOp::Add | BinOp::Sub, true, false) if b.is_known() => moved(a),
        (BinOp::Add, false, true) if a.is_known() => moved(b),
        _ => None,
    }
}

/// Whether some choice of the unknown bits may break a flag, or shift too far.
fn may_give_poison(op: BinOp, flags: Flags, a: &Lane, b: &Lane) -> bool {
    let (a_max, b_max) = (a.max(), b.max());
    // With these, more set bits never make a flag hold.
    let is_monotonic = !op.is_division()
        && op != BinOp::Sub
        && (!flags.contains(Flags::NSW) || !a_max.is_negative() && !b_max.is_negative());
    if flags.is_empty() && !op.is_shift() {
        return false;
    }
    !is_monotonic || integer::binary(op, flags, &a_max, &b_max).is_err()
}

/// The least and the greatest value that `lane` may have.
fn bounds(lane: &Lane, signed: bool) -> (Int, Int) {
    let width = lane.width();
    let sign = if signed { lane.unknown.and(&Int::signed_min(width)) } else { Int::zero(width) };
    let (min, max) = (lane.min().or(&sign), lane.max().xor(&sign));
    (if min.is_zero() && lane.state.contains(State::NONZERO) { Int::one(width) } else { min }, max)
}
