//! Code that can only lead to undefined behaviour, and exception handlers that do nothing.

use planish_analysis::Patterns;
use planish_ir::{AttrKind, Block, Body, Inst, Intrinsic, Op, TailKind, Type, Value, explain};
use smallvec::SmallVec;

use super::{Applied, SimplifyCfg};
use planish_utils::budget::phi_input_count;
use planish_utils::bypass::phi_translate;
use planish_utils::{erase_salvaging, invoke_to_call, is_lifetime_marker, make_unreachable, poison_uses};

/// Personalities that also catch hardware faults, which `nounwind` does not rule out.
const ASYNCHRONOUS_PERSONALITIES: [&str; 3] = ["__C_specific_handler", "_except_handler3", "_except_handler4"];

/// Whether `block` holds only phis and `unreachable`, so that entering it is undefined behaviour.
pub(crate) fn is_unreachable_block(body: &Body, block: Block) -> bool {
    let end = body.terminator(block);
    body.op(end) == Op::Unreachable && body.prev_inst(end).is_none_or(|inst| body.op(inst).is_phi())
}

impl SimplifyCfg<'_, '_> {
    /// Ends each block with `unreachable` where execution cannot go on, and drops the edges that an invoke cannot take.
    #[doc(alias = "markAliveBlocks")]
    pub(super) fn mark_unreachable_code(&mut self) {
        let mut next = Some(self.body.entry());
        while let Some(block) = next {
            let first = self.body.insts(block).find_map(|inst| self.first_unreachable(inst));
            if let Some(first) = first
                && self.spend_on_successors(block).is_some()
            {
                explain!(
                    self.body,
                    first,
                    "replaced by `unreachable`: it is undefined, or follows a call that never returns"
                );
                make_unreachable(self.body, first);
                self.cx.count("dead ends trimmed", 1);
            }
            self.simplify_invoke(block);
            next = self.body.next_block(block);
        }
    }

