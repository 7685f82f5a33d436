//! The vector instructions that a function may use, and what they cost.

use planish_ir::{Arch, AttrKind, Global, Symbols};

/// A set of vector instructions. Each stands for the larger sets that include it, up to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorUnit {
    /// x86-64's baseline.
    Sse2,
    /// `x86-64-v3`
    Avx2,
    /// AArch64's baseline.
    Neon,
}

/// What a vector instruction does to each lane, as finely as costs differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOp {
    /// A load or store of adjacent elements; a sum, a difference or logic; a floating-point product.
    Simple,
    /// An integer product.
    Multiply,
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
}

/// There is no such instruction, so the lanes are done one at a time.
const NO: u8 = 0;

/// The x86 processors with AVX2, by how their names start.
const AVX2_CPUS: &str = "alderlake arrowlake bdver4 broadwell cannonlake cascadelake clearwaterforest cooperlake \
    core-avx2 diamondrapids emeraldrapids gracemont grandridge graniterapids haswell icelake knl knm lunarlake \
    meteorlake novalake pantherlake raptorlake rocketlake sapphirerapids sierraforest skx skylake tigerlake \
    wildcatlake x86-64-v3 x86-64-v4 znver";

impl VectorUnit {
    /// The unit that `function` may use, by the module's triple and its own `target-cpu` and `target-features`.
    pub fn of(symbols: &Symbols, function: Global) -> Option<Self> {
        let attrs = symbols.function_attrs(function).function(symbols);
        let text = |key| attrs.string(symbols, key).map_or(&[][..], |value| value);
        let is_allowed = !attrs.has(symbols, AttrKind::NoImplicitFloat)
            && text("use-soft-float") != b"true"
            && symbols.data_layout().index_width(0) == 64;
        if !is_allowed {
            return None;
        }
        let mut features = text("target-features").split(|&byte| byte == b',');
        match symbols.target().arch {
            Arch::X86_64 => Self::of_x86(text("target-cpu"), features),
            // Each feature overrides those before it.
            Arch::AArch64 => {
                let last = features.rfind(|feature| matches!(*feature, b"-neon" | b"-fp-armv8" | b"+neon"));
                last.is_none_or(|feature| feature == b"+neon").then_some(Self::Neon)
            }
            _ => None,
        }
    }

    fn of_x86<'a>(cpu: &[u8], mut features: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let has_avx2 = AVX2_CPUS.split(' ').any(|name| cpu.starts_with(name.as_bytes()));
        let of_cpu = Some(if has_avx2 { Self::Avx2 } else { Self::Sse2 });
        features.try_fold(of_cpu, |unit, feature| match feature {
            b"+soft-float" => None,
            b"-sse" | b"-sse2" => Some(None),
            b"-sse3" | b"-ssse3" | b"-sse4.1" | b"-sse4.2" | b"-avx" | b"-avx2" => Some(unit.and(Some(Self::Sse2))),
            b"+sse2" => Some(unit.or(Some(Self::Sse2))),
            b"+avx2" | b"+avx512f" | b"+avx512bw" | b"+avx512vl" => Some(Some(Self::Avx2)),
            _ => Some(unit),
        })?
    }

    /// The width of a register.
    pub fn register_bits(self) -> u32 {
        if self == Self::Avx2 { 256 } else { 128 }
    }

    /// How many independent registers' worth of work a small loop needs to keep the unit busy.
    pub fn interleave(self) -> u32 {
        if self == Self::Avx2 { 4 } else { 2 }
    }

    /// The cost of `op` on one register of lanes of `bits` bits, where a scalar addition costs 1.
    /// `None` if the lanes must be done one at a time.
    pub fn cost(self, op: LaneOp, bits: u32) -> Option<u32> {
        #[rustfmt::skip]
        let by_unit: [[u8; 4]; 3] = match op {
            //                             SSE2               AVX2               NEON
            //                             8   16  32  64     8   16  32  64     8   16  32  64
            LaneOp::Simple =>           [[ 1,  1,  1,  1], [ 1,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::Multiply =>         [[ 6,  1,  4,  7], [ 5,  1,  1,  6], [ 1,  1,  1, NO]],
            LaneOp::Shift =>            [[ 2,  1,  1,  1], [ 2,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::VariableShift =>    [[20, 16, 10,  4], [10,  6,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::DivideByConstant => [[ 8,  3,  7, NO], [ 8,  3,  6, NO], [ 4,  4,  4, NO]],
            LaneOp::FloatDivide =>      [[NO, NO,  4,  4], [NO, NO,  5,  5], [NO, NO,  6,  6]],
            LaneOp::Compare =>          [[ 1,  1,  1,  6], [ 1,  1,  1,  2], [ 1,  1,  1,  1]],
            LaneOp::Select =>           [[ 2,  2,  2,  2], [ 1,  1,  1,  1], [ 1,  1,  1,  1]],
            LaneOp::Extremum =>         [[ 2,  2,  3,  9], [ 1,  1,  1,  3], [ 1,  1,  1,  2]],
            LaneOp::Saturate =>         [[ 1,  1,  5, 10], [ 1,  1,  3,  5], [ 1,  1,  1,  1]],
            LaneOp::ConvertSigned =>    [[ 1,  1,  1, NO], [ 1,  1,  1, NO], [ 1,  1,  1,  1]],
            LaneOp::ConvertUnsigned =>  [[ 1,  1,  5, NO], [ 1,  1,  5, NO], [ 1,  1,  1,  1]],
            LaneOp::Round =>            [[NO, NO, NO, NO], [NO, NO,  1,  1], [NO, NO,  1,  1]],
            LaneOp::CountBits =>        [[10, 13, 15, 12], [ 6,  9, 11,  8], [ 1,  2,  3,  4]],
            LaneOp::Permute =>          [[ 3,  3,  2,  1], [ 2,  2,  2,  2], [ 1,  1,  1,  1]],
            LaneOp::Reverse =>          [[ 9,  3,  1,  1], [ 2,  2,  1,  1], [ 2,  2,  2,  1]],
            LaneOp::InterleaveTwo =>    [[ 2,  3,  1,  1], [ 2,  2,  2,  2], [ 1,  1,  1,  1]],
            LaneOp::InterleaveMore =>   [[24,  8,  2,  2], [ 5,  5,  3,  3], [ 1,  1,  1,  1]],
            LaneOp::Masked =>           [[NO, NO, NO, NO], [NO, NO,  4,  4], [NO, NO, NO, NO]],
        };
        let cost = by_unit[self as usize][bits.clamp(8, 64).ilog2() as usize - 3];
        (cost != NO).then_some(cost.into())
    }
}
