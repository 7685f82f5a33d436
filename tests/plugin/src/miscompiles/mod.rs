//! Passes that leave valid IR with the wrong meaning, each by a mistake that real passes have made.
//!
//! `cargo xtask planted` runs every pass named `wrong-*` inside `-O2`, and `miscompiles.ll` has a function for each.

mod across_functions;
mod loops;
mod memory;
mod values;

use planish::prelude::*;

pub(crate) fn register(registry: &mut Registry) {
    values::register(registry);
    memory::register(registry);
    loops::register(registry);
    across_functions::register(registry);
}

/// The function pass that offers each instruction to `rewrite`.
fn on_each(rewrite: fn(&mut Body, Inst)) -> impl FunctionPass {
    move |body: &mut Body, _: &mut FunctionCx| {
        for inst in body.all_insts().collect::<Vec<_>>() {
            if body.contains(inst) {
                rewrite(body, inst);
            }
        }
    }
}

/// The integer constant `value`, plus `amount`.
fn offset(body: &Body, value: Value, amount: i64) -> Option<Const> {
    let number = body.as_int(value)?;
    Some(body.cx().const_int(number.add(&Int::from_i64(number.width(), amount))))
}