    /// `inst` if it is undefined, or what follows if it never returns, unless that is `unreachable` already.
    fn first_unreachable(&self, inst: Inst) -> Option<Inst> {
        let body = &*self.body;
        let is_invalid = |pointer: Value| {
            pointer.as_const().is_some_and(|constant| {
                self.symbols.is_undef_or_poison(constant)
                    || self.symbols.is_zero(constant) && !self.facts().null_is_valid(body.ty(pointer))
            })
        };
        let first = match body.op(inst) {
            Op::Store(access) if !access.volatile && is_invalid(body.operand(inst, 1)) => inst,
            Op::Call(_, tail) => {
                let call = body.call(inst)?;
                let is_false = |claim: Value| body.is_zero(claim) || body.is_undef_or_poison(claim);
                let intrinsic = body.intrinsic(inst);
                let needs_return =
                    tail == Some(TailKind::MustTail) || intrinsic == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE);
                if is_invalid(call.callee) || intrinsic == Some(Intrinsic::ASSUME) && call.args().take(1).any(is_false)
                {
                    inst
                } else if !needs_return && self.symbols.call_has(&call, AttrKind::NoReturn) {
                    body.next_inst(inst).filter(|&next| body.op(next) != Op::Unreachable)?
                } else {
                    return None;
                }
            }
            _ => return None,
        };
        let mut rest = std::iter::successors(Some(first), |&inst| body.next_inst(inst));
        (!rest.any(|inst| body.ty(inst) == Type::TOKEN)).then_some(first)
    }

    fn simplify_invoke(&mut self, block: Block) -> Applied {
        let (body, symbols) = (&*self.body, self.symbols);
        let invoke = Some(body.terminator(block)).filter(|&last| matches!(body.op(last), Op::Invoke(_)))?;
        let call = body.call(invoke)?;
        let never_returns =
            symbols.call_has(&call, AttrKind::NoReturn) && !is_unreachable_block(body, body.targets(invoke).next()?);
        let never_unwinds = symbols.call_has(&call, AttrKind::NoUnwind) && !self.has_asynchronous_eh();
        if !never_returns && !never_unwinds {
            return None;
        }
        self.spend_on_successors(block)?;
        explain!(
            self.body,
            invoke,
            "loses an edge: the callee never {}",
            if never_unwinds { "unwinds" } else { "returns" }
        );
        if never_returns {
            let end = self.new_unreachable_block(block);
            self.body.redirect_edge(block, 0, end, |_, phi| phi.into());
        }
        if never_unwinds {
            invoke_to_call(self.body, invoke);
        }
        self.cx.count("invokes simplified", 1);
        Some(())
    }

    fn has_asynchronous_eh(&self) -> bool {
        let symbols = self.symbols;
        let personality = symbols.function(self.body.function()).personality.and_then(|routine| routine.as_global());
        let name = personality.map(|routine| symbols.str(symbols.global_name(routine)));
        name.is_some_and(|name| ASYNCHRONOUS_PERSONALITIES.iter().any(|known| name == known))
            || symbols.module_flag("eh-asynch").is_some()
    }

    /// A block that holds only `unreachable`.
    pub(super) fn new_unreachable_block(&mut self, after: Block) -> Block {
        let end = self.body.insert_block_after(after);
        self.body.at_end(end).unreachable();
        end
    }

    /// Erases the instructions that are certain to run into the `unreachable` that ends `block`.
    #[doc(alias = "simplifyUnreachable")]
    pub(super) fn simplify_unreachable(&mut self, block: Block) -> Applied {
        let (end, mut applied) = (self.body.terminator(block), None);
        while let Some(last) = self.body.prev_inst(end)
            && !self.body.op(last).is_exception_pad()
            && self.body.ty(last) != Type::TOKEN
            && self.symbols.always_continues(self.body, last)
        {
            poison_uses(self.body, last);
            erase_salvaging(self.body, last);
            applied = Some(());
        }
        applied
    }

    /// Drops the edge of a `br` that leads straight to `unreachable`.
    pub(super) fn remove_edge_to_unreachable(&mut self, block: Block) -> Applied {
        let body = &*self.body;
        body.successors(block).find(|&next| is_unreachable_block(body, next))?;
        let other = body.successors(block).find(|&next| !is_unreachable_block(body, next));
        self.spend_on_successors(block)?;
        match other {
            Some(other) => self.jump(block, other),
            None => self.replace_terminator(block, Op::Unreachable, &[], |_, _| {}),
        }
        Some(())
    }

    /// Turns an invoke into a call if its landing pad leads straight to `unreachable`.
    #[doc(alias = "removeUnwindEdge")]
    pub(super) fn remove_unreachable_unwind_edge(&mut self, block: Block) -> Applied {
        let body = &*self.body;
        let handler = body.successors(block).nth(1)?;
        let end = Some(body.terminator(handler)).filter(|&end| body.op(end) == Op::Unreachable)?;
        body.prev_inst(end).filter(|&pad| matches!(body.op(pad), Op::LandingPad { .. }))?;
        self.spend_on_successors(block)?;
        invoke_to_call(self.body, self.body.terminator(block));
        self.lost_edge(handler);
        Some(())
    }

    /// Turns into calls the invokes whose landing pad, `block`, only resumes the exception.
    #[doc(alias = "simplifyResume")]
    pub(super) fn remove_empty_cleanup(&mut self, block: Block) -> Applied {
        let body = &*self.body;
        let pad = body.first_non_phi(block).filter(|&pad| body.op(pad) == Op::LandingPad { cleanup: true })?;
        // Several pads may share one `resume`.
        let exit = body.successors(block).next().unwrap_or(block);
        let resume = Some(body.terminator(exit)).filter(|&last| body.op(last) == Op::Resume)?;
        let is_idle = |inst: Inst| match body.op(inst) {
            Op::Phi | Op::ExtractValue(_) | Op::InsertValue(_) | Op::Br | Op::Resume => true,
            _ => inst == pad || is_lifetime_marker(body, inst),
        };
        let arriving = |value: Value| if exit == block { value } else { phi_translate(body, value, exit, block) };
        if body.operands(pad).len() != 0 || !body.insts(block).chain(body.insts(exit)).all(is_idle) {
            return None;
        }
        let invokes: SmallVec<[Inst; 4]> = body.users(block).collect();
        let widths = phi_input_count(body, block) * invokes.len() + phi_input_count(body, exit);
        self.budget.spend(widths)?;
        if invokes.is_empty() || !is_same_exception(body, body.operand(resume, 0), pad, arriving) {
            return None;
        }
        for invoke in invokes {
            self.revisit(self.body.block_of(invoke));
            invoke_to_call(self.body, invoke);
        }
        self.lost_edge(block);
        Some(())
    }
}

/// Whether `value` is the result of `pad`, or its two halves put together again.
fn is_same_exception(body: &Body, value: Value, pad: Inst, arriving: impl Fn(Value) -> Value) -> bool {
    let restored_half = |aggregate: Value| {
        let (insert, Op::InsertValue(path)) = body.definition(arriving(aggregate))? else { return None };
        let [rest, half] = body.first_operands(insert);
        let (extract, op) = body.definition(arriving(half))?;
        let is_restored = op == Op::ExtractValue(path) && body.operand(extract, 0) == pad;
        (is_restored && body.cx().path_indices(path).len() == 1).then_some((rest, path))
    };
    arriving(value) == pad
        || body.cx().element_count(body.ty(pad)) == Some(2)
            && body.ty(value) == body.ty(pad)
            && restored_half(value)
                .is_some_and(|(rest, one)| restored_half(rest).is_some_and(|(_, other)| one != other))
}
