//! `--new-plugin`: a crate that builds, unedited, against this Planish.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;
use std::{fs, io};

use planish_pass::Registry;

use super::failure::shell_line;
use crate::Error;

const FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("template/Cargo.toml.in")),
    ("src/lib.rs", include_str!("template/lib.rs.in")),
    ("example.ll", include_str!("template/example.ll")),
    (".gitignore", "/target\n"),
];

/// Words that a pipeline reads itself, and names that Cargo or the template needs for other crates.
const RESERVED: [&str; 11] =
    ["module", "cgscc", "function", "loop", "repeat", "require", "invalidate", "planish", "std", "core", "test"];

/// Writes the crate in `folder`, and returns what to do next.
pub(super) fn write(folder: &Path, registry: &Registry) -> Result<String, Error> {
    let name = pass_name(folder);
    let refuse = |why: String| Err(Error::Usage(format!("cannot write a plugin in {}: {why}", folder.display())));
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return refuse("the pass is named after the folder, whose name must start with a letter".into());
    }
    if registry.names().chain(RESERVED).any(|taken| taken == name) {
        return refuse(format!("the pass is named after the folder, and the name `{name}` is taken"));
    }
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return refuse("it is not empty".into());
    }
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    if !source.join("Cargo.toml").is_file() {
        let remedy = "Put it back, or reinstall Planish from a checkout that you keep";
        return refuse(format!("a plugin needs Planish's source, which is gone from {}. {remedy}", source.display()));
    }
    write_files(folder, &name, source).map_err(|error| Error::Write(folder.display().to_string(), error))?;

    let library = folder.join(format!("target/debug/{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_")));
    let (manifest, example) = (folder.join("Cargo.toml"), folder.join("example.ll"));
    let build = shell_line(["cargo".as_ref(), "build".as_ref(), "--manifest-path".as_ref(), manifest.as_os_str()]);
    let run = format!("-load {} -passes={name} -S {}", shell_line([library]), shell_line([example]));
    Ok(format!("Wrote the pass `{name}` in {}. Build and run it with:\n  {build}\n  planish {run}\n", folder.display()))
}

fn pass_name(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-")
}

fn write_files(folder: &Path, name: &str, source: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    for (file, text) in FILES {
        fs::write(folder.join(file), text.replace("{{name}}", name).replace("{{source}}", &format!("{source:?}")))?;
    }
    // Starting from the checkout's versions, Cargo has nothing new to download.
    let lock = source.join("../../Cargo.lock");
    if lock.is_file() {
        fs::write(folder.join("Cargo.lock"), fs::read(lock)?)?;
    }
    Ok(())
}
