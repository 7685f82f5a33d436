//! What an instruction does.

mod flags;
mod keywords;

pub use flags::Flags;
pub use keywords::{AtomicOrdering, BinOp, CastOp, FloatPredicate, IntPredicate, RmwOp, TailKind};
