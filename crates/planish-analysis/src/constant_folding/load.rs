//! Loads from constant globals.

use std::ops::Range;

use planish_ir::{CastOp, Const, ConstKind, Global, Int, Type};

use super::Folder;

/// The widest load that is pieced together from bytes.
const MAX_REINTERPRETED_BYTES: u64 = 64;

/// How deep into nested aggregates bytes are gathered.
const MAX_DEPTH: u32 = 32;

impl Folder<'_> {
    /// The value of type `ty` at `address`, if that is inside a constant global.
    #[doc(alias = "ConstantFoldLoadFromConstPtr")]
    #[track_caller]
    pub fn load(&self, address: Const, ty: Type) -> Option<Const> {
        self.symbols.assert_owns(address);
        self.symbols.assert_owns(ty);
        let address = self.address(address)?;
        let contents = self.constant_contents(address.base.as_global()?)?;
        self.read(contents, address.offset.to_u64()?, ty)
    }

    /// What `global` holds for the whole run of the program.
    #[track_caller]
    pub fn constant_contents(&self, global: Global) -> Option<Const> {
        self.symbols.global(global).as_variable().filter(|variable| variable.constant)?;
        self.symbols.definitive_initializer(global)
    }

    /// The value of type `ty` that any load from within `contents` gives.
    pub(crate) fn read_anywhere(&self, contents: Const, ty: Type) -> Option<Const> {
        let cx = self.symbols.cx();
        match cx.const_kind(contents) {
            ConstKind::Poison => Some(cx.poison(ty)),
            ConstKind::Undef => Some(cx.undef(ty)),
            ConstKind::Zero if ty == cx.const_type(contents) || self.is_plain_data(ty) => Some(cx.zero(ty)),
            _ => None,
        }
    }

    fn is_plain_data(&self, ty: Type) -> bool {
        let lane = self.symbols.scalar_type(ty);
        lane.is_int() || lane.is_float() || lane.is_ptr()
    }

    /// The value of type `ty` that lies `offset` bytes into memory that holds `contents`.
    #[doc(alias = "ConstantFoldLoadFromConst")]
    #[track_caller]
    pub fn read(&self, mut contents: Const, mut offset: u64, ty: Type) -> Option<Const> {
        self.symbols.assert_owns(contents);
        self.symbols.assert_owns(ty);
        let cx = self.symbols.cx();
        let size = cx.store_size(ty).fixed()?;
        let covers =
            |constant, offset: u64| Some(offset.checked_add(size)? <= cx.store_size(cx.const_type(constant)).fixed()?);
        if !covers(contents, offset)? {
            return None;
        }
        // Narrow down to the smallest element that holds all the bytes.
        while offset != 0 || cx.const_type(contents) != ty {
            let inner = self
                .element_at(contents, offset)
                .filter(|&(element, start)| covers(element, offset - start) == Some(true));
            let Some((element, start)) = inner else {
                return self.read_anywhere(contents, ty).or_else(|| self.reinterpret(contents, offset, ty));
            };
            (contents, offset) = (element, offset - start);
        }
        Some(contents)
    }

    /// The element of `contents` that starts last at or before `offset`, and where it starts.
    fn element_at(&self, contents: Const, offset: u64) -> Option<(Const, u64)> {
        let ty = self.symbols.const_type(contents);
        let index = self.index_at(ty, offset)?;
        Some((self.symbols.const_element(contents, index)?, self.start_of(ty, index)?))
    }

    fn index_at(&self, ty: Type, offset: u64) -> Option<u64> {
        match self.symbols.struct_layout(ty) {
            Some(layout) => layout.field_at(offset).map(|field| field as u64),
            None => offset.checked_div(self.stride(ty)?),
        }
    }

    fn start_of(&self, ty: Type, index: u64) -> Option<u64> {
        match self.symbols.struct_layout(ty) {
            Some(layout) => layout.offsets.get(index as usize).copied(),
            None => index.checked_mul(self.stride(ty)?),
        }
    }

    /// The bytes from one element of an array or vector to the next.
    fn stride(&self, ty: Type) -> Option<u64> {
        let element = self.symbols.element_type(ty, 0)?;
        if ty.is_vector() { self.whole_bytes(element) } else { self.symbols.alloc_size(element).fixed() }
    }

    /// The size of a type that fills its last byte. What the spare bits of other types hold is not specified.
    fn whole_bytes(&self, ty: Type) -> Option<u64> {
        self.symbols.size_in_bits(ty).fixed().filter(|bits| bits % 8 == 0).map(|bits| bits / 8)
    }

    /// Reads a number, a vector of numbers or an integral pointer out of data of other types.
    fn reinterpret(&self, contents: Const, offset: u64, ty: Type) -> Option<Const> {
        let cx = self.symbols.cx();
        let size = self.whole_bytes(ty).filter(|&size| self.is_plain_data(ty) && size <= MAX_REINTERPRETED_BYTES)?;
        let is_integral = |ty: Type| ty.addr_space().is_some_and(|space| !cx.data_layout().is_non_integral(space));
        let stored = cx.const_type(contents);
        if is_integral(stored) && ty.is_int() && self.whole_bytes(stored) == Some(size) {
            return self.cast(CastOp::PtrToInt, contents, ty);
        }
        let mut bytes = vec![0; size as usize];
        self.gather(contents, offset, &mut bytes, MAX_DEPTH)?;
        if cx.data_layout().is_big_endian() {
            bytes.reverse();
        }
        let bits = cx.const_int(Int::from_le_bytes(size as u32 * 8, &bytes));
        match cx.scalar_type(ty).is_ptr() {
            true if cx.is_zero(bits) => Some(cx.zero(ty)),
            true => is_integral(ty).then(|| cx.const_cast(CastOp::IntToPtr, bits, ty))?,
            false => self.regroup_lanes(bits, ty),
        }
    }

    /// Copies the bytes of `contents` from `offset` on into the zeroed `out`. Padding and `undef` stay zero.
    fn gather(&self, contents: Const, offset: u64, out: &mut [u8], depth: u32) -> Option<()> {
        let cx = self.symbols.cx();
        let ty = cx.const_type(contents);
        let mut copy =
            |bytes: &[u8]| out.iter_mut().zip(bytes.iter().skip(offset as usize)).for_each(|(to, from)| *to = *from);
        match cx.const_kind(contents) {
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {}
            ConstKind::Bytes(bytes) => copy(bytes),
            ConstKind::Aggregate(_) | ConstKind::Splat(_) => {
                for index in self.indices_within(ty, offset, out.len() as u64)? {
                    let start = self.start_of(ty, index)?;
                    let rest = &mut out[start.saturating_sub(offset) as usize..];
                    self.gather(
                        cx.const_element(contents, index)?,
                        offset.saturating_sub(start),
                        rest,
                        depth.checked_sub(1)?,
                    )?;
                }
            }
            _ => {
                // The window may begin in the padding after this element.
                if offset < cx.store_size(ty).fixed()? {
                    let mut bytes = self.whole_bytes(ty).and(self.bits_of(contents))?.to_le_bytes();
                    if cx.data_layout().is_big_endian() {
                        bytes.reverse();
                    }
                    copy(&bytes);
                }
            }
        }
        Some(())
    }

    /// The elements of `ty` that the `len` bytes from `offset` on may touch.
    fn indices_within(&self, ty: Type, offset: u64, len: u64) -> Option<Range<u64>> {
        let last = self.index_at(ty, offset.checked_add(len.checked_sub(1)?)?)?;
        Some(self.index_at(ty, offset)?..last.saturating_add(1).min(self.symbols.element_count(ty)?))
    }
}
