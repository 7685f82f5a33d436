//! The `cargo planish` command: Cargo, with Planish as the optimizer.

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    planish_build::cargo::main()
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("cargo planish runs only on Unix")
}
