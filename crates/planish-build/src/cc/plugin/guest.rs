//! What the plugin does in clang: it swaps the front end's module for Planish's, just before code generation.

use std::ffi::CString;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::{env, fs, process};

use super::llvm::{self, Module};
use super::protocol;

/// Whether `planish-cc` is there, and wants this compile to go on.
pub(super) fn load() -> bool {
    ask(protocol::LOADED).is_some()
}

/// Returns whether clang is to generate code. If not, the output is written, or clang has reported an error.
pub(super) fn optimize(module: &mut Module) -> bool {
    let Ok(settings) = fs::read(path(protocol::SETTINGS)) else { give_up() };
    let [before, after, profile, output, options @ ..] = &protocol::fields(&settings)[..] else { give_up() };
    module.set_llvm_options(options);
    if !profile.is_empty() {
        module.add_weak_string(c"__llvm_profile_filename", profile);
    }
    module.run_passes(before);

    let assembly = module.assembly();
    module.set_assembly(&hide(&assembly));
    module.write(&c_path(protocol::RAW_MODULE));
    if ask(protocol::OPTIMIZE).is_none() {
        give_up();
    }
    if !module.replace(&c_path(protocol::OPTIMIZED_MODULE)) {
        return false;
    }
    module.set_assembly(&reveal(&module.assembly(), &assembly));
    module.run_passes(after);
    if output.to_bytes() != protocol::BITCODE.as_bytes() {
        return true;
    }
    // This pass is the C API's only way to ThinLTO's writer, whose summary lets lld hand the module to Planish.
    module.run_passes(c"canonicalize-aliases,name-anon-globals,embed-bitcode<thinlto>");
    module.output_string(c"llvm.embedded.object");
    false
}

/// The bitcode writer assembles a module's assembly, to list its symbols. It would repeat every warning, and it knows
/// none of the processor's features.
fn hide(assembly: &[u8]) -> Vec<u8> {
    if assembly.is_empty() { Vec::new() } else { [b".if 0\n", assembly, b".endif\n"].concat() }
}

/// Undoes the hiding of `original` in `assembly`, to which the user's passes may have added.
fn reveal(assembly: &[u8], original: &[u8]) -> Vec<u8> {
    let hidden = hide(original);
    match (0..assembly.len()).find(|&start| assembly[start..].starts_with(&hidden)) {
        Some(start) => [&assembly[..start], original, &assembly[start + hidden.len()..]].concat(),
        None => assembly.into(),
    }
}

fn ask(request: u8) -> Option<()> {
    let (_requests, mut answers) = protocol::request(request)?;
    answers.read_exact(&mut [0]).ok()
}

/// `planish-cc` has ended, or Planish has failed. On this signal clang removes its unfinished output.
fn give_up() -> ! {
    llvm::raise_sigterm();
    process::exit(1)
}

fn path(name: &str) -> PathBuf {
    PathBuf::from(env::var_os(protocol::FOLDER).unwrap_or_default()).join(name)
}

fn c_path(name: &str) -> CString {
    CString::new(path(name).into_os_string().into_vec()).expect("the environment holds no NUL")
}

#[test]
fn assembly_is_revealed_with_what_passes_have_added() {
    assert_eq!(reveal(&[b"a\n", &*hide(b"b\n"), b"c\n"].concat(), b"b\n"), b"a\nb\nc\n");
    assert_eq!(reveal(b"added\n", b""), b"added\n");
    assert_eq!(reveal(b"replaced\n", b"b\n"), b"replaced\n");
}
