//! `malloc` and a `memset` of all of it, which `calloc` can often do for nothing.

use planish_analysis::Patterns;
use planish_ir::{Block, Inst, IntPredicate, Op, Value};
use planish_target::LibraryFunction;
use planish_utils::preceding;

use crate::instcombine::Combiner;

/// How far before the `memset` the `malloc` may be.
const MAX_DISTANCE: usize = 16;
/// The most bytes that are quicker to clear in place.
const MAX_SMALL_SIZE: usize = 1024;

impl Combiner<'_> {
    #[doc(alias = "tryFoldIntoCalloc")]
    pub(in crate::instcombine) fn fold_into_calloc(&mut self, memset: Inst) -> Option<Value> {
        let body = &*self.body;
        let [memory, byte, len] = body.first_operands(memset);
        let (malloc, Op::Call(..)) = body.definition(memory).filter(|_| body.is_zero(byte))? else { return None };
        let is_whole =
            LibraryFunction::called_by(self.symbols, body, malloc)?.name == "malloc" && body.operand(malloc, 0) == len;
        let is_small = self.size(len).is_some_and(|len| len <= MAX_SMALL_SIZE);
        let writes = |&inst: &Inst| self.symbols.memory_access(body, inst).writes();
        let is_first_write = preceding(body, memset).take(MAX_DISTANCE).find(writes) == Some(malloc);
        if !is_whole
            || is_small
            || !is_first_write
            || !self.runs_unless_null(malloc, body.block_of(memset))
            || self.facts().are_loads_checked()
        {
            return None;
        }
        let calloc = self.before(malloc, |this| this.call_library("calloc", &[this.make_size(1), len]))?;
        self.erase(memset);
        self.replace(malloc, calloc);
        Some(memset.into())
    }

    /// Whether `block` is that of `malloc`, or is where that goes if the result is not null.
    fn runs_unless_null(&self, malloc: Inst, block: Block) -> bool {
        let (body, home) = (&*self.body, self.body.block_of(malloc));
        let branch = body.terminator(home);
        let on_success = || {
            let [condition, ..] = (body.op(branch) == Op::CondBr).then(|| body.first_operands::<3>(branch))?;
            let (predicate, ..) =
                body.as_icmp(condition).filter(|it| it.1 == malloc && self.is_null(it.2) && it.0.is_equality())?;
            body.targets(branch).nth(usize::from(predicate == IntPredicate::Eq))
        };
        block == home || on_success() == Some(block)
    }
}
