//! Planish's passes, one module each, and the edit utilities that they share with plugins.

mod cfg;
mod clone;
mod combine;
mod coroutines;
mod inline;
mod ipo;
pub mod loops;
mod memory;
mod normalize;
mod pictures;
mod printers;
mod profile;
mod redundancy;
mod scalar;
pub mod utils;
mod verify;

use planish_pass::Registry;

/// Adds every built-in pass to `registry`.
pub fn register(registry: &mut Registry) {
    cfg::register(registry);
    clone::register(registry);
    inline::register(registry);
    ipo::register(registry);
    combine::register(registry);
    coroutines::register(registry);
    loops::register(registry);
    memory::register(registry);
    normalize::register(registry);
    printers::register(registry);
    pictures::register(registry);
    profile::register(registry);
    redundancy::register(registry);
    scalar::register(registry);
    verify::register(registry);
}

planish_source::bundle!();
