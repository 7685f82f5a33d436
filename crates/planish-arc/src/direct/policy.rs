//! Which guards are worth their code.

use planish_analysis::Loops;
use planish_ir::{AttrKind, Body, DomTree, Global, Inst, Module, Op};
use rustc_hash::FxHashSet;

use super::plan::Case;
use crate::classes::{Classes, Send, Side};
use crate::model::{ArcCall, Family, arc_calls};

/// The most classes that one guard tests.
const MAX_CASES: usize = 12;
/// A method of at most this many instructions will probably be inlined.
const SMALL_METHOD: usize = 50;
/// The most tests in one function, outside its loops. Long straight code mostly sets things up.
const STRAIGHT_TESTS: usize = 40;

pub(super) struct Policy<'a> {
    module: &'a Module,
    classes: &'a Classes,
    /// The methods that retain an argument, which a direct caller could lend them.
    borrowers: FxHashSet<Global>,
}

impl<'a> Policy<'a> {
    pub(super) fn new(module: &'a Module, classes: &'a Classes) -> Self {
        let methods = classes.ids().flat_map(|class| &classes[class].methods).map(|method| method.function);
        let borrowers = methods.filter(|&method| module.body(method).is_some_and(retains_argument)).collect();
        Self { module, classes, borrowers }
    }

    pub(super) fn budget<'b>(&'b self, body: &'b Body, dom: &DomTree) -> Budget<'b> {
        let attrs = self.module.function_attrs(body.function()).function(self.module);
        let runs_once = self.classes.method_of(body.function()).is_some_and(|(_, method)| {
            method.side == Side::Class && matches!(&*method.selector, "initialize" | "load")
        });
        let (straight, in_loops) = match runs_once || attrs.has_any(self.module, &[AttrKind::MinSize, AttrKind::Cold]) {
            true => (0, 0),
            false => (STRAIGHT_TESTS, MAX_CASES + body.inst_count()),
        };
        Budget { policy: self, body, loops: Loops::new(body, dom), straight, in_loops }
    }
}

fn retains_argument(method: &Body) -> bool {
    let is_of_argument = |(call, kind): (Inst, ArcCall)| kind.is_retain() && method.operand(call, 0).as_arg().is_some();
    arc_calls(method).into_iter().any(is_of_argument)
}

/// How many more classes the guards of one function may test.
pub(super) struct Budget<'a> {
    policy: &'a Policy<'a>,
    body: &'a Body,
    loops: Loops,
    straight: usize,
    in_loops: usize,
}

impl Budget<'_> {
    /// Whether `call` is to get a guard with these cases. If so, they are charged.
    pub(super) fn admits(&mut self, call: Inst, send: &Send, cases: &[Case]) -> bool {
        let (body, Policy { module, borrowers, .. }) = (self.body, self.policy);
        let block = body.block_of(call);
        // Beside an allocation or an exception, the send itself costs little.
        let allocates = send.name.and_then(|name| Family::of_selector(name.as_bytes())).is_some();
        let is_cold = body.op(body.terminator(block)) == Op::Unreachable
            || body.call(call).is_some_and(|call| module.call_has(&call, AttrKind::Cold));
        let is_small = |method| module.body(method).is_some_and(|method| method.inst_count() <= SMALL_METHOD);
        let gains = |case: &Case| borrowers.contains(&case.callee) || !allocates && is_small(case.callee);
        let left = if self.loops.loop_of(body, block).is_some() { &mut self.in_loops } else { &mut self.straight };
        let is_admitted = !is_cold && cases.len() <= MAX_CASES.min(*left) && cases.iter().any(gains);
        if is_admitted {
            *left -= cases.len();
        }
        is_admitted
    }
}
