//! The rules of link-time optimization: the system's linker has chosen the definitions, and knows who else uses them.
//!
//! Only what the roots reach is kept, and what no other object can name becomes internal.

use planish_ir::{Comdat, ComdatSelection, Const, Context, DllStorage, Global, GlobalData, Linkage, MdKind, Str};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assembly::{operands, words};
use super::comdats::comdat_of;
use super::linkage::{is_declaration_for_linker, make_local, overrides, reconcile};
use super::names::check_labels;
use super::preserved::{USED_LISTS, is_used_implicitly, object_name, symbol_prefix};
use super::program::{Origin, Program};
use super::selection::{Chosen, Rules, Selection};
use super::subtargets::Variants;
use super::{Resolution, Result, appending};

/// All that the inputs and their resolutions say of one global.
struct Resolved {
    /// The definition that prevails; or else an equivalent of the native one, or a declaration.
    best: Chosen,
    prevails: bool,
    /// Whether something outside the linked module may name it.
    is_preserved: bool,
    is_final: bool,
    is_redefined: bool,
}

#[derive(Default)]
struct ByResolution {
    /// By [`Global::index`].
    resolved: Vec<Option<Resolved>>,
    /// The prevailing members of each comdat that are not local.
    members: FxHashMap<Str, Vec<Origin>>,
    /// Each input's comdats that have lost to another's.
    discarded: FxHashSet<(u32, Str)>,
    /// See [`functions_with_entries`].
    with_entries: FxHashSet<Global>,
    /// The local symbols of each input that has assembly.
    locals: FxHashMap<u32, FxHashMap<Str, Origin>>,
    searched_asm: FxHashSet<(u32, Str)>,
    variants: Variants,
}

pub(super) fn select(program: &mut Program) -> Result<Selection> {
    let (mut rules, mut selection) = (ByResolution::default(), Selection::default());
    rules.resolved.resize_with(program.module.global_capacity(), || None);
    let units = planish_parallel::map(0..program.units.len() as u32, |unit| {
        program.origins_in(unit).map(|origin| resolution(program, origin)).collect::<Vec<_>>()
    });
    for (origin, resolution) in program.origins().zip(units.into_iter().flatten()) {
        if program.symbol(origin).data.linkage != Linkage::Appending {
            rules.resolve(program, origin, resolution)?;
        }
    }
    rules.group_comdats(program);
    rules.with_entries = functions_with_entries(program);
    let chosen = |global| rules.get(global).filter(|_| rules.allows_stand_in(global)).map(|it| it.best.origin);
    rules.variants = Variants::find(program, chosen);
    rules.keep_roots(program, &mut selection)?;
    selection.close(program, &mut rules)?;
    check_labels(program, &selection, &rules.searched_asm)?;
    rules.internalize(program, &mut selection);
    Ok(selection)
}

/// What the system's linker says of the symbol, or what is safe to assume.
fn resolution(program: &Program, origin: Origin) -> Resolution {
    let (module, symbol) = (&program.module, program.symbol(origin));
    let is_definition = !is_declaration_for_linker(symbol.data.linkage, symbol.is_defined);
    if symbol.data.linkage.is_local() || symbol.name.is_empty() {
        return Resolution { prevailing: is_definition, ..Resolution::default() };
    }
    let resolutions = program.unit(origin).input.resolutions.as_ref();
    let stated = resolutions.and_then(|all| all.get(&object_name(module, module.str(symbol.name))).copied());
    let stated =
        stated.unwrap_or(Resolution { prevailing: true, visible_outside: is_definition, ..Default::default() });
    let prevailing = stated.prevailing && is_definition;
    let visible_outside = stated.visible_outside || prevailing && is_used_implicitly(module, symbol);
    Resolution { prevailing, visible_outside, ..stated }
}

impl ByResolution {
    fn get(&self, global: Global) -> Option<&Resolved> {
        self.resolved.get(global.index())?.as_ref()
    }

    fn prevails(&self, program: &Program, origin: Origin) -> bool {
        self.get(program.global(origin)).is_some_and(|resolved| resolved.prevails && resolved.best.origin == origin)
    }

