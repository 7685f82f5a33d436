//! Deciding when a command needs LLVM's own passes, so that clang must run it without Planish.

use std::ffi::OsString;

use super::job::Job;
use super::optimizer::Optimizer;
use super::plan::Plan;
use super::{NAME, write_stderr};

/// Each feature that needs LLVM's pipeline, with the prefixes of its `-cc1` options.
const OPTIONS: &[(&str, &[&str])] = &[
    ("sanitizers", &["-fsanitize=", "-fexperimental-sanitize-metadata", "-fallow-runtime-check-skip-hot-cutoff"]),
    ("coverage", &["-fsanitize-coverage", "-coverage-notes-file", "-coverage-data-file", "-fcoverage-mapping"]),
    ("profiling", &["-fprofile-instrument", "-fprofile-sample-use", "-fmemory-profile"]),
    ("profiling", &["-fpseudo-probe-for-profiling", "-fdebug-info-for-profiling"]),
    ("function instrumentation", &["-finstrument-function"]),
    ("link-time optimization", &["-flto", "-fthinlto-index"]),
    ("speculative devirtualization", &["-fdevirtualize-speculatively"]),
    ("plugins of clang or LLVM", &["-fpass-plugin", "-load"]),
    ("offloading", &["-aux-triple", "-fcuda-", "-fsycl-", "-fopenmp-targets", "--offload-targets", "-fembed-offload"]),
    ("matrix types", &["-fenable-matrix"]),
    (
        "embedded or linked bitcode",
        &["-fembed-bitcode=all", "-fembed-bitcode=bitcode", "-fembed-bitcode=marker", "-mlink-"],
    ),
    ("reports on LLVM's passes", &["-opt-record-file", "-fverify-debuginfo-preserve"]),
    ("ClangIR", &["-fclangir"]),
];

/// An `-mllvm` option with one of these in its name adds a pass to LLVM's pipeline.
const LLVM_OPTIONS: [&str; 6] = ["instrument", "pgo", "profile", "polly", "force-attribute", "enable-matrix"];

/// Prefixes of the targets and languages that need their own lowering passes.
const TARGETS: [&str; 6] = ["amdgcn", "bpf", "dxil", "nvptx", "r600", "spir"];
const LANGUAGES: [&str; 4] = ["cl", "cuda", "hip", "hlsl"];

/// Options that the driver obeys only when it runs the jobs itself.
const DRIVER_OPTIONS: [&str; 3] = ["-fproc-stat-report", "-gen-cdb-fragment-path", "-gen-reproducer"];

/// Why clang must optimize, if it must.
pub(super) fn reason(args: &[OsString], plan: &Plan) -> Option<String> {
    let is_the_drivers = |arg: &&str| DRIVER_OPTIONS.iter().any(|start| arg.starts_with(start));
    let drivers = args.iter().filter_map(|arg| arg.to_str()).find(is_the_drivers);
    plan.jobs.iter().filter(|job| job.runs_passes()).find_map(|job| drivers.map(Into::into).or_else(|| needs_llvm(job)))
}

fn needs_llvm(job: &Job) -> Option<String> {
    let starts = |word: &str, starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
    let values = |option| job.values(option).filter_map(|value| value.to_str());
    let adds_pass =
        |option: &&str| LLVM_OPTIONS.iter().any(|part| option.split('=').take(1).any(|it| it.contains(part)));
    let option = OPTIONS.iter().find(|(_, options)| job.words().any(|word| starts(word, options)));
    (option.map(|&(purpose, _)| purpose.into()))
        .or_else(|| values("-mllvm").find(adds_pass).map(|option| format!("-mllvm {option}")))
        .or_else(|| values("-triple").find(|it| starts(it, &TARGETS)).map(|it| format!("the target {it}")))
        .or_else(|| values("-x").find(|it| starts(it, &LANGUAGES)).map(|it| format!("the language {it}")))
}

/// Says so, except to `configure`, which may take any message to mean that an option does not work.
pub(super) fn print_note(reason: &str, plan: &Plan, optimizer: &Optimizer) {
    if plan.jobs.iter().any(|job| job.is_cc1() && job.source_name().as_encoded_bytes().starts_with(b"conftest.")) {
        return;
    }
    let flags = if optimizer.flags.is_empty() { "" } else { ", so PLANISH_FLAGS has no effect" };
    write_stderr(format!("{NAME}: note: clang compiles this without Planish, for the sake of {reason}{flags}\n"));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_needs_llvm_is_left_to_it() {
        for (args, reason) in [
            ("-fsanitize=address", Some("sanitizers")),
            ("-flto=thin", Some("link-time optimization")),
            ("-mllvm -polly", Some("-mllvm -polly")),
            ("-triple bpfel", Some("the target bpfel")),
            ("-x cl", Some("the language cl")),
            ("-fcoverage-compilation-dir=/ -fprofile-update=atomic -pg -triple x86_64 -x c++", None),
            ("-mllvm -x86-asm-syntax=intel -mllvm -info-output-file=profile", None),
        ] {
            assert_eq!(needs_llvm(&Job::cc1(args)).as_deref(), reason, "{args}");
        }
    }
}
