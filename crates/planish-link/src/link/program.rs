//! The inputs of a link, read into the linked module's context as far as they have been needed.

use std::fmt::Display;
use std::sync::Arc;

use planish_bitcode::{BodyCache, LazyModule, ReadFunction, Symbol};
use planish_ir::{
    Attachments, AttrKind, Body, Const, ConstKind, Context, Global, GlobalKind, Intrinsic, Md, MdData, Module,
    NamedMetadata, Str, Symbols, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::needed::File;
use super::structs::Structs;
use super::{Input, LinkError, Result, target, try_map};

/// One input's symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Origin {
    pub unit: u32,
    pub index: u32,
}

pub(super) struct Program<'a> {
    /// Its globals are only reserved, until the link is assembled.
    pub module: Module,
    pub units: Vec<Unit<'a>>,
    /// The global of each name that is not local.
    pub by_name: FxHashMap<Str, Global>,
    /// The globals for a name in other address spaces than its first, each with the name's own.
    pub variants: FxHashMap<Global, Global>,
    /// The metadata that has been searched for globals.
    searched: FxHashSet<Md>,
}

/// One input.
pub(super) struct Unit<'a> {
    pub input: &'a Input<'a>,
    pub file: LazyModule<'a>,
    pub symbols: Vec<Symbol>,
    /// What the file's code has for each symbol.
    pub globals: Vec<Global>,
    index_of: FxHashMap<Global, u32>,
    /// For each alias, the function or variable that it comes down to.
    objects: FxHashMap<u32, Option<u32>>,
    pub named_metadata: Vec<NamedMetadata>,
    /// By symbol.
    pub contents: Vec<Option<Contents>>,
}

/// What a symbol holds, once it has been loaded.
#[derive(Default)]
pub(super) struct Contents {
    pub function: Option<ReadFunction>,
    /// The symbols of its unit that it mentions outside metadata.
    pub references: Vec<u32>,
    /// The text of its inline assembly.
    pub asm: Vec<Str>,
}

impl<'a> Program<'a> {
    /// Reads everything but the bodies.
    pub fn open(files: Vec<File<'a>>, warn: &dyn Fn(&str)) -> Result<Self> {
        let mut units = try_map(files, |(input, bytes)| {
            let file = LazyModule::open(bytes, None).map_err(LinkError::reading(&input.name))?;
            let (symbols, globals, index_of, objects, named_metadata, contents) = Default::default();
            Ok(Unit { input, file, symbols, globals, index_of, objects, named_metadata, contents })
        })?;
        let mut module = Module::new();
        let outlines: Vec<_> = units.iter().map(|unit| (unit.name(), &unit.file.outline)).collect();
        target::merge(&mut module, &outlines, warn)?;

        let (cx, mut structs) = (&module.shared_cx(), Structs::default());
        for Unit { input, file, .. } in &mut units {
            let mut add = |name, body| structs.add(cx, name, body);
            file.read_types(cx, Some(&mut add)).map_err(LinkError::reading(&input.name))?;
        }
        try_map(units.iter_mut().collect(), |Unit { input, file, symbols, .. }| {
            // It promises no call back into the caller's module, which now grows. Intrinsics get it again at the end.
            file.ignore_attribute(AttrKind::NoCallback);
            file.read_symbols(cx).map(|read| *symbols = read).map_err(LinkError::reading(&input.name))
        })?;

        let (by_name, variants, searched) = Default::default();
        let mut program = Self { module, units: Vec::new(), by_name, variants, searched };
        let mut intrinsics = FxHashMap::default();
        for Unit { symbols, globals, .. } in &mut units {
            *globals = symbols.iter().map(|symbol| program.reserve_global(symbol, &mut intrinsics)).collect();
        }
        let odr = Arc::default();
        try_map(units.iter_mut().zip(0..).collect(), |(unit, rank)| {
            let read = unit.file.read_contents(cx, &mut unit.symbols, &unit.globals, Some((Arc::clone(&odr), rank)));
            unit.named_metadata = read.map_err(LinkError::reading(unit.name()))?;
            unit.index_of = unit.globals.iter().copied().zip(0..).collect();
            unit.resolve_aliases(cx);
            unit.contents.resize_with(unit.symbols.len(), || None);
            Ok(())
        })?;
        Ok(Self { units, ..program })
    }

