//! Making constants, each in its one canonical form.

use super::{Const, ConstKind, InlineAsm, Payload, STORED, Stored};
use crate::{Context, Float, Global, Int, Md, Type, TypeKind, print};

/// Making constants.
impl Context {
    /// `make` must give a payload whose kind is `kind`.
    pub(super) fn intern_const(&self, ty: Type, kind: &ConstKind<'_>, make: impl FnOnce() -> Payload) -> Const {
        let matches = |known: &Stored| known.ty == ty && known.payload.kind() == *kind;
        Const::new(STORED, self.constants.0.intern_with((ty, kind), matches, || self.to_stored(ty, make())))
    }

    fn to_stored(&self, ty: Type, payload: Payload) -> Stored {
        use ConstKind::{BlockAddress, DsoLocalEquivalent, NoCfi};
        let mentions_global = matches!(payload, Payload::Plain(BlockAddress(_) | DsoLocalEquivalent(_) | NoCfi(_)))
            || payload.operands().iter().any(|&operand| self.mentions_global(operand));
        Stored { ty, mentions_global, payload }
    }

    fn plain(&self, ty: Type, kind: ConstKind<'static>) -> Const {
        self.intern_const(ty, &kind, || Payload::Plain(kind.clone()))
    }

    /// `value`, truncated or sign-extended to the integer type `ty`; for a vector type, in every lane.
    #[inline]
    #[track_caller]
    pub fn int(&self, ty: Type, value: i64) -> Const {
        let Some(width) = self.scalar_type(ty).int_width() else {
            self.refuse_type("use `zero` for null, and `const_float` for a float: an integer constant cannot be a", ty)
        };
        self.splat(ty, self.const_int(Int::from_i64(width, value)))
    }

    /// An integer constant, as wide as `value`.
    #[doc(alias = "ConstantInt")]
    #[inline]
    pub fn const_int(&self, value: Int) -> Const {
        let small = value.to_i64().and_then(|signed| Const::small_int(value.width(), signed));
        small.unwrap_or_else(|| self.plain(Type::int(value.width()), ConstKind::Int(value)))
    }

    /// A floating-point constant.
    #[doc(alias = "ConstantFP")]
    pub fn const_float(&self, value: Float) -> Const {
        self.plain(Type::float(value.kind()), ConstKind::Float(value))
    }

    /// The value of `ty` whose bits are all zero: `0`, `0.0`, `null`, `none` or `zeroinitializer`.
    #[doc(alias = "getNullValue")]
    #[track_caller]
    pub fn zero(&self, ty: Type) -> Const {
        match self.type_kind(ty) {
            TypeKind::Int(width) => self.const_int(Int::zero(width)),
            TypeKind::Float(kind) => self.const_float(Float::from_bits(kind, 0)),
            _ => self.plain(ty, ConstKind::Zero),
        }
    }

    /// `undef`
    #[doc(alias = "UndefValue")]
    #[track_caller]
    pub fn undef(&self, ty: Type) -> Const {
        self.assert_owns(ty);
        self.plain(ty, ConstKind::Undef)
    }

    /// `poison`
    #[doc(alias = "PoisonValue")]
    #[track_caller]
    pub fn poison(&self, ty: Type) -> Const {
        self.assert_owns(ty);
        self.plain(ty, ConstKind::Poison)
    }

    /// An array of `i8`. No terminating zero is added.
    #[doc(alias = "ConstantDataArray")]
    pub fn bytes(&self, bytes: &[u8]) -> Const {
        let ty = self.array_type(Type::I8, bytes.len() as u64);
        if bytes.iter().all(|&byte| byte == 0) {
            return self.zero(ty);
        }
        self.intern_const(ty, &ConstKind::Bytes(bytes), || Payload::Bytes(bytes.into()))
    }

    /// The vector of type `ty` with `lane` in every lane, or `lane` itself if `ty` is not a vector.
    #[doc(alias = "getSplat")]
    #[inline]
    #[track_caller]
    pub fn splat(&self, ty: Type, lane: Const) -> Const {
        if !ty.is_vector() {
            return lane;
        }
        if self.scalar_type(ty) != self.const_type(lane) {
            self.refuse_type(&format!("`{}` is not a lane of a", print::typed_constant(self, lane)), ty);
        }
        self.uniform(ty, &[lane]).unwrap_or_else(|| self.plain(ty, ConstKind::Splat(lane)))
    }

    /// The zero, `undef` or `poison` of `ty`, if all of `elements` are that.
    fn uniform(&self, ty: Type, elements: &[Const]) -> Option<Const> {
        if elements.iter().all(|&element| self.is_zero(element)) {
            Some(self.zero(ty))
        } else if elements.iter().all(|&element| self.is_poison(element)) {
            Some(self.poison(ty))
        } else if elements.iter().all(|&element| matches!(self.plain_kind(element), Some(ConstKind::Undef))) {
            Some(self.undef(ty))
        } else {
            None
        }
    }

    /// Whether `elements` are, in number and types, those of the struct, array or fixed vector `ty`.
    #[track_caller]
    pub fn elements_fit(&self, ty: Type, elements: &[Const]) -> bool {
        self.assert_owns(ty);
        self.assert_owns_all(elements);
        let fits = |(index, &element)| self.element_type(ty, index) == Some(self.const_type(element));
        self.element_count(ty) == Some(elements.len() as u64) && (0..).zip(elements).all(fits)
    }

