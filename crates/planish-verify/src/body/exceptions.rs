//! Exception pads, the edges into them, and the nesting of funclets.

use planish_ir::{AttrKind, Block, Call, Inst, Intrinsic, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::BodyChecker;
use crate::cycles::find_cycle;
use crate::fault::{Blame, Check, broken};
use crate::intrinsics::may_become_call;

/// The personalities whose handlers are funclets.
const SCOPED_PERSONALITIES: &[&str] = &[
    "__CxxFrameHandler3",
    "__C_specific_handler",
    "_except_handler3",
    "_except_handler4",
    "ProcessCLRException",
    "__gxx_wasm_personality_v0",
];

/// What the walk has learned of a body's exception handling.
#[derive(Default)]
pub(super) struct Pads {
    /// The type of the first `landingpad` or `resume`.
    exception_type: Option<Type>,
    /// Every `catchswitch`, `catchpad` and `cleanuppad`.
    scoped: Vec<Inst>,
}

/// The pad that an exception goes to, or `None` for the caller.
type Destination = Option<Inst>;

impl BodyChecker<'_, '_> {
    fn pad_of(&self, block: Block) -> Option<Inst> {
        self.body.first_non_phi(block).filter(|&first| self.body.op(first).is_exception_pad())
    }

    /// The pad that a scoped pad is nested in, or that a `catchret` or `cleanupret` leaves.
    fn parent_pad(&self, inst: Inst) -> Option<Inst> {
        self.body.operands(inst).next()?.as_inst()
    }

    fn unwind_block(&self, terminator: Inst) -> Option<Block> {
        let mut targets = self.body.targets(terminator);
        match self.body.op(terminator) {
            Op::Invoke(_) => targets.nth(1),
            Op::CleanupRet | Op::CatchSwitch { has_unwind: true } => targets.next(),
            _ => None,
        }
    }

    fn op_of(&self, value: Value) -> Option<Op> {
        Some(self.body.definition(value)?.1)
    }

    fn check_exception_type(&mut self, ty: Type) -> Check {
        let first = *self.pads.exception_type.get_or_insert(ty);
        require!(first == ty, "every `landingpad` and `resume` in a function must have the same type");
        Ok(())
    }

    pub(super) fn check_invoke_unwinds_to_pad(&self, invoke: Inst) -> Check {
        let pad = self.unwind_block(invoke).and_then(|block| self.pad_of(block));
        require!(pad.is_some(), "an `invoke` must unwind to an exception pad");
        Ok(())
    }

    fn check_unwinds_to_scoped_pad(&self, terminator: Inst) -> Check {
        let is_scoped =
            |block| self.pad_of(block).is_some_and(|pad| !matches!(self.body.op(pad), Op::LandingPad { .. }));
        require!(
            self.unwind_block(terminator).is_none_or(is_scoped),
            "a `{}` must unwind to an exception pad other than a `landingpad`",
            self.body.op(terminator).keyword()
        );
        Ok(())
    }

    pub(super) fn check_pad(&mut self, pad: Inst, op: Op) -> Check {
        let (body, cx) = (self.body, self.cx);
        require!(self.function.personality.is_some(), "`{}` needs a function with a personality", op.keyword());
        require!(body.block_of(pad) != body.entry(), "the entry block cannot hold an exception pad");
        if let Op::LandingPad { cleanup } = op {
            require!(cleanup || body.operands(pad).len() > 0, "a `landingpad` needs `cleanup` or a clause");
            for clause in body.operands(pad).filter_map(Value::as_const) {
                let ty = cx.const_type(clause);
                let is_filter = ty.is_array() && !cx.is_undef_or_poison(clause);
                require!(ty.is_ptr() || is_filter, "a `catch` must be a pointer, and a `filter` an array");
            }
            self.check_exception_type(body.ty(pad))?;
        } else {
            self.check_nesting(pad, op)?;
            self.pads.scoped.push(pad);
        }
        let mut jumps = body.users(body.block_of(pad)).filter(|&user| body.op(user).is_terminator());
        jumps.try_for_each(|jump| self.check_edge_into(pad, op, jump).at(jump))
    }

    fn check_nesting(&self, pad: Inst, op: Op) -> Check {
        let body = self.body;
        let parent = body.operand(pad, 0);
        if op == Op::CatchPad {
            let in_switch = matches!(self.op_of(parent), Some(Op::CatchSwitch { .. }));
            require!(in_switch, "a `catchpad` must be within a `catchswitch`");
        } else {
            let is_none = parent.as_const().is_some_and(|parent| self.cx.is_zero(parent));
            require!(
                is_none || matches!(self.op_of(parent), Some(Op::CatchPad | Op::CleanupPad)),
                "a `{}` must be within a `catchpad`, a `cleanuppad` or `none`",
                op.keyword()
            );
        }
        if let Op::CatchSwitch { has_unwind } = op {
            let mut handlers = body.targets(pad).skip(usize::from(has_unwind));
            require!(handlers.len() > 0, "a `catchswitch` must have a handler");
            let is_handler = |block| self.pad_of(block).is_some_and(|pad| body.op(pad) == Op::CatchPad);
            require!(handlers.all(is_handler), "each handler of a `catchswitch` must start with a `catchpad`");
            return self.check_unwinds_to_scoped_pad(pad);
        }
        let may_use_pad = |op: Op| {
            matches!(op, Op::Call(..) | Op::Invoke(_) | Op::CatchSwitch { .. } | Op::CleanupPad)
                || matches!(op, Op::CatchRet | Op::CleanupRet)
        };
        match body.users(pad).find(|&user| !may_use_pad(body.op(user))) {
            Some(user) => broken("only calls, nested pads and its own exits can use a funclet's pad").at(user),
            None => Ok(()),
        }
    }

    fn check_edge_into(&self, pad: Inst, op: Op, jump: Inst) -> Check {
        let body = self.body;
        let block = body.block_of(pad);
        let unwinds_here = self.unwind_block(jump) == Some(block);
        if op == Op::CatchPad {
            let is_handler = self.parent_pad(pad) == Some(jump) && !unwinds_here;
            require!(is_handler, "a `catchpad` can only be entered as a handler of its `catchswitch`");
        } else {
            let returns_here = matches!(body.op(jump), Op::Invoke(_)) && body.targets(jump).next() == Some(block);
            require!(unwinds_here && !returns_here, "a `{}` can only be entered by unwinding", op.keyword());
        }
        Ok(())
    }

    pub(super) fn check_pad_exit(&mut self, inst: Inst, op: Op) -> Check {
        let operand = self.body.operand(inst, 0);
        match op {
            Op::Resume => {
                require!(self.function.personality.is_some(), "`resume` needs a function with a personality");
                self.check_exception_type(self.body.ty(operand))
            }
            Op::CatchRet if self.op_of(operand) != Some(Op::CatchPad) => broken("a `catchret` must leave a `catchpad`"),
            Op::CleanupRet if self.op_of(operand) != Some(Op::CleanupPad) => {
                broken("a `cleanupret` must leave a `cleanuppad`")
            }
            _ => self.check_unwinds_to_scoped_pad(inst),
        }
    }

    /// Checks, once every pad has passed its own rules, where exceptions go when they leave funclets.
    pub(super) fn check_unwinding(&self) -> Check {
        let (body, pads) = (self.body, &self.pads.scoped);
        if pads.is_empty() {
            return Ok(());
        }
        if let Some(pad) = find_cycle(pads.iter().copied(), |pad| self.parent_pad(pad)) {
            return broken("a pad cannot be nested in itself").at(pad);
        }
        let mut destinations = FxHashMap::default();
        for block in body.blocks() {
            let terminator = body.terminator(block);
            self.check_unwind_edge(terminator, &mut destinations).at(terminator)?;
        }
        let sibling = |pad| {
            let destination: Destination = destinations.get(&pad).copied().flatten();
            destination.filter(|&destination| self.parent_pad(destination) == self.parent_pad(pad))
        };
        match find_cycle(pads.iter().copied(), sibling) {
            Some(pad) => broken("pads cannot handle each other's exceptions").at(pad),
            None => Ok(()),
        }
    }

    /// Notes, for each pad that the edge leaves, where it goes. All the edges that leave a pad must agree.
    fn check_unwind_edge(&self, terminator: Inst, destinations: &mut FxHashMap<Inst, Destination>) -> Check {
        let body = self.body;
        let destination_of = |terminator| self.unwind_block(terminator).and_then(|block| self.pad_of(block));
        let destination = destination_of(terminator);
        if destination.is_some_and(|pad| matches!(body.op(pad), Op::LandingPad { .. })) {
            return Ok(());
        }
        let enclosing = destination.and_then(|pad| self.parent_pad(pad));
        let mut leaving = match (body.op(terminator), body.call(terminator)) {
            (Op::CleanupRet, _) => {
                require!(self.parent_pad(terminator) != enclosing, "a `cleanupret` must unwind out of its cleanup");
                self.parent_pad(terminator)
            }
            // One that unwinds to the caller may only be standing in for one that never unwinds.
            (Op::CatchSwitch { has_unwind: true }, _) => Some(terminator),
            (Op::Invoke(_), Some(call)) => match call.bundle("funclet").and_then(|bundle| bundle.operands.get(0)) {
                None if self.is_inert_invoke(terminator, &call) => return Ok(()),
                pad => pad.and_then(Value::as_inst),
            },
            _ => return Ok(()),
        };
        while leaving != enclosing {
            let pad = require_some!(leaving, "an unwind edge can enter only one pad");
            require!(Some(pad) != destination, "a pad cannot handle an exception raised within it");
            if pad != terminator && matches!(body.op(pad), Op::CatchSwitch { .. }) {
                require!(destination_of(pad) == destination, "a catch must unwind to where its `catchswitch` does");
                break;
            }
            if let Some(earlier) = destinations.insert(pad, destination) {
                require!(earlier == destination, "every unwind edge out of a funclet must go to the same place");
                break;
            }
            leaving = self.parent_pad(pad);
        }
        Ok(())
    }

    /// Whether `invoke` only marks a place, as the intrinsics for the scopes of structured exceptions do.
    fn is_inert_invoke(&self, invoke: Inst, call: &Call<'_>) -> bool {
        let is_marker = |intrinsic: Intrinsic| !may_become_call(intrinsic);
        self.body.intrinsic(invoke).is_some_and(is_marker) && self.cx.call_has(call, AttrKind::NoUnwind)
    }

    /// Whether `block` belongs to a funclet, in a function whose personality has them.
    pub(crate) fn is_in_funclet(&self, block: Block) -> bool {
        self.blocks_in_funclets.get_or_init(|| self.find_blocks_in_funclets()).contains(&block)
    }

    fn find_blocks_in_funclets(&self) -> FxHashSet<Block> {
        let (body, cx) = (self.body, self.cx);
        let mut found = FxHashSet::default();
        let personality = self.function.personality.and_then(|routine| self.strip_casts(routine.into()).as_global());
        let name = personality.map(|routine| cx.str(cx.global_name(routine)));
        if !name.is_some_and(|name| SCOPED_PERSONALITIES.iter().any(|&scoped| name == scoped)) {
            return found;
        }
        let starts_funclet = |&block: &Block| {
            self.pad_of(block).is_some_and(|pad| matches!(body.op(pad), Op::CatchPad | Op::CleanupPad))
        };
        let outer = |inst| self.parent_pad(inst);
        let mut pending: Vec<Block> = self.dominators().preorder(body).iter().copied().filter(starts_funclet).collect();
        while let Some(block) = pending.pop() {
            let terminator = body.terminator(block);
            // It leaves a `catchpad` and its `catchswitch`, for whatever encloses those.
            let returns_to_function =
                body.op(terminator) == Op::CatchRet && outer(terminator).and_then(outer).and_then(outer).is_none();
            if found.insert(block) && !returns_to_function {
                pending.extend(body.targets(terminator).filter(|&target| self.pad_of(target).is_none()));
            }
        }
        found
    }
}
