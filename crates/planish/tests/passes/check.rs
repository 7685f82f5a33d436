//! The part of FileCheck's language that our tests use, so that they need no LLVM.

use std::collections::HashMap;
use std::ops::Range;

use regex_lite::{Regex, escape};

type Directive<'a> = (&'a str, &'a str);

/// Checks `output` against the directives. Each `CHECK-LABEL` starts a section that the others cannot leave.
pub fn matches(directives: &[Directive<'_>], output: &str) -> Result<(), String> {
    let mut matcher = Matcher::default();
    let (mut start, mut pending) = (0, Vec::new());
    for &(name, pattern) in directives {
        if name != "CHECK-LABEL" {
            pending.push((name, pattern));
            continue;
        }
        let label = matcher.find(pattern, &output[start..])?.ok_or(format!("no match for {name}: {pattern}"))?;
        matcher.section(&std::mem::take(&mut pending), &output[start..start + label.start])?;
        start += label.end;
    }
    matcher.section(&pending, &output[start..])
}

#[derive(Default)]
struct Matcher {
    variables: HashMap<String, String>,
}

impl Matcher {
    fn section(&mut self, directives: &[Directive<'_>], mut rest: &str) -> Result<(), String> {
        let mut forbidden = Vec::new();
        for &(name, pattern) in directives {
            if name == "CHECK-NOT" {
                forbidden.push(pattern);
                continue;
            }
            let found = self.find(pattern, rest)?.ok_or(format!("no match for {name}: {pattern}"))?;
            let skipped = &rest[..found.start];
            match (name, skipped.matches('\n').count()) {
                ("CHECK", _) | ("CHECK-SAME", 0) | ("CHECK-NEXT", 1) => {}
                ("CHECK-SAME" | "CHECK-NEXT", _) => {
                    return Err(format!("the match is on another line for {name}: {pattern}"));
                }
                _ => return Err(format!("unknown directive {name}")),
            }
            self.forbid(&std::mem::take(&mut forbidden), skipped)?;
            rest = &rest[found.end..];
        }
        self.forbid(&forbidden, rest)
    }

    fn forbid(&mut self, patterns: &[&str], text: &str) -> Result<(), String> {
        patterns.iter().try_for_each(|pattern| match self.find(pattern, text)? {
            Some(_) => Err(format!("a match for CHECK-NOT: {pattern}")),
            None => Ok(()),
        })
    }

    fn find(&mut self, pattern: &str, text: &str) -> Result<Option<Range<usize>>, String> {
        let regex = Regex::new(&self.translate(pattern)?).map_err(|error| format!("{error}: {pattern}"))?;
        let Some(found) = regex.captures(text) else { return Ok(None) };
        for name in regex.capture_names().flatten() {
            self.variables.insert(name.into(), found[name].into());
        }
        Ok(found.get(0).map(|whole| whole.range()))
    }

    /// Text is literal, apart from runs of spaces, `{{regex}}`, `[[NAME:regex]]` and `[[NAME]]`.
    fn translate(&self, pattern: &str) -> Result<String, String> {
        let piece = Regex::new(r"\{\{(.+?)\}\}|\[\[(\w+):(.+?)\]\]|\[\[(\w+)\]\]|( +)|.").unwrap();
        let translate = |piece: regex_lite::Captures<'_>| match [1, 2, 3, 4, 5]
            .map(|group| piece.get(group).map(|text| text.as_str()))
        {
            [Some(regex), ..] => Ok(format!("(?m:{regex})")),
            [_, Some(name), Some(regex), ..] => Ok(format!("(?<{name}>{regex})")),
            [.., Some(name), _] => {
                self.variables.get(name).map(|value| escape(value)).ok_or(format!("{name} is not set"))
            }
            [.., Some(_)] => Ok(" +".into()),
            _ => Ok(escape(&piece[0])),
        };
        piece.captures_iter(pattern).map(translate).collect()
    }
}
