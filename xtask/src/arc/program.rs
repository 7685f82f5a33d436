//! Random programs, and how several become the files of one executable.

use super::classes::{self, Meddling};
use super::functions;

const PRELUDE: &str = include_str!("../../workloads/arc/prelude.h");

/// The two kinds of program.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Family {
    /// C functions with every kind of variable, in one file
    #[default]
    Functions,
    /// Class hierarchies, in several files
    Classes,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Self::Functions => "functions",
            Self::Classes => "classes",
        }
    }

    /// The program for `seed`.
    pub fn generate(self, seed: u64) -> Program {
        match self {
            Self::Functions => functions::generate(seed),
            Self::Classes => classes::generate(seed),
        }
    }

    /// Enough that starting the compilers costs less than their work.
    pub fn programs_per_module(self) -> usize {
        match self {
            Self::Functions => 100,
            Self::Classes => 20,
        }
    }

    fn header(self) -> &'static str {
        match self {
            Self::Functions => include_str!("../../workloads/arc/functions.h"),
            Self::Classes => include_str!("../../workloads/arc/classes.h"),
        }
    }
}

/// The format of class metadata and of message sends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Abi {
    #[default]
    Apple,
    GnuStep,
}

impl Abi {
    /// How to ask clang for it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Apple => "-fobjc-runtime=macosx-10.15",
            Self::GnuStep => "-fobjc-runtime=gnustep-2.2",
        }
    }
}

/// What the programs in one module must agree on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setup {
    pub family: Family,
    pub abi: Abi,
    /// Whether they throw and catch exceptions.
    pub throws: bool,
    /// Whether each file is optimized before the link too.
    pub is_lto: bool,
    /// One program that changes classes at run time may keep the optimizer from all the others in its module.
    pub meddling: Option<Meddling>,
}

/// Source code. In a single program, `$` stands for a prefix of its own.
#[derive(Default, PartialEq, Debug)]
pub struct Text {
    /// What each of the others starts with.
    pub header: String,
    /// The files that are linked and optimized. The first has the entry point.
    pub files: Vec<String>,
    /// A file that the optimizer does not see. It may be empty.
    pub outside: String,
    /// The classes that the outside file changes, and that must be exempt from the promise.
    pub open_classes: Vec<String>,
}

pub struct Program {
    /// What it was made from.
    pub seed: u64,
    /// Whether it uses the same objects however early they die: nothing depends on a weak reference or a `dealloc`.
    pub is_predictable: bool,
    pub setup: Setup,
    pub text: Text,
}

impl Program {
    fn prefixed(&self, text: &str) -> String {
        text.replace('$', &format!("P{}_", self.seed))
    }
}

/// The source of an executable that runs each of `programs`, and prints a line for each.
pub fn combine(programs: &[Program]) -> Text {
    let join = |part: &dyn Fn(&Text) -> &str| -> String {
        programs.iter().map(|program| program.prefixed(part(&program.text))).collect()
    };
    let first = &programs[0];
    let mut files: Vec<_> = (0..first.text.files.len()).map(|index| join(&|text| &text.files[index])).collect();
    let runs: String = programs.iter().map(|program| program.prefixed("rt_run($main);\n")).collect();
    files[0] += &format!("int main(void) {{\n{runs}}}\n");
    let header = [PRELUDE, first.setup.family.header(), &join(&|text| &text.header)].concat();
    let open_classes =
        programs.iter().flat_map(|program| program.text.open_classes.iter().map(|name| program.prefixed(name)));
    Text { header, files, outside: join(&|text| &text.outside), open_classes: open_classes.collect() }
}

#[cfg(test)]
mod tests {
    use super::Family;

    #[test]
    fn a_seed_decides_the_program() {
        for family in [Family::Functions, Family::Classes] {
            assert_eq!(family.generate(7).text, family.generate(7).text);
            assert_ne!(family.generate(7).text, family.generate(8).text);
        }
    }
}
