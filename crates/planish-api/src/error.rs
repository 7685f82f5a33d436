//! What can go wrong between reading a module and writing it.

use std::io;

use planish_pass::{PipelineError, RunError};
use planish_verify::Report;

/// Why a module could not be loaded, optimized or saved. A `String` names the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input could not be read.
    #[error("cannot read {0}: {1}")]
    Read(String, io::Error),
    /// The input is not LLVM's text format.
    #[error(transparent)]
    Text(#[from] planish_text::ParseError),
    /// The input is bitcode, but damaged or from an unsupported producer.
    #[error("{0}: {1}")]
    Bitcode(String, planish_bitcode::ReadError),
    /// The input breaks a rule of the IR.
    #[error("{0} is not valid IR:\n{1}")]
    InvalidInput(String, Report),
    /// The inputs cannot be linked.
    #[cfg(feature = "passes")]
    #[error(transparent)]
    Link(#[from] planish_link::LinkError),
    /// The pipeline's text is wrong.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// A pass failed.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The passes broke a rule of the IR.
    #[error("the passes left invalid IR:\n{0}")]
    InvalidOutput(Report),
    /// A pass has a bug. This is the whole report, with the command that replays it.
    #[error("{0}")]
    Bug(String),
    /// A plugin could not be loaded.
    #[error("cannot load the plugin {0}: {1}")]
    Plugin(String, crate::plugin::Refusal),
    /// The output could not be written.
    #[error("cannot write {0}: {1}")]
    Write(String, io::Error),
    /// The command cannot be carried out as given.
    #[error("{0}")]
    Usage(String),
}
