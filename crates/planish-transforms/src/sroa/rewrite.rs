//! Giving each partition an alloca of its own, and rewriting every access to use those.

use std::cmp::Ordering;
use std::ops::Range;

use planish_ir::{Align, Alloca, Attachments, Body, Context, Inst, Md, MdKind, Op, Position, Symbols, Type, Value};

use super::partition::{Partition, Storage, overlapping};
use super::slices::{Slice, SliceKind, Slices};
use planish_utils::inbounds_ptr_add;
use planish_utils::{SlotVariable, ValueCoercer, drop_hint, erase_if_dead, int_of_bytes};

/// How many lifetime markers the parts may get, for each use of the slot. Past that they get none, and live throughout.
const MAX_MARKERS_PER_USE: usize = 32;

/// Replaces `slot` by a slot for each live part, and returns those.
pub(super) fn rewrite(
    body: &mut Body,
    symbols: &Symbols,
    slot: Inst,
    slices: &Slices,
    parts: &[Partition],
) -> Vec<Inst> {
    let allocas: Vec<Option<NewAlloca>> =
        parts.iter().map(|part| NewAlloca::create(body, slot, part, parts.len())).collect();
    for (variable, position) in SlotVariable::take_all(body, slot) {
        for (alloca, part) in allocas.iter().zip(parts) {
            if let Some(alloca) = alloca {
                variable.declare_part(body, position, alloca.slot, part.bytes.clone());
            }
        }
    }

    for slice in &slices.accesses {
        let pieces = overlapping(parts, &slice.bytes).map(|index| Piece::new(slice, &parts[index], allocas[index]));
        let mut builder = body.before(slice.inst);
        let mut rewriter = SliceRewriter { bits: ValueCoercer { builder: &mut builder, cx: symbols }, slice };
        match slice.kind {
            SliceKind::Load(ty) => rewriter.load(ty, pieces),
            _ => {
                for piece in pieces {
                    rewriter.write_or_copy(&piece);
                }
            }
        }
        body.erase(slice.inst);
    }
    let new_slots: Vec<Inst> = allocas.iter().flatten().map(|alloca| alloca.slot).collect();
    let markers = slices.lifetime_markers.len();
    let keeps_markers = markers * new_slots.len() <= MAX_MARKERS_PER_USE * (markers + slices.accesses.len());
    for &marker in &slices.lifetime_markers {
        if keeps_markers {
            for &new in &new_slots {
                let remap = |operand| if operand == slot { new.into() } else { operand };
                body.insert_copy(Position::Before(marker), marker, remap);
            }
        }
        body.erase(marker);
    }
    for &hint in &slices.hints {
        drop_hint(body, hint);
    }
    for &address in slices.derived.iter().rev() {
        body.erase(address);
    }
    erase_if_dead(body, symbols, slot);
    new_slots
}

/// The new slot of a part.
#[derive(Clone, Copy)]
struct NewAlloca {
    slot: Inst,
    align: Align,
    /// The one type that it is accessed with, if it is to become a value.
    ty: Option<Type>,
}

impl NewAlloca {
    fn create(body: &mut Body, old: Inst, part: &Partition, part_count: usize) -> Option<Self> {
        let Op::Alloca(Alloca { align, .. }) = body.op(old) else { return None };
        let (ty, allocated) = match part.storage {
            Storage::Dead => return None,
            Storage::Memory => (None, body.cx().array_type(Type::I8, part.bytes.end - part.bytes.start)),
            Storage::Value(ty) => (Some(ty), ty),
        };
        let (align, addr_space) = (align.at_offset(part.bytes.start), body.ty(old).addr_space()?);
        let slot = body.at(Position::Before(old)).alloca(allocated, align, addr_space);
        let outside = planish_ir::MdKind::CORO_OUTSIDE_FRAME;
        body.set_attachment(slot, outside, body.attachment(old, outside));
        if !body.name(old).is_empty() {
            let suffix = if part_count == 1 { String::new() } else { format!(".at{}", part.bytes.start) };
            body.name_after(slot, old, &suffix);
        }
        Some(Self { slot, align, ty })
    }
}

/// What one access has in common with one part.
struct Piece {
    alloca: Option<NewAlloca>,
    size: u64,
    offset_in_part: u64,
    offset_in_access: u64,
    covers_part: bool,
}

