//! Deletes the autorelease pools that nothing can put an object in.

use planish_ir::{Block, Body, Global, Inst, Module, Symbols, explain};
use planish_pass::Remark;
use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{POOLS, Report};
use crate::model::{ArcCall, attached_call, may_autorelease};

/// The functions that are known to leave their caller's pool as it was.
#[derive(Default)]
pub(super) struct NonAutoreleasing(FxHashSet<Global>);

impl NonAutoreleasing {
    /// Looks only at the functions that a pool of one of `holders` may reach, which are few.
    pub(super) fn called_in_pools(module: &Module, holders: impl Iterator<Item = Global>) -> Self {
        let mut pending = Vec::new();
        for body in holders.filter_map(|holder| module.body(holder)) {
            for block in body.blocks() {
                scan(module, body, block, |_, _, autoreleases| {
                    pending.extend(autoreleases.iter().map_while(|&call| direct_callee(body, call)));
                });
            }
        }
        let (mut seen, mut non_autoreleasing) = (FxHashSet::default(), FxHashSet::default());
        let mut callers = FxHashMap::<Global, Vec<Global>>::default();
        while let Some(function) = pending.pop() {
            let is_new = seen.insert(function);
            let Some(body) = module.body(function).filter(|_| is_new && module.has_exact_definition(function)) else {
                continue;
            };
            let record_call = |callee| {
                callers.entry(callee).or_default().push(function);
                pending.push(callee);
            };
            if only_callees_may_autorelease(module, body, record_call) {
                non_autoreleasing.insert(function);
            }
        }
        let mut autoreleasing: Vec<Global> =
            callers.keys().copied().filter(|callee| !non_autoreleasing.contains(callee)).collect();
        while let Some(callee) = autoreleasing.pop() {
            autoreleasing.extend(
                callers.remove(&callee).into_iter().flatten().filter(|caller| non_autoreleasing.remove(caller)),
            );
        }
        Self(non_autoreleasing)
    }
}

/// Whether only direct calls in `body` may add to its caller's pool. Passes their callees to `visit`.
fn only_callees_may_autorelease(symbols: &Symbols, body: &Body, mut visit: impl FnMut(Global)) -> bool {
    for block in body.blocks() {
        let Some(unpooled) = scan(symbols, body, block, |_, _, _| {}) else { return false };
        for inst in unpooled {
            let Some(callee) = direct_callee(body, inst) else { return false };
            visit(callee);
        }
    }
    true
}

/// The function whose body is all that `inst` runs, apart from a retain.
fn direct_callee(body: &Body, inst: Inst) -> Option<Global> {
    let call = body.call(inst)?;
    let only_retains = !call.has_attached_call() || attached_call(body, inst) == Some(ArcCall::RetainResult);
    call.direct_callee().filter(|_| only_retains)
}

/// Calls `visit` for each pool that lies within `block`, with its push, its pop and the calls that may autorelease
/// into it. Returns such calls outside those pools, or `None` if a pool starts or ends elsewhere.
fn scan(symbols: &Symbols, body: &Body, block: Block, mut visit: impl FnMut(Inst, Inst, &[Inst])) -> Option<Vec<Inst>> {
    let (mut autoreleases, mut open, mut is_balanced) = (Vec::new(), Vec::new(), true);
    for inst in body.insts(block) {
        match ArcCall::of(body, inst) {
            Some(ArcCall::PoolPush) => open.push((inst, autoreleases.len())),
            Some(ArcCall::PoolPop) => match open.pop().filter(|&(push, _)| body.operand(inst, 0) == push) {
                Some((push, first)) => {
                    visit(push, inst, &autoreleases[first..]);
                    autoreleases.truncate(first);
                }
                None => {
                    open.clear();
                    is_balanced = false;
                }
            },
            _ if body.call(inst).is_some() && may_autorelease(symbols, body, inst) => autoreleases.push(inst),
            _ => {}
        }
    }
    (is_balanced && open.is_empty()).then_some(autoreleases)
}

pub(super) fn erase_empty(
    body: &mut Body,
    symbols: &Symbols,
    report: &mut Report,
    non_autoreleasing: &NonAutoreleasing,
) {
    let never_autoreleases =
        |inst| direct_callee(body, inst).is_some_and(|callee| non_autoreleasing.0.contains(&callee));
    let mut empty = Vec::new();
    for block in body.blocks() {
        scan(symbols, body, block, |push, pop, autoreleases| {
            match autoreleases.iter().find(|&&call| !never_autoreleases(call)) {
                Some(&call) => {
                    let why = || format!("the pool stays: {} may autorelease", super::report::describe(body, call));
                    explain!(body, push, "{}", why());
                    report.remark(Remark::Missed, body.loc(push), why);
                }
                None if body.single_use(push).is_some() => {
                    explain!(body, push, "erased with its pop: nothing can enter the pool");
                    empty.extend([pop, push]);
                }
                None => {}
            }
        });
    }
    report.count(POOLS, empty.len() / 2);
    body.erase_all(&empty);
}
