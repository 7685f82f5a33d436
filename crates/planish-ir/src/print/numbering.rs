//! The numbers that a module's text gives to `@7`, `%7`, `#7` and `!7`, from one walk in LLVM's order.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::locals::Locals;
use super::printer::Spellings;
use super::type_finder::named_structs;
use crate::{
    Attachments, AttrSet, Body, Const, ConstKind, Context, Global, GlobalKind, Md, MdData, Module, RecordKind, Type,
    Value,
};

/// The kinds of global, in the order in which the text groups them.
pub(super) const SECTIONS: [fn(&GlobalKind) -> bool; 4] = [
    |kind| matches!(kind, GlobalKind::Variable(_)),
    |kind| matches!(kind, GlobalKind::Alias(_)),
    |kind| matches!(kind, GlobalKind::IFunc(_)),
    |kind| matches!(kind, GlobalKind::Function(_)),
];

/// Numbers for some of the things that have a dense index. Each is stored plus one.
#[derive(Default)]
pub(super) struct Numbers(Vec<u32>);

impl Numbers {
    #[inline]
    pub(super) fn number(&self, index: usize) -> Option<u32> {
        self.0.get(index)?.checked_sub(1)
    }

    /// Returns false, and does nothing, if `index` has a number already.
    #[inline]
    fn assign(&mut self, index: usize, number: usize) -> bool {
        if index >= self.0.len() {
            self.0.resize(index + 1, 0);
        }
        let is_new = self.0[index] == 0;
        if is_new {
            self.0[index] = number as u32 + 1;
        }
        is_new
    }
}

/// What all the threads that print a module share.
#[derive(Default)]
pub(super) struct Numbering {
    /// Whether it follows an earlier numbering.
    pub(super) is_steady: bool,
    /// The globals of each of the [`SECTIONS`].
    pub(super) sections: [Vec<Global>; 4],
    pub(super) unnamed_globals: FxHashMap<Global, u32>,
    /// The structs to define: those with a number, then those with a name.
    pub(super) structs: Vec<Type>,
    pub(super) unnamed_structs: FxHashMap<Type, u32>,
    pub(super) attr_groups: Numbers,
    pub(super) attr_group_order: Vec<AttrSet>,
    nodes: Numbers,
    locations: Numbers,
    pub(super) metadata_order: Vec<Md>,
    /// The spelling of the block that each `blockaddress` names.
    pub(super) block_addresses: FxHashMap<Const, Vec<u8>>,

    pub(super) global_spellings: Spellings,
    pub(super) struct_spellings: Spellings,
    pub(super) attr_spellings: Spellings,
    pub(super) attr_comments: Spellings,
    pub(super) expression_spellings: Spellings,

    /// Metadata yet to number, the next one last.
    pending: Vec<Md>,
}

impl Numbering {
    pub(super) fn new(module: &Module) -> Self {
        let (mut numbering, mut structs) =
            planish_parallel::join(|| Self::without_structs(module), || named_structs(module));
        let is_unnamed = |ty: &Type| module.struct_name(*ty).is_some_and(|name| name.is_empty());
        structs.sort_by_key(|ty| !is_unnamed(ty));
        numbering.unnamed_structs = structs.iter().copied().take_while(is_unnamed).zip(0..).collect();
        let last_struct = structs.iter().filter_map(|ty| ty.struct_index()).max();
        numbering.struct_spellings = Spellings::with_len(last_struct.map_or(0, |last| last + 1));
        numbering.structs = structs;
        numbering
    }

    /// Whatever has a number in `earlier` keeps it, and the rest get those after its last.
    pub(super) fn following(module: &Module, earlier: &Self) -> Self {
        let mut numbering = Self { is_steady: true, ..Self::new(module) };
        (numbering.nodes, numbering.locations, numbering.attr_groups) = Default::default();
        let known = |md| earlier.metadata_number(md);
        for (number, md) in keep_numbers(&mut numbering.metadata_order, earlier.metadata_order.len(), known) {
            numbering.assign_metadata(md, number);
        }
        let known = |attrs: AttrSet| earlier.attr_groups.number(attrs.index());
        for (number, attrs) in keep_numbers(&mut numbering.attr_group_order, earlier.attr_group_order.len(), known) {
            numbering.attr_groups.assign(attrs.index(), number);
        }
        keep_numbers_in(&mut numbering.unnamed_globals, &earlier.unnamed_globals);
        keep_numbers_in(&mut numbering.unnamed_structs, &earlier.unnamed_structs);
        for body in module.bodies() {
            numbering.add_block_addresses(body);
        }
        numbering
    }

    fn without_structs(module: &Module) -> Self {
        let counts = module.metadata_counts();
        let sections = SECTIONS.map(|section| {
            module.globals().iter().copied().filter(|&global| section(&module.global(global).kind)).collect::<Vec<_>>()
        });
        let unnamed = sections.iter().flatten().copied().filter(|&global| module.global_name(global).is_empty());
        let mut numbering = Numbering {
            unnamed_globals: unnamed.zip(0..).collect(),
            nodes: Numbers(vec![0; counts.nodes]),
            locations: Numbers(vec![0; counts.locations]),
            global_spellings: Spellings::with_len(module.global_capacity()),
            attr_spellings: Spellings::with_len(module.attr_set_capacity()),
            attr_comments: Spellings::with_len(module.attr_set_capacity()),
            expression_spellings: Spellings::with_len(counts.expressions),
            ..Numbering::default()
        };

        let [data @ .., functions] = &sections;
        for data in data.iter().flatten().map(|&global| module.global(global)) {
            numbering.add_attachments(module, data.attachments);
            numbering.add_attr_group(data.as_variable().map_or(AttrSet::EMPTY, |variable| variable.attrs));
        }
        for &md in module.named_metadata.iter().flat_map(|named| &named.nodes) {
            numbering.add_metadata(module, md);
        }
        for &function in functions {
            numbering.add_attr_group(module.function_attrs(function).function(module));
        }
        for &function in functions {
            numbering.add_attachments(module, module.global(function).attachments);
            if let Some(body) = module.body(function) {
                numbering.add_body(body);
            }
        }
        Numbering { sections, ..numbering }
    }

