//! A block of constants, the module's or a function's.

use std::ops::Range;

use planish_ir::{Const, Context, ExprOp, Flags, Float, FloatKind, InlineAsm, Int, Op, TargetProperties, Type};
use rustc_hash::FxHashMap;

use super::error::{Fault, Result, require};
use super::fields::{Fields, narrow};
use super::module::Tables;
use super::operators;
use super::types::has_values;
use super::values::{Defined, Extent, Retired, ValueTable};
use crate::bitstream::{BlockSpan, decode_signed};
use crate::codes::constant as code;
use crate::metadata_layout::decode_wide_int;

/// How deep constants may lie inside one another.
const MAX_DEPTH: u32 = 768;

/// The levels that anything but an aggregate counts for, as it does in text.
const EXPRESSION_DEPTH: u32 = 3;

/// How many constants and types the spelling of one constant may hold, beyond one for each bit of the file. A record
/// names its operands by id, so a few can double again and again.
const MAX_SIZE: u64 = 1 << 27;

const WRONG_TYPE: &str = "a constant does not fit the type that it is given";

/// What is to be made of a constant's operands.
enum Recipe {
    Aggregate,
    /// An operation and the bits of its flags.
    Expr(Op, u64),
    /// A `getelementptr` with `inrange`.
    RangedGep(Type, u64, Box<(Int, Int)>),
    BlockAddress(u32),
    DsoLocalEquivalent,
    NoCfi,
    PtrAuth,
}

/// A constant with operands, which may come later in the block.
struct Composite {
    id: u32,
    ty: Type,
    type_size: u32,
    recipe: Recipe,
    operands: Range<usize>,
}

struct ConstantReader<'a, 'outer> {
    cx: &'a Context,
    tables: &'a Tables<'a>,
    values: &'a mut ValueTable<'outer>,
    /// The type of the records that follow.
    ty: Type,
    /// How many types its spelling holds.
    type_size: u32,
    composites: Vec<Composite>,
    operand_ids: Vec<u32>,
    scratch: Vec<Const>,
}

/// Adds the constants of the block `span` to `values`.
pub(super) fn read(cx: &Context, tables: &Tables, span: BlockSpan, values: &mut ValueTable) -> Result<()> {
    let (composites, operand_ids, scratch) = Default::default();
    let mut reader =
        ConstantReader { cx, tables, values, ty: Type::I32, type_size: 1, composites, operand_ids, scratch };
    tables.stream.records(span, |code, mut fields| {
        reader.record(code, &mut fields)?;
        fields.end()
    })?;
    reader.build_composites().map_err(|fault| fault.at_end_of(span))
}

impl ConstantReader<'_, '_> {
    #[inline]
    fn record(&mut self, code: u32, fields: &mut Fields) -> Result<()> {
        let (cx, ty) = (self.cx, self.ty);
        let size = u64::from(self.type_size) + fields.len() as u64;
        let constant = match code {
            code::SET_TYPE => {
                let id = fields.next()?;
                (self.ty, self.type_size) = (self.tables.types.get(id)?, self.tables.types.size(id)?);
                return require(has_values(self.ty), "constants are given a type that has no values");
            }
            code::UNDEF => cx.undef(ty),
            code::POISON => cx.poison(ty),
            code::NULL => {
                let has_zero = cx.target_properties(ty).is_none_or(|has| has.contains(TargetProperties::ZERO_INIT));
                require(has_zero, WRONG_TYPE)?;
                self.tables.stream.spend_on_int(ty.int_width().unwrap_or(0).into())?;
                cx.zero(ty)
            }
            code::INTEGER => {
                self.int_width()?;
                cx.int(ty, decode_signed(fields.next()?))
            }
            code::WIDE_INTEGER => {
                let value = decode_wide_int(self.int_width()?, fields.rest()).ok_or(WRONG_TYPE)?;
                cx.splat(ty, cx.const_int(value))
            }
            code::FLOAT => cx.splat(ty, cx.const_float(float(cx.scalar_type(ty), fields)?)),
            code::STRING | code::C_STRING => {
                let mut bytes = fields.text()?;
                bytes.extend((code == code::C_STRING).then_some(0));
                self.of_current_type(cx.bytes(&bytes))?
            }
            code::DATA => self.data(fields.rest())?,
            code::INLINE_ASM => self.inline_asm(fields)?,
            _ => return self.composite(code, fields),
        };
        self.values.push(constant);
        if ty.is_composite() {
            self.values.set_extent(self.values.next_id() - 1, Extent { depth: 0, size });
        }
        Ok(())
    }

