//! Passes that print analyses, to standard error. Where LLVM has the same printer, the format is LLVM's.

mod call_graph;
mod dominance;
mod gates;
mod induction;
mod labels;
mod structure;

use std::fmt;

use planish_analysis::{CommonDominators, ControlDependence, Cycles, Frontiers, GatedSsa, Intervals, PostDomTree};
use planish_ir::Body;
use planish_pass::{FunctionCx, FunctionPass, Registry};

pub(crate) use labels::Labels;

/// Deeper levels are indented no further, or a long chain of blocks would print quadratically many spaces.
const MAX_INDENT: usize = 1000;

pub(crate) fn register(registry: &mut Registry) {
    let printers: [(_, _, Print); _] = [
        ("print<domtree>", "Print the dominator tree", dominance::tree),
        ("print<postdomtree>", "Print the post-dominator tree", dominance::post_tree),
        ("print<domfrontier>", "Print each block's dominance frontier", dominance::frontiers),
        ("print<control-dependence>", "Print the edges that decide whether each block runs", dominance::control),
        ("print<loops>", "Print the natural loops", structure::loops),
        ("print<scalar-evolution>", "Print each loop's trip counts and recurrences", induction::print),
        ("print<cycles>", "Print the cycles, irreducible ones too", structure::cycles),
        ("print<intervals>", "Print the intervals of each order, down to the limit graph", structure::intervals),
        ("print<gated-ssa>", "Print each block's path condition and each phi's gates", gates::print),
    ];
    for (name, summary, print) in printers {
        registry.function_pass(name, summary, Printer(print));
    }
    registry.function_pass("verify<cycles>", "Check the cycles against the CFG", structure::VerifyCycles);
    registry.module_pass("print-callgraph", "Print who calls whom", call_graph::print);

    registry.analysis::<CommonDominators>();
    registry.analysis::<ControlDependence>();
    registry.analysis::<Cycles>();
    registry.analysis::<Frontiers>();
    registry.analysis::<GatedSsa>();
    registry.analysis::<Intervals>();
    registry.analysis::<PostDomTree>();
}

type Print = fn(&Body, &FunctionCx<'_>, &Labels<'_>, &mut String) -> fmt::Result;

struct Printer(Print);

impl FunctionPass for Printer {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let mut text = String::new();
        (self.0)(body, cx, &Labels::new(body), &mut text).expect("a string takes any text");
        cx.stderr.push_str(&text);
    }

    fn is_required(&self) -> bool {
        true
    }
}

fn indent(width: u32) -> String {
    " ".repeat(MAX_INDENT.min(width as usize))
}

/// Each of `items`, with `separator` between them.
fn joined(items: impl IntoIterator<Item: fmt::Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
