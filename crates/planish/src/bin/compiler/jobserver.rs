//! Sharing the cores with `make -j`.

use std::num::NonZeroUsize;

use jobserver::{Acquired, Client, FromEnvErrorKind};

pub(super) enum Jobserver {
    /// Nobody shares out the cores.
    None,
    /// There is one, but `make` has kept it from us. Its other jobs fill the cores.
    OutOfReach,
    Client(Client),
}

/// The right to run some threads, which is returned when this is dropped.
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
            Err(_) => Self::OutOfReach,
        }
    }

    /// Our own thread, and one for each token that is free now. Waiting for more would idle the one we have.
    pub(super) fn threads(&self) -> Threads {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let tokens: Vec<_> = match self {
            Self::None => return Threads { count: cores, _tokens: Vec::new() },
            Self::OutOfReach => Vec::new(),
            Self::Client(client) => (1..cores).map_while(|_| client.try_acquire().ok().flatten()).collect(),
        };
        Threads { count: 1 + tokens.len(), _tokens: tokens }
    }
}
