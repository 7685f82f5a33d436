//! Records the compiler and the target, which a plugin and its host must have in common.

use std::env;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let compiler = Command::new(env::var("RUSTC")?).arg("--version").output()?.stdout;
    println!("cargo::rustc-env=PLANISH_COMPILER={}", String::from_utf8(compiler)?.trim());
    println!("cargo::rustc-env=PLANISH_TARGET={}", env::var("TARGET")?);
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
