//! The optimizer of Objective-C's automatic reference counting (ARC).

pub mod classes;
mod contract;
mod direct;
mod expand;
pub mod model;
mod nil;
mod optimize;
mod ownership;

use planish_pass::Registry;

/// Why `-check-each` leaves these passes out.
const UNCHECKABLE: &str = "the comparison does not know reference counts";

/// Adds the ARC passes.
pub fn register(registry: &mut Registry) {
    let enabled = registry.switch("enable-objc-arc-opts", "Run the ARC passes; `=false` makes them do nothing");
    expand::register(registry, &enabled);
    let promise = classes::Promise::register(registry);
    classes::register(registry, &promise);
    let objc_arc = optimize::register(registry, &enabled);
    direct::register(registry, &promise, objc_arc);
    ownership::ivars::register(registry, &enabled, &promise);
    ownership::register(registry, &enabled);
    nil::register(registry, &enabled);
    contract::register(registry, &enabled);
}

planish_source::bundle!();
