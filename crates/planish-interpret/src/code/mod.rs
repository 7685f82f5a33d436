//! A body, decoded once into the form that runs: steps on numbered registers, with every type, size and attribute
//! worked out.

mod accesses;
mod calls;
mod decode;
mod instructions;
mod intrinsics;
mod notes;
mod promises;
mod scopes;
mod slots;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use calls::type_id;
pub(crate) use decode::decode;
pub(crate) use notes::{Independence, Notes};
use planish_ir::{BinOp, CallConv, CastOp, Const, Flags, Global, Inst, Int, IntPredicate, MemoryEffects, ModRef, Type};
pub(crate) use promises::Promises;
pub(crate) use slots::promote_slots;

use crate::fault::Fault;
use crate::lanes::Operation;
use crate::value::{Part, Scalar, Shape, Word};

/// The first word of a value: in the frame, or among the function's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reg(u32);

impl Reg {
    const CONSTANT: u32 = 1 << 31;

    #[inline]
    pub(crate) fn is_constant(self) -> bool {
        self.0 & Self::CONSTANT != 0
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 & !Self::CONSTANT) as usize
    }

    #[inline]
    pub(crate) fn after(self, words: u32) -> Self {
        Self(self.0 + words)
    }
}

/// A scalar or a vector, as an operand of something that has lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub(crate) reg: Reg,
    pub(crate) width: u32,
    /// The words from one lane to the next: 0 for a scalar, which every lane shares.
    pub(crate) stride: u32,
}

impl Operand {
    #[inline]
    pub(crate) fn lane(self, index: u32) -> Reg {
        self.reg.after(index * self.stride)
    }
}

/// A function, ready to run.
pub(crate) struct Code {
    pub(crate) function: Global,
    pub(crate) steps: Vec<Step>,
    /// For each step, the instruction that it is part of.
    pub(crate) insts: Vec<Inst>,
    /// For each step, its place in `notes`, or `u32::MAX`.
    notes_of: Vec<u32>,
    notes: Vec<Notes>,
    pub(crate) edges: Vec<Edge>,
    /// What the phis do on the edges: each word's destination and source.
    pub(crate) moves: Vec<(Reg, Reg)>,
    pub(crate) constants: Vec<Literal>,
    pub(crate) frame_size: u32,
    pub(crate) vscale: u32,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) result: Arc<Shape>,
    pub(crate) conv: CallConv,
    pub(crate) is_variadic: bool,
    pub(crate) effects: MemoryEffects,
    pub(crate) never_unwinds: bool,
    pub(crate) will_return: bool,
    /// For each alias scope, whether the function declares it.
    pub(crate) is_scope_declared: Vec<bool>,
    /// The steps that declare a scope below another declaration of it, in order.
    pub(crate) dominated_declarations: Vec<usize>,
    pub(crate) parallel_loops: usize,
}

impl Code {
    #[inline]
    pub(crate) fn notes(&self, pc: usize) -> Option<&Notes> {
        self.notes.get(self.notes_of[pc] as usize)
    }

    /// Whether a call of it needs a [`ScopeLog`](crate::memory::ScopeLog).
    pub(crate) fn has_scopes(&self) -> bool {
        !self.is_scope_declared.is_empty() || self.parallel_loops > 0
    }
}

/// A constant, which each machine evaluates for itself since it may hold addresses.
pub(crate) enum Literal {
    Const(Const),
    Word(Word),
}

pub(crate) struct Parameter {
    pub(crate) ty: Type,
    pub(crate) shape: Arc<Shape>,
    pub(crate) promises: Promises,
    /// The size and alignment of the copy.
    pub(crate) byval: Option<(u64, u64)>,
    /// What the function may do through it.
    pub(crate) allows: ModRef,
    pub(crate) is_noalias: bool,
    pub(crate) is_dead_on_return: bool,
    pub(crate) is_dead_on_unwind: bool,
}

/// A place in [`Code::edges`].
pub(crate) type EdgeId = u32;

pub(crate) struct Edge {
    /// The step that it leads to.
    pub(crate) target: u32,
    pub(crate) moves: Range<u32>,
    /// The parallel loop whose header it leads to, and whether from outside.
    pub(crate) iterates: Option<(u32, bool)>,
}

/// What a machine does in one step. Operands and results are single words unless it says otherwise. The first few are
/// the commonest cases of [`Step::Lanewise`].
pub(crate) enum Step {
    Binary {
        op: BinOp,
        flags: Flags,
        width: u32,
        result: Reg,
        a: Reg,
        b: Reg,
    },
    ICmp {
        predicate: IntPredicate,
        flags: Flags,
        width: u32,
        result: Reg,
        a: Reg,
        b: Reg,
    },
    Resize {
        op: CastOp,
        flags: Flags,
        from: u32,
        to: u32,
        result: Reg,
        value: Reg,
    },
    Select {
        width: u32,
        result: Reg,
        condition: Reg,
        a: Reg,
        b: Reg,
    },
    Lanewise(Box<Lanewise>),
    Copy {
        result: Reg,
        value: Reg,
        words: u32,
    },
    /// Each word of the result from its own register.
    Permute {
        result: Reg,
        sources: Box<[Reg]>,
    },
    /// A `bitcast` to lanes of another width.
    Regroup(Box<Regroup>),
    /// `extractelement` or `insertelement`, at an index that is not constant.
    Index(Box<Index>),
    Gep(Box<Gep>),
    NoUndef {
        value: Reg,
        words: u32,
    },
    /// Applies attributes or metadata to a value, in place.
    Promise {
        value: Reg,
        promised: Box<(Arc<Shape>, Promises)>,
    },
    Assume(Reg),
    Guard(Reg),
    /// A result that may be anything, and is `bits` here.
    Choose {
        result: Reg,
        width: u32,
        bits: u64,
    },
    /// The instruction means more than its steps do, so a comparison cannot be sure of a difference.
    Approximate,

