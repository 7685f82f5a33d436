//! Exceptions, with landing pads as in the Itanium C++ ABI.

use planish_ir::{Global, Type};

use super::{Machine, Stop};
use crate::code::{Clause, Handler, Step, type_id};
use crate::fault::{Result, Rule, require};
use crate::value::{Mode, Word};

/// An exception on its way up the stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    /// What a `landingpad` gives as its first field, and `resume` takes.
    pub pointer: Word,
    /// The type information of every type that catches it. `catch ptr null` always does.
    pub types: Vec<Global>,
}

impl Machine<'_> {
    /// Answers the external call that is waiting by unwinding from it.
    pub fn throw(&mut self, exception: Exception) -> Result<()> {
        self.thrown.insert(exception.pointer.bits, exception.types.clone());
        self.unwind(exception)
    }

    /// The types that the landing pads of the calls in progress name, innermost first.
    pub fn types_with_handlers(&self) -> Vec<Global> {
        let mut types = Vec::new();
        for depth in (0..self.frames.len()).rev() {
            let Step::Call(site) = &self.frames[depth].linked.code.steps[self.pc_at(depth)] else { continue };
            for clause in site.handler.iter().flatten().flat_map(|handler| &handler.clauses) {
                match clause {
                    Clause::Catch(caught) => types.extend(caught),
                    Clause::Filter(allowed) => types.extend(allowed.iter().flatten()),
                }
            }
        }
        types
    }

    pub(super) fn resume(&mut self, pointer: Word) -> Result<()> {
        let types = self.thrown.get(&pointer.bits).cloned().unwrap_or_default();
        self.unwind(Exception { pointer, types })
    }

    fn unwind(&mut self, exception: Exception) -> Result<()> {
        while let Some(code) = self.frames.last().map(|frame| frame.linked.code) {
            if let Some((_, site)) = self.waiting_call() {
                require(!site.never_unwinds, Rule::NoUnwind)?;
                let handler =
                    site.handler.as_ref().map(|handler| handler.as_ref().map_err(|&fault| fault)).transpose()?;
                if let Some((handler, selector)) = handler.and_then(|it| Some((it, self.selector(it, &exception)?))) {
                    self.follow(code, handler.edge);
                    self.land(handler, exception.pointer, selector);
                    return Ok(());
                }
            }
            require(!code.never_unwinds, Rule::NoUnwind)?;
            self.last_return = Some((code.function, code.insts[self.pc]));
            if self.leave() {
                break;
            }
        }
        self.pending = Some(Stop::Unwound(exception));
        Ok(())
    }

    /// What the pad gives as its second field; `None` if the exception passes it by.
    fn selector(&self, handler: &Handler, exception: &Exception) -> Option<Word> {
        let catches = |named: &Option<Global>| named.is_none_or(|named| exception.types.contains(&named));
        let selected = handler.clauses.iter().find_map(|clause| match clause {
            Clause::Catch(caught) => catches(caught).then(|| Word::new(type_id(self.program.symbols(), *caught))),
            Clause::Filter(allowed) => (!allowed.iter().any(catches)).then(|| Word::int(32, -1)),
        });
        // Inlining may make a pad receive any exception, so a comparison lets each do so from the start.
        selected.or((handler.is_cleanup || self.mode() != Mode::Program).then(|| Word::new(0)))
    }

    fn land(&mut self, handler: &Handler, pointer: Word, selector: Word) {
        let words = &mut self.words_mut(handler.result)[..handler.shape.words as usize];
        words.fill(Word::new(0));
        for (first, scalar) in handler.shape.scalars() {
            match first {
                0 if scalar.ty.is_ptr() => words[0] = pointer,
                1 if scalar.ty == Type::I32 => words[1] = selector,
                _ => {}
            }
        }
    }
}
