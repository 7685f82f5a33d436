//! Moving `freeze` toward the value that may be poison.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, Inst, Op, Value};

use super::Combiner;

impl Combiner<'_> {
    pub(super) fn visit_freeze(&mut self, inst: Inst) -> Option<Value> {
        self.push_freeze_to_operand(inst).or_else(|| self.freeze_loaded_word(inst))
    }

    /// Freezes a loaded word rather than a field cut from it, so that fields which are joined again give the word.
    fn freeze_loaded_word(&mut self, inst: Inst) -> Option<Value> {
        let (field, Op::Cast(CastOp::Trunc)) = self.body.definition(self.body.operand(inst, 0))? else { return None };
        let (source, ty) = (self.body.operand(field, 0), self.body.ty(field));
        let (word, shift) = match self.body.with_constant(source, BinOp::LShr, Flags::empty()) {
            Some((word, shift)) => (word, shift.to_u64()?),
            None => (source, 0),
        };
        let (load, Op::Load(_)) = self.body.definition(word)? else { return None };
        if shift >= self.width(word)?.into() || self.has_one_use(load) {
            return None;
        }

        // All the fields must share one `freeze`.
        let (next, wide) = (self.body.next_inst(load)?, self.body.ty(word));
        let frozen = match self.body.operands_of(next.into(), Op::Freeze, Flags::empty()) {
            Some([operand]) if operand == word => next.into(),
            _ => self.before(next, |this| this.make(Op::Freeze, Flags::empty(), wide, &[word])),
        };
        let frozen_field = self.before(field, |this| {
            let shifted = this.make_binary(BinOp::LShr, Flags::empty(), frozen, this.int(wide, shift as i64));
            this.make_cast(CastOp::Trunc, shifted, ty)
        });
        self.replace(field, frozen_field);
        Some(frozen_field)
    }

    /// `freeze (op x, c)` is `op (freeze x), c` without flags, which lets the users of the result fold with `op`.
    #[doc(alias = "pushFreezeToPreventPoisonFromPropagating")]
    fn push_freeze_to_operand(&mut self, inst: Inst) -> Option<Value> {
        let (inner, op) = self.one_use_definition(self.body.operand(inst, 0))?;
        let creates_no_poison = match op {
            Op::Binary(op) => !op.is_float() && !op.is_shift() && !op.is_division(),
            _ => matches!(op, Op::ICmp(_)),
        };
        if !creates_no_poison {
            return None;
        }
        let [a, b] = self.body.first_operands(inner);
        self.body.int(b)?;
        let frozen = self.make(Op::Freeze, Flags::empty(), self.body.ty(a), &[a]);
        Some(self.make(op, Flags::empty(), self.body.ty(inst), &[frozen, b]))
    }
}
