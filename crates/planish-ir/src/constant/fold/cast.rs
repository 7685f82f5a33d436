//! Conversions.

use crate::{CastOp, Const, ConstKind, Context, ExprOp, Float, FloatKind, Int, Type};

/// Computing with constants.
impl Context {
    /// `value` converted to `ty`, as an expression if it does not fold and `op` is allowed in one.
    #[doc(alias = "ConstantFoldCastInstruction")]
    #[track_caller]
    pub fn const_cast(&self, op: CastOp, value: Const, ty: Type) -> Option<Const> {
        self.assert_owns(value);
        self.assert_owns(ty);
        self.fold_or_build(ExprOp::Cast(op), ty, &[value])
    }

    pub(super) fn fold_cast(&self, op: CastOp, value: Const, ty: Type) -> Option<Const> {
        use CastOp::*;
        let from = self.const_type(value);
        match self.const_kind(value) {
            _ if op == BitCast && from == ty => Some(value),
            ConstKind::Poison => Some(self.poison(ty)),
            // These cannot give every value of their type.
            ConstKind::Undef if matches!(op, ZExt | SExt | UiToFp | SiToFp) => Some(self.zero(ty)),
            ConstKind::Undef => Some(self.undef(ty)),
            _ if self.is_zero(value) && op != AddrSpaceCast => (ty != Type::X86_AMX).then(|| self.zero(ty)),
            ConstKind::Expr(inner) => {
                let source = inner.operands[0];
                let ExprOp::Cast(first) = inner.op else { return None };
                match (first, op) {
                    (AddrSpaceCast, AddrSpaceCast) if self.const_type(source) == ty => Some(source),
                    (Trunc | PtrToInt, Trunc) | (BitCast, BitCast) | (AddrSpaceCast, AddrSpaceCast) => {
                        self.const_cast(first, source, ty)
                    }
                    _ => None,
                }
            }
            _ if self.lane_count(from) != self.lane_count(ty) => self.fold_reshaping_bitcast(value, ty),
            _ if from.is_vector() => {
                self.map_lanes(ty, [value], |[lane]| self.const_cast(op, lane, self.scalar_type(ty)))
            }
            ConstKind::Int(value) => self.fold_int_cast(op, &value, ty),
            ConstKind::Float(value) => self.fold_float_cast(op, value, ty),
            _ => None,
        }
    }

    fn lane_count(&self, ty: Type) -> Option<u32> {
        self.as_vector(ty).map(|vector| vector.len)
    }

    /// Regrouping bits into other lanes takes the byte order, unless they are all alike.
    fn fold_reshaping_bitcast(&self, value: Const, ty: Type) -> Option<Const> {
        let lane = self.const_kind(self.splat_value(value)?);
        let bits = match lane {
            ConstKind::Int(bits) => bits,
            ConstKind::Float(number) => Int::from_u128(number.kind().bits(), number.bits()),
            _ => return None,
        };
        let from = self.const_type(value);
        if bits.is_all_ones() {
            Some(match self.scalar_type(ty).float_kind() {
                Some(kind) => self.splat(ty, self.const_float(Float::from_bits(kind, u128::MAX))),
                None => self.scalar_type(ty).is_int().then(|| self.int(ty, -1))?,
            })
        } else if !from.is_vector() {
            self.const_cast(CastOp::BitCast, self.splat(self.vector_type(from, 1), value), ty)
        } else {
            None
        }
    }

    fn fold_int_cast(&self, op: CastOp, value: &Int, ty: Type) -> Option<Const> {
        Some(match op {
            CastOp::Trunc | CastOp::ZExt => self.const_int(value.zext(ty.int_width()?)),
            CastOp::SExt => self.const_int(value.sext(ty.int_width()?)),
            CastOp::UiToFp | CastOp::SiToFp => {
                self.const_float(Float::from_int(ty.float_kind()?, value, op == CastOp::SiToFp)?)
            }
            CastOp::BitCast => {
                let kind = ty.float_kind().filter(|&kind| has_portable_bits(kind) || value.is_all_ones())?;
                self.const_float(Float::from_bits(kind, value.to_u128()?))
            }
            _ => return None,
        })
    }

    fn fold_float_cast(&self, op: CastOp, value: Float, ty: Type) -> Option<Const> {
        Some(match op {
            CastOp::FpTrunc | CastOp::FpExt => self.const_float(value.convert(ty.float_kind()?)?),
            CastOp::FpToUi | CastOp::FpToSi => match value.to_int(ty.int_width()?, op == CastOp::FpToSi)? {
                Some(result) => self.const_int(result),
                None => self.poison(ty),
            },
            CastOp::BitCast if has_portable_bits(value.kind()) || value.bits() == u128::MAX => {
                self.const_int(Int::from_u128(ty.int_width()?, value.bits()))
            }
            _ => return None,
        })
    }
}

/// A `ppc_fp128` keeps its larger half first in memory, so its bits as an integer depend on the byte order.
fn has_portable_bits(kind: FloatKind) -> bool {
    kind != FloatKind::PpcFp128
}
