//! Markdown tables of ratios.

use std::fmt;

/// A ratio, with the two measurements behind it.
pub struct Ratio {
    /// That of its column.
    pub heading: &'static str,
    numerator: f64,
    denominator: f64,
    unit: Unit,
}

/// What a measurement counts.
#[derive(Clone, Copy)]
pub enum Unit {
    /// Time.
    Seconds,
    /// A short time.
    Nanoseconds,
    /// Memory.
    Megabytes,
    /// Code.
    Kilobytes,
    /// A number of these.
    Count(&'static str),
}

impl Ratio {
    /// How many times as fast the first of two runs was.
    pub fn speedup(heading: &'static str, [ours, theirs]: [f64; 2]) -> Ratio {
        Ratio { heading, numerator: theirs, denominator: ours, unit: Unit::Seconds }
    }

    /// The first of two measurements as a share of the second.
    pub fn share(heading: &'static str, unit: Unit, [ours, theirs]: [f64; 2]) -> Ratio {
        Ratio { heading, numerator: ours, denominator: theirs, unit }
    }

    /// The ratio itself.
    pub fn value(&self) -> f64 {
        self.numerator / self.denominator
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (digits, unit) = match self.unit {
            Unit::Seconds => (3, "s"),
            Unit::Nanoseconds => (0, "ns"),
            Unit::Megabytes => (0, "MB"),
            Unit::Kilobytes => (0, "kB"),
            Unit::Count(things) => (0, things),
        };
        write!(out, "{:.2} ({:.digits$} / {:.digits$} {unit})", self.value(), self.numerator, self.denominator)
    }
}

/// A named row per program, all with the same columns. It displays with a last row of geometric means.
pub struct Table(pub Vec<(String, Vec<Ratio>)>);

/// The most that the ratios in a table's first column may be.
#[derive(Clone, Copy)]
pub struct Limits {
    /// For their geometric mean.
    pub mean: f64,
    /// For each of them.
    pub worst: f64,
}

impl Table {
    /// Prints the table with its worst row. Says how its first column exceeds `limits`, if it does.
    pub fn print_against(&self, limits: Limits) -> Option<String> {
        let ratios = || self.0.iter().map(|(name, ratios)| (name, ratios[0].value()));
        let (name, worst) = ratios().max_by(|a, b| a.1.total_cmp(&b.1))?;
        println!("{self}| **Worst** | **{worst:.2}** ({name}) |\n");

        let mean = geometric_mean(ratios().map(|(_, ratio)| ratio));
        let over: Vec<_> = ratios().filter(|&(_, ratio)| ratio > limits.worst).map(|(name, _)| name.as_str()).collect();
        let mut misses = Vec::new();
        misses.extend((mean > limits.mean).then(|| format!("the mean, {mean:.3}, is above {}", limits.mean)));
        misses.extend((!over.is_empty()).then(|| format!("above {} are {}", limits.worst, over.join(", "))));
        (!misses.is_empty()).then(|| format!("{}: {}", self.0[0].1[0].heading.to_lowercase(), misses.join("; ")))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Table(rows) = self;
        let Some((_, columns)) = rows.first() else { return Ok(()) };
        let mut line = |name: &str, cell: &dyn Fn(usize) -> String| {
            writeln!(out, "| {name} | {} |", (0..columns.len()).map(cell).collect::<Vec<_>>().join(" | "))
        };
        line("Program", &|column| columns[column].heading.into())?;
        line("---", &|_| "---".into())?;
        for (name, ratios) in rows {
            line(name, &|column| ratios[column].to_string())?;
        }
        line("**Geometric mean**", &|column| {
            format!("**{:.2}**", geometric_mean(rows.iter().map(|(_, ratios)| ratios[column].value())))
        })
    }
}

/// The mean that suits ratios.
pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_with_geometric_means() {
        let row = |name: &str, theirs| {
            let memory = Ratio::share("Memory", Unit::Megabytes, [1.0, theirs]);
            (name.into(), vec![Ratio::speedup("Speed-up", [1.0, theirs]), memory])
        };
        assert_eq!(
            Table(vec![row("a", 2.0), row("b", 8.0)]).to_string(),
            "| Program | Speed-up | Memory |\n\
             | --- | --- | --- |\n\
             | a | 2.00 (2.000 / 1.000 s) | 0.50 (1 / 2 MB) |\n\
             | b | 8.00 (8.000 / 1.000 s) | 0.12 (1 / 8 MB) |\n\
             | **Geometric mean** | **4.00** | **0.25** |\n"
        );
    }
}
