//! Calls: folds intrinsics, and dispatches to the folds of allocations and library calls.

use planish_analysis::Patterns;
use planish_ir::{AllocKind, Bundles, Const, Inst, Intrinsic, Op, TailKind, Value};

use super::Combiner;
use planish_utils::{ObjectSizeQuery, is_lifetime_marker};

/// How many other lifetime markers may lie within an empty lifetime.
const MAX_MARKERS: usize = 8;

impl Combiner<'_> {
    pub(super) fn visit_call(&mut self, call: Inst) -> Option<Value> {
        let Op::Call(info, tail) = self.body.op(call) else { return None };
        if info.bundles != Bundles::NONE || tail == Some(TailKind::MustTail) {
            return None;
        }
        let Some(intrinsic) = self.body.intrinsic(call) else { return self.visit_non_intrinsic_call(call) };
        match intrinsic {
            Intrinsic::LIFETIME_START => None,
            Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
                self.scope_declarations.push(call);
                None
            }
            Intrinsic::LIFETIME_END => self.erase_empty_lifetime(call),
            Intrinsic::VA_END => self.erase_empty_va_range(call),
            Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET => self.visit_mem_intrinsic(call, intrinsic),
            Intrinsic::OBJECTSIZE => {
                ObjectSizeQuery::of(self.symbols, self.body, call).exact(self.symbols, self.body).map(Value::from)
            }
            Intrinsic::ASSUME => self.split_assumption(call),
            Intrinsic::POWI => self.expand_powi(call),
            Intrinsic::IS_FPCLASS => self.fold_class_test(call),
            Intrinsic::FSHL => self.apply_rules(call).or_else(|| self.match_bswap(call)),
            Intrinsic::CTLZ | Intrinsic::CTTZ => {
                let [value, zero_is_poison] = self.body.first_operands(call);
                (self.body.is_zero(zero_is_poison) && self.facts().is_non_zero(value))
                    .then(|| self.set_operand(call, 1, Const::TRUE.into()))
            }
            _ if intrinsic.is_commutative()
                && info.attrs.params(self.symbols).is_empty()
                && self.move_constant_right(call) =>
            {
                Some(call.into())
            }
            _ if let Some((op, signed)) = intrinsic.checked_operator() => self.fold_overflow_check(call, op, signed),
            _ if self.symbols.scalar_type(self.body.ty(call)).is_float() => {
                self.simplify_math_intrinsic(call, intrinsic)
            }
            _ => self.apply_rules(call),
        }
    }

    fn visit_non_intrinsic_call(&mut self, inst: Inst) -> Option<Value> {
        if self.body.ty(inst).is_ptr()
            && let Some(erased) = self.erase_dead_alloc_site(inst)
        {
            return Some(erased);
        }
        let call = self.body.call(inst)?;
        let frees_nothing = call.args().len() == 1
            && call.args().all(|arg| self.is_null(arg))
            && self.allocator_family(&call, AllocKind::FREE) == Some(b"malloc")
            && !self.body.has_uses(inst);
        if frees_nothing { self.erased(inst) } else { self.simplify_libcall(inst) }
    }

    #[doc(alias = "removeTriviallyEmptyRange")]
    fn erase_empty_lifetime(&mut self, end: Inst) -> Option<Value> {
        let body = &*self.body;
        let earlier = std::iter::successors(body.prev_inst(end), |&inst| body.prev_inst(inst));
        let mut markers = earlier.take(MAX_MARKERS).take_while(|&inst| is_lifetime_marker(body, inst));
        let start = markers.find(|&marker| body.operand(marker, 0) == body.operand(end, 0))?;
        // A sanitizer reports accesses outside even an empty lifetime.
        if body.intrinsic(start) != Some(Intrinsic::LIFETIME_START) || self.facts().are_loads_checked() {
            return None;
        }
        self.erase(start);
        self.erased(end)
    }

    /// Erases a `va_start` that is ended at once, which would keep its function from being inlined.
    fn erase_empty_va_range(&mut self, end: Inst) -> Option<Value> {
        let body = &*self.body;
        let start = body.prev_inst(end).filter(|&start| body.intrinsic(start) == Some(Intrinsic::VA_START))?;
        if body.operand(start, 0) != body.operand(end, 0) {
            return None;
        }
        self.erase(start);
        self.erased(end)
    }

    /// Splits `assume(a && b)` into two assumptions, which is the form that analyses look for.
    fn split_assumption(&mut self, assume: Inst) -> Option<Value> {
        let [first, second] = self.facts().conjuncts(self.body.operand(assume, 0), true)?;
        self.make_intrinsic(Intrinsic::ASSUME, &[], &[first]);
        Some(self.set_operand(assume, 0, second))
    }
}
