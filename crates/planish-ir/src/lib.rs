//! LLVM IR as data: types, constants, metadata, globals and checked function bodies.

mod number;

pub use number::{Float, FloatKind, Int, Rounding};
