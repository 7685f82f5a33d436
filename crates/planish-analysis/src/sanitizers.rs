//! What passes must leave for the sanitizers to see. [`Facts::are_loads_checked`](crate::Facts::are_loads_checked) has the
//! rule for memory accesses.

use planish_ir::{AttrKind, Body, Symbols};

/// Whether MemorySanitizer will follow uninitialized values through `body`. It takes the result of a `freeze` to be
/// initialized, so a change that needs one would hide a report.
pub fn tracks_initialization(symbols: &Symbols, body: &Body) -> bool {
    symbols.function_attrs(body.function()).has(symbols, AttrKind::SanitizeMemory)
}