    /// Whether a definition that has lost may do the work of the one that prevails.
    fn allows_stand_in(&self, global: Global) -> bool {
        self.get(global).is_some_and(|resolved| !resolved.is_redefined) && !self.with_entries.contains(&global)
    }

    fn resolve(&mut self, program: &Program, origin: Origin, resolution: Resolution) -> Result<()> {
        let Resolution { prevailing: prevails, visible_outside, is_final, redefined: is_redefined } = resolution;
        let (mut new, is_preserved) = (Chosen::new(program, origin), visible_outside || is_redefined);
        let slot = &mut self.resolved[program.global(origin).index()];
        let Some(old) = slot else {
            *slot = Some(Resolved { best: new, prevails, is_preserved, is_final, is_redefined });
            return Ok(());
        };
        (old.is_preserved, old.is_final, old.is_redefined) =
            (old.is_preserved | is_preserved, old.is_final | is_final, old.is_redefined | is_redefined);
        reconcile(&mut old.best.data, &mut new.data);

        // The system's linker names one common symbol, but allots the size of the largest.
        let are_common = (old.best.data.linkage, new.data.linkage) == (Linkage::Common, Linkage::Common);
        if are_common && old.prevails && !prevails {
            new.data.thread_local = old.best.data.thread_local;
        }
        let is_better = match (old.prevails, prevails) {
            (true, true) => overrides(program, origin, &old.best)?,
            _ if are_common => overrides(program, origin, &old.best)?,
            (false, false) => usefulness(&new) > usefulness(&old.best),
            _ => prevails,
        };
        old.prevails |= prevails;
        let is_dso_local = old.best.data.dso_local && new.data.dso_local;
        let is_constant = [&old.best, &new].iter().all(|it| it.data.as_variable().is_some_and(|it| it.constant));
        if is_better {
            old.best = new;
        }
        // Of a native definition, only what all the inputs assume is known.
        if !old.prevails {
            old.best.data.dso_local = is_dso_local;
            if let (false, Some(variable)) = (is_equivalent(&old.best), old.best.data.as_variable_mut()) {
                variable.constant = is_constant;
            }
        }
        Ok(())
    }

    fn group_comdats(&mut self, program: &Program) {
        let mut kept = FxHashSet::default();
        for origin in program.origins().filter(|&origin| !program.symbol(origin).data.linkage.is_local()) {
            let Some(Comdat { name, selection }) = comdat_of(program, origin) else { continue };
            if self.prevails(program, origin) {
                self.members.entry(name).or_default().push(origin);
                kept.insert((origin.unit, name));
            } else if selection != ComdatSelection::NoDeduplicate {
                self.discarded.insert((origin.unit, name));
            }
        }
        self.discarded.retain(|comdat| !kept.contains(comdat));
    }

    fn is_discarded(&self, program: &Program, origin: Origin) -> bool {
        comdat_of(program, origin).is_some_and(|comdat| self.discarded.contains(&(origin.unit, comdat.name)))
    }

    fn keep_roots(&mut self, program: &Program, selection: &mut Selection) -> Result<()> {
        let cx = program.module.cx();
        for origin in program.origins() {
            let symbol = program.symbol(origin);
            if symbol.data.linkage == Linkage::Appending {
                self.keep_list(program, selection, origin)?;
                continue;
            }
            // In the object file, this may be the same symbol as one whose name is spelled in the usual way.
            if let Some(literal) = cx.str(symbol.name).strip_prefix(b"\x01").filter(|_| !symbol.data.linkage.is_local())
            {
                self.preserve_named(program, selection, origin.unit, literal, false)?;
            }
            match self.get(program.global(origin)) {
                Some(Resolved { prevails: true, is_preserved: true, .. }) => {
                    self.preserve(program, selection, origin)?
                }
                // A native table of virtual functions has to be seen by whoever counts the tables of its class.
                Some(Resolved { prevails: false, .. }) if is_vtable(cx, &symbol.data) => {
                    self.refer(program, selection, origin)?
                }
                _ => {}
            }
        }
        for (index, unit) in (0..).zip(&program.units) {
            self.search_asm(program, selection, index, &unit.file.outline.asm)?;
        }
        Ok(())
    }

