//! Splits text into tokens, one at a time, without copying or allocating.
//!
//! Keywords are all [`Kind::Word`]s, which the parser matches by their bytes.

mod skip;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use skip::closing_brace;

/// What a token is. Where its text is less than the whole token, the text is in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    End,
    /// Not a token: the text says why.
    Invalid,
    Word,
    /// `i(32)`
    IntType,
    /// Decimal digits.
    Unsigned,
    /// `-12`
    Negative,
    /// `u0xFF` or `s0xFF`
    HexInt,
    /// `1.5e3`
    DecimalFloat,
    /// `0x(3FF0000000000000)` or `0x(K4000...)`
    HexFloat,
    /// `"(text)"`
    String,
    /// `(name):`
    Label,
    /// `"(name)":`
    QuotedLabel,
    /// `(7):`
    LabelId,
    /// `%(name)` or `%"(name)"`
    LocalName,
    /// `%(7)`
    LocalId,
    /// `@(name)` or `@"(name)"`
    GlobalName,
    /// `@(7)`
    GlobalId,
    /// `$(name)` or `$"(name)"`
    ComdatName,
    /// `!(name)`
    MetadataName,
    /// `!(7)`
    MetadataId,
    /// `#(7)`
    GroupId,
    /// `#(dbg_value)`
    RecordName,
    /// `^(7)`
    SummaryId,
    Bang,
    Bar,
    Colon,
    Comma,
    Ellipsis,
    Equals,
    Star,
    LeftAngle,
    RightAngle,
    LeftBrace,
    RightBrace,
    LeftBracket,
    RightBracket,
    LeftParen,
    RightParen,
}

impl Kind {
    /// How an error message asks for a token of this kind.
    pub fn description(self) -> &'static str {
        match self {
            Self::Bang => "`!`",
            Self::Bar => "`|`",
            Self::Colon => "`:`",
            Self::Comma => "`,`",
            Self::Equals => "`=`",
            Self::Star => "`*`",
            Self::LeftAngle => "`<`",
            Self::RightAngle => "`>`",
            Self::LeftBrace => "`{`",
            Self::RightBrace => "`}`",
            Self::LeftBracket => "`[`",
            Self::RightBracket => "`]`",
            Self::LeftParen => "`(`",
            Self::RightParen => "`)`",
            Self::String => "a string",
            Self::GroupId => "an attribute group, such as `#0`",
            Self::ComdatName => "a comdat, such as `$name`",
            Self::MetadataName => "an attachment, such as `!dbg`",
            _ => "another token",
        }
    }
}

/// One token.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Where it starts in the source.
    pub offset: usize,
    /// Its text, without sigil or quotes, and with its escapes still in place.
    pub text: &'a [u8],
    /// The value of an id or an [`Kind::IntType`], which fits 32 bits; or of an [`Kind::Unsigned`] of up to
    /// [`SHORT_NUMBER_DIGITS`] digits.
    pub number: u64,
}

/// So many decimal digits always fit an `i64`.
pub const SHORT_NUMBER_DIGITS: usize = 18;

// Classes of bytes.
const SPACE: u8 = 1;
const WORD: u8 = 2;
const NAME: u8 = 4;
const METADATA_NAME: u8 = 8;
const DIGIT: u8 = 16;
const HEX_DIGIT: u8 = 32;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            b'0'..=b'9' => WORD | NAME | METADATA_NAME | DIGIT | HEX_DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => WORD | NAME | METADATA_NAME | HEX_DIGIT,
            b'g'..=b'z' | b'G'..=b'Z' | b'_' => WORD | NAME | METADATA_NAME,
            b'-' | b'$' | b'.' => NAME | METADATA_NAME,
            b'\\' => METADATA_NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

/// A place in the source, and the token that starts there.
#[derive(Clone)]
pub struct Lexer<'a> {
    source: &'a [u8],
    /// Just past `token`.
    position: usize,
    pub token: Token<'a>,
}

impl<'a> Lexer<'a> {
    /// A lexer on the first token at or after `position`.
    pub fn new(source: &'a [u8], position: usize) -> Self {
        let mut lexer = Self { source, position, token: Token { kind: Kind::End, offset: 0, text: &[], number: 0 } };
        lexer.advance();
        lexer
    }

