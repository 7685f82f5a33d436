//! Recognizes the calls that return a retained (+1) object.

use planish_ir::{Body, Inst, Symbols};

use crate::model::{ArcCall, Family, attached_call};

/// Whether the result of `inst`, which the function goes on to release, is its own from the start.
pub(super) fn is_owned_result(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    if let Some(kind) = ArcCall::of(body, inst) {
        return matches!(kind, ArcCall::LoadWeakRetained | ArcCall::RetainBlock);
    }
    match attached_call(body, inst) {
        Some(kind) => kind == ArcCall::RetainResult,
        None => Family::of_call(symbols, body, inst).is_some(),
    }
}
