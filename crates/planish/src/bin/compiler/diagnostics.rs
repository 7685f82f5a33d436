//! Making the messages of three stages read as those of one compiler.

use std::path::Path;

use super::lines;

const NOWHERE: &str = "<unknown>:0:0";

/// Splits off a last line such as "2 warnings generated."
pub(super) fn split_count(messages: &[u8]) -> (&[u8], &[u8]) {
    let count = lines(messages).next_back().filter(|line| line.ends_with(b" generated.\n"));
    messages.split_at(messages.len() - count.map_or(0, <[u8]>::len))
}

/// The `messages` of a stage that never saw `source`. Each then starts with its place, so that editors can go there.
pub(super) fn reword(messages: &[u8], source: &Path) -> Vec<u8> {
    // Here, only the source can have asked for that.
    let is_about_optnone = |line: &[u8]| line.starts_with(b"note: every function is marked `optnone`");
    let reword = |line: &[u8]| {
        str::from_utf8(line).ok().and_then(|line| place_first(line, source)).map_or(line.into(), String::into_bytes)
    };
    lines(messages).filter(|line| !is_about_optnone(line)).flat_map(reword).collect()
}

fn place_first(line: &str, source: &Path) -> Option<String> {
    let (kind, rest) = line.split_once(": ").filter(|(kind, _)| ["remark", "warning"].contains(kind))?;
    let (place, text) = rest.split_once(": ")?;
    match place {
        NOWHERE => Some(format!("{}: {kind}: {text}", source.display())),
        _ => place.rsplit_once(':')?.1.parse::<u32>().is_ok().then(|| format!("{place}: {kind}: {text}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_comes_first() {
        for (said, expected) in [
            ("remark: a.h:3:14: f: inlined\nmore\n", "a.h:3:14: remark: f: inlined\nmore\n"),
            ("warning: <unknown>:0:0: too large\n", "a.c: warning: too large\n"),
            ("warning: no place: here\n", "warning: no place: here\n"),
        ] {
            assert_eq!(reword(said.as_bytes(), Path::new("a.c")), expected.as_bytes());
        }
    }
}
