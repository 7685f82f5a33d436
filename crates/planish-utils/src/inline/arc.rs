//! Calls that retain or claim their own result, by Objective-C's `clang.arc.attachedcall` bundle.

use planish_ir::{Body, Bundles, Call, Inst, Intrinsic, Op, Position, Symbols, Value};

use super::copy::Copied;

const RETAIN: Intrinsic = Intrinsic::OBJC_RETAIN_AUTORELEASED_RETURN_VALUE;
const CLAIM: Intrinsic = Intrinsic::OBJC_UNSAFE_CLAIM_AUTORELEASED_RETURN_VALUE;

/// The function that `call` runs on its result, if that is its only bundle and the inliner knows the function.
pub(super) fn attached(symbols: &Symbols, call: &Call<'_>) -> Option<(Value, Intrinsic)> {
    let function = call.bundle("clang.arc.attachedcall").filter(|_| call.bundles().count() == 1)?.operands.next()?;
    let intrinsic = symbols.intrinsic_of(function.as_global()?)?;
    matches!(intrinsic, RETAIN | CLAIM).then_some((function, intrinsic))
}

/// Does what the bundle of `call` would have done, at each place where the copy returns. Those have no terminator
/// yet. `before_call` is the caller's own instruction that the copy follows.
pub(super) fn take_results(
    caller: &mut Body,
    symbols: &Symbols,
    call: Inst,
    before_call: Option<Inst>,
    copied: &mut Copied,
) {
    let Some((bundles, (function, intrinsic))) =
        caller.call(call).and_then(|site| Some((site.info.bundles, attached(symbols, &site)?)))
    else {
        return;
    };
    let is_marker = |&user: &Inst| caller.intrinsic(user) == Some(Intrinsic::OBJC_CLANG_ARC_NOOP_USE);
    let markers: Vec<Inst> =
        caller.users(call).filter(is_marker).filter(|&user| caller.operands(user).len() == 2).collect();
    let (loc, mut is_bundle_gone) = (caller.loc(call), true);
    for (block, result, _) in &mut copied.returns {
        let Some(result) = result else { continue };
        let (position, last) = if caller.block_of(call) == *block {
            (Position::Before(call), caller.prev_inst(call))
        } else {
            // A call that has become an `invoke` ends the block before.
            let invoke = || caller.last_inst(caller.single_predecessor(*block)?);
            (Position::End(*block), caller.last_inst(*block).or_else(invoke))
        };
        let last = last.filter(|_| last != before_call).map(|last| (last, caller.op(last), caller.intrinsic(last)));
        let remaining = match last {
            // The callee passes on its reference, so the object never enters the autorelease pool.
            Some((last, Op::Call(..), Some(Intrinsic::OBJC_AUTORELEASE_RETURN_VALUE)))
                if *result == last || *result == caller.operand(last, 0) =>
            {
                *result = caller.operand(last, 0);
                caller.replace_and_erase(last, *result);
                (intrinsic == CLAIM).then_some(Intrinsic::OBJC_RELEASE)
            }
            // The callee returns the result of another call, which can do the handoff itself.
            Some((last, mut op @ (Op::Call(info, _) | Op::Invoke(info)), None))
                if *result == last
                    && info.bundles == Bundles::NONE
                    && caller.call(last).is_some_and(|call| call.inline_asm().is_none()) =>
            {
                let mut operands: Vec<Value> = caller.operands(last).collect();
                operands.insert(operands.len() - 1 - caller.targets(last).len(), function);
                if let Some(info) = op.call_info_mut() {
                    info.bundles = bundles;
                }
                let new = caller.insert(Position::Before(last), op, caller.ty(last), &operands);
                caller.set_loc(new, caller.loc(last));
                caller.set_attachments(new, caller.attachments(last));
                caller.name_after(new, last, "");
                caller.replace_and_erase(last, new);
                for inner in copied.calls.iter_mut().filter(|inner| **inner == last) {
                    *inner = new;
                }
                (*result, is_bundle_gone) = (new.into(), false);
                None
            }
            _ => (intrinsic == RETAIN).then_some(Intrinsic::OBJC_RETAIN),
        };
        if let Some(remaining) = remaining {
            caller.at(position).with_loc(loc).call_intrinsic(symbols, remaining, &[], &[*result]);
        }
    }
    copied.calls.retain(|&inner| caller.contains(inner));
    if is_bundle_gone {
        caller.erase_all(&markers);
    }
}
