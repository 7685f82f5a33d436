//! Sharing work between threads.
//!
//! Small functions go through the passes in batches, one pass at a time. A pass has more code than such a function has
//! data, so that is what should stay in the processor's caches and branch predictor.

use std::cmp::Reverse;

use planish_ir::Body;
use planish_parallel::Fork;
use rayon::prelude::*;

/// How the tasks of a stage are started. The module that results is the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Batched,
    /// Each as a task of its own, as they would be with cores to spare, so that the longest chain can be timed.
    Unbatched,
    /// In the order of their results, so that they can be numbered as they run.
    OneByOne,
}

/// The most instructions in a batch of several functions. They fit a second-level cache.
const MAX_BATCH_SIZE: usize = 4096;

/// What a body adds to a batch. Even an empty one has tables.
pub(super) fn size_in_batch(body: &Body) -> usize {
    body.inst_count() + 8
}

impl Order {
    /// The size of the next batch, which leaves enough of the `ready` work for the other threads.
    pub(super) fn batch_size(self, ready: usize) -> usize {
        let share = ready / (2 * rayon::current_num_threads() - 1);
        if self == Self::Batched { share.min(MAX_BATCH_SIZE) } else { 0 }
    }
}

/// A body, and the place of its task among the results of the stage.
pub(super) type Ranked<'a> = (usize, &'a mut Body);

/// Runs `task`, which gives a result for each body of a batch, and gives the results in the bodies' order.
///
/// The largest start first, so that no thread is left alone with a huge function at the end. The small ones keep their
/// order, which is much the order that they have in memory.
pub(super) fn each_batch<R: Send>(
    bodies: Vec<Ranked<'_>>,
    order: Order,
    task: impl Fn(Vec<Ranked<'_>>) -> Vec<R> + Sync,
) -> Vec<R> {
    if bodies.len() == 1 || order == Order::OneByOne {
        return bodies.into_iter().flat_map(|body| task(vec![body])).collect();
    }
    let mut results: Vec<Option<R>> = bodies.iter().map(|_| None).collect();
    let mut left: usize = bodies.iter().map(|(_, body)| size_in_batch(body)).sum();
    let mut pending: Vec<_> = bodies.into_iter().zip(&mut results).collect();
    pending.sort_by_key(|((_, body), _)| Reverse(size_in_batch(body).max(MAX_BATCH_SIZE / 16)));

    let mut pending = pending.into_iter().peekable();
    let batches = std::iter::from_fn(|| {
        let mut batch = vec![pending.next()?];
        let (mut size, limit) = (size_in_batch(batch[0].0.1), order.batch_size(left));
        while let Some(next) = pending.next_if(|((_, body), _)| size + size_in_batch(body) <= limit) {
            size += size_in_batch(next.0.1);
            batch.push(next);
        }
        left -= size;
        Some(batch)
    });
    let fork = Fork::new();
    batches.par_bridge().for_each(|batch| {
        let (bodies, places): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        for (place, result) in places.into_iter().zip(fork.task(|| task(bodies))) {
            *place = Some(result);
        }
    });
    results.into_iter().map(|result| result.expect("every body is in a batch")).collect()
}
