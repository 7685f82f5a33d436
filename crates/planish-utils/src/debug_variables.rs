//! Source variables that live in a stack slot, and their debug records once the slot is split or gone.

use planish_ir::dwarf::DW_OP_deref;
use planish_ir::metadata::Fragment;
use planish_ir::{Body, Context, DebugRecord, DiExpr, Inst, Location, Md, Position, Record, RecordKind, Type, Value};
use smallvec::SmallVec;

use crate::debug_info::DiVariable;

/// The size in bits of a `DILocalVariable`, if its type gives one.
#[track_caller]
pub fn variable_size(cx: &Context, variable: Md) -> Option<u64> {
    DiVariable::new(cx, variable)?.ty()?.size_in_bits()
}

/// A variable, or a fragment of one, that a `#dbg_declare` places at the start of a stack slot.
#[derive(Clone, Copy)]
pub struct SlotVariable {
    declare: DebugRecord,
    expression: DiExpr,
    /// In bits, if known.
    size: Option<u64>,
}

impl SlotVariable {
    /// Takes over the variables that live in `slot`, which is about to go: their `#dbg_declare`s are erased, and
    /// each `#dbg_assign` to the slot becomes the `#dbg_value` that it implies.
    #[track_caller]
    pub fn take_all(body: &mut Body, slot: Inst) -> SmallVec<[(Self, Position); 1]> {
        let mut variables = SmallVec::new();
        for record in body.debug_users(slot).collect::<SmallVec<[Record; 4]>>() {
            let Some(data) = body.contains_record(record).then(|| body.record(record)) else { continue };
            match data.kind {
                RecordKind::Declare => {
                    variables
                        .extend(Self::new(body, slot, data).map(|variable| (variable, body.record_position(record))));
                    body.erase_record(record);
                }
                RecordKind::Assign { .. } => {
                    let mut operands: SmallVec<[Value; 2]> = body.record_operands(record).collect();
                    operands.pop();
                    body.set_record(record, DebugRecord { kind: RecordKind::Value, ..data }, &operands);
                }
                _ => {}
            }
        }
        variables
    }

    fn new(body: &Body, slot: Inst, declare: DebugRecord) -> Option<Self> {
        let cx = body.cx();
        let expression = declare.expression?.as_expr()?;
        let size = expression.fragment(cx).map(|part| part.size).or_else(|| variable_size(cx, declare.variable));
        // No one value is known to fill an array of variable length.
        let size = size.or_else(|| body.operand(slot, 0).as_const().is_none().then_some(u64::MAX));
        Some(Self { declare, expression, size })
    }

    /// Whether the slot holds the variable itself, and not the start of a computation of its address.
    fn is_direct(&self, cx: &Context) -> bool {
        self.expression.operators(cx).count() == usize::from(self.expression.fragment(cx).is_some())
    }

    /// Declares, at `position`, that `new_slot` holds the part of the variable that was at `bytes` in the old slot.
    #[track_caller]
    pub fn declare_part(&self, body: &mut Body, position: Position, new_slot: Inst, bytes: std::ops::Range<u64>) {
        if let Some(expression) = self.part(body.cx(), bytes) {
            body.insert_record(
                position,
                DebugRecord { expression: Some(expression.into()), ..self.declare },
                &[new_slot.into()],
            );
        }
    }

    fn part(&self, cx: &Context, bytes: std::ops::Range<u64>) -> Option<DiExpr> {
        let (offset, end) = (bytes.start.checked_mul(8)?, bytes.end.checked_mul(8)?);
        if !self.is_direct(cx) {
            return (offset == 0).then_some(self.expression);
        }
        let whole = self.size?;
        match end.min(whole).checked_sub(offset).filter(|&size| size > 0)? {
            size if size == whole => Some(self.expression),
            size => self.expression.with_fragment(cx, Fragment { offset, size }),
        }
    }

    /// Whether a value of type `ty` in the slot says what the whole variable is.
    pub fn is_described_by(&self, cx: &Context, ty: Type) -> bool {
        match self.is_direct(cx) {
            true => self.size.is_none_or(|size| cx.alloc_size(ty).min.saturating_mul(8) >= size),
            false => self.expression.elements(cx) == [DW_OP_deref],
        }
    }

    /// Records that, from `position` on, the slot's content is `value`.
    #[doc(alias = "ConvertDebugDeclareToDebugValue")]
    #[track_caller]
    pub fn set_value(&self, body: &mut Body, position: Position, value: Value) {
        let (cx, ty) = (body.cx(), body.ty(value));
        let value = if self.is_described_by(cx, ty) { value } else { cx.poison(ty).into() };
        // The declaration's line would be wrong here; only its scope matters.
        let loc = self.declare.loc.map(|loc| {
            let Location { scope, inlined_at, .. } = loc.get(cx);
            cx.location(Location { inlined_at, ..Location::new(0, 0, scope) })
        });
        body.insert_record(position, DebugRecord { kind: RecordKind::Value, loc, ..self.declare }, &[value]);
    }
}
