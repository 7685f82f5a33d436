//! Moving code between modules.

mod split;

pub use split::split;

planish_source::bundle!();
