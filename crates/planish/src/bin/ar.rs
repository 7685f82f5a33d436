//! The `planish-llvm-ar` command: LLVM's `ar`, under the name by which CMake looks for it.

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    planish_build::cc::binutils::main(env!("CARGO_BIN_NAME"))
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("planish-llvm-ar runs only on Unix")
}
