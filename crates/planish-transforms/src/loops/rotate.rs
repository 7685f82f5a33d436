//! `loop-rotate`: turns `while (c) { body }` into `if (c) do { body } while (c)`.
//!
//! The body is then certain to run once the loop is entered, which lets code be hoisted from it.

use planish_analysis::{Loop, LoopHints, Loops, Object, ObjectKind, simplify};
use planish_ir::{
    AttrKind, Block, Body, Inst, MdKind, Op, Position, Record, Symbols, Value, declared_scopes, decline, explain,
};
use planish_pass::{FunctionCx, FunctionPass, Params};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::licm::hoist_from_headers;
use crate::gvn::forward_to;
use planish_utils::loops::{code_size, function_has, simplified_loops};
use planish_utils::{SsaBuilder, erase_if_dead, target_for};
use planish_utils::{can_clone_blocks, repair_value};

/// The largest header that is copied.
const MAX_HEADER_SIZE: u64 = 16;
/// The same in an `optsize` function: a test and a load or two.
const MAX_OPTSIZE_HEADER_SIZE: u64 = 4;

pub(super) struct Rotate {
    copies_headers: bool,
}

impl Rotate {
    pub(super) fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        // LLVM's pipelines spell this out. It only tunes which headers are worth copying.
        params.switch("prepare-for-lto");
        Ok(Self { copies_headers: params.switch("header-duplication").unwrap_or(true) })
    }
}

impl FunctionPass for Rotate {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let symbols = cx.symbols;
        if !self.copies_headers || function_has(body, symbols, AttrKind::MinSize) {
            return;
        }
        let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
        // Hoist a bound such as `size()` first. Rotation would load it both in the guard and in the loop, and later
        // passes could not tell that the two agree.
        if loops.all().any(|of| loads_its_bound(body, &loops, of)) {
            hoist_from_headers(body, cx, &loops);
        }
        // Later loops first: one may start from a value of an earlier header, whose uses must all exist to be repaired.
        let mut plans: Vec<Plan> = loops.all().rev().filter_map(|of| Plan::new(body, symbols, &loops, of)).collect();
        if plans.is_empty() {
            return;
        }
        for plan in &mut plans {
            plan.copy_header(body, symbols);
        }
        for plan in &plans {
            plan.insert_guard(body);
        }
        let mut ssa = SsaBuilder::new(cx.analysis(body));
        for plan in &plans {
            plan.repair_ssa(body, &mut ssa);
        }
        for plan in &plans {
            plan.clean_up(body, symbols);
        }
        // An iterator on the stack has just been set up, and its loop may turn out to have a constant count.
        let loads: Vec<Inst> = plans.iter().flat_map(|plan| plan.loads_from_slots(body, symbols)).collect();
        if !loads.is_empty() {
            forward_to(body, cx, &loads);
        }
        cx.count("loops rotated", plans.len());
    }
}

/// Whether the loop tests at its top, after a load from a fixed address.
fn loads_its_bound(body: &Body, loops: &Loops, of: Loop) -> bool {
    let header = loops.header(body, of);
    let is_fixed = |address: Value| {
        let has_fixed_operands = |inst| body.operands(inst).all(|operand| loops.is_invariant(body, of, operand));
        loops.is_invariant(body, of, address) || address.as_inst().is_some_and(has_fixed_operands)
    };
    loops.latch(body, of) != Some(header)
        && body.successors(header).any(|target| !loops.contains(body, of, target))
        && body.insts(header).any(|inst| matches!(body.op(inst), Op::Load(_)) && is_fixed(body.operand(inst, 0)))
}

struct Plan {
    preheader: Block,
    header: Block,
    latch: Block,
    exit: Block,
    hints: LoopHints,
    /// The value of each of the header's instructions in the first iteration.
    first: FxHashMap<Value, Value>,
    copies: SmallVec<[Inst; 8]>,
}

impl Plan {
    fn new(body: &Body, symbols: &Symbols, loops: &Loops, of: Loop) -> Option<Self> {
        let (header, preheader, latch) = (loops.header(body, of), loops.preheader(body, of)?, loops.latch(body, of)?);
        let exit_of = |block| body.successors(block).find(|&target| !loops.contains(body, of, target));
        let Some(exit) = exit_of(header).filter(|_| header != latch && body.op(body.terminator(header)) == Op::CondBr)
        else {
            return decline!(body, header, "loop not rotated: it does not start with a branch that leaves it");
        };
        let is_empty = body.first_inst(latch).is_some_and(|first| body.op(first) == Op::Br);
        let bottom = body.single_predecessor(latch).filter(|_| is_empty).unwrap_or(latch);
        // A check that fails only to abort the program is not the loop's test.
        let aborts = |exit| body.op(body.terminator(exit)) == Op::Unreachable;
        let is_rotated = exit_of(bottom).is_some_and(|other| !aborts(other) || aborts(exit));
        let max_size =
            if function_has(body, symbols, AttrKind::OptSize) { MAX_OPTSIZE_HEADER_SIZE } else { MAX_HEADER_SIZE };
        let is_copyable = code_size(body, &[header]) <= max_size
            && can_clone_blocks(body, symbols, &[header])
            && !body.insts(header).any(|inst| matches!(body.op(inst), Op::Alloca(_)));
        let adds_latch = loops.loop_of(body, exit).is_some_and(|other| loops.header(body, other) == exit);
        if is_rotated {
            return decline!(body, header, "loop not rotated: it has a test at its bottom already");
        }
        if !is_copyable {
            return decline!(
                body,
                header,
                "loop not rotated: its header is larger than {max_size}, or cannot be copied"
            );
        }
        if adds_latch {
            return decline!(body, header, "loop not rotated: that would give another loop a second latch");
        }
        explain!(body, header, "loop rotated: its test moves to the bottom");
        let hints = LoopHints::of(body, loops, of);
        Some(Self { preheader, header, latch, exit, hints, first: FxHashMap::default(), copies: SmallVec::new() })
    }

