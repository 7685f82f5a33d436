//! `print-callgraph`. Where LLVM prints the address of a node or a call, this prints a number that never varies.

use std::fmt::Write;

use planish_analysis::CallGraph;
use planish_ir::{AttrKind, Global, Module};
use planish_pass::{ModuleCx, PassError};

pub(super) fn print(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let (module, out) = (&*module, &mut cx.stderr);
    let name = |function: Global| module.cx().str(module.cx().global_name(function));
    // The callee of each call, if it is a function of the call's type.
    let calls = |function: Global| {
        let calls =
            module.body(function).into_iter().flat_map(|body| body.all_insts().filter_map(|inst| body.call(inst)));
        calls.map(|call| {
            let callee = call.direct_callee()?;
            let data = module.global(callee);
            (data.as_function().is_some() && data.value_type == call.info.signature).then_some(callee)
        })
    };
    let mut uses = vec![0; module.global_capacity()];
    module.functions().flat_map(calls).flatten().for_each(|callee| uses[callee.index()] += 1);

    let graph = CallGraph::new(module);
    writeln!(out, "Call graph node <<null function>><<0x0>>  #uses=0")?;
    for function in module.functions() {
        let is_address_taken =
            graph.number(function).is_some_and(|number| graph.mentions(number) > uses[function.index()]);
        if !module.global(function).linkage.is_local() || is_address_taken {
            writeln!(out, "  CS<None> calls function '{}'", name(function))?;
            uses[function.index()] += 1;
        }
    }
    writeln!(out)?;

    let mut functions: Vec<(u32, Global)> = (1..).zip(module.functions()).collect();
    functions.sort_by_key(|&(_, function)| name(function));
    for (number, function) in functions {
        let uses = uses[function.index()];
        writeln!(out, "Call graph node for function: '{}'<<{number:#x}>>  #uses={uses}", name(function))?;
        if module.is_declaration(function) && !module.function_attrs(function).has(module.cx(), AttrKind::NoCallback) {
            writeln!(out, "  CS<None> calls external node")?;
        }
        for (site, callee) in (1..).zip(calls(function)) {
            match callee {
                Some(callee) => writeln!(out, "  CS<{site:#x}> calls function '{}'", name(callee))?,
                None => writeln!(out, "  CS<{site:#x}> calls external node")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
