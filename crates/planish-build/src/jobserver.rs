//! The client of the jobserver of GNU Make or Cargo, which limits how many cores we take.

use std::env;
use std::num::NonZeroUsize;
use std::thread;

use jobserver::{Acquired, Client, FromEnvErrorKind};

pub(crate) enum Jobserver {
    /// There is no jobserver.
    None,
    /// `make` has one but closed its descriptors, as before version 4.4 it does for an ordinary recipe.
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
        // Without word from `make`, assume that other jobs use the other cores.
        self.threads_up_to(if matches!(self, Self::Inaccessible) { 1 } else { cores() })
    }

    /// The same, up to `most`. A build usually waits for its link, so without word from `make` that takes all of its `-j`.
    pub(crate) fn threads_for_link(&self, most: Option<usize>) -> Threads<'_> {
        let make_flags = env::var("MAKEFLAGS").unwrap_or_default();
        let jobs = make_flags
            .split(' ')
            .take_while(|&word| word != "--")
            .find_map(|word| word.strip_prefix("-j")?.parse().ok());
        let allowed = if matches!(self, Self::Inaccessible) { jobs.unwrap_or(1) } else { usize::MAX };
        self.threads_up_to(allowed.min(most.unwrap_or(usize::MAX)))
    }

    fn threads_up_to(&self, most: usize) -> Threads<'_> {
        let mut threads = Threads { jobserver: self, most: most.clamp(1, cores()), tokens: Vec::new() };
        threads.grow_to(threads.most);
        threads
    }
}

impl Threads<'_> {
    pub(crate) fn count(&self) -> usize {
        if matches!(self.jobserver, Jobserver::Client(_)) { 1 + self.tokens.len() } else { self.most }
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
