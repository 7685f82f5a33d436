//! The `planish-llvm-ranlib` command: LLVM's `ranlib`, under the name by which CMake looks for it.

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    planish_build::cc::binutils::main(env!("CARGO_BIN_NAME"))
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("planish-llvm-ranlib runs only on Unix")
}
