//! CPU time, which other processes do not disturb.

use std::time::Duration;

/// The CPU time of this thread so far.
#[cfg(all(unix, not(test)))]
pub(crate) fn thread_time() -> Duration {
    read(rustix::time::ClockId::ThreadCPUTime)
}

/// The CPU time of this process so far.
#[cfg(unix)]
pub(crate) fn process_time() -> Duration {
    read(rustix::time::ClockId::ProcessCPUTime)
}

#[cfg(unix)]
fn read(clock: rustix::time::ClockId) -> Duration {
    rustix::time::clock_gettime(clock).try_into().unwrap_or_default()
}

/// Wall time stands in for it.
#[cfg(all(not(unix), not(test)))]
pub(crate) fn thread_time() -> Duration {
    process_time()
}

#[cfg(not(unix))]
pub(crate) fn process_time() -> Duration {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed()
}

#[cfg(test)]
thread_local!(static SECONDS: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });

/// In tests, a thread's clock moves only by [`advance`].
#[cfg(test)]
pub(crate) fn thread_time() -> Duration {
    Duration::from_secs(SECONDS.get())
}

#[cfg(test)]
pub(crate) fn advance(seconds: u64) {
    SECONDS.set(SECONDS.get() + seconds);
}
