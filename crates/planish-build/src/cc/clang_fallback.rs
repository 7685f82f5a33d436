//! Deciding when a command needs LLVM's own passes, so that clang must run it without Planish.

use super::job::Job;
use super::options::DriverArgs;
use super::plan::Plan;
use super::{Error, diagnostic, write_stderr};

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

/// The feature for which clang must run the whole command, if there is one.
pub(super) fn reason(args: &DriverArgs, plan: &Plan) -> Option<String> {
    let mut jobs = plan.jobs.iter().filter(|job| job.runs_passes()).peekable();
    jobs.peek()?;
    if let Some(option) = DRIVER_OPTIONS.iter().find(|option| args.iter().any(|arg| arg.starts_with(option))) {
        return Some(option.to_string());
    }
    jobs.find_map(needs_llvm)
}

fn needs_llvm(job: &Job) -> Option<String> {
    let has_prefix = |word: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    let values = |option| job.values(option).filter_map(|value| value.to_str());
    for &(feature, prefixes) in OPTIONS {
        if job.options().any(|option| has_prefix(option, prefixes)) {
            return Some(feature.into());
        }
    }
    for option in values("-mllvm") {
        let name = option.split_once('=').map_or(option, |(name, _)| name);
        if LLVM_OPTIONS.iter().any(|part| name.contains(part)) {
            return Some(format!("-mllvm {option}"));
        }
    }
    if let Some(library) = job.vector_library().filter(|&library| library != "libmvec") {
        return Some(format!("-fveclib={library}"));
    }
    if let Some(triple) = values("-triple").find(|triple| has_prefix(triple, &TARGETS)) {
        return Some(format!("the target {triple}"));
    }
    values("-x").find(|language| has_prefix(language, &LANGUAGES)).map(|language| format!("the language {language}"))
}

/// Fails if `plan` would generate code that the passes of `PLANISH_FLAGS` have not seen.
pub(super) fn ensure_user_passes_run(fallback: Option<&str>, plan: &Plan) -> Result<(), Error> {
    // With `-save-temps`, one job writes unoptimized bitcode and the next one optimizes it.
    let is_optimized_later =
        |job: &Job| plan.jobs.iter().any(|it| it.runs_passes() && job.output() == Some(it.input()));
    let skips_passes = |job: &Job| job.generates_code() && !job.runs_passes() && !is_optimized_later(job);
    let problem = match fallback {
        Some(reason) => format!("clang must compile this without Planish, for the sake of {reason}"),
        None if plan.jobs.iter().any(skips_passes) => "-disable-llvm-passes turns the optimizer off".into(),
        None => return Ok(()),
    };
    Err(Error::Message(format!(
        "the passes of PLANISH_FLAGS would not run: {problem}. Remove that option, or unset PLANISH_FLAGS."
    )))
}

/// Prints nothing for `configure`, which may take any message to mean that an option does not work.
pub(super) fn print_note(reason: &str, plan: &Plan) {
    if plan.jobs.iter().any(|job| job.is_cc1() && job.source_name().as_encoded_bytes().starts_with(b"conftest.")) {
        return;
    }
    write_stderr(diagnostic(format_args!("note: clang compiles this without Planish, for the sake of {reason}")));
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
            ("-fveclib=SVML", Some("-fveclib=SVML")),
            ("-fveclib=SVML -fveclib=none", None),
            ("-x cl", Some("the language cl")),
            ("-fcoverage-compilation-dir=/ -fprofile-update=atomic -pg -triple x86_64 -x c++", None),
            ("-MT -flto -main-file-name -load.c -mllvm -fsanitize=x", None),
            ("-mllvm -x86-asm-syntax=intel -mllvm -info-output-file=profile", None),
        ] {
            assert_eq!(needs_llvm(&Job::cc1(args)).as_deref(), reason, "{args}");
        }
    }
}
