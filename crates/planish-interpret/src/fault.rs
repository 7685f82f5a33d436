//! Why a run cannot go on.

use planish_ir::Global;
use thiserror::Error;

/// What stops a [`Machine`](crate::Machine). Its frames stay as they were, for a backtrace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Fault {
    /// The code has undefined behaviour.
    #[error("undefined behaviour: {0}")]
    Undefined(#[from] Rule),
    /// The code uses something that the interpreter does not implement.
    #[error("the interpreter does not support {0}")]
    Unsupported(&'static str),
    /// A program accesses a variable that it declares, and that nothing defines.
    #[error("it accesses a variable that nothing defines")]
    MissingVariable(Global),
    /// The [budget](crate::Budget) of steps is spent.
    #[error("it ran out of steps")]
    OutOfSteps,
    /// The [budget](crate::Budget) of memory is spent.
    #[error("it ran out of memory")]
    OutOfMemory,
    /// Calls nest deeper than the [budget](crate::Budget) allows.
    #[error("its calls nest too deeply")]
    StackOverflow,
}

/// The rule that undefined behaviour breaks. It displays as what the code did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Rule {
    #[error("it reaches `unreachable`")]
    Unreachable,
    #[error("it divides by zero or by poison, or the division overflows")]
    Division,
    #[error("it branches on poison")]
    BranchOnPoison,
    #[error("it branches on `undef`, such as uninitialized memory")]
    BranchOnUndef,
    #[error("an `indirectbr` goes to none of its destinations")]
    IndirectBranch,
    #[error("an `llvm.assume` does not hold")]
    Assumption,
    #[error("a `noundef` value is poison, or breaks its `nonnull`, `align`, `range` or `nofpclass`")]
    PoisonInNoUndef,
    #[error("a `noundef` value is `undef`, such as uninitialized memory")]
    UndefInNoUndef,
    #[error("a `dereferenceable` pointer is not")]
    NotDereferenceable,
    #[error("it accesses memory through a pointer that is poison or `undef`")]
    PoisonAddress,
    #[error("it accesses memory through a null pointer")]
    NullAddress,
    #[error("it accesses memory outside the object that the pointer is based on")]
    OutOfBounds,
    #[error("it accesses memory whose lifetime has ended")]
    UseAfterFree,
    #[error("it accesses a stack slot outside its lifetime markers")]
    OutsideLifetime,
    #[error("an access is less aligned than it says")]
    Misaligned,
    #[error("it writes to constant or invariant memory")]
    WriteToConstant,
    #[error("it frees what is not the start of a live heap block")]
    InvalidFree,
    #[error("the source and destination of a `memcpy` overlap")]
    OverlappingCopy,
    #[error("memory that is written is accessed both through a `noalias` parameter and through another pointer")]
    NoAlias,
    #[error("accesses overlap that `!alias.scope` and `!noalias` say do not")]
    AliasScope,
    #[error("accesses that `llvm.loop.parallel_accesses` lists depend on each other across iterations")]
    ParallelAccesses,
    #[error("it accesses memory as another type than it holds, against `!tbaa`")]
    TypeBasedAliasing,
    #[error("it reads memory that a `memory`, `writeonly` or `readnone` attribute forbids")]
    ForbiddenRead,
    #[error("it writes memory that a `memory`, `readonly` or `readnone` attribute forbids")]
    ForbiddenWrite,
    #[error("it calls what is not a function")]
    InvalidCallee,
    #[error("a call and its callee have different calling conventions")]
    CallingConvention,
    #[error("a `noreturn` function returns")]
    NoReturn,
    #[error("an exception leaves a `nounwind` function or call")]
    NoUnwind,
    #[error("a `longjmp` goes to a call that has ended")]
    LongJump,
    #[error("a library function is given too few arguments, or one that it does not accept")]
    LibraryArguments,
    #[error("a format is invalid, or its arguments are missing or of other types")]
    FormatArguments,
}

/// The result of an operation that may stop the run.
pub type Result<T> = std::result::Result<T, Fault>;

/// Undefined behaviour against `rule`, unless `holds`.
#[inline]
pub(crate) fn require(holds: bool, rule: Rule) -> Result<()> {
    if holds { Ok(()) } else { Err(Fault::Undefined(rule)) }
}
