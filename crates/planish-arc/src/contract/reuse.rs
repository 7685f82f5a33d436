//! Uses the result of an ARC call in place of its argument, which then need not be kept in a register across it.

use planish_ir::{Block, BlockMap, Body, DomTree, Inst, InstMap, Use, explain, print};
use planish_pass::FunctionCx;
use smallvec::SmallVec;

use crate::model::{ArcCall, ValueNumbers, equivalent_phis, may_be_counted};

/// The calls that have returned each pointer, along the current path of the dominator tree.
struct Copies<'a> {
    /// `None` in a function of one block.
    dom: Option<&'a DomTree>,
    /// For each pointer, its index in `calls`. Equal pointers share one.
    groups: ValueNumbers,
    calls: Vec<SmallVec<[Inst; 2]>>,
}

impl Copies<'_> {
    fn add(&mut self, body: &Body, call: Inst) {
        let pointer = body.operand(call, 0);
        let group = self.groups.get_or_insert(pointer, self.calls.len() as u32);
        if group as usize == self.calls.len() {
            self.calls.push(SmallVec::new());
            for phi in equivalent_phis(body, pointer) {
                self.groups.get_or_insert(phi.into(), group);
            }
        }
        self.groups.set(call.into(), group);
        self.calls[group as usize].push(call);
    }

    fn update(&mut self, body: &mut Body, block: Block, operand: Use) {
        let old = body.operand(operand.user, operand.index);
        let Some(calls) = self.groups.get(old).map(|group| &mut self.calls[group as usize]) else { return };
        let is_out_of_scope =
            |&call: &Inst| self.dom.is_some_and(|dom| !dom.dominates(body, body.block_of(call), block));
        while calls.last().is_some_and(is_out_of_scope) {
            calls.pop();
        }
        if let Some(&call) = calls.last().filter(|&&call| old != call) {
            explain!(body, operand.user, "now uses the result of {}", print::quoted(body, call));
            body.set_operand(operand.user, operand.index, call);
        }
    }

    fn update_all(&mut self, body: &mut Body, block: Block, user: Inst) {
        let mut next = 0;
        while let Some(skipped) = body.operands(user).skip(next).position(|value| self.groups.get(value).is_some()) {
            self.update(body, block, Use { user, index: next + skipped });
            next += skipped + 1;
        }
    }
}

/// Of `calls`, some may have been erased or converted since they were listed.
pub(super) fn use_results(body: &mut Body, cx: &FunctionCx<'_>, calls: &[(Inst, ArcCall)]) {
    let returns_object = |&call: &Inst| {
        body.contains(call)
            && ArcCall::of(body, call).is_some_and(|kind| kind.returns_argument() && kind.takes_object())
            && may_be_counted(cx.symbols, body, body.operand(call, 0))
    };
    let mut sources = calls.iter().map(|&(call, _)| call).filter(returns_object).peekable();
    if sources.peek().is_none() {
        return;
    }
    let mut is_source = InstMap::new(body);
    for call in sources {
        is_source[call] = true;
    }
    let phi_inputs = phi_inputs(body);
    let (dom, entry) = ((body.block_count() > 1).then(|| cx.analysis::<DomTree>(body)), [body.entry()]);
    let mut copies =
        Copies { dom: dom.as_deref(), groups: ValueNumbers::new(body), calls: Vec::with_capacity(calls.len()) };
    for &block in copies.dom.map_or(&entry[..], |dom| dom.preorder(body)) {
        let mut walk = body.walk(block);
        while let Some(user) = walk.next(body) {
            if !body.op(user).is_phi() {
                copies.update_all(body, block, user);
            }
            if is_source[user] {
                copies.add(body, user);
            }
        }
        if let Some(inputs) = &phi_inputs {
            for &input in &inputs[block] {
                copies.update(body, block, input);
            }
        }
    }
}

/// For each block, the pointer operands of phis that come from it. `None` if there are no pointer phis.
fn phi_inputs(body: &Body) -> Option<BlockMap<Vec<Use>>> {
    let mut inputs = None;
    for block in body.blocks() {
        for user in body.phis(block).filter(|&phi| body.ty(phi).is_ptr()) {
            let inputs: &mut BlockMap<Vec<Use>> = inputs.get_or_insert_with(|| BlockMap::new(body));
            for (number, (_, from)) in body.incoming(user).enumerate() {
                inputs[from].push(Use { user, index: 2 * number });
            }
        }
    }
    inputs
}
