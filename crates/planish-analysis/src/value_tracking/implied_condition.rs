//! Whether one condition implies another.

use std::cmp::Ordering::{Equal, Greater, Less};

use planish_ir::{BinOp, Block, Flags, FloatPredicate, IntPredicate, Op, Value};

use super::Facts;
use crate::IntRange;
use crate::pattern_match::Patterns;

/// How many `and`s, `or`s and `not`s are taken apart.
const MAX_DEPTH: u32 = 3;

impl Facts<'_> {
    /// The value of `question` whenever `premise` has the value `holds`. Both are `i1`, or like vectors of `i1`.
    #[doc(alias = "isImpliedCondition")]
    #[track_caller]
    pub fn implies(&self, premise: Value, holds: bool, question: Value) -> Option<bool> {
        if self.body.ty(premise) != self.body.ty(question) {
            return None;
        }
        match self.body.as_not(question) {
            Some(inverse) => self.implies_within(premise, holds, inverse, MAX_DEPTH).map(|answer| !answer),
            None => self.implies_within(premise, holds, question, MAX_DEPTH),
        }
    }

    /// The value of `question` throughout `block`, if the conditional branch that is the only way in decides it.
    #[doc(alias = "isImpliedByDomCondition")]
    #[track_caller]
    pub fn implied_on_entry(&self, block: Block, question: Value) -> Option<bool> {
        self.body.assert_contains(question);
        let branch = self.body.last_inst(self.body.single_predecessor(block)?)?;
        let [condition, if_true, if_false] = self.body.operands_of(branch.into(), Op::CondBr, Flags::empty())?;
        if if_true == if_false { None } else { self.implies(condition, if_true == block, question) }
    }

    fn implies_within(&self, premise: Value, holds: bool, question: Value, depth: u32) -> Option<bool> {
        if premise == question {
            return Some(holds);
        }
        if let Some((predicate, a, b)) = self.body.as_icmp(premise) {
            return self.comparison_implies(if holds { predicate } else { predicate.inverse() }, a, b, question);
        }
        if let Some((compare, Op::FCmp(predicate))) = self.body.definition(premise) {
            let known = if holds { predicate } else { predicate.inverse() };
            return self.float_comparison_implies(known, self.body.first_operands(compare), question);
        }
        let depth = depth.checked_sub(1)?;
        if let Some(inverse) = self.body.as_not(premise) {
            return self.implies_within(inverse, !holds, question, depth);
        }
        self.conjuncts(premise, holds)?.into_iter().find_map(|part| self.implies_within(part, holds, question, depth))
    }

    /// The two conditions that both have the value `holds` when `condition` does.
    #[track_caller]
    pub fn conjuncts(&self, condition: Value, holds: bool) -> Option<[Value; 2]> {
        let Some([first, if_true, if_false]) = self.body.operands_of(condition, Op::Select, Flags::empty()) else {
            return self.body.as_binary(condition, if holds { BinOp::And } else { BinOp::Or });
        };
        let (second, is_logical) =
            if holds { (if_true, self.body.is_zero(if_false)) } else { (if_false, self.body.is_all_ones(if_true)) };
        (is_logical && self.body.ty(first) == self.body.ty(second)).then_some([first, second])
    }

    fn float_comparison_implies(&self, known: FloatPredicate, [a, b]: [Value; 2], question: Value) -> Option<bool> {
        let (compare, Op::FCmp(asked)) = self.body.definition(question)? else { return None };
        let asked = match self.body.first_operands(compare) {
            operands if operands == [a, b] => asked,
            operands if operands == [b, a] => asked.swapped(),
            _ => return None,
        };
        let orders = [Some(Less), Some(Equal), Some(Greater), None].into_iter();
        let mut answers = orders.filter(|&order| known.holds_for(order)).map(|order| asked.holds_for(order));
        answers.next().filter(|&first| answers.all(|answer| answer == first))
    }

    fn comparison_implies(&self, known: IntPredicate, a: Value, b: Value, question: Value) -> Option<bool> {
        let (asked, x, y) = self.body.as_icmp(question)?;
        if (x, y) == (a, b) {
            return predicate_implies(known, asked);
        }
        if (x, y) == (b, a) {
            return predicate_implies(known, asked.swapped());
        }
        b.as_const().and(y.as_const())?;
        let split = |value| match self.body.with_constant(value, BinOp::Add, Flags::empty()) {
            Some((base, offset)) => Some((base, offset.to_u128()?)),
            None => Some((value, 0)),
        };
        let ((known_base, known_offset), (asked_base, asked_offset)) = (split(a)?, split(x)?);
        if known_base != asked_base {
            return None;
        }
        let (known_bound, asked_bound) = (self.body.int(b)?, self.body.int(y)?);
        let range = IntRange::satisfying(known, &known_bound)?.shifted(asked_offset.wrapping_sub(known_offset));
        range.decides(asked, &asked_bound)
    }
}

/// The value of `asked` for any two operands for which `known` holds.
#[doc(alias = "isImpliedByMatchingCmp")]
pub fn predicate_implies(known: IntPredicate, asked: IntPredicate) -> Option<bool> {
    let (known, asked) = (orders_satisfying(known), orders_satisfying(asked));
    if known & !asked == 0 { Some(true) } else { (known & asked == 0).then_some(false) }
}

/// A bit for each way that two integers can be ordered: equal, or less or greater as signed and as unsigned.
#[inline]
fn orders_satisfying(predicate: IntPredicate) -> u8 {
    const EQUAL: u8 = 0b1_0000;
    const SIGNED_LESS: u8 = 0b0011;
    const SIGNED_GREATER: u8 = 0b1100;
    const UNSIGNED_LESS: u8 = 0b0101;
    const UNSIGNED_GREATER: u8 = 0b1010;
    match predicate {
        IntPredicate::Eq => EQUAL,
        IntPredicate::Ne => SIGNED_LESS | SIGNED_GREATER,
        IntPredicate::Slt => SIGNED_LESS,
        IntPredicate::Sle => SIGNED_LESS | EQUAL,
        IntPredicate::Sgt => SIGNED_GREATER,
        IntPredicate::Sge => SIGNED_GREATER | EQUAL,
        IntPredicate::Ult => UNSIGNED_LESS,
        IntPredicate::Ule => UNSIGNED_LESS | EQUAL,
        IntPredicate::Ugt => UNSIGNED_GREATER,
        IntPredicate::Uge => UNSIGNED_GREATER | EQUAL,
    }
}
