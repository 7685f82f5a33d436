//! The rules of `llvm-link`: each input in turn is merged with those before it.
//!
//! What an input may discard, such as an `internal` or `linkonce_odr` function, is kept only if something that is kept
//! from that input refers to it, or an earlier input has declared it.

use planish_ir::{Attachments, ComdatSelection, GlobalKind, Linkage, Str};
use rustc_hash::{FxHashMap, FxHashSet};

use super::comdats::{self, Winner, comdat_of};
use super::linkage::{Strength, is_declaration_for_linker, is_link_once, overrides, reconcile};
use super::program::{Origin, Program};
use super::selection::{Chosen, Rules, Selection};
use super::{Result, appending};

#[derive(Default)]
struct ByLinkage {
    /// The comdats so far.
    groups: FxHashMap<Str, Group>,
    /// For the input at hand, the outcome for each of its comdats, and their `linkonce` members that are yet to be kept.
    winners: FxHashMap<Str, Winner>,
    lazy_members: FxHashMap<Str, Vec<Origin>>,
    /// How many of the definitions and lists that were kept refer to each global, by [`Global::index`].
    ///
    /// [`Global::index`]: planish_ir::Global::index
    use_counts: Vec<u32>,
}

struct Group {
    kind: ComdatSelection,
    members: Vec<Origin>,
}

pub(super) fn select(program: &mut Program) -> Result<Selection> {
    load_ahead(program)?;
    let mut rules = ByLinkage { use_counts: vec![0; program.module.global_capacity()], ..ByLinkage::default() };
    let mut selection = Selection::default();
    for unit in 0..program.units.len() as u32 {
        rules.merge(program, &mut selection, unit)?;
    }
    for (_, chosen) in selection.iter_mut() {
        if let Some(comdat) = &mut chosen.data.comdat {
            comdat.selection = rules.groups.get(&comdat.name).map_or(comdat.selection, |group| group.kind);
        }
    }
    Ok(selection)
}

/// Reads the bodies of all the inputs at once, which the merging could do only for one input at a time. It guesses
/// that the first definition of a name prevails.
fn load_ahead(program: &mut Program) -> Result<()> {
    let mut first = vec![None; program.module.global_capacity()];
    for origin in program.origins().filter(|&origin| program.symbol(origin).is_defined) {
        first[program.global(origin).index()].get_or_insert(origin);
    }
    let is_first = |program: &Program, origin| first[program.global(origin).index()] == Some(origin);
    let is_root = |&origin: &Origin| {
        let linkage = program.symbol(origin).data.linkage;
        !linkage.is_discardable() && linkage != Linkage::Appending && is_first(program, origin)
    };
    let mut level: Vec<Origin> = program.origins().filter(is_root).collect();
    while !level.is_empty() {
        program.load(level.clone())?;
        let referents = level.iter().flat_map(|&origin| program.references(origin));
        level = referents.filter(|&origin| program.contents(origin).is_none() && is_first(program, origin)).collect();
        level.sort_unstable();
        level.dedup();
    }
    Ok(())
}

impl ByLinkage {
    fn merge(&mut self, program: &mut Program, selection: &mut Selection, unit: u32) -> Result<()> {
        self.choose_comdats(program, selection, unit)?;
        let (mut lists, mut kept) = (Vec::new(), Vec::new());
        for origin in program.origins_in(unit) {
            if program.symbol(origin).data.linkage == Linkage::Appending {
                lists.push(origin);
            } else if self.merge_symbol(program, selection, origin)? {
                kept.push(origin);
            }
        }
        for origin in kept {
            self.keep_lazy_members(program, selection, origin)?;
        }
        for list in lists {
            let mut elements = Vec::new();
            for element in appending::elements(program, list)? {
                let key = appending::key(program, list, element);
                if key.map_or(Ok(true), |key| self.keep_on_demand(program, selection, key))? {
                    elements.push(element);
                }
            }
            appending::append(program, selection, self, list, elements)?;
        }
        selection.close(program, self)
    }

    fn choose_comdats(&mut self, program: &mut Program, selection: &mut Selection, unit: u32) -> Result<()> {
        (self.winners, self.lazy_members) = Default::default();
        let (mut losing_privates, mut aliased) = (Vec::new(), FxHashSet::default());
        for origin in program.origins_in(unit) {
            let Some(comdat) = comdat_of(program, origin) else { continue };
            if !self.winners.contains_key(&comdat.name) {
                let winner = match self.groups.get(&comdat.name) {
                    Some(group) => {
                        let old = (group.members[0], group.kind);
                        comdats::choose(program, selection, comdat.name, old, (origin, comdat.selection))?
                    }
                    None => Winner::New,
                };
                if winner == Winner::New {
                    self.replace_group(program, selection, comdat.name);
                }
                self.winners.insert(comdat.name, winner);
            }
            let linkage = program.symbol(origin).data.linkage;
            if is_link_once(linkage) {
                self.lazy_members.entry(comdat.name).or_default().push(origin);
            }
            match program.object_of(origin) {
                Some(object) if object != origin => _ = aliased.insert(object),
                _ if linkage == Linkage::Private && self.winners[&comdat.name] == Winner::Old => {
                    losing_privates.push(origin);
                }
                _ => {}
            }
        }
        // A list such as `llvm.used` may name one. It must not be emitted a second time.
        for origin in losing_privates.into_iter().filter(|origin| !aliased.contains(origin)) {
            let data = &mut program.symbol_mut(origin).data;
            (data.linkage, data.comdat, data.dso_local) = (Linkage::AvailableExternally, None, true);
        }
        Ok(())
    }

