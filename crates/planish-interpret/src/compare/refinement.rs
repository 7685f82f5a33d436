//! Whether the target's values and memory refine the source's.
//!
//! Memory from outside has the same addresses on both sides. A local does not, so it is *paired* with whatever the
//! target has in its place, when other code first sees it.

use planish_ir::{MdKind, ModRef};
use rustc_hash::FxHashMap;

use super::report::show_pointer;
use crate::machine::Machine;
use crate::memory::{Byte, Fill, Liveness, Memory, Object, ObjectKind, PAGE_SIZE, Place};
use crate::value::{Lane, ObjectId, Scalar, Shape, State, Word, low_bits};

/// How many pages are compared of a local that has contents before it is written.
const MAX_FILLED_PAGES: u64 = 4;

/// What each side has instead of what the other has.
pub(super) struct Mismatch(pub(super) [String; 2]);

type Checked = Result<(), Mismatch>;

/// A local of the source, and the place in the target that stands for its start.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) objects: [ObjectId; 2],
    /// What to add to an offset in the source's object to get that in the target's.
    pub(super) shift: u64,
    /// What unknown code may do to it at any time.
    pub(super) escape: ModRef,
    /// Which of the source's lifetimes this is about.
    started_at: u64,
    /// Each side's time when the contents were last found to agree.
    compared_at: Option<[u64; 2]>,
}

/// The state that a comparison of two runs keeps from one call to the next.
#[derive(Default)]
pub(super) struct Refinement {
    /// The locals that unknown code has kept a pointer to.
    pub(super) escaped: Vec<Pair>,
    by_source: FxHashMap<ObjectId, usize>,
    /// Each side's time when the object at each shared address was last compared.
    compared_at: FxHashMap<u64, [u64; 2]>,
    /// The bytes that have been looked at.
    pub(super) work: u64,
}

/// A [`Refinement`] at work.
pub(super) struct Matcher<'a, 'p> {
    pub(super) state: &'a mut Refinement,
    pub(super) machines: &'a mut [Machine<'p>; 2],
}

impl Refinement {
    pub(super) fn reset(&mut self) {
        self.escaped.clear();
        self.by_source.clear();
        self.compared_at.clear();
    }
}

impl Pair {
    /// Whether the source's object is still in the lifetime that was paired.
    pub(super) fn is_current(&self, source: &Memory) -> bool {
        let object = &source[self.objects[0]];
        source.exists(self.objects[0]) && object.liveness == Liveness::Live && object.started_at == self.started_at
    }
}

impl Matcher<'_, '_> {
    /// Whether the target's value refines the source's. Unknown code may keep the pointers in it, to do `escape`.
    pub(super) fn values_match(&mut self, values: [&[Word]; 2], shape: &Shape, escape: ModRef) -> bool {
        shape.scalars().all(|(first, scalar)| {
            let [source, target] = values.map(|words| &words[first..][..scalar.words() as usize]);
            if source.iter().any(|word| word.is_poison()) {
                return true;
            }
            let kind = scalar.ty.float_kind().filter(|_| source[0].state.contains(State::NAN));
            kind.is_none_or(|kind| Lane::read(target, scalar.width).to_float(kind).is_nan())
                && source.iter().zip(target).all(|(&source, &target)| self.words_match(source, target, escape))
        })
    }

    fn words_match(&mut self, source: Word, target: Word, escape: ModRef) -> bool {
        if source.state == State::ADDRESS {
            return self.addresses_match(source, target, escape);
        }
        // LLVM still turns `undef` into poison here and there.
        if source.is_poison() || target.is_poison() {
            return !source.is_defined();
        }
        let stays_nonzero = !source.state.contains(State::NONZERO) || target.bits != 0;
        ((source.bits ^ target.bits) | target.unknown) & !source.unknown == 0 && stays_nonzero
    }

