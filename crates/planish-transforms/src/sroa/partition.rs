//! Partitioning an alloca, and choosing the type of each partition.

use std::ops::Range;

use planish_ir::{Body, Context, Inst, Op, Symbols, Type, TypeKind};
use smallvec::{SmallVec, smallvec};

use super::slices::{Slice, Slices};
use planish_utils::{has_plain_bits, int_of_bytes, moves_exactly};

/// The widest integer that a part is made into, so that narrower accesses become shifts and masks.
const MAX_PACKED_BYTES: u64 = 16;
/// The longest vector that is made up for a part, where the program accesses only shorter ones.
const MAX_VECTOR_BYTES: u64 = 64;
/// How many pieces the accesses may be cut into, for each access, before the slot is better left whole.
const MAX_PIECES_PER_ACCESS: usize = 32;

/// A run of a slot's bytes that is independent of the rest.
pub(super) struct Partition {
    pub(super) bytes: Range<u64>,
    pub(super) storage: Storage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    /// Never read, or never written: it needs no storage.
    Dead,
    /// It stays in memory.
    Memory,
    /// Every access can be done on one value of this type.
    Value(Type),
}

/// The parts that overlap `bytes`.
pub(super) fn overlapping(parts: &[Partition], bytes: &Range<u64>) -> Range<usize> {
    let first = parts.partition_point(|part| part.bytes.end <= bytes.start);
    if bytes.is_empty() { first..first } else { first..parts.partition_point(|part| part.bytes.start < bytes.end) }
}

/// Cuts the whole of `slot` into parts, in order.
pub(super) fn partition(symbols: &Symbols, body: &Body, slot: Inst, slices: &Slices) -> Vec<Partition> {
    let cuts = cuts(body.cx(), slices);
    let mut parts: Vec<Partition> =
        cuts.windows(2).map(|ends| Partition { bytes: ends[0]..ends[1], storage: Storage::Memory }).collect();
    let pieces: usize = slices.accesses.iter().map(|slice| overlapping(&parts, &slice.bytes).len()).sum();
    if pieces > MAX_PIECES_PER_ACCESS * slices.accesses.len() {
        return vec![Partition { bytes: 0..slices.size, storage: Storage::Memory }];
    }
    let mut accesses: SmallVec<[(usize, &Slice); 16]> = SmallVec::with_capacity(pieces);
    for slice in &slices.accesses {
        accesses.extend(overlapping(&parts, &slice.bytes).map(|part| (part, slice)));
    }
    accesses.sort_by_key(|&(part, _)| part);
    for part in &mut parts {
        part.storage = Storage::Dead;
    }
    for of_part in accesses.chunk_by(|one, next| one.0 == next.0) {
        let part = &mut parts[of_part[0].0];
        part.storage = storage(symbols, body, slot, &part.bytes, of_part.iter().map(|&(_, slice)| slice));
    }
    parts
}

/// Whether rewriting would give the same slot again, or one that `mem2reg` takes as it is.
pub(super) fn is_unchanged(body: &Body, slices: &Slices, parts: &[Partition]) -> bool {
    let is_whole = |slice: &Slice, ty| {
        slice.value_type() == Some(ty) && slices.derived.is_empty() && body.cx().store_size(ty).min == slices.size
    };
    match parts {
        [Partition { storage: Storage::Memory, .. }] => true,
        [Partition { storage: Storage::Value(ty), .. }] => slices.accesses.iter().all(|slice| is_whole(slice, *ty)),
        _ => false,
    }
}

/// Whether rewriting may merge several values or lanes into one, and so freeze them.
pub(super) fn merges_values(slices: &Slices, parts: &[Partition]) -> bool {
    slices.accesses.iter().any(|slice| {
        let (touched, own) = (&parts[overlapping(parts, &slice.bytes)], slice.value_type());
        let merges_into = |part: &Partition| {
            let Storage::Value(ty) = part.storage else { return false };
            let is_partial = slice.bytes.start > part.bytes.start || slice.bytes.end < part.bytes.end;
            let regroups_lanes = own != Some(ty) && (ty.is_vector() || own.is_some_and(|own| own.is_vector()));
            is_partial && !slice.reads() || regroups_lanes
        };
        own.is_some() && slice.reads() && touched.len() > 1 || touched.iter().any(merges_into)
    })
}

