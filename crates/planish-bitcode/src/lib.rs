//! The reader and writer for LLVM bitcode.
