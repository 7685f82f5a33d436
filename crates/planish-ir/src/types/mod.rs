//! Types. A scalar type is encoded in its handle, so the commonest questions need no table.

mod build;

use std::fmt;
use std::sync::OnceLock;

use crate::intern::Interner;
use crate::owner::{Interned, Tag, index_of};
use crate::{Context, FloatKind, Str};

/// A type. Equal types have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

const PAYLOAD_BITS: u32 = 28;

// The tag in a handle's top bits, and what the rest holds.
const PRIMITIVE: u32 = 0; // which one
const INT: u32 = 1; // the width
const FLOAT: u32 = 2; // the format
const PTR: u32 = 3; // the address space
const FIXED_VECTOR: u32 = 4; // from here on, a table index
const SCALABLE_VECTOR: u32 = 5;
const ARRAY: u32 = 6;
const LITERAL_STRUCT: u32 = 7;
const NAMED_STRUCT: u32 = 8;
const FUNCTION: u32 = 9;
const TARGET: u32 = 10;

const FLOAT_KINDS: [FloatKind; 7] = {
    use FloatKind::*;
    [Half, BFloat, Float, Double, X86Fp80, Fp128, PpcFp128]
};

impl Type {
    /// `void`
    pub const VOID: Self = Self::new(PRIMITIVE, 0);
    /// `label`, the type of a block.
    pub const LABEL: Self = Self::new(PRIMITIVE, 1);
    /// `metadata`
    pub const METADATA: Self = Self::new(PRIMITIVE, 2);
    /// `token`
    pub const TOKEN: Self = Self::new(PRIMITIVE, 3);
    /// `x86_amx`
    pub const X86_AMX: Self = Self::new(PRIMITIVE, 4);
    /// `i1`
    pub const I1: Self = Self::int(1);
    /// `i8`
    pub const I8: Self = Self::int(8);
    /// `i16`
    pub const I16: Self = Self::int(16);
    /// `i32`
    pub const I32: Self = Self::int(32);
    /// `i64`
    pub const I64: Self = Self::int(64);
    /// `float`
    pub const FLOAT: Self = Self::float(FloatKind::Float);
    /// `double`
    pub const DOUBLE: Self = Self::float(FloatKind::Double);
    /// `ptr`, in address space 0.
    pub const PTR: Self = Self::ptr(0);

    /// The widest integer type.
    pub const MAX_INT_WIDTH: u32 = 1 << 23;
    /// The highest address space.
    pub const MAX_ADDR_SPACE: u32 = (1 << 24) - 1;

    #[inline]
    const fn new(tag: u32, payload: u32) -> Self {
        Self(tag << PAYLOAD_BITS | payload)
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0 >> PAYLOAD_BITS
    }

    #[inline]
    const fn payload(self) -> u32 {
        self.0 & ((1 << PAYLOAD_BITS) - 1)
    }

    /// The integer type of `width` bits.
    #[track_caller]
    pub const fn int(width: u32) -> Self {
        assert!(width >= 1 && width <= Self::MAX_INT_WIDTH, "an integer type is 1 to 2^23 bits wide");
        Self::new(INT, width)
    }

    /// A floating-point type.
    #[inline]
    pub const fn float(kind: FloatKind) -> Self {
        Self::new(FLOAT, kind as u32)
    }

    /// The pointer type of an address space.
    #[inline]
    #[track_caller]
    pub const fn ptr(addr_space: u32) -> Self {
        assert!(addr_space <= Self::MAX_ADDR_SPACE, "an address space has 24 bits");
        Self::new(PTR, addr_space)
    }

    /// The width, if this is an integer type.
    #[doc(alias = "getIntegerBitWidth")]
    #[inline]
    pub const fn int_width(self) -> Option<u32> {
        if self.is_int() { Some(self.payload()) } else { None }
    }

    /// The format, if this is a floating-point type.
    #[inline]
    pub const fn float_kind(self) -> Option<FloatKind> {
        if self.is_float() { Some(FLOAT_KINDS[self.payload() as usize]) } else { None }
    }

    /// The address space, if this is a pointer type.
    #[doc(alias = "getPointerAddressSpace")]
    #[inline]
    pub const fn addr_space(self) -> Option<u32> {
        if self.is_ptr() { Some(self.payload()) } else { None }
    }

    /// Whether this is `void`.
    #[inline]
    pub const fn is_void(self) -> bool {
        self.0 == Self::VOID.0
    }

