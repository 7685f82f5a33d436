//! Each loop's exit counts and recurrences.

use std::fmt::{self, Write};

use planish_analysis::{Induction, Loops};
use planish_ir::{Body, DomTree};
use planish_pass::FunctionCx;

use super::Labels;

pub(super) fn print(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    let (dom, loops) = (cx.analysis::<DomTree>(body), cx.analysis::<Loops>(body));
    loops.all().try_for_each(|of| {
        writeln!(out, "Loop {} in @{}:", labels.of(loops.header(body, of)), labels.function())?;
        match Induction::new(cx.symbols, body, &dom, &loops, of) {
            Some(induction) => induction.describe(out, &|value| labels.of(value).to_string()),
            None => writeln!(out, "  no preheader, or several latches: run loop-simplify first"),
        }
    })
}
