//! A random program, in a form that is easy to build, run, mend and print. It shares nothing with Planish's own IR,
//! so that a fault there cannot hide itself.

use std::ops::Range;

/// An index into [`Program::nodes`].
pub type Id = usize;

/// The node that points to the first global, an array that may always be read and written.
pub const SPARE_MEMORY: Id = 0;
/// The size in bytes of a `byval` or `sret` argument, and what `dereferenceable` promises.
pub const RECORD_SIZE: u64 = 16;
/// What `range` promises that a value is below.
pub const RANGE_END: u128 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scalar {
    Void,
    Int(u32),
    Double,
    Ptr,
}

/// A scalar, or a vector if it has several lanes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Ty {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Ty {
    pub const VOID: Ty = Ty { scalar: Scalar::Void, lanes: 1 };
    pub const DOUBLE: Ty = Ty { scalar: Scalar::Double, lanes: 1 };
    pub const PTR: Ty = Ty { scalar: Scalar::Ptr, lanes: 1 };
    pub const BOOL: Ty = Ty::int(1);
    pub const I64: Ty = Ty::int(64);

    pub const fn int(width: u32) -> Ty {
        Ty { scalar: Scalar::Int(width), lanes: 1 }
    }

    /// Whether it is an integer or a vector of them.
    pub fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_))
    }

    /// The bits in one lane.
    pub fn width(self) -> u32 {
        if let Scalar::Int(width) = self.scalar { width } else { 64 }
    }

    /// Whether x86-64 can access it atomically.
    pub fn can_be_atomic(self) -> bool {
        self.lanes == 1 && matches!(self.width(), 8 | 16 | 32 | 64)
    }

    /// The bytes that a store writes.
    pub fn size(self) -> u64 {
        u64::from(self.width().div_ceil(8)) * self.lanes as u64
    }

    /// What an access promises with [`Promises::ALIGNED`].
    pub fn align(self) -> u64 {
        self.size().next_power_of_two().min(16)
    }

    pub fn with_lanes(self, lanes: usize) -> Ty {
        Ty { lanes, ..self }
    }
}

/// The largest number of `width` bits.
pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

/// Reads `width` bits as a signed number.
pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

bitflags::bitflags! {
    /// Flags, attributes and metadata. The generator hands them out blindly, and the interpreter takes back those
    /// whose breach would matter.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Promises: u32 {
        const INBOUNDS = 1;
        const NUW = 1 << 1;
        const NSW = 1 << 2;
        const EXACT = 1 << 3;
        /// Of the bits of an `or`, or of the two sides of a copy.
        const DISJOINT = 1 << 4;
        const NNEG = 1 << 5;
        const SAMESIGN = 1 << 6;
        /// The last argument of `abs`, `ctlz` and `cttz`.
        const NOT_EXTREME = 1 << 7;
        const ALIGNED = 1 << 8;
        const TBAA = 1 << 9;
        const NOUNDEF = 1 << 10;
        const NONNULL = 1 << 11;
        const NOALIAS = 1 << 12;
        const DEREFERENCEABLE = 1 << 13;
        const RANGE = 1 << 14;
        /// Of a load or a store, which must then be aligned.
        const ATOMIC = 1 << 15;
        /// What [`Node::alias_scope`] says holds.
        const SCOPED = 1 << 16;
    }
}

/// Declares an enum with the list of its variants, and LLVM's name for each.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    };
}

named!(Binary {
    Add "add", Sub "sub", Mul "mul", And "and", Or "or", Xor "xor", Shl "shl", LShr "lshr", AShr "ashr",
    UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem",
});
named!(Float { Add "fadd", Sub "fsub", Mul "fmul", Div "fdiv" });
named!(Predicate {
    Eq "eq", Ne "ne", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge",
});
named!(
    /// An intrinsic whose operands and result have one type.
    Intrinsic {
        SMin "smin", SMax "smax", UMin "umin", UMax "umax", Abs "abs", CtPop "ctpop", CtLz "ctlz", CtTz "cttz",
        BSwap "bswap", BitReverse "bitreverse", FShl "fshl", FShr "fshr",
        UAddSat "uadd.sat", USubSat "usub.sat", SAddSat "sadd.sat", SSubSat "ssub.sat",
    }
);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    /// Between types of one size.
    Bitcast,
    SiToFp,
    FpToSi,
}

/// How an argument is passed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passing {
    Plain,
    ByVal,
    StructReturn,
}

/// A `!tbaa` tag: a scalar type, alone or as a field of the one struct. It need not match the type accessed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Tag {
    Int,
    Long,
    FirstIntField,
    SecondIntField,
    LongField,
}

impl Tag {
    pub const ALL: &[Tag] = &[Tag::Int, Tag::Long, Tag::FirstIntField, Tag::SecondIntField, Tag::LongField];

    pub fn may_alias(self, other: Tag) -> bool {
        let holds =
            |pair| matches!(pair, (Tag::Int, Tag::FirstIntField | Tag::SecondIntField) | (Tag::Long, Tag::LongField));
        self == other || holds((self, other)) || holds((other, self))
    }
}

