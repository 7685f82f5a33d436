//! Uses the result of an ARC call in place of its argument, which then need not be kept in a register across it.

use planish_ir::{BlockMap, Body, DomTree, Inst, Use, Value};
use planish_pass::FunctionCx;
use rustc_hash::FxHashMap;

use crate::model::{ArcCall, equivalent_phis, may_be_counted};

/// The calls that have returned each pointer, along the current path of the dominator tree.
#[derive(Default)]
struct Copies {
    /// For each pointer, its index in `calls`. Equal pointers share one.
    groups: FxHashMap<Value, usize>,
    calls: Vec<Vec<Inst>>,
}

impl Copies {
    fn add(&mut self, body: &Body, call: Inst) {
        let pointer = body.operand(call, 0);
        let group = *self.groups.entry(pointer).or_insert(self.calls.len());
        if group == self.calls.len() {
            self.calls.push(Vec::new());
            equivalent_phis(body, pointer).for_each(|phi| _ = self.groups.entry(phi.into()).or_insert(group));
        }
        self.groups.insert(call.into(), group);
        self.calls[group].push(call);
    }

    fn update(&mut self, body: &mut Body, dom: &DomTree, operand: Use) {
        let old = body.operand(operand.user, operand.index);
        let Some(calls) = self.groups.get(&old).map(|&group| &mut self.calls[group]) else { return };
        let block = body.block_of_use(operand);
        while calls.pop_if(|call| !dom.dominates(body, body.block_of(*call), block)).is_some() {}
        if let Some(&call) = calls.last().filter(|&&call| old != call) {
            body.set_operand(operand.user, operand.index, call);
        }
    }
}

pub(super) fn use_results(body: &mut Body, cx: &FunctionCx<'_>) {
    let returns_object = |body: &Body, inst| {
        ArcCall::of(body, inst).is_some_and(|kind| kind.returns_argument() && kind.takes_object())
            && may_be_counted(cx.symbols, body, body.operand(inst, 0))
    };
    if !body.all_insts().any(|inst| returns_object(body, inst)) {
        return;
    }
    let mut phi_inputs = BlockMap::<Vec<Use>>::new(body);
    for user in body.blocks().flat_map(|block| body.phis(block)).filter(|&phi| body.ty(phi).is_ptr()) {
        (0..)
            .step_by(2)
            .zip(body.incoming(user))
            .for_each(|(index, (_, block))| phi_inputs[block].push(Use { user, index }));
    }
    let (dom, mut copies) = (cx.analysis::<DomTree>(body), Copies::default());
    for &block in dom.preorder(body) {
        let mut walk = body.walk(block);
        while let Some(user) = walk.next(body) {
            if !body.op(user).is_phi() {
                (0..body.operands(user).len()).for_each(|index| copies.update(body, &dom, Use { user, index }));
            }
            if returns_object(body, user) {
                copies.add(body, user);
            }
        }
        phi_inputs[block].iter().for_each(|&input| copies.update(body, &dom, input));
    }
}
