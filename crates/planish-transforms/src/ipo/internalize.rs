//! `internalize`: makes local all definitions but those that the user names, for a module that is a whole program.

use std::path::{Path, PathBuf};

use planish_ir::{DllStorage, Global, Linkage, Module, Str, Visibility, print};
use planish_pass::{ModuleCx, ModulePass, PassError, Registry, debug};
use rustc_hash::FxHashSet;

use super::linkage::used_globals;

pub(super) fn register(registry: &mut Registry) {
    let list = registry.list_option::<String>(
        "internalize-public-api-list",
        "NAME",
        "What `internalize` keeps public. A name that ends in `*` is a prefix",
    );
    let files = registry.option::<PathBuf>("internalize-public-api-file", "FILE", "The same, with a name on each line");
    registry.module_pass_with("internalize", "Make definitions local; <preserve-gv=NAME> keeps one", move |params| {
        let mut pass = Internalize::default();
        for pattern in params.values::<String>("preserve-gv")?.iter().chain(list.all()) {
            pass.keep(pattern.as_bytes())?;
        }
        for file in files.all() {
            pass.keep_listed_in(file)?;
        }
        Ok(pass)
    });
}

/// What stays public.
#[derive(Default)]
struct Internalize {
    names: FxHashSet<Vec<u8>>,
    prefixes: Vec<Vec<u8>>,
}

impl Internalize {
    fn keep(&mut self, pattern: &[u8]) -> Result<(), String> {
        match pattern.iter().position(|&byte| byte == b'*') {
            None => _ = self.names.insert(pattern.into()),
            Some(star) if star + 1 == pattern.len() => self.prefixes.push(pattern[..star].into()),
            Some(_) => {
                return Err(format!("`*` may only end a name, unlike in `{}`", String::from_utf8_lossy(pattern)));
            }
        }
        Ok(())
    }

    fn keep_listed_in(&mut self, file: &Path) -> Result<(), String> {
        let text = std::fs::read(file).map_err(|why| format!("cannot read `{}`: {why}", file.display()))?;
        let lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).split(|&byte| byte == b'\n');
        lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).try_for_each(|line| self.keep(line))
    }

    fn stays(&self, module: &Module, global: Global) -> bool {
        let (data, name) = (module.global(global), module.str(module.global_name(global)));
        // The code generator adds uses of the stack protector's symbols.
        let is_reserved = name.starts_with(b"llvm.") || name.starts_with(b"__stack_chk_");
        let is_shared = data.dll_storage == Some(DllStorage::Export)
            || data.as_variable().is_some_and(|variable| variable.externally_initialized);
        let is_elsewhere = module.is_declaration(global) || data.linkage == Linkage::AvailableExternally;
        let is_named = self.names.contains(name) || self.prefixes.iter().any(|prefix| name.starts_with(prefix));
        is_reserved || is_shared || is_elsewhere || is_named
    }
}

impl ModulePass for Internalize {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let pinned = used_globals(module);
        let (kept, mut others): (Vec<Global>, Vec<Global>) =
            module.globals().iter().partition(|&global| pinned.contains(global) || self.stays(module, *global));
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
