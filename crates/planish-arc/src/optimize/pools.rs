//! Deletes the autorelease pools that nothing can put an object in.

use planish_ir::{Block, Body, Global, Inst, Module, Symbols};
use planish_pass::Remark;
use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{POOLS, Report};
use crate::model::{ArcCall, attached_call, may_autorelease};

/// The functions that are known to leave their caller's pool as it was.
#[derive(Default)]
pub(super) struct QuietFunctions(FxHashSet<Global>);

impl QuietFunctions {
    /// Looks only at the functions that a pool of one of `holders` may reach, which are few.
    pub(super) fn called_in_pools(module: &Module, holders: impl Iterator<Item = Global>) -> Self {
        let mut pending = Vec::new();
        for body in holders.filter_map(|holder| module.body(holder)) {
            for block in body.blocks() {
                scan(module, body, block, |_, _, suspects| {
                    pending.extend(suspects.iter().map_while(|&suspect| direct_callee(body, suspect)));
                });
            }
        }
        let (mut seen, mut quiet) = (FxHashSet::default(), FxHashSet::default());
        let mut callers = FxHashMap::<Global, Vec<Global>>::default();
        while let Some(function) = pending.pop() {
            let is_new = seen.insert(function);
            let Some(body) = module.body(function).filter(|_| is_new && module.has_exact_definition(function)) else {
                continue;
            };
            let mut note = |callee| {
                callers.entry(callee).or_default().push(function);
                pending.push(callee);
            };
            let only_calls = |block| {
                let unpooled = scan(module, body, block, |_, _, _| {});
                unpooled.is_some_and(|insts| {
                    insts.into_iter().all(|inst| direct_callee(body, inst).map(&mut note).is_some())
                })
            };
            if body.blocks().all(only_calls) {
                quiet.insert(function);
            }
        }
        let mut loud: Vec<Global> = callers.keys().copied().filter(|callee| !quiet.contains(callee)).collect();
        while let Some(callee) = loud.pop() {
            loud.extend(callers.remove(&callee).into_iter().flatten().filter(|caller| quiet.remove(caller)));
        }
        Self(quiet)
    }
}

/// The function whose body is all that `inst` runs, apart from a retain.
fn direct_callee(body: &Body, inst: Inst) -> Option<Global> {
    let call = body.call(inst)?;
    let only_retains = !call.has_attached_call() || attached_call(body, inst) == Some(ArcCall::RetainResult);
    call.direct_callee().filter(|_| only_retains)
}

/// Calls `visit` with the push, the pop and the suspects of each pool that lies within `block`: the instructions that
/// may put an object in it. Returns the suspects outside those pools, or `None` if a pool starts or ends elsewhere.
fn scan(symbols: &Symbols, body: &Body, block: Block, mut visit: impl FnMut(Inst, Inst, &[Inst])) -> Option<Vec<Inst>> {
    let (mut suspects, mut open, mut is_balanced) = (Vec::new(), Vec::new(), true);
    for inst in body.insts(block) {
        match ArcCall::of(body, inst) {
            Some(ArcCall::PoolPush) => open.push((inst, suspects.len())),
            Some(ArcCall::PoolPop) => match open.pop().filter(|&(push, _)| body.operand(inst, 0) == push) {
                Some((push, first)) => {
                    visit(push, inst, &suspects[first..]);
                    suspects.truncate(first);
                }
                None => {
                    open.clear();
                    is_balanced = false;
                }
            },
            _ if body.call(inst).is_some() && may_autorelease(symbols, body, inst) => suspects.push(inst),
            _ => {}
        }
    }
    (is_balanced && open.is_empty()).then_some(suspects)
}

pub(super) fn erase_empty(body: &mut Body, symbols: &Symbols, report: &mut Report, quiet: &QuietFunctions) {
    let is_quiet = |inst| direct_callee(body, inst).is_some_and(|callee| quiet.0.contains(&callee));
    let mut empty = Vec::new();
    for block in body.blocks() {
        scan(symbols, body, block, |push, pop, suspects| match suspects.iter().find(|&&suspect| !is_quiet(suspect)) {
            Some(&suspect) => report.remark(Remark::Missed, body.loc(push), || {
                format!("the pool stays: {} may autorelease", super::report::describe(body, suspect))
            }),
            None if body.single_use(push).is_some() => empty.extend([pop, push]),
            None => {}
        });
    }
    report.count(POOLS, empty.len() / 2);
    body.erase_all(&empty);
}
