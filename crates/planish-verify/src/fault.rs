//! How a rule says that it is broken.

use std::fmt::Arguments;

use planish_ir::{Inst, Md};

/// The outcome of a rule, which stops at its first fault.
pub(crate) type Check<T = ()> = Result<T, Box<Fault>>;

/// A broken rule, before it is known which global holds it.
pub(crate) struct Fault {
    pub(crate) rule: String,
    pub(crate) inst: Option<Inst>,
    pub(crate) metadata: Option<Md>,
    pub(crate) in_debug_info: bool,
}

impl Fault {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(rule: Arguments<'_>) -> Box<Self> {
        Box::new(Self { rule: rule.to_string(), inst: None, metadata: None, in_debug_info: false })
    }
}

/// Returns a fault.
macro_rules! fail {
    ($($rule:tt)+) => {
        return Err($crate::fault::Fault::new(format_args!($($rule)+)))
    };
}

/// Returns a fault unless the condition holds.
macro_rules! require {
    ($holds:expr, $($rule:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            fail!($($rule)+)
        }
    }};
}

/// Unwraps an option, or returns a fault.
macro_rules! require_some {
    ($option:expr, $($rule:tt)+) => {
        match $option {
            Some(value) => value,
            None => fail!($($rule)+),
        }
    };
}

/// Adds to a fault where it lies. The first to name an instruction or node knows best.
pub(crate) trait Blame: Sized {
    fn amend(self, amend: impl FnOnce(&mut Fault)) -> Self;

    #[inline]
    fn at(self, inst: Inst) -> Self {
        self.amend(|fault| fault.inst = fault.inst.or(Some(inst)))
    }

    #[inline]
    fn in_node(self, md: Md) -> Self {
        self.amend(|fault| fault.metadata = fault.metadata.or(Some(md)))
    }

    #[inline]
    fn in_debug_info(self) -> Self {
        self.amend(|fault| fault.in_debug_info = true)
    }
}

impl<T> Blame for Check<T> {
    #[inline]
    fn amend(mut self, amend: impl FnOnce(&mut Fault)) -> Self {
        if let Err(fault) = &mut self {
            amend(fault);
        }
        self
    }
}

/// A broken rule, to [blame](Blame) on something.
pub(crate) fn broken(rule: &str) -> Check {
    fail!("{rule}")
}
