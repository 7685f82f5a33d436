//! Asking for tokens, and saying so when the wrong one comes.

use std::borrow::Cow;
use std::fmt::Display;

use planish_ir::Str;

use super::Parser;
use super::fault::{Fault, Result, brief};
use crate::lexer::{Kind, Token, unescape};

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn token(&self) -> &Token<'a> {
        &self.lexer.token
    }

    #[inline]
    pub(super) fn kind(&self) -> Kind {
        self.token().kind
    }

    #[inline]
    pub(super) fn offset(&self) -> usize {
        self.token().offset
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        self.lexer.advance();
    }

    /// Moves past the current token, and gives `value`.
    #[inline]
    pub(super) fn then<T>(&mut self, value: T) -> T {
        self.advance();
        value
    }

    #[inline]
    pub(super) fn at(&self, kind: Kind) -> bool {
        self.kind() == kind
    }

    #[inline]
    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        self.at(kind) && self.then(true)
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: Kind) -> Result {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(kind.description())) }
    }

    /// The current keyword, or nothing if the token is not one.
    #[inline]
    pub(super) fn word(&self) -> &'a [u8] {
        if self.at(Kind::Word) { self.token().text } else { &[] }
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word.as_bytes() && self.then(true)
    }

    #[inline]
    pub(super) fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    /// Takes the current keyword if `lookup` knows it.
    #[inline]
    pub(super) fn eat_keyword<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let found = if self.at(Kind::Word) { lookup(self.token().text) } else { None };
        found.map(|found| self.then(found))
    }

    #[inline]
    pub(super) fn keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        self.eat_keyword(lookup).ok_or_else(|| self.expected(what))
    }

    /// Takes a comma, unless it starts the attachments at the end of an instruction.
    #[inline]
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        self.at(Kind::Comma) && self.lexer.next_byte() != b'!' && self.then(true)
    }

    pub(super) fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        let text = self.token().text;
        self.expect(Kind::String)?;
        Ok(unescape(text))
    }

    pub(super) fn interned_string(&mut self) -> Result<Str> {
        Ok(self.cx.intern(self.string()?))
    }

    /// `( rule )`
    #[inline]
    pub(super) fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Kind::LeftParen)?;
        let inner = rule(self)?;
        self.expect(Kind::RightParen)?;
        Ok(inner)
    }

    /// Whether a list has another item, after `count` so far. Takes the comma before it, or the list's `close`.
    #[inline]
    pub(super) fn has_item(&mut self, count: usize, close: Kind) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if count == 0 || self.eat(Kind::Comma) {
            Ok(true)
        } else {
            Err(self.expected(format_args!("`,` or {}", close.description())))
        }
    }

    /// Any number of items between commas, and then `close`.
    #[inline]
    pub(super) fn list(&mut self, close: Kind, mut item: impl FnMut(&mut Self) -> Result) -> Result {
        let mut count = 0;
        while self.has_item(count, close)? {
            item(self)?;
            count += 1;
        }
        Ok(())
    }

    /// A fault at the current token.
    #[cold]
    pub(super) fn fault(&self, message: impl Display) -> Fault {
        Fault::new(self.offset(), message)
    }

    #[cold]
    pub(super) fn expected(&self, what: impl Display) -> Fault {
        match self.kind() {
            Kind::Invalid => self.fault(String::from_utf8_lossy(self.token().text)),
            Kind::End => self.fault(format_args!("expected {what}, but the file ends here")),
            _ => self.fault(format_args!("expected {what}, found `{}`", self.spelling())),
        }
    }

    /// The current token, for a message.
    pub(super) fn spelling(&self) -> impl Display + use<'a> {
        brief(self.lexer.spelling())
    }
}
