//! Constant folding: what an instruction gives when its operands are constants.
//!
//! The arithmetic itself is the [`Context`](planish_ir::Context)'s. This adds what needs the data layout,
//! the module's globals or the function's attributes.

mod address;
mod compare;
mod intrinsic;
mod load;

pub(crate) use address::ConstAddress;
use planish_ir::{
    AttrKind, BinOp, CastOp, Const, ConstKind, ExprOp, Flags, Float, FloatKind, Global, Int, Op, Symbols, Type,
};

/// Changing one element copies them all, so longer aggregates and vectors are left to run time.
const MAX_REBUILT_ELEMENTS: u64 = 512;

/// How deep a new element may reach into an aggregate.
const MAX_REBUILT_DEPTH: usize = 64;

/// The most constants that a new expression may be made of. Expressions print as trees, so sharing does not help.
const MAX_EXPRESSION_SIZE: u32 = 32;

/// Folds operations as they would run in one function.
///
/// Every result refines the operation. In particular, one that violates its `nsw` or `exact` flag gives the
/// wrapped value rather than poison.
#[doc(alias("ConstantFolding", "TargetFolder"))]
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    symbols: &'a Symbols,
    function: Global,
}

impl<'a> Folder<'a> {
    /// A folder for the instructions of `function`.
    #[inline]
    #[track_caller]
    pub fn new(symbols: &'a Symbols, function: Global) -> Self {
        Folder { symbols, function }
    }

