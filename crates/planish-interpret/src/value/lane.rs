//! One scalar of any width, gathered from its words.

use planish_ir::{Float, FloatKind, Int};
use smallvec::SmallVec;

use super::{Provenance, State, Word};

/// A scalar, with the fields of a [`Word`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lane {
    pub(crate) bits: Int,
    pub(crate) unknown: Int,
    pub(crate) provenance: Provenance,
    pub(crate) input: u16,
    pub(crate) state: State,
}

impl Lane {
    #[inline]
    pub(crate) fn known(bits: Int) -> Self {
        Self::from_word(Word::new(0), bits.width()).with_bits(bits)
    }

    pub(crate) fn from_bool(value: bool) -> Self {
        Self::known(Int::from_bool(value))
    }

    pub(crate) fn from_float(number: Float) -> Self {
        Self::known(Int::from_u128(number.kind().bits(), number.bits()))
    }

    pub(crate) fn poison(width: u32) -> Self {
        Self::from_word(Word::POISON, width)
    }

    #[inline]
    pub(crate) fn from_word(word: Word, width: u32) -> Self {
        let Word { bits, unknown, provenance, input, state } = word;
        Self { bits: Int::new(width, bits), unknown: Int::new(width, unknown), provenance, input, state }
    }

    #[inline]
    fn with_bits(self, bits: Int) -> Self {
        Self { bits, ..self }
    }

    /// The scalar of `width` bits that `words` starts with.
    #[inline]
    pub(crate) fn read(words: &[Word], width: u32) -> Self {
        if width <= 64 {
            return Self::from_word(words[0], width);
        }
        let words = &words[..width.div_ceil(64) as usize];
        let gather =
            |field: fn(&Word) -> u64| Int::from_words(width, &words.iter().map(field).collect::<SmallVec<[u64; 4]>>());
        let mut state = words.iter().fold(State::empty(), |state, word| state | word.state);
        if state.intersects(State::WHOLE) && !words.iter().all(|word| word.state.contains(State::NAN)) {
            state = (state - State::WHOLE) | State::CHOICE;
        }
        Self {
            bits: gather(|word| word.bits),
            unknown: gather(|word| word.unknown),
            provenance: Provenance::WILD,
            input: words[0].input,
            state,
        }
    }

    /// Fills the start of `words`.
    #[inline]
    pub(crate) fn write(&self, words: &mut [Word]) {
        if self.width() <= 64 {
            words[0] = self.to_word();
            return;
        }
        for ((word, bits), unknown) in words.iter_mut().zip(self.bits.to_words()).zip(self.unknown.to_words()) {
            let state = if unknown == 0 { self.state - State::UNDEF - State::CHOICE } else { self.state };
            *word = Word { bits, unknown, provenance: Provenance::WILD, input: self.input, state };
        }
    }

    /// Its low 64 bits.
    #[inline]
    pub(crate) fn to_word(&self) -> Word {
        let Self { provenance, input, state, .. } = *self;
        Word { bits: self.bits.low_u64(), unknown: self.unknown.low_u64(), provenance, input, state }
    }

    pub(crate) fn to_float(&self, kind: FloatKind) -> Float {
        Float::from_bits(kind, self.bits.to_u128().unwrap_or(0))
    }

    #[inline]
    pub(crate) fn width(&self) -> u32 {
        self.bits.width()
    }

    #[inline]
    pub(crate) fn is_poison(&self) -> bool {
        self.state.contains(State::POISON)
    }

    #[inline]
    pub(crate) fn is_known(&self) -> bool {
        self.state.is_empty()
    }

    /// Its value with every unknown bit clear.
    pub(crate) fn min(&self) -> Int {
        self.bits.and(&self.unknown.not())
    }

    /// Its value with every unknown bit set.
    pub(crate) fn max(&self) -> Int {
        self.bits.or(&self.unknown)
    }
}
