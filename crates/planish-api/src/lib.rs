//! The library to write passes for Planish, an optimizer for LLVM IR. A plugin imports it as `planish`.
//!
//! | To | See |
//! |---|---|
//! | write a pass | the [`prelude`], [`pass::FunctionPass`], [`LoopPass`], [`pass::CallGraphPass`], [`pass::ModulePass`] |
//! | read and edit a function | [`ir::Body`], [`ir::Builder`], [`Cursor`], [`pattern`] |
//! | keep values across edits | [`ir::WeakHandle`], [`ir::TrackingHandle`], [`ir::AssertingHandle`], [`ir::ValueMap`] |
//! | add globals | [`RequestGlobals`] in a function pass, [`AddGlobals`] in a module pass |
//! | add a condition; copy, inline or extract code; repair or leave SSA form | [`utils`] |
//! | read or make debug info | [`debug_info`], [`demangle`] |
//! | solve a data-flow problem | [`analysis::DataFlow`] |
//! | ask about code, or cache facts of your own | [`analysis`], [`analysis::Analysis`] |
//!
//! Loading a module, looking at it and saving it:
//!
//! ```
//! use planish::Format;
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::write("in.ll", "define i32 @next(i32 %n) {\n %sum = add i32 %n, 1\n ret i32 %sum\n}")?;
//!
//! let module = planish::load("in.ll")?; // text or bitcode, verified
//! for body in module.bodies() {
//!     let name = module.str(module.global_name(body.function()));
//!     println!("{name} has {} instructions", body.inst_count());
//! }
//! planish::save(&module, "out.bc", Format::Bitcode)?;
//! # let saved = planish::load("out.bc")?;
//! # assert_eq!(saved.bodies().map(|body| body.inst_count()).collect::<Vec<_>>(), [2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod analysis;
#[cfg(feature = "passes")]
pub mod check;
pub mod debug_info;
mod error;
mod io;
pub mod ir;
mod kit;
#[cfg(feature = "passes")]
pub mod link;
pub mod pass;
#[cfg(feature = "passes")]
mod pipelines;
pub mod plugin;
pub mod prelude;
#[cfg(feature = "passes")]
pub mod reduce;
pub mod utils;

pub use error::Error;
/// The steps of [`load`], for the command.
#[doc(hidden)]
pub use io::input;
pub use io::input::{load, parse};
pub use io::output::{Format, save, write};
pub use kit::{AddGlobals, CallFunction, Cursor, ForEachLoop, LoopPass, RequestGlobals, demangle, pattern};
#[cfg(feature = "passes")]
pub use pipelines::registry;
pub use planish_bitcode::ReadError;
#[cfg(feature = "passes")]
#[doc(inline)]
pub use planish_interpret as interpret;
pub use planish_text::ParseError;
pub use planish_verify::{Problem, Report as VerifyReport, verify_body, verify_module};

planish_source::bundle!();
