//! `indvars`: simplifies the users of induction variables. It changes no edge of a simplified loop.
//!
//! It decides the comparisons that the loop's bounds imply, [widens](widen) counters that are extended in every
//! iteration, and works out [what happens at the exits](exits) without running the loop.

mod exits;
mod sums;
mod widen;

use planish_analysis::{Induction, Loop, Loops};
use planish_ir::{Body, Const, DomTree, Inst, Op, Symbols, explain};
use planish_pass::{FunctionCx, FunctionPass, Params};
use rustc_hash::FxHashSet;

use planish_utils::erase_if_dead;
use planish_utils::loops::{Expander, simplified_loops};

/// How many instructions that depend on one loop's counters are looked at.
const MAX_IV_USERS: usize = 512;

pub(super) struct IndVars {
    widens: bool,
}

impl IndVars {
    pub(super) fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        Ok(Self { widens: params.switch("widen").unwrap_or(true) })
    }
}

impl FunctionPass for IndVars {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
        let (symbols, dom) = (cx.symbols, cx.analysis::<DomTree>(body));
        // Inner loops first: widening one leaves extensions of the outer counter in its preheader.
        for of in loops.all().rev() {
            let Some(induction) = Induction::new(symbols, body, &dom, &loops, of) else {
                explain!(body, loops.header(body, of), "loop left alone: it has no preheader, or several latches");
                continue;
            };
            let iv_users = IvUsers::new(symbols, body, &dom, &loops, of, induction);
            let (decided, exits) = (iv_users.decided_comparisons(), iv_users.plan_exits());
            let widenings = if self.widens { iv_users.plan_widenings(&decided) } else { Vec::new() };
            let mut maybe_dead: Vec<Inst> = iv_users.users.iter().map(|iv_user| iv_user.inst).collect();
            let mut expander = Expander::new(symbols, body.terminator(iv_users.induction.preheader()));
            if decided.is_empty() && widenings.is_empty() && exits.is_empty() {
                continue;
            }

            cx.count("comparisons decided", decided.len());
            cx.count("counters widened", widenings.len());
            exits.apply(body, cx, &mut expander, &mut maybe_dead);
            for (compare, outcome) in decided {
                explain!(body, compare, "is {outcome} in every iteration");
                body.replace_uses(compare, Const::bool(outcome));
            }
            for widening in &widenings {
                widening.apply(body, &mut expander, &mut maybe_dead);
            }
            for inst in maybe_dead.into_iter().rev() {
                erase_if_dead(body, symbols, inst);
            }
        }
    }
}

/// One loop, and the users of its induction variables.
struct IvUsers<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    dom: &'a DomTree,
    loops: &'a Loops,
    of: Loop,
    induction: Induction<'a>,
    /// Those of one counter are together, the counter first.
    users: Vec<IvUser>,
}

/// A value with a recurrence, or a comparison of one.
#[derive(Clone, Copy)]
struct IvUser {
    inst: Inst,
    /// A phi of the header that it is computed from, and so is poison whenever that is.
    counter: Inst,
}

impl<'a> IvUsers<'a> {
    fn new(
        symbols: &'a Symbols,
        body: &'a Body,
        dom: &'a DomTree,
        loops: &'a Loops,
        of: Loop,
        induction: Induction<'a>,
    ) -> Self {
        let (mut users, mut seen) = (Vec::new(), FxHashSet::default());
        for counter in body.phis(loops.header(body, of)).filter(|&phi| induction.recurrence(phi).is_some()) {
            let mut next = users.len();
            users.push(IvUser { inst: counter, counter });
            while let Some(&IvUser { inst, .. }) = users.get(next).filter(|_| next < MAX_IV_USERS) {
                next += 1;
                for user in body.users(inst).filter(|_| !matches!(body.op(inst), Op::ICmp(_))) {
                    let op = body.op(user);
                    if matches!(op, Op::Binary(_) | Op::Cast(_) | Op::Gep(_) | Op::ICmp(_))
                        && loops.contains(body, of, body.block_of(user))
                        && seen.insert(user)
                        && (matches!(op, Op::ICmp(_))
                            || is_interesting(body, user) && induction.recurrence(user).is_some())
                    {
                        users.push(IvUser { inst: user, counter });
                    }
                }
            }
        }
        Self { symbols, body, dom, loops, of, induction, users }
    }

    fn decided_comparisons(&self) -> Vec<(Inst, bool)> {
        let decide = |&IvUser { inst, .. }: &IvUser| {
            let Op::ICmp(predicate) = self.body.op(inst) else { return None };
            let [left, right] = self.body.first_operands(inst);
            Some((inst, self.induction.compare(predicate, left, right)?))
        };
        self.users.iter().filter_map(decide).collect()
    }
}

/// Skips addresses that are only loaded from or stored to: nothing here gains from their recurrences.
fn is_interesting(body: &Body, inst: Inst) -> bool {
    !matches!(body.op(inst), Op::Gep(_)) || body.users(inst).any(|user| body.address(user) != Some(inst.into()))
}
