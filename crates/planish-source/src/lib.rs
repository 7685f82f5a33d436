//! Bundles Planish's own source into it as it is compiled.
//!
//! A plugin must be built from the same source as the command that loads it. By then the checkout may be gone, and
//! Cargo clears its caches, so the command carries a copy. A crate cannot know where Cargo has put the others, so each
//! bundles its own files, with [`bundle!`].

mod manifest;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use proc_macro::TokenStream;

/// This crate's own files. It cannot use its own macro.
const OWN_FILES: [(&str, &str); 3] = [
    ("Cargo.toml", include_str!("../Cargo.toml")),
    ("src/lib.rs", include_str!("lib.rs")),
    ("src/manifest.rs", include_str!("manifest.rs")),
];

/// Defines two hidden items. Every crate of Planish has this at its root.
///
/// - `add_source` adds the files of the crate, and of the crates of Planish that it depends on, to a map by their paths
///   in the workspace.
/// - `SOURCE_HASH` is a hash of that code. It leaves out optional dependencies, so that no feature changes it.
#[proc_macro]
pub fn bundle(_: TokenStream) -> TokenStream {
    expand(bundle_crate())
}

/// A `&[(&str, &[u8])]` of what a workspace needs besides the bundled crates: its manifest, its lock file, its licence
/// and this crate. It is for the topmost crate.
#[proc_macro]
pub fn workspace_files(_: TokenStream) -> TokenStream {
    expand(bundle_workspace())
}

fn expand(code: io::Result<String>) -> TokenStream {
    let failure = |error| format!("compile_error!({:?});", format!("cannot bundle the source: {error}"));
    code.unwrap_or_else(failure).parse().expect("the generated code is made of whole tokens")
}

fn bundle_crate() -> io::Result<String> {
    let (root, folder) = (crate_root(), format!("crates/{}", cargo_variable("CARGO_PKG_NAME")));
    let manifest = fs::read_to_string(root.join("Cargo.toml"))?;
    let mut files = Vec::from_iter(root.join("build.rs").exists().then(|| "build.rs".to_owned()));
    list_files(&root, "src", &mut files)?;
    files.sort_unstable();

    let (mut rows, mut hasher) = (String::new(), DefaultHasher::new());
    for file in &files {
        rows += &included(&format!("{folder}/{file}"), &root.join(file));
        hash_code(file, &fs::read(root.join(file))?, &mut hasher);
    }
    let (mut calls, mut hash) = (String::new(), format!("{}_u64", hasher.finish()));
    for dependency in manifest::planish_dependencies(&manifest) {
        let library = dependency.name.replace('-', "_");
        if dependency.is_optional {
            calls += &format!("#[cfg(feature = {:?})]", dependency.name);
        } else {
            hash += &format!(".wrapping_add(::{library}::SOURCE_HASH)");
        }
        calls += &format!("::{library}::add_source(files);");
    }
    // Being inline, the function and its data are compiled only into a program that calls it.
    Ok(format!(
        r#"#[doc(hidden)]
        pub const SOURCE_HASH: u64 = {hash};

        #[doc(hidden)]
        #[inline]
        pub fn add_source(files: &mut ::std::collections::BTreeMap<&'static str, &'static [u8]>) {{
            if files.insert("{folder}/Cargo.toml", {manifest:?}.as_bytes()).is_none() {{
                files.extend([{rows}]);
                {calls}
            }}
        }}"#,
        manifest = manifest::with_sibling_paths(&manifest),
    ))
}

fn bundle_workspace() -> io::Result<String> {
    let root = crate_root();
    // A package has a lock file of its own, and a manifest that inherits nothing.
    let is_in_workspace = fs::read_to_string(root.join("Cargo.toml"))?.contains("version.workspace");
    let (root, files): (_, &[_]) = if is_in_workspace {
        (root.join("../.."), &["Cargo.toml", "Cargo.lock", "LICENSE"])
    } else {
        (root, &["Cargo.lock", "LICENSE"])
    };
    // `cargo vendor` leaves out the lock file.
    let present = files.iter().filter(|file| root.join(file).exists());
    let mut rows: String = present.map(|file| included(file, &root.join(file))).collect();
    for (file, text) in OWN_FILES {
        rows += &format!("(\"crates/planish-source/{file}\", {text:?}.as_bytes()),");
    }
    Ok(format!("&[{rows}]"))
}

/// Adds the files below `folder`, by their paths from `root`.
fn list_files(root: &Path, folder: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // Editors keep their locks and drafts in hidden files.
        if name.starts_with('.') {
            continue;
        }
        let path = format!("{folder}/{name}");
        if root.join(&path).is_dir() {
            list_files(root, &path, files)?;
        } else {
            files.push(path);
        }
    }
    Ok(())
}

/// A row for the file at `path`. `include_bytes!` also has Cargo rebuild the crate when the file changes.
fn included(name: &str, path: &Path) -> String {
    format!("({name:?}, include_bytes!({:?}).as_slice()),", path.to_string_lossy())
}

/// Leaves out what depends on how the crate was fetched: line ends, which Git may change, and files that are not code.
fn hash_code(name: &str, contents: &[u8], hasher: &mut impl Hasher) {
    if name.ends_with(".rs") {
        String::from_utf8_lossy(contents).replace("\r\n", "\n").hash(hasher);
    } else if name.ends_with(".bin") {
        contents.hash(hasher);
    }
}

fn crate_root() -> PathBuf {
    cargo_variable("CARGO_MANIFEST_DIR").into()
}

fn cargo_variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Planish must be built by Cargo, which sets {name}"))
}

#[test]
fn only_code_changes_the_hash() {
    let hash = |name: &str, contents: &str| {
        let mut hasher = DefaultHasher::new();
        hash_code(name, contents.as_bytes(), &mut hasher);
        hasher.finish()
    };
    assert_eq!(hash("src/lib.rs", "mod a;\nmod b;\n"), hash("src/lib.rs", "mod a;\r\nmod b;\r\n"));
    assert_eq!(hash("src/lib.rs.orig", "mod a;"), hash("src/lib.rs.orig", "mod b;"));
    assert_ne!(hash("src/lib.rs", "mod a;"), hash("src/lib.rs", "mod b;"));
}
