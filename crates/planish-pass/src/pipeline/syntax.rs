//! `opt`'s pipeline syntax: `name<parameters>(nested, ...), ...`.

use std::str::FromStr;

use super::PipelineError::{self, Malformed};

/// Deeper than any real pipeline, and shallow enough to recurse over.
pub(super) const MAX_NESTING: usize = 64;

/// One item of a pipeline, before its name is looked up.
pub(super) struct Element<'text> {
    /// The name with its parameters.
    pub(super) spelling: &'text str,
    pub(super) nested: Option<Vec<Element<'text>>>,
}

impl<'text> Element<'text> {
    pub(super) fn name_and_params(&self) -> (&'text str, Params<'text>) {
        let (name, params) =
            self.spelling.strip_suffix('>').and_then(|text| text.split_once('<')).unwrap_or((self.spelling, ""));
        (name, Params(params.split(';').filter(|param| !param.is_empty()).collect()))
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Element<'_>>, PipelineError> {
    let mut rest = text;
    let elements = parse_list(&mut rest, 0)?;
    if rest.is_empty() { Ok(elements) } else { Err(Malformed(format!("unexpected `{rest}` in the pipeline"))) }
}

fn parse_list<'text>(rest: &mut &'text str, depth: usize) -> Result<Vec<Element<'text>>, PipelineError> {
    if depth > MAX_NESTING {
        return Err(Malformed(format!("the pipeline nests more than {MAX_NESTING} deep")));
    }
    let mut elements = Vec::new();
    *rest = rest.trim_start();
    if rest.is_empty() || rest.starts_with(')') {
        return Ok(elements);
    }
    loop {
        let (spelling, after) = rest.split_at(rest.find([',', '(', ')']).unwrap_or(rest.len()));
        let spelling = spelling.trim();
        if spelling.is_empty() {
            return Err(Malformed("a pass name is missing from the pipeline".into()));
        }
        *rest = after;
        let nested = eat(rest, '(').then(|| parse_list(rest, depth + 1)).transpose()?;
        if nested.is_some() && !eat(rest, ')') {
            return Err(Malformed(format!("`{spelling}(` is never closed")));
        }
        elements.push(Element { spelling, nested });
        if !eat(rest, ',') {
            return Ok(elements);
        }
    }
}

fn eat(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).map(|after| *rest = after.trim_start()).is_some()
}

/// The parameters of a pass, as in `name<fast;no-hoist;limit=3>`. Reading one takes it from the list.
#[derive(Default)]
pub struct Params<'text>(Vec<&'text str>);

impl<'text> Params<'text> {
    /// `Some(true)` for `name`, `Some(false)` for `no-name`, `None` if neither is given.
    pub fn switch(&mut self, name: &str) -> Option<bool> {
        let given = self.0.extract_if(.., |param| *param == name || param.strip_prefix("no-") == Some(name));
        given.last().map(|param| param == name)
    }

    /// The value of `name=value`, if it is given.
    pub fn value<T: FromStr>(&mut self, name: &str) -> Result<Option<T>, String> {
        Ok(self.values(name)?.pop())
    }

    /// The values of every `name=value`, in order.
    pub fn values<T: FromStr>(&mut self, name: &str) -> Result<Vec<T>, String> {
        let given = self.0.extract_if(.., |param| param.split_once('=').is_some_and(|(key, _)| key == name));
        given.map(|param| param[name.len() + 1..].parse().map_err(|_| format!("`{param}` has a bad value"))).collect()
    }

    /// The first parameter that is left, whatever it is.
    pub fn positional(&mut self) -> Option<&'text str> {
        (!self.0.is_empty()).then(|| self.0.remove(0))
    }
}
