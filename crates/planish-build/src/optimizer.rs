//! The `planish` command that is installed beside this one, and the user's options for it.
//!
//! It runs in a separate process, so that plugins start afresh for each module, its memory is freed before code
//! generation, and a crash leaks neither a temporary file nor a jobserver token.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use crate::error::{Error, cannot};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The one version of LLVM that both writes what Planish reads and reads what it writes.
pub(crate) const LLVM_VERSION: u32 = 22;

pub(crate) const FLAGS_VARIABLE: &str = "PLANISH_FLAGS";
/// Makes it an error if LLVM has to optimize something in Planish's place.
pub(crate) const STRICT_VARIABLE: &str = "PLANISH_STRICT";

/// In a pipeline of `PLANISH_FLAGS`, this stands for the level that the compiler was given.
const LEVEL: &str = "default";

/// How much of a program Planish is given, which decides what a level's pipeline is.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    /// One module, from which code is generated.
    Compile,
    /// One module, for link-time optimization.
    PreLink,
    /// The whole program, whose modules have been through [`Self::PreLink`].
    Link,
    /// The whole program, through both halves.
    PreLinkAndLink,
}

impl Phase {
    fn pipeline(self, level: &str) -> String {
        match self {
            Self::Compile => format!("{LEVEL}<{level}>"),
            Self::PreLink => format!("lto-pre-link<{level}>"),
            Self::Link => format!("lto<{level}>"),
            Self::PreLinkAndLink => format!("lto-pre-link<{level}>,lto<{level}>"),
        }
    }
}

pub(crate) struct Optimizer {
    pub(crate) path: PathBuf,
    /// The words of `PLANISH_FLAGS`.
    pub(crate) flags: Vec<OsString>,
}

impl Optimizer {
    /// `flags` is the value of `PLANISH_FLAGS`.
    pub(crate) fn new(flags: &OsStr) -> Result<Self, Error> {
        let current_exe = env::current_exe().and_then(std::fs::canonicalize).map_err(cannot("find this program"))?;
        let mut optimizer = Self { path: current_exe.with_file_name("planish"), flags: Vec::new() };
        optimizer.add_flags(flags, FLAGS_VARIABLE)?;
        Ok(optimizer)
    }

    /// Adds the words of `text`, which is the value of `setting`.
    pub(crate) fn add_flags(&mut self, text: &OsStr, setting: &str) -> Result<(), Error> {
        let words = shlex::bytes::split(text.as_bytes());
        let words = words.ok_or_else(|| Error::Message(format!("{setting} has a quotation that is not closed")))?;
        self.flags.extend(words.into_iter().map(OsString::from_vec));
        Ok(())
    }

    /// Its options for a `phase` at `level`, such as `O2`. The user's follow the `compilers`, and so win.
    pub(crate) fn options(
        &self,
        phase: Phase,
        level: &str,
        compilers: impl IntoIterator<Item = String>,
    ) -> Vec<OsString> {
        let (phase, flags) = match phase {
            // The user's passes wait for the link, so that they run once and see the whole program.
            Phase::PreLink => (phase, &[][..]),
            // They may be at an extension point of the first half.
            Phase::Link if !self.flags.is_empty() => (Phase::PreLinkAndLink, &self.flags[..]),
            _ => (phase, &self.flags[..]),
        };
        let (own_level, own_pipeline, flags) = take_pipeline(flags);
        let passes =
            format!("-passes={}", insert_level(&phase.pipeline(own_level.as_deref().unwrap_or(level)), &own_pipeline));
        [passes, "--identify".into()].into_iter().chain(compilers).map(OsString::from).chain(flags).collect()
    }
}

/// Whether a variable with this `value` is switched on.
pub(crate) fn is_on(value: &OsStr) -> bool {
    !value.is_empty() && value != "0"
}

/// Splits `flags` into the level or the pipeline that the last `-O` or `-passes` gives, and the other options.
fn take_pipeline(flags: &[OsString]) -> (Option<String>, String, Vec<OsString>) {
    let (mut level, mut pipeline, mut others, mut flags) = (None, String::new(), Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let text = flag.to_string_lossy();
        let option = text.strip_prefix("--").or(text.strip_prefix('-')).unwrap_or_default();
        match option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))) {
            ("p" | "passes", Some(value)) => (level, pipeline) = (None, value.into()),
            ("p" | "passes", None) if let Some(value) = flags.next() => {
                (level, pipeline) = (None, value.to_string_lossy().into())
            }
            ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz", None) => (level, pipeline) = (Some(option.into()), String::new()),
            _ => others.push(flag.clone()),
        }
    }
    (level, pipeline, others)
}

/// Each element of a pipeline, with the punctuation that follows it.
fn pipeline_elements(pipeline: &str) -> impl Iterator<Item = (&str, &str)> {
    const PUNCTUATION: [char; 3] = [',', '(', ')'];
    pipeline.split_inclusive(PUNCTUATION).map(|piece| piece.split_at(piece.trim_end_matches(PUNCTUATION).len()))
}

/// Substitutes `level` for `default` in the user's `pipeline`, or prepends it if the pipeline names no level.
fn insert_level(level: &str, pipeline: &str) -> String {
    let names_level = |item: &str| matches!(item.trim().split('<').next(), Some(LEVEL | "lto"));
    if pipeline.trim().is_empty() {
        level.into()
    } else if pipeline_elements(pipeline).any(|(item, _)| names_level(item)) {
        pipeline_elements(pipeline)
            .flat_map(|(item, end)| [if item.trim() == LEVEL { level } else { item }, end])
            .collect()
    } else {
        format!("{level},{pipeline}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(phase: Phase, flags: &str) -> OsString {
        let optimizer = Optimizer { path: PathBuf::new(), flags: flags.split_whitespace().map(Into::into).collect() };
        let mut options = optimizer.options(phase, "O1", []);
        options.retain(|option| option != "--identify");
        options.join(" ".as_ref())
    }

    #[test]
    fn the_users_passes_follow_the_level_unless_they_name_it() {
        for (flags, expected) in [
            ("", "-passes=default<O1>"),
            ("-load x.so -mine -stats", "-passes=default<O1> -load x.so -mine -stats"),
            ("-passes=a --passes b<n=1>", "-passes=default<O1>,b<n=1>"),
            ("-p a,default,function(b)", "-passes=a,default<O1>,function(b)"),
            ("-O3 -mine", "-passes=default<O3> -mine"),
        ] {
            assert_eq!(options(Phase::Compile, flags), expected);
        }
    }

    #[test]
    fn the_users_flags_wait_for_the_link() {
        assert_eq!(options(Phase::PreLink, "-O3 -mine"), "-passes=lto-pre-link<O1>");
        assert_eq!(options(Phase::Link, ""), "-passes=lto<O1>");
        assert_eq!(options(Phase::Link, "-O3 -mine"), "-passes=lto-pre-link<O3>,lto<O3> -mine");
        assert_eq!(options(Phase::Link, "-passes=a,lto<O0>"), "-passes=a,lto<O0>");
    }
}
