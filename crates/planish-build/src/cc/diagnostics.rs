//! Making the diagnostics of three stages read as those of one compiler.
//!
//! The code generator reads bitcode, so it cannot point into the source. Its diagnostics decide what is reported, since
//! they describe the object; a compile by clang alone only lends them its locations and snippets.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::lines;

const NO_LOCATION: &str = "<unknown>:0:0";
/// Without a source, the assembler prints its diagnostic whatever the options are. Clang then adds this one, if they
/// allow it.
const ASSEMBLER_TRAILER: &str = "cannot compile inline asm";

/// After a snippet, clang writes this at the start of the next line.
const RESET_COLOR: &[u8] = b"\x1b[0m";

static COLOR: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").unwrap());
/// A diagnostic's first line: the location, the severity, and the message without its `[-Woption]`.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(\S.*?): )??(?:fatal )?(error|warning|remark|note): (.*?)(?: \[-[RW]\S*\])?\n?$").unwrap()
});

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Error,
    Warning,
    /// A remark, or output that is no diagnostic, such as a stack dump.
    Other,
}

#[derive(Clone)]
struct Diagnostic {
    severity: Severity,
    /// What identifies it across compiles.
    message: String,
    /// All of its lines, with its snippet and notes.
    text: Vec<u8>,
    /// It has the best location that it can get.
    is_located: bool,
}

impl Diagnostic {
    /// Whether clang's diagnostic `self`, which may be coloured and wrapped, is the code generator's `other`.
    fn matches(&self, other: &Self) -> bool {
        if self.severity != other.severity || !other.message.starts_with(&self.message) {
            return false;
        }
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        self.message == other.message || words(&plain_text(&self.text)).contains(&words(&other.message))
    }
}

#[derive(Clone, Default)]
pub(super) struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub(super) fn parse(output: &[u8]) -> Self {
        let mut diagnostics: Vec<Diagnostic> = Vec::new();
        // These lines come before the diagnostic that they belong to.
        let mut include_stack: Vec<u8> = Vec::new();
        for mut line in lines(output) {
            if let (Some(rest), Some(last)) = (line.strip_prefix(RESET_COLOR), diagnostics.last_mut()) {
                last.text.extend(RESET_COLOR);
                line = rest;
            }
            let plain = plain_text(line);
            if plain.starts_with("In file included from ") {
                include_stack.extend(line);
                continue;
            }
            let text = [&std::mem::take(&mut include_stack), line].concat();
            let header = HEADER.captures(&plain).filter(|header| &header[2] != "note");
            if let (None, Some(last)) = (&header, diagnostics.last_mut()) {
                last.text.extend(text);
                continue;
            }
            let (severity, message) = match header {
                Some(header) if &header[2] == "error" => (Severity::Error, header[3].into()),
                Some(header) if &header[2] == "warning" => (Severity::Warning, header[3].into()),
                _ => (Severity::Other, String::new()),
            };
            diagnostics.push(Diagnostic { severity, message, text, is_located: true });
        }
        Self(diagnostics)
    }

    /// Parses the code generator's `output` for the module of `source`.
    pub(super) fn from_backend(output: &[u8], source: &Path) -> Self {
        let mut diagnostics = Vec::new();
        let mut parsed = Self::parse(&reword(output, source)).0.into_iter().peekable();
        while let Some(mut diagnostic) = parsed.next() {
            if let Some(trailer) = parsed.next_if(|next| next.message == ASSEMBLER_TRAILER) {
                diagnostic.severity = trailer.severity;
                // It may end in the assembler's notes, and with -Werror it is all that says "error".
                diagnostic.text.extend(trailer.text);
            } else if diagnostic.severity == Severity::Warning && diagnostic.text.starts_with(b"<inline asm>") {
                continue;
            }
            // Clang's own frame would have another size, so it has no location to lend.
            diagnostic.is_located =
                diagnostic.severity == Severity::Other || diagnostic.message.starts_with("stack frame size");
            diagnostics.push(diagnostic);
        }
        Self(diagnostics)
    }

    pub(super) fn has_unlocated_warning(&self) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.severity == Severity::Warning && !diagnostic.is_located)
    }

    /// Replaces our diagnostics with those that clang reported for the same causes. `causes` has one for each cause in
    /// clang's module, whether reported or not.
    ///
    /// Only the messages can be compared, so a message is replaced only if it has as many causes there as here.
    /// Otherwise there is no telling which of clang's locations are ours.
    pub(super) fn take_locations(&mut self, from_clang: &Self, causes: &Self) {
        let mut merged = Vec::new();
        // For each message, clang's diagnostics that are still to take the place of ours.
        let mut replacements = HashMap::new();
        for diagnostic in &self.0 {
            if diagnostic.is_located {
                merged.push(diagnostic.clone());
                continue;
            }
            let replacement = replacements.entry(&diagnostic.message).or_insert_with(|| {
                let is_same = self.matching(diagnostic).count() == causes.matching(diagnostic).count();
                is_same.then(|| from_clang.matching(diagnostic))
            });
            match replacement {
                Some(replacement) => merged.extend(replacement.next().cloned()),
                None => merged.push(diagnostic.clone()),
            }
        }
        drop(replacements);
        self.0 = merged;
    }

    /// Adds the errors of clang's own compile that are not here already.
    pub(super) fn add_errors(&mut self, from_clang: &Self) {
        let is_new = |error: &&Diagnostic| self.0.iter().all(|known| known.text != error.text);
        let errors = from_clang.0.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        let errors: Vec<_> = errors.filter(is_new).cloned().collect();
        self.0.extend(errors);
    }

    fn matching<'a>(&'a self, wanted: &'a Diagnostic) -> impl Iterator<Item = &'a Diagnostic> {
        self.0.iter().filter(move |diagnostic| diagnostic.matches(wanted))
    }

    pub(super) fn text(&self) -> Vec<u8> {
        self.0.iter().flat_map(|diagnostic| &diagnostic.text).copied().collect()
    }

    /// The line that counts these diagnostics and the front end's warnings, whose own such line is `frontend_count`.
    pub(super) fn count_line(&self, frontend_count: &[u8]) -> String {
        let frontend_warnings =
            plain_text(frontend_count).split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(0);
        let count = |severity| self.0.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        let mut parts = Vec::new();
        for (count, noun) in
            [(frontend_warnings + count(Severity::Warning), "warning"), (count(Severity::Error), "error")]
        {
            if count > 0 {
                parts.push(format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
            }
        }
        if parts.is_empty() { String::new() } else { format!("{} generated.\n", parts.join(" and ")) }
    }
}