    fn addresses_match(&mut self, source: Word, target: Word, escape: ModRef) -> bool {
        let (memory, id) = (&self.machines[0].memory, source.provenance.object);
        let is_usable = memory.exists(id) && memory[id].liveness == Liveness::Live;
        if !is_usable
            || memory[id].offset_of(source.bits, 0).is_none()
            || matches!(memory[id].kind, ObjectKind::Label(_))
        {
            return true;
        }
        let (is_constant, is_limited) = (memory[id].is_constant, memory[id].has_limited_capture);
        let Some(pair) = self.pair([source, target]) else { return false };
        let known = self.state.by_source.get(&id).map(|&index| &mut self.state.escaped[index]);
        match known.filter(|known| known.is_current(&self.machines[0].memory)) {
            Some(known) if (known.objects, known.shift) == (pair.objects, pair.shift) => {
                known.escape = known.escape | if is_limited { ModRef::None } else { escape };
            }
            Some(_) if !is_constant => return false,
            _ if escape == ModRef::None || is_limited => {}
            _ => {
                self.state.by_source.insert(id, self.state.escaped.len());
                self.state.escaped.push(Pair { escape, ..pair });
            }
        }
        true
    }

    /// The pair that two pointers make, if each is in an object.
    fn pair(&mut self, pointers: [Word; 2]) -> Option<Pair> {
        let mut places = [(ObjectId::NOTHING, 0u64); 2];
        for (side, pointer) in pointers.into_iter().enumerate() {
            let memory = &mut self.machines[side].memory;
            let id = memory.object_of(pointer).ok()?.filter(|_| pointer.is_defined() && pointer.bits != 0)?;
            places[side] = (id, pointer.bits.wrapping_sub(memory[id].base));
        }
        Some(Pair {
            objects: places.map(|(id, _)| id),
            shift: places[1].1.wrapping_sub(places[0].1),
            escape: ModRef::None,
            started_at: self.machines[0].memory[places[0].0].started_at,
            compared_at: None,
        })
    }

    /// Compares what a callee can read through a pair of arguments. If it gets a copy, `copied` is the size of that.
    pub(super) fn compare_pointees(&mut self, pointers: [Word; 2], copied: Option<u64>) -> Checked {
        let Some(pair) = self.pair(pointers).filter(|pair| pair.is_current(&self.machines[0].memory)) else {
            return Ok(());
        };
        let (source, id) = (&self.machines[0], pair.objects[0]);
        let object = &source.memory[id];
        if let Some(size) = copied {
            let start = pointers[0].bits.wrapping_sub(object.base);
            return self.compare_range(&pair, start..start.saturating_add(size.min(MAX_FILLED_PAGES * PAGE_SIZE)));
        }
        if !source.restrictions.may_use(pointers[0].provenance.basis, id, &source.memory) {
            return Ok(());
        }
        if object.is_movable { self.compare_pair(&pair) } else { self.compare_shared(object.base) }
    }

    /// Compares all the memory that unknown code can reach, but for the source's objects that `is_hidden`.
    pub(super) fn compare_visible(&mut self, is_hidden: impl Fn(&Object) -> bool) -> Checked {
        for side in 0..2 {
            for index in 0..self.machines[side].memory.visited.len() {
                let memory = &self.machines[side].memory;
                let object = &memory[memory.visited[index]];
                let compared_at = || self.state.compared_at.get(&object.base).map_or(0, |times| times[side]);
                if object.written_at == 0 || object.is_movable || object.written_at <= compared_at() {
                    continue;
                }
                let (base, source) = (object.base, &mut self.machines[0].memory);
                if source.object_at(base).ok().flatten().is_some_and(|id| !is_hidden(&source[id])) {
                    self.compare_shared(base)?;
                }
            }
        }
        // Comparing one may find pointers to more.
        let mut index = 0;
        while let Some(&pair) = self.state.escaped.get(index) {
            let source = &self.machines[0].memory;
            if pair.escape.reads() && pair.is_current(source) && !is_hidden(&source[pair.objects[0]]) {
                self.compare_pair(&pair)?;
                self.state.escaped[index].compared_at = Some(self.clocks());
            }
            index += 1;
        }
        self.state.work += (index + self.machines[0].memory.visited.len()) as u64;
        Ok(())
    }

