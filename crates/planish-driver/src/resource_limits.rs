//! Running out of memory or of file space is an error like any other, not a crash.
//!
//! # Why it is sound
//!
//! Stable Rust has no safe way to do either: a failed allocation aborts, and `ulimit -f` raises a signal. The allocator
//! passes every call on unchanged, and neither unwinds nor allocates when one fails. The signal's handler does nothing.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::sync::Once;

/// A global allocator that, when `A` has no more memory, says so and ends the process with status 1.
pub struct OrExit<A>(pub A);

// SAFETY: every call goes unchanged to `A`.
unsafe impl<A: GlobalAlloc> GlobalAlloc for OrExit<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(memory, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_exit(unsafe { self.0.realloc(memory, layout, size) })
    }
}

#[inline]
fn or_exit(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

#[cold]
fn out_of_memory() -> ! {
    const MESSAGE: &str = "error: out of memory. Raise the limit that `ulimit -v` shows, or try a lower --threads\n";
    static SAID: Once = Once::new();
    // SAFETY: the message is as long as is claimed. Neither call takes a lock or runs a destructor.
    unsafe {
        SAID.call_once(|| _ = libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len() as _));
        libc::_exit(1)
    }
}

/// Makes a write past `ulimit -f` fail as one to a full disk does.
pub(super) fn survive_file_size_limit() {
    #[cfg(unix)]
    {
        // Unlike ignoring the signal, this is not handed down to other programs.
        extern "C" fn do_nothing(_: libc::c_int) {}
        // SAFETY: the handler has the right type, and touches nothing.
        unsafe { libc::signal(libc::SIGXFSZ, do_nothing as extern "C" fn(_) as libc::sighandler_t) };
    }
}