    #[inline]
    fn int_width(&self) -> Result<u64> {
        let width = self.cx.scalar_type(self.ty).int_width().ok_or(WRONG_TYPE)?.into();
        self.tables.stream.spend_on_int(width).map(|()| width)
    }

    fn of_current_type(&self, constant: Const) -> Result<Const> {
        require(self.cx.const_type(constant) == self.ty, WRONG_TYPE).map(|()| constant)
    }

    /// An array or vector of numbers, given by their bits.
    fn data(&mut self, elements: &[u64]) -> Result<Const> {
        let cx = self.cx;
        let element = cx.element_type(self.ty, 0).ok_or(WRONG_TYPE)?;
        self.scratch.clear();
        match (element.int_width(), element.float_kind()) {
            (Some(..=64), _) => self.scratch.extend(elements.iter().map(|&bits| cx.int(element, bits as i64))),
            (_, Some(kind)) if kind.bits() <= 64 => {
                self.scratch.extend(elements.iter().map(|&bits| cx.const_float(Float::from_bits(kind, bits.into()))));
            }
            _ => return Err(WRONG_TYPE.into()),
        }
        require(cx.elements_fit(self.ty, &self.scratch), WRONG_TYPE)?;
        Ok(cx.aggregate(self.ty, &self.scratch))
    }

    fn inline_asm(&self, fields: &mut Fields) -> Result<Const> {
        let (signature, flags) = (self.tables.types.next(fields)?, fields.next()?);
        require(signature.is_function(), "inline assembly does not have a function type")?;
        if flags >> 4 != 0 {
            return Err(Fault::unknown("kind of inline assembly", flags));
        }
        self.of_current_type(self.cx.inline_asm(&InlineAsm {
            signature,
            template: self.cx.intern(fields.counted_text()?),
            constraints: self.cx.intern(fields.counted_text()?),
            side_effects: flags & 1 != 0,
            align_stack: flags & 2 != 0,
            intel_dialect: flags & 4 != 0,
            may_unwind: flags & 8 != 0,
        }))
    }

    /// Notes a constant that has operands. Where a record gives their types, those are redundant.
    fn composite(&mut self, code: u32, fields: &mut Fields) -> Result<()> {
        let start = self.operand_ids.len();
        let recipe = match code {
            code::AGGREGATE => self.operands(fields, fields.len()).map(|()| Recipe::Aggregate)?,
            code::UNARY => {
                let op = operators::unary(fields.next()?)?;
                self.operands(fields, 1)?;
                Recipe::Expr(op, 0)
            }
            code::BINARY => {
                let op = operators::binary(self.cx, fields.next()?, self.ty)?;
                self.operands(fields, 2)?;
                Recipe::Expr(op, fields.or_zero())
            }
            code::CAST => {
                let op = operators::cast(fields.next()?)?;
                self.typed_operand(fields)?;
                Recipe::Expr(op, 0)
            }
            code::COMPARE => {
                self.typed_operand(fields)?;
                self.operands(fields, 1)?;
                Recipe::Expr(operators::comparison(fields.next()?)?, 0)
            }
            code::SELECT => self.operands(fields, 3).map(|()| Recipe::Expr(Op::Select, 0))?,
            code::EXTRACT_ELEMENT => {
                self.typed_operand(fields)?;
                self.typed_operand(fields)?;
                Recipe::Expr(Op::ExtractElement, 0)
            }
            code::INSERT_ELEMENT => {
                self.operands(fields, 2)?;
                self.typed_operand(fields)?;
                Recipe::Expr(Op::InsertElement, 0)
            }
            code::SHUFFLE => self.operands(fields, 3).map(|()| Recipe::Expr(Op::ShuffleVector, 0))?,
            code::RESIZING_SHUFFLE => {
                self.typed_operand(fields)?;
                self.operands(fields, 2)?;
                Recipe::Expr(Op::ShuffleVector, 0)
            }
            code::GEP
            | code::GEP_WITH_INRANGE
            | code::GEP_OLD
            | code::INBOUNDS_GEP_OLD
            | code::GEP_WITH_INRANGE_INDEX_OLD => self.gep(code, fields)?,
            code::BLOCK_ADDRESS => {
                self.typed_operand(fields)?;
                Recipe::BlockAddress(fields.next_u32()?)
            }
            code::DSO_LOCAL_EQUIVALENT => self.typed_operand(fields).map(|()| Recipe::DsoLocalEquivalent)?,
            code::NO_CFI => self.typed_operand(fields).map(|()| Recipe::NoCfi)?,
            code::PTR_AUTH => self.operands(fields, 4).map(|()| Recipe::PtrAuth)?,
            code::PTR_AUTH2 => self.operands(fields, 5).map(|()| Recipe::PtrAuth)?,
            _ => return Err(Fault::unknown("record code", code)),
        };
        let operands = start..self.operand_ids.len();
        self.composites.push(Composite {
            id: self.values.reserve(),
            ty: self.ty,
            type_size: self.type_size,
            recipe,
            operands,
        });
        Ok(())
    }

