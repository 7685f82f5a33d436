//! The tables that `cliffs` prints.

use super::compare::Comparison;
use super::work::{KINDS, Summaries, Summary, Work};

/// A pass that saves less of a function's estimated work has only moved it about.
const LEAST_SAVING: f64 = 0.02;

/// With a profile, prints all the work of each side.
pub fn print_totals(sides: [&Summaries; 2]) {
    let totals = sides.map(|side| {
        let mut total = Work::default();
        side.values().for_each(|function| total.add(&function.work, function.entries.unwrap_or(0.0)));
        total
    });
    if totals[1].cost() > 0.0 {
        let counts: Vec<_> =
            KINDS.iter().zip(cells(&totals)).map(|((heading, _), cell)| format!("{heading} {cell}")).collect();
        println!("In all, {:.3} of opt-22's work. {}.\n", totals[0].cost() / totals[1].cost(), counts.join(", "));
    }
}

/// Prints the first `top` functions, as long as Planish's do more.
pub fn print_functions(functions: &[Comparison], top: usize) {
    println!(
        "| Function | Excess | Ratio | {} | Called only on one side |",
        KINDS.map(|(heading, _)| heading).join(" | ")
    );
    println!("|{}", " --- |".repeat(KINDS.len() + 4));
    for function in functions.iter().take(top).take_while(|function| function.excess() > 0.0) {
        let ratio = function.work[0].cost() / function.work[1].cost();
        let callees = ["Planish", "opt-22"].iter().zip(&function.own_callees);
        let callees: Vec<_> =
            callees.filter_map(|(side, names)| Some(format!("{side}: `{}`", names.first()?))).collect();
        let (excess, cells) = (short(function.excess()), cells(&function.work).join(" | "));
        println!("| `{}` | {excess} | {ratio:.2} | {cells} | {} |", function.name, callees.join(", "));
    }
    println!();
}

fn cells([ours, theirs]: &[Work; 2]) -> Vec<String> {
    let cell = |(ours, theirs): (&f64, f64)| format!("{}/{}", short(*ours), short(theirs));
    ours.0.iter().zip(theirs.0).map(cell).collect()
}

/// About three digits.
fn short(number: f64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (scale, unit) = units.into_iter().find(|&(scale, _)| number >= scale).unwrap_or((1.0, ""));
    let digits = if number / scale < 10.0 { 1 } else { 0 };
    format!("{}{unit}", format!("{:.digits$}", number / scale).trim_end_matches(".0"))
}

/// What one of LLVM's passes saves in Planish's result.
pub struct Trial {
    pass: String,
    /// The share of the profiled work, or without a profile, the mean share of a function's.
    saving: f64,
    /// The functions that improve, the one that matters most first.
    improved: Vec<String>,
}

impl Trial {
    /// `changes` are from before the pass to after it, and `weights` may have a profile.
    pub fn new(pass: &str, changes: &[Comparison], weights: &Summaries) -> Trial {
        let weight = |function: &Summary| function.entries.map_or(1.0, |entries| entries * function.work.cost());
        let total: f64 = weights.values().map(weight).sum();
        let mut savings = Vec::new();
        for change in changes {
            let (share, weight) = (change.excess() / change.work[0].cost(), weight(&weights[&change.name]));
            if share >= LEAST_SAVING && weight > 0.0 {
                savings.push((share * weight / total, change.name.clone()));
            }
        }
        savings.sort_by(|a, b| b.0.total_cmp(&a.0));
        let saving = savings.iter().map(|(saving, _)| saving).sum();
        Trial { pass: pass.into(), saving, improved: savings.into_iter().map(|(_, name)| name).collect() }
    }
}

/// Prints the passes that improve some function, the best first.
pub fn print_trials(mut trials: Vec<Trial>) {
    trials.retain(|trial| !trial.improved.is_empty());
    trials.sort_by(|a, b| b.saving.total_cmp(&a.saving));
    println!("| Pass of opt-22 | Saving | Functions | Above all |\n| --- | --- | --- | --- |");
    for Trial { pass, saving, improved } in trials {
        let first = improved[..improved.len().min(2)].join("`, `");
        println!("| `{pass}` | {:.2}% | {} | `{first}` |", 100.0 * saving, improved.len());
    }
    println!();
}
