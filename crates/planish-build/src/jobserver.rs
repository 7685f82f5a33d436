//! The client of the jobserver of GNU Make or Cargo, which limits how many cores we take.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope};

use jobserver::{Acquired, Client, FromEnvErrorKind};

pub(crate) enum Jobserver {
    /// There is no jobserver.
    None,
    /// `make` has one but closed its descriptors. Assume that other jobs use the other cores.
    Inaccessible,
    Client(Client),
}

/// A thread count, and the tokens that pay for it. Dropping this releases them.
pub(crate) struct Threads {
    pub(crate) count: usize,
    _tokens: Vec<Acquired>,
}

impl Jobserver {
    /// Call this before any file is opened.
    pub(crate) fn inherit() -> Self {
        // SAFETY: the descriptors that MAKEFLAGS names must not belong to anything else in this process. None has
        // been opened yet, so they are inherited or closed, and the library checks that they are open pipes.
        #[allow(unsafe_code)]
        let found = unsafe { Client::from_env_ext(true) };
        match found.client.map_err(|error| error.kind()) {
            Ok(client) => Self::Client(client),
            Err(FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => Self::None,
            Err(_) => Self::Inaccessible,
        }
    }

    /// Our own thread, and one for each token that is free now. Waiting for more would idle the one we have.
    pub(crate) fn threads(&self) -> Threads {
        self.with_free_tokens(cores())
    }

    fn with_free_tokens(&self, most: usize) -> Threads {
        let tokens: Vec<_> = match self {
            Self::None => return Threads { count: most, _tokens: Vec::new() },
            Self::Inaccessible => Vec::new(),
            Self::Client(client) => (1..most).map_while(|_| client.try_acquire().ok().flatten()).collect(),
        };
        Threads { count: 1 + tokens.len(), _tokens: tokens }
    }

    /// Does `work` on each of `items`, until one fails. Before it starts one, it takes up any token that has come free.
    pub(crate) fn run_all<T: Sync, E: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let (next, workers, outcome) = (AtomicUsize::new(0), AtomicUsize::new(1), Mutex::new(Ok(())));
        let queue = Queue { jobserver: self, items, work: &work, next, workers, outcome };
        thread::scope(|scope| queue.drain(scope));
        queue.outcome.into_inner().expect("no worker has panicked")
    }
}

struct Queue<'a, T, E> {
    jobserver: &'a Jobserver,
    items: &'a [T],
    work: &'a (dyn Fn(&T) -> Result<(), E> + Sync),
    next: AtomicUsize,
    workers: AtomicUsize,
    outcome: Mutex<Result<(), E>>,
}

impl<T: Sync, E: Send> Queue<'_, T, E> {
    fn drain<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        while let Some(item) = self.items.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            if self.next.load(Ordering::Relaxed) < self.items.len() && self.workers.load(Ordering::Relaxed) < cores() {
                let threads = self.jobserver.with_free_tokens(2);
                if threads.count == 2 {
                    self.workers.fetch_add(1, Ordering::Relaxed);
                    scope.spawn(move || {
                        self.drain(scope);
                        drop(threads);
                    });
                }
            }
            if let Err(error) = (self.work)(item) {
                self.next.store(self.items.len(), Ordering::Relaxed);
                *self.outcome.lock().expect("no worker has panicked") = Err(error);
            }
        }
    }
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}
