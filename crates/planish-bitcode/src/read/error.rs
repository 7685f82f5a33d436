//! Why a file could not be read, and where.

use std::borrow::Cow;
use std::fmt;

use planish_ir::print;

use super::{SUPPORTED, llvm_release};
use crate::bitstream::{BlockSpan, StreamError};
use crate::codes::block_name;

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    /// The file breaks the rules of the format.
    Damaged,
    /// The file may be sound, but from a producer that is not supported.
    Unsupported,
    /// The file is sound, but asks for something that cannot be done.
    Refused,
}

/// Bitcode that is damaged, or that cannot be read for another reason. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    cause: Cause,
    message: Cow<'static, str>,
    offset: Option<usize>,
    block: Option<u32>,
    producer: Option<String>,
}

impl ReadError {
    /// The offset in the file of the record or block at fault, in bytes, if the fault has one place.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }

    /// The program that wrote the file, such as `LLVM19.1.7`, if reading got that far.
    pub fn producer(&self) -> Option<&str> {
        self.producer.as_deref()
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self.cause {
            Cause::Damaged => "invalid bitcode",
            Cause::Unsupported | Cause::Refused => "unsupported bitcode",
        })?;
        if let Some(offset) = self.offset {
            write!(out, " at byte {offset}")?;
        }
        if let Some(block) = self.block {
            write!(out, ", in the {} block", block_name(block))?;
        }
        write!(out, ": {}", print::abridged(&self.message))?;

        // What looks like damage may be a producer's own dialect.
        let is_foreign = |producer| llvm_release(producer).is_none_or(|release| !SUPPORTED.contains(&release));
        if self.cause == Cause::Unsupported || self.producer().is_some_and(is_foreign) {
            out.write_str(" (")?;
            if let Some(producer) = &self.producer {
                write!(out, "it was written by {}; ", print::abridged(&format!("{producer:?}")))?;
            }
            write!(out, "Planish reads bitcode from LLVM {} to {})", SUPPORTED.start(), SUPPORTED.end())?;
        }
        Ok(())
    }
}

impl std::error::Error for ReadError {}

/// An error on its way out: boxed so that results stay small, and given its place by the block that it leaves first.
#[derive(Debug)]
pub(super) struct Fault(Box<ReadError>);

impl Fault {
    #[cold]
    fn new(cause: Cause, message: Cow<'static, str>) -> Self {
        Self(Box::new(ReadError { cause, message, offset: None, block: None, producer: None }))
    }

    pub fn damaged(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Cause::Damaged, message.into())
    }

    pub fn unsupported(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Cause::Unsupported, message.into())
    }

    pub fn refused(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Cause::Refused, message.into())
    }

    /// A number that stands for no `what` that is known, such as a linkage.
    #[cold]
    pub fn unknown(what: &str, code: impl Into<u64>) -> Self {
        Self::unsupported(format!("{what} {} is not known", code.into()))
    }

    pub fn unknown_block(span: BlockSpan) -> Self {
        Self::unsupported(format!("a block with the id {} is not expected here", span.id))
    }

    /// An index past the end of the table of `what`.
    #[cold]
    pub fn undefined(what: &str, index: impl Into<u64>) -> Self {
        Self::damaged(format!("there is no {what} {}", index.into()))
    }

    /// Says where the fault is, unless that is known already.
    #[cold]
    pub fn at(mut self, offset: usize, block: Option<u32>) -> Self {
        if self.0.offset.is_none() {
            (self.0.offset, self.0.block) = (Some(offset), block);
        }
        self
    }

    /// Blames the end of a block, for what can only be found once all of it is read.
    pub fn at_end_of(self, span: BlockSpan) -> Self {
        self.at(span.bytes().end, Some(span.id))
    }

    pub fn into_error(self, stream_start: usize, producer: Option<String>) -> ReadError {
        ReadError { offset: self.0.offset.map(|offset| stream_start + offset), producer, ..*self.0 }
    }
}

impl From<&'static str> for Fault {
    fn from(message: &'static str) -> Self {
        Self::damaged(message)
    }
}

impl From<StreamError> for Fault {
    fn from(error: StreamError) -> Self {
        Self::damaged(error.0)
    }
}

/// The file is damaged unless `holds`.
#[inline]
pub(super) fn require(holds: bool, message: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(message.into()) }
}

/// The entry at `index` in the table of `what`.
#[inline]
pub(super) fn entry<T: Copy>(table: &[T], index: u64, what: &str) -> Result<T> {
    usize::try_from(index).ok().and_then(|index| table.get(index).copied()).ok_or_else(|| Fault::undefined(what, index))
}
