//! Allocators: `malloc` and its family, C++'s `new` and `delete`, and any function with an `allockind`.

use planish_ir::{AllocKind, AllocSize, AttrKind, Type};

use super::Args;
use crate::fault::{Fault, Result};
use crate::machine::Machine;
use crate::memory::Fill;
use crate::value::Word;

/// What `malloc` and `new` align a block to.
const USUAL_ALIGN: u64 = 16;

/// How much of a block whose size is not known survives `realloc`, at most.
const MAX_UNKNOWN_COPY: u64 = 1 << 12;

/// An allocator, in the terms of the attributes that describe one. The numbers are those of arguments.
struct Allocator {
    kind: AllocKind,
    size: Option<AllocSize>,
    align: Option<usize>,
    pointer: Option<usize>,
}

impl Allocator {
    fn named(name: &[u8], args: &Args) -> Option<Self> {
        let of = |kind, size: Option<(u32, Option<u32>)>, align, pointer| {
            Some(Self { kind, size: size.map(|(size, count)| AllocSize { size, count }), align, pointer })
        };
        let (fresh, first) = (AllocKind::ALLOC | AllocKind::UNINITIALIZED, args.call.args.first().map(|arg| arg.ty));
        let starts_with = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        // Placement forms start in the same way, but allocate nothing.
        let is_replaceable = |rest: &[u8]| {
            let rest = rest.strip_prefix(b"m").or_else(|| rest.strip_prefix(b"j")).unwrap_or(rest);
            matches!(rest, b"" | b"RKSt9nothrow_t" | b"St11align_val_t" | b"St11align_val_tRKSt9nothrow_t")
        };
        match name {
            b"malloc" if args.fit("p:i") => of(fresh, Some((0, None)), None, None),
            b"calloc" if args.fit("p:ii") => of(AllocKind::ALLOC | AllocKind::ZEROED, Some((0, Some(1))), None, None),
            b"aligned_alloc" | b"memalign" if args.fit("p:ii") => of(fresh, Some((1, None)), Some(0), None),
            b"realloc" if args.fit("p:pi") => of(AllocKind::REALLOC, Some((1, None)), None, Some(0)),
            b"free" if args.fit("v:p") => of(AllocKind::FREE, None, None, Some(0)),
            _ if starts_with(&[b"_Znw", b"_Zna"]) && is_replaceable(&name[4..]) && first?.is_int() => {
                let is_aligned = args.call.args.get(1).is_some_and(|arg| arg.ty.is_int());
                of(fresh, Some((0, None)), is_aligned.then_some(1), None)
            }
            _ if starts_with(&[b"_ZdlPv", b"_ZdaPv"]) && is_replaceable(&name[6..]) && first? == Type::PTR => {
                of(AllocKind::FREE, None, None, Some(0))
            }
            _ => None,
        }
    }

    fn from_attributes(machine: &Machine, args: &Args) -> Option<Self> {
        let symbols = machine.program().symbols();
        let call = args.call.body.call(args.call.inst)?;
        let lists = [call.info.attrs, symbols.callee_attrs(&call)];
        let kind = lists.iter().map(|list| list.function(symbols).alloc_kind(symbols)).find(|kind| !kind.is_empty())?;
        let marked = |kind| lists.iter().find_map(|list| list.find_param(symbols, kind));
        let size = lists.iter().find_map(|list| list.function(symbols).alloc_size(symbols));
        let (align, pointer) = (marked(AttrKind::AllocAlign), marked(AttrKind::AllocPtr));
        let is_complete = match kind.contains(AllocKind::FREE) {
            true => pointer.is_some() && args.result.is_void(),
            false => {
                size.is_some() && kind.intersects(AllocKind::UNINITIALIZED | AllocKind::ZEROED | AllocKind::REALLOC)
            }
        };
        is_complete.then_some(Self { kind, size, align, pointer })
    }
}

impl Machine<'_> {
    pub(super) fn call_allocator(&mut self, name: &[u8], args: &Args) -> Result<Option<Word>> {
        if matches!(name, b"strdup") && args.fit("p:p") {
            let size = self.read_string(args.word(0), u64::MAX)?.len() as u64 + 1;
            let copy = self.allocate(size, USUAL_ALIGN, false)?;
            return self.copy(copy, args.word(0), size, false).map(|()| Some(copy));
        }
        let Some(allocator) = Allocator::named(name, args).or_else(|| Allocator::from_attributes(self, args)) else {
            return Ok(None);
        };
        if allocator.size.is_some() && args.result != Type::PTR {
            return Ok(None);
        }
        let old = allocator.pointer.map(|index| args.word(index)).filter(|old| !old.is_known() || old.bits != 0);
        let mut new = Word::new(0);
        if let Some(AllocSize { size, count }) = allocator.size {
            let count = count.map_or(Ok(1), |count| self.number(args, count as usize))?;
            let size = self.number(args, size as usize)?.checked_mul(count).ok_or(Fault::OutOfMemory)?;
            let align = allocator.align.map_or(Ok(USUAL_ALIGN), |index| self.number(args, index))?;
            if !align.is_power_of_two() {
                return Err(Fault::Unsupported("an allocation whose alignment is not a power of two"));
            }
            let align = align.max(args.call.site.result_promises.align);
            new = self.allocate(size, align, allocator.kind.contains(AllocKind::ZEROED))?;
            if let Some(old) = old {
                self.move_block(old, new, size)?;
            }
        }
        old.map_or(Ok(()), |old| self.free(old))?;
        Ok(Some(new))
    }

    fn move_block(&mut self, old: Word, new: Word, size: u64) -> Result<()> {
        let mut kept = self.block_size(old)?.min(size);
        if self.memory.object_of(old)?.is_some_and(|id| matches!(self.memory[id].fill, Fill::Lazy(_))) {
            kept = kept.min(MAX_UNKNOWN_COPY);
        }
        self.copy(new, old, kept, false)
    }
}
