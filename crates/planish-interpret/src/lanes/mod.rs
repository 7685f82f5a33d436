//! Operations on one lane. `planish-eval` has the arithmetic; this adds poison, `undef` and free choices.

mod float;
mod integer;
mod regroup;

pub(crate) use float::Denormals;
use planish_ir::{BinOp, CastOp, Flags, FloatPredicate, Int, IntPredicate, Intrinsic};
pub(crate) use regroup::Bits;

use crate::fault::{Result, Rule, require};
use crate::value::{Lane, Mode, ObjectId, Provenance, Scalar, State, Word};

/// An operation that gives one lane for each lane of its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LaneOp {
    Binary(BinOp),
    /// Whether this operator overflows, with signed operands or not.
    Overflows(BinOp, bool),
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    FNeg,
    Select,
    Freeze,
    /// `llvm.ptrmask`
    PtrMask,
    /// The operand, after the fast-math flags of the `phi`, `select` or call that gave it.
    FastMath,
    /// An intrinsic that is defined to the last bit.
    Call(Intrinsic),
    /// A function such as `sin`, whose last bits are up to the C library.
    Approximate(fn(f64, f64) -> f64),
}

/// A [`LaneOp`] with its types and flags.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub(crate) op: LaneOp,
    pub(crate) flags: Flags,
    /// The type of the first operand.
    pub(crate) operand: Scalar,
    pub(crate) result: Scalar,
    pub(crate) denormals: Denormals,
}

impl Operation {
    pub(crate) fn new(op: LaneOp, flags: Flags, operand: Scalar, result: Scalar) -> Self {
        Self { op, flags, operand, result, denormals: Denormals::Kept }
    }
}

/// Computes lanes, and makes a run's free choices.
pub(crate) struct Evaluator {
    pub(crate) mode: Mode,
    /// The bits that `freeze` gives for poison.
    pub(crate) garbage: u64,
    /// Whether the run may have left what its [`Mode`] promises: the source took one of several paths, or the target
    /// guessed a result. A difference then proves nothing.
    pub(crate) is_approximate: bool,
}

impl Evaluator {
    pub(crate) fn new(mode: Mode) -> Self {
        Self { mode, garbage: 0, is_approximate: false }
    }

    pub(crate) fn is_source(&self) -> bool {
        self.mode == Mode::Source
    }

    pub(crate) fn apply(&mut self, operation: &Operation, args: &[Lane]) -> Result<Lane> {
        let Operation { op, flags, operand, result, .. } = *operation;
        if let LaneOp::Binary(op) = op
            && op.is_division()
        {
            self.check_division(op, &args[0], &args[1])?;
        }
        let lane = match op {
            LaneOp::Select => return Ok(self.select(&args[0], &args[1], &args[2])),
            LaneOp::Freeze => return Ok(self.freeze(&args[0])),
            _ if args.iter().any(Lane::is_poison) => Lane::poison(result.width),
            _ if operand.ty.is_float() || result.ty.is_float() => self.float(operation, args),
            LaneOp::Binary(op) => self.binary(op, flags, &args[0], &args[1]),
            LaneOp::Overflows(op, signed) => self.overflows(op, signed, &args[0], &args[1]),
            LaneOp::ICmp(predicate) => self.compare(predicate, flags, &args[0], &args[1]),
            LaneOp::PtrMask => self.mask_pointer(&args[0], &args[1]),
            LaneOp::Cast(op) => self.cast(op, flags, &args[0], result.width),
            LaneOp::Call(intrinsic) => self.integer_call(intrinsic, result.width, args),
            _ => self.guess(Int::zero(result.width)),
        };
        Ok(Lane { input: args.iter().map(|arg| arg.input).max().unwrap_or(0), ..lane })
    }

    /// The number in `word`, for a decision such as a branch.
    #[inline]
    pub(crate) fn decide(&mut self, word: Word) -> Result<u64> {
        if !word.is_known() {
            require(!word.is_poison(), Rule::BranchOnPoison)?;
            require(word.is_defined(), Rule::BranchOnUndef)?;
            self.is_approximate = true;
        }
        Ok(word.bits)
    }

    /// A value that may be anything, of which `bits` is one choice.
    pub(crate) fn choice(&self, bits: Int) -> Lane {
        let unknown = Int::all_ones(bits.width());
        self.partly_known(bits, unknown, State::CHOICE, false)
    }

    /// A value that we cannot compute.
    pub(crate) fn guess(&mut self, bits: Int) -> Lane {
        self.is_approximate |= !self.is_source();
        self.choice(bits)
    }

    /// A result that is `bits` for one choice of its operands, whose states add up to `cause`. Other choices change
    /// only the `unknown` bits; if `is_exact`, they change each of those independently.
    fn partly_known(&self, bits: Int, unknown: Int, cause: State, is_exact: bool) -> Lane {
        let state = match (cause.contains(State::UNDEF), self.is_source()) {
            _ if unknown.is_zero() => return Lane::known(bits),
            (true, _) if is_exact => State::UNDEF,
            (_, false) => return Lane::known(bits),
            (true, true) => return Lane::poison(bits.width()),
            (false, true) => State::CHOICE,
        };
        Lane { unknown, state, ..Lane::known(bits) }
    }

    fn freeze(&self, value: &Lane) -> Lane {
        if value.is_poison() {
            return self.choice(Int::from_i64(value.width(), self.garbage as i64));
        }
        if !value.state.contains(State::UNDEF) {
            return value.clone();
        }
        self.partly_known(value.bits.clone(), value.unknown.clone(), State::CHOICE, false)
    }

    fn select(&self, condition: &Lane, a: &Lane, b: &Lane) -> Lane {
        let chosen = if condition.bits.is_one() { a } else { b };
        if condition.is_poison() {
            return Lane::poison(a.width());
        }
        if condition.is_known() || !self.is_source() || a == b {
            return chosen.clone();
        }
        if a.is_poison() || b.is_poison() {
            return Lane::poison(a.width());
        }
        let unknown = a.unknown.or(&b.unknown).or(&a.bits.xor(&b.bits));
        let merged = self.partly_known(chosen.bits.clone(), unknown, a.state | b.state, true);
        Lane { provenance: chosen.provenance, ..merged }
    }

    fn cast(&mut self, op: CastOp, flags: Flags, value: &Lane, width: u32) -> Lane {
        if matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt) {
            return self.resize(op, flags, value, width);
        }
        if value.width() != width {
            self.is_approximate |= op == CastOp::AddrSpaceCast;
            return Lane { provenance: Provenance::WILD, ..self.resize(CastOp::ZExt, Flags::empty(), value, width) };
        }
        let keeps_provenance = op != CastOp::IntToPtr && value.provenance.object != ObjectId::NOTHING;
        match value.provenance {
            _ if keeps_provenance => value.clone(),
            // The object stands for the unknown part of the address.
            Provenance { object, .. } if value.state.contains(State::ADDRESS) => {
                Lane { provenance: Provenance { object, ..Provenance::WILD }, ..value.clone() }
            }
            _ => Lane { provenance: Provenance::WILD, ..value.clone() },
        }
    }
}
