//! Reading and writing modules, as text or bitcode.

mod file_type;
pub mod input;
pub mod output;
