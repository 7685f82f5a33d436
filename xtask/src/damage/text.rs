//! What a careless edit or a faulty generator does to text. Much of it still parses, and so reaches the passes.

use fastrand::Rng;

use super::other_number;

/// Without the lines that are only a comment, where damage would do nothing.
pub(super) fn without_comments(file: &[u8]) -> String {
    String::from_utf8_lossy(file).split_inclusive('\n').filter(|line| !line.trim_start().starts_with(';')).collect()
}

pub(super) fn damage(original: &str, rng: &mut Rng) -> String {
    (0..rng.u8(1..=2)).fold(original.into(), |text, _| match rng.u8(..4) {
        _ if text.is_empty() => text,
        0 => move_lines(&text, rng),
        _ => change_tokens(&text, rng),
    })
}

fn move_lines(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let one = rng.usize(..lines.len());
    let other = nearby(one, 4, lines.len(), rng);
    match rng.u8(..3) {
        0 => drop(lines.remove(one)),
        1 => lines.insert(other, lines[one]),
        _ => lines.swap(one, other),
    }
    lines.join("\n")
}

/// Tokens of one class can often stand for each other.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Number,
    IntType,
    /// A name, by its sigil.
    Name(char),
    Keyword,
    Mark,
}

fn class(token: &str) -> Class {
    match token.chars().next() {
        _ if token.parse::<i128>().is_ok() => Class::Number,
        Some('i') if token[1..].parse::<u32>().is_ok() => Class::IntType,
        Some(sigil @ ('%' | '@' | '!' | '#')) => Class::Name(sigil),
        Some(first) if first.is_alphabetic() => Class::Keyword,
        _ => Class::Mark,
    }
}

fn change_tokens(text: &str, rng: &mut Rng) -> String {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"%@!#$._-".contains(byte);
    let pieces = text.as_bytes().chunk_by(|a, b| is_in_word(a) && is_in_word(b));
    let mut tokens: Vec<String> = pieces.map(|piece| String::from_utf8_lossy(piece).into()).collect();

    let classes = [Class::Number, Class::Number, Class::IntType, Class::Name('%'), Class::Name('@'), Class::Name('!')];
    let wanted = rng.choice([&classes[..], &[Class::Keyword, Class::Mark]].concat()).expect("there are classes");
    let places: Vec<usize> =
        (0..tokens.len()).filter(|&at| class(&tokens[at]) == wanted && tokens[at] != " ").collect();
    if places.is_empty() {
        return move_lines(text, rng);
    }
    let chosen = rng.usize(..places.len());
    let (one, other) = (places[chosen], places[nearby(chosen, 12, places.len(), rng)]);
    let old = tokens[one].clone();
    match (wanted, rng.u8(..4)) {
        (Class::Number, everywhere) => {
            let new = (other_number(old.parse().unwrap_or(0), rng) as i64).to_string();
            tokens[one].clone_from(&new);
            tokens
                .iter_mut()
                .filter(|token| everywhere == 0 && **token == old)
                .for_each(|token| token.clone_from(&new));
        }
        // A width must change everywhere for the types to agree.
        (Class::IntType, 1..) => {
            let new = format!("i{}", [1, 2, 7, 8, 24, 33, 64, 65, 128, 1000][rng.usize(..10)]);
            tokens.iter_mut().filter(|token| **token == old).for_each(|token| token.clone_from(&new));
        }
        (Class::Name('%' | '@'), 0) => tokens[one] = ["undef", "poison", "zeroinitializer"][rng.usize(..3)].into(),
        (_, 0) => tokens[one].clear(),
        (_, 1) => tokens.swap(one, other),
        _ => tokens[one] = tokens[other].clone(),
    }
    tokens.concat()
}

/// An index below `len` that is at most `reach` from `index`.
fn nearby(index: usize, reach: usize, len: usize, rng: &mut Rng) -> usize {
    rng.usize(index.saturating_sub(reach)..len.min(index + reach + 1))
}
