//! What a body keeps while a pass is being watched: the pass's explanations, a trace of its edits, and steady names.
//!
//! They are kept here, not in the pass's log, so that any code with a `&Body` can speak, on any thread.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use super::trace::Trace;
use super::{Body, Value};
use crate::print::{self, SteadyNames};

/// Says what the running pass does, if `-debug-only=` names it. Otherwise it does not even evaluate its arguments.
///
/// The line shows the function, and the instruction, block or argument that is given before the message, with its place
/// in the source. So call it before the edit. [`print::quoted`] names any other value.
///
/// ```
/// use planish::ir::{Body, Inst, explain, print};
///
/// fn forward(body: &mut Body, load: Inst, store: Inst) {
///     explain!(body, load, "gets its value from {}", print::quoted(body, store));
///     body.replace_and_erase(load, body.operand(store, 0));
/// }
/// # let text = "define i8 @f(ptr %p) {\n store i8 1, ptr %p\n %x = load i8, ptr %p\n ret i8 %x\n}";
/// # let mut module = planish::parse(text, "in.ll").unwrap();
/// # module.edit_all(|body, _| {
/// #     let [store, load, _] = body.all_insts().collect::<Vec<_>>()[..] else { unreachable!() };
/// #     body.start_narration(true, false);
/// #     forward(body, load, store);
/// #     let said = "`%x = load i8, ptr %p, align 1`: gets its value from `store i8 1, ptr %p, align 1`";
/// #     assert_eq!(body.take_narrative().explanations, [said]);
/// # });
/// ```
#[doc(alias = "LLVM_DEBUG")]
#[macro_export]
macro_rules! explain {
    ($body:expr, $($rest:tt)+) => { $crate::narrate!(false, $body, $($rest)+) };
}

/// [`explain!`] for why the pass leaves something alone. Its value is the default, such as `None`, `false` or 0, for
/// `return decline!(...)`. A reason that is found again in the same run is not repeated.
#[macro_export]
macro_rules! decline {
    ($body:expr, $($rest:tt)+) => {{
        $crate::narrate!(true, $body, $($rest)+);
        ::std::default::Default::default()
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! narrate {
    ($once:literal, $body:expr, $text:literal $($args:tt)*) => {
        if $body.is_explaining() {
            $body.add_explanation(None, ::std::format_args!($text $($args)*), $once);
        }
    };
    ($once:literal, $body:expr, $subject:expr, $($message:tt)+) => {
        if $body.is_explaining() {
            $body.add_explanation(Some($crate::Value::from($subject)), ::std::format_args!($($message)+), $once);
        }
    };
}

pub(super) struct Narration {
    names: Mutex<SteadyNames>,
    explanations: Option<Mutex<Explanations>>,
    trace: Option<Mutex<Trace>>,
}

#[derive(Default)]
struct Explanations {
    lines: Vec<String>,
    said_once: FxHashSet<String>,
}

/// What was said of one body during one run of a pass.
#[doc(hidden)]
#[derive(Default)]
pub struct Narrative {
    /// From [`explain!`] and [`decline!`].
    pub explanations: Vec<String>,
    /// A line for each edit.
    pub trace: Vec<String>,
}

/// What a pass said before it panicked is still worth showing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Explaining what a pass does.
impl Body {
    /// Whether [`explain!`] prints, for work that only a message needs.
    #[inline]
    pub fn is_explaining(&self) -> bool {
        self.narration.as_ref().is_some_and(|narration| narration.explanations.is_some())
    }

    /// [`print::quoted`] as `value` is now, for a message after the edit. `None` unless [`explain!`] prints.
    #[inline]
    pub fn quote_if_explaining(&self, value: impl Into<Value>) -> Option<String> {
        self.is_explaining().then(|| print::quoted(self, value.into()).to_string())
    }

    #[doc(hidden)]
    #[cold]
    pub fn add_explanation(&self, subject: Option<Value>, message: fmt::Arguments<'_>, once: bool) {
        let Some(explanations) = self.narration.as_ref().and_then(|it| it.explanations.as_ref()) else { return };
        let line = match subject {
            Some(subject) => format!("{}: {message}", print::quoted(self, subject)),
            None => message.to_string(),
        };
        let mut explanations = lock(explanations);
        if !once || explanations.said_once.insert(line.clone()) {
            explanations.lines.push(line);
        }
    }

    /// Until [`Self::end_narration`], messages call each value what it is called now.
    #[doc(hidden)]
    pub fn start_narration(&mut self, explains: bool, traces: bool) {
        self.narration = Some(Arc::new(Narration {
            names: Mutex::new(SteadyNames::new(self)),
            explanations: explains.then(Mutex::default),
            trace: traces.then(|| Mutex::new(Trace::new(self))),
        }));
    }

    /// What has been said since the narration started, or since the last call.
    #[doc(hidden)]
    pub fn take_narrative(&self) -> Narrative {
        let Some(narration) = &self.narration else { return Narrative::default() };
        Narrative {
            explanations: narration.explanations.as_ref().map_or(Vec::new(), |it| std::mem::take(&mut lock(it).lines)),
            trace: self.trace().map_or(Vec::new(), |mut trace| trace.take(self)),
        }
    }

    #[doc(hidden)]
    pub fn end_narration(&mut self) {
        self.narration = None;
    }

    pub(crate) fn steady_names(&self) -> Option<MutexGuard<'_, SteadyNames>> {
        Some(lock(&self.narration.as_ref()?.names))
    }

    pub(super) fn trace(&self) -> Option<MutexGuard<'_, Trace>> {
        Some(lock(self.narration.as_ref()?.trace.as_ref()?))
    }

    /// Continues the narration in `dense`, where each value is what `renumber` gives.
    pub(super) fn hand_over_narration(&mut self, dense: &mut Self, renumber: impl Fn(Value) -> Option<Value>) {
        if let Some(mut trace) = self.trace() {
            trace.move_to(self, dense);
        }
        if let Some(mut names) = self.steady_names() {
            names.renumber(self, renumber);
        }
        dense.narration = self.narration.take();
    }
}
