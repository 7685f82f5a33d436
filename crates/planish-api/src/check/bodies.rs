//! Checking a function pass or a call-graph pass, against copies of its bodies.

use planish_interpret::{Bodies, CompareOptions, Program, Report, Scope, Verdict, compare_function};
use planish_ir::{Aspect, Body, Global, Module, Snapshot, Symbols};
use planish_pass::{Baseline, Callees, CheckedCode, Finding};
use rustc_hash::FxHashMap;

use super::{Comparison, finding};

pub(super) struct OldBodies {
    comparison: Comparison,
    bodies: Vec<Body>,
    /// Of the originals of `bodies`.
    snapshots: Vec<Snapshot>,
    /// The finished functions whose bodies the pass read.
    callees: Vec<Body>,
}

impl OldBodies {
    pub(super) fn new(bodies: &[&Body], symbols: &Symbols, comparison: &Comparison) -> Self {
        let copy = |body: &&Body| {
            let mut copy = body.duplicate();
            // The copy then holds the function's attributes itself, and brings them back when it is restored.
            symbols.own_function_mut(&mut copy);
            copy
        };
        Self {
            comparison: comparison.clone(),
            bodies: bodies.iter().map(copy).collect(),
            snapshots: bodies.iter().map(|body| body.snapshot(Aspect::Code)).collect(),
            callees: Vec::new(),
        }
    }

    fn compare_bodies(
        &self,
        new: &[&Body],
        symbols: &Symbols,
        changed: &[Global],
        options: &CompareOptions,
    ) -> Vec<Finding> {
        let old = BodyMap::new(self.bodies.iter().chain(&self.callees));
        let new = BodyMap::new(new.iter().copied().chain(&self.callees));
        let (before, after) = (Program::with_bodies(symbols, &old), Program::with_bodies(symbols, &new));
        let compare = |&function: &Global| {
            let in_scope = |scope| compare_function((&before, function), (&after, function), scope, options);
            let alone = in_scope(Scope::Function);
            finding(if self.may_have_inlined(&alone) { in_scope(Scope::Module) } else { alone })
        };
        changed.iter().map(compare).collect()
    }

    /// Whether the bodies of callees may explain why a function did not agree when they were not run. A recursive
    /// function is a callee that even a function pass can read, as `tailcallelim` does.
    fn may_have_inlined(&self, alone: &Report) -> bool {
        let is_recursive = |body: &Body| body.mentioned_globals().any(|(global, _)| global == body.function());
        !matches!(alone.verdict, Verdict::Agrees)
            && (self.bodies.len() + self.callees.len() > 1 || self.bodies.iter().any(is_recursive))
    }
}

impl Baseline for OldBodies {
    fn changed_functions(&self, code: &CheckedCode<'_>) -> Vec<Global> {
        let (bodies, symbols) = parts(code);
        let mut changed = Vec::new();
        for ((new, old), snapshot) in bodies.iter().zip(&self.bodies).zip(&self.snapshots) {
            let is_same = snapshot.is_current(new) && symbols.own_function(old) == symbols.own_function(new);
            if !is_same && self.comparison.includes(symbols, new.function()) {
                changed.push(new.function());
            }
        }
        changed
    }

    fn compare(
        &mut self,
        code: &CheckedCode<'_>,
        changed: &[Global],
        callees: Option<&Callees<'_>>,
        added: Vec<String>,
    ) -> Vec<Finding> {
        let ((bodies, symbols), options) = (parts(code), self.comparison.options_ignoring(added));
        let Some(callees) = callees else { return self.compare_bodies(bodies, symbols, changed, &options) };

        // A call must have the same effects in a callee as where it was inlined, so all bodies get the same facts.
        let mut new: Vec<Body> = bodies.iter().map(|body| body.duplicate()).collect();
        self.callees = callees.copy_opened();
        for body in new.iter_mut().chain(&mut self.bodies).chain(&mut self.callees) {
            callees.propagate_mentioned_attrs(body);
        }
        self.compare_bodies(&new.iter().collect::<Vec<_>>(), symbols, changed, &options)
    }

    fn restore(self: Box<Self>, module: &mut Module) {
        module.set_bodies(self.bodies.into_iter().chain(self.callees));
        // Other tasks ran on after this one failed, and may have failed too.
        let invalid = module.bodies().filter(|body| planish_verify::verify_body(body, module).is_err());
        for function in invalid.map(Body::function).collect::<Vec<_>>() {
            module.erase_body(function);
        }
    }
}

fn parts<'a>(code: &'a CheckedCode<'_>) -> (&'a [&'a Body], &'a Symbols) {
    let CheckedCode::Bodies(bodies, symbols) = code else { unreachable!("a pass stays on one kind of unit") };
    (bodies, symbols)
}

struct BodyMap<'a>(FxHashMap<Global, &'a Body>);

impl<'a> BodyMap<'a> {
    fn new(bodies: impl Iterator<Item = &'a Body>) -> Self {
        Self(bodies.map(|body| (body.function(), body)).collect())
    }
}

impl Bodies for BodyMap<'_> {
    fn body_of(&self, function: Global) -> Option<&Body> {
        self.0.get(&function).copied()
    }
}
