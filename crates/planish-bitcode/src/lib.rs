//! The reader and writer for LLVM bitcode.

pub mod bitstream;
pub mod codes;
pub mod metadata_layout;
pub mod wrapper;
mod write;

pub use write::write;
