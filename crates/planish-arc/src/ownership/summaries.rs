//! What each function may release, and which of its parameters every caller keeps alive.
//!
//! Both are optimistic fixed points, so recursion needs no special case.

use planish_ir::{Global, GlobalUser, GlobalUses, Module};
use rustc_hash::FxHashMap;

use super::has_trackable_counts;
use super::held_counts::{Effect, HeldCounts, Kind, Site};
use super::owners::Owners;

/// The facts about each function with a body, in the order of the module.
pub(super) struct Summaries {
    numbers: FxHashMap<Global, usize>,
    /// Whether a call may leave some count lower than it found it, even for a moment.
    may_release: Vec<bool>,
    borrowed: Vec<Vec<bool>>,
}

impl Summaries {
    /// `borrowed` has the [`candidates`] for the same functions.
    pub(super) fn new(module: &Module, functions: &[HeldCounts], borrowed: Vec<Vec<bool>>) -> Self {
        let numbers = functions.iter().map(|held_counts| held_counts.function).zip(0..).collect();
        let mut summaries = Self { numbers, may_release: vec![false; functions.len()], borrowed };
        summaries.find_releases(module, functions);
        summaries.find_borrowed(module, functions);
        summaries
    }

    /// The number of a function with a body.
    pub(super) fn number(&self, function: Global) -> usize {
        self.numbers[&function]
    }

    /// Which parameters of `function` every caller keeps alive until it returns. Those past the end are not.
    pub(super) fn borrowed(&self, function: Global) -> &[bool] {
        self.numbers.get(&function).map_or(&[], |&number| &self.borrowed[number])
    }

    /// Whether `site` may free an object, given which of its function's counts stay.
    pub(super) fn may_decrement(&self, site: &Site, is_needed: &[bool]) -> bool {
        match site.effect {
            Effect::None => false,
            Effect::OfCallee(callee) => self.numbers.get(&callee).is_none_or(|&number| self.may_release[number]),
            Effect::MayRelease => site.releases.is_none_or(|count| is_needed[count]),
        }
    }

    /// A function that releases only what it has retained frees nothing, whether or not those calls go.
    fn find_releases(&mut self, module: &Module, functions: &[HeldCounts]) {
        let (mut callers, mut pending) = (vec![Vec::new(); functions.len()], Vec::new());
        for (number, held_counts) in functions.iter().enumerate() {
            let is_known = module.has_exact_definition(held_counts.function)
                && module.body(held_counts.function).is_some_and(|body| has_trackable_counts(module, body));
            let is_harmless = |site: &Site| match site.effect {
                Effect::None => true,
                Effect::OfCallee(callee) => {
                    let Some(&callee) = self.numbers.get(&callee) else { return false };
                    callers[callee].push(number);
                    true
                }
                Effect::MayRelease => site.releases.is_some_and(|count| held_counts.counts[count].kind == Kind::Pair),
            };
            if !(is_known && held_counts.sites.iter().all(is_harmless)) {
                pending.push(number);
            }
        }
        while let Some(number) = pending.pop() {
            self.may_release[number] = true;
            pending.append(&mut callers[number]);
        }
    }

    fn find_borrowed(&mut self, module: &Module, functions: &[HeldCounts]) {
        let (mut pending, mut is_pending): (Vec<_>, _) = ((0..functions.len()).collect(), vec![true; functions.len()]);
        while let Some(caller) = pending.pop() {
            is_pending[caller] = false;
            let held_counts = &functions[caller];
            let Some(body) = module.body(held_counts.function) else { continue };
            let borrowed = self.borrowed[caller].clone();
            let owners = Owners { symbols: module, body, held_counts, borrowed: &borrowed };
            for site in &held_counts.sites {
                let Some(&callee) = site.callee.and_then(|callee| self.numbers.get(&callee)) else { continue };
                for (index, is_borrowed) in self.borrowed[callee].iter_mut().enumerate() {
                    if *is_borrowed && !owners.keep_alive(body.operand(site.inst, index), site, None, &mut |_| {}) {
                        *is_borrowed = false;
                        if !std::mem::replace(&mut is_pending[callee], true) {
                            pending.push(callee);
                        }
                    }
                }
            }
        }
    }
}

/// For each function with a body, the parameters that could be borrowed.
pub(super) fn candidates(module: &Module) -> Vec<Vec<bool>> {
    let uses = module.global_uses();
    module.bodies().map(|body| pointer_params(module, &uses, body.function())).collect()
}

/// The pointer parameters of `function`, if only direct calls in this module can reach it.
fn pointer_params(module: &Module, uses: &GlobalUses, function: Global) -> Vec<bool> {
    let is_local = module.global(function).linkage.is_local();
    let Some(body) = module.body(function).filter(|body| is_local && has_trackable_counts(module, body)) else {
        return Vec::new();
    };
    let is_call = |user: &GlobalUser| {
        let GlobalUser::Operand(caller, operand) = *user else { return false };
        module.body(caller).filter(|caller| has_trackable_counts(module, caller)).is_some_and(|caller| {
            let call = caller.call(operand.user);
            call.is_some_and(|call| call.callee == function && call.info.signature == body.signature())
                && operand.index + 1 == caller.operands(operand.user).len()
        })
    };
    if uses.of(function).iter().all(is_call) {
        body.args().map(|arg| body.ty(arg).is_ptr()).collect()
    } else {
        Vec::new()
    }
}
