//! Sharing work between threads.

use std::cmp::Reverse;

use planish_ir::Body;
use rayon::prelude::*;

/// Runs `task` on every body, and gives the results in the bodies' order.
///
/// The largest start first, so that no thread is left alone with a huge function at the end.
pub(super) fn largest_first<R: Send>(bodies: Vec<&mut Body>, task: impl Fn(&mut Body) -> R + Sync) -> Vec<R> {
    if bodies.len() == 1 {
        return bodies.into_iter().map(task).collect();
    }
    let mut queue: Vec<(usize, &mut Body)> = bodies.into_iter().enumerate().collect();
    queue.sort_by_key(|(_, body)| Reverse(body.inst_count()));
    let mut results: Vec<(usize, R)> =
        queue.into_iter().par_bridge().map(|(place, body)| (place, task(body))).collect();
    results.sort_unstable_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}
