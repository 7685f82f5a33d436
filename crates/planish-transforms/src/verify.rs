//! `verify`: the verifier as a pass, and the analyses that a pipeline can name.

use planish_analysis::{Loops, Reachability};
use planish_ir::{Body, DomTree, Module};
use planish_pass::{FunctionCx, FunctionPass, ModuleCx, ModulePass, PassError, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.module_pass("verify", "Stop unless the module is valid", Verify);
    registry.function_form("verify", Verify);
    registry.analysis::<DomTree>();
    registry.analysis::<Loops>();
    registry.analysis::<Reachability>();
}

struct Verify;

impl ModulePass for Verify {
    fn run(&self, module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
        Ok(planish_verify::verify_module(module)?)
    }

    fn is_required(&self) -> bool {
        true
    }
}

impl FunctionPass for Verify {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        if let Err(problems) = planish_verify::verify_body(body, cx.symbols) {
            cx.fail(problems);
        }
    }

    fn is_required(&self) -> bool {
        true
    }
}
