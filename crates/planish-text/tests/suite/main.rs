//! The tests of the parser, through its public entry point.

mod display;
mod errors;
mod limits;
mod mutation;
mod round_trip;
mod spellings;

use std::path::{Path, PathBuf};

use planish_text::{ParseError, parse};

/// What `source` prints as, less the `ModuleID` comment.
fn reprint(source: impl AsRef<[u8]>) -> Result<String, ParseError> {
    let mut text = Vec::new();
    planish_ir::print::module(&parse(source.as_ref(), "test.ll")?, &mut text).unwrap();
    let text = String::from_utf8_lossy(&text);
    Ok(text.split_inclusive('\n').filter(|line| !line.starts_with("; ModuleID")).collect())
}

/// The files that together cover the grammar, with their text.
fn samples() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/text");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}
