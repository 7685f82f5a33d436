//! What a front end is asked to compile for.

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;

use crate::cache::digest;
use crate::process::{Run, command};

/// A processor and a level of optimization.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Variant {
    /// -O2 for any x86-64
    #[value(name = "x86-64")]
    Baseline,
    /// -O2 for this machine's processor
    Native,
    /// -Os for any x86-64
    #[value(name = "Os")]
    Small,
    /// -Oz for any x86-64
    #[value(name = "Oz")]
    Smallest,
}

impl Variant {
    /// The option for the level, which clang and the optimizers spell alike.
    pub fn level(self) -> &'static str {
        match self {
            Variant::Baseline | Variant::Native => "-O2",
            Variant::Small => "-Os",
            Variant::Smallest => "-Oz",
        }
    }

    /// Whether size matters rather than speed.
    pub fn is_for_size(self) -> bool {
        self.level() != "-O2"
    }

    /// What to give clang after the baseline's flags.
    pub fn clang_flag(self) -> Option<&'static str> {
        match self {
            Variant::Baseline => None,
            Variant::Native => Some("-march=native"),
            Variant::Small | Variant::Smallest => Some(self.level()),
        }
    }

    /// What to give rustc after the baseline's flags.
    pub fn rustc_flag(self) -> Option<&'static str> {
        match self {
            Variant::Baseline => None,
            Variant::Native => Some("-Ctarget-cpu=native"),
            Variant::Small => Some("-Copt-level=s"),
            Variant::Smallest => Some("-Copt-level=z"),
        }
    }

    /// The name in the cache of this variant's `file`.
    pub fn place(self, file: &str) -> String {
        if self == Variant::Baseline { file.into() } else { format!("{self}/{file}") }
    }

    /// Adds to a digest of a front end's inputs what the variant's name leaves open.
    pub fn fingerprint(self, inputs: u64) -> Result<u64> {
        Ok(if self == Variant::Native { digest((inputs, processor_macros("native")?)) } else { inputs })
    }
}

/// The macros that clang defines for `cpu`. They tell apart the processors that `native` can stand for.
pub fn processor_macros(cpu: &str) -> Result<String> {
    command!("clang-22", format!("-march={cpu}"), "-xc", "-E", "-dM", "-").read()
}

impl fmt::Display for Variant {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
