//! Notes on the options that only LLVM's optimizer would have obeyed.

use super::job::Job;
use super::{diagnostic, write_stderr};

/// Options of `clang -cc1` for a pass, or a report, that Planish lacks.
const OPTIONS: [&str; 4] = [
    "-fdebug-pass-manager",
    "-fexperimental-assignment-tracking=forced",
    "-fexperimental-loop-fusion",
    "-floop-interchange",
];

/// An `-mllvm` option with one of these among the words of its name tunes a pass of the optimizer.
#[rustfmt::skip]
const LLVM_PASSES: &[&str] = &[
    "attributor", "dfa", "distribute", "dse", "flatten", "funcspec", "gvn", "indvars", "inline", "inlinecold",
    "inlinedefault", "inlinehint", "instcombine", "interleave", "licm", "loopinterchange", "newgvn", "peel", "sccp",
    "simplifycfg", "slp", "sroa", "threading", "unroll", "unswitch", "vector", "vectorize", "vectorizer",
];

/// Unless it starts with one of these, and so belongs to a code generator or a sanitizer.
#[rustfmt::skip]
const OTHER_OWNERS: &[&str] = &[
    "aarch64-", "arm-", "asan-", "combiner-", "disable-machine-", "hexagon-", "hwasan-", "machine-", "mips-", "msan-",
    "ppc-", "riscv-", "sanitizer-", "wasm-", "x86-",
];

pub(super) fn print_notes(job: &Job) {
    if job.is_probe() || job.has("-w") {
        return;
    }
    for option in ignored_options(job) {
        write_stderr(diagnostic(format_args!("note: {option} has no effect, as Planish replaces LLVM's optimizer")));
    }
}

fn ignored_options(job: &Job) -> Vec<String> {
    let tunes_pass = |name: &&str| {
        name.split('-').any(|word| LLVM_PASSES.contains(&word)) && !OTHER_OWNERS.iter().any(|it| name.starts_with(it))
    };
    let own = job.options().filter(|option| OPTIONS.contains(option)).map(String::from);
    own.chain(job.llvm_options().filter(tunes_pass).map(|name| format!("-mllvm -{name}"))).collect()
}

#[test]
fn only_the_optimizers_options_are_ignored() {
    let job = Job::cc1(
        "-floop-interchange -mllvm --inline-threshold=9 -mllvm -x86-asm-syntax=intel -mllvm -riscv-v-vector-bits-min=128",
    );
    assert_eq!(ignored_options(&job), ["-floop-interchange", "-mllvm -inline-threshold"]);
}
