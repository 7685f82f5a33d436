//! Passes that work across functions, apart from the inliner.

mod argpromotion;
mod argument_attrs;
mod callers;
mod clone_functions;
mod constmerge;
mod deadargelim;
mod function_attrs;
mod globaldce;
mod globalopt;
mod inferattrs;
mod internalize;
mod ipsccp;
mod linkage;
mod lowertypetests;
mod mergefunc;
mod specialization;
mod wholeprogramdevirt;

use planish_ir::Module;
use planish_pass::{ModuleCx, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.module_pass("argpromotion", "Pass what local functions load through their arguments", argpromotion::run);
    registry.module_pass("argument-attrs", "Infer the ranges of parameters from all their calls", argument_attrs::run);
    registry.module_pass("constmerge", "Merge equal constant globals", constmerge::run);
    registry.module_pass("deadargelim", "Remove the unused arguments and results of local functions", deadargelim::run);
    registry.module_pass(
        "elim-avail-extern",
        "Turn available_externally definitions into declarations",
        linkage::eliminate_available_externally,
    );
    registry.call_graph_pass("function-attrs", "Infer what functions and their arguments may do", function_attrs::run);
    registry.module_pass(
        "function-specialization",
        "Copy functions for the callbacks that they are given",
        specialization::run,
    );
    registry.module_pass("globaldce", "Erase globals that nothing needs", globaldce::run);
    registry.module_pass_with("globalopt", "Simplify globals whose every use is known", |params| {
        Ok(globalopt::GlobalOpt { is_for_is_constant: params.switch("for-is-constant").unwrap_or(false) })
    });
    registry.module_pass("inferattrs", "Give declarations of library functions their attributes", inferattrs::run);
    internalize::register(registry);
    registry.module_pass("ipsccp", "Propagate constants through arguments and results", ipsccp::run);
    registry.module_pass(
        "lowertypetests",
        "Remove the type tests that are only assumed",
        lowertypetests::LowerTypeTests,
    );
    registry.module_pass("mergefunc", "Merge functions that have the same code", mergefunc::run);
    let whole_program_visibility =
        registry.switch("whole-program-visibility", "Promise that no class has a subclass outside the module");
    registry.module_pass(
        "wholeprogramdevirt",
        "Make virtual calls with one target direct",
        wholeprogramdevirt::WholeProgramDevirt { whole_program_visibility },
    );
    registry.module_pass("strip-debug", "Remove debug information", |module: &mut Module, cx: &mut ModuleCx| {
        let was_there = planish_ir::strip_debug_info(module);
        cx.debug(if was_there { "removed the debug information" } else { "there is no debug information" });
        Ok(())
    });
    registry.module_pass(
        "clone-functions",
        "Replace each function by a clone of it, to test cloning",
        clone_functions::run,
    );
}
