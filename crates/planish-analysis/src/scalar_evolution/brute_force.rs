//! Counting a short loop by running it, when its test depends on constants alone but follows no fixed step:
//! `for (bit = 1; bit < 256; bit <<= 1)`, or Rust's `pow(2)`.

use planish_ir::{Const, Inst, Op, Value};
use smallvec::SmallVec;

use super::Induction;
use crate::Folder;

const MAX_ITERATIONS: u64 = 65;
/// How many phis are followed, and how many instructions deep a value is computed.
const MAX_PHIS: usize = 8;
const MAX_DEPTH: u32 = 4;

/// The phis of the header that are known in one iteration.
type State = SmallVec<[(Inst, Const); MAX_PHIS]>;

impl Induction<'_> {
    /// The first iteration in which `condition` is not `stays`.
    pub(super) fn count_by_brute_force(&self, condition: Value, stays: bool) -> Option<u64> {
        let body = self.body;
        let first = |phi| Some((phi, self.evaluate(body.incoming_from(phi, self.preheader)?, &[], 0)?));
        let mut state: State = body.phis(self.header).take(MAX_PHIS).filter_map(first).collect();
        for iteration in 0..MAX_ITERATIONS {
            if self.evaluate(condition, &state, MAX_DEPTH)?.as_bool()? != stays {
                return Some(iteration);
            }
            let next =
                |&(phi, _): &_| Some((phi, self.evaluate(body.incoming_from(phi, self.latch)?, &state, MAX_DEPTH)?));
            state = state.iter().filter_map(next).collect();
        }
        None
    }

    /// The integer that `value` is in an iteration that starts in `state`.
    fn evaluate(&self, value: Value, state: &[(Inst, Const)], depth: u32) -> Option<Const> {
        let body = self.body;
        let constant = match body.definition(value) {
            None => value.as_const()?,
            Some((phi, Op::Phi)) => state.iter().find(|known| known.0 == phi)?.1,
            Some((inst, op @ (Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::Select))) if depth > 0 => {
                let operands: SmallVec<[Const; 3]> = body
                    .operands(inst)
                    .map(|operand| self.evaluate(operand, state, depth - 1))
                    .collect::<Option<_>>()?;
                Folder::new(self.symbols, body.function()).fold(op, body.flags(inst), body.ty(inst), &operands)?
            }
            Some(_) => return None,
        };
        self.symbols.as_int(constant).map(|_| constant)
    }
}
