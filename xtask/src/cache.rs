//! Files that are made once, and again only when what they were made from changes.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process::{Run, command};

/// A digest of everything that a result depends on.
pub fn digest(inputs: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    hasher.finish()
}

/// Reads a file, naming it in the error.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// A file in the cache.
#[derive(Clone)]
pub struct Artifact {
    /// Its path within the cache.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// Stands for its contents among the inputs of whatever is made from it.
    pub key: u64,
}

/// A folder of artifacts, which threads and processes may share.
pub struct Cache {
    root: PathBuf,
    llvm_version: String,
}

impl Cache {
    /// Opens `$PLANISH_CORPUS`, or else `target/corpus`.
    pub fn open() -> Result<Cache> {
        let root = std::env::var_os("PLANISH_CORPUS").map_or(crate::workspace().join("target/corpus"), PathBuf::from);
        fs::create_dir_all(&root).with_context(|| format!("cannot create {}", root.display()))?;
        let llvm_version = command!("clang-22", "-dumpversion").read()?;
        Ok(Cache { root: root.canonicalize()?, llvm_version })
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the file or folder `name`. Unless it was last made from the same `inputs`, `make` first writes it
    /// at the path it is given, which is inside a temporary folder.
    pub fn get(&self, name: &str, inputs: impl Hash, make: impl FnOnce(&Path) -> Result<()>) -> Result<Artifact> {
        let key = digest((name, &self.llvm_version, inputs));
        let path = self.root.join(name);
        let stamp = self.root.join(".stamps").join(name);
        create_parent(&stamp)?;
        let lock = File::options().create(true).append(true).open(&stamp)?;
        lock.lock()?;
        if read(&stamp)? != key.to_le_bytes() || !path.exists() {
            let scratch = self.scratch()?;
            let fresh = scratch.path().join(path.file_name().context("an artifact needs a name")?);
            make(&fresh).with_context(|| format!("cannot make {name}"))?;
            lock.set_len(0)?;
            create_parent(&path)?;
            if path.is_dir() {
                fs::remove_dir_all(&path)?;
            }
            fs::rename(&fresh, &path)?;
            fs::write(&stamp, key.to_le_bytes())?;
        }
        Ok(Artifact { name: name.into(), path, key })
    }

    /// Runs `check` unless it has already passed on the same `inputs`.
    pub fn unless_passed(&self, inputs: impl Hash, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let marker = self.root.join(format!(".passed/{:016x}", digest((&self.llvm_version, inputs))));
        if !marker.exists() {
            check()?;
            create_parent(&marker)?;
            File::create(marker)?;
        }
        Ok(())
    }

    /// A temporary folder on the cache's file system.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(tempfile::tempdir_in(&self.root)?)
    }
}

fn create_parent(path: &Path) -> Result<()> {
    Ok(path.parent().map_or(Ok(()), fs::create_dir_all)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remakes_only_when_inputs_change_and_keeps_no_failure() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = Cache { root: folder.path().into(), llvm_version: String::new() };
        let get = |input: u32, text: &str| read(&cache.get("a/b", input, |path| Ok(fs::write(path, text)?))?.path);
        assert_eq!(get(1, "first")?, b"first");
        assert_eq!(get(1, "second")?, b"first");
        assert!(cache.get("a/b", 2u32, |_| anyhow::bail!("broken")).is_err());
        assert_eq!(get(2, "third")?, b"third");

        assert!(cache.unless_passed(1, || anyhow::bail!("broken")).is_err());
        assert!(cache.unless_passed(1, || anyhow::bail!("still broken")).is_err());
        cache.unless_passed(1, || Ok(()))?;
        cache.unless_passed(1, || anyhow::bail!("must not run again"))
    }
}
