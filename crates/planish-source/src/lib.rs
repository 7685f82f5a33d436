//! Gathers Planish's own source as it is built, for the build scripts of its crates.
//!
//! A plugin must be built from the same source as the command that loads it. By then the checkout may be gone, and
//! Cargo clears its caches, so the command carries a copy. A crate cannot know where Cargo has put the others, so each
//! [exports](export) its own files to the `planish` crate, through the `links` key of its manifest.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The whole build script of every crate that `planish` depends on.
pub fn export() -> io::Result<()> {
    let source = Source::of_this_crate()?;
    let table = out_file("files.rs");
    fs::write(&table, source.table_rows())?;
    println!("cargo::metadata=files={}", table.display());
    println!("cargo::metadata=hash={}", source.hash("crates/"));
    Ok(())
}

/// The [hash](Source::hash) that the dependency `name` exported.
pub fn hash_of(name: &str) -> String {
    variable(&format!("DEP_{}_HASH", name.to_uppercase().replace('-', "_")))
}

/// Files, by their paths in a workspace whose crates are in `crates/`.
#[derive(Default)]
pub struct Source(BTreeMap<String, Vec<u8>>);

impl Source {
    /// What it takes to compile the crate whose build script is running.
    pub fn of_this_crate() -> io::Result<Self> {
        let (mut source, name) = (Self::default(), variable("CARGO_PKG_NAME"));
        for file in ["build.rs", "src"] {
            source.read(&format!("crates/{name}/{file}"), file)?;
        }
        println!("cargo::rerun-if-changed=Cargo.toml");
        source.add(&format!("crates/{name}/Cargo.toml"), with_sibling_paths(&fs::read_to_string("Cargo.toml")?));
        Ok(source)
    }

    /// Adds the file or folder at `path` under the name `place`.
    pub fn read(&mut self, place: &str, path: &str) -> io::Result<()> {
        println!("cargo::rerun-if-changed={path}");
        self.read_tree(place, Path::new(path))
    }

    fn read_tree(&mut self, place: &str, path: &Path) -> io::Result<()> {
        if !path.is_dir() {
            self.add(place, fs::read(path)?);
            return Ok(());
        }
        for entry in fs::read_dir(path)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            // Editors keep their locks and drafts in hidden files.
            if !name.starts_with('.') {
                self.read_tree(&format!("{place}/{name}"), &path.join(name))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, place: &str, contents: impl Into<Vec<u8>>) {
        self.0.insert(place.into(), contents.into());
    }

    /// A digest of the code whose paths start with `prefix`. It leaves out what depends on how the crate was fetched:
    /// the manifest, which packaging rewrites, and line ends, which Git may.
    pub fn hash(&self, prefix: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (place, contents) in self.0.iter().filter(|(place, _)| place.starts_with(prefix)) {
            if place.ends_with(".rs") {
                String::from_utf8_lossy(contents).replace("\r\n", "\n").hash(&mut hasher);
            } else if place.ends_with(".bin") {
                contents.hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// Writes these files, and those of every dependency, to `name` in `OUT_DIR`, as a Rust `&[(&str, &[u8])]`.
    pub fn embed_with_dependencies(mut self, name: &str) -> io::Result<()> {
        self.add("crates/planish-source/Cargo.toml", include_str!("../Cargo.toml"));
        self.add("crates/planish-source/src/lib.rs", include_str!("lib.rs"));
        let exported: BTreeMap<_, _> = env::vars_os()
            .filter(|(key, _)| {
                key.to_str().is_some_and(|key| key.starts_with("DEP_PLANISH") && key.ends_with("_FILES"))
            })
            .collect();
        let rows = exported.into_values().map(fs::read_to_string).collect::<io::Result<String>>()?;
        fs::write(out_file(name), format!("&[\n{rows}{}]\n", self.table_rows()))
    }

    fn table_rows(&self) -> String {
        self.0.iter().map(|(place, contents)| format!("({place:?}, b\"{}\"),\n", contents.escape_ascii())).collect()
    }
}

/// Packaging gives each dependency a table of its own, and drops its path. This puts the paths of Planish's crates back.
fn with_sibling_paths(manifest: &str) -> String {
    let restore = |line: &str| match line.strip_suffix(']').and_then(|table| table.rsplit_once("dependencies.")) {
        Some((_, name)) if name.starts_with("planish-") && !manifest.contains(&format!("\"../{name}\"")) => {
            format!("{line}\npath = \"../{name}\"\n")
        }
        _ => format!("{line}\n"),
    };
    manifest.lines().map(restore).collect()
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo did not give the build script {name}"))
}

fn out_file(name: &str) -> PathBuf {
    Path::new(&variable("OUT_DIR")).join(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_changes_the_hash() {
        let hash = |manifest: &str, code: &str| {
            let mut source = Source::default();
            source.add("crates/a/Cargo.toml", manifest);
            source.add("crates/a/src/lib.rs", code);
            source.hash("crates/")
        };
        assert_eq!(hash("version.workspace = true", "mod a;\nmod b;\n"), hash("version = '1'", "mod a;\r\nmod b;\r\n"));
        assert_ne!(hash("", "mod a;"), hash("", "mod b;"));
    }

    #[test]
    fn a_packaged_manifest_gets_its_paths_back_once() {
        let packaged = "[dependencies.rayon]\nversion = \"1\"\n[build-dependencies.planish-source]\nversion = \"1\"\n";
        let restored = with_sibling_paths(packaged);
        assert_eq!(restored, packaged.replace("-source]\n", "-source]\npath = \"../planish-source\"\n"));
        assert_eq!(with_sibling_paths(&restored), restored);
    }
}
