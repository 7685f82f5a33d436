//! The trip counts of loops that shift a word, or clear its lowest bit, until it passes a test.

use planish_analysis::{Expr, Extremum, Induction, IntRange, Patterns};
use planish_ir::{BinOp, Block, Body, CastOp, Flags, Inst, IntPredicate, Intrinsic, Type, Value};

use super::emitter::Emitter;

/// A word that changes in each iteration, and the test on it that ends the loop.
pub(super) struct BitScan {
    word: Word,
    test: Test,
}

struct Word {
    /// The value that is tested.
    value: Value,
    width: u32,
    /// The header phi that it is or that it feeds, and the value that does feed that.
    cycle: Option<(Inst, Value)>,
    /// What it is made from, and by how many steps in the first iteration.
    source: Expr,
    lead: Expr,
    step: Step,
    is_non_negative: bool,
    /// A lower bound on the source.
    least: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// `x & (x - 1)`
    ClearLowest,
    ShiftRight(u32),
    /// By one bit.
    ShiftLeft,
}

enum Test {
    /// Every bit from this place up is clear.
    HighClear(u32),
    /// Every bit below this place is clear.
    LowClear(u32),
    Bit {
        place: u32,
        is_set: bool,
    },
    /// A power of two is at least this invariant.
    Reaches {
        bound: Expr,
        signed: bool,
    },
}

/// How a value that is used after the loop follows from the word.
#[derive(Clone, Copy)]
pub(super) enum Derived {
    Zero,
    /// The source, after this many steps more than the loop has backedges.
    Shifted(i64),
    /// This invariant, plus each bit of the source.
    Population(Value),
}

impl BitScan {
    /// For a loop that ends when `condition` is `leaves`. `must_end` says that it may be assumed to.
    pub(super) fn of(
        body: &Body,
        induction: &Induction<'_>,
        header: Block,
        (condition, leaves): (Value, bool),
        must_end: bool,
    ) -> Option<Self> {
        let word_of = |value| Word::of(body, induction, header, value);
        let (word, test) = match body.as_icmp(condition) {
            Some((predicate, left, right)) => {
                let predicate = if leaves { predicate } else { predicate.inverse() };
                Test::of(body, induction, predicate, [left, right], word_of)?
            }
            None => (word_of(body.as_cast(condition, CastOp::Trunc)?)?, Test::Bit { place: 0, is_set: leaves }),
        };
        let is_known = match (word.step, &test) {
            (Step::ClearLowest, Test::HighClear(0)) | (Step::ShiftRight(_), Test::HighClear(_)) => true,
            (Step::ShiftLeft, Test::LowClear(_)) => true,
            // A word that runs out of bits never passes these.
            (Step::ShiftLeft | Step::ShiftRight(1), Test::Bit { is_set, .. }) => must_end || !is_set,
            (Step::ShiftLeft, Test::Reaches { .. }) => must_end && word.source.as_u64() == Some(1),
            _ => false,
        };
        is_known.then_some(Self { word, test })
    }

    /// Whether it needs `llvm.ctpop`, which is long on a target that has no instruction for it.
    pub(super) fn counts_population(&self) -> bool {
        self.word.step == Step::ClearLowest
    }

    pub(super) fn derive(&self, body: &Body, induction: &Induction<'_>, header: Block, inst: Inst) -> Option<Derived> {
        let Word { value, cycle, step, .. } = self.word;
        if value == inst && matches!(self.test, Test::HighClear(0)) {
            return Some(Derived::Zero);
        }
        let (phi, next) = cycle.filter(|_| step != Step::ClearLowest)?;
        if phi == inst || next == inst {
            return Some(Derived::Shifted((next == inst).into()));
        }
        let Test::HighClear(place) = self.test else { return None };
        let sees_every_bit = step == Step::ShiftRight(1) && place + u32::from(value == next) <= 1;
        let sum = body.phis(header).find(|&sum| body.incoming_from(sum, induction.latch()) == Some(inst.into()))?;
        let bit = body.other_operand(inst.into(), BinOp::Add, Flags::empty(), sum.into())?;
        let resized = |value| body.as_cast(value, CastOp::ZExt).or(body.as_cast(value, CastOp::Trunc)).unwrap_or(value);
        let (masked, mask) = body.with_constant(resized(bit), BinOp::And, Flags::empty())?;
        let is_lowest_bit = resized(masked) == phi && mask.to_u64() == Some(1);
        let first = body.incoming_from(sum, induction.preheader())?;
        (sees_every_bit && is_lowest_bit && body.ty(sum).int_width()? <= Expr::MAX_WIDTH)
            .then_some(Derived::Population(first))
    }

