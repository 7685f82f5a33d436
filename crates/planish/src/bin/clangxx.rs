//! The `planish-clangxx` command: `planish-cxx`, for builds that look for `clang` in the compiler's name.

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    planish_build::cc::main(env!("CARGO_BIN_NAME"))
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("planish-clangxx runs only on Unix")
}
