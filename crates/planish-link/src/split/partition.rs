//! Which part defines each global.

use planish_ir::{Body, Const, ConstKind, Global, GlobalKind, Linkage, Module, Str};
use rustc_hash::{FxHashMap, FxHashSet};
use union_find::{QuickUnionUf, UnionBySize, UnionFind};

use crate::link::assembly::words;
use crate::link::preserved::USED_LISTS;

pub(super) struct Partition {
    /// The first has the module's assembly and its lists, such as that of the constructors.
    pub(super) parts: Vec<Part>,
    /// The definitions that a part other than their own mentions, in the module's order.
    pub(super) shared: Vec<Global>,
}

#[derive(Default)]
pub(super) struct Part {
    pub(super) defined: Vec<Global>,
    pub(super) mentioned: FxHashSet<Global>,
    /// The sum of each function's [`cost`].
    pub(super) cost: usize,
}

/// What one definition refers to.
#[derive(Default)]
struct References {
    globals: Vec<Global>,
    /// The functions that it holds the addresses of blocks of.
    block_owners: Vec<Global>,
    has_inline_asm: bool,
    /// What the text of that names.
    named_in_asm: Vec<Global>,
}

impl Partition {
    /// Cuts the functions, in their order, into `count` runs of about one cost. Neighbours tend to share types and
    /// callees. Variables follow their first user.
    pub(super) fn new(module: &Module, count: usize, pinned: &[Global]) -> Self {
        let definitions: Vec<Global> =
            module.globals().iter().copied().filter(|&it| !module.is_declaration(it)).collect();
        let references: FxHashMap<Global, References> =
            planish_parallel::map(&definitions, |&global| (global, References::of(module, global)))
                .into_iter()
                .collect();
        let in_metadata = globals_in_metadata(module);
        let mut clusters = Clusters::new(module, &definitions, &references, &in_metadata, pinned);

        let mut members = FxHashMap::<usize, Vec<Global>>::default();
        for &global in &definitions {
            members.entry(clusters.of(global)).or_default().push(global);
        }
        let cost = |global: &Global| module.body(*global).map_or(0, cost);
        let has_code: FxHashSet<usize> = module.bodies().map(|body| clusters.of(body.function())).collect();
        let mut seeds = vec![clusters.first()];
        seeds.extend(module.bodies().map(|body| clusters.of(body.function())));

        let mut runs = Runs { count, index: 0, filled: 0, left: definitions.iter().map(cost).sum() };
        let mut part_of = FxHashMap::<Global, usize>::default();
        for seed in seeds {
            let Some(cluster) = members.get(&seed) else { continue };
            let (part, mut pending) = (runs.place(cluster.iter().map(cost).sum()), vec![seed]);
            while let Some(cluster) = pending.pop() {
                for global in members.remove(&cluster).unwrap_or_default() {
                    part_of.insert(global, part);
                    let used = references[&global].globals.iter().map(|&used| clusters.of(used));
                    pending.extend(used.filter(|cluster| !has_code.contains(cluster)));
                }
            }
        }

        let part_of = |global: Global| part_of.get(&global).copied().unwrap_or(0);
        let mut parts: Vec<Part> = (0..count).map(|_| Part::default()).collect();
        for &global in &definitions {
            let part = &mut parts[part_of(global)];
            part.defined.push(global);
            part.cost += cost(&global);
            part.mentioned.extend(&references[&global].globals);
        }
        let mut shared = FxHashSet::default();
        for (index, part) in parts.iter_mut().enumerate() {
            // Any part may turn out to reach that metadata.
            part.mentioned.extend(&in_metadata);
            shared.extend(part.mentioned.iter().copied().filter(|&global| part_of(global) != index));
        }
        // There may be fewer clusters than runs.
        let mut index = 0..;
        parts.retain(|part| index.next() == Some(0) || !part.defined.is_empty());
        let is_shared = |global: &Global| shared.contains(global) && !clusters.pinned.contains(global);
        Self { parts, shared: definitions.into_iter().filter(is_shared).collect() }
    }
}

/// About how long LLVM takes to generate the code of `body`, where an instruction of a small function takes 1.
fn cost(body: &Body) -> usize {
    /// Each of the code generator's passes starts afresh for each function.
    const PER_FUNCTION: usize = 12;
    /// Live ranges grow with the function. By this size, an instruction costs a third more.
    const LARGE: usize = 5_000;
    let size = body.inst_count();
    PER_FUNCTION + size + size * size.min(LARGE) / (3 * LARGE)
}

/// Cuts a sequence into runs of about one cost.
struct Runs {
    count: usize,
    /// The current run, and its cost so far.
    index: usize,
    filled: usize,
    /// The cost of that run and of those after it.
    left: usize,
}

impl Runs {
    /// The run for the next item. A run ends where it is nearest to its share of what is left.
    fn place(&mut self, cost: usize) -> usize {
        let share = self.left / (self.count - self.index);
        if self.filled > 0 && self.filled + cost / 2 > share && self.index + 1 < self.count {
            self.left -= std::mem::take(&mut self.filled);
            self.index += 1;
        }
        self.filled += cost;
        self.index
    }
}

