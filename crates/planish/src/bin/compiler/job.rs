//! One command of the driver's plan.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// The `-cc1` actions that run the optimizer.
const CODEGEN_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"];

/// How the names of its other actions start. With `-Xclang`, any of them can follow the driver's choice, and wins.
const OTHER_ACTIONS: [&str; 23] = [
    "-ast-dump",
    "-ast-list",
    "-ast-print",
    "-ast-view",
    "-compiler-options-dump",
    "-dump-raw-tokens",
    "-dump-tokens",
    "-emit-cir",
    "-emit-codegen-only",
    "-emit-header-unit",
    "-emit-html",
    "-emit-interface-stubs",
    "-emit-llvm-only",
    "-emit-module",
    "-emit-pch",
    "-emit-reduced-module-interface",
    "-extract-api",
    "-fixit",
    "-fsyntax-only",
    "-init-only",
    "-print-preamble",
    "-rewrite-",
    "-templight-dump",
];
/// And those whose names are also how some options start.
const SHORT_ACTIONS: [&str; 4] = ["-E", "-Eonly", "-analyze", "-plugin"];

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

    /// The arguments that are text, as the name of every option is.
    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.args.iter().filter_map(|arg| arg.to_str())
    }

    pub(super) fn has(&self, wanted: impl AsRef<OsStr>) -> bool {
        self.args.iter().any(|arg| arg == wanted.as_ref())
    }

    /// What follows each `option`.
    pub(super) fn values(&self, option: &str) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.args.windows(2).filter(move |pair| pair[0] == option).map(|pair| &*pair[1])
    }

    /// The file that it writes, unless that is standard output.
    pub(super) fn output(&self) -> Option<&Path> {
        self.values("-o").next_back().filter(|&name| name != "-").map(Path::new)
    }

    /// The file that `clang -cc1` reads, which comes last.
    pub(super) fn input(&self) -> &Path {
        self.args.last().map_or(Path::new("-"), Path::new)
    }

    /// The source file's name, without its folder.
    pub(super) fn source_name(&self) -> &OsStr {
        self.values("-main-file-name").next().unwrap_or(self.input().as_os_str())
    }

    /// Whether clang would run LLVM's passes in it.
    pub(super) fn runs_passes(&self) -> bool {
        let is_other =
            |word: &str| SHORT_ACTIONS.contains(&word) || OTHER_ACTIONS.iter().any(|it| word.starts_with(it));
        let action = self.words().rfind(|word| CODEGEN_ACTIONS.contains(word) || is_other(word));
        self.is_cc1()
            && action.is_some_and(|action| CODEGEN_ACTIONS.contains(&action))
            && !self.has("-disable-llvm-passes")
            && !self.has("-disable-llvm-optzns")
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
        self.words().rev().find_map(level).unwrap_or("O0")
    }

    /// Adds `options` after the others, so that they win.
    pub(super) fn add(&mut self, options: &[&str]) {
        let inputs = self.args.iter().rposition(|arg| arg == "-x").unwrap_or(self.args.len());
        self.args.splice(inputs..inputs, options.iter().map(OsString::from));
    }

    /// Removes every option whose name starts with `start`.
    pub(super) fn remove_starting(&mut self, start: &str) {
        self.args.retain(|arg| !arg.as_bytes().starts_with(start.as_bytes()));
    }

    /// Removes every `option`, and the value that follows it.
    pub(super) fn remove_with_value(&mut self, option: &str) {
        while let Some(place) = self.args.windows(2).position(|pair| pair[0] == option) {
            self.args.drain(place..place + 2);
        }
    }

    /// Gives the last `option` another value.
    pub(super) fn set(&mut self, option: &str, value: impl Into<OsString>) {
        if let Some(place) = self.args.windows(2).rposition(|pair| pair[0] == option) {
            self.args[place + 1] = value.into();
        }
    }

    /// Makes it write bitcode, whatever code it wrote before.
    pub(super) fn emit_bitcode(&mut self) {
        self.args.retain(|arg| !CODEGEN_ACTIONS.iter().any(|action| arg == action));
        self.add(&["-emit-llvm-bc"]);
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
    fn the_last_action_counts() {
        for args in ["-emit-obj", "-emit-llvm -emit-llvm-uselists", "-fsyntax-only -S", "-S -plugin-arg-x"] {
            assert!(Job::cc1(args).runs_passes(), "{args}");
        }
        for args in ["-E", "-emit-obj -ast-dump=json", "-S -emit-llvm-only", "-emit-obj -disable-llvm-passes"] {
            assert!(!Job::cc1(args).runs_passes(), "{args}");
        }
    }
}
