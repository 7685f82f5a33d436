//! Globals as objects, and constants as values.

use planish_ir::{
    Align, Const, ConstExpr, ConstKind, ExprOp, Global, GlobalKind, Int, Linkage, Symbols, Type, TypeKind, UnnamedAddr,
};
use smallvec::SmallVec;

use super::addresses::SHARED_GLOBALS;
use super::{Byte, Fill, Memory, Object, ObjectKind, Sharing};
use crate::fault::{Fault, Result};
use crate::lanes::{Evaluator, LaneOp, Operation};
use crate::value::{Lane, Mode, ObjectId, Part, Provenance, Scalar, Shapes, State, Word};

/// The size of a variable that another module defines, which may be larger than its declaration says.
const DECLARED_SIZE: u64 = 1 << 16;

/// A larger variable is kept apart from the other globals, so as not to fill their region.
const MAX_NEAR_SIZE: u64 = 1 << 24;

const UNSUPPORTED: Fault = Fault::Unsupported("this kind of constant");

/// The size and alignment of the object of `global`.
pub(crate) fn global_layout(symbols: &Symbols, global: Global) -> (u64, u64) {
    let data = symbols.global(global);
    let ty = data.value_type;
    if data.as_variable().is_none() {
        return (1, data.align.map_or(16, |align| align.bytes().max(16)));
    }
    let (size, natural) = match symbols.is_sized(ty) {
        true => (symbols.alloc_size(ty).min, symbols.pref_align(ty)),
        false => (0, Align::ONE),
    };
    let is_final = symbols.definitive_initializer(global).is_some();
    // The target chooses the alignment of a variable that states none, and may choose more than its type needs.
    let align = data.align.map_or(natural.bytes().max(16), Align::bytes);
    (if is_final { size } else { size.max(DECLARED_SIZE) }, align)
}

/// Whether a transformation may merge, copy or rename `global`, since only its contents matter.
pub(crate) fn is_mergeable(symbols: &Symbols, global: Global) -> bool {
    let data = symbols.global(global);
    data.as_variable().is_some_and(|variable| variable.constant)
        && symbols.definitive_initializer(global).is_some()
        && (data.linkage.is_local() || data.unnamed_addr == Some(UnnamedAddr::Global))
}

