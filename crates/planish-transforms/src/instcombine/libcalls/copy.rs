//! The functions of `<string.h>` that write. Those whose length is known become memory intrinsics.

use planish_ir::{CastOp, Const, Flags, Inst, Intrinsic as I, Op, Type, Value};
use smallvec::SmallVec;

use crate::instcombine::Combiner;

impl Combiner<'_> {
    pub(super) fn simplify_copy(&mut self, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
        match (name, args) {
            ("memcpy", &[to, from, len]) => Some(self.make_mem_intrinsic(I::MEMCPY, to, from, len)),
            ("memmove", &[to, from, len]) => Some(self.make_mem_intrinsic(I::MEMMOVE, to, from, len)),
            ("memset", &[to, byte, len]) => {
                let byte = self.make_cast(CastOp::Trunc, byte, Type::I8);
                Some(self.make_mem_intrinsic(I::MEMSET, to, byte, len))
            }
            ("mempcpy", &[to, from, len]) if self.has_library("memcpy") => {
                self.make_mem_intrinsic(I::MEMCPY, to, from, len);
                Some(self.make(Op::Gep(Type::I8), Flags::INBOUNDS, Type::PTR, &[to, len]))
            }
            ("strcpy", &[to, from]) => self.copy_constant_string(to, from).map(|_| to),
            ("stpcpy", &[to, from]) => match self.copy_constant_string(to, from) {
                Some(len) => Some(self.make_inbounds_offset(to, len as u64)),
                None => (!self.body.has_uses(call)).then(|| self.call_library("strcpy", args))?,
            },
            ("strncpy", &[to, from, limit]) => self.copy_padded(to, from, self.size(limit)?).map(|_| to),
            ("stpncpy", &[to, from, limit]) => {
                let len = self.copy_padded(to, from, self.size(limit)?)?;
                Some(self.make_inbounds_offset(to, len as u64))
            }
            ("strcat", &[to, from]) => self.append(to, from, usize::MAX),
            ("strncat", &[to, from, limit]) => self.append(to, from, self.size(limit)?),
            _ => None,
        }
    }

    /// Copies the text at `from` and its zero, if it is constant. Returns its length.
    pub(super) fn copy_constant_string(&mut self, to: Value, from: Value) -> Option<usize> {
        let len = self.constant_string(from).filter(|_| self.has_library("memcpy"))?.len();
        self.make_mem_intrinsic(I::MEMCPY, to, from, self.make_size(len + 1));
        Some(len)
    }

    /// Fills `limit` bytes with the text at `from`, and then zeros. Returns how many are text.
    fn copy_padded(&mut self, to: Value, from: Value, limit: usize) -> Option<usize> {
        if limit == 0 {
            return Some(0);
        }
        let len =
            self.constant_string(from).filter(|_| self.has_library("memcpy") && self.has_library("memset"))?.len();
        let copied = limit.min(len + 1);
        self.make_mem_intrinsic(I::MEMCPY, to, from, self.make_size(copied));
        if copied < limit {
            let rest = self.make_inbounds_offset(to, copied as u64);
            self.make_mem_intrinsic(I::MEMSET, rest, self.int(Type::I8, 0), self.make_size(limit - copied));
        }
        Some(len.min(limit))
    }

    fn append(&mut self, to: Value, from: Value, limit: usize) -> Option<Value> {
        if limit == 0 {
            return Some(to);
        }
        let len = self.constant_string(from).filter(|text| text.len() <= limit && self.has_library("memcpy"))?.len();
        if len > 0 {
            let end = self.end_of_string(to)?;
            self.copy_constant_string(end, from);
        }
        Some(to)
    }

    /// Emits a memory intrinsic. Returns `to`, as the library's functions do.
    pub(super) fn make_mem_intrinsic(&mut self, intrinsic: I, to: Value, source: Value, len: Value) -> Value {
        let pointers = if intrinsic == I::MEMSET { &[to][..] } else { &[to, source] };
        let overloads: SmallVec<[Type; 3]> = pointers.iter().chain([&len]).map(|&arg| self.body.ty(arg)).collect();
        self.make_intrinsic(intrinsic, &overloads, &[to, source, len, Const::FALSE.into()]);
        to
    }
}
