//! Sharing out the lists of a compile unit, so that each variable and type in them is described once.

use planish_ir::{Field, Global, Md, MdKind, Module, NodeKind};
use rustc_hash::FxHashSet;

/// What the code generator describes whether or not any code refers to it.
const LISTS: [Field; 4] = [Field::Enums, Field::RetainedTypes, Field::Imports, Field::Macros];

pub(super) struct CompileUnits {
    /// Each unit, with the descriptions of its variables.
    units: Vec<(Md, Vec<Md>)>,
    /// The descriptions that belong to a variable. The others are of constants, or of what was optimized out.
    attached: FxHashSet<Md>,
    is_first_part: bool,
}

impl CompileUnits {
    pub(super) fn new(module: &Module) -> Self {
        let with_variables = |&unit: &Md| {
            let list =
                unit.as_kind(module, NodeKind::CompileUnit)?.get(Field::Globals).and_then(|it| it.as_tuple(module));
            Some((unit, list.into_iter().flat_map(|list| list.operands()).flatten().collect()))
        };
        let units = module.named_nodes("llvm.dbg.cu").iter().filter_map(with_variables).collect();
        Self { units, attached: descriptions(module, module.globals()), is_first_part: true }
    }

    /// Call this for each part in turn, with what it defines.
    pub(super) fn narrow_to(&mut self, module: &Module, defined: &[Global]) {
        let (own, is_first_part) = (descriptions(module, defined), std::mem::take(&mut self.is_first_part));
        let belongs = |variable: &Md| own.contains(variable) || is_first_part && !self.attached.contains(variable);
        for (unit, variables) in &self.units {
            let unit = unit.as_node(module).expect("a unit is a node");
            let kept: Vec<Md> = variables.iter().copied().filter(belongs).collect();
            unit.set(Field::Globals, (!kept.is_empty()).then(|| module.md_tuple(kept)));
            if !is_first_part {
                LISTS.into_iter().for_each(|list| unit.set(list, None));
            }
        }
    }
}

fn descriptions(module: &Module, globals: &[Global]) -> FxHashSet<Md> {
    let variables = globals.iter().map(|&global| module.global(global)).filter(|data| data.as_variable().is_some());
    let attachments = variables.flat_map(|data| data.attachments.iter(module));
    attachments.filter(|&(kind, _)| kind == MdKind::DBG).map(|(_, description)| description).collect()
}
