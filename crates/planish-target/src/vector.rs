//! The vector instructions that a function may use, and what they cost.

use planish_ir::{Arch, AttrKind, Global, Symbols};

use super::Subtarget;

/// A set of vector instructions. Each stands for the larger sets that include it, up to the next.
#[doc(alias("TargetTransformInfo", "TTI"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorUnit {
    /// x86-64's baseline.
    Sse2,
    /// `x86-64-v3`
    Avx2,
    /// `x86-64-v4`, with registers of this many bits. Many processors that have 512 run faster with 256.
    Avx512(u32),
    /// AArch64's baseline.
    Neon,
}

/// What a vector instruction does to each lane, as finely as costs differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaneOp {
    /// A load or store of adjacent elements; a sum, a difference or logic; a floating-point product.
    Simple,
    /// An integer product.
    Multiply,
    /// The same, of unsigned integers that fill only half their lanes.
    WideningMultiply,
    /// A shift of every lane by the same amount.
    Shift,
    /// A shift of each lane by an amount of its own.
    VariableShift,
    /// An integer quotient by a constant.
    DivideByConstant,
    /// A floating-point quotient or square root.
    FloatDivide,
    /// An integer comparison.
    Compare,
    /// A choice by a mask.
    Select,
    /// An integer minimum, maximum or absolute value.
    Extremum,
    /// A sum or difference that stops at the type's limits.
    Saturate,
    /// A conversion between signed integers and floating point.
    ConvertSigned,
    /// The same for unsigned integers.
    ConvertUnsigned,
    /// Rounding to a whole number, or a fused product and sum.
    Round,
    /// Counting or reversing bits.
    CountBits,
    /// Moving the lanes along by one, or swapping the bytes of each.
    Permute,
    /// Reversing the lanes, or any other change in their order.
    Reverse,
    /// Parting or joining two interleaved arrays, for each register in memory.
    InterleaveTwo,
    /// The same for three or four.
    InterleaveMore,
    /// A load or store of only some lanes.
    Masked,
    /// A load of some lanes, each from an address of its own. The cost is for one lane.
    Gather,
}

/// There is no such instruction, so the lanes are done one at a time.
const NO: u8 = 0;

impl VectorUnit {
    /// The unit that `function` may use, by the module's triple and its own processor, features and `prefer-vector-width`.
    pub fn of(symbols: &Symbols, function: Global) -> Option<Self> {
        let attrs = symbols.function_attrs(function).function(symbols);
        if attrs.has(symbols, AttrKind::NoImplicitFloat)
            || attrs.string(symbols, "use-soft-float").is_some_and(|value| value == "true")
            || symbols.data_layout().index_width(0) != 64
        {
            return None;
        }
        let subtarget = Subtarget::of(symbols, function);
        let requested =
            attrs.string(symbols, "prefer-vector-width").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        let width: u32 = match requested {
            Some(width @ 1..) => width,
            _ if subtarget.has("prefer-128-bit") => 128,
            _ if subtarget.has("prefer-256-bit") => 256,
            _ => 512,
        };
        match subtarget.arch() {
            Arch::X86_64 if subtarget.has("soft-float") || width < 128 => None,
            Arch::X86_64 if ["avx512bw", "avx512dq", "avx512vl"].iter().all(|feature| subtarget.has(feature)) => {
                Some(Self::Avx512(1 << width.min(512).ilog2()))
            }
            Arch::X86_64 if subtarget.has("avx2") && width >= 256 => Some(Self::Avx2),
            Arch::X86_64 if subtarget.has("sse2") => Some(Self::Sse2),
            Arch::AArch64 if subtarget.has("neon") => Some(Self::Neon),
            _ => None,
        }
    }

    /// The width of a register.
    #[doc(alias = "getRegisterBitWidth")]
    pub fn register_bits(self) -> u32 {
        match self {
            Self::Sse2 | Self::Neon => 128,
            Self::Avx2 => 256,
            Self::Avx512(bits) => bits,
        }
    }

    /// Whether masks have registers of their own, with a bit for each lane however wide, and nearly any instruction takes one.
    pub fn has_mask_registers(self) -> bool {
        matches!(self, Self::Avx512(_))
    }

    /// How many independent registers' worth of work a small loop needs to keep the unit busy.
    #[doc(alias = "getMaxInterleaveFactor")]
    pub fn interleave(self) -> u32 {
        if matches!(self, Self::Avx2 | Self::Avx512(_)) { 4 } else { 2 }
    }

