//! Conveniences for pass authors, built on the public editor.

mod add_globals;
mod annotations;
mod counters;
mod cursor;
mod demangle;
mod globals;
mod inline;
mod loop_pass;
pub mod pattern;

pub use add_globals::AddGlobals;
pub use annotations::Annotation;
pub use counters::{Increment, element_address};
pub use cursor::Cursor;
pub use demangle::demangle;
pub use globals::{CallFunction, RequestGlobals};
pub use inline::inline_direct_call;
pub use loop_pass::{ForEachLoop, LoopPass};
