//! The library, as a pass author uses it.

mod claims;
mod clone_blocks;
mod clone_functions;
mod editor;
mod extract;
mod facade;
mod foreign;
mod handles;
mod kit;
mod misuse;
mod probes;
mod random_edits;
mod support;
