//! Constant addresses, as a base and an offset.

use planish_ir::{AttrKind, CastOp, Const, ExprOp, Flags, Global, GlobalKind, Int, Linkage, MdKind, Type, UnnamedAddr};

use super::Folder;

/// How many nested `getelementptr` expressions are looked through.
const MAX_NESTING: usize = 16;

/// A scalar pointer constant, taken apart.
pub(crate) struct ConstAddress {
    pub base: Const,
    /// In bytes, as wide as the pointer's index type.
    pub offset: Int,
    /// Whether every step from the base was `inbounds`.
    pub in_bounds: bool,
    /// Whether some step had an `inrange`.
    restricted: bool,
}

impl Folder<'_> {
    /// Strips the constant offsets from `pointer`; `None` if it is no scalar pointer.
    pub(crate) fn address(&self, pointer: Const) -> Option<ConstAddress> {
        let cx = self.symbols.cx();
        let width = cx.data_layout().index_width(cx.const_type(pointer).addr_space()?);
        let mut address = ConstAddress { base: pointer, offset: Int::zero(width), in_bounds: true, restricted: false };
        for _ in 0..MAX_NESTING {
            let Some(expr) = cx.as_expr(address.base) else { break };
            let ExprOp::Gep { source, in_range } = &expr.op else { break };
            let Some(offset) = cx.gep_offset(*source, expr.operands[1..].iter().copied().map(Some), width) else {
                break;
            };
            address.base = expr.operands[0];
            address.offset = address.offset.add(&offset);
            address.in_bounds &= expr.flags.contains(Flags::INBOUNDS);
            address.restricted |= in_range.is_some();
        }
        Some(address)
    }

    /// The bits of a pointer that is `null` or made from an integer, plus any offset.
    pub(super) fn integer_address(&self, pointer: Const) -> Option<Int> {
        let cx = self.symbols.cx();
        let (layout, space) = (cx.data_layout(), cx.const_type(pointer).addr_space()?);
        let ConstAddress { base, offset, .. } = self.address(pointer)?;
        if layout.is_non_integral(space) || layout.pointer_width(space) != offset.width() {
            return None;
        }
        if cx.is_zero(base) {
            return Some(offset);
        }
        let cast = cx.as_expr(base).filter(|expr| expr.op == ExprOp::Cast(CastOp::IntToPtr))?;
        Some(cx.as_int(cast.operands[0])?.zext(offset.width()).add(&offset))
    }

    /// `a - b`, for two integers that are addresses with the same base.
    pub(super) fn address_difference(&self, a: Const, b: Const) -> Option<Int> {
        let cx = self.symbols.cx();
        let address_in = |integer| {
            let cast = cx
                .as_expr(integer)
                .filter(|expr| matches!(expr.op, ExprOp::Cast(CastOp::PtrToInt | CastOp::PtrToAddr)))?;
            self.address(cast.operands[0])
        };
        let (from, to, width) = (address_in(b)?, address_in(a)?, cx.const_type(a).int_width()?);
        (from.base == to.base && width <= to.offset.width()).then(|| to.offset.sub(&from.offset).trunc(width))
    }

    /// A `getelementptr`; where possible, one step of bytes from the base, so that equal addresses are equal constants.
    pub(super) fn gep(&self, source: Type, flags: Flags, ty: Type, base: Const, indices: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        if indices.iter().any(|&index| cx.is_poison(index)) {
            return Some(cx.poison(ty));
        }
        let in_bytes = || {
            let mut address = self.address(base).filter(|address| !address.restricted && ty.is_ptr())?;
            let step = cx.gep_offset(source, indices.iter().copied().map(Some), address.offset.width())?;
            address.offset = address.offset.add(&step);
            address.in_bounds &= flags.contains(Flags::INBOUNDS);
            Some(self.rebuild_address(address, ty))
        };
        let as_written =
            || cx.const_expr(ExprOp::Gep { source, in_range: None }, flags, ty, &[&[base], indices].concat());
        // No constant may depend on `vscale`.
        in_bytes().or_else(|| (!cx.is_scalable(source)).then(as_written))
    }

    fn rebuild_address(&self, address: ConstAddress, ty: Type) -> Const {
        let cx = self.symbols.cx();
        let size = address.base.as_global().and_then(|global| self.least_size(global));
        let is_within = size.zip(address.offset.to_u64()).is_some_and(|(size, offset)| offset <= size);
        let flags = match (address.in_bounds || is_within, address.offset.is_negative()) {
            (true, false) => Flags::INBOUNDS | Flags::NUW,
            (true, true) if address.in_bounds => Flags::INBOUNDS,
            _ => Flags::empty(),
        };
        let op = ExprOp::Gep { source: Type::I8, in_range: None };
        let pointer = cx.const_expr(op, flags, ty, &[address.base, cx.const_int(address.offset)]);
        let from_integer = |bits| cx.const_cast(CastOp::IntToPtr, cx.const_int(bits), ty);
        self.integer_address(pointer).and_then(from_integer).unwrap_or(pointer)
    }

    /// How many bytes the variable `global` has, whichever definition the linker picks.
    fn least_size(&self, global: Global) -> Option<u64> {
        let data = self.symbols.global(global);
        data.as_variable().filter(|_| data.linkage != Linkage::ExternWeak)?;
        self.symbols.alloc_size(data.value_type).fixed()
    }

    /// How many bytes from the address of `global` on belong to no other object.
    pub(crate) fn exclusive_size(&self, global: Global) -> Option<u64> {
        let data = self.symbols.global(global);
        if data.unnamed_addr == Some(UnnamedAddr::Global) || self.symbols.is_interposable(global) {
            return None;
        }
        if data.as_function().is_some() { Some(1) } else { self.least_size(global) }
    }

    /// Whether an object may lie at address zero of the space that `pointer` points into.
    pub(crate) fn null_is_valid(&self, pointer: Type) -> bool {
        self.symbols.scalar_type(pointer) != Type::PTR
            || self.symbols.function_attrs(self.function).has(self.symbols, AttrKind::NullPointerIsValid)
    }

    /// Whether `pointer` is certain to point into a global, which cannot be at address zero.
    pub(crate) fn is_never_null(&self, pointer: Const) -> bool {
        let Some(address) = self.address(pointer) else { return false };
        let Some(global) = address.base.as_global() else { return false };
        let data = self.symbols.global(global);
        (address.in_bounds || address.offset.is_zero())
            && matches!(data.kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
            && data.linkage != Linkage::ExternWeak
            && data.attachments.get(self.symbols, MdKind::ABSOLUTE_SYMBOL).is_none()
            && !self.null_is_valid(self.symbols.const_type(pointer))
    }
}
