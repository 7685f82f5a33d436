//! What an instruction does.

mod flags;
mod keywords;
mod typing;

pub use flags::Flags;
pub use keywords::{AtomicOrdering, BinOp, CastOp, FloatPredicate, IntPredicate, RmwOp, TailKind};

use crate::{Align, AttrList, CallConv, Context, Str, Type};

/// An instruction's operation, with everything about it that is not an operand, a flag or its type.
///
/// Each variant lists its operands in order. Blocks are operands too.
#[doc(alias = "Opcode")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[]` or `[value]`
    Ret,
    /// `[target]`
    Br,
    /// `[condition, if_true, if_false]`
    CondBr,
    /// `[value, default, (case, target)...]`
    Switch,
    /// `[address, target...]`
    IndirectBr,
    /// `[argument..., bundle operand..., normal, unwind, callee]`
    Invoke(CallInfo),
    /// `[argument..., bundle operand..., fallthrough, indirect..., callee]`, with this many indirect targets.
    CallBr(CallInfo, u16),
    /// `[exception]`
    Resume,
    /// `[]`
    Unreachable,
    /// `[pad]`, which unwinds to the caller, or `[pad, unwind]`
    CleanupRet,
    /// `[pad, target]`
    CatchRet,
    /// `[parent, unwind?, handler...]`
    CatchSwitch {
        /// Whether there is an `unwind` block; if not, it unwinds to the caller.
        has_unwind: bool,
    },
    /// `[value]`
    FNeg,
    /// `[left, right]`
    Binary(BinOp),
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[condition, if_true, if_false]`
    Select,
    /// `[value]`
    Freeze,
    /// `[(value, predecessor)...]`, one pair for each edge into the block.
    Phi,
    /// `[count]`
    Alloca(Alloca),
    /// `[address]`
    Load(Access),
    /// `[value, address]`
    Store(Access),
    /// `[base, index...]`, where the indices walk this type.
    Gep(Type),
    /// `[]`
    Fence(AtomicOrdering, SyncScope),
    /// `[address, expected, replacement]`
    CmpXchg {
        /// The access, with the ordering on success.
        access: Access,
        /// The ordering on failure.
        failure: AtomicOrdering,
        /// Whether it may fail spuriously.
        weak: bool,
    },
    /// `[address, value]`
    AtomicRmw(RmwOp, Access),
    /// `[argument..., bundle operand..., callee]`
    Call(CallInfo, Option<TailKind>),
    /// `[list]`
    VaArg,
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, lane, index]`
    InsertElement,
    /// `[left, right, mask]`, where the mask is a constant.
    ShuffleVector,
    /// `[aggregate]`
    ExtractValue(FieldPath),
    /// `[aggregate, value]`
    InsertValue(FieldPath),
    /// `[clause...]`: a clause of array type is a `filter`, any other a `catch`.
    LandingPad {
        /// Whether it is entered for every exception.
        cleanup: bool,
    },
    /// `[catchswitch, argument...]`
    CatchPad,
    /// `[parent, argument...]`
    CleanupPad,
}

/// What `call`, `invoke` and `callbr` have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallInfo {
    /// The function type of the call, which the callee need not share.
    pub signature: Type,
    /// The attributes at the call site.
    pub attrs: AttrList,
    /// The calling convention.
    pub conv: CallConv,
    /// The operand bundles.
    pub bundles: Bundles,
}

impl CallInfo {
    /// A C call with no attributes and no bundles.
    pub fn new(signature: Type) -> Self {
        Self { signature, attrs: AttrList::EMPTY, conv: CallConv::C, bundles: Bundles::NONE }
    }
}

/// The stack slot that an `alloca` makes. Its address space is that of the result.
#[doc(alias = "AllocaInst")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alloca {
    /// The type of one element.
    pub ty: Type,
    /// The slot's alignment.
    pub align: Align,
    /// `inalloca`
    pub inalloca: bool,
    /// `swifterror`
    pub swifterror: bool,
}

/// How memory is accessed.
#[doc(alias("LoadInst", "StoreInst"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment that the address is promised to have.
    pub align: Align,
    /// `volatile`
    pub volatile: bool,
    /// The ordering, if the access is atomic.
    pub ordering: Option<AtomicOrdering>,
    /// The threads that an atomic access synchronizes with.
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    #[inline]
    pub const fn simple(align: Align) -> Self {
        Self { align, volatile: false, ordering: None, scope: SyncScope::SYSTEM }
    }

    /// Whether it is neither volatile nor atomic.
    #[inline]
    pub const fn is_simple(self) -> bool {
        !self.volatile && self.ordering.is_none()
    }

    /// Whether it is not volatile, and orders no other access.
    #[inline]
    pub const fn is_unordered(self) -> bool {
        !self.volatile && matches!(self.ordering, None | Some(AtomicOrdering::Unordered))
    }
}

/// The name in `syncscope("name")`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SyncScope(pub Str);

impl SyncScope {
    /// The default: every thread.
    pub const SYSTEM: Self = Self(Str::EMPTY);
}

/// The interned indices of an `extractvalue` or `insertvalue`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldPath(u32);

impl crate::Interned for FieldPath {
    const NOUN: &str = "field path";

    #[inline]
    fn id(self) -> Option<u32> {
        Some(self.0)
    }
}

/// The interned tags and sizes of a call's operand bundles. The operands are the call's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundles(u16);

impl Bundles {
    /// No bundles.
    pub const NONE: Self = Self(0);
}

/// One operand bundle of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BundleShape {
    /// The tag, such as `funclet`.
    pub tag: Str,
    /// The number of operands.
    pub len: u32,
}