    /// The cost of `op` on one register of lanes of `bits` bits, where a scalar addition costs 1.
    /// `None` if the lanes must be done one at a time.
    pub fn cost(self, op: LaneOp, bits: u32) -> Option<u32> {
        #[rustfmt::skip]
        let by_unit: [[u8; 4]; 4] = match op {
            //                             SSE2               AVX2               NEON               AVX-512
            //                             8   16  32  64     8   16  32  64     8   16  32  64     8   16  32  64
            LaneOp::Simple =>           [[ 1,  1,  1,  1], [ 1,  1,  1,  1], [ 1,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::Multiply =>         [[ 6,  1,  4,  7], [ 5,  1,  1,  6], [ 1,  1,  1, NO], [ 4,  1,  1,  2]],
            LaneOp::WideningMultiply => [[ 6,  1,  4,  1], [ 5,  1,  1,  1], [ 1,  1,  1,  2], [ 4,  1,  1,  1]],
            LaneOp::Shift =>            [[ 2,  1,  1,  1], [ 2,  1,  1,  1], [ 1,  1,  1,  1], [ 2,  1,  1,  1]],
            LaneOp::VariableShift =>    [[20, 16, 10,  4], [10,  6,  1,  1], [ 1,  1,  1,  1], [ 8,  1,  1,  1]],
            LaneOp::DivideByConstant => [[ 8,  3,  7, NO], [ 8,  3,  6, NO], [ 4,  4,  4, NO], [ 8,  3,  5, NO]],
            LaneOp::FloatDivide =>      [[NO, NO,  4,  4], [NO, NO,  5,  5], [NO, NO,  6,  6], [NO, NO,  6,  6]],
            LaneOp::Compare =>          [[ 1,  1,  1,  6], [ 1,  1,  1,  2], [ 1,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::Select =>           [[ 2,  2,  2,  2], [ 1,  1,  1,  1], [ 1,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::Extremum =>         [[ 2,  2,  3,  9], [ 1,  1,  1,  3], [ 1,  1,  1,  2], [ 1,  1,  1,  1]],
            LaneOp::Saturate =>         [[ 1,  1,  5, 10], [ 1,  1,  3,  5], [ 1,  1,  1,  1], [ 1,  1,  3,  3]],
            LaneOp::ConvertSigned =>    [[ 1,  1,  1, NO], [ 1,  1,  1, NO], [ 1,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::ConvertUnsigned =>  [[ 1,  1,  5, NO], [ 1,  1,  5, NO], [ 1,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::Round =>            [[NO, NO, NO, NO], [NO, NO,  1,  1], [NO, NO,  1,  1], [NO, NO,  1,  1]],
            LaneOp::CountBits =>        [[10, 13, 15, 12], [ 6,  9, 11,  8], [ 1,  2,  3,  4], [ 4,  6,  6,  6]],
            LaneOp::Permute =>          [[ 3,  3,  2,  1], [ 2,  2,  2,  2], [ 1,  1,  1,  1], [ 2,  1,  1,  1]],
            LaneOp::Reverse =>          [[ 9,  3,  1,  1], [ 2,  2,  1,  1], [ 2,  2,  2,  1], [ 2,  1,  1,  1]],
            LaneOp::InterleaveTwo =>    [[ 2,  3,  1,  1], [ 2,  2,  2,  2], [ 1,  1,  1,  1], [ 2,  2,  1,  1]],
            LaneOp::InterleaveMore =>   [[24,  8,  2,  2], [ 5,  5,  3,  3], [ 1,  1,  1,  1], [ 4,  3,  2,  2]],
            LaneOp::Masked =>           [[NO, NO, NO, NO], [NO, NO,  4,  4], [NO, NO, NO, NO], [ 1,  1,  1,  1]],
            LaneOp::Gather =>           [[NO, NO, NO, NO], [NO, NO, NO, NO], [NO, NO, NO, NO], [NO, NO,  3,  3]],
        };
        let column = match self {
            Self::Sse2 => 0,
            Self::Avx2 => 1,
            Self::Neon => 2,
            Self::Avx512(_) => 3,
        };
        let cost = by_unit[column][bits.clamp(8, 64).ilog2() as usize - 3];
        (cost != NO).then_some(cost.into())
    }
}