fn globals_in_metadata(module: &Module) -> Vec<Global> {
    let (mut globals, mut seen) = (FxHashSet::default(), FxHashSet::default());
    module.map_metadata_constants(|constant| {
        module.for_each_global_in(constant, &mut seen, |global| _ = globals.insert(global));
        Some(constant)
    });
    globals.into_iter().collect()
}

/// The globals whose names are words of `assembly`.
fn named_in<'a>(assembly: &'a [u8], module: &'a Module) -> impl Iterator<Item = Global> + 'a {
    words(assembly).filter_map(|word| module.global_named(word))
}

impl References {
    fn of(module: &Module, global: Global) -> Self {
        let mut pending: Vec<Const> = module.global(global).constants().collect();
        if let Some(body) = module.body(global) {
            let operands = body.all_insts().flat_map(|inst| body.operands(inst));
            let debug_operands = body.all_records().flat_map(|record| body.record_operands(record));
            pending.extend(operands.chain(debug_operands).filter_map(|value| value.as_const()));
        }
        let (mut found, mut seen) = (Self::default(), FxHashSet::default());
        while let Some(constant) = pending.pop() {
            let kind = module.const_kind(constant);
            if let ConstKind::InlineAsm(asm) = kind {
                found.has_inline_asm = true;
                found.named_in_asm.extend(named_in(module.str(asm.template), module));
            }
            if !module.mentions_global(constant) || !seen.insert(constant) {
                continue;
            }
            if let ConstKind::BlockAddress(function) = kind {
                found.block_owners.push(function);
            }
            found.globals.extend(module.named_global(constant));
            pending.extend(module.const_operands(constant));
        }
        found
    }
}

/// The sets of definitions that must be in one object.
struct Clusters {
    /// By [`Global::index`], and then one more for the first part.
    sets: QuickUnionUf<UnionBySize>,
    /// What stays with its users: the local symbols that assembly may name, which cannot be renamed, and the caller's.
    pinned: FxHashSet<Global>,
}

impl Clusters {
    fn new(
        module: &Module,
        definitions: &[Global],
        references: &FxHashMap<Global, References>,
        in_metadata: &[Global],
        pinned: &[Global],
    ) -> Self {
        let first = module.global_capacity();
        let mut sets = QuickUnionUf::new(first + 1);
        let lists = USED_LISTS.into_iter().filter_map(|name| module.global_named(name));
        let listed = lists.filter_map(|list| references.get(&list)).flat_map(|list| list.globals.iter().copied());
        let in_inline_asm = references.values().flat_map(|refs| refs.named_in_asm.iter().copied());
        let listed = listed.chain(in_inline_asm).chain(named_in(&module.asm, module));
        let listed = listed.filter(|&global| module.global(global).linkage.is_local());
        let pinned: FxHashSet<Global> = listed.chain(pinned.iter().copied()).collect();
        let is_pinned_anywhere = in_metadata.iter().any(|global| pinned.contains(global));
        // The module's assembly may define one of these as a label that no other object can see.
        let labels: FxHashSet<Global> = named_in(&module.asm, module).filter(|&it| module.is_declaration(it)).collect();
        let associated = module.md_kind("associated");

        for local in named_in(&module.asm, module).filter(|global| pinned.contains(global)) {
            sets.union(local.index(), first);
        }
        let [mut comdats, mut sections]: [FxHashMap<Str, Global>; 2] = Default::default();
        for &global in definitions {
            let (data, refs) = (module.global(global), &references[&global]);
            let is_list = data.linkage == Linkage::Appending;
            let needs_targets = is_list || matches!(data.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_));
            let targets = refs.globals.iter().filter(|&used| needs_targets || pinned.contains(used));
            let targets = targets.chain(refs.named_in_asm.iter().filter(|named| pinned.contains(named)));
            let leader = data.comdat.map(|comdat| *comdats.entry(comdat.name).or_insert(global));
            // A program may read a section as an array, whose order holds only within one object.
            let is_entry = data.as_variable().is_some() && !data.section.is_empty();
            let first_entry = is_entry.then(|| *sections.entry(data.section).or_insert(global));
            // The linker keeps its section if it keeps that of the other.
            let keeper = data
                .attachments
                .get(module, associated)
                .and_then(|node| node.as_tuple(module)?.operand(0)?.as_const()?.as_global());
            for other in targets.chain(&refs.block_owners).chain(&leader).chain(&first_entry).chain(&keeper) {
                sets.union(global.index(), other.index());
            }
            // Inline assembly may use the macros and labels of the module's.
            let needs_asm =
                refs.has_inline_asm && !module.asm.is_empty() || refs.globals.iter().any(|used| labels.contains(used));
            if is_list || is_pinned_anywhere || needs_asm {
                sets.union(global.index(), first);
            }
        }
        Self { sets, pinned }
    }

    fn of(&mut self, global: Global) -> usize {
        self.sets.find(global.index())
    }

    fn first(&mut self) -> usize {
        self.sets.find(self.sets.size() - 1)
    }
}
