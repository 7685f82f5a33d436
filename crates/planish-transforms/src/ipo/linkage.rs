//! `internalize` and `elim-avail-extern`: passes that change what the linker is offered.

use planish_ir::{DllStorage, Global, GlobalKind, Linkage, Module, Str, Visibility, print};
use planish_pass::{ModuleCx, ModulePass, PassError, Setting, debug};
use rustc_hash::FxHashSet;

/// The globals in `llvm.used` and `llvm.compiler.used`, which have users that no pass can see.
pub(super) fn used_globals(module: &Module) -> FxHashSet<Global> {
    let lists = ["llvm.used", "llvm.compiler.used"].into_iter().filter_map(|name| module.global_named(name));
    let mut pinned = FxHashSet::default();
    for list in lists.flat_map(|list| module.global(list).constants()) {
        module.for_each_global_in(list, &mut FxHashSet::default(), |global| _ = pinned.insert(global));
    }
    pinned
}

/// An `available_externally` definition is there only to be inlined or folded; the real one is elsewhere.
pub(super) fn eliminate_available_externally(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    // An alias cannot point at a declaration.
    let mut aliased = FxHashSet::default();
    for &global in module.globals() {
        if let GlobalKind::Alias(target) | GlobalKind::IFunc(target) = module.global(global).kind {
            module.for_each_global_in(target, &mut FxHashSet::default(), |target| _ = aliased.insert(target));
        }
    }
    for global in module.globals().to_vec() {
        let data = module.global_mut(global);
        match &mut data.kind {
            _ if data.linkage != Linkage::AvailableExternally || aliased.contains(&global) => continue,
            GlobalKind::Function(_) => module.erase_body(global),
            GlobalKind::Variable(variable) => {
                (variable.initializer, data.linkage, data.comdat) = (None, Linkage::External, None)
            }
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => continue,
        }
        debug!(cx, "{}: now only a declaration", print::global_name(module, global));
        cx.count("definitions dropped", 1);
    }
    Ok(())
}

pub(super) struct Internalize {
    pub(super) preserved: Vec<String>,
    pub(super) public: Setting<String>,
}

impl ModulePass for Internalize {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let pinned = used_globals(module);
        let stays = |global: Global| {
            let (data, name) = (module.global(global), module.str(module.global_name(global)));
            // The code generator adds uses of the stack protector's symbols.
            let is_reserved = name.starts_with(b"llvm.") || name.starts_with(b"__stack_chk_");
            let is_shared = data.dll_storage == Some(DllStorage::Export)
                || data.as_variable().is_some_and(|variable| variable.externally_initialized);
            let is_elsewhere = module.is_declaration(global) || data.linkage == Linkage::AvailableExternally;
            is_reserved
                || is_shared
                || is_elsewhere
                || pinned.contains(&global)
                || self.preserved.iter().chain(self.public.all()).any(|kept| name == kept)
        };
        let (kept, mut others): (Vec<Global>, Vec<Global>) =
            module.globals().iter().partition(|&&global| stays(global));
        // The linker takes a comdat whole, so one public member keeps them all public.
        let public_comdats: FxHashSet<Str> =
            kept.iter().filter_map(|&global| Some(module.global(global).comdat?.name)).collect();
        others
            .retain(|&global| module.global(global).comdat.is_none_or(|comdat| !public_comdats.contains(&comdat.name)));
        for global in others {
            let data = module.global_mut(global);
            data.comdat = None;
            if !data.linkage.is_local() {
                (data.linkage, data.visibility, data.dll_storage) = (Linkage::Internal, Visibility::Default, None);
                debug!(cx, "{}: made internal", print::global_name(module, global));
                cx.count("globals made local", 1);
            }
        }
        Ok(())
    }
}