    /// The `N` of `!N`.
    #[inline]
    pub(super) fn metadata_number(&self, md: Md) -> Option<u32> {
        match md.data() {
            MdData::Node(index) => self.nodes.number(index),
            MdData::Loc(loc) => self.locations.number(loc.index()),
            _ => None,
        }
    }

    fn add_body(&mut self, body: &Body) {
        let cx = body.cx();
        for inst in body.all_insts() {
            for record in body.records_before(inst) {
                let data = body.record(record);
                let mut operands = body.record_operands(record);
                self.add_operands(cx, operands.next());
                self.add_metadata(cx, data.variable);
                if let RecordKind::Assign { id, .. } = data.kind {
                    self.add_metadata(cx, id);
                    self.add_operands(cx, operands);
                }
                if let Some(loc) = data.loc {
                    self.add_metadata(cx, loc.into());
                }
            }
            if let Some(info) = body.op(inst).call_info() {
                self.add_attr_group(info.attrs.function(cx));
                self.add_operands(cx, body.operands(inst));
            }
            if let Some(loc) = body.loc(inst) {
                self.add_metadata(cx, loc.into());
            }
            self.add_attachments(cx, body.attachments(inst));
        }
        self.add_block_addresses(body);
    }

    fn add_block_addresses(&mut self, body: &Body) {
        if body.all_addresses().next().is_some() {
            let mut locals = Locals::default();
            locals.fill(body, self.is_steady);
            self.block_addresses.extend(locals.addresses().map(|(address, block)| (address, block.to_vec())));
        }
    }

    #[inline]
    fn add_operands(&mut self, cx: &Context, operands: impl IntoIterator<Item = Value>) {
        for constant in operands.into_iter().filter_map(Value::as_const) {
            if constant.as_global().is_none()
                && constant.as_small_int().is_none()
                && let ConstKind::Metadata(md) = cx.const_kind(constant)
            {
                self.add_metadata(cx, md);
            }
        }
    }

    #[inline]
    fn add_attr_group(&mut self, attrs: AttrSet) {
        if !attrs.is_empty() && self.attr_groups.assign(attrs.index(), self.attr_group_order.len()) {
            self.attr_group_order.push(attrs);
        }
    }

    #[inline]
    fn add_attachments(&mut self, cx: &Context, attachments: Attachments) {
        attachments.iter(cx).for_each(|(_, md)| self.add_metadata(cx, md));
    }

    /// Numbers `root` and all that it reaches, each before what it refers to.
    #[inline]
    fn add_metadata(&mut self, cx: &Context, root: Md) {
        if self.metadata_number(root).is_none() {
            self.add_new_metadata(cx, root);
        }
    }

    /// Returns false, and does nothing, if `md` has a number already or needs none.
    #[inline]
    fn assign_metadata(&mut self, md: Md, number: usize) -> bool {
        match md.data() {
            MdData::Node(index) => self.nodes.assign(index, number),
            MdData::Loc(loc) => self.locations.assign(loc.index(), number),
            _ => false,
        }
    }

    fn add_new_metadata(&mut self, cx: &Context, root: Md) {
        let mut next = Some(root);
        while let Some(md) = next {
            if self.assign_metadata(md, self.metadata_order.len()) {
                self.metadata_order.push(md);
                let start = self.pending.len();
                md.for_each_reference(cx, |reference| {
                    if reference.is_node_like() && self.metadata_number(reference).is_none() {
                        self.pending.push(reference);
                    }
                });
                self.pending[start..].reverse();
            }
            next = self.pending.pop();
        }
    }
}

/// Gives each of `items` its `known` number, or else the next from `first_free`, and sorts them by those.
fn keep_numbers<T: Copy>(items: &mut Vec<T>, first_free: usize, known: impl Fn(T) -> Option<u32>) -> Vec<(usize, T)> {
    let mut free = first_free..;
    let number = |&item: &T| Some((known(item).map(|number| number as usize).or_else(|| free.next())?, item));
    let mut numbered: Vec<(usize, T)> = items.iter().filter_map(number).collect();
    numbered.sort_unstable_by_key(|&(number, _)| number);
    *items = numbered.iter().map(|&(_, item)| item).collect();
    numbered
}

fn keep_numbers_in<T: Copy + Eq + Hash>(numbers: &mut FxHashMap<T, u32>, earlier: &FxHashMap<T, u32>) {
    let mut items: Vec<T> = numbers.keys().copied().collect();
    items.sort_unstable_by_key(|item| numbers[item]);
    let numbered = keep_numbers(&mut items, earlier.len(), |item| earlier.get(&item).copied());
    numbers.extend(numbered.into_iter().map(|(number, item)| (item, number as u32)));
}
