//! An optimizer for LLVM IR, and the library to write passes for it. Nothing here links LLVM.
//!
//! | To | See |
//! |---|---|
//! | write a pass | the [`prelude`], [`pass::FunctionPass`], [`LoopPass`], [`pass::CallGraphPass`], [`pass::ModulePass`] |
//! | read and edit a function | [`ir::Body`], [`ir::Builder`], [`Cursor`], [`pattern`] |
//! | keep values across edits | [`ir::WeakHandle`], [`ir::TrackingHandle`], [`ir::AssertingHandle`], [`ir::ValueMap`] |
//! | add globals | [`RequestGlobals`], [`ir::Module::add_global`] |
//! | copy code, or repair SSA form | [`utils`] |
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

mod api;
#[cfg(feature = "command")]
pub mod driver;
mod error;
mod input;
mod mistaken;
mod output;
mod pipelines;
pub mod plugin;
pub mod prelude;

pub use api::{CallFunction, Cursor, ForEachLoop, LoopPass, RequestGlobals, pattern};
pub use error::Error;
pub use input::{load, parse};
pub use output::{Format, save, write};
pub use pipelines::registry;
/// Edits that several passes need: cloning, SSA repair, and mending branches and debug information.
///
/// Specializing a function for a constant argument:
///
/// ```
/// use planish::prelude::*;
///
/// let mut module = planish::parse("define i32 @scale(i32 %x, i32 %by) {\n %y = mul i32 %x, %by\n ret i32 %y\n}", "")?;
/// let (scale, ten) = (module.global_named("scale").unwrap(), module.int(Type::I32, 10));
/// let cloned = specialize_function(&mut module, scale, "tenfold", &[(1, ten)])?;
///
/// let text = print::global(&module, cloned.function).to_string();
/// assert!(text.contains("define internal i32 @tenfold(i32 %x) {\n  %y = mul i32 %x, 10"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Trying an edit on a scratch copy, and keeping track of a value through it:
///
/// ```
/// use planish::prelude::*;
///
/// let module = planish::parse("define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n ret i32 %y\n}", "")?;
/// let body = module.bodies().next().unwrap();
/// let (mut scratch, map) = scratch_copy(body);
/// let y = map.inst(body.first_inst(body.entry()).unwrap());
///
/// let (weak, tracking) = (scratch.weak_handle(y), scratch.tracking_handle(y));
/// scratch.replace_and_erase(y, scratch.arg(0));
/// assert_eq!((weak.get(), tracking.get()), (None, Some(scratch.arg(0).into())));
/// assert_eq!((body.inst_count(), scratch.inst_count()), (2, 1));
/// # Ok::<(), planish::Error>(())
/// ```
pub mod utils {
    pub use planish_transforms::utils::*;
}
pub use planish_verify::{verify_body, verify_module};
pub use {planish_analysis as analysis, planish_ir as ir, planish_pass as pass};
