//! Sharing work between threads.

use std::cmp::Reverse;

use planish_ir::Body;
use rayon::prelude::*;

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
