//! Passes that work across functions, apart from the inliner.

mod callers;
mod const_merge;
mod dead_args;
mod function_attrs;
mod global_dce;
mod global_opt;
mod ipsccp;
mod linkage;

use planish_analysis::LibraryFunction;
use planish_ir::{AttrKind, Global, Module};
use planish_pass::{ModuleCx, PassError, Registry};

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
    registry.module_pass("globalopt", "Simplify globals whose every use is known", global_opt::run);
    registry.module_pass("inferattrs", "Give declarations of library functions their attributes", infer_library_attrs);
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

fn infer_library_attrs(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    // A declaration's attributes hold for every caller, so one that does not know the library rules them out.
    let own_attrs = |body| module.own_function(body).attrs.function(module);
    let mut seen = rustc_hash::FxHashSet::default();
    let kinds_of_caller: Vec<_> = module.bodies().filter(|&body| seen.insert(own_attrs(body))).collect();
    let known = |function: Global| {
        let is_open =
            module.is_declaration(function) && !module.function_attrs(function).has(module, AttrKind::OptNone);
        let library = LibraryFunction::declared_by(module, function).filter(|_| is_open)?;
        let is_trusted = kinds_of_caller.iter().all(|body| library.is_builtin_in(module, body));
        is_trusted.then(|| (function, library.add_attributes(module, module.function_attrs(function))))
    };
    let updates: Vec<_> = module.functions().filter_map(known).collect();
    cx.count("declarations annotated", updates.len());
    updates.into_iter().for_each(|(function, attrs)| module.function_mut(function).attrs = attrs);
    Ok(())
}
