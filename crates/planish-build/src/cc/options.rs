//! Splitting clang's command lines into options and their values.
//!
//! A value can look like an option, as in `-target-feature -v`, so no argument may be read without its context.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{fs, mem};

/// Every `-cc1` option of clang 22 whose kind in `Options.td` is `Separate` or `JoinedOrSeparate`, sorted.
#[rustfmt::skip]
const CC1_SEPARATE: &[&str] = &[
    "--imacros", "--include", "--validator-version", "--vfsoverlay", "-D", "-F", "-I", "-MQ", "-MT", "-U",
    "-add-plugin", "-analyze-function", "-analyzer-checker", "-analyzer-config", "-analyzer-config-compatibility-mode",
    "-analyzer-constraints", "-analyzer-disable-checker", "-analyzer-dump-egraph", "-analyzer-inline-max-stack-depth",
    "-analyzer-inlining-mode", "-analyzer-max-loop", "-analyzer-output", "-analyzer-purge", "-as-secure-log-file",
    "-ast-dump-filter", "-ast-merge", "-aux-target-cpu", "-aux-target-feature", "-aux-triple", "-c-isystem",
    "-chain-include", "-code-completion-at", "-cxx-isystem", "-darwin-target-variant-triple", "-default-function-attr",
    "-dependency-dot", "-dependency-file", "-diagnostic-log-file", "-dumpdir", "-dwarf-debug-flags",
    "-error-on-deserialized-decl", "-exception-model", "-fbracket-depth", "-fconstant-string-class",
    "-fcuda-include-gpubinary", "-fdebug-compilation-dir", "-fdiagnostics-format", "-fdiagnostics-show-category",
    "-ferror-limit", "-fexperimental-openacc-macro-override", "-fmodule-feature", "-fmodule-implementation-of",
    "-fmodules-user-build-path", "-fopenmp-host-ir-file-path", "-ftabstop", "-ftrapv-handler", "-function-alignment",
    "-header-include-file", "-hlsl-entry", "-iapinotes-modules", "-idirafter", "-iframework", "-iframeworkwithsysroot",
    "-imacros", "-include", "-include-pch", "-interface-stub-version=", "-internal-externc-isystem",
    "-internal-iframework", "-internal-isystem", "-iprefix", "-iquote", "-isysroot", "-isystem", "-ivfsoverlay",
    "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot", "-load", "-main-file-name", "-mdebug-pass", "-meabi",
    "-mfloat-abi", "-mfpmath", "-mlimit-float-precision", "-mlink-bitcode-file", "-mlink-builtin-bitcode", "-mllvm",
    "-mmlir", "-module-dependency-dir", "-mregparm", "-mrelocation-model", "-msmall-data-limit", "-mthread-model",
    "-mtp", "-o", "-objc-isystem", "-objcxx-isystem", "-object-file-name", "-opt-record-file", "-opt-record-format",
    "-opt-record-passes", "-pic-level", "-plugin", "-record-command-line", "-remap-file", "-resource-dir",
    "-serialize-diagnostic-file", "-source-date-epoch", "-split-dwarf-file", "-split-dwarf-output", "-stack-protector",
    "-stack-protector-buffer-size", "-stack-usage-file", "-target-abi", "-target-cpu", "-target-feature",
    "-target-linker-version", "-triple", "-tune-cpu", "-validator-version", "-vfsoverlay", "-working-directory", "-x",
];

/// The driver's further options of those kinds, less Darwin's linker options and the aliases.
#[rustfmt::skip]
const DRIVER_SEPARATE: &[&str] = &[
    "--config", "--output", "--param", "--serialize-diagnostics", "--sysroot", "-B", "-L", "-MF", "-MJ", "-T", "-arch",
    "-e", "-gen-cdb-fragment-path", "-l", "-rpath", "-serialize-diagnostics", "-target", "-u", "-z",
];

/// What follows this is added to `PLANISH_FLAGS`. It is one word, since caches take an unknown word for an input.
pub(super) const FLAGS_OPTION: &str = "--planish-flags=";

/// Bounds the nesting of response files, which may include themselves.
const MAX_RESPONSE_FILE_DEPTH: u32 = 8;

/// An option with its separate value, if it takes one, or an input.
pub(super) struct Arg<'a> {
    /// Includes a joined value, as in `-O2`.
    pub(super) spelling: &'a OsStr,
    pub(super) value: Option<&'a OsStr>,
    /// Its position in the command line.
    pub(super) range: Range<usize>,
}

impl Arg<'_> {
    pub(super) fn starts_with(&self, prefix: &str) -> bool {
        self.spelling.as_bytes().starts_with(prefix.as_bytes())
    }
}

pub(super) fn cc1_takes_value(option: &str) -> bool {
    CC1_SEPARATE.binary_search(&option).is_ok() || option.starts_with("-plugin-arg-")
}

