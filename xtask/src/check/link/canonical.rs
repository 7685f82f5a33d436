//! Comparing two modules' text up to the order of their parts, and to names that a linker is free to choose.
//!
//! The parts (types, comdats, globals, attribute groups and metadata nodes) and their references form a graph. Each part
//! is coloured by its text without the references, and then again and again by its colour and those of the parts that it
//! refers to. Equal modules have each colour equally often.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use bstr::ByteSlice;

use crate::cache::digest;

struct Part<'a> {
    text: &'a [u8],
    colour: u64,
    references: Vec<usize>,
}

/// Requires the same module, apart from order, the suffixes of local names, and the names of structs.
pub fn same_up_to_order(got: &[u8], want: &[u8]) -> Result<()> {
    let mut sides = [parts(got), parts(want)];
    let mut colour_count = 0;
    loop {
        let mut balance = HashMap::<u64, i64>::new();
        for (parts, weight) in sides.iter().zip([1, -1]) {
            parts.iter().for_each(|part| *balance.entry(part.colour).or_default() += weight);
        }
        let surplus = |side: usize, sign: i64| sides[side].iter().find(|part| balance[&part.colour].signum() == sign);
        let differing = [surplus(0, 1), surplus(1, -1)];
        if differing.iter().any(Option::is_some) {
            let [got, want] =
                differing.map(|part| part.map_or(&b"nothing"[..], |part| &part.text[..part.text.len().min(600)]));
            bail!("only Planish has:\n{}\nonly llvm-link has:\n{}", got.as_bstr(), want.as_bstr());
        }
        if std::mem::replace(&mut colour_count, balance.len()) == balance.len() {
            return Ok(());
        }
        sides.iter_mut().for_each(|parts| refine(parts));
    }
}

fn refine(parts: &mut [Part]) {
    let old: Vec<u64> = parts.iter().map(|part| part.colour).collect();
    for part in parts {
        part.colour = digest((part.colour, part.references.iter().map(|&index| old[index]).collect::<Vec<_>>()));
    }
}

fn parts(module: &[u8]) -> Vec<Part<'_>> {
    let (mut texts, mut rest) = (Vec::new(), module);
    while !rest.is_empty() {
        let end =
            if rest.starts_with(b"define ") { rest.find("\n}\n").map(|at| at + 2) } else { rest.find_byte(b'\n') };
        let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
        texts.extend((!text.is_empty() && !text.starts_with(b";")).then_some(text));
        rest = after.get(1..).unwrap_or_default();
    }
    // The lines of module assembly are one part, since their order matters.
    let asm = digest(texts.iter().filter(|text| text.starts_with(b"module asm")).collect::<Vec<_>>());
    let index_of: HashMap<&[u8], usize> =
        texts.iter().zip(0..).filter_map(|(text, index)| Some((name_of(text)?, index))).collect();
    let mut parts: Vec<Part> = texts.iter().map(|text| read_part(text, &index_of)).collect();
    parts.push(Part { text: b"module asm, in its order", colour: asm, references: Vec::new() });
    parts
}

/// The name that `text` defines, with its sigil.
fn name_of(text: &[u8]) -> Option<&[u8]> {
    let is_function = text.starts_with(b"define ") || text.starts_with(b"declare ");
    let name = match tokens(text).next()? {
        _ if is_function => tokens(text).find(|token| token.starts_with(b"@"))?,
        b"attributes" => tokens(text).find(|token| token.starts_with(b"#"))?,
        first => first,
    };
    b"@%$#!".contains(&name[0]).then_some(name)
}

