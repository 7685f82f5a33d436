//! Inline assembly: its constraints must describe the call.

use planish_ir::{AttrKind, Call, InlineAsm, Op};

use super::BodyChecker;
use crate::fault::Check;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Output,
    Input,
    Label,
    Clobber,
}

struct Constraint {
    role: Role,
    /// Whether the argument is the address of the operand.
    indirect: bool,
}

impl Constraint {
    fn is_argument(&self) -> bool {
        self.role == Role::Input || self.role == Role::Output && self.indirect
    }
}

/// `None` if a constraint is malformed.
fn parse(list: &[u8]) -> Option<Vec<Constraint>> {
    let mut constraints: Vec<Constraint> = Vec::new();
    for piece in list.split(|&byte| byte == b',').filter(|_| !list.is_empty()) {
        let (role, text) = match piece {
            [b'=', rest @ ..] => (Role::Output, rest),
            [b'!', rest @ ..] => (Role::Label, rest),
            [b'~', rest @ ..] => (rest.starts_with(b"{").then_some(Role::Clobber)?, rest),
            _ => (Role::Input, piece),
        };
        let indirect = text.starts_with(b"*");
        let text = &text[usize::from(indirect)..];
        let (modifiers, mut codes) = text.split_at(text.iter().position(|byte| !b"&%".contains(byte))?);
        if modifiers.contains(&b'&') && role != Role::Output || matches!(codes[0], b'#' | b'*') {
            return None;
        }
        while let Some(first) = codes.first() {
            let length = match first {
                b'{' => codes.iter().position(|&byte| byte == b'}')? + 1,
                b'^' => 3,
                b'@' => 2 + char::from(*codes.get(1)?).to_digit(10)? as usize,
                b'0'..=b'9' => {
                    // An input that shares the place of an earlier output.
                    let length = codes.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    let tied = constraints.get(str::from_utf8(&codes[..length]).ok()?.parse::<usize>().ok()?)?;
                    (tied.role == Role::Output && role == Role::Input).then_some(length)?
                }
                _ => 1,
            };
            codes = codes.get(length..)?;
        }
        constraints.push(Constraint { role, indirect });
    }
    Some(constraints)
}

impl BodyChecker<'_, '_> {
    pub(super) fn check_inline_asm(&self, op: Op, call: &Call<'_>, asm: &InlineAsm) -> Check {
        let cx = self.cx;
        let signature = cx.signature(call.info.signature);
        require!(!signature.variadic, "inline assembly cannot be variadic");
        let constraints = require_some!(parse(cx.str(asm.constraints)), "a constraint of inline assembly is malformed");
        let (mut past_outputs, mut past_inputs) = (false, false);
        for &Constraint { role, .. } in &constraints {
            require!(
                !(role == Role::Output && past_outputs || role != Role::Clobber && past_inputs),
                "the constraints of inline assembly must list outputs first and clobbers last"
            );
            past_outputs |= role != Role::Output;
            past_inputs |= role == Role::Clobber;
        }

        let results = constraints.iter().filter(|constraint| constraint.role == Role::Output && !constraint.indirect);
        let result_fits = match results.count() {
            0 => signature.result.is_void(),
            1 => !signature.result.is_struct(),
            count => cx.as_struct(signature.result).is_some_and(|result| result.fields.len() == count),
        };
        require!(result_fits, "inline assembly must return one value for each direct output");

        let arguments = constraints.iter().filter(|constraint| constraint.is_argument());
        require!(
            arguments.clone().count() == signature.params.len(),
            "inline assembly must take one argument for each input"
        );
        for (index, (constraint, ty)) in arguments.zip(&signature.params).enumerate() {
            let has_type = call.info.attrs.param(cx, index).has(cx, AttrKind::ElementType);
            require!(!constraint.indirect || ty.is_ptr(), "the argument of an indirect constraint must be a pointer");
            require!(constraint.indirect == has_type, "exactly the indirect constraints' arguments need `elementtype`");
        }

        let labels = constraints.iter().filter(|constraint| constraint.role == Role::Label).count();
        if let Op::CallBr(_, targets) = op {
            require!(labels == usize::from(targets), "a `callbr` needs one label constraint for each indirect target");
            require!(!asm.may_unwind, "the assembly of a `callbr` cannot unwind");
        } else {
            require!(labels == 0, "label constraints are only for `callbr`");
        }
        Ok(())
    }
}
