//! `print<branch-prob>` and `print<block-freq>`, in LLVM's formats.

use std::fmt::Write;

use planish_analysis::{BlockFrequencies, BranchProbabilities};
use planish_ir::{Block, Body, LocalNames, MdKind};
use planish_pass::{FunctionCx, FunctionPass};

use crate::printers::Labels;

pub(super) struct Branches;

impl FunctionPass for Branches {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let (branches, labels) = (cx.analysis::<BranchProbabilities>(body), Labels::new(body));
        let name = labels.function();
        let _ = writeln!(cx.stderr, "Printing analysis 'Branch Probability Analysis' for function '{name}':");
        cx.stderr.push_str("---- Branch Probabilities ----\n");
        for block in body.blocks() {
            let from = labels.of(block);
            for (target, probability) in branches.of_targets(body, block) {
                let (to, mark) = (labels.of(target), if probability.is_hot() { " [HOT edge]" } else { "" });
                let _ = writeln!(cx.stderr, "  edge {from} -> {to} probability is {probability}{mark}");
            }
        }
    }

    fn is_required(&self) -> bool {
        true
    }
}

pub(super) struct Blocks;

/// The integer frequency of a function's hottest block.
const HOTTEST: f64 = (1_u64 << 54) as f64;

impl FunctionPass for Blocks {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let (frequencies, names, symbols) = (cx.analysis::<BlockFrequencies>(body), LocalNames::new(body), cx.symbols);
        let (name, out) = (symbols.str(symbols.global_name(body.function())), &mut cx.stderr);
        let _ = writeln!(out, "Printing analysis results of BFI for function '{name}':\nblock-frequency-info: {name}");
        for block in body.blocks() {
            let (label, frequency) = (symbols.str(names.get(body, block)), frequencies.per_call(body, block));
            let int = ((frequency / frequencies.greatest() * HOTTEST) as u64).max((frequency > 0.0).into());
            let _ = write!(out, " - {label}: float = {}, int = {int}", decimal(frequency));
            if let Some(count) = frequencies.count(body, block) {
                let _ = write!(out, ", count = {count}");
            }
            if let Some(weight) = header_weight(body, block) {
                let _ = write!(out, ", irr_loop_header_weight = {weight}");
            }
            out.push('\n');
        }
        out.push('\n');
    }

    fn is_required(&self) -> bool {
        true
    }
}

/// The count that LLVM's own profiler leaves on an entry of an irreducible loop.
fn header_weight(body: &Body, block: Block) -> Option<u64> {
    let node = body.attachment(body.terminator(block), MdKind::IRR_LOOP)?.as_tuple(body.cx())?;
    body.cx().as_u64(node.operand(1)?.as_const()?)
}

/// `value` to five significant digits, but with at least one decimal. Below 2⁻⁶⁴ it is zero.
fn decimal(value: f64) -> String {
    if value * (u64::MAX as f64) < 1.0 {
        return "0.0".into();
    }
    let decimals = (4 - value.log10().floor() as i32).max(1) as usize;
    let text = format!("{value:.decimals$}");
    let text = text.trim_end_matches('0');
    format!("{text}{}", if text.ends_with('.') { "0" } else { "" })
}
