//! The table's sections, and the shorthand by which one line stands for several rules.

/// The rules whose patterns have one kind of instruction at the root.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    /// That instruction's keyword.
    pub opcode: &'static str,
    text: &'static str,
}

/// The sections of the table. Finding them parses no rule.
pub fn sections() -> impl Iterator<Item = Section> {
    let sections = include_str!("table.rules").split("\n[").skip(1);
    sections.filter_map(|section| section.split_once(']')).map(|(opcode, text)| Section { opcode, text })
}

impl Section {
    /// The text of each rule for [`Rule::parse`](crate::Rule::parse), in the order in which they are tried.
    pub fn rules(self) -> Vec<String> {
        let mut rules = Vec::new();
        for line in self.text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            for alternative in alternatives(line) {
                expand_optional_flags(alternative, &mut rules);
            }
        }
        rules
    }
}

/// The line with the first word of every `{...}`, then with the second, and so on. `{}` repeats the first group.
fn alternatives(line: &str) -> impl Iterator<Item = String> {
    let first_group = line.split(['{', '}']).nth(1).unwrap_or("");
    (0..first_group.split(' ').count()).map(move |choice| {
        let pieces = line.split(['{', '}']).enumerate().map(|(index, piece)| match piece {
            _ if index % 2 == 0 => piece,
            "" => first_group.split(' ').nth(choice).unwrap_or("{}"),
            _ => piece.split(' ').nth(choice).unwrap_or("{}"),
        });
        pieces.collect()
    })
}

/// Adds `rule` with each flag that is marked `?` present throughout, and then absent throughout.
fn expand_optional_flags(rule: String, rules: &mut Vec<String>) {
    let Some(end) = rule.find('?') else { return rules.push(rule) };
    let marked = &rule[rule[..end].rfind(['[', ',']).map_or(0, |before| before + 1)..=end];
    expand_optional_flags(rule.replace(marked, marked.trim_end_matches('?')), rules);
    expand_optional_flags(rule.replace(marked, ""), rules);
}
