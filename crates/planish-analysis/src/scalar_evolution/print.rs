//! Expressions and counts as text.

use std::fmt::{self, Write};

use planish_ir::{BinOp, Value};

use super::{Atom, Expr, Induction};

impl Expr {
    /// The expression as a formula such as `4 * zext(%n) - 4`, with each value spelt by `name`.
    pub fn to_text(&self, name: &dyn Fn(Value) -> String) -> String {
        let operand = |expr: &Self| match expr.as_atom().is_some() || expr.as_u64().is_some() {
            true => expr.to_text(name),
            false => format!("({})", expr.to_text(name)),
        };
        let atom = |atom: &Atom| match atom {
            Atom::Value(value) => name(*value),
            Atom::Cast(op, source) => format!("{}({})", op.keyword(), source.to_text(name)),
            Atom::Binary(BinOp::Mul, pair) => format!("{} * {}", operand(&pair[0]), operand(&pair[1])),
            Atom::Binary(_, pair) => format!("udiv({}, {})", pair[0].to_text(name), pair[1].to_text(name)),
            Atom::Extremum(kind, pair) => {
                let (sign, which) = (if kind.signed { 's' } else { 'u' }, if kind.greatest { "max" } else { "min" });
                format!("{sign}{which}({}, {})", pair[0].to_text(name), pair[1].to_text(name))
            }
            Atom::Frozen(source) => format!("freeze({})", source.to_text(name)),
        };
        let term = |(part, factor): (&Atom, i64)| match factor.unsigned_abs() {
            1 => (factor < 0, atom(part)),
            size => (factor < 0, format!("{size} * {}", atom(part))),
        };
        let constant = (self.offset() != 0 || self.is_zero())
            .then(|| (self.offset() < 0, self.offset().unsigned_abs().to_string()));
        let parts =
            self.base().map(|base| (false, name(base))).into_iter().chain(self.terms().map(term)).chain(constant);
        parts.fold(String::new(), |text, (is_negative, part)| {
            let sign = [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(is_negative)];
            text + sign + &part
        })
    }
}

impl Induction<'_> {
    /// Writes the loop's counts and recurrences, a line each, with each value and block spelt by `name`.
    pub fn describe(&self, out: &mut dyn Write, name: &dyn Fn(Value) -> String) -> fmt::Result {
        let body = self.body;
        for exit in self.exits() {
            let (source, count) = (name(exit.source.into()), exit.count.to_text(name));
            writeln!(out, "  {source} exits {} iteration {count}", if exit.is_exact { "in" } else { "by" })?;
        }
        let count = self.backedge_count().map_or_else(|| "unknown".to_owned(), |count| count.to_text(name));
        write!(out, "  backedges taken: {count}")?;
        self.max_backedge_count().map_or(Ok(()), |max| write!(out, ", at most {max}"))?;
        out.write_char('\n')?;
        let is_own = |&&block: &&_| self.loops.loop_of(body, block) == Some(self.of);
        for inst in self.loops.blocks(body, self.of).iter().filter(is_own).flat_map(|&block| body.insts(block)) {
            let Some(moving) = self.recurrence(inst).filter(|moving| !moving.step.is_zero()) else { continue };
            let (start, step) = (moving.start.to_text(name), moving.step.to_text(name));
            write!(out, "  {}: from {start} by {step}", name(inst.into()))?;
            for (signed, claim) in [(false, ", no unsigned wrap"), (true, ", no signed wrap")] {
                out.write_str(if self.never_wraps(inst, signed) { claim } else { "" })?;
            }
            out.write_char('\n')?;
        }
        Ok(())
    }
}
