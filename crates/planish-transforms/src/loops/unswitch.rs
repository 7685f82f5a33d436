//! `simple-loop-unswitch`: tests an invariant condition once, before the loop.
//!
//! That is trivial when the branch leaves the loop before anything has happened. Any other needs two copies of the
//! loop, and is done only with `<nontrivial>`.

use planish_analysis::{Facts, Loop, Loops};
use planish_ir::{AttrKind, Block, Body, Inst, MdKind, Op, Symbols, Value, decline, explain, print};
use planish_pass::{FunctionCx, FunctionPass, Params};
use smallvec::SmallVec;

use planish_utils::loops::{LcssaUpdater, code_size, function_has, has_effect, optimizes_for_size, simplified_loops};
use planish_utils::{CloneMap, can_clone_blocks, clone_blocks_with};
use planish_utils::{can_duplicate, erase_unreachable_blocks, jump_to, target_for};

/// Each round moves a test out of one more loop, or doubles a loop once more.
const MAX_ROUNDS: usize = 3;
/// The largest loop that is copied.
const MAX_SIZE: u64 = 50;

pub(super) struct Unswitch {
    trivial: bool,
    nontrivial: bool,
}

impl Unswitch {
    pub(super) fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        Ok(Self {
            trivial: params.switch("trivial").unwrap_or(true),
            nontrivial: params.switch("nontrivial").unwrap_or(false),
        })
    }
}

impl FunctionPass for Unswitch {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        for _ in 0..MAX_ROUNDS {
            if !self.trivial || !unswitch_trivial(body, cx) {
                break;
            }
        }
        // A memory sanitizer would report a test that the program never made. On a GPU, an invariant condition may
        // differ between threads, which would then run the two loops one after the other.
        if self.nontrivial
            && !cx.symbols.target().arch.is_gpu()
            && !optimizes_for_size(body, cx.symbols)
            && !function_has(body, cx.symbols, AttrKind::SanitizeMemory)
        {
            let mut budget = 2 * MAX_SIZE + body.inst_count() as u64 / 8;
            for _ in 0..MAX_ROUNDS {
                if !unswitch_nontrivial(body, cx, &mut budget) {
                    break;
                }
            }
        }
    }
}

/// An invariant branch with one way out of the loop.
#[derive(Clone, Copy)]
struct Exit {
    source: Block,
    inside: Block,
    outside: Block,
}

/// Returns whether another round may find more.
fn unswitch_trivial(body: &mut Body, cx: &mut FunctionCx<'_>) -> bool {
    let Some(loops) = simplified_loops(body, &cx.analyses) else { return false };
    let find = |of| Some((of, loops.preheader(body, of)?, trivial_exits(body, cx.symbols, &loops, of)));
    let mut plans: Vec<_> = loops.all().rev().filter_map(find).filter(|(.., exits)| !exits.is_empty()).collect();
    if plans.is_empty() {
        return false;
    }
    let mut lcssa = LcssaUpdater::new(cx.analysis(body));
    for &(of, ..) in &plans {
        lcssa.close(body, &loops, of);
    }
    for (of, _, exits) in &mut plans {
        let is_known_on_entry = |value: Value| {
            loops.is_invariant(body, *of, value) || body.phis(loops.header(body, *of)).any(|phi| value == phi)
        };
        let can_move = |exit: &&Exit| {
            body.phis(exit.outside).all(|phi| body.incoming_from(phi, exit.source).is_some_and(is_known_on_entry))
        };
        exits.truncate(exits.iter().take_while(can_move).count());
    }
    let is_nested = plans.iter().any(|(of, _, exits)| !exits.is_empty() && loops.depth(body, *of) > 1);
    // A loop may now be skipped, and with it the declarations of its alias scopes.
    for (of, ..) in plans.iter().filter(|(.., exits)| !exits.is_empty()) {
        body.confine_scopes(loops.blocks(body, *of));
    }
    for (_, mut preheader, exits) in plans {
        cx.count("exits hoisted", exits.len());
        for exit in exits {
            preheader = unswitch_exit(body, cx.symbols, preheader, exit);
        }
    }
    lcssa.reopen(body);
    is_nested
}

/// The invariant exits that the first iteration is certain to test before it has any effect.
fn trivial_exits(body: &Body, symbols: &Symbols, loops: &Loops, of: Loop) -> SmallVec<[Exit; 2]> {
    let (header, mut exits) = (loops.header(body, of), SmallVec::new());
    let mut source = header;
    loop {
        let branch = body.terminator(source);
        let next = match body.op(branch) {
            Op::Br => body.targets(branch).next(),
            Op::CondBr if loops.is_invariant(body, of, body.operand(branch, 0)) => {
                target_for(body, branch, body.operand(branch, 0))
            }
            _ => return exits,
        };
        // No phi can carry a token past the exit, and a convergent call would lose the threads that leave.
        if let Some(inst) =
            body.insts(source).find(|&inst| has_effect(body, symbols, inst) || !can_duplicate(body, symbols, inst))
        {
            if body.op(branch) == Op::CondBr {
                explain!(
                    body,
                    branch,
                    "not unswitched without a copy of the loop: {} comes first",
                    print::quoted(body, inst)
                );
            }
            return exits;
        }
        let find = |is_inside| body.targets(branch).find(|&target| loops.contains(body, of, target) == is_inside);
        source = match (next, find(true).zip(find(false))) {
            (Some(next), _) => next,
            (None, Some((inside, outside))) => {
                exits.push(Exit { source, inside, outside });
                inside
            }
            (None, None) => return exits,
        };
        // A block with one way in cannot start a cycle.
        if loops.loop_of(body, source) != Some(of) || body.single_use(source).is_none() {
            return exits;
        }
    }
}