impl Piece {
    fn new(slice: &Slice, part: &Partition, alloca: Option<NewAlloca>) -> Self {
        let shared: Range<u64> = slice.bytes.start.max(part.bytes.start)..slice.bytes.end.min(part.bytes.end);
        Self {
            alloca,
            size: shared.end - shared.start,
            offset_in_part: shared.start - part.bytes.start,
            offset_in_access: shared.start - slice.bytes.start,
            covers_part: shared == part.bytes,
        }
    }

    /// The type that moves its bytes with no conversion.
    fn natural_type(&self, cx: &Context) -> Type {
        match self.alloca.and_then(|alloca| alloca.ty) {
            Some(held) if self.covers_part => held,
            Some(held) if held.is_vector() => {
                let lane = cx.scalar_type(held);
                let lanes = self.size / cx.store_size(lane).min;
                if lanes == 1 { lane } else { cx.vector_type(lane, lanes as u32) }
            }
            _ => int_of_bytes(self.size),
        }
    }
}

/// Rewrites one access. The new instructions go just before it.
#[doc(alias = "AllocaSliceRewriter")]
struct SliceRewriter<'a, 'body> {
    bits: ValueCoercer<'a, 'body>,
    slice: &'a Slice,
}

impl SliceRewriter<'_, '_> {
    fn operand(&mut self, index: usize) -> Value {
        self.bits.builder.body().operand(self.slice.inst, index)
    }

    fn size(&self) -> u64 {
        self.slice.bytes.end - self.slice.bytes.start
    }

    fn read(&mut self, piece: &Piece, ty: Type) -> Value {
        let Some(alloca) = piece.alloca else { return self.bits.cx.undef(ty).into() };
        let Some(held) = alloca.ty else {
            let address = inbounds_ptr_add(self.bits.builder, alloca.slot.into(), piece.offset_in_part);
            return self.bits.builder.load(ty, address, alloca.align.at_offset(piece.offset_in_part)).into();
        };
        let whole = self.bits.builder.load(held, alloca.slot, alloca.align);
        self.bits.extract(whole.into(), piece.offset_in_part, ty)
    }

    fn write(&mut self, piece: &Piece, alloca: NewAlloca, value: Value) {
        let (value, offset) = match alloca.ty {
            None => (value, piece.offset_in_part),
            Some(held) if piece.covers_part => (self.bits.reinterpret(value, held), 0),
            Some(held) => {
                let whole = self.bits.builder.load(held, alloca.slot, alloca.align);
                (self.bits.insert(whole.into(), piece.offset_in_part, value), 0)
            }
        };
        let address = inbounds_ptr_add(self.bits.builder, alloca.slot.into(), offset);
        self.bits.builder.store(value, address, alloca.align.at_offset(offset));
    }

    fn load(&mut self, ty: Type, pieces: impl Iterator<Item = Piece>) {
        let mut loaded = None;
        // One poison piece must not spoil the others: the load may be doing the work of a `memcpy`, or a write of
        // `undef` over that piece may have been dropped.
        let may_read_poison = self.bits.builder.body().attachment(self.slice.inst, MdKind::NOUNDEF).is_none();
        for piece in pieces {
            let value = if piece.size == self.size() {
                self.read(&piece, ty)
            } else {
                let value = self.read(&piece, int_of_bytes(piece.size));
                let value = if may_read_poison { self.bits.frozen(value) } else { value };
                self.bits.widen(value, piece.offset_in_access, self.size())
            };
            loaded = Some(loaded.map_or(value, |earlier| self.bits.join(earlier, value)));
        }
        let loaded = loaded.unwrap_or_else(|| self.bits.cx.undef(ty).into());
        self.bits.builder.body().replace_uses(self.slice.inst, loaded);
    }