    fn reserve_global(&mut self, symbol: &Symbol, intrinsics: &mut FxHashMap<(Str, Type, u32), Global>) -> Global {
        let (module, &Symbol { name, addr_space, ref data, .. }) = (&mut self.module, symbol);
        if data.linkage.is_local() || name.is_empty() {
            return module.reserve_global(addr_space);
        }
        // A body is read with the help of its intrinsics' names. Such a name may spell a struct that means something
        // else in another input, and is corrected at the end.
        if !symbol.is_defined && data.as_function().is_some() && module.str(name).starts_with(Intrinsic::PREFIX) {
            return *intrinsics.entry((name, data.value_type, addr_space)).or_insert_with(|| {
                let global = module.reserve_global(addr_space);
                module.name_uniquely(global, module.shared_cx().str(name));
                global
            });
        }
        let global = *self.by_name.entry(name).or_insert_with(|| module.reserve_global(addr_space));
        if module.global_ptr_type(global) == Type::ptr(addr_space) {
            return global;
        }
        let variant = module.reserve_global(addr_space);
        self.variants.insert(variant, global);
        variant
    }

    pub fn is_for_lto(&self) -> bool {
        self.units.iter().any(|unit| unit.input.resolutions.is_some())
    }

    pub fn unit(&self, origin: Origin) -> &Unit<'a> {
        &self.units[origin.unit as usize]
    }

    pub fn symbol(&self, origin: Origin) -> &Symbol {
        &self.unit(origin).symbols[origin.index as usize]
    }

    pub fn symbol_mut(&mut self, origin: Origin) -> &mut Symbol {
        &mut self.units[origin.unit as usize].symbols[origin.index as usize]
    }

    /// The global that stands for the symbol, and for its namesakes in the other inputs.
    pub fn global(&self, origin: Origin) -> Global {
        let global = self.unit(origin).globals[origin.index as usize];
        self.variants.get(&global).copied().unwrap_or(global)
    }

    /// The symbol that `global` is in the code of `unit`.
    pub fn origin_in(&self, unit: u32, global: Global) -> Option<Origin> {
        self.units[unit as usize].index_of.get(&global).map(|&index| Origin { unit, index })
    }

    /// The function or variable that the symbol is, or that it is an alias of in its own input.
    pub fn object_of(&self, origin: Origin) -> Option<Origin> {
        let object = self.unit(origin).objects.get(&origin.index).copied().unwrap_or(Some(origin.index));
        object.map(|index| Origin { index, ..origin })
    }

    pub fn origins_in(&self, unit: u32) -> impl Iterator<Item = Origin> + Clone + use<> {
        (0..self.units[unit as usize].symbols.len() as u32).map(move |index| Origin { unit, index })
    }

    /// The symbols of all the inputs, in order.
    pub fn origins(&self) -> impl Iterator<Item = Origin> + Clone + use<'_, 'a> {
        (0..self.units.len() as u32).flat_map(|unit| self.origins_in(unit))
    }

    /// The symbol's name, for a message.
    pub fn name(&self, origin: Origin) -> String {
        format!("@{}", self.module.str(self.symbol(origin).name))
    }

    pub fn conflict(&self, first: Origin, second: Origin, problem: impl Display) -> LinkError {
        LinkError::conflict(self.unit(first).name(), self.unit(second).name(), problem)
    }

    /// Reads the contents of the definitions `origins` on all threads, unless that has been done.
    pub fn load(&mut self, mut origins: Vec<Origin>) -> Result<()> {
        origins.retain(|&origin| self.contents(origin).is_none());
        origins.sort_unstable();
        origins.dedup();
        let loaded = planish_parallel::map_with(&origins, <(u32, BodyCache)>::default, |cache, &origin| {
            if cache.0 != origin.unit {
                cache.0 = origin.unit;
                cache.1.forget_module();
            }
            self.unit(origin).load(&self.module, origin.index as usize, &mut cache.1)
        });
        for (origin, contents) in origins.into_iter().zip(loaded) {
            let unit = &mut self.units[origin.unit as usize];
            unit.file.check_proportion().map_err(LinkError::reading(unit.name()))?;
            unit.contents[origin.index as usize] = Some(contents?);
        }
        Ok(())
    }

    pub fn contents(&self, origin: Origin) -> Option<&Contents> {
        self.unit(origin).contents[origin.index as usize].as_ref()
    }

    /// The symbols that a loaded definition mentions outside metadata.
    pub fn references(&self, origin: Origin) -> impl Iterator<Item = Origin> {
        let indices = self.contents(origin).into_iter().flat_map(|contents| &contents.references);
        indices.map(move |&index| Origin { index, ..origin })
    }

    /// The symbols of `unit` that `constant` mentions.
    pub fn references_of(&self, unit: u32, constant: Const) -> Vec<Origin> {
        let mut found = Vec::new();
        let note = |global| found.extend(self.origin_in(unit, global));
        self.module.for_each_global_in(constant, &mut FxHashSet::default(), note);
        found
    }

    /// The symbols mentioned by `attachments` and by the metadata in the symbol's loaded body, such as the argument of
    /// a template. What an earlier call has searched is skipped.
    pub fn references_in_metadata(&mut self, origin: Origin, attachments: Attachments) -> Vec<Origin> {
        let (cx, unit) = (self.module.cx(), &self.units[origin.unit as usize]);
        let function = unit.contents[origin.index as usize].as_ref().and_then(|contents| contents.function.as_ref());
        if !unit.file.has_globals_in_metadata() && !function.is_some_and(|read| read.has_globals_in_metadata) {
            return Vec::new();
        }
        let mut pending: Vec<Md> = attachments.iter(cx).map(|(_, md)| md).collect();
        if let Some(read) = function {
            pending.extend(read.attachments.iter(cx).map(|(_, md)| md));
            push_metadata(&read.body, &mut pending);
        }
        let mut constants = Vec::new();
        while let Some(md) = pending.pop() {
            match md.data() {
                MdData::Const(constant) if cx.mentions_global(constant) => constants.push(constant),
                MdData::Node(_) | MdData::Loc(_) if self.searched.insert(md) => {
                    md.for_each_reference(cx, |inner| pending.push(inner));
                }
                _ => {}
            }
        }
        constants.into_iter().flat_map(|constant| self.references_of(origin.unit, constant)).collect()
    }
}

