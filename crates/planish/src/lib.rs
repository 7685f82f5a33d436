//! An optimizer for LLVM IR, and the library to write passes for it.
