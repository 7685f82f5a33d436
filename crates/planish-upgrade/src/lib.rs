//! Brings IR from older producers up to LLVM 22's form.
