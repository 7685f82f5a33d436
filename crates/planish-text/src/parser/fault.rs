//! Errors while they are still only an offset and a message.

use std::fmt::{self, Display};

pub(super) type Result<T = (), E = Fault> = std::result::Result<T, E>;

/// What is wrong, and at which byte. It is boxed to keep every rule's result small.
#[derive(Debug)]
pub(crate) struct Fault(Box<(usize, String)>);

impl Fault {
    #[cold]
    pub(super) fn new(offset: usize, message: impl Display) -> Self {
        Self(Box::new((offset, message.to_string())))
    }

    pub(crate) fn into_parts(self) -> (usize, String) {
        *self.0
    }
}

/// A fault at `offset`, unless `holds`.
#[inline]
pub(super) fn require(holds: bool, offset: usize, message: impl Display) -> Result {
    if holds { Ok(()) } else { Err(Fault::new(offset, message)) }
}

/// Keeps the fault that comes first in the file, in whatever order they are found.
#[derive(Default)]
pub(super) struct Faults(Option<Fault>);

impl Faults {
    pub(super) fn add(&mut self, fault: Fault) {
        if self.0.as_ref().is_none_or(|known| fault.0 < known.0) {
            self.0 = Some(fault);
        }
    }

    pub(super) fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|fault| self.add(fault)).ok()
    }

    pub(super) fn any(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn first(self) -> Result {
        self.0.map_or(Ok(()), Err)
    }
}

/// `text` for a message, cut short if it is long.
pub(super) fn brief(text: impl AsRef<[u8]>) -> impl Display {
    const LIMIT: usize = 80;
    fmt::from_fn(move |out| {
        let text = text.as_ref();
        let shown = text.iter().take(LIMIT).take_while(|byte| !byte.is_ascii_control()).count();
        write!(out, "{}{}", String::from_utf8_lossy(&text[..shown]), if shown < text.len() { "..." } else { "" })
    })
}

/// The advice for text that older versions of LLVM wrote, and that only their bitcode can carry.
pub(super) const USE_BITCODE: &str = "if an older compiler wrote this file, have it write bitcode instead";
