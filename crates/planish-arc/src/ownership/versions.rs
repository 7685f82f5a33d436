//! Copies a function for the callers that keep its arguments alive, when its other callers do not.
//!
//! A method is the usual case: the runtime may call it with anything. This only chooses which copy each call goes to.
//! The copies are internal and only called directly, so the [`Summaries`] then prove what they may borrow.

use planish_ir::{AttrKind, Body, Global, Inst, Module, Value, explain, print};
use planish_pass::ModuleCx;
use planish_utils::loops::optimizes_for_size;
use planish_utils::{CloneMap, can_clone_inst, clone_function};

use super::deferred::is_fallback;
use super::held_counts::{Count, HeldCounts, Kind, Site};
use super::owners::{Owner, Owners};
use super::summaries::Summaries;
use super::{has_trackable_counts, needed_counts};

/// The most instructions in a function that is copied.
const MAX_SIZE: usize = 500;

/// The most versions of one function that borrow something.
const MAX_BORROWING: usize = 2;

/// A set of parameters, as bits. Those past the 64th are never in one.
type Params = u64;

/// The first parameter, which in a method is `self`.
const RECEIVER: Params = 1;

/// A direct call of a function of the module.
struct Call {
    inst: Inst,
    callee: usize,
    /// For each argument that can be kept alive, its index, and which parameters of the caller must be for that.
    arguments: Vec<(usize, Params)>,
}

impl Call {
    /// The arguments that are kept alive, if `borrowed` are.
    fn lends(&self, borrowed: Params) -> Params {
        self.arguments.iter().filter(|&&(_, needs)| needs & !borrowed == 0).fold(0, |set, &(index, _)| set | 1 << index)
    }
}

struct Version {
    /// The number of the function that it is a version of.
    of: usize,
    borrowed: Params,
    /// Whether it is the function itself, and not a copy.
    is_original: bool,
    /// For each [`Call`], the version that it goes to.
    targets: Vec<usize>,
}

/// Makes the versions, and redirects the calls. `candidates` is as for the `summaries`. Returns whether there are any.
pub(super) fn make(
    module: &mut Module,
    functions: &[HeldCounts],
    summaries: &Summaries,
    candidates: &[Vec<bool>],
    cx: &mut ModuleCx,
) -> bool {
    let (mut wanted, calls): (Vec<Params>, Vec<Vec<Call>>) =
        module.bodies().zip(functions).map(|(body, held_counts)| study(module, body, held_counts, summaries)).unzip();
    let is_private: Vec<bool> = candidates.iter().map(|params| !params.is_empty()).collect();
    let is_copyable: Vec<bool> = module.bodies().map(|body| is_worth_copying(module, body)).collect();
    pass_wants_to_callers(&mut wanted, &calls, |function| is_private[function] || is_copyable[function]);
    let versions = choose(&calls, &wanted, &is_private, &is_copyable);

    let copy = |version: &Version| {
        let original = functions[version.of].function;
        let name = [&**module.str(module.global_name(original)), b".borrowed"].concat();
        let cloned = if version.is_original { None } else { clone_function(module, original, name).ok() };
        cloned.map_or((original, None), |cloned| (cloned.function, Some(cloned.map)))
    };
    let copies: Vec<(Global, Option<CloneMap>)> = versions.iter().map(copy).collect();
    let made = copies.iter().filter(|(_, map)| map.is_some()).count();
    for (version, (function, map)) in versions.iter().zip(&copies) {
        if made == 0 || !version.is_original && map.is_none() {
            continue;
        }
        module.edit(*function, |body, symbols| {
            for (call, &target) in calls[version.of].iter().zip(&version.targets) {
                let inst = map.as_ref().map_or(call.inst, |map| map.inst(call.inst));
                if let (callee, Some(_)) = copies[target] {
                    explain!(body, inst, "keeps its arguments alive, so calls {}", print::global_name(symbols, callee));
                    body.set_operand(inst, body.operands(inst).len() - 1, callee);
                }
            }
        });
    }
    cx.count("functions copied to borrow their arguments", made);
    made > 0
}

