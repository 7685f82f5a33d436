//! Adding up work and span. A thread has a meter while it runs a task that is being measured, and a fork that finds none
//! reads no clock.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::clock::thread_time;

/// What a computation cost, in CPU time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkSpan {
    /// All its tasks.
    pub work: Duration,
    /// The longest chain of tasks that wait for one another.
    pub span: Duration,
}

impl WorkSpan {
    pub(crate) fn serial(time: Duration) -> Self {
        Self { work: time, span: time }
    }

    /// The cost of this and then `next`.
    pub(crate) fn then(self, next: Self) -> Self {
        Self { work: self.work + next.work, span: self.span + next.span }
    }

    /// What a scheduler that leaves no core idle gains at least, by Brent's theorem.
    pub(crate) fn speedup(self, cores: u32) -> f64 {
        self.work.div_duration_f64(self.span + (self.work - self.span) / cores)
    }
}

/// The cost of a task up to the time `since`.
#[derive(Clone, Copy)]
struct Meter {
    cost: WorkSpan,
    since: Duration,
}

thread_local!(static METER: Cell<Option<Meter>> = const { Cell::new(None) });

/// Removes this thread's meter, and returns its reading.
fn stop_meter() -> Option<WorkSpan> {
    METER.take().map(|meter| meter.cost.then(WorkSpan::serial(thread_time() - meter.since)))
}

fn start_meter(cost: Option<WorkSpan>) {
    METER.set(cost.map(|cost| Meter { cost, since: thread_time() }));
}

/// Runs `task`, and says what it cost.
pub fn measure<R>(task: impl FnOnce() -> R) -> (R, WorkSpan) {
    let mut fork = Fork::new();
    fork.is_measured = true;
    (fork.task(task), fork.joined())
}

/// Tasks that do not wait for one another, and that a caller schedules itself. They join when this is dropped, which
/// must be on the thread that made it.
pub struct Fork {
    is_measured: bool,
    /// The cost of the forking task so far.
    before: Option<WorkSpan>,
    work_nanos: AtomicU64,
    span_nanos: AtomicU64,
}

impl Fork {
    /// Forks the task that this thread is running.
    #[expect(clippy::new_without_default, reason = "it stops a meter")]
    pub fn new() -> Self {
        let before = stop_meter();
        Self { is_measured: before.is_some(), before, work_nanos: AtomicU64::new(0), span_nanos: AtomicU64::new(0) }
    }

    /// Runs one of the tasks, on this thread.
    pub fn task<R>(&self, task: impl FnOnce() -> R) -> R {
        let _strand = self.strand();
        task()
    }

    /// Makes one task of all that this thread does until the result is dropped.
    pub(crate) fn strand(&self) -> Option<Strand<'_>> {
        self.strand_after(Duration::ZERO)
    }

    fn strand_after(&self, wait: Duration) -> Option<Strand<'_>> {
        self.is_measured.then(|| {
            let interrupted = stop_meter();
            start_meter(Some(WorkSpan { work: Duration::ZERO, span: wait }));
            Strand { fork: self, interrupted, stays_on_thread: PhantomData }
        })
    }

    fn joined(&self) -> WorkSpan {
        let [work, span] = [&self.work_nanos, &self.span_nanos].map(|nanos| Duration::from_nanos(nanos.load(Relaxed)));
        WorkSpan { work, span }
    }
}

impl Drop for Fork {
    fn drop(&mut self) {
        start_meter(self.before.map(|before| before.then(self.joined())));
    }
}

/// A running task of a [`Fork`].
pub(crate) struct Strand<'fork> {
    fork: &'fork Fork,
    /// The meter of a task that this thread left, in order to take on other work.
    interrupted: Option<WorkSpan>,
    stays_on_thread: PhantomData<*const ()>,
}

impl Drop for Strand<'_> {
    fn drop(&mut self) {
        let cost = stop_meter().unwrap_or_default();
        self.fork.work_nanos.fetch_add(cost.work.as_nanos() as u64, Relaxed);
        self.fork.span_nanos.fetch_max(cost.span.as_nanos() as u64, Relaxed);
        start_meter(self.interrupted);
    }
}

/// A [`Fork`] whose numbered tasks wait for one another. The caller starts each once those that it waits for are done.
pub struct TaskGraph {
    fork: Fork,
    /// The longest chain that each task has waited for so far. Empty unless they are measured.
    wait_nanos: Vec<AtomicU64>,
}

impl TaskGraph {
    /// Forks the task that this thread is running into `count`.
    pub fn new(count: usize) -> Self {
        let fork = Fork::new();
        let count = if fork.is_measured { count } else { 0 };
        Self { fork, wait_nanos: (0..count).map(|_| AtomicU64::new(0)).collect() }
    }

    /// Runs the task `number`, which the tasks `waiting` wait for.
    pub fn task<R>(&self, number: usize, waiting: &[usize], task: impl FnOnce() -> R) -> R {
        let Some(wait) = self.wait_nanos.get(number) else { return task() };
        let _strand = self.fork.strand_after(Duration::from_nanos(wait.load(Relaxed)));
        let result = task();
        let cost = stop_meter();
        for &next in waiting {
            self.wait_nanos[next].fetch_max(cost.unwrap_or_default().span.as_nanos() as u64, Relaxed);
        }
        start_meter(cost);
        result
    }
}
