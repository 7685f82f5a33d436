//! `!prof`: entry counts, branch weights and value profiles.

use planish_ir::{Body, Context, Inst, Md, Node, Op};

use super::{as_int, as_text};
use crate::fault::Check;

/// The kind of profile, and the whole node.
fn named_profile(cx: &Context, md: Md) -> Check<(&[u8], Node<'_>)> {
    let node = require_some!(md.as_tuple(cx).filter(|node| node.len() >= 2), "!prof must have two or more operands");
    let name = require_some!(as_text(cx, node.operand(0)), "!prof must start with a string");
    if name == b"unknown" {
        let pass = as_text(cx, node.operand(1)).filter(|pass| !pass.is_empty() && node.len() == 2);
        require!(pass.is_some(), "an \"unknown\" !prof must name the pass that left it, and nothing else");
    }
    Ok((name, node))
}

pub(crate) fn check_entry_count(cx: &Context, md: Md) -> Check {
    match named_profile(cx, md)? {
        (b"unknown", _) => {}
        (b"function_entry_count" | b"synthetic_function_entry_count", node) => {
            require!(node.operand(1).and_then(Md::as_const).is_some(), "an entry count must be a number");
        }
        _ => fail!("the !prof of a function must be an entry count"),
    }
    Ok(())
}

pub(crate) fn check_profile(body: &Body, inst: Inst, md: Md) -> Check {
    let (cx, op) = (body.cx(), body.op(inst));
    let weight_counts = match op {
        Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr | Op::CallBr(..) => Some([body.targets(inst).len(); 2]),
        Op::Call(..) => Some([1, 1]),
        Op::Invoke(_) => Some([1, 2]),
        Op::Select => Some([2, 2]),
        _ => None,
    };
    match named_profile(cx, md)? {
        (b"unknown", _) => require!(weight_counts.is_some(), "`{}` cannot have an \"unknown\" !prof", op.keyword()),
        (b"branch_weights", node) => {
            let counts = require_some!(weight_counts, "`{}` cannot have branch weights", op.keyword());
            let has_origin = node.len() > 2 && as_text(cx, node.operand(1)).is_some();
            let mut weights = node.operands().skip(1 + usize::from(has_origin));
            require!(counts.contains(&weights.len()), "there must be one branch weight for each outcome");
            require!(weights.all(|weight| as_int(cx, weight).is_some()), "a branch weight must be an integer");
        }
        (b"VP", node) => {
            let whole_pairs = node.len() >= 5 && node.len() % 2 == 1;
            require!(whole_pairs, "a value profile must hold a kind, a total and pairs of a value and a count");
            match as_int(cx, node.operand(1)).and_then(|kind| kind.to_u64()) {
                Some(0 | 1) => require!(op.call_info().is_some(), "a profile of callees or sizes is only for calls"),
                Some(2) => {}
                _ => fail!("the kind of a value profile must be 0, 1 or 2"),
            }
        }
        _ => fail!("the !prof of an instruction must be branch weights or a value profile"),
    }
    Ok(())
}