    /// Nothing is written to a dead part. Nor is it copied out: what the destination holds will do for `undef`.
    fn write_or_copy(&mut self, piece: &Piece) {
        let Some(alloca) = piece.alloca else { return };
        let value = match self.slice.kind {
            SliceKind::Store(_) if piece.size == self.size() => self.operand(0),
            SliceKind::Store(_) | SliceKind::Load(_) => {
                let stored = self.operand(0);
                self.bits.extract(stored, piece.offset_in_access, int_of_bytes(piece.size))
            }
            _ if alloca.ty.is_none() => return self.narrow_mem_intrinsic(piece, alloca),
            SliceKind::Memset => {
                let byte = self.operand(1);
                self.bits.repeat(byte, piece.size)
            }
            SliceKind::CopyIn => {
                let (source, align) = self.other_side(1, piece);
                let load = self.bits.builder.load(piece.natural_type(self.bits.cx), source, align);
                self.copy_alias_metadata(load, piece);
                load.into()
            }
            SliceKind::CopyOut => {
                let value = self.read(piece, piece.natural_type(self.bits.cx));
                let (destination, align) = self.other_side(0, piece);
                let store = self.bits.builder.store(value, destination, align);
                return self.copy_alias_metadata(store, piece);
            }
        };
        self.write(piece, alloca, value);
    }

    /// The address of `piece` in the copy's argument at `index`, and its alignment.
    fn other_side(&mut self, index: usize, piece: &Piece) -> (Value, Align) {
        let (cx, base) = (self.bits.cx, self.operand(index));
        let info = self.bits.builder.body().op(self.slice.inst).call_info();
        let align = info.and_then(|info| info.attrs.param(cx, index).align(cx)).unwrap_or(Align::ONE);
        (inbounds_ptr_add(self.bits.builder, base, piece.offset_in_access), align.at_offset(piece.offset_in_access))
    }

    /// Repeats a `memset`, `memcpy` or `memmove` for just `piece`.
    fn narrow_mem_intrinsic(&mut self, piece: &Piece, alloca: NewAlloca) {
        let (cx, call) = (self.bits.cx, self.slice.inst);
        let mut args: [Value; 4] = self.bits.builder.body().first_operands(call);
        let Some(mut info) = self.bits.builder.body().op(call).call_info() else { return };
        info.attrs = planish_ir::AttrList::EMPTY;

        let own = (
            inbounds_ptr_add(self.bits.builder, alloca.slot.into(), piece.offset_in_part),
            alloca.align.at_offset(piece.offset_in_part),
        );
        let own_index = usize::from(self.slice.kind == SliceKind::CopyOut);
        let other = self.slice.other_side().map(|index| (index, self.other_side(index, piece)));
        for (index, (address, align)) in [(own_index, own)].into_iter().chain(other) {
            args[index] = address;
            info.attrs = info.attrs.with_param_attr(cx, index, align);
        }
        args[2] = cx.int(self.bits.builder.body().ty(args[2]), piece.size as i64).into();
        let callee = self.operand(args.len());
        let narrowed = self.bits.builder.call(info, callee, &args);
        self.copy_alias_metadata(narrowed, piece);
    }

    /// Gives `access`, which does `piece` of a copy, what the copy's metadata says about those bytes.
    fn copy_alias_metadata(&mut self, access: Inst, piece: &Piece) {
        let (cx, body) = (self.bits.cx, self.bits.builder.body());
        let old: Attachments = body.attachments(self.slice.inst);
        let mut new =
            old.retain(cx, |kind, _| [MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::ACCESS_GROUP].contains(&kind));
        if let Some(fields) = old.get(cx, MdKind::TBAA_STRUCT).filter(|_| body.op(access).access().is_some())
            && let Some(tag) = field_tag(cx, fields, piece)
        {
            new = new.with(cx, MdKind::TBAA, tag);
        }
        body.set_attachments(access, new);
    }
}

/// The tag of the field that `piece` is. `!tbaa.struct` lists each field's offset, size and tag, by rising offset.
fn field_tag(cx: &Context, fields: Md, piece: &Piece) -> Option<Md> {
    let fields = fields.as_tuple(cx)?;
    let number = |index| cx.as_u64(fields.operand(index)?.as_const()?);
    let mut candidates = 0..fields.len() / 3;
    while !candidates.is_empty() {
        let field = candidates.start.midpoint(candidates.end);
        match number(3 * field)?.cmp(&piece.offset_in_access) {
            Ordering::Less => candidates.start = field + 1,
            Ordering::Greater => candidates.end = field,
            Ordering::Equal => {
                return fields.operand(3 * field + 2).filter(|_| number(3 * field + 1) == Some(piece.size));
            }
        }
    }
    None
}
