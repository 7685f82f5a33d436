//! What a linker's command line says of link-time optimization.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::Linker;
use crate::cc::job::Job;
use crate::cc::optimizer::REMARKS;
use crate::cc::options::{self, Arg, DriverArgs};

/// The linkers' common options whose value may be the next argument, without their dashes.
#[rustfmt::skip]
const SEPARATE: &[&str] = &[
    "F", "L", "Map", "R", "T", "b", "defsym", "dependency-file", "dynamic-linker", "dynamic-list", "e", "entry", "f",
    "h", "just-symbols", "l", "library", "library-path", "load-pass-plugin", "m", "mllvm", "o", "output", "plugin",
    "plugin-opt", "rpath", "rpath-link", "script", "soname", "sysroot", "u", "undefined", "version-script", "wrap", "y",
    "z",
];

/// Settings of LLVM's link-time optimization that mean nothing to Planish's, as they follow `lto-` or `plugin-opt=`.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "-fresolution", "-pass-through", "cache-dir", "cache-policy", "disable-verify", "lto-partitions", "new-pass-manager",
    "partitions", "pgo-warn-mismatch", "thinlto", "thinlto-cache-dir", "thinlto-cache-policy",
];

/// The code generator's switches that the linkers have and clang lacks, and what `clang -cc1` calls them.
const SWITCHES: [(&str, &str); 13] = [
    ("addrsig", "-faddrsig"),
    ("crel", "--crel"),
    ("data-sections", "-fdata-sections"),
    ("emit-call-site-info", "-debug-info-kind=limited"),
    ("emulated-tls", "-femulated-tls"),
    ("enable-jmc-instrument", "-fjmc"),
    ("enable-tlsdesc", "-enable-tlsdesc"),
    ("function-sections", "-ffunction-sections"),
    ("implicit-mapsyms", "-mmapsyms=implicit"),
    ("partition-static-data-sections", "-fpartition-static-data-sections"),
    ("split-machine-functions", "-fsplit-machine-functions"),
    ("stack-size-section", "-fstack-size-section"),
    ("x86-sse2avx", "-msse2avx"),
];

/// The same for options with a value. That is the next argument unless the name ends in `=`.
const SETTINGS: [(&str, &str); 8] = [
    ("code-model", "-mcmodel="),
    ("debugger-tune", "-debugger-tuning="),
    ("dwarf-version", "-dwarf-version="),
    ("float-abi", "-mfloat-abi"),
    ("large-data-threshold", "-mlarge-data-threshold="),
    ("mcpu", "-target-cpu"),
    ("relocation-model", "-mrelocation-model"),
    ("target-abi", "-target-abi"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum OutputKind {
    #[default]
    Executable,
    Pie,
    Shared,
    Relocatable,
}

#[derive(Default)]
pub(super) struct LinkOptions {
    /// The linker's arguments, with their response files expanded.
    pub(super) args: Vec<OsString>,
    pub(super) output_kind: OutputKind,
    pub(super) level: u8,
    pub(super) codegen_level: u8,
    pub(super) most_jobs: Option<usize>,
    /// The folder for split DWARF.
    pub(super) dwo_folder: Option<PathBuf>,
    /// The symbols of `--wrap`, and those of `--defsym`.
    pub(super) wrapped: Vec<Vec<u8>>,
    pub(super) assigned: Vec<Vec<u8>>,
    /// Options for `planish`, and for `clang -cc1`.
    pub(super) optimizer: Vec<String>,
    pub(super) code_generator: Vec<OsString>,
}

/// The arguments of a linker, each with its separate value.
pub(super) fn parse(args: &[OsString]) -> impl Iterator<Item = Arg<'_>> {
    options::parse(args, |word| word.starts_with('-') && SEPARATE.contains(&word.trim_start_matches('-')))
}

/// An option's name without its dashes, and its value, whether that is separate or follows `=`.
pub(super) fn name_and_value<'a>(arg: &Arg<'a>) -> Option<(&'a str, &'a OsStr)> {
    let word = arg.spelling.as_bytes().strip_prefix(b"-")?;
    let (name, value) = split(word.strip_prefix(b"-").unwrap_or(word));
    Some((name, arg.value.unwrap_or(value)))
}

fn split(word: &[u8]) -> (&str, &OsStr) {
    let (name, value) = memchr::memchr(b'=', word).map_or((word, &[][..]), |at| (&word[..at], &word[at + 1..]));
    (str::from_utf8(name).unwrap_or_default(), OsStr::from_bytes(value))
}

