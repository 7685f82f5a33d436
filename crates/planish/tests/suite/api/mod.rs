//! The library, as a pass author uses it.

mod claims;
mod clone_blocks;
mod clone_functions;
mod editor;
mod facade;
mod handles;
mod misuse;
mod random_edits;
mod support;