    /// Checks, at the end of a run, that the target has freed the same memory from outside as the source, and has
    /// accessed none that the source shows no need of. Such memory might not exist.
    pub(super) fn compare_footprints(&mut self) -> Checked {
        for side in 0..2 {
            for index in 0..self.machines[side].memory.visited.len() {
                let memory = &self.machines[side].memory;
                let (kind, base) = (memory[memory.visited[index]].kind, memory[memory.visited[index]].base);
                let Some(ids) = self.shared_objects(base).filter(|_| kind == ObjectKind::Outside) else { continue };
                let [source, target] = [0, 1].map(|side| &self.machines[side].memory[ids[side]]);
                if source.liveness != target.liveness {
                    let freed = base + source.needed.start.max(target.needed.start);
                    let verb =
                        |object: &Object| if object.liveness == Liveness::Freed { "frees" } else { "does not free" };
                    return Err(Mismatch(
                        [source, target].map(|it| format!("{} the block around {freed:#x}", verb(it))),
                    ));
                }
                let (needed, accessed) = (&source.needed, &target.accessed);
                if !accessed.is_empty() && (accessed.start < needed.start || accessed.end > needed.end) {
                    let stray = base + if accessed.end > needed.end { accessed.end - 1 } else { accessed.start };
                    return Err(Mismatch([
                        format!("has no need of the byte at {stray:#x}"),
                        "accesses it, which is undefined behaviour if it is not allocated".into(),
                    ]));
                }
            }
        }
        Ok(())
    }

    fn clocks(&self) -> [u64; 2] {
        [0, 1].map(|side| self.machines[side].memory.clock)
    }

    /// Each side's object at an address that they share.
    pub(super) fn shared_objects(&mut self, base: u64) -> Option<[ObjectId; 2]> {
        let [source, target] = self.machines.each_mut().map(|machine| machine.memory.object_at(base).ok().flatten());
        Some([source?, target?])
    }

    fn compare_shared(&mut self, base: u64) -> Checked {
        let Some(objects) = self.shared_objects(base) else { return Ok(()) };
        if (0..2).any(|side| self.machines[side].memory[objects[side]].liveness != Liveness::Live) {
            return Ok(());
        }
        let compared_at = Some(self.state.compared_at.get(&base).copied().unwrap_or_default());
        self.compare_pair(&Pair { objects, shift: 0, escape: ModRef::ModRef, started_at: 0, compared_at })?;
        self.state.compared_at.insert(base, self.clocks());
        Ok(())
    }

    /// Compares the pages that either side has written since the last time.
    fn compare_pair(&mut self, pair: &Pair) -> Checked {
        let [source, target] = [0, 1].map(|side| &self.machines[side].memory[pair.objects[side]]);
        if source.is_constant && source.base == target.base && self.may_be_pruned(target) {
            return Ok(());
        }
        let since = pair.compared_at.unwrap_or_default();
        if pair.compared_at.is_some() && source.written_at <= since[0] && target.written_at <= since[1] {
            return Ok(());
        }
        let was_cleared = target.started_at > since[1] || target.liveness != Liveness::Live;
        let written = source.pages().filter(|(_, page)| page.written_at > since[0] || was_cleared);
        let mut pages: Vec<u64> = written.map(|(index, _)| index).collect();
        for (index, _) in target.pages().filter(|(_, page)| page.written_at > since[1]) {
            let start = (index * PAGE_SIZE).wrapping_sub(pair.shift);
            pages.extend([start / PAGE_SIZE, start.wrapping_add(PAGE_SIZE - 1) / PAGE_SIZE]);
        }
        if pair.compared_at.is_none() && source.fill != Fill::Undef {
            pages.extend(0..MAX_FILLED_PAGES);
        }
        pages.sort_unstable();
        pages.dedup();
        pages.into_iter().try_for_each(|index| {
            self.compare_range(pair, index * PAGE_SIZE..(index * PAGE_SIZE).saturating_add(PAGE_SIZE))
        })
    }

    /// Whether the target's constant may rightly lack contents: it is defined elsewhere, or is a vtable whose unused
    /// entries may be removed.
    fn may_be_pruned(&self, constant: &Object) -> bool {
        let ObjectKind::Variable(global) = constant.kind else { return true };
        let symbols = self.machines[1].program().symbols();
        symbols.is_declaration(global)
            || symbols.global(global).attachments.get(symbols, MdKind::VCALL_VISIBILITY).is_some()
    }