impl<'a> Unit<'a> {
    pub fn name(&self) -> &'a str {
        &self.input.name
    }

    fn resolve_aliases(&mut self, cx: &Context) {
        for start in 0..self.symbols.len() as u32 {
            let (mut passed, mut object) = (Vec::new(), Some(start));
            while let Some((index, &GlobalKind::Alias(aliasee))) =
                object.map(|it| (it, &self.symbols[it as usize].data.kind))
            {
                if let Some(&known) = self.objects.get(&index) {
                    object = known;
                    break;
                }
                // This provisional answer ends a cycle of aliases.
                self.objects.insert(index, None);
                passed.push(index);
                object = None;
                let note = |global| object = object.or(self.index_of.get(&global).copied());
                cx.for_each_global_in(aliasee, &mut FxHashSet::default(), note);
            }
            self.objects.extend(passed.into_iter().map(|alias| (alias, object)));
        }
    }

    fn load(&self, module: &Symbols, index: usize, cache: &mut BodyCache) -> Result<Contents> {
        let symbol = &self.symbols[index];
        let function = symbol.has_body().then(|| self.file.read_body(module, symbol, self.globals[index], cache));
        let function = function.transpose().map_err(LinkError::reading(self.name()))?;
        let (mut contents, mut seen) = (Contents::default(), FxHashSet::default());
        let in_body = function.iter().flat_map(|read| read.body.loaded_constants());
        for constant in symbol.data.constants().chain(in_body) {
            if module.mentions_global(constant) {
                let note = |global| contents.references.extend(self.index_of.get(&global));
                module.for_each_global_in(constant, &mut seen, note);
            } else if self.input.resolutions.is_some() {
                contents.asm.extend(asm_text(module, constant));
            }
        }
        contents.references.sort_unstable();
        contents.references.dedup();
        Ok(Contents { function, ..contents })
    }
}

fn asm_text(cx: &Context, constant: Const) -> Option<Str> {
    if !cx.const_type(constant).is_ptr() {
        return None;
    }
    if let ConstKind::InlineAsm(asm) = cx.const_kind(constant) { Some(asm.template) } else { None }
}

/// Adds the metadata that `body` holds to `list`.
fn push_metadata(body: &Body, list: &mut Vec<Md>) {
    let cx = body.cx();
    for inst in body.all_insts() {
        list.extend(body.attachments(inst).iter(cx).map(|(_, md)| md));
        list.extend(
            body.loc(inst).map(|loc| loc.get(cx)).iter().flat_map(|loc| [Some(loc.scope), loc.inlined_at]).flatten(),
        );
        if body.intrinsic(inst).is_some() {
            let constants = body.operands(inst).filter_map(Value::as_const).map(|constant| cx.const_kind(constant));
            list.extend(constants.filter_map(|kind| if let ConstKind::Metadata(md) = kind { Some(md) } else { None }));
        }
    }
    for record in body.all_records().map(|record| body.record(record)) {
        list.push(record.variable);
        list.extend(record.loc.map(Md::from));
    }
}
