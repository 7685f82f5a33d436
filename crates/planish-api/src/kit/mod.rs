//! Conveniences for pass authors, built on the public editor.

mod cursor;
mod globals;
mod loop_pass;
pub mod pattern;

pub use cursor::Cursor;
pub use globals::{CallFunction, RequestGlobals};
pub use loop_pass::{ForEachLoop, LoopPass};
