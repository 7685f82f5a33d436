//! Making the diagnostics of a program that never saw the source read as clang's.

use std::path::Path;

use super::lines;

const NO_LOCATION: &str = "<unknown>:0:0";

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
}