    /// Removes the members of the comdat `name` so far, or leaves declarations of those that are used.
    fn replace_group(&mut self, program: &Program, selection: &mut Selection, name: Str) {
        let mut members = self.groups.remove(&name).map_or(Vec::new(), |group| group.members);
        members.sort_by_key(|&member| (!matches!(program.symbol(member).data.kind, GlobalKind::Alias(_)), member));
        members.dedup();
        for member in members {
            let global = program.global(member);
            let Some(chosen) = selection.get_mut(global).filter(|chosen| chosen.origin == member) else { continue };
            if self.use_counts[global.index()] == 0 {
                selection.remove(global);
            } else if chosen.data.linkage.is_local() {
                chosen.data.comdat = None;
                continue;
            } else {
                *chosen = chosen.clone().into_declaration();
            }
            self.forget_uses_by(program, member);
        }
    }

    fn forget_uses_by(&mut self, program: &Program, definition: Origin) {
        for referent in program.references(definition) {
            let count = &mut self.use_counts[program.global(referent).index()];
            *count = count.saturating_sub(1);
        }
    }

    /// Keeps the symbol if that does not depend on references to it. Returns whether it did.
    fn merge_symbol(&mut self, program: &mut Program, selection: &mut Selection, origin: Origin) -> Result<bool> {
        let global = program.global(origin);
        match selection.get_mut(global) {
            Some(old) if old.data.linkage == Linkage::Appending => {
                let is_defined = program.symbol(origin).is_defined;
                return if is_defined {
                    appending::check_agreement(program, old, origin).map(|()| false)
                } else {
                    Ok(false)
                };
            }
            Some(old) => reconcile(&mut old.data, &mut program.symbol_mut(origin).data),
            None if program.symbol(origin).data.linkage.is_discardable() => return Ok(false),
            None => {}
        }
        let winner = comdat_of(program, origin).map(|comdat| self.winners[&comdat.name]);
        if !program.symbol(origin).is_defined || winner == Some(Winner::Old) {
            return Ok(false);
        }
        let old = selection.get(global);
        let prevails = old.map_or(Ok(true), |old| overrides(program, origin, old))?;
        if let Some(old) = old.filter(|old| old.is_defined && winner == Some(Winner::Both)) {
            // The other members may count on the loser's contents being in their section.
            let mut loser = if prevails { old.clone() } else { Chosen::new(program, origin) };
            if loser.data.as_variable().is_none() {
                let problem = format!("both define {}, in a `nodeduplicate` comdat", program.name(origin));
                return Err(program.conflict(old.origin, origin, problem));
            }
            loser.data.attachments = Attachments::EMPTY;
            selection.choose_copy(program, loser, Linkage::Private);
        }
        if prevails {
            self.keep(program, selection, origin);
        }
        Ok(prevails)
    }

    fn keep(&mut self, program: &Program, selection: &mut Selection, origin: Origin) {
        if let Some(comdat) = comdat_of(program, origin) {
            let group = self.groups.entry(comdat.name).or_insert(Group { kind: comdat.selection, members: Vec::new() });
            group.kind = comdat.selection;
            group.members.push(origin);
        }
        if let Some(old) = selection.get(program.global(origin)).filter(|old| old.is_defined) {
            self.forget_uses_by(program, old.origin);
        }
        selection.choose(program.global(origin), Chosen::new(program, origin));
    }

    /// A comdat is kept whole.
    fn keep_lazy_members(&mut self, program: &Program, selection: &mut Selection, kept: Origin) -> Result<()> {
        let members = comdat_of(program, kept).and_then(|comdat| self.lazy_members.remove(&comdat.name));
        for member in members.unwrap_or_default() {
            if selection.get(program.global(member)).map_or(Ok(true), |old| overrides(program, member, old))? {
                self.keep(program, selection, member);
            }
        }
        Ok(())
    }

    /// Keeps a definition that was waiting for a reference. Returns whether this input's definition is kept.
    fn keep_on_demand(&mut self, program: &Program, selection: &mut Selection, origin: Origin) -> Result<bool> {
        let (symbol, old) = (program.symbol(origin), selection.get(program.global(origin)));
        if old.is_some_and(|old| !is_declaration_for_linker(old.data.linkage, old.is_defined) || old.origin == origin)
            || !symbol.is_defined
            || !symbol.data.linkage.is_discardable()
        {
            return Ok(selection.has_definition(program, origin));
        }
        self.keep(program, selection, origin);
        if Strength::of(symbol.data.linkage) == Strength::LinkOnce {
            self.keep_lazy_members(program, selection, origin)?;
        }
        Ok(true)
    }
}

impl Rules for ByLinkage {
    fn refer(&mut self, program: &Program, selection: &mut Selection, origin: Origin) -> Result<()> {
        let global = program.global(origin);
        self.use_counts[global.index()] += 1;
        if !self.keep_on_demand(program, selection, origin)? && selection.get(global).is_none() {
            selection.choose(global, Chosen::new(program, origin).into_declaration());
        }
        Ok(())
    }
}
