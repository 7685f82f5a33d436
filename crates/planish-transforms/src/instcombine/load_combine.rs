//! Load combining: a word that is put together from its bytes in memory is one load, and perhaps a `bswap`.

use planish_analysis::Patterns;
use planish_ir::{Access, BinOp, CastOp, Flags, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;

/// How many instructions deep a word is taken apart.
const MAX_DEPTH: u32 = 20;
/// How many instructions may lie between its first load and its last.
const MAX_DISTANCE: usize = 48;

/// For each byte of a value, least significant first, its offset from the base; `None` if it is zero.
type Bytes = [Option<i64>; 8];

#[derive(Default)]
struct Loads {
    base: Option<Value>,
    /// Each with its offset.
    all: SmallVec<[(Inst, i64); 8]>,
}

impl Combiner<'_> {
    /// `join` is an `or`, an `add` or an `xor`, which are alike for bytes that do not overlap.
    #[doc(alias = "foldConsecutiveLoads")]
    pub(super) fn combine_loads(&mut self, join: Inst) -> Option<Value> {
        let (ty, mut loads) = (self.body.ty(join), Loads::default());
        let bytes = self.bytes_of(join, &mut loads, MAX_DEPTH)?;
        let shift = bytes.iter().position(Option::is_some)?;
        let offsets: SmallVec<[i64; 8]> = bytes.into_iter().flatten().collect();
        let &(lowest, start) = loads.all.iter().min_by_key(|load| load.1)?;
        let ascending = || (start..).take(offsets.len());
        let is_ascending = offsets.iter().copied().eq(ascending());
        let is_run = is_ascending || offsets.iter().rev().copied().eq(ascending());
        let is_whole = bytes[shift..shift + offsets.len()].iter().all(Option::is_some);
        let word = Type::int(8 * offsets.len() as u32);
        if !is_run || !is_whole || !offsets.len().is_power_of_two() || !self.loads_unaligned(word) {
            return None;
        }
        let (last, Op::Load(access)) = (self.last_of_undisturbed(&loads)?, self.body.op(lowest)) else { return None };
        let address = self.body.operand(lowest, 0);
        let mut value = self
            .before(last, |this| this.make(Op::Load(Access::simple(access.align)), Flags::empty(), word, &[address]));
        if is_ascending == self.symbols.data_layout().is_big_endian() {
            value = self.make_intrinsic(Intrinsic::BSWAP, &[word], &[value]);
        }
        let value = self.resize(value, CastOp::ZExt, ty);
        Some(self.make_binary(BinOp::Shl, Flags::NUW, value, self.int(ty, 8 * shift as i64)))
    }

    /// Whether the target reads a `word` quickly at any address, and no sanitizer looks at the loads.
    fn loads_unaligned(&self, word: Type) -> bool {
        let (symbols, arch) = (self.symbols, self.symbols.target().arch);
        let features = symbols.own_function(self.body).attrs.function(symbols).string(symbols, "target-features");
        let is_strict = features.is_some_and(|all| all.split(|&byte| byte == b',').any(|it| it == b"+strict-align"));
        let fits = word.int_width().is_some_and(|width| width <= 32 || symbols.data_layout().is_legal_int(width));
        (arch.is_x86() || arch.is_aarch64() || arch.is_wasm())
            && !is_strict
            && fits
            && !self.facts().are_loads_checked()
    }

    /// The last of several `loads`, if they are in one block with no write between them.
    fn last_of_undisturbed(&self, loads: &Loads) -> Option<Inst> {
        let (body, mut insts) = (&*self.body, loads.all.iter().map(|load| load.0));
        let block = body.block_of(loads.all[0].0);
        if loads.all.len() < 2 || insts.clone().any(|load| body.block_of(load) != block) {
            return None;
        }
        let first = insts.clone().reduce(|a, b| if body.comes_before(a, b) { a } else { b })?;
        let last = insts.by_ref().reduce(|a, b| if body.comes_before(a, b) { b } else { a })?;
        let between = std::iter::successors(Some(first), |&inst| body.next_inst(inst)).take(MAX_DISTANCE);
        between.take_while(|&inst| !self.symbols.memory_access(body, inst).writes()).find(|&inst| inst == last)
    }

    fn bytes_of(&self, inst: Inst, loads: &mut Loads, depth: u32) -> Option<Bytes> {
        let (body, depth) = (&*self.body, depth.checked_sub(1)?);
        let len = body.ty(inst).int_width().filter(|width| width % 8 == 0 && *width <= 64)? as usize / 8;
        let mut operand = |index| self.bytes_of(self.one_use_definition(body.operand(inst, index))?.0, loads, depth);
        let mut bytes = [None; 8];
        match body.op(inst) {
            Op::Binary(BinOp::Or | BinOp::Add | BinOp::Xor) => {
                // The right side first: a long sum leans left.
                for (index, (a, b)) in operand(1)?.into_iter().zip(operand(0)?).enumerate() {
                    bytes[index] = if a.is_some() && b.is_some() { return None } else { a.or(b) };
                }
            }
            Op::Binary(BinOp::Shl) => {
                let amount = body.int(body.operand(inst, 1))?.to_u64().filter(|amount| amount % 8 == 0)? / 8;
                let kept = len.checked_sub(amount.try_into().ok()?)?;
                let source = operand(0).filter(|source| source[kept..].iter().all(Option::is_none))?;
                bytes[len - kept..len].copy_from_slice(&source[..kept]);
            }
            Op::Cast(CastOp::ZExt) => bytes = operand(0)?,
            Op::Call(..) if body.intrinsic(inst) == Some(Intrinsic::BSWAP) => {
                bytes = operand(0)?;
                bytes[..len].reverse();
            }
            Op::Load(access) if access.is_simple() && loads.all.len() < 8 => {
                let parts = self.facts().base_and_offset(body.operand(inst, 0))?;
                let offset = i32::try_from(parts.offset.to_i64()?).ok().map(i64::from)?;
                if *loads.base.get_or_insert(parts.base) != parts.base {
                    return None;
                }
                loads.all.push((inst, offset));
                for (byte, offset) in bytes[..len].iter_mut().zip(offset..) {
                    *byte = Some(offset);
                }
                if self.symbols.data_layout().is_big_endian() {
                    bytes[..len].reverse();
                }
            }
            _ => return None,
        }
        Some(bytes)
    }
}
