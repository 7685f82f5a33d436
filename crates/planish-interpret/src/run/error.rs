//! Why a program did not reach its exit, and where it was.

use std::{fmt, io};

use planish_ir::{Field, print};
use thiserror::Error;

use crate::{Fault, Machine, StackFrame};

/// A longer backtrace is shown with its middle left out.
const MAX_FRAMES_SHOWN: usize = 32;

/// What stopped a program.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum Cause {
    /// Undefined behaviour, an unsupported instruction, or a spent budget.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The module defines no `main`.
    #[error("the module does not define `main`")]
    NoMain,
    /// It uses a function or variable that neither the module nor the interpreter defines.
    #[error("it uses `{0}`, which neither the module nor the interpreter defines")]
    UnknownSymbol(String),
    /// It calls a function that would reach outside the interpreter.
    #[error("it calls `{0}`, but interpreted code can touch no file and start no process")]
    Forbidden(String),
    /// It ended as `abort` ends a program. The text says why.
    #[error("it aborted: {0}")]
    Aborted(String),
    /// A standard stream failed.
    #[error("a standard stream failed: {0}")]
    Io(#[from] io::Error),
}

/// A call in progress, as the source has it: one that was inlined has a frame of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFrame {
    /// The function's name in the source, or else in the IR with its `@`.
    pub function: String,
    /// As in `main.c:3:14`, if there is debug information.
    pub location: Option<String>,
}

/// A program that did not reach its exit. It displays as the cause and the backtrace.
#[derive(Debug, Error)]
#[non_exhaustive]
pub struct RunError {
    /// What stopped it.
    pub cause: Cause,
    /// The instruction that it was running.
    pub instruction: Option<String>,
    /// Its calls in progress, innermost first.
    pub backtrace: Vec<SourceFrame>,
}

impl RunError {
    pub(super) fn new(cause: Cause, machine: &Machine) -> Self {
        let (program, frames) = (machine.program(), machine.backtrace());
        let cx = program.symbols().cx();
        let cause = match cause {
            Cause::Fault(Fault::MissingVariable(global)) => {
                Cause::UnknownSymbol(cx.str(cx.global_name(global)).to_string())
            }
            cause => cause,
        };
        let mut backtrace = Vec::new();
        for &StackFrame { function, loc, .. } in &frames {
            let name_in_ir = || print::global_name(cx, function).to_string();
            if loc.is_none() {
                backtrace.push(SourceFrame { function: name_in_ir(), location: None });
            }
            for loc in std::iter::successors(loc, |loc| loc.inlined_at(cx)) {
                let name = loc.subprogram(cx).and_then(|subprogram| subprogram.string(Field::Name));
                backtrace.push(SourceFrame {
                    function: name.map_or_else(name_in_ir, |name| cx.str(name).to_string()),
                    location: Some(print::source_location(cx, loc).to_string()),
                });
            }
        }
        let instruction = frames.first().and_then(|frame| {
            Some(print::inst(program.body(frame.function)?, frame.inst).to_string().trim().to_owned())
        });
        Self { cause, instruction, backtrace }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.cause)?;
        if let Some(instruction) = &self.instruction {
            write!(out, "\n  at `{instruction}`")?;
        }
        let hidden = MAX_FRAMES_SHOWN / 2..self.backtrace.len().saturating_sub(MAX_FRAMES_SHOWN / 2);
        for (index, frame) in self.backtrace.iter().enumerate() {
            if !hidden.contains(&index) {
                write!(out, "\n  in {}", frame.function)?;
                frame.location.iter().try_for_each(|location| write!(out, ", {location}"))?;
            } else if index == hidden.start {
                write!(out, "\n  ... {} more", hidden.len())?;
            }
        }
        Ok(())
    }
}
