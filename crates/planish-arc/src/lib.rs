//! The optimizer of Objective-C's automatic reference counting (ARC).

mod expand;
pub mod model;

use planish_pass::Registry;

/// Adds the ARC passes.
pub fn register(registry: &mut Registry) {
    registry.function_pass("objc-arc-expand", "Use the arguments of ARC calls rather than their results", expand::run);
}
