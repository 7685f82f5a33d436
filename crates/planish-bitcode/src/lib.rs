//! The reader and writer for LLVM bitcode.

pub mod bitstream;
pub mod codes;
pub mod metadata_layout;
mod read;
pub mod wrapper;
mod write;

pub use read::{ReadError, is_bitcode, read};
pub use write::write;