/// Every end of an access is a cut, unless it would go through something that cannot be cut.
fn cuts(cx: &Context, slices: &Slices) -> SmallVec<[u64; 32]> {
    let values = || slices.accesses.iter().filter_map(|slice| Some((&slice.bytes, slice.value_type()?)));
    let all_values = RangeUnion::new(values().map(|(bytes, _)| bytes));
    // An integer that spans whole other values is how an ABI passes a small struct: it is cut at them.
    // Of two that overlap only in part, neither is.
    let is_splittable = |bytes: &Range<u64>, ty: Type| {
        ty.is_int() && has_plain_bits(cx, ty) && !all_values.is_inside(bytes.start) && !all_values.is_inside(bytes.end)
    };
    let unsplittable =
        RangeUnion::new(values().filter(|&(bytes, ty)| !is_splittable(bytes, ty)).map(|(bytes, _)| bytes));

    let mut cuts: SmallVec<[u64; 32]> = smallvec![0, slices.size];
    for slice in slices.accesses.iter().filter(|slice| !slice.bytes.is_empty()) {
        let obstacles = if slice.value_type().is_some() { &unsplittable } else { &all_values };
        cuts.extend([slice.bytes.start, slice.bytes.end].into_iter().filter(|&end| !obstacles.is_inside(end)));
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}

/// The union of ranges, where two that only touch stay apart.
struct RangeUnion(SmallVec<[Range<u64>; 8]>);

impl RangeUnion {
    fn new<'a>(ranges: impl Iterator<Item = &'a Range<u64>>) -> Self {
        let mut ranges: SmallVec<[Range<u64>; 8]> = ranges.cloned().collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        Self(ranges)
    }

    /// Whether one of the ranges has bytes on both sides of `offset`.
    fn is_inside(&self, offset: u64) -> bool {
        self.0.get(self.0.partition_point(|range| range.end <= offset)).is_some_and(|range| range.start < offset)
    }
}

/// How to store the bytes `part` of `slot`, given all the `accesses` to them.
#[doc(alias = "isIntegerWideningViable")]
fn storage<'a>(
    symbols: &Symbols,
    body: &Body,
    slot: Inst,
    part: &Range<u64>,
    accesses: impl Iterator<Item = &'a Slice> + Clone,
) -> Storage {
    if accesses.clone().all(Slice::reads) || !accesses.clone().any(Slice::reads) {
        return Storage::Dead;
    }
    let cx = body.cx();
    let size = part.end - part.start;
    let lane_size = |ty: Type| cx.store_size(cx.scalar_type(ty)).min;
    let covers = |slice: &Slice| slice.bytes.start <= part.start && slice.bytes.end >= part.end;
    let whole_types = accesses.clone().filter(|slice| slice.bytes == *part).filter_map(Slice::value_type);
    if let Some(ty) = whole_types.clone().next()
        && accesses.clone().all(|slice| slice.bytes == *part && slice.value_type() == Some(ty))
    {
        return Storage::Value(ty);
    }

    // From here on, values are converted, by way of their bits.
    if !accesses.clone().filter_map(Slice::value_type).all(|ty| has_plain_bits(cx, ty) || ty.is_int()) {
        return Storage::Memory;
    }
    let holds_any_bits = |&ty: &Type| has_plain_bits(cx, ty) && moves_exactly(symbols, body, ty);
    let whole_types = whole_types.filter(holds_any_bits);
    if accesses.clone().all(covers) {
        // Prefer a pointer, since an integer has no provenance, and then narrow lanes, since poison spreads over one.
        let accessed = whole_types.min_by_key(|&ty| (!cx.scalar_type(ty).is_ptr(), lane_size(ty)));
        let declared = || declared_scalar(body, slot, part).filter(holds_any_bits);
        let is_cut_from_value = accesses.clone().any(|slice| slice.value_type().is_some());
        let is_register = size <= 8 && cx.data_layout().is_legal_int(size as u32 * 8);
        let packed = || (is_cut_from_value && size <= MAX_PACKED_BYTES || is_register).then(|| int_of_bytes(size));
        return accessed.or_else(declared).or_else(packed).map_or(Storage::Memory, Storage::Value);
    }

    let vector = vector_type(cx, part, accesses).filter(holds_any_bits);
    let packed = || (size <= MAX_PACKED_BYTES).then(|| int_of_bytes(size));
    vector.or_else(packed).map_or(Storage::Memory, Storage::Value)
}

