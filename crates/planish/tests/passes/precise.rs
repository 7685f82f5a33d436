//! Expectations that are generated: the whole result for each global, in comments below its definition.

use regex_lite::Regex;

/// What starts each generated line.
const MARK: &str = ";>";

/// `source` with its generated lines replaced by how `output` differs from `input`, which is `source` as printed.
pub fn with_results(source: &str, input: &str, output: &str) -> String {
    let (before, after) = (globals(input), globals(output));
    let text_in = |module: &[(String, String)], name: &str| {
        module.iter().find(|(known, _)| known == name).map(|(_, text)| text.clone())
    };
    let commented = |text: &str| text.lines().map(|line| format!("{MARK} {line}\n")).collect::<String>();

    let (mut result, mut current) = (String::new(), None);
    for line in source.lines().filter(|line| !line.starts_with(MARK)) {
        result += &format!("{line}\n");
        current = defined_name(line).or(current);
        let is_function_end = line == "}";
        let is_one_line = line.starts_with('@') || line.starts_with("declare ");
        let Some(name) = current.take_if(|_| is_function_end || is_one_line) else { continue };
        result += &match text_in(&after, &name) {
            None => commented("erased"),
            Some(text) if Some(&text) != text_in(&before, &name).as_ref() => commented(&text),
            Some(_) if is_function_end => commented("unchanged"),
            Some(_) => String::new(),
        };
    }
    for (_, text) in after.iter().filter(|(name, _)| text_in(&before, name).is_none()) {
        result += &commented(text);
    }
    result
}

fn defined_name(line: &str) -> Option<String> {
    let definition = Regex::new(r#"^(?:define [^@]*|declare [^@]*|)(@(?:"[^"]*"|[-\w$.]+))"#).unwrap();
    Some(definition.captures(line)?[1].into())
}

/// The name and text of each global of a printed module. Attribute groups are written out, and metadata is not
/// numbered, so that a change to one function leaves the text of the others alone.
fn globals(module: &str) -> Vec<(String, String)> {
    let incidental = Regex::new(r"#\d+|!\d+| *; preds = .*").unwrap();
    let group = |number: &str| {
        let start = format!("attributes {number} = {{ ");
        module.lines().find_map(|line| line.strip_prefix(&start)?.strip_suffix(" }"))
    };
    let steady = |found: &regex_lite::Captures<'_>| match &found[0] {
        number if number.starts_with('#') => group(number).unwrap_or(number).to_owned(),
        number if number.starts_with('!') => "!N".into(),
        _ => String::new(),
    };

    let (mut globals, mut is_in_body) = (Vec::<(String, String)>::new(), false);
    for line in module.lines().filter(|line| !line.is_empty()) {
        let line = incidental.replace_all(line, steady);
        if let Some(name) = defined_name(&line) {
            is_in_body = line.starts_with("define");
            globals.push((name, format!("{line}\n")));
        } else if let Some((_, text)) = globals.last_mut().filter(|_| is_in_body) {
            is_in_body = line != "}";
            *text += &format!("{line}\n");
        }
    }
    globals
}
