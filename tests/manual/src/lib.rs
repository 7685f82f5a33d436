//! Compiles the Rust examples of the manual, as documentation tests.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/writing-a-pass.md")]
struct Tutorial;
