//! The minimum of any range of an array, in constant time and linear space.

use std::ops::Range;

const CHUNK: usize = u32::BITS as usize;

#[derive(Clone, Debug)]
pub(super) struct RangeMin {
    values: Vec<u32>,
    /// For each place, a bit for each place in its chunk, up to it, whose value is less than all later ones.
    suffix_minima: Vec<u32>,
    /// `spans[k][c]` is where the minimum of the `2^k` chunks from chunk `c` is.
    spans: Vec<Vec<u32>>,
}

impl RangeMin {
    pub fn new(values: Vec<u32>) -> Self {
        let mut suffix_minima = Vec::with_capacity(values.len());
        for chunk in values.chunks(CHUNK) {
            let mut minima = 0_u32;
            for (offset, &value) in chunk.iter().enumerate() {
                while minima != 0 && chunk[minima.ilog2() as usize] >= value {
                    minima ^= 1 << minima.ilog2();
                }
                minima |= 1 << offset;
                suffix_minima.push(minima);
            }
        }
        let mut table = Self { values, suffix_minima, spans: Vec::new() };
        let whole_chunks = 0..table.values.len() / CHUNK;
        let mut row: Vec<u32> = whole_chunks.map(|at| table.within_chunk(at * CHUNK, (at + 1) * CHUNK - 1)).collect();
        while !row.is_empty() {
            let halves = row.iter().zip(row.iter().skip(1 << table.spans.len()));
            let wider = halves.map(|(&left, &right)| table.lesser(left, right)).collect();
            table.spans.push(std::mem::replace(&mut row, wider));
        }
        table
    }

    fn within_chunk(&self, first: usize, last: usize) -> u32 {
        first as u32 + (self.suffix_minima[last] >> (first % CHUNK)).trailing_zeros()
    }

    fn lesser(&self, left: u32, right: u32) -> u32 {
        if self.values[right as usize] < self.values[left as usize] { right } else { left }
    }

    /// The place and the value of a minimum of `range`, which is not empty.
    pub fn min(&self, range: Range<usize>) -> (usize, u32) {
        let (first, last) = (range.start, range.end - 1);
        let between = first / CHUNK + 1..last / CHUNK;
        let mut best = self.within_chunk(first, last.min(between.start * CHUNK - 1));
        best = self.lesser(best, self.within_chunk(first.max(between.end * CHUNK), last));
        if !between.is_empty() {
            let level = between.len().ilog2() as usize;
            let row = &self.spans[level];
            best = self.lesser(best, self.lesser(row[between.start], row[between.end - (1 << level)]));
        }
        (best as usize, self.values[best as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in [1, 31, 32, 33, 64, 97, 300] {
            let values: Vec<u32> = (0..len).map(|_| random.u32(..500)).collect();
            let table = RangeMin::new(values.clone());
            for range in (0..len).flat_map(|start| (start + 1..=len).map(move |end| start..end)) {
                let (place, value) = table.min(range.clone());
                assert!(range.contains(&place));
                assert_eq!(Some(&value), values[range].iter().min());
            }
        }
    }
}
