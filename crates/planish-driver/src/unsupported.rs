//! What `opt` has and Planish lacks, with what to do instead. `docs/from-opt.md` tells the same at more length.

const LLVM_PASSES: &str = include_str!("llvm_passes.txt");

/// Names, separated by spaces, and the advice that they share.
type Advice = [(&'static str, &'static str)];

const PASSES: &Advice = &[
    ("aggressive-instcombine bdce", "the nearest is `instcombine`"),
    ("gvn-hoist gvn-sink mldst-motion", "the nearest is `simplifycfg<hoist-common-insts;sink-common-insts>`"),
    ("newgvn loop-load-elim", "the nearest is `gvn`"),
    ("loop-instsimplify", "use `instsimplify`"),
    ("loop-simplifycfg unreachableblockelim", "use `simplifycfg`"),
    ("extra-simple-loop-unswitch-passes", "use `simple-loop-unswitch`"),
    ("attributor attributor-cgscc rpo-function-attrs", "the nearest is `function-attrs`"),
    ("module-inline inliner-wrapper partial-inliner", "the nearest is `inline`"),
    ("strip-dead-prototypes", "use `globaldce`"),
    ("strip", "`strip-debug` removes debug information"),
    ("pgo-instr-gen instrprof", "`insert-edge-profiling` counts branches"),
    ("pgo-instr-use sample-profile", "`profile-loader` reads the counts of `insert-edge-profiling`"),
    ("view-cfg view-cfg-only view-dom view-dom-only view-callgraph", "the `dot-` passes write the graphs to files"),
    ("thinlto thinlto-pre-link", "use `lto-pre-link<O2>` and `lto<O2>`, which runs on all cores"),
    ("asan dfsan hwasan msan tsan sancov-module insert-gcov-profiling", "let clang or `opt` add the instrumentation"),
];

const OPTIONS: &Advice = &[
    ("analyze", "print an analysis with a pass, as in -passes='print<loops>' -disable-output"),
    ("enable-new-pm bugpoint-enable-legacy-pm", "leave it out, since there is one pass manager"),
    ("opaque-pointers", "leave it out, since pointers are always opaque"),
    ("help-hidden help-list", "`--help` lists every option"),
    ("march", "use `-mtriple`"),
    ("data-layout", "write `target datalayout` in the module, or let `-mtriple` choose it"),
    ("relocation-model code-model filetype float-abi frame-pointer codegen-opt-level", "give it to `llc`"),
    ("disable-builtin disable-simplify-libcalls", "compile with `-fno-builtin`, whose attributes Planish obeys"),
    ("disable-loop-unrolling", "compile with `-fno-unroll-loops`, whose metadata Planish obeys"),
    ("unroll-count unroll-threshold", "use `#pragma unroll`, or `loop-unroll<full-unroll-max=N>`"),
    ("force-vector-width force-vector-interleave", "use `#pragma clang loop`, which Planish obeys"),
    ("print-module-scope", "to see the whole module, end the pipeline at that pass"),
    ("time-trace time-trace-file", "use `-time-passes`"),
    ("pass-remarks-output pass-remarks-filter pass-remarks-format", "`-pass-remarks=REGEX` prints remarks as text"),
    ("pgo-kind profile-file", "use the passes `insert-edge-profiling` and `profile-loader`"),
    ("preserve-bc-uselistorder preserve-ll-uselistorder", "leave it out, since use-list orders are not kept"),
    (
        "thinlto-bc module-summary module-hash strip-named-metadata discard-value-names",
        "run `opt` with it on Planish's output",
    ),
    ("enable-debugify debugify-each", "compile with `-g` to get debug information"),
];

/// LLVM's analyses, under today's names and those of their old flags.
const ANALYSES: &str = "aa access-info assumptions basic-aa basicaa callgraph da demanded-bits globals-aa \
    globalsmodref-aa lazy-value-info memdep memoryssa opt-remark-emit phi-values profile-summary regions \
    scalar-evolution scev-aa scoped-noalias scoped-noalias-aa should-not-run-function-passes target-ir \
    target-lib-info targetlibinfo tbaa tti";

pub(super) fn llvm_passes() -> impl Iterator<Item = &'static str> {
    LLVM_PASSES.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

/// What to use in place of LLVM's pass `name`, if anything comes close.
pub(super) fn instead_of_pass(name: &str) -> Option<&'static str> {
    advice(PASSES, name)
}

/// What to do in place of `-name`, if it is a well-known option of `opt`.
pub(super) fn instead_of_option(name: &str) -> Option<&'static str> {
    advice(OPTIONS, name)
}

pub(super) fn is_llvm_analysis(name: &str) -> bool {
    lists(ANALYSES, name)
}

fn advice(table: &Advice, name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| lists(names, name)).map(|&(_, advice)| advice)
}

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

#[test]
fn advice_is_for_passes_that_only_llvm_has() {
    let registry = planish_api::registry();
    for name in PASSES.iter().flat_map(|(names, _)| names.split_whitespace()) {
        assert!(llvm_passes().any(|llvms| llvms == name) && registry.names().all(|ours| ours != name), "{name}");
    }
}