    /// How often the loop goes back to its header, if the test before the loop lets that be said of the source itself.
    /// The test then often folds away.
    fn expand_guarded_count(&self, out: &mut Emitter<'_, '_>) -> Option<Value> {
        let (Word { source, lead, step, width, least, .. }, &Test::HighClear(place)) = (&self.word, &self.test) else {
            return None;
        };
        let skipped = lead.as_u64()?.saturating_add(place.into());
        if step.bits() != 1 || u64::from(u64::BITS - least.leading_zeros()) < skipped {
            return None;
        }
        let source = out.expand(source);
        let bits = if self.counts_population() {
            let ones = out.count(Intrinsic::CTPOP, source);
            out.expr(ones)
        } else {
            let zeros = out.count(Intrinsic::CTLZ, source);
            out.expr(zeros).times(-1).plus((*width).into())
        };
        Some(out.expand(&bits.plus(-(skipped as i64))))
    }

    /// How often the loop goes back to its header.
    pub(super) fn expand_count(&self, out: &mut Emitter<'_, '_>) -> Value {
        if let Some(count) = self.expand_guarded_count(out) {
            return count;
        }
        let Word { ref source, ref lead, step, width, .. } = self.word;
        let (source, lead) = (out.expand(&source.frozen()), out.expand(lead));
        let int = |out: &Emitter<'_, '_>, value: u32| out.int(Type::int(width), value.into());
        let first = match step {
            Step::ClearLowest => {
                let less = out.binary(BinOp::Sub, source, lead);
                out.binary(BinOp::And, source, less)
            }
            _ => self.word.shifted(out, source, lead),
        };
        let significant = |out: &mut Emitter<'_, '_>, zeros, value| {
            let zeros = out.count(zeros, value);
            out.binary(BinOp::Sub, int(out, width), zeros)
        };
        match (step, &self.test) {
            (Step::ClearLowest, _) => out.count(Intrinsic::CTPOP, first),
            (Step::ShiftRight(by), &Test::HighClear(place)) => {
                let high = out.binary(BinOp::LShr, first, int(out, place));
                let bits = significant(out, Intrinsic::CTLZ, high);
                let rounded = out.binary(BinOp::Add, bits, int(out, by - 1));
                out.binary(BinOp::UDiv, rounded, int(out, by))
            }
            (_, &Test::LowClear(place)) => {
                let low = out.binary(BinOp::Shl, first, int(out, width - place));
                significant(out, Intrinsic::CTTZ, low)
            }
            (_, &Test::Bit { place, is_set }) => {
                let (op, amount, zeros) = match step {
                    Step::ShiftLeft => (BinOp::Shl, width - 1 - place, Intrinsic::CTLZ),
                    _ => (BinOp::LShr, place, Intrinsic::CTTZ),
                };
                let bits = out.binary(op, first, int(out, amount));
                let bits = out.binary(BinOp::Xor, bits, out.int(Type::int(width), if is_set { 0 } else { -1 }));
                out.count(zeros, bits)
            }
            (_, Test::Reaches { bound, signed }) => {
                let greater = Extremum { signed: *signed, greatest: true };
                let below = out.expand(&bound.extremum(greater, &Expr::constant(width, 1)).plus(-1));
                let below = out.binary(BinOp::LShr, below, lead);
                significant(out, Intrinsic::CTLZ, below)
            }
            (_, Test::HighClear(_)) => unreachable!("no such loop is recognized"),
        }
    }

    /// The last value of a `derived` of type `ty`, given the `count` of backedges.
    pub(super) fn expand(&self, out: &mut Emitter<'_, '_>, derived: Derived, ty: Type, count: Value) -> Value {
        let source = out.expand(&self.word.source.frozen());
        match derived {
            Derived::Zero => out.int(ty, 0),
            Derived::Shifted(more) => {
                // Two shifts, as the whole may be by the width of the word. The second is by one step, or none.
                let steps = out.binary(BinOp::Add, count, out.int(ty, more));
                let last = out.call(Intrinsic::UMIN, &[steps, out.int(ty, 1)]);
                let rest = out.binary(BinOp::Sub, steps, last);
                let most = out.int(ty, ((self.word.width - 1) / self.word.step.bits()).into());
                let rest = out.call(Intrinsic::UMIN, &[rest, most]);
                let nearly = self.word.shifted(out, source, rest);
                self.word.shifted(out, nearly, last)
            }
            Derived::Population(first) => {
                let population = out.count(Intrinsic::CTPOP, source);
                let population = out.resized(population, ty);
                out.binary(BinOp::Add, first, population)
            }
        }
    }
}

impl Step {
    fn bits(self) -> u32 {
        if let Self::ShiftRight(by) = self { by } else { 1 }
    }
}

