//! Globals: the rules that all four kinds share, and those of aliases and ifuncs.

mod function;
mod variable;

use planish_ir::{
    Const, ConstKind, DllStorage, Global, GlobalData, GlobalKind, Linkage, Md, MdKind, ObjectFormat, Symbols,
    Visibility,
};
use rustc_hash::FxHashSet;

pub(crate) use self::function::{is_for_intrinsics, is_token_like};

use crate::checker::Checker;
use crate::constants::AliasTargets;
use crate::fault::{Blame, Check};
use crate::metadata::{RangeUse, check_ranges, sole_constant};

impl Checker<'_> {
    /// Checks everything about `global` but a function's body.
    pub(crate) fn check_global(&mut self, global: Global) {
        self.owner = Some(global);
        let cx = self.cx;
        let data = cx.global(global);
        let outcome = self.check_code(global, data);
        self.record(outcome);
        for (kind, md) in data.attachments.iter(cx) {
            self.reach(md, kind == MdKind::DBG && data.as_function().is_some());
            let outcome = check_attachment(cx, global, kind, md, &mut self.passed.aliases);
            self.record(outcome.in_node(md));
        }
    }

    fn check_code(&mut self, global: Global, data: &GlobalData) -> Check {
        let cx = self.cx;
        data.constants().try_for_each(|constant| self.check_constant(constant))?;
        check_linking(cx, global, data)?;
        match &data.kind {
            GlobalKind::Function(function) => self.check_function(global, data, function),
            GlobalKind::Variable(variable) => variable::check(cx, global, data, variable),
            GlobalKind::Alias(aliasee) => check_alias(cx, global, data, *aliasee),
            GlobalKind::IFunc(resolver) => check_ifunc(cx, global, data, *resolver, &mut self.passed.aliases),
        }
    }
}

/// Whether the object file will hold no definition of `global`.
fn is_undefined_for_linker(cx: &Symbols, global: Global) -> bool {
    cx.is_declaration(global) || cx.global(global).linkage == Linkage::AvailableExternally
}

fn check_linking(cx: &Symbols, global: Global, data: &GlobalData) -> Check {
    let linkage = data.linkage;
    require!(
        !cx.is_declaration(global) || matches!(linkage, Linkage::External | Linkage::ExternWeak),
        "a declaration cannot be `{linkage}`"
    );
    require!(
        linkage != Linkage::Appending || data.as_variable().is_some() && data.value_type.is_array(),
        "only a variable that is an array can be `appending`"
    );
    if let Some(comdat) = data.comdat {
        require!(!is_undefined_for_linker(cx, global), "a declaration cannot be in a comdat");
        let is_private = |leader| cx.global(leader).linkage == Linkage::Private;
        require!(
            !(cx.global_named(cx.str(comdat.name)).is_some_and(is_private)
                && cx.target().object_format == ObjectFormat::Coff),
            "in COFF, the global that names a comdat cannot be `private`"
        );
    }
    match data.dll_storage {
        Some(DllStorage::Export) => require!(data.visibility != Visibility::Hidden, "`dllexport` cannot be `hidden`"),
        Some(DllStorage::Import) => {
            require!(data.visibility == Visibility::Default, "`dllimport` cannot be `{}`", data.visibility);
            require!(!data.dso_local, "`dllimport` cannot be `dso_local`");
            require!(is_undefined_for_linker(cx, global), "a definition cannot be `dllimport`");
        }
        None => {}
    }
    Ok(())
}

fn check_alias(cx: &Symbols, global: Global, data: &GlobalData, aliasee: Const) -> Check {
    let linkage = data.linkage;
    require!(!matches!(linkage, Linkage::ExternWeak | Linkage::Common), "an alias cannot be `{linkage}`");
    require!(cx.const_type(aliasee) == cx.global_ptr_type(global), "an alias must have the type of its aliasee");
    require!(
        matches!(cx.const_kind(aliasee), ConstKind::Global(_) | ConstKind::Expr(_)),
        "an aliasee must be a global or a constant expression"
    );
    let external = linkage == Linkage::AvailableExternally;
    require!(
        !external || aliasee.as_global().is_some_and(|target| cx.global(target).linkage == linkage),
        "an `available_externally` alias must name an `available_externally` global"
    );
    let mut targets = Vec::new();
    cx.for_each_global_in(aliasee, &mut FxHashSet::default(), |target| targets.push(target));
    for target in targets {
        require!(external || !is_undefined_for_linker(cx, target), "an alias must name a definition");
        let is_alias = matches!(cx.global(target).kind, GlobalKind::Alias(_));
        require!(!is_alias || !cx.is_interposable(target), "an alias cannot name an alias that may be replaced");
    }
    Ok(())
}

fn check_ifunc(cx: &Symbols, global: Global, data: &GlobalData, resolver: Const, aliases: &mut AliasTargets) -> Check {
    let linkage = data.linkage;
    let allowed = !matches!(linkage, Linkage::ExternWeak | Linkage::Common | Linkage::AvailableExternally);
    require!(allowed, "an ifunc cannot be `{linkage}`");
    let function = aliases.resolve(cx, resolver).filter(|&target| cx.global(target).as_function().is_some());
    let function = require_some!(function, "the resolver of an ifunc must be a function");
    require!(!is_undefined_for_linker(cx, function), "the resolver of an ifunc must be defined");
    let result = cx.signature(cx.global(function).value_type).result;
    require!(result.is_ptr(), "the resolver of an ifunc must return a pointer");
    require!(cx.const_type(resolver) == cx.global_ptr_type(global), "an ifunc must be in its resolver's address space");
    Ok(())
}

fn check_attachment(cx: &Symbols, global: Global, kind: MdKind, md: Md, aliases: &mut AliasTargets) -> Check {
    let name = || String::from_utf8_lossy(kind.name(cx));
    match (kind, &cx.global(global).kind) {
        (MdKind::ASSOCIATED | MdKind::IMPLICIT_REF, _) => {
            let target = sole_constant(cx, md).filter(|&target| cx.const_type(target).is_ptr());
            let target = require_some!(target, "!{} must hold one pointer", name());
            require!(aliases.resolve(cx, target) != Some(global), "!{} cannot name the global that has it", name());
            require!(kind == MdKind::ASSOCIATED || !cx.is_declaration(global), "a declaration cannot have !{}", name());
            Ok(())
        }
        (MdKind::ABSOLUTE_SYMBOL, _) => {
            check_ranges(cx, md, cx.int_ptr_type(cx.global_ptr_type(global)), RangeUse::Addresses)
        }
        (MdKind::DBG | MdKind::PROF, GlobalKind::IFunc(_)) => fail!("an ifunc cannot have !{}", name()),
        (MdKind::DBG, GlobalKind::Variable(_)) => variable::check_debug_info(cx, md).in_debug_info(),
        (_, GlobalKind::Function(_)) => function::check_attachment(cx, global, kind, md),
        _ => Ok(()),
    }
}
