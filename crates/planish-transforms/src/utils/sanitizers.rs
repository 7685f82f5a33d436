//! What sanitizers ask of the passes that run before them.

use planish_ir::{AttrKind, Body, Symbols};

/// Whether a sanitizer will check the loads in `body`, so that none may be added on a path that had none.
pub fn checks_loads(symbols: &Symbols, body: &Body) -> bool {
    use AttrKind::{SanitizeAddress, SanitizeHwAddress, SanitizeMemTag, SanitizeThread};
    let attrs = symbols.function_attrs(body.function()).function(symbols);
    attrs.has_any(symbols, &[SanitizeAddress, SanitizeHwAddress, SanitizeMemTag, SanitizeThread])
}
