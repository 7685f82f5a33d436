//! The verifier: the rules that valid LLVM IR keeps.
