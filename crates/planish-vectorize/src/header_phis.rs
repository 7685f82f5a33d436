//! Classifying the header's phis as inductions, reductions and first-order recurrences.

use planish_analysis::{Patterns, Recurrence};
use planish_ir::{BinOp, Const, Flags, FloatPredicate, Inst, IntPredicate, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::access::MAX_FIELDS;
use super::legality::ScalarLoop;
use super::remarks::{Failure, Reason};

/// A phi of the header.
pub(super) struct HeaderPhi {
    pub(super) phi: Inst,
    pub(super) kind: PhiKind,
}

pub(super) enum PhiKind {
    Induction(Recurrence),
    Reduction(Reduction),
    /// A value from the previous iteration, which does not itself depend on the phi.
    FirstOrderRecurrence,
    /// A recurrence that cannot be reordered, for this reason. Several alike may still share a vector, one in each
    /// lane.
    Channel(Failure),
}

/// A reduction: each lane accumulates a partial result, and the lanes are combined after the loop.
#[doc(alias = "RecurrenceDescriptor")]
pub(super) struct Reduction {
    pub(super) kind: ReductionKind,
    /// The phi, and all in the loop that depends on it.
    pub(super) members: SmallVec<[Inst; 4]>,
    /// Whether a result of zero may have the wrong sign, and so must be computed again in order.
    pub(super) may_lose_sign_of_zero: bool,
    pub(super) leader: Option<Leader>,
}

/// The minimum or maximum whose position a reduction finds.
#[derive(Clone, Copy)]
pub(super) struct Leader {
    /// Its index among the header phis.
    pub(super) place: usize,
    /// Whether the first of equal elements wins.
    pub(super) keeps_first: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum ReductionKind {
    /// A sum, a product or logic.
    Binary(BinOp),
    /// A minimum or a maximum.
    MinMax(Intrinsic),
    /// Some iterations assign this invariant. A lane records whether one did.
    AnyOf(Value),
    /// Some iterations assign this counter. A lane records the last that did, from 1, in this type.
    FindLastIv(Recurrence, Type),
}

pub(super) fn classify(scalar: &ScalarLoop<'_>) -> Result<Vec<HeaderPhi>, Failure> {
    let body = scalar.body;
    let kind_of = |phi: Inst| {
        if let Some(counter) = scalar.induction.recurrence(phi) {
            return PhiKind::Induction(with_frozen_step(counter));
        }
        let members = dependents(scalar, phi);
        if !members.iter().any(|&member| scalar.next_value(phi) == member) {
            return PhiKind::FirstOrderRecurrence;
        }
        ReductionChain { scalar, members }.reduction().map_or_else(PhiKind::Channel, PhiKind::Reduction)
    };
    let mut header_phis: Vec<_> =
        body.phis(scalar.candidate.header).map(|phi| HeaderPhi { phi, kind: kind_of(phi) }).collect();
    for place in 0..header_phis.len() {
        match_argmin_argmax(scalar, &mut header_phis, place);
    }
    let channels = header_phis.iter().filter_map(|header_phi| match header_phi.kind {
        PhiKind::Channel(failure) => Some((body.ty(header_phi.phi), failure)),
        _ => None,
    });
    let channels: Vec<_> = channels.collect();
    let Some(&(ty, failure)) = channels.first() else { return Ok(header_phis) };
    let fits_vector =
        (2..=MAX_FIELDS as usize).contains(&channels.len()) && channels.iter().all(|channel| channel.0 == ty);
    if fits_vector { Ok(header_phis) } else { Err(failure) }
}

/// Recognizes argmin and argmax: makes the phi at `place` a reduction if it is a minimum or maximum whose only other
/// use is to select the index where it was found.
fn match_argmin_argmax(scalar: &ScalarLoop<'_>, header_phis: &mut [HeaderPhi], place: usize) -> Option<()> {
    let (body, best) = (scalar.body, header_phis[place].phi);
    if !matches!(header_phis[place].kind, PhiKind::Channel(_)) {
        return None;
    }
    let next_best = scalar.next_value(best).as_inst()?;
    let which = body.intrinsic(next_best)?;
    let element = body.operands(next_best).take(2).find(|&operand| operand != best)?;
    let members = dependents(scalar, best);
    let test = members.iter().copied().find(|&member| matches!(body.op(member), Op::ICmp(_)))?;
    let choice = body.single_use(test).map(|only| only.user).filter(|&user| body.op(user) == Op::Select)?;
    let follower = header_phis.iter().position(|other| scalar.next_value(other.phi) == choice)?;
    let is_private = |inst: Inst| !feeds_other_phi(scalar, inst, best);
    let is_alone =
        members.len() == 4 && members.contains(&next_best) && !members.iter().any(|&member| element == member);
    if !is_alone || !is_private(best) || !is_private(next_best) {
        return None;
    }

    let (predicate, left, right) = body.as_icmp(test.into())?;
    let predicate = match [left, right] {
        sides if sides == [element, best.into()] => predicate,
        sides if sides == [best.into(), element] => predicate.swapped(),
        _ => return None,
    };
    let replaces = if body.operand(choice, 1) == header_phis[follower].phi { predicate.inverse() } else { predicate };
    let (extremum, keeps_first) = match replaces {
        IntPredicate::Slt | IntPredicate::Sle => (Intrinsic::SMIN, replaces == IntPredicate::Slt),
        IntPredicate::Sgt | IntPredicate::Sge => (Intrinsic::SMAX, replaces == IntPredicate::Sgt),
        IntPredicate::Ult | IntPredicate::Ule => (Intrinsic::UMIN, replaces == IntPredicate::Ult),
        IntPredicate::Ugt | IntPredicate::Uge => (Intrinsic::UMAX, replaces == IntPredicate::Ugt),
        IntPredicate::Eq | IntPredicate::Ne => return None,
    };
    let PhiKind::Reduction(position) = &mut header_phis[follower].kind else { return None };
    if extremum != which || !matches!(position.kind, ReductionKind::FindLastIv(..)) || position.members.len() != 2 {
        return None;
    }
    position.leader = Some(Leader { place, keeps_first });
    let (kind, members) = (ReductionKind::MinMax(which), SmallVec::from_slice(&[best, next_best]));
    header_phis[place].kind =
        PhiKind::Reduction(Reduction { kind, members, may_lose_sign_of_zero: false, leader: None });
    Some(())
}

/// Whether a phi of the header, other than `own`, receives `inst`.
fn feeds_other_phi(scalar: &ScalarLoop<'_>, inst: Inst, own: Inst) -> bool {
    let body = scalar.body;
    body.users(inst).any(|user| user != own && body.op(user).is_phi() && body.block_of(user) == scalar.candidate.header)
}

/// Freezes the step. It may be poison if the backedge is never taken, and multiplying by zero would not hide that.
pub(super) fn with_frozen_step(counter: Recurrence) -> Recurrence {
    Recurrence { step: counter.step.frozen(), ..counter }
}

/// `phi`, and what one iteration computes from it.
fn dependents(scalar: &ScalarLoop<'_>, phi: Inst) -> SmallVec<[Inst; 4]> {
    let (body, mut found, mut next) = (scalar.body, SmallVec::from_elem(phi, 1), 0);
    while let Some(&inst) = found.get(next) {
        next += 1;
        for user in body.users(inst) {
            let is_own = user == phi || body.op(user).is_phi() && body.block_of(user) == scalar.candidate.header;
            if !is_own && !scalar.is_invariant(user.into()) && !found.contains(&user) {
                found.push(user);
            }
        }
    }
    found
}

struct ReductionChain<'a> {
    scalar: &'a ScalarLoop<'a>,
    members: SmallVec<[Inst; 4]>,
}

impl ReductionChain<'_> {
    fn has(&self, value: Value) -> bool {
        self.members.iter().any(|&member| value == member)
    }

    fn reduction(self) -> Result<Reduction, Failure> {
        let (body, phi) = (self.scalar.body, self.members[0]);
        let (mut kind, mut may_lose_sign_of_zero) = (None, false);
        for &member in &self.members {
            if feeds_other_phi(self.scalar, member, phi) {
                return Err(Reason::UnsupportedPhi.at(member));
            }
            let kinds =
                if member == phi { SmallVec::new() } else { self.kinds_of(member).map_err(|why| why.at(member))? };
            for found in kinds {
                may_lose_sign_of_zero |= matches!(found, ReductionKind::MinMax(Intrinsic::MAXNUM | Intrinsic::MINNUM))
                    && !self.ignores_sign_of_zero(member);
                if *kind.get_or_insert_with(|| found.clone()) != found {
                    return Err(Reason::UnsupportedPhi.at(member));
                }
            }
        }
        // A zero result reruns the scalar loop from the start, which is sound only without stores.
        if may_lose_sign_of_zero && self.scalar.insts().any(|inst| matches!(body.op(inst), Op::Store(_))) {
            return Err(Reason::FloatOrder.at(self.members[1]));
        }
        Ok(Reduction {
            kind: kind.ok_or(Reason::UnsupportedPhi.at(phi))?,
            members: self.members,
            may_lose_sign_of_zero,
            leader: None,
        })
    }

    fn ignores_sign_of_zero(&self, inst: Inst) -> bool {
        let ScalarLoop { symbols, body, .. } = *self.scalar;
        let attrs = symbols.function_attrs(body.function()).function(symbols);
        body.flags(inst).contains(Flags::NSZ)
            || attrs.string(symbols, "no-signed-zeros-fp-math").is_some_and(|value| value == "true")
    }

    /// The kinds of reduction that `inst` performs; none if it only forwards the running value.
    fn kinds_of(&self, inst: Inst) -> Result<SmallVec<[ReductionKind; 1]>, Reason> {
        let body = self.scalar.body;
        let places: SmallVec<[usize; 2]> =
            body.operands(inst).enumerate().filter(|&(_, operand)| self.has(operand)).map(|(place, _)| place).collect();
        let reordering = |op| match body.flags(inst).contains(Flags::REASSOC) {
            true => Ok(ReductionKind::Binary(op)),
            false => Err(Reason::FloatOrder),
        };
        let kind = match (body.op(inst), &places[..]) {
            (Op::Binary(op @ (BinOp::Add | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor)), [_]) => {
                ReductionKind::Binary(op)
            }
            (Op::Binary(BinOp::Sub), [0]) => ReductionKind::Binary(BinOp::Add),
            (Op::Binary(op @ (BinOp::FAdd | BinOp::FMul)), [_]) => reordering(op)?,
            (Op::Binary(BinOp::FSub), [0]) => reordering(BinOp::FAdd)?,
            (Op::Call(..), &[place]) => match body.intrinsic(inst).ok_or(Reason::UnsupportedPhi)? {
                Intrinsic::FMULADD if place == 2 => reordering(BinOp::FAdd)?,
                Intrinsic::MAXIMUMNUM => ReductionKind::MinMax(Intrinsic::MAXNUM),
                Intrinsic::MINIMUMNUM => ReductionKind::MinMax(Intrinsic::MINNUM),
                called if reduction_intrinsic(called).is_some() => ReductionKind::MinMax(called),
                _ => return Err(Reason::UnsupportedPhi),
            },
            // The select that uses this comparison decides the kind.
            (Op::FCmp(_), [_]) if body.single_use(inst).is_some_and(|only| only.index == 0) => {
                let is_member_select = |user: Inst| self.has(user.into()) && body.op(user) == Op::Select;
                return if body.users(inst).all(is_member_select) {
                    Ok(SmallVec::new())
                } else {
                    Err(Reason::UnsupportedPhi)
                };
            }
            (Op::Select, [0, _]) => self.float_extremum(inst)?,
            (Op::Select, [0]) if body.operand(inst, 2) == Const::FALSE && !self.is_comparison(inst) => {
                ReductionKind::Binary(BinOp::And)
            }
            (Op::Select, [0]) if body.operand(inst, 1) == Const::TRUE && !self.is_comparison(inst) => {
                ReductionKind::Binary(BinOp::Or)
            }
            (Op::Select, [1] | [2] | [1, 2]) => return self.assignments(body.operands(inst).skip(1)),
            (Op::Phi, _) => return self.assignments(body.incoming(inst).map(|(value, _)| value)),
            // The scalar epilogue overwrites what earlier iterations would have stored.
            (Op::Store(_), [0]) if self.is_overwritten(inst) => return Ok(SmallVec::new()),
            _ => return Err(Reason::UnsupportedPhi),
        };
        Ok(SmallVec::from_elem(kind, 1))
    }

    fn is_comparison(&self, select: Inst) -> bool {
        matches!(self.scalar.body.definition(self.scalar.body.operand(select, 0)), Some((_, Op::FCmp(_))))
    }

    fn is_overwritten(&self, store: Inst) -> bool {
        let ScalarLoop { body, induction, .. } = self.scalar;
        self.scalar.always_runs(body.block_of(store))
            && induction.recurrence(body.operand(store, 1)).is_some_and(|address| address.step.is_zero())
    }

    /// The kinds of reduction that a select or phi of `arms` performs, where an arm may replace the running value.
    fn assignments(&self, arms: impl Iterator<Item = Value>) -> Result<SmallVec<[ReductionKind; 1]>, Reason> {
        let assignment = |value: Value| {
            if self.scalar.is_invariant(value) {
                return Ok(ReductionKind::AnyOf(value));
            }
            let stamp = if self.scalar.max_iterations() <= u32::MAX.into() { Type::I32 } else { Type::I64 };
            Ok(ReductionKind::FindLastIv(
                with_frozen_step(self.scalar.induction.recurrence(value).ok_or(Reason::UnsupportedPhi)?),
                stamp,
            ))
        };
        arms.filter(|&arm| !self.has(arm)).map(assignment).collect()
    }

    /// `a < b ? a : b` and the like.
    fn float_extremum(&self, select: Inst) -> Result<ReductionKind, Reason> {
        use FloatPredicate::{Oge, Ogt, Ole, Olt, Uge, Ugt, Ule, Ult};
        let body = self.scalar.body;
        let [condition, if_true, if_false] = body.first_operands(select);
        let Some((compare, Op::FCmp(predicate))) = body.definition(condition) else {
            return Err(Reason::UnsupportedPhi);
        };
        let predicate = match body.first_operands(compare) {
            sides if sides == [if_true, if_false] => predicate,
            sides if sides == [if_false, if_true] => predicate.swapped(),
            _ => return Err(Reason::UnsupportedPhi),
        };
        let extremum = match predicate {
            Olt | Ole | Ult | Ule => Intrinsic::MINNUM,
            Ogt | Oge | Ugt | Uge => Intrinsic::MAXNUM,
            _ => return Err(Reason::UnsupportedPhi),
        };
        body.flags(compare).contains(Flags::NNAN).then_some(ReductionKind::MinMax(extremum)).ok_or(Reason::FloatOrder)
    }
}