    /// The whole source.
    pub fn source(&self) -> &'a [u8] {
        self.source
    }

    /// The current token as it is written.
    pub fn spelling(&self) -> &'a [u8] {
        &self.source[self.token.offset..self.position]
    }

    /// The first byte of the token after the current one; zero at the end.
    #[inline]
    pub fn next_byte(&self) -> u8 {
        self.byte(self.skip_trivia(self.position))
    }

    /// Moves to the next token.
    pub fn advance(&mut self) {
        let start = self.skip_trivia(self.position);
        self.token.offset = start;
        let kind = match self.byte(start) {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => return self.word(start),
            b'0'..=b'9' => return self.unsigned(start),
            b'%' => return self.symbol(start + 1, Kind::LocalName, Kind::LocalId),
            b'@' => return self.symbol(start + 1, Kind::GlobalName, Kind::GlobalId),
            b'!' => return self.bang(start + 1),
            b',' => Kind::Comma,
            b'=' => Kind::Equals,
            b'(' => Kind::LeftParen,
            b')' => Kind::RightParen,
            b'[' => Kind::LeftBracket,
            b']' => Kind::RightBracket,
            b'{' => Kind::LeftBrace,
            b'}' => Kind::RightBrace,
            b'<' => Kind::LeftAngle,
            b'>' => Kind::RightAngle,
            b'*' => Kind::Star,
            b'|' => Kind::Bar,
            b':' => Kind::Colon,
            _ => return self.rarer_token(start),
        };
        (self.token.kind, self.position) = (kind, start + 1);
    }

    fn rarer_token(&mut self, start: usize) {
        let (first, next) = (self.byte(start), start + 1);
        if is(first, NAME) && self.label(start, next) {
            return;
        }
        match first {
            0 => self.emit(Kind::End, start, start, start),
            b'"' => self.string(next),
            b'#' if is(self.byte(next), DIGIT) => self.id(Kind::GroupId, next),
            b'#' => self.run(Kind::RecordName, next, WORD),
            b'^' if is(self.byte(next), DIGIT) => self.id(Kind::SummaryId, next),
            b'$' if !is(self.byte(next), DIGIT) => self.symbol(next, Kind::ComdatName, Kind::Invalid),
            b'.' if self.source[start..].starts_with(b"...") => self.emit(Kind::Ellipsis, start, start, start + 3),
            b'-' | b'+' if is(self.byte(next), DIGIT) => match self.end_of_run(next, DIGIT) {
                end if self.byte(end) == b'.' => self.decimal_float(start, end),
                end if first == b'-' => self.emit(Kind::Negative, start, end, end),
                _ => self.invalid("only a floating-point number can start with `+`"),
            },
            b'/' if self.byte(next) == b'*' => self.invalid("this comment has no closing `*/`"),
            0x1b => self.invalid("this is a terminal's colour code: save the text without colours"),
            _ => self.invalid("this character cannot start anything"),
        }
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn end_of_run(&self, mut at: usize, class: u8) -> usize {
        while self.source.get(at).is_some_and(|&byte| is(byte, class)) {
            at += 1;
        }
        at
    }

    #[inline]
    fn skip_trivia(&self, mut at: usize) -> usize {
        loop {
            at = self.end_of_run(at, SPACE);
            if !matches!(self.byte(at), b';' | b'/') {
                return at;
            }
            match skip::comment(self.source, at) {
                Some(end) => at = end,
                None => return at,
            }
        }
    }

    /// Makes the token one of `kind`, whose text is `start..end` and which stops before `next`.
    #[inline]
    fn emit(&mut self, kind: Kind, start: usize, end: usize, next: usize) {
        (self.token.kind, self.token.text, self.position) = (kind, &self.source[start..end], next);
    }

    #[inline]
    fn run(&mut self, kind: Kind, start: usize, class: u8) {
        let end = self.end_of_run(start, class);
        self.emit(kind, start, end, end);
    }

    /// Nothing is read after an invalid token.
    #[cold]
    fn invalid(&mut self, why: &'static str) {
        (self.token.kind, self.token.text, self.position) = (Kind::Invalid, why.as_bytes(), self.source.len());
    }

    /// Makes the token a label if the name from `start`, read up to `at`, ends in a colon.
    #[inline]
    fn label(&mut self, start: usize, at: usize) -> bool {
        let end = self.end_of_run(at, NAME);
        let is_label = self.byte(end) == b':';
        if is_label {
            self.emit(Kind::Label, start, end, end + 1);
        }
        is_label
    }

    #[inline]
    fn word(&mut self, start: usize) {
        let end = self.end_of_run(start + 1, WORD);
        if self.label(start, end) {
            return;
        }
        match self.source[start..end] {
            [b'i', b'0'..=b'9', ..] => self.id(Kind::IntType, start + 1),
            [b'u' | b's', b'0', b'x', _, ..] if self.end_of_run(start + 3, HEX_DIGIT) == end => {
                self.emit(Kind::HexInt, start, end, end);
            }
            // `cc10` is two tokens.
            [b'c', b'c', b'0'..=b'9', ..] => self.emit(Kind::Word, start, start + 2, start + 2),
            _ => self.emit(Kind::Word, start, end, end),
        }
    }

    /// Reads digits into the token's number, and returns where they end.
    #[inline]
    fn digits(&mut self, mut at: usize) -> usize {
        let mut number = 0_u64;
        while let digit @ 0..=9 = self.byte(at).wrapping_sub(b'0') {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        self.token.number = number;
        at
    }

    #[inline]
    fn id(&mut self, kind: Kind, start: usize) {
        let end = self.digits(start);
        if end - start > SHORT_NUMBER_DIGITS || self.token.number > u32::MAX.into() {
            return self.invalid("this number does not fit 32 bits");
        }
        self.emit(kind, start, end, end);
    }

    #[inline]
    fn unsigned(&mut self, start: usize) {
        let end = self.digits(start);
        match self.byte(end) {
            b':' => {
                self.id(Kind::LabelId, start);
                self.position = self.position.max(end + 1);
            }
            next if is(next, NAME) && self.label(start, end) => {}
            b'.' => self.decimal_float(start, end),
            b'x' if self.source[start..end] == *b"0" => {
                let digits = end + 1 + usize::from(matches!(self.byte(end + 1), b'K' | b'L' | b'M' | b'H' | b'R'));
                match self.end_of_run(digits, HEX_DIGIT) {
                    last if last == digits => self.invalid("`0x` needs hexadecimal digits"),
                    last => self.emit(Kind::HexFloat, end + 1, last, last),
                }
            }
            _ => self.emit(Kind::Unsigned, start, end, end),
        }
    }

    fn decimal_float(&mut self, start: usize, point: usize) {
        let mut end = self.end_of_run(point + 1, DIGIT);
        if matches!(self.byte(end), b'e' | b'E') {
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'-' | b'+'));
            if is(self.byte(exponent), DIGIT) {
                end = self.end_of_run(exponent, DIGIT);
            }
        }
        self.emit(Kind::DecimalFloat, start, end, end);
    }

    /// What follows a `%`, `@` or `$`.
    #[inline]
    fn symbol(&mut self, start: usize, named: Kind, numbered: Kind) {
        match self.byte(start) {
            b'0'..=b'9' => self.id(numbered, start),
            b'"' => self.quoted_name(named, start + 1, 1),
            first if is(first, NAME) => self.run(named, start, NAME),
            _ => self.invalid("a name or a number must follow this character"),
        }
    }

    #[inline]
    fn bang(&mut self, next: usize) {
        match self.byte(next) {
            b'0'..=b'9' => self.id(Kind::MetadataId, next),
            first if is(first, METADATA_NAME) => self.run(Kind::MetadataName, next, METADATA_NAME),
            _ => match self.skip_trivia(next) {
                later if is(self.byte(later), DIGIT) => self.id(Kind::MetadataId, later),
                _ => self.emit(Kind::Bang, next, next, next),
            },
        }
    }

    fn string(&mut self, start: usize) {
        match skip::closing_quote(self.source, start) {
            Some(end) if self.byte(end + 1) == b':' => self.quoted_name(Kind::QuotedLabel, start, 2),
            Some(end) => self.emit(Kind::String, start, end, end + 1),
            None => self.invalid("this string has no closing quote"),
        }
    }

    /// A name from `start` up to a quote, which with what follows it takes `tail` bytes.
    fn quoted_name(&mut self, kind: Kind, start: usize, tail: usize) {
        match skip::closing_quote(self.source, start) {
            Some(end) if unescape(&self.source[start..end]).contains(&0) => {
                self.invalid("a name cannot hold a zero byte");
            }
            Some(end) => self.emit(kind, start, end, end + tail),
            None => self.invalid("this name has no closing quote"),
        }
    }
}

/// Where the first token that is `wanted` starts; failing that, the end.
pub fn find_token(source: &[u8], wanted: impl Fn(&Token<'_>) -> bool) -> usize {
    let mut lexer = Lexer::new(source, 0);
    while lexer.token.kind != Kind::End && !wanted(&lexer.token) {
        lexer.advance();
    }
    lexer.token.offset
}

/// The value of a hexadecimal digit.
pub fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|value| value as u8)
}

/// The bytes that the text of a string or name stands for: `\\` is a backslash, and `\0A` a byte.
#[inline]
pub fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    match memchr::memchr(b'\\', text) {
        Some(_) => Cow::Owned(without_escapes(text)),
        None => Cow::Borrowed(text),
    }
}

fn without_escapes(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match *text {
            [] => return bytes,
            [b'\\', b'\\', ref rest @ ..] => (b'\\', rest),
            [b'\\', high, low, ref rest @ ..] if let Some((high, low)) = hex_digit(high).zip(hex_digit(low)) => {
                (high << 4 | low, rest)
            }
            [byte, ref rest @ ..] => (byte, rest),
        };
        bytes.push(byte);
        text = rest;
    }
}
