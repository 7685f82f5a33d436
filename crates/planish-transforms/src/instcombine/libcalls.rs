//! Calls of the C library that have a cheaper equivalent.

use planish_analysis::{Folder, Patterns};
use planish_ir::{
    Access, Align, BinOp, CastOp, Const, ConstKind, Flags, Float, GlobalData, Inst, Intrinsic as I, Op, Symbols, Type,
    Value,
};
use planish_target::LibraryFunction;
use smallvec::SmallVec;

use super::Combiner;

impl<'a> Combiner<'a> {
    #[doc(alias("SimplifyLibCalls", "LibCallSimplifier"))]
    pub(super) fn simplify_libcall(&mut self, call: Inst) -> Option<Value> {
        let mut name = LibraryFunction::called_by(self.symbols, self.body, call)?.name;
        let mut args: SmallVec<[Value; 4]> = self.body.call(call)?.args().collect();
        // A check of `_FORTIFY_SOURCE` goes only if it cannot fail.
        if let ("__memcpy_chk" | "__memmove_chk" | "__memset_chk", &[_, _, len, room]) = (name, &*args) {
            let fits = self.size(len).zip(self.size(room)).is_some_and(|(len, room)| len <= room);
            if !fits && len != room && !self.body.is_all_ones(room) {
                return None;
            }
            name = name.trim_start_matches('_').trim_end_matches("_chk");
            LibraryFunction::available_in(self.symbols, self.body, name)?;
            args.pop();
        }
        let ty = self.body.ty(call);
        match (name, &*args) {
            ("strlen", &[text]) => self.simplify_strlen(call, text),
            ("strcmp", &[a, b]) => self.simplify_strcmp(ty, a, b, usize::MAX),
            ("strncmp", &[a, b, limit]) => self.simplify_strcmp(ty, a, b, self.size(limit)?),
            ("memcmp" | "bcmp", &[a, b, len]) => self.simplify_memcmp(call, a, b, len).or_else(|| {
                let can_use_bcmp = name == "memcmp" && self.is_only_tested_for_zero(call);
                if can_use_bcmp { self.call_library("bcmp", &args) } else { None }
            }),
            ("strchr", &[text, wanted]) => {
                let (bytes, wanted) = (self.constant_string(text)?, self.body.int(wanted)?.low_u64() as u8);
                Some(match bytes.iter().chain(&[0]).position(|&byte| byte == wanted) {
                    Some(offset) => self.make_inbounds_offset(text, offset as u64),
                    None => self.symbols.zero(ty).into(),
                })
            }
            ("strcpy", &[to, from]) => {
                LibraryFunction::available_in(self.symbols, self.body, "memcpy")?;
                let len = self.int(self.symbols.index_type(ty), self.constant_string(from)?.len() as i64 + 1);
                Some(self.make_mem_intrinsic(I::MEMCPY, to, from, len))
            }
            ("memcpy", &[to, from, len]) => Some(self.make_mem_intrinsic(I::MEMCPY, to, from, len)),
            ("memmove", &[to, from, len]) => Some(self.make_mem_intrinsic(I::MEMMOVE, to, from, len)),
            ("memset", &[to, byte, len]) => {
                let byte = self.make_cast(CastOp::Trunc, byte, Type::I8);
                Some(self.make_mem_intrinsic(I::MEMSET, to, byte, len))
            }
            ("abs" | "labs" | "llabs", &[x]) if self.body.ty(x) == ty => {
                Some(self.make_intrinsic(I::ABS, &[ty], &[x, Const::TRUE.into()]))
            }
            ("printf", &[format, ref rest @ ..]) if !self.body.has_uses(call) => self.simplify_printf(format, rest),
            _ if ty.is_float() => self.simplify_math_call(call, name, &args),
            _ => None,
        }
    }

    fn simplify_math_call(&mut self, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
        let (ty, flags) = (self.body.ty(call), self.body.flags(call));
        let may_set_errno = self.symbols.memory_access(self.body, call).writes();
        let two = Float::from_f64(2.0).convert(ty.float_kind()?);
        let intrinsic = match if ty == Type::FLOAT { name.strip_suffix('f')? } else { name } {
            "fabs" => I::FABS,
            "floor" => I::FLOOR,
            "ceil" => I::CEIL,
            "trunc" => I::TRUNC,
            "round" => I::ROUND,
            "copysign" => I::COPYSIGN,
            "sqrt" if !may_set_errno || self.facts().is_never_below_zero(args[0]) => I::SQRT,
            "pow" if self.body.float(args[1]) == two && (!may_set_errno || self.has_square_in_range(args[0])) => {
                return Some(self.make_binary(BinOp::FMul, flags, args[0], args[0]));
            }
            _ => return None,
        };
        let result = self.make_intrinsic(intrinsic, &[ty], args);
        self.body.set_flags(result.as_inst()?, flags);
        Some(result)
    }

    /// Whether `x * x` can neither overflow nor underflow.
    fn has_square_in_range(&self, x: Value) -> bool {
        if let Some(x) = self.body.float(x) {
            let is_normal = |square: Float| !square.is_zero() && !square.is_denormal() && !square.is_infinite();
            return x.is_zero() || x.checked_mul(x).is_some_and(is_normal);
        }
        let source = |cast| self.body.ty(self.body.operand(cast, 0));
        match self.body.definition(x) {
            Some((cast, Op::Cast(CastOp::FpExt))) => source(cast) == Type::FLOAT,
            Some((cast, Op::Cast(CastOp::SiToFp | CastOp::UiToFp))) => {
                let max_width = if self.body.ty(x) == Type::FLOAT { 32 } else { 64 };
                source(cast).int_width().is_some_and(|width| width <= max_width)
            }
            _ => false,
        }
    }

