//! The tests of the `planish` command and library.

mod api;
mod arc;
mod architecture;
mod bitcode;
#[cfg(target_os = "linux")]
mod cargo;
#[cfg(unix)]
mod cc;
mod check_each;
mod command_line;
mod compare;
mod coroutines;
mod debug_options;
mod extension_points;
#[cfg(unix)]
mod faults;
mod from_opt;
mod inputs;
mod installing;
mod limits;
mod link;
mod pictures;
mod plugins;
mod profiles;
#[cfg(unix)]
mod progress;
mod run;
mod scale;
mod support;
#[cfg(unix)]
mod triage;
mod vectors;
mod whole_program;
