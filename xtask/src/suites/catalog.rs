//! Unpacking GCC's tests, and finding those that are meant to be run.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::directives::Directives;
use crate::cache::{Cache, read};
use crate::process::{Run, command};

/// From Debian's `gcc-12-source`.
const ARCHIVE: &str = "/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    pub fn clang(self) -> &'static str {
        if self == Self::C { "clang-22" } else { "clang++-22" }
    }
}

struct Suite {
    /// Its path in `gcc/testsuite`.
    folder: &'static str,
    /// The folders inside that hold more tests of the same kind.
    subfolders: &'static [&'static str],
    language: Language,
    standard: &'static str,
}

const SUITES: [Suite; 5] = [
    Suite { folder: "gcc.c-torture/execute", subfolders: &["ieee"], language: Language::C, standard: "gnu17" },
    Suite { folder: "gcc.dg/vect", subfolders: &["complex", "tsvc"], language: Language::C, standard: "gnu17" },
    Suite { folder: "g++.dg/torture", subfolders: &["stackalign"], language: Language::Cxx, standard: "gnu++17" },
    Suite { folder: "g++.dg/eh", subfolders: &[], language: Language::Cxx, standard: "gnu++17" },
    Suite { folder: "g++.dg/coroutines", subfolders: &["torture"], language: Language::Cxx, standard: "gnu++20" },
];

/// In `gcc.dg/vect`, how a file's name starts can stand for a flag.
const FLAGS_BY_PREFIX: [(&str, &str); 4] = [
    ("fast-math-", "-ffast-math"),
    ("no-math-errno-", "-fno-math-errno"),
    ("wrapv-", "-fwrapv"),
    ("trapv-", "-ftrapv"),
];

/// A program that passes by exiting with 0.
pub struct Test {
    pub suite: &'static str,
    /// Its path in `gcc/testsuite`.
    pub name: String,
    pub language: Language,
    /// Its flags, sources and libraries.
    pub arguments: Vec<String>,
    /// Stands for the contents of the sources.
    pub archive_key: u64,
}

/// Every execution test, in a fixed order.
pub fn find(cache: &Cache) -> Result<Vec<Test>> {
    let size = fs::metadata(ARCHIVE).with_context(|| format!("cannot find {ARCHIVE}; install gcc-12-source"))?.len();
    let folders = SUITES.map(|suite| format!("*/gcc/testsuite/{}", suite.folder));
    let root = cache.get("gcc-tests", (size, &folders), |root| {
        fs::create_dir(root)?;
        command!("tar", "-xf", ARCHIVE, "-C", root, "--strip-components=3", "--wildcards")
            .args(&folders)
            .run()
            .map(drop)
    })?;

    let mut tests = Vec::new();
    for suite in &SUITES {
        let found_before = tests.len();
        let subfolders = suite.subfolders.iter().map(|name| format!("{}/{name}", suite.folder));
        for folder in [suite.folder.to_owned()].into_iter().chain(subfolders) {
            for entry in fs::read_dir(root.path.join(&folder))? {
                let entry = entry?;
                let Some(arguments) = suite.arguments(&entry.path())? else { continue };
                let name = format!("{folder}/{}", entry.file_name().display());
                tests.push(Test {
                    suite: suite.folder,
                    name,
                    language: suite.language,
                    arguments,
                    archive_key: root.key,
                });
            }
        }
        ensure!(tests.len() > found_before, "{} has no tests", suite.folder);
    }
    tests.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(tests)
}

impl Suite {
    /// What the compiler needs to build `source`, or `None` if that is not an execution test.
    fn arguments(&self, source: &Path) -> Result<Option<Vec<String>>> {
        let is_c = self.language == Language::C;
        if source.extension().is_none_or(|extension| extension != if is_c { "c" } else { "C" }) {
            return Ok(None);
        }
        let directives = Directives::parse(&String::from_utf8_lossy(&read(source)?));
        // Without `dg-do`, GCC runs the C tests and only compiles the C++ ones.
        if !directives.runs.unwrap_or(is_c) {
            return Ok(None);
        }
        // The tests are full of old C, which clang refuses by default.
        let mut arguments = vec!["-Wno-everything".into(), format!("-std={}", self.standard)];
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        let implied = FLAGS_BY_PREFIX.iter().filter(|(prefix, _)| name.starts_with(prefix));
        arguments.extend(implied.map(|&(_, flag)| flag.into()));
        arguments.extend(directives.flags);
        arguments.push(source.display().to_string());
        arguments.extend(directives.sources.iter().map(|other| source.with_file_name(other).display().to_string()));
        arguments.push("-lm".into());
        Ok(Some(arguments))
    }
}