/// Whether the linker's emulation is one of MinGW's.
pub(super) fn is_for_windows(job: &Job) -> bool {
    let mut emulations = parse(&job.args).filter(|arg| arg.spelling == "-m").filter_map(|arg| arg.value?.to_str());
    emulations.any(|name| name.ends_with("pe") || name.ends_with("pep"))
}

impl LinkOptions {
    /// The error names an option that only LLVM's own link-time optimization can obey.
    pub(super) fn of(job: &Job, linker: Linker) -> Result<Self, String> {
        let args = DriverArgs::new(&job.args).to_vec();
        let mut this = Self { level: 2, ..Self::default() };
        let options = || parse(&args).filter_map(|arg| Some((name_and_value(&arg)?, arg)));
        this.output_kind = options().fold(OutputKind::default(), |kind, ((name, _), _)| kind.after(name));
        // These are the defaults of LLVM's plugin and of lld.
        if linker == Linker::Lld || this.output_kind != OutputKind::Relocatable {
            this.code_generator.extend(["-ffunction-sections".into(), "-fdata-sections".into()]);
        }
        this.code_generator.extend((linker == Linker::Lld).then(|| "-faddrsig".into()));

        let mut codegen_level = None;
        for ((name, value), arg) in options() {
            let is_long = arg.starts_with("--");
            let (setting, value) = match name {
                "plugin-opt" => split(value.as_bytes()),
                "mllvm" => split(value.as_bytes()),
                "thinlto-jobs" => ("jobs", value),
                "save-temps" | "load-pass-plugin" | "fat-lto-objects" | "opt-remarks-filename" => (name, value),
                _ if is_long && let Some(setting) = name.strip_prefix("lto-") => (setting, value),
                _ if is_long && (name == "lto" || name.starts_with("thinlto-")) => (name, value),
                _ => {
                    this.add_symbol(name, value);
                    continue;
                }
            };
            match setting.strip_prefix("CG").and_then(level) {
                Some(level) => codegen_level = Some(level),
                None if this.add_setting(setting, value) => {}
                None => return Err(format!("the linker's {}", args[arg.range].join(" ".as_ref()).display())),
            }
        }
        this.codegen_level =
            codegen_level.unwrap_or(if linker == Linker::Lld { this.level.max(2) } else { this.level });
        Ok(Self { args, ..this })
    }

    fn add_symbol(&mut self, option: &str, value: &OsStr) {
        match option {
            "wrap" => self.wrapped.push(value.as_bytes().into()),
            "defsym" => self.assigned.push(split(value.as_bytes()).0.trim().into()),
            _ => {}
        }
    }

    /// Returns whether Planish can obey it.
    fn add_setting(&mut self, name: &str, value: &OsStr) -> bool {
        match name {
            _ if IGNORED.contains(&name) => {}
            _ if let Some(level) = level(name) => self.level = level,
            "jobs" => self.most_jobs = value.to_str().and_then(|jobs| jobs.parse().ok()).filter(|&jobs| jobs > 0),
            // Clang names any profile that it is given.
            "cs-profile-path" | "cs-profile-file" => return !is_context_sensitive(value),
            "dwo_dir" => self.dwo_folder = Some(value.into()),
            "whole-program-visibility" => self.optimizer.push(format!("-{name}")),
            "-vector-library" if value == "LIBMVEC" => self.optimizer.push("-vector-library=LIBMVEC".into()),
            "-vector-library" => return value == "none",
            _ if name == "mcpu" || name.starts_with('-') => self.add_llvm_option(name.trim_start_matches('-'), value),
            _ => return false,
        }
        true
    }

