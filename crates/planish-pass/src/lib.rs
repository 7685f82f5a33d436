//! Pass traits, pipeline syntax and the parallel scheduler. This crate knows no concrete pass.

mod log;
mod options;
mod panics;
mod pass;
mod pipeline;
mod registry;
mod report;
mod run;
mod threads;

pub use log::{Log, Remark};
pub use options::{OptionForm, PassOption, Setting};
pub use panics::{Panic, PanicTrap};
pub use pass::{CallGraphCx, CallGraphPass, FunctionCx, FunctionPass, ModuleCx, ModulePass, PassError};
pub use pipeline::{ExtensionPoint, Params, Pipeline, PipelineError};
pub use registry::Registry;
pub use report::{NumberedRun, Report};
#[doc(hidden)]
pub use run::{Baseline, CheckedCode, Checker, Finding};
pub use run::{
    Bug, Callees, ChangeStyle, Check, Miscompile, Names, Progress, RunError, RunOptions, StageStart, Symptom,
};
pub use threads::{thread_pool, with_threads};

planish_source::bundle!();
