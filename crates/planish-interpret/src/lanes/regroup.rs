//! A vector as one string of bits, for a `bitcast` and for lanes that are not whole bytes in memory.

use planish_ir::Int;

use crate::value::{Lane, Part, Provenance, State, Word};

/// The bits of all the lanes. Lane 0 is lowest on a little-endian target, and highest on a big-endian one.
pub(crate) struct Bits {
    values: Vec<Bit>,
    is_big_endian: bool,
    input: u16,
}

#[derive(Clone, Copy)]
struct Bit {
    is_set: bool,
    /// Poison, `undef`, a free choice, or none.
    state: State,
}

impl Bits {
    pub(crate) fn pack(part: Part, words: &[Word], is_big_endian: bool) -> Self {
        let (width, stride) = (part.scalar.width, part.scalar.words() as usize);
        let mut values = Vec::with_capacity(part.bits() as usize);
        for position in 0..part.lanes {
            let first = Self::lane_at(part, position, is_big_endian) * stride;
            let poison = words[first..first + stride].iter().any(|word| word.is_poison());
            for bit in 0..width as usize {
                let word = words[first + bit / 64];
                let state = match word.unknown >> (bit % 64) & 1 {
                    _ if poison => State::POISON,
                    0 => State::empty(),
                    _ if word.is_defined() => State::CHOICE,
                    _ => State::UNDEF,
                };
                values.push(Bit { is_set: word.bits >> (bit % 64) & 1 == 1, state });
            }
        }
        Self { values, is_big_endian, input: words.iter().map(|word| word.input).max().unwrap_or(0) }
    }

    /// Fills `words` from the lowest bits. Any that are missing are zero.
    pub(crate) fn unpack(&self, part: Part, words: &mut [Word]) {
        let (width, stride) = (part.scalar.width, part.scalar.words() as usize);
        for (position, values) in self.values.chunks(width as usize).take(part.lanes as usize).enumerate() {
            let gather = |is_set: fn(&Bit) -> bool| {
                let word = |bits: &[Bit]| bits.iter().rfold(0, |word, bit| word << 1 | u64::from(is_set(bit)));
                Int::from_words(width, &values.chunks(64).map(word).collect::<Vec<_>>())
            };
            let state = values.iter().fold(State::empty(), |state, bit| state | bit.state);
            let lane = Lane {
                bits: gather(|bit| bit.is_set),
                unknown: gather(|bit| !bit.state.is_empty()),
                provenance: Provenance::WILD,
                input: self.input,
                state,
            };
            let first = Self::lane_at(part, position as u32, self.is_big_endian) * stride;
            if lane.is_poison() { Lane::poison(width) } else { lane }.write(&mut words[first..]);
        }
    }

    fn lane_at(part: Part, position: u32, is_big_endian: bool) -> usize {
        (if is_big_endian { part.lanes - 1 - position } else { position }) as usize
    }
}
