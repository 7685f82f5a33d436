//! The reasons for not vectorizing a loop, and their text in remarks.

use std::fmt;

use planish_ir::Inst;

#[derive(Clone, Copy)]
pub(super) struct Failure {
    pub(super) reason: Reason,
    /// The instruction in the way, if there is just one.
    pub(super) culprit: Option<Inst>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    Disabled,
    UnknownTarget,
    Irregular,
    Large,
    Call,
    Ordered,
    Instruction,
    Uncounted,
    UnsupportedPhi,
    FloatOrder,
    Address,
    Conditional,
    Dependence,
    UnknownOverlap,
    TooManyChecks,
    AlwaysWrapsOrOverlaps,
    Short,
    Unprofitable,
    ForSize,
    Profile,
}

impl Reason {
    pub(super) fn at(self, culprit: Inst) -> Failure {
        Failure { reason: self, culprit: Some(culprit) }
    }

    /// Whether it might go away if the narrow counters were known not to wrap.
    pub(super) fn may_be_from_wrapping(self) -> bool {
        use Reason::*;
        matches!(self, Uncounted | UnsupportedPhi | Address | Conditional | UnknownOverlap | Unprofitable)
    }
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self { reason, culprit: None }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Disabled => "the source or a compiler option turns vectorization off",
            Self::UnknownTarget => {
                "the target has no vector unit that Planish knows (x86-64 SSE2, AVX2 or AVX-512; AArch64 NEON)"
            }
            Self::Irregular => "it has a jump that is neither a branch nor a switch, or a cycle with two ways in",
            Self::Large => "it is too large",
            Self::Call => "it calls a function that has no vector form, or that may touch memory such as `errno`",
            Self::Ordered => "it has a volatile or atomic access",
            Self::Instruction => "it has an operation or a type that has no vector form",
            Self::Uncounted => "the number of iterations is not known when it starts",
            Self::UnsupportedPhi => {
                "a value depends on the previous iteration, and is neither a counter nor a reduction"
            }
            Self::FloatOrder => {
                "reordering this floating-point reduction could change its result; -ffast-math allows that"
            }
            Self::Address => "an address does not move by a fixed step",
            Self::Conditional => "an access that is not to adjacent elements happens only under a condition",
            Self::Dependence => "an iteration touches memory that the one before it writes or reads",
            Self::UnknownOverlap => {
                "a store may overlap an access whose bounds are not known; `restrict` can rule that out"
            }
            Self::TooManyChecks => "too many arrays may overlap; `restrict` can rule that out",
            Self::AlwaysWrapsOrOverlaps => "its accesses overlap, or a counter wraps around",
            Self::Short => "it has too few iterations",
            Self::Unprofitable => "vector code would be no faster on this target",
            Self::Profile => "by the profile, it is cold or has too few iterations",
            Self::ForSize => "the function is optimized for size, and the scalar loop would have to stay too",
        })
    }
}
