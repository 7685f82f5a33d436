//! The canonical conditions of branches and switches. Every edge stays.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Block, CastOp, Flags, Inst, Int, Op, Value, explain, print};

use super::Combiner;
use planish_utils::swap_branch_weights;

/// How many times one terminator is rewritten. Each time folds one operation into it.
const MAX_STEPS: usize = 4;

impl Combiner<'_> {
    pub(super) fn visit_terminator(&mut self, block: Block) {
        for _ in 0..MAX_STEPS {
            let branch = self.body.terminator(block);
            self.insert_point = branch;
            let changed = match self.body.op(branch) {
                Op::CondBr => self.invert_branch(branch),
                Op::Switch => self.switch_on_source(branch),
                _ => None,
            };
            if changed.is_none() {
                break;
            }
        }
    }

    fn invert_branch(&mut self, branch: Inst) -> Option<()> {
        let condition = self.body.operand(branch, 0);
        let inverse = self.canonical_inverse(condition)?;
        explain!(self.body, branch, "inverted, to test {}", print::quoted(self.body, inverse));
        self.body.swap_targets(branch);
        swap_branch_weights(self.body, branch);
        self.set_operand(branch, 0, inverse);
        Some(())
    }

    /// Switches on `x` rather than on an extension of it or on `x + c`.
    fn switch_on_source(&mut self, switch: Inst) -> Option<()> {
        let value = self.body.operand(switch, 0);
        let (inst, op @ (Op::Cast(_) | Op::Binary(_))) = self.body.definition(value)? else { return None };
        let source = self.body.operand(inst, 0);
        let (ty, width) = (self.body.ty(source), self.body.ty(source).int_width()?);
        let is_suitable = width > 1 && self.should_change_type(self.body.ty(value), ty);
        let case_for_source = |case: Int| match op {
            Op::Cast(CastOp::ZExt) => (is_suitable && case.active_bits() <= width).then(|| case.trunc(width)),
            Op::Cast(CastOp::SExt) => (is_suitable && case.significant_bits() <= width).then(|| case.trunc(width)),
            Op::Cast(CastOp::Trunc) if self.body.flags(inst).contains(Flags::NUW) => {
                is_suitable.then(|| case.zext(width))
            }
            Op::Binary(BinOp::Add) => Some(case.sub(&self.body.int(self.body.operand(inst, 1))?)),
            _ => None,
        };
        let mut operands: Vec<Value> = vec![source, self.body.operand(switch, 1)];
        for (case, target) in self.body.cases(switch) {
            operands.extend([self.constant(ty, case_for_source(self.symbols.as_int(case)?)?), target.into()]);
        }
        if operands.len() <= 2 {
            return None;
        }
        explain!(self.body, switch, "now switches on {}", print::quoted(self.body, source));
        let attachments = self.body.attachments(switch);
        let new = self.body.replace_terminator(self.body.block_of(switch), Op::Switch, &operands);
        self.body.set_attachments(new, attachments);
        self.release(value);
        Some(())
    }
}
