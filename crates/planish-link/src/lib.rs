//! Moving code between modules.

mod link;
mod split;

pub use link::{Input, LinkError, Resolution, Resolutions, link};
pub use split::split;

planish_source::bundle!();
