//! Values as bytes of memory.

use smallvec::SmallVec;

use crate::lanes::Bits;
use crate::value::{Mode, ObjectId, Part, Provenance, Scalar, Shape, State, Word, low_bits};

/// One byte of a [`Word`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Byte {
    pub(crate) bits: u8,
    pub(crate) unknown: u8,
    pub(crate) state: State,
    /// Which byte of its word it is, and above that how many the word has.
    fragment: u8,
    pub(crate) input: u16,
    /// The [types](super::Types) that this place has been accessed as. It is no part of the value.
    pub(crate) types: u16,
    provenance: Provenance,
}

impl Byte {
    /// Uninitialized memory. Its bits are unlikely to be mistaken for a right result.
    pub(crate) fn undef() -> Self {
        Self { bits: 0xa5, unknown: 0xff, state: State::UNDEF, ..Self::default() }
    }

    pub(crate) fn new(bits: u8) -> Self {
        Self { bits, ..Self::default() }
    }

    /// Whatever the [`Outside`](super::Outside) has at `place`.
    pub(crate) fn lazy(place: u64) -> Self {
        let provenance = Provenance { object: ObjectId((place >> 32) as u32), basis: place as u32 };
        Self { state: State::LAZY, provenance, ..Self::default() }
    }

    /// The place of a [lazy](Self::lazy) byte.
    #[inline]
    pub(crate) fn place(self) -> Option<u64> {
        let Provenance { object, basis } = self.provenance;
        self.state.contains(State::LAZY).then(|| u64::from(object.0) << 32 | u64::from(basis))
    }

    /// Byte `index` of the `count` that `word` has, from the lowest.
    #[inline]
    pub(crate) fn of(word: Word, index: usize, count: usize) -> Self {
        let unknown = (word.unknown >> (8 * index)) as u8;
        Self {
            bits: (word.bits >> (8 * index)) as u8,
            unknown,
            state: match unknown {
                0 => word.state - State::UNDEF - State::CHOICE - State::STORES_POISON,
                _ if word.state.contains(State::STORES_POISON) => State::POISON,
                _ => word.state,
            },
            fragment: (count << 4 | index) as u8,
            input: word.input,
            types: 0,
            provenance: word.provenance,
        }
    }

    /// Takes the value of `new`, and keeps its types.
    #[inline]
    pub(crate) fn set(&mut self, new: Self) {
        *self = Self { types: self.types, ..new };
    }

    /// For the byte at the lowest address of a word that has provenance, how many bytes the word has.
    pub(crate) fn starts_pointer(self, is_big_endian: bool) -> Option<usize> {
        let (count, index) = (usize::from(self.fragment >> 4), usize::from(self.fragment & 15));
        let is_first = if is_big_endian { index + 1 == count } else { index == 0 };
        (is_first && count > 0 && self.provenance.object != ObjectId::ANY).then_some(count)
    }
}

/// Converts between words and bytes.
#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    pub(crate) is_big_endian: bool,
    pub(crate) mode: Mode,
}

impl Encoding {
    /// Writes a word of `width` bits over `bytes`, leaving their types.
    #[inline]
    pub(crate) fn encode_word(self, mut word: Word, width: u32, bytes: &mut [Byte]) {
        let count = bytes.len();
        if !width.is_multiple_of(8) && self.mode == Mode::Source && !word.is_poison() {
            // What fills the last byte is unspecified.
            word.unknown |= low_bits(8 * count as u32) & !low_bits(width);
            word.state |= State::CHOICE;
        }
        for (position, byte) in bytes.iter_mut().enumerate() {
            let index = if self.is_big_endian { count - 1 - position } else { position };
            byte.set(Byte::of(word, index, count));
        }
    }

