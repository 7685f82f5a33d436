//! Constants blocks. The module has one for what its globals and metadata hold, and each body has its own.

use planish_ir::{Const, ConstExpr, ConstKind, Context, ExprOp, Float, FloatKind, InlineAsm, Int, Type};
use rustc_hash::FxHashMap;

use super::Encoder;
use super::records::{Records, gep_flags};
use super::table::Table;
use crate::bitstream::encode_signed;
use crate::codes::{block, constant as code};
use crate::metadata_layout::encode_wide_int;

/// The value ids of the constants in one block.
pub(super) struct ConstantIds {
    ids: FxHashMap<Const, u32>,
    /// The first id after them.
    pub(super) end: u32,
}

impl ConstantIds {
    pub(super) fn new(cx: &Context, constants: &[Const], first: u32) -> Self {
        let mut end = first;
        let ids = constants.iter().map(|&constant| {
            // The `insertelement` of a shuffled splat takes the id before the splat's own.
            end += 1 + u32::from(shuffled_splat(cx, constant).is_some());
            (constant, end - 1)
        });
        Self { ids: ids.collect(), end }
    }

    #[inline]
    pub(super) fn get(&self, constant: Const) -> Option<u32> {
        self.ids.get(&constant).copied()
    }
}

/// Appends to `table` everything but globals that the records of its constants refer to.
pub(super) fn add_operands(cx: &Context, table: &mut Table<Const>) {
    let mut next = 0;
    while let Some(&constant) = table.items().get(next) {
        next += 1;
        if cx.const_operands(constant).is_empty() {
            continue;
        }
        let splat = shuffled_splat(cx, constant);
        let operands = match (&splat, cx.const_kind(constant)) {
            (Some(operands), _) => operands,
            (_, ConstKind::Splat(_)) => continue,
            (_, ConstKind::Aggregate(elements)) if is_plain_data(cx, constant, elements) => continue,
            _ => cx.const_operands(constant),
        };
        for &operand in operands.iter().filter(|operand| operand.as_global().is_none()) {
            table.add(operand);
        }
    }
}

/// The types that the records of `constant` name, other than its operands'.
#[inline]
pub(super) fn named_types(cx: &Context, constant: Const) -> impl Iterator<Item = Type> {
    let other = match cx.const_kind(constant) {
        ConstKind::InlineAsm(asm) => Some(asm.signature),
        ConstKind::Expr(&ConstExpr { op: ExprOp::Gep { source, .. }, .. }) => Some(source),
        _ => None,
    };
    std::iter::once(cx.const_type(constant)).chain(other)
}

/// For a splat that is not of a number: the vector, lane, index and mask of the `shufflevector` of an `insertelement`
/// that it is written as. Unlike a list of lanes, that suits scalable vectors too.
fn shuffled_splat(cx: &Context, constant: Const) -> Option<[Const; 4]> {
    let ConstKind::Splat(lane) = cx.const_kind(constant) else { return None };
    let ty = cx.const_type(constant);
    (!is_number(cx, lane))
        .then(|| [cx.poison(ty), lane, cx.zero(Type::I64), cx.zero(cx.with_scalar_type(ty, Type::I32))])
}

fn is_number(cx: &Context, constant: Const) -> bool {
    matches!(cx.const_kind(constant), ConstKind::Int(_) | ConstKind::Float(_))
}

/// Whether an aggregate's record can hold its elements' bits rather than their ids.
fn is_plain_data(cx: &Context, aggregate: Const, elements: &[Const]) -> bool {
    let fits = |ty: Type| matches!(ty.int_width().or(ty.float_kind().map(FloatKind::bits)), Some(8 | 16 | 32 | 64));
    !cx.const_type(aggregate).is_struct()
        && elements.first().is_some_and(|&first| fits(cx.const_type(first)))
        && elements.iter().all(|&element| is_number(cx, element))
}

