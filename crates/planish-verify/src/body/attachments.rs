//! Which instructions may carry which metadata.

use planish_ir::{Attachments, CastOp, Inst, Md, MdKind, NodeKind, Op};

use super::BodyChecker;
use crate::fault::{Blame, Check, Fault};
use crate::links::Link;
use crate::metadata::check_profile;

/// The common kinds whose rules ask only for an instruction's opcode and type.
const SETTLED_BY_TYPE: [MdKind; 7] = [
    MdKind::TBAA,
    MdKind::ALIAS_SCOPE,
    MdKind::NOALIAS,
    MdKind::RANGE,
    MdKind::NONNULL,
    MdKind::ALIGN,
    MdKind::NOUNDEF,
];

impl BodyChecker<'_, '_> {
    #[inline]
    pub(super) fn check_attachments(&mut self, inst: Inst, op: Op) -> Check {
        let attachments = self.body.attachments(inst);
        if attachments.is_empty() {
            return Ok(());
        }
        // The type tells a load from a store.
        let access = matches!(op, Op::Load(_) | Op::Store(_)).then(|| (attachments, self.body.ty(inst)));
        if access.is_some_and(|key| self.checker.passed.access_attachments.contains(&key)) {
            return Ok(());
        }
        self.check_each_attachment(inst, op, attachments)?;
        if let Some(key) = access
            && attachments.iter(self.cx).all(|(kind, _)| SETTLED_BY_TYPE.contains(&kind))
        {
            self.checker.passed.access_attachments.insert(key);
        }
        Ok(())
    }

    fn check_each_attachment(&mut self, inst: Inst, op: Op, attachments: Attachments) -> Check {
        let body = self.body;
        for (kind, md) in attachments.iter(self.cx) {
            if let Some(place) = self.misplaced(inst, op, kind) {
                fail!("!{} is only for {place}", String::from_utf8_lossy(kind.name(self.cx)));
            }
            match kind {
                MdKind::DI_ASSIGN_ID => {
                    let outcome = self.check_assignment(inst, op, md);
                    self.record_debug(outcome.at(inst));
                    continue;
                }
                // A real location is kept apart from the attachments.
                MdKind::DBG => {
                    let outcome: Check = Err(Fault::new(format_args!("an instruction's !dbg must be a DILocation")));
                    self.record_debug(outcome.at(inst));
                    continue;
                }
                MdKind::PROF => check_profile(body, inst, md).in_node(md)?,
                MdKind::LOOP => self.check_loop_locations(inst, md),
                _ => {}
            }
            self.checker.check_annotation(kind, md, body.ty(inst))?;
        }
        Ok(())
    }

    /// Where metadata of `kind` belongs, if that is not on `inst`.
    #[inline]
    fn misplaced(&self, inst: Inst, op: Op, kind: MdKind) -> Option<&'static str> {
        let (body, cx) = (self.body, self.cx);
        let is_load = matches!(op, Op::Load(_));
        let is_plain_call = matches!(op, Op::Call(..));
        let gives_pointer = || body.ty(inst).is_ptr();
        let is_int_to_ptr = matches!(op, Op::Cast(CastOp::IntToPtr));
        let (fits, place) = match kind {
            MdKind::TBAA => (op.access().is_some() || is_plain_call || op == Op::VaArg, "memory accesses and calls"),
            MdKind::NOALIAS_ADDRSPACE => (op.access().is_some() || is_plain_call, "memory accesses and calls"),
            MdKind::RANGE => (is_load || is_plain_call || matches!(op, Op::Invoke(_)), "loads, calls and invokes"),
            MdKind::NONNULL | MdKind::ALIGN => (is_load && gives_pointer(), "a load of a pointer"),
            MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => {
                ((is_load || is_int_to_ptr) && gives_pointer(), "a load or `inttoptr` that gives a pointer")
            }
            MdKind::NOFREE => (is_int_to_ptr && gives_pointer(), "an `inttoptr` that gives a pointer"),
            MdKind::INVARIANT_GROUP => (is_load || matches!(op, Op::Store(_)), "loads and stores"),
            MdKind::CAPTURES => {
                (matches!(op, Op::Store(_)) && body.ty(body.operand(inst, 0)).is_ptr(), "a store of a pointer")
            }
            MdKind::FPMATH => (cx.scalar_type(body.ty(inst)).is_float(), "a floating-point result"),
            MdKind::MEMPROF | MdKind::CALLSITE | MdKind::CALLEE_TYPE | MdKind::ALLOC_TOKEN => {
                (op.call_info().is_some(), "calls")
            }
            MdKind::MMRA => {
                let touches_memory = body.call(inst).is_some_and(|call| !cx.call_memory(&call).is_none());
                (
                    op.access().is_some() || matches!(op, Op::Fence(..)) || touches_memory,
                    "what accesses or orders memory",
                )
            }
            _ => return None,
        };
        (!fits).then_some(place)
    }

    fn check_assignment(&mut self, inst: Inst, op: Op, id: Md) -> Check {
        let may_assign = matches!(op, Op::Alloca(_) | Op::Store(_)) || self.body.intrinsic(inst).is_some();
        require!(may_assign, "!DIAssignID is only for allocas, stores and intrinsics");
        let is_id = id.as_kind(self.cx, NodeKind::AssignId).is_some_and(|id| id.is_distinct());
        require!(is_id, "!DIAssignID must be a distinct DIAssignID");
        self.checker.link(Link::Assignment(id));
        Ok(())
    }
}
