//! A cache keyed by dense indices that threads share without locking.

use std::sync::OnceLock;

/// Write-once slots, in buckets that double in size and are allocated on first use.
pub(super) struct Slots<T>([OnceLock<Box<[OnceLock<T>]>>; 32]);

const FIRST_BUCKET_LOG2: u32 = 5;

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Slots(Default::default())
    }
}

impl<T> Slots<T> {
    #[inline]
    pub fn slot(&self, index: usize) -> &OnceLock<T> {
        let position = index + (1 << FIRST_BUCKET_LOG2);
        let log2 = position.ilog2();
        let allocate = || std::iter::repeat_with(OnceLock::new).take(1 << log2).collect();
        &self.0[(log2 - FIRST_BUCKET_LOG2) as usize].get_or_init(allocate)[position - (1 << log2)]
    }
}
