//! Keeping what is built from a file in proportion to its size.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::fault::{Fault, Result};

/// The memory left for what is far larger than its spelling, such as `i8388608 -1`. All threads draw on it.
pub(super) struct Budget {
    total: u64,
    spent: AtomicU64,
    /// The offset of the first thing that drew on it.
    first: AtomicUsize,
}

impl Budget {
    pub(super) fn for_file(len: usize) -> Self {
        Self { total: (64 << 20) + 16 * len as u64, spent: AtomicU64::new(0), first: AtomicUsize::new(usize::MAX) }
    }

    /// Takes `bytes` for what is written at `offset`. Small things are free, as their spelling pays for them.
    #[inline]
    pub(super) fn spend(&self, bytes: u64, offset: usize) -> Result {
        if bytes <= 1024 {
            return Ok(());
        }
        self.first.fetch_min(offset, Relaxed);
        self.spent.fetch_add(bytes.min(1 << 40), Relaxed);
        self.check()
    }

    /// Once all threads are done, neither the outcome nor the place depends on which of them noticed.
    pub(super) fn check(&self) -> Result {
        if self.spent.load(Relaxed) <= self.total {
            return Ok(());
        }
        let problem = "this, with others like it, is out of all proportion to the size of the file";
        Err(Fault::new(self.first.load(Relaxed), problem))
    }
}
