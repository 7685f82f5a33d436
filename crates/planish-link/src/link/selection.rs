//! What the linked module is to hold, and the search for all that this refers to.

use planish_ir::{Const, ConstRewriter, Global, GlobalData, GlobalKind, Linkage};
use rustc_hash::FxHashMap;

use super::Result;
use super::appending::Lists;
use super::linkage::make_local;
use super::names::NamedInAssembly;
use super::program::{Origin, Program};

/// The symbol that a global is taken from, with the properties that the link has given it.
#[derive(Clone)]
pub(super) struct Chosen {
    pub origin: Origin,
    pub data: GlobalData,
    pub is_defined: bool,
    /// Whether it is a local copy of a definition whose name has gone to another.
    pub is_copy: bool,
}

impl Chosen {
    /// The symbol as its input has it.
    pub fn new(program: &Program, origin: Origin) -> Self {
        let symbol = program.symbol(origin);
        Self { origin, data: symbol.data.clone(), is_defined: symbol.is_defined, is_copy: false }
    }

    pub fn into_declaration(self) -> Self {
        let mut data = self.data.to_declaration();
        // A variable's `!type` tells of the definition elsewhere too.
        if !self.is_defined || self.data.as_variable().is_some() {
            data.attachments = self.data.attachments;
        }
        Self { data, is_defined: false, ..self }
    }
}

#[derive(Default)]
pub(super) struct Selection {
    /// By [`Global::index`].
    chosen: Vec<Option<(Global, Chosen)>>,
    /// Those whose references have yet to be followed.
    pending: Vec<Global>,
    copies: FxHashMap<Origin, Global>,
    pub lists: Lists,
    pub assembly: NamedInAssembly,
    /// For a function, the copies that its direct calls go to.
    pub callees: FxHashMap<Origin, FxHashMap<Global, Global>>,
}

/// What to keep because something that is kept refers to a symbol.
pub(super) trait Rules {
    fn refer(&mut self, program: &Program, selection: &mut Selection, origin: Origin) -> Result<()>;

    /// Is told of each definition that is kept, once it is loaded.
    fn inspect(&mut self, _: &mut Program, _: &mut Selection, _: Origin) -> Result<()> {
        Ok(())
    }
}

impl Selection {
    pub fn get(&self, global: Global) -> Option<&Chosen> {
        self.chosen.get(global.index())?.as_ref().map(|(_, chosen)| chosen)
    }

    pub fn get_mut(&mut self, global: Global) -> Option<&mut Chosen> {
        self.chosen.get_mut(global.index())?.as_mut().map(|(_, chosen)| chosen)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Global, &mut Chosen)> {
        self.chosen.iter_mut().flatten().map(|(global, chosen)| (*global, chosen))
    }

    /// Whether the definition `origin` is the one that its name stands for so far.
    pub fn has_definition(&self, program: &Program, origin: Origin) -> bool {
        self.get(program.global(origin)).is_some_and(|chosen| chosen.origin == origin && chosen.is_defined)
    }

    pub fn choose(&mut self, global: Global, chosen: Chosen) {
        if self.chosen.len() <= global.index() {
            self.chosen.resize_with(global.index() + 1, || None);
        }
        self.chosen[global.index()] = Some((global, chosen));
        self.pending.push(global);
    }

    pub fn remove(&mut self, global: Global) {
        self.chosen[global.index()] = None;
    }

    /// Keeps the definition `chosen` as a new global with a local `linkage`.
    pub fn choose_copy(&mut self, program: &mut Program, mut chosen: Chosen, linkage: Linkage) -> Global {
        let global = program.module.reserve_global(program.symbol(chosen.origin).addr_space);
        make_local(&mut chosen.data, linkage);
        self.choose(global, Chosen { is_copy: true, ..chosen });
        global
    }

