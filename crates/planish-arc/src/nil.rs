//! `objc-arc-nil`: spares the runtime the calls on nil.
//!
//! It comes last, since the other passes pair a retain with a release on every path, and across plain control flow.

use planish_ir::{Body, DomTree, Inst, IntPredicate, Op, Position, Symbols, Value, explain};
use planish_pass::{FunctionCx, Registry, Setting};
use planish_utils::insert_if_then;
use planish_utils::loops::optimizes_for_size;
use smallvec::{SmallVec, smallvec};

use crate::model::{ArcCall, Family, NullEdge, arc_calls, erase_call, identity, is_null, module_has_arc, null_edges};

/// How many uses of a value are searched for a test, and how many values one search through phis looks at.
const MAX_STEPS: usize = 64;

pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>) {
    let (enabled, summary) = (enabled.clone(), "Remove or skip the ARC calls whose object is nil");
    registry.function_pass("objc-arc-nil", summary, move |body: &mut Body, cx: &mut FunctionCx<'_>| {
        if enabled.or(true) && module_has_arc(cx.symbols) {
            cx.exempt_from_check(crate::UNCHECKABLE);
            skip_nil(body, cx);
        }
    });
}

/// On how many of the paths to some point a value is nil.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nil {
    Always,
    Often,
    Unknown,
}

fn skip_nil(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let mut calls = arc_calls(body);
    calls.retain(|&(_, kind)| matches!(kind, ArcCall::Retain | ArcCall::Release | ArcCall::Autorelease));
    if calls.is_empty() {
        return;
    }
    let dom = DomTree::new(body);
    let verdict = |&(call, _): &(Inst, ArcCall)| (call, nil_at(symbols, body, &dom, body.operand(call, 0), call));
    let verdicts: Vec<(Inst, Nil)> = calls.iter().map(verdict).collect();
    let is_for_size = optimizes_for_size(body, symbols);
    for (call, nil) in verdicts {
        if nil == Nil::Always {
            explain!(body, call, "does nothing: its object is nil here");
            erase_call(body, call);
            cx.count("calls on nil eliminated", 1);
        } else if nil == Nil::Often && !is_for_size && !body.has_uses(call) {
            explain!(body, call, "is skipped if its object is nil, which is likely");
            let object = body.operand(call, 0);
            let null = symbols.zero(body.ty(object));
            // A branch on an undefined pointer would be undefined behavior, where the call does nothing.
            let frozen = body.before(call).freeze(object);
            let is_object = body.before(call).icmp(IntPredicate::Ne, frozen, null);
            let end = insert_if_then(body, call, is_object);
            body.move_inst(call, Position::Before(end));
            cx.count("calls guarded by a test for nil", 1);
        }
    }
}

fn nil_at(symbols: &Symbols, body: &Body, dom: &DomTree, pointer: Value, user: Inst) -> Nil {
    let (object, here) = (identity(body, pointer), body.block_of(user));
    if let Some(test) = nil_tests(body, object).find(|test| dom.edge_dominates(body, test.edge, here)) {
        return if test.is_null { Nil::Always } else { Nil::Unknown };
    }
    let (mut seen, mut next): (SmallVec<[Value; 8]>, _) = (smallvec![object], 0);
    let is_nil_on = |value, (from, to)| {
        let is_taken = |edge| edge == (from, to) || dom.edge_dominates(body, edge, from);
        nil_tests(body, value).any(|test| test.is_null && is_taken(test.edge))
    };
    let mut has_nil = body.predecessors(here).take(MAX_STEPS).any(|from| is_nil_on(object, (from, here)));
    let mut has_object = false;
    while let Some(&value) = seen.get(next) {
        next += 1;
        match body.definition(value) {
            Some((phi, Op::Phi)) if seen.len() + body.incoming(phi).len() <= MAX_STEPS => {
                for (input, from) in body.incoming(phi).map(|(input, from)| (identity(body, input), from)) {
                    if is_nil_on(input, (from, body.block_of(phi))) {
                        has_nil = true;
                    } else if !seen.contains(&input) {
                        seen.push(input);
                    }
                }
            }
            _ if is_null(body, value) => has_nil = true,
            _ => {
                has_nil |= is_in_new_object(symbols, body, value);
                has_object = true;
            }
        }
    }
    match (has_nil, has_object) {
        (true, false) => Nil::Always,
        (true, true) => Nil::Often,
        (false, _) => Nil::Unknown,
    }
}

/// The edges that are taken only if `object` is nil, or only if it is not.
fn nil_tests(body: &Body, object: Value) -> impl Iterator<Item = NullEdge> {
    let users = object.as_const().is_none().then(|| body.users(object)).into_iter().flatten();
    let tests = users.take(MAX_STEPS).filter(|&user| matches!(body.op(user), Op::ICmp(_)));
    tests.flat_map(|test| body.users(test).take(MAX_STEPS)).filter_map(|branch| null_edges(body, branch)).flatten()
}

/// Whether `value` is loaded from an object that has just been made, as the old value is when `init` sets a variable.
fn is_in_new_object(symbols: &Symbols, body: &Body, value: Value) -> bool {
    let Some((load, Op::Load(_))) = body.definition(value) else { return false };
    let Some((gep, Op::Gep(_))) = body.definition(body.operand(load, 0)) else { return false };
    let is_new = |object: Value| {
        let family = identity(body, object).as_inst().and_then(|call| Family::of_call(symbols, body, call));
        family.is_some_and(|family| family != Family::Copy)
    };
    let is_replaced = || body.users(gep).take(MAX_STEPS).any(|user| matches!(body.op(user), Op::Store(_)));
    let holder = body.operand(gep, 0);
    let is_new_holder = match body.definition(holder) {
        Some((phi, Op::Phi)) => body.incoming(phi).take(MAX_STEPS).any(|(input, _)| is_new(input)),
        _ => is_new(holder),
    };
    is_new_holder && is_replaced()
}