impl Word {
    fn of(body: &Body, induction: &Induction<'_>, header: Block, value: Value) -> Option<Self> {
        let width = body.ty(value).int_width().filter(|width| (8..=Expr::MAX_WIDTH).contains(width))?;
        let invariant = |value| induction.recurrence(value)?.as_invariant().cloned();
        let cycles = body.phis(header).filter_map(|phi| Some((phi, body.incoming_from(phi, induction.latch())?)));
        let Some((phi, next)) = { cycles }.find(|&(phi, next)| value == phi || value == next) else {
            // `source >> counter`
            let [source, counter] = body.as_binary(value, BinOp::LShr)?;
            let (source, lead) =
                (invariant(source)?, induction.recurrence(counter).filter(|it| it.stride() == Some(1))?.start);
            return Some(Self {
                value,
                width,
                cycle: None,
                source,
                lead,
                step: Step::ShiftRight(1),
                is_non_negative: false,
                least: 0,
            });
        };
        let source = invariant(body.incoming_from(phi, induction.preheader())?)?;
        let range = induction.range(&source);
        let (starts_non_negative, least) = (range.is_non_negative(), range.unsigned_min() as u64);
        let shift = |op| {
            let amount = body.with_constant(next, op, Flags::empty()).filter(|&(shifted, _)| shifted == phi)?.1;
            u32::try_from(amount.to_u64()?).ok().filter(|amount| (1..width).contains(amount))
        };
        let step = if let Some(by) = shift(BinOp::LShr).or_else(|| shift(BinOp::AShr).filter(|_| starts_non_negative)) {
            Step::ShiftRight(by)
        } else if shift(BinOp::Shl) == Some(1) {
            Step::ShiftLeft
        } else {
            let less = body.other_operand(next, BinOp::And, Flags::empty(), phi.into())?;
            body.other_operand(less, BinOp::Add, Flags::empty(), phi.into())
                .filter(|&added| body.is_all_ones(added))?;
            Step::ClearLowest
        };
        let (lead, is_non_negative) =
            (Expr::constant(width, (value == next).into()), starts_non_negative && step != Step::ShiftLeft);
        Some(Self { value, width, cycle: Some((phi, next)), source, lead, step, is_non_negative, least })
    }

    fn shifted(&self, out: &mut Emitter<'_, '_>, value: Value, steps: Value) -> Value {
        let amount = out.binary(BinOp::Mul, steps, out.int(Type::int(self.width), self.step.bits().into()));
        out.binary(if self.step == Step::ShiftLeft { BinOp::Shl } else { BinOp::LShr }, value, amount)
    }
}

impl Test {
    /// `left predicate right`, as a test of a word.
    fn of(
        body: &Body,
        induction: &Induction<'_>,
        predicate: IntPredicate,
        [left, right]: [Value; 2],
        word_of: impl Fn(Value) -> Option<Word>,
    ) -> Option<(Word, Self)> {
        let Some(bound) = body.as_int(right) else {
            let (word, bound) = match predicate {
                IntPredicate::Uge | IntPredicate::Sge => (left, right),
                IntPredicate::Ule | IntPredicate::Sle => (right, left),
                _ => return None,
            };
            let (word, bound) = (word_of(word)?, induction.recurrence(bound)?.as_invariant()?.clone());
            return Some((word, Self::Reaches { bound, signed: predicate.is_signed() }));
        };
        let Some(word) = word_of(left) else {
            let (masked, mask) = body.with_constant(left, BinOp::And, Flags::empty())?;
            let (word, mask) = (word_of(masked)?, mask.to_u64().filter(|_| bound.is_zero())?);
            return match predicate {
                _ if !predicate.is_equality() || mask == 0 => None,
                _ if mask.is_power_of_two() => {
                    Some((word, Self::Bit { place: mask.ilog2(), is_set: predicate == IntPredicate::Ne }))
                }
                IntPredicate::Eq if mask & mask.wrapping_add(1) == 0 => Some((word, Self::LowClear(mask.count_ones()))),
                _ => None,
            };
        };
        let (mut passing, width) = (IntRange::satisfying(predicate, &bound)?, word.width);
        let non_negative = IntRange::new(width, 0, (1 << (width - 1)) - 1);
        if word.is_non_negative
            && passing.has(non_negative.last() + 1)
            && passing.has(0)
            && !passing.has(non_negative.last())
        {
            // It is a signed test, whose negative part cannot be met.
            passing = IntRange::new(width, 0, passing.last());
        }
        let test = match (passing.first(), passing.last()) {
            (0, 0) if word.step == Step::ShiftLeft => Self::LowClear(width),
            _ if word.step == Step::ShiftLeft && passing == non_negative => {
                Self::Bit { place: width - 1, is_set: false }
            }
            _ if Some(passing) == non_negative.complement() => Self::Bit { place: width - 1, is_set: true },
            (0, last) if (last + 1).is_power_of_two() && !passing.is_full() => Self::HighClear(last.count_ones()),
            _ => return None,
        };
        Some((word, test))
    }
}
