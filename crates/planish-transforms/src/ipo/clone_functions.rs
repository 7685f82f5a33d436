//! `clone-functions`: puts a clone in the place of each function. The program must behave as before.

use planish_ir::{Global, GlobalData, Module, print};
use planish_pass::{ModuleCx, PassError, debug};

use planish_utils::clone_function;

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let originals: Vec<Global> = module.bodies().map(|body| body.function()).collect();
    let mut pairs = Vec::new();
    for original in originals {
        match clone_function(module, original, "") {
            Ok(cloned) => {
                debug!(cx, "{}: cloned", print::global_name(module, original));
                cx.count("functions cloned", 1);
                pairs.extend(cloned.globals.into_iter().chain([(original, cloned.function)]));
            }
            Err(why) => {
                debug!(cx, "{}: not cloned: {why}", print::global_name(module, original));
                cx.count("functions that cannot be cloned", 1);
            }
        }
    }
    for &(original, clone) in &pairs {
        let GlobalData { linkage, visibility, dll_storage, comdat, .. } = *module.global(original);
        let data = module.global_mut(clone);
        (data.linkage, data.visibility, data.dll_storage, data.comdat) = (linkage, visibility, dll_storage, comdat);
        let name = module.str(module.global_name(original)).to_vec();
        module.rename_global(original, "");
        module.rename_global(clone, name);
    }
    module.replace_globals(pairs.iter().map(|&(original, clone)| (original, clone.into())));
    module.erase_globals(&pairs.iter().map(|&(original, _)| original).collect::<Vec<_>>());
    Ok(())
}
