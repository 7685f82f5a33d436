//! Developer commands. `docs/testing.md` is their manual.

mod api;
mod arc;
mod bench;
mod builds;
mod cache;
mod check;
mod cliffs;
mod confined;
mod corpus;
mod csmith;
mod damage;
mod harness;
mod hunt;
mod intrinsics;
mod jobs;
mod limits;
mod loops;
mod lto;
mod native;
mod planted;
mod process;
mod processors;
mod prove;
mod suites;
mod tool;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

/// Developer commands for Planish
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the corpus of real programs, in $PLANISH_CORPUS or target/corpus
    Corpus(corpus::Selection),
    /// Check Planish against LLVM 22 on the corpus
    Check(check::Args),
    /// Check that -check-each blames each wrong pass of the test plugin, planted in -O2
    Planted(planted::Args),
    /// Check that random C programs print the same before and after optimization
    Csmith(csmith::Args),
    /// Check that random IR, of kinds that C does not produce, prints the same after optimization
    Hunt(hunt::Args),
    /// Check that random loops give the same results after optimization, on x86-64 and AArch64
    Loops(loops::Args),
    /// Check that random programs of several files behave the same with planish-cc -flto as without
    Lto(lto::Args),
    /// Build GCC's execution tests with planish-cc, and run them
    Suites(suites::Args),
    /// Run random Objective-C programs on a runtime that counts calls and catches dead objects
    Arc(arc::Args),
    /// Measure Planish beside opt-22 on the corpus
    Bench(bench::Args),
    /// Rank the functions of any module by how much more work Planish leaves in them than opt-22
    Cliffs(cliffs::Args),
    /// Check that damaged files give a result or an error, never a crash or a hang
    Damage(damage::Args),
    /// Measure the time and memory that very deep and very large inputs take
    Limits(limits::Args),
    /// Build real projects with planish-cc, and time it beside clang
    Builds(builds::Args),
    /// Regenerate the listing of the public API
    Api(api::Args),
    /// Prove the rules of instcombine with Z3
    Prove(prove::Args),
    /// Regenerate the table of intrinsics from LLVM's definitions
    Intrinsics(intrinsics::Args),
    /// Regenerate the tables of processors and their features from LLVM's
    Processors(processors::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Corpus(selection) => corpus::run(&selection),
        Task::Check(args) => check::run(&args),
        Task::Planted(args) => planted::run(&args),
        Task::Csmith(args) => csmith::run(&args),
        Task::Hunt(args) => hunt::run(&args),
        Task::Loops(args) => loops::run(&args),
        Task::Lto(args) => lto::run(&args),
        Task::Suites(args) => suites::run(&args),
        Task::Arc(args) => arc::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Cliffs(args) => cliffs::run(&args),
        Task::Damage(args) => damage::run(&args),
        Task::Limits(args) => limits::run(&args),
        Task::Builds(args) => builds::run(&args),
        Task::Api(args) => api::run(&args),
        Task::Prove(args) => prove::run(&args),
        Task::Intrinsics(args) => intrinsics::run(&args),
        Task::Processors(args) => processors::run(&args),
    }
}

/// The root of the checkout.
fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}
