//! The functions of `<string.h>` that only read: lengths, comparisons and searches.

use planish_analysis::Patterns;
use planish_ir::{
    Access, Align, BinOp, CastOp, Const, Flags, Inst, Int, IntPredicate, Intrinsic as I, Op, Type, Value,
};
use smallvec::SmallVec;

use crate::instcombine::Combiner;

/// The most words in the bit set that stands for a search of constant text.
const MAX_WORDS: usize = 2;

impl Combiner<'_> {
    pub(super) fn simplify_search(&mut self, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
        let ty = self.body.ty(call);
        match (name, args) {
            ("strlen", &[text]) => self.simplify_strlen(call, text),
            ("strnlen", &[text, limit]) => self.simplify_strnlen(call, text, limit),
            ("strcmp", &[a, b]) => self.simplify_strcmp(ty, a, b, usize::MAX),
            ("strncmp", &[a, b, limit]) => self.simplify_strcmp(ty, a, b, self.size(limit)?),
            ("memcmp" | "bcmp", &[a, b, len]) => self.simplify_memcmp(call, a, b, len).or_else(|| {
                let can_use_bcmp = name == "memcmp" && self.is_only_tested_for_zero(call);
                if can_use_bcmp { self.call_library("bcmp", args) } else { None }
            }),
            ("strchr" | "strrchr", &[text, wanted]) => match self.constant_string(text) {
                Some(bytes) => self.find_byte(call, args, &[bytes, b"\0"].concat(), name == "strrchr"),
                None => (self.body.int(wanted)?.low_u64() as u8 == 0).then(|| self.end_of_string(text))?,
            },
            ("memchr" | "memrchr", &[text, wanted, len]) => match self.size(len)? {
                0 => Some(self.symbols.zero(ty).into()),
                1 => {
                    let (byte, wanted) = (self.first_byte(text, Type::I8), self.resize(wanted, CastOp::ZExt, Type::I8));
                    let is_found = self.make_icmp(IntPredicate::Eq, byte, wanted);
                    Some(self.make_pointer_if(is_found, text))
                }
                len => self.find_byte(call, args, self.constant_bytes(text)?.get(..len)?, name == "memrchr"),
            },
            ("strstr", &[text, wanted]) => self.simplify_strstr(text, wanted),
            ("strspn" | "strcspn" | "strpbrk", &[text, set]) => self.simplify_span(ty, name, text, set),
            _ => None,
        }
    }

    fn is_only_tested_for_zero(&self, call: Inst) -> bool {
        self.body.users(call).all(|user| {
            let compared = self.body.as_icmp(user.into());
            compared.is_some_and(|(predicate, _, other)| predicate.is_equality() && self.is_null(other))
        })
    }

    fn first_byte(&mut self, address: Value, ty: Type) -> Value {
        let byte = self.make(Op::Load(Access::simple(Align::ONE)), Flags::empty(), Type::I8, &[address]);
        self.resize(byte, CastOp::ZExt, ty)
    }

    /// The address at `position` in `text`, or null.
    fn make_position(&mut self, text: Value, position: Option<usize>) -> Value {
        match position {
            Some(offset) => self.make_inbounds_offset(text, offset as u64),
            None => self.symbols.zero(Type::PTR).into(),
        }
    }

    fn make_pointer_if(&mut self, condition: Value, pointer: Value) -> Value {
        self.make(Op::Select, Flags::empty(), Type::PTR, &[condition, pointer, self.symbols.zero(Type::PTR).into()])
    }

    /// The address of the zero that ends `text`.
    pub(super) fn end_of_string(&mut self, text: Value) -> Option<Value> {
        let len = self.call_library("strlen", &[text])?;
        Some(self.make(Op::Gep(Type::I8), Flags::INBOUNDS, Type::PTR, &[text, len]))
    }

    fn simplify_strlen(&mut self, call: Inst, text: Value) -> Option<Value> {
        if let Some(bytes) = self.constant_string(text) {
            return Some(self.make_size(bytes.len()));
        }
        if let Some((select, Op::Select)) = self.body.definition(text)
            && let [Some(a), Some(b)] = [1, 2].map(|arm| self.constant_string(self.body.operand(select, arm)))
        {
            return Some(self.select_like(select, [a, b].map(|bytes| self.make_size(bytes.len()))));
        }
        self.is_only_tested_for_zero(call).then(|| self.first_byte(text, self.body.ty(call)))
    }

    fn simplify_strnlen(&mut self, call: Inst, text: Value, limit: Value) -> Option<Value> {
        let ty = self.body.ty(call);
        if let Some(bytes) = self.constant_string(text) {
            return Some(self.make_intrinsic(I::UMIN, &[ty], &[limit, self.make_size(bytes.len())]));
        }
        match self.size(limit)? {
            0 => Some(limit),
            _ => self.is_only_tested_for_zero(call).then(|| self.first_byte(text, ty)),
        }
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

    /// A search of the constant `bytes` for one byte. The arguments start with their address and that byte.
    fn find_byte(&mut self, call: Inst, args: &[Value], bytes: &[u8], from_end: bool) -> Option<Value> {
        let (text, wanted) = (args[0], args[1]);
        if let Some(wanted) = self.body.int(wanted) {
            let (mut bytes, is_wanted) = (bytes.iter(), |&byte: &u8| byte == wanted.low_u64() as u8);
            let position = if from_end { bytes.rposition(is_wanted) } else { bytes.position(is_wanted) };
            return Some(self.make_position(text, position));
        }
        let is_found = self.is_only_tested_for_zero(call).then(|| self.test_membership(wanted, bytes))??;
        Some(self.make_pointer_if(is_found, text))
    }

    /// Whether the low byte of `wanted` is among `bytes`, by a test of a bit.
    fn test_membership(&mut self, wanted: Value, bytes: &[u8]) -> Option<Value> {
        let width = [64, 32].into_iter().find(|&width| self.symbols.data_layout().is_legal_int(width))?;
        let mut sorted = bytes.to_vec();
        sorted.sort_unstable();
        let mut words = SmallVec::<[(u8, u64); MAX_WORDS]>::new();
        for byte in sorted {
            match words.last_mut() {
                Some((first, bits)) if u32::from(byte - *first) < width => *bits |= 1 << (byte - *first),
                _ => words.push((byte, 1)),
            }
        }
        if words.len() > MAX_WORDS {
            return None;
        }
        let (ty, byte) = (Type::int(width), self.resize(wanted, CastOp::ZExt, Type::I8));
        let mut is_found = Const::FALSE.into();
        for (first, bits) in words {
            let index = self.make_binary(BinOp::Sub, Flags::empty(), byte, self.int(Type::I8, (first as i8).into()));
            let is_near = self.make_icmp(IntPredicate::Ult, index, self.int(Type::I8, width.into()));
            let index = self.make_cast(CastOp::ZExt, index, ty);
            let bits = self.constant(ty, Int::new(width, bits));
            let shifted = self.make_binary(BinOp::LShr, Flags::empty(), bits, index);
            let bit = self.make_cast(CastOp::Trunc, shifted, Type::I1);
            let is_set = self.make(Op::Select, Flags::empty(), Type::I1, &[is_near, bit, Const::FALSE.into()]);
            is_found = self.make_binary(BinOp::Or, Flags::empty(), is_found, is_set);
        }
        Some(is_found)
    }

    fn simplify_strstr(&mut self, text: Value, wanted: Value) -> Option<Value> {
        match (self.constant_string(text), self.constant_string(wanted)?) {
            (_, []) => Some(text),
            (Some(bytes), wanted) => {
                Some(self.make_position(text, bytes.windows(wanted.len()).position(|window| window == wanted)))
            }
            (None, &[byte]) => self.call_library("strchr", &[text, self.int(Type::I32, byte.into())]),
            _ => None,
        }
    }

    /// `strspn` stops at the first byte that is not in `set`; `strcspn` and `strpbrk` at the first that is.
    fn simplify_span(&mut self, ty: Type, name: &str, text: Value, set: Value) -> Option<Value> {
        let (bytes, set) = match (name, self.constant_string(text), self.constant_string(set)) {
            (_, Some(bytes), Some(set)) => (bytes, set),
            (_, Some([]), _) | ("strspn" | "strpbrk", _, Some([])) => return Some(self.symbols.zero(ty).into()),
            ("strcspn", _, Some([])) => return self.call_library("strlen", &[text]),
            ("strpbrk", _, Some(&[byte])) => {
                return self.call_library("strchr", &[text, self.int(Type::I32, byte.into())]);
            }
            _ => return None,
        };
        let mut is_listed = [false; 256];
        for &byte in set {
            is_listed[usize::from(byte)] = true;
        }
        let end = bytes.iter().position(|&byte| is_listed[usize::from(byte)] != (name == "strspn"));
        Some(if name == "strpbrk" { self.make_position(text, end) } else { self.make_size(end.unwrap_or(bytes.len())) })
    }
}
