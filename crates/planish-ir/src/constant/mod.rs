//! Constants: immutable, interned, and canonical, so that equal constants have equal handles.

mod asm;
mod build;
mod expr;
mod fold;

use std::num::NonZeroU32;

pub use asm::ConstraintRole;
pub use expr::{ConstExpr, ExprOp};

use crate::intern::Interner;
use crate::owner::{Interned, Tag};
use crate::{Context, Float, Global, Int, Md, Str, Type};

/// A constant. Small integers and the addresses of globals are encoded in the handle itself.
#[doc(alias = "Constant")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Const(NonZeroU32);

const PAYLOAD_BITS: u32 = 27;

// The tag above the payload. The top three bits stay free for the handles that wrap a constant.
const STORED: u32 = 1;
const GLOBAL: u32 = 2;
const SMALL_INT: u32 = 3;

/// A small integer is an index into this list, then a signed value of `SMALL_VALUE_BITS`.
const SMALL_WIDTHS: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
const SMALL_VALUE_BITS: u32 = 24;

impl Const {
    /// `i1 false`
    pub const FALSE: Self = Self::small_int(1, 0).unwrap();
    /// `i1 true`
    pub const TRUE: Self = Self::small_int(1, -1).unwrap();

    #[inline]
    const fn new(tag: u32, payload: u32) -> Self {
        Self::from_bits(tag << PAYLOAD_BITS | payload)
    }

    /// The handle as 29 bits.
    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u32) -> Self {
        Self(NonZeroU32::new(bits).unwrap())
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.bits() >> PAYLOAD_BITS
    }

    #[inline]
    const fn payload(self) -> u32 {
        self.bits() & ((1 << PAYLOAD_BITS) - 1)
    }

    /// `value` must already be sign-extended from `width`.
    #[inline]
    const fn small_int(width: u32, value: i64) -> Option<Self> {
        let limit = 1 << (SMALL_VALUE_BITS - 1);
        if !width.is_power_of_two() || width > 128 || value < -limit || value >= limit {
            return None;
        }
        let value_bits = value as u32 & ((1 << SMALL_VALUE_BITS) - 1);
        Some(Self::new(SMALL_INT, width.trailing_zeros() << SMALL_VALUE_BITS | value_bits))
    }

    /// The width and signed value of a small integer.
    #[inline]
    pub(crate) fn as_small_int(self) -> Option<(u32, i64)> {
        let spare = 32 - SMALL_VALUE_BITS;
        (self.tag() == SMALL_INT).then(|| {
            let width = SMALL_WIDTHS[(self.payload() >> SMALL_VALUE_BITS) as usize];
            (width, i64::from((self.bits() << spare) as i32 >> spare))
        })
    }

    /// `i1 true` or `i1 false`.
    #[inline]
    pub const fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// The value, if this is `i1 true` or `i1 false`.
    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        (self == Self::TRUE || self == Self::FALSE).then_some(self == Self::TRUE)
    }

    /// The global, if this is exactly its address.
    #[inline]
    pub fn as_global(self) -> Option<Global> {
        (self.tag() == GLOBAL).then(|| Global(self.payload()))
    }
}

impl Interned for Const {
    const NOUN: &str = "constant";

    #[inline]
    fn id(self) -> Option<u32> {
        (self.tag() != SMALL_INT).then_some(self.payload())
    }
}

impl From<Global> for Const {
    #[inline]
    fn from(global: Global) -> Self {
        Self::new(GLOBAL, global.0)
    }
}

