//! Pass traits, pipelines and the parallel scheduler.

pub use planish_files::{uninterrupted, write_file};
pub use planish_pass::{
    Bug, CallGraphCx, CallGraphPass, Callees, ChangeStyle, Check, ExtensionPoint, FunctionCx, FunctionPass, Log,
    Miscompile, ModuleCx, ModulePass, Names, NumberedRun, OptionForm, Panic, PanicTrap, Params, PassError, PassOption,
    Pipeline, PipelineError, Progress, Registry, Remark, Report, RunError, RunOptions, Setting, StageStart, Symptom,
    debug, thread_pool, with_threads,
};
