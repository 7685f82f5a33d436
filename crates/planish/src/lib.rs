//! An optimizer for LLVM IR, and the library to write passes for it. Nothing here links LLVM.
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

mod api;
#[cfg(feature = "command")]
pub mod driver;
mod error;
mod input;
mod output;
mod pipelines;
pub mod plugin;
pub mod prelude;

pub use api::{CallFunction, Cursor, ForEachLoop, LoopPass, RequestGlobals, pattern};
pub use error::Error;
pub use input::{load, parse};
pub use output::{Format, save, write};
pub use pipelines::registry;
pub use planish_transforms::utils;
pub use planish_verify::{verify_body, verify_module};
pub use {planish_analysis as analysis, planish_ir as ir, planish_pass as pass};
