//! The symbols that something may use without the IR or the system's linker showing it.

use planish_bitcode::Symbol;
use planish_ir::{Body, DllStorage, Intrinsic, Linkage, Module, ObjectFormat, Symbols};
use planish_libcalls::is_libcall;
use planish_target::LibraryFunction;
use rustc_hash::{FxHashMap, FxHashSet};

use super::program::Unit;

/// The variables that list what has users which the IR does not show.
pub(crate) const USED_LISTS: [&str; 2] = ["llvm.used", "llvm.compiler.used"];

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
        || RUNTIME_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
        || may_be_called_later(module, name)
}

/// Whether a pass or the code generator may add a use of `name`.
pub(super) fn may_be_called_later(module: &Symbols, name: &[u8]) -> bool {
    str::from_utf8(name).is_ok_and(|name| is_libcall(name) || RUNTIME_NAMES.contains(&name))
        || LibraryFunction::named(module, name).is_some()
}

/// Keeps passes from adding a call of a library function that the resolutions list, but that no input defines or needs.
/// The system's linker may have left it in an archive, as bitcode that it can no longer take.
pub(super) fn forbid_absent_functions(module: &mut Module, units: &[Unit]) {
    let listed = units.iter().filter_map(|unit| unit.input.resolutions.as_ref()).flat_map(|all| all.keys());
    let prefix = symbol_prefix(module);
    let functions = listed.filter_map(|name| LibraryFunction::named(module, name.strip_prefix(prefix)?));
    let mut absent: FxHashSet<_> = functions.map(|function| module.intern(function.name)).collect();
    for Symbol { name, data, .. } in units.iter().flat_map(|unit| &unit.symbols) {
        if !data.linkage.is_local() && data.linkage != Linkage::ExternWeak {
            absent.remove(name);
        }
    }
    let mut keys: Vec<String> = absent.into_iter().map(|name| format!("no-builtin-{}", module.str(name))).collect();
    if keys.is_empty() {
        return;
    }
    keys.sort_unstable();
    let (cx, mut marked) = (module.shared_cx(), FxHashMap::default());
    for function in module.bodies().map(Body::function).collect::<Vec<_>>() {
        let attrs = &mut module.function_mut(function).attrs;
        let own = attrs.function(&cx);
        let mark = || keys.iter().fold(own, |set, key| set.with_string(&cx, key, ""));
        *attrs = attrs.with_function(&cx, *marked.entry(own).or_insert_with(mark));
    }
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
