//! Calls of the C library that have a cheaper equivalent.

mod calloc;
mod copy;
mod fortify;
mod math;
mod search;
mod stdio;

use planish_analysis::{Patterns, constant_bytes, constant_string};
use planish_ir::{BinOp, CastOp, Const, Flags, Inst, IntPredicate, Intrinsic as I, Op, Type, Value};
use planish_target::LibraryFunction;
use smallvec::SmallVec;

use super::Combiner;

impl<'a> Combiner<'a> {
    #[doc(alias("SimplifyLibCalls", "LibCallSimplifier"))]
    pub(super) fn simplify_libcall(&mut self, call: Inst) -> Option<Value> {
        let name = LibraryFunction::called_by(self.symbols, self.body, call)?.name;
        let args: SmallVec<[Value; 4]> = self.body.call(call)?.args().collect();
        match name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk")) {
            Some(unchecked) => self.simplify_fortified(call, unchecked, &args),
            None => self.simplify_as(call, name, &args),
        }
    }

    /// Simplifies `call`, which does what the function `name` does with `args`.
    fn simplify_as(&mut self, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
        let ty = self.body.ty(call);
        if ty.is_float() {
            return self.simplify_math_call(call, name, args);
        }
        (self.simplify_search(call, name, args))
            .or_else(|| self.simplify_copy(call, name, args))
            .or_else(|| self.simplify_stdio(call, name, args))
            .or_else(|| self.simplify_integer_function(ty, name, args))
    }

    fn simplify_integer_function(&mut self, ty: Type, name: &str, args: &[Value]) -> Option<Value> {
        match (name, args) {
            ("abs" | "labs" | "llabs", &[x]) if self.body.ty(x) == ty => {
                Some(self.make_intrinsic(I::ABS, &[ty], &[x, Const::TRUE.into()]))
            }
            ("isdigit", &[c]) => {
                let digit = self.make_binary(BinOp::Sub, Flags::empty(), c, self.int(ty, b'0'.into()));
                let is_digit = self.make_icmp(IntPredicate::Ult, digit, self.int(ty, 10));
                Some(self.make_cast(CastOp::ZExt, is_digit, ty))
            }
            ("ffs" | "ffsl" | "ffsll", &[x]) => {
                let source = self.body.ty(x);
                let zeros = self.make_intrinsic(I::CTTZ, &[source], &[x, Const::TRUE.into()]);
                let zeros = self.resize(zeros, CastOp::ZExt, ty);
                let position = self.make_binary(BinOp::Add, Flags::empty(), zeros, self.int(ty, 1));
                let is_zero = self.make_icmp(IntPredicate::Eq, x, self.int(source, 0));
                Some(self.make(Op::Select, Flags::empty(), ty, &[is_zero, self.int(ty, 0), position]))
            }
            _ => None,
        }
    }

    fn size(&self, value: Value) -> Option<usize> {
        self.body.int(value)?.to_u64()?.try_into().ok()
    }

    fn constant_bytes(&self, pointer: Value) -> Option<&'a [u8]> {
        constant_bytes(self.symbols, self.body, pointer)
    }

    fn constant_string(&self, pointer: Value) -> Option<&'a [u8]> {
        constant_string(self.symbols, self.body, pointer)
    }

    fn make_size(&self, size: usize) -> Value {
        self.int(self.symbols.index_type(Type::PTR), size as i64)
    }

    /// Whether the function may gain a call of `name`, or of the intrinsic that becomes one.
    fn has_library(&self, name: &str) -> bool {
        LibraryFunction::available_in(self.symbols, self.body, name).is_some()
    }

    fn call_library(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let (callee, info) = LibraryFunction::declare(self.symbols, self.body, name)?;
        let call = self.body.before(self.insert_point).call(info, callee, args);
        Some(self.push_new(call))
    }
}
