//! Records what a plugin and its host must have in common: the compiler, the target, and the source of every type
//! that passes between them. The command also gets all of Planish's source, to build plugins from.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;
use std::{env, fs};

use planish_source::Source;

/// The crates whose types pass between a plugin and its host.
const SHARED_CRATES: [&str; 4] = ["planish-ir", "planish-verify", "planish-analysis", "planish-pass"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut source = Source::of_this_crate()?;
    let mut hasher = DefaultHasher::new();
    (SHARED_CRATES.map(planish_source::hash_of), source.hash("crates/planish/src/plugin/")).hash(&mut hasher);
    let compiler = Command::new(env::var("RUSTC")?).arg("--version").output()?.stdout;
    println!("cargo::rustc-env=PLANISH_COMPILER={}", String::from_utf8(compiler)?.trim());
    println!("cargo::rustc-env=PLANISH_TARGET={}", env::var("TARGET")?);
    println!("cargo::rustc-env=PLANISH_SOURCE_HASH={:016x}", hasher.finish());

    if cfg!(feature = "command") {
        // A package has a lock file of its own, and a manifest that inherits nothing.
        let inherits = fs::read_to_string("Cargo.toml")?.contains("version.workspace");
        let (root, files): (_, &[_]) = if inherits {
            ("../..", &["Cargo.toml", "Cargo.lock", "LICENSE"])
        } else {
            (".", &["Cargo.lock", "LICENSE"])
        };
        for file in files {
            let path = format!("{root}/{file}");
            // `cargo vendor` leaves out the lock file.
            if fs::exists(&path)? {
                source.read(file, &path)?;
            }
        }
        source.embed_with_dependencies("source.rs")?;
    }
    Ok(())
}
