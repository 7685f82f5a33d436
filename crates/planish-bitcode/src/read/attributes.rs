//! Attribute groups, and the lists made of them.

use planish_ir::{
    Align, Attr, AttrKind, AttrList, AttrRange, AttrSet, AttrShape, Captures, Context, MemoryEffects, MemoryKind,
    ModRef, UwTable,
};
use rustc_hash::FxHashMap;

use super::error::{Fault, Result, entry, require};
use super::fields::{Fields, keyword};
use super::stream::Stream;
use super::types::TypeTable;
use crate::bitstream::{BlockSpan, decode_signed};
use crate::codes::{attribute as code, attribute_form as form};

// The kinds that LLVM 22 no longer has.
const NO_CAPTURE: u64 = 11;
const ARG_MEM_ONLY: u64 = 45;
const INACCESSIBLE_MEM_ONLY: u64 = 49;
const INACCESSIBLE_OR_ARG_MEM_ONLY: u64 = 50;

#[derive(Default)]
pub(super) struct AttributeTable {
    /// Each group's set, and its place among a list's sets: the function's, the result's, then the parameters'.
    groups: FxHashMap<u64, (usize, AttrSet)>,
    lists: Vec<AttrList>,
    /// The attribute that is left out of every group.
    pub ignored: Option<AttrKind>,
}

impl AttributeTable {
    /// The list that a function, call or variable names. Zero is the empty one.
    #[inline]
    pub fn get(&self, id: u64) -> Result<AttrList> {
        id.checked_sub(1).map_or(Ok(AttrList::EMPTY), |index| entry(&self.lists, index, "attribute list"))
    }

    pub fn read_groups(&mut self, stream: &Stream, span: BlockSpan, cx: &Context, types: &TypeTable) -> Result<()> {
        stream.records(span, |code, mut fields| {
            if code != code::GROUP {
                return Err(Fault::unknown("record code", code));
            }
            let (id, place) = (fields.next()?, fields.next_u32()?.wrapping_add(1) as usize);
            let mut group = Group { cx, is_function: place == 0, attrs: Vec::new(), memory: MemoryEffects::ANY };
            while !fields.is_empty() {
                group.read_attribute(&mut fields, stream, types)?;
            }
            group.attrs.retain(|attr| self.ignored.is_none_or(|kind| *attr != kind.into()));
            self.groups.insert(id, (place, group.finish()));
            Ok(())
        })
    }

    pub fn read_lists(&mut self, stream: &Stream, span: BlockSpan, cx: &Context) -> Result<()> {
        let mut sets = Vec::new();
        stream.records(span, |code, mut fields| {
            if code != code::LIST {
                return Err(Fault::unknown("record code", code));
            }
            sets.clear();
            sets.resize(2, AttrSet::EMPTY);
            for &id in fields.rest() {
                let &(place, set) = self.groups.get(&id).ok_or_else(|| Fault::undefined("attribute group", id))?;
                if place >= sets.len() {
                    stream.spend(16 * (place - sets.len()) as u64)?;
                    sets.resize(place + 1, AttrSet::EMPTY);
                }
                require(sets[place].is_empty(), "an attribute list has two groups for one place")?;
                sets[place] = set;
            }
            self.lists.push(AttrList::new(cx, sets[0], sets[1], &sets[2..]));
            Ok(())
        })
    }
}

/// A group being read.
struct Group<'cx> {
    cx: &'cx Context,
    is_function: bool,
    attrs: Vec<Attr>,
    /// What the flags that `memory(...)` replaced in LLVM 16 allow together.
    memory: MemoryEffects,
}

impl Group<'_> {
    fn read_attribute(&mut self, fields: &mut Fields, stream: &Stream, types: &TypeTable) -> Result<()> {
        let attr = match fields.next()? {
            form::FLAG => return self.add_flag(fields.next()?),
            form::INTEGER => return self.add_int(kind(fields.next()?, AttrShape::Int)?, fields.next()?),
            form::KEY => Attr::String(self.cx.intern(fields.terminated_text()?), planish_ir::Str::EMPTY),
            form::KEY_VALUE => {
                Attr::String(self.cx.intern(fields.terminated_text()?), self.cx.intern(fields.terminated_text()?))
            }
            form::TYPE => Attr::Type(kind(fields.next()?, AttrShape::Type)?, types.next(fields)?),
            form::RANGE => {
                kind(fields.next()?, AttrShape::Range)?;
                let width = fields.next()?;
                let (lower, upper) = fields.range(width, stream)?;
                require(lower != upper || lower.is_zero(), "a `range` attribute has equal bounds")?;
                Attr::Range(AttrRange { lower, upper })
            }
            form::RANGE_LIST => {
                kind(fields.next()?, AttrShape::RangeList)?;
                let count = fields.next()?;
                require(fields.next()? == 64, "the ranges of an `initializes` attribute are not 64 bits wide")?;
                let (ranges, _) = fields.take(count.saturating_mul(2))?.rest().as_chunks();
                Attr::Initializes(ranges.iter().map(|range| range.map(decode_signed).into()).collect())
            }
            other => return Err(Fault::unknown("attribute encoding", other)),
        };
        self.attrs.push(attr);
        Ok(())
    }

    fn add_flag(&mut self, code: u64) -> Result<()> {
        match memory_flag(code).filter(|_| self.is_function) {
            Some(effects) => self.memory = self.memory & effects,
            None if code == NO_CAPTURE => self.attrs.push(Captures::NONE.into()),
            None if code == AttrKind::UwTable.code() => self.attrs.push(UwTable::Async.into()),
            None => self.attrs.push(kind(code, AttrShape::Flag)?.into()),
        }
        Ok(())
    }

    fn add_int(&mut self, kind: AttrKind, value: u64) -> Result<()> {
        if matches!(kind, AttrKind::Align | AttrKind::AlignStack) {
            require(value == 0 || Align::new(value).is_some(), "an alignment is not a power of two, or is too large")?;
        }
        // For most kinds, zero is a way to say nothing.
        let zero_is_meant =
            matches!(kind, AttrKind::Memory | AttrKind::Captures | AttrKind::AllocKind | AttrKind::AllocSize);
        if value != 0 || zero_is_meant {
            self.attrs.push(Attr::from_bitcode_int(kind, value));
        }
        Ok(())
    }

    fn finish(mut self) -> AttrSet {
        if self.memory != MemoryEffects::ANY {
            self.attrs.push(self.memory.into());
        }
        AttrSet::new(self.cx, self.attrs)
    }
}

fn kind(code: u64, shape: AttrShape) -> Result<AttrKind> {
    let kind = keyword(code, AttrKind::from_code, "attribute")?;
    if kind.shape() != shape {
        return Err(Fault::unsupported(format!("the attribute `{kind}` has a payload of an unknown form")));
    }
    Ok(kind)
}

/// What a flag on a function meant before LLVM 16, if it was about memory.
fn memory_flag(code: u64) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, ModRef::ModRef);
    Some(match (code, AttrKind::from_code(code)) {
        (_, Some(AttrKind::ReadNone)) => MemoryEffects::NONE,
        (_, Some(AttrKind::ReadOnly)) => MemoryEffects::READ,
        (_, Some(AttrKind::WriteOnly)) => MemoryEffects::WRITE,
        (ARG_MEM_ONLY, _) => only(MemoryKind::Arg),
        (INACCESSIBLE_MEM_ONLY, _) => only(MemoryKind::Inaccessible),
        (INACCESSIBLE_OR_ARG_MEM_ONLY, _) => only(MemoryKind::Arg) | only(MemoryKind::Inaccessible),
        _ => return None,
    })
}
