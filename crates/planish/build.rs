//! Records what a plugin and its host must have in common: the compiler, the target, and the source of every type
//! that passes between them.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The workspace's manifest pins the libraries whose types are inside ours.
const SHARED_SOURCES: [&str; 5] =
    ["../../Cargo.toml", "../planish-ir/src", "../planish-analysis/src", "../planish-pass/src", "src/plugin"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = DefaultHasher::new();
    for source in SHARED_SOURCES {
        println!("cargo::rerun-if-changed={source}");
        hash_tree(Path::new(source), &mut hasher)?;
    }
    let compiler = Command::new(env::var("RUSTC")?).arg("--version").output()?.stdout;
    println!("cargo::rustc-env=PLANISH_COMPILER={}", String::from_utf8(compiler)?.trim());
    println!("cargo::rustc-env=PLANISH_TARGET={}", env::var("TARGET")?);
    println!("cargo::rustc-env=PLANISH_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut impl Hasher) -> io::Result<()> {
    if path.is_dir() {
        let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| hash_tree(entry, hasher))?;
    } else if path.extension().is_some_and(|extension| ["rs", "toml", "bin"].iter().any(|kind| extension == *kind)) {
        hasher.write(&fs::read(path)?);
    }
    Ok(())
}
