//! Constant expressions: the few operations that LLVM still allows on addresses known only at link time.

use super::{Const, ConstKind, Payload};
use crate::{BinOp, CastOp, Context, Flags, Int, Type};

/// An operation on constants that could not be folded.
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
    /// The constant that `op` gives for well-typed `operands`, where `ty` is the result's type.
    pub fn const_expr(&self, op: ExprOp, flags: Flags, ty: Type, operands: &[Const]) -> Const {
        let expr = ConstExpr { op, flags, operands: operands.into() };
        self.intern_const(ty, &ConstKind::Expr(&expr), || Payload::Expr(Box::new(expr.clone())))
    }
}