    /// Compares those offsets in the source's object that both sides have.
    fn compare_range(&mut self, pair: &Pair, offsets: std::ops::Range<u64>) -> Checked {
        let [source_size, target_size] = [0, 1].map(|side| self.machines[side].memory[pair.objects[side]].size);
        if !self.machines[1].memory.exists(pair.objects[1]) {
            return Ok(());
        }
        let mut offset = offsets.start;
        while offset < offsets.end.min(source_size) {
            let places = [
                Place { object: pair.objects[0], offset },
                Place { object: pair.objects[1], offset: offset.wrapping_add(pair.shift) },
            ];
            if places[1].offset >= target_size {
                offset += 1;
                continue;
            }
            let [source, target] = &mut *self.machines;
            let (Ok(a), Ok(b)) = (source.memory.bytes_mut(places[0], false), target.memory.bytes_mut(places[1], false))
            else {
                break;
            };
            let is_settled = |(a, b): &(&Byte, &Byte)| match a.place() {
                None => !a.state.contains(State::ADDRESS) && b.place().is_none() && bytes_match(**a, **b),
                place => place == b.place(),
            };
            let count = a.len().min(b.len()).min((offsets.end - offset) as usize);
            let settled = a[..count].iter().zip(&*b).take_while(is_settled).count();
            self.state.work += 1 + settled as u64 / 8;
            offset += settled as u64;
            if settled < count {
                offset += self.compare_closely(places.map(|place| place.after(settled as u64)))?;
            }
        }
        Ok(())
    }

    /// Compares a byte that is lazy, part of an address or wrong, and returns how many it has dealt with.
    fn compare_closely(&mut self, places: [Place; 2]) -> Result<u64, Mismatch> {
        let memory = &mut self.machines[0].memory;
        let (is_big_endian, mut first) = (memory.encoding.is_big_endian, [Byte::default()]);
        if memory.read(places[0], &mut first).is_err()
            || first[0].unknown == 0xff && !first[0].state.contains(State::ADDRESS) && first[0].state != State::CHOICE
        {
            return Ok(1);
        }
        let is_address = first[0].state.contains(State::ADDRESS);
        let Some(size) = (if is_address { first[0].starts_pointer(is_big_endian) } else { Some(1) }) else {
            return Ok(1);
        };
        let [Some(source), Some(target)] = [0, 1].map(|side| peek(&mut self.machines[side].memory, places[side], size))
        else {
            return Ok(1);
        };
        if self.words_match(source, target, ModRef::ModRef) {
            return Ok(size as u64);
        }
        Err(Mismatch(
            [0, 1].map(|side| describe(&mut self.machines[side], places[side], if is_address { size } else { 0 })),
        ))
    }
}

fn bytes_match(source: Byte, target: Byte) -> bool {
    if source.state.contains(State::POISON) || target.state.contains(State::POISON) {
        return source.state.intersects(State::POISON | State::UNDEF);
    }
    ((source.bits ^ target.bits) | target.unknown) & !source.unknown == 0
}

/// The integer of `size` bytes at `place`, read without any check or trace.
pub(super) fn peek(memory: &mut Memory, place: Place, size: usize) -> Option<Word> {
    let (bytes, width) = (&mut [Byte::default(); 8][..size], 8 * size as u32);
    if place.offset.checked_add(size as u64)? > memory[place.object].size {
        return None;
    }
    memory.read(place, bytes).ok()?;
    memory.resolve(bytes, Scalar::int(width), None);
    Some(memory.encoding.decode_word(bytes, width))
}

/// What is at `place`: a pointer of `pointer_size` bytes, or else a few bytes.
fn describe(machine: &mut Machine, place: Place, pointer_size: usize) -> String {
    let address = machine.memory.pointer_to(place.object, 64).offset(place.offset as i64);
    let address = show_pointer(machine, address);
    if pointer_size > 0
        && let Some(pointer) = peek(&mut machine.memory, place, pointer_size).filter(|pointer| pointer.is_defined())
    {
        return format!("a pointer to {} at {address}", show_pointer(machine, pointer));
    }
    let show = |byte: Word| match byte {
        _ if byte.is_poison() => "poison".into(),
        _ if byte.unknown == low_bits(8) => (if byte.is_defined() { "??" } else { "undef" }).into(),
        _ => format!("{:02x}", byte.bits),
    };
    let bytes: Vec<String> =
        (0..4).map_while(|index| peek(&mut machine.memory, place.after(index), 1)).map(show).collect();
    format!("the bytes {} at {address}", bytes.join(" "))
}
