//! What each operation and intrinsic computes, on the numbers in one lane.
//!
//! Constant folding, the peephole rules and the interpreter all take their arithmetic from here. Operands are never
//! poison or `undef`: each caller has its own way to represent those, and deals with them first.
//!
//! ```
//! use planish_eval::{NoValue, integer};
//! use planish_ir::{BinOp, Flags, Int};
//!
//! let (max, one) = (Int::signed_max(8), Int::one(8));
//! assert_eq!(integer::binary(BinOp::Add, Flags::NUW, &max, &one), Ok(Int::signed_min(8)));
//! assert_eq!(integer::binary(BinOp::Add, Flags::NSW, &max, &one), Err(NoValue::Poison));
//! ```

pub mod float;
pub mod integer;
pub mod intrinsic;
pub mod math;

use planish_ir::{Float, Int};

planish_source::bundle!();

/// The value of one lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Number {
    /// An integer.
    Int(Int),
    /// A floating-point number.
    Float(Float),
}

/// Why an operation gives no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoValue {
    /// The result is poison.
    Poison,
    /// The operation has undefined behaviour.
    Undefined,
    /// The result is up to the target, or the operation is not one that is defined here.
    Unknown,
}

/// What an operation gives.
pub type Result<T> = std::result::Result<T, NoValue>;

impl Number {
    fn int(&self) -> Result<&Int> {
        if let Number::Int(value) = self { Ok(value) } else { Err(NoValue::Unknown) }
    }

    fn float(&self) -> Result<Float> {
        if let Number::Float(value) = self { Ok(*value) } else { Err(NoValue::Unknown) }
    }
}

#[inline]
fn poison_if(is_poison: bool) -> Result<()> {
    if is_poison { Err(NoValue::Poison) } else { Ok(()) }
}