/// What a node does. Operands are in LLVM's order.
#[derive(Clone, PartialEq, Debug)]
pub enum Op {
    /// Each lane's bits. With a void type, an instruction that was erased.
    Constant(Vec<u128>),
    /// `poison` or `undef`.
    Unspecified(&'static str),
    Global(usize),
    Param(Passing),
    Phi,
    Binary(Binary),
    Float(Float),
    Compare(Predicate),
    /// The bits stand for equal, greater, less and unordered.
    FloatCompare(u8),
    Cast(Cast),
    Select,
    Freeze,
    Intrinsic(Intrinsic),
    /// One field of an intrinsic such as `sadd.with.overflow`.
    Checked {
        op: Binary,
        is_signed: bool,
        field: u8,
    },
    Extract(usize),
    Insert(usize),
    Shuffle(Vec<usize>),
    Reduce(Binary),
    Assume,
    /// An `alloca` of so many bytes, dead at first if it has lifetime markers.
    Slot {
        size: u64,
        has_markers: bool,
    },
    LifetimeStart,
    LifetimeEnd,
    Malloc(u64),
    Free,
    /// A `getelementptr` over elements of so many bytes.
    Offset(u64),
    Load(Tag),
    Store(Tag),
    /// An `atomicrmw`. With no operator, an exchange.
    AtomicUpdate(Option<Binary>),
    /// The old value from a `cmpxchg`.
    CompareExchange,
    Fence,
    /// A call of `llvm.experimental.noalias.scope.decl`, which starts a new instance of its scope.
    DeclareScope,
    Fill,
    Copy,
    /// Loads a struct of [`RECORD_SIZE`] bytes and stores it.
    CopyRecord,
    Call(usize),
    /// Adds a number to the output.
    Observe,
    /// Adds some bytes of memory to the output.
    Digest(u64),
    ThrowIf,
    /// A `landingpad` that ends the exception.
    Catch,
    /// A `landingpad` whose exception is resumed.
    Cleanup,
}

/// An instruction, a constant or a parameter.
#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Ty,
    pub operands: Vec<Id>,
    pub promises: Promises,
    pub alias_scope: Option<ScopeUse>,
}

/// The `!alias.scope` or the `!noalias` of a load or a store.
#[derive(Clone, Copy, Debug)]
pub struct ScopeUse {
    /// An [`Op::DeclareScope`] that dominates the access.
    pub declaration: Id,
    pub is_inside: bool,
}

/// A way into a block, with a value for each of its phis.
#[derive(Clone, Debug)]
pub struct Edge {
    pub target: usize,
    pub values: Vec<Id>,
}

#[derive(Clone, Debug, Default)]
pub enum Terminator {
    #[default]
    Unreachable,
    Jump(Edge),
    Branch(Id, [Edge; 2]),
    /// The cases, then the default.
    Switch(Id, Vec<(u128, Edge)>, Edge),
    /// The call, then the normal edge and the one that unwinds.
    Invoke(Id, [Edge; 2]),
    Return(Option<Id>),
    Resume(Id),
}

impl Terminator {
    pub fn edges(&self) -> Vec<&Edge> {
        match self {
            Self::Jump(edge) => vec![edge],
            Self::Branch(_, edges) | Self::Invoke(_, edges) => edges.iter().collect(),
            Self::Switch(_, cases, default) => cases.iter().map(|(_, edge)| edge).chain([default]).collect(),
            Self::Unreachable | Self::Return(_) | Self::Resume(_) => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Id>,
    pub insts: Vec<Id>,
    pub end: Terminator,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub linkage: &'static str,
    pub attributes: &'static str,
    pub result: Ty,
    pub params: Vec<Id>,
    pub blocks: Vec<Block>,
    /// The nodes that belong to it.
    pub nodes: Range<Id>,
}

/// A scalar or an array. A pointer starts out pointing to [`SPARE_MEMORY`].
#[derive(Clone, Debug)]
pub struct Global {
    pub is_internal: bool,
    pub is_constant: bool,
    pub element: Ty,
    pub values: Vec<u128>,
}

/// The last function is the entry. It is called once with each of the inputs, and the globals keep their values.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub seed: u64,
    pub nodes: Vec<Node>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    pub inputs: Vec<[u64; 3]>,
    /// The checksum after each call of the entry.
    pub expected: Vec<u64>,
}

impl Program {
    /// Turns an instruction into a harmless constant.
    pub fn erase(&mut self, id: Id) {
        let node = &mut self.nodes[id];
        node.op = if node.ty == Ty::PTR { Op::Global(0) } else { Op::Constant(vec![1; node.ty.lanes]) };
        node.operands.clear();
        node.alias_scope = None;
    }

    /// The instructions that [`Self::erase`] may be given.
    pub fn erasable(&self) -> Vec<Id> {
        let insts = self.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.insts);
        let stays = |op: &Op| {
            matches!(op, Op::Constant(_) | Op::Global(_) | Op::Slot { .. } | Op::DeclareScope | Op::Catch | Op::Cleanup)
        };
        insts.copied().filter(|&id| !stays(&self.nodes[id].op)).collect()
    }
}
