//! LLVM IR as data: types, constants, metadata, globals and checked function bodies.
