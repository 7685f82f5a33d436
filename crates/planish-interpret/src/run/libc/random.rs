//! The numbers that glibc's `rand` gives, so that a program prints what it does when compiled.

use std::collections::VecDeque;

const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;

/// An additive lagged Fibonacci generator.
pub(in crate::run) struct Random {
    /// The latest numbers, oldest first.
    history: VecDeque<u32>,
}

impl Random {
    pub(in crate::run) fn new(seed: u32) -> Self {
        let lehmer = |&last: &u32| Some((16807 * i64::from(last as i32)).rem_euclid(i32::MAX.into()) as u32);
        let mut random = Self { history: std::iter::successors(Some(seed.max(1)), lehmer).take(LONG_LAG).collect() };
        random.history.rotate_left(SHORT_LAG);
        for _ in 0..10 * LONG_LAG {
            random.next();
        }
        random
    }

    pub(super) fn next(&mut self) -> i32 {
        let sum = self.history[0].wrapping_add(self.history[LONG_LAG - SHORT_LAG]);
        self.history.pop_front();
        self.history.push_back(sum);
        (sum >> 1) as i32
    }
}
