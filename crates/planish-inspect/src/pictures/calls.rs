//! `dot-callgraph`.

use std::collections::BTreeMap;

use planish_analysis::{Analyses, BlockFrequencies, CallGraph, entry_count};
use planish_ir::{Body, Global, Module, print};
use planish_pass::{ModuleCx, ModulePass, PassError, Setting};
use rustc_hash::FxHashMap;

use super::dot::{self, ABSENT, Graph, LOOP};
use super::files;

/// The node that every indirect call goes to.
const UNKNOWN: usize = 0;

pub(super) struct DotCallGraph {
    pub prefix: Setting<String>,
}

impl ModulePass for DotCallGraph {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let source = module.str(module.source_filename).rsplit(|byte| b"/\\".contains(byte)).next();
        // Clang calls standard input `-`, and a file name that starts so reads as an option.
        let source = source.filter(|name| !name.is_empty() && !name.starts_with(b"-"));
        let prefix = self.prefix.or(files::stem(source.unwrap_or(b"module"), false));
        cx.stderr.push_str(&files::write(&format!("{prefix}.callgraph.dot"), &draw(module))?);
        Ok(())
    }

    fn is_required(&self) -> bool {
        true
    }
}

/// The nodes that `body` calls, each with how often it did, if there is a profile.
fn callees(module: &Module, body: &Body, numbers: &FxHashMap<Global, usize>) -> BTreeMap<usize, Option<u64>> {
    let frequencies = entry_count(module, body.function()).map(|_| Analyses::new(module).get::<BlockFrequencies>(body));
    let mut callees = BTreeMap::<usize, Option<u64>>::new();
    for inst in body.all_insts().filter(|&inst| body.intrinsic(inst).is_none()) {
        let Some(call) = body.call(inst) else { continue };
        if call.inline_asm().is_some() {
            continue;
        }
        let total = callees.entry(call.direct_callee().map_or(UNKNOWN, |callee| numbers[&callee])).or_default();
        let count = frequencies.as_ref().and_then(|frequencies| frequencies.count(body, body.block_of(inst)));
        *total = count.map(|count| count.saturating_add(total.unwrap_or(0)));
    }
    callees
}

fn draw(module: &Module) -> String {
    let (globals, calls) = (module.globals(), CallGraph::new(module));
    let numbers: FxHashMap<Global, usize> = globals.iter().copied().zip(UNKNOWN + 1..).collect();
    let global = |number: usize| number.checked_sub(UNKNOWN + 1).map(|index| globals[index]);
    let component = |global: Global| Some(calls.component_of(calls.number(global)?));

    let (mut graph, mut is_shown) = (Graph::new(), vec![false; globals.len() + 1]);
    for body in module.bodies() {
        let caller = numbers[&body.function()];
        is_shown[caller] = true;
        for (callee, count) in callees(module, body, &numbers) {
            let recurses = global(callee).and_then(component) == component(body.function());
            let label = count.map_or(String::new(), |count| format!(" ×{count}"));
            graph.edge(caller, callee, &label, &[if recurses { LOOP } else { "" }]);
            is_shown[callee] = true;
        }
    }

    let greatest = module.functions().filter_map(|function| entry_count(module, function)).max().unwrap_or(0);
    for number in (0..is_shown.len()).filter(|&number| is_shown[number]) {
        let Some(global) = global(number) else {
            graph.node(number, "indirect calls", &[ABSENT, "shape=oval"]);
            continue;
        };
        let name = print::global_name(module, global);
        match entry_count(module, global) {
            Some(count) => {
                graph.node(number, &format!("{name}  ×{count}"), &[&dot::heat(count as f64, greatest as f64)])
            }
            None => graph.node(number, &name.to_string(), &[if module.is_declaration(global) { ABSENT } else { "" }]),
        }
    }
    graph.finish("Call graph")
}