    fn keep_list(&mut self, program: &Program, selection: &mut Selection, list: Origin) -> Result<()> {
        let name = program.module.str(program.symbol(list).name);
        let lists_used = USED_LISTS.iter().any(|list| name == list);
        let is_local = |origin| program.symbol(origin).data.linkage.is_local();
        let is_kept = |&element: &Const| match appending::key(program, list, element) {
            Some(key) => self.prevails(program, key) && !self.is_discarded(program, key),
            None if lists_used => {
                let members = program.references_of(list.unit, element);
                !members.into_iter().any(|member| is_local(member) && self.is_discarded(program, member))
            }
            None => true,
        };
        let elements: Vec<Const> = appending::elements(program, list)?.into_iter().filter(is_kept).collect();
        // Such a list may not be empty.
        if lists_used && elements.is_empty() {
            return Ok(());
        }
        for &element in elements.iter().filter(|_| lists_used) {
            let members = program.references_of(list.unit, element);
            members.into_iter().try_for_each(|member| self.preserve(program, selection, member))?;
        }
        appending::append(program, selection, self, list, elements)
    }

    /// Keeps the symbol and leaves it visible. The system's linker keeps or drops a comdat whole, so that is too.
    fn preserve(&mut self, program: &Program, selection: &mut Selection, origin: Origin) -> Result<()> {
        let Some(resolved) = self.get(program.global(origin)) else { return Ok(()) };
        let comdat = comdat_of(program, resolved.best.origin);
        let comdat = comdat.filter(|_| resolved.prevails && !resolved.best.data.linkage.is_local());
        let members = comdat.and_then(|comdat| self.members.remove(&comdat.name));
        for member in members.into_iter().flatten().chain([origin]) {
            if let Some(resolved) = &mut self.resolved[program.global(member).index()] {
                resolved.is_preserved = true;
            }
            self.refer(program, selection, member)?;
        }
        Ok(())
    }

    fn search_asm(&mut self, program: &Program, selection: &mut Selection, unit: u32, asm: &[u8]) -> Result<()> {
        let operands: FxHashSet<&[u8]> = operands(asm).into_iter().collect();
        words(asm).try_for_each(|word| self.preserve_named(program, selection, unit, word, operands.contains(word)))
    }

    /// Preserves the definitions that `word`, in the assembly of `unit`, may stand for.
    fn preserve_named(
        &mut self,
        program: &Program,
        selection: &mut Selection,
        unit: u32,
        word: &[u8],
        is_operand: bool,
    ) -> Result<()> {
        let (module, literal) = (&program.module, [&[1], word].concat());
        for name in word.strip_prefix(symbol_prefix(module)).into_iter().chain([&literal[..]]) {
            let name = module.intern(name);
            let locals = self.locals.entry(unit).or_insert_with(|| {
                let locals = program.origins_in(unit).filter(|&it| program.symbol(it).data.linkage.is_local());
                locals.map(|local| (program.symbol(local).name, local)).collect()
            });
            if let Some(&local) = locals.get(&name).filter(|_| !name.is_empty()) {
                selection.assembly.mentioned.insert(local);
                self.refer(program, selection, local)?;
                if is_operand {
                    selection.assembly.pinned.insert(local);
                    continue;
                }
            } else if is_operand {
                selection.assembly.others.entry(name).or_insert(unit);
            }
            let resolved = program.by_name.get(&name).and_then(|&global| self.get(global));
            if let Some(origin) = resolved.filter(|resolved| resolved.prevails).map(|resolved| resolved.best.origin) {
                self.preserve(program, selection, origin)?;
            }
        }
        Ok(())
    }

    fn internalize(&self, program: &Program, selection: &mut Selection) {
        let (mut dissolved, mut visible) = (FxHashSet::default(), FxHashSet::default());
        for (global, Chosen { data, origin, .. }) in selection.iter_mut() {
            let Some(resolved) = self.get(global).filter(|_| !data.linkage.is_local()) else { continue };
            if resolved.is_final && data.linkage != Linkage::ExternWeak {
                data.dso_local = true;
                data.dll_storage.take_if(|storage| *storage == DllStorage::Import);
            }
            if !resolved.prevails {
                continue;
            }
            let comdat = comdat_of(program, *origin).map(|comdat| comdat.name);
            if !resolved.is_preserved {
                make_local(data, Linkage::Internal);
                dissolved.extend(comdat);
                continue;
            }
            visible.extend(comdat);
            data.linkage = match data.linkage {
                Linkage::Common => Linkage::Common,
                // No pass looks into a definition that can be interposed.
                _ if resolved.is_redefined => Linkage::Weak,
                Linkage::LinkOnce => Linkage::Weak,
                Linkage::LinkOnceOdr => Linkage::WeakOdr,
                other => other,
            };
        }
        // A group of only local symbols must not be taken for a native object's of the same name.
        for (_, chosen) in selection.iter_mut() {
            chosen.data.comdat.take_if(|Comdat { name, selection }| {
                *selection != ComdatSelection::NoDeduplicate && dissolved.contains(name) && !visible.contains(name)
            });
        }
    }
}

