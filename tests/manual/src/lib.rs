//! Compiles the Rust examples of the manual, as documentation tests.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/writing-a-pass.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/api.md")]
struct Api;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/recipes.md")]
struct Recipes;
