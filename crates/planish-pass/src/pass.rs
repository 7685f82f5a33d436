//! What a pass is, and what it is given.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use planish_analysis::{AliasEvidence, Analyses, Analysis};
use planish_ir::{AttrKind, Body, Module, Symbols};

use crate::{Callees, Log};

/// A pass over one function at a time. It runs on many functions at once, so it takes `&self`.
///
/// A plain `fn(&mut Body, &mut FunctionCx)` is one.
pub trait FunctionPass: Send + Sync + 'static {
    /// Runs on one function. There is nothing to return: the body counts its own edits.
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>);

    /// Whether it must run even on `optnone` functions, as a printer or a lowering must.
    fn is_required(&self) -> bool {
        false
    }
}

impl<F: Fn(&mut Body, &mut FunctionCx<'_>) + Send + Sync + 'static> FunctionPass for F {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        self(body, cx);
    }
}

/// A pass over one component of the call graph at a time: a function, or several that call each other.
/// It runs on a component once all that it calls have been through the whole `cgscc(...)` group.
/// A large recursive group is cut into smaller components, so a call that leaves one may still lead back to it.
///
/// It is given `optnone` functions too, and must leave them as they are unless it is there to lower something.
#[doc(alias("CGSCCPass", "CallGraphSCCPass"))]
pub trait CallGraphPass: Send + Sync + 'static {
    /// Runs on the bodies of one component.
    fn run(&self, bodies: &mut [&mut Body], cx: &mut CallGraphCx<'_, '_>);

    /// Whether a discardable function is to be erased once its group has removed the last use of it, as an inliner wants.
    fn erases_unused_callees(&self) -> bool {
        false
    }

    /// An attribute that some defined function must have for it to have any work. If none has, and the pass is alone
    /// in its group, not even the call graph is built.
    fn only_for_attribute(&self) -> Option<AttrKind> {
        None
    }

    /// Whether it must run even past `-opt-bisect-limit`, as a lowering must.
    fn is_required(&self) -> bool {
        false
    }
}

impl<F: Fn(&mut [&mut Body], &mut CallGraphCx<'_, '_>) + Send + Sync + 'static> CallGraphPass for F {
    fn run(&self, bodies: &mut [&mut Body], cx: &mut CallGraphCx<'_, '_>) {
        self(bodies, cx);
    }
}

/// Why a module pass could not do its job, such as a file that it could not read.
pub type PassError = Box<dyn std::error::Error + Send + Sync>;

/// A pass over the whole module. It runs alone, and may use every thread itself.
///
/// A plain `fn(&mut Module, &mut ModuleCx) -> Result<(), PassError>` is one.
pub trait ModulePass: Send + Sync + 'static {
    /// Runs on the module. An error ends the pipeline.
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError>;

    /// Whether it must run even past `-opt-bisect-limit`, as a printer or a lowering must.
    fn is_required(&self) -> bool {
        false
    }
}

impl<F: Fn(&mut Module, &mut ModuleCx) -> Result<(), PassError> + Send + Sync + 'static> ModulePass for F {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        self(module, cx)
    }
}

/// What a function pass has besides its body. It dereferences to the function's [`Log`].
pub struct FunctionCx<'module> {
    /// The rest of the module, frozen: types, constants, globals and their attributes.
    pub symbols: &'module Symbols,
    /// The function's cached analyses.
    pub analyses: Analyses<'module>,
    pub(crate) log: Log,
}

impl<'module> FunctionCx<'module> {
    /// A context with an empty cache and a log that keeps no statistics, for running a pass by hand.
    pub fn new(symbols: &'module Symbols) -> Self {
        Self { symbols, analyses: Analyses::new(symbols), log: Log::default() }
    }

    /// The analysis `A` of `body` as it is now, computed only if an edit could have changed it.
    pub fn analysis<A: Analysis>(&self, body: &Body) -> Rc<A> {
        self.analyses.get(body)
    }
}

/// What a call-graph pass has besides its bodies. It dereferences to the component's [`Log`].
pub struct CallGraphCx<'task, 'module> {
    /// The rest of the module, frozen. [`Symbols::own_function_mut`] changes a function's own attributes.
    pub symbols: &'module Symbols,
    /// The finished functions that the component calls.
    pub callees: &'task mut Callees<'module>,
    /// What `-aa-pipeline` chose, for [`Analyses::with_alias_evidence`].
    pub alias_evidence: AliasEvidence,
    pub(crate) log: Log,
}

/// What a module pass has besides the module. It dereferences to the pass's [`Log`].
#[derive(Default)]
pub struct ModuleCx {
    /// What `-aa-pipeline` chose, for [`Analyses::with_alias_evidence`].
    pub alias_evidence: AliasEvidence,
    pub(crate) log: Log,
    /// How many threads the host has.
    pub(crate) threads: usize,
}

macro_rules! dereferences_to_log {
    ($($context:ty),*) => {$(
        impl Deref for $context {
            type Target = Log;

            fn deref(&self) -> &Log {
                &self.log
            }
        }

        impl DerefMut for $context {
            fn deref_mut(&mut self) -> &mut Log {
                &mut self.log
            }
        }
    )*};
}

dereferences_to_log!(FunctionCx<'_>, CallGraphCx<'_, '_>, ModuleCx);
