//! The code that machines run.

use std::sync::{Mutex, OnceLock, PoisonError};

use planish_ir::{Body, Global, Module, Symbols};
use rustc_hash::FxHashMap;

use crate::code::{Code, decode, promote_slots};
use crate::compare::Uses;
use crate::fault::{Fault, Result};

/// Where a [`Program`] finds the bodies of its functions. They must be valid IR.
pub trait Bodies: Sync {
    /// The body of `function`. Without one, calls to it are external.
    fn body_of(&self, function: Global) -> Option<&Body>;
}

impl Bodies for Module {
    fn body_of(&self, function: Global) -> Option<&Body> {
        self.body(function)
    }
}

/// One function alone.
impl Bodies for Body {
    fn body_of(&self, function: Global) -> Option<&Body> {
        (self.function() == function).then_some(self)
    }
}

/// Globals and bodies, each decoded when it is first run. Machines on any number of threads can share one, and making
/// one takes constant time.
pub struct Program<'m> {
    symbols: &'m Symbols,
    bodies: &'m dyn Bodies,
    /// A comparison needs its locals in memory.
    promotes_slots: bool,
    decoded: boxcar::Vec<Result<Code>>,
    places: Mutex<FxHashMap<Global, usize>>,
    /// Found when a comparison first needs it.
    pub(crate) uses: OnceLock<Uses>,
}

impl<'m> Program<'m> {
    /// All of `module`.
    pub fn new(module: &'m Module) -> Self {
        Self::with_bodies(module, module)
    }

    /// All of `module`, only to be run.
    pub(crate) fn for_running(module: &'m Module) -> Self {
        Self { promotes_slots: true, ..Self::new(module) }
    }

    /// The globals of `symbols`, with `bodies` in place of the module's own: copies from before a pass, say.
    pub fn with_bodies(symbols: &'m Symbols, bodies: &'m dyn Bodies) -> Self {
        Self {
            symbols,
            bodies,
            promotes_slots: false,
            decoded: boxcar::Vec::new(),
            places: Mutex::default(),
            uses: OnceLock::new(),
        }
    }

    /// Its globals.
    pub fn symbols(&self) -> &'m Symbols {
        self.symbols
    }

    /// The body of `function`, if it has one here.
    pub fn body(&self, function: Global) -> Option<&'m Body> {
        self.bodies.body_of(function)
    }

    pub(crate) fn code(&self, function: Global) -> Result<&Code> {
        let places = || self.places.lock().unwrap_or_else(PoisonError::into_inner);
        let known = places().get(&function).copied();
        let place = known.unwrap_or_else(|| {
            let body = self.body(function).ok_or(Fault::Unsupported("running a function that has no body"));
            let code = body.and_then(|body| {
                let mut code = decode(self.symbols, body)?;
                if self.promotes_slots {
                    promote_slots(&mut code, body);
                }
                Ok(code)
            });
            *places().entry(function).or_insert_with(|| self.decoded.push(code))
        });
        self.decoded[place].as_ref().map_err(|&fault| fault)
    }
}
