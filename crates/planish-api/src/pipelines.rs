//! The optimization levels. One table defines them all: each pass, and the levels that run it.
//!
//! Link-time optimization cuts that table in two. `lto-pre-link<O2>` only shrinks each file, and `lto<O2>` does the rest.

use planish_pass::{ExtensionPoint, Registry};

/// A set of levels.
type Levels = u8;

const O0: Levels = 1;
const O1: Levels = 1 << 1;
const O2: Levels = 1 << 2;
const O3: Levels = 1 << 3;
const OS: Levels = 1 << 4;
const OZ: Levels = 1 << 5;

/// Every level that optimizes.
const ALL: Levels = O1 | FULL;
/// Those that spend time on it.
const FULL: Levels = O2 | O3 | OS | OZ;
/// Those that let the code grow.
const SPEED: Levels = O1 | O2 | O3;

/// Which of a level's pipelines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// `default<O2>`: all the work, on one file.
    File,
    /// `lto-pre-link<O2>`
    PreLink,
    /// `lto<O2>`
    Link,
}

use Phase::{File, Link, PreLink};

enum Step {
    Pass(Levels, &'static str),
    /// Where users add passes, at every level.
    Extend(ExtensionPoint),
    /// Run on each function once its callees are done, and again if that makes an indirect call direct.
    BottomUp(&'static [Step]),
    /// Run once on each function, once its callees are done.
    BottomUpOnce(&'static [Step]),
    /// Run only on a function that has gained new code, by inlining, unrolling or vectorizing.
    Cleanup(&'static [Step]),
    /// Run only in these phases.
    Only(&'static [Phase], &'static [Step]),
    /// All that follows waits for the link.
    EndOfPreLink,
}

use Step::{BottomUp, BottomUpOnce, Cleanup, EndOfPreLink, Extend, Only, Pass};

const PIPELINE: &[Step] = &[
    Only(&[File, PreLink], &[Extend(ExtensionPoint::PipelineStart)]),
    Only(
        &[Link],
        &[
            Extend(ExtensionPoint::FullLinkTimeOptimizationEarly),
            // A vtable that nothing installs is no target of a virtual call.
            Pass(ALL, "globaldce"),
            Pass(ALL, "wholeprogramdevirt"),
            Pass(O0 | ALL, "lowertypetests"),
        ],
    ),
    // First, so that no other pass need know that a thread can change, or a frame be freed, in the middle of a function.
    Pass(O0 | ALL, "coro-early"),
    Pass(O0 | ALL, "coro-split"),
    Pass(O0 | ALL, "coro-cleanup"),
    Pass(O0, "always-inline"),
    Pass(ALL, "objc-arc-expand"),
    // Shrink what the front end wrote, so that everything after has less to read and sizes mean something.
    // The link takes any bitcode, so it runs these too. They pass quickly over code that has had them.
    Pass(ALL, "inferattrs"),
    Pass(ALL, "lower-expect"),
    Pass(ALL, "sroa"),
    Pass(ALL, "early-cse"),
    Pass(ALL, "simplifycfg"),
    Only(&[File, PreLink], &[Extend(ExtensionPoint::PipelineEarlySimplification)]),
    // An `alwaysinline` function can be inlined once its recursion is a loop.
    Pass(FULL, "tailcallelim<for-always-inline>"),
    Only(
        &[PreLink],
        &[
            // The linker keeps one definition of each name, which may be another file's, with other macros or target features.
            Pass(ALL, "always-inline<if-defined>"),
            Cleanup(&[Pass(ALL, "sroa"), Pass(ALL, "early-cse"), Pass(ALL, "simplifycfg")]),
            // At the link, one file's constructor that cannot be evaluated holds up those of all later files.
            Pass(ALL, "globalopt"),
        ],
    ),
    EndOfPreLink,
    // While each method is still as it was written, so that its `self` can be told.
    Pass(FULL, "objc-arc-ivars"),
    Pass(ALL, "objc-direct-calls"),
    // Most functions of Rust and C++, and many of C, are certain to be inlined. This spares them all the other passes.
    BottomUpOnce(&[
        Pass(SPEED, "inline<early>"),
        Cleanup(&[
            Pass(SPEED, "sroa"),
            Pass(SPEED, "early-cse"),
            Pass(O2 | O3, "jump-threading<from-joins>"),
            Pass(SPEED, "simplifycfg"),
            Pass(SPEED, "instcombine"),
        ]),
    ]),
    Pass(FULL, "ipsccp"),
    Pass(O2 | O3, "function-specialization"),
    Pass(ALL, "globalopt"),
    Pass(FULL, "deadargelim"),
    Only(&[Link], &[Pass(FULL, "argument-attrs")]),
    BottomUp(&[
        Pass(O1 | O2, "inline"),
        Pass(O3, "inline<threshold=250>"),
        Pass(OS, "inline<threshold=50>"),
        Pass(OZ, "inline<threshold=5>"),
        Extend(ExtensionPoint::CgsccOptimizerLate),
        // Inlining exposes slots whose addresses were passed, and branches on arguments.
        Pass(ALL, "sroa"),
        Cleanup(&[Pass(ALL, "early-cse")]),
        Pass(ALL, "coro-elide"),
        Pass(FULL, "jump-threading<from-joins>"),
        Pass(FULL, "correlated-propagation"),
        Pass(ALL, "simplifycfg"),
        Pass(ALL, "instcombine"),
        Pass(FULL, "reassociate"),
        // A rotated loop is certain to run its body, so more can be hoisted out of it.
        Pass(ALL & !OZ, "loop-rotate"),
        Pass(ALL, "licm"),
        Pass(ALL, "indvars"),
        Pass(ALL, "loop-idiom"),
        // After `indvars`, which turns a bounds check into a test that the loop does not change.
        Pass(ALL & !O3, "simple-loop-unswitch"),
        Pass(O3, "simple-loop-unswitch<nontrivial>"),
        Extend(ExtensionPoint::LateLoopOptimizations),
        Pass(ALL, "loop-deletion"),
        Pass(FULL & !O3, "loop-unroll-full"),
        Pass(O3, "loop-unroll-full<O3>"),
        Extend(ExtensionPoint::LoopOptimizerEnd),
        Pass(FULL, "heap-to-stack"),
        // Unrolling makes the indices of small arrays constant.
        Pass(FULL, "sroa"),
        Pass(FULL, "gvn"),
        // Once each length is loaded only once.
        Pass(FULL, "constraint-elimination"),
        Pass(ALL, "memcpyopt"),
        Pass(FULL, "dse"),
        Pass(ALL, "objc-arc"),
        Pass(ALL, "adce"),
        Extend(ExtensionPoint::ScalarOptimizerLate),
        Pass(ALL, "simplifycfg"),
        Pass(ALL, "instcombine"),
        // Last, so that callers learn what the simplified function does.
        Pass(ALL, "function-attrs"),
    ]),
    // With the inlined functions gone, more calls are the only ones of their callees, and inlining those saves space.
    Pass(OS | OZ, "globaldce"),
    BottomUp(&[
        Pass(OS | OZ, "inline<threshold=5>"),
        Cleanup(&[Pass(OS | OZ, "sroa"), Pass(OS | OZ, "early-cse")]),
        Pass(OS | OZ, "jump-threading<from-joins>"),
        Pass(OS | OZ, "correlated-propagation"),
        Pass(OS | OZ, "simplifycfg"),
        Pass(OS | OZ, "instcombine"),
        Pass(OS | OZ, "gvn"),
        Pass(OS | OZ, "memcpyopt"),
        Pass(OS | OZ, "dse"),
        Pass(OS | OZ, "adce"),
    ]),
    // Simplifying may have turned a call through a pointer into a call of an `alwaysinline` function.
    Pass(ALL, "always-inline<if-defined>"),
    // Drop what inlining has made unnecessary before any more is spent on it.
    Pass(ALL, "elim-avail-extern"),
    Pass(ALL, "globaldce"),
    Pass(O3, "argpromotion"),
    Only(
        &[Link],
        &[
            // Inlining has shown more of the uses of variables, and more of what functions are given.
            Pass(FULL, "globalopt"),
            Pass(FULL, "ipsccp"),
            Pass(FULL, "deadargelim"),
            // Not before inlining, which would spread one function's debug information over the callers of its equals.
            Pass(FULL, "mergefunc"),
        ],
    ),
    Extend(ExtensionPoint::OptimizerEarly),
    // Inlining may have shown that a variable is never written, and then `__builtin_constant_p` must say so.
    Pass(ALL, "globalopt<for-is-constant>"),
    Pass(ALL, "lower-constant-intrinsics"),
    Pass(O2 | O3, "expand-libcalls"),
    // A function that was inlined had what `gvn` and the loop passes expose cleaned up in its caller. These were not.
    Pass(FULL, "sccp"),
    Pass(O2 | O3, "jump-threading<from-joins>"),
    // Stores in both arms of a branch become one, which needs no mask.
    Pass(ALL, "simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>"),
    Extend(ExtensionPoint::VectorizerStart),
    // Only now, so that the inliner has weighed each loop at its own size.
    Pass(O2 | O3, "loop-bound-split"),
    Pass(O2 | O3 | OS, "loop-vectorize"),
    Pass(O1 | OZ, "loop-vectorize<vectorize-forced-only>"),
    // Before unrolling, which would only copy its seeds. The vectors that it gathers in a loop may then leave it.
    Pass(O2 | O3 | OS, "slp-vectorizer"),
    Pass(O1 | OZ, "slp-vectorizer<on-request>"),
    Pass(O2, "loop-unroll"),
    Pass(O3, "loop-unroll<O3>"),
    Pass(O2 | O3, "instcombine"),
    Cleanup(&[
        // Vectorizing and unrolling make more indices constant.
        Pass(O2 | O3, "sroa"),
        // An inner loop that became straight code leaves vectors that the loop around it can keep in registers.
        Pass(O2 | O3, "early-cse"),
        Pass(O2 | O3, "licm"),
    ]),
    Extend(ExtensionPoint::VectorizerEnd),
    Pass(ALL, "simplifycfg"),
    Pass(FULL, "div-rem-pairs"),
    Pass(ALL, "tailcallelim"),
    // Again, now that tail calls are marked and every callee can be read. The code generator runs objc-arc-contract.
    Pass(ALL, "objc-arc"),
    // After that, since it makes some counts stand in for others.
    Pass(FULL, "objc-arc-ownership"),
    Pass(ALL, "objc-arc-nil"),
    Extend(ExtensionPoint::OptimizerLast),
    Pass(ALL, "constmerge"),
    Only(&[Link], &[Pass(ALL, "globaldce"), Extend(ExtensionPoint::FullLinkTimeOptimizationLast)]),
];

fn text(steps: &[Step], phase: Phase, level: Levels) -> String {
    let extension_point = |point: ExtensionPoint| format!("extension-point<{}>", point.name());
    let group = |nested| Some(text(nested, phase, level)).filter(|passes| !passes.is_empty());
    let spell = |step: &Step| match step {
        Pass(levels, _) if levels & level == 0 => None,
        Pass(_, "instcombine") => Some(format!("instcombine,{}", extension_point(ExtensionPoint::Peephole))),
        Pass(_, pass) => Some((*pass).to_owned()),
        Extend(point) => Some(extension_point(*point)),
        BottomUp(nested) => group(nested).map(|passes| format!("cgscc(devirt<4>({passes}))")),
        BottomUpOnce(nested) => group(nested).map(|passes| format!("cgscc({passes})")),
        Cleanup(nested) => group(nested).map(|passes| format!("cleanup({passes})")),
        Only(phases, nested) => group(nested).filter(|_| phases.contains(&phase)),
        EndOfPreLink => None,
    };
    let steps = steps.iter().take_while(|step| phase != PreLink || !matches!(step, EndOfPreLink));
    steps.filter_map(spell).collect::<Vec<_>>().join(",")
}

/// Every built-in pass and pipeline, by name.
pub fn registry() -> Registry {
    let mut registry = Registry::default();
    planish_transforms::register(&mut registry);
    planish_vectorize::register(&mut registry);
    planish_inspect::register(&mut registry);
    planish_arc::register(&mut registry);
    for (level, summary, [default, pre_link, link]) in [
        (O0, "-O0: only what the code generator needs", ["default<O0>", "lto-pre-link<O0>", "lto<O0>"]),
        (O1, "-O1: the quickest optimizations", ["default<O1>", "lto-pre-link<O1>", "lto<O1>"]),
        (O2, "-O2: fast code", ["default<O2>", "lto-pre-link<O2>", "lto<O2>"]),
        (O3, "-O3: fast code, even if larger", ["default<O3>", "lto-pre-link<O3>", "lto<O3>"]),
        (OS, "-Os: fast code, but no larger", ["default<Os>", "lto-pre-link<Os>", "lto<Os>"]),
        (OZ, "-Oz: small code", ["default<Oz>", "lto-pre-link<Oz>", "lto<Oz>"]),
    ] {
        registry.pipeline(default, summary, text(PIPELINE, File, level));
        registry.pipeline(pre_link, "That level's work on one file, before a link", text(PIPELINE, PreLink, level));
        registry.pipeline(link, "That level's work on the linked program", text(PIPELINE, Link, level));
    }
    registry
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Why the table is in its order: a level that runs the second pass has run the first before the last time that
    /// it does so.
    const ORDER: &[(&str, &str, &str)] = &[
        ("coro-split", "coro-cleanup", "splitting reads the intrinsics that the cleanup lowers"),
        ("inline", "mergefunc", "inlining makes more functions equal"),
        ("inline", "coro-elide", "a frame is seen once its ramp is inlined"),
        ("inferattrs", "inline", "callers are simplified with what the C library promises"),
        ("lower-expect", "inline", "the inliner finds cold calls by branch weights"),
        ("inline", "sroa", "inlining exposes slots whose addresses were passed"),
        ("inline", "function-attrs", "callers learn what the simplified function does"),
        ("inline", "always-inline", "simplifying makes more calls direct"),
        ("inline", "elim-avail-extern", "those bodies exist only to be inlined"),
        ("inline", "lower-constant-intrinsics", "inlining makes sizes and constants known"),
        ("inline", "loop-vectorize", "the inliner weighs each loop at its own size"),
        ("indvars", "simple-loop-unswitch", "`indvars` makes bounds checks invariant"),
        ("indvars", "loop-deletion", "a loop is dead once its exit values are computed outside it"),
        ("licm", "loop-idiom", "an idiom's other accesses must have left the loop"),
        ("lower-constant-intrinsics", "simplifycfg", "the answers decide branches"),
        ("loop-vectorize", "loop-unroll", "an unrolled loop is harder to vectorize"),
        ("objc-arc-ivars", "objc-arc-ownership", "that pass reads its marks"),
        ("objc-direct-calls", "inline", "the inliner takes only direct calls"),
        ("objc-arc-expand", "objc-arc", "expansion exposes the objects that calls return"),
        ("tailcallelim", "objc-arc", "a returned object is handed off only by a tail call"),
        ("objc-arc", "objc-arc-ownership", "it makes some counts stand in for others"),
    ];

    /// A level that runs the first pass runs the second after it.
    const FOLLOWED_BY: &[(&str, &str, &str)] = &[
        ("function-specialization", "deadargelim", "a copy no longer uses its callback parameter"),
        ("loop-bound-split", "loop-vectorize", "the copy is a plain counted loop"),
        ("wholeprogramdevirt", "lowertypetests", "no code generator can compile a type test"),
        ("heap-to-stack", "sroa", "the new slots can be split"),
    ];

    /// Pairs of which the first must never run after the second.
    const NEVER_AFTER: &[(&str, &str, &str)] = &[
        ("coro-split", "sroa", "no optimization knows that a thread can change in the middle of a function"),
        ("coro-split", "always-inline", "a coroutine cannot be inlined until it is split"),
        ("objc-arc-ivars", "objc-direct-calls", "it follows sends, and takes a direct call for an unknown one"),
        ("objc-arc", "objc-arc-nil", "it pairs calls only if they are on every path"),
        ("objc-arc", "objc-arc-ownership", "it would pair counts that stand in for others"),
        ("inline", "lower-constant-intrinsics", "the answers are final"),
    ];

    #[test]
    fn every_level_keeps_the_order() {
        let registry = registry();
        for (first, second, _) in ORDER.iter().chain(FOLLOWED_BY).chain(NEVER_AFTER) {
            assert!([first, second].iter().all(|name| registry.names().any(|known| known == **name)));
        }
        for (phase, level) in [O0, O1, O2, O3, OS, OZ].into_iter().flat_map(|level| [(File, level), (Link, level)]) {
            let text = text(PIPELINE, phase, level);
            let passes: Vec<&str> = text.split([',', '(', ')']).filter_map(|pass| pass.split('<').next()).collect();
            let earliest = |name: &str| passes.iter().position(|&pass| pass == name);
            let latest = |name: &str| passes.iter().rposition(|&pass| pass == name);
            // -O0 runs no optimization that another could prepare for.
            for (first, second, why) in ORDER.iter().filter(|_| level != O0) {
                let is_kept = latest(second).is_none_or(|second| earliest(first).is_some_and(|first| first < second));
                assert!(is_kept, "`{first}` must come before `{second}`, as {why}: {text}");
            }
            for (first, second, why) in FOLLOWED_BY {
                let is_kept = latest(first).is_none_or(|first| latest(second).is_some_and(|second| first < second));
                assert!(is_kept, "`{second}` must follow `{first}`, as {why}: {text}");
            }
            for (first, second, why) in NEVER_AFTER {
                let is_kept = latest(first).zip(earliest(second)).is_none_or(|(first, second)| first < second);
                assert!(is_kept, "`{first}` must not come after `{second}`, as {why}: {text}");
            }
        }
    }
}
