//! Expanding induction expressions into instructions, as LLVM's `SCEVExpander` does.

use planish_analysis::{Atom, Expr, Facts};
use planish_ir::{BinOp, Body, Builder, CastOp, Flags, Inst, Symbols, Type, Value, print};

/// Emits instructions for [`Expr`]s before one instruction, and reuses what it has emitted.
///
/// A loop's expressions can be computed anywhere that the end of its preheader dominates. The instructions carry no
/// flags and cannot trap, so the result is poison only if a value in the expression is.
///
/// The expressions come from [`Induction`](planish_analysis::Induction), which needs the form that
/// [`loop_simplify`](super::loop_simplify) gives. It borrows the body, so ask it everything first. Then, for a loop's
/// trip count, `Expander::new(symbols, body.terminator(preheader)).expand(body, &backedge_count.plus(1))`.
#[doc(alias = "SCEVExpander")]
pub struct Expander<'module> {
    symbols: &'module Symbols,
    before: Inst,
    atoms: Vec<(Atom, u32, Value)>,
    substitutes: Vec<(Value, Value)>,
}

impl<'module> Expander<'module> {
    /// An expander that emits just before `before`, with its source location.
    pub fn new(symbols: &'module Symbols, before: Inst) -> Self {
        Self { symbols, before, atoms: Vec::new(), substitutes: Vec::new() }
    }

    /// From now on, uses `substitute` wherever an expression has `original`.
    pub fn substitute(&mut self, original: Value, substitute: Value) {
        self.substitutes.push((original, substitute));
    }

    /// What is used for `value`.
    pub fn substituted(&self, value: Value) -> Value {
        self.substitutes.iter().find(|&&(original, _)| original == value).map_or(value, |&(_, substitute)| substitute)
    }

    /// A builder for other instructions at the same place.
    #[track_caller]
    pub fn builder<'body>(&self, body: &'body mut Body) -> Builder<'body> {
        body.before(self.before)
    }

    /// The value of `expr`: a pointer if it has a base, and otherwise an integer of its width.
    ///
    /// # Panics
    ///
    /// If a value in `expr` has been erased, or the expander's instruction is a phi or an exception pad.
    #[doc(alias = "expandCodeFor")]
    #[track_caller]
    pub fn expand(&mut self, body: &mut Body, expr: &Expr) -> Value {
        let body = &mut *body.credit_caller();
        let op = body.op(self.before);
        assert!(
            !op.is_phi() && !op.is_exception_pad(),
            "no code can go before `{}`: expand before a later instruction, or the preheader's terminator",
            print::inst(body, self.before),
        );
        if let Some(base) = expr.base().map(|base| self.substituted(base)) {
            let offset = expr.without_base();
            if offset.is_zero() {
                return base;
            }
            let offset = self.expand(body, &offset);
            return body.before(self.before).gep(Flags::empty(), Type::I8, base, &[offset]).into();
        }
        let (cx, width) = (self.symbols.cx(), expr.width());
        let constant = |value: i64| Value::from(cx.int(Type::int(width), value));
        let (mut sum, mut offset) = (None, expr.offset());
        for (atom, factor) in expr.terms().filter(|term| term.1 > 0).chain(expr.terms().filter(|term| term.1 < 0)) {
            let (atom, size) = (self.atom(body, atom, width), factor.unsigned_abs());
            let part = match size {
                1 => atom,
                _ if size.is_power_of_two() => self.binary(body, BinOp::Shl, atom, constant(size.ilog2().into())),
                _ => self.binary(body, BinOp::Mul, atom, constant(size as i64)),
            };
            sum = Some(match sum {
                None if factor > 0 => part,
                None => self.binary(body, BinOp::Sub, constant(std::mem::take(&mut offset)), part),
                Some(sum) => self.binary(body, if factor > 0 { BinOp::Add } else { BinOp::Sub }, sum, part),
            });
        }
        match sum {
            Some(sum) if offset != 0 => self.binary(body, BinOp::Add, sum, constant(offset)),
            _ => sum.unwrap_or_else(|| constant(offset)),
        }
    }

    #[track_caller]
    fn binary(&self, body: &mut Body, op: BinOp, left: Value, right: Value) -> Value {
        body.before(self.before).binary(op, left, right).into()
    }

    #[track_caller]
    fn atom(&mut self, body: &mut Body, atom: &Atom, width: u32) -> Value {
        if let Some(&(.., value)) = self.atoms.iter().find(|known| known.1 == width && known.0 == *atom) {
            return value;
        }
        let ty = Type::int(width);
        let value = match atom {
            Atom::Value(value) if body.ty(*value).is_int() => return self.substituted(*value),
            Atom::Value(pointer) => {
                body.before(self.before).cast(CastOp::PtrToInt, self.substituted(*pointer), ty).into()
            }
            Atom::Cast(op, source) => {
                let source = self.expand(body, source);
                body.before(self.before).cast(*op, source, ty).into()
            }
            Atom::Binary(BinOp::UDiv, pair) if let Some(divisor) = pair[1].as_u64().filter(|d| d.is_power_of_two()) => {
                let dividend = self.expand(body, &pair[0]);
                self.binary(body, BinOp::LShr, dividend, self.symbols.int(ty, divisor.ilog2().into()).into())
            }
            Atom::Binary(op, pair) => {
                let [left, right] = [&pair[0], &pair[1]].map(|side| self.expand(body, side));
                self.binary(body, *op, left, right)
            }
            Atom::Extremum(kind, pair) => {
                let sides = [&pair[0], &pair[1]].map(|side| self.expand(body, side));
                body.before(self.before).call_intrinsic(self.symbols, kind.intrinsic(), &[ty], &sides).into()
            }
            Atom::Frozen(source) => match self.expand(body, source) {
                source if Facts::new(self.symbols, body).is_never_undef_or_poison(source) => source,
                source => body.before(self.before).freeze(source).into(),
            },
        };
        self.atoms.push((atom.clone(), width, value));
        value
    }
}
