//! Whether an instruction is safe to execute speculatively.

use planish_ir::{Align, AttrKind, BinOp, GlobalKind, Inst, Int, Linkage, MdKind, Op, Type, Value};

use super::Facts;
use crate::pattern_match::Patterns;

impl Facts<'_> {
    /// Whether an object may lie at address zero of the space that values of type `pointer` point into.
    #[doc(alias = "NullPointerIsDefined")]
    pub fn null_is_valid(&self, pointer: Type) -> bool {
        self.folder().null_is_valid(pointer)
    }

    /// Whether running `inst` has no effect and no undefined behaviour, wherever its operands are available and
    /// once its UB-implying attributes, such as `!noundef`, are dropped. A load may give another value elsewhere.
    #[doc(alias = "isSafeToSpeculativelyExecute")]
    #[track_caller]
    pub fn is_speculatable(&self, inst: Inst) -> bool {
        let body = self.body;
        match body.op(inst) {
            Op::Binary(op @ (BinOp::UDiv | BinOp::URem | BinOp::SDiv | BinOp::SRem)) => {
                let [dividend, divisor] = body.first_operands(inst);
                let can_overflow = |divisor: &Int| {
                    matches!(op, BinOp::SDiv | BinOp::SRem)
                        && divisor.is_all_ones()
                        && body.int(dividend).is_none_or(|dividend| dividend.is_signed_min())
                };
                body.int(divisor).is_some_and(|divisor| !divisor.is_zero() && !can_overflow(&divisor))
            }
            Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Freeze => true,
            Op::Gep(_) | Op::ExtractValue(_) | Op::InsertValue(_) => true,
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => true,
            Op::Load(access) if access.is_unordered() && !self.are_loads_checked() => {
                let size = self.symbols.store_size(body.ty(inst)).fixed();
                size.is_some_and(|size| self.is_dereferenceable(body.operand(inst, 0), size, access.align))
            }
            Op::Call(..) => self.is_speculatable_call(inst),
            _ => false,
        }
    }

    fn is_speculatable_call(&self, inst: Inst) -> bool {
        let Some(call) = self.body.call(inst) else { return false };
        let (symbols, attrs) = (self.symbols, self.symbols.callee_attrs(&call));
        // The callee's own promises cannot be dropped.
        let has_promises = || attrs.sets(symbols).iter().any(|set| set.has_any(symbols, AttrKind::IMPLYING_NO_UNDEF));
        attrs.has(symbols, AttrKind::Speculatable)
            && !symbols.call_has(&call, AttrKind::Convergent)
            && !has_promises()
            && call.bundles().next().is_none()
            && self.body.ty(inst) != Type::TOKEN
            && !self.body.op(inst).is_must_tail()
    }

    /// Whether a sanitizer will check this function's loads, so that none may be added on a path that had none.
    pub fn are_loads_checked(&self) -> bool {
        use AttrKind::{SanitizeAddress, SanitizeHwAddress, SanitizeMemTag, SanitizeThread};
        let attrs = self.symbols.function_attrs(self.body.function()).function(self.symbols);
        attrs.has_any(self.symbols, &[SanitizeAddress, SanitizeHwAddress, SanitizeMemTag, SanitizeThread])
    }

    /// Whether `size` bytes can be read at `pointer`, which has alignment `align`, wherever it is available.
    #[doc(alias = "isDereferenceableAndAlignedPointer")]
    #[track_caller]
    pub fn is_dereferenceable(&self, pointer: Value, size: u64, align: Align) -> bool {
        self.body.assert_contains(pointer);
        let fits = || {
            let parts = self.base_and_offset(pointer)?;
            let offset = parts.offset.to_u64().filter(|_| !parts.offset.is_negative())?;
            let (extent, base_align) = self.extent(parts.base)?;
            Some(offset.checked_add(size)? <= extent && base_align.at_offset(offset) >= align)
        };
        fits() == Some(true)
    }

    /// How many bytes can be read at `base`, and its alignment.
    fn extent(&self, base: Value) -> Option<(u64, Align)> {
        let (cx, body) = (self.symbols.cx(), self.body);
        let size_of = |ty: Type| cx.is_sized(ty).then(|| cx.store_size(ty).fixed()).flatten();
        if let Some(global) = base.as_global() {
            let data = self.symbols.global(global);
            let exists = matches!(data.kind, GlobalKind::Variable(_)) && data.linkage != Linkage::ExternWeak;
            let size = size_of(data.value_type).filter(|_| exists)?;
            return Some((size, data.align.unwrap_or_else(|| cx.abi_align(data.value_type))));
        }
        match body.definition(base) {
            Some((slot, Op::Alloca(alloca))) => {
                let is_ordinary = body.is_static_slot(slot) && !alloca.swifterror;
                Some((body.slot_size(slot).filter(|_| is_ordinary)?, alloca.align))
            }
            Some((load, Op::Load(_))) => {
                let number = |kind| cx.as_u64(body.attachment(load, kind)?.as_tuple(cx)?.operand(0)?.as_const()?);
                let align = number(MdKind::ALIGN).and_then(Align::new).unwrap_or(Align::ONE);
                Some((number(MdKind::DEREFERENCEABLE)?, align))
            }
            _ => {
                let (mut size, mut align) = (None, Align::ONE);
                for set in self.attributes(base) {
                    let is_non_null = set.has(cx, AttrKind::NonNull) && set.has(cx, AttrKind::NoUndef);
                    size = size
                        .max(set.int(cx, AttrKind::Dereferenceable))
                        .max(set.int(cx, AttrKind::DereferenceableOrNull).filter(|_| is_non_null))
                        .max(set.ty(cx, AttrKind::ByVal).and_then(size_of));
                    align = align.max(set.align(cx).unwrap_or(Align::ONE));
                }
                Some((size?, align))
            }
        }
    }
}