impl Memory<'_> {
    /// The object of a function or variable.
    pub(crate) fn global(&mut self, global: Global) -> Result<ObjectId> {
        if let Some(&id) = self.symbol_objects.get(&global.into()) {
            return Ok(id);
        }
        let symbols = self.symbols;
        let variable = symbols.global(global).as_variable();
        let (size, align) = global_layout(symbols, global);
        let shared = self.outside.as_ref().and_then(|outside| outside.borrow_mut().place(self.encoding.mode, global));
        let base = match shared {
            Some((base, _)) => base,
            None if size > MAX_NEAR_SIZE && symbols.data_layout().pointer_width(0) == 64 => {
                self.large_globals.take(size, align)?
            }
            None => self.globals.take(size, align)?,
        };
        let fill = match (shared, variable.and_then(|variable| variable.initializer)) {
            (Some((_, Sharing::Contents)), _) => Fill::Lazy(base),
            (_, Some(initializer)) => Fill::Initializer(initializer),
            _ => Fill::Zero,
        };
        let kind = if variable.is_some() { ObjectKind::Variable(global) } else { ObjectKind::Function(global) };
        let mut object = Object::new(kind, base, size, fill);
        object.is_constant = variable.is_none_or(|variable| variable.constant);
        object.is_movable = shared.is_none_or(|(_, sharing)| sharing == Sharing::Nothing);
        self.insert_symbol(global.into(), object)
    }

    fn insert_symbol(&mut self, symbol: Const, object: Object) -> Result<ObjectId> {
        let (base, is_own) = (object.base, !SHARED_GLOBALS.contains(&object.base));
        let id = self.insert(object)?;
        self.symbol_objects.insert(symbol, id);
        if is_own {
            let place = self.globals_by_address.partition_point(|&(earlier, _)| earlier < base);
            self.globals_by_address.insert(place, (base, id));
        }
        Ok(id)
    }

    fn label(&mut self, address: Const) -> Result<ObjectId> {
        if let Some(&id) = self.symbol_objects.get(&address) {
            return Ok(id);
        }
        let mut object = Object::new(ObjectKind::Label(address), self.globals.take(1, 1)?, 1, Fill::Zero);
        object.is_constant = true;
        self.insert_symbol(address, object)
    }

    /// Appends the words of `constant`, whose type must have a shape.
    pub(crate) fn evaluate(&mut self, shapes: &Shapes, constant: Const, out: &mut Vec<Word>) -> Result<()> {
        let cx = self.symbols.cx();
        let ty = cx.const_type(constant);
        if ty.is_aggregate() {
            for index in 0..cx.element_count(ty).unwrap_or(0) {
                self.evaluate(shapes, cx.const_element(constant, index).ok_or(UNSUPPORTED)?, out)?;
            }
            return Ok(());
        }
        let Part { scalar, lanes, .. } = shapes.part(ty)?;
        for index in 0..lanes {
            let start = out.len();
            out.resize(start + scalar.words() as usize, Word::POISON);
            self.lane_of(constant, index)?.write(&mut out[start..]);
        }
        Ok(())
    }

    /// A scalar constant, or one lane of a vector.
    fn lane_of(&mut self, constant: Const, index: u32) -> Result<Lane> {
        let symbols = self.symbols;
        let scalar = Scalar::of(symbols, symbols.scalar_type(symbols.const_type(constant)))?;
        let width = scalar.width;
        let object = match symbols.const_kind(constant) {
            ConstKind::Int(bits) => return Ok(Lane::known(bits)),
            ConstKind::Float(number) => return Ok(Lane::from_float(number)),
            ConstKind::Zero | ConstKind::Metadata(_) | ConstKind::InlineAsm(_) => {
                return Ok(Lane::known(Int::zero(width)));
            }
            ConstKind::Poison => return Ok(Lane::poison(width)),
            ConstKind::Undef => {
                let bits = Int::from_le_bytes(width, &[Byte::undef().bits; 16]);
                return Ok(Lane { unknown: Int::all_ones(width), state: State::UNDEF, ..Lane::known(bits) });
            }
            ConstKind::Splat(lane) => return self.lane_of(lane, 0),
            ConstKind::Aggregate(lanes) => return self.lane_of(lanes[index as usize], 0),
            ConstKind::Expr(expr) => return self.expression(expr, scalar, index),
            ConstKind::BlockAddress(_) => self.label(constant)?,
            ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global) => {
                match symbols.global(global).kind {
                    GlobalKind::Alias(target) if !symbols.is_interposable(global) => return self.lane_of(target, 0),
                    GlobalKind::Alias(target) if self.outside.is_none() => return self.lane_of(target, 0),
                    // A whole program is linked with nothing else.
                    _ if self.encoding.mode == Mode::Program
                        && symbols.global(global).linkage == Linkage::ExternWeak =>
                    {
                        return Ok(Lane::known(Int::zero(width)));
                    }
                    _ => self.global(global)?,
                }
            }
            ConstKind::Bytes(_) | ConstKind::PtrAuth(_) => return Err(UNSUPPORTED),
        };
        Ok(Lane::from_word(self.pointer_to(object, width), width))
    }

    /// One lane of an expression. Its flags are ignored: that a constant breaks them is known before any pass runs.
    fn expression(&mut self, expr: &ConstExpr, result: Scalar, index: u32) -> Result<Lane> {
        let cx = self.symbols.cx();
        let first_type = cx.const_type(expr.operands[0]);
        let operand = Scalar::of(cx, cx.scalar_type(first_type))?;
        let op = match expr.op {
            ExprOp::Binary(op) => LaneOp::Binary(op),
            ExprOp::Cast(planish_ir::CastOp::BitCast) if operand.width == result.width => {
                return self.lane_of(expr.operands[0], index);
            }
            ExprOp::Cast(op) if op != planish_ir::CastOp::BitCast => LaneOp::Cast(op),
            ExprOp::Gep { source, .. } => {
                let lane = |&operand: &Const| match cx.const_type(operand).is_vector() {
                    true => cx.const_element(operand, index.into()),
                    false => Some(operand),
                };
                let offset = cx.gep_offset(source, expr.operands[1..].iter().map(lane), result.width);
                let base = self.lane_of(expr.operands[0], index)?;
                let is_null = base.is_known() && base.bits.is_zero() && operand.ty == Type::PTR;
                let provenance =
                    if is_null { Provenance { object: ObjectId::NOTHING, basis: 0 } } else { base.provenance };
                return Ok(Lane { bits: base.bits.add(&offset.ok_or(UNSUPPORTED)?), provenance, ..base });
            }
            _ => return Err(UNSUPPORTED),
        };
        let args: Result<SmallVec<[Lane; 2]>> = expr.operands.iter().map(|&arg| self.lane_of(arg, index)).collect();
        let operation = Operation::new(op, planish_ir::Flags::empty(), operand, result);
        Evaluator::new(self.encoding.mode).apply(&operation, &args?)
    }

    /// Writes the bytes of `constant` from offset `start` on over `out`, which starts as zeros.
    pub(super) fn write_constant(&mut self, constant: Const, start: u64, out: &mut [Byte]) -> Result<()> {
        let cx = self.symbols.cx();
        let end = start + out.len() as u64;
        let mut pending = vec![(constant, 0)];
        while let Some((constant, offset)) = pending.pop() {
            let ty = cx.const_type(constant);
            let overlap = offset.max(start)..end.min(offset + cx.store_size(ty).min);
            if overlap.is_empty() {
                continue;
            }
            let window = &mut out[(overlap.start - start) as usize..(overlap.end - start) as usize];
            let skipped = overlap.start - offset;
            match (cx.const_kind(constant), cx.type_kind(ty)) {
                (ConstKind::Zero, _) => {}
                (ConstKind::Undef, _) => window.fill(Byte::undef()),
                (ConstKind::Poison, _) => window.fill(Byte::of(Word::POISON, 0, 1)),
                (ConstKind::Bytes(text), _) => {
                    window.iter_mut().zip(&text[skipped as usize..]).for_each(|(byte, &bits)| *byte = Byte::new(bits));
                }
                (ConstKind::Aggregate(elements), TypeKind::Array(array)) => {
                    let stride = cx.alloc_size(array.element).min;
                    let indices = skipped / stride..(overlap.end - offset).div_ceil(stride);
                    pending.extend(indices.map(|index| (elements[index as usize], offset + index * stride)));
                }
                (ConstKind::Aggregate(fields), TypeKind::Struct(_)) => {
                    let offsets = &cx.struct_layout(ty).ok_or(UNSUPPORTED)?.offsets;
                    let first = offsets.partition_point(|&field| field <= skipped).saturating_sub(1);
                    let fields = fields.iter().zip(offsets).skip(first).map(|(&field, at)| (field, offset + at));
                    pending.extend(fields.take_while(|&(_, at)| at < end));
                }
                _ => {
                    let shapes = Shapes::new(cx, 1);
                    let (part, mut words) = (shapes.part(ty)?, Vec::new());
                    self.evaluate(&shapes, constant, &mut words)?;
                    let mut bytes = vec![Byte::undef(); part.bits().div_ceil(8) as usize];
                    self.encoding.encode_part(part, &words, &mut bytes);
                    window.copy_from_slice(&bytes[skipped as usize..][..window.len()]);
                }
            }
        }
        Ok(())
    }
}
