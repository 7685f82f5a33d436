//! Variables with `appending` linkage, such as `llvm.global_ctors` and `llvm.used`.

use planish_ir::{Const, Context, Global, GlobalData};
use rustc_hash::FxHashMap;

use super::program::{Origin, Program};
use super::selection::{Chosen, Rules, Selection};
use super::{LinkError, Result};

/// The elements of each list so far.
#[derive(Default)]
pub(super) struct Lists(FxHashMap<Global, Vec<Const>>);

/// A list whose elements are not spelled out is refused above this length.
const MAX_IMPLICIT_LENGTH: u64 = 1 << 20;

impl Lists {
    /// If `global` is a list, makes all its elements the initializer in `data`.
    pub fn complete(&self, cx: &Context, global: Global, data: &mut GlobalData) {
        let (Some(elements), Some(array)) = (self.0.get(&global), cx.as_array(data.value_type)) else { return };
        data.value_type = cx.array_type(array.element, elements.len() as u64);
        let initializer = cx.aggregate(data.value_type, elements);
        data.as_variable_mut().expect("a list is a variable").initializer = Some(initializer);
    }
}

/// The elements that `list` has in its input.
pub(super) fn elements(program: &Program, list: Origin) -> Result<Vec<Const>> {
    let (cx, data) = (program.module.cx(), &program.symbol(list).data);
    let read = || {
        let (initializer, array) = (data.as_variable()?.initializer?, cx.as_array(data.value_type)?);
        let len =
            Some(array.len).filter(|&len| len <= MAX_IMPLICIT_LENGTH || !cx.const_operands(initializer).is_empty())?;
        (0..len).map(|index| cx.const_element(initializer, index)).collect::<Option<Vec<_>>>()
    };
    read().ok_or_else(|| {
        let problem = format!("{} has appending linkage, but is not an array of elements", program.name(list));
        LinkError::Invalid(program.unit(list).name().into(), problem)
    })
}

/// For an element of a list of constructors or destructors, the symbol whose definition it is kept or dropped with.
pub(super) fn key(program: &Program, list: Origin, element: Const) -> Option<Origin> {
    let name = program.module.str(program.symbol(list).name);
    if name != "llvm.global_ctors" && name != "llvm.global_dtors" {
        return None;
    }
    program.references_of(list.unit, program.module.const_element(element, 2)?).pop()
}

/// Adds `elements` of `list` to the linked list of its name, and keeps what they refer to.
pub(super) fn append(
    program: &Program,
    selection: &mut Selection,
    rules: &mut impl Rules,
    list: Origin,
    elements: Vec<Const>,
) -> Result<()> {
    let global = program.global(list);
    match selection.get(global).filter(|first| first.is_defined || selection.lists.0.contains_key(&global)) {
        Some(first) => check_agreement(program, first, list)?,
        // It is defined at the end, so that the search for references does not see the elements that were dropped.
        None => selection.choose(global, Chosen { is_defined: false, ..Chosen::new(program, list) }),
    }
    for &element in &elements {
        let referents = program.references_of(list.unit, element);
        referents.into_iter().try_for_each(|referent| rules.refer(program, selection, referent))?;
    }
    selection.lists.0.entry(global).or_default().extend(elements);
    Ok(())
}

/// Fails unless the definition `second` can be appended to `first`.
pub(super) fn check_agreement(program: &Program, first: &Chosen, second: Origin) -> Result<()> {
    let (a, b) = (&first.data, &program.symbol(second).data);
    let element = |data: &GlobalData| program.module.as_array(data.value_type).map(|array| array.element);
    let is_constant = |data: &GlobalData| data.as_variable().map(|variable| variable.constant);
    let differences = [
        (a.linkage != b.linkage, "linkage"),
        (element(a) != element(b), "type of the elements"),
        (is_constant(a) != is_constant(b), "constancy"),
        (a.align != b.align, "alignment"),
        (a.visibility != b.visibility, "visibility"),
        (a.unnamed_addr != b.unnamed_addr, "`unnamed_addr`"),
        (a.section != b.section, "section"),
        (program.symbol(first.origin).addr_space != program.symbol(second).addr_space, "address space"),
    ];
    let Some((_, what)) = differences.iter().find(|(differs, _)| *differs) else { return Ok(()) };
    let problem = format!("they differ in the {what} of the appending variable {}", program.name(second));
    Err(program.conflict(first.origin, second, problem))
}
