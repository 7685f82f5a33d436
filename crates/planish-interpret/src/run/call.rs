//! The arguments and the result of a library function.

use planish_ir::{Float, Type};

use super::Cause;
use super::process::Process;
use crate::fault::{Fault, Rule, require};
use crate::machine::JumpTarget;
use crate::value::{Lane, low_bits, sign_extend};
use crate::{Argument, Exception, Word};

pub(super) const NULL: Word = Word::new(0);

/// Why a library function does not return.
pub(super) enum Interrupt {
    Stop(Cause),
    Exit(u8),
    Throw(Exception),
    /// A `longjmp`, with what `setjmp` is to return.
    Jump(JumpTarget, i64),
}

impl<T: Into<Cause>> From<T> for Interrupt {
    fn from(cause: T) -> Self {
        Self::Stop(cause.into())
    }
}

impl From<Rule> for Cause {
    fn from(rule: Rule) -> Self {
        Fault::Undefined(rule).into()
    }
}

pub(super) type Result<T> = std::result::Result<T, Interrupt>;

/// A function of the library.
pub(super) type Function = fn(&mut Process, &Call) -> Result<Reply>;

/// Ends the program as `abort` does.
pub(super) fn abort<T>(reason: impl Into<String>) -> Result<T> {
    Err(Cause::Aborted(reason.into()).into())
}

/// A call of a library function. The program may have declared that with any type.
pub(super) struct Call<'a> {
    pub(super) name: &'a str,
    pub(super) args: &'a [Argument],
    pub(super) result: Type,
}

impl<'a> Call<'a> {
    pub(super) fn arg(&self, index: usize) -> Result<&'a Argument> {
        Ok(self.args.get(index).filter(|arg| !arg.words.is_empty()).ok_or(Rule::LibraryArguments)?)
    }

    /// The arguments from `index` on.
    pub(super) fn rest(&self, index: usize) -> &'a [Argument] {
        self.args.get(index..).unwrap_or_default()
    }

    pub(super) fn pointer(&self, index: usize) -> Result<Word> {
        defined(self.arg(index)?.words[0])
    }

    pub(super) fn unsigned(&self, index: usize) -> Result<u64> {
        Ok(self.pointer(index)?.bits())
    }

    pub(super) fn signed(&self, index: usize) -> Result<i64> {
        Ok(sign_extend(self.unsigned(index)?, self.arg(index)?.ty.int_width().unwrap_or(64).min(64)))
    }

    pub(super) fn byte(&self, index: usize) -> Result<u8> {
        Ok(self.unsigned(index)? as u8)
    }

    pub(super) fn float(&self, index: usize) -> Result<Float> {
        let arg = self.arg(index)?;
        float_of(arg.ty, &arg.words)
    }
}

/// `word`, which a library function is about to depend on.
pub(super) fn defined(word: Word) -> Result<Word> {
    require(!word.is_poison(), Rule::BranchOnPoison)?;
    require(word.is_defined(), Rule::BranchOnUndef)?;
    Ok(word)
}

pub(super) fn float_of(ty: Type, words: &[Word]) -> Result<Float> {
    let kind = ty.float_kind().ok_or(Rule::LibraryArguments)?;
    let lane = Lane::read(words, kind.bits());
    defined(lane.to_word())?;
    Ok(lane.to_float(kind))
}

/// What a library function returns.
#[derive(Clone, Copy, Default)]
pub(super) struct Reply(pub(super) [Word; 4]);

pub(super) fn reply(value: impl Into<Reply>) -> Result<Reply> {
    Ok(value.into())
}

impl Reply {
    pub(super) fn pair(first: Word, second: Word) -> Self {
        Self([first, second, NULL, NULL])
    }

    /// Its words, as a result of type `ty`.
    pub(super) fn words(mut self, ty: Type) -> [Word; 4] {
        self.0[0].bits &= low_bits(ty.int_width().unwrap_or(64));
        self.0
    }
}

impl From<Word> for Reply {
    fn from(word: Word) -> Self {
        Self::pair(word, NULL)
    }
}

impl From<()> for Reply {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<Float> for Reply {
    fn from(number: Float) -> Self {
        let mut reply = Self::default();
        Lane::from_float(number).write(&mut reply.0);
        reply
    }
}

macro_rules! integer_replies {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Reply {
            fn from(value: $ty) -> Self {
                Word::new(value as u64).into()
            }
        }
    )*};
}
integer_replies!(bool, u8, i32, i64, u64, usize);
