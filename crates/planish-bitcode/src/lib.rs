//! The reader and writer for LLVM bitcode.

pub mod bitstream;
pub mod codes;
pub mod metadata_layout;
mod read;
pub mod wrapper;
mod write;

pub use read::{
    BodyCache, LazyModule, NamedStructs, Outline, ReadError, ReadFunction, Symbol, is_bitcode, read, read_for_target,
};
pub use write::write;

planish_source::bundle!();
