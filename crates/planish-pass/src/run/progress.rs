//! Progress reports from a running pipeline.

use std::fmt::Debug;

use planish_ir::Module;

use crate::pipeline::Stage;

/// Hears how far a run has come, from any of its threads.
pub trait Progress: Debug + Send + Sync {
    /// A stage begins: a module pass, or all the passes between two of those.
    fn begin_stage(&self, stage: StageStart);

    /// The stage is done with `count` more functions.
    fn finish_functions(&self, count: usize);

    /// The run is about to print, and may go on printing until the next stage begins.
    fn make_way(&self);
}

/// What [`Progress`] is told of a stage.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StageStart {
    /// Its place in the pipeline, from 1.
    pub number: usize,
    /// How many stages the pipeline has.
    pub total: usize,
    /// The name of its pass, if it is a module pass, which counts no functions.
    pub module_pass: Option<&'static str>,
    /// How many functions have a body.
    pub functions: usize,
    /// Whether it has a pass of a plugin, which may print at any moment.
    pub has_plugin: bool,
}

impl StageStart {
    pub(super) fn new(stages: &[Stage], index: usize, module: &Module) -> Self {
        let module_pass = if let Stage::Module(step) = &stages[index] { Some(step.name) } else { None };
        let has_plugin = stages[index].has_plugin();
        Self { number: index + 1, total: stages.len(), module_pass, functions: module.bodies().count(), has_plugin }
    }
}