    /// Whether this is a scalar integer type.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.tag() == INT
    }

    /// Whether this is a scalar floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.tag() == FLOAT
    }

    /// Whether this is a scalar pointer type.
    #[inline]
    pub const fn is_ptr(self) -> bool {
        self.tag() == PTR
    }

    /// Whether this is a vector type, fixed or scalable.
    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self.tag(), FIXED_VECTOR | SCALABLE_VECTOR)
    }

    /// Whether this is a `<vscale x ...>` type.
    #[inline]
    pub const fn is_scalable_vector(self) -> bool {
        self.tag() == SCALABLE_VECTOR
    }

    /// Whether this is an array type.
    #[inline]
    pub const fn is_array(self) -> bool {
        self.tag() == ARRAY
    }

    /// Whether this is a struct type, literal or named.
    #[inline]
    pub const fn is_struct(self) -> bool {
        matches!(self.tag(), LITERAL_STRUCT | NAMED_STRUCT)
    }

    /// Whether this is a struct type with an identity, declared as `%name = type ...`.
    #[inline]
    pub const fn is_named_struct(self) -> bool {
        self.tag() == NAMED_STRUCT
    }

    /// Whether this is an array or a struct.
    #[inline]
    pub const fn is_aggregate(self) -> bool {
        self.is_array() || self.is_struct()
    }

    /// Whether this is a function type.
    #[inline]
    pub const fn is_function(self) -> bool {
        self.tag() == FUNCTION
    }

    /// Whether this is a `target(...)` type.
    #[inline]
    pub const fn is_target(self) -> bool {
        self.tag() == TARGET
    }

    /// Whether the type lives in its module's tables, rather than wholly in the handle.
    #[inline]
    pub const fn is_composite(self) -> bool {
        self.tag() >= FIXED_VECTOR
    }

    /// The place of a struct among those of its sort, literal or named: a key for dense side tables.
    #[inline]
    pub const fn struct_index(self) -> Option<usize> {
        if self.is_struct() { Some(index_of(self.payload())) } else { None }
    }

    /// The place of an array type among all array types: a key for dense side tables.
    #[inline]
    pub const fn array_index(self) -> Option<usize> {
        if self.is_array() { Some(index_of(self.payload())) } else { None }
    }
}

impl Interned for Type {
    const NOUN: &str = "type";

    #[inline]
    fn id(self) -> Option<u32> {
        self.is_composite().then_some(self.payload())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let payload = if self.is_composite() { index_of(self.payload()) as u32 } else { self.payload() };
        match self.tag() {
            PRIMITIVE => out.write_str(["void", "label", "metadata", "token", "x86_amx"][payload as usize]),
            INT => write!(out, "i{payload}"),
            FLOAT => FLOAT_KINDS[payload as usize].fmt(out),
            PTR if payload == 0 => out.write_str("ptr"),
            PTR => write!(out, "ptr addrspace({payload})"),
            FIXED_VECTOR | SCALABLE_VECTOR => write!(out, "vector#{payload}"),
            ARRAY => write!(out, "array#{payload}"),
            LITERAL_STRUCT => write!(out, "struct#{payload}"),
            NAMED_STRUCT => write!(out, "named-struct#{payload}"),
            FUNCTION => write!(out, "function#{payload}"),
            _ => write!(out, "target#{payload}"),
        }
    }
}

/// What a [`Type`] is, from [`Context::type_kind`].
#[doc(alias = "TypeID")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind<'cx> {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `metadata`
    Metadata,
    /// `token`
    Token,
    /// `x86_amx`
    X86Amx,
    /// An integer of this width.
    Int(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    /// A vector.
    Vector(VectorType),
    /// An array.
    Array(ArrayType),
    /// A struct, literal or named, whose fields are known.
    Struct(&'cx StructType),
    /// A named struct with no body.
    Opaque,
    /// A function's signature.
    Function(&'cx FunctionType),
    /// A target extension type.
    Target(&'cx TargetType),
}

/// `<len x element>` or `<vscale x len x element>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    /// The type of each lane.
    pub element: Type,
    /// The number of lanes; for a scalable vector, the least number.
    pub len: u32,
    /// Whether `len` is multiplied by the machine's `vscale`.
    pub scalable: bool,
}

/// `[len x element]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    /// The type of each element.
    pub element: Type,
    /// The number of elements.
    pub len: u64,
}

/// `{ fields }` or `<{ fields }>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    /// The fields, in order.
    pub fields: Box<[Type]>,
    /// Whether the fields have no padding between them.
    pub packed: bool,
}

/// `result (params)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// The returned type.
    pub result: Type,
    /// The fixed parameters.
    pub params: Box<[Type]>,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// `target("name", types, ints)`.
#[doc(alias = "TargetExtType")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetType {
    /// The name that the target knows.
    pub name: Str,
    /// The type parameters.
    pub types: Box<[Type]>,
    /// The integer parameters.
    pub ints: Box<[u32]>,
}

struct NamedStruct {
    name: Str,
    body: OnceLock<StructType>,
}

pub(crate) struct TypeTables {
    vectors: Interner<VectorType>,
    arrays: Interner<ArrayType>,
    literal_structs: Interner<StructType>,
    named_structs: Interner<NamedStruct>,
    functions: Interner<FunctionType>,
    targets: Interner<TargetType>,
}