/// If `part` is accessed as a vector, a vector type for it in which every access is to whole lanes.
#[doc(alias = "isVectorPromotionViable")]
fn vector_type<'a>(cx: &Context, part: &Range<u64>, accesses: impl Iterator<Item = &'a Slice> + Clone) -> Option<Type> {
    let size = part.end - part.start;
    let lane_size = |ty: Type| cx.store_size(cx.scalar_type(ty)).min;
    let types = accesses.clone().filter_map(Slice::value_type);
    let whole = accesses.clone().filter(|slice| slice.bytes == *part).filter_map(Slice::value_type);
    let whole = whole.filter(|ty| ty.is_vector()).min_by_key(|&ty| (!cx.scalar_type(ty).is_ptr(), lane_size(ty)));
    if whole.is_none() && (size > MAX_VECTOR_BYTES || !types.clone().any(|ty| ty.is_vector())) {
        return None;
    }
    let partial = accesses.filter(|slice| slice.bytes.start > part.start || slice.bytes.end < part.end);
    let ends = partial.clone().flat_map(|slice| [slice.bytes.start, slice.bytes.end]);
    let boundaries = ends.fold(size, |bits, end| bits | (end.clamp(part.start, part.end) - part.start));
    let widest = 1 << boundaries.trailing_zeros();
    let partial_types = partial.filter_map(Slice::value_type);

    // A scalar is best as one lane. Otherwise the whole vector keeps its type, and so needs no casts.
    let scalar = partial_types.clone().filter(|ty| !ty.is_vector()).min_by_key(|&ty| lane_size(ty));
    let fits = |&ty: &Type| {
        let is_scalar_lane =
            scalar.is_none_or(|scalar| lane_size(scalar) == lane_size(ty) || lane_size(scalar) > widest);
        lane_size(ty).is_power_of_two() && lane_size(ty) <= widest && has_plain_bits(cx, ty) && is_scalar_lane
    };
    let lane = whole.into_iter().chain(partial_types).find(fits).map(|ty| cx.scalar_type(ty));
    let lane = lane.unwrap_or(int_of_bytes(widest.min(8)));
    // An integer has no provenance.
    let keeps_pointers = types.map(|ty| cx.scalar_type(ty)).all(|own| own == lane || !own.is_ptr() && !lane.is_ptr());
    keeps_pointers.then(|| cx.vector_type(lane, (size / lane_size(lane)) as u32))
}

/// The scalar or vector that the slot's own type has at exactly `bytes`.
fn declared_scalar(body: &Body, slot: Inst, bytes: &Range<u64>) -> Option<Type> {
    let (cx, Op::Alloca(alloca)) = (body.cx(), body.op(slot)) else { return None };
    let (mut ty, mut offset) = (alloca.ty, bytes.start);
    loop {
        (ty, offset) = match cx.type_kind(ty) {
            TypeKind::Array(array) => (array.element, offset.checked_rem(cx.alloc_size(array.element).fixed()?)?),
            TypeKind::Struct(fields) => {
                let layout = cx.struct_layout(ty)?;
                let field = layout.field_at(offset)?;
                (fields.fields[field], offset - layout.offsets[field])
            }
            _ => return (offset == 0 && cx.store_size(ty).fixed()? == bytes.end - bytes.start).then_some(ty),
        };
    }
}
