//! The client of the jobserver of GNU Make or Cargo, which limits how many cores we take.

use std::num::NonZeroUsize;
use std::thread;

use jobserver::{Acquired, Client, FromEnvErrorKind};

pub(crate) enum Jobserver {
    /// There is no jobserver.
    None,
    /// `make` has one but closed its descriptors. Assume that other jobs use the other cores.
    Inaccessible,
    Client(Client),
}

/// A thread count, and the tokens that pay for it. Dropping this releases them.
pub(crate) struct Threads<'a> {
    jobserver: &'a Jobserver,
    most: usize,
    tokens: Vec<Acquired>,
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
    pub(crate) fn threads(&self) -> Threads<'_> {
        self.threads_up_to(usize::MAX)
    }

    pub(crate) fn threads_up_to(&self, most: usize) -> Threads<'_> {
        let mut threads = Threads { jobserver: self, most: most.clamp(1, cores()), tokens: Vec::new() };
        threads.grow_to(threads.most);
        threads
    }
}

impl Threads<'_> {
    pub(crate) fn count(&self) -> usize {
        if matches!(self.jobserver, Jobserver::None) { self.most } else { 1 + self.tokens.len() }
    }

    /// Takes up free tokens until there are `count` threads, and returns whether there are.
    pub(crate) fn grow_to(&mut self, count: usize) -> bool {
        while let Jobserver::Client(client) = self.jobserver
            && self.count() < count.min(self.most)
            && let Ok(Some(token)) = client.try_acquire()
        {
            self.tokens.push(token);
        }
        self.count() >= count
    }

    /// Releases the tokens that `count` threads do not need.
    pub(crate) fn shrink_to(&mut self, count: usize) {
        self.tokens.truncate(count.saturating_sub(1));
    }
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}
