//! Choosing among the comdats of one name.

use planish_ir::{Comdat, ComdatSelection, GlobalData, Str};

use super::Result;
use super::program::{Origin, Program};
use super::selection::Selection;

/// Whose members are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Winner {
    Old,
    New,
    Both,
}

/// An alias belongs to the comdat of its aliasee.
pub(super) fn comdat_of(program: &Program, origin: Origin) -> Option<Comdat> {
    program.symbol(program.object_of(origin)?).data.comdat
}

/// Compares the comdat of the member `new` with the one of that name so far, of which `old` is a member.
pub(super) fn choose(
    program: &Program,
    selection: &Selection,
    name: Str,
    (old, old_kind): (Origin, ComdatSelection),
    (new, new_kind): (Origin, ComdatSelection),
) -> Result<Winner> {
    use ComdatSelection::*;
    let conflict =
        |problem| program.conflict(old, new, format_args!("the comdat ${} {problem}", program.module.str(name)));
    let kind = match (old_kind, new_kind) {
        (Any, Any) => return Ok(Winner::Old),
        (NoDeduplicate, NoDeduplicate) => return Ok(Winner::Both),
        (Any, Largest) | (Largest, Any) => Largest,
        _ if old_kind == new_kind => old_kind,
        _ => return Err(conflict(format!("is `{old_kind}` in one and `{new_kind}` in the other"))),
    };
    // The other kinds compare the variables that the comdats are named after.
    let variable = |leader: Option<Origin>| {
        let data = &program.symbol(program.object_of(leader?)?).data;
        data.as_variable().is_some().then_some(data)
    };
    let named = |unit| program.origins_in(unit).find(|&origin| program.symbol(origin).name == name);
    let global = program.by_name.get(&name).copied();
    let old_leader = global.and_then(|global| selection.get(global)).map(|chosen| chosen.origin);
    let new_leader = global.and_then(|global| program.origin_in(new.unit, global));
    let (Some(ours), Some(theirs)) =
        (variable(old_leader.or_else(|| named(old.unit))), variable(new_leader.or_else(|| named(new.unit))))
    else {
        return Err(conflict(format!("is `{kind}`, but is not named after a variable")));
    };
    let size = |data: &GlobalData| program.module.alloc_size(data.value_type).fixed();
    match kind {
        Largest if size(theirs) > size(ours) => Ok(Winner::New),
        SameSize if size(theirs) != size(ours) => Err(conflict("is `samesize`, but their sizes differ".into())),
        ExactMatch if !theirs.constants().eq(ours.constants()) => {
            Err(conflict("is `exactmatch`, but their contents differ".into()))
        }
        _ => Ok(Winner::Old),
    }
}
