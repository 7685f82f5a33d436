//! `dce`: erases instructions whose results are unused and that have no effect, then whatever that leaves unused.

use planish_ir::{Body, Inst, explain};
use planish_pass::FunctionCx;

use planish_utils::{erase_if_dead, is_dead};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let dead: Vec<Inst> = body.all_insts().filter(|&inst| is_dead(body, cx.symbols, inst)).collect();
    for &inst in &dead {
        explain!(body, inst, "erased, as it is unused");
    }
    let erased = dead.into_iter().map(|inst| erase_if_dead(body, cx.symbols, inst)).sum();
    cx.count("instructions erased", erased);
}
