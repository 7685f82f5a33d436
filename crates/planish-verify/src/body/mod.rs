//! A function's body.
//!
//! A first walk checks its structure. Only a body that passes gets the second, whose rules may then take the number
//! and types of operands, and the shape of the CFG, for granted.

mod attachments;
mod bundles;
mod calls;
mod convergence;
mod debug;
mod exceptions;
mod inline_asm;
mod instructions;
mod musttail;
mod structure;

use std::cell::OnceCell;

pub(crate) use calls::CallFacts;
use planish_ir::{AttrKind, Block, Body, DomTree, Function, Inst, Symbols};
use rustc_hash::FxHashSet;

use crate::checker::Checker;
use crate::fault::{Blame, Check, broken};

/// The walk over a body stops after this many faults in its code. It reports only one in its debug info.
const MAX_FAULTS: usize = 10;

/// Why a body is being checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    WholeModule,
    /// Stricter: a pass must not leave debug records before an exception pad, which LLVM tolerates in its input.
    AfterPass,
}

/// The state of the walks over one body.
pub(crate) struct BodyChecker<'a, 'm> {
    pub(crate) body: &'a Body,
    pub(crate) cx: &'m Symbols,
    pub(crate) function: &'a Function,
    pub(crate) checker: &'a mut Checker<'m>,
    occasion: Occasion,
    faults: usize,
    /// Built on demand: most small functions never ask.
    dominators: OnceCell<DomTree>,
    blocks_in_funclets: OnceCell<FxHashSet<Block>>,
    pads: exceptions::Pads,
    convergence: convergence::Convergence,
    debug: debug::DebugState,
    pub(crate) escapes_locals: bool,
}

impl Checker<'_> {
    pub(crate) fn check_body(&mut self, body: &Body, occasion: Occasion) {
        self.owner = Some(body.function());
        let cx = self.cx;
        let mut checker = BodyChecker {
            body,
            cx,
            function: cx.own_function(body),
            checker: self,
            occasion,
            faults: 0,
            dominators: OnceCell::new(),
            blocks_in_funclets: OnceCell::new(),
            pads: exceptions::Pads::default(),
            convergence: convergence::Convergence::default(),
            debug: debug::DebugState::new(cx, body),
            escapes_locals: false,
        };
        checker.check_structure();
        if checker.faults == 0 {
            checker.check_meaning();
        }
    }
}

impl BodyChecker<'_, '_> {
    fn dominators(&self) -> &DomTree {
        self.dominators.get_or_init(|| DomTree::new(self.body))
    }

    #[inline]
    fn record(&mut self, outcome: Check) {
        if let Err(fault) = outcome {
            self.faults += usize::from(!fault.in_debug_info);
            self.checker.report(*fault, Some(self.body));
        }
    }

    fn check_meaning(&mut self) {
        let body = self.body;
        self.record(self.check_args());
        for block in body.blocks() {
            for inst in body.insts(block) {
                let outcome = self.check_inst(inst);
                self.record(outcome.at(inst));
                self.check_debug_info(inst);
                if self.faults >= MAX_FAULTS {
                    return;
                }
            }
        }
        if self.faults == 0 {
            self.record(self.check_unwinding());
            self.record(self.check_convergence_regions());
        }
    }

    #[inline]
    fn check_inst(&mut self, inst: Inst) -> Check {
        let op = self.body.op(inst);
        self.check_operation(inst, op)?;
        self.check_attachments(inst, op)
    }

    fn check_args(&self) -> Check {
        let (body, attrs) = (self.body, self.function.attrs);
        if attrs.has(self.cx, AttrKind::Naked)
            && let Some(user) = body.args().find_map(|arg| body.users(arg).next())
        {
            return broken("a `naked` function cannot use its arguments").at(user);
        }
        let error = attrs.find_param(self.cx, AttrKind::SwiftError).and_then(|index| body.args().nth(index));
        error.map_or(Ok(()), |error| self.check_swifterror_uses(error.into()))
    }
}
