//! Huge functions, in the shapes that make careless algorithms quadratic.

use std::fmt::{self, Write};

use clap::ValueEnum;

/// A family of control-flow graphs.
#[derive(Clone, Copy, ValueEnum)]
pub enum Shape {
    /// A chain of if-then-else
    Diamonds,
    /// Loops one after another
    Loops,
    /// Loops one inside another
    Nest,
    /// One switch, whose cases meet at one phi
    Switch,
    /// Two chains with a rung from each block of one to the other, so that frontiers are quadratic
    Ladder,
    /// A chain of small switches, each of which may return, jump to a common exit or loop for ever
    Exits,
    /// A chain of cycles that each have two entries
    Irreducible,
}

impl Shape {
    /// A module with one function of about `blocks` blocks.
    pub fn module(self, blocks: usize) -> Result<String, fmt::Error> {
        let (blocks_per_step, write): (_, fn(&mut String, usize) -> fmt::Result) = match self {
            Self::Diamonds => (3, diamonds),
            Self::Loops => (2, loops),
            Self::Nest => (2, nest),
            Self::Switch => (1, switch),
            Self::Ladder => (2, ladder),
            Self::Exits => (3, exits),
            Self::Irreducible => (3, irreducible),
        };
        let mut text = String::from("declare i1 @next(i32)\ndefine i32 @f(i32 %v0) {\nentry:\n  br label %s0\n");
        write(&mut text, blocks / blocks_per_step)?;
        Ok(text + "}\n")
    }
}

/// Each step's number and the next one's. By convention, step `i` starts at block `%s{i}` with the value `%v{i}`.
fn numbered(steps: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    (0..steps).map(|i| (i, i + 1))
}

/// Ends `block` with a branch on `value` that no analysis can predict.
fn branch(out: &mut String, block: &str, value: &str, [yes, no]: [&str; 2]) -> fmt::Result {
    writeln!(out, "  %{block}.c = call i1 @next(i32 %{value})\n  br i1 %{block}.c, label %{yes}, label %{no}")
}

fn diamonds(out: &mut String, steps: usize) -> fmt::Result {
    writeln!(out, "s0:")?;
    for (i, j) in numbered(steps) {
        branch(out, &format!("s{i}"), &format!("v{i}"), [&format!("a{i}"), &format!("b{i}")])?;
        writeln!(out, "a{i}:\n  %x{i} = add i32 %v{i}, {j}\n  br label %s{j}\nb{i}:\n  br label %s{j}")?;
        writeln!(out, "s{j}:\n  %v{j} = phi i32 [ %x{i}, %a{i} ], [ %v{i}, %b{i} ]")?;
    }
    writeln!(out, "  ret i32 %v{steps}")
}

fn loops(out: &mut String, steps: usize) -> fmt::Result {
    for (i, j) in numbered(steps) {
        writeln!(out, "s{i}:\n  br label %h{i}\nh{i}:\n  %x{i} = phi i32 [ %v{i}, %s{i} ], [ %v{j}, %h{i} ]")?;
        writeln!(out, "  %v{j} = add i32 %x{i}, {j}")?;
        branch(out, &format!("h{i}"), &format!("v{j}"), [&format!("h{i}"), &format!("s{j}")])?;
    }
    writeln!(out, "s{steps}:\n  ret i32 %v{steps}")
}

fn nest(out: &mut String, steps: usize) -> fmt::Result {
    for (i, j) in numbered(steps) {
        let above = if i == 0 { "entry".to_owned() } else { format!("s{}", i - 1) };
        writeln!(out, "s{i}:\n  %v{j} = phi i32 [ %v{i}, %{above} ], [ %x{j}, %l{j} ]\n  br label %s{j}")?;
    }
    writeln!(out, "s{steps}:\n  br label %l{steps}")?;
    for (i, j) in numbered(steps).rev() {
        writeln!(out, "l{j}:\n  %x{j} = add i32 %v{j}, 1")?;
        branch(out, &format!("l{j}"), &format!("x{j}"), [&format!("s{i}"), &format!("l{i}")])?;
    }
    writeln!(out, "l0:\n  ret i32 %x1")
}

fn switch(out: &mut String, steps: usize) -> fmt::Result {
    writeln!(out, "s0:\n  switch i32 %v0, label %end [")?;
    (0..steps).try_for_each(|i| writeln!(out, "    i32 {}, label %a{i} i32 {}, label %end", 3 * i, 3 * i + 1))?;
    writeln!(out, "  ]")?;
    (0..steps).try_for_each(|i| writeln!(out, "a{i}:\n  br label %end"))?;
    write!(out, "end:\n  %r = phi i32 [ -1, %s0 ]")?;
    (0..steps).try_for_each(|i| write!(out, ", [ {i}, %a{i} ], [ -1, %s0 ]"))?;
    writeln!(out, "\n  ret i32 %r")
}

fn ladder(out: &mut String, steps: usize) -> fmt::Result {
    for (i, j) in numbered(steps) {
        writeln!(out, "s{i}:\n  %v{j} = add i32 %v{i}, {j}")?;
        branch(out, &format!("s{i}"), &format!("v{j}"), [&format!("s{j}"), &format!("r{i}")])?;
    }
    writeln!(out, "s{steps}:\n  br label %r{steps}\nr0:\n  %x0 = add i32 %v0, 1")?;
    for (i, j) in numbered(steps) {
        writeln!(out, "  br label %r{j}\nr{j}:\n  %x{j} = phi i32 [ %x{i}, %r{i} ], [ %v{j}, %s{j} ]")?;
    }
    writeln!(out, "  ret i32 %x{steps}")
}

fn exits(out: &mut String, steps: usize) -> fmt::Result {
    for (i, j) in numbered(steps) {
        writeln!(out, "s{i}:\n  %v{j} = mul i32 %v{i}, %v0")?;
        writeln!(out, "  switch i32 %v{j}, label %s{j} [ i32 1, label %a{i} i32 2, label %b{i} i32 4, label %end ]")?;
        writeln!(out, "a{i}:\n  ret i32 {i}\nb{i}:\n  br label %b{i}")?;
    }
    write!(out, "s{steps}:\n  br label %end\nend:\n  %r = phi i32 [ 0, %s{steps} ]")?;
    (0..steps).try_for_each(|i| write!(out, ", [ %v{i}, %s{i} ]"))?;
    writeln!(out, "\n  ret i32 %r")
}

fn irreducible(out: &mut String, steps: usize) -> fmt::Result {
    for (i, j) in numbered(steps) {
        writeln!(out, "s{i}:")?;
        branch(out, &format!("s{i}"), &format!("v{i}"), [&format!("a{i}"), &format!("b{i}")])?;
        writeln!(out, "a{i}:\n  %x{i} = phi i32 [ %v{i}, %s{i} ], [ %v{j}, %b{i} ]\n  br label %b{i}")?;
        writeln!(out, "b{i}:\n  %v{j} = phi i32 [ {j}, %s{i} ], [ %x{i}, %a{i} ]")?;
        branch(out, &format!("b{i}"), &format!("v{j}"), [&format!("a{i}"), &format!("s{j}")])?;
    }
    writeln!(out, "s{steps}:\n  ret i32 %v{steps}")
}