    /// The result, of type `ty`, of `op` on `operands`. Only an operation with no side effect folds.
    #[doc(alias = "ConstantFoldInstruction")]
    #[track_caller]
    pub fn fold(&self, op: Op, flags: Flags, ty: Type, operands: &[Const]) -> Option<Const> {
        self.symbols.assert_owns_all(operands);
        let cx = self.symbols.cx();
        let result = match (op, operands) {
            (Op::Binary(op), &[a, b]) => self.binary(op, a, b),
            (Op::FNeg, &[value]) => self.negate(value),
            (Op::Cast(op), &[value]) => self.cast(op, value, ty),
            (Op::ICmp(predicate), &[a, b]) => self.icmp(predicate, a, b),
            (Op::FCmp(predicate), &[a, b]) => self.fcmp(predicate, a, b),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::Gep(source), &[base, ref indices @ ..]) => self.gep(source, flags, ty, base, indices),
            (Op::Load(access), &[address]) if access.is_unordered() => return self.load(address, ty),
            (Op::ExtractValue(path), &[aggregate]) => return self.extract_value(aggregate, cx.path_indices(path)),
            (Op::InsertValue(path), &[aggregate, value]) => self.insert_value(aggregate, value, cx.path_indices(path)),
            (Op::ExtractElement, _) => self.vector_op(ExprOp::ExtractElement, ty, operands),
            (Op::InsertElement, _) => self.vector_op(ExprOp::InsertElement, ty, operands),
            (Op::ShuffleVector, _) => self.vector_op(ExprOp::ShuffleVector, ty, operands),
            (Op::Call(info, _), &[ref args @ .., callee]) => {
                self.intrinsic(self.plain_intrinsic(info, callee)?, ty, args)
            }
            _ => None,
        };
        result.filter(|&result| self.is_small(result, &mut { MAX_EXPRESSION_SIZE }))
    }

    fn is_small(&self, constant: Const, budget: &mut u32) -> bool {
        let operands = self.symbols.const_operands(constant);
        if self.symbols.as_expr(constant).is_none() {
            let is_lane_small = |&lane| self.is_small(lane, &mut budget.clone());
            return !self.symbols.const_type(constant).is_vector() || operands.iter().all(is_lane_small);
        }
        operands.iter().all(|&operand| {
            *budget = budget.saturating_sub(1);
            *budget > 0 && self.is_small(operand, budget)
        })
    }

    /// Whether the function may change the rounding mode or read exception flags.
    pub(crate) fn is_strict(&self) -> bool {
        self.symbols.function_attrs(self.function).has(self.symbols, AttrKind::StrictFp)
    }

    /// Whether the function computes with the denormals of `kind`, rather than flushing them to zero.
    pub(crate) fn keeps_denormals(&self, kind: FloatKind) -> bool {
        let attrs = self.symbols.function_attrs(self.function).function(self.symbols);
        let for_kind = attrs.string(self.symbols, "denormal-fp-math-f32").filter(|_| kind == FloatKind::Float);
        let mode = for_kind.or_else(|| attrs.string(self.symbols, "denormal-fp-math"));
        mode.is_none_or(|mode| mode == "ieee" || mode == "ieee,ieee")
    }

    /// Whether arithmetic that involves `numbers`, as operands or result, follows IEEE 754's defaults.
    fn is_default_arithmetic(&self, numbers: &[Const]) -> bool {
        let mut floats = numbers.iter().filter_map(|&number| self.symbols.as_float(number));
        !self.is_strict() && floats.all(|number| !number.is_denormal() || self.keeps_denormals(number.kind()))
    }

    /// `a op b`.
    #[doc(alias = "ConstantFoldBinaryOpOperands")]
    #[track_caller]
    pub fn binary(&self, op: BinOp, a: Const, b: Const) -> Option<Const> {
        self.symbols.assert_owns_all(&[a, b]);
        let cx = self.symbols.cx();
        if op.is_float() {
            let lane = |[a, b]: [Const; 2]| {
                cx.const_binary(op, a, b).filter(|&result| self.is_default_arithmetic(&[a, b, result]))
            };
            return cx.map_lanes(cx.const_type(a), [a, b], lane);
        }
        if op == BinOp::Sub
            && let Some(distance) = self.address_difference(a, b)
        {
            return Some(cx.const_int(distance));
        }
        cx.const_binary(op, a, b)
    }

    fn negate(&self, value: Const) -> Option<Const> {
        let cx = self.symbols.cx();
        cx.map_lanes(cx.const_type(value), [value], |[lane]| match cx.as_float(lane) {
            Some(number) => Some(cx.const_float(number.negated())),
            None => cx.is_undef_or_poison(lane).then_some(lane),
        })
    }

    /// `value` converted to `ty`.
    #[doc(alias = "ConstantFoldCastOperand")]
    #[track_caller]
    pub fn cast(&self, op: CastOp, value: Const, ty: Type) -> Option<Const> {
        self.symbols.assert_owns(value);
        self.symbols.assert_owns(ty);
        let cx = self.symbols.cx();
        let lane_type = cx.scalar_type(ty);
        match op {
            // A tile may not be passed as a constant.
            _ if ty == Type::X86_AMX => None,
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::IntToPtr | CastOp::AddrSpaceCast => {
                cx.const_cast(op, value, ty)
            }
            CastOp::PtrToInt | CastOp::PtrToAddr => match (self.integer_address(value), ty.int_width()) {
                (Some(address), Some(width)) => Some(cx.const_int(address.zext(width))),
                _ => cx.const_cast(op, value, ty),
            },
            CastOp::BitCast => self.regroup_lanes(value, ty).or_else(|| cx.const_cast(op, value, ty)),
            _ => cx.map_lanes(ty, [value], |[lane]| {
                cx.const_cast(op, lane, lane_type).filter(|&result| self.is_default_arithmetic(&[lane, result]))
            }),
        }
    }

    /// A `bitcast` to or from a vector of numbers. Lane 0 has the lowest address.
    fn regroup_lanes(&self, value: Const, ty: Type) -> Option<Const> {
        let cx = self.symbols.cx();
        let from = cx.const_type(value);
        let count = |ty: Type| if ty.is_vector() { cx.element_count(ty) } else { Some(1) };
        let (from_count, to_count) = (count(from)? as u32, count(ty)? as u32);
        let width = cx.size_in_bits(ty).fixed().filter(|&bits| bits <= 8 * MAX_REBUILT_ELEMENTS)? as u32;
        let shift = |lane: u32, count: u32| {
            width / count * if cx.data_layout().is_big_endian() { count - 1 - lane } else { lane }
        };

        let mut bits = Int::zero(width);
        for index in 0..from_count {
            let lane = if from.is_vector() { cx.const_element(value, index.into())? } else { value };
            bits = bits.or(&self.bits_of(lane)?.zext(width).shl(shift(index, from_count)));
        }
        let lane = |index| self.number_with_bits(cx.scalar_type(ty), &bits.lshr(shift(index, to_count)));
        let lanes: Vec<Const> = (0..to_count).map(lane).collect::<Option<_>>()?;
        Some(if ty.is_vector() { cx.aggregate(ty, &lanes) } else { lanes[0] })
    }

    /// The bits of a scalar number, other than a `ppc_fp128`, whose halves ignore the byte order.
    fn bits_of(&self, number: Const) -> Option<Int> {
        match self.symbols.const_kind(number) {
            ConstKind::Int(bits) => Some(bits),
            ConstKind::Float(number) if number.kind() != FloatKind::PpcFp128 => {
                Some(Int::from_u128(number.kind().bits(), number.bits()))
            }
            _ => None,
        }
    }

    /// The inverse of [`Self::bits_of`], from the low end of `bits`.
    fn number_with_bits(&self, ty: Type, bits: &Int) -> Option<Const> {
        Some(match ty.float_kind() {
            Some(FloatKind::PpcFp128) => return None,
            Some(kind) => self.symbols.const_float(Float::from_bits(kind, bits.trunc(kind.bits()).to_u128()?)),
            None => self.symbols.const_int(bits.trunc(ty.int_width()?)),
        })
    }

    fn select(&self, condition: Const, a: Const, b: Const) -> Option<Const> {
        let cx = self.symbols.cx();
        let choose = |[condition, a, b]: [Const; 3]| match cx.const_kind(condition) {
            ConstKind::Poison => Some(cx.poison(cx.const_type(a))),
            ConstKind::Undef => Some(if cx.is_undef_or_poison(a) { a } else { b }),
            _ => condition.as_bool().map(|holds| if holds { a } else { b }),
        };
        if cx.const_type(condition).is_vector() {
            cx.map_lanes(cx.const_type(a), [condition, a, b], choose)
        } else {
            choose([condition, a, b])
        }
    }

    fn vector_op(&self, op: ExprOp, ty: Type, operands: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        if cx.element_count(ty).is_some_and(|len| ty.is_vector() && len > MAX_REBUILT_ELEMENTS) {
            return None;
        }
        // A scalable splat is built by inserting into lane 0, which must be an expression for the shuffle to fold.
        let starts_splat = op == ExprOp::InsertElement && cx.is_undef_or_poison(operands[0]) && cx.is_zero(operands[2]);
        let result = cx.const_expr(op.clone(), Flags::empty(), ty, operands);
        (starts_splat || cx.as_expr(result).is_none_or(|expr| expr.op != op)).then_some(result)
    }

    fn extract_value(&self, aggregate: Const, path: &[u32]) -> Option<Const> {
        path.iter().try_fold(aggregate, |outer, &index| self.symbols.const_element(outer, index.into()))
    }

    /// Whether `constant` has at most `depth` levels of operands, and fewer than `budget` of them in all.
    fn fits(&self, constant: Const, depth: usize, budget: &mut u64) -> bool {
        self.symbols.const_operands(constant).iter().all(|&operand| {
            *budget = budget.saturating_sub(1);
            depth > 0 && *budget > 0 && self.fits(operand, depth - 1, budget)
        })
    }

    fn insert_value(&self, aggregate: Const, value: Const, path: &[u32]) -> Option<Const> {
        let cx = self.symbols.cx();
        // Each insertion could otherwise double the constant's spelling, or nest it deeper than can be read back.
        if !self.fits(value, MAX_REBUILT_DEPTH.checked_sub(path.len())?, &mut { MAX_REBUILT_ELEMENTS }) {
            return None;
        }
        let mut enclosing = vec![aggregate];
        for &index in path {
            enclosing.push(cx.const_element(*enclosing.last()?, index.into())?);
        }
        path.iter().zip(enclosing).rev().try_fold(value, |inner, (&index, outer)| {
            let ty = cx.const_type(outer);
            let len = cx.element_count(ty).filter(|&len| len <= MAX_REBUILT_ELEMENTS)?;
            let element = |at| if at == u64::from(index) { Some(inner) } else { cx.const_element(outer, at) };
            Some(cx.aggregate(ty, &(0..len).map(element).collect::<Option<Vec<_>>>()?))
        })
    }
}
