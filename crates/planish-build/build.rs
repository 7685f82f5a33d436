//! Compiles the library that `planish-cc` has clang load. `cargo install` installs no libraries, so the command embeds it.

use std::env;
use std::path::Path;
use std::process::Command;

const SOURCES: &str = "src/cc/plugin";

fn main() {
    println!("cargo::rerun-if-changed={SOURCES}");
    if env::var_os("CARGO_CFG_UNIX").is_none() {
        return;
    }
    let variable = |name| env::var_os(name).unwrap_or_else(|| panic!("Cargo sets {name}"));
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(Path::new(SOURCES).join("root.rs")).arg("-o").arg(Path::new(&variable("OUT_DIR")).join("plugin"));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "--crate-name=planish", "--target"]).arg(variable("TARGET"));
    rustc.args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols", "-Ctarget-feature=-crt-static"]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(rustc.status().expect("rustc runs").success(), "the plugin for clang does not compile");
}