/// The parameters that would spare `body` a count of its own if it could borrow them, and its calls.
fn study(module: &Module, body: &Body, held_counts: &HeldCounts, summaries: &Summaries) -> (Params, Vec<Call>) {
    if !has_trackable_counts(module, body) {
        return (0, Vec::new());
    }
    let all: Vec<bool> = body.args().take(Params::BITS as usize).map(|arg| body.ty(arg).is_ptr()).collect();
    let [alone, borrowing] = [&[][..], &all].map(|borrowed| Owners { symbols: module, body, held_counts, borrowed });
    let needs = |pointer: Value, site: &Site, except: Option<usize>| {
        let results = except.map_or(&[][..], |index| &held_counts.counts[site.held[index].count].results);
        let mut params = 0;
        let mut rely = |owner| {
            if let Owner::Param(index) = owner {
                params |= 1 << index;
            }
        };
        let is_alive = alone.keep_alive_unless(pointer, site, except, results, &mut |_| {})
            || borrowing.keep_alive_unless(pointer, site, except, results, &mut rely);
        is_alive.then_some(params)
    };
    // For each count, the parameters that would make it needless, if any would.
    let could_go = |count: &Count| count.kind != Kind::Unknown && !count.is_autoreleased && !count.retains.is_empty();
    let mut spared_by: Vec<Option<Params>> =
        held_counts.counts.iter().map(|count| could_go(count).then_some(0)).collect();
    let (is_needed, mut calls) = (needed_counts(&borrowing, summaries), Vec::new());
    // A count that only a guard's fallback needs is deferred, which takes no copy.
    let is_common = |site: &&Site| summaries.may_decrement(site, &is_needed) && !is_fallback(module, body, site.inst);
    for site in held_counts.sites.iter().filter(is_common) {
        for (index, held) in site.held.iter().enumerate() {
            let params = &mut spared_by[held.count];
            *params = params.and_then(|params| Some(params | needs(held.object, site, Some(index))?));
        }
        if let Some(callee) = site.callee.and_then(|callee| module.body(callee))
            && let Some(call) = body.call(site.inst).filter(|call| call.info.signature == callee.signature())
        {
            let pointers =
                call.args().take(Params::BITS as usize).enumerate().filter(|&(_, arg)| body.ty(arg).is_ptr());
            let arguments = pointers.filter_map(|(index, arg)| Some((index, needs(arg, site, None)?))).collect();
            calls.push(Call { inst: site.inst, callee: summaries.number(callee.function()), arguments });
        }
    }
    (spared_by.into_iter().flatten().fold(0, |set, params| set | params), calls)
}

/// A function also wants the parameters that let it lend what its callees want.
fn pass_wants_to_callers(wanted: &mut [Params], calls: &[Vec<Call>], can_borrow: impl Fn(usize) -> bool) {
    let mut callers = vec![Vec::new(); calls.len()];
    for (caller, calls) in calls.iter().enumerate() {
        calls.iter().for_each(|call| callers[call.callee].push((caller, call)));
    }
    let mut pending: Vec<usize> = (0..calls.len()).filter(|&function| wanted[function] != 0).collect();
    while let Some(callee) = pending.pop() {
        if !can_borrow(callee) {
            continue;
        }
        for &(caller, call) in &callers[callee] {
            let lent = call.arguments.iter().filter(|&&(index, _)| wanted[callee] >> index & 1 != 0);
            let more = lent.fold(0, |set, &(_, needs)| set | needs) & !wanted[caller];
            if more != 0 {
                wanted[caller] |= more;
                pending.push(caller);
            }
        }
    }
}

fn is_worth_copying(module: &Module, body: &Body) -> bool {
    module.has_exact_definition(body.function())
        && !optimizes_for_size(body, module)
        && !module.function_attrs(body.function()).has(module, AttrKind::Cold)
        && body.inst_count() <= MAX_SIZE
        && body.all_insts().all(|inst| can_clone_inst(body, module, inst))
}

/// Follows the calls down from the functions that unknown code may call. A private function, which only this module's
/// direct calls reach, is itself the first version that is asked of it. The first calls to lend something decide what
/// its [`MAX_BORROWING`] versions borrow, and one more borrows nothing.
fn choose(calls: &[Vec<Call>], wanted: &[Params], is_private: &[bool], is_copyable: &[bool]) -> Vec<Version> {
    let (mut versions, mut versions_of) = (Vec::new(), vec![Vec::new(); calls.len()]);
    for of in (0..calls.len()).filter(|&function| !is_private[function]) {
        versions_of[of].push(versions.len());
        versions.push(Version { of, borrowed: 0, is_original: true, targets: Vec::new() });
    }
    let mut next = 0;
    while let Some(&Version { of, borrowed, .. }) = versions.get(next) {
        for call in &calls[of] {
            let known = &mut versions_of[call.callee];
            let lent = call.lends(borrowed) & wanted[call.callee];
            // The receiver is worth the most: it owns its variables, and goes on to every method that `self` is sent.
            let lent = if wanted[call.callee] & !lent & RECEIVER == 0 { lent } else { 0 };
            let fitting = known.iter().copied().filter(|&version| versions[version].borrowed & !lent == 0);
            let best = fitting.max_by_key(|&version| versions[version].borrowed.count_ones());
            let has_room = known.iter().filter(|&&version| versions[version].borrowed != 0).count() < MAX_BORROWING;
            let target = match (best, known.first()) {
                (_, Some(&original)) if !is_copyable[call.callee] => original,
                (Some(best), _) if versions[best].borrowed == lent || !has_room => best,
                _ => {
                    let (borrowed, is_original) = (if has_room { lent } else { 0 }, known.is_empty());
                    known.push(versions.len());
                    versions.push(Version { of: call.callee, borrowed, is_original, targets: Vec::new() });
                    versions.len() - 1
                }
            };
            versions[next].targets.push(target);
        }
        next += 1;
    }
    versions
}
