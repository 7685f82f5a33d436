//! The tests that run the `planish` command.

mod command_line;
mod support;
