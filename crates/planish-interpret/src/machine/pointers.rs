//! Making and comparing pointers, and what attributes promise about values.

use planish_ir::{Flags, Int, IntPredicate};
use smallvec::SmallVec;

use super::Machine;
use super::execute::check_defined;
use crate::code::{Alloca, Gep, Promises, Reg};
use crate::fault::{Fault, Result, Rule};
use crate::memory::{Fill, Liveness, ObjectKind, Place};
use crate::value::{Lane, Mode, ObjectId, Shape, State, Word, low_bits, sign_extend};

impl Machine<'_> {
    #[inline]
    pub(super) fn gep(&mut self, gep: &Gep) -> Result<()> {
        for lane in 0..gep.lanes {
            let pointer = self.offset_pointer(gep, lane)?;
            self.set(gep.result.after(lane), pointer);
        }
        Ok(())
    }

    #[inline]
    fn offset_pointer(&mut self, gep: &Gep, lane: u32) -> Result<Word> {
        let mut pointer = self.get(gep.base.lane(lane));
        let (base, mask) = (pointer, low_bits(gep.index_width));
        let signed_limit = 1i128 << (gep.index_width - 1);
        let fits_signed = |value: i128| (-signed_limit..signed_limit).contains(&value);
        let (mut signed_sum, mut unsigned_sum) = (0i128, 0u128);
        // The offsets that were passed on the way, and the states of the indices.
        let (mut lowest, mut highest, mut moves, mut vague) = (0, 0, false, State::empty());
        let mut wraps_signed = false;
        for &(operand, scale) in &gep.terms {
            let index = self.get(operand.lane(lane));
            let (signed, scale) = (sign_extend(index.bits, operand.width), scale & mask);
            let product = i128::from(signed) * i128::from(scale);
            signed_sum = signed_sum.wrapping_add(product);
            unsigned_sum = unsigned_sum.saturating_add(u128::from(signed as u64 & mask) * u128::from(scale));
            wraps_signed |= !fits_signed(product) || !fits_signed(signed_sum);
            (lowest, highest) = (lowest.min(signed_sum), highest.max(signed_sum));
            moves |= product != 0;
            vague |= index.state;
            pointer.input = pointer.input.max(index.input);
        }
        pointer.bits = base.bits & !mask | base.bits.wrapping_add(signed_sum as u64) & mask;
        if vague.contains(State::POISON) || base.is_poison() {
            return Ok(Word::POISON);
        }
        let may_use_null = gep.null_is_valid && !(gep.flags.contains(Flags::INBOUNDS) && self.evaluator.is_source());
        if base.bits == 0 && base.provenance.object == ObjectId::ANY && !may_use_null && moves {
            pointer.provenance.object = ObjectId::NOTHING;
        }
        // An address that only passes through zero keeps its object, and is not null's.
        if pointer.bits == 0 && base.bits != 0 && base.provenance.object == ObjectId::ANY {
            pointer.provenance.object = self.memory.object_of(base)?.unwrap_or(ObjectId::ANY);
        }
        let is_vague = !vague.is_empty() || !(base.state - State::ADDRESS).is_empty();
        if is_vague && self.evaluator.is_source() {
            if (vague | base.state).contains(State::UNDEF) {
                return Ok(Word::POISON);
            }
            // Another choice might break a flag.
            self.evaluator.is_approximate |= !gep.flags.is_empty();
            return Ok(Word { unknown: low_bits(gep.base.width), state: State::CHOICE, ..pointer });
        }
        if !moves || gep.flags.is_empty() {
            return Ok(pointer);
        }

        let start = i128::from(base.bits & mask);
        wraps_signed = wraps_signed || start + lowest < 0 || start + highest > i128::from(mask);
        let wraps_unsigned = unsigned_sum > u128::from(mask - (base.bits & mask));
        if gep.flags.contains(Flags::NUSW) && wraps_signed || gep.flags.contains(Flags::NUW) && wraps_unsigned {
            return Ok(Word::POISON);
        }
        if pointer.bits == 0 && gep.flags.contains(Flags::INBOUNDS) && self.evaluator.is_source() {
            return Ok(Word::POISON);
        }
        // Whether an address outside its object wraps depends on where the object is.
        if gep.flags.contains(Flags::INBOUNDS) || base.state == State::ADDRESS {
            let first = base.bits.wrapping_add(lowest as u64);
            // Without provenance, the lowest address picks the object, since the base may be just past its end.
            let probe = Word { bits: if first == 0 { base.bits } else { first }, ..pointer };
            let Some(object) = self.memory.object_of(probe)? else {
                // The bounds of an object that is long gone are forgotten.
                let was_object = !matches!(probe.provenance.object, ObjectId::ANY | ObjectId::NOTHING);
                return Ok(if was_object && !self.evaluator.is_source() { pointer } else { Word::POISON });
            };
            let span = highest.abs_diff(lowest).min(u64::MAX.into()) as u64;
            let Some(offset) = self.memory[object].offset_of(first, span) else { return Ok(Word::POISON) };
            pointer.provenance.object = object;
            if !self.memory[object].is_movable {
                self.memory.need(Place { object, offset }, span);
            }
        }
        Ok(pointer)
    }

    /// The result of comparing two words of which at least one is an [address](State::ADDRESS), if it is the same
    /// wherever the objects are.
    pub(super) fn compare_addresses(&self, predicate: IntPredicate, a: Word, b: Word) -> Option<bool> {
        let object = |word: Word| {
            Some(word.provenance.object).filter(|&id| word.state == State::ADDRESS && self.memory.exists(id))
        };
        let is_inside = |word: Word| object(word).is_some_and(|id| self.memory[id].offset_of(word.bits, 0).is_some());
        let holds = predicate.apply(&Int::new(64, a.bits), &Int::new(64, b.bits));
        if object(a).is_some() && object(a) == object(b) {
            return (predicate.is_equality() || !predicate.is_signed() && is_inside(a) && is_inside(b))
                .then_some(holds);
        }
        let (address, other) = if a.state == State::ADDRESS { (a, b) } else { (b, a) };
        if predicate.is_signed() || !is_inside(address) {
            return None;
        }
        if other.is_known() && other.bits == 0 {
            return Some(holds);
        }
        // Constants may be merged, and a dead object's place may be taken.
        let may_share = |word: Word| match word.provenance.object {
            id if !self.memory.exists(id) => false,
            id => self.memory[id].liveness != Liveness::Live || self.memory[id].size == 0,
        };
        let is_constant =
            |word: Word| self.memory.exists(word.provenance.object) && self.memory[word.provenance.object].is_constant;
        let is_apart = !(may_share(a) || may_share(b) || is_constant(a) && is_constant(b));
        (predicate.is_equality() && is_apart && (other.is_known() || is_inside(other))).then_some(holds)
    }

    /// [`Self::apply_promises`], for a value in a register.
    #[inline]
    pub(super) fn promise(&mut self, value: Reg, shape: &Shape, promises: &Promises) -> Result<()> {
        let words = &self.words(value)[..shape.words as usize];
        if !promises.constrain_value() {
            return if promises.is_defined { check_defined(words) } else { Ok(()) };
        }
        let mut words = SmallVec::<[Word; 2]>::from_slice(words);
        self.apply_promises(&mut words, shape, promises)?;
        self.words_mut(value)[..words.len()].copy_from_slice(&words);
        Ok(())
    }

    /// Makes poison of the lanes in `words` that break `promises`, and stops if that is undefined.
    pub(crate) fn apply_promises(&mut self, words: &mut [Word], shape: &Shape, promises: &Promises) -> Result<()> {
        // LLVM passes poison for any parameter that is not used, even an `sret` one.
        if promises.is_result_slot && self.mode() == Mode::Program && words[0].is_poison() {
            return Ok(());
        }
        if promises.constrain_value() {
            for (first, scalar) in shape.scalars() {
                let lane = Lane::read(&words[first..], scalar.width);
                if !lane.is_poison() && !promises.admit(&lane, scalar, self.evaluator.is_source()) {
                    Lane { input: lane.input, ..Lane::poison(scalar.width) }.write(&mut words[first..]);
                }
            }
        }
        if promises.is_defined {
            check_defined(words)?;
        }
        let Some(&pointer) = words.first() else { return Ok(()) };
        let if_not_null = if pointer.bits == 0 { 0 } else { promises.dereferenceable_or_null };
        self.check_dereferenceable(pointer, promises.dereferenceable.max(if_not_null))
    }

    fn check_dereferenceable(&mut self, pointer: Word, size: u64) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let is_null = pointer.bits == 0 && !self.current_notes().is_some_and(|notes| notes.null_is_valid);
        let object = self.memory.object_of(pointer)?.filter(|_| !is_null);
        let object =
            object.filter(|&id| self.memory[id].liveness != Liveness::Freed).ok_or(Rule::NotDereferenceable)?;
        let offset = self.memory[object].offset_of(pointer.bits, size).ok_or(Rule::NotDereferenceable)?;
        self.memory.need(Place { object, offset }, size);
        Ok(())
    }

    pub(super) fn alloca(&mut self, alloca: &Alloca) -> Result<()> {
        let count = self.evaluator.decide(self.get(alloca.count))?;
        let size = alloca.size.checked_mul(count).ok_or(Fault::OutOfMemory)?;
        let pointer = self.memory.allocate(ObjectKind::Stack, size, alloca.align, Fill::Undef, alloca.pointer_width)?;
        if alloca.has_lifetime_markers {
            self.memory[pointer.provenance.object].liveness = Liveness::Dormant;
        }
        self.stack_objects.push((pointer.provenance.object, alloca.is_static));
        self.set(alloca.result, pointer);
        Ok(())
    }

    pub(super) fn lifetime(&mut self, pointer: Word, starts: bool) {
        let id = pointer.provenance.object;
        if self.memory.exists(id)
            && self.memory[id].kind == ObjectKind::Stack
            && self.memory[id].liveness != Liveness::Freed
        {
            self.memory.clear(id);
            let now = self.memory.clock;
            let object = &mut self.memory[id];
            object.liveness = if starts { Liveness::Live } else { Liveness::Dormant };
            object.started_at = now;
        }
    }

    pub(super) fn save_stack(&self) -> Word {
        self.evaluator.choice(Int::new(32, self.stack_objects.len() as u64 + 1)).to_word()
    }

    pub(super) fn restore_stack(&mut self, saved: Word) {
        let own = self.frames.last().map_or(0, |frame| frame.stack_objects);
        let kept = (saved.bits.wrapping_sub(1) as usize).clamp(own, self.stack_objects.len());
        let later = self.stack_objects.split_off(kept);
        for (object, is_static) in later {
            if is_static { self.stack_objects.push((object, true)) } else { self.memory.free(object) }
        }
    }
}
