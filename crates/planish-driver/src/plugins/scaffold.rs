//! `--new-plugin` and `--update-plugin`: a crate that builds, unedited, against this Planish.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;
use std::{fs, io};

use planish_files::uninterrupted;
use planish_pass::Registry;

use crate::SourceFiles;
use crate::crash_report::shell_line;
use planish_api::Error;

const FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("template/Cargo.toml.in")),
    ("src/lib.rs", include_str!("template/lib.rs.in")),
    ("example.ll", include_str!("template/example.ll")),
    (".gitignore", "/target\n"),
];

/// Where a plugin keeps its copy of Planish's source.
const SOURCE_FOLDER: &str = ".planish";

/// Words that a pipeline reads itself, and names that Cargo or the template needs for other crates.
const RESERVED: [&str; 11] =
    ["module", "cgscc", "function", "loop", "repeat", "require", "invalidate", "planish", "std", "core", "test"];

/// Writes the crate in `folder`, and returns what to do next.
pub(crate) fn write(folder: &Path, registry: &Registry, source: &SourceFiles) -> Result<String, Error> {
    let name = pass_name(folder);
    let refuse = |why: String| Err(Error::Usage(format!("cannot write a plugin in {}: {why}", folder.display())));
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return refuse("the pass is named after the folder, whose name must start with a letter".into());
    }
    if registry.names().chain(RESERVED).any(|taken| taken == name) {
        return refuse(format!("the pass is named after the folder, and the name `{name}` is taken"));
    }
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(Some(_)) => return refuse("it is not empty".into()),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return refuse(error.to_string()),
        _ => {}
    }
    all_or_nothing(folder, || write_files(folder, &name, source))
        .map_err(|error| Error::Write(folder.display().to_string(), error))?;

    let library = folder.join(format!("target/debug/{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_")));
    let (build, example) = (build_command(folder), folder.join("example.ll"));
    let run = format!("-load {} -passes={name} -S {}", shell_line([library]), shell_line([example]));
    Ok(format!("Wrote the pass `{name}` in {}. Build and run it with:\n  {build}\n  planish {run}\n", folder.display()))
}

/// Gives the plugin in `folder` the source of this Planish, and returns what to do next.
pub(crate) fn update(folder: &Path, source: &SourceFiles) -> Result<String, Error> {
    let path = folder.join("Cargo.toml");
    let manifest = fs::read_to_string(&path).map_err(|error| Error::Read(path.display().to_string(), error))?;
    if !manifest.contains(&format!("{SOURCE_FOLDER}/crates/planish")) {
        return Err(Error::Usage(format!(
            "{} takes Planish from elsewhere. Either build the `planish` command from there too, or write\n  \
             planish = {{ path = \"{SOURCE_FOLDER}/crates/planish\", default-features = false }}\n\
             under [dependencies] and `exclude = [\"{SOURCE_FOLDER}\"]` under [workspace], and run this again.",
            path.display()
        )));
    }
    uninterrupted(|| write_source(folder, source))
        .map_err(|error| Error::Write(folder.join(SOURCE_FOLDER).display().to_string(), error))?;
    Ok(format!("The plugin now has this Planish's source. Rebuild it with:\n  {}\n", build_command(folder)))
}

fn build_command(folder: &Path) -> String {
    let manifest = folder.join("Cargo.toml");
    shell_line(["cargo".as_ref(), "build".as_ref(), "--manifest-path".as_ref(), manifest.as_os_str()])
}

fn pass_name(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-")
}

/// Has `write` fill `folder`, which is empty or missing, and takes it all back if that fails.
fn all_or_nothing(folder: &Path, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    let undo = || {
        let files = FILES.map(|(file, _)| file).into_iter().chain(["Cargo.lock"]);
        files.for_each(|file| _ = fs::remove_file(folder.join(file)));
        let _ = fs::remove_dir(folder.join("src"));
        missing.iter().for_each(|folder| _ = fs::remove_dir(folder));
    };
    uninterrupted(|| write().inspect_err(|_| undo()))
}

fn write_files(folder: &Path, name: &str, source: &SourceFiles) -> io::Result<()> {
    for (file, text) in FILES {
        create(&folder.join(file), text.replace("{{name}}", name))?;
    }
    // Starting from the versions that Planish is tested with, Cargo has nothing new to download.
    if let Some(lock) = source.get("Cargo.lock") {
        create(&folder.join("Cargo.lock"), lock)?;
    }
    write_source(folder, source)
}

/// The old copy stays until the new one is complete.
fn write_source(plugin: &Path, source: &SourceFiles) -> io::Result<()> {
    let scratch = tempfile::tempdir_in(plugin)?;
    let (folder, draft) = (plugin.join(SOURCE_FOLDER), scratch.path().join("new"));
    create(&draft.join(".gitignore"), "# `planish --update-plugin` replaces this whole folder.\n*\n")?;
    source.iter().try_for_each(|(file, contents)| create(&draft.join(file), contents))?;
    if folder.exists() {
        fs::rename(&folder, scratch.path().join("old"))?;
    }
    fs::rename(draft, folder)
}

fn create(file: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(file, contents)
}