fn plain_text(text: &[u8]) -> String {
    COLOR.replace_all(&String::from_utf8_lossy(text), "").into_owned()
}

/// Splits off a last line such as "2 warnings generated."
pub(super) fn split_count(messages: &[u8]) -> (&[u8], &[u8]) {
    let count = lines(messages).next_back().filter(|line| line.ends_with(b" generated.\n"));
    let count = count.map(|line| line.strip_prefix(RESET_COLOR).unwrap_or(line));
    messages.split_at(messages.len() - count.map_or(0, <[u8]>::len))
}

/// Makes each diagnostic of a stage that never saw `source` start with a location there, as editors expect.
pub(super) fn reword(messages: &[u8], source: &Path) -> Vec<u8> {
    let mut reworded = Vec::new();
    for line in lines(messages) {
        // Under planish-cc, only the source can have asked for `optnone`.
        if line.starts_with(b"note: every function is marked `optnone`") {
            continue;
        }
        match str::from_utf8(line).ok().and_then(|line| with_location_first(line, source)) {
            Some(line) => reworded.extend(line.bytes()),
            None => reworded.extend(line),
        }
    }
    reworded
}

fn with_location_first(line: &str, source: &Path) -> Option<String> {
    let (first, rest) = line.split_once(": ")?;
    // That is a position in the bitcode.
    if first.starts_with("<stdin>") {
        return Some(format!("{}: {rest}", source.display()));
    }
    if !["error", "remark", "warning"].contains(&first) {
        return None;
    }
    let (location, message) = rest.split_once(": ")?;
    if location == NO_LOCATION {
        return Some(format!("{}: {first}: {message}", source.display()));
    }
    let (_, column) = location.rsplit_once(':')?;
    column.parse::<u32>().is_ok().then(|| format!("{location}: {first}: {message}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_location_comes_first() {
        for (printed, expected) in [
            ("remark: a.h:3:14: f: inlined\nmore\n", "a.h:3:14: remark: f: inlined\nmore\n"),
            ("warning: <unknown>:0:0: too large\n", "a.c: warning: too large\n"),
            ("<stdin>:2:56: error: no\n", "a.c: error: no\n"),
            ("warning: no place: here\n", "warning: no place: here\n"),
        ] {
            assert_eq!(reword(printed.as_bytes(), Path::new("a.c")), expected.as_bytes());
        }
    }

    #[test]
    fn only_the_same_diagnostics_lend_their_locations() {
        let wrapped = "\x1b[1ma.c:2:1: \x1b[0;1;35mwarning: \x1b[0mone\n      two [-Wx]\n";
        let included =
            "In file included from a.c:1:\na.h:2:1: warning: hi [-Winline-asm]\n  2 | asm\nb:1: note: here\n";
        let assembler =
            "<inline asm>:1:2: warning: hi\n  .warning\nwarning: cannot compile inline asm [-Winline-asm]\n";
        for (backend, from_clang, expected) in [
            ("<stdin>:9: warning: one two [-Wx]\n", wrapped, wrapped),
            (assembler, included, included),
            ("<inline asm>:1:2: warning: turned off\n  .warning\n", "", ""),
            ("<stdin>:9: warning: one more\n", "a.c:2: warning: one\n", "a.c: warning: one more\n"),
            ("<stdin>:9: warning: x\n", "a.c:2: warning: x\na.c:3: warning: x\n", "a.c: warning: x\n"),
            ("<stdin>:9: warning: x\n", "a.c:2: error: x\n", "a.c: warning: x\n"),
        ] {
            let mut ours = Diagnostics::from_backend(backend.as_bytes(), Path::new("a.c"));
            let from_clang = Diagnostics::parse(from_clang.as_bytes());
            ours.take_locations(&from_clang, &from_clang);
            assert_eq!(String::from_utf8(ours.text()).unwrap(), expected);
        }
    }
}
