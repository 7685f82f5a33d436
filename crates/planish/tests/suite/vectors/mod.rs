//! Random straight code and vector code, optimized under `-check-each`. `PLANISH_PROGRAMS` sets how many functions.

mod isomorphic;
mod lanes;

use std::fmt::Write;

use fastrand::Rng;

use crate::support::planish;

/// A function being written.
struct Function {
    rng: Rng,
    text: String,
    values: usize,
}

impl Function {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "  {line}").unwrap();
    }

    /// Adds an instruction, and gives its name.
    fn value(&mut self, instruction: &str) -> String {
        self.values += 1;
        self.line(&format!("%v{} = {instruction}", self.values));
        format!("%v{}", self.values)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }
}

/// Checks `passes` on the functions that `write` makes from each seed. `statistic` must count at least a third as many.
fn check(triple: &str, passes: &str, statistic: &str, write: fn(&mut Function, u64)) {
    let count: u64 = std::env::var("PLANISH_PROGRAMS").map_or(12, |count| count.parse().unwrap());
    let mut module = format!("target triple = \"{triple}\"\ndeclare void @use(...)\n");
    for seed in 0..count {
        let mut function = Function { rng: Rng::with_seed(seed), text: module, values: 0 };
        write(&mut function, seed);
        module = function.text;
    }
    let run = planish(&[&format!("-passes={passes}"), "-check-each", "-stats", "-disable-output"], module).succeeds();
    let line = run.stderr.lines().find(|line| line.contains(statistic)).unwrap_or_else(|| panic!("{}", run.stderr));
    let done: u64 = line.split_whitespace().next().unwrap().parse().unwrap();
    assert!(3 * done >= count, "{}", run.stderr);
}

#[test]
fn straight_code_keeps_its_meaning_in_vectors() {
    check("x86_64-unknown-linux-gnu", "slp-vectorizer,instcombine", "trees vectorized", isomorphic::write);
}

#[test]
fn lanes_stay_where_they_belong_in_either_byte_order() {
    for triple in ["x86_64-unknown-linux-gnu", "aarch64_be-unknown-linux-gnu"] {
        check(triple, "sroa,instcombine", "instructions combined", lanes::write);
    }
}
