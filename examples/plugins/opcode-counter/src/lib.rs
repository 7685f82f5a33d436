//! Counts each function's instructions by opcode. It shows an analysis, a pass that only reads, and an option.
//!
//! ```text
//! planish -load libopcode_counter.so -passes=count-opcodes -disable-output in.ll
//! ```

use std::collections::BTreeMap;
use std::fmt::Write;

use planish::prelude::*;

planish::export_plugin!(register);

fn register(registry: &mut Registry) {
    let minimum = registry.option("min-opcode-count", "N", "Leave out the opcodes that a function has fewer of");
    registry.analysis::<OpcodeCounts>();
    registry.function_pass("count-opcodes", "Print how often each function uses each opcode", Printer { minimum });
}

struct OpcodeCounts(BTreeMap<&'static str, usize>);

impl Analysis for OpcodeCounts {
    const NAME: &'static str = "opcode-counts";
    const DEPENDS_ON: Aspect = Aspect::Code;

    fn compute(body: &Body, _: &Analyses<'_>) -> Self {
        let mut counts = BTreeMap::new();
        for inst in body.all_insts() {
            *counts.entry(body.op(inst).keyword()).or_default() += 1;
        }
        Self(counts)
    }
}

struct Printer {
    minimum: Setting<usize>,
}

impl FunctionPass for Printer {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let counts = cx.analysis::<OpcodeCounts>(body);
        // Unlike `println!`, the log comes out in the module's order, whichever thread gets here first.
        let _ = writeln!(cx.stdout, "{}:", print::global_name(body.cx(), body.function()));
        for (opcode, count) in counts.0.iter().filter(|&(_, &count)| count >= self.minimum.or(1)) {
            let _ = writeln!(cx.stdout, "{count:7} {opcode}");
        }
        cx.count("instructions counted", body.inst_count());
    }

    /// It changes nothing, so it may look at `optnone` functions too.
    fn is_required(&self) -> bool {
        true
    }
}
