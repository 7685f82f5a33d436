//! Reading bytes from where they were copied from. `dse` then erases the copy, if nothing else needs it.

use planish_analysis::{Aliasing, Extent, ObjectKind};
use planish_ir::{Align, AttrKind, AttrList, Body, CallInfo, Const, Inst, Intrinsic, Op, Value, explain, print};

use super::{MemCpyOpt, MemTransfer, drop_alias_metadata, slot_align, starts_lifetime};
use planish_utils::inbounds_ptr_add;

impl MemCpyOpt<'_> {
    /// Simplifies `copy` by what last wrote its source: nothing, a `memset` or another copy.
    #[doc(alias("processMemCpyMemCpyDependence", "performMemCpyToMemSetOptzn"))]
    pub(super) fn forward_source(&mut self, body: &mut Body, copy: &MemTransfer) -> Option<()> {
        if self.aliasing.distance(copy.from.region, copy.to.region) != Some(0) {
            let writer = self.last_clobber(body, copy.inst, copy.from.region)?;
            if !starts_lifetime(body, writer, self.aliasing.object(copy.from.region).root) {
                self.write_directly(body, copy, writer)?;
            }
        }
        explain!(body, copy.inst, "bypassed: its source holds nothing, or what is known to be elsewhere too");
        body.erase(copy.inst);
        Some(())
    }

    /// Adds, before `copy`, a call that does the same without reading what `writer` wrote.
    fn write_directly(&mut self, body: &mut Body, copy: &MemTransfer, writer: Inst) -> Option<()> {
        let written = self.aliasing.transfer(body, writer)?.destination;
        let offset = self.aliasing.offset_within(written, copy.from.region)?;
        let Some(earlier) = self.copy(body, writer) else {
            self.add_transfer(body, copy, Intrinsic::MEMSET, body.operand(writer, 1), None);
            return Some(());
        };
        let origin = self.aliasing.part(body, earlier.from.region, offset, copy.from.region.size()?)?;
        let may_overwrite_origin = self.aliasing.may_overlap(body, earlier.to.region, origin);
        if may_overwrite_origin || !self.may_delay_read(body, writer, copy.inst, origin) {
            return None;
        }
        if self.aliasing.distance(origin, copy.to.region) != Some(0) {
            let may_overlap = self.aliasing.may_overlap(body, origin, copy.to.region);
            let source = inbounds_ptr_add(&mut body.before(copy.inst), earlier.from.pointer, offset);
            let intrinsic = if may_overlap { Intrinsic::MEMMOVE } else { Intrinsic::MEMCPY };
            self.add_transfer(body, copy, intrinsic, source, Some(earlier.from.align.at_offset(offset)));
        }
        Some(())
    }

    /// Adds a call that writes the destination of `copy` from `source`: an address with its alignment, or a byte.
    fn add_transfer(
        &self,
        body: &mut Body,
        copy: &MemTransfer,
        intrinsic: Intrinsic,
        source: Value,
        source_align: Option<Align>,
    ) {
        let (symbols, length) = (self.symbols, body.operand(copy.inst, 2));
        let overloaded = [Some(copy.to.pointer), source_align.map(|_| source), Some(length)];
        let overloads: Vec<_> = overloaded.into_iter().flatten().map(|operand| body.ty(operand)).collect();
        let callee = symbols.declare_intrinsic(body, intrinsic, &overloads);
        let attrs = [copy.to.align]
            .into_iter()
            .chain(source_align)
            .enumerate()
            .fold(AttrList::EMPTY, |attrs, (index, align)| attrs.with_param_attr(symbols, index, align));
        let info = CallInfo { attrs, ..CallInfo::new(symbols.global(callee).value_type) };
        body.before(copy.inst).call(info, callee, &[copy.to.pointer, source, length, Const::FALSE.into()]);
    }

    /// Passes `call` the originals of the copies that it only reads. Returns how many.
    pub(super) fn forward_arguments(&mut self, body: &mut Body, call: Inst) -> usize {
        let count = body.call(call).filter(|_| body.intrinsic(call).is_none()).map_or(0, |call| call.args().len());
        (0..count).filter(|&index| self.forward_argument(body, call, index).is_some()).count()
    }

    #[doc(alias("processByValArgument", "processImmutArgument"))]
    fn forward_argument(&mut self, body: &mut Body, inst: Inst, index: usize) -> Option<()> {
        let (symbols, slot) = (self.symbols, body.operand(inst, index));
        let (align, call) = (slot_align(body, slot)?, body.call(inst)?);
        let has = |kind| symbols.call_arg_has(&call, index, kind);
        let is_uncaptured = [call.info.attrs, symbols.callee_attrs(&call)]
            .iter()
            .any(|attrs| attrs.param(symbols, index).captures(symbols).is_none());
        let by_value = has(AttrKind::ByVal);
        if !by_value && (!is_uncaptured || !has(AttrKind::NoAlias) || !has(AttrKind::ReadOnly)) {
            return None;
        }

        let whole = self.aliasing.region(body, slot, Extent::Anywhere);
        let object = Some(self.aliasing.object(whole)).filter(|object| object.kind == ObjectKind::Slot)?;
        let whole = self.aliasing.region(body, slot, Extent::Bytes(object.size?));
        let writer = self.last_clobber(body, inst, whole)?;
        let MemTransfer { to, from, .. } = self.copy(body, writer)?;
        let is_alike = to.region == whole && from.align >= align && body.ty(from.pointer) == body.ty(slot);
        let is_tail = matches!(body.op(inst), Op::Call(_, Some(_)));
        if !is_alike || is_tail || !self.may_delay_read(body, writer, inst, from.region) {
            return None;
        }
        // Without `byval`, the callee reads the original at any time, even after a release of its own.
        let may_read_late = |aliasing: &mut Aliasing<'_>| {
            !aliasing.effect(body, inst, from.region).writes() && !aliasing.may_release(body, inst, from.region)
        };
        if !by_value && !may_read_late(&mut self.aliasing) {
            return None;
        }
        explain!(body, inst, "is passed the original of {}", print::quoted(body, slot));
        body.set_operand(inst, index, from.pointer);
        drop_alias_metadata(body, inst);
        Some(())
    }
}