    fn on_entry(&self, value: Value) -> Value {
        self.first.get(&value).copied().unwrap_or(value)
    }

    fn copy_header(&mut self, body: &mut Body, symbols: &Symbols) {
        let end = Position::Before(body.terminator(self.preheader));
        let mut walk = body.walk(self.header);
        while let Some(inst) = walk.next(body) {
            for record in body.records_before(inst).collect::<SmallVec<[Record; 4]>>() {
                let operands: SmallVec<[Value; 2]> =
                    body.record_operands(record).map(|old| self.on_entry(old)).collect();
                body.insert_record(end, body.record(record), &operands);
            }
            let op = body.op(inst);
            if op.is_phi() {
                let initial = body.incoming_from(inst, self.preheader).expect("the preheader leads here");
                self.first.insert(inst.into(), initial);
            } else if op.is_terminator() {
                break;
            } else if declared_scopes(body, inst).is_some() {
                // Its scope would come to span parts of two iterations.
                body.erase(inst);
            } else if !op.can_access_memory() && body.operands(inst).all(|operand| !self.first.contains_key(&operand)) {
                body.move_inst(inst, end);
            } else {
                // It now runs at the end of the previous iteration, so it is no longer independent of other iterations.
                body.set_attachment(inst, MdKind::ACCESS_GROUP, None);
                body.set_attachment(inst, MdKind::MEM_PARALLEL_LOOP_ACCESS, None);
                let copy = body.insert_copy(end, inst, |operand| self.on_entry(operand));
                let value = simplify(symbols, body, copy).inspect(|_| body.erase(copy));
                self.first.insert(inst.into(), value.unwrap_or(copy.into()));
                self.copies.push(copy);
            }
        }
    }

    fn insert_guard(&self, body: &mut Body) {
        let test = body.terminator(self.header);
        let [condition, if_true, if_false] = body.first_operands(test);
        let condition = self.on_entry(condition);
        let guard = match target_for(body, test, condition).filter(|&target| target != self.exit) {
            Some(target) => body.replace_terminator(self.preheader, Op::Br, &[target.into()]),
            None => {
                let guard = body.replace_terminator(self.preheader, Op::CondBr, &[condition, if_true, if_false]);
                body.set_attachment(guard, MdKind::PROF, body.attachment(test, MdKind::PROF));
                guard
            }
        };
        body.set_loc(guard, body.loc(test));
        for phi in body.targets(guard).flat_map(|target| body.phis(target)).collect::<SmallVec<[Inst; 8]>>() {
            let input = body.incoming_from(phi, self.header).expect("the header leads here");
            body.add_incoming(phi, self.on_entry(input), self.preheader);
        }
        body.set_attachment(test, MdKind::LOOP, self.hints.0);
        body.set_attachment(body.terminator(self.latch), MdKind::LOOP, None);
    }

    fn repair_ssa(&self, body: &mut Body, ssa: &mut SsaBuilder) {
        for inst in body.insts(self.header).collect::<SmallVec<[Inst; 16]>>() {
            let twin = (self.preheader, self.on_entry(inst.into()));
            repair_value(body, ssa, inst, &[twin], |block| block == self.header);
        }
    }

    /// The guard's loads from stack slots.
    fn loads_from_slots(&self, body: &Body, symbols: &Symbols) -> SmallVec<[Inst; 2]> {
        let reads_slot = |&inst: &Inst| {
            matches!(body.op(inst), Op::Load(access) if access.is_simple())
                && Object::of(symbols, body, body.operand(inst, 0)).kind == ObjectKind::Slot
        };
        let guard = body.contains(self.preheader).then(|| body.insts_reversed(self.preheader));
        guard.into_iter().flatten().take(MAX_HEADER_SIZE as usize).filter(reads_slot).collect()
    }

    fn clean_up(&self, body: &mut Body, symbols: &Symbols) {
        for phi in body.phis(self.header).collect::<SmallVec<[Inst; 8]>>() {
            let input = body.operand(phi, 0);
            body.replace_and_erase(phi, input);
        }
        if body.mergeable_predecessor(self.header).is_some() {
            body.merge_into_predecessor(self.header);
        }
        for &copy in self.copies.iter().rev() {
            erase_if_dead(body, symbols, copy);
        }
    }
}
