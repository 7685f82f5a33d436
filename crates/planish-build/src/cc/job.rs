//! One command of the driver's plan.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::options::{self, Arg};

/// The `-cc1` actions that run the optimizer.
const CODEGEN_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"];

/// The other actions. With `-Xclang`, any of them can follow the driver's choice, and wins.
#[rustfmt::skip]
const OTHER_ACTIONS: &[&str] = &[
    "-E", "-Eonly", "-analyze", "-ast-dump", "-ast-dump-all", "-ast-dump-decl-types", "-ast-dump-lookups", "-ast-list",
    "-ast-print", "-ast-view", "-compiler-options-dump", "-dump-raw-tokens", "-dump-tokens", "-emit-cir",
    "-emit-codegen-only", "-emit-header-unit", "-emit-html", "-emit-interface-stubs", "-emit-llvm-only",
    "-emit-merged-ifs", "-emit-module", "-emit-module-interface", "-emit-pch", "-emit-reduced-module-interface",
    "-extract-api", "-fixit", "-fsyntax-only", "-init-only", "-module-file-info", "-plugin",
    "-print-dependency-directives-minimized-source", "-print-preamble", "-rewrite-macros", "-rewrite-objc",
    "-rewrite-test", "-templight-dump", "-verify-pch",
];

#[derive(Clone)]
pub(super) struct Job {
    pub(super) program: PathBuf,
    pub(super) args: Vec<OsString>,
}

impl Job {
    pub(super) fn is_cc1(&self) -> bool {
        self.args.first().is_some_and(|mode| mode == "-cc1")
    }

    pub(super) fn is_clang(&self) -> bool {
        self.args.first().is_some_and(|mode| mode == "-cc1" || mode == "-cc1as")
    }

    pub(super) fn is_verbose(&self) -> bool {
        self.is_cc1() && self.has("-v")
    }

    pub(super) fn print_if(&self, verbose: bool) {
        if verbose {
            super::write_stderr(self.to_string());
        }
    }