    /// A struct, array or fixed vector of type `ty`. The elements must [fit](Self::elements_fit).
    #[doc(alias("ConstantArray", "ConstantStruct", "ConstantVector"))]
    #[track_caller]
    pub fn aggregate(&self, ty: Type, elements: &[Const]) -> Const {
        if !self.elements_fit(ty, elements) {
            self.bad_elements(ty, elements);
        }
        if ty.is_vector() && elements.iter().all(|&lane| lane == elements[0]) {
            return self.splat(ty, elements[0]);
        }
        if let Some(uniform) = self.uniform(ty, elements) {
            return uniform;
        }
        if ty.is_array() && self.const_type(elements[0]) == Type::I8 {
            let bytes: Option<Vec<u8>> = elements.iter().map(|byte| Some(byte.as_small_int()?.1 as u8)).collect();
            if let Some(bytes) = bytes {
                return self.bytes(&bytes);
            }
        }
        self.intern_const(ty, &ConstKind::Aggregate(elements), || Payload::Aggregate(elements.into()))
    }

    #[cold]
    #[track_caller]
    fn bad_elements(&self, ty: Type, elements: &[Const]) -> ! {
        let Some(count) = self.element_count(ty) else {
            self.refuse_type("an aggregate is a struct, an array or a fixed vector, not", ty)
        };
        let whole = print::ty(self, ty);
        for (index, &element) in (0..count).zip(elements) {
            if let Some(wanted) = self.element_type(ty, index).filter(|&wanted| wanted != self.const_type(element)) {
                let (wanted, found) = (print::ty(self, wanted), print::typed_constant(self, element));
                panic!("element {index} of a `{whole}` must have the type `{wanted}`, and this is `{found}`");
            }
        }
        panic!("a `{whole}` has {count} elements, not {}", elements.len())
    }

    /// A `blockaddress` into `function`, unequal to all others, for its body to bind to a block.
    /// Passes call [`Body::block_address`](crate::Body::block_address) instead.
    #[doc(hidden)]
    pub fn new_block_address(&self, function: Global) -> Const {
        let stored = self.to_stored(self.global_ptr_type(function), Payload::Plain(ConstKind::BlockAddress(function)));
        Const::new(STORED, self.constants.0.push(stored))
    }

    /// `dso_local_equivalent @function`
    #[track_caller]
    pub fn dso_local_equivalent(&self, function: Global) -> Const {
        self.plain(self.global_ptr_type(function), ConstKind::DsoLocalEquivalent(function))
    }

    /// `no_cfi @function`
    #[track_caller]
    pub fn no_cfi(&self, function: Global) -> Const {
        self.plain(self.global_ptr_type(function), ConstKind::NoCfi(function))
    }

    /// A signed pointer; see [`ConstKind::PtrAuth`] for the operands.
    #[track_caller]
    pub fn ptr_auth(&self, operands: [Const; 5]) -> Const {
        self.assert_owns_all(&operands);
        self.intern_const(self.const_type(operands[0]), &ConstKind::PtrAuth(&operands), || Payload::PtrAuth(operands))
    }

    /// Inline assembly, to be a call's callee.
    #[track_caller]
    pub fn inline_asm(&self, asm: &InlineAsm) -> Const {
        self.signature(asm.signature);
        self.assert_owns_all(&[asm.template, asm.constraints]);
        self.intern_const(Type::PTR, &ConstKind::InlineAsm(asm), || Payload::InlineAsm(asm.clone()))
    }

    /// `metadata`, as an operand; see [`ConstKind::Metadata`].
    ///
    /// As in LLVM, a tuple of one constant stands for that constant, and `!{null}` for `!{}`.
    #[doc(alias = "MetadataAsValue")]
    #[track_caller]
    pub fn metadata_operand(&self, metadata: Md) -> Const {
        self.assert_owns(metadata);
        let metadata = match metadata.as_tuple(self).filter(|tuple| tuple.len() == 1).map(|tuple| tuple.operand(0)) {
            Some(None) => self.md_tuple(None::<Md>),
            Some(Some(only)) if only.as_const().is_some() => only,
            _ => metadata,
        };
        metadata.as_const().unwrap_or_else(|| self.plain(Type::METADATA, ConstKind::Metadata(metadata)))
    }

    /// `constant` with other [operands](Self::const_operands), of the same types.
    #[track_caller]
    pub fn with_const_operands(&self, constant: Const, operands: &[Const]) -> Const {
        self.assert_owns_all(operands);
        self.rebuild_const(&self.const_kind(constant), self.const_type(constant), operands).unwrap_or(constant)
    }

    /// A constant like `kind`, of type `ty`, with these operands; `None` if that kind has no operands.
    #[track_caller]
    pub(crate) fn rebuild_const(&self, kind: &ConstKind<'_>, ty: Type, operands: &[Const]) -> Option<Const> {
        Some(match kind {
            ConstKind::Splat(_) => self.splat(ty, operands[0]),
            ConstKind::Aggregate(_) => self.aggregate(ty, operands),
            ConstKind::PtrAuth(_) => self.ptr_auth(std::array::from_fn(|index| operands[index])),
            ConstKind::Expr(expr) => self.unchecked_const_expr(expr.op.clone(), expr.flags, ty, operands),
            _ => return None,
        })
    }
}
