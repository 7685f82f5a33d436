//! The constraints of inline assembly.

use ConstraintRole as Role;

use crate::{Context, InlineAsm};

/// What a constraint of inline assembly is for. Outputs come first, and clobbers last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintRole {
    /// `=r`: a part of the result.
    Output,
    /// `=*m`: an argument, the address of an output.
    IndirectOutput,
    /// `r`: an argument.
    Input,
    /// `*m`: an argument, the address of an input.
    IndirectInput,
    /// `!i`: an indirect target of a `callbr`.
    Label,
    /// `~{memory}`
    Clobber,
}

impl InlineAsm {
    /// The role of each constraint, if they are well formed and suit the signature; if not, the rule that they break.
    pub fn constraint_roles(&self, cx: &Context) -> Result<Vec<ConstraintRole>, &'static str> {
        let signature = cx.signature(self.signature);
        if signature.variadic {
            return Err("inline assembly cannot be variadic");
        }
        let roles = roles(cx.str(self.constraints)).ok_or("these constraints are malformed")?;
        let (mut outputs_closed, mut clobbered) = (false, false);
        for role in &roles {
            match role {
                Role::Output | Role::IndirectOutput if outputs_closed => {
                    return Err("output constraints must come first");
                }
                Role::Input | Role::IndirectInput | Role::Label if clobbered => {
                    return Err("clobber constraints must come last");
                }
                Role::Output | Role::IndirectOutput => {}
                Role::Input | Role::IndirectInput | Role::Label => outputs_closed = true,
                Role::Clobber => (outputs_closed, clobbered) = (true, true),
            }
        }
        let count = |wanted| roles.iter().filter(|&&role| role == wanted).count();
        let result = signature.result;
        let result_fits = match count(Role::Output) {
            0 => result.is_void(),
            1 => !result.is_struct(),
            outputs => cx.as_struct(result).is_some_and(|body| body.fields.len() == outputs),
        };
        if !result_fits {
            return Err("the result does not match the output constraints");
        }
        if count(Role::Input) + count(Role::IndirectInput) + count(Role::IndirectOutput) != signature.params.len() {
            return Err("the arguments do not match the input constraints");
        }
        Ok(roles)
    }
}

/// A constraint that has been read.
struct Constraint {
    role: Role,
    /// For each alternative of an output, the input that is tied to it.
    tied_inputs: Vec<Option<usize>>,
}

/// The role of each constraint in `text`; `None` if one is malformed.
fn roles(text: &[u8]) -> Option<Vec<Role>> {
    let mut constraints = Vec::new();
    for written in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
        let (role, codes) = prefix(written)?;
        check_codes(codes, role, &mut constraints)?;
        let alternatives = codes.split(|&byte| byte == b'|').count();
        constraints.push(Constraint { role, tied_inputs: vec![None; alternatives] });
    }
    Some(constraints.into_iter().map(|constraint| constraint.role).collect())
}

/// The role of a constraint, and what follows its modifiers.
fn prefix(text: &[u8]) -> Option<(Role, &[u8])> {
    let (role, mut rest) = match text {
        [b'~', rest @ ..] => (Role::Clobber, Some(rest).filter(|rest| rest.starts_with(b"{"))?),
        [b'=', b'*', rest @ ..] => (Role::IndirectOutput, rest),
        [b'=', rest @ ..] => (Role::Output, rest),
        [b'!', rest @ ..] => (Role::Label, rest),
        [b'*', rest @ ..] => (Role::IndirectInput, rest),
        rest => (Role::Input, rest),
    };
    let (mut may_clobber_early, mut may_commute) = (matches!(role, Role::Output | Role::IndirectOutput), true);
    loop {
        let allowed = match rest.first()? {
            b'&' => std::mem::take(&mut may_clobber_early),
            b'%' => std::mem::take(&mut may_commute),
            b'#' | b'*' => false,
            _ => return Some((role, rest)),
        };
        rest = allowed.then_some(&rest[1..])?;
    }
}

/// Checks the codes of a constraint, and ties it to the `earlier` outputs that it names by number.
fn check_codes(mut codes: &[u8], role: Role, earlier: &mut [Constraint]) -> Option<()> {
    let (own_index, mut alternative) = (earlier.len(), 0);
    while let [first, rest @ ..] = codes {
        let len = match first {
            b'{' => 1 + codes.iter().position(|&byte| byte == b'}')?,
            b'0'..=b'9' => {
                let len = codes.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let output = earlier.get_mut(str::from_utf8(&codes[..len]).ok()?.parse::<usize>().ok()?)?;
                let can_tie = matches!(role, Role::Input | Role::IndirectInput)
                    && matches!(output.role, Role::Output | Role::IndirectOutput);
                let tied = *output.tied_inputs.get_mut(alternative)?.get_or_insert(own_index);
                (can_tie && tied == own_index).then_some(len)?
            }
            b'|' => {
                alternative += 1;
                1
            }
            b'^' => 3,
            b'@' => 2 + char::from(*rest.first()?).to_digit(10)? as usize,
            _ => 1,
        };
        codes = codes.get(len..)?;
    }
    Some(())
}