    /// The job's name in the driver's diagnostics.
    pub(super) fn tool_name(&self) -> &'static str {
        match self.program.file_name().and_then(OsStr::to_str).and_then(|name| name.rsplit('-').next()) {
            _ if self.is_cc1() => "clang frontend",
            _ if self.is_clang() => "clang integrated assembler",
            Some("as" | "objcopy") => "assembler",
            Some("dsymutil") => "dsymutil",
            Some("lipo") => "lipo",
            _ => "linker",
        }
    }

    /// Of another tool's options, only `-o` matters here.
    fn parsed_args(&self) -> impl Iterator<Item = Arg<'_>> {
        options::parse(&self.args, if self.is_cc1() { options::cc1_takes_value } else { |option| option == "-o" })
    }

    /// The options, without their separate values.
    pub(super) fn options(&self) -> impl Iterator<Item = &str> {
        self.parsed_args().filter_map(|arg| arg.spelling.to_str())
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.options().any(|it| it == option)
    }

    /// The separate value of each `option`.
    pub(super) fn values(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        self.parsed_args().filter(move |arg| arg.spelling == option).filter_map(|arg| arg.value)
    }

    /// What follows `prefix` in each option that starts with it.
    pub(super) fn joined_values(&self, prefix: &str) -> impl Iterator<Item = &OsStr> {
        let value = move |arg: Arg<'_>| arg.starts_with(prefix).then_some(arg.range.start);
        self.parsed_args()
            .filter_map(value)
            .map(|index| OsStr::from_bytes(&self.args[index].as_bytes()[prefix.len()..]))
    }

    /// What follows `prefix` in the last option that starts with it, if that is text.
    pub(super) fn setting(&self, prefix: &str) -> Option<&str> {
        self.joined_values(prefix).last()?.to_str()
    }

    /// The items of each option that starts with `prefix` and has a list for its value.
    pub(super) fn list<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.joined_values(prefix).filter_map(OsStr::to_str).flat_map(|list| list.split(','))
    }

    /// The name of each `-mllvm` option, without its dashes.
    pub(super) fn llvm_options(&self) -> impl Iterator<Item = &str> {
        self.values("-mllvm").filter_map(|option| option.to_str()?.trim_start_matches('-').split('=').next())
    }

    /// Whether `file` is among its arguments, as an input or as a value.
    pub(super) fn mentions(&self, file: &Path) -> bool {
        self.args.iter().any(|arg| arg == file)
    }

    /// The file that it writes, unless that is standard output.
    pub(super) fn output(&self) -> Option<&Path> {
        self.values("-o").last().filter(|&name| name != "-").map(Path::new)
    }

    /// The file that `clang -cc1` reads, which comes last.
    pub(super) fn input(&self) -> &Path {
        self.args.last().map_or(Path::new("-"), Path::new)
    }

    /// The source file's name, without its folder.
    fn source_name(&self) -> &OsStr {
        self.values("-main-file-name").next().unwrap_or(self.input().as_os_str())
    }

    /// Whether its input needs no preprocessing.
    pub(super) fn has_preprocessed_input(&self) -> bool {
        let language = self.values("-x").last().and_then(OsStr::to_str);
        self.is_cc1() && language.is_some_and(|it| it.ends_with("cpp-output") || ["ir", "ast", "pcm"].contains(&it))
    }

    fn action(&self) -> Option<&str> {
        let names = self.options().filter_map(|option| option.split('=').next());
        names.filter(|name| self.is_cc1() && (CODEGEN_ACTIONS.contains(name) || OTHER_ACTIONS.contains(name))).last()
    }

    pub(super) fn only_preprocesses(&self) -> bool {
        self.action() == Some("-E")
    }

    /// Whether it writes IR, assembly or an object.
    pub(super) fn generates_code(&self) -> bool {
        self.action().is_some_and(|action| CODEGEN_ACTIONS.contains(&action))
    }

    /// Whether it writes IR, for which clang calls no plugin.
    pub(super) fn writes_ir(&self) -> bool {
        self.action().is_some_and(|action| action.starts_with("-emit-llvm"))
    }

    /// Whether its module is for link-time optimization.
    pub(super) fn is_pre_link(&self) -> bool {
        self.is_cc1() && self.options().any(|option| option == "-flto" || option.starts_with("-flto="))
    }

    pub(super) fn writes_lto_object(&self) -> bool {
        self.is_pre_link() && self.action() == Some("-emit-llvm-bc")
    }

    /// Whether `configure` is trying an option, and may take any message to mean that it does not work.
    pub(super) fn is_probe(&self) -> bool {
        let file = if self.is_cc1() { Some(Path::new(self.source_name())) } else { self.output() };
        file.and_then(Path::file_prefix).is_some_and(|name| name == "conftest")
    }

    /// Whether clang would run LLVM's passes in it.
    pub(super) fn runs_passes(&self) -> bool {
        self.generates_code() && !self.has("-disable-llvm-passes") && !self.has("-disable-llvm-optzns")
    }

    /// The optimization level, as Planish spells it.
    pub(super) fn level(&self) -> &'static str {
        let level = |word: &str| match word.strip_prefix("-O")? {
            "" | "g" => Some("O1"),
            "s" => Some("Os"),
            "z" => Some("Oz"),
            "fast" => Some("O3"),
            number => number.parse::<usize>().ok().map(|number| ["O0", "O1", "O2", "O3"][number.min(3)]),
        };
        self.options().filter_map(level).last().unwrap_or("O0")
    }

    /// The library of vector math functions that `-fveclib` names.
    pub(super) fn vector_library(&self) -> Option<&str> {
        self.setting("-fveclib=").filter(|&name| name != "none")
    }

    /// Adds `options` after the others, so that they win.
    pub(super) fn add(&mut self, options: &[impl AsRef<OsStr>]) {
        let inputs = self.last_range("-x").map_or(self.args.len(), |range| range.start);
        self.args.splice(inputs..inputs, options.iter().map(|option| option.as_ref().into()));
    }

    /// Removes the options that `should_remove` selects, with their values.
    pub(super) fn remove(&mut self, should_remove: impl Fn(&str) -> bool) {
        let kept = self.parsed_args().filter(|arg| !arg.spelling.to_str().is_some_and(&should_remove));
        self.args = kept.flat_map(|arg| &self.args[arg.range]).cloned().collect();
    }

    /// Removes the last `option`, and leaves any others.
    pub(super) fn remove_last(&mut self, option: &str) {
        if let Some(range) = self.last_range(option) {
            self.args.drain(range);
        }
    }

    /// Gives the last `option` another value.
    fn set(&mut self, option: &str, value: impl Into<OsString>) {
        if let Some(range) = self.last_range(option) {
            self.args.splice(range, [option.into(), value.into()]);
        }
    }

    fn last_range(&self, option: &str) -> Option<Range<usize>> {
        self.parsed_args().filter(|arg| arg.spelling == option).last().map(|arg| arg.range)
    }

    /// Makes it write bitcode to `module`, whatever code it wrote before.
    pub(super) fn emit_bitcode(&mut self, module: &Path) {
        self.remove(|option| CODEGEN_ACTIONS.contains(&option));
        self.add(&["-emit-llvm-bc"]);
        self.set("-o", module);
    }

    /// Makes it read a module from standard input, and no source.
    pub(super) fn read_ir_from_stdin(&mut self) {
        self.set("-x", "ir");
        self.args.pop();
        self.args.push("-".into());
    }

    /// Removes the output after a failure, as the driver does, unless it is a device or is read-only.
    pub(super) fn remove_output(&self) {
        let is_removable = |file: &&Path| file.metadata().is_ok_and(|it| it.is_file() && !it.permissions().readonly());
        if let Some(file) = self.output().filter(is_removable) {
            let _ = fs::remove_file(file);
        }
    }

    /// The arguments, as a response file would hold them.
    pub(super) fn response_file(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for arg in &self.args {
            text.push(b'"');
            for &byte in arg.as_bytes() {
                if matches!(byte, b'"' | b'\\') {
                    text.push(b'\\');
                }
                text.push(byte);
            }
            text.extend(b"\"\n");
        }
        text
    }
}

