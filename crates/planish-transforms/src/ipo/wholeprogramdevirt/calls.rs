//! Finding the virtual calls of a function, and the slots that they call through.

use planish_analysis::Facts;
use planish_ir::{AttrKind, Body, ConstKind, DomTree, Inst, Intrinsic, Md, Op, Symbols, Value};
use rustc_hash::FxHashMap;

use super::Slot;
use crate::ipo::lowertypetests::type_intrinsic_calls;

/// Of the type tests of one vtable pointer, a call looks at this many before it.
const MAX_TESTS: usize = 32;

pub(super) struct VirtualCall {
    pub(super) call: Inst,
    pub(super) slot: Slot,
}

/// The virtual calls in `body`. One is listed again for each further class that its object is known to have.
pub(super) fn in_body(symbols: &Symbols, body: &Body, is_all_visible: bool) -> Vec<VirtualCall> {
    if symbols.own_function(body).attrs.has(symbols, AttrKind::OptNone)
        || type_intrinsic_calls(symbols, body).next().is_none()
    {
        return Vec::new();
    }
    let dom = DomTree::new(body);
    // For each vtable pointer, the assumptions about its type so far.
    let mut assumed = FxHashMap::<Value, Vec<(Inst, Md)>>::default();
    let mut found = Vec::new();
    for inst in dom.preorder(body).iter().flat_map(|&block| body.insts(block)) {
        if let Some((vtable, type_id)) = assumed_type(body, inst, is_all_visible) {
            assumed.entry(vtable).or_default().push((inst, type_id));
        }
        let Some(callee) = plain_indirect_callee(body, inst) else { continue };
        if let Some(slot) = checked_load(body, callee) {
            found.push(VirtualCall { call: inst, slot });
        } else if let Some((vtable, offset, is_relative)) = plain_load(symbols, body, callee) {
            let tests = assumed.get(&vtable).into_iter().flatten().rev().take(MAX_TESTS);
            for &(_, type_id) in tests.filter(|&&(assume, _)| dom.dominates_inst(body, assume, inst)) {
                found.push(VirtualCall { call: inst, slot: Slot { type_id, offset, is_relative } });
            }
        }
    }
    found
}

/// What `inst` calls through, unless an operand bundle authenticates or checks that pointer.
fn plain_indirect_callee(body: &Body, inst: Inst) -> Option<Inst> {
    let call = body.call(inst)?;
    call.callee.as_inst().filter(|_| call.bundles().all(|bundle| body.cx().str(bundle.tag) == "funclet"))
}

/// The pointer and the type identifier, if `inst` assumes that a type test holds.
fn assumed_type(body: &Body, inst: Inst, is_all_visible: bool) -> Option<(Value, Md)> {
    body.intrinsic(inst).filter(|&called| called == Intrinsic::ASSUME)?;
    let test = body.operand(inst, 0).as_inst()?;
    match body.intrinsic(test)? {
        Intrinsic::TYPE_TEST => {}
        Intrinsic::PUBLIC_TYPE_TEST if is_all_visible => {}
        _ => return None,
    }
    Some((body.operand(test, 0), type_id(body, body.operand(test, 1))?))
}

/// The slot that `callee` comes from, if that is by `llvm.type.checked.load`.
fn checked_load(body: &Body, callee: Inst) -> Option<Slot> {
    let Op::ExtractValue(_) = body.op(callee) else { return None };
    let load = body.operand(callee, 0).as_inst()?;
    let is_relative = match body.intrinsic(load)? {
        Intrinsic::TYPE_CHECKED_LOAD => false,
        Intrinsic::TYPE_CHECKED_LOAD_RELATIVE => true,
        _ => return None,
    };
    let offset = body.cx().as_i64(body.operand(load, 1).as_const()?)?;
    Some(Slot { type_id: type_id(body, body.operand(load, 2))?, offset, is_relative })
}

/// The pointer and the offset that `callee` is loaded from, and whether that is by `llvm.load.relative`.
fn plain_load(symbols: &Symbols, body: &Body, callee: Inst) -> Option<(Value, i64, bool)> {
    match body.op(callee) {
        Op::Load(access) if access.is_simple() => {
            let address = Facts::new(symbols, body).base_and_offset(body.operand(callee, 0))?;
            Some((address.base, address.offset.to_i64()?, false))
        }
        _ if body.intrinsic(callee) == Some(Intrinsic::LOAD_RELATIVE) => {
            Some((body.operand(callee, 0), symbols.as_i64(body.operand(callee, 1).as_const()?)?, true))
        }
        _ => None,
    }
}

fn type_id(body: &Body, operand: Value) -> Option<Md> {
    if let ConstKind::Metadata(id) = body.cx().const_kind(operand.as_const()?) { Some(id) } else { None }
}