    fn size(&self, value: Value) -> Option<usize> {
        self.body.int(value)?.to_u64()?.try_into().ok()
    }

    /// The bytes from `pointer` to the end of the constant string that it points into.
    fn constant_bytes(&self, pointer: Value) -> Option<&'a [u8]> {
        let (symbols, parts): (&'a Symbols, _) = (self.symbols, self.facts().base_and_offset(pointer)?);
        let contents = Folder::new(symbols, self.body.function()).constant_contents(parts.base.as_global()?)?;
        let bytes: &[u8] = match symbols.const_kind(contents) {
            ConstKind::Bytes(bytes) => bytes,
            ConstKind::Zero if symbols.store_size(symbols.const_type(contents)).min > 0 => &[0],
            _ => return None,
        };
        bytes.get(usize::try_from(parts.offset.to_u64()?).ok()?..)
    }

    /// The text at `pointer`, without the zero that must end it.
    fn constant_string(&self, pointer: Value) -> Option<&'a [u8]> {
        let bytes = self.constant_bytes(pointer)?;
        Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
    }

    fn is_only_tested_for_zero(&self, call: Inst) -> bool {
        self.body.users(call).all(|user| {
            self.body
                .as_icmp(user.into())
                .is_some_and(|(predicate, _, other)| predicate.is_equality() && self.body.is_zero(other))
        })
    }

    fn load_bytes(&mut self, address: Value, ty: Type) -> Value {
        self.make(Op::Load(Access::simple(Align::ONE)), Flags::empty(), ty, &[address])
    }

    fn first_byte(&mut self, address: Value, ty: Type) -> Value {
        let byte = self.load_bytes(address, Type::I8);
        self.resize(byte, CastOp::ZExt, ty)
    }

    fn simplify_strlen(&mut self, call: Inst, text: Value) -> Option<Value> {
        let ty = self.body.ty(call);
        if let Some(bytes) = self.constant_string(text) {
            return Some(self.int(ty, bytes.len() as i64));
        }
        if let Some((select, Op::Select)) = self.body.definition(text)
            && let [Some(a), Some(b)] = [1, 2].map(|arm| self.constant_string(self.body.operand(select, arm)))
        {
            return Some(self.select_like(select, [a, b].map(|bytes| self.int(ty, bytes.len() as i64))));
        }
        self.is_only_tested_for_zero(call).then(|| self.first_byte(text, ty))
    }

    fn simplify_strcmp(&mut self, ty: Type, a: Value, b: Value, limit: usize) -> Option<Value> {
        match [a, b].map(|text| self.constant_string(text).map(|bytes| &bytes[..bytes.len().min(limit)])) {
            _ if a == b || limit == 0 => Some(self.int(ty, 0)),
            [Some(a), Some(b)] => Some(self.int(ty, a.cmp(b) as i64)),
            [Some([]), _] | [_, Some([])] => Some(self.first_byte_difference(ty, a, b)),
            _ => (limit == 1).then(|| self.first_byte_difference(ty, a, b)),
        }
    }

    fn first_byte_difference(&mut self, ty: Type, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|address| self.first_byte(address, ty));
        self.make_binary(BinOp::Sub, Flags::empty(), a, b)
    }

    fn simplify_memcmp(&mut self, call: Inst, a: Value, b: Value, len: Value) -> Option<Value> {
        let (ty, len) = (self.body.ty(call), self.size(len)?);
        match [a, b].map(|address| self.constant_bytes(address)?.get(..len)) {
            _ if a == b || len == 0 => Some(self.int(ty, 0)),
            [Some(a), Some(b)] => Some(self.int(ty, a.cmp(b) as i64)),
            // The code generator expands the other short lengths, as it knows which loads are cheap.
            _ => (len == 1).then(|| self.first_byte_difference(ty, a, b)),
        }
    }

    /// Emits a memory intrinsic. Returns `to`, as the library's functions do.
    fn make_mem_intrinsic(&mut self, intrinsic: I, to: Value, source: Value, len: Value) -> Value {
        let pointers = if intrinsic == I::MEMSET { &[to][..] } else { &[to, source] };
        let overloads: SmallVec<[Type; 3]> = pointers.iter().chain([&len]).map(|&arg| self.body.ty(arg)).collect();
        self.make_intrinsic(intrinsic, &overloads, &[to, source, len, Const::FALSE.into()]);
        to
    }

    fn call_library(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let (callee, info) = LibraryFunction::declare(self.symbols, self.body, name)?;
        let call = self.body.before(self.insert_point).call(info, callee, args);
        Some(self.push_new(call))
    }

    /// A `printf` whose result is unused.
    fn simplify_printf(&mut self, format: Value, args: &[Value]) -> Option<Value> {
        match (self.constant_string(format)?, args) {
            (b"", _) => Some(self.int(Type::I32, 0)),
            (b"%s\n", &[text]) if self.body.ty(text) == Type::PTR => self.call_library("puts", &[text]),
            (b"%c", &[byte]) if self.body.ty(byte) == Type::I32 => self.call_library("putchar", &[byte]),
            (text, _) if text.contains(&b'%') => None,
            (&[byte], _) => self.call_library("putchar", &[self.int(Type::I32, byte.into())]),
            ([line @ .., b'\n'], _) if self.symbols.data_layout().globals_addr_space() == 0 => {
                LibraryFunction::declare(self.symbols, self.body, "puts")?;
                let text = self.symbols.bytes(&[line, b"\0"].concat());
                let data = GlobalData::private_constant(self.symbols.const_type(text), text);
                let text =
                    self.symbols.request_global(self.body, "str", 0, GlobalData { align: Some(Align::ONE), ..data });
                self.call_library("puts", &[text.into()])
            }
            _ => None,
        }
    }
}
