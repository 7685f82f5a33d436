//! The verifier: the rules that valid LLVM IR keeps.

mod report;

use planish_ir::{Body, Module, Symbols, print};
use rayon::prelude::*;
pub use report::{Problem, Report};

/// Checks a whole module. Bodies are checked in parallel, and the report is the same on any number of threads.
pub fn verify_module(module: &Module) -> Result<(), Report> {
    let bodies: Vec<&Body> = module.bodies().collect();
    let reports: Vec<Report> = bodies.par_iter().filter_map(|body| verify_body(body, module).err()).collect();
    let mut all = Report::default();
    reports.into_iter().for_each(|report| all.append(report));
    all.into_result()
}

/// Checks one function, in time proportional to its size.
pub fn verify_body(body: &Body, symbols: &Symbols) -> Result<(), Report> {
    let mut report = Report::default();
    for inst in body.all_insts() {
        let operands: Vec<_> = body.operands(inst).collect();
        let placed = body.op(inst).is_terminator() == body.next_inst(inst).is_none();
        let typed = body.check_types(body.op(inst), body.ty(inst), &operands);
        if let Some(rule) = typed.err().or((!placed).then_some("a block must end with its only terminator")) {
            report.add(false, || Problem {
                rule: rule.into(),
                global: Some(body.function()),
                global_name: print::global_name(symbols, body.function()).to_string(),
                inst: Some(inst),
                text: print::inst(body, inst).to_string(),
                in_debug_info: false,
            });
        }
    }
    report.into_result()
}