/// What a [`Const`] is, from [`Context::const_kind`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstKind<'cx> {
    /// A scalar integer.
    Int(Int),
    /// A scalar floating-point number.
    Float(Float),
    /// `null`, `none` or `zeroinitializer`: the zero of any type but a scalar number.
    Zero,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// An array of `i8` integers, not all zero.
    Bytes(&'cx [u8]),
    /// A vector, fixed or scalable, with this in every lane; never zero, `undef` or `poison`.
    Splat(Const),
    /// Any other struct, array or vector.
    Aggregate(&'cx [Const]),
    /// The address of a global.
    Global(Global),
    /// `blockaddress` of a block in this function. The function's body knows which block.
    BlockAddress(Global),
    /// `dso_local_equivalent`
    DsoLocalEquivalent(Global),
    /// `no_cfi`
    NoCfi(Global),
    /// `ptrauth`: the pointer, key, discriminator, address discriminator and deactivation symbol.
    PtrAuth(&'cx [Const; 5]),
    /// A constant expression.
    Expr(&'cx ConstExpr),
    /// Inline assembly, which only a call may use, as its callee.
    InlineAsm(&'cx InlineAsm),
    /// A metadata node or string, as an argument of an intrinsic or an operand of a debug record.
    ///
    /// `metadata i32 %x` and `metadata i32 1` need no wrapper: the operand is the value itself, and the
    /// parameter's type says that it is passed as metadata.
    Metadata(Md),
}

/// The text of an `asm` callee, and how to read it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The function type that it is called with.
    pub signature: Type,
    /// The assembly template.
    pub template: Str,
    /// The operand constraints.
    pub constraints: Str,
    /// `sideeffect`
    pub side_effects: bool,
    /// `alignstack`
    pub align_stack: bool,
    /// `inteldialect`
    pub intel_dialect: bool,
    /// `unwind`
    pub may_unwind: bool,
}

/// The owning form of [`ConstKind`].
enum Payload {
    Plain(ConstKind<'static>),
    Bytes(Box<[u8]>),
    Aggregate(Box<[Const]>),
    PtrAuth([Const; 5]),
    Expr(Box<ConstExpr>),
    InlineAsm(InlineAsm),
}

impl Payload {
    #[inline]
    fn kind(&self) -> ConstKind<'_> {
        match self {
            Self::Plain(kind) => kind.clone(),
            Self::Bytes(bytes) => ConstKind::Bytes(bytes),
            Self::Aggregate(elements) => ConstKind::Aggregate(elements),
            Self::PtrAuth(operands) => ConstKind::PtrAuth(operands),
            Self::Expr(expr) => ConstKind::Expr(expr),
            Self::InlineAsm(asm) => ConstKind::InlineAsm(asm),
        }
    }

    fn operands(&self) -> &[Const] {
        match self {
            Self::Plain(ConstKind::Splat(lane)) => std::slice::from_ref(lane),
            Self::Aggregate(elements) => elements,
            Self::PtrAuth(operands) => operands,
            Self::Expr(expr) => &expr.operands,
            Self::Plain(_) | Self::Bytes(_) | Self::InlineAsm(_) => &[],
        }
    }
}

struct Stored {
    ty: Type,
    /// Lets walks over a module's symbols skip plain data.
    mentions_global: bool,
    payload: Payload,
}

pub(crate) struct ConstTable(Interner<Stored>);

impl ConstTable {
    pub(crate) fn new(tag: Tag) -> Self {
        Self(Interner::new(tag, Const::NOUN))
    }
}

/// Looking into constants.
impl Context {
    #[inline]
    #[track_caller]
    fn stored(&self, constant: Const) -> Option<&Stored> {
        if constant.tag() == STORED { Some(self.constants.0.get(constant.payload())) } else { None }
    }

    /// What `constant` is.
    #[inline]
    #[track_caller]
    pub fn const_kind(&self, constant: Const) -> ConstKind<'_> {
        match (self.stored(constant), constant.as_small_int()) {
            (Some(stored), _) => stored.payload.kind(),
            (_, Some((width, value))) => ConstKind::Int(Int::from_i64(width, value)),
            _ => {
                self.assert_owns(constant.as_global());
                ConstKind::Global(Global(constant.payload()))
            }
        }
    }

    /// All the inline assembly so far, in use or not, in no fixed order: a quick way to rule something out.
    #[doc(hidden)]
    pub fn inline_asms(&self) -> impl Iterator<Item = &InlineAsm> {
        let payloads = self.constants.0.ids().map(|id| &self.constants.0.get(id).payload);
        payloads.filter_map(|payload| if let Payload::InlineAsm(asm) = payload { Some(asm) } else { None })
    }

    /// The type of `constant`.
    #[inline]
    #[track_caller]
    pub fn const_type(&self, constant: Const) -> Type {
        match (self.stored(constant), constant.as_small_int()) {
            (Some(stored), _) => stored.ty,
            (_, Some((width, _))) => Type::int(width),
            _ => self.global_ptr_type(Global(constant.payload())),
        }
    }

    #[inline]
    #[track_caller]
    fn plain_kind(&self, constant: Const) -> Option<&ConstKind<'static>> {
        match &self.stored(constant)?.payload {
            Payload::Plain(kind) => Some(kind),
            _ => None,
        }
    }

    /// The value of a scalar integer.
    #[inline]
    #[track_caller]
    pub fn as_int(&self, constant: Const) -> Option<Int> {
        match constant.as_small_int() {
            Some((width, value)) => Some(Int::from_i64(width, value)),
            None => self.stored_int(constant),
        }
    }

    /// Out of line, so that [`Self::as_int`] is small enough to inline.
    #[inline(never)]
    #[track_caller]
    fn stored_int(&self, constant: Const) -> Option<Int> {
        if let ConstKind::Int(value) = self.plain_kind(constant)? { Some(value.clone()) } else { None }
    }

    /// The value of a scalar integer, read as unsigned, if it fits.
    #[doc(alias = "getZExtValue")]
    #[inline]
    #[track_caller]
    pub fn as_u64(&self, constant: Const) -> Option<u64> {
        self.as_int(constant)?.to_u64()
    }

    /// The value of a scalar integer, read as signed, if it fits.
    #[doc(alias = "getSExtValue")]
    #[inline]
    #[track_caller]
    pub fn as_i64(&self, constant: Const) -> Option<i64> {
        match constant.as_small_int() {
            Some((_, value)) => Some(value),
            None => self.as_int(constant)?.to_i64(),
        }
    }

    /// The value of a scalar floating-point number.
    #[inline]
    #[track_caller]
    pub fn as_float(&self, constant: Const) -> Option<Float> {
        match self.plain_kind(constant)? {
            ConstKind::Float(value) => Some(*value),
            _ => None,
        }
    }

    /// A scalar itself, or the one value in every lane of a vector.
    #[doc(alias = "getSplatValue")]
    #[inline]
    #[track_caller]
    pub fn splat_value(&self, constant: Const) -> Option<Const> {
        match self.stored(constant) {
            Some(stored) if stored.ty.is_vector() => self.plain_kind(constant).and(self.const_element(constant, 0)),
            _ => Some(constant),
        }
    }

    /// Whether every bit of `constant` is zero. `-0.0` is not.
    #[doc(alias = "isNullValue")]
    #[inline]
    #[track_caller]
    pub fn is_zero(&self, constant: Const) -> bool {
        match self.plain_kind(constant) {
            Some(ConstKind::Zero) => true,
            Some(ConstKind::Int(value)) => value.is_zero(),
            Some(ConstKind::Float(value)) => value.bits() == 0,
            _ => matches!(constant.as_small_int(), Some((_, 0))),
        }
    }

    /// Whether `constant` is `poison` as a whole.
    #[inline]
    #[track_caller]
    pub fn is_poison(&self, constant: Const) -> bool {
        matches!(self.plain_kind(constant), Some(ConstKind::Poison))
    }

    /// Whether `constant` is `undef` or `poison` as a whole.
    #[inline]
    #[track_caller]
    pub fn is_undef_or_poison(&self, constant: Const) -> bool {
        matches!(self.plain_kind(constant), Some(ConstKind::Undef | ConstKind::Poison))
    }

    /// The field, element or lane at `index`; `None` past the end, and for scalars and expressions.
    #[doc(alias = "getAggregateElement")]
    #[track_caller]
    pub fn const_element(&self, constant: Const, index: u64) -> Option<Const> {
        let ty = self.const_type(constant);
        let len = self.element_count(ty).or_else(|| Some(self.as_vector(ty)?.len.into()))?;
        let element = self.element_type(ty, index).filter(|_| index < len)?;
        match self.const_kind(constant) {
            ConstKind::Zero => Some(self.zero(element)),
            ConstKind::Undef => Some(self.undef(element)),
            ConstKind::Poison => Some(self.poison(element)),
            ConstKind::Bytes(bytes) => Some(self.int(Type::I8, bytes[index as usize].into())),
            ConstKind::Splat(lane) => Some(lane),
            ConstKind::Aggregate(elements) => elements.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The constants that `constant` is made of. See also [`Self::named_global`].
    #[inline]
    #[track_caller]
    pub fn const_operands(&self, constant: Const) -> &[Const] {
        self.stored(constant).map_or(&[], |stored| stored.payload.operands())
    }

    /// The global that `constant` names directly: by address, `blockaddress`, `dso_local_equivalent` or `no_cfi`.
    #[inline]
    #[track_caller]
    pub fn named_global(&self, constant: Const) -> Option<Global> {
        use ConstKind::{BlockAddress, DsoLocalEquivalent, NoCfi};
        match self.plain_kind(constant) {
            Some(BlockAddress(global) | DsoLocalEquivalent(global) | NoCfi(global)) => Some(*global),
            _ => constant.as_global(),
        }
    }

    /// Whether a global is named anywhere inside `constant`. Takes constant time.
    #[inline]
    #[track_caller]
    pub fn mentions_global(&self, constant: Const) -> bool {
        self.stored(constant).map_or(constant.tag() == GLOBAL, |stored| stored.mentions_global)
    }
}
