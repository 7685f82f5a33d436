//! The root of the library that clang loads, which `build.rs` compiles. It has no dependencies.

mod guest;
mod llvm;
mod protocol;
