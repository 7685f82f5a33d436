//! Proving `instcombine`'s table of rules with Z3.

use std::fmt::Write;
use std::fs;

use anyhow::{Result, anyhow, ensure};
use planish_rules::Rule;
use rayon::prelude::*;

use crate::process::{Run, command, excerpt};

/// The command line of `prove`.
#[derive(clap::Args)]
pub struct Args {
    /// The widths that each type of a rule may have
    #[arg(long, value_delimiter = ',', default_value = "8,16,32,64", value_parser = clap::value_parser!(u32).range(1..=64))]
    widths: Vec<u32>,
    /// How long Z3 may think about one rule at one choice of widths
    #[arg(long, default_value_t = 10_000, value_name = "MILLISECONDS")]
    timeout: u32,
    /// Only the rules that contain this text
    #[arg(long, default_value = "", allow_hyphen_values = true, value_name = "TEXT")]
    only: String,
    /// Succeed even if some rules stay undecided. They are still listed
    #[arg(long)]
    allow_undecided: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Proved,
    Undecided,
    Wrong,
}

/// Asks Z3 for a counterexample to each rule, at every choice of widths.
pub fn run(args: &Args) -> Result<()> {
    let known_wrong = "select(c, x, 0) => x & (0 - select(c, 1, 0))";
    ensure!(ask(known_wrong, args)?.0 == Verdict::Wrong, "Z3 did not refute `{known_wrong}`, so it cannot be trusted");

    let rules = planish_rules::sections().flat_map(|section| section.rules());
    let rules: Vec<String> = rules.filter(|rule| rule.contains(&args.only)).collect();
    ensure!(!rules.is_empty(), "no rule contains `{}`", args.only);
    let check = |rule: &String| {
        let (verdict, widths) = ask(rule, args)?;
        match verdict {
            Verdict::Proved => {}
            Verdict::Undecided => println!("UNDECIDED  {rule}  at{widths}"),
            Verdict::Wrong => println!("WRONG      {rule}  at{widths}"),
        }
        Ok(verdict)
    };
    let verdicts: Vec<Verdict> = rules.par_iter().map(check).collect::<Result<_>>()?;
    let [proved, undecided, wrong] = [Verdict::Proved, Verdict::Undecided, Verdict::Wrong]
        .map(|wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count());
    println!("prove: of {} rules, {proved} are proved, {undecided} undecided and {wrong} wrong", rules.len());
    ensure!(wrong == 0 && (undecided == 0 || args.allow_undecided), "not every rule is proved");
    Ok(())
}

/// The worst verdict on the rule, and the widths that it was given for.
fn ask(text: &str, args: &Args) -> Result<(Verdict, String)> {
    let rule = Rule::parse(text).map_err(|problem| anyhow!(problem))?;
    let typings = rule.typings(&args.widths);
    if typings.is_empty() {
        return Ok((Verdict::Undecided, " these widths, which are too few for its conversions".into()));
    }
    let mut script = String::from("(set-logic QF_BV)\n");
    for widths in &typings {
        let query = rule.counterexample_query(widths);
        writeln!(script, "(push)\n{query}(check-sat-using (try-for qfbv {}))\n(pop)", args.timeout)?;
    }
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, script)?;
    let output = command!("z3", "-smt2", file.path()).attempt()?;
    let replies = String::from_utf8_lossy(&output.stdout);
    let verdicts = replies.lines().map(|reply| match reply {
        "unsat" => Some(Verdict::Proved),
        "sat" => Some(Verdict::Wrong),
        "unknown" => Some(Verdict::Undecided),
        _ => None,
    });
    let verdicts = verdicts.collect::<Option<Vec<_>>>().filter(|verdicts| verdicts.len() == typings.len());
    let verdicts = verdicts.ok_or_else(|| anyhow!("Z3 did not understand `{text}`\n{}", excerpt(&output.stdout)))?;

    let worst = verdicts.iter().copied().max().unwrap_or(Verdict::Undecided);
    let mut shown = String::new();
    for (mut widths, _) in typings.into_iter().zip(verdicts).filter(|&(_, verdict)| verdict == worst) {
        widths.truncate(rule.pattern + 1);
        widths.retain(|&width| width > 1);
        widths.dedup();
        write!(shown, " {widths:?}")?;
    }
    Ok((worst, shown))
}