impl TypeTables {
    pub(crate) fn new(tag: Tag) -> Self {
        Self {
            vectors: Interner::new(tag, Type::NOUN),
            arrays: Interner::new(tag, Type::NOUN),
            literal_structs: Interner::new(tag, Type::NOUN),
            named_structs: Interner::new(tag, Type::NOUN),
            functions: Interner::new(tag, Type::NOUN),
            targets: Interner::new(tag, Type::NOUN),
        }
    }
}

/// Looking into types.
impl Context {
    /// What `ty` is.
    #[inline]
    #[track_caller]
    pub fn type_kind(&self, ty: Type) -> TypeKind<'_> {
        use TypeKind::*;
        let payload = ty.payload();
        match ty.tag() {
            PRIMITIVE => [Void, Label, Metadata, Token, X86Amx][payload as usize],
            INT => Int(payload),
            FLOAT => Float(FLOAT_KINDS[payload as usize]),
            PTR => Ptr(payload),
            FIXED_VECTOR | SCALABLE_VECTOR => Vector(*self.types.vectors.get(payload)),
            ARRAY => Array(*self.types.arrays.get(payload)),
            LITERAL_STRUCT | NAMED_STRUCT => self.as_struct(ty).map_or(Opaque, Struct),
            FUNCTION => Function(self.types.functions.get(payload)),
            _ => Target(self.types.targets.get(payload)),
        }
    }

    /// The lanes of `ty`, if it is a vector.
    #[inline]
    #[track_caller]
    pub fn as_vector(&self, ty: Type) -> Option<VectorType> {
        if ty.is_vector() { Some(*self.types.vectors.get(ty.payload())) } else { None }
    }

    /// The elements of `ty`, if it is an array.
    #[inline]
    #[track_caller]
    pub fn as_array(&self, ty: Type) -> Option<ArrayType> {
        if ty.is_array() { Some(*self.types.arrays.get(ty.payload())) } else { None }
    }

    /// The fields of `ty`, if it is a struct and not opaque.
    #[inline]
    #[track_caller]
    pub fn as_struct(&self, ty: Type) -> Option<&StructType> {
        match ty.tag() {
            LITERAL_STRUCT => Some(self.types.literal_structs.get(ty.payload())),
            NAMED_STRUCT => self.types.named_structs.get(ty.payload()).body.get(),
            _ => None,
        }
    }

    /// The signature of `ty`, if it is a function type.
    #[inline]
    #[track_caller]
    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        if ty.is_function() { Some(self.types.functions.get(ty.payload())) } else { None }
    }

    /// The signature of `ty`, which must be a function type.
    #[inline]
    #[track_caller]
    pub fn signature(&self, ty: Type) -> &FunctionType {
        if !ty.is_function() {
            self.refuse_type("expected a signature, from `function_type`, not", ty);
        }
        self.types.functions.get(ty.payload())
    }

    /// The name of `ty`, if it is a named struct; empty for a numbered one.
    #[track_caller]
    pub fn struct_name(&self, ty: Type) -> Option<Str> {
        if ty.is_named_struct() { Some(self.types.named_structs.get(ty.payload()).name) } else { None }
    }

    /// The lane type of a vector; any other type itself.
    #[doc(alias = "getScalarType")]
    #[inline]
    #[track_caller]
    pub fn scalar_type(&self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |vector| vector.element)
    }

    /// The number of fields, elements or lanes of a struct, array or fixed vector.
    #[track_caller]
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        match self.type_kind(ty) {
            TypeKind::Struct(body) => Some(body.fields.len() as u64),
            TypeKind::Array(array) => Some(array.len),
            TypeKind::Vector(vector) if !vector.scalable => Some(vector.len.into()),
            _ => None,
        }
    }

    /// The type at `index` in a struct, array or vector. Only a struct's bound is checked.
    #[inline]
    #[track_caller]
    pub fn element_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_kind(ty) {
            TypeKind::Struct(body) => body.fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array(array) => Some(array.element),
            TypeKind::Vector(vector) => Some(vector.element),
            _ => None,
        }
    }

    /// The type that `extractvalue` finds at `path` in `aggregate`, if the path is valid.
    #[track_caller]
    pub fn type_at_path(&self, aggregate: Type, path: &[u32]) -> Option<Type> {
        self.assert_owns(aggregate);
        path.iter().try_fold(aggregate, |ty, &index| {
            let in_bounds = ty.is_aggregate() && u64::from(index) < self.element_count(ty)?;
            self.element_type(ty, index.into()).filter(|_| in_bounds)
        })
    }

    /// The types that `ty` names directly; for a function, the result and then the parameters.
    #[doc(alias = "subtypes")]
    #[track_caller]
    pub fn contained_types(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> + '_ {
        let (first, rest): (Option<Type>, &[Type]) = match self.type_kind(ty) {
            TypeKind::Vector(vector) => (Some(vector.element), &[]),
            TypeKind::Array(array) => (Some(array.element), &[]),
            TypeKind::Struct(body) => (None, &body.fields),
            TypeKind::Function(signature) => (Some(signature.result), &signature.params),
            TypeKind::Target(target) => (None, &target.types),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }
}
