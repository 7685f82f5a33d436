//! The globals that hold the addresses of a function's blocks, as the table of a computed `goto` does.

use planish_ir::{Body, Const, Global, GlobalUser, Module, print};
use rustc_hash::FxHashSet;

/// The tables that a clone of `body` needs its own copies of, lest it jump into the original; or why it cannot have
/// them. Each must be a discardable constant that only this function reads.
pub(super) fn address_tables(module: &Module, body: &Body) -> Result<Vec<Global>, String> {
    if !body.blocks().any(|block| body.is_address_taken(block)) {
        return Ok(Vec::new());
    }
    let (function, uses) = (body.function(), module.global_uses());
    let shared = |holder| format!("{} shares the address of one of its blocks", print::global_name(module, holder));
    let (mut tables, mut seen) = (Vec::new(), FxHashSet::default());
    for &user in uses.of(function) {
        match user {
            GlobalUser::Operand(owner, operand) if owner != function => {
                let constant =
                    module.body(owner).and_then(|other| other.operand(operand.user, operand.index).as_const());
                if constant.is_some_and(|constant| holds_address(body, constant)) {
                    return Err(shared(owner));
                }
            }
            GlobalUser::Global(owner) if owner != function && seen.insert(owner) => {
                let data = module.global(owner);
                if !data.constants().any(|constant| holds_address(body, constant)) {
                    continue;
                }
                let is_own = |&user: &GlobalUser| match user {
                    GlobalUser::Operand(reader, _) => reader == function,
                    GlobalUser::Global(holder) => holder == owner,
                };
                let is_constant = data.as_variable().is_some_and(|variable| variable.constant);
                if !(is_constant && data.linkage.is_discardable() && uses.of(owner).iter().all(is_own)) {
                    return Err(shared(owner));
                }
                tables.push(owner);
            }
            _ => {}
        }
    }
    Ok(tables)
}

fn holds_address(body: &Body, constant: Const) -> bool {
    let (mut pending, mut seen) = (vec![constant], FxHashSet::default());
    while let Some(next) = pending.pop() {
        if body.addressed_block(next).is_some() {
            return true;
        }
        let parts = body.cx().const_operands(next).iter().copied();
        pending.extend(parts.filter(|&part| body.cx().mentions_global(part) && seen.insert(part)));
    }
    false
}
