//! Making Ctrl-C wait while a file is half written.
//!
//! # Why it is sound
//!
//! `std` has no safe way to handle a signal, and the crates that have one cannot give it back. The handler only uses
//! atomics and `raise`, as a handler may. An all-zero `sigaction` is valid: it asks for the default.
#![allow(unsafe_code)]

/// Runs `work`. A signal that would end the process meanwhile, such as Ctrl-C's, does so once `work` is done.
///
/// `work` must be brief, and call neither this nor [`write_file`](crate::write_file). A signal that the program
/// handles or ignores is left alone.
pub fn uninterrupted<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(unix)]
    let _hold = unix::Hold::begin();
    work()
}

#[cfg(unix)]
mod unix {
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicI32};
    use std::sync::{Mutex, MutexGuard, PoisonError};
    use std::{mem, ptr};

    use libc::{SIG_DFL, SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int, sighandler_t};

    static TURN: Mutex<()> = Mutex::new(());
    static IS_HELD: AtomicBool = AtomicBool::new(false);
    /// The signal that waits, or zero.
    static WAITING: AtomicI32 = AtomicI32::new(0);

    pub(super) struct Hold {
        signals: Vec<c_int>,
        _turn: MutexGuard<'static, ()>,
    }

    impl Hold {
        pub(super) fn begin() -> Self {
            let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
            IS_HELD.store(true, SeqCst);
            let signals: Vec<_> = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(has_default_action).collect();
            signals.iter().for_each(|&signal| set_action(signal, note as extern "C" fn(_) as sighandler_t));
            Self { signals, _turn }
        }
    }

    impl Drop for Hold {
        fn drop(&mut self) {
            self.signals.iter().for_each(|&signal| set_action(signal, SIG_DFL));
            IS_HELD.store(false, SeqCst);
            deliver();
        }
    }

    extern "C" fn note(signal: c_int) {
        WAITING.store(signal, SeqCst);
        // The hold may have ended on another thread since the signal came.
        if !IS_HELD.load(SeqCst) {
            deliver();
        }
    }

    fn deliver() {
        if let signal @ 1.. = WAITING.swap(0, SeqCst) {
            // SAFETY: it takes no pointer.
            unsafe { libc::raise(signal) };
        }
    }

    fn has_default_action(&signal: &c_int) -> bool {
        // SAFETY: this only asks, and has room for the answer.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == SIG_DFL
        }
    }

    fn set_action(signal: c_int, action: sighandler_t) {
        // SAFETY: the action is the default, or `note`.
        unsafe { libc::signal(signal, action) };
    }
}
