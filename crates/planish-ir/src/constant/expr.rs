//! Constant expressions: the few operations that LLVM still allows on addresses known only at link time.

use super::{Const, ConstKind, Payload};
use crate::{BinOp, CastOp, Context, Flags, Int, Type, print};

/// An operation on constants that could not be folded.
#[doc(alias = "ConstantExpr")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstExpr {
    /// The operation.
    pub op: ExprOp,
    /// Its wrap or `inbounds` flags.
    pub flags: Flags,
    /// The operands, in the order of the matching instruction.
    pub operands: Box<[Const]>,
}

/// The operation of a [`ConstExpr`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprOp {
    /// `add`, `sub` or `xor`.
    Binary(BinOp),
    /// `trunc`, `ptrtoint`, `ptrtoaddr`, `inttoptr`, `bitcast` or `addrspacecast`.
    Cast(CastOp),
    /// `getelementptr`
    Gep {
        /// The type that the indices walk.
        source: Type,
        /// `inrange(start, end)`: the byte offsets from the result that may be accessed.
        in_range: Option<(Int, Int)>,
    },
    /// `extractelement`
    ExtractElement,
    /// `insertelement`
    InsertElement,
    /// `shufflevector`
    ShuffleVector,
}

impl ExprOp {
    /// Whether LLVM 22 allows this operation in a constant.
    pub fn is_allowed(&self) -> bool {
        use CastOp::*;
        match self {
            Self::Binary(op) => matches!(op, BinOp::Add | BinOp::Sub | BinOp::Xor),
            Self::Cast(op) => matches!(op, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast),
            _ => true,
        }
    }
}

impl Context {
    /// The constant that `op` gives for `operands`, which must be well typed, where `ty` is the result's type.
    /// It is folded as far as that is possible without a data layout, and is often no expression at all.
    #[track_caller]
    pub fn const_expr(&self, op: ExprOp, flags: Flags, ty: Type, operands: &[Const]) -> Const {
        self.assert_owns(ty);
        self.assert_owns_all(operands);
        if let ExprOp::Gep { source, .. } = op {
            self.assert_owns(source);
        }
        if let Err(rule) = self.check_expr(&op, ty, operands) {
            let operands: Vec<_> = operands.iter().map(|&part| print::typed_constant(self, part).to_string()).collect();
            let (operands, ty) = (operands.join(", "), print::ty(self, ty));
            panic!("ill-typed constant expression: {rule}.\n  operands: {operands}\n  result: {ty}");
        }
        self.unchecked_const_expr(op, flags, ty, operands)
    }

    /// [`Self::const_expr`], for a caller that has checked the types.
    #[doc(hidden)]
    pub fn unchecked_const_expr(&self, op: ExprOp, flags: Flags, ty: Type, operands: &[Const]) -> Const {
        self.fold_expr(&op, ty, operands).unwrap_or_else(|| self.unfolded_expr(op, flags, ty, operands))
    }

    pub(super) fn unfolded_expr(&self, op: ExprOp, flags: Flags, ty: Type, operands: &[Const]) -> Const {
        let mut expr = ConstExpr { op, flags, operands: operands.into() };
        if let ExprOp::Gep { source, .. } = expr.op
            && ty.is_vector()
        {
            self.normalize_vector_indices(source, ty, &mut expr.operands[1..]);
        }
        self.intern_const(ty, &ConstKind::Expr(&expr), || Payload::Expr(Box::new(expr.clone())))
    }

    /// In a `getelementptr` of type `shape`, makes field numbers scalars and all other indices vectors.
    fn normalize_vector_indices(&self, source: Type, shape: Type, indices: &mut [Const]) {
        let mut outer = Some(self.unchecked_array_type(source, 0));
        for index in indices {
            let index_type = self.const_type(*index);
            if outer.is_some_and(Type::is_struct) {
                *index = self.splat_value(*index).unwrap_or(*index);
            } else if !index_type.is_vector() {
                *index = self.splat(self.with_scalar_type(shape, index_type), *index);
            }
            outer = outer.and_then(|outer| self.element_type(outer, self.as_u64(*index).unwrap_or(0)));
        }
    }
}
