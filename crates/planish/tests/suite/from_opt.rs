//! Keeps `docs/from-opt.md` true: what it says works does, what it says is missing is refused, and nothing is left out.

use std::fs;

use crate::plugins::plugin;
use crate::profiles;
use crate::support::{Run, planish, planish_in};

const PAGE: &str = include_str!("../../../../docs/from-opt.md");
const LLVM_PASSES: &str = include_str!("../../../planish-driver/src/llvm_passes.txt");

/// The passes that `opt-22 -O2 -print-pipeline-passes` names.
const LLVM_O2: &str = "\
    adce aggressive-instcombine alignment-from-assumptions alloc-token always-inline annotation-remarks \
    annotation2metadata bdce called-value-propagation cg-profile constmerge constraint-elimination \
    coro-annotation-elide coro-cleanup coro-early coro-elide coro-split correlated-propagation deadargelim \
    div-rem-pairs drop-unnecessary-assumes dse early-cse ee-instrument elim-avail-extern \
    extra-simple-loop-unswitch-passes float2int forceattrs function-attrs globaldce globalopt gvn indvars \
    infer-alignment inferattrs inject-tli-mappings inline instcombine instsimplify ipsccp jump-threading \
    libcalls-shrinkwrap licm loop-deletion loop-distribute loop-idiom loop-instsimplify loop-load-elim loop-rotate \
    loop-simplifycfg loop-sink loop-unroll loop-unroll-full loop-vectorize lower-constant-intrinsics lower-expect \
    mem2reg memcpyopt memprof-remove-attributes mldst-motion move-auto-init openmp-opt openmp-opt-cgscc reassociate \
    recompute-globalsaa rel-lookup-table-converter rpo-function-attrs sccp simple-loop-unswitch simplifycfg \
    slp-vectorizer speculative-execution sroa tailcallelim transform-warning vector-combine verify";

const INPUT: &str = "define i32 @main() {\n  ret i32 0\n}\n";

#[derive(Clone, Copy, PartialEq, Debug)]
enum Status {
    Works,
    Missing,
    OnlyOurs,
}

/// Each code span in the first column of the tables under `heading`, with the status in the second.
fn entries(heading: &str) -> Vec<(&'static str, Status)> {
    let section = PAGE.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let mut entries = Vec::new();
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let status = match cells[2] {
            "Same" | "Differs" => Status::Works,
            "Missing" => Status::Missing,
            "Added" => Status::OnlyOurs,
            other => panic!("`{other}` is no status, in {row}"),
        };
        entries.extend(cells[1].split('`').skip(1).step_by(2).map(|spelling| (spelling, status)));
    }
    assert!(!entries.is_empty(), "{heading}");
    entries
}

/// Runs the command in a folder of its own, where it has a profile to load and may leave pictures.
fn run(args: &[String]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let args: Vec<_> = ["-S"].into_iter().chain(args.iter().map(String::as_str)).collect();
    if args.contains(&"-passes=profile-loader") {
        fs::write(folder.path().join("planish.proftext"), profiles::run(INPUT, 1, |_, _| Some(0)).0).unwrap();
    }
    if args.contains(&"-internalize-public-api-file=mine") {
        fs::write(folder.path().join("mine"), "main\n").unwrap();
    }
    if args.contains(&"--update-plugin") {
        planish_in(folder.path(), &["--new-plugin", "mine"], "").succeeds();
    }
    planish_in(folder.path(), &args, INPUT)
}

/// `word`, with a real value if it ends in one of the page's placeholders.
fn filled_in(word: &str) -> String {
    let (option, placeholder) = word.split_at(word.find('=').map_or(0, |place| place + 1));
    let value = match placeholder {
        "PLUGIN" => &plugin("opcode-counter"),
        "FILE" | "DIR" | "NAME" | "NAMES" | "REGEX" | "TEXT" => "mine",
        "PIPELINE" | "PASSES" => "dce",
        "N" => "2",
        "SECONDS" => "600",
        "COMMAND" if option == "--bisect=" => "! grep -q nounwind",
        "COMMAND" => "! grep -q main",
        "SCRIPT" => "grep -q main",
        "BEFORE" | "AFTER" => "-",
        "SHELL" => "bash",
        "TRIPLE" => "x86_64-unknown-linux-gnu",
        "CPU" => "x86-64-v3",
        "FEATURES" => "+avx2",
        other => other,
    };
    format!("{option}{value}")
}

#[track_caller]
fn check(spelling: &str, status: Status, run: Run) {
    let is_explained = ["does not have", "is an analysis"].iter().any(|words| run.stderr.contains(words));
    let is_as_said =
        if status == Status::Missing { run.status == Some(1) && is_explained } else { run.status == Some(0) };
    assert!(is_as_said, "the page has `{spelling}` as {status:?}, but the status is {:?}: {}", run.status, run.stderr);
}

#[test]
fn each_option_works_or_is_refused_as_the_page_says() {
    for (spelling, status) in entries("Options") {
        check(spelling, status, run(&spelling.split(' ').map(filled_in).collect::<Vec<_>>()));
    }
}

#[test]
fn each_pass_works_or_is_refused_as_the_page_says() {
    for (spelling, status) in [entries("Pipelines"), entries("Passes")].concat() {
        check(spelling, status, run(&[format!("-passes={}", spelling.replace("...", "dce").replace("<N>", "<2>"))]));
    }
}

#[test]
fn the_page_has_each_of_our_options() {
    let name = |spelling: &'static str| spelling.trim_start_matches('-').split([' ', '=']).next().unwrap();
    let listed: Vec<_> = entries("Options").into_iter().map(|(spelling, _)| name(spelling)).collect();
    let help = planish(&["--help"], "").succeeds().stdout;
    let options = regex_lite::Regex::new(r"(?m)^ {2,6}(?:-\w, )?--?([\w-]+)").unwrap();
    let ours: Vec<_> = options.captures_iter(&help).map(|found| found.extract::<1>().1[0]).collect();
    assert!(ours.contains(&"S") && ours.contains(&"passes") && ours.contains(&"inline-threshold"), "{ours:?}");
    let absent: Vec<_> = ours.into_iter().filter(|&option| option != "O" && !listed.contains(&option)).collect();
    assert!(absent.is_empty(), "docs/from-opt.md lacks {absent:?}");
}

#[test]
fn the_page_has_each_of_our_passes_and_each_of_llvms_o2() {
    let listed = [entries("Pipelines"), entries("Passes")].concat();
    let is_listed = |pass: &str| listed.iter().any(|&(spelling, _)| spelling == pass);
    let registry = planish::registry();
    let absent: Vec<_> = registry.names().chain(LLVM_O2.split_whitespace()).filter(|pass| !is_listed(pass)).collect();
    assert!(absent.is_empty(), "docs/from-opt.md lacks {absent:?}");
}

#[test]
fn the_passes_called_added_are_those_that_llvm_lacks() {
    for (pass, status) in entries("Passes").into_iter().filter(|(pass, _)| !pass.contains('<')) {
        assert_eq!(LLVM_PASSES.split_whitespace().all(|llvms| llvms != pass), status == Status::OnlyOurs, "{pass}");
    }
}
