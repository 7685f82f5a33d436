//! How an internal function may have been fitted to its callers: what it assumes of its arguments, and which
//! parameters and results it has lost.
//!
//! This is guesswork, so it can only show that two functions agree. A difference must show in a caller.

use planish_ir::{Body, Const, Global};

use crate::Program;
use crate::code::Code;

/// The most ways of matching parameters that are tried.
const MAX_GUESSES: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Fitting {
    /// For each of the target's parameters, the source's that it stands for.
    pub(super) kept: Vec<usize>,
    /// For each of the source's parameters, the constant that every call passes, if there is one.
    pub(super) constants: Vec<Option<Const>>,
    /// Where the target's result starts among the words of the source's; `None` if it gives none that is of use.
    pub(super) result: Option<usize>,
}

/// The likeliest fittings, given the functions that call the source.
pub(super) fn guess(programs: [&Program; 2], functions: [Global; 2], callers: &[Global]) -> Vec<Fitting> {
    let found = [0, 1].map(|side| programs[side].body(functions[side]).zip(programs[side].code(functions[side]).ok()));
    let [Some((source, source_code)), Some((target, target_code))] = found else { return Vec::new() };
    let constants = constant_arguments(programs[0], source, callers);
    let is_alike = |old: usize, new: usize| {
        let names = [(source, old), (target, new)].map(|(body, index)| body.cx().str(body.name(body.arg(index))));
        source_code.parameters[old].shape.parts == target_code.parameters[new].shape.parts
            && (names[0] == names[1] || names[0].is_empty() || names[1].is_empty())
    };
    // Parameters keep their order, and those that were constant are the likeliest to be gone.
    let (old_count, new_count) = (source.args().len(), target.args().len());
    let mut partial = vec![Vec::<usize>::new()];
    for new in 0..new_count {
        let mut longer = Vec::new();
        for kept in &partial {
            let candidates = kept.last().map_or(0, |last| last + 1)..(old_count + new + 1).saturating_sub(new_count);
            longer.extend(candidates.filter(|&old| is_alike(old, new)).map(|old| [kept, &[old][..]].concat()));
        }
        longer.sort_by_key(|kept| kept.iter().filter(|&&old| constants[old].is_some()).count());
        longer.truncate(MAX_GUESSES);
        partial = longer;
    }
    let results = result_places(source_code, target_code, target);
    let fittings = partial.into_iter().flat_map(|kept| results.iter().map(move |&result| (kept.clone(), result)));
    fittings.take(MAX_GUESSES).map(|(kept, result)| Fitting { kept, constants: constants.clone(), result }).collect()
}

fn constant_arguments(program: &Program, callee: &Body, callers: &[Global]) -> Vec<Option<Const>> {
    let mut constants: Option<Vec<Option<Const>>> = None;
    for body in callers.iter().filter_map(|&caller| program.body(caller)) {
        let calls = body.all_insts().filter_map(|inst| body.call(inst));
        for call in calls
            .filter(|call| call.direct_callee() == Some(callee.function()) && call.info.signature == callee.signature())
        {
            let known = constants.get_or_insert_with(|| call.args().map(|arg| arg.as_const()).collect());
            known.iter_mut().zip(call.args()).for_each(|(known, arg)| *known = known.filter(|&it| arg == it));
        }
    }
    let mut constants = constants.unwrap_or_default();
    constants.resize(callee.args().len(), None);
    constants
}

fn result_places(source: &Code, target: &Code, target_body: &Body) -> Vec<Option<usize>> {
    let is_useless = |ret| {
        let value = target_body.operands(ret).next();
        value.is_none_or(|it| it.as_const().is_some_and(|it| target_body.cx().is_undef_or_poison(it)))
    };
    if target_body.returns().all(is_useless) {
        return vec![None];
    }
    let [old, new] = [source, target].map(|code| code.result.scalars().collect::<Vec<_>>());
    let is_same = |window: &&[(usize, crate::value::Scalar)]| window.iter().zip(&new).all(|(old, new)| old.1 == new.1);
    old.windows(new.len().max(1)).filter(is_same).map(|window| Some(window[0].0)).collect()
}
