//! `inferattrs`: gives the declarations of the C library's functions the attributes that they are known to have.

use planish_ir::{AttrKind, Global, Module, print};
use planish_pass::{ModuleCx, PassError, debug};
use planish_target::LibraryFunction;
use rustc_hash::FxHashSet;

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    // A declaration's attributes hold for every caller, so one that does not know the library rules them out.
    let own_attrs = |body| module.own_function(body).attrs.function(module);
    let mut seen = FxHashSet::default();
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
    for (function, attrs) in updates {
        debug!(
            cx,
            "{}: known from the C library to be `{}`",
            print::global_name(module, function),
            print::attrs(module, attrs.function(module))
        );
        module.function_mut(function).attrs = attrs;
    }
    Ok(())
}
