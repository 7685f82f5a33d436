//! Moves each outermost loop to a function of its own, so that a profiler shows it apart. It shows extracting code, and
//! remarks that say why not.
//!
//! ```text
//! planish -load libloop_outliner.so -passes=outline-loops -pass-remarks-missed=. -S in.ll
//! ```

use planish::prelude::*;

planish::export_plugin!(register);

fn register(registry: &mut Registry) {
    registry.module_pass("outline-loops", "Move each outermost loop to a function of its own", outline);
}

fn outline(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let mut regions = Vec::new();
    for body in module.bodies() {
        let loops = Loops::new(body, &DomTree::new(body));
        regions.extend(loops.children(body, None).map(|of| (body.function(), loops.blocks(body, of).to_vec())));
    }
    for (function, blocks) in regions {
        let name = format!("{}.loop", module.str(module.global_name(function)));
        match extract_blocks(module, function, &blocks, name) {
            Ok(_) => cx.count("loops outlined", 1),
            Err(why) => {
                let body = module.body(function).expect("it has loops");
                cx.remark(Remark::Missed, body, body.loc(body.terminator(blocks[0])), why);
            }
        }
    }
    Ok(())
}
