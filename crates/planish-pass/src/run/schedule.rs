//! Sharing work between threads.

use std::cmp::Reverse;
use std::thread;

use planish_ir::Body;
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuildError, ThreadPoolBuilder};

/// Room for the deepest nesting that the loaders accept. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// A pool of `count` threads, or with zero one for each core, whose stacks suffice for any module.
pub fn thread_pool(count: usize) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES)
}

/// Runs `work` in a new [`thread_pool`], whose threads have all ended when this returns.
pub fn with_threads<R: Send>(count: usize, work: impl FnOnce() -> R + Send) -> Result<R, ThreadPoolBuildError> {
    // Scoped threads would not do: a scope ends before its threads have freed their thread-locals.
    let mut threads = Vec::new();
    let spawn = |worker: ThreadBuilder| {
        threads.push(thread::Builder::new().stack_size(STACK_BYTES).spawn(|| worker.run())?);
        Ok(())
    };
    let result = thread_pool(count).spawn_handler(spawn).build().map(|pool| pool.install(work));
    for thread in threads {
        thread.join().expect("a worker hands its panics to whoever waits for the job");
    }
    result
}

/// How the tasks of a stage are started. The module that results is the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Parallel,
    /// In the order of their results, so that they can be numbered as they run.
    OneByOne,
}

/// Runs `task` on every body, and gives the results in the bodies' order.
///
/// The largest start first, so that no thread is left alone with a huge function at the end.
pub(super) fn each_body<R: Send>(bodies: Vec<&mut Body>, order: Order, task: impl Fn(&mut Body) -> R + Sync) -> Vec<R> {
    if bodies.len() == 1 || order == Order::OneByOne {
        return bodies.into_iter().map(task).collect();
    }
    let mut queue: Vec<(usize, &mut Body)> = bodies.into_iter().enumerate().collect();
    queue.sort_by_key(|(_, body)| Reverse(body.inst_count()));
    let mut results: Vec<(usize, R)> =
        queue.into_iter().par_bridge().map(|(place, body)| (place, task(body))).collect();
    results.sort_unstable_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}
