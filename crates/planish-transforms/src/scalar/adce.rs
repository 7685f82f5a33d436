//! `adce`: takes every instruction to be dead until an effect or a branch turns out to need it.

use planish_ir::{Body, Inst, InstMap, Value, explain};
use planish_pass::FunctionCx;

use planish_utils::{is_removable, salvage_debug_users};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let mut is_live = InstMap::<bool>::new(body);
    let (mut pending, mut live_count) = (Vec::new(), 0);
    for root in body.all_insts() {
        if is_live[root] || is_removable(body, cx.symbols, root) {
            continue;
        }
        is_live[root] = true;
        pending.push(root);
        while let Some(inst) = pending.pop() {
            live_count += 1;
            let inputs = body.operands(inst).filter_map(Value::as_inst);
            pending.extend(inputs.filter(|&input| !std::mem::replace(&mut is_live[input], true)));
        }
    }
    if live_count == body.inst_count() {
        return;
    }
    let dead: Vec<Inst> = body.all_insts().filter(|&inst| !is_live[inst]).collect();
    // Users first, so that a variable's description can follow a whole chain back to a live value.
    for &inst in dead.iter().rev() {
        explain!(body, inst, "erased, as no effect depends on it");
        salvage_debug_users(body, inst);
    }
    body.erase_all(&dead);
    cx.count("instructions erased", dead.len());
}
