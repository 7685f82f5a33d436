//! What one iteration hands to the next: counters, reductions, and values that are merely used one iteration late.

use planish_analysis::{Patterns, Recurrence};
use planish_ir::{BinOp, Const, Flags, FloatPredicate, Inst, IntPredicate, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::access::MAX_FIELDS;
use super::refusal::{Reason, Refusal};
use super::shape::Scalar;

/// A phi of the header.
pub(super) struct Carried {
    pub(super) phi: Inst,
    pub(super) role: Role,
}

pub(super) enum Role {
    Counter(Recurrence),
    Reduction(Reduction),
    /// Its next value does not depend on it.
    Previous,
    /// One of several values that must each be updated in order, for this reason, but perhaps side by side.
    Channel(Refusal),
}

/// A value that each lane can work on alone, for the lanes to be combined at the end.
pub(super) struct Reduction {
    pub(super) combine: Combine,
    /// The phi, and all in the loop that depends on it.
    pub(super) members: SmallVec<[Inst; 4]>,
    /// Whether a result of zero may have the wrong sign, and so must be computed again in order.
    pub(super) is_unsure_of_zero: bool,
    pub(super) leader: Option<Leader>,
}

/// The minimum or maximum whose position a reduction finds.
#[derive(Clone, Copy)]
pub(super) struct Leader {
    /// Among the carried values.
    pub(super) place: usize,
    /// Whether the first of equal elements wins.
    pub(super) keeps_first: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Combine {
    /// A sum, a product or logic.
    Binary(BinOp),
    /// A minimum or a maximum.
    Extremum(Intrinsic),
    /// Some iterations assign this invariant. A lane records whether one did.
    Any(Value),
    /// Some iterations assign this counter. A lane records the last that did, from 1, in this type.
    Last(Recurrence, Type),
}

pub(super) fn classify(scalar: &Scalar<'_>) -> Result<Vec<Carried>, Refusal> {
    let body = scalar.body;
    let role_of = |phi: Inst| {
        if let Some(counter) = scalar.induction.recurrence(phi) {
            return Role::Counter(steady(counter));
        }
        let members = dependents(scalar, phi);
        if !members.iter().any(|&member| scalar.next_value(phi) == member) {
            return Role::Previous;
        }
        Chain { scalar, members }.reduction().map_or_else(Role::Channel, Role::Reduction)
    };
    let mut carried: Vec<_> = body.phis(scalar.shape.header).map(|phi| Carried { phi, role: role_of(phi) }).collect();
    for place in 0..carried.len() {
        find_position(scalar, &mut carried, place);
    }
    let channels = carried.iter().filter_map(|carried| match carried.role {
        Role::Channel(refusal) => Some((body.ty(carried.phi), refusal)),
        _ => None,
    });
    match channels.collect::<Vec<_>>()[..] {
        [] => Ok(carried),
        ref all @ [(ty, refusal), ..] => {
            let fit = (2..=MAX_FIELDS as usize).contains(&all.len()) && all.iter().all(|channel| channel.0 == ty);
            if fit { Ok(carried) } else { Err(refusal) }
        }
    }
}

/// Makes the value at `place` a reduction, if it is an extremum that serves only to record where it was found.
fn find_position(scalar: &Scalar<'_>, carried: &mut [Carried], place: usize) -> Option<()> {
    let (body, best) = (scalar.body, carried[place].phi);
    matches!(carried[place].role, Role::Channel(_)).then_some(())?;
    let better = scalar.next_value(best).as_inst()?;
    let which = body.intrinsic(better)?;
    let element = body.operands(better).take(2).find(|&operand| operand != best)?;
    let members = dependents(scalar, best);
    let test = members.iter().copied().find(|&member| matches!(body.op(member), Op::ICmp(_)))?;
    let choice = body.single_use(test).map(|only| only.user).filter(|&user| body.op(user) == Op::Select)?;
    let follower = carried.iter().position(|other| scalar.next_value(other.phi) == choice)?;
    let is_private = |inst: Inst| !feeds_other_phi(scalar, inst, best);
    let is_alone = members.len() == 4 && members.contains(&better) && !members.iter().any(|&member| element == member);
    (is_alone && is_private(best) && is_private(better)).then_some(())?;

    let (predicate, left, right) = body.as_icmp(test.into())?;
    let predicate = match [left, right] {
        sides if sides == [element, best.into()] => predicate,
        sides if sides == [best.into(), element] => predicate.swapped(),
        _ => return None,
    };
    let replaces = if body.operand(choice, 1) == carried[follower].phi { predicate.inverse() } else { predicate };
    let (extremum, keeps_first) = match replaces {
        IntPredicate::Slt | IntPredicate::Sle => (Intrinsic::SMIN, replaces == IntPredicate::Slt),
        IntPredicate::Sgt | IntPredicate::Sge => (Intrinsic::SMAX, replaces == IntPredicate::Sgt),
        IntPredicate::Ult | IntPredicate::Ule => (Intrinsic::UMIN, replaces == IntPredicate::Ult),
        IntPredicate::Ugt | IntPredicate::Uge => (Intrinsic::UMAX, replaces == IntPredicate::Ugt),
        IntPredicate::Eq | IntPredicate::Ne => return None,
    };
    let Role::Reduction(position) = &mut carried[follower].role else { return None };
    (extremum == which && matches!(position.combine, Combine::Last(..)) && position.members.len() == 2).then_some(())?;
    position.leader = Some(Leader { place, keeps_first });
    let (combine, members) = (Combine::Extremum(which), SmallVec::from_slice(&[best, better]));
    carried[place].role = Role::Reduction(Reduction { combine, members, is_unsure_of_zero: false, leader: None });
    Some(())
}

/// Whether a phi of the header, other than `own`, receives `inst`.
fn feeds_other_phi(scalar: &Scalar<'_>, inst: Inst, own: Inst) -> bool {
    let body = scalar.body;
    body.users(inst).any(|user| user != own && body.op(user).is_phi() && body.block_of(user) == scalar.shape.header)
}

/// A step that is never taken may be poison, which multiplying by zero would not hide.
pub(super) fn steady(counter: Recurrence) -> Recurrence {
    Recurrence { step: counter.step.frozen(), ..counter }
}

/// `phi`, and what one iteration computes from it.
fn dependents(scalar: &Scalar<'_>, phi: Inst) -> SmallVec<[Inst; 4]> {
    let (body, mut found, mut next) = (scalar.body, SmallVec::from_elem(phi, 1), 0);
    while let Some(&inst) = found.get(next) {
        next += 1;
        for user in body.users(inst) {
            let is_own = user == phi || body.op(user).is_phi() && body.block_of(user) == scalar.shape.header;
            if !is_own && !scalar.is_invariant(user.into()) && !found.contains(&user) {
                found.push(user);
            }
        }
    }
    found
}

struct Chain<'a> {
    scalar: &'a Scalar<'a>,
    members: SmallVec<[Inst; 4]>,
}

impl Chain<'_> {
    fn has(&self, value: Value) -> bool {
        self.members.iter().any(|&member| value == member)
    }

    fn reduction(self) -> Result<Reduction, Refusal> {
        let (body, phi) = (self.scalar.body, self.members[0]);
        let (mut combine, mut is_unsure_of_zero) = (None, false);
        for &member in &self.members {
            if feeds_other_phi(self.scalar, member, phi) {
                return Err(Reason::Carried.at(member));
            }
            let links =
                if member == phi { SmallVec::new() } else { self.links(member).map_err(|why| why.at(member))? };
            for link in links {
                is_unsure_of_zero |= matches!(link, Combine::Extremum(Intrinsic::MAXNUM | Intrinsic::MINNUM))
                    && !self.ignores_sign_of_zero(member);
                if *combine.get_or_insert_with(|| link.clone()) != link {
                    return Err(Reason::Carried.at(member));
                }
            }
        }
        // Only a loop with no effect can be run twice.
        if is_unsure_of_zero && self.scalar.insts().any(|inst| matches!(body.op(inst), Op::Store(_))) {
            return Err(Reason::FloatOrder.at(self.members[1]));
        }
        Ok(Reduction {
            combine: combine.ok_or(Reason::Carried.at(phi))?,
            members: self.members,
            is_unsure_of_zero,
            leader: None,
        })
    }

    fn ignores_sign_of_zero(&self, inst: Inst) -> bool {
        let Scalar { symbols, body, .. } = *self.scalar;
        let attrs = symbols.function_attrs(body.function()).function(symbols);
        body.flags(inst).contains(Flags::NSZ)
            || attrs.string(symbols, "no-signed-zeros-fp-math").is_some_and(|value| value == "true")
    }

    /// How `inst` adds to the running value. One that only passes it on gives nothing.
    fn links(&self, inst: Inst) -> Result<SmallVec<[Combine; 1]>, Reason> {
        let body = self.scalar.body;
        let places: SmallVec<[usize; 2]> =
            body.operands(inst).enumerate().filter(|&(_, operand)| self.has(operand)).map(|(place, _)| place).collect();
        let reordering = |op| match body.flags(inst).contains(Flags::REASSOC) {
            true => Ok(Combine::Binary(op)),
            false => Err(Reason::FloatOrder),
        };
        let link = match (body.op(inst), &places[..]) {
            (Op::Binary(op @ (BinOp::Add | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor)), [_]) => {
                Combine::Binary(op)
            }
            (Op::Binary(BinOp::Sub), [0]) => Combine::Binary(BinOp::Add),
            (Op::Binary(op @ (BinOp::FAdd | BinOp::FMul)), [_]) => reordering(op)?,
            (Op::Binary(BinOp::FSub), [0]) => reordering(BinOp::FAdd)?,
            (Op::Call(..), &[place]) => match body.intrinsic(inst).ok_or(Reason::Carried)? {
                Intrinsic::FMULADD if place == 2 => reordering(BinOp::FAdd)?,
                Intrinsic::MAXIMUMNUM => Combine::Extremum(Intrinsic::MAXNUM),
                Intrinsic::MINIMUMNUM => Combine::Extremum(Intrinsic::MINNUM),
                called if reducer(called).is_some() => Combine::Extremum(called),
                _ => return Err(Reason::Carried),
            },
            // The choice that it feeds is judged instead.
            (Op::FCmp(_), [_]) if body.single_use(inst).is_some_and(|only| only.index == 0) => {
                let choice = body.single_use(inst).map(|only| only.user).filter(|&user| self.has(user.into()));
                return choice
                    .filter(|&user| body.op(user) == Op::Select)
                    .map(|_| SmallVec::new())
                    .ok_or(Reason::Carried);
            }
            (Op::Select, [0, _]) => self.float_extremum(inst)?,
            (Op::Select, [0]) if body.operand(inst, 2) == Const::FALSE && !self.is_comparison(inst) => {
                Combine::Binary(BinOp::And)
            }
            (Op::Select, [0]) if body.operand(inst, 1) == Const::TRUE && !self.is_comparison(inst) => {
                Combine::Binary(BinOp::Or)
            }
            (Op::Select, [1] | [2] | [1, 2]) => return self.assignments(body.operands(inst).skip(1)),
            (Op::Phi, _) => return self.assignments(body.incoming(inst).map(|(value, _)| value)),
            // The last iteration, which is the original's, overwrites what the others would have stored.
            (Op::Store(_), [0]) if self.is_overwritten(inst) => return Ok(SmallVec::new()),
            _ => return Err(Reason::Carried),
        };
        Ok(SmallVec::from_elem(link, 1))
    }

    fn is_comparison(&self, select: Inst) -> bool {
        matches!(self.scalar.body.definition(self.scalar.body.operand(select, 0)), Some((_, Op::FCmp(_))))
    }

    fn is_overwritten(&self, store: Inst) -> bool {
        let Scalar { body, induction, .. } = self.scalar;
        self.scalar.always_runs(body.block_of(store))
            && induction.recurrence(body.operand(store, 1)).is_some_and(|address| address.step.is_zero())
    }

    /// The links of a choice among `arms`, some of which may replace the running value.
    fn assignments(&self, arms: impl Iterator<Item = Value>) -> Result<SmallVec<[Combine; 1]>, Reason> {
        let assignment = |value: Value| {
            if self.scalar.is_invariant(value) {
                return Ok(Combine::Any(value));
            }
            let stamp = if self.scalar.max_iterations() <= u32::MAX.into() { Type::I32 } else { Type::I64 };
            Ok(Combine::Last(steady(self.scalar.induction.recurrence(value).ok_or(Reason::Carried)?), stamp))
        };
        arms.filter(|&arm| !self.has(arm)).map(assignment).collect()
    }

    /// `a < b ? a : b` and the like.
    fn float_extremum(&self, select: Inst) -> Result<Combine, Reason> {
        use FloatPredicate::{Oge, Ogt, Ole, Olt, Uge, Ugt, Ule, Ult};
        let body = self.scalar.body;
        let [condition, if_true, if_false] = body.first_operands(select);
        let Some((compare, Op::FCmp(predicate))) = body.definition(condition) else { return Err(Reason::Carried) };
        let predicate = match body.first_operands(compare) {
            sides if sides == [if_true, if_false] => predicate,
            sides if sides == [if_false, if_true] => predicate.swapped(),
            _ => return Err(Reason::Carried),
        };
        let extremum = match predicate {
            Olt | Ole | Ult | Ule => Intrinsic::MINNUM,
            Ogt | Oge | Ugt | Uge => Intrinsic::MAXNUM,
            _ => return Err(Reason::Carried),
        };
        body.flags(compare).contains(Flags::NNAN).then_some(Combine::Extremum(extremum)).ok_or(Reason::FloatOrder)
    }
}

/// The intrinsic that finds the `extremum` of a vector's lanes.
pub(super) fn reducer(extremum: Intrinsic) -> Option<Intrinsic> {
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

impl Combine {
    /// The type of a lane of the partial results, for a value of type `ty`.
    pub(super) fn lane_type(&self, ty: Type) -> Type {
        match self {
            Self::Binary(_) | Self::Extremum(_) => ty,
            Self::Any(_) => Type::I1,
            Self::Last(_, stamp) => *stamp,
        }
    }
}
