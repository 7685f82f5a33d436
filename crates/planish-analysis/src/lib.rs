//! Facts about LLVM IR, computed without changing it.
