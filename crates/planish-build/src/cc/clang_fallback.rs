//! Deciding when a command needs LLVM's own passes, so that clang must run it without Planish.

use super::instrumentation::Instrumentation;
use super::job::Job;
use super::options::DriverArgs;
use super::plan::Plan;
use crate::error::{Error, diagnostic, write_stderr};
use crate::optimizer::{Optimizer, STRICT_VARIABLE, is_on};

/// Each feature that needs LLVM's pipeline, with the prefixes of its `-cc1` options.
const OPTIONS: &[(&str, &[&str])] = &[
    ("sampled profiles", &["-fprofile-sample-use", "-fpseudo-probe-for-profiling", "-fdebug-info-for-profiling"]),
    ("memory profiles", &["-fmemory-profile"]),
    ("distributed ThinLTO", &["-fthinlto-index", "-fthin-link-bitcode"]),
    ("fat LTO objects", &["-ffat-lto-objects"]),
    ("unified LTO", &["-funified-lto"]),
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

/// An `-mllvm` option with one of these in its name adds a pass to LLVM's pipeline, or moves one.
const LLVM_OPTIONS: [&str; 9] = [
    "instrument",
    "pgo",
    "profile",
    "preinline",
    "polly",
    "force-attribute",
    "enable-matrix",
    "lower-allow-check",
    "sanitizer-early",
];

/// Unless it starts with one of these, and so only tunes a sanitizer.
const SANITIZER_OPTIONS: [&str; 4] = ["asan-", "hwasan-", "msan-", "tsan-"];

/// Prefixes of the targets and languages that need their own lowering passes.
const TARGETS: [&str; 6] = ["amdgcn", "bpf", "dxil", "nvptx", "r600", "spir"];
const LANGUAGES: [&str; 4] = ["cl", "cuda", "hip", "hlsl"];

/// Parts of the triples whose objects are not ELF, and whose linkers cannot call Planish.
const OTHER_FORMATS: [&str; 7] = ["-aix", "-apple-", "-darwin", "-uefi", "-windows", "-zos", "wasm"];

/// This is a promise about the whole program.
const CLOSED_WORLD: &str = "objc-closed-world";

/// Options that the driver obeys only when it runs the jobs itself.
pub(super) const DRIVER_OPTIONS: [&str; 3] = ["-fproc-stat-report", "-gen-cdb-fragment-path", "-gen-reproducer"];

/// The feature for which clang must run the whole command, if there is one.
pub(super) fn reason(args: &DriverArgs, plan: &Plan, optimizer: &Optimizer) -> Option<String> {
    let mut jobs = plan.jobs.iter().filter(|job| optimizer.should_optimize(job)).peekable();
    jobs.peek()?;
    if let Some(option) = DRIVER_OPTIONS.iter().find(|option| args.iter().any(|arg| arg.starts_with(option))) {
        return Some(option.to_string());
    }
    jobs.find_map(needs_llvm)
}

pub(super) fn needs_llvm(job: &Job) -> Option<String> {
    let has_prefix = |word: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    let values = |option| job.values(option).filter_map(|value| value.to_str());
    for &(feature, prefixes) in OPTIONS {
        if job.options().any(|option| has_prefix(option, prefixes)) {
            return Some(feature.into());
        }
    }
    if let Err(option) = Instrumentation::of(job) {
        return Some(option);
    }
    let adds_pass = |name: &str| LLVM_OPTIONS.iter().any(|part| name.contains(part));
    if let Some(name) = job.llvm_options().find(|name| adds_pass(name) && !has_prefix(name, &SANITIZER_OPTIONS)) {
        return Some(format!("-mllvm -{name}"));
    }
    if let Some(library) = job.vector_library().filter(|&library| library != "libmvec") {
        return Some(format!("-fveclib={library}"));
    }
    if let Some(triple) = values("-triple").find(|triple| has_prefix(triple, &TARGETS)) {
        return Some(format!("the target {triple}"));
    }
    let is_other_format = |triple: &&str| OTHER_FORMATS.iter().any(|part| triple.contains(part));
    if let Some(triple) = values("-triple").find(is_other_format).filter(|_| job.is_pre_link()) {
        return Some(format!("link-time optimization for {triple}"));
    }
    values("-x").find(|language| has_prefix(language, &LANGUAGES)).map(|language| format!("the language {language}"))
}

/// Fails if `plan` would generate code without any passes, although the user has some.
pub(super) fn ensure_user_passes_run(plan: &Plan, optimizer: &Optimizer) -> Result<(), Error> {
    // With `-save-temps`, one job writes unoptimized bitcode and the next one optimizes it.
    let is_optimized_later =
        |job: &Job| plan.jobs.iter().any(|it| it.runs_passes() && job.output() == Some(it.input()));
    let skips_passes = |job: &Job| job.generates_code() && !job.runs_passes() && !is_optimized_later(job);
    if !optimizer.flags.is_empty() && plan.jobs.iter().any(skips_passes) {
        return Err(passes_would_not_run("-disable-llvm-passes turns the optimizer off"));
    }
    Ok(())
}

/// Fails if one Objective-C file would be taken for the whole program.
pub(super) fn ensure_promise_holds(plan: &Plan, optimizer: &Optimizer) -> Result<(), Error> {
    let mut flags = optimizer.flags.iter().filter_map(|flag| flag.to_str());
    let value = flags.rfind(|flag| flag.trim_start_matches('-').split('=').next() == Some(CLOSED_WORLD));
    let is_promised = value.is_some_and(|flag| !flag.ends_with("=false") && !flag.ends_with("=0"));
    let is_objc = |job: &Job| job.values("-x").any(|language| language.as_encoded_bytes().starts_with(b"obj"));
    if is_promised && plan.jobs.iter().any(|job| job.runs_passes() && is_objc(job) && !job.is_pre_link()) {
        return Err(Error::Message(format!("-{CLOSED_WORLD} needs the whole program. Compile and link with -flto.")));
    }
    Ok(())
}

fn is_strict() -> bool {
    std::env::var_os(STRICT_VARIABLE).is_some_and(|value| is_on(&value))
}

/// Whether LLVM may optimize in Planish's place.
pub(super) fn is_allowed(optimizer: &Optimizer) -> bool {
    optimizer.flags.is_empty() && !is_strict()
}

/// Says that clang is about to run `jobs` by itself, or fails if the user has ruled that out.
pub(super) fn announce(reason: &str, jobs: &[Job], optimizer: &Optimizer) -> Result<(), Error> {
    let verb = if jobs.iter().any(Job::is_cc1) { "compile" } else { "link" };
    let problem = format!("clang must {verb} this without Planish, for the sake of {reason}");
    if !optimizer.flags.is_empty() {
        return Err(passes_would_not_run(&problem));
    }
    if is_strict() {
        return Err(Error::Message(format!("{problem}. Remove that option, or unset PLANISH_STRICT.")));
    }
    if !jobs.iter().any(Job::is_probe) {
        write_stderr(diagnostic(format_args!("note: clang {verb}s this without Planish, for the sake of {reason}")));
    }
    Ok(())
}

fn passes_would_not_run(problem: &str) -> Error {
    Error::Message(format!(
        "the passes of PLANISH_FLAGS would not run: {problem}. Remove that option, or unset PLANISH_FLAGS."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_needs_llvm_is_left_to_it() {
        for (args, reason) in [
            ("-fsanitize=address -mllvm -asan-instrumentation-with-call-threshold=0", None),
            ("-fsanitize=null,dataflow", Some("-fsanitize=dataflow")),
            ("-flto=thin -triple x86_64-pc-linux-gnu", None),
            ("-flto=full -ffat-lto-objects", Some("fat LTO objects")),
            ("-flto=full -triple arm64-apple-macosx", Some("link-time optimization for arm64-apple-macosx")),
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
