//! The places in the optimization levels where a user's passes can be added.

use std::fmt;
use std::panic::Location;

use super::Scope;

/// A place in `-O0` to `-Oz` where [`Registry::extend`](crate::Registry::extend) or a `-passes-ep-*` option adds passes.
///
/// They are LLVM's, listed in the order in which a level first reaches them. Each takes passes of the kind that it
/// names, and of any narrower kind.
///
/// With link-time optimization a pass still runs once. `lto-pre-link<O2>` has the first two points, and `lto<O2>` has all
/// the others, where a pass sees the whole program.
#[doc(alias = "EPCallback")]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[non_exhaustive]
pub enum ExtensionPoint {
    /// Module passes, on the IR as the front end wrote it.
    PipelineStart,
    /// Module passes, once stack slots have become values and before anything is inlined.
    PipelineEarlySimplification,
    /// Call-graph passes, after callees are inlined into an SCC and before it is simplified.
    CgsccOptimizerLate,
    /// Function passes, after each run of `instcombine`. `-O0` has none.
    Peephole,
    /// Function passes, on simplified loops, before they are deleted or unrolled.
    LateLoopOptimizations,
    /// Function passes, after loops are deleted or fully unrolled.
    LoopOptimizerEnd,
    /// Function passes, before the last cleanup of a function that may yet be inlined.
    ScalarOptimizerLate,
    /// Module passes, once inlining is over.
    OptimizerEarly,
    /// Function passes, before the vectorizers.
    VectorizerStart,
    /// Function passes, after the vectorizers.
    VectorizerEnd,
    /// Module passes, on optimized code. Sanitizers and coverage usually go here.
    OptimizerLast,
    /// Module passes, on the whole program as it was linked. Only `lto<O0>` to `lto<Oz>` have it, as their first.
    FullLinkTimeOptimizationEarly,
    /// Module passes, on the whole program once it is optimized. Only `lto<O0>` to `lto<Oz>` have it, as their last.
    FullLinkTimeOptimizationLast,
}

impl ExtensionPoint {
    /// All of them, in order.
    pub const ALL: &[Self] = &[
        Self::PipelineStart,
        Self::PipelineEarlySimplification,
        Self::CgsccOptimizerLate,
        Self::Peephole,
        Self::LateLoopOptimizations,
        Self::LoopOptimizerEnd,
        Self::ScalarOptimizerLate,
        Self::OptimizerEarly,
        Self::VectorizerStart,
        Self::VectorizerEnd,
        Self::OptimizerLast,
        Self::FullLinkTimeOptimizationEarly,
        Self::FullLinkTimeOptimizationLast,
    ];

    /// Its name in `extension-point<NAME>` and `-passes-ep-NAME`.
    pub fn name(self) -> &'static str {
        self.option().trim_start_matches("passes-ep-")
    }

    /// The command's option that adds passes here, without its dash.
    pub fn option(self) -> &'static str {
        match self {
            Self::PipelineStart => "passes-ep-pipeline-start",
            Self::PipelineEarlySimplification => "passes-ep-pipeline-early-simplification",
            Self::CgsccOptimizerLate => "passes-ep-cgscc-optimizer-late",
            Self::Peephole => "passes-ep-peephole",
            Self::LateLoopOptimizations => "passes-ep-late-loop-optimizations",
            Self::LoopOptimizerEnd => "passes-ep-loop-optimizer-end",
            Self::ScalarOptimizerLate => "passes-ep-scalar-optimizer-late",
            Self::OptimizerEarly => "passes-ep-optimizer-early",
            Self::VectorizerStart => "passes-ep-vectorizer-start",
            Self::VectorizerEnd => "passes-ep-vectorizer-end",
            Self::OptimizerLast => "passes-ep-optimizer-last",
            Self::FullLinkTimeOptimizationEarly => "passes-ep-full-link-time-optimization-early",
            Self::FullLinkTimeOptimizationLast => "passes-ep-full-link-time-optimization-last",
        }
    }

    /// The kind of pass that it takes and where it is, for `--help` and `--print-passes`.
    #[doc(hidden)]
    pub fn summary(self) -> &'static str {
        match self {
            Self::PipelineStart => "Module passes, before all others",
            Self::PipelineEarlySimplification => "Module passes, after the first cleanup and before inlining",
            Self::CgsccOptimizerLate => "Call-graph passes, after callees are inlined into an SCC",
            Self::Peephole => "Function passes, after each instcombine",
            Self::LateLoopOptimizations => "Function passes, before loops are deleted or unrolled",
            Self::LoopOptimizerEnd => "Function passes, after loops are deleted or fully unrolled",
            Self::ScalarOptimizerLate => "Function passes, before the last cleanup of a function that may be inlined",
            Self::OptimizerEarly => "Module passes, once inlining is over",
            Self::VectorizerStart => "Function passes, before the vectorizers",
            Self::VectorizerEnd => "Function passes, after the vectorizers",
            Self::OptimizerLast => "Module passes, on optimized code",
            Self::FullLinkTimeOptimizationEarly => "Module passes, first in lto<...>, on the whole program",
            Self::FullLinkTimeOptimizationLast => "Module passes, last in lto<...>, on the whole program",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|point| point.name() == name)
    }

    /// The widest kind of pass that it takes.
    pub(super) fn scope(self) -> Scope {
        match self {
            Self::PipelineStart
            | Self::PipelineEarlySimplification
            | Self::OptimizerEarly
            | Self::OptimizerLast
            | Self::FullLinkTimeOptimizationEarly
            | Self::FullLinkTimeOptimizationLast => Scope::Module,
            Self::CgsccOptimizerLate => Scope::CallGraph,
            _ => Scope::Function,
        }
    }
}

/// Pipeline text that was added at an extension point. It displays as who added it.
pub(crate) struct Extension {
    pub(crate) point: ExtensionPoint,
    pub(crate) text: String,
    /// The call of `extend`, or `None` for the command line.
    pub(crate) caller: Option<&'static Location<'static>>,
}

impl fmt::Display for Extension {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.caller {
            Some(caller) => write!(out, "`{}`, which {caller} adds at `{}`", self.text, self.point.name()),
            None => write!(out, "`-{}={}`", self.point.option(), self.text),
        }
    }
}
