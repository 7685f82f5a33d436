//! Checking a rule by trying every input at small widths.

use planish_eval::integer::division_is_undefined;
use planish_ir::Int;

use crate::{Fact, Kind, Operator, Rule, Term};

/// Typings above three bits are tried while they have at most this many inputs.
const MAX_INPUTS: u64 = 4500;

impl Rule {
    /// Checks that the result refines the pattern, for `undef`, poison and every value at small widths, and that
    /// the rule applies to at least one of them. The error shows a counterexample.
    pub fn check_exhaustively(&self) -> Result<(), String> {
        self.check_uses()?;
        let mut applies = false;
        for widths in self.typings(&[1, 2, 3, 4, 5, 6]) {
            let symbols = self.terms.iter().zip(&widths).filter(|(term, _)| term.kind == Kind::Symbol);
            let inputs: u64 = symbols.map(|(term, &width)| term.choices(width)).product();
            let widest = widths[..=self.pattern].iter().copied().max().unwrap_or(1);
            if widest <= 3 || inputs <= MAX_INPUTS || !applies {
                let mut values = Vec::new();
                for input in 0..inputs {
                    applies |= self.try_input(&widths, input, &mut values)?;
                }
            }
        }
        if applies { Ok(()) } else { Err("it never applies".into()) }
    }

    /// Each use of `undef` may see a different value. If the result has just one, the pattern's could all have seen
    /// the same, so what holds for every plain value holds for `undef`.
    fn check_uses(&self) -> Result<(), String> {
        let kind_of = |position: u8| self.terms[usize::from(position)].kind;
        let args = self.terms[self.pattern + 1..=self.result].iter().filter(|term| term.kind != Kind::Width);
        let used: Vec<Kind> = (args.flat_map(Term::args).map(|&arg| self.terms[usize::from(arg)]))
            .filter_map(|term| (matches!(term.kind, Kind::Same(_)) && !term.is_constant).then_some(term.kind))
            .collect();
        let is_defined = |symbol: Kind| {
            self.terms.iter().any(|term| term.kind == Kind::Known(Fact::Defined) && kind_of(term.args[0]) == symbol)
        };
        if used.iter().enumerate().any(|(index, symbol)| used[..index].contains(symbol) && !is_defined(*symbol)) {
            return Err("its result uses twice a value that may be undef".into());
        }
        Ok(())
    }

    /// Whether the rule applies to the input with this number; an error if it does and is wrong.
    fn try_input(&self, widths: &[u32], mut input: u64, values: &mut Vec<Option<Int>>) -> Result<bool, String> {
        values.clear();
        let mut result_traps = false;
        for (position, (term, &width)) in self.terms.iter().zip(widths).enumerate() {
            let value = match term.kind {
                Kind::Symbol => {
                    let choice = input % term.choices(width);
                    input /= term.choices(width);
                    (choice >> width == 0).then(|| Int::new(width, choice))
                }
                Kind::Known(fact) => Some(Int::from_bool(match (fact, term.arg(0, values)) {
                    (Fact::Defined, value) => value.is_some(),
                    (_, None) => true,
                    (Fact::NonNegative, Some(value)) => !value.is_negative(),
                    (Fact::Disjoint, Some(a)) => term.arg(1, values).is_none_or(|b| a.and(b).is_zero()),
                })),
                _ => term.evaluate(width, widths[usize::from(term.args[0])], values),
            };
            if value.is_none() {
                let traps = term.traps(values);
                if term.is_constant || traps && position <= self.pattern {
                    return Ok(false);
                }
                result_traps |= traps;
            }
            values.push(value);
        }
        if !self.guards.iter().all(|&guard| values[guard].as_ref().is_some_and(Int::is_one)) {
            return Ok(false);
        }
        let (before, after) = (&values[self.pattern], &values[self.result]);
        if result_traps || before.is_some() && before != after {
            let symbols = self.terms.iter().zip(&*values).filter(|(term, _)| term.kind == Kind::Symbol);
            let show = |value: &Option<Int>| value.as_ref().map_or("poison".into(), |v| format!("i{} {v}", v.width()));
            let inputs: Vec<String> = symbols.map(|(_, value)| show(value)).collect();
            let after = if result_traps { "undefined behaviour".into() } else { show(after) };
            return Err(format!("for ({}), {} becomes {after}", inputs.join(", "), show(before)));
        }
        Ok(before.is_some())
    }
}

impl Term {
    /// How many values a symbol can have. The last is poison, unless it is a constant.
    fn choices(&self, width: u32) -> u64 {
        (1 << width) + u64::from(!self.is_constant)
    }

    fn arg<'a>(&self, index: usize, values: &'a [Option<Int>]) -> Option<&'a Int> {
        values[usize::from(self.args[index])].as_ref()
    }

    /// Whether it is a division with undefined behaviour.
    fn traps(&self, values: &[Option<Int>]) -> bool {
        let Kind::Apply(Operator::Binary(op)) = self.kind else { return false };
        op.is_division() && division_is_undefined(op, self.arg(0, values), self.arg(1, values))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Kind, Operator, Rule, sections};

    fn check(rule: &str) -> Result<(), String> {
        Rule::parse(rule)?.check_exhaustively()
    }

    #[test]
    fn every_rule_is_a_refinement() {
        let rules = sections().flat_map(|section| section.rules());
        let wrong: Vec<_> = rules.filter_map(|rule| Some(format!("{rule}: {}", check(&rule).err()?))).collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    #[test]
    fn every_rule_is_in_the_section_of_its_root() {
        for section in sections() {
            for text in section.rules() {
                let rule = Rule::parse(&text).unwrap();
                let opcode = match rule.terms[rule.pattern].kind {
                    Kind::Apply(Operator::Binary(op)) => op.keyword(),
                    Kind::Apply(Operator::Cast(op)) => op.keyword(),
                    Kind::Apply(Operator::Compare(_)) => "icmp",
                    Kind::Apply(Operator::Select) => "select",
                    Kind::Apply(Operator::Call(_)) => "call",
                    _ => "",
                };
                assert_eq!(opcode, section.opcode, "{text}");
            }
        }
    }

    #[test]
    fn wrong_rules_are_rejected() {
        for (rule, reason) in [
            ("x /s 2 => x >>s 1", "becomes i"),
            ("x - C => x +[nsw] (0 - C)", "becomes poison"),
            ("select(c, x, 0) => c & x", "becomes poison"),
            ("select(c, x, 0) => x /u zext(c)", "undefined behaviour"),
            ("x * 2 => x + x", "undef"),
            ("x + C => x if C != C", "never applies"),
            ("x + y => z", "unknown name"),
        ] {
            let error = check(rule).expect_err(rule);
            assert!(error.contains(reason), "{rule}: {error}");
        }
    }
}
