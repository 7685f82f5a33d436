//! Text to be read, with some lookahead.

use std::io::{self, BufRead, Read};

use super::is_space;

/// No number or word that is parsed in one piece is longer.
const LOOKAHEAD: usize = 8192;

pub(in crate::run) struct Input<'a> {
    reader: Box<dyn BufRead + 'a>,
    buffer: Vec<u8>,
    position: usize,
    /// How many bytes have been read so far.
    pub(super) consumed: u64,
    /// Whether a read has met the end.
    pub(in crate::run) is_at_end: bool,
}

impl Default for Input<'_> {
    fn default() -> Self {
        Self::new(io::empty())
    }
}

impl<'a> Input<'a> {
    pub(super) fn new(reader: impl BufRead + 'a) -> Self {
        Self { reader: Box::new(reader), buffer: Vec::new(), position: 0, consumed: 0, is_at_end: false }
    }

    /// What comes next: the rest of the line, or a good part of it. It never waits for a further line.
    pub(in crate::run) fn peek(&mut self) -> io::Result<&[u8]> {
        let rest = &self.buffer[self.position..];
        if rest.len() < LOOKAHEAD && !rest.ends_with(b"\n") {
            self.buffer.drain(..std::mem::take(&mut self.position));
            (&mut self.reader).take(2 * LOOKAHEAD as u64).read_until(b'\n', &mut self.buffer)?;
            self.is_at_end |= self.buffer.is_empty();
        }
        Ok(&self.buffer[self.position..])
    }

    /// Whether the next read of a word may have to wait for another line.
    pub(super) fn may_wait(&self) -> bool {
        self.buffer[self.position..].iter().all(|&byte| is_space(byte))
    }

    /// Passes over `count` of the bytes that [`Self::peek`] gave.
    pub(in crate::run) fn advance(&mut self, count: usize) {
        self.position += count;
        self.consumed += count as u64;
    }

    pub(in crate::run) fn next_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let next = self.peek()?.first().copied().filter(|&byte| is_wanted(byte));
        self.advance(next.is_some().into());
        Ok(next)
    }

    /// At most `limit` bytes, up to the first that is not wanted.
    pub(in crate::run) fn take_while(&mut self, limit: u64, is_wanted: impl Fn(u8) -> bool) -> io::Result<Vec<u8>> {
        let mut taken = Vec::new();
        while (taken.len() as u64) < limit
            && let Some(byte) = self.next_if(&is_wanted)?
        {
            taken.push(byte);
        }
        Ok(taken)
    }

    pub(in crate::run) fn skip_spaces(&mut self, limit: u64) -> io::Result<()> {
        self.take_while(limit, is_space).map(drop)
    }

    /// `ungetc`
    pub(super) fn put_back(&mut self, byte: u8) {
        match self.position.checked_sub(1) {
            Some(position) => (self.position, self.buffer[position]) = (position, byte),
            None => self.buffer.insert(0, byte),
        }
        self.is_at_end = false;
    }
}
