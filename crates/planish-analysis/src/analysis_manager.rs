//! The analysis cache. No pass says what it preserves: the body counts its edits, and the cache compares counts.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use planish_ir::{Aspect, Body, DomTree, Snapshot, Symbols};

use crate::AliasEvidence;

/// A fact about one function, computed on demand and kept until an edit could change it.
///
/// ```
/// use planish::prelude::*;
///
/// struct BlockCount(usize);
///
/// impl Analysis for BlockCount {
///     const NAME: &'static str = "block-count";
///     const DEPENDS_ON: Aspect = Aspect::Cfg;
///
///     fn compute(body: &Body, _: &Analyses<'_>) -> Self {
///         Self(body.block_count())
///     }
/// }
///
/// let mut module = planish::parse("define void @f() { ret void }", "in.ll")?;
/// module.edit(module.global_named("f").unwrap(), |body, symbols| {
///     let analyses = Analyses::new(symbols); // in a function pass, `cx.analyses`
///     assert_eq!(analyses.get::<BlockCount>(body).0, 1);
///     // The edit drops the cached result.
///     body.split_block(body.terminator(body.entry()));
///     assert!(analyses.cached::<BlockCount>(body).is_none());
///     assert_eq!(analyses.get::<BlockCount>(body).0, 2);
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Analysis: Any {
    /// Its name in pipelines and messages.
    const NAME: &'static str;
    /// What it is computed from. An edit to that drops it from the cache.
    const DEPENDS_ON: Aspect;

    /// Computes it. `analyses` gives the module's symbols, and other analyses.
    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self;
}

impl Analysis for DomTree {
    const NAME: &'static str = "domtree";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, _: &Analyses<'_>) -> Self {
        Self::new(body)
    }
}

/// The analyses of one function at a time, while the module's symbols stay as they are.
#[doc(alias = "FunctionAnalysisManager")]
pub struct Analyses<'module> {
    /// The rest of the module.
    pub symbols: &'module Symbols,
    pub(crate) alias_evidence: AliasEvidence,
    entries: RefCell<Vec<Entry>>,
}

struct Entry {
    id: TypeId,
    name: &'static str,
    snapshot: Snapshot,
    result: Rc<dyn Any>,
}

impl<'module> Analyses<'module> {
    /// An empty cache, whose alias analysis uses all evidence.
    pub fn new(symbols: &'module Symbols) -> Self {
        Self::with_alias_evidence(symbols, AliasEvidence::all())
    }

    /// An empty cache, whose alias analysis uses only `alias_evidence`.
    pub fn with_alias_evidence(symbols: &'module Symbols, alias_evidence: AliasEvidence) -> Self {
        Self { symbols, alias_evidence, entries: RefCell::default() }
    }

    /// The analysis `A` of `body` as it is now.
    #[doc(alias = "getResult")]
    #[track_caller]
    pub fn get<A: Analysis>(&self, body: &Body) -> Rc<A> {
        body.assert_in(self.symbols);
        self.cached(body).unwrap_or_else(|| {
            self.entries.borrow_mut().retain(|entry| entry.snapshot.is_current(body));
            let result = Rc::new(A::compute(body, self));
            let entry = Entry {
                id: TypeId::of::<A>(),
                name: A::NAME,
                snapshot: body.snapshot(A::DEPENDS_ON),
                result: result.clone(),
            };
            self.entries.borrow_mut().push(entry);
            result
        })
    }

    /// The analysis `A` of `body` as it is now, if that is already known.
    #[doc(alias = "getCachedResult")]
    pub fn cached<A: Analysis>(&self, body: &Body) -> Option<Rc<A>> {
        let entries = self.entries.borrow();
        let entry = entries.iter().find(|entry| entry.id == TypeId::of::<A>() && entry.snapshot.is_current(body))?;
        entry.result.clone().downcast().ok()
    }

    /// Forgets every analysis.
    pub fn clear(&self) {
        self.entries.borrow_mut().clear();
    }

    /// Forgets the analysis called `name`.
    pub fn invalidate(&self, name: &str) {
        self.entries.borrow_mut().retain(|entry| entry.name != name);
    }
}