    fn gep(&mut self, code: u32, fields: &mut Fields) -> Result<Recipe> {
        let source = self.tables.types.next(fields)?;
        let flags = match code {
            code::GEP_OLD => 0,
            code::INBOUNDS_GEP_OLD => 1,
            // The old `inrange` marked an index. It was only a hint, and LLVM 22 does not convert it either.
            code::GEP_WITH_INRANGE_INDEX_OLD => fields.next()? & 1,
            _ => fields.next()?,
        };
        let recipe = if code == code::GEP_WITH_INRANGE {
            let width = fields.next()?;
            Recipe::RangedGep(source, flags, Box::new(fields.range(width, &self.tables.stream)?))
        } else {
            Recipe::Expr(Op::Gep(source), flags)
        };
        self.typed_operand(fields)?;
        while !fields.is_empty() {
            self.typed_operand(fields)?;
        }
        Ok(recipe)
    }

    fn operands(&mut self, fields: &mut Fields, count: usize) -> Result<()> {
        fields.take(count as u64)?.rest().iter().try_for_each(|&id| narrow(id).map(|id| self.operand_ids.push(id)))
    }

    fn typed_operand(&mut self, fields: &mut Fields) -> Result<()> {
        self.tables.types.next(fields)?;
        self.operands(fields, 1)
    }

