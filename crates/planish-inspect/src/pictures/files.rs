//! The names of the pictures' files.
//!
//! A short name of letters, digits and `_.-` is used as it is. Any other name, and one that differs from another only
//! in case, is cut down to that and followed by `~` and a digest of the whole.

use planish_ir::{Global, Module, Symbols};
use planish_pass::PassError;
use rustc_hash::FxHashMap;

use crate::digest::Digest;

/// Leaves room for a prefix and a digest within the 255 bytes that file systems allow.
const MAX_LEN: usize = 140;

/// What stands for `name` in a file name.
pub(super) fn stem(name: &[u8], has_twin: bool) -> String {
    let tame = |&byte: &u8| if byte.is_ascii_alphanumeric() || b".-".contains(&byte) { char::from(byte) } else { '_' };
    let tamed: String = name.iter().take(MAX_LEN).map(tame).collect();
    if tamed.as_bytes() == name && !has_twin {
        return tamed;
    }
    let mut digest = Digest::default();
    digest.add(name);
    format!("{tamed}~{:016x}", digest.finish())
}

/// `twins` defined functions have `name`, whatever the case, and `earlier` of them come before this one.
fn function_stem(name: &[u8], earlier: usize, twins: usize) -> String {
    if name.is_empty() { format!("~{earlier}") } else { stem(name, twins > 1) }
}

/// The stem for each body of `module`, in order.
pub(super) fn stems(module: &Module) -> Vec<String> {
    let mut twins = FxHashMap::<Vec<u8>, usize>::default();
    let mut places = Vec::new();
    for name in module.bodies().map(|body| module.str(module.global_name(body.function()))) {
        let count = twins.entry(name.to_ascii_lowercase()).or_default();
        places.push((name, *count));
        *count += 1;
    }
    places.into_iter().map(|(name, earlier)| function_stem(name, earlier, twins[&name.to_ascii_lowercase()])).collect()
}

/// What [`stems`] gives for one function.
pub(super) fn stem_of(symbols: &Symbols, function: Global) -> String {
    let name = |function| symbols.str(symbols.global_name(function));
    let is_twin = |&other: &Global| name(other).eq_ignore_ascii_case(name(function)) && !symbols.is_declaration(other);
    let twins: Vec<Global> = symbols.functions().filter(is_twin).collect();
    function_stem(name(function), twins.iter().take_while(|&&twin| twin != function).count(), twins.len())
}

/// Writes a picture, and returns the line that says so.
pub(super) fn write(path: &str, picture: &str) -> Result<String, PassError> {
    let written = planish_files::write_file(path, |file| file.write_all(picture.as_bytes()));
    written.map_err(|why| format!("cannot write `{path}`: {why}"))?;
    Ok(format!("Writing '{path}'...\n"))
}
