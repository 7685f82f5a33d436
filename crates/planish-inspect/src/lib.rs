//! Passes that show a program rather than improve it: printers, pictures and edge profiles.

mod digest;
mod pictures;
mod printers;
mod profile;

use planish_pass::Registry;

planish_source::bundle!();

/// Adds these passes to `registry`.
pub fn register(registry: &mut Registry) {
    printers::register(registry);
    pictures::register(registry);
    profile::register(registry);
}