    /// Follows the references of all that has been chosen, breadth first. Each level's bodies are read in parallel.
    pub fn close(&mut self, program: &mut Program, rules: &mut impl Rules) -> Result<()> {
        while !self.pending.is_empty() {
            let level = std::mem::take(&mut self.pending);
            let chosen = level.iter().filter_map(|&global| self.get(global));
            program.load(chosen.filter(|chosen| chosen.is_defined).map(|chosen| chosen.origin).collect())?;
            for global in level {
                self.follow(program, global, rules)?;
            }
        }
        Ok(())
    }

    fn follow(&mut self, program: &mut Program, global: Global, rules: &mut impl Rules) -> Result<()> {
        let Some(&Chosen { origin, is_defined, ref data, .. }) = self.get(global) else { return Ok(()) };
        // A definition has taken a declaration's place since this level was loaded, and is in the next.
        if is_defined && program.contents(origin).is_none() {
            return Ok(());
        }
        let target = if let GlobalKind::Alias(to) | GlobalKind::IFunc(to) = data.kind { Some(to) } else { None };
        for referent in program.references_in_metadata(origin, data.attachments) {
            rules.refer(program, self, referent)?;
        }
        if let Some(target) = target {
            let target = self.own_target(program, origin, target, rules)?;
            let data = &mut self.get_mut(global).expect("nothing that was chosen earlier is removed").data;
            data.constants_mut().for_each(|constant| *constant = target);
        } else if is_defined {
            program.references(origin).try_for_each(|referent| rules.refer(program, self, referent))?;
            rules.inspect(program, self, origin)?;
        }
        Ok(())
    }

    /// An alias or an ifunc stands for code or data of its own input, even if another's has prevailed for the name.
    fn own_target(
        &mut self,
        program: &mut Program,
        alias: Origin,
        target: Const,
        rules: &mut impl Rules,
    ) -> Result<Const> {
        let mut replacements = FxHashMap::default();
        for origin in program.references_of(alias.unit, target) {
            let (global, symbol) = (program.global(origin), program.symbol(origin));
            let was_absent = self.get(global).is_none();
            rules.refer(program, self, origin)?;
            let is_emitted = |chosen: &Chosen| {
                chosen.data.linkage != Linkage::AvailableExternally || chosen.data.linkage == symbol.data.linkage
            };
            if !symbol.is_defined || self.has_definition(program, origin) && self.get(global).is_some_and(is_emitted) {
                continue;
            }
            match self.get_mut(global) {
                Some(_) if was_absent => self.remove(global),
                Some(original) if original.origin == origin => *original = original.clone().into_declaration(),
                _ => {}
            }
            let copy = self.copy_of(program, origin);
            replacements.insert(program.unit(origin).globals[origin.index as usize].into(), copy.into());
        }
        Ok(ConstRewriter::new(&program.module, &replacements).rewrite(target))
    }

    /// The one internal copy of the definition `origin`.
    pub fn copy_of(&mut self, program: &mut Program, origin: Origin) -> Global {
        if let Some(&copy) = self.copies.get(&origin) {
            return copy;
        }
        let mut chosen = Chosen::new(program, origin);
        // The system's linker would discard it with the group.
        chosen.data.comdat.take_if(|_| program.unit(origin).input.resolutions.is_some());
        let copy = self.choose_copy(program, chosen, Linkage::Internal);
        self.copies.insert(origin, copy);
        copy
    }

    /// Whether there is a copy of the definition. The original cannot be kept too: a `DISubprogram` describes only
    /// one function.
    pub fn is_copied(&self, origin: Origin) -> bool {
        self.copies.contains_key(&origin)
    }

    /// All that is chosen, in the order of the inputs and their symbols.
    pub fn take_in_order(&mut self) -> Vec<(Global, Chosen)> {
        let mut all: Vec<_> = std::mem::take(&mut self.chosen).into_iter().flatten().collect();
        all.sort_by_cached_key(|(_, chosen)| chosen.origin);
        all
    }
}
