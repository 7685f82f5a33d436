//! Catching a pass's panic in the code that the pass was compiled with.
//!
//! A plugin has its own copy of `std`, of `rayon` and of this crate, and one copy of `std` cannot catch another's
//! panic. So the registry wraps each pass as it is added, which puts the wrapper in the plugin too.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use planish_ir::{AttrKind, Body, LooseEnd, Module};

use crate::log::Stop;
use crate::{CallGraphCx, CallGraphPass, FunctionCx, FunctionPass, Log, ModuleCx, ModulePass, PassError};

/// A panic that was caught.
#[derive(Clone, Debug, Default)]
pub struct Panic {
    /// What it said.
    pub message: String,
    /// The file, line and column that raised it, if a [`PanicTrap`] was installed.
    pub line: Option<String>,
    /// The calls that led there, if `RUST_BACKTRACE` asks for them too.
    pub backtrace: Option<String>,
}

impl Panic {
    /// Whether its line is in the source of one of Planish's crates, wherever a plugin has them.
    pub(crate) fn is_in_planish(&self) -> bool {
        self.line.as_ref().is_some_and(|line| line.contains("crates/planish-"))
    }
}

/// Reads on from "it panicked".
impl fmt::Display for Panic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = &self.line {
            write!(out, " at {line}")?;
        }
        out.write_str(":")?;
        let details = self.message.lines().chain(self.backtrace.iter().flat_map(|calls| calls.lines()));
        details.into_iter().try_for_each(|line| write!(out, "\n  {line}"))
    }
}

/// Catches panics, and once [installed](Self::install), knows where they were raised.
#[derive(Clone, Default)]
pub struct PanicTrap {
    raised: Arc<Mutex<Vec<(ThreadId, Panic)>>>,
}

impl PanicTrap {
    /// Replaces the panic hook, so that a panic prints nothing and leaves its line for [`Self::catch`].
    pub fn install(&self) {
        let trap = self.clone();
        panic::set_hook(Box::new(move |info| {
            let calls = Backtrace::capture();
            let backtrace = (calls.status() == BacktraceStatus::Captured).then(|| calls.to_string());
            let line = info.location().map(ToString::to_string);
            trap.raised().push((thread::current().id(), Panic { message: message(info.payload()), line, backtrace }));
        }));
    }

    /// The result of `run`, or its panic.
    #[inline]
    pub fn catch<R>(&self, run: impl FnOnce() -> R) -> Result<R, Box<Panic>> {
        panic::catch_unwind(AssertUnwindSafe(run)).map_err(|payload| self.explain(&*payload))
    }

    #[cold]
    fn explain(&self, payload: &(dyn Any + Send)) -> Box<Panic> {
        let (message, here, raised) = (message(payload), thread::current().id(), self.raised());
        // `rayon` hands a panic from one thread to another, so this thread's is only the likeliest.
        let same = raised.iter().filter(|(_, panic)| panic.message == message);
        let known = same.max_by_key(|(thread, _)| *thread == here).map(|(_, panic)| panic.clone());
        Box::new(known.unwrap_or(Panic { message, ..Panic::default() }))
    }

    fn raised(&self) -> MutexGuard<'_, Vec<(ThreadId, Panic)>> {
        self.raised.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("(the panic has no message)").into()
}

/// Where a pass comes from, and the means to run it there.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub(crate) trap: PanicTrap,
    pub(crate) is_plugin: bool,
}

impl Origin {
    pub(crate) fn guard<P>(&self, pass: P) -> Guarded<P> {
        Guarded { pass, origin: self.clone() }
    }

    /// Runs code that reads text, for which a panic is one more way to refuse it.
    pub(crate) fn attempt<R>(&self, run: impl FnOnce() -> Result<R, String>) -> Result<R, String> {
        self.trap.catch(run).unwrap_or_else(|panic| Err(format!("it panicked{panic}")))
    }

    #[inline]
    fn run<Cx: std::ops::DerefMut<Target = Log>>(&self, cx: &mut Cx, pass: impl FnOnce(&mut Cx)) {
        if let Err(panic) = self.trap.catch(|| pass(cx)) {
            cx.stop = Some(Stop::Panic(panic));
        }
        // Nothing else would empty the buffer behind a plugin's own `print!`.
        if self.is_plugin
            && let Err(error) = std::io::stdout().flush()
        {
            cx.fail(error);
        }
    }
}

/// A pass that never unwinds: it leaves its panic in the log.
pub(crate) struct Guarded<P> {
    pass: P,
    origin: Origin,
}

impl<P: FunctionPass> FunctionPass for Guarded<P> {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        self.origin.run(cx, |cx| self.pass.run(body, cx));
    }

    fn is_required(&self) -> bool {
        self.pass.is_required()
    }
}

impl<P: CallGraphPass> CallGraphPass for Guarded<P> {
    fn run(&self, bodies: &mut [&mut Body], cx: &mut CallGraphCx<'_, '_>) {
        self.origin.run(cx, |cx| self.pass.run(bodies, cx));
    }

    fn erases_unused_callees(&self) -> bool {
        self.pass.erases_unused_callees()
    }

    fn only_for_attribute(&self) -> Option<AttrKind> {
        self.pass.only_for_attribute()
    }

    fn is_required(&self) -> bool {
        self.pass.is_required()
    }
}

impl<P: ModulePass> ModulePass for Guarded<P> {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let threads = cx.threads;
        let mut run = || {
            module.begin_pass();
            self.origin.run(cx, |cx| self.pass.run(module, cx).unwrap_or_else(|error| cx.fail(error)));
            if let Err(LooseEnd { message, line }) = module.end_pass() {
                let panic = Panic { message, line: line.map(ToString::to_string), backtrace: None };
                cx.stop.get_or_insert(Stop::Panic(Box::new(panic)));
            }
        };
        if self.origin.is_plugin {
            // The plugin's `rayon` cannot see the host's threads, which are idle now. It gets as many of its own.
            crate::with_threads(threads, &mut run)?;
        } else {
            run();
        }
        Ok(())
    }

    fn is_required(&self) -> bool {
        self.pass.is_required()
    }
}
