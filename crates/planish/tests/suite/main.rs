//! The tests that run the `planish` command.

mod bitcode;
mod command_line;
mod plugins;
mod sights;
mod support;
