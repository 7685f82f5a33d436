//! The client of GNU Make's jobserver, which limits Planish's threads under `make -j`.

use std::num::NonZeroUsize;

use jobserver::{Acquired, Client, FromEnvErrorKind};

pub(super) enum Jobserver {
    /// There is no jobserver.
    None,
    /// `make` has one but closed its descriptors. Assume that other jobs use the other cores.
    Inaccessible,
    Client(Client),
}

/// A thread count, and the tokens that pay for it. Dropping this releases them.
pub(super) struct Threads {
    pub(super) count: usize,
    _tokens: Vec<Acquired>,
}

impl Jobserver {
    /// Call this before any file is opened.
    pub(super) fn inherit() -> Self {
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
    pub(super) fn threads(&self) -> Threads {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let tokens: Vec<_> = match self {
            Self::None => return Threads { count: cores, _tokens: Vec::new() },
            Self::Inaccessible => Vec::new(),
            Self::Client(client) => (1..cores).map_while(|_| client.try_acquire().ok().flatten()).collect(),
        };
        Threads { count: 1 + tokens.len(), _tokens: tokens }
    }
}
