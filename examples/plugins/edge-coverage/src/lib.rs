//! Counts how often each edge of the control flow is taken, and has the program write the 64-bit counts to `edges.bin`
//! as it exits. It shows adding a variable, a function and a destructor from a module pass.
//!
//! ```text
//! planish -load libedge_coverage.so -passes=edge-coverage in.ll -o covered.bc
//! clang-22 covered.bc && ./a.out && od -An -v -td8 -w8 edges.bin
//! ```
//!
//! Once the critical edges are split, an edge is told by the block that only it enters or leaves. So there is a count
//! for each block, in the module's order. Give it the whole program as one module.

use planish::prelude::*;
use planish::utils::split_critical_edges;

planish::export_plugin!(register);

fn register(registry: &mut Registry) {
    registry.module_pass("edge-coverage", "Count the edges taken, and write the counts at exit", cover);
}

fn cover(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    cx.declare_instrumentation("__edges_*");
    let total: usize = module.edit_all(|body, _| body.block_count() + split_critical_edges(body)).iter().sum();
    let counts = module.add_variable("__edges_counts", module.zero(module.array_type(Type::I64, total as u64)));
    let (mut indices, size) = (0.., module.int_ptr_type(Type::PTR));
    module.edit_together(|bodies, symbols| {
        for body in bodies.into_iter().filter(|f| !symbols.own_function(f).attrs.has(symbols, AttrKind::Naked)) {
            for (block, index) in body.blocks().zip(&mut indices).collect::<Vec<_>>() {
                let Some(place) = body.insertion_point(block) else { continue };
                body.at(place).increment(element_address(symbols, counts, index), symbols.int(Type::I64, 1));
            }
        }
    });
    let creat = module.get_or_insert_function("creat", module.function_type(Type::I32, &[Type::PTR, Type::I32], false));
    let put = module.get_or_insert_function("write", module.function_type(size, &[Type::I32, Type::PTR, size], false));
    let dump = module.add_function("__edges_dump", module.function_type(Type::VOID, &[], false), |body, symbols| {
        let (path, mut build) = (symbols.request_c_string(body, "edges.bin"), body.at_end(body.entry()));
        let file = build.call_function(symbols, creat, &[path.into(), symbols.int(Type::I32, 0o666).into()]);
        build.call_function(symbols, put, &[file.into(), counts.into(), symbols.int(size, 8 * total as i64).into()]);
        build.ret(None);
    });
    module.append_to_dtors(dump, 0);
    module.forget_memory_effects();
    Ok(())
}
