//! Sharing work between threads.

use std::cmp::Reverse;

use planish_ir::Body;
use planish_parallel::Fork;
use rayon::prelude::*;

/// How the tasks of a stage are started. The module that results is the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Parallel,
    /// In the order of their results, so that they can be numbered as they run.
    OneByOne,
}

/// Bodies with fewer instructions are too quick for their order to matter, and are shared out in batches.
const SMALL_BODY: usize = 256;
const BATCH: usize = 8;

/// Runs `task` on every body and its index, and gives the results in the bodies' order.
///
/// The largest start first, so that no thread is left alone with a huge function at the end. The small ones keep their
/// order, which is much the order that they have in memory.
pub(super) fn each_body<R: Send>(
    bodies: Vec<&mut Body>,
    order: Order,
    task: impl Fn(usize, &mut Body) -> R + Sync,
) -> Vec<R> {
    let (threads, fork) = (rayon::current_num_threads(), (bodies.len() > 1).then(Fork::new));
    let task = |index, body: &mut Body| match &fork {
        Some(fork) => fork.task(|| task(index, body)),
        None => task(index, body),
    };
    if fork.is_none() || threads == 1 || order == Order::OneByOne {
        return bodies.into_iter().enumerate().map(|(index, body)| task(index, body)).collect();
    }
    let mut results: Vec<Option<R>> = bodies.iter().map(|_| None).collect();
    let (mut large, mut small): (Vec<_>, Vec<_>) =
        bodies.into_iter().enumerate().zip(&mut results).partition(|((_, body), _)| body.inst_count() >= SMALL_BODY);
    large.sort_by_key(|((_, body), _)| Reverse(body.inst_count()));
    let batch = (small.len() / (threads * BATCH)).clamp(1, BATCH);
    let batches = large.chunks_mut(1).chain(small.chunks_mut(batch)).par_bridge();
    batches.for_each(|batch| batch.iter_mut().for_each(|((index, body), result)| **result = Some(task(*index, body))));
    results.into_iter().map(|result| result.expect("every body is in a batch")).collect()
}
