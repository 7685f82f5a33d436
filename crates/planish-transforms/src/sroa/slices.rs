//! Every access to one stack slot, as a range of its bytes.

use std::ops::Range;

use planish_analysis::Facts;
use planish_ir::{Body, CastOp, Inst, Intrinsic, Op, Symbols, Type, Use, Value};
use smallvec::{SmallVec, smallvec};

use planish_utils::{is_hint, is_lifetime_marker};

/// One access.
pub(super) struct Slice {
    pub(super) bytes: Range<u64>,
    pub(super) inst: Inst,
    pub(super) kind: SliceKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SliceKind {
    Load(Type),
    Store(Type),
    /// `memset`
    Memset,
    /// The destination of a `memcpy` or `memmove`.
    CopyIn,
    /// Its source.
    CopyOut,
}

impl Slice {
    pub(super) fn value_type(&self) -> Option<Type> {
        if let SliceKind::Load(ty) | SliceKind::Store(ty) = self.kind { Some(ty) } else { None }
    }

    pub(super) fn reads(&self) -> bool {
        matches!(self.kind, SliceKind::Load(_) | SliceKind::CopyOut)
    }

    /// For a copy, the index of the argument that is not the slot.
    pub(super) fn other_side(&self) -> Option<usize> {
        matches!(self.kind, SliceKind::CopyIn | SliceKind::CopyOut)
            .then_some(usize::from(self.kind == SliceKind::CopyIn))
    }
}

/// All the uses of a slot's address.
#[doc(alias = "AllocaSlices")]
#[derive(Default)]
pub(super) struct Slices {
    pub(super) size: u64,
    pub(super) accesses: Vec<Slice>,
    pub(super) lifetime_markers: Vec<Inst>,
    pub(super) hints: Vec<Use>,
    /// The addresses derived from the slot's, each after the one that it is derived from.
    pub(super) derived: Vec<Inst>,
}

/// Why a slot cannot be split.
pub(super) enum Unsplittable {
    /// Its address escapes here, or is used in a way that we leave alone. The slot itself, if its size or kind is why.
    Opaque(Inst),
    /// Only these selects, phis and accesses to whole aggregates are in the way.
    Obstructed(Vec<Inst>),
}

/// The size in bytes of `slot`, if it is an ordinary `alloca` whose offsets are small enough to compute with.
fn splittable_size(body: &Body, slot: Inst) -> Option<u64> {
    let is_ordinary = matches!(body.op(slot), Op::Alloca(alloca) if !alloca.inalloca && !alloca.swifterror);
    body.slot_size(slot).filter(|&size| is_ordinary && size <= u64::from(u32::MAX))
}

/// The bytes that `inst` adds to its first operand, if it is a `getelementptr` or cast that adds a constant.
fn constant_step(body: &Body, inst: Inst) -> Option<i64> {
    let cx = body.cx();
    let index_width = cx.data_layout().index_width(body.ty(inst).addr_space()?);
    match body.op(inst) {
        Op::Gep(source) => {
            cx.gep_offset(source, body.operands(inst).skip(1).map(Value::as_const), index_width)?.to_i64()
        }
        Op::Cast(CastOp::BitCast) if body.ty(body.operand(inst, 0)).is_ptr() => Some(0),
        _ => None,
    }
}

impl Slices {
    pub(super) fn of(body: &Body, slot: Inst) -> Result<Self, Unsplittable> {
        let mut slices =
            Self { size: splittable_size(body, slot).ok_or(Unsplittable::Opaque(slot))?, ..Self::default() };
        let mut pending: SmallVec<[(Inst, i64); 16]> = smallvec![(slot, 0)];
        let mut obstacles = Vec::new();
        while let Some((address, offset)) = pending.pop() {
            for operand in body.uses(address) {
                let user = operand.user;
                match body.op(user) {
                    Op::Gep(_) | Op::Cast(_) => {
                        let derived = constant_step(body, user).and_then(|step| offset.checked_add(step));
                        pending.push((user, derived.ok_or(Unsplittable::Opaque(user))?));
                        slices.derived.push(user);
                    }
                    Op::Select | Op::Phi => obstacles.push(user),
                    _ if is_lifetime_marker(body, user) => slices.lifetime_markers.push(user),
                    _ if is_hint(body, operand) => slices.hints.push(operand),
                    _ => {
                        let slice = slices.slice(body, operand, offset).ok_or(Unsplittable::Opaque(user))?;
                        if slice.value_type().is_some_and(|ty| ty.is_aggregate()) {
                            obstacles.push(user);
                        }
                        slices.accesses.push(slice);
                    }
                }
            }
        }
        if !obstacles.is_empty() {
            return Err(Unsplittable::Obstructed(obstacles));
        }
        // A copy within the slot is listed twice, and its halves would not be cut alike.
        slices.accesses.sort_unstable_by_key(|slice| slice.inst);
        match slices.accesses.windows(2).find(|pair| pair[0].inst == pair[1].inst) {
            Some(pair) => Err(Unsplittable::Opaque(pair[0].inst)),
            None => Ok(slices),
        }
    }

    /// The access that `operand` is the address of, if it is plain and within the slot.
    fn slice(&self, body: &Body, operand: Use, offset: i64) -> Option<Slice> {
        let inst = operand.user;
        let size_of = |ty: Type| body.cx().store_size(ty).fixed().filter(|_| !ty.is_target() && ty != Type::X86_AMX);
        let (kind, size) = match body.op(inst) {
            Op::Load(access) if access.is_simple() => (SliceKind::Load(body.ty(inst)), size_of(body.ty(inst))?),
            Op::Store(access) if access.is_simple() && operand.index == 1 => {
                let ty = body.ty(body.operand(inst, 0));
                (SliceKind::Store(ty), size_of(ty)?)
            }
            Op::Call(info, _) if info.bundles == planish_ir::Bundles::NONE => {
                let kind = match (body.intrinsic(inst)?, operand.index) {
                    (Intrinsic::MEMSET, 0) => SliceKind::Memset,
                    (Intrinsic::MEMCPY | Intrinsic::MEMMOVE, 0) => SliceKind::CopyIn,
                    (Intrinsic::MEMCPY | Intrinsic::MEMMOVE, 1) => SliceKind::CopyOut,
                    _ => return None,
                };
                let [_, _, length, volatile] = body.first_operands(inst);
                (kind, body.as_int(length)?.to_u64().filter(|_| volatile == planish_ir::Const::FALSE)?)
            }
            _ => return None,
        };
        let start = u64::try_from(offset).ok()?;
        Some(Slice { bytes: start..start.checked_add(size).filter(|&end| end <= self.size)?, inst, kind })
    }

    /// The base pointers of the other sides of the alloca's copies.
    pub(super) fn copy_partners(&self, symbols: &Symbols, body: &Body) -> impl Iterator<Item = Inst> {
        let other_sides = self.accesses.iter().filter_map(|slice| Some(body.operand(slice.inst, slice.other_side()?)));
        other_sides.filter_map(|address| Facts::new(symbols, body).base_and_offset(address)?.base.as_inst())
    }
}
