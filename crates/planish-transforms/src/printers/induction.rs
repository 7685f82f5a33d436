//! Each loop's exit counts and recurrences.

use std::fmt::{self, Write};

use planish_analysis::{Induction, Loops};
use planish_ir::{Body, DomTree, print};
use planish_pass::FunctionCx;

use super::Labels;

pub(super) fn print(body: &Body, cx: &FunctionCx<'_>, _: &Labels<'_>, out: &mut String) -> fmt::Result {
    let (dom, loops) = (cx.analysis::<DomTree>(body), cx.analysis::<Loops>(body));
    let function = cx.symbols.str(cx.symbols.global_name(body.function()));
    loops.all().try_for_each(|of| {
        writeln!(out, "Loop {} in @{function}:", print::value(body, loops.header(body, of)))?;
        match Induction::new(cx.symbols, body, &dom, &loops, of) {
            Some(induction) => write!(out, "{induction}"),
            None => writeln!(out, "  no preheader, or several latches: run loop-simplify first"),
        }
    })
}