/// Returns the new preheader.
fn unswitch_exit(body: &mut Body, symbols: &Symbols, preheader: Block, exit: Exit) -> Block {
    let (branch, entry) = (body.terminator(exit.source), body.terminator(preheader));
    explain!(body, branch, "moved before the loop: it leaves on a condition that the loop does not change");
    let header = body.targets(entry).next().expect("a preheader leads to its header");
    let on_entry = |value: Value| match body.definition(value) {
        Some((phi, Op::Phi)) if body.block_of(phi) == header => body.incoming_from(phi, preheader),
        _ => Some(value),
    };
    let inputs: SmallVec<[(Inst, Value); 4]> = body
        .phis(exit.outside)
        .filter_map(|phi| Some((phi, on_entry(body.incoming_from(phi, exit.source)?)?)))
        .collect();
    let onward = body.split_block(entry);
    let operands = body.first_operands::<3>(branch).map(|old| if old == exit.inside { onward.into() } else { old });
    let test = body.replace_terminator(preheader, Op::CondBr, &operands);
    body.set_loc(test, body.loc(branch));
    body.set_attachment(test, MdKind::PROF, body.attachment(branch, MdKind::PROF));
    for (phi, value) in inputs {
        body.add_incoming(phi, value, preheader);
    }
    jump_to(body, symbols, exit.source, exit.inside);
    onward
}

/// Returns whether any loop was copied.
fn unswitch_nontrivial(body: &mut Body, cx: &mut FunctionCx<'_>, budget: &mut u64) -> bool {
    let Some(loops) = simplified_loops(body, &cx.analyses) else { return false };
    let symbols = cx.symbols;
    let plan = |of: Loop| {
        let blocks = loops.blocks(body, of);
        let is_invariant_test = |&block: &Block| {
            let branch = body.terminator(block);
            let condition = (body.op(branch) == Op::CondBr).then(|| body.operand(branch, 0));
            condition.is_some_and(|value| value.as_const().is_none() && loops.is_invariant(body, of, value))
        };
        let (test, preheader) = (blocks.iter().copied().find(is_invariant_test)?, loops.preheader(body, of)?);
        let size = code_size(body, blocks);
        if size > MAX_SIZE || !can_clone_blocks(body, symbols, blocks) {
            return decline!(
                body,
                body.terminator(test),
                "not unswitched: its loop cannot be copied, or its size of {size} is above {MAX_SIZE}"
            );
        }
        *budget = budget
            .checked_sub(size)
            .or_else(|| decline!(body, body.terminator(test), "not unswitched: the function has grown enough"))?;
        explain!(body, body.terminator(test), "unswitched: each way gets its own copy of the loop");
        Some((of, preheader, test, blocks.to_vec()))
    };
    let plans: Vec<_> = loops.all().filter(|&of| loops.is_innermost(body, of)).filter_map(plan).collect();
    if plans.is_empty() {
        return false;
    }
    let (mut lcssa, mut map) = (LcssaUpdater::new(cx.analysis(body)), CloneMap::new());
    for &(of, ..) in &plans {
        lcssa.close(body, &loops, of);
    }
    for (_, preheader, test, blocks) in &plans {
        let condition = body.operand(body.terminator(*test), 0);
        // The loop may never have reached the branch, so its condition may be poison.
        let frozen = match Facts::new(symbols, body).is_never_undef_or_poison(condition) {
            true => condition,
            false => body.before(body.terminator(*preheader)).freeze(condition).into(),
        };
        map.clear();
        clone_blocks_with(body, blocks, blocks[blocks.len() - 1], &mut map);
        body.replace_terminator(*preheader, Op::CondBr, &[frozen, blocks[0].into(), blocks[0].into()]);
        map.enter_copy(body, *preheader, 1);
        for (block, side) in blocks.iter().flat_map(|&block| [(block, 0), (map.block(block), 1)]) {
            let branch = body.terminator(block);
            let is_decided = body.op(branch) == Op::CondBr && body.operand(branch, 0) == condition;
            if is_decided {
                let target = body.targets(branch).nth(side).expect("the branch has two targets");
                jump_to(body, symbols, block, target);
            }
        }
    }
    erase_unreachable_blocks(body);
    lcssa.reopen(body);
    cx.count("loops copied", plans.len());
    true
}
