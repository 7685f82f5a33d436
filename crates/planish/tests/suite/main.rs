//! The tests of the `planish` command and library.

mod api;
mod bitcode;
mod command_line;
mod plugins;
mod sights;
mod support;
