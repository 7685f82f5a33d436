//! The optimization levels.

use planish_pass::Registry;

/// `-O2`, in order, with the reason for each place.
const O2: &[&str] = &["sroa", "early-cse", "simplifycfg", "instsimplify", "adce", "dce"];

/// Every built-in pass and pipeline, by name.
pub fn registry() -> Registry {
    let mut registry = Registry::default();
    planish_transforms::register(&mut registry);
    registry.pipeline("default<O2>", "What -O2 runs", O2.join(","));
    registry
}
