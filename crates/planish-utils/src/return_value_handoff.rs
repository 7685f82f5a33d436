//! Objective-C's return value handoff, by which a returned object stays out of the autorelease pool. The runtime allows
//! it only if the caller accepts the object with no code in between.

use planish_ir::{Block, Body, Inst, Intrinsic};

/// Whether `inst` retains or claims the result of the call just before it.
pub fn accepts_return_value_handoff(body: &Body, inst: Inst) -> bool {
    matches!(
        body.intrinsic(inst),
        Some(
            Intrinsic::OBJC_RETAIN_AUTORELEASED_RETURN_VALUE
                | Intrinsic::OBJC_CLAIM_AUTORELEASED_RETURN_VALUE
                | Intrinsic::OBJC_UNSAFE_CLAIM_AUTORELEASED_RETURN_VALUE
        )
    )
}

/// Whether `block` starts by accepting the result of the `invoke` that returns there.
pub fn starts_with_return_value_handoff(body: &Body, block: Block) -> bool {
    body.first_inst(block).is_some_and(|first| accepts_return_value_handoff(body, first))
}
