//! Memory, with everything that can make an access undefined: bounds, lifetimes, alignment, `!tbaa`,
//! `noalias` and alias scopes.

use std::collections::HashMap;
use std::ops::Range;

use super::{Fix, Lane, Machine, Poison, Value};
use crate::hunt::program::*;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Uninitialized,
    Plain(u8, Poison),
    /// Part of a pointer or of an integer with padding bits, which only a load of the same type may read.
    Sealed {
        whole: u32,
        part: u8,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Constant,
    Variable,
    Heap,
}

/// An allocation. Object 0 is what null points to.
pub struct Object {
    bytes: Vec<Byte>,
    /// For each byte, the sets of tags that have read it and that have written it.
    tags: Vec<[u8; 2]>,
    storage: Storage,
    align: u64,
    pub is_alive: bool,
}

/// A value in memory that must be read whole.
pub struct Sealed {
    ty: Ty,
    lane: Lane,
    writer: Id,
}

/// A `noalias` argument of one call.
pub struct NoaliasArgument {
    param: Id,
    /// The argument as the caller had it.
    pointer: Lane,
    uses: Vec<ByteUses>,
}

/// The accesses since one run of a scope's declaration, by object and offset.
pub type ScopeInstance = HashMap<(usize, u128), ByteUses>;

/// How a byte was used outside a scope and inside it, or by other pointers and through a `noalias` one.
#[derive(Clone, Copy, Default)]
pub struct ByteUses {
    is_accessed: [bool; 2],
    is_written: bool,
}

impl ByteUses {
    /// Adds an access. Returns whether the two sides are still independent.
    fn record(&mut self, is_inside: bool, writes: bool) -> bool {
        self.is_accessed[usize::from(is_inside)] = true;
        self.is_written |= writes;
        !(self.is_written && self.is_accessed == [true; 2])
    }
}

