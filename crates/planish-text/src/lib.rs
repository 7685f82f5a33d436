//! The parser for LLVM's textual IR.