pub(super) fn driver_takes_value(option: &str) -> bool {
    // `-Xlinker` and the like pass on the next argument.
    let is_forwarding = option.starts_with("-X") && option != "-X" && !option.starts_with("-Xclang=");
    is_forwarding || DRIVER_SEPARATE.contains(&option) || CC1_SEPARATE.binary_search(&option).is_ok()
}

pub(super) fn parse(args: &[OsString], takes_value: fn(&str) -> bool) -> impl Iterator<Item = Arg<'_>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let spelling = args.get(start)?.as_os_str();
        let value = args.get(start + 1).filter(|_| spelling.to_str().is_some_and(takes_value));
        next += if value.is_some() { 2 } else { 1 };
        Some(Arg { spelling, value: value.map(OsString::as_os_str), range: start..next })
    })
}

/// The driver's command line with its response files expanded.
pub(super) struct DriverArgs(Vec<OsString>);

impl DriverArgs {
    pub(super) fn new(args: &[OsString]) -> Self {
        // Clang alone then reads the response files.
        if args.iter().any(|arg| arg == "--rsp-quoting=windows" || arg == "--driver-mode=cl") {
            return Self::unexpanded(args);
        }
        let mut expanded = Self(Vec::new());
        for arg in args {
            expanded.push(arg.clone(), 0);
        }
        expanded
    }

    pub(super) fn unexpanded(args: &[OsString]) -> Self {
        Self(args.into())
    }

    fn push(&mut self, arg: OsString, depth: u32) {
        let path = arg.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        // Reading a pipe would leave nothing in it for clang.
        let path =
            path.filter(|path| depth < MAX_RESPONSE_FILE_DEPTH && fs::metadata(path).is_ok_and(|it| it.is_file()));
        let Some(words) = path.and_then(|path| split_response_file(&fs::read(path).ok()?)) else {
            return self.0.push(arg);
        };
        for word in words {
            self.push(OsString::from_vec(word), depth + 1);
        }
    }

    /// Removes Planish's own options, and returns their values.
    pub(super) fn take_planish_flags(&mut self) -> Vec<OsString> {
        let (ours, clangs): (Vec<_>, Vec<_>) = self.iter().partition(|arg| arg.starts_with(FLAGS_OPTION));
        let values = ours.iter().map(|arg| OsStr::from_bytes(&arg.spelling.as_bytes()[FLAGS_OPTION.len()..]).into());
        let values = values.collect();
        self.0 = clangs.into_iter().flat_map(|arg| &self.0[arg.range]).cloned().collect();
        values
    }

    pub(super) fn to_vec(&self) -> Vec<OsString> {
        self.0.clone()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Arg<'_>> {
        parse(&self.0, driver_takes_value)
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.iter().any(|arg| arg.spelling == option)
    }

    /// Whether they ask for link-time optimization.
    pub(super) fn has_lto(&self) -> bool {
        let is_on = |arg: &Arg| arg.spelling == "-flto" || arg.starts_with("-flto=");
        self.iter().filter(|arg| is_on(arg) || arg.spelling == "-fno-lto").last().is_some_and(|arg| is_on(&arg))
    }

    /// The value of the last `option`, whether joined or separate.
    pub(super) fn last_value(&self, option: &str) -> Option<&OsStr> {
        let arg = self.iter().filter(|arg| arg.starts_with(option)).last()?;
        Some(arg.value.unwrap_or(OsStr::from_bytes(&arg.spelling.as_bytes()[option.len()..])))
    }
}

/// The words of `text`, by clang's rules. Unlike a shell, it has no comments, obeys `\` within any quotes, and drops
/// empty words. `None` for UTF-16.
fn split_response_file(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    if text.starts_with(b"\xFF\xFE") || text.starts_with(b"\xFE\xFF") {
        return None;
    }
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(mem::take(&mut word)),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    Some(words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_can_be_searched() {
        assert!(CC1_SEPARATE.is_sorted());
    }

    #[test]
    fn a_response_file_is_split_as_clang_splits_it() {
        for (text, words) in [
            ("\u{feff}-O2\r\n-c\r\n", "-O2|-c"),
            (r#"-DA="a\b 'c" -DB='x\'y' "" a\ b"#, "-DA=ab 'c|-DB=x'y|a b"),
            ("#a.c -O2 \"open", "#a.c|-O2|open"),
        ] {
            assert_eq!(split_response_file(text.as_bytes()).unwrap().join(&b'|'), words.as_bytes());
        }
        assert_eq!(split_response_file(b"\xFF\xFE-\0c\0"), None);
    }

    #[test]
    fn the_drivers_values_are_not_options() {
        let driver = |args: &str| DriverArgs::new(&args.split(' ').map(OsString::from).collect::<Vec<_>>());
        assert!(!driver("-MT -### -Xlinker -### -o -###").has("-###"));
        assert!(driver("-Xclang -o -### -Xclang=-v").has("-###"));
        assert_eq!(driver("-MJa -MJ b -o -MJc").last_value("-MJ").unwrap(), "b");
        assert_eq!(driver("-MJ b -MJa").last_value("-MJ").unwrap(), "a");
    }
}
