//! Doing in registers what memory would do: reinterpreting a value's bytes, and reading or writing some of them.

use planish_ir::{BinOp, Builder, CastOp, Context, Flags, FloatKind, Int, Op, Type, Value};

pub(crate) fn int_of_bytes(size: u64) -> Type {
    Type::int(size as u32 * 8)
}

/// Whether a `ty` converts to and from an integer that is exactly its bytes in memory.
pub(crate) fn has_plain_bits(cx: &Context, ty: Type) -> bool {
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

/// Builds conversions, folding those of constants.
pub(crate) struct Bits<'a, 'body> {
    pub(crate) builder: &'a mut Builder<'body>,
    pub(crate) cx: &'a Context,
}

impl Bits<'_, '_> {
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

    fn frozen(&mut self, value: Value) -> Value {
        if self.int(value).is_some() { value } else { self.builder.freeze(value).into() }
    }

    fn shift(&mut self, op: BinOp, value: Value, bytes: u64) -> Value {
        let amount = self.cx.int(self.ty(value), bytes as i64 * 8);
        if bytes == 0 { value } else { self.builder.binary(op, value, amount).into() }
    }

    /// `value` as the integer of its bytes. An odd width such as `i1` is padded with zeros.
    fn as_integer(&mut self, value: Value) -> Value {
        let (ty, integer) = (self.ty(value), int_of_bytes(self.size(value)));
        if ty.is_int() {
            return self.cast(CastOp::ZExt, value, integer);
        }
        let is_address = self.cx.scalar_type(ty).is_ptr();
        let number = if is_address { self.cast(CastOp::PtrToInt, value, self.cx.int_ptr_type(ty)) } else { value };
        self.cast(CastOp::BitCast, number, integer)
    }

    /// What a load of `ty` would give from memory that holds `value`, of the same size.
    pub(crate) fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        let is_address = |ty| self.cx.scalar_type(ty).is_ptr();
        let (from_address, to_address) = (is_address(self.builder.body().ty(value)), is_address(ty));
        let bitcasts = self.cx.is_valid_cast(CastOp::BitCast, self.builder.body().ty(value), ty);
        if bitcasts && !from_address && !to_address {
            return self.cast(CastOp::BitCast, value, ty);
        }
        let integer = self.as_integer(value);
        if to_address {
            let number = self.cast(CastOp::BitCast, integer, self.cx.int_ptr_type(ty));
            self.cast(CastOp::IntToPtr, number, ty)
        } else {
            self.cast(if ty.is_int() { CastOp::Trunc } else { CastOp::BitCast }, integer, ty)
        }
    }

    /// How many bytes of an integer of `whole` bytes are less significant than the `size` at `offset`.
    fn bytes_below(&self, whole: u64, offset: u64, size: u64) -> u64 {
        if self.cx.data_layout().is_big_endian() { whole - offset - size } else { offset }
    }

    fn lane_at(&mut self, whole: Value, offset: u64, lane: Type) -> Option<Value> {
        let size = self.cx.store_size(lane).min;
        let is_lane = self.cx.as_vector(self.ty(whole))?.element == lane && offset.is_multiple_of(size);
        is_lane.then(|| self.cx.int(Type::I64, (offset / size) as i64).into())
    }

    /// What a load of `ty` would give at `offset` into memory that holds `whole`.
    pub(crate) fn extract(&mut self, whole: Value, offset: u64, ty: Type) -> Value {
        let (size, whole_size) = (self.cx.store_size(ty).min, self.size(whole));
        if size == whole_size {
            return self.reinterpret(whole, ty);
        }
        if let Some(lane) = self.lane_at(whole, offset, ty) {
            return self.builder.inst(Op::ExtractElement, &[whole, lane]).into();
        }
        // A poison lane would spoil the whole integer, even if it is not among the bytes wanted.
        let whole = if self.ty(whole).is_vector() { self.frozen(whole) } else { whole };
        let integer = self.as_integer(whole);
        let shifted = self.shift(BinOp::LShr, integer, self.bytes_below(whole_size, offset, size));
        let piece = self.cast(CastOp::Trunc, shifted, int_of_bytes(size));
        self.reinterpret(piece, ty)
    }

    /// `piece`, at `offset` into an integer of `whole_size` bytes that are otherwise zero.
    pub(crate) fn widen(&mut self, piece: Value, offset: u64, whole_size: u64) -> Value {
        let (size, integer) = (self.size(piece), self.as_integer(piece));
        let wide = self.cast(CastOp::ZExt, integer, int_of_bytes(whole_size));
        self.shift(BinOp::Shl, wide, self.bytes_below(whole_size, offset, size))
    }

    /// Joins integers that have no set bit in common.
    pub(crate) fn join(&mut self, one: Value, other: Value) -> Value {
        let joined = self.builder.binary(BinOp::Or, one, other);
        self.builder.body().set_flags(joined, Flags::DISJOINT);
        joined.into()
    }

    /// What memory that holds `whole`, an integer or a vector, holds once the smaller `piece` is stored at `offset`.
    pub(crate) fn insert(&mut self, whole: Value, offset: u64, piece: Value) -> Value {
        let piece_type = self.ty(piece);
        if let Some(lane) = self.lane_at(whole, offset, piece_type) {
            return self.builder.inst(Op::InsertElement, &[whole, piece, lane]).into();
        }
        let (size, whole_size) = (self.size(piece), self.size(whole));
        let below = self.bytes_below(whole_size, offset, size) as usize;
        let mut mask = vec![0xff; whole_size as usize];
        mask[below..below + size as usize].fill(0);
        let mask = self.cx.const_int(Int::from_le_bytes(whole_size as u32 * 8, &mask));
        // Either may be poison, which in memory would not spread to the other.
        let (frozen, piece) = (self.frozen(whole), self.frozen(piece));
        let rest = self.builder.binary(BinOp::And, frozen, mask);
        let placed = self.widen(piece, offset, whole_size);
        self.join(rest.into(), placed)
    }

    /// `size` copies of `byte`, as an integer.
    pub(crate) fn repeat(&mut self, byte: Value, size: u64) -> Value {
        let copies = |byte: u8| self.cx.const_int(Int::from_le_bytes(size as u32 * 8, &vec![byte; size as usize]));
        if let Some(known) = self.int(byte).and_then(|byte| byte.to_u64()) {
            return copies(known as u8).into();
        }
        let ones = copies(1);
        let wide = self.cast(CastOp::ZExt, byte, int_of_bytes(size));
        self.builder.binary(BinOp::Mul, wide, ones).into()
    }
}
