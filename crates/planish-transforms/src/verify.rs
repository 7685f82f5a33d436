//! `verify`: the verifier as a pass.

use planish_ir::Module;
use planish_pass::{ModuleCx, PassError, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.module_pass("verify", "Stop unless the module is valid", verify);
}

fn verify(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    Ok(planish_verify::verify_module(module)?)
}
