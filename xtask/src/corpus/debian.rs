//! Downloading a source package from the Debian archive that this machine uses, without changing apt's state.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cache::Cache;
use crate::corpus::program::files_in;
use crate::process::{Run, command};

/// The recipes are written for the versions in this release.
pub const SUITE: &str = "trixie";

/// The upstream source tree of `package`, without Debian's patches.
pub fn source(cache: &Cache, package: &str) -> Result<PathBuf> {
    let tree = cache.get(&format!("debian/{package}"), SUITE, |tree| {
        let scratch = cache.scratch()?;
        let archive = download(package, scratch.path())?;
        fs::create_dir(tree)?;
        command!("tar", "--extract", "--no-same-owner", "--strip-components=1", "-f", archive, "-C", tree).run()?;
        Ok(())
    })?;
    Ok(tree.path)
}

fn download(package: &str, folder: &Path) -> Result<PathBuf> {
    let uris = command!("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").read()?;
    let uri = uris.lines().next().context("apt knows no Debian archive; run `apt-get update`")?;
    fs::write(folder.join("sources.list"), format!("deb-src {uri} {SUITE} main\n"))?;
    fs::create_dir_all(folder.join("lists/partial"))?;
    fs::create_dir_all(folder.join("cache/archives/partial"))?;
    fs::create_dir(folder.join("no-parts"))?;

    let apt_get = || {
        let mut apt_get = Command::new("apt-get");
        for (option, name) in [
            ("Dir::Etc::sourcelist", "sources.list"),
            ("Dir::Etc::sourceparts", "no-parts"),
            ("Dir::State::lists", "lists"),
            ("Dir::Cache", "cache"),
        ] {
            apt_get.arg("-o").arg(format!("{option}={}", folder.join(name).display()));
        }
        apt_get.current_dir(folder);
        apt_get
    };
    apt_get().args(["update", "--error-on=any"]).run()?;
    apt_get().args(["source", "--download-only", "--only-source", package]).run()?;
    let is_upstream =
        |file: &PathBuf| file.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with(".orig.tar"));
    files_in(folder)?.into_iter().find(is_upstream).with_context(|| format!("{package} has no .orig archive"))
}