impl Machine<'_> {
    /// A pointer to a new object.
    pub(super) fn allocate(&mut self, size: u64, storage: Storage, align: u64) -> Lane {
        let (bytes, tags) = (vec![Byte::Uninitialized; size as usize], vec![[0; 2]; size as usize]);
        self.objects.push(Object { bytes, tags, storage, align, is_alive: true });
        Lane { object: self.objects.len() - 1, ..Lane::default() }
    }

    pub(super) fn allocate_globals(&mut self) {
        self.allocate(0, Storage::Constant, 16);
        for Global { is_constant, element, values, .. } in &self.program.globals {
            let storage = if *is_constant { Storage::Constant } else { Storage::Variable };
            let object = self.allocate(element.size() * values.len() as u64, storage, 16).object;
            let lane = |&bits: &u128| if *element == Ty::PTR { Lane::global(0) } else { Lane::of(bits) };
            let lanes: Value = values.iter().map(lane).collect();
            self.objects[object].bytes = self.encode(SPARE_MEMORY, *element, &lanes);
        }
    }

    pub(super) fn set_lifetime(&mut self, slot: Lane, is_alive: bool) {
        self.objects[slot.object].is_alive = is_alive;
        self.objects[slot.object].bytes.fill(Byte::Uninitialized);
    }

    pub(super) fn size_of(&self, pointer: Lane) -> u64 {
        self.objects[pointer.object].bytes.len() as u64
    }

    /// Whether `size` bytes at `pointer` are part of a living object.
    pub(super) fn holds(&self, pointer: Lane, size: u64) -> bool {
        let object = &self.objects[pointer.object];
        pointer.object != 0 && object.is_alive && pointer.bits + u128::from(size) <= object.bytes.len() as u128
    }

    pub(super) fn is_aligned(&self, pointer: Lane, align: u64) -> bool {
        align <= self.objects[pointer.object].align && pointer.bits.is_multiple_of(align.into())
    }

    pub(super) fn storage(&self, pointer: Lane) -> Storage {
        self.objects[pointer.object].storage
    }

    /// Starts to watch the accesses to the object of a `noalias` argument, and returns the callee's pointer.
    pub(super) fn track_noalias(&mut self, param: Id, pointer: Lane) -> Lane {
        self.active_noalias.push(self.noalias_arguments.len());
        self.noalias_arguments.push(NoaliasArgument {
            param,
            pointer,
            uses: vec![ByteUses::default(); self.size_of(pointer) as usize],
        });
        Lane { based_on: Some(self.noalias_arguments.len() - 1), ..pointer }
    }

    /// The bytes that `id` accesses, or `None` if it must not.
    fn access(&mut self, id: Id, pointer: Lane, size: u64, writes: bool) -> Option<Range<usize>> {
        self.require(pointer);
        if !self.holds(pointer, size) || writes && self.storage(pointer) == Storage::Constant {
            self.fixes.push(Fix::Erase(id));
            return None;
        }
        let range = pointer.bits as usize..pointer.bits as usize + size as usize;
        for &active in &self.active_noalias {
            let mut bases =
                std::iter::successors(pointer.based_on, |&base| self.noalias_arguments[base].pointer.based_on);
            let is_based = bases.any(|base| base == active);
            let argument = &mut self.noalias_arguments[active];
            if argument.pointer.object == pointer.object
                && !argument.uses[range.clone()].iter_mut().all(|byte| byte.record(is_based, writes))
            {
                self.fixes.push(Fix::Withdraw(argument.param, Promises::NOALIAS));
            }
        }
        Some(range)
    }

    /// Holds the load or store `id` to its claim about an `instance` of a scope.
    pub(super) fn check_scope(&mut self, id: Id, instance: usize, is_inside: bool, pointer: Lane, size: u64) {
        let (uses, writes) = (&mut self.scopes[instance], matches!(self.program.nodes[id].op, Op::Store(_)));
        let holds = (pointer.bits..pointer.bits + u128::from(size))
            .all(|offset| uses.entry((pointer.object, offset)).or_default().record(is_inside, writes));
        self.insist(id, Promises::SCOPED, holds);
    }

    /// Like [`Self::access`], for a `load` or `store` with its alignment and tag.
    fn typed_access(&mut self, id: Id, pointer: Lane, ty: Ty, tag: Tag, writes: bool) -> Option<Range<usize>> {
        let range = self.access(id, pointer, ty.size(), writes)?;
        self.insist(id, Promises::ALIGNED, self.is_aligned(pointer, ty.align()));
        self.insist(id, Promises::ATOMIC, self.is_aligned(pointer, ty.align()));
        if self.program.nodes[id].promises.contains(Promises::TBAA) {
            let foreign: u8 =
                Tag::ALL.iter().filter(|other| !tag.may_alias(**other)).map(|&other| 1 << other as u8).sum();
            let tags = &mut self.objects[pointer.object].tags[range.clone()];
            if tags.iter().any(|&[read, written]| (if writes { read | written } else { written }) & foreign != 0) {
                self.fixes.push(Fix::Withdraw(id, Promises::TBAA));
            } else {
                tags.iter_mut().for_each(|byte| byte[usize::from(writes)] |= 1 << tag as u8);
            }
        }
        Some(range)
    }

    fn encode(&mut self, writer: Id, ty: Ty, value: &[Lane]) -> Vec<Byte> {
        let (parts, mut bytes) = (0..ty.with_lanes(1).size() as u8, Vec::new());
        for &lane in value {
            if is_sealed(ty) {
                bytes.extend(parts.clone().map(|part| Byte::Sealed { whole: self.sealed.len() as u32, part }));
                self.sealed.push(Sealed { ty, lane, writer });
            } else {
                bytes.extend(parts.clone().map(|part| Byte::Plain((lane.bits >> (8 * part)) as u8, lane.poison)));
            }
        }
        bytes
    }

    fn decode(&mut self, reader: Id, ty: Ty, bytes: &[Byte]) -> Lane {
        if let Byte::Sealed { whole, .. } = bytes[0]
            && self.sealed[whole as usize].ty == ty
            && bytes.iter().zip(0..).all(|(byte, part)| *byte == Byte::Sealed { whole, part })
        {
            return self.sealed[whole as usize].lane;
        }
        let mut lane = Lane::default();
        for byte in bytes.iter().rev() {
            match *byte {
                Byte::Plain(bits, poison) if !is_sealed(ty) => {
                    lane.bits = lane.bits << 8 | u128::from(bits);
                    lane.poison = self.join(lane.poison, poison);
                }
                _ => return self.unspecified(reader),
            }
        }
        lane
    }

    pub(super) fn load(&mut self, id: Id, pointer: Lane, tag: Tag) -> Value {
        let ty = self.program.nodes[id].ty;
        let Some(range) = self.typed_access(id, pointer, ty, tag, false) else {
            return (0..ty.lanes).map(|_| self.unspecified(id)).collect();
        };
        let bytes = self.objects[pointer.object].bytes[range].to_vec();
        let lanes = bytes.chunks(bytes.len() / ty.lanes).map(|bytes| {
            let lane = self.decode(id, ty.with_lanes(1), bytes);
            self.check_facts(id, lane)
        });
        lanes.collect()
    }

    pub(super) fn store(&mut self, id: Id, ty: Ty, value: &[Lane], pointer: Lane, tag: Tag) {
        if let Some(range) = self.typed_access(id, pointer, ty, tag, true) {
            let bytes = self.encode(id, ty, value);
            self.objects[pointer.object].bytes[range].copy_from_slice(&bytes);
        }
    }

    pub(super) fn fill(&mut self, id: Id, to: Lane, byte: Lane, size: u64) {
        self.insist(id, Promises::ALIGNED, self.is_aligned(to, 8));
        if let Some(range) = self.access(id, to, size, true) {
            self.objects[to.object].bytes[range].fill(Byte::Plain(byte.bits as u8, byte.poison));
        }
    }

    pub(super) fn copy(&mut self, id: Id, to: Lane, from: Lane, size: u64) {
        self.insist(id, Promises::ALIGNED, self.is_aligned(to, 8) && self.is_aligned(from, 8));
        let overlaps = to.object == from.object && (1..size.into()).contains(&to.bits.abs_diff(from.bits));
        self.insist(id, Promises::DISJOINT, !overlaps);
        let Some((source, target)) = self.access(id, from, size, false).zip(self.access(id, to, size, true)) else {
            return;
        };
        let mut bytes = self.objects[from.object].bytes[source].to_vec();
        // The fields of a record are integers, which carry no pointer, and one bad byte spoils a whole field.
        if self.program.nodes[id].op == Op::CopyRecord {
            let field = self.decode(id, Ty::int(128), &bytes);
            bytes = self.encode(id, Ty::int(128), &[field]);
        }
        self.objects[to.object].bytes[target].copy_from_slice(&bytes);
    }

    pub(super) fn free(&mut self, id: Id, pointer: Lane) {
        if self.storage(pointer) != Storage::Heap || pointer.bits != 0 {
            self.fixes.push(Fix::Erase(id));
        } else if self.access(id, pointer, self.size_of(pointer), true).is_some() {
            self.set_lifetime(pointer, false);
        }
    }

    pub(super) fn digest(&mut self, id: Id, pointer: Lane, size: u64) {
        for index in self.access(id, pointer, size, false).unwrap_or_default() {
            match self.objects[pointer.object].bytes[index] {
                Byte::Plain(bits, poison) => self.observe(Lane { poison, ..Lane::of(bits.into()) }),
                Byte::Sealed { whole, .. } if self.sealed[whole as usize].writer != SPARE_MEMORY => {
                    return self.fixes.push(Fix::Erase(self.sealed[whole as usize].writer));
                }
                _ => return self.fixes.push(Fix::Erase(id)),
            }
        }
    }
}

fn is_sealed(ty: Ty) -> bool {
    ty == Ty::PTR || !ty.width().is_multiple_of(8)
}