    Alloca(Box<Alloca>),
    Load {
        result: Reg,
        pointer: Reg,
        scalar: Scalar,
        align: u64,
    },
    Store {
        value: Reg,
        pointer: Reg,
        width: u32,
        align: u64,
    },
    /// An `alloca` or a lifetime marker of a [slot in registers](promote_slots).
    ResetSlot {
        slot: Reg,
        width: u32,
        is_live: bool,
    },
    StoreSlot {
        slot: Reg,
        value: Reg,
    },
    LoadWords {
        result: Reg,
        pointer: Reg,
        shape: Arc<Shape>,
        align: u64,
    },
    StoreWords {
        value: Reg,
        pointer: Reg,
        shape: Arc<Shape>,
        align: u64,
    },
    Masked(Box<Masked>),
    Transfer {
        destination: Reg,
        source: Reg,
        length: Reg,
        may_overlap: bool,
    },
    Fill {
        destination: Reg,
        byte: Reg,
        length: Reg,
    },
    Lifetime {
        pointer: Reg,
        starts: bool,
    },
    Invariant {
        pointer: Reg,
        size: u64,
        starts: bool,
    },
    StackSave(Reg),
    StackRestore(Reg),
    BeginScope(u32),

    Jump(EdgeId),
    Branch {
        condition: Reg,
        if_true: EdgeId,
        if_false: EdgeId,
    },
    Switch(Box<Switch>),
    IndirectBranch {
        address: Reg,
        targets: Box<[(Const, EdgeId)]>,
    },
    Call(Box<CallSite>),
    Return(Reg),
    Resume(Reg),
    Fail(Fault),
}

pub(crate) struct Lanewise {
    pub(crate) operation: Operation,
    pub(crate) lanes: u32,
    pub(crate) result: Reg,
    pub(crate) operands: Vec<Operand>,
}

pub(crate) struct Regroup {
    pub(crate) result: Reg,
    pub(crate) value: Reg,
    pub(crate) from: Part,
    pub(crate) to: Part,
}

pub(crate) struct Index {
    pub(crate) result: Reg,
    pub(crate) vector: Reg,
    pub(crate) part: Part,
    pub(crate) index: Operand,
    pub(crate) inserted: Option<Reg>,
}

pub(crate) struct Gep {
    pub(crate) result: Reg,
    pub(crate) base: Operand,
    pub(crate) lanes: u32,
    pub(crate) flags: Flags,
    pub(crate) index_width: u32,
    pub(crate) null_is_valid: bool,
    /// Each index, of at most `index_width` bits, and the bytes that it is multiplied by.
    pub(crate) terms: Vec<(Operand, u64)>,
}

pub(crate) struct Alloca {
    pub(crate) result: Reg,
    pub(crate) count: Reg,
    pub(crate) size: u64,
    pub(crate) align: u64,
    pub(crate) pointer_width: u32,
    /// Whether it lasts until the function returns, whatever `llvm.stackrestore` does.
    pub(crate) is_static: bool,
    pub(crate) has_lifetime_markers: bool,
}

/// A masked load, store, gather or scatter. A load's result starts as its pass-through value.
pub(crate) struct Masked {
    pub(crate) value: Reg,
    pub(crate) part: Part,
    /// One pointer to all the lanes, or one for each.
    pub(crate) pointers: Operand,
    pub(crate) mask: Reg,
    pub(crate) align: u64,
    pub(crate) is_store: bool,
}

pub(crate) struct Switch {
    pub(crate) value: Operand,
    /// In unsigned order.
    pub(crate) cases: Vec<(Int, EdgeId)>,
    pub(crate) default: EdgeId,
}

/// An argument of a call.
pub(crate) type Passed = (Reg, Type, Arc<Shape>);

pub(crate) struct CallSite {
    pub(crate) callee: Reg,
    /// The only functions that `!callees` allows.
    pub(crate) possible_callees: Option<Vec<Global>>,
    pub(crate) is_asm: bool,
    pub(crate) conv: CallConv,
    pub(crate) args: Vec<Passed>,
    pub(crate) result: Reg,
    pub(crate) result_shape: Arc<Shape>,
    pub(crate) result_promises: Promises,
    pub(crate) never_returns: bool,
    pub(crate) never_unwinds: bool,
    /// Where an `invoke` goes when the callee returns, and when it unwinds.
    pub(crate) normal: Option<EdgeId>,
    pub(crate) handler: Option<crate::fault::Result<Handler>>,
}

/// A `landingpad`, and the edge to it.
pub(crate) struct Handler {
    pub(crate) edge: EdgeId,
    pub(crate) result: Reg,
    pub(crate) shape: Arc<Shape>,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) is_cleanup: bool,
}

pub(crate) enum Clause {
    /// The type information, or none for every type.
    Catch(Option<Global>),
    Filter(Vec<Option<Global>>),
}