fn read_part<'a>(text: &'a [u8], index_of: &HashMap<&[u8], usize>) -> Part<'a> {
    let (name, header) = (name_of(text), text.lines().next().unwrap_or_default());
    let linkages: HashSet<&[u8]> = tokens(header).take(5).collect();
    let is_local = ["internal", "private", "available_externally"].iter().any(|it| linkages.contains(it.as_bytes()));
    let (mut spelling, mut references) = (Vec::new(), Vec::new());
    let mut tokens = tokens(text).filter(|token| !token.starts_with(b";") && *token != b" ").peekable();
    while let Some(token) = tokens.next() {
        // In a body, `%0` is a value.
        let is_value =
            text.starts_with(b"define ") && token.starts_with(b"%") && token[1..].iter().all(u8::is_ascii_digit);
        match index_of.get(token).filter(|_| !is_value) {
            Some(&index) => references.push(index),
            // A comdat's name is left out where it is that of the global.
            None if token == b"comdat" && tokens.peek() != Some(&&b"("[..]) && !text.starts_with(b"$") => {
                references.extend(name.and_then(|name| index_of.get(&[b"$", &name[1..]].concat()[..])));
                spelling.extend(b"comdat ( $ ) ");
                continue;
            }
            None => {
                spelling.extend(token.iter().chain(b" "));
                continue;
            }
        }
        spelling.extend([token[0], b' ']);
    }
    let fixed_name = name.map(|name| match name {
        [b'%' | b'#', ..] | [b'!', b'0'..=b'9', ..] => &[],
        [b'@', ..] if is_local => without_suffixes(name),
        _ => name,
    });
    Part { text, colour: digest((fixed_name, spelling)), references }
}

fn without_suffixes(name: &[u8]) -> &[u8] {
    let mut name = name.strip_suffix(b"\"").unwrap_or(name);
    while let Some((stem, _)) =
        name.rsplit_once_str(".").filter(|(_, end)| !end.is_empty() && end.iter().all(u8::is_ascii_digit))
    {
        name = stem;
    }
    if name[1..].iter().all(u8::is_ascii_digit) { b"@" } else { name }
}

/// Names with their sigils, words, strings, comments, and single bytes.
fn tokens(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte);
    std::iter::from_fn(move || {
        let sigil = usize::from(b"@%$#!".contains(text.first()?));
        let len = match &text[sigil..] {
            [b'"', string @ ..] => sigil + string.find_byte(b'"').map_or(1, |end| end + 2),
            [b';', ..] if sigil == 0 => text.find_byte(b'\n').unwrap_or(text.len()),
            rest => (sigil + rest.iter().take_while(|byte| is_in_word(byte)).count()).max(1),
        };
        text.split_off(..len)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "%a = type { i8 }\n$c = comdat any\n@c = internal global %a zeroinitializer, comdat\n\
        @d = internal global i8 1\n@p = global [2 x ptr] [ptr @c, ptr @d], !k !0\n!0 = !{!1}\n!1 = !{i8 1}\n";

    fn is_same(edits: &[(&str, &str)]) -> bool {
        let edited = edits.iter().fold(MODULE.to_owned(), |text, (old, new)| text.replace(old, new));
        same_up_to_order(edited.as_bytes(), MODULE.as_bytes()).is_ok()
    }

    #[test]
    fn ignores_order_and_the_names_that_a_linker_chooses() {
        assert!(is_same(&[("%a", "%b.1"), ("@d", "@d.7"), ("!1", "!5"), ("@c", "@c.2"), (", comdat", ", comdat($c)")]));
        assert!(is_same(&[("%a = type { i8 }\n", ""), ("!0 = ", "%a = type { i8 }\n!0 = ")]));
    }

    #[test]
    fn sees_every_other_difference() {
        for edit in [
            ("@p", "@p.1"),
            ("@d", "@e"),
            ("{ i8 }", "{ i9 }"),
            (", comdat", ""),
            ("ptr @c, ptr @d", "ptr @d, ptr @c"),
            ("!0 = !{!1}", "!0 = !{!0}"),
            ("!1 = ", "!2 = !{i8 1}\n!1 = "),
        ] {
            assert!(!is_same(&[edit]), "{edit:?}");
        }
    }
}
