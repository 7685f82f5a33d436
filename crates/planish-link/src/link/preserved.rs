//! The symbols that something may use without the IR or the system's linker showing it.

use planish_bitcode::Symbol;
use planish_ir::{DllStorage, Intrinsic, ObjectFormat, Symbols};
use planish_libcalls::is_libcall;
use planish_target::LibraryFunction;

/// The code generator calls compiler-rt's functions, the unwinder's and Objective-C's, and those of the stack
/// protector, atomics and TLS. So do the sanitizers.
const RUNTIME_PREFIXES: [&str; 3] = ["__", "_Unwind_", "objc_"];

/// What it calls or reads only on some targets, or only rarely. Keeping a definition costs little.
#[rustfmt::skip]
const RUNTIME_NAMES: &[&str] = &[
    "_alloca", "_chkstk", "_fltused", "_tls_index", "abort", "bzero", "fegetenv", "fegetmode", "fesetenv", "fesetmode",
    "longjmp", "memset_pattern16", "memset_pattern4", "memset_pattern8", "setjmp", "strlen",
];

/// Whether the definition `symbol` must stay, under its name, though nothing is known to refer to it.
pub(super) fn is_used_implicitly(module: &Symbols, symbol: &Symbol) -> bool {
    let (name, section): (&[u8], &[u8]) = (module.str(symbol.name), module.str(symbol.data.section));
    // The system's linker gives such a section the symbols `__start_NAME` and `__stop_NAME`.
    let has_bounds = !section.is_empty()
        && section.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && module.target().object_format != ObjectFormat::MachO;
    has_bounds
        || symbol.data.dll_storage == Some(DllStorage::Export)
        || name.starts_with(Intrinsic::PREFIX)
        || is_in_runtime_library(module, name)
}

/// Whether a pass or the code generator may add a use of `name`.
fn is_in_runtime_library(module: &Symbols, name: &[u8]) -> bool {
    RUNTIME_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
        || str::from_utf8(name).is_ok_and(|name| is_libcall(name) || RUNTIME_NAMES.contains(&name))
        || LibraryFunction::named(module, name).is_some()
}

/// What the target puts before a name in IR to make that in an object file.
pub(super) fn symbol_prefix(module: &Symbols) -> &'static [u8] {
    if matches!(module.data_layout().mangling(), Some('o' | 'x')) { b"_" } else { b"" }
}

/// The name in an object file of the symbol `name`.
pub(super) fn object_name(module: &Symbols, name: &[u8]) -> Vec<u8> {
    match name {
        [1, literal @ ..] => literal.into(),
        [b'?', ..] if module.data_layout().mangling() == Some('x') => name.into(),
        _ => [symbol_prefix(module), name].concat(),
    }
}

/// The words of `asm`, among which are the symbols that it names. An immediate operand's `$` may be part of a name too.
pub(crate) fn words(asm: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = asm.split(|&byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_.$".contains(&byte));
    let bare = |word: &'_ [u8]| word.iter().take_while(|&&byte| byte == b'$').count();
    words.flat_map(move |word| [word, &word[bare(word)..]]).filter(|word| !word.is_empty())
}
