//! Values for inputs: plausible ones, which get through real code, and awkward ones, which find its corners.

use fastrand::Rng;
use planish_ir::{BinOp, Body, Const, ConstKind, Float, FloatKind, Global, Int, Op};
use rustc_hash::FxHashSet;

use crate::code::Promises;
use crate::memory::addresses::outside_address;
use crate::value::{Lane, Scalar};

/// The most constants of each kind that are taken from the code.
const MAX_CONSTANTS: usize = 256;

/// The constants in the two functions.
#[derive(Default)]
pub(super) struct Constants {
    ints: Vec<Int>,
    floats: Vec<Float>,
    /// The globals that the source names, other than to call them.
    pub(super) globals: Vec<Global>,
    /// The addresses of those that an argument could point to.
    pub(super) addresses: Vec<u64>,
}

impl Constants {
    pub(super) fn of(bodies: [&Body; 2]) -> Self {
        let mut constants = Self::default();
        for (side, body) in bodies.into_iter().enumerate() {
            let (cx, mut seen) = (body.cx(), FxHashSet::<Const>::default());
            for inst in body.all_insts().filter(|&inst| !matches!(body.op(inst), Op::Alloca(_))) {
                let used = body.operands(inst).len() - usize::from(body.op(inst).call_info().is_some());
                let operands = body.operands(inst).take(used).filter_map(|operand| operand.as_const());
                for constant in
                    operands.flat_map(|whole| [whole].into_iter().chain(cx.const_operands(whole).iter().copied()))
                {
                    match cx.const_kind(constant) {
                        _ if seen.len() >= MAX_CONSTANTS || !seen.insert(constant) => {}
                        ConstKind::Int(number) if number.width() > 1 => constants.ints.push(number),
                        ConstKind::Float(number) => constants.floats.push(number),
                        ConstKind::Global(global) if side == 0 => constants.globals.push(global),
                        _ => {}
                    }
                }
            }
        }
        constants
    }
}

/// The habits of one input. Each is a chance in 16.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Style {
    /// That a number is small, as counts, indices and flags are.
    small: u8,
    /// That a small number is zero.
    zero: u8,
    null: u8,
    /// That a pointer points near another.
    aliasing: u8,
    poison: u8,
    /// That an unknown call unwinds, and that it writes to memory which it is not given.
    pub(super) unwinding: u8,
    pub(super) clobbering: u8,
    /// How many bytes a call with no side effects reads through an argument, at most.
    pub(super) bytes_read: u64,
}

impl Style {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut one_of = |choices: &[u8]| choices[rng.usize(..choices.len())];
        Self {
            small: one_of(&[0, 2, 4, 12, 15, 16]),
            zero: one_of(&[1, 4, 4, 10]),
            null: one_of(&[0, 0, 1, 4]),
            aliasing: one_of(&[0, 0, 0, 2, 10]),
            poison: one_of(&[0, 0, 0, 0, 1, 5]),
            unwinding: one_of(&[0, 0, 0, 4]),
            clobbering: one_of(&[0, 0, 4, 16]),
            bytes_read: one_of(&[0, 1, 4, 32]).into(),
        }
    }
}

/// Makes one value.
pub(super) struct Generator<'a> {
    pub(super) rng: Rng,
    pub(super) style: Style,
    pub(super) constants: &'a Constants,
    /// An earlier value of the same kind in this input, if there is one.
    pub(super) earlier: Option<Int>,
}

