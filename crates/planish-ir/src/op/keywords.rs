//! The operators, predicates and orderings that instructions and constant expressions carry.

use crate::keyword::keywords;

keywords! {
    /// A two-operand arithmetic or bitwise operator. In bitcode, the operand type tells `add` from `fadd`.
    BinOp {
        Add = "add" 0, Sub = "sub" 1, Mul = "mul" 2, UDiv = "udiv" 3, SDiv = "sdiv" 4, URem = "urem" 5,
        SRem = "srem" 6, Shl = "shl" 7, LShr = "lshr" 8, AShr = "ashr" 9, And = "and" 10, Or = "or" 11,
        Xor = "xor" 12, FAdd = "fadd" 0, FSub = "fsub" 1, FMul = "fmul" 2, FDiv = "fdiv" 4, FRem = "frem" 6,
    }
}

impl BinOp {
    /// Whether it works on floating-point numbers.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem)
    }

    /// Whether its operands may be swapped.
    pub const fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul)
    }

    /// Whether it is an integer division or remainder, for which some divisors are undefined behaviour.
    #[inline]
    pub const fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// Whether it is a shift.
    #[inline]
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr)
    }
}

keywords! {
    /// A conversion.
    CastOp {
        Trunc = "trunc" 0, ZExt = "zext" 1, SExt = "sext" 2, FpToUi = "fptoui" 3, FpToSi = "fptosi" 4,
        UiToFp = "uitofp" 5, SiToFp = "sitofp" 6, FpTrunc = "fptrunc" 7, FpExt = "fpext" 8,
        PtrToInt = "ptrtoint" 9, IntToPtr = "inttoptr" 10, BitCast = "bitcast" 11,
        AddrSpaceCast = "addrspacecast" 12, PtrToAddr = "ptrtoaddr" 13,
    }
}

keywords! {
    /// The question that an `icmp` asks.
    IntPredicate {
        Eq = "eq" 32, Ne = "ne" 33, Ugt = "ugt" 34, Uge = "uge" 35, Ult = "ult" 36, Ule = "ule" 37,
        Sgt = "sgt" 38, Sge = "sge" 39, Slt = "slt" 40, Sle = "sle" 41,
    }
}

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    #[doc(alias = "getInversePredicate")]
    #[inline]
    pub const fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate that asks the same of swapped operands.
    #[doc(alias = "getSwappedPredicate")]
    #[inline]
    pub const fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The predicate that orders the same way, with the other signedness. `eq` and `ne` stay as they are.
    #[doc(alias = "getFlippedSignednessPredicate")]
    #[inline]
    pub const fn with_other_sign(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// Whether it is `eq` or `ne`.
    #[inline]
    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// Whether it reads its operands as signed.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    /// Whether it holds for operands that compare as `order`.
    pub const fn holds_for(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ugt | Self::Sgt => order.is_gt(),
            Self::Uge | Self::Sge => order.is_ge(),
            Self::Ult | Self::Slt => order.is_lt(),
            Self::Ule | Self::Sle => order.is_le(),
        }
    }
}

keywords! {
    /// The question that an `fcmp` asks. Its number is a set of outcomes: equal 1, greater 2, less 4, unordered 8.
    FloatPredicate {
        False = "false" 0, Oeq = "oeq" 1, Ogt = "ogt" 2, Oge = "oge" 3, Olt = "olt" 4, Ole = "ole" 5,
        One = "one" 6, Ord = "ord" 7, Uno = "uno" 8, Ueq = "ueq" 9, Ugt = "ugt" 10, Uge = "uge" 11,
        Ult = "ult" 12, Ule = "ule" 13, Une = "une" 14, True = "true" 15,
    }
}

impl FloatPredicate {
    /// The predicate that holds exactly when this one does not.
    #[doc(alias = "getInversePredicate")]
    #[inline]
    pub const fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    /// The predicate that asks the same of swapped operands.
    #[doc(alias = "getSwappedPredicate")]
    #[inline]
    pub const fn swapped(self) -> Self {
        let outcomes = self as usize;
        Self::ALL[outcomes & 9 | (outcomes & 2) << 1 | (outcomes & 4) >> 1]
    }

    /// Whether it holds for operands that compare as `order`; `None` is unordered.
    pub const fn holds_for(self, order: Option<std::cmp::Ordering>) -> bool {
        let outcome = match order {
            Some(std::cmp::Ordering::Equal) => 1,
            Some(std::cmp::Ordering::Greater) => 2,
            Some(std::cmp::Ordering::Less) => 4,
            None => 8,
        };
        self as usize & outcome != 0
    }
}

keywords! {
    /// How an atomic access is ordered with others.
    AtomicOrdering {
        Unordered = "unordered" 1, Monotonic = "monotonic" 2, Acquire = "acquire" 3, Release = "release" 4,
        AcqRel = "acq_rel" 5, SeqCst = "seq_cst" 6,
    }
}

keywords! {
    /// The update that an `atomicrmw` makes.
    RmwOp {
        Xchg = "xchg" 0, Add = "add" 1, Sub = "sub" 2, And = "and" 3, Nand = "nand" 4, Or = "or" 5, Xor = "xor" 6,
        Max = "max" 7, Min = "min" 8, UMax = "umax" 9, UMin = "umin" 10, FAdd = "fadd" 11, FSub = "fsub" 12,
        FMax = "fmax" 13, FMin = "fmin" 14, UIncWrap = "uinc_wrap" 15, UDecWrap = "udec_wrap" 16,
        USubCond = "usub_cond" 17, USubSat = "usub_sat" 18, FMaximum = "fmaximum" 19, FMinimum = "fminimum" 20,
    }
}

impl RmwOp {
    /// Whether it works on floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMax | Self::FMin | Self::FMaximum | Self::FMinimum)
    }
}

keywords! {
    /// The marker before a `call`.
    TailKind { Tail = "tail" 1, MustTail = "musttail" 2, NoTail = "notail" 3, }
}
