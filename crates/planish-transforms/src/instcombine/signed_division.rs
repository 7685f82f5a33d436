//! Signed divisions of values that a loop keeps from going negative, as it does the digits of a number that remain, or
//! the index of a ring buffer. Known bits stop at such a phi.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Block, CastOp, Flags, Inst, IntPredicate, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::Combiner;

/// How many values are searched for where a dividend comes from.
const MAX_ORIGINS: usize = 16;

/// Values that must all be non-negative.
type Sources = SmallVec<[Value; 4]>;

impl Combiner<'_> {
    pub(super) fn make_division_unsigned(&mut self, inst: Inst, unsigned: BinOp) -> Option<Value> {
        let [dividend, divisor] = self.body.first_operands(inst);
        (self.is_non_negative(divisor) && self.has_non_negative_origins(dividend))
            .then(|| self.make_binary(unsigned, self.body.flags(inst), dividend, divisor))
    }

    /// Whether `value` comes from non-negative values by operations that keep them so. Cycles hold by induction.
    fn has_non_negative_origins(&self, value: Value) -> bool {
        let (mut found, mut next) = (SmallVec::<[Value; MAX_ORIGINS]>::from_elem(value, 1), 0);
        while let Some(&value) = found.get(next) {
            next += 1;
            if self.is_non_negative(value) {
                continue;
            }
            let Some(sources) = self.sign_sources(value) else { return false };
            for source in sources {
                if !found.contains(&source) {
                    found.push(source);
                }
            }
            if found.len() > MAX_ORIGINS {
                return false;
            }
        }
        true
    }

    /// `value` is non-negative or poison if all of these are.
    fn sign_sources(&self, value: Value) -> Option<Sources> {
        let body = &*self.body;
        let (inst, op) = body.definition(value)?;
        match op {
            Op::Binary(BinOp::Add | BinOp::Mul) if !body.flags(inst).contains(Flags::NSW) => None,
            Op::Binary(BinOp::Shl) if !body.flags(inst).contains(Flags::NSW) => None,
            Op::Binary(BinOp::Add | BinOp::Mul | BinOp::SDiv | BinOp::Or | BinOp::Xor) => {
                Some(body.operands(inst).collect())
            }
            Op::Binary(BinOp::Shl | BinOp::AShr | BinOp::SRem) | Op::Cast(CastOp::SExt) => {
                Some(smallvec![body.operand(inst, 0)])
            }
            Op::Select => Some(body.operands(inst).skip(1).collect()),
            Op::Phi if body.incoming(inst).len() <= MAX_ORIGINS => {
                let is_open = |&(input, from): &_| !self.is_tested_on_edge(input, from, body.block_of(inst));
                Some(body.incoming(inst).filter(is_open).map(|(input, _)| input).collect())
            }
            _ => None,
        }
    }

    /// Whether `from` goes to `to` only if `value` is not negative.
    fn is_tested_on_edge(&self, value: Value, from: Block, to: Block) -> bool {
        let tested = || {
            let branch = self.body.terminator(from).into();
            let [condition, if_true, if_false] = self.body.operands_of(branch, Op::CondBr, Flags::empty())?;
            let (predicate, left, bound) = self.body.as_icmp(condition)?;
            let (predicate, bound) =
                (if if_true == to { predicate } else { predicate.inverse() }, self.body.int(bound)?);
            let is_lower_bound = matches!(predicate, IntPredicate::Sgt | IntPredicate::Sge) && !bound.is_negative();
            Some(is_lower_bound && left == value && if_true != if_false)
        };
        tested() == Some(true)
    }
}