impl Encoder<'_> {
    /// The value id of a global, or of a constant in the block that `ids` numbers.
    #[inline]
    pub(super) fn constant_id(self, ids: &ConstantIds, constant: Const) -> u64 {
        match constant.as_global() {
            Some(global) => self.ids.global_id(global).into(),
            None => ids.ids[&constant].into(),
        }
    }

    /// A block of `constants`, unless there are none. They may refer to each other in any order.
    pub(super) fn constants(self, out: &mut Records, constants: &[Const], ids: &ConstantIds) {
        if constants.is_empty() {
            return;
        }
        out.stream.enter_block(block::CONSTANTS, 4);
        let mut current_type = None;
        for &constant in constants {
            let ty = self.module.const_type(constant);
            if current_type.replace(ty) != Some(ty) {
                out.push(self.type_id(ty)).emit_as(&[self.abbrevs.set_type], code::SET_TYPE);
            }
            self.constant(out, constant, ids);
        }
        out.stream.end_block();
    }

    fn constant(self, out: &mut Records, constant: Const, ids: &ConstantIds) {
        let (cx, abbrevs) = (self.module.cx(), self.abbrevs);
        let id = |operand: Const| self.constant_id(ids, operand);
        let typed = |operand: Const| [self.type_id(cx.const_type(operand)), id(operand)];
        match cx.const_kind(constant) {
            ConstKind::Zero => out.emit_as(&[abbrevs.null], code::NULL),
            ConstKind::Undef => out.emit(code::UNDEF),
            ConstKind::Poison => out.emit(code::POISON),
            ConstKind::Int(value) => self.integer(out, &value),
            ConstKind::Float(value) => float(out, value),
            ConstKind::Bytes([text @ .., 0]) => out.text(text).emit_as(&abbrevs.strings, code::C_STRING),
            ConstKind::Bytes(bytes) => out.text(bytes).emit_as(&abbrevs.strings, code::STRING),
            ConstKind::Splat(lane) => match shuffled_splat(cx, constant) {
                Some([vector, lane, index, mask]) => {
                    out.extend([id(vector), id(lane)]).extend(typed(index)).emit(code::INSERT_ELEMENT);
                    out.extend([id(constant) - 1, id(vector), id(mask)]).emit(code::SHUFFLE);
                }
                // Under a vector type, the record of a number means its splat.
                None => self.constant(out, lane, ids),
            },
            ConstKind::Aggregate(elements) if is_plain_data(cx, constant, elements) => {
                let bits = |&element| cx.as_u64(element).or_else(|| Some(cx.as_float(element)?.bits() as u64));
                out.extend(elements.iter().filter_map(bits)).emit(code::DATA);
            }
            ConstKind::Aggregate(elements) => {
                out.extend(elements.iter().copied().map(id)).emit_as(&[abbrevs.aggregate], code::AGGREGATE);
            }
            ConstKind::BlockAddress(function) => {
                let block = self.ids.addressed_blocks.get(&constant).expect("a `blockaddress` names a block");
                out.extend(typed(function.into())).push(*block).emit(code::BLOCK_ADDRESS);
            }
            ConstKind::DsoLocalEquivalent(global) => out.extend(typed(global.into())).emit(code::DSO_LOCAL_EQUIVALENT),
            ConstKind::NoCfi(global) => out.extend(typed(global.into())).emit(code::NO_CFI),
            ConstKind::PtrAuth(operands) => out.extend(operands.map(id)).emit(code::PTR_AUTH2),
            ConstKind::Expr(expr) => self.expression(out, cx.const_type(constant), expr, ids),
            ConstKind::InlineAsm(asm) => self.inline_asm(out, asm),
            ConstKind::Global(_) | ConstKind::Metadata(_) => unreachable!("globals and metadata are numbered apart"),
        }
    }

    fn integer(self, out: &mut Records, value: &Int) {
        match value.to_i64().filter(|_| value.width() <= 64) {
            Some(value) => out.push(encode_signed(value)).emit_as(&[self.abbrevs.integer], code::INTEGER),
            None => out.extend(encode_wide_int(value)).emit(code::WIDE_INTEGER),
        }
    }

    fn expression(self, out: &mut Records, ty: Type, expr: &ConstExpr, ids: &ConstantIds) {
        let operand_type = |index: usize| self.module.const_type(expr.operands[index]);
        let id = |index: usize| self.constant_id(ids, expr.operands[index]);
        let typed = |index: usize| [self.type_id(operand_type(index)), id(index)];
        match &expr.op {
            ExprOp::Binary(op) => out.extend([op.code(), id(0), id(1)]).optional_flags(expr.flags).emit(code::BINARY),
            ExprOp::Cast(op) => out.push(op.code()).extend(typed(0)).emit(code::CAST),
            ExprOp::Gep { source, in_range } => {
                out.extend([self.type_id(*source), gep_flags(expr.flags)]);
                if let Some((lower, upper)) = in_range {
                    out.range(lower, upper);
                }
                out.extend((0..expr.operands.len()).flat_map(typed));
                out.emit(if in_range.is_some() { code::GEP_WITH_INRANGE } else { code::GEP });
            }
            ExprOp::ExtractElement => out.extend(typed(0)).extend(typed(1)).emit(code::EXTRACT_ELEMENT),
            ExprOp::InsertElement => out.extend([id(0), id(1)]).extend(typed(2)).emit(code::INSERT_ELEMENT),
            ExprOp::ShuffleVector if ty == operand_type(0) => out.extend([0, 1, 2].map(id)).emit(code::SHUFFLE),
            ExprOp::ShuffleVector => out.extend(typed(0)).extend([id(1), id(2)]).emit(code::RESIZING_SHUFFLE),
        }
    }

    fn inline_asm(self, out: &mut Records, asm: &InlineAsm) {
        let by_bit = [asm.side_effects, asm.align_stack, asm.intel_dialect, asm.may_unwind];
        out.push(self.type_id(asm.signature))
            .push((0..).zip(by_bit).map(|(bit, set)| u64::from(set) << bit).sum::<u64>());
        for text in [asm.template, asm.constraints].map(|text| self.module.str(text)) {
            out.count(text.len()).text(text);
        }
        out.emit(code::INLINE_ASM);
    }
}

fn float(out: &mut Records, value: Float) {
    let bits = value.bits();
    match value.kind() {
        FloatKind::X86Fp80 => out.push((bits >> 16) as u64).push(bits as u16),
        FloatKind::Fp128 | FloatKind::PpcFp128 => out.push(bits as u64).push((bits >> 64) as u64),
        FloatKind::Half | FloatKind::BFloat | FloatKind::Float | FloatKind::Double => out.push(bits as u64),
    }
    .emit(code::FLOAT);
}