    /// The word of `width` bits in `bytes`. If any is lazy, so is the result.
    #[inline]
    pub(crate) fn decode_word(self, bytes: &[Byte], width: u32) -> Word {
        let (first, count) = (bytes[0], bytes.len());
        let mut word = Word { provenance: first.provenance, input: first.input, ..Word::new(0) };
        let mut is_whole = true;
        for (position, byte) in bytes.iter().enumerate() {
            let index = if self.is_big_endian { count - 1 - position } else { position };
            word.bits |= u64::from(byte.bits) << (8 * index);
            word.unknown |= u64::from(byte.unknown) << (8 * index);
            word.state |= byte.state;
            is_whole &= usize::from(byte.fragment) == count << 4 | index && byte.provenance == first.provenance;
        }
        word.bits &= low_bits(width);
        if !is_whole {
            word.provenance = Provenance::WILD;
        }
        if word.is_known() || word.state.contains(State::LAZY) {
            return word;
        }
        if word.is_poison() {
            return Word { input: word.input, ..Word::POISON };
        }
        word.unknown &= low_bits(width);
        let whole = word.state & State::WHOLE;
        if !whole.is_empty() && (!is_whole || bytes.iter().any(|byte| byte.state != whole)) {
            word.state = (word.state - whole) | State::CHOICE;
        }
        if word.unknown == 0 {
            word.state -= State::UNDEF | State::CHOICE;
        }
        word
    }

    /// Writes a value over `bytes`, which must be as many as it takes. Padding becomes `undef`.
    pub(crate) fn encode(self, shape: &Shape, mut words: &[Word], bytes: &mut [Byte]) {
        bytes.fill(Byte::undef());
        for &part in &shape.parts {
            let bytes = &mut bytes[part.offset as usize..][..part.bits().div_ceil(8) as usize];
            let (own, rest) = words.split_at(part.words() as usize);
            words = rest;
            self.encode_part(part, own, bytes);
        }
    }

    pub(crate) fn encode_part(self, part: Part, words: &[Word], bytes: &mut [Byte]) {
        if is_packed(part) {
            let mut packed = SmallVec::<[Word; 8]>::from_elem(Word::new(0), bytes.len());
            Bits::pack(part, words, self.is_big_endian).unpack(as_bytes(part), &mut packed);
            for (index, (word, byte)) in packed.into_iter().zip(bytes).enumerate() {
                let is_last = index == if self.is_big_endian { 0 } else { part.bits() as usize / 8 };
                let width = if is_last && !part.bits().is_multiple_of(8) { part.bits() % 8 } else { 8 };
                self.encode_word(word, width, std::slice::from_mut(byte));
            }
            return;
        }
        let lanes = words.chunks(part.scalar.words() as usize).zip(bytes.chunks_mut(part.scalar.bytes() as usize));
        for (words, bytes) in lanes {
            for (index, &word) in words.iter().enumerate() {
                let (range, width) = self.word_within(part.scalar, index);
                self.encode_word(word, width, &mut bytes[range]);
            }
        }
    }

    /// The inverse of [`Self::encode`], for bytes of which none is lazy.
    pub(crate) fn decode(self, shape: &Shape, bytes: &[Byte], mut words: &mut [Word]) {
        for &part in &shape.parts {
            let (own, rest) = words.split_at_mut(part.words() as usize);
            words = rest;
            self.decode_part(part, &bytes[part.offset as usize..][..part.bits().div_ceil(8) as usize], own);
        }
    }

    pub(crate) fn decode_part(self, part: Part, bytes: &[Byte], words: &mut [Word]) {
        if is_packed(part) {
            let packed: Vec<Word> = bytes.chunks(1).map(|byte| self.decode_word(byte, 8)).collect();
            return Bits::pack(as_bytes(part), &packed, self.is_big_endian).unpack(part, words);
        }
        let lanes = words.chunks_mut(part.scalar.words() as usize).zip(bytes.chunks(part.scalar.bytes() as usize));
        for (words, bytes) in lanes {
            for (index, word) in words.iter_mut().enumerate() {
                let (range, width) = self.word_within(part.scalar, index);
                *word = self.decode_word(&bytes[range], width);
            }
            if words.iter().any(|word| word.is_poison()) {
                words.fill(Word::POISON);
            }
        }
    }

    /// Which of a scalar's bytes hold its word `index`, and how wide that word is.
    fn word_within(self, scalar: Scalar, index: usize) -> (std::ops::Range<usize>, u32) {
        let size = scalar.bytes() as usize;
        let (start, end) = (8 * index, size.min(8 * index + 8));
        (
            if self.is_big_endian { size - end..size - start } else { start..end },
            (scalar.width - 64 * index as u32).min(64),
        )
    }
}

/// Whether its lanes share bytes.
fn is_packed(part: Part) -> bool {
    part.lanes > 1 && !part.scalar.width.is_multiple_of(8)
}

fn as_bytes(part: Part) -> Part {
    Part { scalar: Scalar::int(8), lanes: part.bits().div_ceil(8), offset: 0 }
}
