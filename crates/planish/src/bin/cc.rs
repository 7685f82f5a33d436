//! The `planish-cc` command: a C compiler that optimizes with Planish.

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    planish_build::cc::main(env!("CARGO_BIN_NAME"))
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("planish-cc runs only on Unix")
}
