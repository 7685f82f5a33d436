//! The comparisons that the table cannot describe: those of pointers, and those that depend on analysis.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, Inst, IntPredicate, Op, Type, Value};

use super::Combiner;

/// How many uses of a difference are searched for a phi.
const MAX_USES: usize = 8;

impl Combiner<'_> {
    pub(super) fn icmp(&mut self, inst: Inst, predicate: IntPredicate) -> Option<Value> {
        if self.move_constant_right(inst) {
            self.body.set_op(inst, Op::ICmp(predicate.swapped()));
            return Some(inst.into());
        }
        let [a, b] = self.body.first_operands(inst);
        if self.body.ty(a).is_ptr() {
            return self.compare_pointers(predicate, a, b).or_else(|| self.fold_into_choice(inst));
        }
        self.apply_rules(inst)
            .or_else(|| self.compare_addresses(predicate, a, b))
            .or_else(|| self.compare_difference(predicate, a, b))
            .or_else(|| self.fold_into_choice(inst))
            .or_else(|| {
                let (value, offset) = self.body.with_constant(a, BinOp::Add, Flags::empty())?;
                let range = self.facts().range(value)?.shifted(offset.to_u128()?);
                Some(self.int(self.body.ty(inst), range.decides(predicate, &self.body.int(b)?)?.into()))
            })
            .or_else(|| {
                (predicate.is_signed() && self.is_non_negative(a) && self.is_non_negative(b)).then_some(())?;
                Some(self.make(Op::ICmp(predicate.with_other_sign()), Flags::SAMESIGN, self.body.ty(inst), &[a, b]))
            })
    }

    /// `x - y == 0` is `x == y`, even if the difference has other uses, unless it counts down a loop.
    fn compare_difference(&mut self, predicate: IntPredicate, difference: Value, zero: Value) -> Option<Value> {
        let [x, y] = self.body.as_binary(difference, BinOp::Sub).filter(|_| predicate.is_equality())?;
        let is_counter = self.body.users(difference).take(MAX_USES).any(|user| self.body.op(user).is_phi());
        (self.body.is_zero(zero) && !is_counter).then(|| self.make_icmp(predicate, x, y))
    }

    /// Whether the integer type holds exactly the address of the pointer type.
    pub(super) fn is_address_type(&self, integer: Type, pointer: Type) -> bool {
        let layout = self.symbols.data_layout();
        pointer.addr_space().is_some_and(|space| {
            let width = layout.pointer_width(space);
            !layout.is_non_integral(space) && layout.index_width(space) == width && integer == Type::int(width)
        })
    }

    /// Compares pointers rather than their addresses.
    fn compare_addresses(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let left = self.body.as_cast(a, CastOp::PtrToInt)?;
        let ty = Some(self.body.ty(left)).filter(|&ty| self.is_address_type(self.body.ty(a), ty))?;
        let right = match self.body.as_cast(b, CastOp::PtrToInt) {
            Some(right) => Some(right).filter(|&right| self.body.ty(right) == ty)?,
            None => self.body.is_zero(b).then(|| self.symbols.zero(ty).into())?,
        };
        Some(self.make_icmp(predicate, left, right))
    }

    fn compare_pointers(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let ty = self.body.ty(a);
        if b.as_const().is_some_and(|pointer| self.symbols.is_zero(pointer)) {
            let (inst, op) = self.body.definition(a)?;
            let keeps_nullness = match op {
                Op::Gep(_) => {
                    predicate.is_equality()
                        && self.body.flags(inst).contains(Flags::INBOUNDS)
                        && !self.facts().null_is_valid(ty)
                }
                Op::Cast(CastOp::IntToPtr) => self.is_address_type(self.body.ty(self.body.operand(inst, 0)), ty),
                _ => false,
            };
            let source = keeps_nullness.then(|| self.body.operand(inst, 0))?;
            return Some(self.make_icmp(predicate, source, self.symbols.zero(self.body.ty(source)).into()));
        }
        // Within one object, addresses are ordered as their signed indices are.
        let indices = self.indices_from_one_base(a, b).filter(|indices| indices.in_bounds && !predicate.is_signed())?;
        Some(self.make_icmp(predicate.with_other_sign(), indices.left, indices.right))
    }
}