/// The intrinsic that finds the `extremum` of a vector's lanes.
pub(super) fn reduction_intrinsic(extremum: Intrinsic) -> Option<Intrinsic> {
    Some(match extremum {
        Intrinsic::SMAX => Intrinsic::VECTOR_REDUCE_SMAX,
        Intrinsic::SMIN => Intrinsic::VECTOR_REDUCE_SMIN,
        Intrinsic::UMAX => Intrinsic::VECTOR_REDUCE_UMAX,
        Intrinsic::UMIN => Intrinsic::VECTOR_REDUCE_UMIN,
        Intrinsic::MAXNUM => Intrinsic::VECTOR_REDUCE_FMAX,
        Intrinsic::MINNUM => Intrinsic::VECTOR_REDUCE_FMIN,
        Intrinsic::MAXIMUM => Intrinsic::VECTOR_REDUCE_FMAXIMUM,
        Intrinsic::MINIMUM => Intrinsic::VECTOR_REDUCE_FMINIMUM,
        _ => return None,
    })
}

impl ReductionKind {
    /// The type of a lane of the partial results, for a value of type `ty`.
    pub(super) fn lane_type(&self, ty: Type) -> Type {
        match self {
            Self::Binary(_) | Self::MinMax(_) => ty,
            Self::AnyOf(_) => Type::I1,
            Self::FindLastIv(_, stamp) => *stamp,
        }
    }
}
