//! The root of the library that clang and the linker load, which `build.rs` compiles. It has no dependencies.

mod guest;
mod linker;
mod llvm;
// Part of it is only for `planish-cc`.
#[allow(dead_code)]
mod protocol;
