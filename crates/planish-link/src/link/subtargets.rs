//! Functions that several inputs define for different processors.
//!
//! The one-definition rule lets any copy of an `inline` function serve all its callers, but one that was compiled with
//! `-mavx2` must not serve code that runs anywhere. Clang gets by because it inlines before the link.

use planish_ir::{ConstKind, Global, Linkage};
use planish_target::Subtarget;
use rustc_hash::{FxHashMap, FxHashSet};

use super::program::{Origin, Program};

/// A function's `target-cpu` and `target-features`.
type Spelling<'a> = [&'a [u8]; 2];

#[derive(Default)]
pub(super) struct Variants {
    /// The definition that gives a global its body, in the place of the one that the link has chosen.
    pub bodies: FxHashMap<Global, Origin>,
    /// The definitions that need other features than their global's body. Each has the first that is like it.
    pub copies: FxHashMap<Origin, Origin>,
}

impl Variants {
    /// `chosen` gives the definition that the link has chosen for a global, if others may stand in for it.
    pub fn find(program: &Program, chosen: impl Fn(Global) -> Option<Origin>) -> Self {
        let mut rivals = FxHashMap::<Origin, Vec<Origin>>::default();
        for origin in program.origins().filter(|&origin| is_odr_function(program, origin)) {
            let best = chosen(program.global(origin)).filter(|&best| best != origin && program.symbol(best).has_body());
            if let Some(best) = best.filter(|&best| spelling(program, best) != spelling(program, origin)) {
                rivals.entry(best).or_default().push(origin);
            }
        }
        let mut this = Self::default();
        if rivals.is_empty() {
            return this;
        }
        let (labelled, mut features) = (functions_with_shared_labels(program), Features::new(program));
        rivals.retain(|&best, _| !labelled.contains(&program.global(best)));
        // Those that are spelled as the chosen one is may yet need a copy.
        for origin in program.origins().filter(|&origin| is_odr_function(program, origin)) {
            let Some(best) = chosen(program.global(origin)) else { continue };
            if let Some(all) = rivals.get_mut(&best).filter(|_| spelling(program, best) == spelling(program, origin)) {
                all.push(origin);
            }
        }
        for (best, all) in rivals {
            this.add(&mut features, best, &all);
        }
        this
    }

    fn add(&mut self, features: &mut Features, best: Origin, all: &[Origin]) {
        let program = features.program;
        let is_emitted = |origin| program.symbol(origin).data.linkage != Linkage::AvailableExternally;
        let mut body = best;
        for &other in all.iter().filter(|_| is_odr_function(program, best)) {
            let fits = program.symbol(other).data.value_type == program.symbol(best).data.value_type
                && program.symbol(other).addr_space == program.symbol(best).addr_space
                && (is_emitted(other) || !is_emitted(best));
            if fits && features.can_run(body, other) && !features.can_run(other, body) {
                body = other;
            }
        }
        if body != best {
            self.bodies.insert(program.global(best), body);
        }
        let mut firsts = FxHashMap::default();
        for &other in all {
            if !features.can_run(other, body) || is_emitted(other) && !features.can_run(body, other) {
                self.copies.insert(other, *firsts.entry(spelling(program, other)).or_insert(other));
            }
        }
    }

    /// The functions that the loaded `caller` calls directly and must have a copy of, each with the definition to copy.
    pub fn callees(&self, program: &Program, caller: Origin) -> Vec<(Global, Origin)> {
        let function = program.contents(caller).and_then(|contents| contents.function.as_ref());
        let has_copy = |origin| self.copies.contains_key(&origin);
        let Some(read) = function.filter(|_| !self.copies.is_empty() && program.references(caller).any(has_copy))
        else {
            return Vec::new();
        };
        let mut features = Features::new(program);
        let callees = read.body.calls_in_any_order().filter_map(|inst| read.body.call(inst)?.direct_callee());
        let copies = callees.filter_map(|it| Some((it, *self.copies.get(&program.origin_in(caller.unit, it)?)?)));
        copies.filter(|&(_, copy)| features.can_run(caller, copy)).collect()
    }
}

/// Compares the features of functions.
struct Features<'a> {
    program: &'a Program<'a>,
    answers: FxHashMap<[Spelling<'a>; 2], bool>,
}

impl<'a> Features<'a> {
    fn new(program: &'a Program<'a>) -> Self {
        Self { program, answers: FxHashMap::default() }
    }

    /// Whether `other` runs wherever `function` does.
    fn can_run(&mut self, function: Origin, other: Origin) -> bool {
        let (program, pair) = (self.program, [function, other].map(|origin| spelling(self.program, origin)));
        let compare = || {
            let [ours, theirs] =
                pair.map(|[cpu, features]| Subtarget::new(program.module.target().arch, cpu, features));
            ours.can_run(&theirs)
        };
        pair[0] == pair[1] || *self.answers.entry(pair).or_insert_with(compare)
    }
}

fn spelling<'a>(program: &'a Program, function: Origin) -> Spelling<'a> {
    let cx = program.module.cx();
    let attrs = program.symbol(function).data.as_function().map(|function| function.attrs.function(cx));
    ["target-cpu", "target-features"].map(|key| attrs.and_then(|it| it.string(cx, key)).map_or(&[][..], |text| text))
}

fn is_odr_function(program: &Program, origin: Origin) -> bool {
    let symbol = program.symbol(origin);
    symbol.has_body()
        && matches!(symbol.data.linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr | Linkage::AvailableExternally)
}

/// The functions whose labels a variable holds. Only the body that came with that variable can jump to them.
fn functions_with_shared_labels(program: &Program) -> FxHashSet<Global> {
    let (cx, mut functions, mut seen) = (program.module.cx(), FxHashSet::default(), FxHashSet::default());
    let mut pending: Vec<_> = program.origins().flat_map(|origin| program.symbol(origin).data.constants()).collect();
    while let Some(constant) = pending.pop() {
        if cx.mentions_global(constant) && seen.insert(constant) {
            if let ConstKind::BlockAddress(function) = cx.const_kind(constant) {
                functions.insert(function);
            }
            pending.extend(cx.const_operands(constant));
        }
    }
    functions
}