/// The line that `clang -v` prints. Build systems read the linker's, to learn the standard libraries.
impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quote = |word: &str| format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$"));
        write!(out, " {}", quote(&self.program.to_string_lossy()))?;
        for word in self.args.iter().map(|arg| arg.to_string_lossy()) {
            write!(out, " {}", if word.contains([' ', '"', '\\', '$', '<']) { quote(&word).into() } else { word })?;
        }
        writeln!(out)
    }
}

#[cfg(test)]
impl Job {
    pub(super) fn cc1(args: &str) -> Self {
        Self { program: "clang".into(), args: ["-cc1"].into_iter().chain(args.split(' ')).map(Into::into).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_level_counts() {
        let levels = [("-S", "O0"), ("-O3 -O0", "O0"), ("-Og", "O1"), ("-Oz", "Oz"), ("-Ofast", "O3"), ("-O9", "O3")];
        for (args, level) in levels {
            assert_eq!(Job::cc1(args).level(), level, "{args}");
        }
    }

    #[test]
    fn a_value_is_never_an_option() {
        let args = "-O2 -S -target-feature -v -MT -E -mllvm -O0 -plugin-arg-a -disable-llvm-passes -o -o -x c a.c";
        let mut job = Job::cc1(args);
        assert!(!job.is_verbose() && job.runs_passes());
        assert_eq!((job.level(), job.output()), ("O2", Some(Path::new("-o"))));
        job.remove(|option| option == "-v" || option == "-E");
        assert_eq!(job.args, Job::cc1(args).args);
    }

    #[test]
    fn the_last_action_counts() {
        for args in ["-emit-obj", "-emit-llvm -emit-llvm-uselists", "-fsyntax-only -S", "-S -ast-dump-filter f"] {
            assert!(Job::cc1(args).runs_passes(), "{args}");
        }
        for args in ["-E", "-emit-obj -ast-dump=json", "-S -emit-llvm-only", "-emit-obj -disable-llvm-passes"] {
            assert!(!Job::cc1(args).runs_passes(), "{args}");
        }
    }
}
