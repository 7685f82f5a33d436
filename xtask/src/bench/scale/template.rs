//! Modules of any size, from the templates in `tests/scale`.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, bail};

/// IR with parts that repeat.
pub struct Template {
    /// The shape, a slash, and what follows `;;;` in its heading.
    pub name: String,
    text: String,
}

impl Template {
    /// The variants of one shape, each with the declarations that all share.
    pub fn load(shape: &str) -> Result<Vec<Template>> {
        let read = |stem: &str| {
            let path = crate::workspace().join(format!("tests/scale/{stem}.ll"));
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let (common, text) = (read("common")?, read(shape)?);
        let sections = text.split(";;; ").filter_map(|section| section.split_once('\n'));
        Ok(sections
            .map(|(name, text)| Template { name: format!("{shape}/{}", name.trim()), text: common.clone() + text })
            .collect())
    }

    /// The module in which each part repeats `count` times.
    pub fn expand(&self, count: u64) -> Result<String> {
        let (mut out, mut lines) = (String::new(), self.text.lines());
        while let Some(line) = lines.next() {
            let Some(direction) = line.strip_prefix(";; repeat") else {
                Step { index: 0, count }.fill(line, &mut out)?;
                continue;
            };
            let part: Vec<&str> = lines.by_ref().take_while(|&line| line != ";; end").collect();
            for turn in 0..count {
                let index = if direction == " backwards" { count - 1 - turn } else { turn };
                part.iter().try_for_each(|line| Step { index, count }.fill(line, &mut out))?;
            }
        }
        Ok(out)
    }
}

/// One repetition.
#[derive(Clone, Copy)]
struct Step {
    index: u64,
    count: u64,
}

impl Step {
    /// Writes `line` with a number in place of each `$i` or `$(i*4+n)`.
    fn fill(self, line: &str, out: &mut String) -> Result<()> {
        let mut pieces = line.split('$');
        out.extend(pieces.next());
        for piece in pieces {
            let parts = piece.strip_prefix('(').map_or(piece.split_at_checked(1), |inner| inner.split_once(')'));
            let (formula, rest) = parts.with_context(|| format!("a formula is cut short in `{line}`"))?;
            write!(out, "{}{rest}", self.evaluate(formula)?)?;
        }
        Ok(writeln!(out)?)
    }

    /// Works from left to right, with no precedence.
    fn evaluate(self, formula: &str) -> Result<u64> {
        let Some(at) = formula.rfind(['+', '-', '*', '%']) else { return self.term(formula) };
        let (left, right) = (self.evaluate(&formula[..at])?, self.term(&formula[at + 1..])?);
        let result = match &formula[at..=at] {
            "+" => left.checked_add(right),
            "-" => left.checked_sub(right),
            "*" => left.checked_mul(right),
            _ => left.checked_rem(right),
        };
        result.with_context(|| format!("`{formula}` is out of range"))
    }

    fn term(self, term: &str) -> Result<u64> {
        Ok(match term {
            "i" => self.index,
            "j" => self.index + 1,
            "n" => self.count,
            // The factor is odd, so no two steps get the same number.
            "r" => (self.index + 1) * 2_654_435_761 % (1 << 31),
            _ if let Ok(number) = term.parse() => number,
            _ => bail!("`{term}` is not a number, `i`, `j`, `n` or `r`"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(text: &str) -> Result<String> {
        Template { name: String::new(), text: text.into() }.expand(2)
    }

    #[test]
    fn repeats_parts_and_works_out_formulas() {
        let text = "n=$n\n;; repeat\n$i,$j\n;; end\n;; repeat backwards\n$(i+1*10-n%11).\n;; end\n";
        assert_eq!(expand(text).unwrap(), "n=2\n0,1\n1,2\n7.\n8.\n");
        assert!(["$x", "$(i", "$(i-1)", "$"].iter().all(|text| expand(text).is_err()));
    }
}
