//! Passes that work across functions, apart from the inliner.

mod callers;
mod const_merge;
mod dead_args;
mod function_attrs;
mod global_dce;
mod global_opt;
mod infer_attrs;
mod ipsccp;
mod linkage;

use planish_ir::Module;
use planish_pass::{ModuleCx, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.module_pass("constmerge", "Merge equal constant globals", const_merge::run);
    registry.module_pass("deadargelim", "Remove the unused arguments and results of local functions", dead_args::run);
    registry.module_pass(
        "elim-avail-extern",
        "Turn available_externally definitions into declarations",
        linkage::drop_borrowed,
    );
    registry.call_graph_pass("function-attrs", "Infer what functions and their arguments may do", function_attrs::run);
    registry.module_pass("globaldce", "Erase globals that nothing needs", global_dce::run);
    registry.module_pass_with("globalopt", "Simplify globals whose every use is known", |params| {
        Ok(global_opt::GlobalOpt { is_for_is_constant: params.switch("for-is-constant").unwrap_or(false) })
    });
    registry.module_pass("inferattrs", "Give declarations of library functions their attributes", infer_attrs::run);
    let public =
        registry.list_option::<String>("internalize-public-api-list", "NAME", "What `internalize` keeps public");
    registry.module_pass_with("internalize", "Make definitions local; <preserve-gv=NAME> keeps one", move |params| {
        Ok(linkage::Internalize { preserved: params.values("preserve-gv")?, public: public.clone() })
    });
    registry.module_pass("ipsccp", "Propagate constants through arguments and results", ipsccp::run);
    registry.module_pass("strip-debug", "Remove debug information", |module: &mut Module, _: &mut ModuleCx| {
        planish_ir::strip_debug_info(module);
        Ok(())
    });
}
