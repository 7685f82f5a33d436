//! Writing the integer arithmetic that takes the place of a loop.

use planish_analysis::{Atom, Expr, simplify};
use planish_ir::{BinOp, Body, Const, Intrinsic, Symbols, Type, Value};
use planish_utils::loops::Expander;

/// Nothing that it writes has flags.
pub(super) struct Emitter<'a, 'module> {
    pub(super) body: &'a mut Body,
    pub(super) symbols: &'module Symbols,
    pub(super) expander: Expander<'module>,
}

impl Emitter<'_, '_> {
    pub(super) fn expand(&mut self, expr: &Expr) -> Value {
        self.expander.expand(self.body, expr)
    }

    /// The integer `value`, as an expression.
    pub(super) fn expr(&self, value: Value) -> Expr {
        let width = self.body.ty(value).int_width().expect("it is an integer");
        self.body
            .as_int(value)
            .map_or(Expr::atom(width, Atom::Value(value)), |int| Expr::constant(width, int.low_u64() as i64))
    }

    pub(super) fn int(&self, ty: Type, value: i64) -> Value {
        self.symbols.int(ty, value).into()
    }

    pub(super) fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        let inst = self.expander.builder(self.body).binary(op, left, right);
        let Some(simpler) = simplify(self.symbols, self.body, inst) else { return inst.into() };
        self.body.erase(inst);
        simpler
    }

    /// The unsigned `value` as a `ty`.
    pub(super) fn resized(&mut self, value: Value, ty: Type) -> Value {
        self.expand(&self.expr(value).resize(ty.int_width().expect("it is an integer"), false))
    }

    pub(super) fn call(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        let ty = self.body.ty(args[0]);
        self.expander.builder(self.body).call_intrinsic(self.symbols, intrinsic, &[ty], args).into()
    }

    /// `ctpop`, or a `ctlz` or `cttz` that is defined for zero.
    pub(super) fn count(&mut self, intrinsic: Intrinsic, value: Value) -> Value {
        self.call(intrinsic, &[value, Const::FALSE.into()][..if intrinsic == Intrinsic::CTPOP { 1 } else { 2 }])
    }
}
