//! Inline assembly, and the rules of its constraints.

use planish_ir::{InlineAsm, Type};

use super::Parser;
use super::fault::Result;
use crate::lexer::Kind;

impl Parser<'_> {
    /// What follows `asm`. The signature is left for the caller, who learns it from the arguments.
    pub(super) fn inline_asm(&mut self) -> Result<InlineAsm> {
        let [side_effects, align_stack, intel_dialect, may_unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let template = self.interned_string()?;
        self.expect(Kind::Comma)?;
        let constraints = self.interned_string()?;
        let signature = Type::VOID;
        Ok(InlineAsm { signature, template, constraints, side_effects, align_stack, intel_dialect, may_unwind })
    }
}
