//! The ways in which each program is run.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Program, debian};
use crate::cache::{Cache, digest, read};
use crate::native::RUN_SECONDS;
use crate::process::{Run, within};

pub const CPYTHON: &[&str] =
    &["calls", "objects", "dicts", "strings", "floats", "integers", "generators", "sort", "regex", "json", "compile"];
const LIBSODIUM: &[&str] =
    &["sha256", "sha512", "blake2b", "chacha20", "salsa20", "poly1305", "siphash", "ed25519", "argon2", "encodings"];
const SIMDJSON: &[&str] = &["dom", "on-demand", "numbers", "minify", "print", "fallback"];
/// These use pixman's SSE2 and SSSE3 code, written with intrinsics.
const PIXMAN_SIMD: &[&str] = &["over", "scale"];
/// These use its plain C.
const PIXMAN_PLAIN: &[&str] = &["over", "scale", "operators", "blend", "formats", "gradients", "trapezoids", "regions"];
/// Each has its arguments, and how many times it searches SQLite's source.
const RIPGREP: &[(&str, &[&str], usize)] = &[
    ("literal", &["--line-number", "--word-regexp", "sqlite3_value"], 24),
    ("alternatives", &["--count-matches", "--ignore-case", "select|insert|update|delete|trigger"], 10),
    ("classes", &["--count", r"\w{5}\s+\w{5}\s+\w{5}"], 5),
    ("words", &["--count-matches", r"\b\p{Lu}\w+\b"], 2),
    ("replace", &["--replace=$2.$1", r"(\w+)->(\w+)"], 2),
    ("json", &["--json", "--context=1", "return"], 3),
];

/// One run of a program, which prints the same every time.
pub struct Workload {
    /// The program's name, and if it has several workloads, a slash and this one's.
    pub name: String,
    /// Each is `NAME=VALUE`.
    environment: Vec<String>,
    arguments: Vec<String>,
}

impl Workload {
    /// One that needs nothing but arguments.
    pub fn plain(name: &str, arguments: &[String]) -> Workload {
        Workload { name: name.into(), environment: Vec::new(), arguments: arguments.into() }
    }

    /// The command that runs it with this build of the program.
    pub fn command(&self, executable: &Path) -> Command {
        let mut command = Command::new("env");
        command.args(&self.environment).arg(executable).args(&self.arguments);
        within(RUN_SECONDS, &command)
    }

    /// What matters in what it printed: ripgrep's JSON also says how long the search took.
    pub fn result(&self, printed: &[u8]) -> Vec<u8> {
        let is_timed = |line: &&[u8]| self.name == "ripgrep/json" && line.windows(9).any(|word| word == b"\"elapsed\"");
        printed.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_timed(line)).flatten().copied().collect()
    }
}

/// All of a program's workloads.
pub fn all(cache: &Cache, program: Program) -> Result<Vec<Workload>> {
    let workload = |name: &str, environment: &[&str], arguments: &[&str]| Workload {
        name: format!("{program}/{name}"),
        environment: environment.iter().map(|&setting| setting.into()).collect(),
        arguments: arguments.iter().map(|&argument| argument.into()).collect(),
    };
    let by_name = |names: &[&str]| names.iter().map(|name| workload(name, &[], &[name])).collect();
    Ok(match program {
        Program::Libsodium => by_name(LIBSODIUM),
        Program::Simdjson => by_name(SIMDJSON),
        Program::Pixman => {
            let simd = PIXMAN_SIMD.iter().map(|name| workload(&format!("{name}-simd"), &["PIXMAN_DISABLE="], &[name]));
            let plain = PIXMAN_PLAIN.iter().map(|name| workload(name, &["PIXMAN_DISABLE=mmx sse2 ssse3"], &[name]));
            simd.chain(plain).collect()
        }
        Program::Cpython => {
            let source = debian::source(cache, "python3.13")?;
            let home = format!("PYTHONHOME={}", source.display());
            let library = format!("PYTHONPATH={}", source.join("Lib").display());
            let compiled = format!("PYTHONPYCACHEPREFIX={}", cache.root().join("pycache").display());
            let script = program.workload().display().to_string();
            let environment = [&home, &library, &compiled, "PYTHONHASHSEED=0"];
            CPYTHON.iter().map(|name| workload(name, &environment, &["-S", "-P", &script, name])).collect()
        }
        Program::Ripgrep => {
            let haystack = Program::Sqlite.library_folder(cache)?.join("sqlite3.c").display().to_string();
            let search = |&(name, arguments, times): &(&str, &[&str], usize)| {
                let options = ["--no-config", "--threads=1", "--no-filename"];
                workload(name, &[], &[&options, arguments, &vec![haystack.as_str(); times]].concat())
            };
            RIPGREP.iter().map(search).collect()
        }
        _ => vec![Workload::plain(&program.to_string(), &[])],
    })
}

/// Those whose names contain one of `words`, or all if there are none.
pub fn matching(cache: &Cache, program: Program, words: &[String]) -> Result<Vec<Workload>> {
    let mut workloads = all(cache, program)?;
    workloads.retain(|workload| words.is_empty() || words.iter().any(|word| workload.name.contains(word)));
    Ok(workloads)
}

/// What the program's workloads print, one after another.
pub fn output(cache: &Cache, program: Program, executable: &Path) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    for workload in all(cache, program)? {
        output.extend(workload.result(&workload.command(executable).run()?.stdout));
    }
    Ok(output)
}

/// Adds to the digest of a program's module the parts of its workloads that are outside it.
pub fn fingerprint(program: Program, module: u64) -> Result<u64> {
    Ok(match program {
        Program::Ripgrep => digest((module, RIPGREP)),
        _ if program.is_application() => {
            digest((module, read(&program.workload())?, [CPYTHON, LIBSODIUM, SIMDJSON, PIXMAN_SIMD, PIXMAN_PLAIN]))
        }
        _ => module,
    })
}
