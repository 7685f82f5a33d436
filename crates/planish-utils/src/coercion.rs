//! Doing in registers what memory would do: reinterpreting a value's bytes, and reading or writing some of them.
//!
//! In memory, poison stays in its own bytes, and `memcpy` keeps it there. Since any load may be doing the work of a
//! `memcpy`, values and lanes are frozen before they are merged into one.

use std::ops::Range;

use planish_ir::{Arch, BinOp, Body, Builder, CastOp, Const, Context, Flags, FloatKind, Int, Op, Symbols, Type, Value};

/// The integer type of `size` bytes.
pub fn int_of_bytes(size: u64) -> Type {
    Type::int(size as u32 * 8)
}

/// Whether a `ty` converts to and from an integer that is exactly its bytes in memory.
pub fn has_plain_bits(cx: &Context, ty: Type) -> bool {
    const MAX_BITS: u64 = 4096;
    let lane = cx.scalar_type(ty);
    let is_plain_lane = match (lane.int_width(), lane.float_kind(), lane.addr_space()) {
        (Some(width), ..) => width.is_multiple_of(8),
        (_, Some(kind), _) => !matches!(kind, FloatKind::X86Fp80 | FloatKind::PpcFp128),
        (.., Some(space)) => {
            !cx.data_layout().is_non_integral(space) && cx.data_layout().pointer_width(space).is_multiple_of(8)
        }
        _ => false,
    };
    is_plain_lane && cx.size_in_bits(ty).fixed().is_some_and(|bits| bits <= MAX_BITS)
}

/// Whether loading and storing a `ty` in `body` keeps every bit. A signalling NaN is quieted where registers hold a
/// wider format: those of x87 and the 68881, and those for 16-bit floats on many targets.
pub fn moves_exactly(symbols: &Symbols, body: &Body, ty: Type) -> bool {
    let Some(kind) = symbols.scalar_type(ty).float_kind() else { return true };
    if kind.bits() == 16 {
        return false;
    }
    let sse2 = || {
        let attrs = symbols.function_attrs(body.function()).function(symbols);
        let mut features = attrs.string(symbols, "target-features")?.split(|&byte| byte == b',');
        features.rfind(|feature| matches!(*feature, b"+sse2" | b"-sse2" | b"-sse")).map(|last| last == b"+sse2")
    };
    match symbols.target().arch {
        Arch::X86 => sse2().unwrap_or(false),
        Arch::X86_64 => sse2().unwrap_or(true),
        arch => arch != Arch::M68k,
    }
}

/// Builds conversions, folding those of constants.
pub struct ValueCoercer<'a, 'body> {
    /// Where the conversions go.
    pub builder: &'a mut Builder<'body>,
    /// Where their constants go.
    pub cx: &'a Context,
}

impl ValueCoercer<'_, '_> {
    fn ty(&mut self, value: Value) -> Type {
        self.builder.body().ty(value)
    }

    fn size(&mut self, value: Value) -> u64 {
        self.cx.store_size(self.ty(value)).min
    }

    fn int(&self, value: Value) -> Option<Int> {
        self.cx.as_int(value.as_const()?)
    }

    fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        let folded = match (op, self.int(value), ty.int_width()) {
            _ if self.ty(value) == ty => return value,
            (CastOp::Trunc, Some(int), Some(width)) => self.cx.const_int(int.trunc(width)),
            (CastOp::ZExt, Some(int), Some(width)) => self.cx.const_int(int.zext(width)),
            _ if value.as_const().is_some_and(|constant| self.cx.is_zero(constant)) => self.cx.zero(ty),
            _ => return self.builder.cast(op, value, ty).into(),
        };
        folded.into()
    }

    /// `value`, through a `freeze` unless it plainly needs none.
    pub fn frozen(&mut self, value: Value) -> Value {
        let is_frozen = matches!(self.builder.body().definition(value), Some((_, Op::Freeze)));
        if is_frozen || self.int(value).is_some() { value } else { self.builder.freeze(value).into() }
    }

    fn shift(&mut self, op: BinOp, value: Value, bytes: u64) -> Value {
        let amount = self.cx.int(self.ty(value), bytes as i64 * 8);
        if bytes == 0 { value } else { self.builder.binary(op, value, amount).into() }
    }

    /// The size of each lane of a vector, or of the whole of a scalar.
    fn lane_size(&self, ty: Type) -> u64 {
        self.cx.store_size(self.cx.scalar_type(ty)).min
    }

    /// The type that `bitcast` takes in place of `ty`: integers for pointers, and whole bytes for an odd width.
    fn number_type(&self, ty: Type) -> Type {
        match self.cx.scalar_type(ty).is_ptr() {
            true => self.cx.int_ptr_type(ty),
            false if ty.is_int() => int_of_bytes(self.lane_size(ty)),
            false => ty,
        }
    }

    /// `value` as the integer of its bytes. An odd width such as `i1` is padded with zeros.
    fn as_integer(&mut self, value: Value) -> Value {
        let integer = int_of_bytes(self.size(value));
        self.reinterpret(value, integer)
    }

    /// What a load of `ty` would give from memory that holds `value`, of the same size.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let from = self.ty(value);
        if from == ty {
            return value;
        }
        let merges_lanes = !self.lane_size(from).is_multiple_of(self.lane_size(ty));
        let value = if merges_lanes { self.frozen(value) } else { value };
        let number =
            self.cast(if from.is_int() { CastOp::ZExt } else { CastOp::PtrToInt }, value, self.number_type(from));
        let number = self.cast(CastOp::BitCast, number, self.number_type(ty));
        self.cast(if ty.is_int() { CastOp::Trunc } else { CastOp::IntToPtr }, number, ty)
    }

    /// How many bytes of an integer of `whole` bytes are less significant than the `size` at `offset`.
    fn bytes_below(&self, whole: u64, offset: u64, size: u64) -> u64 {
        if self.cx.data_layout().is_big_endian() { whole - offset - size } else { offset }
    }

    /// The lanes of the vector `whole` that the `size` bytes at `offset` touch.
    fn lanes_at(&mut self, whole: Value, offset: u64, size: u64) -> Range<u64> {
        let ty = self.ty(whole);
        offset / self.lane_size(ty)..(offset + size).div_ceil(self.lane_size(ty))
    }

    /// The lanes of `one` and then `other` that `mask` picks.
    fn shuffle(&mut self, one: Value, other: Value, mask: impl Iterator<Item = u64>) -> Value {
        let mask: Vec<Const> = mask.map(|lane| self.cx.int(Type::I32, lane as i64)).collect();
        let mask = self.cx.aggregate(self.cx.vector_type(Type::I32, mask.len() as u32), &mask);
        self.builder.inst(Op::ShuffleVector, &[one, other, mask.into()]).into()
    }

    /// The lanes of `vector` that `mask` picks.
    fn permute(&mut self, vector: Value, mask: impl Iterator<Item = u64>) -> Value {
        let unused = self.cx.poison(self.ty(vector));
        self.shuffle(vector, unused.into(), mask)
    }

    /// What a load of `ty` would give at `offset` into memory that holds `whole`.
    pub fn extract(&mut self, whole: Value, offset: u64, ty: Type) -> Value {
        let (size, whole_size, whole_type) = (self.cx.store_size(ty).min, self.size(whole), self.ty(whole));
        if size == whole_size {
            return self.reinterpret(whole, ty);
        }
        if whole_type.is_vector() {
            let (lanes, lane_size) = (self.lanes_at(whole, offset, size), self.lane_size(whole_type));
            if lanes.end - lanes.start == 1 {
                let index = self.cx.int(Type::I64, lanes.start as i64);
                let lane = self.builder.inst(Op::ExtractElement, &[whole, index.into()]);
                return self.extract(lane.into(), offset % lane_size, ty);
            }
            if ty.is_vector() && (lanes.end - lanes.start) * lane_size == size {
                let part = self.permute(whole, lanes);
                return self.reinterpret(part, ty);
            }
        }
        let integer = self.as_integer(whole);
        let shifted = self.shift(BinOp::LShr, integer, self.bytes_below(whole_size, offset, size));
        let piece = self.cast(CastOp::Trunc, shifted, int_of_bytes(size));
        self.reinterpret(piece, ty)
    }

    /// `piece`, at `offset` into an integer of `whole_size` bytes that are otherwise zero.
    pub fn widen(&mut self, piece: Value, offset: u64, whole_size: u64) -> Value {
        let (size, integer) = (self.size(piece), self.as_integer(piece));
        let wide = self.cast(CastOp::ZExt, integer, int_of_bytes(whole_size));
        self.shift(BinOp::Shl, wide, self.bytes_below(whole_size, offset, size))
    }

    /// Joins integers that have no set bit in common.
    pub fn join(&mut self, one: Value, other: Value) -> Value {
        let joined = self.builder.binary(BinOp::Or, one, other);
        self.builder.body().set_flags(joined, Flags::DISJOINT);
        joined.into()
    }

    /// The vector `whole`, with the lanes at `offset` replaced by `piece`, which is a whole number of them.
    fn insert_lanes(&mut self, whole: Value, offset: u64, piece: Value) -> Value {
        let (ty, size) = (self.ty(whole), self.size(piece));
        let (lane, lanes) = (self.cx.scalar_type(ty), self.lanes_at(whole, offset, size));
        let (count, total) = (lanes.end - lanes.start, self.size(whole) / self.lane_size(ty));
        if count == 1 {
            let (piece, index) = (self.reinterpret(piece, lane), self.cx.int(Type::I64, lanes.start as i64));
            return self.builder.inst(Op::InsertElement, &[whole, piece, index.into()]).into();
        }
        let piece = self.reinterpret(piece, self.cx.vector_type(lane, count as u32));
        // Lane `count` is the first of the poison operand.
        let widened = self.permute(piece, (0..total).map(|index| index.min(count)));
        let pick = |index| if lanes.contains(&index) { total + index - lanes.start } else { index };
        self.shuffle(whole, widened, (0..total).map(pick))
    }

    /// What memory that holds `whole` holds once the smaller `piece` is stored at `offset`. `whole` is an integer, or
    /// a vector of which `piece` covers whole lanes.
    pub fn insert(&mut self, whole: Value, offset: u64, piece: Value) -> Value {
        if self.ty(whole).is_vector() {
            return self.insert_lanes(whole, offset, piece);
        }
        let (size, whole_size) = (self.size(piece), self.size(whole));
        let below = self.bytes_below(whole_size, offset, size) as usize;
        let mut mask = vec![0xff; whole_size as usize];
        mask[below..below + size as usize].fill(0);
        let mask = self.cx.const_int(Int::from_le_bytes(whole_size as u32 * 8, &mask));
        let (frozen, piece) = (self.frozen(whole), self.frozen(piece));
        let rest = self.builder.binary(BinOp::And, frozen, mask);
        let placed = self.widen(piece, offset, whole_size);
        self.join(rest.into(), placed)
    }

    /// `size` copies of `byte`, as an integer.
    pub fn repeat(&mut self, byte: Value, size: u64) -> Value {
        let copies = |byte: u8| self.cx.const_int(Int::from_le_bytes(size as u32 * 8, &vec![byte; size as usize]));
        if let Some(known) = self.int(byte).and_then(|byte| byte.to_u64()) {
            return copies(known as u8).into();
        }
        let ones = copies(1);
        let wide = self.cast(CastOp::ZExt, byte, int_of_bytes(size));
        self.builder.binary(BinOp::Mul, wide, ones).into()
    }
}
