//! The tests of the `planish` command and library.

mod api;
mod arc;
mod bitcode;
mod command_line;
mod from_opt;
mod installing;
mod pictures;
mod plugins;
mod profiles;
mod scale;
mod sights;
mod support;