    fn add_llvm_option(&mut self, name: &str, value: &OsStr) {
        let find = |table: &[(&str, &'static str)]| table.iter().find(|it| it.0 == name).map(|it| it.1);
        let joined = |prefix: &str| OsString::from_iter([prefix.as_ref(), value]);
        let options = &mut self.code_generator;
        if let Some(switch) = find(&SWITCHES) {
            options.retain(|option| option != switch);
            options.extend((value != "0" && value != "false").then(|| switch.into()));
        } else if let Some(setting) = find(&SETTINGS) {
            options.extend(if setting.ends_with('=') {
                vec![joined(setting)]
            } else {
                vec![setting.into(), value.into()]
            });
        } else if name == "mattr" {
            let features = value.as_bytes().split(|&byte| byte == b',').map(OsStr::from_bytes);
            options.extend(features.flat_map(|feature| ["-target-feature".into(), feature.into()]));
        } else if let Some((clangs, ours)) = REMARKS.iter().find(|(_, ours)| &ours[1..] == name) {
            options.push(joined(&format!("-R{clangs}=")));
            self.optimizer.push(format!("{ours}={}", value.display()));
        } else {
            options.extend(["-mllvm".into(), joined(&format!("-{name}{}", if value.is_empty() { "" } else { "=" }))]);
        }
    }
}

impl OutputKind {
    fn after(self, option: &str) -> Self {
        match (option, self) {
            ("r" | "i" | "Ur" | "relocatable", _) | (_, Self::Relocatable) => Self::Relocatable,
            ("shared" | "Bshareable", _) | (_, Self::Shared) => Self::Shared,
            ("pie" | "pic-executable", _) => Self::Pie,
            ("no-pie", _) => Self::Executable,
            _ => self,
        }
    }
}

/// Whether the indexed `profile` has counts for after inlining. That is a flag in its second word, beside its version.
fn is_context_sensitive(profile: &OsStr) -> bool {
    const FLAG: u64 = 1 << 57;
    let mut header = [[0; 8]; 2];
    let is_read = File::open(profile).and_then(|mut file| file.read_exact(header.as_flattened_mut())).is_ok();
    is_read && u64::from_le_bytes(header[1]) & FLAG != 0
}

fn level(setting: &str) -> Option<u8> {
    setting.strip_prefix('O')?.parse().ok().filter(|&level| level <= 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(args: &str, linker: Linker) -> Result<LinkOptions, String> {
        LinkOptions::of(&Job { program: "ld".into(), args: args.split(' ').map(Into::into).collect() }, linker)
    }

    #[test]
    fn the_code_generators_options_become_clangs() {
        let args = "-plugin-opt=mcpu=haswell -plugin-opt=-data-sections=0 --plugin-opt -debugger-tune=lldb \
                    -plugin-opt=-emulated-tls -mllvm -mattr=+a,-b -plugin-opt=--x86-align-branch=jcc -plugin-opt=thinlto";
        let expected = "-ffunction-sections -target-cpu haswell -debugger-tuning=lldb -femulated-tls -target-feature +a \
                        -target-feature -b -mllvm -x86-align-branch=jcc";
        assert_eq!(of(args, Linker::Gnu).unwrap().code_generator.join(" ".as_ref()), expected);
    }

    #[test]
    fn the_levels_are_those_of_each_linker() {
        let levels = |args, linker| of(args, linker).map(|it| (it.level, it.codegen_level)).unwrap();
        assert_eq!(levels("-O1 a.o -lto-O1", Linker::Gnu), (2, 2));
        assert_eq!(levels("-plugin-opt=O1", Linker::Gnu), (1, 1));
        assert_eq!(levels("-plugin-opt=O3 --lto-O1", Linker::Lld), (1, 2));
        assert_eq!(levels("--lto-CGO1 -plugin-opt=O3", Linker::Lld), (3, 1));
    }

    #[test]
    fn a_value_is_never_an_option() {
        let options = of("-pie -o -r -rpath -shared --wrap f -wrap=g --defsym=h=0x10", Linker::Gnu).unwrap();
        assert_eq!(options.output_kind, OutputKind::Pie);
        assert_eq!((options.wrapped, options.assigned), (vec![b"f".into(), b"g".into()], vec![b"h".into()]));
    }

    #[test]
    fn only_a_context_sensitive_profile_needs_llvm() {
        let profile = tempfile::NamedTempFile::new().unwrap();
        for (flags, is_obeyed) in [(1, true), (3, false)] {
            std::fs::write(&profile, [&b"\xFFlprofi\x81\x0D\0\0\0\0\0\0"[..], &[flags]].concat()).unwrap();
            let option = format!("-plugin-opt=cs-profile-path={}", profile.path().display());
            assert_eq!(of(&option, Linker::Gnu).is_ok(), is_obeyed);
        }
    }

    #[test]
    fn what_only_llvm_can_obey_is_named() {
        for args in ["--thinlto-index-only", "-plugin-opt=save-temps", "--lto-emit-llvm", "--load-pass-plugin a.so"] {
            assert_eq!(of(args, Linker::Lld).err(), Some(format!("the linker's {args}")));
        }
    }
}