impl Context {
    /// Interns the indices of an `extractvalue` or `insertvalue`.
    pub fn field_path(&self, indices: &[u32]) -> FieldPath {
        FieldPath(self.field_paths.intern_slice(indices))
    }

    /// The indices of `path`.
    #[track_caller]
    pub fn path_indices(&self, path: FieldPath) -> &[u32] {
        self.field_paths.get(path.0)
    }

    /// Interns a call's bundles; `None` once the module has 65,535 other combinations of tags and sizes.
    #[track_caller]
    pub fn bundles(&self, shapes: &[BundleShape]) -> Option<Bundles> {
        for shape in shapes {
            self.assert_owns(shape.tag);
        }
        if shapes.is_empty() {
            Some(Bundles::NONE)
        } else {
            self.bundles.intern_slice(shapes).try_into().ok().map(Bundles)
        }
    }

    /// The tags and sizes in `bundles`.
    #[inline]
    pub fn bundle_shapes(&self, bundles: Bundles) -> &[BundleShape] {
        if bundles == Bundles::NONE { &[] } else { self.bundles.get(bundles.0.into()) }
    }
}

impl Op {
    /// The opcode's name in text.
    pub const fn keyword(self) -> &'static str {
        match self {
            Self::Ret => "ret",
            Self::Br | Self::CondBr => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Invoke(_) => "invoke",
            Self::CallBr(..) => "callbr",
            Self::Resume => "resume",
            Self::Unreachable => "unreachable",
            Self::CleanupRet => "cleanupret",
            Self::CatchRet => "catchret",
            Self::CatchSwitch { .. } => "catchswitch",
            Self::FNeg => "fneg",
            Self::Binary(op) => op.keyword(),
            Self::Cast(op) => op.keyword(),
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Phi => "phi",
            Self::Alloca(_) => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::Gep(_) => "getelementptr",
            Self::Fence(..) => "fence",
            Self::CmpXchg { .. } => "cmpxchg",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::Call(..) => "call",
            Self::VaArg => "va_arg",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::LandingPad { .. } => "landingpad",
            Self::CatchPad => "catchpad",
            Self::CleanupPad => "cleanuppad",
        }
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | CondBr | Switch | IndirectBr | Invoke(_) | CallBr(..) | Resume | Unreachable)
            || matches!(self, CleanupRet | CatchRet | CatchSwitch { .. })
    }

    /// Whether it is a phi.
    #[inline]
    pub const fn is_phi(self) -> bool {
        matches!(self, Self::Phi)
    }

    /// Whether it is a `musttail` call.
    #[doc(alias = "isMustTailCall")]
    #[inline]
    pub const fn is_must_tail(self) -> bool {
        matches!(self, Self::Call(_, Some(TailKind::MustTail)))
    }

    /// Whether it receives an exception, and so comes first in its block, after any phis.
    #[doc(alias = "isEHPad")]
    #[inline]
    pub const fn is_exception_pad(self) -> bool {
        matches!(self, Self::LandingPad { .. } | Self::CatchPad | Self::CleanupPad | Self::CatchSwitch { .. })
    }

    /// Whether an instruction of this kind can read or write memory, whatever its callee.
    #[inline]
    pub const fn can_access_memory(self) -> bool {
        self.access().is_some()
            || self.call_info().is_some()
            || matches!(self, Self::Fence(..) | Self::VaArg | Self::CatchPad | Self::CatchRet)
    }

    /// The details of a `call`, `invoke` or `callbr`.
    #[inline]
    pub const fn call_info(self) -> Option<CallInfo> {
        match self {
            Self::Call(info, _) | Self::Invoke(info) | Self::CallBr(info, _) => Some(info),
            _ => None,
        }
    }

    /// The details of a `call`, `invoke` or `callbr`, to change before [`Body::set_op`](crate::Body::set_op).
    pub const fn call_info_mut(&mut self) -> Option<&mut CallInfo> {
        match self {
            Self::Call(info, _) | Self::Invoke(info) | Self::CallBr(info, _) => Some(info),
            _ => None,
        }
    }

    /// The access of a `load`, `store`, `cmpxchg` or `atomicrmw`.
    #[inline]
    pub const fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::CmpXchg { access, .. } | Self::AtomicRmw(_, access) => {
                Some(access)
            }
            _ => None,
        }
    }

    /// Which of its `operand_count` operands are the blocks that it may jump to.
    #[inline]
    pub fn successor_operands(
        self,
        operand_count: usize,
    ) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone + use<> {
        let (first, count, stride) = self.successor_layout(operand_count);
        (0..count).map(move |edge| first + edge * stride)
    }

    /// The first of the [successor operands](Self::successor_operands), how many there are, and how far apart.
    #[inline]
    pub(crate) fn successor_layout(self, operand_count: usize) -> (usize, usize, usize) {
        let before_callee = |len: usize| (operand_count.saturating_sub(len + 1), len.min(operand_count), 1);
        // Nearly all, and with no branch to mispredict between the two.
        if matches!(self, Self::Br | Self::CondBr) {
            let first = usize::from(matches!(self, Self::CondBr));
            return (first, operand_count.saturating_sub(first), 1);
        }
        match self {
            Self::IndirectBr | Self::CleanupRet | Self::CatchRet | Self::CatchSwitch { .. } => {
                (1, operand_count.saturating_sub(1), 1)
            }
            Self::Switch => (1, operand_count / 2, 2),
            Self::Invoke(_) => before_callee(2),
            Self::CallBr(_, indirect) => before_callee(1 + usize::from(indirect)),
            _ => (0, 0, 1),
        }
    }
}