impl Generator<'_> {
    pub(super) fn chance(&mut self, in_16: u8) -> bool {
        self.rng.u8(..16) < in_16
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.rng.choice(choices).cloned()
    }

    /// A value that keeps `promises`, or `None` for poison.
    pub(super) fn value(&mut self, scalar: Scalar, promises: &Promises, may_be_poison: bool) -> Option<Int> {
        if may_be_poison && !promises.is_defined && self.chance(self.style.poison) {
            return None;
        }
        let mut value = Int::zero(scalar.width);
        for _ in 0..8 {
            value = match scalar.ty.float_kind() {
                Some(kind) => Lane::from_float(self.float(kind)).bits,
                None if scalar.ty.is_ptr() => Int::new(scalar.width, self.pointer(scalar.width, promises)),
                None => self.integer_within(scalar.width, promises),
            };
            if promises.admit(&Lane::known(value.clone()), scalar, false) {
                break;
            }
        }
        Some(value)
    }

    fn integer_within(&mut self, width: u32, promises: &Promises) -> Int {
        let value = self.integer(width);
        let ranges = promises.ranges.last().filter(|ranges| ranges[0].0.width() == width);
        let Some((lower, upper)) = ranges.and_then(|ranges| self.pick(ranges)) else { return value };
        let size = upper.sub(&lower);
        match value.urem(&size) {
            _ if value.sub(&lower).unsigned_cmp(&size).is_lt() => value,
            Some(offset) if self.rng.bool() => lower.add(&offset),
            Some(offset) => upper.sub(&offset).sub(&Int::one(width)),
            None => value,
        }
    }

    pub(super) fn integer(&mut self, width: u32) -> Int {
        if width == 1 {
            return Int::from_bool(self.rng.bool());
        }
        if self.chance(self.style.small) {
            let limit = self.pick(&[2, 4, 9, 40]).unwrap_or(2);
            return Int::new(width, if self.chance(self.style.zero) { 0 } else { self.rng.u64(1..limit) });
        }
        let (bit, random) = (self.rng.u32(..width), self.random(width));
        let base = match self.rng.u8(..20) {
            0 => Int::zero(width),
            1 => Int::from_i64(width, self.rng.i64(-8..0)),
            2 => Int::signed_min(width),
            3 => Int::signed_max(width),
            4 | 5 => Int::one(width).shl(bit),
            6 => Int::all_ones(width).shl(bit),
            7 => return Int::new(width, self.rng.u64(..=u64::from(width))),
            8 => return random,
            9 => return random.lshr(bit),
            10 => return random.ashr(bit),
            11 => return random.shl(bit),
            12 | 13 => self.constant(width).unwrap_or(random),
            14 | 15 => {
                let (a, b) = (self.constant(width).unwrap_or(random), self.constant(width).unwrap_or(Int::one(width)));
                self.combine(&a, &b)
            }
            16 | 17 => self.earlier.as_ref().map_or(random, |earlier| earlier.sext(width)),
            _ => {
                let earlier = self.earlier.as_ref().map_or(random, |earlier| earlier.sext(width));
                let other = self.constant(width).unwrap_or(Int::one(width).shl(bit));
                if self.rng.bool() { self.combine(&earlier, &other) } else { self.combine(&other, &earlier) }
            }
        };
        self.nudge(base)
    }

    /// Often `value` itself; otherwise a neighbour, or its negation or complement.
    pub(super) fn nudge(&mut self, value: Int) -> Int {
        let one = Int::one(value.width());
        match self.rng.u8(..10) {
            0 | 1 => value.add(&one),
            2 | 3 => value.sub(&one),
            4 if self.rng.bool() => value.neg(),
            4 => value.not(),
            _ => value,
        }
    }

    fn random(&mut self, width: u32) -> Int {
        match width {
            ..=64 => Int::new(width, self.rng.u64(..)),
            _ => Int::from_words(width, &(0..width.div_ceil(64)).map(|_| self.rng.u64(..)).collect::<Vec<_>>()),
        }
    }

    fn constant(&mut self, width: u32) -> Option<Int> {
        let constant = self.rng.choice(&self.constants.ints)?;
        Some(if self.rng.u8(..4) == 0 { constant.zext(width) } else { constant.sext(width) })
    }

    /// What undoes or applies a common operation, since the code may compare after one.
    fn combine(&mut self, a: &Int, b: &Int) -> Int {
        use BinOp::*;
        let op = self.pick(&[Add, Sub, Sub, Xor, And, Or, Mul, Shl, LShr, AShr, UDiv, SDiv]).unwrap_or(Add);
        let extreme = [Int::all_ones(a.width()), Int::signed_max(a.width()), Int::signed_min(a.width())];
        let a = if self.rng.u8(..4) == 0 { &extreme[self.rng.usize(..3)] } else { a };
        op.apply(a, b).unwrap_or_else(|| a.add(b))
    }

    fn float(&mut self, kind: FloatKind) -> Float {
        let (width, infinity) = (kind.bits(), Float::infinity(kind));
        let with_bits = |bits: u128| Float::from_bits(kind, bits);
        let of_int = |value: &Int| Float::from_int(kind, value, true);
        let number = match self.rng.u8(..16) {
            _ if kind == FloatKind::PpcFp128 || self.chance(self.style.small.saturating_sub(4)) => {
                Float::from_f64(f64::from(self.rng.i8(-4..12)) / 2.0).convert(kind)
            }
            0 | 1 => Some(Float::zero(kind)),
            2 => Some(Float::one(kind)),
            3 | 4 => Some(infinity),
            5 | 6 => Some(Float::nan(kind)),
            7 if kind != FloatKind::X86Fp80 => Some(with_bits(infinity.bits() | 1)),
            8 => Some(with_bits(self.rng.u128(1..3))),
            9 => Some(with_bits(1 << infinity.bits().trailing_zeros())),
            10 | 11 => self.rng.choice(&self.constants.floats).and_then(|constant| constant.convert(kind)),
            12 => self.earlier.as_ref().filter(|it| it.width() == width).and_then(Int::to_u128).map(with_bits),
            13 | 14 => self.pick(&[8, 32, 64]).and_then(|width| of_int(&self.integer(width))),
            _ => None,
        };
        let number = number.unwrap_or_else(|| with_bits(self.rng.u128(..)));
        let number = match self.rng.u8(..12) {
            0 => with_bits(number.bits().wrapping_add(1)),
            1 => with_bits(number.bits().wrapping_sub(1)),
            2..=5 => number.negated(),
            _ => number,
        };
        // Some patterns of the x87's and PowerPC's formats are not numbers at all.
        if number.compare(number).is_some() { number } else { Float::one(kind) }
    }

    fn pointer(&mut self, width: u32, promises: &Promises) -> u64 {
        if !promises.is_non_null && promises.dereferenceable == 0 && self.chance(self.style.null) {
            return 0;
        }
        let fresh = outside_address(self.rng.u64(..), width);
        if !self.chance(self.style.aliasing) {
            let is_barely_aligned = self.style.small < 8 && self.chance(3);
            return fresh + if is_barely_aligned { promises.align.max(1 << self.rng.u8(..5)) } else { 0 };
        }
        let earlier = self.earlier.as_ref().map(Int::low_u64).filter(|&earlier| earlier != 0);
        let global = self.rng.choice(&self.constants.addresses).copied();
        match (earlier, global) {
            (_, Some(global)) if earlier.is_none() || self.chance(4) => global,
            (Some(earlier), _) if self.rng.bool() => earlier,
            (Some(earlier), _) => {
                let unit = promises.align.max(self.pick(&[1, 4, 4, 8, 8]).unwrap_or(1));
                earlier.wrapping_add_signed(unit as i64 * self.pick(&[-2, -1, -1, 1, 1, 2, 3]).unwrap_or(1))
            }
            _ => fresh,
        }
    }
}