/// The functions whose comdat adds local variables to a section, as coverage does with its counters and their table of
/// addresses. Such sections must stay in step, but a body that has lost would keep only the entries that it uses.
fn functions_with_entries(program: &Program) -> FxHashSet<Global> {
    let data = |origin| &program.symbol(origin).data;
    let group = |origin: Origin| Some((origin.unit, data(origin).comdat?.name));
    let is_entry = |it: &GlobalData| it.linkage.is_local() && it.as_variable().is_some() && !it.section.is_empty();
    let groups: FxHashSet<_> = program.origins().filter(|&it| is_entry(data(it))).filter_map(group).collect();
    let members = program.origins().filter(|&it| group(it).is_some_and(|group| groups.contains(&group)));
    members.filter(|&it| program.symbol(it).has_body()).map(|it| program.global(it)).collect()
}

fn is_vtable(cx: &Context, data: &GlobalData) -> bool {
    data.as_variable().is_some() && data.attachments.get(cx, MdKind::TYPE).is_some()
}

/// Whether the definition does what the one that prevails does.
fn is_equivalent(chosen: &Chosen) -> bool {
    let is_object = chosen.data.as_function().is_some() || chosen.data.as_variable().is_some();
    let is_odr = matches!(chosen.data.linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr | Linkage::AvailableExternally);
    chosen.is_defined && is_object && is_odr
}

/// How much a symbol that does not prevail says. A reference is weak only if all are.
fn usefulness(chosen: &Chosen) -> (bool, bool, bool) {
    (is_equivalent(chosen), chosen.is_defined, chosen.data.linkage != Linkage::ExternWeak)
}

impl Rules for ByResolution {
    fn refer(&mut self, program: &Program, selection: &mut Selection, origin: Origin) -> Result<()> {
        let global = program.global(origin);
        if selection.get(global).is_some() {
            return Ok(());
        }
        // Only a list is not resolved, and every list is a root.
        let Some(resolved) = self.get(global) else { return Ok(()) };
        let mut chosen = resolved.best.clone();
        if let Some(&origin) = self.variants.bodies.get(&global) {
            let GlobalData { kind, attachments, .. } = program.symbol(origin).data.clone();
            (chosen.origin, chosen.data.kind, chosen.data.attachments) = (origin, kind, attachments);
        }
        if resolved.prevails {
            chosen.data.comdat.take_if(|_| self.is_discarded(program, resolved.best.origin));
        } else if is_equivalent(&chosen) && self.allows_stand_in(global) && !selection.is_copied(chosen.origin) {
            (chosen.data.linkage, chosen.data.comdat) = (Linkage::AvailableExternally, None);
        } else if chosen.data.linkage == Linkage::Common && !resolved.is_redefined {
            // The system's linker has yet to learn its alignment, which the code relies on.
        } else {
            chosen = chosen.into_declaration();
        }
        selection.choose(global, chosen);
        Ok(())
    }

    fn inspect(&mut self, program: &mut Program, selection: &mut Selection, origin: Origin) -> Result<()> {
        for &text in program.contents(origin).into_iter().flat_map(|contents| &contents.asm) {
            if self.searched_asm.insert((origin.unit, text)) {
                self.search_asm(program, selection, origin.unit, program.module.str(text))?;
            }
        }
        for (callee, definition) in self.variants.callees(program, origin) {
            let copy = selection.copy_of(program, definition);
            selection.callees.entry(origin).or_default().insert(callee, copy);
        }
        Ok(())
    }
}
