//! Upgrades of global variables.

use planish_ir::{Const, Global, Module, Type};

/// Takes the spaces out of the section of Objective-C's category list, which the linker compares as text.
pub(crate) fn upgrade_sections(module: &mut Module) {
    let is_spaced = |&variable: &Global| {
        let section = module.global(variable).section;
        !section.is_empty() && module.str(section).starts_with(b"__DATA, __objc_catlist")
    };
    for variable in module.variables().filter(is_spaced).collect::<Vec<_>>() {
        let parts = module.str(module.global(variable).section).split(|&byte| byte == b',');
        let section = module.intern(parts.map(<[u8]>::trim_ascii).collect::<Vec<_>>().join(&b','));
        module.global_mut(variable).section = section;
    }
}

/// Gives constructors and destructors the third field that names their data.
pub(crate) fn upgrade_constructor_lists(module: &mut Module) {
    for name in ["llvm.global_ctors", "llvm.global_dtors"] {
        let Some(list) = module.global_named(name) else { continue };
        let Some(entries) = with_data_fields(module, list) else { continue };
        let ty = module.const_type(entries);
        let data = module.global_mut(list);
        data.value_type = ty;
        data.constants_mut().for_each(|initializer| *initializer = entries);
        module.sort_globals_by_key(|global| global == list);
    }
}

fn with_data_fields(module: &Module, list: Global) -> Option<Const> {
    let old = module.global(list).as_variable()?.initializer?;
    let [priority, function] = *module.as_struct(module.as_array(module.const_type(old))?.element)?.fields else {
        return None;
    };
    let ty = module.struct_type(&[priority, function, Type::PTR], false);
    let widen = |&entry: &Const| {
        let fields = [module.const_element(entry, 0)?, module.const_element(entry, 1)?, module.zero(Type::PTR)];
        Some(module.aggregate(ty, &fields))
    };
    let entries: Vec<Const> = module.const_operands(old).iter().map(widen).collect::<Option<_>>()?;
    Some(module.aggregate(module.array_type(ty, entries.len() as u64), &entries))
}
