//! Duplicating a file descriptor that is known only by its number.
//!
//! # Why it is sound
//!
//! `fcntl` checks the number, and leaves the descriptor as it is. The duplicate is new, so nothing else owns it.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::{FromRawFd, RawFd};

/// `None` if `number` is not open.
pub(crate) fn duplicate(number: RawFd) -> Option<File> {
    // SAFETY: this command takes one integer, and touches no memory.
    let duplicate = unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) };
    // SAFETY: it was just opened.
    (duplicate >= 0).then(|| unsafe { File::from_raw_fd(duplicate) })
}
