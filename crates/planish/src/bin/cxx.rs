//! The `planish-cxx` command: a C++ compiler that optimizes with Planish.

#[cfg(unix)]
mod compiler;

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    compiler::main()
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("planish-cxx runs only on Unix")
}
