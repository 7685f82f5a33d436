//! Comparing functions after passes that may have looked across them.
//!
//! Each function is first compared alone, which blames a wrong callee on itself and not on its callers. If that shows
//! a difference that inlining or facts about the module could explain, the comparison is repeated with callees run.
//! An internal function may also have been fitted to its callers, so a difference in one must show in a caller too.

use planish_ir::{Body, Global, Symbols, print};
use rayon::prelude::*;

use super::report::{Report, Setting, Verdict};
use super::search::{Task, search, search_for_witness};
use super::uses::Uses;
use super::{CompareOptions, Scope, Sides, fitting};
use crate::Program;

/// The most callers that a function is run from, and that are looked at to find those.
const MAX_CALLERS: (usize, usize) = (2, 6);

/// The global of `to` that stands for `global` of `from`.
pub(super) fn namesake(from: &Symbols, to: &Symbols, global: Global) -> Option<Global> {
    if std::ptr::eq(from.cx(), to.cx()) {
        return to.contains(global).then_some(global);
    }
    if !from.global_name(global).is_empty() {
        return to.global_named(from.str(from.global_name(global)));
    }
    let is_unnamed = |symbols: &Symbols, global: Global| symbols.global_name(global).is_empty();
    let is_function = |symbols: &Symbols, global: Global| symbols.global(global).as_function().is_some();
    let is_alike = |symbols: &Symbols, other: Global| {
        is_unnamed(symbols, other) && is_function(symbols, other) == is_function(from, global)
    };
    let is_constant = from.global(global).as_variable().is_some_and(|variable| variable.constant);
    let number = from
        .globals()
        .iter()
        .filter(|&&other| !is_constant && is_alike(from, other))
        .position(|&other| other == global)?;
    to.globals().iter().copied().filter(|&other| is_alike(to, other)).nth(number)
}

/// The functions that both programs have a body for, in the order of the first.
pub fn common_functions(before: &Program, after: &Program) -> Vec<[Global; 2]> {
    let defined = before.symbols().functions().filter(|&function| before.body(function).is_some());
    let pairs = defined.filter_map(|function| Some([function, namesake(before.symbols(), after.symbols(), function)?]));
    pairs.filter(|&[_, function]| after.body(function).is_some()).collect()
}

/// Compares each of `functions`, in parallel, allowing for anything that a module pass may do.
pub fn compare_functions(
    before: &Program,
    after: &Program,
    functions: &[[Global; 2]],
    options: &CompareOptions,
) -> Vec<Report> {
    let comparison = ModuleComparison { sides: Sides { programs: [before, after], scope: Scope::Module, options } };
    functions.par_iter().with_max_len(1).map(|&pair| comparison.compare(pair)).collect()
}

struct ModuleComparison<'p> {
    sides: Sides<'p>,
}

impl ModuleComparison<'_> {
    fn uses(&self, side: usize) -> &Uses {
        Uses::of(self.sides.programs[side])
    }

    /// Whether a pass can have known all the calls of the target's `function`.
    fn has_known_callers(&self, function: Global) -> bool {
        self.sides.programs[1].symbols().global(function).linkage.is_local()
            && !self.uses(1).address_taken.contains(&function)
            && self.uses(1).callers.contains_key(&function)
    }

    /// The callee's name and type, for each call in `function` of one that has a body, sorted. Inlining, and most
    /// else that rests on a callee's body, changes this.
    fn defined_callees(&self, side: usize, function: Global) -> Vec<String> {
        let (program, mut callees) = (self.sides.programs[side], Vec::new());
        let (symbols, Some(body)) = (program.symbols(), program.body(function)) else { return callees };
        for callee in body.all_insts().filter_map(|inst| body.call(inst)?.direct_callee()) {
            if !symbols.is_declaration(callee) {
                let ty = print::ty(symbols, symbols.global(callee).value_type);
                callees.push(format!("{} {ty}", print::global_name(symbols, callee)));
            }
        }
        callees.sort_unstable();
        callees
    }

    fn compare(&self, pair: [Global; 2]) -> Report {
        let (has_same_calls, mut witness) =
            (self.defined_callees(0, pair[0]) == self.defined_callees(1, pair[1]), None);
        let task = Task { is_shown: has_same_calls, ..Task::new(pair) };
        let alone = search_for_witness(Sides { scope: Scope::Function, ..self.sides }, task, &mut witness);
        let is_beyond_doubt = has_same_calls && witness.as_ref().is_some_and(|witness| witness.is_self_contained);
        if matches!(alone.verdict, Verdict::Agrees) || is_beyond_doubt && !self.has_known_callers(pair[1]) {
            return alone;
        }
        let with_callees =
            if is_beyond_doubt { alone } else { search_for_witness(self.sides, Task::new(pair), &mut witness) };
        if matches!(with_callees.verdict, Verdict::Agrees) || !self.has_known_callers(pair[1]) {
            return with_callees;
        }
        self.compare_from_callers(pair).or_else(|| self.compare_as_fitted(pair)).unwrap_or(match with_callees.verdict {
            Verdict::Differs(_) => {
                Report::unchecked("it differs only on inputs that its callers were not seen to give it")
            }
            _ => with_callees,
        })
    }

    fn compare_as_fitted(&self, pair: [Global; 2]) -> Option<Report> {
        let callers = self.uses(0).callers.get(&pair[0]).map_or(&[][..], Vec::as_slice);
        for fitting in fitting::guess(self.sides.programs, pair, callers) {
            let report = search(self.sides, Task { fitting: Some(&fitting), is_shown: false, ..Task::new(pair) });
            if matches!(report.verdict, Verdict::Agrees) {
                return Some(Report { setting: Setting::AsFitted, ..report });
            }
        }
        None
    }

    fn compare_from_callers(&self, subject: [Global; 2]) -> Option<Report> {
        let mut callers = self.uses(1).callers[&subject[1]].clone();
        // A small caller is quicker to run, and likelier to get as far as the call.
        callers.sort_by_key(|&caller| self.sides.programs[1].body(caller).map(Body::inst_count));
        let options = CompareOptions { effort: self.sides.options.effort / 2, ..self.sides.options.clone() };
        let (sides, mut agreement, mut searches) = (Sides { options: &options, ..self.sides }, None, 0);
        for index in 0..MAX_CALLERS.1 {
            let Some(&caller) = callers.get(index).filter(|_| searches < MAX_CALLERS.0) else { break };
            let report = self.sides.pair(1, caller)[0]
                .map(|before| search(sides, Task { roots: [before, caller], ..Task::new(subject) }));
            let name = print::global_name(self.sides.programs[1].symbols(), caller).to_string();
            let report = report.map(|report| Report { setting: Setting::FromCaller(name), ..report });
            match report.as_ref().map(|report| &report.verdict) {
                Some(Verdict::Agrees) => {
                    searches += 1;
                    let reached = |report: &Option<Report>| report.as_ref().map(|report| report.coverage.reached);
                    agreement = std::cmp::max_by_key(report, agreement, reached);
                }
                // This caller may have been fitted to its own.
                _ if self.has_known_callers(caller) => {
                    let further: Vec<Global> =
                        self.uses(1).callers[&caller].iter().copied().filter(|it| !callers.contains(it)).collect();
                    callers.extend(further);
                }
                Some(Verdict::Differs(_)) => return report,
                _ => {}
            }
        }
        agreement
    }
}
