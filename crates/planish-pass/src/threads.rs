//! Starting threads, as many as there is room for.

use std::thread;

use rayon::{ThreadBuilder, ThreadPoolBuildError, ThreadPoolBuilder};

/// Room for a pass that recurses once for each block of a huge function. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Under `ulimit -v` they do count. This is several times what the deepest nesting that the loaders accept needs.
const CAPPED_STACK_BYTES: usize = 16 << 20;

/// The addresses that glibc sets aside for each thread's own heap.
const HEAP_BYTES: usize = 64 << 20;

/// A pool of `count` threads, or with zero one for each core, whose stacks suffice for any module.
///
/// If the process has a limit on its address space, there are only as many as fit in a quarter of what is left.
pub fn thread_pool(count: usize) -> ThreadPoolBuilder {
    let Some(room) = address_space_left() else {
        return ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
    };
    let wanted = if count == 0 { thread::available_parallelism().map_or(1, usize::from) } else { count };
    let fitting = room / 4 / (CAPPED_STACK_BYTES + HEAP_BYTES);
    ThreadPoolBuilder::new().num_threads(fitting.clamp(1, wanted)).stack_size(CAPPED_STACK_BYTES)
}

/// Runs `work` in a new [`thread_pool`], whose threads have all ended when this returns.
pub fn with_threads<R: Send>(count: usize, work: impl FnOnce() -> R + Send) -> Result<R, ThreadPoolBuildError> {
    // Scoped threads would not do: a scope ends before its threads have freed their thread-locals.
    let mut threads = Vec::new();
    let spawn = |worker: ThreadBuilder| {
        let stack = worker.stack_size().unwrap_or(STACK_BYTES);
        threads.push(thread::Builder::new().stack_size(stack).spawn(|| worker.run())?);
        Ok(())
    };
    let result = thread_pool(count).spawn_handler(spawn).build().map(|pool| pool.install(work));
    for thread in threads {
        thread.join().expect("a worker hands its panics to whoever waits for the job");
    }
    result
}

/// `None` if there is no limit.
#[cfg(target_os = "linux")]
fn address_space_left() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};
    let limit = [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()?;
    // An allocator may have reserved a gigabyte by now.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let taken = status.lines().find_map(|line| line.strip_prefix("VmSize:")?.strip_suffix("kB")?.trim().parse().ok());
    limit.saturating_sub(taken.unwrap_or(0_u64) << 10).try_into().ok()
}

#[cfg(not(target_os = "linux"))]
fn address_space_left() -> Option<usize> {
    None
}