    /// Builds each composite after its operands.
    fn build_composites(&mut self) -> Result<()> {
        let (composites, operand_ids) = (std::mem::take(&mut self.composites), std::mem::take(&mut self.operand_ids));
        let index_of: FxHashMap<u32, usize> = composites.iter().map(|composite| composite.id).zip(0..).collect();
        let mut stack = Vec::new();
        for (root, composite) in composites.iter().enumerate() {
            stack.extend((self.values.extent(composite.id).depth == 0).then_some((root, 0)));
            while let Some((index, next)) = stack.pop() {
                let operands = &operand_ids[composites[index].operands.clone()];
                if stack.len() > MAX_DEPTH as usize {
                    return Err(too_deep());
                }
                let unbuilt = |id: &u32| index_of.get(id).filter(|_| self.values.extent(*id).depth == 0);
                match (next..).zip(&operands[next..]).find_map(|(at, id)| Some((at, *unbuilt(id)?))) {
                    Some((at, inner)) => stack.extend([(index, at + 1), (inner, 0)]),
                    None => {
                        self.measure(&composites[index], operands)?;
                        self.build(&composites[index], operands)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn measure(&mut self, composite: &Composite, operand_ids: &[u32]) -> Result<()> {
        let levels = if matches!(composite.recipe, Recipe::Aggregate) { 1 } else { EXPRESSION_DEPTH };
        let mut extent = Extent { depth: levels, size: u64::from(composite.type_size) + 1 };
        for operand in operand_ids.iter().map(|&id| self.values.extent(id)) {
            extent = Extent {
                depth: extent.depth.max(operand.depth + levels),
                size: extent.size.saturating_add(operand.size),
            };
        }
        if extent.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        if extent.size > MAX_SIZE + self.tables.stream.bit_count() {
            return Err(Fault::refused("a constant is too large to be written out in full"));
        }
        self.values.set_extent(composite.id, extent);
        Ok(())
    }

    fn build(&mut self, composite: &Composite, operand_ids: &[u32]) -> Result<()> {
        let Composite { id, ty, ref recipe, .. } = *composite;
        let (op, flag_bits) = match *recipe {
            Recipe::Expr(op, bits) => (Some(op), bits),
            Recipe::RangedGep(source, bits, _) => (Some(Op::Gep(source)), bits),
            _ => (None, 0),
        };
        let flags = op.map_or(Ok(Flags::empty()), |op| operators::flags(self.cx, op, ty, flag_bits))?;
        let is_retired = |&id: &u32| matches!(self.values.get(id), Some(Defined::Retired(_)));
        let has_retired_operand = self.values.has_retired() && operand_ids.iter().any(is_retired);
        let can_expand = op.is_some() || matches!(recipe, Recipe::Aggregate);
        if can_expand && has_retired_operand || op.is_some_and(|op| expr_op(self.cx, op).is_none()) {
            self.values.retire(id, Retired { op, flags, ty, operands: operand_ids.into() });
            return Ok(());
        }
        self.scratch.clear();
        for &id in operand_ids {
            self.scratch.push(self.values.constant(id)?);
        }
        let constant = self.combine(recipe, op, flags, ty)?;
        require(self.cx.const_type(constant) == ty, WRONG_TYPE)?;
        self.values.fill(id, constant);
        Ok(())
    }

    /// Applies `recipe` to the operands in `scratch`.
    fn combine(&mut self, recipe: &Recipe, op: Option<Op>, flags: Flags, ty: Type) -> Result<Const> {
        let (cx, operands) = (self.cx, &mut self.scratch);
        let global = |operands: &[Const]| operands[0].as_global().ok_or("a constant is used where a global belongs");
        Ok(match *recipe {
            Recipe::Aggregate => {
                require(cx.elements_fit(ty, operands), WRONG_TYPE)?;
                cx.aggregate(ty, operands)
            }
            Recipe::BlockAddress(block) => self.tables.addresses.get(cx, global(operands)?, block),
            Recipe::DsoLocalEquivalent => cx.dso_local_equivalent(global(operands)?),
            Recipe::NoCfi => cx.no_cfi(global(operands)?),
            Recipe::PtrAuth => {
                operands.resize(5, cx.zero(Type::PTR));
                let operands: [Const; 5] = std::array::from_fn(|index| operands[index]);
                let [pointer, key, discriminator, address, symbol] = operands.map(|operand| cx.const_type(operand));
                let numbers_fit = (key, discriminator) == (Type::I32, Type::I64)
                    && operands[1..3].iter().all(|&number| cx.as_int(number).is_some());
                require(numbers_fit && pointer.is_ptr() && address.is_ptr() && symbol.is_ptr(), WRONG_TYPE)?;
                cx.ptr_auth(operands)
            }
            Recipe::Expr(..) | Recipe::RangedGep(..) => {
                let mut op = op.and_then(|op| expr_op(cx, op)).expect("any other is retired");
                if let (ExprOp::Gep { in_range, .. }, Recipe::RangedGep(_, _, range)) = (&mut op, recipe) {
                    *in_range = Some((**range).clone());
                }
                cx.check_expr(&op, ty, operands)?;
                // Folding may spell out every lane of a vector.
                let lanes = cx.as_vector(ty).map_or(1, |vector| vector.len.min(1 << 16));
                let width = cx.scalar_type(ty).int_width().unwrap_or(64);
                self.tables.stream.spend(u64::from(lanes) * u64::from(width / 8 + 8))?;
                cx.unchecked_const_expr(op, flags, ty, operands)
            }
        })
    }
}

fn too_deep() -> Fault {
    Fault::damaged("a constant contains itself, or is nested too deeply")
}

/// `op` as the operation of a constant expression, if LLVM 22 allows it there.
fn expr_op(cx: &Context, op: Op) -> Option<ExprOp> {
    let op = match op {
        Op::Binary(op) => ExprOp::Binary(op),
        Op::Cast(op) => ExprOp::Cast(op),
        Op::Gep(source) if !cx.is_scalable(source) => ExprOp::Gep { source, in_range: None },
        Op::ExtractElement => ExprOp::ExtractElement,
        Op::InsertElement => ExprOp::InsertElement,
        Op::ShuffleVector => ExprOp::ShuffleVector,
        _ => return None,
    };
    op.is_allowed().then_some(op)
}

fn float(ty: Type, fields: &mut Fields) -> Result<Float> {
    let kind = ty.float_kind().ok_or(WRONG_TYPE)?;
    let first = u128::from(fields.next()?);
    let bits = match kind {
        FloatKind::X86Fp80 => first << 16 | u128::from(fields.next()? as u16),
        FloatKind::Fp128 | FloatKind::PpcFp128 => first | u128::from(fields.next()?) << 64,
        _ => first,
    };
    Ok(Float::from_bits(kind, bits))
}
