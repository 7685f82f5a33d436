//! Inline assembly: its constraints must describe the call.

use planish_ir::ConstraintRole::{IndirectInput, IndirectOutput, Input, Label};
use planish_ir::{AttrKind, Call, InlineAsm, Op};

use super::BodyChecker;
use crate::fault::Check;

impl BodyChecker<'_, '_> {
    pub(super) fn check_inline_asm(&self, op: Op, call: &Call<'_>, asm: &InlineAsm) -> Check {
        let cx = self.cx;
        require!(asm.signature == call.info.signature, "inline assembly must be called with its own type");
        let roles = match asm.constraint_roles(cx) {
            Ok(roles) => roles,
            Err(rule) => fail!("{rule}"),
        };
        let arguments = roles.iter().filter(|role| matches!(role, Input | IndirectInput | IndirectOutput));
        for (index, (&role, value)) in arguments.zip(call.args()).enumerate() {
            let is_indirect = role != Input;
            let has_type = call.info.attrs.param(cx, index).has(cx, AttrKind::ElementType);
            require!(!is_indirect || self.body.ty(value).is_ptr(), "an indirect constraint needs a pointer");
            require!(is_indirect == has_type, "exactly the arguments of indirect constraints need `elementtype`");
        }
        let labels = roles.iter().filter(|&&role| role == Label).count();
        if let Op::CallBr(_, targets) = op {
            require!(labels == usize::from(targets), "a `callbr` needs one label constraint for each indirect target");
            require!(!asm.may_unwind, "the assembly of a `callbr` cannot unwind");
        } else {
            require!(labels == 0, "label constraints are only for `callbr`");
        }
        Ok(())
    }
}
